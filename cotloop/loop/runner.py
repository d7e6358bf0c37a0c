"""Starting and resuming runs."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cotloop.errors import BadInput, BudgetReached, CotloopError
from cotloop.games import minimax
from cotloop.judge import ending_engines
from cotloop.loop.coach import Coach
from cotloop.loop.cycles import Cycles
from cotloop.loop.observer import Observer
from cotloop.loop.sampler import OpenModel, Sampler
from cotloop.loop.sources import inherit
from cotloop.models import open_model
from cotloop.models.traffic import Traffic
from cotloop.models.types import Model
from cotloop.players.vote import votes_needed
from cotloop.settings import ModelSettings, Settings, amend, dotted, flatten, is_operational
from cotloop.settings.card import read_card
from cotloop.settings.loading import record_own_settings_file
from cotloop.store.database import Database
from cotloop.store.folder import LOST_LOG, SETTINGS, RunFolder
from cotloop.store.inputs import WEIGHTS_SUFFIX, add_inputs, check_inputs, inspect_files, inspect_models
from cotloop.store.plan import Plan
from cotloop.store.planning import make_plan, pinned_model, playable_game, shows_examples
from cotloop.store.run_consent import identify_run, is_own_run, mark_own_run, record_run_consent, require_run_consent
from cotloop.tasks import run_to_end
from cotloop.text import dollars


@dataclass(frozen=True)
class Hooks:
    began: Callable[[], None] = lambda: None
    """Called once the run's settings have been accepted and saved."""
    report: Callable[[Path], object] = lambda _: None
    """Writes a run's report."""
    coach: Callable[[Plan, Observer], Coach] | None = None
    """Needed by a run that trains."""


NO_HOOKS = Hooks()
NO_PROBE = "This model was trained on the positions that the probe would use, so there is no probe figure."


@ending_engines()
def start(
    settings: Settings,
    path: Path,
    observer: Observer,
    opener: OpenModel = open_model,
    hooks: Hooks = NO_HOOKS,
    like: Plan | None = None,
) -> None:
    """With the templates, presets and probe of the plan that it is `like`, if any."""
    folder = RunFolder(path)
    folder.check_unused()
    if like:
        check_inputs(like)
    observer.stage("choosing the probe")
    plan = make_plan(settings, like)
    if settings.probe.enabled and not plan.held_out:
        observer.note(
            NO_PROBE if plan.schooling else "These options leave the game nothing to hold out, so there is no probe."
        )
    if settings.judge.kind == "auto" and plan.judge_name.startswith(minimax.PREFIX) and plan.game.solver_advice:
        observer.note(plan.game.solver_advice)
    if settings.bank.examples and not shows_examples(plan):
        observer.note(
            f"The template '{settings.prompt.template}' never shows an example, so the bank cannot help. "
            "Unless you want its traces, --set bank.examples=0 saves the requests."
        )
    plan, inheritance = inherit(plan, observer)
    sampler, coach = _open(plan, observer, opener, hooks)
    if like:
        check_inputs(like, are_models_loaded=True)
    plan = add_inputs(plan, inspect_models(plan))
    with folder.creating(plan, inheritance) as database:
        folder.write_settings(plan)
        record_own_settings_file(path / SETTINGS)
        mark_own_run(identify_run(path, plan))
        _carry_on(Cycles(plan, folder, database, sampler, observer, coach), hooks)


@ending_engines()
def resume(
    path: Path, changes: Mapping[str, Any], observer: Observer, opener: OpenModel = open_model, hooks: Hooks = NO_HOOKS
) -> None:
    folder = RunFolder(path)
    with folder.reading() as database:
        if _is_complete(plan := _amended(database, changes), database):
            alone, cycle_count = plan.settings.train.alone, plan.settings.cycles
            further = f"use --model local:{path}" if alone else f"give --cycles above {cycle_count}"
            observer.note(f"{path} is finished. To extend it, {further}.")
            return
        if database.lacks_log() and plan.settings.guards.lost_log and not all(m.is_local for m in plan.models()):
            raise BadInput(
                f"{path}: {LOST_LOG} Copy the whole directory. To buy those replies again, outside the budget, "
                "add --set guards.lost_log=false."
            )
        check_inputs(plan)
        source = identify_run(path, database.plan())
        require_run_consent(source, plan, flatten(changes))
    folder.check_writable()
    with folder.locked():
        playable_game(plan.settings.game)
        plan.judge  # noqa: B018  Refuses now if the run's judge is not to be had.
        sampler, coach = _open(plan, observer, opener, hooks)
        check_inputs(plan, are_models_loaded=True)
        plan = add_inputs(plan, inspect_files(plan.settings) | inspect_models(plan))
        if coach:
            with folder.reading() as database:
                coach.restore_checkpoint(path, database)
        with folder.writing() as database:
            database.save_plan(plan)
            if is_own_run(source):
                mark_own_run(identify_run(path, plan))
            _carry_on(Cycles(plan, folder, database, sampler, observer, coach), hooks)


