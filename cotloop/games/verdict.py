"""What a judge says of a position, and what does the judging."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from cotloop.games.state import State
from cotloop.settings import Opponent

CLEAR_LEAD = 0.5


@dataclass(frozen=True)
class Verdict:
    value: int
    """1, 0 or -1 for the side to move. In a puzzle: 1 while it can be solved, else -1."""
    move_values: Mapping[str, float | None]
    """The same after each move, or an estimate between. In a puzzle: the distance left, None at a dead end."""
    correct_moves: Sequence[str]
    exact: bool = True
    distance: int | None = None
    """In a puzzle that can be solved, the moves on a shortest path."""
    counts_moves: bool = False
    """Whether this is a puzzle's."""
    strongest: Sequence[str] = ()
    """Where the solver tells correct moves apart, such as the quickest wins."""
    stable: bool = True
    """False if a search of another length disagrees about the correct moves. Such a position is not decisive."""

    @property
    def best_moves(self) -> Sequence[str]:
        return self.strongest or self.correct_moves

    @property
    def decisive(self) -> bool:
        return self.stable and 0 < len(self.correct_moves) < len(self.move_values)

    @property
    def chance(self) -> float:
        """How often a uniformly random legal move is correct."""
        return len(self.correct_moves) / len(self.move_values)

    def words(self, move: str) -> str:
        """A move's value, briefly. An estimate starts with a tilde, and is in winning chances."""
        value, mark = self.move_values[move], "" if self.exact else "~"
        if self.counts_moves:
            return "dead end" if value is None else f"{mark}{value} left"
        assert value is not None
        named = {1: "win", -1: "loss"} | ({0: "draw"} if self.exact else {})
        return mark + (named[int(value)] if value in named else f"{min(0.99, max(0.01, (value + 1) / 2)):.0%}")


def get_exemplary_moves(state: State, verdict: Verdict) -> Sequence[str]:
    """Return the correct moves that are fit to show as an example: those that win at once, if any does."""
    children = {move: state.play(move) for move in verdict.correct_moves}
    wins = [move for move, child in children.items() if child.outcome and child.value_for(state.to_move) == 1]
    return wins or verdict.correct_moves


def highest(values: Mapping[str, float]) -> tuple[str, ...]:
    best = max(values.values())
    return tuple(move for move, value in values.items() if value == best)


def final_verdict(state: State) -> Verdict:
    assert state.outcome is not None
    value = state.value_for(state.to_move)
    return Verdict(value, {}, (), distance=0 if state.outcome == (1,) else None, counts_moves=len(state.outcome) == 1)


def exact_verdict(values: Mapping[str, int], strongest: tuple[str, ...] = ()) -> Verdict:
    return Verdict(max(values.values()), values, highest(values), strongest=strongest)


def estimated_verdict(values: Mapping[str, float], tolerance: float, strongest: tuple[str, ...] = ()) -> Verdict:
    """Values run from -1 to 1, and reach either only for a forced result. `tolerance` is in winning chances."""
    best = max(values.values())
    # A forced result counts for no more than a decisive lead, since only the search's length tells them apart.
    correct = tuple(move for move, value in values.items() if value >= best - 2 * tolerance)
    lead = (best > CLEAR_LEAD) - (best < -CLEAR_LEAD)
    rounded = {move: round(value, 3) for move, value in values.items()}
    return Verdict(lead, rounded, correct, exact=False, strongest=strongest or highest(values))


def distance_verdict(distances: Mapping[str, int | None], *, exact: bool = True) -> Verdict:
    nearest = min((distance for distance in distances.values() if distance is not None), default=None)
    if nearest is None:
        return Verdict(-1, distances, (), exact, counts_moves=True)
    return Verdict(
        1,
        distances,
        tuple(move for move in distances if distances[move] == nearest),
        exact,
        nearest + 1,
        counts_moves=True,
    )


class Solver(ABC):
    name: str
    """Stored with a run, which resumes only under a judge of the same name."""
    exact = True
    instant = False
    """Whether a verdict now takes so little time that the event loop may wait for it."""

    @abstractmethod
    def verdict(self, state: State) -> Verdict:
        """For a position with a legal move."""

    def close(self) -> None:  # noqa: B027  Few solvers have a process to end.
        """End any process. Another verdict starts it again."""


class Engine(Protocol):
    """An outside program that plays the game."""

    def choose(self, state: State, preset: Opponent) -> str: ...

    def check(self, preset: Opponent) -> None:
        """Raises BadInput if it cannot play at this strength."""

    def close(self) -> None: ...
