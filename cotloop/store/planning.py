"""Making a plan: reading presets and templates, choosing the judge and the probe, and meeting faults early."""

import platform
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from random import Random

from cotloop.conformance import check_conformance, check_observability
from cotloop.errors import BadInput
from cotloop.files import PROMPTS, pinned_attribute, read_text, user_path
from cotloop.fingerprints import fingerprint_text
from cotloop.games import Game, GameSpec, load_game
from cotloop.games.catalogue import reload_game
from cotloop.judge import Judge, judge_for
from cotloop.prompting.templates import Example
from cotloop.settings import ModelSettings, Opponent, Settings, flatten, load_opponent
from cotloop.settings.card import CARD, Schooling, read_card
from cotloop.settings.predictions import RUN_MEASURES, Prediction
from cotloop.store.folder import DATABASE, RunFolder
from cotloop.store.inputs import add_inputs, inspect_files
from cotloop.store.plan import GameFacts, Plan, get_opponent_label
from cotloop.text import encodable

_PACKAGES = ("cotloop", "torch", "transformers", "peft", "openai", "anthropic", "genai-prices", "chess", "bitbully")


def make_plan(settings: Settings, earlier: Plan | None = None, *, learnt_on: str | None = None) -> Plan:
    """Templates and presets that an `earlier` plan holds are taken from it, since their files may have moved.

    With `learnt_on`, the probe is that game's, so that it stays the same whichever variants are now played.
    """
    settings = settings.model_copy(update={"game": str(GameSpec.read(settings.game).pinned())})
    game = playable_game(settings.game)
    judge = judge_for(game, settings.judge)
    opponents = {} if game.is_puzzle else _check_opponents(resolve_opponents(settings, earlier), judge)
    speakers = [opponent for opponent in opponents.values() if opponent.kind == "model"]
    names = [settings.prompt.template, *(opponent.prompt for opponent in speakers)]
    names += [settings.critic.template] if settings.critic.enabled else []
    templates = {name: (earlier and earlier.templates.get(name)) or read_text(PROMPTS.path(name)) for name in names}
    card, model, train = read_card(settings.model.name), pinned_model(settings.model), settings.train
    schooling = card.history if card else ()
    held_out: Sequence[str] = ()
    if settings.probe.enabled:
        same_probe = earlier and earlier.held_out and earlier.settings.probe == settings.probe
        held_out = (
            earlier.held_out
            if earlier and same_probe
            else load_game(learnt_on or settings.game).held_out(judge, settings.probe)
        )
        held_out = [key for key in held_out if all(_spared(past, settings.game, key) for past in schooling)]
    reward = train.reward.model_copy(update={"custom": tuple(map(pinned_attribute, train.reward.custom))})
    data, bank = (name and str(user_path(name).resolve()) for name in (train.data, settings.bank.start_from))
    resolved = {
        "model": model,
        "critic": settings.critic.model_copy(
            update={"model": settings.critic.model and pinned_model(settings.critic.model)}
        ),
        "train": train.model_copy(update={"reward": reward, "data": data}),
        "bank": settings.bank.model_copy(update={"start_from": bank}),
        "probe": settings.probe.model_copy(update={"enabled": bool(held_out)}),
    }
    plan = Plan(
        settings=settings.model_copy(update=resolved),
        planned_cycles=settings.cycles,
        opponents=opponents,
        templates=templates,
        held_out=tuple(held_out),
        judge_name=judge.name,
        exact=judge.exact,
        versions=get_package_versions(_PACKAGES),
        stored_facts=GameFacts.of(game),
        schooling=schooling,
    )
    _check_storable(plan)
    _try_templates(plan, speakers)
    _check_measurable(plan)
    return add_inputs(plan, inspect_files(plan.settings))


def playable_game(spec: str) -> Game:
    game = reload_game(spec)
    try:
        game.check_playable()
    except ValueError as error:
        raise BadInput(f"Cannot play {spec}: {error}.") from error
    if not GameSpec.read(spec).is_built_in:
        check_conformance(game, playouts=3)
    return game


def shows_examples(plan: Plan) -> bool:
    start, prompter = plan.game.draw_start(plan.game.variants[0], Random(0)), plan.prompter()
    return prompter.prompt(start, [Example(start.describe(), "", start.legal_moves[0])]) != prompter.prompt(start)


def resolve_opponents(settings: Settings, earlier: Plan | None) -> dict[str, Opponent]:
    """Return the presets by label, taken from an `earlier` plan where it holds them. No code is run."""
    opponents = {}
    for name in settings.opponents:
        label = get_opponent_label(name)
        if label in opponents:
            raise BadInput(f"Two opponents are called '{label}'. To play more games against one, raise --games.")
        known = earlier.opponents.get(label) if earlier and name in (label, *earlier.settings.opponents) else None
        opponents[label] = known or load_opponent(name, settings.model)
    return opponents


