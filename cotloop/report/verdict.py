"""Did it learn, memorise, or get lucky? One test decides; the rest only describes."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from cotloop.report.evidence import COPYING, Baseline, Evidence, Label, label_of, read_deciding_look, weigh_evidence
from cotloop.report.statistics import Difference, detectable_gain, pairs_needed, sign_flip
from cotloop.report.tables import OpenRun
from cotloop.settings import Settings
from cotloop.settings.schema import MOST_PROBE_SAMPLES
from cotloop.text import counted, percent

SMALLEST_GAIN_OF_INTEREST = 0.05
FEWEST_PAIRS = 6
"""With fewer, no pattern of signs is rare enough to pass the test."""
MEMORY_ALPHA = 0.01
"""Stricter than the verdict's, because this comparison was not randomised."""
_RELATIONS = {"improved": "beats", "worse": "does worse than", "no-evidence": "does not beat"}


@dataclass(frozen=True)
class RunVerdict:
    label: Label
    headline: str
    sentences: list[str]
    interim: bool = False
    test: Difference | None = None
    against_copying: Difference | None = None
    memorised: bool = False
    among_usable: Difference | None = None
    objection: str | None = None
    baseline: Baseline | None = None


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def points(difference: float) -> str:
    return f"{round(100 * difference):+d}"


def reach_verdict(run: OpenRun) -> RunVerdict:
    settings, look = run.plan.settings, read_deciding_look(run)
    if not settings.probe.enabled:
        sentence = "No position was kept from the model, so there is no probe to tell learning from memory or luck."
        return RunVerdict("no-evidence", "No evidence: nothing was held out", [sentence])
    latest = run.probes[run.probes.cycle == run.probes.cycle.max()]
    if look.empty:
        sentences = [_when_it_is_settled(run)]
        if not latest.empty and latest.cycle.iloc[0]:
            sentences.append(f"Interim look after cycle {latest.cycle.iloc[0]}, not a result: {_scores(latest)}.")
        return RunVerdict("no-evidence", "Interim: no verdict yet", sentences, interim=True)

    evidence, memory = weigh_evidence([look]), _memory_gain(run)
    memorised = evidence.label != "improved" and memory is not None and not evidence.objection
    headline, sentences = (
        _write_headline(evidence, settings, memorised=memorised),
        describe_evidence(look, evidence, settings),
    )
    if memorised:
        sentences.append(f"The gain that can be shown is confined to remembered positions: {memory}.")
    if evidence.label == "no-evidence" and not evidence.objection:
        sentences.append(what_would_settle_it(look, trained=bool(settings.train.stages)))
    if look.cycle.iloc[0] != run.plan.planned_cycles:
        sentences.append(
            f"The end was moved from cycle {run.plan.planned_cycles} to {look.cycle.iloc[0]} during the run. "
            "If interim results prompted that, the p-value is too small."
        )
    if latest.cycle.iloc[0] > look.cycle.iloc[0]:
        sentences.append(
            f"The run was extended past its planned end at cycle {look.cycle.iloc[0]}, where the test was made. "
            f"Follow-up look after cycle {latest.cycle.iloc[0]}, not tested: {_scores(latest)}."
        )
    return RunVerdict(
        evidence.label,
        headline,
        sentences,
        test=evidence.test,
        against_copying=evidence.against_copying,
        memorised=memorised,
        among_usable=evidence.among_usable,
        objection=evidence.objection,
        baseline=evidence.baseline,
    )


def _write_headline(evidence: Evidence, settings: Settings, *, memorised: bool) -> str:
    taught = f", taught by the {settings.train.teacher}'s answers" if settings.train.teacher else ""
    if evidence.objection:
        causes = {"format": "format compliance may explain the change", "chance": "the result is not above chance"}
        return f"No evidence of improvement: {causes[evidence.objection]}{taught}"
    if evidence.label == "no-evidence":
        headline = "Memorised: better only where it remembers" if memorised else "No evidence of improvement"
        return headline + taught * settings.train.alone
    if evidence.label == "worse":
        trained = f"Worse than before training{taught}"
        return trained if settings.train.stages else "Worse: its examples mislead it on new positions"
    if label_of(evidence.baseline.test) != "improved" and evidence.baseline.name != COPYING:
        qualifier = f"but no better than {evidence.baseline.name}"
    elif settings.train.alone:
        qualifier = "with no bank"
    elif label_of(evidence.against_copying) == "improved":
        qualifier = "and by more than copying would"
    else:
        qualifier = "but no more than copying would"
    return f"Improved on held-out positions, {qualifier}{taught * settings.train.alone}"


def _when_it_is_settled(run: OpenRun) -> str:
    settings, asked = run.plan.settings, sum(row.requests for row in run.cycle_rows)
    left = settings.cycles - len(run.cycle_rows)
    if left and settings.requests and asked < settings.requests:
        return f"The test is made once, when the requests reach {settings.requests:,}. There have been {asked:,}."
    wait = f"{counted(left, 'more cycle')} and the last probe" if left else "The last probe"
    return f"{wait} will settle it: the test is made once, after cycle {settings.cycles}."


