"""The tables of one run, or of all the seeds in a directory."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cotloop.report.looks import look_rows
from cotloop.report.tables import OpenRun, opened
from cotloop.settings import Settings
from cotloop.store.folder import list_seed_runs

TABLE_READERS: dict[str, Callable[[OpenRun], pd.DataFrame]] = {
    "turns": lambda run: run.turns,
    "cycles": lambda run: run.cycles,
    "bank": lambda run: run.bank,
    "episodes": lambda run: run.episodes,
    "looks": look_rows,
    "probes": lambda run: run.probes,
    "samples": lambda run: run.samples,
    "steps": lambda run: run.steps,
}


@dataclass(frozen=True)
class Tables:
    settings: Settings
    """For several seeds, those of the first."""
    status: str
    """For several seeds, `finished` only if all are."""
    cycles: pd.DataFrame
    episodes: pd.DataFrame
    turns: pd.DataFrame
    """The learner's."""
    probes: pd.DataFrame
    bank: pd.DataFrame
    samples: pd.DataFrame
    steps: pd.DataFrame
    """Of training."""
    looks: pd.DataFrame
    """The probe's curve."""


def load_tables(path: Path) -> Tables:
    runs = [_load_run(run_path) for run_path in list_seed_runs(path) or [path]]
    if not list_seed_runs(path):
        return runs[0]
    tables = {name: _join_seeds([(run.settings.seed, getattr(run, name)) for run in runs]) for name in TABLE_READERS}
    status = next((run.status for run in runs if run.status != "finished"), "finished")
    return Tables(runs[0].settings, status, **tables)


def read_table(path: Path, reader: Callable[[OpenRun], pd.DataFrame]) -> pd.DataFrame:
    tables = []
    for run_path in list_seed_runs(path) or [path]:
        with opened(run_path) as run:
            tables.append((run.plan.settings.seed, reader(run)))
    return _join_seeds(tables) if list_seed_runs(path) else tables[0][1]


def _load_run(path: Path) -> Tables:
    with opened(path) as run:
        return Tables(run.plan.settings, run.status, **{name: read(run) for name, read in TABLE_READERS.items()})


def _join_seeds(tables: list[tuple[int, pd.DataFrame]]) -> pd.DataFrame:
    by_seed = sorted(tables, key=lambda pair: pair[0])
    joined = pd.concat([table.assign(seed=seed) for seed, table in by_seed], ignore_index=True)
    return joined[["seed", *joined.columns.drop("seed")]]
