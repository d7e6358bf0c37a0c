"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer

from cotloop import api
from cotloop.cli import options
from cotloop.cli.progress import watching
from cotloop.cli.summary import show_closing, show_comparison
from cotloop.store.folder import fresh_path


def train(
    stages: Annotated[str, typer.Argument(metavar="STAGES", help="sft, dpo, grpo or ppo; or a chain, like sft,grpo.")],
    file: options.SettingsFile = None,
    source: Annotated[Path | None, typer.Option("--from", metavar="DIR", help="Learn from this run's traces.")] = None,
    teacher: Annotated[str | None, typer.Option(help="judge: learn from answers that the solver writes.")] = None,
    game: options.Game = None,
    model: options.Model = None,
    opponents: options.Opponents = None,
    minutes: Annotated[float | None, typer.Option(help="Time for all the stages.")] = None,
    steps: Annotated[
        int | None, typer.Option(help="Most steps in each stage. Default: 300, with no --minutes.")
    ] = None,
    preset: options.Preset = None,
    seed: options.Seed = None,
    seeds: options.Seeds = None,
    predict: options.Predictions = None,
    out: options.Out = None,
    assignments: options.Assignments = None,
) -> None:
    """Train a local model's weights, and measure it on held-out positions with no bank."""
    own = {"source": source and str(source), "teacher": teacher, "minutes": minutes, "steps": steps, "preset": preset}
    flags = {"game": game, "model": model, "opponents": opponents, "seed": seed, "predict": predict}
    given = options.overrides(assignments, None, **flags, **{f"train.{name}": value for name, value in own.items()})
    if seeds is None:
        with watching() as observer:
            found = api.train(stages, given, file=file, out=out, observer=observer)
        show_closing(found)
        return
    settings = api.load_training_settings(stages, given, file=file)
    repeats, out = options.parse_seeds(seeds, settings.seed), out or fresh_path("-".join(settings.train.stages))
    with watching(out) as observer:
        comparison = api.run_seeds(settings, repeats, out=out, observer=observer)
    show_comparison(comparison, out)
