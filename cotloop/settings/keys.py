"""Which key goes to which endpoint."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from cotloop.settings.model import ModelSettings

DEFAULT_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "compatible": "COTLOOP_API_KEY"}


def select_key_variable(model: ModelSettings, models: Sequence[ModelSettings]) -> str | None:
    """Return the environment variable that holds `model`'s key, or None if it gets no key.

    `models` are all of a run's, with the learner first. COTLOOP_API_KEY belongs to one server: the learner's, or else
    the only one that names no variable of its own.
    """
    if model.api_key_env or model.provider != "compatible":
        return model.api_key_env or DEFAULT_KEY_VARIABLES.get(model.provider)
    claimants = [other for other in models if other.base_url and not other.api_key_env]
    origins = {_get_origin(other) for other in (models[:1] if models[0] in claimants else claimants)}
    return DEFAULT_KEY_VARIABLES["compatible"] if origins == {_get_origin(model)} else None


def _get_origin(model: ModelSettings) -> tuple[str, str]:
    address = urlsplit(model.base_url or "")
    return address.scheme, address.netloc.lower()
