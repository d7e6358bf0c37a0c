"""A network that learns off-policy from its own guesses can chase them upwards for ever."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from cotloop.autopsy import Check
from cotloop.autopsy.symptoms import IMPOSSIBLE_VALUES
from cotloop.errors import BadInput
from cotloop.report import drawing
from cotloop.report.text_table import figure
from cotloop.studies.bench import Bench, Cell
from cotloop.studies.lab import SOURCE
from cotloop.studies.lab.common import luck_of
from cotloop.studies.lab.learner import Learner
from cotloop.studies.lab.stores import Array
from cotloop.studies.lab.words import ValueWords, arms_with_yours
from cotloop.studies.lab.worlds import CartPole
from cotloop.studies.results import Results, Row, Target

_PLAIN = {"store": "network", "step": 1e-3, "epsilon": 0.05, "discount": 0.99}
_REPLAY, _FROZEN = {"replay": 10_000}, {"target": 250}
ARMS: dict[str, dict[str, Any]] = {
    "plain": {},
    "smaller-steps": {"step": 1e-4},
    "replay": _REPLAY,
    "frozen-target": _FROZEN,
    "both": _REPLAY | _FROZEN,
    "whole-episode": _REPLAY | {"n_step": 0},
}
PUBLISHED = {
    "plain": (9.4, 4.7e6),
    "smaller-steps": (9.4, 2.3e3),
    "replay": (91, 1.1e5),
    "frozen-target": (57, 81),
    "both": (144, 65),
    "whole-episode": (181, None),
}
MEASURES = ("score", "largest value")
LOOKS, LAST_SHARE, TRIES = 10, 0.3, 3
RUNAWAY = replace(IMPOSSIBLE_VALUES, remedy="target=250, or n_step=0 with replay=10000")


def run(bench: Bench) -> Results:
    steps, seeds = bench.sized(4000, 20_000, 20_000), len(bench.seeds(bench.sized(2, 5, 5)))
    plain = _PLAIN | {"anneal": steps // 4}
    arms = arms_with_yours(bench, ValueWords, {arm: plain | words for arm, words in ARMS.items()})
    cells = {
        arm: bench.cell(arm, partial(_balance, words, seeds, steps, luck_of(bench))) for arm, words in arms.items()
    }
    if bench.due and not find_spec("gymnasium"):
        raise BadInput('CartPole needs the lab extra. In the cotloop folder, run: pip install ".[local,lab]"')
    done = {arm: cell for arm, cell in cells.items() if cell}
    largest = {arm: cell["largest value"] for arm, cell in done.items()}

    def aim(text: str, arm: str, low: float, high: float) -> Target:
        return Target(
            text, figure(largest.get(arm), is_share=False), low < largest[arm] <= high if arm in done else None
        )

    return Results(
        source=f"{SOURCE}: the deadly triad",
        rows=[
            Row(f"{arm}: {name}", PUBLISHED.get(arm, (None, None))[place], cell[name] if cell else None, unit="number")
            for arm, cell in cells.items()
            for place, name in enumerate(MEASURES)
        ],
        intervals="Means over the seeds. The score is the steps survived, of 200, by greedy play in the last three "
        "looks. No true value exceeds 100. Whole-episode returns were published as 181 to 196.",
        budget=f"{seeds} seeds of {steps:,} steps for each rule.",
        targets=[
            aim("Plain values run to millions", "plain", 1e6, np.inf),
            aim("Replay alone does not stop them", "replay", 1000, np.inf),
            aim("The frozen target keeps them within the bound of 100", "frozen-target", 0, 100),
        ],
        lessons=[
            "A network, targets made of its own guesses, and learning about a policy that it does not follow: together "
            "they let each raised value raise the next. Smaller steps and replay only slow that down.",
            "A frozen copy for the targets breaks the loop. With replay, that is DQN. Whole-episode returns use no "
            "guess at all, which is Monte Carlo control.",
        ],
        differences=[
            "The physics are Gymnasium's own.",
            "How the source scored a run is not known to us.",
        ],
        charts={
            title: partial(drawing.lines, title, {arm: cell[name] for arm, cell in done.items()}, "step", log=log)
            for title, name, log in (
                ("Largest value, where 100 is possible", "values", True),
                ("Score", "scores", False),
            )
            if done
        },
        autopsies={arm: [_autopsy(arms[arm], cell)] for arm, cell in done.items()},
    )


def _balance(words: ValueWords, seeds: int, steps: int, luck: np.random.Generator, _: Path) -> Cell:
    learner = Learner(words, CartPole(seeds, luck), steps, luck)
    largest, scores = [], []
    for _look in range(LOOKS):
        largest.append(np.abs([learner.step()[1] for _ in range(steps // LOOKS)]).max((0, 2)))
        scores.append(_score(learner, seeds, luck))
    at = [steps * look // LOOKS for look in range(1, LOOKS + 1)]
    return {
        "score": float(np.mean(scores[-ceil(LAST_SHARE * LOOKS) :])),
        "largest value": float(np.max(largest, 0).mean()),
        "values": list(zip(at, np.mean(largest, 1).tolist(), strict=True)),
        "scores": list(zip(at, np.mean(scores, 1).tolist(), strict=True)),
    }


def _score(learner: Learner, seeds: int, luck: np.random.Generator) -> Array:
    world = CartPole(seeds * TRIES, luck)
    standing, steps = np.ones(world.runs, bool), np.zeros(world.runs)
    while standing.any():
        steps += standing
        standing &= ~world.step(learner.values(world.seen.reshape(seeds, TRIES, -1)).argmax(-1).ravel()).ended
    return steps


def _autopsy(words: ValueWords, cell: Cell) -> Check:
    bound = 1 / (1 - words.discount) if words.discount < 1 else CartPole.longest
    curves = {"largest value": cell["values"], "largest return": [(cell["values"][end][0], bound) for end in (0, -1)]}
    return RUNAWAY.check(cell["largest value"] / bound, "step", curves)
