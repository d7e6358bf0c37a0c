"""Judging one position, and perhaps one reply, given as plain data."""

from collections.abc import Mapping
from typing import Any

from cotloop.errors import BadInput
from cotloop.games import Game, State
from cotloop.judge import Judge
from cotloop.models.types import Reply
from cotloop.prompting.reader import read_move


def judge_record(judge: Judge, record: Mapping[str, Any]) -> dict[str, Any]:
    """The record with the verdict added. Keys it does not know pass through."""
    game, reply = judge.game, record.get("reply")
    for name in ("start", "reply"):
        if not isinstance(record.get(name), str | None):
            raise BadInput(f'"{name}" should be text')
    try:
        state = _read_state(game, record)
    except ValueError as error:
        raise BadInput(str(error)) from error
    verdict = judge(state)
    judged = {
        **record,
        **({"distance": verdict.distance} if game.is_puzzle else {"value": verdict.value}),
        "correct_moves": list(verdict.correct_moves),
        "exact": verdict.exact,
        "motifs": {name: list(squares) for name, squares in state.motifs().items()},
        "move_distances" if game.is_puzzle else "move_values": dict(verdict.move_values),
        "decisive": verdict.decisive,
        "stable": verdict.stable,
        "position": record.get("position", state.key),
    }
    if reply is not None:
        reading = read_move(Reply(reply), game, state)
        judged |= {"status": reading.status, "move": reading.answer, "correct": reading.answer in verdict.correct_moves}
    elif "move" in record:
        judged["correct"] = game.canonical_move(state, str(record["move"]).strip()) in verdict.correct_moves
    return judged


def _read_state(game: Game, record: Mapping[str, Any]) -> State:
    moves, start, position = record.get("moves"), record.get("start"), record.get("position")
    if moves is not None and not (isinstance(moves, list) and all(type(move) in (str, int) for move in moves)):
        raise ValueError(f'"moves" should be a list of moves, like ["{game.start().legal_moves[0]}"]')
    if isinstance(position, str) and not (moves or start):
        return game.position(position)
    if moves is None and start is None:
        raise ValueError('"moves" is missing; give [] for the starting position, or give a "position"')
    state = game.position(start) if start else game.start()
    for move in moves or ():
        state = state.after(game.canonical_move(state, str(move).strip()))
    try:
        is_consistent = not isinstance(position, str) or game.position(position) == state
    except ValueError:
        return state  # It is not a position of this game, but a label of the user's.
    if not is_consistent:
        raise ValueError(f'"moves" lead to {state.key}, not to "position"; give the position before them as "start"')
    return state
