"""A study as JSON, as tables for the terminal and the page, and as that page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cotloop.report.autopsy_views import predictions_section, symptom_chart
from cotloop.report.page import write_page
from cotloop.report.text_table import TextTable, figure
from cotloop.settings.predictions import PredictionResult
from cotloop.store.folder import REPORT
from cotloop.studies.bench import Cell
from cotloop.studies.order import Order
from cotloop.studies.results import Results, Row
from cotloop.text import counted, dollars, duration

INTERVAL = "95% interval"
QUICK = "A quick study shows that the code runs. It is too small for its figures to mean anything."


@dataclass(frozen=True)
class StudyReport:
    order: Order
    folder: Path
    results: Results
    predictions: Sequence[PredictionResult]
    cells: dict[str, Cell]
    unrun: Sequence[str]
    due: Sequence[str]
    """The unrun cells that were asked for."""
    seconds: float
    cost_usd: float | None

    @property
    def finished(self) -> bool:
        return not self.due

    @property
    def rows(self) -> Sequence[Row]:
        return self.results.rows

    @property
    def budget(self) -> str:
        return f"{self.results.budget} Spent: {duration(self.seconds)} and {dollars(self.cost_usd)}."

    @property
    def warnings(self) -> list[str]:
        optional = [name for name in self.unrun if name not in self.due]
        due = f"{counted(len(self.due), 'cell')} still to run. Carry on with: cotloop resume {self.folder}"
        unrun = f"{counted(len(optional), 'cell')} not run, which --only would run: {', '.join(optional)}."
        return [*[QUICK] * (self.order.scale == "quick"), *[due] * bool(self.due), *[unrun] * bool(optional)]

    @property
    def differences(self) -> list[str]:
        given = ", ".join(f"{key}={value}" for key, value in self.order.overrides.items())
        return [*self.results.differences, *[f"Given on the command line: {given}."] * bool(given)]

    @property
    def symptoms(self) -> dict[str, list[str]]:
        """By cell or arm."""
        fired = {arm: [c.sentence for c in checks if c.fired] for arm, checks in self.results.autopsies.items()}
        return {name: sentences for name, sentences in (fired | self.symptoms_in_runs).items() if sentences}

    @property
    def symptoms_in_runs(self) -> dict[str, list[str]]:
        """Less those that the study is about."""
        shown = {check.sentence for checks in self.results.autopsies.values() for check in checks}
        found = {name: [s for s in cell.get("symptoms", ()) if s not in shown] for name, cell in self.cells.items()}
        return {name: sentences for name, sentences in found.items() if sentences}

    def as_json(self) -> dict[str, Any]:
        return {
            "study": self.order.name,
            "scale": self.order.scale,
            "status": "finished" if self.finished else "stopped",
            "folder": str(self.folder),
            "source": self.results.source,
            "rows": list(map(asdict, self.rows)),
            "targets": list(map(asdict, self.results.targets)),
            "predictions": list(map(asdict, self.predictions)),
            "symptoms": self.symptoms,
            "lessons": list(self.results.lessons),
            "differences": self.differences,
            "budget": self.results.budget,
            "seconds": self.seconds,
            "cost_usd": self.cost_usd,
            "unrun": list(self.unrun),
            "cells": self.cells,
        }

    def headlines(self) -> list[TextTable]:
        results = self.results
        words = {True: "met", False: "missed", None: "not run"}
        targets = [[each.aim, each.found, words[each.met]] for each in results.targets]
        checks = [
            [arm, each.name, each.level if each.fired else "no", f"{each.finding} ({each.limits})"]
            for arm, own in results.autopsies.items()
            for each in own
        ]
        return [
            predictions_section(self.predictions),
            TextTable("Targets", ["aim", "found", ""], targets, prose=True),
            self._figures(),
            TextTable("Autopsy", ["setting", "symptom", "raised", "found"], checks, prose=True),
        ]

    def write_page(self) -> None:
        fired = {
            f"{arm}: {check.name}": check
            for arm, checks in self.results.autopsies.items()
            for check in checks
            if check.fired
        }
        charts = {**self.results.charts, **{name: symptom_chart(check) for name, check in fired.items()}}
        write_page(self.folder / REPORT, "study.html", charts, study=self, fired=fired)

    def _figures(self) -> TextTable:
        def cells(row: Row) -> dict[str, str]:
            spelled = partial(figure, is_share=row.unit == "share")
            return {
                "": row.name,
                "published": spelled(row.published),
                "measured": row.absent if row.measured is None else spelled(row.measured),
                INTERVAL: _span(row.low, row.high),
                "published method, rerun": "" if row.rerun is None else spelled(row.rerun),
            }

        rows = list(map(cells, self.rows))
        columns = [name for name in rows[0] if any(row[name] for row in rows)]
        spread = " Intervals are across runs, or within the run where there is one." * (INTERVAL in columns)
        shown = [[row[name] for name in columns] for row in rows]
        return TextTable("Published and measured", columns, shown, self.results.intervals + spread)


def _span(low: float | None, high: float | None) -> str:
    """An interval that rules nothing out, as one seed gives, is not shown."""
    return "" if low is None or high is None or (low, high) == (0, 1) else f"{100 * low:.0f}-{100 * high:.0f}"
