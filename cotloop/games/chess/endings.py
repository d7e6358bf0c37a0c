"""Exact values for a king and one or two queens or rooks against a bare king."""

import chess

from cotloop.games.chess.position import Position

MAX_HEAVY_PIECES = 2
MAX_HALFMOVE_CLOCK = 64
"""The longest of these wins, with one rook, takes 32 plies. So up to here the fifty-move rule cannot intervene."""


def solve_ending(state: Position) -> dict[str, int] | None:
    """Return each move's value for the side to move, or None if `state` is not such an ending."""
    board = state.board
    heavy_pieces = board.occupied & ~board.kings
    is_ending = (
        heavy_pieces == board.queens | board.rooks
        and heavy_pieces.bit_count() <= MAX_HEAVY_PIECES
        and any(board.occupied_co[color].bit_count() == 1 for color in chess.COLORS)
    )
    if not is_ending or board.halfmove_clock > MAX_HALFMOVE_CLOCK:
        return None
    return {move: -_compute_value(state.play(move)) for move in state.legal_moves}


def _compute_value(state: Position) -> int:
    """With the move, the stronger side always wins. So only the bare king's next move needs searching."""
    if state.outcome is not None:
        return state.value_for(state.to_move)
    if state.board.occupied_co[state.board.turn].bit_count() > 1:
        return 1
    return max(-_compute_value(state.play(move)) for move in state.legal_moves)
