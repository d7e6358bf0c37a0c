"""A run's folder: its database, its one writer, and the files that people read."""

import csv
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import astuple, dataclass, fields
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from cotloop.errors import BadInput, CotloopError
from cotloop.files import replacing, write_text
from cotloop.store.database import Database
from cotloop.store.plan import Plan
from cotloop.store.records import CycleRow, Inheritance
from cotloop.store.settings_copy import format_run_settings, write_copies

RUNS = Path("runs")
CHECKPOINT = "checkpoint.safetensors"
SEEDS, STUDY, COMPARISON = "seeds.json", "study.json", "compare.html"
DATABASE, LOCK, SETTINGS, CYCLES, REPORT = "run.sqlite", "run.lock", "settings.toml", "cycles.csv", "report.html"
LOST_LOG = (
    f"{DATABASE} was copied without {DATABASE}-wal, which held the latest replies and their cost, "
    "so the figures and the spending are too low."
)


def fresh_path(label: str) -> Path:
    """Runs may be started in the same second, and a folder is made only once its model has loaded."""
    return RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-{label}-{uuid4().hex[:4]}"


def find_runs(parent: Path) -> list[Path]:
    """The runs in a folder, and in the folders that `run --seeds` makes there."""
    return sorted(found.parent for pattern in ("*", "*/*") for found in parent.glob(f"{pattern}/{DATABASE}"))


def expand_runs(paths: Iterable[Path]) -> list[Path]:
    """Replace each directory that holds runs, and is not one itself, by those runs."""
    return [run for path in paths for run in ([] if (path / DATABASE).exists() else find_runs(path)) or [path]]


def list_seed_runs(path: Path) -> list[Path]:
    """Return the runs in a directory that `--seeds` made, and none for any other."""
    return find_runs(path) if (path / SEEDS).is_file() else []


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def check_unused(self) -> None:
        if any((self.path / name).exists() for name in (DATABASE, SEEDS, STUDY)):
            raise BadInput(
                f"{self.path} already holds a run. Continue it with `cotloop resume`, or choose another --out."
            )
        # Hidden files and the lock are all that a kill during creation can leave.
        if self.path.exists() and (not self.path.is_dir() or {path.name for path in self.path.glob("[!.]*")} - {LOCK}):
            raise BadInput(f"{self.path} exists and is not an empty folder. Choose another --out.")

    @contextmanager
    def creating(self, plan: Plan, inheritance: Inheritance) -> Iterator[Database]:
        with self.locked(), self._explaining():
            self.check_unused()
            with replacing(self.path / DATABASE) as scratch:
                Database.create(scratch, plan, inheritance).close()
            write_copies(self.path, plan)
            with closing(Database.open(self.path / DATABASE, write=True)) as database:
                yield database

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """The caller holds the lock. Opening to write changes the file, so every refusal comes before."""
        with self._explaining(), closing(Database.open(self._database_path(), write=True)) as database:
            yield database

    def check_writable(self) -> None:
        if not all(os.access(path, os.W_OK) for path in (self._database_path(), self.path)):
            raise BadInput(f"{self.path} is read-only. To continue the run, copy it to where you can write.")

    @contextmanager
    def reading(self) -> Iterator[Database]:
        with self._explaining(), closing(Database.open(self._database_path())) as database:
            yield database

    def status(self, database: Database) -> tuple[str, str]:
        """A run that was killed still says `running`; the lock, which died with it, knows better."""
        status, reason = database.status()
        if database.lacks_log():
            return "stopped", LOST_LOG
        if status != "running":
            return status, reason
        try:
            with FileLock(self.path / LOCK, timeout=0):
                return "stopped", "The run ended without warning."
        except Timeout:
            return status, reason

    def write_settings(self, plan: Plan) -> None:
        write_text(self.path / SETTINGS, format_run_settings(self.path, plan))

    def write_cycles(self, rows: Sequence[CycleRow], *, append: bool = False) -> None:
        path = self.path / CYCLES
        heading = [] if append else [[each.name for each in fields(CycleRow)]]
        # On Windows a spreadsheet locks the file while it is open. The end of the run writes it whole again.
        with suppress(PermissionError), nullcontext(path) if append else replacing(path) as target:  # noqa: SIM117
            with target.open("a" if append else "w", newline="") as stream:
                csv.writer(stream, lineterminator="\n").writerows([*heading, *map(astuple, rows)])

    def _database_path(self) -> Path:
        if not (self.path / DATABASE).is_file():
            raise BadInput(f"{self.path} is not a run folder. {self._what_to_name()}")
        return self.path / DATABASE

    def _what_to_name(self) -> str:
        if self.path.is_file():
            if self.path.name in (DATABASE, SETTINGS, CYCLES, REPORT):
                return f"Name the folder that holds it: {self.path.parent}"
            return f"Unpack it if it is an archive, or put a database in a folder as {DATABASE}."
        if not (inside := find_runs(self.path)):
            return f"{f'It has no {DATABASE}' if self.path.exists() else 'It does not exist'}; see `cotloop list runs`."
        if (self.path / SEEDS).is_file():
            return f"`cotloop compare` pools its seeds; or name one, such as {inside[0]}."
        return f"Did you mean {inside[-1]}?"

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot create {self.path}: {error.strerror}.") from error
        # A reader holds the lock for an instant to learn whether the run is live.
        lock = FileLock(self.path / LOCK, timeout=0.5)
        try:
            lock.acquire()
        except Timeout:
            raise BadInput(f"Another cotloop process is already running in {self.path}.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                advice = " Is the disk full?" if "disk" in str(error) else ""
                raise CotloopError(f"Cannot use {self.path / DATABASE}: {error}.{advice}") from error
            if type(error) is sqlite3.DatabaseError:
                raise BadInput(f"{self.path / DATABASE} is damaged: {error}.") from error
            raise