def _check_opponents(opponents: dict[str, Opponent], judge: Judge) -> dict[str, Opponent]:
    for label, opponent in opponents.items():
        judge.game.check_depth(opponent.depth, f"The depth of opponent '{label}'")
        if opponent.kind == "engine":
            judge.engine.check(opponent)
    return {
        label: opponent.model_copy(update={"model": opponent.model and pinned_model(opponent.model)})
        for label, opponent in opponents.items()
    }


def _spared(past: Schooling, spec: str, key: str) -> bool:
    """Whether a position of the game `spec` was kept out of some earlier training."""
    past_spec, current_spec, game = GameSpec.read(past.game), GameSpec.read(spec), load_game(spec)
    is_same_game = (
        past_spec.family == current_spec.family
        or past.rules_fingerprint == fingerprint_text(game.rules)
        or past_spec.name.rpartition(":")[0] == current_spec.name.rpartition(":")[0] != ""
    )
    if not is_same_game or key in past.held_out:
        return True
    state = game.position(key)
    return past_spec.is_built_in and not load_game(past.game).covers(state) and state.unit() not in past.extra_units


def check_training_finished(directory: Path) -> None:
    """An unfinished run's weights are those of its last whole stage, and must not pass for its result."""
    if (directory / DATABASE).is_file() and (directory / CARD).is_file():
        with RunFolder(directory).reading() as database:
            if database.status()[0] != "finished":
                raise BadInput(
                    f"The training in {directory} has not finished, so its weights are those of an earlier stage. "
                    f"Finish it with: cotloop resume {directory}"
                )


def pinned_model(model: ModelSettings) -> ModelSettings:
    """With a model's folder made absolute, so that the run resumes from anywhere."""
    folder = user_path(model.model_id)
    if model.is_local and model.model_id.startswith((".", "/", "~")) and not folder.is_dir():
        raise BadInput(f"There is no model folder at {folder}.")
    if model.is_local and (folder / DATABASE).is_file() and not (folder / CARD).is_file():
        raise BadInput(f"The run in {folder} holds no trained weights. For its bank, use --bank.")
    if model.is_local:
        check_training_finished(folder)
    return (
        model.model_copy(update={"name": f"local:{folder.resolve()}"}) if model.is_local and folder.is_dir() else model
    )


def _check_storable(plan: Plan) -> None:
    for key, value in flatten(plan.model_dump(include={"settings", "opponents"})).items():
        for text in value if isinstance(value, tuple) else [value]:
            if isinstance(text, str) and encodable(text) != text:
                name = key.removeprefix("settings.")
                raise BadInput(f"Setting '{name}' is not UTF-8, so it cannot be stored: {text!a}. Rename the file.")


def _check_measurable(plan: Plan) -> None:
    for text in plan.settings.predict:
        measure = Prediction.read(text, RUN_MEASURES).measure
        if measure in ("probe", "greedy") and not plan.held_out:
            raise BadInput(f"This run holds nothing out, so '{text}' could never be measured.")
        if measure == "greedy" and not plan.settings.train.stages:
            raise BadInput(f"Only a run that trains has a greedy figure, so '{text}' could never be measured.")


def _try_templates(plan: Plan, speakers: list[Opponent]) -> None:
    """Meet a broken template now, not after the first cycle has been paid for."""
    start = plan.game.draw_start(plan.game.variants[0], Random(0))
    move = start.legal_moves[0]
    prompt = plan.settings.prompt
    if (prompt.choices == "all" and not start.nameable_moves()) or (
        prompt.answer == "board" and not start.board_text()
    ):
        wanted = "prompt.answer=board" if prompt.answer == "board" else "prompt.choices=all"
        raise BadInput(f"{plan.settings.game} does not offer {wanted}.")
    for prompter in (plan.prompter(), *map(plan.prompter, speakers)):
        prompter.prompt(start, [Example(start.describe(), "Reasoning.", move)])
        after = start.after(move)
        if start.describe() != after.describe() and prompter.prompt(start).text == prompter.prompt(after).text:
            raise BadInput(f"The prompt template '{prompter.settings.template}' never shows {{{{ position }}}}.")
    if not GameSpec.read(plan.settings.game).is_built_in:
        check_observability(plan.judge, lambda state: plan.prompter().prompt(state).text)
    if plan.settings.critic.enabled:
        plan.critic_prompter().prompt(start, "Reasoning.", move)


def get_package_versions(packages: Sequence[str]) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in packages:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue
    return versions
