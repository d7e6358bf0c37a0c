"""Choosing the device and the precision."""

import torch

from cotloop.errors import BadInput
from cotloop.models.local.prepacking import has_fast_bfloat16
from cotloop.text import summarize_error


def choose_device(name: str) -> torch.device:
    """Return a device with its index, since a bare `cuda` means another GPU in each process."""
    if name == "auto":
        name = str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise BadInput(f"model.device '{name}' cannot be used here: {summarize_error(error)}") from error


def choose_dtype(name: str, device: torch.device) -> torch.dtype:
    if name != "auto":
        return {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}[name]
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu":
        return torch.bfloat16 if has_fast_bfloat16() else torch.float32
    return torch.float16
