"""What the built-in puzzles share: variants, starts, limits, and a probe made of a size that is never played."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import permutations
from random import Random
from typing import Generic, TypeVar

from cotloop.games.base import Game
from cotloop.games.state import State
from cotloop.games.verdict import Solver, Verdict
from cotloop.settings import JudgeSettings, ProbeSettings

LARGEST = 10
SIZES = range(1, LARGEST + 1)
FEWEST_IN_A_PROBE = 20


class PuzzleState(State):
    def ending(self) -> str:
        return "solved" if self.outcome == (1,) else "dead end"


class Sized(PuzzleState):
    n: int

    def unit(self) -> str:
        return f"n={self.n}"

    def is_smaller_inside(self) -> bool:
        """Whether a piece is out of play for good, so that what is left is a position of a smaller size."""
        return False


S = TypeVar("S", bound=Sized)


class Puzzle(Game):
    seats = ("solver",)
    checklist = (
        "Go down this checklist:\n"
        "1. Compare the position with the goal, and name what is out of place.\n"
        "2. Pick the next thing that must be put right, and what stands in its way.\n"
        "3. Choose the legal move that leads there soonest. Do not undo progress, or return to an earlier position."
    )
    positions = None

    def __init__(self, illegal: str, repeats: int, cap: int) -> None:
        if illegal not in ("end", "step"):
            raise ValueError("illegal must be end or step")
        if repeats == 1:
            raise ValueError("repeats must be 2 or more, or 0 for no limit")
        self.illegal_ends, self.repeats, self._cap = illegal == "end", repeats, cap

    def move_cap(self, start: State, distance: int | None) -> int:
        return self._cap or super().move_cap(start, distance)

    def any_position(self, random: Random) -> State:
        return self.any_start(random.choice(self.variants), random)


class SizedPuzzle(Puzzle, Generic[S]):
    """Each variant is known by its textbook start."""

    def __init__(self, textbook: Mapping[str, S], start: str, illegal: str, repeats: int, cap: int) -> None:
        super().__init__(illegal, repeats, cap)
        if start not in ("textbook", "random"):
            raise ValueError("start must be textbook or random")
        self.variants = list(textbook)
        self._textbook = textbook
        self._random_starts = start == "random"
        self._sizes = {state.n for state in textbook.values()}

    @abstractmethod
    def resized(self, textbook: S, n: int) -> S: ...

    @abstractmethod
    def all_like(self, textbook: S) -> Iterable[S]:
        """Every position of its variant that can be solved, the solved one too."""

    @abstractmethod
    def one_like(self, textbook: S, random: Random) -> S:
        """One of `all_like`."""

    @abstractmethod
    def solver(self, settings: JudgeSettings) -> Solver: ...

    def start(self) -> State:
        return self._textbook[self.variants[0]]

    def draw_start(self, variant: str, random: Random) -> State:
        return self.any_start(variant, random) if self._random_starts else self._textbook[variant]

    def every_start(self, variant: str) -> Iterable[State]:
        return (state for state in self.all_like(self._textbook[variant]) if state.outcome is None)

    def any_start(self, variant: str, random: Random) -> State:
        while (state := self.one_like(self._textbook[variant], random)).outcome is not None:
            pass
        return state

    def covers(self, state: State) -> bool:
        return isinstance(state, Sized) and state.n in self._sizes

    def held_out(self, judge: Callable[[State], Verdict], probe: ProbeSettings) -> Sequence[str]:
        """A size of its own, since the paths from different starts of one size run through the same positions."""
        largest = max(self._sizes)
        unplayed = [n for n in (*range(largest + 1, LARGEST + 1), *range(largest, 0, -1)) if n not in self._sizes]
        for n in unplayed:
            models = [self.resized(textbook, n) for textbook in self._textbook.values()]

            def draw(random: Random, models: Sequence[S] = models) -> State:
                while (state := self.one_like(random.choice(models), random)).is_smaller_inside():
                    pass
                return state

            # The smallest sizes have too few distinct positions to tell a gain from luck.
            if len(classes := self.drawn_probe(draw, judge, probe)) >= min(probe.max_positions, FEWEST_IN_A_PROBE):
                return classes
        return ()


def checked_sizes(sizes: Iterable[int]) -> list[int]:
    if beyond := [n for n in sizes if n not in SIZES]:
        raise ValueError(f"n must be from 1 to {LARGEST}, not {beyond[0]}")
    return list(sizes)


@cache
def every_pair(places: int) -> tuple[str, ...]:
    return tuple(f"{source}-{target}" for source, target in permutations(range(places), 2))


def spaced(piles: Iterable[Iterable[object]]) -> str:
    """Each piece as a word of its own, which any tokenizer keeps apart from the next."""
    return " ".join(str(word) for pile in piles for word in (*pile, "|"))[:-2]


def from_to_pattern(piece: str, place: str) -> str:
    """Two numbered places: 0-2, 0 to 2, disk 1 from peg 0 to peg 2, or with the piece first, as in 1, 0, 2."""
    at = rf"(?:{place}\s?)?\d{{1,2}}"
    named = rf"(?:(?:move\s)?{piece}(?:\s|,\s?))?(?:from\s)?"
    return rf"(?i:{named}{at}\s?(?:[-\u2010-\u2015,→]|to)\s?{at})"


def from_to(spelling: str) -> str:
    numbers = re.findall(r"\d+", spelling)
    return "-".join(str(int(number)) for number in numbers[-2:]) if 2 <= len(numbers) <= 3 else spelling


def renumbered(order: Sequence[int]) -> Callable[[str], str]:
    """For a move between places, where place i stands for `order[i]`."""
    return lambda move: "-".join(str(order[int(place)]) for place in move.split("-"))
