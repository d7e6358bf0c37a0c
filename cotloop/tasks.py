"""Running coroutines together, and from plain code."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
QUIET_TURNS = 200
"""Turns of the event loop with no new request, after which every game must be waiting on the model."""

# One thread, so that a solver and its memory need no locks.
_ASIDE = ThreadPoolExecutor(1, "cotloop-aside")
_UNDER_WAY: set[asyncio.Future[Any]] = set()


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Results in order. The first failure cancels the rest and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in work]
    except ExceptionGroup as failures:
        first = failures.exceptions[0]
    else:
        return [task.result() for task in tasks]
    raise first


async def aside(work: Callable[[], T]) -> T:
    """Do slow work without holding up the event loop."""
    future = asyncio.get_running_loop().run_in_executor(_ASIDE, work)
    _UNDER_WAY.add(future)
    try:
        return await future
    finally:
        _UNDER_WAY.discard(future)


async def until_quiet(requests: Sized) -> None:
    """Until `requests` stops growing. Games that wait on a solver are waited for, or a batch would depend on it."""
    loop, count = asyncio.get_running_loop(), -1
    while (solving := [future for future in list(_UNDER_WAY) if future.get_loop() is loop]) or count != len(requests):
        count = len(requests)
        if solving:
            await asyncio.wait(solving)
        await let_others_run()


async def let_others_run() -> None:
    for _ in range(QUIET_TURNS):
        await asyncio.sleep(0)


def when_aside_is_free(work: Callable[[], T]) -> T:
    return _ASIDE.submit(work).result()


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run` that also works in a notebook, whose own event loop is already running."""
    if asyncio._get_running_loop() is None:
        return asyncio.run(work)
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            except KeyboardInterrupt:
                loop.call_soon_threadsafe(task.cancel)
                raise
    finally:
        loop.close()
