"""Ends this process when another process of the job stops responding, even while this one waits in a collective."""

import os
import sys
import time
from datetime import timedelta
from threading import Event, Thread

from torch.distributed import DistError, TCPStore  # type: ignore[attr-defined]

INTERVAL_SECONDS = 1.0
TIMEOUT_SECONDS = 60.0


class Heartbeat:
    """Each process increments a counter in the launcher's store, and watches the counter of the next rank."""

    def __init__(self, rank: int, process_count: int) -> None:
        address, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
        self._store = TCPStore(address, port, is_master=False, timeout=timedelta(seconds=TIMEOUT_SECONDS))
        self._rank, self._peer_rank = rank, (rank + 1) % process_count
        self._last_change_time = time.monotonic()
        self._stop_event = Event()
        # The deadline has its own thread, since a request to a store whose machine is lost can block.
        self._threads = [
            Thread(target=target, daemon=True) for target in (self._exchange_counters, self._check_deadline)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop_event.set()
        for thread in self._threads:
            thread.join(TIMEOUT_SECONDS)

    def _exchange_counters(self) -> None:
        last_count = None
        while not self._stop_event.wait(INTERVAL_SECONDS):
            try:
                self._store.add(f"cotloop/heartbeat/{self._rank}", 1)
                count = self._store.add(f"cotloop/heartbeat/{self._peer_rank}", 0)
            except DistError:
                return
            if count != last_count:
                last_count, self._last_change_time = count, time.monotonic()

    def _check_deadline(self) -> None:
        silent_seconds, checked_change_time = 0.0, self._last_change_time
        # Counting intervals, not clock time, keeps a job alive when all its processes were suspended together.
        while not self._stop_event.wait(INTERVAL_SECONDS):
            silent_seconds = silent_seconds + INTERVAL_SECONDS if checked_change_time == self._last_change_time else 0
            checked_change_time = self._last_change_time
            if silent_seconds >= TIMEOUT_SECONDS:
                message = f"Process {self._peer_rank} has not responded for {TIMEOUT_SECONDS:.0f} s."
                print(f"{message} Stopping; `cotloop resume` continues from the last checkpoint.", file=sys.stderr)
                os._exit(1)
