"""Consent to the settings that a run directory stores."""

from collections.abc import Collection
from pathlib import Path

from cotloop.consent import Effect, Source, record_consent, require_consent
from cotloop.files import read_text
from cotloop.settings import dotted
from cotloop.settings.effects import list_effects, select_effects
from cotloop.store.folder import SETTINGS
from cotloop.store.plan import Plan
from cotloop.user_state import add_record, has_record

_OWN_RUNS = "runs"


def identify_run(directory: Path, stored_plan: Plan) -> Source:
    return Source(directory, stored_plan.model_dump_json(exclude={"planned_cycles": True, "settings": {"cycles"}}))


def mark_own_run(source: Source) -> None:
    """By content alone, since a run from someone else may later be unpacked at the same path."""
    add_record(_OWN_RUNS, source.content)


def is_own_run(source: Source) -> bool:
    return has_record(_OWN_RUNS, source.content)


def require_run_consent(source: Source, plan: Plan, typed_keys: Collection[str]) -> None:
    if not is_own_run(source):
        require_consent(
            source, select_effects(_list_plan_effects(plan), dotted(plan.settings).keys() - set(typed_keys))
        )


def record_run_consent(directory: Path, plan: Plan) -> None:
    """For a plan that the user typed or agreed to, once it and its settings.toml are saved."""
    for source in (identify_run(directory, plan), Source(directory / SETTINGS, read_text(directory / SETTINGS))):
        record_consent(source, _list_plan_effects(plan))


def _list_plan_effects(plan: Plan) -> list[Effect]:
    return list_effects(plan.settings, plan.opponents, plan.templates)
