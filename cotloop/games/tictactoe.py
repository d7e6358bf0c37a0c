"""Tic-tac-toe: three in a row on three rows. Columns are lettered from the left, rows numbered from the top."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import ClassVar

from cotloop.games.base import Game
from cotloop.games.exhaustive import Exhaustive
from cotloop.games.state import State, Turning, bits
from cotloop.games.verdict import Solver, highest
from cotloop.settings import JudgeSettings

ROWS = 3
EMPTY = "."
MARKS = ("X", "O")


class TicTacToe(Game):
    seats = MARKS
    motif_meanings: ClassVar[Mapping[str, str]] = {
        "win": "The player to move can win at once at",
        "block": "The opponent threatens to complete a line at",
        "fork": "The player to move can make two threats at once at",
        "forcing_fork": "The player to move can make a threat whose forced reply allows two threats at once, at",
    }
    without_motifs = (
        "Neither player can complete a line now, and the player to move can neither make nor force two threats at once."
    )
    checklist = (
        "A threat is a line that a player could complete with their next move. "
        "Go down this checklist and stop at the first step that gives a move:\n"
        "1. If you can complete a line, do so.\n"
        "2. If your opponent has a threat, block it.\n"
        "3. If one move gives you two threats, play it.\n"
        "4. Otherwise look at moves that give you one threat. Find your opponent's forced reply, "
        "and see whether you or they could then make two threats."
    )
    move_pattern = r"(?i:[a-z][0-9]{1,2})"

    def __init__(self, columns: int = 3) -> None:
        if columns not in (3, 4):
            raise ValueError("columns must be 3 or 4")
        self.columns = columns
        self.harder = "connect4"
        places = list(product(range(ROWS), range(columns)))
        self.squares = tuple(f"{'abcd'[column]}{row + 1}" for row, column in places)
        self.cell_of = {square: cell for cell, square in enumerate(self.squares)}
        self.lines = [
            tuple(places.index((row + step * down, column + step * across)) for step in range(3))
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
            for row, column in places
            if (row + 2 * down, column + 2 * across) in places
        ]
        self.sources = _symmetries(columns)
        self.backs = [
            dict(zip(self.squares, (self.squares[cell] for cell in cells), strict=True)) for cells in self.sources
        ]
        lines = ", ".join("-".join(self.squares[cell] for cell in line) for line in self.lines)
        self.rules = (
            "We are playing tic-tac-toe. X and O take turns to mark an empty square. "
            f"Whoever first holds all three squares of a line wins. The lines are {lines}."
        )
        self._boards: dict[str, Board] = {}

    def board(self, cells: str) -> "Board":
        if cells not in self._boards:
            self._boards[cells] = Board(self, cells)
        return self._boards[cells]

    def start(self) -> State:
        return self.board(EMPTY * len(self.squares))

    def position(self, key: str) -> State:
        cells = re.sub(r"[/\s]", "", key).upper()
        if len(cells) != len(self.squares) or set(cells) - {*MARKS, EMPTY}:
            raise ValueError(f"a position is three rows of X, O and dots, like {self.start().after('b2').key}")
        board = self.board(cells)
        if cells.count("X") - cells.count("O") not in (0, 1) or board.has_line(MARKS[board.to_move]):
            raise ValueError(f"{board.key} cannot arise in play")
        return board

    def canonical_move(self, state: State, spelling: str) -> str:
        return spelling.lower()

    def solver(self, settings: JudgeSettings) -> Solver:
        return Exhaustive(self.start(), puzzle=False)

    def list_fixed_strategies(self, state: State) -> Mapping[str, Sequence[str]]:
        line_counts = {move: sum(self.cell_of[move] in line for line in self.lines) for move in state.legal_moves}
        return {"always playing the square on the most lines": highest(line_counts)}

    def covers(self, state: State) -> bool:
        return len(state.key) == len(self.start().key)

    def drawing(self, state: State) -> str:
        shapes = [f'<text class="axis" x="{46 + 60 * c}" y="11">{"abcd"[c]}</text>' for c in range(self.columns)]
        shapes += [f'<text class="axis" x="7" y="{50 + 60 * row}">{row + 1}</text>' for row in range(ROWS)]
        for cell, mark in enumerate(state.key.replace("/", "")):
            row, column = divmod(cell, self.columns)
            content = {
                "X": '<path class="piece" d="M15 15l26 26m0-26l-26 26"/>',
                "O": '<circle class="piece" cx="28" cy="28" r="15"/>',
                EMPTY: '<text x="28" y="33"/>',
            }[mark]
            move = f' data-move="{self.squares[cell]}"' if mark == EMPTY else ""
            shapes.append(
                f'<g{move} transform="translate({18 + 60 * column} {18 + 60 * row})">'
                f'<rect width="56" height="56" rx="6"/>{content}</g>'
            )
        return f'<svg viewBox="0 0 {16 + 60 * self.columns} {16 + 60 * ROWS}">{"".join(shapes)}</svg>'


def _symmetries(columns: int) -> list[list[int]]:
    """For each symmetry, the cell of the real board that each cell of the turned board shows."""
    grid = [list(range(row * columns, (row + 1) * columns)) for row in range(ROWS)]
    grids = [grid, [list(column) for column in zip(*grid, strict=True)]] if columns == ROWS else [grid]
    return [
        [cell for row in rows[::down] for cell in row[::across]]
        for rows in grids
        for down in (1, -1)
        for across in (1, -1)
    ]


class Board(State):
    """Made only by `TicTacToe.board`, so equal positions are one object."""

    def __init__(self, game: TicTacToe, cells: str) -> None:
        self._game = game
        self._cells = cells
        self._motifs: Mapping[str, tuple[str, ...]] | None = None
        self.key = "/".join(cells[start : start + game.columns] for start in range(0, len(cells), game.columns))
        self.ply = len(cells) - cells.count(EMPTY)
        self.to_move = self.ply % 2
        self._mine, self._theirs = MARKS[self.to_move], MARKS[1 - self.to_move]
        if self.has_line(self._theirs):
            self.outcome = (0.0, 1.0) if self._theirs == "O" else (1.0, 0.0)
        else:
            self.outcome = None if EMPTY in cells else (0.5, 0.5)
        self.legal_moves = () if self.outcome else self._squares_of(EMPTY)

    def has_line(self, mark: str) -> bool:
        cells = self._cells
        return any(cells[a] == cells[b] == cells[c] == mark for a, b, c in self._game.lines)

    def play(self, move: str) -> "Board":
        cell = self._game.cell_of[move]
        return self._game.board(self._cells[:cell] + self._mine + self._cells[cell + 1 :])

    def turnings(self) -> Sequence[Turning]:
        return [
            Turning(self._game.board("".join([self._cells[source] for source in sources])), back.__getitem__)
            for sources, back in zip(self._game.sources, self._game.backs, strict=True)
        ]

    def describe(self) -> str:
        held = [f"{mark}: {', '.join(self._squares_of(mark)) or 'none'}" for mark in MARKS]
        return f"{'. '.join(held)}. {self._mine} to play."

    def diagram(self) -> str:
        rows = [f"{number}  {' '.join(row)}" for number, row in enumerate(self.key.split("/"), 1)]
        return "\n".join([f"   {' '.join('abcd'[: self._game.columns])}", *rows])

    def nameable_moves(self) -> Sequence[str]:
        return self._game.squares

    def survey(self) -> str:
        lines = (" ".join(self._cells[cell] for cell in line).replace(EMPTY, "-") for line in self._game.lines)
        return f"The lines hold {', '.join(lines)}."

    def motifs(self) -> Mapping[str, tuple[str, ...]]:
        if self._motifs is None:
            found = {
                "win": self._completions(self._mine),
                "block": self._completions(self._theirs),
                "fork": tuple(filter(self._forks, self.legal_moves)),
                "forcing_fork": tuple(filter(self._forces_fork, self.legal_moves)),
            }
            self._motifs = {name: moves for name, moves in found.items() if moves}
        return self._motifs

    def heuristic_moves(self) -> Sequence[str]:
        return self._completions(self._mine) or self._completions(self._theirs) or self.legal_moves

    def features(self) -> int:
        # Relative to the mover, because a pattern means the same whichever mark makes it.
        return bits(2 * place + (cell == self._mine) for place, cell in enumerate(self._cells) if cell != EMPTY)

    def coarse_features(self) -> int:
        centre = self._cells[self._game.cell_of["b2"]]
        # Another occupant differs in two bits, so the side to move and each move count two as well.
        return bits([(*MARKS, EMPTY).index(centre), *range(3, 3 + 2 * self.to_move), *range(5, 5 + 2 * self.ply)])

    def is_opening(self) -> bool:
        return self.ply < 3

    def _squares_of(self, mark: str) -> tuple[str, ...]:
        return tuple(
            sorted(square for square, cell in zip(self._game.squares, self._cells, strict=True) if cell == mark)
        )

    def _completions(self, mark: str) -> tuple[str, ...]:
        """The squares where `mark` would complete a line."""
        if self.outcome:
            return ()
        squares = set()
        for line in self._game.lines:
            held = [self._cells[cell] for cell in line]
            if held.count(mark) == 2 and EMPTY in held:
                squares.add(self._game.squares[line[held.index(EMPTY)]])
        return tuple(sorted(squares))

    def _threats_after(self, move: str) -> tuple[str, ...]:
        """The threats that `move` leaves, unless the opponent can ignore them and win first."""
        child = self.play(move)
        return () if child._completions(self._theirs) else child._completions(self._mine)

    def _forks(self, move: str) -> bool:
        return len(self._threats_after(move)) >= 2

    def _forces_fork(self, move: str) -> bool:
        threats = self._threats_after(move)
        if len(threats) != 1:
            return False
        blocked = self.play(move).play(threats[0])
        return any(map(blocked._forks, blocked.legal_moves))
