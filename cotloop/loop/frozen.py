"""A model and a bank outside a run, for `eval` and `play`: nothing is learnt, and nothing is written."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

from cotloop.bank import Bank
from cotloop.consent import require_consent
from cotloop.games import GameSpec, load_game
from cotloop.loop.episode import make_learner
from cotloop.loop.observer import Observer
from cotloop.loop.sampler import Sampler
from cotloop.loop.sources import inherit
from cotloop.players.model import ModelPlayer
from cotloop.settings import dotted, flatten, load_settings, settings_over
from cotloop.settings.card import read_card
from cotloop.settings.effects import list_effects, select_effects
from cotloop.settings.loading import drop_stale_price, is_preset_file
from cotloop.store.database import Database
from cotloop.store.folder import RunFolder
from cotloop.store.plan import Plan
from cotloop.store.planning import make_plan, resolve_opponents
from cotloop.store.run_consent import identify_run, is_own_run


def frozen_plan(bank: str | Path | None, overrides: Mapping[str, Any]) -> tuple[Plan, Plan | None]:
    """And the plan of the bank's run, whose settings are then the defaults: its prompt, its model and its probe."""
    given = flatten(overrides) | {"critic.enabled": False}
    if bank is None:
        settings = load_settings(None, given)
        card = read_card(settings.model.name)
        return make_plan(settings, learnt_on=_if_akin(card.history[-1].game, settings.game) if card else None), None
    with RunFolder(Path(bank)).reading() as database:
        theirs = database.plan()
    # A budget agreed for a whole run is not consent to spend as much again.
    dropped: tuple[str, ...] = ("budget", "requests", "predict", "train.", "critic.", "judge.stockfish")
    dropped += ("model.",) * (given.get("model.name") not in (None, theirs.settings.model.name))
    inherited = {key: value for key, value in dotted(theirs.settings).items() if not key.startswith(dropped)}
    if "model.name" in inherited and read_card(f"local:{bank}"):
        inherited |= {"model.name": f"local:{Path(bank).resolve()}", "model.random_weights": None}
    settings = settings_over({}, drop_stale_price(inherited, given) | given | {"bank.start_from": str(bank)})
    effects = list_effects(settings, resolve_opponents(settings, theirs), theirs.templates)
    source = identify_run(Path(bank), theirs)
    received_keys = set() if is_own_run(source) else {"opponents", *(inherited.keys() - given.keys())}
    if any(is_preset_file(name) and name not in theirs.settings.opponents for name in settings.opponents):
        received_keys.add("opponents")
    require_consent(source, select_effects(effects, received_keys))
    theirs.check_same_rules(settings.game, bank)
    plan = make_plan(settings, theirs, learnt_on=_if_akin(theirs.settings.game, settings.game))
    return plan, theirs


@asynccontextmanager
async def frozen_learner(plan: Plan, observer: Observer) -> AsyncIterator[tuple[ModelPlayer, Sampler, Database]]:
    _, inheritance = inherit(plan, observer)
    sampler = Sampler(plan, observer)
    with closing(Database.create(None, plan, inheritance)) as database:
        sampler.record_in(database)
        try:
            bank = Bank(plan.game, plan.settings.bank, plan.barred, inheritance.traces)
            yield make_learner(plan, sampler, bank), sampler, database
        finally:
            await sampler.close()


def _if_akin(learnt_on: str, game: str) -> str | None:
    """The game that was learnt on, if it is other variants of the same built-in puzzle."""
    theirs = GameSpec.read(learnt_on)
    akin = theirs.is_built_in and theirs.name == GameSpec.read(game).name and load_game(game).is_puzzle
    return learnt_on if akin else None
