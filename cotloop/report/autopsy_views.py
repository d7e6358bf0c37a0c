"""The autopsy and the predictions as tables and charts, for runs and studies alike."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure

from cotloop.autopsy import Check
from cotloop.report import drawing
from cotloop.report.text_table import TextTable, figure
from cotloop.settings.predictions import PredictionResult

WIDE_RANGE = 100


def autopsy_section(checks: Sequence[Check]) -> TextTable:
    rows = [[each.name, each.level if each.fired else "no", each.finding, each.limits] for each in checks]
    note = (
        "Symptoms with too little data are left out. One that is past its threshold is still not raised if the gap "
        "may be luck, the peak was low, or the task is all but solved. Mistakes at held-out positions are not counted."
    )
    return TextTable("Autopsy", ["symptom", "raised", "found", "thresholds"], rows, note, prose=True)


def symptom_chart(check: Check) -> drawing.Draw:
    return partial(_draw, check)


def predictions_section(outcomes: Sequence[PredictionResult]) -> TextTable:
    def remark(each: PredictionResult) -> str:
        if each.miss is not None:
            size = f"{100 * abs(each.miss):.0f} points" if each.is_share else figure(abs(each.miss), is_share=False)
            return f"{size} {'higher' if each.miss > 0 else 'lower'}" if each.miss else "exactly"
        return {True: "as expected", False: "not as expected", None: "no result yet"}[each.held]

    rows = [[e.measure, e.expected, figure(e.measured, is_share=e.is_share), remark(e)] for e in outcomes]
    return TextTable("Predicted before the start", ["measure", "expected", "measured", ""], rows)


def _draw(check: Check) -> Figure:
    heights = [y for curve in check.curves.values() for _, y in curve]
    log = min(heights) > 0 and max(heights) > WIDE_RANGE * min(heights)
    drawn = drawing.lines(check.name.capitalize(), check.curves, check.axis, log=log)
    [axes] = drawn.axes
    if check.line is not None:
        axes.axhline(check.line, color=drawing.GREY, linewidth=1, linestyle="--", label="threshold")
        drawing.legend(axes, 2)
    if not log and min(heights) >= 0:
        axes.set_ylim(bottom=0)
    return drawn
