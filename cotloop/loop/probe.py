"""Measure the held-out positions beside three controls: chance, no example, and no model."""

from statistics import fmean

from cotloop.bank import View
from cotloop.games import State, Verdict
from cotloop.players.base import Key
from cotloop.players.model import ModelPlayer
from cotloop.store.plan import Plan
from cotloop.store.records import ProbePositionRecord, ProbeRecord
from cotloop.tasks import together


async def look(plan: Plan, learner: ModelPlayer, cycle: int, samples: int) -> list[ProbeRecord]:
    """Single samples, with no vote and no second try: a reply without a legal move is wrong."""

    async def accuracy(state: State, view: View, key: Key) -> float:
        prompt = learner.prompt(view)
        ballots = await together(learner.sample(view, prompt, key.then(number)) for number in range(samples))
        return fmean(ballot.move in plan.judge(state).correct_moves for ballot in ballots)

    async def measure(number: int, position: str) -> ProbeRecord:
        state = plan.game.probed(position)
        verdict = await plan.judge.of(state)
        view, key = learner.view(state), Key("probe", cycle, (number,))
        arms = {"off": view.without_examples()} | ({"on": view} if view.examples else {})
        shares = await together(accuracy(state, shown, key.then(arm)) for arm, shown in arms.items())
        return ProbeRecord(
            cycle=cycle,
            position=state.key,
            seen_position=view.seen.key,
            example=view.examples[0].id if view.examples else None,
            samples=samples,
            accuracy=shares[-1],
            bank_off=shares[0],
            copy_nearest=copying_accuracy(view, verdict),
            chance=verdict.chance,
        )

    return await together(measure(number, key) for number, key in enumerate(plan.probe_positions))


async def describe_probe_positions(plan: Plan) -> list[ProbePositionRecord]:
    records = []
    for state in map(plan.game.probed, plan.probe_positions):
        correct_moves = (await plan.judge.of(state)).correct_moves
        strategies = plan.game.list_fixed_strategies(state).items()
        accuracies = {name: fmean(move in correct_moves for move in moves) for name, moves in strategies}
        records.append(ProbePositionRecord(state.key, state.unit(), accuracies))
    return records


def copying_accuracy(view: View, verdict: Verdict) -> float:
    """Play the example's move; with no example or an illegal one, a random move."""
    if not view.examples or view.examples[0].move not in view.seen.legal_moves:
        return verdict.chance
    return float(view.back(view.examples[0].move) in verdict.correct_moves)
