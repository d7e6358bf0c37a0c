"""The exact judge of any small game: list every position, and work back from the ends."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from cotloop.errors import BadInput
from cotloop.games.state import State, reachable
from cotloop.games.verdict import Solver, Verdict, distance_verdict, exact_verdict

MOST_POSITIONS = 200_000
MOST_REMEMBERED = 1_000_000


class Exhaustive(Solver):
    name = "exact-minimax/1"

    def __init__(self, start: State | None = None, *, puzzle: bool) -> None:
        """Solving `start` first saves solving again what follows from each of many later positions."""
        self._start = start
        self._is_puzzle = puzzle
        self._steps: dict[str, tuple[int, int] | None] = {}
        """For each position, the seat that can force a win and in how many plies; None if neither can."""

    def verdict(self, state: State) -> Verdict:
        if self._start is not None and not self._steps:
            self._solve(self._start)
        if state.key not in self._steps:
            self._solve(state)
        wins = {move: self._steps[state.play(move).key] for move in state.legal_moves}
        if self._is_puzzle:
            return distance_verdict({move: win[1] if win else None for move, win in wins.items()})
        return exact_verdict({move: (1 if win[0] == state.to_move else -1) if win else 0 for move, win in wins.items()})

    def _solve(self, start: State) -> None:
        states = reachable(start, MOST_POSITIONS)
        if states is None:
            raise BadInput(
                f"More than {MOST_POSITIONS:,} positions follow from {start.key}: too many for the generic judge. "
                "Make the game smaller, or give it a solver of its own."
            )
        parents = defaultdict(list)
        for state in states.values():
            for move in state.legal_moves:
                parents[state.play(move).key].append(state)
        if len(self._steps) > MOST_REMEMBERED:
            self._steps.clear()
        self._steps |= dict.fromkeys(states)
        for seat in range(1 if self._is_puzzle else 2):
            self._steps |= {key: (seat, plies) for key, plies in _forced_wins(states, parents, seat).items()}
        # A two-seat game is solved once and for all, but each start of a puzzle may be a new one.
        self.instant = not self._is_puzzle


def _forced_wins(states: Mapping[str, State], parents: Mapping[str, Sequence[State]], seat: int) -> dict[str, int]:
    """Breadth first, so a puzzle gets shortest paths, and a position that can only go round in circles is a draw."""
    plies = {key: 0 for key, state in states.items() if state.outcome is not None and state.value_for(seat) == 1}
    escapes = {key: len(state.legal_moves) for key, state in states.items()}
    queue = list(plies)
    for key in queue:
        for parent in parents[key]:
            escapes[parent.key] -= 1
            if parent.key not in plies and (parent.to_move == seat or not escapes[parent.key]):
                plies[parent.key] = plies[key] + 1
                queue.append(parent.key)
    return plies
