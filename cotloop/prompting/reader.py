"""Reading a reply: its move, board or verdict, and its reasoning."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from cotloop.games import Game, State
from cotloop.models.types import Reply
from cotloop.prompting.final_answer import FENCE, LOOK_AROUND, OWN_QUALIFIER, find_final_answers, find_last_label
from cotloop.prompting.templates import BOARD_LABEL
from cotloop.prompting.thinking import split_thinking

Status = Literal["ok", "illegal", "unparseable", "truncated", "refused"]

_MOVE_WORDS = "move|answer"
_GIVES_UP = "(?i:stop|done|none|solved|finished|resign|(?:i )?give up|impossible|unsolvable|no moves?)"
_LEAD_IN_WORDS = 5
"""Text this short, such as "I choose:", is no analysis."""


@dataclass(frozen=True)
class Reading:
    status: Status
    answer: str | None = None
    """Set only when the status is ok."""
    named: str | None = None
    """What an illegal reply asked for."""
    stops: bool = False
    """The reply declares a puzzle finished, or hopeless."""


def read_move(reply: Reply, game: Game, state: State) -> Reading:
    if reply.finish != "stop":
        return Reading(reply.finish)
    spellings = find_final_answers(reply.text, _MOVE_WORDS, game.move_pattern)
    moves = {game.canonical_move(state, spelling) for spelling in spellings}
    if not moves and game.is_puzzle and find_final_answers(reply.text, _MOVE_WORDS, _GIVES_UP):
        return Reading("unparseable", stops=True)
    if len(moves) != 1:
        return Reading("unparseable")
    move = moves.pop()
    return Reading("ok", move) if move in state.legal_moves else Reading("illegal", named=move)


def read_board(reply: Reply, state: State) -> Reading:
    """The board after the last label, or else on the first line. Other boards of the same pieces are illegal."""
    line, line_end, _ = reply.text.rpartition(BOARD_LABEL)[2].lstrip().partition("\n")
    words, now = line.split(), state.board_text().split()
    for move in state.legal_moves:
        if state.play(move).board_text().split() == words:
            return Reading("ok", move)
    if reply.finish != "stop" and not line_end:
        return Reading(reply.finish)
    if words == now or not words:
        return Reading("unparseable", stops=True)
    return Reading("illegal", named=" ".join(words)) if set(words) <= set(now) else Reading("unparseable")


def read_critique(reply: Reply) -> Reading:
    if reply.finish != "stop":
        return Reading(reply.finish)
    verdicts = {spelling.lower() for spelling in find_final_answers(reply.text, "verdict", "(?i:unsound|sound)")}
    return Reading("ok", verdicts.pop()) if len(verdicts) == 1 else Reading("unparseable")


def reasoning_of(reply: Reply) -> tuple[str, bool]:
    """What a reply says besides its answer, or failing that its thinking; and whether that is a summary."""
    inline_thinking, visible = split_thinking(reply.text)
    written, thinking = _without_answer(visible), inline_thinking.strip() or reply.thinking.strip()
    if not thinking or len(written.split()) > _LEAD_IN_WORDS:
        return written, False
    return thinking, reply.thinking_is_summary and not inline_thinking.strip()


def _without_answer(text: str) -> str:
    with suppress(ValueError, RecursionError, AttributeError):
        fields = json.loads(FENCE.sub("", text)).items()
        return "\n".join(str(value) for name, value in fields if not re.search(_MOVE_WORDS, name, re.I))
    label = find_last_label(text, _MOVE_WORDS)
    if label is None:
        return text.strip() if len(text.split()) > 1 else ""
    above, _, lead = text[: label.start()].rpartition("\n")
    # The words that open the answer line go with it: "**Final " or "### ".
    lead = lead[:-LOOK_AROUND] + re.sub(rf"(?:[\s*_#>`$-]|\b{OWN_QUALIFIER}\b)*\Z", "", lead[-LOOK_AROUND:], flags=re.I)
    below = text[label.end() :].lstrip("*_ \r\n").partition("\n")[2]
    before = f"{above}\n{lead}".strip()
    if before.count("```") % 2:
        before = before.rpartition("```")[0].strip()
    return before or FENCE.sub("", below).strip()
