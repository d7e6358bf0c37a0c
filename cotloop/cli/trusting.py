"""Asking for consent at a terminal, or taking it from `--trust`."""

import sys
from inspect import Parameter
from typing import Annotated

import typer

from cotloop.cli.console import tell
from cotloop.consent import ConsentPolicy

_Trust = Annotated[bool, typer.Option("--trust", help="Agree to what a settings file or run folder would do.")]
TRUST_PARAMETER = Parameter("trust", Parameter.KEYWORD_ONLY, default=False, annotation=_Trust)


def choose_policy(*, trust: bool, is_dry_run: bool) -> ConsentPolicy:
    return ConsentPolicy(_accept_effects if trust else _ask_at_terminal, is_dry_run)


def _accept_effects(question: str) -> bool:
    tell(f"{question}\nAccepted by --trust.")
    return True


def _ask_at_terminal(question: str) -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    tell(f"{question}\nAllow this, now and later? [y/N]", "yellow")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
