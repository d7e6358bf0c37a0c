"""The 2024 C-LARA recipe against the default one at equal requests, and the default less each of its ingredients."""

from dataclasses import asdict
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from cotloop.report import drawing
from cotloop.report.statistics import Estimate, across_seeds, mean_interval
from cotloop.report.text_table import TextTable, interval
from cotloop.report.verdict import points
from cotloop.settings import load_settings
from cotloop.studies.bench import Bench, Cell, summary_of
from cotloop.studies.results import Results, Row, Target, mean_curve
from cotloop.text import counted, percent

ARMS: dict[str, dict[str, Any]] = {
    "paper": {"recipe": "paper"},
    "default": {},
    "no-cumulative-bank": {"bank.memory": "previous-cycle"},
    "no-symmetry": {"bank.symmetry": False},
    "no-repair": {"repair.enabled": False},
    "no-vote": {"vote.k": 1},
    "no-example-reasoning": {"prompt.example_reasoning": False},
    "keep-won": {"bank.keep": "won"},
}
CHARTS = {
    "recipes": ("default", "paper"),
    "the bank": ("default", "no-cumulative-bank", "no-symmetry", "keep-won"),
    "the asking": ("default", "no-repair", "no-vote", "no-example-reasoning"),
}
PUBLISHED = {"first correctness": 0.83, "last correctness": 0.92, "first score": 0.56, "last score": 0.70}
PUBLISHED_REQUESTS = 6700
"""What the paper recipe's 40 cycles take."""


def run(bench: Bench) -> Results:
    requests, seeds = bench.sized(40, 800, PUBLISHED_REQUESTS), bench.seeds(bench.sized(1, 3, 3))
    shared = {
        "cycles": 1000,
        "requests": requests,
        "probe.every": 0,
        "prompt.choices": "all",
        "probe.final_samples": bench.sized(1, 1, 4),
    }
    shared |= bench.sized({"games": 1, "probe.max_positions": 8}, {}, {})
    given = bench.given(shared)
    arms: dict[str, list[Cell]] = {arm: [] for arm in ARMS}
    for seed in seeds:
        for arm, own in ARMS.items():
            if cell := bench.cell(f"{arm}-{seed}", partial(_play, bench, given | own | {"seed": seed})):
                arms[arm].append(cell)

    def pooled(arm: str, measure: str) -> Estimate | None:
        return across_seeds(Estimate(**cell[measure]) for cell in arms[arm] if cell[measure])

    settings = load_settings(None, given)
    model, requests = settings.model, settings.requests or requests
    rows = [
        Row.of(f"paper recipe: {name}", published, _across([cell["paper"].get(name) for cell in arms["paper"]]))
        for name, published in PUBLISHED.items()
    ]
    ours = _across([cell["paper"].get("last correctness") for cell in arms["default"]])
    rerun = _across([cell["paper"].get("last correctness") for cell in arms["paper"]])
    rows.append(Row.of("default: last correctness", PUBLISHED["last correctness"], ours, rerun))
    rows += [
        Row.of(f"{arm}: {label}", None, pooled(arm, measure), None if arm == "paper" else pooled("paper", measure))
        for measure, label in (("accuracy", "accuracy in games"), ("probe", "probe"))
        for arm in ARMS
    ]
    return Results(
        source="Reinforcement Learning for Chain of Thought Reasoning: A Case Study Using Tic-Tac-Toe "
        "(ChatGPT-4 C-LARA-Instance and Manny Rayner, 2024)",
        rows=rows,
        intervals="Accuracy in games is over a run's last quarter. Correctness and score are the paper's own measures, "
        "over its first and last ten cycles, or the halves of a shorter run.",
        budget=f"{counted(len(seeds), 'seed')} of {model.name}. Each run ends with the cycle that brings it to "
        f"{requests:,} requests, the probe's aside.",
        targets=_targets(*(pooled(arm, measure) for measure in ("accuracy", "probe") for arm in ("default", "paper"))),
        differences=[
            f"The model is {model.name}; the paper's was GPT-4o.",
            *[
                "A small local model seldom ends with a move of its own accord, so its last line is held to a "
                "square. Like GPT-4o, it may name one that is taken."
            ]
            * (model.is_local and model.constrain and settings.prompt.choices == "all"),
            *[f"The paper played 40 cycles, which here would take about {PUBLISHED_REQUESTS:,} requests."]
            * (requests < PUBLISHED_REQUESTS),
            "The prompts are our own wording, and list the legal moves.",
            "A fifth of the decisive positions are held out for the probe; the paper held out none.",
            "Each distinct trace is reviewed once, minimax picks at random among its best moves, and model opponents "
            "do not vote. An outage stops the run, where the paper's code played a random move.",
            "The two recipes meet different opponents, so only the probe asks them about the same positions.",
            "Keeping won games also switches repair off, so set keep-won beside no-repair.",
        ],
        sections=[_ablations(arms)],
        charts={
            title: partial(_curves, f"Accuracy in games: {title}", {arm: arms[arm] for arm in shown if arms[arm]})
            for title, shown in CHARTS.items()
            if any(arms[arm] for arm in shown)
        },
    )


