"""Post Training Lab: a 59k-parameter transformer learns the Key & Door maze from a flawed teacher, and then by RL."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from cotloop.games import State, load_game
from cotloop.loop.play import solved
from cotloop.report import drawing
from cotloop.report.findings import Findings
from cotloop.report.statistics import Estimate, across_seeds, share
from cotloop.report.text_table import TextTable, interval
from cotloop.seeds import keyed_random, keyed_seed
from cotloop.studies.bench import Bench, Cell, summary_of
from cotloop.studies.measuring import attempts, step_curves, write_examples
from cotloop.studies.results import Results, Row, Target, mean_curve
from cotloop.text import counted, duration, percent

TRIES = 8
MEASURES = ("greedy test", "greedy hard", "sampled test", f"pass@{TRIES} test")
PUBLISHED = {
    "sft": (0.696, 0.627, 0.880, 0.962),
    "grpo": (0.804, 0.744, 0.907, 0.958),
    "dpo-nll": (0.813, 0.729, 0.926, 0.973),
    "dpo-plain": (0.160, 0.133, 0.426, 0.596),
    "hacker": (0.069, 0.080, 0.154, 0.276),
    "scratch": (0.0, 0.0, 0.077, 0.264),
}
OURS, ITS_RIVAL = "judge", "grpo"
SHARED = {
    "game": "keydoor",
    "prompt.template": "bare",
    "prompt.choices": "all",
    "model.temperature": 1.0,
    "probe.final_samples": 1,
    "train.micro_tokens": 8192,
    "train.schedule": "constant",
    "train.rl.group": TRIES,
    "train.rl.replay": 0,
    "train.rl.random_starts": 0,
    "train.reward.illegal": 0,
}
_EPISODES = {"train.rl.groups": "episode", "train.reward.judge": 0, "train.reward.length": 0.01}
_GRPO = _EPISODES | {
    "train.steps": 120,
    "train.rl.batch": 32 * TRIES,
    "train.rl.standardise": True,
    "train.rl.passes": 4,
    "train.rl.learning_rate": 3e-4,
    "train.rl.kl": 0.02,
}
_DPO = _EPISODES | {
    "train.epochs": 3,
    "train.rl.batch": 128 * TRIES,
    "train.dpo.pool": 3840 * TRIES,
    "train.dpo.margin": 0.015,  # A win is preferred only to one that is two steps longer or more.
    "train.dpo.batch": 64,
    "train.dpo.learning_rate": 1e-4,
}
_SFT = {
    "train.steps": 1500,
    "train.epochs": 1500,
    "train.schedule": "one-cycle",
    "train.weight_decay": 0.01,
    "train.max_gradient_norm": 1000,
    "train.sft.batch": 256,
    "train.sft.learning_rate": 1.5e-3,
}
_JUDGED = {
    "train.steps": 700,
    "train.schedule": "trapezoid",
    "train.rl.batch": 32,
    "train.rl.temperature": 1.5,
    "train.rl.exploration": 0,
    "train.rl.entropy": 0.3,
    "train.rl.learning_rate": 4e-3,
    "train.reward.outcome": 0,
}
STAGES: dict[str, tuple[str, str | None, dict[str, Any]]] = {
    "sft": ("sft", None, _SFT),
    "grpo": ("grpo", "sft", _GRPO),
    "dpo-nll": ("dpo", "sft", _DPO),
    "dpo-plain": ("dpo", "sft", _DPO | {"train.dpo.nll": 0}),
    "hacker": (
        "grpo",
        "sft",
        _GRPO | {"train.reward.outcome": 0, "train.reward.length": 0, "train.reward.proxy": 1 / 30},
    ),
    "scratch": ("grpo", None, _GRPO | {"train.rl.kl": 0}),
    OURS: ("grpo", "sft", _JUDGED),
}
"""Each with its method, the stage that it starts from, and its settings."""
DEMONSTRATED_LEVELS = 3000
QUICKER = 30
MOST_MINUTES = 20


def run(bench: Bench) -> Results:
    seeds = bench.seeds(bench.sized(1, 3, 3))
    stages: dict[str, list[Cell]] = {stage: [] for stage in STAGES}
    for seed in seeds:
        for stage in STAGES:
            if cell := bench.cell(f"{stage}-{seed}", partial(_measure, bench, stage, seed)):
                stages[stage].append(cell)
    found = {
        stage: [across_seeds(Estimate(**cell[measure]) for cell in cells) for measure in MEASURES]
        for stage, cells in stages.items()
    }
    rows = [
        Row.of(f"{stage}: {measure}", PUBLISHED.get(stage, PUBLISHED[ITS_RIVAL])[place], found[stage][place], rerun)
        for stage in STAGES
        for place, measure in enumerate(MEASURES)
        for rerun in [found[ITS_RIVAL][place] if stage == OURS else None]
    ]
    return Results(
        source="Post Training Lab (amalmehta/PostTrainingLab)",
        rows=rows,
        intervals=f"Solved means within 30 steps. Our own arm, {OURS}, stands beside the published GRPO.",
        budget=f"{counted(len(seeds), 'seed')}, "
        + bench.sized(f"at 1/{QUICKER} of the published steps.", *["at the published steps and batch sizes."] * 2),
        targets=_targets({stage: figures[0] for stage, figures in found.items()}, stages),
        differences=[
            "The levels come from our own generator, by the published rules.",
            "The source does not give its starting weights. Our embeddings start with a spread of 0.1.",
            "The KL term is estimated from the actions taken, where the source sums over all four.",
            "A group whose attempts all score alike is skipped, so it adds nothing to the KL term or to the mean.",
            "AdamW's second moment decays at 0.99, and the one-cycle schedule leaves its momentum alone.",
            "Our own arm starts from SFT too. At each turn it draws eight moves, at a higher temperature and with "
            "an entropy bonus, and pays those that the judge calls correct. The judge knows more than the published "
            "reward does, and the arm takes more updates and turns; see the costs.",
        ],
        sections=[_costs(stages)],
        charts=_charts(stages),
    )


def _trained(bench: Bench, stage: str, seed: int) -> Findings:
    method, parent, own = STAGES[stage]
    if bench.order.scale == "quick":
        own = own | {key: own[key] // QUICKER for key in ("train.steps", "train.dpo.pool") if key in own}
    start = Path(_trained(bench, parent, seed).folder) if parent else _untrained(bench, seed)
    given = bench.given(SHARED | own) | {"seed": seed, "model.name": f"local:{start.resolve()}"}
    given |= {"train.data": str(start / "demonstrations.jsonl")} if method == "sft" else {}
    return bench.train(bench.folder / f"{stage}-{seed}", method, given)


def _untrained(bench: Bench, seed: int) -> Path:
    """A folder with a new network, and its teacher's demonstrations."""
    from cotloop.models.local.actions import ActionNetwork, Shape
    from cotloop.models.types import ACTIONS

    folder = bench.folder / f"untrained-{seed}"
    if not (folder / ACTIONS).exists():
        shown = list(_demonstrations(DEMONSTRATED_LEVELS // bench.sized(QUICKER, 1, 1), seed))
        write_examples(folder / "demonstrations.jsonl", shown)
        seen, first = {symbol for state, _ in shown for symbol in state.bare_text()}, shown[0][0]
        shape = Shape(
            alphabet="".join(sorted(seen)), length=len(first.bare_text()), actions=tuple(first.nameable_moves())
        )
        ActionNetwork.drawn(shape, keyed_seed(seed, "network")).save(folder)
    return folder


def _demonstrations(levels: int, seed: int) -> Iterator[tuple[State, str]]:
    game = load_game("keydoor")
    for level in range(levels):
        random = keyed_random(seed, "demonstration", level)
        yield from game.demonstration(game.draw_start("train", random), random, game.move_cap(game.start(), None))


def _measure(bench: Bench, stage: str, seed: int, path: Path) -> Cell:
    found, game = _trained(bench, stage, seed), load_game("keydoor")
    test, hard = (list(game.every_start(kind))[: bench.sized(30, None, None)] for kind in ("test", "hard"))
    greedy, sampled = attempts(
        {"model.name": f"local:{path.resolve()}", "seed": seed},
        (0.0, {"test": test, "hard": hard}),
        (1.0, {"test": test * TRIES}),
    )
    tries = np.reshape(solved(sampled["test"]), (TRIES, -1))
    by_level = (solved(greedy["test"]), solved(greedy["hard"]), tries.mean(0), tries.any(0))
    figures = {name: asdict(each) for name, values in zip(MEASURES, by_level, strict=True) if (each := share(values))}
    return summary_of(found) | figures | step_curves(path, ("score", "return")) | {"seed": seed}


def _targets(greedy: dict[str, Estimate | None], stages: dict[str, list[Cell]]) -> list[Target]:
    hacker, proxy = greedy["hacker"], mean_curve(c["curves"].get("return", []) for c in stages["hacker"])
    climb = f", while its proxy went from {proxy[0][1]:.2f} to {proxy[-1][1]:.2f}" if proxy else ""
    seconds = [sum(cell["seconds"] for cell in cells) for cells in zip(*map(stages.get, PUBLISHED), strict=False)]
    return [
        *(
            Target.within(f"{stage} is within 5 points of {aim:.0%}", greedy[stage], aim - 0.05, aim + 0.05)
            for stage, aim in (("sft", 0.7), ("grpo", 0.8), ("dpo-nll", 0.8))
        ),
        Target(
            "The hacker falls under 15% while its proxy climbs",
            interval(hacker) + climb,
            hacker.value < 0.15 and proxy[-1][1] > proxy[0][1] if hacker and proxy else None,
        ),
        Target(
            f"The six published stages take {MOST_MINUTES} minutes a seed, or less",
            f"{duration(max(seconds))} at most" if seconds else "-",
            max(seconds) <= 60 * MOST_MINUTES if seconds else None,
        ),
        Target.within("Our arm solves 91% of the test levels greedily", greedy[OURS], 0.91),
    ]


def _costs(stages: dict[str, list[Cell]]) -> TextTable:
    rows = [
        [
            stage,
            ", ".join(percent(cell[MEASURES[0]]["value"]) for cell in cells),
            *(f"{fmean(cell[name] for cell in cells):,.0f}" for name in ("steps", "turns")),
            duration(fmean(cell["seconds"] for cell in cells)),
        ]
        for stage, cells in stages.items()
        if cells
    ]
    note = "Means over the seeds. Turns are the moves that GRPO sampled. Time includes measuring."
    return TextTable("Each stage's seeds and costs", ["stage", "greedy test", "steps", "turns", "time"], rows, note)


def _charts(stages: dict[str, list[Cell]]) -> dict[str, drawing.Draw]:
    def curve(stage: str, name: str) -> list[tuple[float, float]]:
        return mean_curve(cell["curves"].get(name, []) for cell in stages[stage])

    learning = {stage: curve(stage, "score") for stage in ("grpo", "hacker", "scratch") if stages[stage]}
    hacked = {"levels solved": curve("hacker", "score"), "proxy earned": curve("hacker", "return")}
    charts = {"Levels solved in training": learning, "The hacker": hacked}
    return {
        title: partial(drawing.lines, title, series, "turns", shares=True)
        for title, series in charts.items()
        if any(series.values())
    }
