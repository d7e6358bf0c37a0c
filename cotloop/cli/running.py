"""Commands that start and continue runs."""

from pathlib import Path
from typing import Annotated

import typer

import cotloop
from cotloop import api
from cotloop.cli import options
from cotloop.cli.console import tell
from cotloop.cli.estimating import show_estimate, warn_of_cost
from cotloop.cli.progress import watching
from cotloop.cli.summary import show_closing, show_comparison, show_study
from cotloop.errors import BadInput
from cotloop.files import write_text
from cotloop.settings import load_settings, settings_toml
from cotloop.store.folder import SEEDS, STUDY, fresh_path


def run(
    file: options.SettingsFile = None,
    game: options.Game = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    opponents: options.Opponents = None,
    recipe: options.Recipe = None,
    cycles: options.Cycles = None,
    games: options.Games = None,
    seed: options.Seed = None,
    seeds: options.Seeds = None,
    bank: Annotated[Path | None, typer.Option(metavar="DIR", help="Start with the bank of this run.")] = None,
    budget: options.Budget = None,
    concurrency: options.Concurrency = None,
    train: Annotated[str | None, typer.Option(help="Also update the weights every few cycles: sft,grpo.")] = None,
    predict: options.Predictions = None,
    out: options.Out = None,
    assignments: options.Assignments = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate requests and dollars; send nothing.")] = False,
) -> None:
    """Play, judge and learn, cycle after cycle."""
    flags: dict[str, object]
    flags = {"game": game, "model": model, "opponents": opponents, "recipe": recipe, "cycles": cycles, "games": games}
    flags |= {"seed": seed, "budget": budget, "concurrency": concurrency, "bank.start_from": bank and str(bank)}
    flags |= {"train.stages": train, "predict": predict}
    settings = load_settings(file, options.overrides(assignments, base_url, **flags))
    repeats = None if seeds is None else options.parse_seeds(seeds, settings.seed)
    if dry_run:
        show_estimate(settings, len(repeats or [seed]))
        return
    if not settings.model.is_local:
        warn_of_cost(settings, len(repeats or [seed]))
    if repeats is None:
        with watching() as observer:
            found = api.run(settings, out=out, observer=observer)
        show_closing(found)
    else:
        out = out or fresh_path(settings.recipe)
        with watching(out) as observer:
            comparison = api.run_seeds(settings, repeats, out=out, observer=observer)
        show_comparison(comparison, out)


def resume(
    folder: options.Run,
    cycles: options.Cycles = None,
    budget: options.Budget = None,
    concurrency: options.Concurrency = None,
    assignments: options.Assignments = None,
) -> None:
    """Continue a stopped run or study, or extend one with a higher --cycles."""
    changes = options.overrides(assignments, cycles=cycles, budget=budget, concurrency=concurrency)
    if (folder / STUDY).is_file():
        with watching() as observer:
            report = cotloop.resume_study(folder, changes, observer=observer)
        show_study(report)
    elif (folder / SEEDS).is_file():
        with watching(folder) as observer:
            comparison = api.resume_seeds(folder, changes, observer=observer)
        show_comparison(comparison, folder)
    else:
        with watching() as observer:
            found = api.resume(folder, changes, observer=observer)
        show_closing(found)


def init(
    file: Annotated[Path, typer.Argument(help="Never overwritten.")] = Path("cotloop.toml"),
    recipe: options.Recipe = None,
) -> None:
    """Write every setting as commented TOML."""
    text = settings_toml(load_settings(None, options.overrides(None, recipe=recipe)), only_changes=True)
    if file.exists() or file.is_symlink():
        raise BadInput(f"{file} already exists. Name another file.")
    try:
        write_text(file, text)
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}.") from None
    tell(f"Wrote {file}. Edit it, then: cotloop run {file}")
