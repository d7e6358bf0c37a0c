"""James Brand's LoRA PPO on the Tower of Hanoi, and the same with a judge's reward, any goal peg and a curriculum."""

from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from cotloop.games import GameSpec
from cotloop.loop.extrapolation import evaluation_starts
from cotloop.loop.play import solved
from cotloop.report import drawing
from cotloop.report.text_table import TextTable
from cotloop.settings.model import DEFAULT_MODEL
from cotloop.store.records import WATCHED
from cotloop.studies.bench import Bench, Cell, summary_of
from cotloop.studies.measuring import attempts, judge_of, step_curves
from cotloop.studies.results import Results, Row, Target, mean_curve
from cotloop.text import counted, duration, percent

PUBLISHED_MODEL = "local:microsoft/phi-1_5"
SHARED = {
    "prompt.template": "bare",
    "prompt.choices": "all",
    "model.chat": False,
    "probe.enabled": False,
    "games": 1,
    "train.rl.random_starts": 0,
}
_BRAND: dict[str, Any] = {
    "train.rl.passes": 2,
    "train.rl.learning_rate": 3e-4,
    "train.schedule": "constant",
    "train.reward.judge": 0,
    "train.reward.outcome": 101,  # The winning move is also a step, and so earns 100 in all.
    "train.reward.step": 1,
    "train.reward.illegal": 10,
}
_OURS: dict[str, Any] = {
    "train.rl.batch": 32,
    "train.rl.group": 4,
    "train.rl.replay": 0,
    "train.format_weight": 0,
    "train.rl.learning_rate": 1.5e-3,
    "train.rl.exploration": 0,
    "train.rl.entropy": 0.35,
    "train.rl.curriculum": 0.3,
    "train.reward.outcome": 0,
    "train.reward.illegal": 0.5,
}
OURS = "ours"
STEPS = {"mix-a": (64_000, 2_000_000), "mix-b": (32_000, 5_000_000), OURS: (64_000, 500_000)}
"""By default, and in full. A step of mix B takes twice as long, since its positions seldom recur."""
ARMS = tuple(STEPS)
SHOWN = [*((disks, 3) for disks in range(2, 8)), (3, 4), (4, 4)]
# A greedy player with no memory that breaks a rule or returns to a position will do so until the cap.
_GREEDY = "illegal=end,repeats=2,cap=300"
EVERY_START_BELOW, FAR_STARTS = 5, 10
SOON, LATE = 20_000, 100_000


def run(bench: Bench) -> Results:
    model = {"model.name": bench.sized(DEFAULT_MODEL, DEFAULT_MODEL, PUBLISHED_MODEL)}
    seeds, given = bench.seeds(1), bench.given(SHARED | model)
    arms: dict[str, list[Cell]] = {}
    if before := bench.cell("untrained", lambda _: {"grid": _grid(bench, given)}):
        arms["untrained"] = [before]
    for seed in seeds:
        for arm in ARMS:
            if cell := bench.cell(f"{arm}-{seed}", partial(_train, bench, arm, model, seed)):
                arms.setdefault(arm, []).append(cell)
    spent = [
        f"{arm} {fmean(c['turns'] for c in cells):,.0f} steps in {fmean(c['steps'] for c in cells):,.0f} batches "
        f"({duration(fmean(c['training'] for c in cells))})"
        for arm, cells in arms.items()
        if arm in ARMS
    ]
    return Results(
        source="Let's teach an LLM to play a game (James Brand, 2026)",
        rows=_rows(arms),
        intervals="A step is one move, legal or not. The goal is peg 2. Below 5 disks every start is tried, greedily, "
        "so there is no sampling error. The published 3-disk figure is 200,000 to 300,000 steps, and its "
        "5-disk one came after 5 million.",
        budget=f"{counted(len(seeds), 'seed')} of {given['model.name']}: {'; '.join(spent) or 'nothing yet'}.",
        targets=_targets(arms),
        differences=[
            *[f"The model is {given['model.name']}, not phi-1.5."] * (given["model.name"] != PUBLISHED_MODEL),
            *["The published runs took 2 to 5 million steps, on an A100."] * (bench.order.scale != "full"),
            "No code was published. The prompt, the adapter, its optimiser, the rate, the clip, the discount, lambda "
            "and the value head are our choices, and are in each run's settings.",
            "A reply is held to a pair of pegs, legal or not. An illegal move leaves the disks where they are.",
            "Training samples at temperature 1. At the published 0, a policy with no memory repeats an illegal move.",
            f"A batch is {_settings(bench, 'mix-a')['train.rl.batch']} whole attempts, where the source had 200 "
            "to 300 workers.",
            "Our arm is paid 1 for a move on a shortest path, which the source's reward does not know. So it needs no "
            "value head and no credit from afar: it draws four moves at each random start, and compares them by GRPO. "
            "It has an entropy bonus, trains on every goal peg, and meets 4 disks only after 3.",
            *["To fit two cores, our arm trains on 3 pegs alone."] * (bench.order.scale != "full"),
            "Three and four disks have few positions, and all are trained on: solving them may be memory alone.",
        ],
        sections=[_table(arms)],
        charts={
            f"{arm}, goal peg {goal}": partial(_curves, f"Solved: {arm}, goal peg {goal}", arms[arm], goal)
            for goal in (2, 1)
            for arm in ARMS
            if arm in arms
        },
    )


