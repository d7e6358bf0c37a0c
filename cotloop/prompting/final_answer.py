"""Finding the answer that a reply's text settles on.

Only a stated answer counts, and only the last one outside the thinking. A move that is merely mentioned is never
played, and an ending that can be read in two ways gives no answer.
"""

import json
import re
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

from cotloop.prompting.thinking import split_thinking

LOOK_AROUND = 200
"""Characters examined on each side of a label, which keeps parsing linear in the reply's length."""
MAX_TRAILING_CHARACTERS = 10_000
OWN_QUALIFIER = (
    r"(?:my|our|the|final|best|chosen|selected|winning|correct(?:ed)?|revised|updated|new|optimal|recommended)"
)
FENCE = re.compile(r"```\w*(?=[ \t\r]*$)", re.M)

_SYMBOLS = {"->": "→", r"\to": "→", r"\rightarrow": "→", r"\ldots": "...", r"\dots": "...", r"\times": "x"}
_SYMBOL = re.compile("|".join(map(re.escape, _SYMBOLS)))
_SPACING = re.compile(r"\\[ ,;:!]|\\quad|~~[^~\n]*~~")
_DECORATION = re.compile(
    r"\\(?:boxed|text\w{0,2}|math\w{2,3}|[()\[\]])|</?\w{4,12}>|</?(?:b|i|em)>|[*_`$\"'\u2018-\u201d{}<>\[\]#]"
)
_OPENER = r"(?:so|thus|therefore|hence|actually|ok(?:ay)?|conclusion|decision)"
_OPENS_STATEMENT = re.compile(
    rf"(?:^|[.!?\u3002:]\s|[{{,]\s*(?=[\"'])|>)(?:[\W_]|\d\.|\\text\w{{0,2}}|\\boxed|{_OPENER}\b)*"
    rf"(?:{OWN_QUALIFIER}[\s_]+)*$",
    re.I,
)
_OPENS_CLAUSE = re.compile(r"(?:[,;]|\s[-\u2013\u2014]|\b(?:so|(?:conclude|go) with))\s[\s*_]*$")
_CLAIMS_IT = re.compile(rf"\b(?:my|final)[\s_*]+(?:{OWN_QUALIFIER}\s+)*$", re.I)
_SUPPOSES = re.compile(
    r"\b(?:if|suppose|unless|(?:after|when|once|should) (?:[xo]|white|black|s?he|they|you|(?:\w+ )?opponent))\b"
    r"[^.!?]*$",
    re.I,
)
_LIST_ITEM = re.compile(r"\s*(?:[-+•]|\*(?!\*)|\d{1,2}[.)])\s")
_OTHER_MOVES_HEADING = re.compile(
    r"\b(?:repl(?:y|ies)|responses?|opponent|alternatives?|candidates?|options?|continuations?|variations?)\b"
    r"[^\n]{0,40}\n(?:\s*(?:[-+•*]|\d{1,2}[.)])\s[^\n]*\n)*\s*$",
    re.I,
)
_REJECTS_IT = re.compile(
    r"\s*(?:is |was |would |be |an? |already )*"
    r"(?:bad|loses?|losing|fails?|wrong|illegal|taken|occupied|blunder|mistake)\b",
    re.I,
)
_FILLER = (
    r"(?:(?:i(?:ll| will)?|play|plays|choose|take|place|drop|mark|square|cell|column|disc|at|on|in|into|to|the|[xo])"
    r"\b[\s:@-]*)"
)
_JOINER = r"(?:\s*\(?(?:or|and|to|then|maybe|perhaps|/|,|\||&|→)\s*)"
_SECOND_THOUGHT = re.compile(
    r"\b(?:no[,.!]|wait\b|actually\b|i meant?\b|correction\b|if\b.*\b(?:otherwise|else)\b)", re.I
)
_RETRACTION = re.compile(
    r"(?:^|[.!?]\s)[\W_]{0,6}(?:but |oh,? )?(?:wait|actually|no(?=[,.!])|hmm+|sorry|oops|correction|edit|scratch that"
    r"|hold on|on (?:reflection|second thoughts?)|let me (?:re|think))"
    r"(?:\b|consider|check|think)|\b(?:i meant?|i was wrong|i change my|my mistake)\b",
    re.I | re.M,
)
_NEW_TURN = re.compile(r"^(?:User|Human|Current position):", re.M)
_CHOOSES = r"\bi(?:ll| will|d rather)? (?:play|choose|take|go with|pick)\b"


