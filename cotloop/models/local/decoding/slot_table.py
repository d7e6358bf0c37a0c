"""Host-side bookkeeping of the slot cache: which slot holds each position of each sequence."""

from dataclasses import dataclass

import numpy as np

SCRATCH_SLOT = SCRATCH_ROW = 0
"""Padding tokens are written here."""


@dataclass
class Allocation:
    row: int
    length: int
    """The number of positions that have a slot."""
    computed_length: int
    """The number of positions whose keys and values are in the cache, or will be before this sequence's are."""


class SlotTable:
    """Slots are reference-counted, so sequences share a prefix by listing the same slots. Nothing is copied."""

    def __init__(self, slot_count: int, row_count: int, max_length: int) -> None:
        self.slots = np.full((1 + row_count, max_length), SCRATCH_SLOT, np.int32)
        self.free_count = slot_count - 1
        self._free_slots = np.arange(slot_count - 1, SCRATCH_SLOT, -1, dtype=np.int32)
        self._reference_counts = np.zeros(slot_count, np.int32)
        self._free_rows = list(range(row_count, SCRATCH_ROW, -1))

    def allocate(self, length: int, donor: Allocation | None = None, shared_length: int = 0) -> Allocation | None:
        """Allocate `length` positions, the first `shared_length` in `donor`'s slots. None if too few are free."""
        if length - shared_length > self.free_count:
            return None
        allocation = Allocation(self._free_rows.pop(), shared_length, shared_length)
        if donor is not None:
            shared_slots = self.slots[allocation.row, :shared_length] = self.slots[donor.row, :shared_length]
            self._reference_counts[shared_slots] += 1
        self.extend(allocation, length)
        return allocation

    def extend(self, allocation: Allocation, length: int) -> bool:
        """Grow `allocation` to `length` positions, and return whether enough slots were free."""
        added_count = length - allocation.length
        if added_count > self.free_count:
            return False
        self.free_count -= added_count
        added_slots = self._free_slots[self.free_count : self.free_count + added_count][::-1]
        self.slots[allocation.row, allocation.length : length] = added_slots
        self._reference_counts[added_slots] = 1
        allocation.length = length
        return True

    def release(self, allocation: Allocation) -> None:
        slots = self.slots[allocation.row, : allocation.length]
        self._reference_counts[slots] -= 1
        freed_slots = slots[self._reference_counts[slots] == 0][::-1]
        self._free_slots[self.free_count : self.free_count + len(freed_slots)] = freed_slots
        self.free_count += len(freed_slots)
        self._free_rows.append(allocation.row)
