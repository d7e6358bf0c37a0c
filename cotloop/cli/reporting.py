"""Commands that read runs."""

import os
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

import cotloop
from cotloop import api
from cotloop.cli import options
from cotloop.cli.console import show, show_json, tell
from cotloop.cli.progress import watching
from cotloop.cli.summary import show_comparison, show_sections, show_study, show_verdict
from cotloop.errors import BadInput
from cotloop.store.folder import REPORT, STUDY, expand_runs, fresh_path
from cotloop.text import counted


def report(
    folder: options.Run,
    as_json: options.Json = False,
    open_page: Annotated[bool, typer.Option("--open", help="Open report.html in a browser.")] = False,
) -> None:
    """Print a run's findings and write report.html. The run may still be going."""
    from cotloop.report.sections import sections

    wants_page = open_page or not as_json
    if wants_page and folder.is_dir() and not os.access(folder, os.W_OK):
        tell(f"{folder} is read-only, so {REPORT} is left as it is.")
        wants_page = False
    if (folder / STUDY).is_file():
        study = cotloop.study_report(folder)
        if wants_page:
            study.write_page()
        show_study(study, as_json=as_json)
    elif as_json:
        show_json((api.write_report(folder) if wants_page else api.findings(folder)).as_json())
    else:
        found = api.write_report(folder) if wants_page else api.findings(folder)
        show_verdict(found)
        show_sections(sections(found).values())
        show()
        show(f"Report: {folder / REPORT}")
    if open_page and not webbrowser.open((folder / REPORT).resolve().as_uri()):
        tell(f"No browser was found. Open {folder / REPORT} yourself.")


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR DIR...", help="Runs, or folders made by --seeds.")],
    as_json: options.Json = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the page and charts. Default: under runs/.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare runs, pooling those that differ only in seed."""
    runs = expand_runs(folders)
    if len(runs) < 2:
        raise BadInput("Name two or more runs. For one, use `cotloop report`.")
    out = out or (None if as_json else fresh_path("compare"))
    comparison = api.compare(runs, out=out, overwrite=overwrite)
    if as_json:
        show_json(comparison.as_json())
    else:
        show_comparison(comparison, out)


def export(
    folder: options.Run,
    format: Annotated[
        str,
        typer.Option(
            help="turns, cycles, looks, bank, episodes, probes, samples, steps, sft, dpo, pgn, charts, merged."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .jsonl, .csv or .parquet file, or a folder. Default: print."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a run's tables, training data or charts."""
    from cotloop.report.export import FOLDERS, write_stream

    if makes_folder := format in FOLDERS:
        output = output or folder / format
    if output is None:
        if not write_stream(folder, format, sys.stdout):
            tell(f"This run has no rows of {format}.")
    else:
        with watching() as observer:
            written = api.export(folder, format, output, observer=observer, overwrite=overwrite)
        tell(f"Wrote {counted(written, 'file' if makes_folder else 'game' if format == 'pgn' else 'row')} to {output}")
