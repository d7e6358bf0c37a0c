"""Shortest paths in Blocks World, where ten blocks have 239 million arrangements.

A position is its stacks joined by bars, with blocks lettered in the order of the goal. Up to seven blocks, a table
holds every distance. Beyond that, iterative deepening is guided by those tables: a move shifts one block, so the
distances of seven blocks alone and of the rest alone add up to a lower bound.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from cotloop.games.puzzles.distances import steps_from

LETTERS = "ABCDEFGHIJ"
TABLED = 7
SPLITS = 12
ALWAYS_EXACT = 8
MOST_VISITS = 150_000
MOST_REMEMBERED = 2_000_000


class _TooLong(Exception):
    """The search has used up its visits."""


class Search:
    def __init__(self, goal: Sequence[str]) -> None:
        self._goal, letters = "|".join(goal), "".join(goal)
        self._may_give_up = len(letters) > ALWAYS_EXACT
        splits = [_split(letters, rest) for rest in combinations(letters, max(0, len(letters) - TABLED))]
        # A table takes a second to build, so only splits that leave the goal the same shape are used.
        splits = [split for split in splits if self._goal.translate(split[0]) == self._goal.translate(splits[-1][0])]
        chosen = splits[:: -max(1, len(splits) // SPLITS)]
        self._views = [[(part, _table(self._goal.translate(part))) for part in split] for split in chosen]
        self._least: dict[str, int] = {}
        self._exact = {self._goal: 0}
        self._visits = 0

    def distances(self, positions: Sequence[str]) -> tuple[list[int], bool]:
        """And whether they are exact. If the search would take too long, they are lower bounds."""
        if len(self._least) > MOST_REMEMBERED:
            self._least, self._exact = {}, {self._goal: 0}
        self._visits = 0
        try:
            return [self._distance(position) for position in positions], True
        except _TooLong:
            return [self._bound(position) for position in positions], False

    def _distance(self, position: str) -> int:
        while not self._reaches(position, limit := self._bound(position)):
            pass
        return limit

    def _reaches(self, position: str, limit: int) -> bool:
        """Whether the goal lies within `limit` moves. What either answer proves is kept for later searches."""
        if position in self._exact:
            return self._exact[position] <= limit
        if self._bound(position) > limit:
            return False
        self._visits += 1
        if self._may_give_up and self._visits > MOST_VISITS:
            raise _TooLong
        if any(self._reaches(child, limit - 1) for child in _neighbours(position)):
            # No shorter way exists, or the search would have found one from its root at a lower limit.
            self._least[position] = self._exact[position] = limit
            return True
        self._least[position] = limit + 1
        return False

    def _bound(self, position: str) -> int:
        if position not in self._least:
            self._least[position] = max(
                table[position.translate(most)] + other[position.translate(rest)]
                for (most, table), (rest, other) in self._views
            )
        return self._least[position]


def _split(letters: str, rest: Sequence[str]) -> list[dict[int, int | None]]:
    """Two translations: one drops `rest` and one keeps only them. Each letters what it keeps from A again."""
    parts = ("".join(letter for letter in letters if letter not in rest), "".join(rest))
    return [str.maketrans(kept, LETTERS[: len(kept)], dropped) for kept, dropped in (parts, parts[::-1])]


def _neighbours(position: str) -> Iterator[str]:
    a, b, c = position.split("|")
    if a:
        yield from (f"{a[:-1]}|{b}{a[-1]}|{c}", f"{a[:-1]}|{b}|{c}{a[-1]}")
    if b:
        yield from (f"{a}{b[-1]}|{b[:-1]}|{c}", f"{a}|{b[:-1]}|{c}{b[-1]}")
    if c:
        yield from (f"{a}{c[-1]}|{b}|{c[:-1]}", f"{a}|{b}{c[-1]}|{c[:-1]}")


@lru_cache(32)
def _table(goal: str) -> dict[str, int]:
    return steps_from([goal], _neighbours)
