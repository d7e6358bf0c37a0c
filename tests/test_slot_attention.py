"""The Triton kernels: under Triton's interpreter on a CPU, and compiled on a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")
pytest.importorskip("triton", reason="needs Triton")

import numpy as np

from cotloop.models.local.decoding.slot_attention import SlotStorage, TokenBatch
from cotloop.models.local.decoding.slot_table import SlotTable
from tests.devices import CUDA_MARKS, KERNEL_DEVICES


def compute_plain_attention(query, key, value, sinks, scale, window, softcap):
    """Causal attention over one sequence, in float64."""
    query, key, value = (states.double().transpose(0, 1) for states in (query, key, value))
    key, value = (states.repeat_interleave(len(query) // len(states), 0) for states in (key, value))
    scores = query @ key.mT * scale
    scores = softcap * (scores / softcap).tanh() if softcap else scores
    positions = torch.arange(query.shape[1], device=query.device)
    distances = positions[:, None] - positions
    scores = scores.masked_fill((distances < 0) | (distances >= (window or torch.inf)), -torch.inf)
    if sinks is not None:
        scores = torch.cat([scores, sinks.double()[:, None, None].expand(-1, len(positions), 1)], -1)
    return (scores.softmax(-1)[..., : len(positions)] @ value).transpose(0, 1)


def build_batch(device, positions, rows, shared_lengths, block_starts):
    zeros = [0] * len(positions)
    columns = (zeros, positions, rows, shared_lengths, zeros, [*block_starts, len(positions)], [len(block_starts)])
    return TokenBatch(*(torch.tensor(list(column), device=device) for column in columns))


def assert_matches_plain_attention(device, dtype, head_count, kv_head_count, head_dim, window, softcap, has_sinks):
    """Prefill two sequences that share a prompt in scattered slots, then decode the last token of both at once."""
    torch.manual_seed(0)
    prompt_length, length, block_size = 70, 140, 64 // (head_count // kv_head_count)
    sizes = (head_count, kv_head_count, kv_head_count)
    states = [torch.randn(2, length, count, head_dim, device=device).to(dtype) for count in sizes]
    for tensor in states:
        tensor[1, :prompt_length] = tensor[0, :prompt_length]
    options = (torch.randn(head_count, device=device) if has_sinks else None, head_dim**-0.5, window, softcap)
    expected = torch.stack([compute_plain_attention(*(each[row] for each in states), *options) for row in range(2)])
    table = np.random.default_rng(0).permutation(2 * length).astype(np.int32).reshape(2, length)
    table[1, :prompt_length] = table[0, :prompt_length]
    storage = SlotStorage(torch.device(device))
    storage.allocate(2 * length)
    storage.upload_table(table)

    def assert_batch_matches(rows, positions, shared_lengths, block_starts):
        with storage.bind(build_batch(device, positions, rows, shared_lengths, block_starts)):
            actual = storage.attend(*(each[rows, list(positions)] for each in states), *options)
        tolerance = 1e-5 if dtype == torch.float32 else 2e-2
        torch.testing.assert_close(actual.double(), expected[rows, list(positions)], atol=tolerance, rtol=tolerance)

    for row, start in ((0, 0), (1, prompt_length)):
        positions = range(start, length - 1)
        block_starts = range(0, len(positions), block_size)
        assert_batch_matches([row] * len(positions), positions, range(start + 1, length), block_starts)
    assert_batch_matches([0, 1], [length - 1] * 2, [prompt_length] * 2, [0])


@pytest.mark.parametrize("device", KERNEL_DEVICES)
@pytest.mark.parametrize(
    "shape", [(2, 1, 16, 0, 0.0, False), (3, 1, 24, 37, 0.0, True), (2, 2, 8, 100, 2.0, False)], ids=str
)
def test_attention_matches_plain_attention(device, shape):
    assert_matches_plain_attention(device, torch.float32, *shape)


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param((32, 8, 128, 0, 0.0, False), id="qwen3", marks=CUDA_MARKS),
        pytest.param((24, 8, 128, 0, 0.0, False), id="llama3.2", marks=CUDA_MARKS),
        pytest.param((8, 4, 256, 100, 0.0, False), id="gemma3", marks=CUDA_MARKS),
        pytest.param((64, 8, 64, 128, 0.0, True), id="gpt-oss", marks=CUDA_MARKS),
    ],
)
def test_attention_matches_plain_attention_in_bfloat16_at_real_shapes(shape):
    assert_matches_plain_attention("cuda", torch.bfloat16, *shape)


def test_kernels_compile_for_hopper():
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    command = [sys.executable, str(Path(__file__).with_name("compile_kernels.py"))]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert process.stdout.split() == ["sm_90a"] * 3


def test_slot_table_frees_a_shared_slot_with_its_last_user():
    table = SlotTable(slot_count=11, row_count=3, max_length=8)
    first = table.allocate(6)
    second = table.allocate(8, first, shared_length=4)
    assert (table.free_count, table.allocate(1), table.extend(first, 7)) == (0, None, False)
    assert len({*table.slots[first.row, :6], *table.slots[second.row]}) == 10
    table.release(first)
    third = table.allocate(2)
    assert table.free_count == 0
    assert not {*table.slots[third.row, :2]} & {*table.slots[second.row]}
    table.release(second)
    assert table.free_count == 8
