"""Measuring a frozen learner on the probe and in one cycle's games."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from cotloop.loop.episode import Fixture, grade, make_opponents, play_cycle
from cotloop.loop.extrapolation import evaluation_fixtures, trained_variants
from cotloop.loop.frozen import frozen_learner
from cotloop.loop.observer import Observer
from cotloop.loop.probe import look
from cotloop.loop.runner import NO_PROBE
from cotloop.store.attempts import VariantResult, variant_results
from cotloop.store.plan import Plan
from cotloop.store.records import RESULTS


@dataclass(frozen=True)
class Evaluation:
    model: str
    judge: str
    exact: bool
    """If not, every accuracy here is an estimate."""
    accuracy: float | None
    """On the probe, as are the three controls that follow. None if nothing is held out."""
    bank_off: float | None
    copy_nearest: float | None
    chance: float | None
    game_accuracy: float | None
    score: dict[str, float]
    """Mean per game, by opponent."""
    results: dict[str, dict[str, float]]
    """The shares of games won, drawn, lost and cut off at the move cap, by opponent."""
    solved: dict[str, float]
    """For a puzzle, by variant; `grid` has the rest."""
    grid: list[VariantResult]
    forfeits: int
    bank_size: int
    repaired_share: float | None
    requests: int
    cost_usd: float | None


async def evaluate(
    plan: Plan, banks_plan: Plan | None, observer: Observer, schedule: Sequence[Fixture] = ()
) -> Evaluation:
    if plan.schooling and not plan.held_out:
        observer.note(NO_PROBE)
    schedule = schedule or (evaluation_fixtures(plan) if plan.game.is_puzzle else [])
    async with frozen_learner(plan, observer) as (learner, sampler, database):
        observer.stage("probe")
        probes = await look(plan, learner, 0, plan.settings.probe.final_samples)
        observer.stage("playing")
        graded = await grade(
            plan, await play_cycle(plan, 1, learner, make_opponents(plan, sampler), schedule), database
        )
        database.add_cycle(1, 0, graded, ((), ()), {})
        [row], (requests, cost) = database.cycle_rows(), database.totals()
        grid = variant_results(database, trained_variants(plan, banks_plan)) if plan.game.is_puzzle else []
    traces = learner.bank.traces if learner.bank else ()
    games = {name: [game for game in graded.episodes if game.opponent == name] for name in plan.opponents}
    return Evaluation(
        model=plan.settings.model.name,
        judge=plan.judge_name,
        exact=plan.exact and not row.estimated,
        accuracy=_mean(probe.accuracy for probe in probes),
        bank_off=_mean(probe.bank_off for probe in probes),
        copy_nearest=_mean(probe.copy_nearest for probe in probes),
        chance=_mean(probe.chance for probe in probes),
        game_accuracy=row.accuracy,
        score={name: fmean(game.score for game in each) for name, each in games.items()},
        results={
            name: {result: fmean(game.result == result for game in each) for result in RESULTS}
            for name, each in games.items()
        },
        solved={each.variant: each.solved for each in grid},
        grid=grid,
        forfeits=row.forfeits,
        bank_size=len(traces),
        repaired_share=_mean(trace.origin == "repair" for trace in traces),
        requests=requests,
        cost_usd=cost,
    )


def _mean(values: Iterable[float]) -> float | None:
    return fmean(listed) if (listed := list(values)) else None
