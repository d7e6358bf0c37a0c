"""Positions to train on, found without a model."""

from random import Random

from cotloop.errors import BadInput
from cotloop.games import State
from cotloop.store.plan import Plan

TRIES = 1000


def draw_position(plan: Plan, random: Random) -> State:
    """A decisive one that is not held out."""
    for _ in range(TRIES):
        state = plan.game.any_position(random)
        if not plan.bars(state) and plan.judge(state).decisive:
            return state
    raise BadInput("Random play met no decisive position that is not held out, so there is nothing to train on.")


def draw_demonstrated(plan: Plan, random: Random) -> tuple[State, str]:
    """A step from an attempt that the game's demonstrator finished. Its bad habits stay in."""
    game = plan.game
    for _ in range(TRIES):
        state = game.draw_start(random.choice(game.variants), random)
        cap = game.move_cap(state, plan.judge(state).distance)
        steps = game.demonstration(state, random, cap)
        # Any step of any solved attempt is equally likely, so a long attempt counts for more.
        if (chosen := random.randrange(cap)) < len(steps) and not plan.bars(steps[chosen][0]):
            return steps[chosen]
    raise BadInput("The demonstrator solved nothing that is not held out, so there is nothing to train on.")