def _settings(bench: Bench, arm: str) -> dict[str, Any]:
    turns = bench.sized(100, *STEPS[arm])
    pegs = bench.sized("3", "3", "3..4") if arm == OURS else "3..4"
    if arm == OURS:
        variants = f"n=3..4,pegs={pegs},goal=0..{bench.sized(2, 2, 3)},cap=1"
        own = _OURS | {"train.watch_every": 24}
    else:
        sizes = "n=3..4" if arm == "mix-a" else "n=3..6,states=729"
        variants = f"{sizes},pegs={pegs},goal=2,cap={bench.sized(15, 300, 300)}"
        own = _BRAND | {"train.watch_every": 6, "train.rl.batch": bench.sized(4, 8, 64)}
    return own | {
        "game": f"hanoi:{variants},start=random,illegal=step,repeats=0",
        "train.turns": turns,
        "train.watch": f"hanoi:n={bench.sized('3', '3..4', '2..5')},pegs={pegs},goal=1..2,{_GREEDY}",
    }


def _train(bench: Bench, arm: str, model: dict[str, Any], seed: int, path: Path) -> Cell:
    given = bench.given(SHARED | model | _settings(bench, arm)) | {"seed": seed}
    found, watch = bench.train(path, "grpo" if arm == OURS else "ppo", given), str(given["train.watch"])
    grid = _grid(bench, given | {"model.name": f"local:{path.resolve()}"})
    cell = step_curves(path, (WATCHED + variant for variant in judge_of(watch).game.variants))
    # The grid's look is the last, where it tried the same starts.
    for name, curve in cell["curves"].items():
        if (last := grid.get(name.removeprefix(WATCHED))) and last["starts"] <= judge_of(watch).game.few_starts:
            curve.append((cell["turns"], last["solved"]))
    return summary_of(found) | cell | {"grid": grid}


def _grid(bench: Bench, given: dict[str, Any]) -> dict[str, Any]:
    game = f"hanoi:{bench.sized('n=2..3,goal=1..2', *['n=2..7,pegs=3..4,goal=1..3'] * 2)},{_GREEDY}"
    judge = judge_of(game)
    starts = {
        variant: list(judge.game.every_start(variant))
        if _options(variant)["n"] < EVERY_START_BELOW
        else evaluation_starts(judge, variant, 0, FAR_STARTS)
        for variant in judge.game.variants
    }
    [played] = attempts(given | {"game": game}, (0.0, starts))
    lengths = {name: [len(each.turns) for each in tried if each.outcome[0]] for name, tried in played.items()}
    return {
        name: {"starts": len(tried), "solved": fmean(solved(tried)), "steps": fmean(lengths[name] or [0])}
        for name, tried in played.items()
    }


def _options(variant: str) -> dict[str, int]:
    return {name: int(value) for name, value in GameSpec.read(f"hanoi:{variant.removeprefix(WATCHED)}").options}


def _matches(variant: str, **wanted: int) -> bool:
    return wanted.items() <= _options(variant).items()


