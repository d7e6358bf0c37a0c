"""One game or one attempt at a puzzle, for runs, evaluation, a person and training alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cotloop.games import Outcome, State
from cotloop.judge import Judge
from cotloop.players.base import Decision, Key, Player
from cotloop.store.records import MOVE_CAP

FORFEIT = "forfeit"


class Turn(NamedTuple):
    ply: int
    state: State
    decision: Decision


class Played(NamedTuple):
    turns: tuple[Turn, ...]
    final: State
    outcome: Outcome
    ending: str


async def play(
    judge: Judge, state: State, players: Sequence[Player], keys: Sequence[Key], cap: int | None = None
) -> Played:
    """`players` and `keys` are by seat. The judge only sets a puzzle's cap and sees its dead ends."""
    game, turns, visits = judge.game, list[Turn](), Counter([state.key])
    cap = cap or game.move_cap(state, (await judge.of(state)).distance if game.is_puzzle else None)

    def failed(ending: str) -> Played:
        return Played(tuple(turns), state, (0.0,), ending)

    while state.outcome is None:
        if len(turns) >= cap:
            return (
                failed(_cause(turns, visits)) if game.is_puzzle else Played(tuple(turns), state, (0.5, 0.5), MOVE_CAP)
            )
        decision = await players[state.to_move].decide(state, keys[state.to_move].then(len(turns)))
        turns.append(Turn(len(turns), state, decision))
        if decision.move is None:
            if not game.is_puzzle:
                return Played(tuple(turns), state, (float(state.to_move), 1.0 - state.to_move), FORFEIT)
            if game.illegal_ends or decision.failure == "early stop":
                return failed(decision.failure)
            continue
        state = state.after(decision.move)
        visits[state.key] += 1
        if game.is_puzzle and (await judge.of(state)).value < 0:
            return failed("dead end")
        if game.is_puzzle and visits[state.key] == game.repeats:
            return failed("loop")
    return Played(tuple(turns), state, state.outcome, "solved" if game.is_puzzle else state.ending())


def solved(attempts: Iterable[Played]) -> list[bool]:
    return [each.outcome == (1,) for each in attempts]


def _cause(turns: Sequence[Turn], visits: Counter[str]) -> str:
    """What most of the wasted steps went on."""
    wasted = Counter(turn.decision.failure for turn in turns if turn.decision.move is None)
    wasted["loop"] = visits.total() - len(visits)
    [(cause, steps)] = wasted.most_common(1)
    return cause if steps else MOVE_CAP
