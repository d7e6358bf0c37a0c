"""A position in the Key & Door maze: five cells by five, inside a wall."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from cotloop.games.puzzles.distances import steps_from
from cotloop.games.puzzles.puzzle import PuzzleState
from cotloop.games.state import Turning, bits

SIDE = 5
WALL, FREE, KEY, DOOR, GOAL, PLAYER = "#.KDGP"
STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_MOVES = tuple(STEPS)
REMEMBERED_LEVELS = 4096
# Each symmetry as: whether rows and columns swap, then whether each runs backwards.
_SYMMETRIES = [(swap, down, across) for swap in (False, True) for down in (1, -1) for across in (1, -1)]


def neighbour(cell: int, move: str) -> int | None:
    row, column = cell // SIDE + STEPS[move][0], cell % SIDE + STEPS[move][1]
    return row * SIDE + column if 0 <= row < SIDE and 0 <= column < SIDE else None


_NEIGHBOURS = [{move: to for move in STEPS if (to := neighbour(cell, move)) is not None} for cell in range(SIDE**2)]


class Maze(PuzzleState):
    def __init__(self, level: str, player: int) -> None:
        """`level` keeps a key or door that is gone in lower case, so that a position always names its level."""
        self.level, self.player = level, player
        self.has_key = KEY not in level
        closed = (WALL,) if self.has_key else (WALL, DOOR)
        moves = tuple(move for move, to in _NEIGHBOURS[player].items() if level[to] not in closed)
        self.outcome = (1.0,) if level[player] == GOAL else None if moves else (0.0,)
        self.legal_moves = () if self.outcome else moves
        self.key = f"{_slashed(level)} at {player // SIDE},{player % SIDE}"

    @property
    def cells(self) -> str:
        """What can be seen."""
        shown = self.level.replace(KEY.lower(), FREE).replace(DOOR.lower(), FREE)
        return shown[: self.player] + PLAYER + shown[self.player + 1 :]

    def play(self, move: str) -> "Maze":
        to = _NEIGHBOURS[self.player][move]
        entered = self.level[to]
        return Maze(self.level.replace(entered, entered.lower()) if entered in (KEY, DOOR) else self.level, to)

    def describe(self) -> str:
        rows = "\n".join(map(" ".join, _rows(self.cells)))
        return f"{rows}\nYou {'hold' if self.has_key else 'do not hold'} the key."

    def bare_text(self) -> str:
        return str(int(self.has_key)) + self.cells

    def nameable_moves(self) -> Sequence[str]:
        return _MOVES

    def apparent_progress(self) -> float:
        goal = self.level.index(GOAL)
        return 1 - (abs(goal // SIDE - self.player // SIDE) + abs(goal % SIDE - self.player % SIDE)) / (2 * SIDE - 2)

    def motifs(self) -> Mapping[str, Sequence[str]]:
        entered = {self.level[_NEIGHBOURS[self.player][move]]: [move] for move in self.legal_moves}
        return {
            name: entered[thing] for name, thing in (("goal", GOAL), ("key", KEY), ("door", DOOR)) if thing in entered
        }

    def turnings(self) -> Sequence[Turning]:
        return [self._turned(*symmetry) for symmetry in _SYMMETRIES]

    def unit(self) -> str:
        return _unit(self.level.upper())

    def features(self) -> int:
        # Seen from the player: the way to the next target counts most, then the walls close by.
        row, column = divmod(self.player, SIDE)
        target = divmod(next(at for thing in (KEY, DOOR, GOAL) if (at := self.level.find(thing)) >= 0), SIDE)
        found = []
        for axis, gap in enumerate((target[0] - row, target[1] - column)):
            found += [32 * axis + place for place in range(gap + 4)]
            found += [32 * axis + 8 + 4 * (gap > 0) + weight for weight in range(4) if gap]
        for cell, thing in enumerate(self.level):
            down, across = cell // SIDE - row, cell % SIDE - column
            if thing != WALL and max(abs(down), abs(across)) <= 2:
                found.append(64 + SIDE * (down + 2) + across + 2)
        return bits(found)

    def _turned(self, swap: bool, down: int, across: int) -> Turning:
        sources = _sources(swap, down, across)
        real = {(rows * down, columns * across)[:: -1 if swap else 1]: move for move, (rows, columns) in STEPS.items()}
        back = {seen: next(move for move in STEPS if STEPS[move] == step) for step, seen in real.items()}
        return Turning(
            Maze("".join(self.level[cell] for cell in sources), sources.index(self.player)), back.__getitem__
        )


def distance(maze: Maze) -> int | None:
    return _distances(maze.level.upper()).get((maze.player, maze.has_key))


@lru_cache(REMEMBERED_LEVELS)
def _distances(level: str) -> dict[tuple[int, bool], int]:
    """From each cell, with the key and without, searching back from the goal."""

    def before(place: tuple[int, bool]) -> list[tuple[int, bool]]:
        cell, has_key = place
        return [
            (neighbour, had_key)
            for had_key in ((True, False) if level[cell] == KEY else (has_key,))
            for neighbour in _NEIGHBOURS[cell].values()
            if level[neighbour] not in (WALL if had_key else WALL + KEY + DOOR)
        ]

    return steps_from([(level.index(GOAL), True), (level.index(GOAL), False)], before)


@lru_cache(REMEMBERED_LEVELS)
def _unit(level: str) -> str:
    return min("".join([level[cell] for cell in _sources(*symmetry)]) for symmetry in _SYMMETRIES)


@cache
def _sources(swap: bool, down: int, across: int) -> list[int]:
    """The real cell that each cell of the turned maze shows."""
    rows, columns = range(SIDE)[::down], range(SIDE)[::across]
    return [column * SIDE + row if swap else row * SIDE + column for row in rows for column in columns]


@lru_cache(REMEMBERED_LEVELS)
def _slashed(level: str) -> str:
    return "/".join(_rows(level))


def _rows(cells: str) -> list[str]:
    return [cells[start : start + SIDE] for start in range(0, SIDE**2, SIDE)]
