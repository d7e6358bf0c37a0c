"""What the commands do, as functions. Reporting is imported on use, because pandas and scipy take a second."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotloop.conformance import check_conformance, check_observability
from cotloop.consent import apply_trust
from cotloop.errors import BadInput
from cotloop.games import Game
from cotloop.games.catalogue import reload_game
from cotloop.judge import ending_engines, judge_for
from cotloop.loop import evaluate as evaluation
from cotloop.loop import repeats, runner, sources
from cotloop.loop.coach import Coach
from cotloop.loop.frozen import frozen_plan
from cotloop.loop.judge_lines import judge_record
from cotloop.loop.observer import Observer
from cotloop.models import require_local_extra
from cotloop.outputs import check_outputs
from cotloop.settings import JudgeSettings, Settings, amend, build_settings, flatten, load_settings
from cotloop.settings.card import CARD
from cotloop.settings.schema import DEFAULT_GAME, MOST_SEEDS
from cotloop.store.folder import REPORT, RunFolder, expand_runs, fresh_path, list_seed_runs
from cotloop.store.plan import Plan
from cotloop.store.planning import check_training_finished, make_plan, playable_game
from cotloop.tasks import run_to_end
from cotloop.training.defaults import training_settings

if TYPE_CHECKING:
    from cotloop.loop.estimate import Part
    from cotloop.report.compare import Comparison
    from cotloop.report.findings import Findings
    from cotloop.report.table_set import Tables

Folder = str | Path
GameName = str | Path | type[Game]


def run(settings: Settings | None = None, *, out: Folder | None = None, observer: Observer | None = None) -> Findings:
    """Play a whole run into `out`, by default a new folder under `runs`."""
    settings = settings or load_settings()
    path = Path(out) if out else fresh_path(settings.recipe)
    with _leading():
        runner.start(settings, path, observer or Observer(), hooks=_HOOKS)
    return write_report(path)


def train(
    stages: str | Sequence[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    file: Folder | None = None,
    out: Folder | None = None,
    observer: Observer | None = None,
    trust: bool = False,
) -> Findings:
    """Train a local model through `stages`, such as "sft,grpo". The folder is then a model that `local:` loads."""
    with _leading():
        settings = load_training_settings(stages, overrides, file=file, trust=trust)
        path = Path(out) if out else fresh_path("-".join(settings.train.stages))
        runner.start(settings, path, observer or Observer(), hooks=_HOOKS)
    return write_report(path)


def load_training_settings(
    stages: str | Sequence[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    file: Folder | None = None,
    trust: bool = False,
) -> Settings:
    """Return the settings that `train` would use, which `run_seeds` can repeat."""
    with apply_trust(trust):
        return build_settings(file, {**(overrides or {}), "train.stages": stages, "train.every": 0}, training_settings)


def resume(
    folder: Folder, changes: Mapping[str, Any] | None = None, *, observer: Observer | None = None, trust: bool = False
) -> Findings:
    """Continue or extend a run. `changes` may hold `cycles`, `budget` and other settings of pace and spending."""
    with _leading(), apply_trust(trust):
        runner.resume(Path(folder), changes or {}, observer or Observer(), hooks=_HOOKS)
    return write_report(folder)


def run_seeds(
    settings: Settings, seeds: Iterable[int] | int, *, out: Folder, observer: Observer | None = None
) -> Comparison:
    """Repeat a run in `out/seed-N`, for the given seeds or for a count of them. One budget covers them all."""
    listed = list(range(settings.seed, settings.seed + min(seeds, MOST_SEEDS + 1)) if isinstance(seeds, int) else seeds)
    if not 2 <= len(listed) == len(set(listed)) <= MOST_SEEDS:
        raise BadInput(f"seeds must be from 2 to {MOST_SEEDS:,} different seeds, or their count, got {seeds}.")
    RunFolder(Path(out)).check_unused()
    planned = repeats.Repeats(seeds=listed, settings=settings)
    with _leading():
        paths = repeats.play_repeats(planned, Path(out), {}, observer or Observer(), _HOOKS)
    return compare(paths, out=out)


def resume_seeds(
    folder: Folder, changes: Mapping[str, Any] | None = None, *, observer: Observer | None = None, trust: bool = False
) -> Comparison:
    """Continue or extend what `run_seeds` began."""
    planned = repeats.read_repeats(Path(folder))
    with _leading(), apply_trust(trust):
        paths = repeats.play_repeats(planned, Path(folder), changes or {}, observer or Observer(), _HOOKS)
    return compare(paths, out=folder)


@ending_engines()
def estimate(settings: Settings) -> dict[str, Part]:
    """Requests and dollars for games, repair, critic and probe, and their total. Nothing is sent."""
    from cotloop.loop import estimate as estimation

    # Only the size of the probe matters here, and a quick judge finds as many positions as a careful one.
    plan = make_plan(amend(settings, {"judge.nodes": 1000, "judge.depth": 2}))
    sources.inherit(plan, Observer())  # So that a dry run meets a wrong path too.
    return estimation.estimate(plan)


def findings(folder: Folder) -> Findings:
    """All that the report says, without writing anything."""
    from cotloop.report.findings import find
    from cotloop.report.tables import opened

    with opened(folder) as source:
        return find(source)


def write_report(folder: Folder) -> Findings:
    """Write `report.html` in the run's folder. The run may still be going."""
    from cotloop.report.findings import find
    from cotloop.report.run_page import write_run_page
    from cotloop.report.tables import opened

    with opened(folder) as source:
        found = find(source)
        write_run_page(source, found, Path(folder) / REPORT)
    return found


