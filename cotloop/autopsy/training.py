"""Symptoms in a run's training steps, stage by stage."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from math import ceil
from statistics import fmean, median

from cotloop.autopsy import symptoms
from cotloop.autopsy.playing import WORTH_A_GAIN, WORTH_A_PEAK
from cotloop.autopsy.symptoms import Check, may_be_luck
from cotloop.store.database import Database
from cotloop.store.plan import Plan
from cotloop.store.records import WATCHED

Curve = list[tuple[float, float]]
FEWEST_STEPS, PARTS, MOST_POINTS = 10, 5, 60
SOLVED, FAILING = 0.9, 0.5


@dataclass(frozen=True)
class _Stage:
    name: str
    steps: Sequence[tuple[int, dict[str, float]]]

    def curve(self, *names: str) -> Curve:
        """Of the first of these measures that was taken."""
        curves: Iterator[Curve] = ([(step, each[name]) for step, each in self.steps if name in each] for name in names)
        return next(filter(None, curves), [])


def checks(database: Database, plan: Plan) -> Iterator[Check]:
    rows = database.rows("SELECT cycle, stage, step, measures FROM steps ORDER BY step")
    held_out = database.rows("SELECT step, greedy FROM checks ORDER BY step")
    for (_, name), steps in groupby(rows, key=lambda row: row[:2]):
        stage = _Stage(name, [(step, json.loads(measures)) for *_, step, measures in steps])
        own = [(step, share) for step, share in held_out if stage.steps[0][0] - 1 <= step <= stage.steps[-1][0]]
        yield from _by_looks(stage, own, plan)
        if len(stage.steps) >= FEWEST_STEPS and stage.curve("reward"):
            yield from _by_updates(stage)
            # While harder sizes are still joining, a fall is no fault of the policy.
            whole = _Stage(name, [step for step in stage.steps if not step[1].get("sizes_to_come")])
            yield from _by_success(whole, own, plan)


def _by_updates(stage: _Stage) -> Iterator[Check]:
    success, where = _ending(stage.curve("accuracy", "score")), f"in {stage.name}, "
    for symptom, names, excused in (
        (symptoms.NO_SIGNAL, ["unusual_rewards"], success >= FAILING),
        (symptoms.TIED_GROUPS, ["tied_unsolved"], False),
        (symptoms.ENTROPY_COLLAPSE, ["reply_entropy", "entropy"], success >= SOLVED),
    ):
        if curve := stage.curve(*names):
            shown = {"entropy" if names[1:] else names[0]: _means(curve, MOST_POINTS)}
            yield symptom.check(_ending(curve), "step", shown, excused=excused, where=where)
    # The estimate of a KL has a long tail, so one look in a healthy run can be large.
    if len(moved := stage.curve("step_kl")) > 1:
        typical = median(kl for _, kl in moved)
        yield symptoms.OVERSIZED_STEPS.check(typical, "step", {"KL of one step": moved}, where=where)
    if values := stage.curve("largest_value"):
        bound = max(each for _, each in stage.curve("largest_return"))
        curves = {
            "largest value": _means(values, MOST_POINTS),
            "largest return": [(values[i][0], bound) for i in (0, -1)],
        }
        yield symptoms.IMPOSSIBLE_VALUES.check(max(each for _, each in values) / bound, "step", curves, where=where)


def _by_success(stage: _Stage, held_out: Curve, plan: Plan) -> Iterator[Check]:
    success, reward, where = stage.curve("accuracy", "score"), stage.curve("return", "reward"), f"in {stage.name}, "
    if len(success) < FEWEST_STEPS:
        return
    trials = plan.settings.train.rl.batch * len(success) / PARTS
    if plan.settings.train.rl.groups == "episode":
        trials /= plan.settings.train.rl.group  # Attempts from one start fare alike.
    parts, earned = ([each for _, each in _means(curve, PARTS)] for curve in (success, reward))
    curves, luck = {"true success": _means(success, MOST_POINTS)}, partial(may_be_luck, trials=(trials, trials))
    excused = max(parts) < WORTH_A_PEAK or luck(max(parts), parts[-1])
    yield symptoms.COLLAPSE.check(
        parts[-1] / max(parts) if any(parts) else 1, "step", curves, excused=excused, where=where
    )
    lost = parts[0] - parts[-1] if earned[-1] > earned[0] else 0.0
    both = curves | {"reward": _means(reward, MOST_POINTS)}
    yield symptoms.REWARD_HACKING.check(max(0.0, lost), "step", both, excused=luck(parts[0], parts[-1]), where=where)
    if len(held_out) > 1 and stage.curve("accuracy") and (seen := [p for p in success if p[0] <= held_out[-1][0]]):
        (_, first), (_, last) = _means(seen, PARTS)[0], _means(seen, PARTS)[-1]
        if last - first >= WORTH_A_GAIN and not luck(last, first):
            reached = (held_out[-1][1] - held_out[0][1]) / (last - first)
            yield symptoms.MEMORISING.check(reached, "step", curves | {"held out": held_out}, where=where)


def _by_looks(stage: _Stage, held_out: Curve, plan: Plan) -> Iterator[Check]:
    where, trained = f"in {stage.name}, ", {WATCHED + variant for variant in plan.facts.variants}
    if len(held_out) > 1:
        (_, first), (_, last), peak = held_out[0], held_out[-1], max(share for _, share in held_out)
        luck, curves = partial(may_be_luck, trials=[len(plan.probe_positions)] * 2), {"held out": held_out}
        yield symptoms.FORGETTING.check(max(0, first - last), "step", curves, excused=luck(first, last), where=where)
        excused = peak < WORTH_A_PEAK or peak == first or luck(peak, last)
        yield symptoms.COLLAPSE.check(last / peak if peak else 1, "step", curves, excused=excused, where=where)
    for name in stage.steps[0][1]:
        if name.startswith(WATCHED) and name not in trained and len(curve := stage.curve(name)) > 1:
            lost, variant = max(0, curve[0][1] - curve[-1][1]), name.removeprefix(WATCHED)
            yield symptoms.FORGETTING.check(lost, "step", {variant: curve}, where=f"{where}for {variant}, ")


def _means(curve: Curve, most: int) -> Curve:
    """At most so many points, each the mean of its neighbours."""
    count = min(most, len(curve))
    parts = (curve[len(curve) * part // count : len(curve) * (part + 1) // count] for part in range(count))
    return [(fmean(x for x, _ in part), fmean(y for _, y in part)) for part in parts]


def _ending(curve: Curve) -> float:
    return fmean(y for _, y in curve[-ceil(len(curve) / 4) :]) if curve else 1.0
