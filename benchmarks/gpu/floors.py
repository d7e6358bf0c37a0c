"""The least time that sampling can take on this card, from its measured bandwidth and matrix rate."""

from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import torch

from benchmarks.training_steps import read_clock
from cotloop.models.local.memory import estimate_cache_bytes_per_token


class Ceilings(NamedTuple):
    bytes_per_second: float
    flops_per_second: float


def measure_ceilings(device: torch.device, size: int = 8192) -> Ceilings:
    """Time a copy, counting bytes read and written, and a bfloat16 product of random matrices."""
    source = torch.randn(16 * size, size, dtype=torch.bfloat16, device=device)
    target, left, right = torch.empty_like(source), source[:size], source[size : 2 * size]
    copy_seconds, product_seconds = _time_call(lambda: target.copy_(source)), _time_call(lambda: left @ right.T)
    return Ceilings(2 * source.nbytes / copy_seconds, 2 * size**3 / product_seconds)


def compute_floor_seconds(network, prompts: list[tuple[int, ...]], token_count: int, ceilings: Ceilings) -> float:
    """`prompts` has an entry for each sample. A shared prefix counts once, and the adapter not at all."""
    weights = [weight for name, weight in network.named_parameters() if "lora_" not in name]
    weight_count, weight_bytes = sum(weight.numel() for weight in weights), sum(weight.nbytes for weight in weights)
    prefix_count = len({prompt[:length] for prompt in set(prompts) for length in range(1, len(prompt) + 1)})
    mean_cached_tokens = prefix_count + len(prompts) * token_count / 2
    step_bytes = weight_bytes + mean_cached_tokens * estimate_cache_bytes_per_token(network.config, network.dtype)
    step_flops = 2 * weight_count * len(prompts)
    step_seconds = max(step_bytes / ceilings.bytes_per_second, step_flops / ceilings.flops_per_second)
    return token_count * step_seconds + 2 * weight_count * prefix_count / ceilings.flops_per_second


def _time_call(function: Callable[[], object], call_count: int = 5) -> float:
    durations = []
    for _ in range(5):
        start = read_clock()
        for _ in range(call_count):
            function()
        durations.append((read_clock() - start) / call_count)
    return median(durations)