def find_final_answers(text: str, words: str, spelling: str) -> list[str]:
    """Return everything offered as the final answer: one item, unless the reply gives none or is ambiguous.

    `words` matches the label's word, and `spelling` an answer.
    """
    spelling = f"(?:{spelling.removeprefix('(?i)')})"
    _, visible = split_thinking(unicodedata.normalize("NFKC", text))
    label = find_last_label(visible, words)
    if label is None:
        bare = re.fullmatch(rf"\(?({spelling})[).!]*", _strip_markup(visible[: LOOK_AROUND + 1]).strip(), re.I)
        return [bare[1]] if bare and len(visible) <= LOOK_AROUND else []
    if (document := _decode_enclosing_json(visible, label.start())) is not None:
        return [answer for value in _find_json_values(document, words) for answer in _read_statement(value, spelling)]
    answers = _read_statement(visible[label.end() :], spelling)
    if answers and re.match(r"(?i)answer", label[0]) and not _CLAIMS_IT.search(_get_line_before(visible, label)):
        # The prompt asks for the first word, so a later remark under the second does not replace it.
        earlier = find_last_label(visible[: label.start()], words.partition("|")[0])
        answers += _read_statement(visible[earlier.end() : label.start()], spelling) if earlier else []
    # A model that does not stop may go on to invent the next turn, and to answer that.
    if answers and (turn := _NEW_TURN.search(visible, 0, label.start())):
        earlier = find_last_label(visible[: turn.start()], words)
        answers += _read_statement(visible[earlier.end() : turn.start()], spelling) if earlier else []
    return answers


def find_last_label(text: str, words: str) -> re.Match[str] | None:
    """Return the last label that opens a statement or that the writer claims: not "Worst move:" or "If so, Move:"."""
    for label in reversed(list(_compile_label_pattern(words).finditer(text))):
        before = _get_line_before(text, label)
        if label["heading"]:
            is_own = bool(re.fullmatch(rf"[#*_ ]+(?:{OWN_QUALIFIER} +)*", before, re.I))
        elif label["dash"]:
            is_own = bool(re.fullmatch(rf"[#*_ ]*(?:{OWN_QUALIFIER} +)*", before, re.I))
        else:
            is_clause = label[0][0].isupper() and not label["prose"] and _OPENS_CLAUSE.search(before)
            is_claimed = (is_clause or _CLAIMS_IT.search(before)) and not _SUPPOSES.search(before)
            is_own = bool(label["marked"] or is_claimed or (not label["prose"] and _OPENS_STATEMENT.search(before)))
        if is_own and not _is_among_other_moves(text, label.start() - len(before), before):
            return label
    return None


