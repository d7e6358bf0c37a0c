"""The text that a model's chat template puts around a prompt, a thinking block and an answer."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

THINK_OPEN, THINK_CLOSE = "<think>", "</think>"
TEMPLATE_DATE = datetime(2026, 1, 1)
"""The date that templates insert. Today's date would change every prompt when a run resumes on another day."""

_DATE_FILTERS = "".join(f" | replace('%{code}', '{TEMPLATE_DATE:%{code}}')" for code in "aAbBdHIjmMpSyY")
DATE_MACRO = "{%- macro strftime_now(pattern) %}{{ pattern | replace('%-d', '1')" + _DATE_FILTERS + " }}{% endmacro +%}"
"""Shadows the function that transformers gives a template. A Python function cannot be passed in its place."""
_THINKING_SWITCHES = (("enable_thinking", True, False), ("thinking", True, False), ("reasoning_effort", "high", "none"))
"""Template variables that switch thinking, each with its value for on and its value for off."""
_USER, _THINKING, _ANSWER = "USERTEXT", "THINKINGTEXT", "ANSWERTEXT"


class ChatFormat:
    """Derives every delimiter by rendering the template, so that no model family is named here.

    A reply is `answer_prefix + answer`, or `thinking_prefix + thinking + thinking_suffix + answer`. Both follow
    the text of `render_prompt`, which is also what a server gives the model.
    """

    def __init__(self, tokenizer: Any, enable_thinking: bool | None = None) -> None:
        self._tokenizer = tokenizer
        self._template = tokenizer.chat_template and DATE_MACRO + tokenizer.get_chat_template()
        self.template_variables = {} if enable_thinking is None else self._find_thinking_switch(enable_thinking)
        """What a server needs in `chat_template_kwargs` to render the same prompt."""
        prompt = self.render_prompt(_USER)
        self.opens_thinking = prompt.rstrip().endswith(THINK_OPEN)
        self.thinking_prefix, self.thinking_suffix = ("" if self.opens_thinking else THINK_OPEN), f"\n{THINK_CLOSE}\n"
        self.answer_prefix = self.answer_suffix = ""
        has_thinking_block = False
        if tokenizer.chat_template:
            plain = self.render_conversation(_USER, _ANSWER)
            before_answer, _, self.answer_suffix = plain.rpartition(_ANSWER)
            self.answer_prefix = before_answer.removeprefix(prompt) if plain.startswith(prompt) else ""
            reasoned = self.render_conversation(_USER, _ANSWER, _THINKING).rpartition(_ANSWER)[0]
            has_thinking_block = reasoned.startswith(prompt) and _THINKING in reasoned
            if has_thinking_block:
                self.thinking_prefix, _, self.thinking_suffix = reasoned.removeprefix(prompt).partition(_THINKING)
        if self.opens_thinking and THINK_CLOSE not in self.answer_prefix:
            self.answer_prefix = self.thinking_suffix
        is_switched_off = enable_thinking is False or (enable_thinking is None and self._is_off_by_default())
        self.is_thinking = self.opens_thinking or (has_thinking_block and not is_switched_off)
        """Whether reasoning belongs in the thinking block. Otherwise it precedes the answer line in the reply."""

    def render_prompt(self, text: str) -> str:
        if not self._tokenizer.chat_template:
            return f"{text}\n"
        return self._render([{"role": "user", "content": text}], self.template_variables)

    def render_conversation(self, text: str, answer: str, thinking: str = "") -> str:
        reply = {"role": "assistant", "content": answer}
        reply |= {"reasoning_content": thinking, "thinking": thinking} if thinking else {}
        return self._render([{"role": "user", "content": text}, reply], self.template_variables)

    def format_reply_prefix(self, reasoning: str) -> str:
        """Return the text between the prompt and the answer line of a reply that holds `reasoning`."""
        if not reasoning:
            return self.answer_prefix
        if self.is_thinking:
            return self.thinking_prefix + reasoning + self.thinking_suffix
        return f"{self.answer_prefix}{reasoning}\n"

    def get_marker_replacements(self) -> dict[str, str]:
        """Map this template's delimiters to the `<think>` tags that the reply parser reads, in replacement order."""
        if THINK_CLOSE in self.thinking_suffix:
            return {}
        replacements = {self.thinking_suffix: f"{THINK_CLOSE}\n", self.thinking_prefix: THINK_OPEN}
        replacements |= {self.answer_prefix: ""}
        return {marker.strip(): replacement for marker, replacement in replacements.items() if marker.strip()}

    def _render(self, messages: list[dict[str, str]], variables: Mapping[str, Any]) -> str:
        options = {"add_generation_prompt": len(messages) == 1, "chat_template": self._template}
        return str(self._tokenizer.apply_chat_template(messages, tokenize=False, **options, **variables))

    def _find_thinking_switch(self, enabled: bool) -> dict[str, Any]:
        """Return the variable that changes the default prompt to thinking `enabled`, or {} if none is needed."""
        if not self._tokenizer.chat_template:
            return {}
        messages = [{"role": "user", "content": _USER}]
        default = self._render(messages, {})
        for name, on_value, off_value in _THINKING_SWITCHES:
            try:
                on_prompt, off_prompt = (self._render(messages, {name: value}) for value in (on_value, off_value))
            except TemplateError:  # The template has this variable, with other values.
                continue
            if on_prompt != off_prompt and default == (off_prompt if enabled else on_prompt):
                return {name: on_value if enabled else off_value}
        return {}

    def _is_off_by_default(self) -> bool:
        return bool(self._find_thinking_switch(enabled=True))
