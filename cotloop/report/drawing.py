"""The look that all charts share, and saving them. Colours are Okabe and Ito's, and never the only cue."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from cotloop.outputs import writing_output
from cotloop.report.statistics import Estimate
from cotloop.text import printable

BLUE, VERMILION, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
ORANGE, SKY, GREY = "#e69f00", "#56b4e9", "#6b7280"
WIDTH, HEIGHT = 4.5, 3.1
_DASHES = ("-", "--", ":", "-.", "-", "--", ":")
LINES = tuple(zip((BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY), _DASHES, strict=True))
LEGEND_CHARACTERS = 40
LONGEST_LABEL = 22
_STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9.5,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cotloop",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c4c9d1",
    "axes.axisbelow": True,
    "grid.color": "#e8eaee",
    "xtick.color": "#4b5563",
    "ytick.color": "#4b5563",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.4,
    "legend.handlelength": 1.6,
}

Draw = Callable[[], Figure]
Series = Mapping[str, Sequence[tuple[float, float]]]


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


def as_svg(draw: Draw) -> str:
    picture = io.StringIO()
    with styled():
        draw().savefig(picture, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return picture.getvalue()


def list_chart_paths(names: Iterable[str], folder: Path) -> list[Path]:
    return [folder / f"{name}.{suffix}" for name in names for suffix in ("png", "svg")]


def save_charts(charts: Mapping[str, Draw], folder: Path, *, is_export: bool = True) -> None:
    with styled():
        for name, draw in charts.items():
            figure = draw()
            for path in list_chart_paths([name], folder):
                with writing_output(path, is_export=is_export) as scratch:
                    figure.savefig(scratch, format=path.suffix[1:], dpi=200)


def canvas(title: str, *, left: float = 0.13, height: float = HEIGHT, legend_rows: int = 1) -> tuple[Figure, Axes]:
    # Fixed margins: automatic layout would draw each chart twice.
    figure = Figure((WIDTH, height))
    bottom, top = 0.45 / height, (0.4 + 0.2 * legend_rows) / height
    axes = figure.add_axes((left, bottom, 0.96 - left, 1 - bottom - top))
    figure.text(0.01, 1 - 0.2 / height, title, fontsize=10.5, fontweight="bold")
    return figure, axes


def lines(title: str, series: Series, x_label: str, *, shares: bool = False, log: bool = False) -> Figure:
    columns = 4 if sum(map(len, series)) < LEGEND_CHARACTERS else 2
    rows = ceil(len(series) / columns)
    figure, axes = canvas(title, left=0.15, height=HEIGHT + 0.2 * (rows - 1), legend_rows=rows)
    for (name, points), (colour, dashes) in zip(series.items(), cycle(LINES)):
        x, y, marker = [x for x, _ in points], [y for _, y in points], "o" if len(points) < 20 else ""
        axes.plot(x, y, color=colour, linestyle=dashes, marker=marker, ms=4, label=short(name.replace("_", " "), 28))
    if shares:
        finish_shares(axes, x_label, columns=columns)
    else:
        axes.set(xlabel=x_label, yscale="log" if log else "linear")
        if log:
            # The usual labels are mathematical text, which is switched off so that a model's words stay words.
            axes.yaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        axes.grid(axis="y")
        legend(axes, columns)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return figure


def finish_shares(axes: Axes, x_label: str, *, columns: int = 4, whole_x: bool = True) -> None:
    axes.set(ylim=(0, 1.02), xlabel=x_label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=whole_x, min_n_ticks=1))
    axes.grid(axis="y")
    legend(axes, columns)


def band(axes: Axes, x: Sequence[float], estimates: Sequence[Estimate | None], colour: str, **line: Any) -> None:
    value, low, high = columns_of(estimates)
    axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.plot(x, value, color=colour, linewidth=2, **line)


def short(label: str, longest: int = LONGEST_LABEL) -> str:
    label = printable(label).lstrip("_")  # A legend leaves out labels that start with an underscore.
    return label if len(label) <= longest else f"{label[: longest - 1]}…"


def legend(axes: Axes, columns: int) -> None:
    left = axes.get_position()
    axes.legend(loc="lower left", bbox_to_anchor=((0.005 - left.x0) / left.width, 1.02), ncols=columns, borderaxespad=0)


def columns_of(estimates: Sequence[Estimate | None]) -> Any:
    return np.array([(e.value, e.low, e.high) if e else (np.nan,) * 3 for e in estimates]).T
