"""The `doctor` command."""

from typing import Annotated

import typer

from cotloop import api
from cotloop.cli import options
from cotloop.cli.console import show, tell
from cotloop.errors import BadInput
from cotloop.judge import ending_engines
from cotloop.models import picks_actions, require_local_extra
from cotloop.store.planning import make_plan


def diagnose(
    model: Annotated[str | None, typer.Option(help="local:HUB_ID_OR_FOLDER. Default: the default model.")] = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Check that a local model samples and trains on this machine, and time it. Nothing is written."""
    if model is not None and not model.startswith("local:"):
        raise BadInput(f"--model must be local:HUB_ID_OR_FOLDER, got '{model}'.")
    given = options.overrides(assignments, None, model=model, **{"train.preset": preset, "train.teacher": "judge"})
    settings = api.load_training_settings("sft", given | {"probe.enabled": False})
    if picks_actions(settings.model):
        raise BadInput(f"{settings.model.name} is an action network, and `doctor` checks language models.")
    require_local_extra("cotloop doctor")
    from cotloop.training.doctor import diagnose_model

    is_ok = True
    with ending_engines():
        for diagnosis in diagnose_model(make_plan(settings), tell):
            status = "ok" if diagnosis.is_ok else "FAIL"
            show(f"{status:<5}{diagnosis.name:<10}{diagnosis.detail}", "" if diagnosis.is_ok else "red")
            is_ok &= diagnosis.is_ok
    if not is_ok:
        raise typer.Exit(1)