def _solved(cells: list[Cell], **wanted: int) -> float | None:
    shares = [each["solved"] for cell in cells for name, each in cell["grid"].items() if _matches(name, **wanted)]
    return fmean(shares) if shares else None


def _steps_to_solve(cells: list[Cell], disks: int = 3, enough: float = 0.95) -> float | None:
    """Until the first look at which enough of the starts on 3 pegs are solved. The slowest seed's."""
    curves = (c for cell in cells for name, c in cell["curves"].items() if _matches(name, n=disks, pegs=3, goal=2))
    firsts = [next((steps for steps, share in curve if share >= enough), None) for curve in curves]
    return None if None in firsts else max((first or 0 for first in firsts), default=None)


def _rows(arms: dict[str, list[Cell]]) -> list[Row]:
    rows = []
    for arm in ARMS:
        cells, rivals = arms.get(arm, []), arms.get("mix-a", []) if arm == OURS else []
        name, absent = f"{arm}: steps to solve 3 disks on 3 pegs", "not reached" if cells else "not run"
        steps, rerun = _steps_to_solve(cells), _steps_to_solve(rivals)
        rows.append(Row(name, 200_000, steps, rerun=rerun, unit="number", absent=absent))
        for disks, pegs in SHOWN:
            published = {2: 1.0, 3: 1.0, 5: 0.5 if arm == "mix-b" else None}.get(disks)
            measured, rerun = (_solved(each, n=disks, pegs=pegs, goal=2) for each in (cells, rivals))
            rows.append(Row(f"{arm}: {disks} disks on {pegs} pegs", published, measured, rerun=rerun))
    return rows


def _targets(arms: dict[str, list[Cell]]) -> list[Target]:
    ours, before = arms.get(OURS, []), arms.get("untrained", [])

    def soon(disks: int, enough: float, limit: int) -> Target:
        steps, ends = _steps_to_solve(ours, disks, enough), [_solved(ours, n=disks, pegs=p, goal=2) for p in (3, 4)]
        reached = "not reached" if steps is None else f"by {steps:,.0f} steps"
        return Target(
            f"Our arm solves {enough:.0%} of the starts of {disks} disks on 3 pegs within {limit:,} steps",
            f"{reached}; in the end {percent(ends[0])}, and {percent(ends[1])} on 4 pegs" if ours else "-",
            steps is not None and steps <= limit if ours else None,
        )

    others = [name for name in (before[0]["grid"] if before and ours else ()) if _options(name)["goal"] != 2]
    changes = {name: [_solved(cells, **_options(name)) or 0 for cells in (before, ours)] for name in others}
    losses = [f"{_label(name)} from {old:.1%} to {new:.1%}" for name, (old, new) in changes.items() if new < old]
    found = f"{len(losses)} of {len(others)} variants fell" + "".join(f"; {loss}" for loss in losses)
    unhurt = Target(
        "Our arm loses nothing on the other goal pegs", found if others else "-", not losses if others else None
    )
    return [soon(3, 0.95, SOON), soon(4, 0.9, LATE), unhurt]


def _label(variant: str) -> str:
    return "{n}d {pegs}p g{goal}".format(**_options(variant))


def _table(arms: dict[str, list[Cell]]) -> TextTable:
    def figure(found: list[dict[str, float]]) -> str:
        steps = [each["steps"] for each in found if each["solved"]]
        return percent(fmean(each["solved"] for each in found)) + (f" in {fmean(steps):.1f}" if steps else "")

    grid: dict[str, Any] = next((cells[0]["grid"] for cells in arms.values()), {})
    rows = [
        [_label(name), str(each["starts"]), *(figure([c["grid"][name] for c in cells]) for cells in arms.values())]
        for name, each in grid.items()
    ]
    note = (
        "Starts solved, and the mean steps that those took. 3d 4p g2 is 3 disks on 4 pegs, bound for peg 2. From 5 "
        "disks up, the starts are at least as far from the goal as the median."
    )
    return TextTable("Before and after", ["variant", "starts", *arms], rows, note)


def _curves(title: str, cells: list[Cell], goal: int) -> Figure:
    names = [name for name in cells[0]["curves"] if _matches(name, goal=goal)]
    series = {_label(name)[:5]: mean_curve(cell["curves"][name] for cell in cells) for name in names}
    return drawing.lines(title, series, "steps", shares=True)
