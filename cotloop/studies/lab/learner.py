"""One value learner, whose update rule is a few words. It plays all the runs of a world at once."""

from copy import deepcopy

import numpy as np

from cotloop.studies.lab.stores import Array, Store, Table
from cotloop.studies.lab.words import ValueWords
from cotloop.studies.lab.worlds import Moved, World

BATCH = 32
WARM_UP_SHARE = 1 / 40
"""Of the steps, which pass before replay begins."""


class Learner:
    def __init__(self, words: ValueWords, world: World, steps: int, luck: np.random.Generator) -> None:
        self._words, self._world, self._luck = words, world, luck
        self._copies, self._runs = 1 + words.double, np.arange(world.runs)[:, None]
        self._input = world.cell if words.store == "table" else world.features
        self._live = self._ahead = self._new_store()
        self._now = self._updates = 0
        self._warm_up = steps * WARM_UP_SHARE
        # For each move: what was seen and done, the rewards counted so far, and the position whose value stands in
        # for the rest, with its weight.
        self._seen, self._after = np.zeros((2, world.runs, steps, *world.seen.shape[1:]), world.seen.dtype)
        self._gain, self._carry = np.zeros((world.runs, steps)), np.ones((world.runs, steps))
        self._actions = np.zeros((world.runs, steps), int)
        self._settled = np.zeros((world.runs, 1), int)
        """How many moves have their target."""

    def values(self, seen: Array) -> Array:
        """At observations shaped (runs, batch, ...), with minus infinity for what is not allowed."""
        each = self._live.values(self._for_each_copy(self._input(seen)))
        return np.where(self._world.allowed(seen), each.reshape(self._copies, *seen.shape[:2], -1).mean(0), -np.inf)

    def step(self) -> tuple[Array, Array]:
        """Act, and learn. Gives the actions, and the values that they were chosen by."""
        words, seen = self._words, self._world.seen.copy()
        values = self.values(seen[:, None])[:, 0]
        epsilon = max(words.epsilon, 1 - self._now / words.anneal) if words.anneal else words.epsilon
        explores = self._luck.random((len(seen), 1)) < epsilon
        offered = np.where(explores, values > -np.inf, values == values.max(1, keepdims=True))
        actions = (offered * (1 + self._luck.random(values.shape))).argmax(1)
        before = self._settled
        self._remember(seen, actions, self._world.step(actions))
        if not words.replay:
            moves = before + np.arange((self._settled - before).max())
            self._learn(moves.clip(max=self._now - 1), moves < self._settled)
        elif self._now >= self._warm_up:
            oldest = (self._settled - words.replay).clip(0)
            moves = self._luck.integers(oldest, self._settled.clip(1), (len(seen), BATCH))
            self._learn(moves, moves < self._settled)
        return actions, values

    def _remember(self, seen: Array, actions: Array, moved: Moved) -> None:
        self._seen[:, self._now], self._actions[:, self._now] = seen, actions
        self._now += 1
        span = slice(self._settled.min(), self._now)
        waiting = np.arange(span.start, span.stop) >= self._settled
        self._gain[:, span] += waiting * self._carry[:, span] * moved.reward[:, None]
        # A whole-episode return stands alone, even where the episode was only cut off.
        goes_on = ~(moved.over if self._words.n_step else moved.ended)[:, None]
        self._carry[:, span] *= np.where(waiting, self._words.discount * goes_on, 1)
        self._after[:, span][waiting] = moved.after.repeat(waiting.sum(1), 0)
        counted = self._now + 1 - (self._words.n_step or self._world.longest + 1)
        self._settled = np.where(moved.ended[:, None], self._now, self._settled.clip(counted))

    def _learn(self, moves: Array, used: Array) -> None:
        if not used.any():
            return
        if self._words.target and self._updates % self._words.target == 0:
            self._ahead = deepcopy(self._live)
        self._updates += 1
        seen, actions, gain, carry, after = (
            self._for_each_copy(kept[self._runs, moves])
            for kept in (self._seen, self._actions, self._gain, self._carry, self._after)
        )
        picker = self._ahead.values(self._input(after))
        best = np.where(self._world.allowed(after), picker, -np.inf).argmax(-1)
        scorer = np.roll(picker, self._world.runs, 0)  # The other copy, if there are two.
        targets = gain + carry * np.take_along_axis(scorer, best[..., None], -1)[..., 0]
        first = self._luck.random(used.shape) < 0.5
        used = np.concatenate([used & first, used & ~first]) if self._words.double else used
        self._live.fit(self._input(seen), actions, targets, used)

    def _for_each_copy(self, by_run: Array) -> Array:
        return np.concatenate([by_run] * self._copies)

    def _new_store(self) -> Store:
        words, world, learners = self._words, self._world, self._copies * self._world.runs
        if words.store == "table":
            return Table(learners, world.states, world.actions, words.optimism, words.step)
        from cotloop.studies.lab.network import NetworkStore

        inputs, seed = world.features(world.seen).shape[-1], int(self._luck.integers(2**31))
        return NetworkStore(learners, inputs, world.actions, words.optimism, words.step, seed)
