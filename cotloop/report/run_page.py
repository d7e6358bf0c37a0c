"""A run's own page."""

from pathlib import Path

from markupsafe import Markup

from cotloop.report.charts import chart_name, run_charts
from cotloop.report.findings import Findings
from cotloop.report.page import write_page
from cotloop.report.sections import headline_figures, sections
from cotloop.report.tables import OpenRun
from cotloop.report.viewer import gather
from cotloop.settings import dotted, flatten


def write_run_page(run: OpenRun, found: Findings, path: Path) -> None:
    viewer = gather(run)
    presets = {label: preset.model_dump(exclude_defaults=True) for label, preset in run.plan.opponents.items()}
    write_page(
        path,
        "report.html",
        run_charts(found),
        script="viewer.js",
        found=found,
        fired={chart_name(check): check for check in found.autopsy if check.fired},
        figures=headline_figures(found),
        sections=sections(found),
        settings=dotted(found.settings) | flatten({"opponent": presets}),
        plan=run.plan,
        viewer=viewer,
        data=Markup(viewer.script_json()),
    )
