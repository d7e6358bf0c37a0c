"""The `study` command."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

import cotloop
from cotloop.cli import options
from cotloop.cli.console import tell
from cotloop.cli.progress import watching
from cotloop.cli.summary import show_study
from cotloop.errors import BadInput
from cotloop.settings.predictions import Prediction


def study(
    name: Annotated[str, typer.Argument(help="See `cotloop list studies`.")],
    quick: Annotated[bool, typer.Option("--quick", help="A minute or two, to see it run.")] = False,
    full: Annotated[bool, typer.Option("--full", help="At the published scale.")] = False,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    seeds: Annotated[int | None, typer.Option(help="How many seeds.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Run just the cells whose names hold this. Repeat for more.")
    ] = None,
    budget: options.Budget = None,
    predict: options.Predictions = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A study already there is carried on.")] = None,
    assignments: options.Assignments = None,
    as_json: options.Json = False,
) -> None:
    """Rerun a published experiment, or make a failure happen on purpose."""
    if quick and full:
        raise BadInput("Give --quick or --full, not both.")
    with watching() as observer:
        report = cotloop.study(
            name,
            options.overrides(assignments, base_url, model=model, budget=budget),
            scale="quick" if quick else "full" if full else None,
            seeds=seeds,
            only=only or (),
            predict=predict or (),
            out=out,
            observer=observer,
            ask=_ask if sys.stdin.isatty() and sys.stderr.isatty() else None,
        )
    show_study(report, as_json=as_json)


def _ask(measure: str, measures: Mapping[str, bool]) -> list[str]:
    kind = "a percentage" if measures[measure] else "a number"
    while True:
        tell(f"Predict first. What will '{measure}' be? Give {kind}, or just Enter to skip.", "bold")
        if not (typed := sys.stdin.readline().strip()):
            return []
        text = measure + "=" * (typed[0] not in "=<>") + typed + "%" * (measures[measure] and _is_points(typed))
        try:
            Prediction.read(text, measures)
        except BadInput as error:
            tell(str(error), "red")
        else:
            return [text]


def _is_points(typed: str) -> bool:
    """Asked for a percentage, a person may leave out the sign. One who types 0.4 means 40%."""
    return "%" not in typed and not typed.lstrip("=<> ").startswith(("0.", "."))
