"""Continuous batching on a GPU: a sequence joins when slots are free, and frees its slots when it ends."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from transformers import PreTrainedModel

from cotloop.models.local.decoding.backend import Backend, BatchLimits
from cotloop.models.local.decoding.slot_attention import SLOT_ATTENTION
from cotloop.models.local.decoding.slot_runner import SlotRunner, TokenInput
from cotloop.models.local.decoding.slot_table import Allocation, SlotTable
from cotloop.models.local.decoding.token_sampler import TokenSampler
from cotloop.models.local.memory import get_free_memory
from cotloop.models.local.packing import (
    CHECK_SEQUENCES,
    Packing,
    count_common_prefix,
    get_max_packed_length,
    logits_match,
)
from cotloop.models.local.sequence import SequenceState

ALLOCATION_SIZE = 256
"""Slots are reserved this many at a time, since most replies end far below their limit."""
MIN_STEPS_PER_SYNC, MAX_STEPS_PER_SYNC = 8, 64
REPLY_TOKENS_PER_WASTED_STEP = 4
PREFILL_TOKENS_PER_SEQUENCE = 16


class SlotBackend(Backend):
    _table: SlotTable

    def __init__(self, network: PreTrainedModel, packing: Packing) -> None:
        self._network, self._packing = network, packing
        self._runner = SlotRunner(network)
        self._allocations: dict[SequenceState, Allocation] = {}
        self._prefill_size = 0

    def configure(self, *, use_graphs: bool, use_compile: bool) -> None:
        """Raise an exception unless this configuration gives the logits of a plain forward pass."""
        expected = self._packing.compute_check_logits()
        self._packing.set_attention(SLOT_ATTENTION)
        self._runner.configure(use_graphs=use_graphs, use_compile=use_compile)
        try:
            if not logits_match(self._compute_check_logits(warm_up=use_compile), expected, self._network.dtype):
                raise ValueError("its logits differ from those of a plain forward pass")
        finally:
            self.close()
        applies_window = any(shape.window for shape in self._runner.storage.layer_shapes)
        self.max_length = get_max_packed_length(self._network, applies_window=applies_window)
        self.description = "slot cache" + ", CUDA graphs" * use_graphs + ", compiled layers" * use_compile

    def open(self, sequences: Sequence[SequenceState], limits: BatchLimits) -> None:
        lengths = sorted((sequence.max_length for sequence in sequences), reverse=True)[: limits.max_sequences]
        slot_count = sum(lengths)
        if len(lengths) == len(sequences):
            prompts = [sequence.prompt for sequence in sequences]
            slot_count -= sum(len(prompt) - 1 for prompt in prompts) - sum(len(prompt) - 1 for prompt in set(prompts))
        if (free_bytes := get_free_memory(self._network.device)) is not None:
            slot_count = min(slot_count, int(free_bytes * limits.memory_fraction / self._runner.storage.bytes_per_slot))
        self._allocate_cache(max(slot_count, lengths[0]), len(lengths), lengths[0])
        self._prefill_size = PREFILL_TOKENS_PER_SEQUENCE * limits.max_sequences

    def admit(self, sequence: SequenceState, running: Sequence[SequenceState]) -> bool:
        donor, shared_length = None, 0
        if running:
            # Sequences arrive sorted by prompt. Each computes its own last prompt token, which gives it its logits.
            donor = self._allocations[running[-1]]
            shared_length = count_common_prefix(running[-1].prompt[:-1], sequence.prompt[:-1])
        if allocation := self._table.allocate(_get_reserved_length(sequence), donor, shared_length):
            self._allocations[sequence] = allocation
        return allocation is not None

    def advance(self, running: Sequence[SequenceState]) -> int:
        """Take several steps for one host sync. Tokens sampled after a sequence's reasoning ended are discarded."""
        step_count = _choose_step_count(running)
        running = self._reserve_slots(running, step_count)
        self._packing.set_attention(SLOT_ATTENTION)
        self._runner.storage.upload_table(self._table.slots)
        sampler = TokenSampler(
            running, range(len(running)), self._network.device, step_count, self._runner.reduce_blocks
        )
        allocations = [self._allocations[sequence] for sequence in running]
        self._prefill([sequence.tokens for sequence in running], allocations)
        self._runner.load_tokens(list(self._get_decode_inputs(running)))
        steps = []
        for step in range(step_count):
            steps.append(sampler.sample(self._runner.compute_logits(), step))
            self._runner.feed_back(steps[-1])
        for sequence, allocation, accepted_count in zip(running, allocations, sampler.commit(steps), strict=True):
            allocation.computed_length = min(allocation.computed_length + accepted_count, len(sequence.tokens) - 1)
        return len(running)

    def release(self, sequence: SequenceState) -> None:
        self._table.release(self._allocations.pop(sequence))

    def close(self) -> None:
        self._allocations.clear()
        self._runner.storage.free()

    def _allocate_cache(self, slot_count: int, row_count: int, max_length: int) -> None:
        self._table = SlotTable(1 + slot_count, row_count, max_length)
        self._runner.storage.allocate(1 + slot_count)
        self._runner.refresh_adapter()

    def _reserve_slots(self, running: Sequence[SequenceState], step_count: int) -> list[SequenceState]:
        """Return the sequences that have slots for `step_count` steps, after evicting the newest as needed."""
        kept = list(running)
        for sequence in running:
            while (allocation := self._allocations.get(sequence)) is not None:
                has_slots = allocation.length >= min(sequence.max_length, len(sequence.tokens) + step_count)
                if has_slots or self._table.extend(allocation, _get_reserved_length(sequence)):
                    break
                self.release(kept.pop())
        return kept

    def _prefill(self, token_lists: Sequence[Sequence[int]], allocations: Sequence[Allocation]) -> None:
        """Cache every token but each sequence's last."""
        inputs = []
        for tokens, allocation in zip(token_lists, allocations, strict=True):
            row, positions = allocation.row, range(allocation.computed_length, len(tokens) - 1)
            inputs += [TokenInput(tokens[position], position, row, position + 1, 0, row) for position in positions]
            allocation.computed_length = len(tokens) - 1
        for start in range(0, len(inputs), self._prefill_size):
            self._runner.load_tokens(inputs[start : start + self._prefill_size])
            self._runner.fill_cache()

    def _get_decode_inputs(self, running: Sequence[SequenceState]) -> Iterator[TokenInput]:
        prompt, block_key = None, 0
        for sequence in running:
            prompt, block_key = sequence.prompt, block_key + (sequence.prompt != prompt)
            tokens, row = sequence.tokens, self._allocations[sequence].row
            yield TokenInput(tokens[-1], len(tokens) - 1, row, len(prompt) - 1, sequence.max_length - 1, block_key)

    def _compute_check_logits(self, *, warm_up: bool) -> Tensor:
        """Prefill two sequences that share a prefix, then take two decode steps."""
        length, shared_length = len(CHECK_SEQUENCES[0]), count_common_prefix(*CHECK_SEQUENCES)
        self._allocate_cache(2 * length, 2, length)
        self._prefill_size = 2 * length
        first = self._table.allocate(length)
        second = self._table.allocate(length, first, shared_length)
        assert first and second
        self._runner.storage.upload_table(self._table.slots)
        if warm_up:
            self._runner.warm_up()
        self._prefill([tokens[:-1] for tokens in CHECK_SEQUENCES], [first, second])
        pairs = zip(CHECK_SEQUENCES, (first.row, second.row), strict=True)
        self._runner.load_tokens([TokenInput(ids[-2], length - 2, row, shared_length, length, 0) for ids, row in pairs])
        self._runner.compute_logits()
        self._runner.feed_back(torch.tensor([tokens[-1] for tokens in CHECK_SEQUENCES], device=self._network.device))
        return self._runner.compute_logits()[:2]


def _get_reserved_length(sequence: SequenceState) -> int:
    return min(sequence.max_length, len(sequence.tokens) + ALLOCATION_SIZE)


def _choose_step_count(running: Sequence[SequenceState]) -> int:
    """Grow with the replies, so that the steps wasted after a reply ends stay a small fraction of its length."""
    mean_reply_length = sum(len(sequence.tokens) - len(sequence.prompt) for sequence in running) // len(running)
    step_count = min(max(MIN_STEPS_PER_SYNC, mean_reply_length // REPLY_TOKENS_PER_WASTED_STEP), MAX_STEPS_PER_SYNC)
    return max(1, min(step_count, max(sequence.remaining_free_tokens for sequence in running)))
