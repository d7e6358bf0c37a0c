"""The measures of the original tic-tac-toe study, computed as it computed them."""

from dataclasses import dataclass

import pandas as pd

from cotloop.report.statistics import t_test
from cotloop.report.tables import OpenRun, with_motif

WINDOW = 10


@dataclass(frozen=True)
class PaperMeasure:
    name: str
    first: float | None
    last: float | None
    p: float | None
    """None until the first ten cycles and the last ten are different cycles."""


def paper_series(run: OpenRun) -> pd.DataFrame:
    """By cycle. Its correctness covers every move, and counts each move in a lost position as wrong."""
    turns = run.turns.assign(right=run.turns.correct & (run.turns.value > -1))

    def correctness(motif: str | None) -> "pd.Series[float]":
        rows = turns if motif is None else with_motif(turns, motif)
        return rows.groupby("cycle").right.mean()

    columns = {
        "score out of 10": 10 * run.episodes.groupby("cycle").score.mean(),
        "correctness": correctness(None),
        **{f"correctness: {motif}": correctness(motif) for motif in run.plan.facts.motifs},
    }
    return pd.DataFrame(columns)


def paper_window(cycles: int) -> int:
    return min(WINDOW, max(1, cycles // 2))


def paper_measures(run: OpenRun) -> list[PaperMeasure]:
    series = paper_series(run)
    window = paper_window(len(series))
    measures = []
    for name in series:
        first, last = series[name].head(window).dropna(), series[name].tail(window).dropna()
        means = [float(part.mean()) if len(part) else None for part in (first, last)]
        measures.append(PaperMeasure(str(name), means[0], means[1], t_test(first, last) if window == WINDOW else None))
    return measures
