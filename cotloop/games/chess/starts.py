"""Where chess games begin: short tasks made up on the spot, or a user's file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import chess

from cotloop.files import read_text
from cotloop.games.chess.pgn_reader import split_games
from cotloop.games.chess.position import checked

LARGEST_FILE = 20 * 1024**2
_ENDGAMES = ("Q", "R", "RR", "QR")
_ARMIES = ("QR", "RR", "QN", "QB", "RB", "RN")


def mate_task(random: Random) -> chess.Board:
    """Mate in one or two. Material is level, so that a missed mate is a real loss."""
    moves = random.choice((1, 1, 2))
    while True:
        board = chess.Board(None)
        file = random.choice((0, 1, 6, 7))
        shelter = [each for each in range(8) if abs(each - file) <= 1 and random.random() < 0.8]
        for colour, rank, ahead in ((chess.WHITE, 0, 1), (chess.BLACK, 7, 6)):
            board.set_piece_at(chess.square(file, rank), chess.Piece(chess.KING, colour))
            for each in shelter:
                board.set_piece_at(chess.square(each, ahead), chess.Piece(chess.PAWN, colour))
        army = random.choice(_ARMIES)
        _scatter(board, army + army.lower(), random)
        if board.is_valid() and not board.is_check() and _mates_in(board, moves) and not _mates_in(board, moves - 1):
            return _either_colour(board, random)


def endgame_task(random: Random) -> chess.Board:
    """Against a bare king. With the first move, each of these is always won."""
    while True:
        board = chess.Board(None)
        _scatter(board, "Kk" + random.choice(_ENDGAMES), random)
        if board.is_valid():
            return _either_colour(board, random)


def any_task(random: Random) -> chess.Board:
    return random.choice((mate_task, mate_task, mate_task, endgame_task))(random)


TASKS: dict[str, Callable[[Random], chess.Board]] = {"tasks": any_task, "mates": mate_task, "endgames": endgame_task}


def read_starts(path: Path) -> list[chess.Board]:
    """A FEN or EPD on each line; or, from a .pgn file, the position that each game's moves lead to."""
    # Only names and comments hold more than ASCII, and PGN's own encoding is Latin-1.
    text = read_text(path, LARGEST_FILE, errors="replace")
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8")
    boards = list(_from_pgn(text, path) if path.suffix.lower() == ".pgn" else _from_lines(text, path))
    if not boards:
        raise ValueError(f"{path} holds no position")
    return boards


def read_fen(text: str) -> chess.Board:
    fields = text.strip().strip("\"'").rstrip(";").split()
    clocks = [field.rstrip(";") for field in fields[4:6]]
    if len(fields) < 2:
        raise ValueError(f"'{text[:100]}' is not a FEN, which gives the pieces and then w or b")
    # What follows the first four fields of an EPD line are operations, which play no part here.
    return checked(chess.Board(" ".join(fields[:4] + (clocks if all(map(str.isdecimal, clocks)) else []))))


def _from_lines(text: str, path: Path) -> Iterator[chess.Board]:
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                yield read_fen(line)
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from error


def _from_pgn(text: str, path: Path) -> Iterator[chess.Board]:
    for number, game in enumerate(split_games(text), 1):
        try:
            yield checked(game.play_moves())
        except ValueError as error:
            raise ValueError(f"{path}, game {number}: {error}") from error


def _scatter(board: chess.Board, pieces: str, random: Random) -> None:
    empty = [square for square in chess.SQUARES if board.piece_at(square) is None]
    for symbol, square in zip(pieces, random.sample(empty, len(pieces)), strict=True):
        board.set_piece_at(square, chess.Piece.from_symbol(symbol))


def _either_colour(board: chess.Board, random: Random) -> chess.Board:
    return board.mirror() if random.random() < 0.5 else board


def _mates_in(board: chess.Board, moves: int) -> bool:
    """By checks alone, which keeps the search short and the task fair."""

    def is_lost(checked_board: chess.Board) -> bool:
        return all(_mates_in(_after(checked_board, reply), moves - 1) for reply in checked_board.legal_moves)

    return moves > 0 and any(is_lost(_after(board, move)) for move in board.legal_moves if board.gives_check(move))


def _after(board: chess.Board, move: chess.Move) -> chess.Board:
    child = board.copy(stack=False)
    child.push(move)
    return child
