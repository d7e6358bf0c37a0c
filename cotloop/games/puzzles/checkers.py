"""Checkers Jumping. Cells count from 0 at the left."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import ClassVar

from cotloop.games.pictures import Cell, grid
from cotloop.games.puzzles.distances import Distances, steps_from
from cotloop.games.puzzles.puzzle import (
    LARGEST,
    Sized,
    SizedPuzzle,
    checked_sizes,
    from_to,
    from_to_pattern,
    renumbered,
)
from cotloop.games.state import State, Turning, bits
from cotloop.games.verdict import Solver
from cotloop.settings import JudgeSettings

GAP = "."
_SWAP_COLOURS = str.maketrans("RB", "BR")


class Row(Sized):
    def __init__(self, cells: str) -> None:
        self.key, self.n, self._gap = cells, len(cells) // 2, cells.index(GAP)
        self.legal_moves = tuple(f"{source}-{self._gap}" for source in _movers(cells))
        if not self.legal_moves:
            self.outcome = (float(cells == _start(self.n)[::-1]),)

    def play(self, move: str) -> "Row":
        return Row(_moved(self.key, int(move.partition("-")[0])))

    def describe(self) -> str:
        return f"Cells 0 to {2 * self.n}: {' '.join(self.key)} (the gap is cell {self._gap})."

    def diagram(self) -> str:
        return "\n".join("".join(f"{item:>3}" for item in line) for line in (self.key, range(len(self.key))))

    def board_text(self) -> str:
        return " ".join(self.key.replace(GAP, "_"))

    def goal_text(self) -> str:
        return f"swap, gap {self._gap}"  # A move names cells by number, which a small model cannot count out.

    def motifs(self) -> Mapping[str, Sequence[str]]:
        jumps = [f"{source}-{self._gap}" for source in _movers(self.key) if abs(source - self._gap) == 2]
        return {"jump": jumps} if jumps else {}

    def turnings(self) -> Sequence[Turning]:
        mirror = Row(self.key[::-1].translate(_SWAP_COLOURS))
        return [Turning(self), Turning(mirror, renumbered(range(2 * self.n, -1, -1)))]

    def features(self) -> int:
        # Counted outwards from the gap, where all the play is. The four cells that can move count four times.
        pieces = [(cell - self._gap, piece == "R") for cell, piece in enumerate(self.key) if piece != GAP]
        everywhere = [2 * (offset + 2 * LARGEST) + is_red for offset, is_red in pieces]
        near = [96 + 6 * (offset + 2) + 3 * red + k for offset, red in pieces if abs(offset) <= 2 for k in range(3)]
        return bits([*everywhere, *near])


class CheckersJumping(SizedPuzzle[Row]):
    rules = (
        "We are solving Checkers Jumping. A row holds red pieces (R), blue pieces (B) and one gap (.). Red moves only "
        "right and blue only left. A piece slides into the gap beside it, or jumps over one piece of the other colour "
        "into the gap; 2-3 moves the piece in cell 2 to cell 3. "
        "Bring all blue to the left end and all red to the right."
    )
    move_pattern = from_to_pattern("(?:red|blue|[rb])", "(?:cell|position)")
    motif_meanings: ClassVar[Mapping[str, str]] = {"jump": "A piece can jump with"}
    without_motifs = "No piece can jump."
    harder = "checkers:n=8,start=random"

    def __init__(
        self, n: tuple[int, ...] = (3,), start: str = "textbook", illegal: str = "end", repeats: int = 3, cap: int = 0
    ) -> None:
        super().__init__({f"n={size}": Row(_start(size)) for size in checked_sizes(n)}, start, illegal, repeats, cap)

    def position(self, key: str) -> State:
        cells = re.sub(r"\s", "", key).upper().replace("_", GAP)
        if sorted(cells) != sorted(_start(len(cells) // 2)):
            raise ValueError("a position is as many R as B, and one dot for the gap, like RR.BB")
        checked_sizes([len(cells) // 2])
        return Row(cells)

    def canonical_move(self, state: State, spelling: str) -> str:
        return from_to(spelling)

    def solver(self, settings: JudgeSettings) -> Solver:
        return Distances(distance)

    def resized(self, textbook: Row, n: int) -> Row:
        return Row(_start(n))

    def all_like(self, textbook: Row) -> Iterable[Row]:
        return map(Row, _solvable(textbook.n))

    def one_like(self, textbook: Row, random: Random) -> Row:
        return Row(random.choice(_listed(textbook.n)))

    def drawing(self, state: State) -> str:
        pieces = {"R": Cell("R", "red"), "B": Cell("B", "blue"), GAP: Cell()}
        step = 1 if len(state.key) < 12 else 2
        return grid([[pieces[p] for p in state.key]], [str(c) * (c % step == 0) for c in range(len(state.key))])


def distance(state: Row) -> int | None:
    return _solvable(state.n).get(state.key)


def _start(n: int) -> str:
    return "R" * n + GAP + "B" * n


def _movers(cells: str) -> list[int]:
    gap = cells.index(GAP)
    left, right = cells[:gap], cells[gap + 1 :]
    can = {-2: left.endswith("RB"), -1: left.endswith("R"), 1: right.startswith("B"), 2: right.startswith("RB")}
    return [gap + offset for offset in can if can[offset]]


def _moved(cells: str, source: int) -> str:
    filled = cells.replace(GAP, cells[source])
    return filled[:source] + GAP + filled[source + 1 :]


@cache
def _solvable(n: int) -> dict[str, int]:
    """Distances to the goal. A game played backwards is a legal game seen in a mirror, so this plays forwards."""
    found = steps_from([_start(n)], lambda cells: [_moved(cells, source) for source in _movers(cells)])
    return {cells[::-1]: steps for cells, steps in found.items()}


@cache
def _listed(n: int) -> list[str]:
    return list(_solvable(n))
