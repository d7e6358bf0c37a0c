"""Depth-limited minimax with alpha-beta pruning: an opponent, and the judge of last resort."""

from concurrent.futures import CancelledError
from functools import lru_cache
from threading import Event

from cotloop.games.state import State
from cotloop.games.verdict import Solver, Verdict, estimated_verdict, highest

PREFIX = "minimax to depth"
SLIGHTLY = 1e-9
INTERRUPTED = Event()
"""Set to end a search that is running on another thread."""


class Minimax(Solver):
    exact = False

    def __init__(self, depth: int, tolerance: float) -> None:
        self.name = f"{PREFIX} {depth}"
        self._depth = depth
        self._tolerance = tolerance

    def verdict(self, state: State) -> Verdict:
        values = {move: _value(state.play(move), state.to_move, self._depth - 1, -1, 1) for move in state.legal_moves}
        return estimated_verdict(values, self._tolerance)


@lru_cache(10_000)
def best_moves(state: State, depth: int) -> tuple[str, ...]:
    """All that tie for the best. The others are only shown to be worse, which is much quicker than valuing them."""
    values, best = {}, -1.0
    for move in state.legal_moves:
        values[move] = _value(state.play(move), state.to_move, depth - 1, best - SLIGHTLY, 1)
        best = max(best, values[move])
    return highest(values)


def _value(state: State, seat: int, depth: int, floor: float, ceiling: float) -> float:
    """For `seat`. A value outside the window is only a bound."""
    if state.outcome is not None:
        return state.value_for(seat)
    own = state.to_move == seat
    if depth == 0:
        return state.evaluate() if own else 0.0 - state.evaluate()
    if INTERRUPTED.is_set():
        raise CancelledError
    best = -1.0 if own else 1.0
    for move in state.legal_moves:
        value = _value(state.play(move), seat, depth - 1, floor, ceiling)
        best = max(best, value) if own else min(best, value)
        floor, ceiling = (max(floor, best), ceiling) if own else (floor, min(ceiling, best))
        if floor >= ceiling:
            break
    return best
