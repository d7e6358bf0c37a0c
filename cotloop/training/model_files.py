"""The files besides the weights that a whole model needs, to load in transformers and in vLLM."""

import json
import shutil
from pathlib import Path

from transformers.utils.hub import cached_file

from cotloop.files import read_text, write_text
from cotloop.models.local.loading import Checkpoint

PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json")
"""vLLM reads these for a multimodal model, even to serve only text. They are copied, which needs no vision library."""
TEMPLATE_FILE = "chat_template.jinja"


def save_preprocessors(checkpoint: Checkpoint, directory: Path) -> None:
    checkpoint.vocabulary.tokenizer.save_pretrained(directory)
    for name in PROCESSOR_FILES:
        if source := cached_file(checkpoint.base_id, name, _raise_exceptions_for_missing_entries=False):
            shutil.copyfile(source, directory / name)


def set_template_defaults(checkpoint: Checkpoint, directory: Path) -> None:
    """Make the saved template default to the trained thinking mode, so that a plain request gets the trained prefix."""
    path = directory / TEMPLATE_FILE
    defaults = "".join(
        f"{{%- set {name} = {name} | default({json.dumps(value)}) +%}}"
        for name, value in checkpoint.vocabulary.chat_format.template_variables.items()
    )
    if defaults:
        write_text(path, defaults + read_text(path))
