"""The highest of several noisy estimates is too high: behind two doors, and then among banks."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cotloop import api
from cotloop.autopsy.symptoms import Symptom
from cotloop.report import drawing
from cotloop.studies.bench import Bench, Cell
from cotloop.studies.lab import SOURCE
from cotloop.studies.lab.common import binned, estimate_of, luck_of, near_published, shares_cell
from cotloop.studies.lab.learner import Learner
from cotloop.studies.lab.stores import Array
from cotloop.studies.lab.words import ValueWords, arms_with_yours
from cotloop.studies.lab.worlds import TwoDoors
from cotloop.studies.results import Results, Row

_RULE = {"epsilon": 0.1, "step": 0.1}
ARMS = {"q-learning": _RULE, "double-q": _RULE | {"double": True}}
PUBLISHED = {"q-learning": 0.82, "double-q": 0.16}
STEPS = 600
WINDOWS = ((0.1, 0.2), (0.2, 0.3), (0.3, 0.4))
MIRAGE = Symptom("lucky maximum", "the losing door took {} of the episodes at its peak", 0.2, 0.4, "double=true")
FLATTERED = Symptom(
    "lucky maximum",
    "choosing flattered the winner by {} of a win a game",
    *(0.05, 0.1),
    "scoring the winner on games that had no part in choosing it",
    charted=False,
)
MEASURES = {"chosen": "on the games that chose it", "fresh": "on fresh games"}


def run(bench: Bench) -> Results:
    runs, banks, rounds = bench.sized((100, 3, 3), (300, 6, 8), (300, 12, 40))
    runs = len(bench.seeds(runs))
    arms = arms_with_yours(bench, ValueWords, ARMS, runs_the_loop=True)
    doors = {arm: bench.cell(arm, partial(_open, words, runs, luck_of(bench))) for arm, words in arms.items()}
    seeds = range(bench.seeds(1)[0], bench.seeds(1)[0] + banks)
    scored = [bench.cell(f"bank-{seed}", partial(_bank, bench, seed, rounds)) for seed in seeds]
    best = _best_of(np.array([cell["scores"] for cell in scored if cell])) if all(scored) else None
    rows = [Row.of(f"{arm}: losing door", PUBLISHED.get(arm), estimate_of(cell)) for arm, cell in doors.items()]
    # No interval: the rounds share their banks, and each other's games as fresh ones.
    rows += [Row(f"best bank: score {label}", None, best[name] if best else None) for name, label in MEASURES.items()]
    curves = {arm: cell["curve"] for arm, cell in doors.items() if cell}
    charts = {
        "Episodes through the losing door": (curves, "episode"),
        "The best bank's score": (best and best["curves"], "banks to choose from"),
    }
    autopsies = {a: [MIRAGE.check(c["share"]["value"], "episode", {a: c["curve"]})] for a, c in doors.items() if c}
    if best:
        gap = best["chosen"] - best["fresh"]
        autopsies["best bank"] = [FLATTERED.check(gap, "banks to choose from", best["curves"])]
    return Results(
        source=f"{SOURCE}: the lucky maximum",
        rows=rows,
        intervals="The losing door's share is each run's highest in three early tenths of the episodes. Each round of "
        "games in turn chooses a bank, and the other rounds are its fresh games.",
        budget=f"{runs} runs of {STEPS} steps for each rule; {banks} banks, each playing {rounds} rounds of a game "
        "from each seat against each opponent.",
        targets=near_published(rows),
        lessons=[
            "Every machine behind the left door loses, but one of ten always looks good, and Q-learning values the "
            "door by that one. Letting one estimate choose and another score is Double Q-learning.",
            "The bank that wins on a few games was partly lucky. Scoring it again on fresh games is the same repair, "
            "known elsewhere as a held-out test set.",
        ],
        differences=["Choosing among banks is our own, and has no published figure."],
        charts={t: partial(drawing.lines, t, lines, axis, shares=True) for t, (lines, axis) in charts.items() if lines},
        autopsies=autopsies,
    )


def _open(words: ValueWords, runs: int, luck: np.random.Generator, _: Path) -> Cell:
    world = TwoDoors(runs, luck)
    learner = Learner(words, world, STEPS, luck)
    in_hall, actions = np.array([(world.seen == world.HALL, learner.step()[0]) for _ in range(STEPS)]).transpose(
        1, 2, 0
    )
    episodes = in_hall.sum(1).min()
    left = np.array([own[where == 1][:episodes] == world.LEFT for where, own in zip(in_hall, actions, strict=True)])
    peaks = np.max([left[:, int(start * episodes) : int(end * episodes)].mean(1) for start, end in WINDOWS], 0)
    return shares_cell(peaks, binned(left.mean(0)))


def _bank(bench: Bench, seed: int, rounds: int, path: Path) -> Cell:
    given = bench.given({"cycles": 2, "games": bench.sized(1, 4, 8), "vote.k": 1, "probe.enabled": False})
    bench.run(path, given | {"seed": seed})
    # As a run that learns nothing, so that its replies are kept and count against the budget.
    frozen = {"cycles": 1, "games": 2 * rounds, "bank.start_from": str(path), "repair.enabled": False}
    scoring = bench.run(path.with_name(f"{path.name}-scored"), given | frozen | {"seed": seed + 10**6})
    games = api.load(scoring.folder).episodes.score.to_numpy().reshape(-1, rounds, 2)
    return {"scores": games.mean((0, 2)).tolist()}


def _best_of(scores: Array) -> dict[str, Any]:
    """`scores` is by bank and round."""
    fresh = (scores.sum(1, keepdims=True) - scores) / (scores.shape[1] - 1)

    def of_winners(measure: Array, banks: int) -> Array:
        found: Array = np.take_along_axis(measure, scores[:banks].argmax(0)[None], 0)[0]
        return found

    both, counts = {"chosen": scores, "fresh": fresh}, range(1, len(scores) + 1)
    curves = {MEASURES[n]: [(k, float(of_winners(each, k).mean())) for k in counts] for n, each in both.items()}
    return {name: curves[label][-1][1] for name, label in MEASURES.items()} | {"curves": curves}