def _is_complete(plan: Plan, database: Database) -> bool:
    return database.status()[0] == "finished" and plan.settings.cycles == database.cycles_done()


def _open(plan: Plan, observer: Observer, opener: OpenModel, hooks: Hooks) -> tuple[Sampler, Coach | None]:
    if not plan.settings.train.stages:
        return Sampler(plan, observer, opener), None
    assert hooks.coach is not None
    coach = hooks.coach(plan, observer)

    def open_or_train(model: ModelSettings, settings: Settings, traffic: Traffic) -> Model:
        return coach.model if model == settings.model else opener(model, settings, traffic)

    return Sampler(plan, observer, open_or_train), coach


def _amended(database: Database, changes: Mapping[str, Any]) -> Plan:
    plan = database.plan()
    settings = amend(plan.settings, changes)
    old, new = dotted(plan.settings), dotted(settings)
    for key in sorted(key for key in old | new if old.get(key) != new.get(key)):
        # Until it has shaped a reply, a mistyped model name or a rejected option can still be put right.
        is_free = "model." in key and not database.is_shaped_by(key, new.get(key))
        if key == "predict":
            raise BadInput("A prediction is made before a run starts, and cannot be changed or added later.")
        if not (is_free or key == "cycles" or is_operational(key)):
            raise BadInput(
                f"'{key}' cannot change in mid-run, or the cycles would not be comparable. "
                "Start a new run; --bank carries this one's bank over."
            )
    if settings.cycles < database.cycles_done():
        raise BadInput(f"--cycles is the total, and this run has already played {database.cycles_done()}.")
    if settings.model.name != plan.settings.model.name:
        if plan.schooling or read_card(settings.model.name):
            raise BadInput("A trained model brings its own prompt and probe, so it cannot be swapped. Start a new run.")
        settings = settings.model_copy(update={"model": pinned_model(settings.model)})
    inputs, earlier_urls = plan.inputs, dict(plan.earlier_urls)
    if any(old.get(key) != new.get(key) for key in ("model.name", "critic.model.name")):
        inputs = {label: digest for label, digest in inputs.items() if not label.endswith(WEIGHTS_SUFFIX)}
    for key in ("model.base_url", "critic.model.base_url"):
        if key in old and old[key] != new.get(key) and database.totals()[0]:
            earlier_urls[key] = [*earlier_urls.get(key, ()), old[key]]
    return plan.model_copy(update={"settings": settings, "inputs": inputs, "earlier_urls": earlier_urls})


def _carry_on(cycles: Cycles, hooks: Hooks) -> None:
    database, settings = cycles.database, cycles.plan.settings

    async def run() -> None:
        try:
            await cycles.run()
        finally:
            await cycles.sampler.close()
            if cycles.coach:
                cycles.coach.close()

    cycles.observer.started(cycles.folder.path, cycles.plan, database.cycles_done())
    if settings.model.temperature == 0 and votes_needed([], settings.vote) > 1:
        cycles.observer.note("At temperature 0 the votes are copies of each other; --set vote.k=1 saves the requests.")
    try:
        database.set_status("running")
        cycles.folder.write_settings(cycles.plan)
        record_run_consent(cycles.folder.path, cycles.plan)
        hooks.began()
        cycles.sampler.record_in(database)
        if cycles.coach:
            cycles.coach.attach(cycles.folder.path, database)
        run_to_end(run())
    except BaseException as error:
        if isinstance(error, BudgetReached):
            _add_cost_to_finish(error, cycles)
        reason = str(error) if isinstance(error, CotloopError | OSError | sqlite3.Error) else repr(error)
        # On a full disk even this fails; the free lock then shows that the run has stopped.
        with suppress(sqlite3.Error):
            database.set_status("stopped", "Interrupted." if isinstance(error, KeyboardInterrupt) else reason)
        # The reason for stopping matters more than a report that cannot be written either.
        with suppress(CotloopError, OSError):
            hooks.report(cycles.folder.path)
        raise
    database.set_status("finished")


def _add_cost_to_finish(error: BudgetReached, cycles: Cycles) -> None:
    """Multiply the mean cost so far by the requests that remain, or use the dry run's cost if nothing was billed."""
    from cotloop.loop.estimate import estimate  # Imports the price list.

    planned, (request_count, _) = estimate(cycles.plan)["total"], cycles.database.totals()
    spent_usd, remaining_count = cycles.database.spent().usd, planned.requests - request_count
    remaining_usd = remaining_count * spent_usd / request_count if spent_usd else planned.cost_usd
    if remaining_usd and remaining_count > 0:
        error.add_note(
            f"Finishing this run would take about {remaining_count:,} more requests and {dollars(remaining_usd)} more."
        )