def load(folder: Folder) -> Tables:
    """The run as pandas tables. For a folder of seeds, each table holds them all, with a `seed` column."""
    from cotloop.report.table_set import load_tables

    return load_tables(Path(folder))


def compare(folders: Sequence[Folder] | Folder, *, out: Folder | None = None, overwrite: bool = False) -> Comparison:
    """Pool and compare runs, or folders of them. With `out`, also write `compare.html` and its charts there."""
    from cotloop.report.compare import compare_runs

    runs = expand_runs(map(Path, [folders] if isinstance(folders, str | Path) else folders))
    if not runs:
        raise BadInput("folders must name at least one run.")
    comparison = compare_runs(runs)
    if out is not None:
        from cotloop.report.compare_views import write_comparison

        write_comparison(comparison, Path(out), overwrite=overwrite)
    return comparison


def export(
    folder: Folder, format: str, output: Folder, *, observer: Observer | None = None, overwrite: bool = False
) -> int:
    """Write a table to a .jsonl, .csv or .parquet file, or `charts` or `merged` to a folder. Counts rows or files."""
    from cotloop.report.export import check_format, write_table

    check_format(format)
    if format == "merged":
        if not (Path(folder) / CARD).is_file():
            raise BadInput(f"{folder} holds no trained weights. They are written when a training stage ends.")
        check_training_finished(Path(folder))
        require_local_extra("Merging")
        from cotloop.training.merging import write_merged

        return write_merged(Path(folder), Path(output), (observer or Observer()).note, overwrite=overwrite)
    if format == "charts":
        from cotloop.report.charts import run_charts
        from cotloop.report.compare_views import comparison_charts
        from cotloop.report.drawing import list_chart_paths, save_charts

        charts = comparison_charts(compare(folder)) if list_seed_runs(Path(folder)) else run_charts(findings(folder))
        check_outputs(paths := list_chart_paths(charts, Path(output)), overwrite=overwrite)
        save_charts(charts, Path(output))
        return len(paths)
    return write_table(Path(folder), format, Path(output), overwrite=overwrite)


@ending_engines()
def evaluate(
    overrides: Mapping[str, Any] | None = None,
    *,
    bank: Folder | None = None,
    observer: Observer | None = None,
    trust: bool = False,
) -> evaluation.Evaluation:
    """Measure a model, with a run's bank if one is given. Nothing is learnt or written."""
    with apply_trust(trust):
        plans = frozen_plan(bank, overrides or {})
    return run_to_end(evaluation.evaluate(*plans, observer or Observer()))


def judge_position(
    moves: Sequence[str] = (), *, game: GameName = DEFAULT_GAME, start: str | None = None, reply: str | None = None
) -> dict[str, Any]:
    """The verdict after `moves`, and the grade of a `reply` if one is given. A solver stays up for the next call."""
    given = {"moves": list(moves), "start": start, "reply": reply}
    judge = judge_for(reload_game(flatten({"game": game})["game"]), JudgeSettings())
    return judge_record(judge, {name: value for name, value in given.items() if value is not None})


@ending_engines()
def check_game(game: GameName) -> int:
    """Try every promise that a game makes on random play. Returns how many positions passed, or raises BadInput."""
    rules = playable_game(flatten({"game": game})["game"])
    judge = judge_for(rules, JudgeSettings())
    position_count = check_conformance(rules) + check_conformance(rules, judge, playouts=1)
    check_observability(judge, lambda state: "\n".join([state.describe(), *map(state.label, state.legal_moves)]))
    return position_count


def _coach(plan: Plan, observer: Observer) -> Coach:
    require_local_extra("Training")
    from cotloop.training.coach import TrainingCoach

    return TrainingCoach(plan, observer)


@contextmanager
def _leading() -> Iterator[None]:
    """Under `accelerate launch` the first process does the run. The others train at its word, and then exit."""
    if "LOCAL_RANK" not in os.environ:
        yield
        return
    from cotloop.training.team import get_team
    from cotloop.training.trainer import follow

    team = get_team()
    with team.join_job():
        if team.rank:
            with ending_engines():
                follow(team)
        else:
            # After a failure the others may be anywhere in a step. The launcher or their heartbeat ends them.
            yield
            team.leaders(None)
    if team.rank:
        raise SystemExit


_HOOKS = runner.Hooks(report=write_report, coach=_coach)
