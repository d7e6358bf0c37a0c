"""Where a study works: a folder of cells, each a piece of the experiment that is done once and then remembered."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from cotloop import api
from cotloop.errors import BadInput
from cotloop.files import LARGEST_DATA, read_text, write_text
from cotloop.loop.caps import SharedCaps
from cotloop.loop.observer import Observer
from cotloop.report.findings import Findings
from cotloop.settings import Settings, amend, dotted, is_operational, load_settings
from cotloop.store.folder import CHECKPOINT, DATABASE, RunFolder, find_runs
from cotloop.studies.order import Order
from cotloop.training.defaults import training_settings

T = TypeVar("T")
Cell = dict[str, Any]


class Bench:
    def __init__(self, folder: Path, order: Order, observer: Observer, *, works: bool) -> None:
        """Unless it `works`, it only recalls the cells that are done."""
        self.folder, self.order, self.observer = folder, order, observer
        self.cells = folder / "cells"
        self._works = works
        self._settings = dict(order.overrides)
        self.seconds = 0.0
        self.done: dict[str, Cell] = {}
        self.unrun: list[str] = []
        self.due: list[str] = []
        """The unrun cells that the order asks for."""

    def sized(self, quick: T, default: T, full: T) -> T:
        return {"quick": quick, "default": default, "full": full}[self.order.scale]

    def seeds(self, usual: int) -> range:
        first = load_settings(None, {"seed": self.order.overrides.get("seed", 0)}).seed
        return range(first, first + (self.order.seeds or usual))

    def given(self, own: Mapping[str, Any]) -> dict[str, Any]:
        """A study's settings, under the user's."""
        return {**own, **self._settings}

    def claim(self, keys: Collection[str]) -> dict[str, Any]:
        """Those of the user's settings that are the study's own, and so are not for its runs."""
        return {key: self._settings.pop(key) for key in list(self._settings) if key in keys}

    @staticmethod
    def matches(cell: str, pattern: str) -> bool:
        return fnmatch(cell, f"*{pattern}*")

    def cell(self, name: str, work: Callable[[Path], Cell], *, usual: bool = True) -> Cell | None:
        """What `work` returns, as JSON; None if it has not been run. `work` may keep a run at the path it is given."""
        path = self.cells / f"{name}.json"
        record = _read_record(path)
        wanted = any(self.matches(name, pattern) for pattern in self.order.only) if self.order.only else usual
        if "found" not in record and wanted and self._works:
            self.observer.note(f"Cell {name}")
            path.parent.mkdir(exist_ok=True)
            began = time.monotonic()
            try:
                record["found"] = json.loads(json.dumps(work(self.folder / name)))
            finally:
                record["seconds"] += time.monotonic() - began
                write_text(path, json.dumps(record))
        self.seconds += record["seconds"]
        if "found" not in record:
            self.unrun.append(name)
            self.due += [name] * wanted
            return None
        self.done[name] = record["found"] | {"seconds": record["seconds"]}
        return self.done[name]

    def cost_usd(self) -> float | None:
        """Of every run, finished or not."""
        costs = []
        for path in find_runs(self.folder):
            with RunFolder(path).reading() as database:
                costs.append(database.totals()[1])
        return None if None in costs else sum(filter(None, costs))

    def run(self, path: Path, given: Mapping[str, Any]) -> Findings:
        return self._finish(path, load_settings(None, given))

    def train(self, path: Path, stages: str, given: Mapping[str, Any]) -> Findings:
        found = self._finish(path, training_settings({**given, "train.stages": stages}))
        # It is four times the size of the weights, and a finished stage never needs it.
        (path / CHECKPOINT).unlink(missing_ok=True)
        return found

    def _finish(self, path: Path, settings: Settings) -> Findings:
        is_begun = (path / DATABASE).exists()
        if is_begun and (found := api.findings(path)).status == "finished":
            return found
        with self._caps.lent_to(path, settings) as left:
            if not is_begun:
                return api.run(amend(settings, left), out=path, observer=self.observer)
            # Whatever the order let change since the run began.
            changeable = [key for key in self._settings if is_operational(key) or key.startswith("model.")]
            pace = {key: value for key, value in dotted(settings).items() if key in changeable}
            return api.resume(path, pace | left, observer=self.observer)

    @cached_property
    def _caps(self) -> SharedCaps:
        """One budget covers all of a study's runs."""
        return SharedCaps(find_runs(self.folder))


def _read_record(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {"seconds": 0.0}
    try:
        record = dict(json.loads(read_text(path, LARGEST_DATA)))
        found = {"found": dict(record["found"])} if "found" in record else {}
        return found | {"seconds": float(record["seconds"])}
    except (ValueError, TypeError, KeyError):
        raise BadInput(f"{path} is damaged. Delete it, and that cell will be measured again.") from None


def summary_of(found: Findings) -> Cell:
    """What a study's page says of any run in it."""
    return {"requests": found.requests, "symptoms": found.symptoms}
