"""Runs side by side. Those that differ only in seed are pooled."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from cotloop.errors import BadInput
from cotloop.report.evidence import Baseline, Evidence, Label, label_of, read_deciding_look, weigh_evidence
from cotloop.report.findings import Findings, find
from cotloop.report.statistics import Difference, Estimate, across_seeds, welch_test
from cotloop.report.tables import OpenRun, opened
from cotloop.report.verdict import describe_evidence, points
from cotloop.settings import dotted, flatten, is_operational
from cotloop.store.folder import SEEDS
from cotloop.store.plan import get_opponent_label


@dataclass(frozen=True)
class Point:
    """Means over a group's runs after one cycle. Requests and dollars are cumulative and include the probe."""

    cycles: int
    requests: float
    dollars: float | None
    probe: Estimate | None
    accuracy: Estimate | None
    score: Estimate | None


@dataclass(frozen=True)
class Group:
    name: str
    method: str
    judge: str
    exact: bool
    runs: list[str]
    seeds: list[int]
    statuses: list[str]
    settings: dict[str, Any]
    """Only those that differ between groups."""
    verdict: Label
    sentence: str
    interim: bool
    """Whether any run has yet to reach its verdict."""
    only_copies: bool
    """Whether it has a bank, and does no better than copying the nearest example would."""
    baseline: Baseline | None
    """The best that uses no model."""
    gain: Estimate | None
    """On the probe, over the verdict's control."""
    against_first: Difference | None
    """The gain less the first group's, where both have two runs or more on the same positions."""
    accuracy: Estimate | None
    """In games, over the last quarter."""
    probe: dict[str, Estimate | None]
    repaired_share: float
    requests: float
    cost_usd: float | None
    curve: list[Point]

    @property
    def outcome(self) -> str:
        if self.verdict == "improved" and self.only_copies:
            return "improved, as copying would"
        return "no verdict yet" if self.interim else self.verdict.replace("-", " ")


@dataclass(frozen=True)
class Comparison:
    differences: list[str]
    groups: list[Group]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class _Run:
    path: str
    found: Findings
    look: pd.DataFrame
    setup: dict[str, Any]
    seconds: float
    """Not rounded, so that only a copy has the same."""


def compare_runs(paths: Sequence[str | Path]) -> Comparison:
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise BadInput("A run is named twice, and would count as two.")
    pools: dict[str, list[_Run]] = {}
    for path in paths:
        with opened(path) as source:
            run = _Run(
                str(path), find(source), read_deciding_look(source), _setup(source), source.database.seconds_played()
            )
        pool = pools.setdefault(json.dumps(run.setup, sort_keys=True), [])
        if copied := next((each for each in pool if run.seconds and each.seconds == run.seconds), None):
            raise BadInput(f"{path} is a copy of {copied.path}, and would count as another run.")
        pool.append(run)
    setups = [runs[0].setup for runs in pools.values()]
    keys = dict.fromkeys(key for setup in setups for key in setup)
    differences = [key for key in keys if any(setup.get(key) != setups[0].get(key) for setup in setups)]
    first = next(iter(pools.values()))
    groups = [_pool(number, runs, first, differences) for number, runs in enumerate(pools.values(), 1)]
    return Comparison(differences, groups)


def _setup(source: OpenRun) -> dict[str, Any]:
    """All that shapes play but the seed. A template or preset edited between runs counts, whatever its name."""
    plan, look = source.plan, read_deciding_look(source)
    setup = {
        key: value
        for key, value in dotted(plan.settings).items()
        # The same name at another address may well be another model, and costs at two prices do not average.
        if key.endswith("base_url") or "model.price." in key or not (key in ("seed", "predict") or is_operational(key))
    }
    setup["judge"] = plan.judge_name
    if plan.settings.requests and plan.settings.cycles == plan.planned_cycles:
        del setup["cycles"]  # Each seed takes its own number to reach the requests.
    if not look.empty and look.cycle.iloc[0] != plan.settings.cycles:
        setup["extended after cycle"] = int(look.cycle.iloc[0])
    setup |= {label: fingerprint[:8] for label, fingerprint in plan.inputs.items()}
    setup |= {f"earlier {key}": urls for key, urls in plan.earlier_urls.items()}
    # A template or preset is known by its content, wherever its file was.
    setup |= {key: PurePath(setup[key]).stem for key in ("prompt.template", "critic.template")}
    setup["opponents"] = list(map(get_opponent_label, plan.settings.opponents))
    presets = {
        name: dotted(preset.model_copy(update={"description": "", "prompt": PurePath(preset.prompt).stem}))
        for name, preset in plan.opponents.items()
    }
    contents = {
        "prompt text": list(plan.templates.values()),
        "opponent presets": flatten(presets),
        "held-out positions": plan.probe_positions,
    }
    return setup | {name: sha256(json.dumps(content).encode()).hexdigest()[:8] for name, content in contents.items()}


