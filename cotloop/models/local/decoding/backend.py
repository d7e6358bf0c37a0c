"""The interface between the scheduler and a KV cache."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from cotloop.models.local.sequence import SequenceState


class BatchLimits(NamedTuple):
    max_sequences: int
    memory_fraction: float
    """The fraction of free device memory that the KV cache may use."""


class Backend(ABC):
    """The scheduler calls `open`, then `admit`, `advance` and `release` until no sequence is left, then `close`."""

    description: str
    max_length: float = float("inf")
    """The longest sequence that this backend computes correctly."""

    @abstractmethod
    def open(self, sequences: Sequence[SequenceState], limits: BatchLimits) -> None:
        """Size the cache for `sequences`."""

    @abstractmethod
    def admit(self, sequence: SequenceState, running: Sequence[SequenceState]) -> bool:
        """Return whether `sequence` joins `running`. With nothing running, it always does."""

    @abstractmethod
    def advance(self, running: Sequence[SequenceState]) -> int:
        """Sample at least one token for a prefix of `running`, and return the length of that prefix.

        The other sequences were evicted from the cache, and must be admitted again.
        """

    def release(self, sequence: SequenceState) -> None:  # noqa: B027  Optional.
        """Free the cache entries of a finished sequence."""

    def close(self) -> None:  # noqa: B027  Optional.
        """Free the cache, so that a backward pass can use the memory."""
