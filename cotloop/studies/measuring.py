"""What the studies that train have in common: trying a model, and reading its run's curves."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cotloop import api
from cotloop.files import write_text
from cotloop.games import State, load_game
from cotloop.judge import Judge, judge_for
from cotloop.loop.play import Played
from cotloop.settings import JudgeSettings, load_settings
from cotloop.store.planning import make_plan
from cotloop.tasks import run_to_end

Attempts = dict[str, list[Played]]


def judge_of(game: str) -> Judge:
    return judge_for(load_game(game), JudgeSettings())


def attempts(given: Mapping[str, Any], *trials: tuple[float, Mapping[str, Sequence[State]]]) -> list[Attempts]:
    """Each trial is a temperature, and named groups of starts in the game that `given` names."""
    from cotloop.training.attempts import attempt_each
    from cotloop.training.team import Team
    from cotloop.training.trainer import open_policy

    plan = make_plan(load_settings(None, without_training(given) | {"prompt.reasoning": False, "probe.enabled": False}))
    policy = open_policy(plan, Team(), lambda _: None)
    return [run_to_end(attempt_each(policy, plan.judge, starts, temperature)) for temperature, starts in trials]


def without_training(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if not key.startswith("train.")}


def step_curves(run: Path, names: Iterable[str]) -> dict[str, Any]:
    """Measures against the turns played before each step, with the totals."""
    steps = api.load(run).steps
    turns = steps["turns"].fillna(0) if "turns" in steps else 0 * steps.step
    steps = steps.assign(before=turns.cumsum() - turns)
    curves = {name: steps[["before", name]].dropna().to_numpy().tolist() for name in names if name in steps}
    return {"curves": curves, "turns": int(turns.sum()), "steps": len(steps), "training": float(steps.seconds.sum())}


def write_examples(path: Path, examples: Iterable[tuple[State, str]]) -> str:
    """For `train.data`."""
    path.parent.mkdir(exist_ok=True)
    write_text(path, "".join(json.dumps({"position": state.key, "move": move}) + "\n" for state, move in examples))
    return str(path)
