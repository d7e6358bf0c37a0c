"""Sharding a network's weights across processes with FSDP2, under `accelerate launch --use_fsdp`."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import torch
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, fully_shard
from transformers import PreTrainedModel
from transformers.modeling_layers import GradientCheckpointingLayer

from cotloop.errors import BadInput
from cotloop.models.local.packing import get_rope_switch_length
from cotloop.training.team import Team


class PassKind(IntEnum):
    NONE = 0
    FORWARD = 1
    FORWARD_AND_BACKWARD = 2


def shard_network(network: PreTrainedModel, team: Team, *, shard_trainable: bool) -> None:
    """Move a network from host memory to the devices, one layer at a time. An adapter is small, and stays whole."""
    layers = [layer for layer in network.modules() if isinstance(layer, GradientCheckpointingLayer)]
    if network.config.is_encoder_decoder or getattr(network, "is_quantized", False) or not layers:
        raise BadInput("FSDP needs an unquantized decoder-only model. Launch with --multi_gpu instead of --use_fsdp.")
    if get_rope_switch_length(network) is not None:
        # One micro-batch can then need two forward passes before its backward pass.
        raise BadInput("FSDP does not support longrope models. Launch with --multi_gpu instead of --use_fsdp.")
    mesh = init_device_mesh(torch.device(team.device).type, (team.size,))
    replicated = set() if shard_trainable else {weight for weight in network.parameters() if weight.requires_grad}
    for weight in replicated:
        weight.data = weight.data.to(team.device)
    for module in (*layers, network):
        fully_shard(module, mesh=mesh, ignored_params=replicated)
        assert isinstance(module, FSDPModule)
        # Each loss is already divided by the whole batch's size.
        module.set_gradient_divide_factor(1.0)
        module.set_force_sum_reduction_for_comms(True)
    # FSDP reuses the buffers of its first pass, which could not be trained on if inference mode had created them.
    with torch.no_grad():
        _run_empty_forward(network)


class PassSynchronizer:
    """Every pass gathers weights from all processes, but processes need different numbers of passes.

    So each pass is announced first, and a process that waits in a collective runs empty passes until none is needed.
    """

    def __init__(self, network: PreTrainedModel, team: Team, run_empty_pass: Callable[[], None]) -> None:
        """`run_empty_pass` runs a backward pass too if gradients are enabled."""
        self._device, self._run_empty_pass = team.device, run_empty_pass
        self._is_serving = False
        network.register_forward_pre_hook(self._announce_pass, prepend=True)
        team.synchronize = self._serve_passes

    def _exchange_request(self, kind: PassKind) -> PassKind:
        request = torch.tensor(kind.value, device=self._device)
        torch.distributed.all_reduce(request, torch.distributed.ReduceOp.MAX)
        return PassKind(int(request))

    def _announce_pass(self, network: Any, _: object) -> None:
        # The embeddings stay gathered after a pass, unless this process has saved since. All must gather them alike.
        network.reshard()
        if not self._is_serving:
            self._exchange_request(PassKind.FORWARD_AND_BACKWARD if torch.is_grad_enabled() else PassKind.FORWARD)

    def _serve_passes(self) -> None:
        self._is_serving = True
        try:
            while kind := self._exchange_request(PassKind.NONE):
                with torch.set_grad_enabled(kind == PassKind.FORWARD_AND_BACKWARD):
                    self._run_empty_pass()
        finally:
            self._is_serving = False


def _run_empty_forward(network: PreTrainedModel) -> None:
    network(input_ids=torch.ones(1, 2, dtype=torch.int64, device=network.device), use_cache=False)
