"""Chess: whole games, short tasks, or starts from a file."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import ClassVar

import chess
import chess.pgn

from cotloop.files import user_path
from cotloop.games.base import Game
from cotloop.games.chess import notation
from cotloop.games.chess.endings import solve_ending
from cotloop.games.chess.position import REPEATED, WOULD_REPEAT, Position
from cotloop.games.chess.starts import TASKS, read_fen, read_starts
from cotloop.games.chess.stockfish import Stockfish, find_stockfish
from cotloop.games.pictures import Cell, grid
from cotloop.games.state import State
from cotloop.games.verdict import Engine, Solver, Verdict
from cotloop.seeds import keyed_seed
from cotloop.settings import JudgeSettings, ProbeSettings

MATE_CAP, ENDGAME_CAP, GAME_CAP = 7, 39, 200
FEWEST_IN_A_SUITE = 30
"""With this many starts some are held out. With fewer, only positions from later in their games are."""


class Chess(Game):
    seats = ("White", "Black")
    rules = (
        "We are playing chess. Checkmate wins. Stalemate, too little material to mate, a position that occurs three "
        "times, and fifty moves each without a capture or pawn move all draw. "
        "Write a move in standard algebraic notation."
    )
    move_pattern = notation.MOVE_PATTERN
    motif_meanings: ClassVar[Mapping[str, str]] = {
        "mate": "The player to move can give checkmate with",
        "winning_capture": "The player to move takes an undefended or dearer piece with",
        "check": "The player to move can give check with",
        "stalemate": "The player to move would give stalemate with",
    }
    without_motifs = "The player to move has no check, and no capture that wins material at once."
    checklist = (
        "Go down this checklist and stop at the first step that gives a move:\n"
        "1. Look at every check. If one mates, or forces mate, play it.\n"
        "2. If your opponent threatens mate or to win a piece, stop that.\n"
        "3. If a capture wins material, make it.\n"
        "4. Otherwise improve your worst piece, without leaving anything to be taken or giving stalemate."
    )
    solver_advice = "Stockfish was not found on PATH. Install it, or name it with judge.stockfish, for a better judge."
    depth = 3
    max_depth = 5
    positions = None

    def __init__(self, start: str = "tasks", side: str = "", cap: int = 0) -> None:
        if side not in ("", "mover", "both"):
            raise ValueError("side must be mover or both")
        self._start = start.lower() if start.lower() in (*TASKS, "standard") else start
        self._cap = cap
        self.learner_starts = side == "mover" or (not side and self._start in TASKS)
        self.harder = "chess:start=standard" if self._start in TASKS else None

    def start(self) -> State:
        return Position(chess.Board())

    def position(self, key: str) -> State:
        fen, _, draws = key.removesuffix(REPEATED).partition(WOULD_REPEAT)
        return Position(read_fen(fen), given=draws.split(), repeated=key.endswith(REPEATED))

    def canonical_move(self, state: State, spelling: str) -> str:
        assert isinstance(state, Position)
        return notation.canonical(state.board.copy(stack=False), spelling)

    def draw_start(self, variant: str, random: Random) -> State:
        return Position(TASKS[self._start](random)) if self._start in TASKS else random.choice(self._listed)

    def any_position(self, random: Random) -> State:
        is_suite = self._start in TASKS or (len(self._listed) >= FEWEST_IN_A_SUITE and random.random() < 0.5)
        return self.draw_start("", random) if is_suite else super().any_position(random)

    def held_out(self, judge: Callable[[State], Verdict], probe: ProbeSettings) -> Sequence[str]:
        if self._start in TASKS:
            return super().held_out(judge, probe)
        starts = {start.class_key: start for start in self._listed}
        if len(starts) < FEWEST_IN_A_SUITE:
            return [key for key in super().held_out(judge, probe) if self.position(key).class_key not in starts]
        shuffled = sorted(starts, key=lambda key: keyed_seed("split", probe.split_seed, key))
        share = (starts[key] for key in shuffled[: max(1, round(len(starts) * probe.share))])
        return list(islice((start.key for start in share if judge(start).decisive), probe.max_positions))

    def check_playable(self) -> None:
        self.draw_start("", Random(0))

    def move_cap(self, start: State, distance: int | None) -> int:
        assert isinstance(start, Position)
        bare_king = start.board.occupied_co[not start.board.turn].bit_count() == 1
        return self._cap or (GAME_CAP if self._start not in TASKS else ENDGAME_CAP if bare_king else MATE_CAP)

    def solver(self, settings: JudgeSettings) -> Solver | None:
        return Stockfish(program, settings) if (program := find_stockfish(settings)) else None

    def solve_exactly(self, state: State) -> Mapping[str, int] | None:
        assert isinstance(state, Position)
        return solve_ending(state)

    def engine(self, settings: JudgeSettings) -> Engine:
        if not (program := find_stockfish(settings)):
            raise ValueError("stockfish is not on PATH; install it, or name it with judge.stockfish")
        return Stockfish(program, settings)

    def pgn(self, start: State, moves: Sequence[str], tags: Mapping[str, str]) -> str:
        assert isinstance(start, Position)
        record = chess.pgn.Game.from_board(start.board)
        record.add_line(map(chess.Move.from_uci, moves))
        # python-chess writes a tag's text as it is.
        record.headers.update({name: re.sub(r'["\\\s]', " ", text) for name, text in tags.items()})
        return record.accept(chess.pgn.StringExporter())

    def drawing(self, state: State) -> str:
        assert isinstance(state, Position)

        def square(file: int, rank: int) -> Cell:
            piece = state.board.piece_at(chess.square(file, rank))
            return Cell(piece.unicode_symbol() if piece else "", "" if (file + rank) % 2 else "dark")

        rows = [[square(file, rank) for file in range(8)] for rank in reversed(range(8))]
        return grid(rows, chess.FILE_NAMES, chess.RANK_NAMES[::-1])

    @cached_property
    def _listed(self) -> list[State]:
        """Read only when a game is to be played, so that a report does not need the file."""
        if self._start == "standard":
            return [self.start()]
        if not re.search(r"\.[A-Za-z]+$|^[^/]*/?[^/]*$", self._start):
            boards = [read_fen(self._start)]
        elif user_path(self._start).exists():
            boards = read_starts(user_path(self._start))
        else:
            raise ValueError(f"start must be {', '.join(TASKS)}, standard, a FEN or a file; {self._start} is none")
        starts: list[State] = [Position(board) for board in boards]
        if unfinished := [start for start in starts if start.outcome is None]:
            return unfinished
        raise ValueError(f"every start is already over, by {starts[0].ending()} at {starts[0].key} for one")
