"""The `list` command."""

import re
from collections.abc import Callable
from typing import Annotated

import typer

from cotloop.cli.console import show_table, tell
from cotloop.errors import CotloopError, unknown_name
from cotloop.files import OPPONENTS, PROMPTS, read_text
from cotloop.games import game_summaries
from cotloop.settings import load_opponent
from cotloop.studies.catalogue import STUDIES


def _describe_prompt(name: str) -> str:
    comment = re.match(r"\{#\s*(.*?)\s*-?#\}", read_text(PROMPTS.path(name)))
    return comment[1] if comment else ""


def _runs() -> dict[str, str]:
    from cotloop.store.folder import RUNS, STUDY, RunFolder, find_runs

    def described(folder: RunFolder) -> str:
        try:
            with folder.reading() as database:
                settings, status = database.plan().settings, folder.status(database)[0]
                return f"{status}, {database.cycles_done()} of {settings.cycles} cycles, {settings.model.name}"
        except CotloopError as error:
            return str(error)

    studies = {found.parent: "a study" for found in RUNS.glob(f"*/{STUDY}")}
    runs = {path: described(RunFolder(path)) for path in find_runs(RUNS) if path.parent not in studies}
    return {str(path): about for path, about in sorted((studies | runs).items())}


_LISTS: dict[str, Callable[[], dict[str, str]]] = {
    "games": game_summaries,
    "opponents": lambda: {name: load_opponent(name).description for name in OPPONENTS.names()},
    "prompts": lambda: {name: _describe_prompt(name) for name in PROMPTS.names()},
    "studies": lambda: {name: study.summary for name, study in STUDIES.items()},
    "runs": _runs,
}


def list_things(kind: Annotated[str, typer.Argument(help="games, opponents, prompts, studies or runs.")]) -> None:
    """List what can be named in other commands."""
    if kind not in _LISTS:
        raise unknown_name("list", kind, _LISTS)
    if entries := _LISTS[kind]():
        show_table(["name", "about"], list(entries.items()), numeric=False)
    else:
        tell("There is no run in ./runs. Any other folder can be named by its path.")
