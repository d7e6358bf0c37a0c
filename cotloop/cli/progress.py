"""Live progress on a terminal; plain lines when piped."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from statistics import fmean

from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn
from rich.text import Text

from cotloop.cli.console import console
from cotloop.errors import BudgetReached, CotloopError
from cotloop.loop.observer import Observer
from cotloop.store.plan import Plan
from cotloop.store.records import CheckRecord, CycleRow, ProbeRecord, StepRecord
from cotloop.text import counted, dollars, duration, percent, printable

_ROW = "{:>5} {:>11} {:>5} {:>8} {:>5} {:>4} {:>8} {:>8} {:>7} {:>10}"
_SAMPLES_PER_GAME = 8
_SECONDS_BETWEEN_LINES = 30
_STEP_MEASURES = ("loss", "reward", "entropy", "tied_groups")


class ConsoleObserver(Observer):
    def __init__(self) -> None:
        self.folder: Path | None = None
        self._console = console(stderr=True)
        self._live = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(20),
            TextColumn("{task.fields[detail]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._task = self._live.add_task("", total=None, detail="")
        self._replies = 0
        self._work: list[float] = []
        self._began = 0.0
        self._first = 0
        self._due: float | None = None
        self._has_heading = False
        self._only_trains = self._is_puzzle = self._in_study = False
        self._limit: int | None = None
        self._requests = 0
        self._recent: list[StepRecord] = []
        self._told = 0.0

    def note(self, message: str) -> None:
        self._console.print(Text(printable(message)), soft_wrap=True)

    def study_started(self, folder: Path, cells_due: int) -> None:
        self.folder, self._in_study = folder, True
        self.note(f"Study {folder}: {counted(cells_due, 'cell')} to run")

    def started(self, folder: Path, plan: Plan, cycles_done: int) -> None:
        settings = plan.settings
        self.folder = self.folder if self._in_study else folder
        self._first, self._began = cycles_done, time.monotonic()
        self._limit, self._requests = settings.requests, 0
        self._has_heading, self._due, self._replies = False, None, 0
        self._work = [_work(plan, cycle) for cycle in range(settings.cycles + 1)]
        self._live.reset(self._task, total=settings.cycles, completed=cycles_done, detail="")
        self._is_puzzle = plan.facts.is_puzzle
        if not plan.exact:
            self.note(f"The judge is {plan.judge_name}, so every accuracy is an estimate.")
        self._only_trains, self._told = settings.train.alone, self._began
        if self._only_trains:
            taught = f", on answers written by the {settings.train.teacher}" if settings.train.teacher else ""
            self.note(f"Training {folder}: {', then '.join(settings.train.stages)}{taught}")
            return
        resumed = f", from cycle {cycles_done + 1}" if 0 < cycles_done < settings.cycles else ""
        games = counted(settings.games * len(plan.matchups), "attempt" if self._is_puzzle else "game")
        most = f", or until {settings.requests:,} requests" if settings.requests else ""
        self.note(f"Run {folder}: {counted(settings.cycles, 'cycle')} of {games}{most}{resumed}")

    def stage(self, name: str) -> None:
        self._live.update(self._task, description=name)
        if self._console.is_terminal:
            self._live.start()

    def replied(self) -> None:
        self._replies += 1
        left = "" if self._due is None else f", about {duration(max(1, self._due - time.monotonic()))} left"
        self._live.update(self._task, detail=f"{self._replies:,} replies{left}")

    def looked(self, cycle: int, probes: Sequence[ProbeRecord]) -> None:
        if cycle == 0:
            accuracy, chance = fmean(probe.accuracy for probe in probes), fmean(probe.chance for probe in probes)
            self.note(f"Before: {accuracy:.0%} correct on {len(probes)} held-out positions (chance {chance:.0%})")
            self._began = time.monotonic()

    def stepped(self, record: StepRecord, share_done: float) -> None:
        self._recent.append(record)
        self._live.update(self._task, detail=f"step {record.step:,}, {share_done:.0%} of the stage")
        if self._only_trains:
            self._live.update(self._task, completed=record.cycle - 1 + share_done)
        if share_done == 1 or time.monotonic() > self._told + _SECONDS_BETWEEN_LINES:
            seen = {name: [s.measures[name] for s in self._recent if name in s.measures] for name in _STEP_MEASURES}
            means = [f"{name.replace('_', ' ')} {fmean(values):.3f}" for name, values in seen.items() if values]
            self.note(f"{record.stage} step {record.step:,} ({share_done:.0%}): {', '.join(means)}")
            self._recent, self._told = [], time.monotonic()

    def checked(self, record: CheckRecord) -> None:
        if record.step:
            self.note(f"Held out, with no bank: {record.greedy:.0%} greedy, {record.sampled:.0%} sampled")

    def cycle_done(self, row: CycleRow) -> None:
        if self._only_trains:
            self.note(f"{'Solved' if self._is_puzzle else 'Won-drawn-lost'}: {row.results(puzzle=self._is_puzzle)}")
            return
        if not self._has_heading:
            self._has_heading = True
            results = "solved" if self._is_puzzle else "W-D-L"
            names = ("cycle", results, "score", "accuracy", "probe", "bank", "repaired", "requests", "cost", "ETA")
            self.note(_ROW.format(*names))
        self._requests += row.requests
        last = len(self._work) - 1
        if self._limit:
            last = min(last, max(row.cycle, ceil(self._limit * (row.cycle - self._first) / max(1, self._requests))))
        done, to_do = sum(self._work[self._first + 1 : row.cycle + 1]), sum(self._work[row.cycle + 1 : last + 1])
        left = (time.monotonic() - self._began) * to_do / done
        self._due = time.monotonic() + left
        self._live.update(self._task, completed=row.cycle, total=last)
        self.note(
            _ROW.format(
                *(f"{row.cycle}/{last}", row.results(puzzle=self._is_puzzle), percent(row.score)),
                *(percent(row.accuracy), percent(row.probe), row.bank_size, percent(row.repaired_share)),
                *(row.requests + row.probe_requests, dollars(row.cost_usd), duration(left) if to_do else "-"),
            )
        )

    def stop(self) -> None:
        if self._live.live.is_started:
            self._live.stop()


def _work(plan: Plan, cycle: int) -> float:
    """Roughly a cycle's samples, so that the ETA allows for the looks still to come."""
    games = plan.settings.games * len(plan.matchups)
    return _SAMPLES_PER_GAME * games + len(plan.probe_positions) * plan.settings.probe_samples(cycle)


@contextmanager
def watching(parent: Path | None = None) -> Iterator[ConsoleObserver]:
    """If a run stops once its folder exists, the failure carries the command that resumes it, or its `parent`."""
    observer = ConsoleObserver()
    try:
        yield observer
    except (CotloopError, OSError, KeyboardInterrupt) as error:
        if observer.folder is not None:
            more = f" {error.remedy}" if isinstance(error, BudgetReached) else ""
            error.add_note(
                f"Nothing is lost. Continue with: cotloop resume {shlex.quote(str(parent or observer.folder))}{more}"
            )
        raise
    finally:
        observer.stop()
