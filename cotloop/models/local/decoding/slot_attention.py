"""The attention function that transformers calls for the slot cache, and the device memory that it reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
import triton
from numpy.typing import NDArray
from torch import Tensor
from transformers import AttentionInterface

from cotloop.models.local.decoding.slot_kernels import attention_kernel, write_cache_kernel

SLOT_ATTENTION = "cotloop_slots"
MAX_LAYERS = 512
SHARED_PASS_ROWS = 64
MAX_SHARED_PASS_BLOCKS = 128
MIN_DOT_SIZE = 16
LAUNCH_OPTIONS = {True: (16_384, 4, 3), False: (8_192, 2, 3)}
"""For the shared pass and the per-token pass: the bytes in a tile of keys, the warps and the pipeline stages."""


class TokenBatch(NamedTuple):
    """The inputs of one forward pass, as rows of one integer tensor. Each has an entry for each token."""

    token_ids: Tensor
    positions: Tensor
    table_rows: Tensor
    shared_lengths: Tensor
    max_positions: Tensor
    block_starts: Tensor
    """The first token of each block of the shared pass, then the token count."""
    block_count: Tensor


class LayerShape(NamedTuple):
    head_count: int
    kv_head_count: int
    head_dim: int
    dtype: torch.dtype
    window: int


class SlotStorage:
    """The keys and values of every layer, and the slot table. The first forward pass records the layers' shapes."""

    def __init__(self, device: torch.device) -> None:
        self.layer_shapes: list[LayerShape] = []
        self._device = device
        self._slot_count = 0
        self._caches: list[Tensor] = []
        self._table: Tensor | None = None
        # Two columns keep every row 16-byte aligned, so that Triton compiles each kernel once.
        self._addresses = torch.zeros(1 + MAX_LAYERS, 2, dtype=torch.int64, device=device)
        self._batch: TokenBatch | None = None
        self._layer_index = 0

    @property
    def bytes_per_slot(self) -> int:
        return sum(2 * shape.kv_head_count * shape.head_dim * shape.dtype.itemsize for shape in self.layer_shapes)

    @property
    def tokens_per_block(self) -> int:
        group_size = max((shape.head_count // shape.kv_head_count for shape in self.layer_shapes), default=None)
        return max(1, SHARED_PASS_ROWS // group_size) if group_size else 1

    def allocate(self, slot_count: int) -> None:
        self._slot_count, self._caches = slot_count, []
        for shape in self.layer_shapes:
            self._allocate_layer(shape)

    def free(self) -> None:
        self._caches, self._table = [], None

    def upload_table(self, table: NDArray[np.int32]) -> None:
        self._table = torch.from_numpy(table).to(self._device)
        self._addresses[0] = torch.tensor([self._table.data_ptr(), table.shape[1]], device=self._device)

    @contextmanager
    def bind(self, batch: TokenBatch) -> Iterator[None]:
        """Make `batch` the one that attention reads. A global spares the compiled layers a guard on each layer."""
        global _bound_storage
        self._batch, self._layer_index, _bound_storage = batch, 0, self
        try:
            yield
        finally:
            self._batch = _bound_storage = None

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, sinks: Tensor | None, scale: float, window: int, softcap: float
    ) -> Tensor:
        """Cache `key` and `value` for the next layer in order, and attend. Tensors are (tokens, heads, head_dim)."""
        assert self._batch is not None
        query, key, value = (states if states.stride(2) == 1 else states.contiguous() for states in (query, key, value))
        token_count, head_count, head_dim = query.shape
        kv_head_count, batch = key.shape[1], self._batch
        if self._layer_index == len(self.layer_shapes):
            self.layer_shapes.append(LayerShape(head_count, kv_head_count, head_dim, key.dtype, window))
            self._allocate_layer(self.layer_shapes[-1])
        self._layer_index += 1
        layout = (self._addresses[self._layer_index], self._addresses[0], batch.table_rows, batch.positions)
        dim_block = _get_tile_size(head_dim)
        shape = {"KV_HEAD_COUNT": kv_head_count, "HEAD_DIM": head_dim, "DIM_BLOCK": dim_block}
        write_cache_kernel[(token_count,)](
            key, value, *key.stride()[:2], *value.stride()[:2], *layout,
            HEAD_BLOCK=triton.next_power_of_2(kv_head_count), **shape,
        )  # fmt: skip
        output = query.new_empty(query.shape)
        log_sums = query.new_empty(query.shape[:2], dtype=torch.float32)
        group_size = head_count // kv_head_count
        for is_shared, (tile_bytes, warp_count, stage_count) in LAUNCH_OPTIONS.items():
            block_count = min(token_count, MAX_SHARED_PASS_BLOCKS) if is_shared else token_count
            attention_kernel[(block_count * kv_head_count,)](
                query, *query.stride()[:2], output, log_sums, sinks, scale, *layout,
                batch.shared_lengths, batch.block_starts, batch.block_count,
                IS_SHARED_PASS=is_shared, WINDOW=window, SOFTCAP=softcap, GROUP_SIZE=group_size,
                ROW_BLOCK=_get_tile_size(max(group_size, is_shared * SHARED_PASS_ROWS)),
                KEY_BLOCK=min(64, _get_tile_size(tile_bytes // (dim_block * key.element_size()))),
                num_warps=warp_count, num_stages=stage_count, **shape,
            )  # fmt: skip
        return output

    def _allocate_layer(self, shape: LayerShape) -> None:
        size = (self._slot_count, shape.kv_head_count, 2, shape.head_dim)
        self._caches.append(torch.empty(size, dtype=shape.dtype, device=self._device))
        self._addresses[len(self._caches)].fill_(self._caches[-1].data_ptr())


_bound_storage: SlotStorage | None = None


def _get_tile_size(size: int) -> int:
    return max(MIN_DOT_SIZE, int(triton.next_power_of_2(size)))


@torch.library.custom_op("cotloop::slot_attention", mutates_args=())
def _compute_slot_attention(
    query: Tensor, key: Tensor, value: Tensor, sinks: Tensor | None, scale: float, window: int, softcap: float
) -> Tensor:
    assert _bound_storage is not None
    return _bound_storage.attend(query, key, value, sinks, scale, window, softcap)


@_compute_slot_attention.register_fake
def _infer_output(query: Tensor, *_: object) -> Tensor:
    return query.new_empty(query.shape)


def _forward_attention(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if attention_mask is not None or options.get("position_bias") is not None or key.shape != value.shape:
        raise NotImplementedError("attention with a bias, or with keys and values of different sizes")
    scale = scaling or query.shape[-1] ** -0.5
    query, key, value = query[0].transpose(0, 1), key[0].transpose(0, 1), value[0].transpose(0, 1)
    return _compute_slot_attention(query, key, value, s_aux, scale, sliding_window or 0, softcap or 0.0)[None], None


AttentionInterface.register(SLOT_ATTENTION, _forward_attention)
