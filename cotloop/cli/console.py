"""Results go to standard output and messages to standard error, always as plain text and never as markup."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cotloop.text import printable

PIPED_WIDTH = 160


class _MessageConsole(Console):
    def on_broken_pipe(self) -> None:
        """A reader of the messages that leaves, such as `head`, must not stop a run."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def console(*, stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return (_MessageConsole if stderr else Console)(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else PIPED_WIDTH
    )


def show(text: str = "", style: str = "") -> None:
    out = console()
    out.print(Text(printable(text), style), soft_wrap=not out.is_terminal)


def show_command(command: str, remark: str) -> None:
    """Never wrapped, so that it can be copied."""
    console().print(Text.assemble("  ", printable(command), (f"  # {remark}", "dim")), soft_wrap=True)


def tell(text: str, style: str = "") -> None:
    console(stderr=True).print(Text(printable(text), style), soft_wrap=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def show_table(columns: Sequence[str], rows: Sequence[Sequence[str]], *, numeric: bool = True) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(columns):
        table.add_column(Text(printable(name)), justify="right" if numeric and index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console().print(table)
