"""How the learning rate moves through a stage."""

from math import cos, pi

WARM_UP_STEPS = 10
CYCLE_RISE, CYCLE_START = 0.05, 1 / 25


def share_of_peak(schedule: str, step: int, done: float) -> float:
    """`step` counts from 0 within the stage, and `done` is the share of it that is over."""
    if schedule == "constant":
        return 1.0
    if schedule == "trapezoid":
        return min(1, (step + 1) / WARM_UP_STEPS) * min(1, 2 * (1 - done))
    if done < CYCLE_RISE:
        return 1 - (1 - CYCLE_START) * (1 + cos(pi * done / CYCLE_RISE)) / 2
    return (1 + cos(pi * (done - CYCLE_RISE) / (1 - CYCLE_RISE))) / 2
