"""Gathering concurrent requests into batches, without a timer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from cotloop.models.types import Reply
from cotloop.tasks import until_quiet

T = TypeVar("T")


class RequestBatcher(Generic[T]):
    def __init__(self, process_batch: Callable[[Sequence[T]], Awaitable[Sequence[Reply | Exception]]]) -> None:
        self._process_batch = process_batch
        self._waiting: list[tuple[int, T, asyncio.Future[Reply]]] = []
        self._task: asyncio.Task[None] | None = None

    async def submit(self, seed: int, item: T) -> Reply:
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((seed, item, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._serve_batches())
        return await future

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()

    async def _serve_batches(self) -> None:
        while self._waiting:
            await until_quiet(self._waiting)
            # Rounding depends on a batch's layout, so its order must not depend on who asked first.
            batch, self._waiting = sorted(self._waiting, key=lambda waiting: waiting[0]), []
            batch = [waiting for waiting in batch if not waiting[2].done()]
            try:
                results = await self._process_batch([item for _, item, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, _, future), result in zip(batch, results, strict=True):
                if future.done():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
