"""The state of one reply during decoding: free reasoning, then an answer constrained to the choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from cotloop.models.local.chat_format import THINK_CLOSE, THINK_OPEN
from cotloop.models.local.vocabulary import Vocabulary
from cotloop.models.types import Answer, Finish, Pick, PickColumns, Reply, Request, Row, Usage


@dataclass(frozen=True)
class SamplingConfig:
    temperature: float
    max_free_tokens: int
    """With `constrain`, the limit on reasoning tokens; without, the limit on the whole reply."""
    constrain: bool


class SequenceState:
    """`tokens` holds the prompt, the sampled tokens and the forced tokens. A backend samples the token after them."""

    def __init__(self, request: Request, config: SamplingConfig, vocabulary: Vocabulary) -> None:
        self.prompt = vocabulary.prompt(request.prompt.text)
        self.tokens = list(self.prompt)
        self.temperature = config.temperature
        self.reply: Reply | None = None
        self._rng = Random(request.seed)
        self._uniforms: list[float] = []
        self._answer: Answer | None = request.answer if config.constrain else None
        self._vocabulary = vocabulary
        self._format = vocabulary.chat_format
        self._is_thinking = self._format.opens_thinking
        self._text = ""
        self._pick_contexts: list[int] = []
        self._pick_tokens: list[int] = []
        self._allowed_sets: list[tuple[int, ...] | None] = []
        self._candidates: dict[str, Sequence[int]] | None = None
        free_token_count = config.max_free_tokens if self._answer is None or request.answer.after_reasoning else 0
        if self._answer is not None:
            self._is_thinking = bool(free_token_count) and self._format.is_thinking
            opening = self._format.thinking_prefix if self._is_thinking else self._format.answer_prefix
            # A final space belongs to the next word's token, which the model chooses.
            opening = opening.rstrip(" ") if free_token_count else opening + self._answer.label
            self.tokens += vocabulary.encode_opening(opening)
        self._format_contexts = list(range(len(self.prompt), len(self.tokens)))
        self._answer_start: int | None = None
        self._free_end = len(self.tokens) + free_token_count
        self.max_length = self._free_end + self._count_answer_tokens()
        if free_token_count == 0:
            self._end_reasoning("truncated")

    @property
    def remaining_free_tokens(self) -> int:
        """The most unconstrained tokens that can still be sampled."""
        return self._free_end - len(self.tokens) if self._candidates is None and self.reply is None else 0

    @property
    def answer_label(self) -> str | None:
        """The text that ends the reasoning, or None if the reply is unconstrained."""
        return self._answer.label if self._answer else None

    def get_allowed_tokens(self) -> tuple[int, ...] | None:
        """Return the tokens that may come next, or None if the next token is unconstrained."""
        return None if self._candidates is None else tuple(sorted({rest[0] for rest in self._candidates.values()}))

    def get_uniforms(self, token_count: int) -> list[float]:
        """Return a number in (0, 1] for each of the next sampled tokens. Looking ahead does not change the numbers."""
        start, draw = len(self._pick_tokens), self._rng.random
        self._uniforms += [1 - draw() for _ in range(start + token_count - len(self._uniforms))]
        return self._uniforms[start : start + token_count]

    def accept_tokens(self, tokens: Sequence[int]) -> int:
        """Accept consecutively sampled `tokens` until one ends the reasoning or is constrained; discard the rest.

        Returns how many were accepted. All but the last of those are appended to `self.tokens` unchanged.
        """
        if self._candidates is not None:
            self._accept_constrained(tokens[0])
            return 1
        tokens = tokens[: self.remaining_free_tokens]
        end_tokens = self._vocabulary.end_tokens
        boundaries = self._vocabulary.get_boundary_tokens(self._answer.label) if self._answer else frozenset()
        start = 0
        for index in [index for index, token in enumerate(tokens) if token in end_tokens or token in boundaries]:
            self._append_sampled(tokens[start : index + 1])
            start = index + 1
            if tokens[index] in end_tokens:
                self.tokens.pop()
                self._end_reasoning("stop")
                return start
            if self._scan_tail():
                self._end_reasoning("stop")
                return start
        self._append_sampled(tokens[start:])
        if len(self.tokens) >= self._free_end:
            self._end_reasoning("truncated")
        return len(tokens)

    def force_choice(self, choice: str) -> Reply:
        while self.reply is None:
            assert self._candidates is not None
            self._accept_constrained(self._candidates[choice][0])
        return self.reply

    def _count_answer_tokens(self) -> int:
        if self._answer is None:
            return 0
        lead = self._vocabulary.continuation(self._format.thinking_suffix + self._answer.label)
        return len(lead) + max(map(len, self._vocabulary.choices(self._answer).values()))

    def _append_sampled(self, tokens: Sequence[int], allowed: tuple[int, ...] | None = None) -> None:
        self._pick_contexts += range(len(self.tokens), len(self.tokens) + len(tokens))
        self._pick_tokens += tokens
        self._allowed_sets += [allowed] * len(tokens)
        self.tokens += tokens

    def _accept_constrained(self, token: int) -> None:
        assert self._candidates is not None
        self._append_sampled([token], self.get_allowed_tokens())
        self._narrow_candidates({choice: rest[1:] for choice, rest in self._candidates.items() if rest[0] == token})

    def _scan_tail(self) -> bool:
        """Update the thinking state from the last tokens, and return whether they end with the answer label."""
        assert self._answer is not None
        start = max(len(self.prompt), len(self.tokens) - self._vocabulary.tail_length)
        tail = self._vocabulary.text(self.tokens[start:])
        if THINK_OPEN in tail or THINK_CLOSE in tail:
            self._is_thinking = tail.rfind(THINK_OPEN) > tail.rfind(THINK_CLOSE)
        return not self._is_thinking and tail.endswith(self._answer.label)

    def _decode_reply(self) -> str:
        return self._vocabulary.text(self.tokens[len(self.prompt) :])

    def _end_reasoning(self, finish: Finish) -> None:
        text = self._text = self._decode_reply()
        if self._answer is None:
            self._finish_reply(finish)
            return
        label, reasoning_end = self._answer.label, len(self.tokens)
        if self._is_thinking:
            self.tokens += self._vocabulary.continuation(self._format.thinking_suffix + label)
            text += f"\n{THINK_CLOSE}"
        elif not text.endswith(label):
            encode = self._vocabulary.continuation if text else self._vocabulary.encode_opening
            self.tokens += encode(f"\n{label}" if text and not text.endswith("\n") else label)
        # A label that cuts the reasoning short is not something to learn.
        self._answer_start = reasoning_end if finish == "stop" else len(self.tokens)
        # The answer always gets a line of its own, even if the model wrote the label in mid-sentence.
        self._text = f"{text.removesuffix(label).rstrip()}\n{label}".lstrip()
        self._narrow_candidates(dict(self._vocabulary.choices(self._answer)))

    def _narrow_candidates(self, candidates: dict[str, Sequence[int]]) -> None:
        if len(candidates) == 1:
            [(choice, rest)] = candidates.items()
            self.tokens += rest
            self._text += f" {choice}"
            self._finish_reply("stop")
            return
        while len(following := {rest[0] for rest in candidates.values()}) == 1:
            self.tokens += following
            candidates = {choice: rest[1:] for choice, rest in candidates.items()}
        self._candidates = candidates

    def _finish_reply(self, finish: Finish) -> None:
        opening = THINK_OPEN if self._format.opens_thinking else ""
        usage = Usage(len(self.prompt), len(self.tokens) - len(self.prompt))
        if self._answer_start is not None:
            self._format_contexts += range(self._answer_start, len(self.tokens))
        format_picks = tuple(Pick(context, self.tokens[context]) for context in self._format_contexts)
        last_context = max([len(self.prompt), *self._pick_contexts[-1:], *self._format_contexts[-1:]])
        picks = PickColumns(tuple(self._pick_contexts), tuple(self._pick_tokens), tuple(self._allowed_sets))
        row = Row(tuple(self.tokens[:last_context]), len(self.prompt), picks, format_picks)
        self.reply = Reply(opening + self._text, finish, usage=usage, cost_usd=0.0, row=row)
