"""The value learner's worlds. Each holds many runs at once, and starts a run's next episode by itself."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from cotloop.studies.lab.stores import Array

ARMS = 10


class Moved(NamedTuple):
    after: Array
    reward: Array
    over: Array
    """Nothing follows."""
    ended: Array
    """The episode is over, or was cut off."""


class World(ABC):
    actions: int
    states: int
    """As a table counts them."""
    longest: int
    """The most steps in an episode."""
    seen: Array

    def __init__(self, runs: int, luck: np.random.Generator) -> None:
        self.runs, self._luck = runs, luck

    @abstractmethod
    def step(self, actions: Array) -> Moved: ...

    def allowed(self, seen: Array) -> Array | bool:
        return True

    def cell(self, seen: Array) -> Array:
        """An observation as a table's row."""
        return seen

    def features(self, seen: Array) -> Array:
        """An observation as a network's input."""
        return np.eye(self.states)[seen]


class Bandit(World):
    actions, states, longest = ARMS, 1, 1

    def __init__(self, runs: int, luck: np.random.Generator) -> None:
        super().__init__(runs, luck)
        self.means, self.seen = luck.normal(size=(runs, ARMS)), np.zeros(runs, int)

    def step(self, actions: Array) -> Moved:
        done = np.ones(self.runs, bool)
        return Moved(self.seen, self._luck.normal(self.means[np.arange(self.runs), actions]), done, done)


class TwoDoors(World):
    """The right door ends the episode with nothing. The left opens on ten machines that each lose a little."""

    actions, states, longest = ARMS, 2, 2
    HALL, ROOM, LEFT = 0, 1, 0
    PAYS = -0.1

    def __init__(self, runs: int, luck: np.random.Generator) -> None:
        super().__init__(runs, luck)
        self.seen = np.full(runs, self.HALL)

    def allowed(self, seen: Array) -> Array:
        found: Array = (seen[..., None] == self.ROOM) | (np.arange(ARMS) < 2)
        return found

    def step(self, actions: Array) -> Moved:
        reward = (self.seen == self.ROOM) * self._luck.normal(self.PAYS, size=self.runs)
        enters = (self.seen == self.HALL) & (actions == self.LEFT)
        self.seen = np.where(enters, self.ROOM, self.HALL)
        return Moved(self.seen, reward, ~enters, ~enters)


class CartPole(World):
    BINS = 6
    actions, states, longest = 2, BINS**4, 200
    SCALES = np.array([2.4, 3, np.radians(12), 3.5])

    def __init__(self, runs: int, luck: np.random.Generator) -> None:
        import gymnasium

        super().__init__(runs, luck)
        self._poles = [gymnasium.make("CartPole-v1", self.longest, disable_env_checker=True) for _ in range(runs)]
        self.seen = np.array([pole.reset(seed=int(luck.integers(2**31)))[0] for pole in self._poles]) / self.SCALES

    def step(self, actions: Array) -> Moved:
        steps = (pole.step(int(action))[:4] for pole, action in zip(self._poles, actions, strict=True))
        after, reward, over, cut = map(np.array, zip(*steps, strict=True))
        self.seen = after / self.SCALES
        for run in np.flatnonzero(over | cut):
            self.seen[run] = self._poles[run].reset()[0] / self.SCALES
        return Moved(after / self.SCALES, reward, over, over | cut)

    def cell(self, seen: Array) -> Array:
        found: Array = ((seen + 1) / 2 * self.BINS).astype(int).clip(0, self.BINS - 1) @ self.BINS ** np.arange(4)
        return found

    def features(self, seen: Array) -> Array:
        return seen
