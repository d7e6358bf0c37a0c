"""A learner that never tries anything else keeps its first idea: on ten arms, and then in cotloop's own loop."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from cotloop.autopsy import Check
from cotloop.autopsy.symptoms import Symptom
from cotloop.report import drawing
from cotloop.studies.bench import Bench, Cell, summary_of
from cotloop.studies.lab import SOURCE
from cotloop.studies.lab.common import binned, estimate_of, luck_of, near_published, shares_cell
from cotloop.studies.lab.learner import Learner
from cotloop.studies.lab.words import ValueWords, arms_with_yours
from cotloop.studies.lab.worlds import Bandit
from cotloop.studies.results import Results, Row

ARMS = {"greedy": {}, "epsilon-greedy": {"epsilon": 0.1}}
PUBLISHED = {"greedy": 0.33, "epsilon-greedy": 0.78}
LOOPS = {"loop-no-repair": False, "loop-repair": True}
PULLS, SCORED = 1000, 200
BEST_ARM = Symptom("lock-in", "the best arm got {} of the last pulls", 0.7, 0.5, "epsilon=0.1 or optimism=5")


def run(bench: Bench) -> Results:
    runs = len(bench.seeds(bench.sized(100, 300, 300)))
    arms = arms_with_yours(bench, ValueWords, ARMS, runs_the_loop=True)
    pulled = {arm: bench.cell(arm, partial(_pull, words, runs, luck_of(bench))) for arm, words in arms.items()}
    looped = {arm: bench.cell(arm, partial(_loop, bench, repairs)) for arm, repairs in LOOPS.items()}
    rows = [Row.of(f"{arm}: best arm", PUBLISHED.get(arm), estimate_of(cell)) for arm, cell in pulled.items()]
    rows += [Row.of(f"{arm}: accuracy in games", None, estimate_of(cell)) for arm, cell in looped.items()]
    bandit, loop = ({arm: cell["curve"] for arm, cell in cells.items() if cell} for cells in (pulled, looped))
    charts = {"Pulls of the best arm": (bandit, "pull"), "Accuracy in games, at temperature 0": (loop, "cycle")}
    return Results(
        source=f"{SOURCE}: lock-in",
        rows=rows,
        intervals=f"The best arm's share is of the last {SCORED} pulls, and accuracy of a run's last quarter.",
        budget=f"{runs} runs of {PULLS:,} pulls for each rule, and one run of the loop each way.",
        targets=near_published(rows),
        lessons=[
            "A greedy learner keeps the first arm that paid, and never finds that another pays more. Pulling at "
            "random one time in ten is epsilon-greedy exploration.",
            "At temperature 0 the model gives the same wrong move whenever it meets a position, so no right one is "
            "ever banked. Repair is forced exploration: it rules out the refuted moves, and asks again.",
        ],
        differences=["The run of the loop is ours, and has no published figure."],
        charts={
            t: partial(drawing.lines, t, curves, axis, shares=True) for t, (curves, axis) in charts.items() if curves
        },
        autopsies={
            **{a: [BEST_ARM.check(c["share"]["value"], "pull", {a: c["curve"]})] for a, c in pulled.items() if c},
            **{arm: [Check(**each) for each in cell["autopsy"]] for arm, cell in looped.items() if cell},
        },
    )


def _pull(words: ValueWords, runs: int, luck: np.random.Generator, _: Path) -> Cell:
    world = Bandit(runs, luck)
    learner = Learner(words, world, PULLS, luck)
    best = np.array([learner.step()[0] for _ in range(PULLS)]) == world.means.argmax(1)
    return shares_cell(best[-SCORED:].mean(0), binned(best.mean(1)))


def _loop(bench: Bench, repairs: bool, path: Path) -> Cell:
    own = {"model.temperature": 0, "vote.k": 1, "probe.enabled": False, "cycles": bench.sized(4, 10, 40)}
    found = bench.run(path, bench.given(own | bench.sized({"games": 2}, {}, {})) | {"repair.enabled": repairs})
    return summary_of(found) | {
        "share": found.last_quarter and asdict(found.last_quarter),
        "curve": [(row.cycle, row.accuracy) for row in found.cycles if row.accuracy is not None],
        "autopsy": [asdict(each) for each in found.autopsy if each.fired or each.name == BEST_ARM.name],
    }
