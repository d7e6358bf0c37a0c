"""Prefix-tree attention by FlashAttention's variable-length kernel, which needs no mask and has a backward pass."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

MAX_HEAD_DIM = 256


def supports_flash_attention(query: Tensor, value: Tensor) -> bool:
    head_dim = query.shape[-1]
    return (
        query.is_cuda
        and query.dtype in (torch.bfloat16, torch.float16)
        and head_dim == value.shape[-1] <= MAX_HEAD_DIM
        and head_dim % 8 == 0
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(query.device) >= (8, 0)
    )


class FlashPaths:
    """Each path from the root is one sequence of keys, and its new nodes are the queries at the end of it."""

    def __init__(self, spans: Sequence[tuple[NDArray[np.int64], int]], device: torch.device) -> None:
        """`spans` holds each path, in node order, with the depth from which its nodes are queries."""
        key_counts = np.array([0, *(len(path) for path, _ in spans)])
        query_counts = key_counts - [0, *(depth for _, depth in spans)]
        self._key_nodes = torch.as_tensor(np.concatenate([path for path, _ in spans]), device=device)
        self._offsets = [
            torch.tensor(each.cumsum(), dtype=torch.int32, device=device) for each in (query_counts, key_counts)
        ]
        self._max_counts = int(query_counts.max()), int(key_counts.max())

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        """Takes and gives (nodes, heads, size)."""
        keys, values = (states.index_select(0, self._key_nodes) for states in (key, value))
        # The public `varlen_attn` calls this operator, but its arguments for grouped queries differ between releases.
        outputs: Tensor = torch.ops.aten._flash_attention_forward(
            query, keys, values, *self._offsets, *self._max_counts, 0.0, True, False, scale=scale
        )[0]
        return outputs
