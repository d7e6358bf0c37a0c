"""Where a step's rollouts are sampled: in this process, or on servers, possibly while the previous update runs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from cotloop.models.types import Row
from cotloop.training.policy import Sampler
from cotloop.training.tally import Tally

if TYPE_CHECKING:
    from cotloop.training.rollout_server import AdapterSampler, RolloutServers

T = TypeVar("T")
DISPATCH_SECONDS = 0.05


class RolloutBatch(NamedTuple, Generic[T]):
    items: T
    tally: Tally
    sampler_log_probs: Mapping[Row, Sequence[float]]
    """Empty if the trained weights themselves were sampled."""


class RolloutSource(Generic[T]):
    def __init__(
        self,
        generate: Callable[[int, float, Tally, Sampler | None], Awaitable[T]],
        servers: "RolloutServers | None",
        staleness: int = 0,
    ) -> None:
        """`generate` takes the step's number, the finished fraction of the stage, a tally and the model to sample."""
        self._generate, self._servers, self._staleness = generate, servers, staleness
        self._prefetched: asyncio.Task[RolloutBatch[T]] | None = None

    async def collect_batch(self, step_number: int, done: float) -> RolloutBatch[T]:
        if task := self._prefetched:
            self._prefetched = None
            return await task
        sampler = await self._servers.publish_adapter() if self._servers else None
        return await self._generate_batch(step_number, done, sampler)

    async def prefetch_batch(self, step_number: int, done: float) -> None:
        """With a staleness of 1, start sampling the next step from the weights that precede this step's update."""
        if self._servers is None or not self._staleness:
            return
        sampler = await self._servers.publish_adapter()
        self._prefetched = asyncio.create_task(self._generate_batch(step_number, done, sampler))
        # The update blocks the event loop, so the requests must be sent first. They are once this process is idle.
        await wait_until_idle(self._prefetched)

    async def close(self) -> None:
        if task := self._prefetched:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        if self._servers:
            await self._servers.close()

    async def _generate_batch(self, step_number: int, done: float, sampler: "AdapterSampler | None") -> RolloutBatch[T]:
        tally = Tally()
        items = await self._generate(step_number, done, tally, sampler)
        return RolloutBatch(items, tally, sampler.log_probs if sampler else {})


async def wait_until_idle(task: asyncio.Task[T]) -> None:
    """Return once `task` ends, or the event loop spends most of an interval waiting."""
    while not task.done():
        start = time.thread_time()
        await asyncio.wait([task], timeout=DISPATCH_SECONDS)
        if time.thread_time() - start < DISPATCH_SECONDS / 5:
            return
