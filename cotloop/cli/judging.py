"""Commands that need no model: `judge` and `check`."""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from math import isfinite
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from cotloop import api
from cotloop.cli import options
from cotloop.cli.console import show
from cotloop.errors import BadInput
from cotloop.files import MEGABYTE
from cotloop.games import load_game
from cotloop.judge import Judge, ending_engines, judge_for
from cotloop.loop.judge_lines import judge_record
from cotloop.settings import load_settings
from cotloop.settings.schema import DEFAULT_GAME

LONGEST_LINE = 16 * MEGABYTE


@ending_engines()
def judge(
    file: Annotated[Path | None, typer.Argument(help="JSON Lines. Default: standard input.")] = None,
    game: options.Game = None,
    assignments: options.Assignments = None,
) -> None:
    """Grade positions and replies, given as lines like {"moves": ["a1"], "reply": "Move: b2"}."""
    settings = load_settings(None, options.overrides(assignments, game=game))
    referee = judge_for(load_game(settings.game), settings.judge)
    piped = file is None or str(file) == "-"
    try:
        source = nullcontext(sys.stdin.buffer) if file is None or piped else file.open("rb")
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from None
    bad = 0
    with source as lines:
        for number, line in enumerate(_bounded(lines), 1):
            try:
                judged = _judge_line(referee, line)
            except BadInput as error:
                bad, judged = bad + 1, {"error": f"line {number}: {error}", "line": number}
            if judged is not None:
                print(json.dumps(judged), flush=piped)
    if bad:
        raise BadInput(f'{bad} of the lines could not be judged; each has an "error" in the output.')


def check(game: options.Game = None) -> None:
    """Check that a game, such as FILE.py:Class, keeps the promises that cotloop relies on."""
    show(f"Passed, on {api.check_game(game or DEFAULT_GAME):,} positions.")


def _bounded(stream: BinaryIO) -> Iterator[bytes]:
    """The rest of a line that is too long is passed over, and never held."""
    while line := stream.readline(LONGEST_LINE + 1):
        yield line
        while len(line) > LONGEST_LINE and not line.endswith(b"\n"):
            line = stream.readline(LONGEST_LINE + 1)


def _finite(text: str) -> float | None:
    """JSON has no way to print the others again."""
    return number if isfinite(number := float(text)) else None


def _judge_line(referee: Judge, line: bytes) -> dict[str, Any] | None:
    if len(line) > LONGEST_LINE:
        raise BadInput(f"longer than the limit of {LONGEST_LINE // MEGABYTE} MB")
    try:
        text = line.decode("utf-8-sig")
        if not text.strip():
            return None
        record = json.loads(text, parse_constant=_finite, parse_float=_finite)
    except UnicodeDecodeError:
        raise BadInput("not UTF-8 text; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not JSON ({getattr(error, 'msg', error)})") from None
    if not isinstance(record, dict):
        raise BadInput('expected an object, like {"moves": []}')
    return judge_record(referee, record)
