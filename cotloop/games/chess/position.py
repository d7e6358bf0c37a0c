"""A chess position. Moves are recorded in UCI and shown in SAN."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial
from math import tanh

import chess

from cotloop.games.state import Outcome, State, Turning, bits

POINTS = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9, chess.KING: 0}
# A key is a FEN, and then whatever repetition makes of it that a FEN cannot say.
REPEATED, WOULD_REPEAT = "; repeated", "; repeats after "
_FLIP_RANKS, _FLIP_FILES = str.maketrans("12345678", "87654321"), str.maketrans("abcdefgh", "hgfedcba")
_SIDE_TO_MOVE = range(768, 800)


def winning_chances(pawns: float) -> float:
    """From -1 to 1, on the curve that Lichess fitted to its games."""
    return tanh(0.184 * pawns)


class Position(State):
    def __init__(
        self, board: chess.Board, past: tuple[Hashable, ...] = (), given: Sequence[str] = (), *, repeated: bool = False
    ) -> None:
        """`past` holds the positions since the last capture or pawn move. One read from a key is `given` its draws."""
        self.board = board
        self.to_move = int(board.turn == chess.BLACK)
        self._past = past
        self._given = given
        self._labels: dict[str, str] = {}
        self._repeated = repeated or (len(past) > 3 and past.count(self._identity) >= 2)
        self.outcome = self._outcome()

    @cached_property
    def key(self) -> str:  # type: ignore[override]
        draws = WOULD_REPEAT + " ".join(self.drawing_moves) if self.drawing_moves else ""
        return self.board.fen() + (REPEATED if self._repeated else draws)

    @cached_property
    def legal_moves(self) -> Sequence[str]:  # type: ignore[override]
        return () if self.outcome else tuple(sorted(move.uci() for move in self.board.legal_moves))

    @cached_property
    def drawing_moves(self) -> Sequence[str]:
        """Those that would bring a position about for the third time."""
        if len(set(self._past)) == len(self._past):
            return self._given
        return [move for move in self.legal_moves if self.play(move)._repeated]

    def play(self, move: str) -> "Position":
        board = self.board.copy(stack=False)
        board.push(chess.Move.from_uci(move))
        past = (*self._past, self._identity) if board.halfmove_clock else ()
        return Position(board, past, repeated=move in self._given)

    def ending(self) -> str:
        board = self.board
        if not any(board.generate_legal_moves()):
            return "checkmate" if board.is_check() else "stalemate"
        # The two draws that a player must claim are claimed at once.
        draws = {
            "insufficient material": board.is_insufficient_material(),
            "threefold repetition": self._repeated,
            "fifty-move rule": board.halfmove_clock >= 100,
        }
        return next((name for name, applies in draws.items() if applies), "")

    def label(self, move: str) -> str:
        if move not in self._labels:
            # On a copy: SAN plays the move and takes it back, and the judge's thread may be reading this board.
            san = self.board.copy(stack=False).san(chess.Move.from_uci(move))
            # In a list of legal moves, the marks for check and mate would give the answer away.
            self._labels[move] = san.rstrip("+#")
        return self._labels[move]

    def describe(self) -> str:
        def army(colour: chess.Color) -> str:
            return ", ".join(
                chess.piece_symbol(kind).upper().strip("P") + chess.square_name(square)
                for kind in reversed(chess.PIECE_TYPES)
                for square in self.board.pieces(kind, colour)
            )

        draws = "".join(f" {self.label(move)} would draw by repetition." for move in self.drawing_moves)
        mover = chess.COLOR_NAMES[self.board.turn].title()
        return (
            f"FEN: {self.board.fen()}\nWhite: {army(chess.WHITE)}. Black: {army(chess.BLACK)}. {mover} to play.{draws}"
        )

    def diagram(self) -> str:
        rows = [f"{8 - number}  {row}" for number, row in enumerate(str(self.board).splitlines())]
        return "\n".join([*rows, f"   {' '.join(chess.FILE_NAMES)}"])

    def motifs(self) -> Mapping[str, Sequence[str]]:
        children = {move: self.play(move) for move in self.legal_moves}
        mates = [move for move, child in children.items() if child.board.is_checkmate()]
        found = {
            "mate": mates,
            "winning_capture": [move for move in children if self._gain(move) > 0],
            "check": [move for move, child in children.items() if child.board.is_check() and move not in mates],
            "stalemate": [move for move, child in children.items() if child.board.is_stalemate()],
        }
        return {name: moves for name, moves in found.items() if moves}

    def heuristic_moves(self) -> Sequence[str]:
        """Mate; or else take the most that it can, or put nothing where it would be taken."""
        gains = {move: 100 if self.play(move).board.is_checkmate() else self._gain(move) for move in self.legal_moves}
        most = max(gains.values(), default=0)
        return [move for move, gain in gains.items() if gain == most]

    def evaluate(self) -> float:
        board = self.board
        mine, theirs = (
            sum(points * board.pieces_mask(kind, colour).bit_count() for kind, points in POINTS.items())
            for colour in (board.turn, not board.turn)
        )
        return winning_chances(max(-30, min(30, mine - theirs)))

    def turnings(self) -> Sequence[Turning]:
        """With the colours swapped; and, once nobody can castle, left for right."""
        boards: list[tuple[chess.Board, dict[int, int]]] = [(self.board, {}), (self.board.mirror(), _FLIP_RANKS)]
        if not self.board.clean_castling_rights():
            boards += [(board.transform(chess.flip_horizontal), flips | _FLIP_FILES) for board, flips in boards]
        return [Turning(self), *(self._turned(board, partial(_flipped, flips)) for board, flips in boards[1:])]

    @cached_property
    def class_key(self) -> str:
        return min(f"{turning.state.key.rsplit(';')[0].rsplit(' ', 2)[0]} 0 1" for turning in self.turnings())

    def features(self) -> int:
        kinds = [self.board.pieces_mask(kind, colour) for kind in POINTS for colour in chess.COLORS]
        return sum(squares << 64 * number for number, squares in enumerate(kinds)) | self.to_move * bits(_SIDE_TO_MOVE)

    def is_opening(self) -> bool:
        return self.board.fullmove_number < 3 and self.board.occupied.bit_count() == 32

    @cached_property
    def _identity(self) -> Hashable:
        board = self.board
        pieces = (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings)
        passant = board.ep_square if board.has_legal_en_passant() else None
        return pieces, board.occupied_co[chess.WHITE], board.turn, board.clean_castling_rights(), passant

    def _outcome(self) -> Outcome | None:
        if (ending := self.ending()) == "checkmate":
            return (1.0, 0.0) if self.to_move else (0.0, 1.0)
        return (0.5, 0.5) if ending else None

    def _turned(self, board: chess.Board, flip: Callable[[str], str]) -> Turning:
        return Turning(Position(board, given=sorted(map(flip, self.drawing_moves)), repeated=self._repeated), flip)

    def _gain(self, uci: str) -> int:
        """What a move takes, less the piece that makes it if that can then be taken."""
        board, move = self.board, chess.Move.from_uci(uci)
        taken = POINTS[board.piece_type_at(move.to_square) or chess.PAWN] if board.is_capture(move) else 0
        exposed = self.play(uci).board.is_attacked_by(not board.turn, move.to_square)
        return taken - exposed * POINTS[board.piece_type_at(move.from_square) or chess.PAWN]


def _flipped(flips: dict[int, int], move: str) -> str:
    # A fifth letter names a promotion, and its b is no file.
    return move[:4].translate(flips) + move[4:]


def checked(board: chess.Board) -> chess.Board:
    if faults := board.status() & ~chess.Status.INVALID_CASTLING_RIGHTS:
        raise ValueError(f"{board.fen()} cannot arise in play: {str(faults.name).replace('_', ' ').lower()}")
    return board
