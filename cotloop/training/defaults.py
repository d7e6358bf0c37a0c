"""The settings that `cotloop train` starts from."""

from collections.abc import Mapping
from typing import Any

from cotloop.consent import Source, list_code_effects, require_consent
from cotloop.errors import BadInput
from cotloop.files import user_path
from cotloop.settings import Settings, dotted, settings_over
from cotloop.settings.schema import SPLIT
from cotloop.settings.training import TrainSettings
from cotloop.store.folder import RunFolder

REASONING_ROOM = 256
_INHERITED = (
    "game",
    *(f"probe.{name}" for name in SPLIT),
    "judge.kind",
    "judge.depth",
    "judge.nodes",
    "judge.tolerance",
)
_TRAINING_ALONE = {
    "bank.examples": 0,
    "prompt.template": "brief",
    "prompt.reasoning": False,
    "model.reasoning_tokens": REASONING_ROOM,
    "vote.k": 1,
    "vote.attempts": 1,
    "probe.every": 1,
    "probe.samples": 4,
    "guards.near_perfect": False,
}


def training_settings(given: Mapping[str, Any]) -> Settings:
    """For stages with no loop around them. A source run gives its game and its probe, and its model if local."""
    defaults, inherited = dict(_TRAINING_ALONE), {}
    if source := given.get("train.source"):
        with RunFolder(user_path(str(source))).reading() as database:
            theirs = database.plan().settings
        if "game" not in given:
            require_consent(Source(user_path(str(source))), list_code_effects(theirs.game, "game"))
        inherited = {key: value for key, value in dotted(theirs).items() if key in _INHERITED}
        if theirs.model.is_local:
            defaults["model.name"] = theirs.model.name
    if not (stages := TrainSettings.split_stages(given.get("train.stages"))):
        raise BadInput("Name a stage: sft, dpo, grpo or ppo, or several, as in sft,grpo.")
    return settings_over(defaults, {**inherited, **given, "train.every": 0, "cycles": len(stages)})
