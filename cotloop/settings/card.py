"""What a trained model's folder says about it: how to prompt it, and which positions it never learnt from."""

import re
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from cotloop.errors import BadInput
from cotloop.files import LARGEST_DATA, PROMPTS, read_text, user_path
from cotloop.fingerprints import find_base_model_id
from cotloop.settings.model import DEFAULT_MODEL

CARD, TEMPLATE = "cotloop.json", "prompt.jinja"
WORDLESS = ("bare", "board")


class Schooling(BaseModel):
    """One training run in a model's past."""

    game: str
    stages: tuple[str, ...]
    teachers: tuple[str, ...]
    """The models that wrote its traces, or `judge`."""
    held_out: tuple[str, ...]
    rules_fingerprint: str | None = None
    """Identifies the game if its class or file is renamed."""
    extra_units: tuple[str, ...] = ()
    """The `State.unit` of each training row that lies outside the variants of `game`, as an imported bank's may."""


class Card(BaseModel):
    history: tuple[Schooling, ...]
    template: str | None
    """A built-in template's name. None: the one in the folder."""
    reasoning: bool
    reasoning_tokens: int
    constrain: bool
    probe: dict[str, float | int]
    answer: str = "move"
    choices: str = "legal"
    chat: bool = True
    enable_thinking: bool | None = None
    load_in_4bit: bool = False
    base_fingerprint: str | None = None
    """Of the model that an adapter was trained on."""

    @field_validator("template")
    @classmethod
    def _check_template(cls, name: str | None) -> str | None:
        if name not in (None, *PROMPTS.names()):
            raise ValueError("template must be the name of a built-in template")
        return name


def read_card(model: str) -> Card | None:
    """Return the model's card, or else that of the model beneath an adapter that was trained elsewhere."""
    if (path := _find_card(model)) is None:
        return None
    try:
        return Card.model_validate_json(read_text(path, LARGEST_DATA))
    except ValidationError as error:
        raise BadInput(f"{path} is damaged: {error.errors()[0]['msg']}.") from None


def card_defaults(model: str) -> dict[str, Any]:
    """So that a trained model is asked as it was trained, and measured on what it never saw."""
    if not ((card := read_card(model)) and (path := _find_card(model))):
        return {}
    return {
        "game": card.history[-1].game,
        "prompt.template": card.template or str(path.with_name(TEMPLATE).absolute()),
        "prompt.reasoning": card.reasoning,
        "model.reasoning_tokens": card.reasoning_tokens,
        "model.constrain": card.constrain,
        "model.chat": card.chat,
        "model.enable_thinking": card.enable_thinking,
        "model.load_in_4bit": card.load_in_4bit,
        "prompt.choices": card.choices,
        "prompt.answer": card.answer,
        # A prompt with no words has no place for an example, or for a note on what was wrong with a reply.
        **({"bank.examples": 0, "vote.attempts": 1} if card.answer == "board" or card.template in WORDLESS else {}),
        **{f"probe.{name}": value for name, value in card.probe.items()},
    }


def _find_card(model: str) -> Path | None:
    if not model.startswith("local:") or model == DEFAULT_MODEL:
        return None
    model_id = model.removeprefix("local:")
    if not user_path(model_id).is_dir():
        return _download_card(model_id)
    directories = (user_path(name) for name in (model_id, find_base_model_id(model_id)) if name)
    return next((directory / CARD for directory in directories if (directory / CARD).is_file()), None)


@cache
def _download_card(model_id: str) -> Path | None:
    if not (re.fullmatch(r"\w[\w.-]*/[\w.-]+", model_id) and find_spec("huggingface_hub")):
        return None
    from huggingface_hub import errors, hf_hub_download

    path = None
    # A model that cannot be reached at all is reported when it is loaded.
    with suppress(errors.EntryNotFoundError, OSError, ValueError):
        path = Path(hf_hub_download(model_id, CARD))
        hf_hub_download(model_id, TEMPLATE)
    return path
