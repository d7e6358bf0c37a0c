"""A comparison as tables, charts and a page."""

import json
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from cotloop.outputs import check_outputs, writing_output
from cotloop.report import drawing
from cotloop.report.compare import Comparison, Group
from cotloop.report.evidence import label_of
from cotloop.report.page import write_page
from cotloop.report.statistics import Estimate
from cotloop.report.text_table import TextTable, interval
from cotloop.report.verdict import p_value, points
from cotloop.store.folder import COMPARISON, list_seed_runs
from cotloop.text import dollars, percent

AXES = {"cycles": "cycle", "requests": "requests so far", "dollars": "dollars so far"}
MEASURES = {"probe": "Accuracy on held-out positions", "accuracy": "Accuracy in games", "score": "Score"}


def between_groups(comparison: Comparison) -> list[str]:
    """One group's verdict beside another's says nothing of which is better, so that is tested apart."""
    first, *others = comparison.groups

    def against_first(group: Group) -> str:
        if (test := group.against_first) is None:
            return (
                f"'{group.name}' was not tested against '{first.name}', and their verdicts do not say which is better. "
                "The test needs two or more finished seeds of each that differ in gain, on the same held-out positions."
            )
        relation = {"improved": "gained more than", "worse": "gained less than", "no-evidence": "cannot be told from"}
        return (
            f"'{group.name}' {relation[label_of(test)]} '{first.name}': "
            f"the difference in points gained is {_points(test.gain)}, {p_value(test.p)}."
        )

    return list(map(against_first, others))


def _points(gain: Estimate | None) -> str:
    return "-" if gain is None else f"{points(gain.value)} ({points(gain.low)} to {points(gain.high)})"


def comparison_sections(comparison: Comparison) -> list[TextTable]:
    groups = comparison.groups
    names = ["", *(group.name for group in groups)]

    def shown(value: Any) -> str:
        return "unset" if value is None else value if isinstance(value, str) else json.dumps(value)

    measured = [name for name in groups[0].probe if any(group.probe[name] for group in groups)]
    results: dict[str, list[str]] = {
        "verdict": [group.outcome for group in groups],
        "learns by": [group.method for group in groups],
        "judge": [group.judge + " (estimates)" * (not group.exact) for group in groups],
        "seeds": [", ".join(map(str, group.seeds)) for group in groups],
        "status": [", ".join(dict.fromkeys(group.statuses)) for group in groups],
        "accuracy in games, last quarter": [interval(group.accuracy) for group in groups],
        **{f"probe: {name.replace('_', ' ')}": [interval(g.probe[name]) for g in groups] for name in measured},
        "probe: points gained": [_points(group.gain) for group in groups],
        "best baseline with no model": [
            f"{percent(group.baseline.accuracy)}, {group.baseline.name}" if group.baseline else "-" for group in groups
        ],
        "repaired share of the bank": [percent(group.repaired_share) for group in groups],
        "requests a run": [f"{group.requests:,.0f}" for group in groups],
        "cost a run": [dollars(group.cost_usd) for group in groups],
    }
    note = "Brackets hold 95% intervals: across seeds for pooled runs, and within the run for a single one."
    if "held-out positions" in comparison.differences:
        note += " These runs held out different positions, so their probe figures do not measure the same thing."
    return [
        TextTable("Results", names, [[name, *cells] for name, cells in results.items()], note),
        TextTable(
            "Settings that differ",
            names,
            [[key, *(shown(group.settings[key]) for group in groups)] for key in comparison.differences],
        ),
    ]


def comparison_charts(comparison: Comparison) -> dict[str, drawing.Draw]:
    def draw(measure: str, axis: str) -> Figure:
        mark = " (estimated)" * (measure != "score" and not all(group.exact for group in comparison.groups))
        rows = (len(comparison.groups) + 1) // 2
        figure, axes = drawing.canvas(
            MEASURES[measure] + mark, height=drawing.HEIGHT + 0.2 * (rows - 1), legend_rows=rows
        )
        for group, (colour, dashes) in zip(comparison.groups, cycle(drawing.LINES)):
            known = [p for p in group.curve if getattr(p, measure) and getattr(p, axis) is not None]
            x, estimates = [getattr(p, axis) for p in known], [getattr(p, measure) for p in known]
            if known:
                label = drawing.short(group.name, 30)
                drawing.band(axes, x, estimates, colour, linestyle=dashes, marker=".", label=label)
        drawing.finish_shares(axes, AXES[axis], columns=2, whole_x=axis != "dollars")
        return figure

    every = [point for group in comparison.groups for point in group.curve]
    return {
        f"{measure}-by-{axis}": partial(draw, measure, axis)
        for axis in AXES
        for measure in MEASURES
        if any(getattr(point, measure) and getattr(point, axis) for point in every)
    }


def write_comparison(comparison: Comparison, folder: Path, *, overwrite: bool = False) -> Path:
    """A directory of seeds owns the comparison of exactly those seeds, which no other may replace unasked."""
    drawn, page = comparison_charts(comparison), folder / COMPARISON
    compared_runs = {Path(run).resolve() for group in comparison.groups for run in group.runs}
    is_own = compared_runs == {path.resolve() for path in list_seed_runs(folder)}
    check_outputs([page, *drawing.list_chart_paths(drawn, folder / "charts")], overwrite=overwrite or is_own)
    if is_own and (folder / "charts").is_symlink():
        (folder / "charts").unlink()  # It may be someone else's, and lead anywhere.
    drawing.save_charts(drawn, folder / "charts", is_export=not is_own)
    sections, between = comparison_sections(comparison), between_groups(comparison)
    with writing_output(page, is_export=not is_own) as scratch:
        write_page(scratch, "compare.html", drawn, comparison=comparison, sections=sections, between=between)
    return page
