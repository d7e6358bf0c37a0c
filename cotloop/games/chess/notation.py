"""Chess moves as models write them."""

import re
from contextlib import suppress

import chess

_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, "♙♟")
_DASH = "-\u2010-\u2015"
_NUMBER = r"(?:\d{1,3}\s?\.(?:\s?\.{1,3})?\s*|\d{0,3}\.{3}\s*)?"
_LETTERS = {"king": "K", "queen": "Q", "rook": "R", "bishop": "B", "knight": "N", "pawn": "P"}
_NAME = rf"(?:{'|'.join(_LETTERS)})"
_SIDE = r"(?:(?:king|queen)[- ]?side|short|long)"
_CASTLES = rf"[O0](?:\s?[{_DASH}]\s?[O0]){{1,2}}|castl(?:es?|ing) (?:on the )?{_SIDE}|{_SIDE} castl(?:es?|ing)"
_PIECE = rf"(?:{_NAME}\s(?:(?:from|on)\s)?|(?-i:[KQRBN])\s|[KQRBNP]|[♔-♟]\ufe0e?)?"
_LINK = rf"(?:[{_DASH}x\u00d7:→]|to|takes|captures)"
_FROM = rf"(?:[a-h]\d(?:\s?{_LINK}\s?|\s)|[a-h]?\d?[x\u00d7:]?|{_LINK}\s)"
_PROMOTION = rf"(?:(?:\s?=\s?|[/(])?[QRBN♕-♘♛-♞](?![a-z])\)?|(?:\s?=\s?|,? promot\w{{1,3}} to (?:a )?){_NAME})?"
_MOVER = rf"\s\((?:the )?{_NAME}(?: from [a-h]\d)?\)|\swith (?:the|my) {_NAME}"
MOVE_PATTERN = rf"(?i:{_NUMBER}(?:{_CASTLES}|{_PIECE}{_FROM}[a-h]\d{_PROMOTION})[+#]{{0,2}}(?:{_MOVER})?)"


def _abbreviate_words(spelling: str) -> str:
    """Rewrite castling, piece names and captures in algebraic notation."""
    if re.search("(?i)castl", spelling):
        return "O-O" if re.search("(?i)king|short", spelling) else "O-O-O"
    if mover := re.search(rf"(?i)(?:{_MOVER})$", spelling):
        spelling, names = spelling[: mover.start()], re.findall(_NAME, mover[0].lower())
        if re.fullmatch(r"x?[a-h]\d[+#]*", spelling):
            spelling = _LETTERS[names[0]] + spelling
    spelling = re.sub(rf"(?i){_NAME}", lambda name: _LETTERS[name[0].lower()], spelling)
    spelling = re.sub(r"(?i),? promot\w+ to (?:a )?", "=", spelling)
    return re.sub(r"(?i)\b(?:from|on)\b", "", re.sub(r"(?i)takes|captures|\u00d7", "x", spelling))


def canonical(board: chess.Board, spelling: str) -> str:
    """In UCI if it names exactly one legal move, and otherwise as it was written."""
    text = _abbreviate_words(re.sub(f"^{_NUMBER}", "", spelling)).translate(_FIGURINES)
    text = re.sub(rf"to|[{_DASH}\s+#!?()/→\ufe0e]", "", text).replace(":", "x")
    if re.fullmatch("[O0o]{2,3}", text):
        text = "-".join("O" * len(text))
    text = re.sub("^[Pp]", "", text)
    if re.fullmatch(r"x[a-h]\d", text):
        captures = [move for move in board.generate_legal_captures() if board.san(move)[1:4] == text]
        pawn_captures = [move for move in captures if board.piece_type_at(move.from_square) == chess.PAWN]
        return pawn_captures[0].uci() if len(pawn_captures) == 1 else spelling
    # As written first: bxc3 is a pawn's move and Bxc3 a bishop's. Case is put right only if that reads as nothing.
    readings = [text, text.lower(), text.capitalize()]
    if re.match("B[a-h]?[1-8]?x?[a-h]|B[a-h]", text) or re.match("b[1-8]|bx", text):
        readings = [text, text[0] + text[1:].lower()]
    for reading in readings:
        for parse in (board.parse_uci, board.parse_san):
            with suppress(ValueError):
                # A null move is false. Castling has a second spelling, which is dropped by finding the move again.
                if move := parse(reading):
                    return board.find_move(move.from_square, move.to_square, move.promotion).uci()
    return spelling
