"""The tests behind a verdict, for one run or for several seeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from cotloop.report.statistics import ALPHA, Difference, add_seed_variance, sign_flip
from cotloop.report.tables import STRATEGY, OpenRun

Label = Literal["improved", "worse", "no-evidence"]
COPYING = "copying the nearest example's move"
FORMAT_ALPHA = ALPHA / 2
"""Where format compliance itself changed, the first test passes anyway, so the second is held to a stricter level."""


@dataclass(frozen=True)
class Baseline:
    """A way of playing that uses no model."""

    name: str
    accuracy: float
    test: Difference
    """Of the model against it."""


@dataclass(frozen=True)
class Evidence:
    label: Label
    test: Difference
    """Of accuracy against the control: the model without its example, or before it was trained."""
    among_usable: Difference | None
    """The same among replies that held a legal move. None if no position has such replies in both arms."""
    objection: Literal["format", "chance"] | None
    """Why a significant `test` gives no verdict."""
    against_copying: Difference
    baseline: Baseline
    """The best one."""


def label_of(test: Difference, alpha: float = ALPHA) -> Label:
    if test.p > alpha:
        return "no-evidence"
    return "improved" if test.gain.value > 0 else "worse"


def read_deciding_look(run: OpenRun) -> pd.DataFrame:
    """Return the look at the first planned end, by position. Testing after each extension would find luck in the end.

    `control` is the accuracy that the test compares with. `usable` and `control_usable` are the fractions of replies
    with a legal move.
    """
    ends = run.probes[run.probes.is_end]
    look: pd.DataFrame = ends[ends.cycle == ends.cycle.min()].set_index("position")
    if look.empty:
        return look
    usable = run.read_usable_fractions(int(look.cycle.iloc[0]))
    control, control_usable = look.bank_off, usable["off"]
    if run.plan.settings.train.stages:
        control = run.probes[run.probes.cycle == 0].set_index("position").accuracy
        control_usable = run.read_usable_fractions(0)["on"]
    return look.assign(control=control, usable=usable["on"], control_usable=control_usable).join(run.probe_positions)


def weigh_evidence(looks: Sequence[pd.DataFrame]) -> Evidence:
    """`looks` has one deciding look for each seed, all on the same positions."""

    def test_against(column: str) -> Difference:
        test = _test_difference(looks, lambda look: look.accuracy - look[column])
        assert test is not None
        return test

    test, pooled = test_against("control"), pd.concat(looks)
    among_usable = _test_difference(
        looks, lambda look: look.accuracy / look.usable - look.control / look.control_usable
    )
    compliance = _test_difference(looks, lambda look: look.usable - look.control_usable)
    alpha = FORMAT_ALPHA if compliance and compliance.p <= ALPHA else ALPHA
    label = label_of(test)
    objection: Literal["format", "chance"] | None = None
    if label != "no-evidence" and not (among_usable and label_of(among_usable, alpha) == label):
        objection = "format"
    elif label == "improved" and label_of(test_against("chance"), 2 * ALPHA) != "improved":  # One-sided.
        objection = "chance"
    names = {"chance": "playing at random"} | ({"copy_nearest": COPYING} if pooled.example.notna().any() else {})
    strategies = (column for column in pooled.columns if column.startswith(STRATEGY) and pooled[column].notna().all())
    names |= {column: column.removeprefix(STRATEGY) for column in strategies}
    best = max(names, key=lambda column: pooled[column].mean())
    baseline = Baseline(names[best], float(pooled[best].mean()), test_against(best))
    return Evidence(
        "no-evidence" if objection else label, test, among_usable, objection, test_against("copy_nearest"), baseline
    )


def _test_difference(
    looks: Sequence[pd.DataFrame], subtract: Callable[[pd.DataFrame], "pd.Series[float]"]
) -> Difference | None:
    """Seeds share their positions, so neither the seeds nor the positions are independent evidence alone."""
    differences = [subtract(look).dropna() for look in looks]
    if any(series.empty for series in differences):
        return None
    by_position = pd.concat(differences).groupby(level=0).mean()
    test = sign_flip(by_position, looks[0].cluster[by_position.index])
    return add_seed_variance(test, [float(series.mean()) for series in differences]) if len(looks) > 1 else test
