"""What a study found, as data. Its page, the terminal and the JSON all show this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from cotloop.autopsy import Check
from cotloop.report.drawing import Draw
from cotloop.report.statistics import Estimate
from cotloop.report.text_table import TextTable, interval


@dataclass(frozen=True)
class Row:
    name: str
    published: float | None
    measured: float | None
    low: float | None = None
    high: float | None = None
    rerun: float | None = None
    """For an arm of our own: what our rerun of the published method gave."""
    unit: Literal["share", "number"] = "share"
    absent: str = "not run"
    """Why there is no measured figure, if there is none."""

    @classmethod
    def of(cls, name: str, published: float | None, found: Estimate | None, rerun: Estimate | None = None) -> "Row":
        value, low, high = (found.value, found.low, found.high) if found else (None, None, None)
        return cls(name, published, value, low, high, rerun.value if rerun else None)


@dataclass(frozen=True)
class Target:
    aim: str
    found: str
    met: bool | None
    """None if what it needs was not run."""

    @classmethod
    def within(cls, aim: str, found: Estimate | None, low: float, high: float = 1.0) -> "Target":
        return cls(aim, interval(found), low <= found.value <= high if found else None)


@dataclass(frozen=True)
class Results:
    source: str
    """Whose experiment it is."""
    rows: Sequence[Row]
    intervals: str
    """How the brackets were made."""
    budget: str
    differences: Sequence[str]
    targets: Sequence[Target] = ()
    lessons: Sequence[str] = ()
    sections: Sequence[TextTable] = ()
    charts: Mapping[str, Draw] = field(default_factory=dict)
    autopsies: Mapping[str, Sequence[Check]] = field(default_factory=dict)
    """By arm, where the study is about the symptoms. Otherwise its runs' own are listed."""


def mean_curve(curves: Iterable[Sequence[Sequence[float]]]) -> list[tuple[float, float]]:
    """Point by point, as far as the shortest goes."""
    return [(fmean(x for x, _ in points), fmean(y for _, y in points)) for points in zip(*curves, strict=False)]
