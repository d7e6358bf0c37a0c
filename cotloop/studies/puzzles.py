"""RecurrReason: T5 and GPT-2 learn four puzzles a board at a time, and are tried on larger ones."""

from dataclasses import asdict
from functools import partial
from itertools import islice, product
from pathlib import Path
from statistics import fmean
from typing import Any

from cotloop.loop.evaluate import evaluate
from cotloop.loop.frozen import frozen_plan
from cotloop.report import drawing
from cotloop.report.statistics import Estimate, across_seeds, share_of
from cotloop.report.text_table import TextTable
from cotloop.report.variant_views import TABLE_NOTE, variant_table
from cotloop.settings.training import ALL_WEIGHTS_RATE
from cotloop.store.attempts import VariantResult
from cotloop.studies.bench import Bench, Cell, summary_of
from cotloop.studies.instances import GAMES, HELD_OUT, TRAINED, Example, game_of, instances
from cotloop.studies.measuring import without_training, write_examples
from cotloop.studies.results import Results, Row, Target
from cotloop.tasks import run_to_end
from cotloop.text import counted, duration, percent

MODELS = {"t5": "local:google-t5/t5-small", "gpt2": "local:openai-community/gpt2"}
OURS, ITS_RIVAL = "t5-moves", "t5-fine-tuned"
ARMS = [*(f"{model}-{way}" for model, way in product(MODELS, ("zero-shot", "fine-tuned", "scratch"))), OURS]
SPLITS = ("validation", "held out")
PUBLISHED = {"blocks": (0.9727, 0.81), "hanoi": (0.1111, 0.0), "checkers": (0.0111, 0.001), "river": (0.0, 0.0)}
"""Of fine-tuned T5."""
PUBLISHED_SIZE = {"blocks": (849, 5827), "hanoi": (60, 12_216), "checkers": (5700, 242_494), "river": (4208, 25_396)}
SHARED = {"prompt.template": "board", "model.constrain": False, "model.temperature": 0, "probe.enabled": False}
SHARED |= {"prompt.reasoning": False, "bank.examples": 0, "vote.k": 1, "vote.attempts": 1, "games": 1}
_BOARDS = {
    "prompt.answer": "board",
    "model.max_tokens": 72,
    "train.weights": "all",
    "train.schedule": "constant",
    "train.weight_decay": 0.01,
    "train.sft.batch": 16,
    "train.sft.learning_rate": 1e-4 / ALL_WEIGHTS_RATE,
}
_MOVES = {"model.max_tokens": 20, "train.sft.batch": 32, "train.sft.learning_rate": 2e-3}
FULL_EPOCHS = 20
MARGIN = 0.3


def run(bench: Bench) -> Results:
    seeds = bench.seeds(1)
    cells: dict[tuple[str, str], list[Cell]] = {}
    for seed, arm, puzzle in product(seeds, reversed(ARMS), GAMES):
        usual = bench.sized(puzzle == "hanoi" and "scratch" not in arm, "scratch" not in arm, True)
        cell = bench.cell(f"{puzzle}-{arm}-{seed}", partial(_measure, bench, puzzle, arm, seed), usual=usual)
        cells.setdefault((puzzle, arm), []).extend([cell] if cell else [])

    def found(puzzle: str, arm: str, split: str) -> Estimate | None:
        return across_seeds(_solved(cell[split]) for cell in cells[puzzle, arm])

    rows = [
        Row.of(
            f"{puzzle}, {arm}: {split}",
            PUBLISHED[puzzle][place] if arm in (OURS, ITS_RIVAL) else None,
            found(puzzle, arm, split),
            found(puzzle, ITS_RIVAL, split) if arm == OURS else None,
        )
        for puzzle, arm in product(GAMES, ARMS)
        for place, split in enumerate(SPLITS)
    ]
    aims = [(puzzle, SPLITS[0], PUBLISHED[puzzle][0] + MARGIN) for puzzle in ("hanoi", "checkers", "river")]
    aims += [("blocks", split, aim) for split, aim in zip(SPLITS, (0.97, 0.81), strict=True)]
    run_cells = {key: each for key, each in sorted(cells.items(), key=_in_order) if each}
    return Results(
        source="RecurrReason (Mannem et al., arXiv 2606.15686), by the figures in a published review",
        rows=rows,
        intervals=f"Solved means within twice the shortest length. Our own arm, {OURS}, stands beside fine-tuned T5.",
        budget=f"{counted(len(seeds), 'seed')}. "
        + bench.sized(
            "Each model trains for a few steps, on Hanoi alone.",
            "Each model trains for a fixed time, which the table of training gives with the examples that it saw.",
            f"Each model goes over its examples {FULL_EPOCHS} times.",
        ),
        targets=[
            Target.within(f"Our arm solves {aim:.0%} of {puzzle}, {split}", found(puzzle, OURS, split), aim)
            for puzzle, split, aim in aims
        ],
        differences=[
            "The instances are generated here, and are not the authors'. Only Hanoi's are known to be the same. The "
            "rest are random positions that can be solved, up to 100 of each size; the river's boats hold 2 to 4.",
            "How the source wrote a board is not known. Ours has a word for each piece, and names the goal briefly.",
            "The source stopped early on its validation loss. Here the length is fixed, and validation chooses nothing."
            + " The budget allows a few passes at most, and for GPT-2 less than one." * (bench.order.scale != "full"),
            *[f"Only {_held_out_tried(bench)} instances of each held-out size are tried."]
            * (bench.order.scale != "full"),
            "AdamW's second moment decays at 0.99, gradients are clipped to 1, and dropout is off.",
            "Any legal board is accepted, and a dead end is a fifth kind of failure.",
            "Our arm writes the move, freely, from the same prompt. It learns the judge's first three moves from "
            "random starts, never at a validation instance, with an adapter stepped by Muon, in batches of 32. "
            "Each size is drawn equally often, but Hanoi's three largest a fifth as often. "
            "In Checkers, every arm is told the number of the gap.",
        ],
        sections=[_attempts(run_cells), _training(run_cells), _instances()],
        charts={
            puzzle: partial(drawing.lines, f"Solved by size: {puzzle}", series, "n (8 to 10 are held out)", shares=True)
            for puzzle in GAMES
            if (series := {arm: each[0]["by size"] for (p, arm), each in run_cells.items() if p == puzzle})
        },
    )


