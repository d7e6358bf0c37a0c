"""The processes that train together. The first leads: it alone keeps the clock, measures and writes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import TypeVar

import torch
from accelerate import InitProcessGroupKwargs, PartialState
from accelerate.utils import broadcast_object_list, gather_object, parse_flag_from_env
from torch import Tensor

from cotloop.errors import CotloopError
from cotloop.text import summarize_error
from cotloop.training.heartbeat import Heartbeat

T = TypeVar("T")
COLLECTIVE_TIMEOUT = timedelta(days=1)
"""The others wait while the leader waits for a hosted critic or a solver. The heartbeat detects a dead process."""


class Team:
    def __init__(self) -> None:
        self.rank, self.size, self.device = 0, 1, "auto"
        if "LOCAL_RANK" in os.environ:
            options = InitProcessGroupKwargs(timeout=COLLECTIVE_TIMEOUT).to_kwargs()
            state = PartialState(cpu=not torch.cuda.is_available(), **options)
            self.rank, self.size, self.device = state.process_index, state.num_processes, str(state.device)
        self.is_sharded = self.size > 1 and parse_flag_from_env("ACCELERATE_USE_FSDP")
        self.synchronize: Callable[[], None] = lambda: None
        """Runs before every collective. A sharded model replaces it, to serve the other processes' forward passes."""

    def share(self, work: Sequence[T]) -> Sequence[T]:
        return work[self.rank :: self.size]

    def gathered(self, own: T) -> list[T]:
        if self.size == 1:
            return [own]
        with self.enter_collective():
            return list(gather_object([own]))

    def leaders(self, own: T) -> T:
        """What the leader passed, whatever the others did."""
        if self.size == 1:
            return own
        with self.enter_collective():
            agreed: T = broadcast_object_list([own])[0]
        return agreed

    def copy_leaders(self, tensor: Tensor) -> None:
        if self.size > 1:
            with self.enter_collective():
                torch.distributed.broadcast(on_device := tensor.to(self.device), 0)
                tensor.copy_(on_device)

    def sum_in_place(self, tensor: Tensor) -> None:
        if self.size > 1:
            with self.enter_collective():
                torch.distributed.all_reduce(tensor)

    @contextmanager
    def enter_collective(self) -> Iterator[None]:
        try:
            self.synchronize()
            yield
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            raise CotloopError(f"Lost contact with another training process: {summarize_error(error)}") from error

    @contextmanager
    def join_job(self) -> Iterator[None]:
        """Watch the other processes, and leave the process group after a clean end."""
        if self.size == 1:
            yield
            return
        heartbeat = Heartbeat(self.rank, self.size)
        try:
            yield
        finally:
            heartbeat.stop()
        # Else the group's threads may abort a process as it ends, and the launcher then kills the rest.
        PartialState().destroy_process_group()


@cache
def get_team() -> Team:
    """Return the one `Team` of a launched process, which the trainer and the launch code share."""
    return Team()