def describe_evidence(look: pd.DataFrame, evidence: Evidence, settings: Settings) -> list[str]:
    sentences, baseline = [_describe_test(look, evidence.test, evidence.against_copying, settings)], evidence.baseline
    if evidence.objection == "format":
        among = evidence.among_usable
        gain = f"{points(among.gain.value)} points, {p_value(among.p)}" if among else "not known"
        sentences.append(
            f"But replies with a legal move went from {percent(look.control_usable.mean())} to "
            f"{percent(look.usable.mean())}, and among those alone the change is {gain}."
        )
    elif evidence.objection == "chance":
        sentences.append(f"But that is not clearly above chance, which is {percent(look.chance.mean())}.")
    if baseline.name == COPYING:
        return [*sentences, "Copying is the best baseline with no model."]
    return [
        *sentences,
        f"The best baseline with no model is {baseline.name}, at {percent(baseline.accuracy)}; "
        f"the model {_RELATIONS[label_of(baseline.test)]} it.",
    ]


def _describe_test(look: pd.DataFrame, test: Difference, copying: Difference, settings: Settings) -> str:
    relation = _RELATIONS[label_of(copying)]
    now, then = ("after training", "before") if settings.train.stages else ("with its example", "without")
    sentence = (
        f"On {counted(len(look), 'held-out position')} the model is right {percent(look.accuracy.mean())} of the time "
        f"{now} and {percent(look.control.mean())} {then} ({points(test.gain.value)} points, "
        f"95% interval {points(test.gain.low)} to {points(test.gain.high)}, {p_value(test.p)})"
    )
    if settings.train.alone:
        return f"{sentence}; chance is {percent(look.chance.mean())}."
    if settings.train.stages:
        sentence += f", and {percent(look.bank_off.mean())} by its weights alone, with no example"
    return (
        f"{sentence}; it {relation} simply copying the nearest example's move, "
        f"which scores {percent(look.copy_nearest.mean())}."
    )


def what_would_settle_it(look: pd.DataFrame, *, trained: bool) -> str:
    differences = look.accuracy - look.control
    if look.example.isna().all() and not trained:
        return "No held-out position was shown an example, so no amount of data would show a gain with this bank."
    if len(look) < FEWEST_PAIRS:
        return f"The test needs at least {FEWEST_PAIRS} positions, and about 80 to find a 15-point gain."
    if not differences.any():
        return "No position's accuracy changed, so more of the same data is unlikely to show a gain."
    target = max(abs(float(differences.mean())), SMALLEST_GAIN_OF_INTEREST)
    needed = max(pairs_needed(differences, target), len(look) + 1)
    sentence = (
        f"This much data finds gains of about {100 * detectable_gain(differences):.0f} points or more. "
        f"Settling one of {100 * target:.0f} would take about {needed:,} positions"
    )
    if samples := _samples_needed(look, len(look) / needed):
        return f"{sentence}, or {samples} samples for each of these (probe.final_samples, in a new run)."
    return f"{sentence}; more samples of these {len(look)} would not do, but pooling runs with --seeds helps."


def _samples_needed(look: pd.DataFrame, shrink: float) -> int | None:
    """Samples that would cut the variance to `shrink` times its size. They remove only the part due to sampling."""
    samples, variance = int(look.samples.iloc[0]), float(np.var(look.accuracy - look.control, ddof=1))
    spread = float((look.accuracy * (1 - look.accuracy) + look.control * (1 - look.control)).mean())
    # One sample cannot show how replies vary, so all the variance is put down to them.
    sampling = min(variance, spread / (samples - 1)) if samples > 1 else variance
    room = shrink * variance - (variance - sampling)
    needed = ceil(samples * sampling / room) if room > 0 else None
    return needed if needed and needed <= MOST_PROBE_SAMPLES else None


def _scores(look: pd.DataFrame) -> str:
    if look.example.isna().all():
        return f"{percent(look.accuracy.mean())} with no example"
    return (
        f"{percent(look.accuracy.mean())} with the example, {percent(look.bank_off.mean())} without, "
        f"{percent(look.copy_nearest.mean())} by copying it"
    )


def _memory_gain(run: OpenRun) -> str | None:
    """Compares each position with itself, since those that come up often may be the easy ones."""
    decisions = run.decisions
    remembered = decisions.example_match.isin(("exact", "symmetry"))
    before, after = (decisions[rows].groupby("position_class").correct.mean() for rows in (~remembered, remembered))
    both = before.index.intersection(after.index)
    if len(both) < FEWEST_PAIRS:
        return None
    test = sign_flip(after[both] - before[both])
    if test.p > MEMORY_ALPHA or test.gain.value <= 0:
        return None
    return (
        f"in games, {len(both)} positions went from {percent(before[both].mean())} correct before they were in the "
        f"bank to {percent(after[both].mean())} after"
    )
