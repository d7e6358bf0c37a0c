"""Positions where the policy is still uncertain, which GRPO samples again."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

REQUIRED_STREAK = 3
"""A position leaves the queue after this many consecutive groups with nothing to learn."""
MAX_STEPS_QUEUED = 32
"""A full queue is replayed once in this many steps. Beyond that, its oldest positions are dropped."""


class QueuedPosition(NamedTuple):
    key: str
    was_uncertain: bool
    """At its latest visit."""


class PositionQueue:
    """First in, first out. Every process holds the same queue, and a checkpoint stores `streaks`."""

    def __init__(self, positions_per_step: int, streaks: Mapping[str, int]) -> None:
        self._positions_per_step = positions_per_step
        self.streaks = dict(streaks)
        """For each position's key, the number of its latest groups that had nothing to learn."""

    def get_next_positions(self) -> list[QueuedPosition]:
        """The positions stay queued until `record_groups`, so an interrupted step loses none."""
        entries = islice(self.streaks.items(), self._positions_per_step)
        return [QueuedPosition(key, was_uncertain=streak == 0) for key, streak in entries]

    def record_groups(self, replayed: Iterable[tuple[str, bool]], uncertain: Iterable[str]) -> None:
        """`replayed` pairs each queued position with whether it is still uncertain. `uncertain` are new positions."""
        for key, is_uncertain in replayed:
            streak = (self.streaks.pop(key) + 1) * (not is_uncertain)
            if streak < REQUIRED_STREAK:
                self.streaks[key] = streak
        self.streaks |= dict.fromkeys(uncertain, 0)
        excess_count = len(self.streaks) - MAX_STEPS_QUEUED * self._positions_per_step
        self.streaks = dict(islice(self.streaks.items(), max(0, excess_count), None))
