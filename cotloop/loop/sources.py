"""What a new run takes from an earlier one: a bank to start with, or material to train on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from cotloop.bank import Bank, Trace
from cotloop.errors import BadInput
from cotloop.files import user_path
from cotloop.games import Game, GameSpec, State, Verdict
from cotloop.games.catalogue import GAME_CODE
from cotloop.loop.candidates import objection
from cotloop.loop.observer import Observer
from cotloop.store.database import Database
from cotloop.store.folder import RunFolder
from cotloop.store.material import ever_banked, own_mistakes, preference_pairs
from cotloop.store.plan import Plan, SourceRun
from cotloop.store.recorded import RecordedGame, RecordedState, record_position
from cotloop.store.records import Inheritance, Mistake
from cotloop.text import counted


def inherit(plan: Plan, observer: Observer) -> tuple[Plan, Inheritance]:
    """It is copied into the new run, which then never needs its source again."""
    train, inheritance = plan.settings.train, Inheritance()
    if name := train.source or plan.settings.bank.start_from:
        source = user_path(name)
        with RunFolder(source).reading() as database:
            theirs, recorded = database.plan(), RecordedGame(database)
            theirs.check_same_rules(plan.settings.game, source)
            # Without fingerprints, as in an older run or for a notebook's class, a user's game may have changed.
            is_built_in = GameSpec.read(plan.settings.game).is_built_in
            same_code = theirs.inputs.get(GAME_CODE) == plan.inputs.get(GAME_CODE, None if is_built_in else "unknown")
            same_judge = same_code and theirs.judge_name == plan.judge_name
            stored = _renamed(ever_banked(database) if train.source else database.traces(), source)
            if not same_code:
                change = "has changed" if GAME_CODE in theirs.inputs else "may have changed"
                observer.note(f"The game code {change} since {source} was run, so its traces are graded again.")
                stored = [replace(trace, game_score=None) for trace in stored if _is_playable(plan.game, trace)]

            @cache
            def judged(key: str) -> RecordedState:
                if same_judge:
                    return recorded.position(key)
                return RecordedState(record_position(plan.judge, plan.game.position(key)))

            offered = [
                replace(trace, correct=trace.move in judged(trace.position).verdict.correct_moves) for trace in stored
            ]
            if train.source:
                if theirs.settings.bank.keep != "won":
                    offered = [trace for trace in offered if trace.correct]
                named = [mistake for mistake in own_mistakes(database) if same_code or _is_playable(plan.game, mistake)]
                wrong = [
                    mistake for mistake in named if mistake.move not in judged(mistake.position).verdict.correct_moves
                ]
                traces, mistakes = _material(plan, source, offered, wrong, observer)
                plan = plan.model_copy(update={"source": _summary(source, database, plan)})
            else:
                traces, mistakes = _bank(plan, offered, lambda state: judged(state.key).verdict, observer), []
            positions = [judged(key).record for key in dict.fromkeys(trace.position for trace in traces)]
            inheritance = Inheritance(traces, mistakes, positions)
    if train.stages and (hosted := sorted({t.model for t in inheritance.traces if not t.model.startswith("local:")})):
        observer.note(f"Traces by {', '.join(hosted)}: the provider's terms apply to training on them.")
    return plan, inheritance


def _is_playable(game: Game, answer: Trace | Mistake) -> bool:
    try:
        return answer.move in game.position(answer.position).legal_moves
    except ValueError:
        return False


def _bank(
    plan: Plan, offered: Sequence[Trace], verdict: Callable[[State], Verdict], observer: Observer
) -> Sequence[Trace]:
    """Less whatever this plan holds out or would not keep."""
    empty = Bank(plan.game, plan.settings.bank, plan.barred)
    traces = empty.holding(trace for trace in offered if not objection(plan.game, verdict, empty, trace)).traces
    if len(traces) < len(offered):
        observer.note(
            f"Took {len(traces)} of {len(offered)} traces; the rest are held out or fail this run's bank settings."
        )
    return traces


def _material(
    plan: Plan, source: Path, offered: Sequence[Trace], wrong: Sequence[Mistake], observer: Observer
) -> tuple[Sequence[Trace], list[Mistake]]:
    placed = [(trace, plan.game.position(trace.position)) for trace in offered]
    traces = [trace for trace, state in placed if plan.game.covers(state) and not plan.bars(state)]
    mistakes = [mistake for _, mistake in preference_pairs(traces, wrong)]
    if not traces or ("dpo" in plan.settings.train.stages and not mistakes):
        lacking = "wrong move beside a correct trace, which dpo needs" if traces else "trace to train on"
        raise BadInput(f"{source} holds no {lacking}.")
    left = f"; {len(offered) - len(traces)} more are held out, or of other variants" * (len(offered) > len(traces))
    observer.note(f"Took {counted(len(traces), 'trace')} from {source}{left}.")
    return traces, mistakes


def _renamed(traces: Sequence[Trace], source: Path) -> list[Trace]:
    name = source.resolve().name
    return [replace(trace, id=f"{name}:{trace.id}", source_run=trace.source_run or name) for trace in traces]


def _summary(source: Path, database: Database, plan: Plan) -> SourceRun:
    theirs = database.plan()
    query = "SELECT avg(accuracy) FROM probes WHERE cycle = (SELECT max(cycle) FROM probes WHERE cycle > 0)"
    accuracy = database.value(query) if theirs.probe_positions == plan.probe_positions else None
    return SourceRun(name=source.resolve().name, model=theirs.settings.model.name, accuracy=accuracy)
