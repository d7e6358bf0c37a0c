"""Making a loaded network trainable."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from torch.utils.checkpoint import checkpoint as recomputed
from transformers import PreTrainedModel
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.pytorch_utils import Conv1D

from cotloop.errors import BadInput
from cotloop.models.local.devices import choose_device, choose_dtype
from cotloop.models.local.loading import LANGUAGE_MODEL, Checkpoint
from cotloop.models.local.lora import merge_lora, patch_lora_forwards
from cotloop.seeds import keyed_seed
from cotloop.settings import ModelSettings, Settings
from cotloop.text import summarize_error

_ROUTER_NAME = re.compile(r"(^|\.)(router|gate)(\.|$)")
_EXPERT_NAME = re.compile("expert|moe")
_STATE_SPACE_CLASS = re.compile("Mamba|Mixer")
_STATE_SPACE_WEIGHTS = ("out_proj", "x_proj", "dt_proj")
"""State-space kernels read these layers' weights directly, so an adapter on them would be ignored."""


def choose_training_dtype(model: ModelSettings) -> ModelSettings:
    """Replace float16 with float32: without loss scaling, gradients in float16 vanish."""
    is_float16 = choose_dtype(model.dtype, choose_device(model.device)) == torch.float16
    return model.model_copy(update={"dtype": "float32"}) if is_float16 else model


def make_trainable(checkpoint: Checkpoint, settings: Settings, notify: Callable[[str], None]) -> Checkpoint:
    train, network = settings.train, checkpoint.network
    if train.weights == "all":
        if getattr(network, "is_loaded_in_4bit", False) or getattr(network, "is_loaded_in_8bit", False):
            raise BadInput("train.weights='all' needs unquantized weights. Quantized ones can only train an adapter.")
        if checkpoint.adapter is not None:
            merge_lora(network, checkpoint.adapter)
        checkpoint = replace(checkpoint, adapter=None)
        (getattr(network.base_model, LANGUAGE_MODEL, None) or network).requires_grad_(True)
        network.get_output_embeddings().requires_grad_(True)
    elif checkpoint.adapter is None:
        checkpoint = replace(checkpoint, adapter=_create_adapter(network, train.rank, settings.seed))
        patch_lora_forwards(network)
        _report_frozen_experts(network, notify)
    # The network stays in evaluation mode: with dropout, a sample's probability could not be computed again.
    for layer in network.eval().modules():
        if train.checkpointing and isinstance(layer, GradientCheckpointingLayer):
            vars(layer)["forward"] = partial(_checkpointed, layer.forward)
    return checkpoint


def find_adapter_targets(network: PreTrainedModel) -> list[str]:
    """Name the text model's linear layers, except the output head, expert routers and state-space weights."""
    modules, head = dict(network.named_modules()), network.get_output_embeddings()
    is_multimodal = any(LANGUAGE_MODEL in name for name in modules)
    targets = []
    for name, module in modules.items():
        if not isinstance(module, torch.nn.Linear | Conv1D) or module is head or _ROUTER_NAME.search(name):
            continue
        parent_name, _, own_name = name.rpartition(".")
        is_read_directly = own_name in _STATE_SPACE_WEIGHTS and _STATE_SPACE_CLASS.search(
            type(modules[parent_name]).__name__
        )
        if not is_read_directly and (LANGUAGE_MODEL in name or not is_multimodal):
            targets.append(name)
    return targets


def _create_adapter(network: PreTrainedModel, rank: int, seed: int) -> PeftModel:
    targets: list[str] | str = find_adapter_targets(network)
    task: str | None = "SEQ_2_SEQ_LM" if network.config.is_encoder_decoder else "CAUSAL_LM"
    if any(LANGUAGE_MODEL in name for name in targets):
        # With whole names and no task, peft records the multimodal class, and refuses to load onto the text class.
        targets, task = "|".join(sorted({re.sub(r"\.\d+\\\.", r".\\d+\\.", re.escape(name)) for name in targets})), None
    is_transposed = any(isinstance(layer, Conv1D) for layer in network.modules())
    config = LoraConfig(
        task_type=task, r=rank, lora_alpha=2 * rank, target_modules=targets, fan_in_fan_out=is_transposed
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(keyed_seed(seed, "adapter"))
        try:
            adapter = get_peft_model(network, config, autocast_adapter_dtype=False)
        except ValueError as error:
            raise BadInput(
                f"peft cannot add an adapter to a {network.config.model_type} model: {summarize_error(error)} "
                "Set train.weights=all instead."
            ) from error
    assert isinstance(adapter, PeftModel)
    return adapter


def _report_frozen_experts(network: PreTrainedModel, notify: Callable[[str], None]) -> None:
    weights = dict(network.named_parameters())
    experts = [weight for name, weight in weights.items() if weight.dim() == 3 and _EXPERT_NAME.search(name)]
    if expert_count := sum(weight.numel() for weight in experts):
        fraction = expert_count / sum(weight.numel() for weight in weights.values())
        notify(f"The experts hold {fraction:.0%} of the weights and get no adapter. train.weights=all trains them.")


def _checkpointed(forward: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    call = partial(forward, **options)
    return recomputed(call, *arguments, use_reentrant=False) if torch.is_grad_enabled() else call(*arguments)
