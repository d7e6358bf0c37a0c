"""A run's charts, for the page and for export."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cotloop.autopsy import Check
from cotloop.report.autopsy_views import symptom_chart
from cotloop.report.drawing import (
    BLUE,
    GREY,
    HEIGHT,
    ORANGE,
    SKY,
    VERMILION,
    Draw,
    band,
    canvas,
    columns_of,
    finish_shares,
    legend,
    short,
)
from cotloop.report.findings import Curve, Findings
from cotloop.report.sections import MATCH_LABELS, PROBE_LABELS
from cotloop.report.statistics import Estimate
from cotloop.report.training_views import training_charts

MOST_MARKED_POINTS = 40


def run_charts(found: Findings) -> dict[str, Draw]:
    """The charts that this run has data for."""
    matches = {MATCH_LABELS[name]: estimate for name, estimate in found.by_match.items()}
    charts: dict[str, tuple[object, Draw]] = {
        "probe": (found.looks, lambda: _probe(found)),
        "accuracy": (found.cycles, lambda: _curve(_marked("Accuracy in games", found), found.accuracy, found.window)),
        "score": (
            found.cycles,
            lambda: _curve("Solved" if found.is_puzzle else "Score (win 100%, draw 50%)", found.score, found.window),
        ),
        "results": (found.records, lambda: _results(found)),
        "motifs": (found.by_motif, lambda: _estimates(_marked("Accuracy by motif", found), found.by_motif)),
        "matches": (matches, lambda: _estimates(_marked("Accuracy by match", found), matches)),
        "bank": (found.cycles, lambda: _bank(found)),
    }
    wanted = ("results", "motifs") if found.settings.train.alone else charts
    drawn = {name: draw for name, (data, draw) in charts.items() if data and name in wanted}
    drawn |= {chart_name(check): symptom_chart(check) for check in found.autopsy if check.fired}
    return drawn | (training_charts(found.training, exact=found.exact) if found.training else {})


def chart_name(check: Check) -> str:
    return f"symptom-{check.name.replace(' ', '-')}"


def _marked(title: str, found: Findings) -> str:
    return title if found.exact else f"{title} (estimated)"


def _curve(title: str, curve: Curve, window: int) -> Figure:
    figure, axes = canvas(title)
    cycles = range(1, len(curve.raw) + 1)
    value, low, high = columns_of(curve.raw)
    few = len(cycles) <= MOST_MARKED_POINTS
    if few:
        axes.vlines(cycles, low, high, color=GREY, alpha=0.45, linewidth=1)
    axes.plot(cycles, value, "o", color=GREY, markersize=3.5 if few else 1.5, label="each cycle")
    if window > 1:
        band(axes, cycles, curve.smoothed, BLUE, label=f"last {window} cycles pooled, 95% interval")
    finish_shares(axes, "cycle")
    return figure


def _probe(found: Findings) -> Figure:
    figure, axes = canvas(_marked("Accuracy on held-out positions", found))
    cycles = [look.cycle for look in found.looks]
    size = 4.5 if len(cycles) <= MOST_MARKED_POINTS else 0
    for name, colour, marker in (("accuracy", BLUE, "o"), ("bank_off", VERMILION, "s")):
        estimates = [look.measures[name] for look in found.looks]
        band(axes, cycles, estimates, colour, marker=marker, markersize=size, label=PROBE_LABELS[name])
    for name, colour, dashes in (("copy_nearest", "#111827", "--"), ("chance", GREY, ":")):
        values = [look.measures[name].value for look in found.looks]
        axes.plot(cycles, values, dashes, color=colour, linewidth=1.3, label=PROBE_LABELS[name])
    finish_shares(axes, "after cycle")
    return figure


def _bank(found: Findings) -> Figure:
    figure, axes = canvas("Traces in the bank")
    cycles, sizes = [0, *(row.cycle for row in found.cycles)], np.array([0, *(row.bank_size for row in found.cycles)])
    repaired = sizes * np.array([0, *(row.repaired_share or 0 for row in found.cycles)])
    first = 1 if found.settings.bank.start_from else 0
    cycles, sizes, repaired = cycles[first:], sizes[first:], repaired[first:]
    axes.fill_between(cycles, repaired, sizes, color=SKY, linewidth=0, label="from games")
    axes.fill_between(
        cycles, 0, repaired, facecolor=ORANGE, edgecolor="white", hatch="///", linewidth=0, label="repaired"
    )
    axes.set(xlabel="after cycle", ylim=(0, 1.05 * max(1, sizes.max())))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.grid(axis="y")
    legend(axes, 2)
    return figure


def _bars(title: str, labels: Sequence[str], legend_rows: int) -> tuple[Figure, Axes]:
    left = min(0.7, 0.05 + 0.0175 * max(map(len, labels)))
    figure, axes = canvas(title, left=left, height=max(HEIGHT, 1.05 + 0.24 * len(labels)), legend_rows=legend_rows)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, 1), ylim=(len(labels) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure, axes


def _results(found: Findings) -> Figure:
    labels = [f"{short(record.opponent)}, as {short(record.seat)}" for record in found.records]
    figure, axes = _bars("Results by opponent and seat", labels, 1)
    counts = np.array([(record.wins, record.draws, record.capped, record.losses) for record in found.records])
    shares = counts / counts.sum(axis=1, keepdims=True)
    for column, (name, colour) in enumerate(
        (("won", BLUE), ("drawn", "#d1d5db"), ("capped", GREY), ("lost", VERMILION))
    ):
        if name == "capped" and not counts[:, column].any():
            continue
        lefts = shares[:, :column].sum(axis=1)
        hatch = "///" if name == "lost" else None
        axes.barh(range(len(labels)), shares[:, column], 0.68, lefts, color=colour, label=name, hatch=hatch, ec="white")
    legend(axes, 4)
    return figure


def _estimates(title: str, estimates: Mapping[str, Estimate]) -> Figure:
    figure, axes = _bars(title, [short(name.replace("_", " ")) for name in estimates], 0)
    value, low, high = columns_of(list(estimates.values()))
    axes.barh(range(len(value)), value, 0.55, color=SKY)
    axes.hlines(range(len(value)), low, high, color="#111827", linewidth=1.4)
    axes.grid(axis="x")
    return figure
