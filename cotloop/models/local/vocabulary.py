"""Prompts and answers as one model's tokens."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from cotloop.models.local.chat_format import THINK_CLOSE, THINK_OPEN, ChatFormat
from cotloop.models.types import Answer, Pick, Row

CACHED_TEXTS = 1024
MIN_TAIL_TOKENS = 8


class Vocabulary:
    def __init__(
        self,
        tokenizer: Any,
        end_tokens: Iterable[int],
        enable_thinking: bool | None = None,
        *,
        has_encoder: bool = False,
    ) -> None:
        self._has_encoder = has_encoder
        self.tokenizer = tokenizer
        self.end_tokens = frozenset(end_tokens)
        self.chat_format = ChatFormat(tokenizer, enable_thinking)
        special = {index: token.content for index, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._special = re.compile("|".join(map(re.escape, sorted(special.values()))) or "(?!)")
        self._replacements = self.chat_format.get_marker_replacements()
        markers = [*self._replacements, THINK_OPEN, THINK_CLOSE]
        self._hidden_ids = {index for index, text in special.items() if not any(text in marker for marker in markers)}
        self._marker_endings = "".join(marker[-1] for marker in markers)
        self.tail_length = max(MIN_TAIL_TOKENS, *(len(self._continuation(marker)) + 1 for marker in markers))
        """The number of final tokens that must be decoded to see a whole marker."""
        self._end_of_turn = self._find_end_of_turn()
        self.prompt = lru_cache(CACHED_TEXTS)(self._prompt)
        self.continuation = lru_cache(CACHED_TEXTS)(self._continuation)
        self.choices = lru_cache(CACHED_TEXTS)(self._choices)
        self.get_boundary_tokens = cache(self._find_boundary_tokens)

    def text(self, tokens: Sequence[int]) -> str:
        """Decode without special tokens, and with the model's thinking delimiters rewritten as `<think>` tags."""
        text = str(self.tokenizer.decode([token for token in tokens if token not in self._hidden_ids]))
        if not self._replacements:
            return text
        for marker, replacement in self._replacements.items():
            text = text.replace(marker, replacement)
        return self._special.sub("", text)

    def encode_opening(self, text: str) -> tuple[int, ...]:
        """Return the tokens that begin a reply. After an encoder, a reply is a text of its own."""
        return self.continuation(text, "" if self._has_encoder else "a")

    def row(self, prompt: str, reasoning: str, label: str, choice: str) -> Row:
        """A reply that someone else wrote, in the tokens that sampling it would give, and the end of the turn."""
        lead = self.chat_format.format_reply_prefix(self._inert(reasoning))
        given = self.prompt(prompt)
        tokens = (*given, *self.encode_opening(lead + label), *self._choice(choice, label))
        picks = tuple(Pick(context, tokens[context]) for context in range(len(given), len(tokens)))
        return Row(tokens[:-1], len(given), picks)

    def _find_boundary_tokens(self, label: str) -> frozenset[int]:
        """Return every token that can complete `label` or a thinking marker. Other tokens need not be decoded."""
        endings = re.compile(f"[{re.escape(self._marker_endings + label[-1:])}]")
        return frozenset(index for piece, index in self.tokenizer.get_vocab().items() if endings.search(piece))

    def _find_end_of_turn(self) -> tuple[int, ...]:
        """Of the tokens that end a reply, the one that the chat template writes after one."""
        following = self.tokenizer.encode(self.chat_format.answer_suffix, add_special_tokens=False)
        ends = [token for token in (*following, *sorted(self.end_tokens)) if token in self.end_tokens]
        return tuple(ends[:1]) or self._continuation("\n")

    def _inert(self, text: str) -> str:
        """Text that spells out an end-of-turn marker must not end the turn."""
        return self._special.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", text)

    def _prompt(self, text: str) -> tuple[int, ...]:
        rendered = self.chat_format.render_prompt(self._inert(text))
        # A chat template writes its own opening token.
        return tuple(self.tokenizer.encode(rendered, add_special_tokens=not self.tokenizer.chat_template))

    def _continuation(self, text: str, context: str = "a") -> tuple[int, ...]:
        """Tokens for `text` in mid-reply; encoded alone, some tokenizers would put a space before it."""
        before, whole, alone = (
            self.tokenizer.encode(part, add_special_tokens=False) for part in (context, context + text, text)
        )
        return tuple(whole[len(before) :] if whole[: len(before)] == before else alone)

    def _choices(self, answer: Answer) -> Mapping[str, tuple[int, ...]]:
        return {choice: self._choice(choice, answer.label) for choice in answer.choices}

    def _choice(self, choice: str, label: str) -> tuple[int, ...]:
        # The end of the turn keeps one choice from being the beginning of another.
        return (*self.continuation(f" {choice}", label), *self._end_of_turn)
