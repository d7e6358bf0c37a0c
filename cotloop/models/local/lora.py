"""LoRA layers: a cheaper forward pass for plain ones, and merging."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


class PlainLora(NamedTuple):
    """A layer that computes `base(x) + scaling * up(down(x))`, and nothing else."""

    base: nn.Module
    down: nn.Linear
    up: nn.Linear
    scaling: float


def get_plain_lora(layer: Any) -> PlainLora | None:
    """Return None for any other layer, such as DoRA or LoRA with a bias. peft is slow to import, so it is not."""
    if type(layer).__module__ != "peft.tuners.lora.layer" or type(layer).__name__ != "Linear" or layer.lora_variant:
        return None
    lora = PlainLora(layer.base_layer, layer.lora_A.default, layer.lora_B.default, layer.scaling["default"])
    return lora if lora.up.bias is None and lora.up.weight.dtype == lora.base.weight.dtype else None


def merge_lora(network: Any, adapter: Any) -> None:
    """Merge in place. An adapter on one of two tied matrices must not change the other, so they are untied first."""
    embeddings, head = network.get_input_embeddings(), network.get_output_embeddings()
    is_wrapped = any(type(layer).__module__.startswith("peft.") for layer in (embeddings, head))
    if is_wrapped and getattr(network.config.get_text_config(), "tie_word_embeddings", False):
        base_head = getattr(head, "base_layer", None) or getattr(head, "original_module", head)
        base_head.weight = nn.Parameter(base_head.weight.clone(), requires_grad=False)
        network.config.tie_word_embeddings = network.config.get_text_config().tie_word_embeddings = False
    adapter.merge_and_unload()


def patch_lora_forwards(network: nn.Module) -> None:
    """peft's own checks and casts take longer than a small adapter's arithmetic."""
    for layer in network.modules():
        if lora := get_plain_lora(layer):
            vars(layer)["forward"] = _build_forward(lora)


def _build_forward(lora: PlainLora) -> Callable[[Tensor], Tensor]:
    base, down, up, scaling = lora

    def forward(inputs: Tensor) -> Tensor:
        flat = inputs.flatten(0, -2)
        outputs: Tensor = base.forward(flat).addmm_(torch.mm(flat, down.weight.T), up.weight.T, alpha=scaling)
        return outputs.view(*inputs.shape[:-1], -1)

    return forward
