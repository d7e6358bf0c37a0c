"""What a report says about weight updates, as data."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import pandas as pd

from cotloop.report.tables import OpenRun
from cotloop.store.records import CheckRecord

MOST_POINTS = 80


@dataclass(frozen=True)
class StageResult:
    cycle: int
    stage: str
    first_step: int
    steps: int
    updates: int
    """Steps that changed the weights."""
    seconds: float
    greedy: float | None
    """On the probe, with no bank, at the stage's last check; as is `sampled`."""
    sampled: float | None
    measures: dict[str, float]
    """Means over the last quarter of its steps."""
    unconstrained_legality: float | None
    """After the stage: the fraction of replies at temperature 1 that hold a legal move without `model.constrain`."""


@dataclass(frozen=True)
class Training:
    teachers: list[str]
    """`judge`, or the models that wrote the traces that SFT and DPO learnt from."""
    source: dict[str, Any] | None
    stages: list[StageResult]
    checks: list[CheckRecord]
    curves: dict[str, list[tuple[float, float]]]
    """Each measure against the step, averaged over neighbouring steps in a long run."""


def find_training(run: OpenRun) -> Training | None:
    train = run.plan.settings.train
    if not train.stages:
        return None
    steps = run.steps
    checks = [CheckRecord(*row) for row in run.database.rows("SELECT * FROM checks ORDER BY step")]
    legalities = dict(run.database.rows("SELECT step, legality FROM legality_checks"))
    names = [name for name in steps.columns if name not in ("step", "cycle", "stage", "seconds")]
    part = ((steps.stage != steps.stage.shift()) | (steps.cycle != steps.cycle.shift())).cumsum()
    points = steps.groupby([part, steps.step // ceil(max(1, len(steps)) / MOST_POINTS)])[["step", *names]].mean()
    writers = [model for (model,) in run.database.rows("SELECT DISTINCT model FROM traces ORDER BY 1")]
    return Training(
        teachers=train.teachers(writers),
        source=run.plan.source.model_dump() if run.plan.source else None,
        stages=[_stage(rows, names, checks, legalities) for _, rows in steps.groupby(part)],
        checks=checks,
        curves={name: list(points[["step", name]].dropna().itertuples(index=False, name=None)) for name in names},
    )


def _stage(
    rows: pd.DataFrame, names: list[str], checks: list[CheckRecord], legalities: dict[int, float]
) -> StageResult:
    first, last = int(rows.step.iloc[0]), int(rows.step.iloc[-1])
    check = next((check for check in reversed(checks) if first <= check.step <= last), None)
    ending = rows.tail(ceil(len(rows) / 4))[names].mean().dropna()
    return StageResult(
        cycle=int(rows.cycle.iloc[0]),
        stage=str(rows.stage.iloc[0]),
        first_step=first,
        steps=len(rows),
        updates=int(rows.loss.count()) if "loss" in rows else 0,
        seconds=float(rows.seconds.sum()),
        greedy=check.greedy if check else None,
        sampled=check.sampled if check else None,
        measures={str(name): float(mean) for name, mean in ending.items()},
        unconstrained_legality=legalities.get(last),
    )
