"""Text in, samples out: the types that every kind of model shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

Finish = Literal["stop", "truncated", "refused"]
ACTIONS = "actions.json"
"""The file that marks a folder as a network that picks actions."""


@dataclass(frozen=True)
class Prompt:
    """One user message, in two parts, so that a provider can cache the first."""

    stable: str
    changing: str

    @property
    def text(self) -> str:
        return self.stable + self.changing


@dataclass(frozen=True)
class Answer:
    """The line a reply should end with. Only a local model can be held to it."""

    label: str
    choices: tuple[str, ...]
    after_reasoning: bool = True


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    answer: Answer
    seed: int
    is_unconstrained: bool = False
    """Makes a local model reply as it would on a server, whatever `model.constrain` says."""


@dataclass(frozen=True)
class Usage:
    """`input` includes cache reads and writes, and `output` includes reasoning, whoever served it."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


class Pick(NamedTuple):
    """A token that the model chose after the first `context` tokens, among `allowed` or among all."""

    context: int
    token: int
    allowed: tuple[int, ...] | None = None


@dataclass(frozen=True)
class PickColumns(Sequence[Pick]):
    """Picks stored by field. With an object for each token, garbage collection takes a tenth of a GPU's sampling."""

    contexts: tuple[int, ...]
    tokens: tuple[int, ...]
    allowed: tuple[tuple[int, ...] | None, ...]

    def __len__(self) -> int:
        return len(self.tokens)

    def __iter__(self) -> Iterator[Pick]:
        return map(Pick, self.contexts, self.tokens, self.allowed)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]


class Row(NamedTuple):
    """A prompt and its reply as the tokens that were sampled, which re-encoding the text might not give."""

    tokens: tuple[int, ...]
    """As far as the context of the last pick or format pick."""
    prompt_length: int
    picks: Sequence[Pick]
    format_picks: tuple[Pick, ...] = ()
    """The tokens that the move constraint forced or limited, as picks among all tokens."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    thinking: str = ""
    """Reasoning that the server returned apart from the text."""
    thinking_is_summary: bool = False
    refusal: str | None = None
    """The provider's category, when it refused."""
    usage: Usage | None = None
    cost_usd: float | None = None
    hold: int | None = field(default=None, compare=False)
    """The budget hold that storing this reply settles."""
    row: Row | None = field(default=None, compare=False, repr=False)
    """From a local model, and never stored."""


class Model(Protocol):
    async def sample(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...
