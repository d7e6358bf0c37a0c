"""Everything a report says about a run, as data. The page, the terminal and the JSON all show these."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from cotloop.autopsy import Check, examine
from cotloop.report.looks import PROBE_MEASURES, Look, find_looks
from cotloop.report.mistakes import Stumble, stumbles
from cotloop.report.paper import PaperMeasure, paper_measures
from cotloop.report.predicted import outcomes
from cotloop.report.setup import Spending, distortions, spending_by_purpose
from cotloop.report.statistics import Estimate, share, share_of
from cotloop.report.tables import OpenRun, last_quarter_from, with_motif
from cotloop.report.training import Training, find_training
from cotloop.report.verdict import RunVerdict, reach_verdict
from cotloop.settings import Settings
from cotloop.settings.predictions import PredictionResult
from cotloop.store.attempts import VariantResult, variant_results
from cotloop.store.records import LEARNER_FORFEITED, MOVE_CAP, CycleRow
from cotloop.text import estimate_caveat

MATCHES = ("exact", "symmetry", "near", "absent")


@dataclass(frozen=True)
class Curve:
    """By cycle. The smoothed point pools that cycle with the ones before it."""

    raw: list[Estimate | None]
    smoothed: list[Estimate | None]


@dataclass(frozen=True)
class Record:
    opponent: str
    seat: str
    wins: int
    draws: int
    losses: int
    forfeits: int
    capped: int


@dataclass(frozen=True)
class Findings:
    name: str
    folder: str
    settings: Settings
    status: str
    stop_reason: str
    verdict: RunVerdict
    cycles: list[CycleRow]
    window: int
    score: Curve
    accuracy: Curve
    last_quarter: Estimate | None
    looks: list[Look]
    records: list[Record]
    variants: list[VariantResult]
    """A puzzle's, over the last quarter."""
    is_puzzle: bool
    judge: str
    exact: bool
    """If not, some verdicts behind the accuracies are estimates."""
    by_motif: dict[str, Estimate]
    by_match: dict[str, Estimate]
    late_by_motif: dict[str, Estimate]
    """In the last quarter, as are the next two."""
    late_by_match: dict[str, Estimate]
    stumbles: list[Stumble]
    voting: dict[str, Estimate]
    samples_per_turn: float | None
    bank_size: int
    repaired_share: float | None
    rejections: dict[str, int]
    spending: list[Spending]
    refusals: dict[str, int]
    requests: int
    cost_usd: float | None
    unconfirmed_usd: float
    seconds: float
    paper: list[PaperMeasure]
    symptoms: list[str]
    """A sentence for each that the autopsy raised, and for each fault of the setup."""
    autopsy: list[Check]
    predictions: list[PredictionResult]
    training: Training | None

    @property
    def method(self) -> str:
        train = self.settings.train
        parts = ["bank"] * bool(self.settings.bank.examples) + list(train.stages)
        return (", ".join(parts) or "nothing") + (f" ({train.teacher}'s answers)" if train.teacher else "")

    @property
    def caveat(self) -> str:
        return "" if self.exact else estimate_caveat(self.judge)

    @property
    def greedy(self) -> Estimate | None:
        """The trained weights at the latest check, with no bank and at temperature 0."""
        if not (self.training and self.training.checks and self.looks):
            return None
        return share_of(self.training.checks[-1].greedy, self.looks[0].measures["accuracy"].n)

    @property
    def probe(self) -> dict[str, float | None]:
        """The first look and the latest."""
        latest = self.looks[-1].measures if self.looks else {}
        return {
            "before": self.looks[0].measures["accuracy"].value if self.looks else None,
            "after": latest["accuracy"].value if len(self.looks) > 1 else None,
            **{name: latest[name].value if latest else None for name in PROBE_MEASURES[1:]},
        }

    def as_json(self) -> dict[str, Any]:
        plain = asdict(self)
        verdict = plain.pop("verdict")
        return {
            "status": self.status,
            "verdict": verdict.pop("label"),
            "probe": self.probe,
            "probe_look": self.looks[-1].kind if self.looks else None,
            "verdict_detail": verdict,
            **plain,
            "settings": self.settings.model_dump(mode="json"),
        }


