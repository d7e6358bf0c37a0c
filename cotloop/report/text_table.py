"""A titled table of text, written once for the terminal and the page; and how its figures are spelled."""

from collections.abc import Sequence
from dataclasses import dataclass

from cotloop.report.statistics import Estimate


@dataclass(frozen=True)
class TextTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    prose: bool = False
    """Whether its cells are words, which are set flush left and may wrap."""


def interval(estimate: Estimate | None) -> str:
    return "-" if estimate is None else f"{estimate.value:.0%} ({100 * estimate.low:.0f}-{100 * estimate.high:.0f})"


def figure(value: float | None, *, is_share: bool) -> str:
    if value is None:
        return "-"
    if is_share:
        return f"{value:.1%}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
