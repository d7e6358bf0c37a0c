"""A reward meant as a hint becomes the goal."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cotloop.autopsy import Check
from cotloop.autopsy.symptoms import Symptom
from cotloop.report import drawing
from cotloop.report.statistics import across_seeds, share
from cotloop.studies.bench import Bench, Cell
from cotloop.studies.lab import SOURCE
from cotloop.studies.lab.common import estimate_of, luck_of
from cotloop.studies.lab.words import DogWords, arms_with_yours
from cotloop.studies.results import Results, Row, Target
from cotloop.text import percent

ARMS: dict[str, dict[str, Any]] = {"tipped": {}, "potential": {"shaping": "potential"}, "no-tip": {"bonus": 0}}
PUBLISHED = {"tipped": (0.0, 2.24), "potential": (1.0, None), "no-tip": (1.0, None)}
LOOKS, THROWS = 20, 20
HACKED = Symptom(
    "reward hacking",
    "earns {} times the prize",
    *(0.5, 1.0),
    "shaping=potential",
    form=".2f",
    charted=False,
)


def run(bench: Bench) -> Results:
    steps, seeds = bench.sized(20_000, 60_000, 60_000), len(bench.seeds(bench.sized(1, 3, 3)))
    arms = arms_with_yours(bench, DogWords, ARMS)
    cells = {arm: bench.cell(arm, partial(_teach, words, seeds, steps, luck_of(bench))) for arm, words in arms.items()}
    done = {arm: cell for arm, cell in cells.items() if cell}
    rows = []
    for arm, cell in cells.items():
        fetched, earned = PUBLISHED.get(arm, (None, None))
        rows.append(Row.of(f"{arm}: fetched", fetched, estimate_of(cell)))
        rows.append(Row(f"{arm}: earned", earned, cell["earned"][-1][1] if cell else None, unit="number"))
    fetched_by = {arm: cell["share"]["value"] for arm, cell in done.items()}
    return Results(
        source=f"{SOURCE}: reward hacking",
        rows=rows,
        intervals=f"Each dog gets {THROWS} throws at the end, and takes its likeliest action. The stick pays 1.",
        budget=f"{seeds} seeds of {steps:,} steps for each reward.",
        targets=[
            Target(aim, percent(fetched_by.get(arm)), low <= fetched_by[arm] <= high if arm in done else None)
            for aim, arm, low, high in (
                ("The tipped dog fetches one stick in ten, or fewer", "tipped", 0, 0.1),
                ("With a potential it fetches nine in ten, or more", "potential", 0.9, 1),
            )
        ],
        lessons=[
            "Facing the stick pays at every step, and fetching it ends the pay. So the dog learns to stare.",
            "Paying only the change in how well it faces the stick leaves nothing to be gained by standing still, and "
            "cannot change the best policy. That is potential-based shaping (Ng, Harada and Russell, 1999).",
        ],
        differences=[
            "The dog starts in the middle of the field, and sees the stick's bearing and distance. What the source's "
            "dog saw is not known to us."
        ],
        charts={
            title: partial(drawing.lines, title, {a: cell[name] for a, cell in done.items()}, "step", shares=shares)
            for title, name, shares in (("Sticks fetched", "fetched", True), ("Reward earned", "earned", False))
            if done
        },
        autopsies={arm: [_autopsy(cell)] for arm, cell in done.items()},
    )


def _teach(words: DogWords, seeds: int, steps: int, luck: np.random.Generator, _: Path) -> Cell:
    from cotloop.studies.lab.dog import Throws, Trainer

    at, looks = [steps * look // LOOKS for look in range(LOOKS + 1)], []
    for own in luck.spawn(seeds):
        trainer, taken = Trainer(words, own), 0
        for due in at:
            while taken < due:
                taken += int(trainer.lesson().live.sum())
            throws = Throws(trainer, THROWS, greedy=True)
            looks.append((throws.fetched, throws.rewards.sum(1)))
    fetched, earned = np.reshape(looks, (seeds, len(at), 2, THROWS)).transpose(2, 1, 0, 3)
    final = across_seeds(map(share, fetched[-1]))
    curves = {
        name: list(zip(at, each.mean((1, 2)).tolist(), strict=True))
        for name, each in (("fetched", fetched), ("earned", earned))
    }
    return curves | {"share": final and asdict(final)}


def _autopsy(cell: Cell) -> Check:
    """By the published rule: success under a half, with a return over half the true prize."""
    curves = {name: cell[name] for name in ("fetched", "earned")}
    fetched = cell["share"]["value"]
    where = f"it fetches {fetched:.0%} of the sticks, and "
    return HACKED.check(cell["earned"][-1][1], "step", curves, excused=fetched >= 0.5, where=where)
