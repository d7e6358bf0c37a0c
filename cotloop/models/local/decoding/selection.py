"""Choosing the fastest backends that reproduce a network's plain forward pass."""

from collections.abc import Callable
from importlib.util import find_spec

import torch
from transformers import PreTrainedModel

from cotloop.models.local.decoding.backend import Backend
from cotloop.models.local.decoding.generate_backend import GenerateBackend
from cotloop.models.local.decoding.tree_backend import TreeBackend
from cotloop.models.local.packing import Packing, get_max_packed_length
from cotloop.models.local.prepacking import is_sharded
from cotloop.text import summarize_error

MIN_COMPILED_PARAMETERS = 10**9
"""A smaller model's run is usually too short to repay the compilation."""


def select_backends(network: PreTrainedModel, packing: Packing, notify: Callable[[str], None]) -> list[Backend]:
    """Return backends in order of preference. The last one accepts any sequence."""
    backends: list[Backend] = []
    is_packable = packing.is_enabled and get_max_packed_length(network, applies_window=True) > 0
    # Sharded weights move between forward passes, and a CUDA graph records their addresses.
    is_packable = is_packable and not is_sharded(network)
    if is_packable and has_slot_kernels(network.device) and (backend := _build_slot_backend(network, packing, notify)):
        backends.append(backend)
    elif packing.is_sound:
        backends.append(TreeBackend(network, packing))
    return [*backends, GenerateBackend(network, packing)]


def has_slot_kernels(device: torch.device) -> bool:
    return device.type == "cuda" and find_spec("triton") is not None


@torch.inference_mode()
def _build_slot_backend(network: PreTrainedModel, packing: Packing, notify: Callable[[str], None]) -> Backend | None:
    from cotloop.models.local.decoding.slot_backend import SlotBackend  # Imports Triton.

    use_graphs = network.device.type == "cuda"
    is_quantized = getattr(network, "is_quantized", False)
    use_compile = use_graphs and not is_quantized and network.num_parameters() >= MIN_COMPILED_PARAMETERS
    configurations = {"The slot cache": (False, False), "CUDA graphs": (True, False), "Compilation": (True, True)}
    backend, selected = SlotBackend(network, packing), None
    for name, (graphs, compiled) in list(configurations.items())[: 1 + use_graphs + use_compile]:
        try:
            backend.configure(use_graphs=graphs, use_compile=compiled)
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # Triton, the compiler and each architecture raise their own types.
            notify(f"{name} cannot be used with this model, so sampling is slower: {summarize_error(error)}")
            if selected is not None:
                backend.configure(use_graphs=selected[0], use_compile=selected[1])
            break
        selected = (graphs, compiled)
    return None if selected is None else backend
