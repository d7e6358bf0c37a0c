"""A dog in a field, paid to fetch a stick and tipped for facing it; and its lessons, on the trainer's own PPO loss."""

import numpy as np
import torch

from cotloop.studies.lab.network import HIDDEN, Networks
from cotloop.studies.lab.stores import Array
from cotloop.studies.lab.words import DogWords
from cotloop.training.losses import TIE, clipped_loss, generalised_advantages

LONGEST, CAUGHT_WITHIN, STEP_COST = 60, 0.09, 0.01
# Walk, turn left, turn right, sit.
TURNS, STRIDES = np.array([0, 0.45, -0.45, 0]), np.array([0.07, 0.025, 0.025, 0])
EPISODES, SMOOTHING, VALUE_WEIGHT = 8, 0.95, 0.5


class Throws:
    """Whole episodes, side by side. Arrays are by episode, then by step."""

    def __init__(self, trainer: "Trainer", count: int, *, greedy: bool = False) -> None:
        words, luck = trainer.words, trainer.luck
        # Places are complex numbers, and the dog starts in the middle.
        stick = luck.uniform(0.5, 1.2, count) * np.exp(2j * np.pi * luck.random(count))
        stick, dog, heading = _in_field(stick), np.zeros(count, complex), 2 * np.pi * luck.random(count)
        self.seen = np.zeros((count, LONGEST, 3))
        self.actions, self.rewards = np.zeros((count, LONGEST), int), np.zeros((count, LONGEST))
        self.live, self.fetched = np.zeros((count, LONGEST), bool), np.zeros(count, bool)
        seen = _view(stick - dog, heading)
        for step in range(LONGEST):
            with torch.no_grad():
                logits = trainer.actor(seen[None])[0].numpy()
            actions = (logits if greedy else logits + luck.gumbel(size=logits.shape)).argmax(1)
            heading = heading + TURNS[actions]
            dog = _in_field(dog + STRIDES[actions] * np.exp(1j * heading))
            after = _view(stick - dog, heading)
            caught = after[:, 2] < CAUGHT_WITHIN
            tip = after[:, 0]
            if words.shaping == "potential":
                tip = words.discount * tip * (~caught & (step + 1 < LONGEST)) - seen[:, 0]
            self.seen[:, step], self.actions[:, step], self.live[:, step] = seen, actions, ~self.fetched
            self.rewards[:, step] = ~self.fetched * (caught - STEP_COST + words.bonus * tip)
            self.fetched, seen = self.fetched | caught, after
            if self.fetched.all():
                break


class Trainer:
    def __init__(self, words: DogWords, luck: np.random.Generator) -> None:
        self.words, self.luck = words, luck
        self.actor, self._critic = (
            Networks(1, (3, *HIDDEN, outputs), torch.tanh, int(luck.integers(2**31))) for outputs in (len(TURNS), 1)
        )
        self._adam = torch.optim.Adam([*self.actor.parameters(), *self._critic.parameters()], words.step, fused=True)

    def lesson(self) -> Throws:
        throws, words = Throws(self, EPISODES), self.words
        seen, actions = throws.seen[throws.live][None], torch.from_numpy(throws.actions[throws.live])

        def log_probs() -> torch.Tensor:
            return -torch.nn.functional.cross_entropy(self.actor(seen)[0], actions, reduction="none")

        old, values, ends = log_probs().detach(), self._critic(seen).detach().flatten(), throws.live.sum(1).tolist()
        episodes = zip(throws.rewards, values.split(ends), strict=True)
        by_episode = (
            generalised_advantages(paid[: len(v)].tolist(), v.tolist(), words.discount, SMOOTHING)
            for paid, v in episodes
        )
        advantages = torch.tensor([each for episode in by_episode for each in episode])
        returns, advantages = values + advantages, (advantages - advantages.mean()) / (advantages.std() + TIE)
        for _ in range(words.passes):
            errors = (self._critic(seen).flatten() - returns).square()
            self._adam.zero_grad()
            (clipped_loss(log_probs(), old, advantages, words.clip)[0] + VALUE_WEIGHT * errors).mean().backward()
            self._adam.step()
        return throws


def _in_field(places: Array) -> Array:
    inside: Array = places.real.clip(-1, 1) + 1j * places.imag.clip(-1, 1)
    return inside


def _view(to_stick: Array, heading: Array) -> Array:
    """The cosine and sine of the stick's bearing, and its distance."""
    bearing = np.angle(to_stick) - heading
    return np.stack([np.cos(bearing), np.sin(bearing), np.abs(to_stick)], 1)
