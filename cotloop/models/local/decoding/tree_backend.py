"""Decoding on a prefix tree, where samples share tokens for as long as they agree. It runs on any device."""

from collections.abc import Sequence

from transformers import PreTrainedModel

from cotloop.models.local.decoding.backend import Backend, BatchLimits
from cotloop.models.local.decoding.token_sampler import TokenSampler
from cotloop.models.local.memory import estimate_cache_bytes_per_token, get_free_memory
from cotloop.models.local.packing import Packing
from cotloop.models.local.sequence import SequenceState
from cotloop.models.local.tree import Branch, Cache, PrefixTree

CPU_MAX_SEQUENCES, CPU_MAX_NODES = 128, 16_384
LONG_REPLY_RATIO = 2


class TreeBackend(Backend):
    """A tree never frees a node, so it admits sequences only before its first step."""

    description = "prefix tree"

    def __init__(self, network: PreTrainedModel, packing: Packing) -> None:
        self._network, self._packing = network, packing
        self.max_length = packing.max_length
        self._cache: Cache = {}
        self._tree: PrefixTree | None = None
        self._branches: dict[SequenceState, Branch] = {}
        self._node_count, self._max_nodes, self._max_sequences = 0, CPU_MAX_NODES, CPU_MAX_SEQUENCES

    def open(self, sequences: Sequence[SequenceState], limits: BatchLimits) -> None:
        if (free_bytes := get_free_memory(self._network.device)) is not None:
            token_bytes = estimate_cache_bytes_per_token(self._network.config, self._network.dtype)
            # The cache is allocated with half as many nodes again, and each layer gathers a copy of its keys.
            self._max_nodes = int(free_bytes * limits.memory_fraction / (2 * token_bytes))
            self._max_sequences = limits.max_sequences

    def admit(self, sequence: SequenceState, running: Sequence[SequenceState]) -> bool:
        if not running:
            self._tree, self._branches, self._node_count = None, {}, 0
        is_same_prompt = bool(running) and running[-1].prompt == sequence.prompt
        node_count = self._node_count + sequence.max_length - is_same_prompt * len(sequence.prompt)
        if running and (self._tree or len(running) == self._max_sequences or node_count > self._max_nodes):
            return False
        self._node_count, self._branches[sequence] = node_count, Branch(sequence.prompt)
        return True

    def advance(self, running: Sequence[SequenceState]) -> int:
        self._packing.switch(packed=True)
        self._tree = self._tree or PrefixTree(self._network, self._node_count, self._cache)
        for sequence in running:
            # Samples in one group attend over each other's masked tokens, which dominates the cost of a long reply.
            if len(sequence.tokens) > LONG_REPLY_RATIO * len(sequence.prompt):
                self._branches[sequence].group = sequence
        branches = [self._branches[sequence] for sequence in running]
        logits, rows = self._tree.next_logits(branches, [sequence.tokens for sequence in running])
        sampler = TokenSampler(running, rows, logits.device)
        sampler.commit([sampler.sample(logits)])
        return len(running)

    def close(self) -> None:
        self._tree, self._branches = None, {}
        # Host memory is slow to touch for the first time, so the CPU keeps its cache for the next batch.
        if self._network.device.type != "cpu":
            self._cache.clear()
