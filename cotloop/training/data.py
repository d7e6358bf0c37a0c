"""Examples from a file: JSON Lines, each with a position and the move to learn there."""

import json

from cotloop.errors import BadInput
from cotloop.files import LARGEST_DATA, read_text, user_path
from cotloop.games import Game
from cotloop.training.policy import Worked


def read_examples(game: Game, name: str) -> list[Worked]:
    examples = []
    for number, line in enumerate(read_text(user_path(name), LARGEST_DATA).split("\n"), 1):
        try:
            examples += [_example(game, line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{name}, line {number}: {getattr(error, 'msg', error)}.") from None
    if not examples:
        raise BadInput(f"{name} holds no example.")
    return examples


def _example(game: Game, line: str) -> Worked:
    match json.loads(line):
        case {"position": str(position), "move": str() | int() as named}:
            state = game.position(position)
        case _:
            raise ValueError('expected a "position" and a "move"')
    move = game.canonical_move(state, str(named).strip())
    state.after(move)
    # Or a model's card would claim that it never saw what it did.
    if not game.covers(state):
        raise ValueError(f"{position} is not among the variants that --game names")
    return Worked(state, move)
