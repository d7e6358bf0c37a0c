"""A timeout on silence, which a long reply or a wait in the server's queue does not trigger."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx2

CHECKS_PER_TIMEOUT = 4


@dataclass
class Attempt:
    last_activity: float
    stream: httpx2.Response | None = None
    """Set once the server has begun an event stream."""
    byte_count: int = 0


class InactivityMonitor:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._last_activity = 0.0
        """Of any attempt. One that has received nothing may be queued behind the others."""

    @asynccontextmanager
    async def watch_attempt(self, max_seconds: float) -> AsyncIterator[Attempt]:
        """Raise TimeoutError after `timeout` seconds without activity, or after `max_seconds` in all."""
        loop, interval = asyncio.get_running_loop(), self._timeout / CHECKS_PER_TIMEOUT
        attempt = Attempt(loop.time())
        handle: asyncio.TimerHandle

        def check_activity() -> None:
            nonlocal handle
            if attempt.stream is not None and attempt.stream.num_bytes_downloaded > attempt.byte_count:
                attempt.byte_count = attempt.stream.num_bytes_downloaded
                attempt.last_activity = self._last_activity = loop.time()
            last_activity = max(attempt.last_activity, 0.0 if attempt.byte_count else self._last_activity)
            if loop.time() - last_activity < self._timeout:
                handle = loop.call_later(interval, check_activity)
            elif not timer.expired():
                timer.reschedule(loop.time())

        async with asyncio.timeout(max_seconds) as timer:
            handle = loop.call_later(interval, check_activity)
            try:
                yield attempt
            finally:
                handle.cancel()
        self._last_activity = loop.time()
