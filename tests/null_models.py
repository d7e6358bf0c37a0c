"""Simulated models with a known true gain, for the tests and the benchmark of the verdict's error rates."""

from functools import cache
from random import Random

from cotloop.games import load_game
from cotloop.settings import ProbeSettings
from tests.simulated import board, example_move, guesser, judge_of, offered, says, skilled

SEED_GAIN_DEVIATION = 0.08
LEVEL_EFFECT = 0.35


def draw_difficulty(seed, prompt):
    """Each position, as it is turned, has its own."""
    return Random(f"{seed}{board(prompt).key}").betavariate(0.5, 0.5)


def build_gaining_policy(seed, gain, *, is_steady=False):
    """A steady model answers each prompt one way only."""
    policy = skilled(lambda prompt: 0.8 * draw_difficulty(seed, prompt) + gain * bool(example_move(prompt)))
    return lambda prompt, rng: policy(prompt, Random(f"{seed}{prompt}") if is_steady else rng)


def build_compliance_policy(seed, *, is_skilled):
    """An example raises the rate of well-formed replies from 50% to 95%, and changes nothing else."""
    policy = skilled(lambda prompt: 0.4 + 0.6 * draw_difficulty(seed, prompt)) if is_skilled else guesser
    return lambda prompt, rng: policy(prompt, rng) if rng.random() < (0.95 if example_move(prompt) else 0.5) else "Hm."


def build_seed_policy(pool, seed, mean_gain):
    """The seeds of one pool share each position's difficulty, and each has a true gain of its own."""
    gain = Random(f"{pool}/{seed}").gauss(mean_gain, SEED_GAIN_DEVIATION)
    return skilled(lambda prompt: 0.3 + 0.4 * draw_difficulty(pool, prompt) + gain * bool(example_move(prompt)))


def build_maze_policy(seed):
    """An example helps on half of the levels, and harms as much on the rest."""

    def write_reply(prompt, rng):
        description = prompt.rpartition("Current position:\n")[2].partition("\nLegal moves")[0]
        if (state := list_maze_positions().get(description)) is None:
            return guesser(prompt, rng)
        effect = Random(f"{seed}{state.unit()}").choice((-1, 1)) * LEVEL_EFFECT * ("A good answer" in prompt)
        is_correct, correct_moves = rng.random() < 0.6 + effect, judge_of("keydoor")(state).correct_moves
        return says(rng.choice([move for move in offered(prompt) if (move in correct_moves) == is_correct]))

    return write_reply


@cache
def list_maze_positions():
    game = load_game("keydoor")
    states = map(game.position, game.held_out(judge_of("keydoor"), ProbeSettings()))
    return {turned.describe(): turned for state in states for turned, _ in state.turnings()}
