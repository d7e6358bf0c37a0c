"""Text in, samples out. Each provider's libraries are imported only when it is chosen."""

from importlib.util import find_spec
from pathlib import Path

from cotloop.errors import BadInput
from cotloop.models.traffic import Traffic
from cotloop.models.types import ACTIONS, Model
from cotloop.settings import ModelSettings, Settings


def require_local_extra(purpose: str) -> None:
    if not all(map(find_spec, ("torch", "transformers", "accelerate", "peft"))):
        raise BadInput(f'{purpose} needs the local extra. In the cotloop folder, run: pip install ".[local]"')


def loading_note(model: ModelSettings) -> str:
    return f"Loading {model.model_id}" + ("" if Path(model.model_id).is_dir() else " (downloaded on first use)")


def picks_actions(model: ModelSettings) -> bool:
    return (Path(model.model_id) / ACTIONS).is_file()


def open_model(model: ModelSettings, settings: Settings, traffic: Traffic) -> Model:
    if not model.is_local:
        from cotloop.models.hosted.model import HostedModel

        return HostedModel(model, settings, traffic)
    require_local_extra(model.name)
    traffic.notify(loading_note(model))
    if picks_actions(model):
        from cotloop.models.local.actions import ActionModel

        return ActionModel(model)
    from cotloop.models.local.model import LocalModel

    return LocalModel(model, traffic.notify)
