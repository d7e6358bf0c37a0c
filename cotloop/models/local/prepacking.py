"""On a CPU, lay out each linear layer's weights for oneDNN once, instead of at every token."""

from functools import partial

import torch
from torch import Tensor

LARGEST_BYTES = 2 * 1024**3
"""The layout is a second copy of the weights, which only a small model can afford."""
TYPICAL_ROWS = 32


def prepack(network: torch.nn.Module) -> None:
    """Only frozen layers, and only for sampling: a copy carries no gradient and would not follow an update."""
    weights = list(network.parameters())
    if is_sharded(network):
        return
    suits = all(weight.device.type == "cpu" and weight.dtype == torch.bfloat16 for weight in weights)
    if not (suits and has_fast_bfloat16() and sum(weight.nbytes for weight in weights) <= LARGEST_BYTES):
        return
    for layer in network.modules():
        if type(layer) is torch.nn.Linear and not layer.weight.requires_grad:
            packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), TYPICAL_ROWS)
            vars(layer)["forward"] = partial(_linear, packed, layer)


def is_sharded(network: torch.nn.Module) -> bool:
    return hasattr(network, "reshard")


def has_fast_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    return any(map(capabilities.get, ("avx512_bf16", "amx_bf16"))) and torch.backends.mkldnn.is_available()


def _linear(packed: Tensor, layer: torch.nn.Linear, inputs: Tensor) -> Tensor:
    if not torch.is_inference_mode_enabled():
        return torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, packed, layer.bias, "none", [], "")
    return outputs
