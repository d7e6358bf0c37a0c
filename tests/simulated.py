"""Simulated models, for tests and benchmarks only. A policy maps a prompt and a Random to a reply's text."""

import re
from random import Random

from cotloop import Observer, load_settings
from cotloop.games import load_game
from cotloop.judge import judge_for
from cotloop.loop import runner
from cotloop.models.types import Reply, Usage
from cotloop.settings import JudgeSettings


def judge_of(spec, **settings):
    return judge_for(load_game(spec), JudgeSettings(**settings))


GAME, judge = load_game("tictactoe"), judge_of("tictactoe")
_POSITION = re.compile(r"X: ([^.]*)\. O: ([^.]*)\. [XO] to play")


def board(description):
    crosses, noughts = _POSITION.findall(description)[-1]
    return GAME.position("".join("X" if s in crosses else "O" if s in noughts else "." for s in GAME.squares))


def offered(prompt):
    return re.findall(r"Legal moves: (.*)", prompt)[-1].split(", ")


def example_move(prompt):
    shown = re.search(r"^Move: ([a-d]\d)$", prompt, re.M)
    return shown and shown[1]


def says(move):
    return f"I looked at every line and like {move}.\nMove: {move}"


def rambling(random, characters):
    words = ["row", "column", "threat", "block", "corner", "centre", "line", "fork", "a1", "b2", "c3", "<so>", '"win"']
    return " ".join(random.choices(words, k=characters // 4))[:characters]


def guesser(prompt, random):
    if "Verdict: sound" in prompt:
        return "Verdict: unsound" if random.random() < 1 / 3 else "Verdict: sound"
    return says(random.choice(offered(prompt)))


def copier(prompt, random):
    move = example_move(prompt)
    return says(move) if move and move in offered(prompt) else guesser(prompt, random)


def memoriser(prompt, random):
    positions = _POSITION.findall(prompt)
    return copier(prompt, random) if len(positions) > 1 and positions[0] == positions[-1] else guesser(prompt, random)


def skilled(accuracy):
    """Correct with the chance `accuracy(prompt)`, and otherwise wrong where it can be."""

    def policy(prompt, random):
        if "Verdict: sound" in prompt:
            return guesser(prompt, random)
        correct, right = judge(board(prompt)).correct_moves, random.random() < accuracy(prompt)
        return says(random.choice([move for move in offered(prompt) if (move in correct) == right] or offered(prompt)))

    return policy


class SimulatedModel:
    def __init__(self, policy):
        self.policy = policy
        self.prompts = []

    async def sample(self, request):
        self.prompts.append(request.prompt.text)
        reply = self.policy(request.prompt.text, Random(request.seed))
        return reply if isinstance(reply, Reply) else Reply(reply, usage=Usage(100, 10), cost_usd=0.001)

    async def close(self):
        pass


def simulate(path, policy=copier, observer=None, **overrides):
    """Run the real loop on a simulated model. Nested settings are written `bank__keep`."""
    model = policy if isinstance(policy, SimulatedModel) else SimulatedModel(policy)
    given = {"model": "local:simulated", "cycles": 3, "games": 4}
    given |= {key.replace("__", "."): value for key, value in overrides.items()}
    runner.start(load_settings(None, given), path, observer or Observer(), lambda *_: model)
    return model


def carry_on(path, policy=copier, **changes):
    model = SimulatedModel(policy)
    runner.resume(path, changes, Observer(), lambda *_: model)
    return model
