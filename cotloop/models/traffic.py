"""What all of a run's hosted requests share: a concurrency limit, the budget, and the word to stop."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from cotloop.errors import CotloopError
from cotloop.models.budget import Budget
from cotloop.settings import ModelSettings

RECOVERY_PER_SUCCESS = 0.25


class Limiter:
    """Halves the concurrency on a rate limit, and wins it back with each success."""

    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self.limit = float(ceiling)
        self._active = 0
        self._cuts = 0
        self._queue: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Yields a stamp to hand to `throttled`."""
        turn = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        self._admit()
        try:
            await turn
            yield self._cuts
        finally:
            if not turn.cancelled():
                self._active -= 1
                self._admit()

    def throttled(self, stamp: int) -> None:
        # Requests sent before the last cut say nothing about the new limit.
        if stamp == self._cuts:
            self._cuts += 1
            self.limit = max(1.0, min(self.limit, self._active) / 2)

    def succeeded(self) -> None:
        self.limit = min(self._ceiling, self.limit + RECOVERY_PER_SUCCESS)

    def _admit(self) -> None:
        while self._queue and self._active < int(self.limit):
            if not (turn := self._queue.popleft()).done():
                self._active += 1
                turn.set_result(None)


class Traffic:
    budget: Budget
    """Set once the run's ledger is open, which is after its models have loaded."""

    def __init__(self, concurrency: int, notify: Callable[[str], None], models: Sequence[ModelSettings] = ()) -> None:
        self.models = models
        """All of the run's, with the learner first."""
        self.limiter = Limiter(concurrency)
        self.notify = notify
        self.on_the_wire: set[asyncio.Task[Any] | None] = set()
        self._halt: CotloopError | None = None

    def halt(self, cause: CotloopError) -> None:
        """Let nothing more be sent. Whoever tries is given the first cause."""
        self._halt = self._halt or cause

    def check(self) -> None:
        if self._halt is not None:
            raise self._halt
