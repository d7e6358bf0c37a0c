"""A trained adapter merged into its model, for servers that load whole models."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from cotloop.errors import BadInput
from cotloop.files import replacing_files, write_text
from cotloop.fingerprints import ADAPTER_CONFIG
from cotloop.models.local.loading import Checkpoint, load_checkpoint
from cotloop.models.local.lora import merge_lora
from cotloop.models.types import ACTIONS
from cotloop.settings import ModelSettings
from cotloop.settings.card import CARD, TEMPLATE, read_card
from cotloop.store.folder import DATABASE
from cotloop.training.model_files import save_preprocessors, set_template_defaults
from cotloop.training.write_errors import explaining_write_errors

MAX_MERGE_ERROR = 0.05


def write_merged(folder: Path, output: Path, notify: Callable[[str], None], *, overwrite: bool = False) -> int:
    """Returns the number of files."""
    if (folder / ACTIONS).is_file():
        raise BadInput(f"{folder} holds an action network, which is whole already.")
    if output.is_file() or (output / DATABASE).exists() or (output / ADAPTER_CONFIG).exists():
        raise BadInput(f"{output} is a file, a run or an adapter. Choose another -o.")
    if output.exists() and any(output.iterdir()) and not overwrite:
        raise BadInput(f"{output} exists and is not an empty folder. Choose another -o, or add --overwrite.")
    name = f"local:{folder.resolve()}"
    card = read_card(name)
    options = card.model_dump(include={"enable_thinking", "load_in_4bit"}) if card else {}
    checkpoint = load_checkpoint(ModelSettings(name=name, device="cpu", **options), "merging")
    if checkpoint.adapter is not None:
        dtype_name = str(checkpoint.network.dtype).removeprefix("torch.")
        error = merge_adapter(checkpoint)
        advice = f" To keep all of it, serve the adapter in {folder} unmerged." if error > MAX_MERGE_ERROR else ""
        notify(f"Rounding to {dtype_name} changes the adapter's update by {error:.1%} of its norm.{advice}")
    with _writing_model(output.resolve()) as scratch, explaining_write_errors(output):
        checkpoint.network.save_pretrained(scratch)
        save_preprocessors(checkpoint, scratch)
        set_template_defaults(checkpoint, scratch)
        if card:
            # Quantizing the merged weights again would round the update away.
            write_text(scratch / CARD, card.model_copy(update={"load_in_4bit": False}).model_dump_json(indent=1))
        if (folder / TEMPLATE).is_file():
            shutil.copy(folder / TEMPLATE, scratch)
    return len(list(output.iterdir()))


@contextmanager
def _writing_model(output: Path) -> Iterator[Path]:
    """Build the model beside `output`, so that a kill leaves nothing in it. A retry removes what a kill left."""
    staging = output.with_name(f".{output.name}.saving")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        with replacing_files(staging) as scratch:
            yield scratch
        if not output.exists():
            staging.rename(output)
            return
        # Shards of an earlier model could be loaded in place of the new weights.
        for path in output.glob("model*.safetensors*"):
            path.unlink()
        for path in staging.iterdir():
            shutil.move(path, output / path.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@torch.no_grad()
def merge_adapter(checkpoint: Checkpoint) -> float:
    """Merge in place, and return the norm of the rounding error divided by the norm of the update."""
    assert checkpoint.adapter is not None
    squared_error = squared_update = 0.0
    layer: Any
    for layer in checkpoint.network.modules():
        if getattr(layer, "lora_A", None) and hasattr(base := layer.base_layer, "weight") and not layer.lora_variant:
            update = layer.get_delta_weight("default").float()
            rounded_update = (base.weight.float() + update).to(base.weight.dtype).float() - base.weight.float()
            squared_error += float((rounded_update - update).square().sum())
            squared_update += float(update.square().sum())
    merge_lora(checkpoint.network, checkpoint.adapter)
    return float((squared_error / squared_update) ** 0.5) if squared_update else 0.0
