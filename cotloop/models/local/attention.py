"""Attention within blocks: each block's queries see only the keys that were gathered for it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

SCORES_IN_CPU_CACHE = 2**20


class _Rows(NamedTuple):
    """Indices into states flattened to (nodes * heads, size), so that one copy both gathers and rearranges."""

    queries: Tensor
    keys: Tensor
    unpad: Tensor
    mask: Tensor


@dataclass(frozen=True)
class Blocks:
    """One forward pass. Every block is padded to the same numbers of queries and of keys."""

    queries: Tensor
    """(blocks, queries): places among the pass's own nodes."""
    keys: Tensor
    """(blocks, keys): nodes of the whole tree."""
    mask: Tensor
    """(blocks, queries, keys), to be added to the scores."""
    unpad: Tensor
    """For each of the pass's nodes, its place in `queries`, flattened."""
    _rows: dict[tuple[int, int], _Rows] = field(default_factory=dict)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        """Takes and gives (nodes, heads, size). `key` and `value` cover the whole tree."""
        heads = query.shape[1], key.shape[1]
        if (rows := self._rows.get(heads)) is None:
            rows = self._rows[heads] = self._index(*heads)
        queries, keys, values = (
            states.flatten(0, 1).index_select(0, index).view(len(self.mask), heads[1], -1, states.shape[2])
            for states, index in ((query, rows.queries), (key, rows.keys), (value, rows.keys))
        )
        # On a CPU, plain products are over twice as fast as the fused kernel in bfloat16, and in training.
        if queries.is_cpu and (queries.dtype == torch.bfloat16 or not torch.is_inference_mode_enabled()):
            mixed = _by_products(queries, keys, values, rows.mask, scale or queries.shape[-1] ** -0.5)
        else:
            mixed = scaled_dot_product_attention(queries, keys, values, rows.mask, scale=scale)
        return mixed.flatten(0, 2).index_select(0, rows.unpad).view(len(query), heads[0], -1)

    def _index(self, heads: int, key_heads: int) -> _Rows:
        """Heads that share keys are folded into the query axis, so that their keys are gathered once."""
        head, width = torch.arange(heads, device=self.mask.device), self.mask.shape[1]
        block, place = self.unpad[:, None] // width, self.unpad[:, None] % width
        return _Rows(
            queries=(self.queries[:, None] * heads + head[:, None]).flatten(),
            keys=(self.keys[:, None] * key_heads + head[:key_heads, None]).flatten(),
            unpad=((block * heads + head) * width + place).flatten(),
            mask=self.mask.repeat(1, heads // key_heads, 1)[:, None],
        )


def _by_products(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Fresh memory is slow to touch, so scores that no gradient needs are made a few at a time, and overwritten."""
    if torch.is_grad_enabled():
        return torch.add(mask, queries @ keys.mT, alpha=scale).softmax(-1) @ values
    blocks, heads, width, _ = queries.shape
    if blocks * heads > 1 and blocks * heads * width * keys.shape[2] > SCORES_IN_CPU_CACHE:
        axis = 0 if blocks > 1 else 1
        halves = (each.chunk(2, axis) for each in (queries, keys, values, mask.expand(-1, heads, -1, -1)))
        return torch.cat([_by_products(q, k, v, m, scale) for q, k, v, m in zip(*halves, strict=True)], axis)
    scores = queries @ keys.mT
    torch.add(mask, scores, alpha=scale, out=scores)
    return torch.softmax(scores, -1, out=scores) @ values
