"""Sentences added after a prompt: why a reply is asked for again, and the hint used in repair."""

import re

from cotloop.games import Game
from cotloop.models.types import Prompt
from cotloop.prompting.reader import Reading

REPAIR_HINT = "Some moves have been left off the list. Argue from the board alone, without mentioning the list."

_LEANS_ON_HINT = re.compile(
    r"ruled? out|ruling out|refuted|\bhint|left off|excluded|eliminated|board alone|\bthe list\b|\blisted\b"
    r"|\bnot (?:on offer|offered|allowed)|\b(?:only|sole) (?:\w+ )?(?:legal|available|remaining|left|offered|given)"
    r"|\b(?:was|am|were|been) told\b|(?:previous|earlier|last) (?:answer|attempt|reply)",
    re.I,
)
_RECOMMENDS = r"(?i:\b(?:best|should|choose)\b)"
_LEANS_ON_RETRY = re.compile(r"\b(?:previous|earlier|last) (?:answer|attempt|reply)|\bapolog|\bsorry\b", re.I)
_CITES_EXAMPLE = re.compile(
    r"(?<!for )\bexamples?\b|\b(?:similar|sample|reference) (?:position|board)|\bgood answer"
    r"|\b(?:position|board|answer) (?:shown |given )?above",
    re.I,
)

_REASONS = {
    "illegal": "named {named}, which is not a legal move",
    "unparseable": "did not end with one clear move",
    "truncated": "was cut off before the move, so keep this one shorter",
    "refused": "was a refusal, so it held no move",
}


def with_note(prompt: Prompt, note: str) -> Prompt:
    return Prompt(prompt.stable, f"{prompt.changing}\n{note}")


def retry_note(reading: Reading) -> str:
    return f"Your previous reply {_REASONS[reading.status].format(named=reading.named)}."


def needs_hint(reasoning: str, label: str, game: Game) -> bool:
    """Whether a repaired trace would puzzle a reader who never saw the shortened list.

    It does if it speaks of the list, or recommends one move and then plays another that it never named.
    """
    recommends = re.search(rf"{_RECOMMENDS}[^.\n]{{0,80}}?\b(?:{game.move_pattern})\b", reasoning)
    return bool(_LEANS_ON_HINT.search(reasoning) or (recommends and label.lower() not in reasoning.lower()))


def leans_on_retry(reasoning: str) -> bool:
    return bool(_LEANS_ON_RETRY.search(reasoning))


def cites_example(reasoning: str) -> bool:
    return bool(_CITES_EXAMPLE.search(reasoning))
