"""Reading the position that each game of a PGN file leads to.

python-chess's reader needs blank lines exactly where the standard puts them, and skips text that it cannot read. Both
give a position that no game in the file reaches.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import chess

_TOKEN = re.compile(
    r'\[\s*(?P<tag>\w+)\s+"(?P<value>[^\n]*?)"\s*\]'
    r"|(?P<result>1-0|0-1|1/2-1/2|½-½|\*)"
    r"|(?P<first>1\.(?!\s?\.))"
    r"|\{[^{}]*\}|;[^\n]*|^%[^\n]*|\$\d+|\d+\s?\.+|\.+|e\.p\.|[!?+=/±∞-]+"
    r"|(?P<bracket>[()])"
    r"|(?P<move>[^\s(){};!?$]+|\S)",
    re.M,
)


@dataclass
class PgnGame:
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)

    def play_moves(self) -> chess.Board:
        if self.tags.get("Variant", "standard").lower() not in ("standard", "chess", "normal", "from position"):
            raise ValueError("only standard chess can be played")
        if not (self.moves or "FEN" in self.tags):
            raise ValueError("it has neither moves nor a FEN tag")
        board = chess.Board(self.tags.get("FEN", chess.STARTING_FEN))
        for move in self.moves:
            board.push_san(move)
        return board.copy(stack=False)


def split_games(text: str) -> Iterator[PgnGame]:
    """A game ends at its result, or where the next game's tags or first move begin. Variations are skipped."""
    game, depth = PgnGame(), 0
    for token in _TOKEN.finditer(text):
        if token["bracket"]:
            depth = max(0, depth + (1 if token["bracket"] == "(" else -1))
        if depth and not token["tag"]:
            continue
        starts_next = token["tag"] in game.tags or (game.moves and (token["tag"] or token["first"]))
        if starts_next or (token["result"] and (game.tags or game.moves)):
            yield game
            game, depth = PgnGame(), 0
        if token["tag"]:
            game.tags[token["tag"]] = token["value"]
        elif token["move"]:
            game.moves.append(token["move"])
    if game.tags or game.moves:
        yield game