def _in_order(item: tuple[tuple[str, str], object]) -> tuple[int, int]:
    return list(GAMES).index(item[0][0]), ARMS.index(item[0][1])


def _held_out_tried(bench: Bench) -> int:
    return bench.sized(2, 20, 100)


def _measure(bench: Bench, puzzle: str, arm: str, seed: int, path: Path) -> Cell:
    model, _, way = arm.partition("-")
    own = (
        SHARED | (_MOVES if arm == OURS else _BOARDS) | {"model.name": MODELS[model], "game": game_of(puzzle, TRAINED)}
    )
    minutes = 1.75 if model == "t5" else 0.75
    length: dict[str, Any] = bench.sized({"train.steps": 3}, {"train.minutes": minutes}, {})
    given, cell = bench.given(own | length | {"train.epochs": FULL_EPOCHS}) | {"seed": seed}, {}
    if way != "zero-shot":
        examples = _examples(bench, puzzle, seed if arm == OURS else None)
        data = {"train.data": write_examples(bench.folder / "examples" / f"{path.name}.jsonl", examples)}
        found = bench.train(path, "sft", given | data | {"model.random_weights": seed if way == "scratch" else None})
        assert found.training
        [stage], known = found.training.stages, {state for state, _ in examples}
        checked = {state for state, _ in instances(puzzle).solutions(instances(puzzle).validation)}
        cell = summary_of(found) | {"shared": [len(checked & known), len(checked)], "training": stage.seconds}
        cell |= {
            "examples": [stage.steps * found.settings.train.sft.batch, len(examples)],
            "loss": stage.measures["loss"],
        }
        given["model.name"] = f"local:{path.resolve()}"
    return cell | _try(bench, puzzle, given)


def _examples(bench: Bench, puzzle: str, random_seed: int | None) -> list[Example]:
    known = instances(puzzle)
    if random_seed is None:
        return list(known.solutions(known.training))
    return list(islice(known.from_random_starts(random_seed), bench.sized(100, 30_000, 30_000)))


def _try(bench: Bench, puzzle: str, given: dict[str, Any]) -> Cell:
    known = instances(puzzle)
    starts = [*known.validation, *(start for each in known.held_out for start in each[: _held_out_tried(bench)])]
    plan, _ = frozen_plan(
        None, without_training(given) | {"game": game_of(puzzle, range(TRAINED[0], HELD_OUT[-1] + 1))}
    )
    grid = run_to_end(evaluate(plan, None, bench.observer, [(start.unit(), start, 0) for start in starts])).grid
    sizes = {int(each.variant.removeprefix("n=")): each for each in grid}
    pooled = {
        split: asdict(VariantResult.pooled(split, [each for size, each in sizes.items() if size in span]))
        for split, span in zip(SPLITS, (TRAINED, HELD_OUT), strict=True)
    }
    return pooled | {"by size": sorted((size, each.solved) for size, each in sizes.items())}


def _solved(result: dict[str, Any]) -> Estimate | None:
    return share_of(result["solved"], result["attempts"])


def _attempts(cells: dict[tuple[str, str], list[Cell]]) -> TextTable:
    results = [
        VariantResult.pooled(f"{puzzle}, {arm}: {split}", [VariantResult(**cell[split]) for cell in each])
        for (puzzle, arm), each in cells.items()
        for split in SPLITS
    ]
    columns, rows = variant_table(results)
    return TextTable("The four metrics", ["", *columns[2:]], [[row[0], *row[2:]] for row in rows], TABLE_NOTE)


def _training(cells: dict[tuple[str, str], list[Cell]]) -> TextTable:
    rows = [
        [
            *(f"{puzzle}, {arm}", duration(cell["training"]), *map("{:,}".format, cell["examples"])),
            *(
                f"{cell['loss']:.3f}",
                "{:,} of {:,}".format(*cell["shared"]),
                percent(cell["shared"][0] / cell["shared"][1]),
            ),
        ]
        for (puzzle, arm), (cell, *_) in cells.items()
        if "examples" in cell
    ]
    note = (
        "For the first seed. The loss is the mean over the last quarter. "
        "Shared counts the distinct positions on the validation instances' shortest paths that "
        "are also among the examples: the more there are, the more of the validation figure may be memory."
    )
    return TextTable(
        "Training", ["", "time", "examples seen", "in the file", "late loss", "shared", "share"], rows, note
    )


def _instances() -> TextTable:
    rows = []
    for puzzle, (published, moves) in PUBLISHED_SIZE.items():
        known = instances(puzzle)
        held_out = [start for each in known.held_out for start in each]
        length = fmean(known.judge(start).distance or 0 for start in known.validation)
        counts = (len(known.training), len(known.validation), len(held_out))
        rows.append([puzzle, *map(str, counts), f"{length:.1f}", f"{published:,}", f"{moves / published:.1f}"])
    columns = ["puzzle", "training", "validation", "held out", "moves, in validation", "published", "moves, published"]
    return TextTable(
        "Instances", columns, rows, "Moves are the mean shortest length; the published cover all ten sizes."
    )
