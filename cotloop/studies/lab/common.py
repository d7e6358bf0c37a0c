"""What the lab's studies share in measuring."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from cotloop.report.statistics import Estimate, mean_interval
from cotloop.seeds import keyed_seed
from cotloop.studies.bench import Bench, Cell
from cotloop.studies.lab.stores import Array
from cotloop.studies.results import Row, Target
from cotloop.text import percent

POINTS = 50
NEAR = 0.08


def luck_of(bench: Bench) -> np.random.Generator:
    """The same for each arm, so that they start in the same worlds."""
    return np.random.default_rng(keyed_seed(bench.seeds(1)[0], bench.order.name))


def binned(values: Array) -> list[tuple[float, float]]:
    parts = np.array_split(np.arange(len(values)), min(POINTS, len(values)))
    return [(float(part[-1] + 1), float(values[part].mean())) for part in parts]


def shares_cell(by_run: Array, curve: Sequence[tuple[float, float]]) -> Cell:
    return {"share": asdict(mean_interval(by_run)), "curve": curve}


def estimate_of(cell: Cell | None, name: str = "share") -> Estimate | None:
    return Estimate(**cell[name]) if cell and cell[name] else None


def near_published(rows: Sequence[Row]) -> list[Target]:
    return [
        Target(
            f"{row.name} is within {100 * NEAR:.0f} points of {row.published:.0%}",
            percent(row.measured),
            None if row.measured is None else abs(row.measured - row.published) <= NEAR,
        )
        for row in rows
        if row.published is not None
    ]
