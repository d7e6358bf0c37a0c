"""One experiment repeated over several seeds, under one budget."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from cotloop.consent import Source, record_consent, require_consent
from cotloop.errors import BadInput
from cotloop.files import read_text, write_text
from cotloop.loop import runner
from cotloop.loop.caps import SharedCaps
from cotloop.loop.observer import Observer
from cotloop.settings import Settings, amend, dotted, flatten
from cotloop.settings.effects import list_effects, select_effects
from cotloop.settings.loading import load_valid_opponents
from cotloop.store.folder import DATABASE, SEEDS, RunFolder
from cotloop.store.inputs import check_inputs
from cotloop.store.plan import Plan
from cotloop.text import dollars

_PATHS = ("game", "model.name", "critic.model.name", "bank.start_from", "train.data", "train.reward.custom")
"""Settings that a plan makes absolute."""


class Repeats(BaseModel):
    """Saved beside the runs, so that `resume` knows which are still to come."""

    seeds: list[int]
    settings: Settings


def read_repeats(folder: Path) -> Repeats:
    try:
        return Repeats.model_validate_json(read_text(folder / SEEDS))
    except ValidationError as error:
        raise BadInput(f"{folder / SEEDS} is damaged: {error.errors()[0]['msg']}.") from None


def play_repeats(
    repeats: Repeats, folder: Path, changes: Mapping[str, Any], observer: Observer, hooks: runner.Hooks
) -> list[Path]:
    """Resume the runs that exist and start the rest."""
    total = amend(repeats.settings, changes)
    paths = [folder / f"seed-{seed}" for seed in repeats.seeds]

    def save() -> None:
        write_text(folder / SEEDS, text := Repeats(seeds=repeats.seeds, settings=total).model_dump_json(indent=1))
        record_consent(Source(folder, text), effects)

    first = _read_plan(paths[0]) if (paths[0] / DATABASE).exists() else None
    settings = amend(total, _get_pinned_settings(first))
    effects = list_effects(settings, load_valid_opponents(settings) | (first.opponents if first else {}))
    if (folder / SEEDS).exists():
        if first:
            check_inputs(first)
        received_keys = dotted(settings).keys() - flatten(changes).keys()
        require_consent(Source(folder, read_text(folder / SEEDS)), select_effects(effects, received_keys))
    hooks, caps = replace(hooks, began=save), SharedCaps(paths)
    for seed, path in zip(repeats.seeds, paths, strict=True):
        with caps.lent_to(path, total) as left:
            share = f", with {dollars(left['budget'])} of the budget" if left["budget"] < total.budget else ""
            observer.note(f"Seed {seed}{share}")
            if (path / DATABASE).exists():
                runner.resume(path, flatten(changes) | left, observer, hooks=hooks)
            else:
                runner.start(
                    amend(total, _get_pinned_settings(first) | left | {"seed": seed}),
                    path,
                    observer,
                    hooks=hooks,
                    like=first,
                )
        hooks.report(path)
        first = _read_plan(paths[0])
    return paths


def _read_plan(path: Path) -> Plan:
    with RunFolder(path).reading() as database:
        return database.plan()


def _get_pinned_settings(first: Plan | None) -> dict[str, Any]:
    """Return the paths as the first seed was planned with them, since the working directory may have changed."""
    return {key: value for key, value in dotted(first.settings).items() if key in _PATHS} if first else {}