@cache
def _compile_label_pattern(words: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?<![a-z])(?:{words})(?:[*_`\"' \t]{{0,6}}[:=]|(?P<prose> is\b:?)|(?P<heading>[*_]{{0,3}}[ \t]{{0,6}}\r?\n)"
        rf"|(?P<dash>[*_]{{0,3}} (?:[-\u2013\u2014→]|->) ))"
        rf"|(?P<marked><(?:{words})>(?=[^<>]{{1,40}}</)|\\boxed(?=\{{)|\[\[ ## (?:{words}) ## \]\])",
        re.I,
    )


def _get_line_before(text: str, label: re.Match[str]) -> str:
    return text[max(0, label.start() - LOOK_AROUND) : label.start()].rpartition("\n")[2]


def _is_among_other_moves(text: str, line_start: int, before: str) -> bool:
    """Return whether the line is an item in a list of candidates or of the opponent's replies."""
    if not _LIST_ITEM.match(before) or re.search(r"(?i)\b(?:final|my|best|chosen)\b", before):
        return False
    return bool(_OTHER_MOVES_HEADING.search(text[max(0, line_start - LOOK_AROUND) : line_start]))


def _decode_enclosing_json(text: str, index: int) -> Any:
    """Return the outermost JSON object that holds `text[index]`, or None."""
    for start in (text.rfind("\n{", 0, index) + 1, text.find("{", 0, index)):
        if text.startswith("{", start):
            with suppress(ValueError, RecursionError):
                document, end = json.JSONDecoder().raw_decode(text, start)
                if end > index and find_last_label(text[end:], "move") is None:
                    return document
    return None


def _find_json_values(document: Any, words: str) -> list[str]:
    """Return the values of the least deeply nested answer fields, or else every text that holds an answer line."""
    key_pattern, level, texts = re.compile(rf"(?:{OWN_QUALIFIER}[ _]?)*(?:{words})", re.I), [("", document)], []
    while level:
        scalars = [(key, str(value)) for key, value in level if not isinstance(value, dict | list)]
        if values := [value for key, value in scalars if key_pattern.fullmatch(key)]:
            return values
        texts += [value[label.end() :] for _, value in scalars if (label := find_last_label(value, words))]
        containers = [(key, value) for key, value in level if isinstance(value, dict | list)]
        level = [
            item
            for key, value in containers
            if not _OTHER_MOVES_HEADING.search(f"{key.replace('_', ' ')}\n")
            for item in (value.items() if isinstance(value, dict) else [(key, element) for element in value])
        ]
    return texts


def _read_statement(text: str, spelling: str) -> list[str]:
    """Return the answers in the `text` that follows a label."""
    lines = _strip_markup(text[:LOOK_AROUND]).splitlines()
    line_index, line = next(((index, line.strip()) for index, line in enumerate(lines) if line.strip()), (0, ""))
    statement = re.compile(rf"[-(:\s]*{_FILLER}{{0,6}}?\(?({spelling})(?![0-9A-Za-z])\)?", re.I)
    stated = statement.match(line)
    if item := re.match(r"\d{1,2}[.)]\s+(?=\S)", line):
        listed = statement.match(line, item.end())
        is_number = stated is not None and stated.end() <= item.end()
        if is_number and (listed or line_index):
            return []  # The number may be the answer, or may open a list.
        stated = stated or listed
    if stated is None or _REJECTS_IT.match(rest := line[stated.end() :]):
        return []
    trailing = _strip_markup(text[:MAX_TRAILING_CHARACTERS]).partition(stated[1])[2]
    if _RETRACTION.search(trailing.partition("\n")[2]):
        return []
    if _SECOND_THOUGHT.search(rest):
        return [stated[1], *(match[0] for match in re.finditer(rf"\b{spelling}\b", rest, re.I))]
    hedge = re.match(rf"(?:\??{_JOINER}{{1,3}}|-|\s+(?={spelling}\W*$))(?P<other>{spelling})\b", rest, re.I)
    choices = [
        match["other"]
        for match in re.finditer(rf"{_CHOOSES}\s*{_FILLER}{{0,3}}(?P<other>{spelling})\b", trailing, re.I)
        if not _SUPPOSES.search(trailing[max(0, match.start() - LOOK_AROUND) : match.start()].rpartition("\n")[2])
    ]
    return [stated[1], *([hedge["other"]] if hedge else []), *choices]


def _strip_markup(text: str) -> str:
    text = _SYMBOL.sub(lambda symbol: _SYMBOLS[symbol[0]], _SPACING.sub(" ", text))
    return _DECORATION.sub("", FENCE.sub("", text))
