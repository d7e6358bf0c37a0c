"""Connect Four on the usual board, with columns 1 to 7."""

import re
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import ClassVar

from cotloop.games.base import Game
from cotloop.games.connect4.board import COLUMNS, EMPTY, MARKS, NAMES, ROWS, Board, cell, has_four
from cotloop.games.connect4.solver import BitBully
from cotloop.games.pictures import Cell, grid
from cotloop.games.state import State
from cotloop.games.verdict import Solver, highest
from cotloop.settings import JudgeSettings


class ConnectFour(Game):
    seats = MARKS
    rules = (
        "We are playing Connect Four on 7 columns and 6 rows. X and O take turns to drop a disc into a column, where "
        "it falls to the lowest empty cell. Whoever first has four in a line, across, up or diagonally, wins. "
        "A move is a column's number."
    )
    move_pattern = r"(?i:col\.?\s*)?(?<!-)\d{1,3}(?:st|nd|rd|th)?(?!\.\d| (?:in a row|discs|pieces|threats|moves))"
    motif_meanings: ClassVar[Mapping[str, str]] = {
        "win": "The player to move can win at once in column",
        "block": "The opponent threatens to make four in column",
        "fork": "The player to move can make two threats at once in column",
        "poisoned": "A disc would let the opponent win on top of it in column",
    }
    without_motifs = "Neither player can make four now, and the player to move cannot make two threats at once."
    checklist = (
        "A threat is a line of four that a player could complete with their next disc. "
        "Go down this checklist and stop at the first step that gives a move:\n"
        "1. If you can make four, do so.\n"
        "2. If your opponent has a threat, block it.\n"
        "3. If one move gives you two threats, play it.\n"
        "4. Otherwise avoid any column where your opponent could win on top of your disc, and prefer the centre."
    )
    harder = "chess"
    solver_advice = 'For an exact judge, run in the cotloop folder: pip install ".[connect4]"'
    depth = 6
    max_depth = 12
    positions = None

    def start(self) -> State:
        return Board(0, 0)

    def position(self, key: str) -> State:
        cells = re.sub(r"[/\s]", "", key).upper()
        if len(cells) != ROWS * COLUMNS or set(cells) - {*MARKS, EMPTY}:
            raise ValueError(f"a position is six rows of X, O and dots, like {self.start().after('4').key}")
        crosses, noughts = (sum(_CELLS[at.start()] for at in re.finditer(mark, cells)) for mark in MARKS)
        lead = crosses.bit_count() - noughts.bit_count()
        board = Board(noughts, crosses) if lead else Board(crosses, noughts)
        floats = any(above != EMPTY == below for above, below in zip(cells, cells[COLUMNS:], strict=False))
        if lead not in (0, 1) or floats or has_four(board.mine):
            raise ValueError(f"{key} cannot arise in play")
        return board

    def canonical_move(self, state: State, spelling: str) -> str:
        return re.sub(r"(?i)^(?:col(?:umn|\.)?\s*)?0*(?=\d)|(?<=\d)(?:st|nd|rd|th)$", "", spelling)

    def list_fixed_strategies(self, state: State) -> Mapping[str, Sequence[str]]:
        closeness = {move: -abs(NAMES.index(move) - COLUMNS // 2) for move in state.legal_moves}
        return {"always playing the most central column": highest(closeness)}

    def solver(self, settings: JudgeSettings) -> Solver | None:
        return BitBully() if find_spec("bitbully") and find_spec("bitbully_databases") else None

    def drawing(self, state: State) -> str:
        discs = {"X": Cell("✕", "red"), "O": Cell("○", "yellow"), EMPTY: Cell()}
        rows = [[discs[mark] for mark in row] for row in state.key.split("/")]
        for move in state.legal_moves:
            column = NAMES.index(move)
            next(row for row in reversed(rows) if row[column] == Cell())[column] = Cell(move=move)
        return grid(rows, NAMES)


_CELLS = [cell(row, column) for row in range(ROWS) for column in range(COLUMNS)]
