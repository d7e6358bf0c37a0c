"""A move's reward, as named parts."""

from collections.abc import Callable, Sequence
from math import isfinite
from random import Random
from statistics import fmean
from typing import NamedTuple

from cotloop.errors import BadInput
from cotloop.games import State
from cotloop.players.scripted import ScriptedPlayer
from cotloop.store.plan import Plan
from cotloop.user_code import load_attribute


class Transition(NamedTuple):
    """What a reward is given for."""

    state: State
    move: str | None
    """None if the reply held no legal move."""
    reply: str
    after: State
    """Where the learner moves next, or the game ended. In a group at one position: straight after the move."""
    score: float | None
    """The learner's, if the game is over; or with `train.reward.playouts`, its mean over those."""
    turn: int = 1
    """Which of the learner's turns this is."""


class Rewards:
    def __init__(self, plan: Plan, discount: float = 1.0) -> None:
        settings, judge = plan.settings.train.reward, plan.judge
        self._plan = plan
        self._discount = discount
        self._built_in: dict[str, Callable[[Transition], float]] = {
            "judge": lambda step: step.move in judge(step.state).correct_moves,
            "outcome": self._outcome,
            "step": lambda step: -(step.move is not None),
            "illegal": lambda step: -(step.move is None),
            "potential": self._shaping,
            "length": lambda step: -step.turn * (step.score == 1),
            "proxy": lambda step: step.after.apparent_progress() or 0.0,
        }
        self._weights = {name: weight for name in self._built_in if (weight := getattr(settings, name))}
        self._unjudged = {name: weight for name, weight in self._weights.items() if name != "judge"}
        self._custom = [(spec.rpartition(":")[2], load_attribute(spec)) for spec in settings.custom]
        if not (self._weights or self._custom):
            raise BadInput("Every part of train.reward has the weight 0, so there is nothing to learn.")
        if settings.proxy and plan.game.start().apparent_progress() is None:
            raise BadInput(f"{plan.settings.game} has no proxy, so train.reward.proxy must be 0.")
        self.scale = max([1.0, *map(abs, self._weights.values())])

    def check_for_groups(self) -> None:
        by_episode = self._plan.settings.train.rl.groups == "episode"
        if by_episode and not (self._unjudged or self._custom):
            raise BadInput("Groups of episodes take no verdicts, so train.reward needs a part besides judge.")
        if not by_episode and "length" in self._weights:
            raise BadInput("At one position, train.reward.length would punish finishing. Set train.rl.groups=episode.")

    def parts(self, step: Transition, *, judged: bool = True) -> dict[str, float]:
        """Already weighted."""
        weights = self._weights if judged else self._unjudged
        parts = {name: weight * self._built_in[name](step) for name, weight in weights.items()}
        for name, part in self._custom:
            parts[name] = parts.get(name, 0.0) + _supplied(name, part, step)
        return parts

    def _outcome(self, step: Transition) -> float:
        """Centred on a draw, or a move that draws at once would beat every move that plays on."""
        if step.score is None:
            return 0.0
        return step.score if self._plan.game.is_puzzle else 2 * step.score - 1

    def _shaping(self, step: Transition) -> float:
        judge = self._plan.judge
        if (before := judge(step.state).distance) is not None:
            # A dead end has no distance, and counts as a step the wrong way.
            after = judge(step.after).distance
            return before - self._discount * (before + 1 if after is None else after)

        def potential(state: State) -> int:
            # The judge says nothing of a held-out position.
            value = 0 if self._plan.bars(state) else judge(state).value
            return value if state.to_move == step.state.to_move else -value

        reached = potential(step.after) if step.score is None else self._outcome(step)
        return self._discount * reached - potential(step.state)


def _supplied(name: str, part: Callable[[Transition], float], step: Transition) -> float:
    try:
        reward = float(part(step))
    except Exception as error:  # The user's code can fail in any way, and must not pass for a reward of 0.
        raise BadInput(f"The reward '{name}' failed at {step.state.key}: {error!r}.") from error
    if not isfinite(reward):
        raise BadInput(f"The reward '{name}' gave {reward} at {step.state.key}.")
    return reward


def played_out(state: State, seat: int, opponents: Sequence[ScriptedPlayer], games: int, seed: int) -> float:
    """The mean score from here if the judge plays on for `seat`. Unlike the judge's value, it rewards a trap."""

    def one(number: int) -> float:
        # The same numbers for every move that is compared, so that luck mostly cancels.
        random, position, opponent = Random(seed + number), state, opponents[number % len(opponents)]
        judge = opponent.judge
        for _ in range(judge.game.move_cap(state, None)):
            if position.outcome is not None:
                break
            own = position.to_move == seat
            position = position.after(
                random.choice(judge(position).correct_moves) if own else opponent.choose(position, random)
            )
        return 0.5 if position.outcome is None else position.outcome[seat]

    return fmean(map(one, range(games)))
