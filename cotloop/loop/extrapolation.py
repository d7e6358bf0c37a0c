"""Evaluating a puzzle's variants: which starts to try, and which variants were learnt from."""

from itertools import count, islice
from statistics import median

from cotloop.games import GameSpec, State, load_game
from cotloop.judge import Judge
from cotloop.loop.episode import Fixture
from cotloop.seeds import keyed_random
from cotloop.store.plan import Plan

MOST_LISTED = 2500
DRAWS_FOR_A_MEDIAN = 101


def evaluation_fixtures(plan: Plan) -> list[Fixture]:
    seed, games = plan.settings.seed, plan.settings.games
    return [
        (name, start, 0) for name in plan.game.variants for start in evaluation_starts(plan.judge, name, seed, games)
    ]


def trained_variants(plan: Plan, bank: Plan | None) -> set[str]:
    """Those that the bank's run, or any training of the model, played."""
    family = GameSpec.read(plan.settings.game).family
    found = set(bank.facts.variants if bank else ())
    for past in plan.schooling:
        if (spec := GameSpec.read(past.game)).family == family:
            found.update(load_game(past.game).variants if spec.is_built_in else plan.game.variants)
    return found


def evaluation_starts(judge: Judge, variant: str, seed: int, games: int) -> list[State]:
    """Every start if there are few; else `games` of them, at least as far from the goal as the median."""
    game = judge.game

    def distance(state: State) -> int:
        return judge(state).distance or 0

    listed = list(islice(game.every_start(variant), MOST_LISTED + 1))
    if len(listed) <= game.few_starts:
        return [state for state in listed if distance(state)]
    if len(listed) > MOST_LISTED:
        draws = (game.any_start(variant, keyed_random(seed, "evaluation", variant, n)) for n in count())
        listed = list(dict.fromkeys(islice(draws, max(DRAWS_FOR_A_MEDIAN, 2 * games))))
    middle = median(map(distance, listed))
    far = [state for state in listed if distance(state) >= max(1, middle)]
    return keyed_random(seed, "evaluation", variant).sample(far, min(len(far), games))
