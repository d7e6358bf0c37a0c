"""Run many token sequences as one prefix tree, so that a shared prefix is computed once.

Every distinct prefix is a node, and the new nodes of a step go through the network as one flat
sequence. A single mask over the whole tree would cost time quadratic in its size, so queries are
grouped in blocks, and each block attends only to the nodes on its own paths.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AttentionInterface, PreTrainedModel

from cotloop.models.local.attention import Blocks
from cotloop.models.local.flash_attention import FlashPaths, supports_flash_attention

TREE_ATTENTION = "cotloop_tree"
NARROW_BLOCK, WIDE_BLOCK, LONG_SEQUENCE = 32, 128, 384
KEY_MULTIPLE = 32
PASS_NODES = 768
ROOT = -1

Cache = dict[tuple[int, str], Tensor]


@dataclass
class Branch:
    """One sequence's way through the tree. Branches of a `group` share most of their nodes."""

    group: Hashable
    nodes: list[int] = field(default_factory=list)


@dataclass
class _Block:
    group: Hashable
    queries: int = 0
    spans: list[tuple[NDArray[np.int64], int]] = field(default_factory=list)
    """Paths from the root, each with the depth from which its nodes are queries."""


class PrefixTree:
    def __init__(self, network: PreTrainedModel, capacity: int = 0, cache: Cache | None = None) -> None:
        """`capacity` is a first guess at the number of nodes; the cache grows past it. With 0, nothing is cached.

        Passing the `cache` of a finished tree reuses its memory, which is slow to touch for the first time.
        """
        self._network = network
        self._capacity = capacity
        self._children: dict[tuple[int, int], int] = {}
        self._tokens: list[int] = []
        self._depths: list[int] = []
        self._cache: Cache = {} if cache is None else cache
        self._layer = self._first = 0
        self._blocks: Sequence[_Block] = ()
        self._layout: Blocks | FlashPaths | None = None

    @property
    def size(self) -> int:
        return len(self._tokens)

    def next_logits(self, branches: Sequence[Branch], sequences: Sequence[Sequence[int]]) -> tuple[Tensor, list[int]]:
        """Grow each branch to its sequence. Returns logits for each distinct tip, and each branch's row."""
        computed = self.size
        blocks = self._grow(branches, sequences)
        tips = sorted({branch.nodes[-1] for branch in branches})
        logits = []
        per_pass = max(1, PASS_NODES // max(block.queries for block in blocks))
        for start in range(0, len(blocks), per_pass):
            part = blocks[start : start + per_pass]
            end = computed + sum(block.queries for block in part)
            logits.append(self._forward(part, computed, end, [tip for tip in tips if computed <= tip < end]))
            computed = end
        row_of = {tip: row for row, tip in enumerate(tips)}
        return torch.cat(logits) if len(logits) > 1 else logits[0], [row_of[branch.nodes[-1]] for branch in branches]

    def in_one_pass(self, sequences: Sequence[Sequence[int]]) -> tuple[dict[str, Any], list[list[int]]]:
        """The network's arguments for a whole new tree, which gradients can flow through; and each sequence's nodes."""
        branches = [Branch(None) for _ in sequences]
        blocks = self._grow(branches, sequences)
        return self._arguments(blocks, 0, self.size), [branch.nodes for branch in branches]

    def _grow(self, branches: Sequence[Branch], sequences: Sequence[Sequence[int]]) -> list[_Block]:
        """Add the sequences' new nodes, and deal them into blocks."""
        # Each block copies its keys, which on a long path costs more than the padding in a wide block.
        width = WIDE_BLOCK if max(map(len, sequences)) > LONG_SEQUENCE else NARROW_BLOCK
        computed = self.size
        blocks: list[_Block] = []
        for branch, sequence in zip(branches, sequences, strict=True):
            depth = len(sequence) - self._extend(branch.nodes, sequence, computed)
            while depth < len(sequence):
                if not blocks or blocks[-1].group != branch.group or blocks[-1].queries == width:
                    blocks.append(_Block(branch.group))
                taken = min(len(sequence) - depth, width - blocks[-1].queries)
                blocks[-1].spans.append((np.array(branch.nodes[: depth + taken]), depth))
                blocks[-1].queries += taken
                depth += taken
        return blocks

    def _extend(self, nodes: list[int], sequence: Sequence[int], computed: int) -> int:
        """Returns how many nodes are new. They are the last of the path."""
        size_before = self.size
        for depth in range(len(nodes), len(sequence)):
            edge = (nodes[-1] if nodes else ROOT, sequence[depth])
            node = self._children.get(edge)
            # Logits are not kept between steps, so a tip computed earlier is computed again.
            if node is None or (node < computed and depth == len(sequence) - 1):
                node = self._children[edge] = self.size
                self._tokens.append(sequence[depth])
                self._depths.append(depth)
            nodes.append(node)
        return self.size - size_before

    def _lay_out(self) -> Blocks:
        blocks, first = self._blocks, self._first
        keys = [np.unique(np.concatenate([path for path, _ in block.spans])) for block in blocks]
        width, length = max(block.queries for block in blocks), max(map(len, keys))
        length += -length % KEY_MULTIPLE  # Ragged products are several times slower on a CPU.
        query_index = np.zeros((len(blocks), width), np.int64)
        key_index = np.zeros((len(blocks), length), np.int64)
        visible = np.zeros((len(blocks), width, length), bool)
        unpad: list[int] = []
        for number, (block, block_keys) in enumerate(zip(blocks, keys, strict=True)):
            key_index[number, : len(block_keys)] = block_keys
            row = 0
            for path, depth in block.spans:
                queries = path[depth:]
                rows = slice(row, row + len(queries))
                query_index[number, rows] = queries - first
                # A parent is always numbered before its children.
                visible[number, rows][:, np.searchsorted(block_keys, path)] = path <= queries[:, None]
                row = rows.stop
            visible[number, row:, 0] = True  # A padding row that saw nothing would give NaN.
            unpad.extend(range(number * width, number * width + row))
        device, dtype = self._network.device, self._network.dtype
        mask = torch.from_numpy(np.where(visible, np.float32(0), np.float32("-inf"))).to(device, dtype)
        indices = [torch.as_tensor(index, device=device) for index in (query_index, key_index, unpad)]
        return Blocks(indices[0], indices[1], mask, indices[2])

    def _forward(self, blocks: Sequence[_Block], first: int, end: int, tips: Sequence[int]) -> Tensor:
        indices = torch.tensor([tip - first for tip in tips] or [0], device=self._network.device)
        logits: Tensor = self._network(**self._arguments(blocks, first, end), logits_to_keep=indices).logits
        return logits[0, : len(tips)]

    def _arguments(self, blocks: Sequence[_Block], first: int, end: int) -> dict[str, Any]:
        self._blocks, self._layout, self._layer, self._first = blocks, None, 0, first
        device = self._network.device
        return {
            "input_ids": torch.tensor([self._tokens[first:end]], device=device),
            "position_ids": torch.tensor([self._depths[first:end]], device=device),
            "use_cache": False,
            "prefix_tree": self,
        }

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        """One layer's attention. Takes (1, heads, nodes, size) and gives (1, nodes, heads, size)."""
        keys, values = self._remember("key", key), self._remember("value", value)
        self._layer += 1
        if self._layout is None:
            is_flash = not self._capacity and supports_flash_attention(query, value)
            self._layout = FlashPaths(_join_spans(self._blocks), key.device) if is_flash else self._lay_out()
        return self._layout.attend(query[0].transpose(0, 1), keys, values, scale)[None]

    def _remember(self, kind: str, states: Tensor) -> Tensor:
        fresh: Tensor = states[0].transpose(0, 1)
        if not self._capacity:
            return fresh
        first, end = self._first, self._first + fresh.shape[0]
        cache: Tensor | None = self._cache.get((self._layer, kind))
        if cache is None or cache.shape[0] < end:
            larger: Tensor = fresh.new_empty(max(self._capacity, self.size * 3 // 2), *fresh.shape[1:])
            if cache is not None:
                larger[:first] = cache[:first]
            cache = self._cache[self._layer, kind] = larger
        cache[first:end] = fresh
        return cache


def _join_spans(blocks: Sequence[_Block]) -> list[tuple[NDArray[np.int64], int]]:
    """Undo the cuts that fitted one path's queries into several blocks."""
    spans: list[tuple[NDArray[np.int64], int]] = []
    for path, depth in (span for block in blocks for span in block.spans):
        is_continuation = bool(spans) and len(spans[-1][0]) == depth and spans[-1][0][-1] == path[depth - 1]
        spans.append((path, spans.pop()[1] if is_continuation else depth))
    return spans


def _tree_attention(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    prefix_tree: PrefixTree | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    extras = (attention_mask, *(options.get(name) for name in ("softcap", "s_aux", "position_bias")))
    if prefix_tree is None or any(extra is not None for extra in extras):
        # The start-up check then fails. An exception would leave a sharded network in mid-pass.
        return query.new_full((*query.shape[:3], value.shape[3]), torch.nan).transpose(1, 2).contiguous(), None
    return prefix_tree.attend(query, key, value, scaling), None


AttentionInterface.register(TREE_ATTENTION, _tree_attention)
