"""Flags that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from cotloop.errors import BadInput
from cotloop.settings import flatten, parse_assignments
from cotloop.settings.schema import MOST_SEEDS

Game = Annotated[str | None, typer.Option(help="See `cotloop list games`; or FILE.py:Class. Default: tictactoe.")]
Model = Annotated[
    str | None, typer.Option(help="local:HUB_ID_OR_FOLDER, openai:NAME, anthropic:NAME or compatible:NAME.")
]
BaseUrl = Annotated[str | None, typer.Option(help="Where a compatible: model is served.")]
Opponents = Annotated[list[str] | None, typer.Option("--opponent", help="A preset's name or path. Repeat for more.")]
Recipe = Annotated[str | None, typer.Option(help="default, wins or paper.")]
Cycles = Annotated[int | None, typer.Option(help="Cycles in all.")]
Games = Annotated[
    int | None, typer.Option(help="Games against each opponent, or attempts at each variant, in a cycle.")
]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same run.")]
Seeds = Annotated[str | None, typer.Option(help="Repeat and compare: a count (3) or a list (1,5,9).")]
Preset = Annotated[str | None, typer.Option(help="laptop (the default) or gpu.")]
Budget = Annotated[float | None, typer.Option(help="Hard cap on dollars in all, resumes included. At first: 5.")]
Concurrency = Annotated[int | None, typer.Option(help="Most hosted requests in flight.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting; `cotloop init` lists them.")
]
Predictions = Annotated[
    list[str] | None, typer.Option("--predict", metavar="MEASURE=VALUE", help="What you expect, such as probe=70%.")
]
Bank = Annotated[Path | None, typer.Option(metavar="DIR", help="Use the bank of this run.")]
SettingsFile = Annotated[Path | None, typer.Argument(metavar="[SETTINGS.toml]", help="Flags override it.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Default: a new folder under runs/.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that are in the way.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Run = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")]


def overrides(assignments: list[str] | None, base_url: str | None = None, **flags: Any) -> dict[str, Any]:
    given = {name: value for name, value in (flags | {"model.base_url": base_url}).items() if value not in (None, [])}
    return flatten(given) | flatten(parse_assignments(assignments or ()))


def parse_seeds(text: str, first: int) -> list[int]:
    if not re.fullmatch(r"\s*\d{1,18}(\s*,\s*\d{1,18})*\s*", text):
        raise BadInput(f"--seeds takes a count, like 3, or a list, like 1,5,9; not '{text}'.")
    numbers = [int(number) for number in text.split(",")]
    if len(numbers) == 1 and not 2 <= numbers[0] <= MOST_SEEDS:
        raise BadInput(f"--seeds takes a count from 2 to {MOST_SEEDS}. For one run, use --seed.")
    return numbers if len(numbers) > 1 else list(range(first, first + numbers[0]))
