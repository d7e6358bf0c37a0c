"""What a player is, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from cotloop.bank import View
from cotloop.games import State
from cotloop.models.types import Answer, Prompt, Reply
from cotloop.prompting.reader import Reading

Purpose = Literal["game", "opponent", "repair", "critic", "probe"]


class Key(NamedTuple):
    """Names one use of randomness or one sample, whatever the order in which things happen."""

    purpose: Purpose
    cycle: int
    path: tuple[int | str, ...] = ()
    once_per_run: bool = False
    """Leaves the cycle out of the name, so that a later cycle finds the same sample."""

    def then(self, *steps: int | str) -> "Key":
        return self._replace(path=(*self.path, *steps))

    def __str__(self) -> str:
        return "/".join(map(str, (self.purpose, "any" if self.once_per_run else self.cycle, *self.path)))


@dataclass(frozen=True)
class Question:
    key: Key
    position: str
    prompt: Prompt
    answer: Answer
    read: Callable[[Reply], Reading]
    has_example: bool = False


@dataclass(frozen=True)
class Sample:
    key: str
    model: str
    reply: Reply
    reading: Reading


class Ask(Protocol):
    async def __call__(self, question: Question) -> Sample: ...


@dataclass(frozen=True)
class Ballot:
    sample: Sample
    move: str | None
    """On the real board; the sample's own answer is on the board as it was seen."""
    is_retry: bool = False


@dataclass(frozen=True)
class Decision:
    move: str | None
    """None if no reply held a legal move."""
    view: View | None = None
    ballots: tuple[Ballot, ...] = ()

    @property
    def failure(self) -> str:
        """Why there is no move, by the last reply."""
        reading = self.ballots[-1].sample.reading
        return "early stop" if reading.stops else reading.status


class Player(Protocol):
    async def decide(self, state: State, key: Key) -> Decision: ...
