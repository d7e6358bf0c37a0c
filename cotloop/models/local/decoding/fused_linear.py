"""Linear layers that read the same input, and their LoRA adapters, as two matrix products.

The adapter stays unmerged: a bfloat16 merge rounds away much of a small update. Its down projections are extra rows of
the base matrix, and its up projections are one block-diagonal matrix.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from cotloop.models.local.lora import get_plain_lora

SIBLING_NAMES: tuple[tuple[str, ...], ...] = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
ALIGNMENT = 8
"""Rows of a half-precision matrix product are 16-byte aligned when their length is a multiple of this."""


class FusedLinear(nn.Module):
    def __init__(self, layers: Sequence[nn.Module]) -> None:
        """The base weights become views of one matrix, so they take no more memory and follow in-place updates."""
        super().__init__()
        loras = list(map(get_plain_lora, layers))
        bases: list[Any] = [lora.base if lora else layer for lora, layer in zip(loras, layers, strict=True)]
        self._ends = tuple(accumulate(len(base.weight) for base in bases))
        rank = sum(len(lora.down.weight) for lora in loras if lora)
        rank += -rank % ALIGNMENT
        template = bases[0].weight
        self.weight = nn.Buffer(template.new_zeros(self._ends[-1] + rank, template.shape[1]))
        self.up_weight = nn.Buffer(template.new_zeros(self._ends[-1], rank))
        self._biases = tuple(base.bias for base in bases)
        self._scalings = tuple(lora.scaling if lora else 0.0 for lora in loras)
        self.adapter_copies: list[tuple[Tensor, Tensor]] = []
        """Pairs of a view of these matrices and the adapter weight that must be copied to it after each update."""
        rank_start = 0
        for base, lora, end in zip(bases, loras, self._ends, strict=True):
            rows = slice(end - len(base.weight), end)
            base.weight.data = self.weight[rows].copy_(base.weight.detach())
            if lora:
                ranks = slice(rank_start, rank_start := rank_start + len(lora.down.weight))
                self.adapter_copies.append((self.weight[self._ends[-1] :][ranks], lora.down.weight))
                self.adapter_copies.append((self.up_weight[rows, ranks], lora.up.weight))
        self._pending: tuple[Tensor, Tensor, Tensor] | None = None

    def forward(self, inputs: Tensor, index: int) -> Tensor:
        """Return the output of layer `index`. The first sibling to be called computes the outputs of all."""
        if self._pending is None or self._pending[0] is not inputs:
            products = inputs.flatten(0, -2) @ self.weight.T
            deltas = products[:, self._ends[-1] :] @ self.up_weight.T if self.up_weight.shape[1] else products
            self._pending = (inputs, products, deltas)
        _, products, deltas = self._pending
        if index == len(self._ends) - 1:
            self._pending = None
        columns = slice(self._ends[index - 1] if index else 0, self._ends[index])
        outputs = products[:, columns]
        if self._scalings[index]:
            outputs = outputs + self._scalings[index] * deltas[:, columns]
        bias = self._biases[index]
        return torch.unflatten(outputs if bias is None else outputs + bias, 0, inputs.shape[:-1])


class FusedProjection(nn.Module):
    """Takes the position of one layer in its parent module during decoding."""

    def __init__(self, fusion: FusedLinear, index: int) -> None:
        super().__init__()
        self.fusion, self._index = fusion, index

    def forward(self, inputs: Tensor) -> Tensor:
        return self.fusion.forward(inputs, self._index)


def fuse_linear_layers(module: nn.Module) -> Iterator[tuple[nn.Module, str, FusedProjection]]:
    """Yield (parent, name, replacement) for sibling layers in `module`, and for other layers that have an adapter."""
    for parent in list(module.modules()):
        children = {name: child for name, child in parent.named_children() if _is_fusible(child)}
        groups = [names for names in SIBLING_NAMES if set(names) <= children.keys()]
        groups = [names for names in groups if len({children[name].in_features for name in names}) == 1]
        grouped = {name for names in groups for name in names}
        groups += [(name,) for name, child in children.items() if name not in grouped and get_plain_lora(child)]
        for names in groups:
            fusion = FusedLinear([children[name] for name in names])
            yield from ((parent, name, FusedProjection(fusion, index)) for index, name in enumerate(names))


def _is_fusible(layer: nn.Module) -> bool:
    lora = get_plain_lora(layer)
    return type(lora.base if lora else layer) is torch.nn.Linear