def find(run: OpenRun) -> Findings:
    decisions, episodes, cycles = run.decisions, run.episodes, len(run.cycle_rows)
    window = min(10, max(1, ceil(cycles / 4)))
    facts, last_quarter = run.plan.facts, last_quarter_from(cycles)
    late = decisions[decisions.cycle >= last_quarter]
    voting = {"first sample": _accuracy(decisions, "first_sample_correct"), "vote": _accuracy(decisions)}
    requests, cost = run.database.totals()
    [(bank_size, repaired, silent)] = run.database.rows(
        "SELECT count(*), avg(origin = 'repair'), avg(reasoning = '') FROM traces WHERE dropped_in_cycle IS NULL"
    )
    spending, training = spending_by_purpose(run), find_training(run)
    autopsy = examine(run.database, run.plan)
    refused = any(part.failed["refused"] for part in spending)
    refusals = (
        run.database.rows("SELECT refusal, count(*) FROM samples WHERE refusal NOT NULL GROUP BY 1") if refused else []
    )
    return Findings(
        name=run.name,
        folder=str(run.path),
        settings=run.plan.settings,
        status=run.status,
        stop_reason=run.stop_reason,
        verdict=reach_verdict(run),
        cycles=run.cycle_rows,
        window=window,
        score=_curve(episodes, ["score"], cycles, window),
        accuracy=_curve(decisions, ["correct", "game", "class_id"], cycles, window),
        last_quarter=_accuracy(late),
        looks=find_looks(run),
        records=[] if facts.is_puzzle else _records(run),
        variants=variant_results(run.database, facts.variants, last_quarter) if facts.is_puzzle else [],
        is_puzzle=facts.is_puzzle,
        judge=run.plan.judge_name,
        exact=run.plan.exact and not any(row.estimated for row in run.cycle_rows),
        by_motif=_by_motif(decisions, facts.motifs),
        by_match=_by_match(decisions),
        late_by_motif=_by_motif(late, facts.motifs),
        late_by_match=_by_match(late),
        stumbles=stumbles(run, late),
        voting={name: estimate for name, estimate in voting.items() if estimate},
        samples_per_turn=float(run.turns.samples.mean()) if cycles else None,
        bank_size=bank_size,
        repaired_share=repaired,
        rejections=run.rejections,
        spending=spending,
        refusals=dict(refusals),
        requests=requests,
        cost_usd=cost,
        unconfirmed_usd=run.database.held().usd,
        seconds=sum(row.seconds for row in run.cycle_rows) + float(run.steps.seconds.sum()),
        paper=paper_measures(run) if cycles and not facts.is_puzzle else [],
        symptoms=[*(each.sentence for each in autopsy if each.fired), *distortions(run, spending, silent or 0.0)],
        autopsy=autopsy,
        predictions=outcomes(run),
        training=training,
    )


def _accuracy(decisions: pd.DataFrame, column: str = "correct") -> Estimate | None:
    return share(decisions[column], decisions.game, decisions.class_id)


def _by_motif(decisions: pd.DataFrame, motifs: Sequence[str]) -> dict[str, Estimate]:
    named = {name: with_motif(decisions, name) for name in motifs}
    return _accuracies(named | {"none": decisions[decisions.motifs == ""]})


def _by_match(decisions: pd.DataFrame) -> dict[str, Estimate]:
    return _accuracies({match: decisions[decisions.example_match == match] for match in MATCHES})


def _accuracies(groups: dict[str, pd.DataFrame]) -> dict[str, Estimate]:
    return {name: estimate for name, rows in groups.items() if (estimate := _accuracy(rows))}


def _curve(table: pd.DataFrame, columns: list[str], cycles: int, window: int) -> Curve:
    """`columns` names the values and then their clusterings; `table` is in cycle order."""
    ends = np.searchsorted(table.cycle.to_numpy(int), np.arange(cycles + 1), side="right")
    arrays = [table[column].to_numpy() for column in columns]

    def pooled(width: int) -> list[Estimate | None]:
        spans = (slice(ends[max(0, cycle - width)], ends[cycle]) for cycle in range(1, cycles + 1))
        return [share(*(array[span] for array in arrays)) for span in spans]

    return Curve(pooled(1), pooled(window))


def _records(run: OpenRun) -> list[Record]:
    rows = run.database.rows(
        "SELECT opponent, seat, sum(score = 1), sum(score = 0.5 AND ending != ?), sum(score = 0), "
        "sum(ending = ?), sum(ending = ?) FROM episodes GROUP BY opponent, seat",
        *(MOVE_CAP, LEARNER_FORFEITED, MOVE_CAP),
    )
    opponents, seats = list(run.plan.opponents), run.plan.facts.seats
    return [Record(*row) for row in sorted(rows, key=lambda row: (opponents.index(row[0]), seats.index(row[1])))]
