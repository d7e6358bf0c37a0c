"""Triton kernels that read and write a KV cache through a table from (sequence, position) to slot.

The cache and the table are passed as addresses stored in device tensors. A captured CUDA graph therefore stays valid
when they are freed for a backward pass and allocated again.
"""

# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import triton
import triton.language as tl


@triton.jit
def _load_pointer(address, element_type: tl.constexpr):
    return tl.multiple_of(tl.load(address).to(tl.pointer_type(element_type)), 16)


@triton.jit
def write_cache_kernel(
    keys, values, key_token_stride, key_head_stride, value_token_stride, value_head_stride,
    cache_address, table_descriptor, table_rows, positions,
    KV_HEAD_COUNT: tl.constexpr, HEAD_BLOCK: tl.constexpr, HEAD_DIM: tl.constexpr, DIM_BLOCK: tl.constexpr,
):  # fmt: skip
    """Copy one token's keys and values to its slot. The cache is (slots, KV heads, 2, head_dim)."""
    token = tl.program_id(0).to(tl.int64)
    table_row = _load_pointer(table_descriptor, tl.int32) + tl.load(table_rows + token) * tl.load(table_descriptor + 1)
    slot = tl.load(table_row + tl.load(positions + token)).to(tl.int64)
    heads, dims = tl.arange(0, HEAD_BLOCK)[:, None], tl.arange(0, DIM_BLOCK)[None, :]
    mask = (heads < KV_HEAD_COUNT) & (dims < HEAD_DIM)
    targets = _load_pointer(cache_address, keys.dtype.element_ty) + (slot * KV_HEAD_COUNT + heads) * 2 * HEAD_DIM + dims
    tl.store(targets, tl.load(keys + token * key_token_stride + heads * key_head_stride + dims, mask), mask)
    value_sources = values + token * value_token_stride + heads * value_head_stride + dims
    tl.store(targets + HEAD_DIM, tl.load(value_sources, mask), mask)


@triton.jit
def attention_kernel(
    queries, query_token_stride, query_head_stride, outputs, log_sums, sinks, scale,
    cache_address, table_descriptor, table_rows, positions, shared_lengths, block_starts, block_count,
    IS_SHARED_PASS: tl.constexpr, WINDOW: tl.constexpr, SOFTCAP: tl.constexpr, KV_HEAD_COUNT: tl.constexpr,
    GROUP_SIZE: tl.constexpr, HEAD_DIM: tl.constexpr, ROW_BLOCK: tl.constexpr, DIM_BLOCK: tl.constexpr,
    KEY_BLOCK: tl.constexpr,
):  # fmt: skip
    """Online-softmax attention for one KV head, in two passes.

    The shared pass takes blocks of tokens whose first `shared_lengths` keys are the same, and reads those keys once
    for the block. The second pass takes one token, starts from the first pass's result, and adds the remaining keys.
    """
    kv_head = tl.program_id(0) % KV_HEAD_COUNT
    cache = _load_pointer(cache_address, queries.dtype.element_ty) + kv_head * 2 * HEAD_DIM
    table, table_stride = _load_pointer(table_descriptor, tl.int32), tl.load(table_descriptor + 1)
    rows, dims = tl.arange(0, ROW_BLOCK), tl.arange(0, DIM_BLOCK)[None, :]
    heads = kv_head * GROUP_SIZE + rows % GROUP_SIZE
    block_stride = tl.num_programs(0) // KV_HEAD_COUNT
    block_end = tl.load(block_count).to(tl.int32) if IS_SHARED_PASS else block_stride
    # The grid is fixed in a CUDA graph, and the number of blocks is not.
    for block in range(tl.program_id(0) // KV_HEAD_COUNT, block_end, block_stride):
        first_token = tl.load(block_starts + block) if IS_SHARED_PASS else tl.cast(block, tl.int64)
        token_end = tl.load(block_starts + block + 1) if IS_SHARED_PASS else first_token + 1
        is_row = first_token + rows // GROUP_SIZE < token_end
        tokens = tl.where(is_row, first_token + rows // GROUP_SIZE, first_token)
        row_mask = is_row[:, None] & (dims < HEAD_DIM)
        query_offsets = (tokens * query_token_stride + heads * query_head_stride)[:, None] + dims
        query_tile = tl.load(queries + query_offsets, row_mask, other=0.0)
        output_rows = tokens * (KV_HEAD_COUNT * GROUP_SIZE) + heads
        output_tile = outputs + output_rows[:, None] * HEAD_DIM + dims
        row_positions = tl.load(positions + tokens).to(tl.int32)
        row_sums = tl.full([ROW_BLOCK], 1.0, tl.float32)
        if IS_SHARED_PASS:
            # An attention sink is a key with no value. Without one, this initial term vanishes.
            row_maxima = tl.full([ROW_BLOCK], -1e30, tl.float32)
            if sinks is not None:
                row_maxima = tl.load(sinks + heads).to(tl.float32)
            accumulator = tl.zeros([ROW_BLOCK, DIM_BLOCK], tl.float32)
            row_ends = tl.load(shared_lengths + tokens).to(tl.int32)
            key_start, key_end = 0, tl.max(row_ends)
        else:
            row_maxima = tl.load(log_sums + output_rows, is_row, other=0.0)
            accumulator = tl.load(output_tile, row_mask, other=0.0).to(tl.float32)
            key_start = tl.load(shared_lengths + first_token).to(tl.int32)
            key_end = tl.load(positions + first_token).to(tl.int32) + 1
            row_ends = row_positions + 1
        if WINDOW:
            key_start = tl.maximum(key_start, tl.min(row_positions) + 1 - WINDOW)
        table_row = table + tl.load(table_rows + first_token) * table_stride
        for start in range(key_start, key_end, KEY_BLOCK):
            key_positions = start + tl.arange(0, KEY_BLOCK)
            is_key = key_positions < key_end
            slots = tl.load(table_row + key_positions, is_key, other=0).to(tl.int64)
            key_pointers = cache + slots[:, None] * (KV_HEAD_COUNT * 2 * HEAD_DIM) + dims
            key_mask = is_key[:, None] & (dims < HEAD_DIM)
            key_tile = tl.load(key_pointers, key_mask, other=0.0)
            value_tile = tl.load(key_pointers + HEAD_DIM, key_mask, other=0.0)
            scores = tl.dot(query_tile, tl.trans(key_tile), input_precision="ieee") * scale
            if SOFTCAP > 0:
                scores = SOFTCAP * (2 * tl.sigmoid(scores * (2 / SOFTCAP)) - 1)
            is_visible = key_positions[None, :] < row_ends[:, None]
            if WINDOW:
                is_visible &= key_positions[None, :] > row_positions[:, None] - WINDOW
            scores = tl.where(is_visible, scores, float("-inf"))
            new_maxima = tl.maximum(row_maxima, tl.max(scores, 1))
            weights, corrections = tl.exp(scores - new_maxima[:, None]), tl.exp(row_maxima - new_maxima)
            row_sums = row_sums * corrections + tl.sum(weights, 1)
            accumulator *= corrections[:, None]
            accumulator = tl.dot(weights.to(value_tile.dtype), value_tile, accumulator, input_precision="ieee")
            row_maxima = new_maxima
        tl.store(output_tile, (accumulator / row_sums[:, None]).to(outputs.dtype.element_ty), row_mask)
        if IS_SHARED_PASS:
            tl.store(log_sums + output_rows, row_maxima + tl.log(row_sums), is_row)
