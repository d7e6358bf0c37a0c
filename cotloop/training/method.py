"""What the four methods have in common."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from random import Random
from typing import Generic, TypeVar

from cotloop.bank import Trace
from cotloop.models.types import Row
from cotloop.seeds import keyed_random
from cotloop.store.plan import Plan
from cotloop.store.records import Mistake
from cotloop.text import counted
from cotloop.training.policy import Sampler, Worked
from cotloop.training.rewards import Rewards
from cotloop.training.rollout_source import RolloutSource
from cotloop.training.rollouts import Rollouts
from cotloop.training.tally import Tally
from cotloop.training.update import Updater

T = TypeVar("T")


@dataclass(frozen=True)
class Workshop:
    """All that a stage works with."""

    plan: Plan
    updater: Updater
    traces: Sequence[Trace]
    mistakes: Sequence[Mistake]
    first_step: int
    note: Callable[[str], None]
    run_directory: Path
    queued_positions: Mapping[str, int]

    def open_source(self, generate: Callable[[int, float, Tally, Sampler | None], Awaitable[T]]) -> RolloutSource[T]:
        settings = self.plan.settings.train.rl
        if not settings.servers:
            return RolloutSource(generate, None)
        from cotloop.training.rollout_server import RolloutServers  # Imports transformers.
        from cotloop.training.text_policy import TextPolicy

        assert isinstance(self.updater.policy, TextPolicy)
        servers = RolloutServers(self.updater.policy, self.updater.team, self.run_directory)
        return RolloutSource(generate, servers, settings.staleness)

    def rollouts(self, discount: float = 1.0) -> Rollouts:
        rewards = Rewards(self.plan, discount)
        return Rollouts(self.plan, self.updater.policy, self.updater.team, rewards)

    async def taught(self, step: int, batch: int, write: Callable[[Random], Sequence[Worked]]) -> list[tuple[Row, ...]]:
        """This process's share of a step's examples from a teacher."""
        luck = [
            keyed_random(self.plan.settings.seed, "teacher", step, n) for n in self.updater.team.share(range(batch))
        ]
        return self.rows(await self.plan.judge.aside(lambda: list(map(write, luck))))

    def rows(self, examples: Sequence[Sequence[Worked]]) -> list[tuple[Row, ...]]:
        """Less the examples that are held out or do not fit. None is ever cut short."""
        allowed = [answers for answers in examples if not self.plan.bars(answers[0].state)]
        rows = [tuple(filter(None, map(self.updater.policy.row, answers))) for answers in allowed]
        whole = [each for each, answers in zip(rows, allowed, strict=True) if len(each) == len(answers)]
        if len(whole) < len(allowed):
            self.note(f"Dropped {counted(len(allowed) - len(whole), 'row')} too long for the model's context window.")
        return whole


@dataclass(frozen=True)
class Step:
    number: int
    """Counting the whole run's steps."""
    learning_rate: float
    done: float = 0.0
    """The share of the stage that is over."""


class Method(ABC):
    learning_rate: float
    length: int | None = None
    """The steps after which its material is used up, if it ever is."""

    @abstractmethod
    async def step(self, step: Step) -> Tally:
        """There is no waiting once the weights begin to change."""

    def get_queued_positions(self) -> dict[str, int]:
        return {}

    async def close(self) -> None:  # noqa: B027  Optional.
        """Release what the stage opened."""


class Epochs(Generic[T]):
    """Fixed material, in a new order for each pass. A step's batch depends on its number alone."""

    def __init__(self, workshop: Workshop, items: Sequence[T], batch: int) -> None:
        self._workshop = workshop
        self._items = items
        self._batch = batch
        self._steps_each = max(1, ceil(len(items) / batch))
        self._epoch = -1
        self._order: list[T] = []
        self.length = workshop.plan.settings.train.epochs * self._steps_each if items else 0

    def share(self, number: int) -> Sequence[T]:
        epoch, step = divmod(number - self._workshop.first_step, self._steps_each)
        if epoch != self._epoch:
            random = keyed_random(self._workshop.plan.settings.seed, "order", self._workshop.first_step, epoch)
            self._epoch, self._order = epoch, random.sample(self._items, len(self._items))
        return self._workshop.updater.team.share(self._order[step * self._batch : (step + 1) * self._batch])
