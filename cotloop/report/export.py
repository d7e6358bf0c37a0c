"""A run's tables and training data as JSON Lines, CSV or Parquet."""

import json
from pathlib import Path
from typing import TextIO

import pandas as pd

from cotloop.bank import Trace
from cotloop.errors import BadInput, unknown_name
from cotloop.outputs import check_outputs, writing_output
from cotloop.prompting.templates import MovePrompter, answer_text
from cotloop.report.pgn import pgn_games
from cotloop.report.table_set import TABLE_READERS, read_table
from cotloop.report.tables import OpenRun, opened
from cotloop.store.folder import CYCLES, list_seed_runs
from cotloop.store.material import (
    ever_banked,
    own_mistakes,
    preference_pairs,
    select_pair_reasoning,
    select_training_reasoning,
)
from cotloop.store.records import Mistake
from cotloop.text import spreadsheet_safe

SUFFIXES = (".jsonl", ".csv", ".parquet")
_ROWS_AT_ONCE = 2000
_PROVENANCE = ("id", "origin", "position", "model")


def _message(role: str, content: str) -> list[dict[str, str]]:
    return [{"role": role, "content": content}]


def _build_prompt(run: OpenRun, position: str, *, with_reasoning: bool) -> list[dict[str, str]]:
    """With no example and no repair hint, so that the row teaches the position itself."""
    prompt = run.plan.settings.prompt.model_copy(update={"reasoning": with_reasoning})
    prompter = MovePrompter(run.game, prompt, run.plan.templates[prompt.template])
    return _message("user", prompter.prompt(run.game.position(position)).text)


def _build_answer(run: OpenRun, answer: Trace | Mistake, reasoning: str) -> list[dict[str, str]]:
    return _message("assistant", answer_text(reasoning, run.game.position(answer.position).label(answer.move)))


def sft_rows(run: OpenRun) -> pd.DataFrame:
    """A trace whose reasoning is unfit to train on gives only its move, under a move-only prompt."""
    rows: dict[tuple[str, str, str], tuple[object, ...]] = {}
    for trace in ever_banked(run.database):
        reasoning = select_training_reasoning(trace, run.plan.settings)
        prompt = _build_prompt(run, trace.position, with_reasoning=bool(reasoning))
        row = (prompt, _build_answer(run, trace, reasoning), *_get_provenance(trace))
        rows.setdefault((trace.position, trace.move, reasoning), row)
    return pd.DataFrame(rows.values(), columns=["prompt", "completion", *_PROVENANCE])


def dpo_rows(run: OpenRun) -> pd.DataFrame:
    """Each wrong move that the learner named at a position, against the best correct trace there."""
    rows = []
    for trace, mistake in preference_pairs(ever_banked(run.database), own_mistakes(run.database)):
        chosen, rejected = select_pair_reasoning(trace, mistake, run.plan.settings)
        prompt = _build_prompt(run, trace.position, with_reasoning=bool(chosen))
        answers = _build_answer(run, trace, chosen), _build_answer(run, mistake, rejected)
        rows.append((prompt, *answers, *_get_provenance(trace)))
    return pd.DataFrame(rows, columns=["prompt", "chosen", "rejected", *_PROVENANCE])


def _get_provenance(trace: Trace) -> list[str]:
    return [getattr(trace, name) for name in _PROVENANCE]


TABLES = TABLE_READERS | {"sft": sft_rows, "dpo": dpo_rows}
FOLDERS = ("charts", "merged")
FORMATS = (*TABLES, "pgn", *FOLDERS)


def check_format(format: str) -> None:
    if f".{format.lower()}" in SUFFIXES:
        raise BadInput(f"--format names a table, and the file's ending its form: --format cycles -o cycles.{format}")
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)


def write_stream(run_path: Path, format: str, stream: TextIO) -> int:
    """Returns the number of rows."""
    check_format(format)
    if format == "pgn":
        stream.writelines(games := _read_games(run_path))
        return len(games)
    _write_json_lines(table := read_table(run_path, TABLES[format]), stream)
    return len(table)


def _read_games(run_path: Path) -> list[str]:
    games = []
    for path in list_seed_runs(run_path) or [run_path]:
        with opened(path) as run:
            games += pgn_games(run)
    return games


def _write_json_lines(table: pd.DataFrame, stream: TextIO) -> None:
    """ASCII only, so that no control character reaches a terminal unescaped."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        for row in part.astype(object).where(part.notna(), None).to_dict("records"):
            stream.write(json.dumps(row) + "\n")


def write_table(run_path: Path, format: str, path: Path, *, overwrite: bool = False) -> int:
    """Returns the number of rows. The file's ending chooses its form."""
    suffix = path.suffix.lower()
    if format == "pgn":
        if suffix != ".pgn":
            raise BadInput(f"End '{path.name}' with .pgn.")
        check_outputs([path], overwrite=overwrite)
        games = _read_games(run_path)
        with writing_output(path) as scratch:
            scratch.write_text("".join(games), encoding="utf-8")
        return len(games)
    if suffix not in SUFFIXES:
        raise BadInput(f"The file's ending chooses its form: end '{path.name}' with one of {', '.join(SUFFIXES)}.")
    if path.resolve() == (run_path / CYCLES).resolve():
        raise BadInput(f"{path} belongs to the run. Choose another name.")
    if suffix == ".csv" and format in ("sft", "dpo"):
        raise BadInput(f"{format} rows hold lists of messages, which CSV cannot. Use .jsonl or .parquet.")
    check_outputs([path], overwrite=overwrite)
    table = read_table(run_path, TABLES[format])
    with writing_output(path) as scratch:
        if suffix == ".parquet":
            table.to_parquet(scratch, index=False)
        elif suffix == ".csv":
            texts = table.select_dtypes(["object", "str"])
            safe = {str(name): column.map(spreadsheet_safe, na_action="ignore") for name, column in texts.items()}
            table.assign(**safe).to_csv(scratch, index=False, encoding="utf-8")
        else:
            with scratch.open("w", encoding="utf-8") as stream:
                _write_json_lines(table, stream)
    return len(table)
