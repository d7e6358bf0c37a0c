"""A Connect Four position, as bit boards: seven bits a column from the bottom up, the seventh always empty."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from cotloop.games.state import State, Turning

COLUMNS, ROWS, STRIDE = 7, 6, 7
MARKS, EMPTY = ("X", "O"), "."
NAMES = tuple(str(column + 1) for column in range(COLUMNS))
_COLUMN = {name: ((1 << ROWS) - 1) << STRIDE * column for column, name in enumerate(NAMES)}
_FLOOR = sum(1 << STRIDE * column for column in range(COLUMNS))
_BOARD = sum(_COLUMN.values())
_DIRECTIONS = (1, STRIDE, STRIDE - 1, STRIDE + 1)


def cell(row: int, column: int) -> int:
    """Rows count from the top, as they are written."""
    return 1 << STRIDE * column + ROWS - 1 - row


def has_four(discs: int) -> bool:
    return any((pairs := discs & discs >> step) & pairs >> 2 * step for step in _DIRECTIONS)


def _completions(discs: int) -> int:
    """The cells, taken or not, that would make four."""
    found = 0
    for step in _DIRECTIONS:
        below, above = discs << step & discs << 2 * step, discs >> step & discs >> 2 * step
        found |= below & (discs << 3 * step | discs >> step) | above & (discs >> 3 * step | discs << step)
    return found & _BOARD


def _mirrored(discs: int) -> int:
    return sum((discs >> STRIDE * column & 0x7F) << STRIDE * (COLUMNS - 1 - column) for column in range(COLUMNS))


def _columns(cells: int) -> tuple[str, ...]:
    return tuple(name for name, column in _COLUMN.items() if cells & column)


class Board(State):
    def __init__(self, mine: int, theirs: int) -> None:
        """The discs of the side to move, and of the other."""
        self.mine, self.theirs = mine, theirs
        self._discs = (mine | theirs).bit_count()
        self._open = (mine | theirs) + _FLOOR & _BOARD
        self.to_move = self._discs % 2
        if has_four(theirs):
            self.outcome = (1.0, 0.0) if self.to_move else (0.0, 1.0)
        elif not self._open:
            self.outcome = (0.5, 0.5)
        self.legal_moves = () if self.outcome else _columns(self._open)

    @cached_property
    def key(self) -> str:  # type: ignore[override]
        mine, theirs = MARKS[self.to_move], MARKS[1 - self.to_move]
        rows = ([cell(row, column) for column in range(COLUMNS)] for row in range(ROWS))
        return "/".join(
            "".join(mine if self.mine & c else theirs if self.theirs & c else EMPTY for c in r) for r in rows
        )

    def play(self, move: str) -> "Board":
        return Board(self.theirs, self.mine | self._open & _COLUMN[move])

    def diagram(self) -> str:
        return "\n".join(" ".join(row) for row in [*self.key.split("/"), NAMES])

    def describe(self) -> str:
        return f"{self.diagram()}\n{MARKS[self.to_move]} to play."

    def motifs(self) -> Mapping[str, Sequence[str]]:
        if self.outcome:
            return {}
        wins, threats = _completions(self.mine) & self._open, _completions(self.theirs)
        found = {
            "win": _columns(wins),
            "block": _columns(threats & self._open),
            "fork": tuple(move for move in self.legal_moves if self.play(move)._is_forked()),
            "poisoned": _columns(threats >> 1 & self._open & ~wins),
        }
        return {name: moves for name, moves in found.items() if moves}

    def heuristic_moves(self) -> Sequence[str]:
        threats = _completions(self.theirs)
        choices = (_completions(self.mine), threats, ~(threats >> 1), _BOARD)
        return next(filter(None, (_columns(cells & self._open) for cells in choices)), ())

    def turnings(self) -> Sequence[Turning]:
        mirror = Board(_mirrored(self.mine), _mirrored(self.theirs))
        return [Turning(self), Turning(mirror, lambda move: str(COLUMNS + 1 - int(move)))]

    def features(self) -> int:
        return self.mine << 64 | self.theirs

    def is_opening(self) -> bool:
        return self._discs < 5

    def _is_forked(self) -> bool:
        """Whether the side to move faces two threats, side by side or one above the other, and cannot win first."""
        threats = _completions(self.theirs)
        now = threats & self._open
        return not (self.outcome or _completions(self.mine) & self._open) and bool(now & (now - 1 | threats >> 1))