def _play(bench: Bench, given: dict[str, Any], path: Path) -> Cell:
    found = bench.run(path, given)
    spent = list(accumulate(row.requests for row in found.cycles))
    means = {measure.name: measure for measure in found.paper}
    paper = {
        f"{when} {name.split()[0]}": mean / (10 if name.startswith("score") else 1)
        for name, measure in means.items()
        for when, mean in (("first", measure.first), ("last", measure.last))
        if mean is not None and name in ("score out of 10", "correctness")
    }
    return summary_of(found) | {
        "seed": found.settings.seed,
        "accuracy": found.last_quarter and asdict(found.last_quarter),
        "probe": asdict(found.looks[-1].measures["accuracy"]) if found.looks else None,
        "copy_nearest": found.probe["copy_nearest"],
        "paper": paper,
        "spent": spent[-1],
        "curve": [(so_far, each.value) for so_far, each in zip(spent, found.accuracy.smoothed, strict=True) if each],
    }


def _across(values: list[float | None]) -> Estimate | None:
    return mean_interval(known) if (known := [value for value in values if value is not None]) else None


def _targets(
    accuracy: Estimate | None, papers_accuracy: Estimate | None, probe: Estimate | None, papers_probe: Estimate | None
) -> list[Target]:
    errors = [1 - each.value if each else None for each in (accuracy, papers_accuracy)]
    return [
        Target(
            "The default has half the paper recipe's error rate in games, or less",
            " against ".join(map(percent, errors)),
            1 - accuracy.value <= (1 - papers_accuracy.value) / 2 if accuracy and papers_accuracy else None,
        ),
        Target(
            "The default has the higher probe",
            f"{interval(probe)} against {interval(papers_probe)}",
            probe.value > papers_probe.value if probe and papers_probe else None,
        ),
    ]


def _ablations(arms: dict[str, list[Cell]]) -> TextTable:
    default = {cell["seed"]: cell for cell in arms["default"]}

    def change(cells: list[Cell], measure: str) -> str:
        pairs = [(cell[measure], default[cell["seed"]][measure]) for cell in cells if cell["seed"] in default]
        if not (gaps := [own["value"] - theirs["value"] for own, theirs in pairs if own and theirs]):
            return "-"
        gap = mean_interval(gaps, lowest=-1)
        return points(gap.value) + f" ({points(gap.low)} to {points(gap.high)})" * (len(gaps) > 1)

    rows = [
        [
            arm,
            f"{fmean(cell['spent'] for cell in cells):,.0f}",
            *("-" if arm == "default" else change(cells, measure) for measure in ("accuracy", "probe")),
            percent(None if cells[0]["copy_nearest"] is None else fmean(cell["copy_nearest"] for cell in cells)),
        ]
        for arm, cells in arms.items()
        if cells
    ]
    columns = ["arm", "requests", "points in games", "points on the probe", "probe by copying"]
    return TextTable("Against the default", columns, rows, "Each seed is set against the same seed of the default.")


def _curves(title: str, arms: dict[str, list[Cell]]) -> Figure:
    series = {arm: mean_curve(cell["curve"] for cell in cells) for arm, cells in arms.items()}
    return drawing.lines(title, series, "requests so far", shares=True)
