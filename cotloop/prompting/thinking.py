"""Separating a reply's thinking from its answer, in each model family's markers."""

import re

_TAG_NAMES = "think(?:ing)?|thoughts?|reasoning|scratchpad|seed:think"
_OPENING = re.compile(
    rf"<(?:{_TAG_NAMES})>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>|<\|channel>thought"
    r"|<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?",
    re.I,
)
# A server that drops special tokens leaves gpt-oss's last header as "assistantfinal".
_CLOSING = re.compile(
    rf"</(?:{_TAG_NAMES})>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought)\|>|<channel\|>|assistantfinal"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final(?:<\|message\|>)?|\.\.\.done thinking\.",
    re.I,
)
_LEAKED_TOKEN = re.compile(r"<\|[^<>\n]{1,30}\|>|</s>|<end_of_turn>|<eos>|[\u200b-\u200f\ufeff]")


def split_thinking(text: str) -> tuple[str, str]:
    """Return the thinking and the visible text, without markers or leaked special tokens."""
    # Some chat templates open the block themselves, so a closing marker may stand alone.
    *thoughts, visible = _CLOSING.split(text)
    if _OPENING.search(visible):
        thoughts, visible = [*thoughts, visible], ""
    return _LEAKED_TOKEN.sub("", _OPENING.sub("", "\n".join(thoughts))), _LEAKED_TOKEN.sub("", visible)
