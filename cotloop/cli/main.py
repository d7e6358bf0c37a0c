"""The commands, and the one place where a failure becomes a message and an exit status."""

import inspect
import io
import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from cotloop.errors import CotloopError

INTERRUPTED = 130
_COMMANDS = {
    "run": ("running:run", "Play, judge and learn, cycle after cycle."),
    "resume": ("running:resume", "Continue a stopped run or study, or extend a run."),
    "train": ("training:train", "Train a local model's weights."),
    "doctor": ("doctor:diagnose", "Check that a local model samples and trains on this machine."),
    "study": ("studying:study", "Rerun a published experiment, or make a failure happen."),
    "init": ("running:init", "Write every setting as commented TOML."),
    "report": ("reporting:report", "Print a run's findings and write report.html."),
    "compare": ("reporting:compare", "Set runs side by side."),
    "export": ("reporting:export", "Write a run's tables, training data or charts."),
    "eval": ("evaluating:evaluate", "Measure a model, and teach it nothing."),
    "play": ("playing:play", "Play against the model."),
    "judge": ("judging:judge", "Grade positions and replies."),
    "check": ("judging:check", "Check a game of your own."),
    "list": ("listing:list_things", "List games, opponents, prompts, studies or runs."),
}
_STYLE: dict[str, Any] = {"add_completion": False, "pretty_exceptions_enable": False, "rich_markup_mode": None}


class _LoadingOnUse(TyperGroup):
    """Until a command is chosen it is only a line of help, so none pays for another's imports."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in _COMMANDS:
            alone = typer.Typer(**_STYLE)
            alone.command(args[0])(_explained(resolve_name(f"cotloop.cli.{_COMMANDS[args[0]][0]}")))
            command = self.commands[args[0]] = typer.main.get_command(alone)
            _check_repeated_options(command, args[1:])
        return super().resolve_command(ctx, args)


app = typer.Typer(cls=_LoadingOnUse, no_args_is_help=True, **_STYLE)


def _explained(command: Callable[..., None]) -> Callable[..., None]:
    from cotloop.cli.console import tell
    from cotloop.cli.trusting import TRUST_PARAMETER, choose_policy
    from cotloop.consent import using_policy

    @wraps(command)
    def explained(*, trust: bool, **arguments: Any) -> None:
        try:
            with using_policy(choose_policy(trust=trust, is_dry_run=arguments.get("dry_run", False))):
                command(**arguments)
        except BrokenPipeError:
            raise  # A reader such as `head` has had enough; typer leaves quietly.
        except (CotloopError, OSError, KeyboardInterrupt) as error:
            if interrupted := isinstance(error, KeyboardInterrupt):
                _exit_on_next_interrupt()
            tell("Interrupted." if interrupted else str(error), "red")
            for note in getattr(error, "__notes__", ()):
                tell(note)
            raise typer.Exit(INTERRUPTED if interrupted else getattr(error, "exit_status", 1)) from None

    signature = inspect.signature(command)
    parameters = [*signature.parameters.values(), TRUST_PARAMETER]
    explained.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    explained.__annotations__ = command.__annotations__ | {"trust": TRUST_PARAMETER.annotation}
    return explained


def _check_repeated_options(command: Any, arguments: list[str]) -> None:
    """The parser would keep the last value, and drop the others without a word."""
    options = [
        parameter for parameter in command.params if parameter.param_type_name == "option" and not parameter.is_flag
    ]
    by_flag = {flag: option for option in options for flag in option.opts}
    values: dict[str, str] = {}
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, value = argument.partition("=")
        if option := by_flag.get(flag):
            value = value if equals else next(remaining, "")
            if not option.multiple and values.setdefault(option.name, value) != value:
                raise typer.BadParameter(
                    f"it is given twice, as {values[option.name]!r} and {value!r}", param_hint=flag
                )


def _exit_on_next_interrupt() -> None:
    """Past this point nothing would catch a KeyboardInterrupt. Only `main` owns the process's signal handlers."""
    if callable(signal.getsignal(signal.SIGTERM)):
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cotloop {version('cotloop')}")
        raise typer.Exit


@app.callback()
def _cotloop(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Make a language model better at games from its own reasoning, and see whether it really improved."""


for _name, (_, _summary) in _COMMANDS.items():
    app.command(_name, help=_summary)(lambda: None)


def main() -> None:
    # A model may write characters that this terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # A scheduler's polite stop gets the same care as Ctrl-C, unless this process was started deaf to that.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    app(prog_name="cotloop")