def _pool(number: int, runs: list[_Run], first: list[_Run], differences: list[str]) -> Group:
    found = [run.found for run in runs]
    verdict, sentence, evidence = _pooled_verdict(runs)
    if len({each.settings.seed for each in found}) < len(found):
        sentence += " Some of these runs share a seed, so the intervals across them are too narrow."
    costs = [each.cost_usd for each in found]
    gains, comparable = _gains(runs), runs[0].setup["held-out positions"] == first[0].setup["held-out positions"]
    return Group(
        name=f"{number}: {_name([Path(run.path).resolve() for run in runs])}",
        method=found[0].method,
        judge=found[0].judge,
        exact=all(each.exact for each in found),
        runs=[run.path for run in runs],
        seeds=[each.settings.seed for each in found],
        statuses=[each.status for each in found],
        settings={key: runs[0].setup.get(key) for key in differences},
        verdict=verdict,
        sentence=sentence,
        interim=any(each.verdict.interim for each in found),
        only_copies=evidence is not None
        and label_of(evidence.against_copying) != "improved"
        and not found[0].settings.train.alone,
        baseline=evidence.baseline if evidence else None,
        gain=evidence.test.gain if evidence else None,
        against_first=welch_test(*([gain.value for gain in each] for each in (_gains(first), gains)))
        if comparable and runs is not first
        else None,
        accuracy=across_seeds([each.last_quarter for each in found]),
        probe={
            "before": across_seeds([each.looks[0].measures["accuracy"] if each.looks else None for each in found]),
            **{
                name: across_seeds(each.looks[-1].measures[measure] for each in found if _all_have(found, measure))
                for name, measure in (("after", "accuracy"), ("bank_off", "bank_off"), ("copy_nearest", "copy_nearest"))
            },
            "greedy": across_seeds([each.greedy for each in found]),
        },
        repaired_share=float(np.mean([each.repaired_share or 0 for each in found])),
        requests=float(np.mean([each.requests for each in found])),
        cost_usd=_mean_cost(costs),
        curve=_curve(found),
    )


def _gains(runs: list[_Run]) -> list[Estimate]:
    """None unless every run has one, so that no figure speaks for only some of the seeds."""
    gains = [run.found.verdict.test.gain for run in runs if run.found.verdict.test]
    return gains if len(gains) == len(runs) else []


def _all_have(found: list[Findings], measure: str) -> bool:
    return all(len(each.looks) > 1 and (measure == "accuracy" or not each.settings.train.alone) for each in found)


def _name(paths: list[Path]) -> str:
    if len(paths) == 1:
        return paths[0].name
    if len({path.parent for path in paths}) == 1 and (paths[0].parent / SEEDS).exists():
        return paths[0].parent.name
    return f"{paths[0].name} and {len(paths) - 1} more"


def _pooled_verdict(runs: list[_Run]) -> tuple[Label, str, Evidence | None]:
    first = runs[0].found
    if len(runs) == 1 or not first.settings.probe.enabled:
        evidence = None if runs[0].look.empty else weigh_evidence([runs[0].look])
        return first.verdict.label, " ".join(first.verdict.sentences), evidence
    if any(run.look.empty for run in runs):
        return "no-evidence", "Not every run has reached its final probe, so these figures are interim.", None
    looks = [run.look for run in runs]
    evidence, means = weigh_evidence(looks), pd.concat(looks).groupby(level=0).mean(numeric_only=True)
    gains = ", ".join(points(gain.value) for gain in _gains(runs))
    sentences = [*describe_evidence(means, evidence, first.settings), f"The seeds gained {gains} points."]
    return evidence.label, " ".join(sentences), evidence


def _mean_cost(costs: Sequence[float | None]) -> float | None:
    return None if None in costs else float(np.mean(np.array(costs, float)))


def _curve(found: list[Findings]) -> list[Point]:
    """As far as every run has come, so that no point changes meaning by losing a run."""
    looks = [{look.cycle: look.measures["accuracy"] for look in each.looks} for each in found]
    curve = [Point(0, 0, 0, across_seeds([seen.get(0) for seen in looks]), None, None)]
    for index in range(min(len(each.cycles) for each in found)):
        rows, last = [each.cycles[index] for each in found], curve[-1]
        cost = _mean_cost([row.cost_usd for row in rows])
        curve.append(
            Point(
                cycles=index + 1,
                requests=last.requests + float(np.mean([row.requests + row.probe_requests for row in rows])),
                dollars=None if cost is None or last.dollars is None else last.dollars + cost,
                probe=across_seeds([seen.get(index + 1) for seen in looks]),
                accuracy=across_seeds([each.accuracy.smoothed[index] for each in found]),
                score=across_seeds([each.score.smoothed[index] for each in found]),
            )
        )
    return curve
