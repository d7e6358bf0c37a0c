"""Findings in the terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from cotloop.cli.console import show, show_command, show_json, show_table
from cotloop.store.folder import COMPARISON, REPORT
from cotloop.studies.catalogue import STUDIES

if TYPE_CHECKING:
    from cotloop.report.compare import Comparison
    from cotloop.report.findings import Findings
    from cotloop.report.text_table import TextTable
    from cotloop.studies.views import StudyReport


def show_verdict(found: Findings) -> None:
    from cotloop.report.sections import headline_figures

    show(found.verdict.headline, "bold")
    for sentence in found.verdict.sentences:
        show(sentence)
    for warning in filter(None, [found.caveat, found.stop_reason and f"Stopped: {found.stop_reason}", *found.symptoms]):
        show(warning, "yellow")
    show()
    for label, figure, remark in headline_figures(found):
        show(f"{label:<18} {figure}  ({remark})")


def show_sections(sections: Iterable[TextTable]) -> None:
    for section in sections:
        if section.rows:
            show()
            show(section.title, "bold")
            show_table(section.columns, section.rows, numeric=not section.prose)
            if section.note:
                show(section.note, "dim")


def show_closing(found: Findings) -> None:
    from cotloop.report.sections import sections

    show()
    show_verdict(found)
    show_sections(section for name, section in sections(found).items() if name in ("predictions", "side_by_side"))
    folder, settings = shlex.quote(found.folder), found.settings
    again = f"cotloop run {shlex.quote(str(Path(found.folder) / 'settings.toml'))}"
    show()
    show(f"Report: {Path(found.folder) / REPORT}")
    show("Next:")
    show_command(f"cotloop report {folder} --open", "charts and every game")
    playing = "watch it try" if found.is_puzzle else "play against it"
    if settings.train.alone:
        model = shlex.quote(f"local:{found.folder}")
        show_command(f"cotloop play --model {model}", playing)
        show_command(f"cotloop train grpo --model {model} --minutes 10", "train it further")
        return
    show_command(f"cotloop play --bank {folder}", playing)
    if found.verdict.label == "improved" and settings.repairs:
        show_command(f"{again} --set repair.enabled=false", "how much did the judge teach?")
    else:
        show_command(f"{again} --seeds 3", "does it repeat?")


def show_comparison(comparison: Comparison, folder: Path | None) -> None:
    from cotloop.report.compare_views import between_groups, comparison_sections

    for group in comparison.groups:
        show(f"{group.name}: {group.outcome}", "bold")
        show(group.sentence)
    show_sections(comparison_sections(comparison))
    for sentence in between_groups(comparison):
        show()
        show(sentence, "bold")
    if folder is not None:
        show()
        show(f"Curves: {folder / COMPARISON}")


def show_study(report: StudyReport, *, as_json: bool = False) -> None:
    if as_json:
        show_json(report.as_json())
        return
    show()
    show(report.results.source, "bold")
    show(report.budget)
    show_sections(report.headlines())
    show()
    for lesson in report.results.lessons:
        show(lesson)
    for warning in report.warnings:
        show(warning, "yellow")
    show(f"Report, with the curves and every difference in method: {report.folder / REPORT}")
    if word := STUDIES[report.order.name].word:
        show_command(f"cotloop study {shlex.quote(report.order.name)} --set {word}", "change one word")
