"""Where values are kept. Each store holds many separate learners, along its first axis."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Store(Protocol):
    def values(self, seen: Array) -> Array:
        """From observations shaped (learners, batch, ...) to (learners, batch, actions)."""

    def fit(self, seen: Array, actions: Array, targets: Array, used: Array) -> None: ...


class Table:
    def __init__(self, learners: int, states: int, actions: int, start: float, step: float) -> None:
        self._values = np.full((learners, states, actions), start)
        self._visits = np.zeros_like(self._values)
        self._learners = np.arange(learners)
        self._step = step

    def values(self, seen: Array) -> Array:
        return self._values[self._learners[:, None], seen]

    def fit(self, seen: Array, actions: Array, targets: Array, used: Array) -> None:
        for state, action, target, counts in zip(seen.T, actions.T, targets.T, used.T, strict=True):
            cell = (self._learners[counts], state[counts], action[counts])
            self._visits[cell] += 1
            self._values[cell] += (self._step or 1 / self._visits[cell]) * (target[counts] - self._values[cell])
