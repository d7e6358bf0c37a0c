"""Proximal policy optimisation. A turn of the learner is one action, valued at the last token of its prompt."""

from collections.abc import Sequence
from statistics import fmean, pstdev

from torch import Tensor

from cotloop.models.local.scores import Scores
from cotloop.training.losses import TIE, generalised_advantages, unusual
from cotloop.training.method import Step, Workshop
from cotloop.training.policy_gradient import PolicyGradient
from cotloop.training.rollouts import RewardedTurn
from cotloop.training.tally import Tally
from cotloop.training.update import Lesson


class Ppo(PolicyGradient):
    def __init__(self, workshop: Workshop) -> None:
        super().__init__(workshop)
        self._rollouts = workshop.rollouts(self._rl.discount)
        self._source = workshop.open_source(self._rollouts.episodes)

    async def close(self) -> None:
        await self._source.close()

    async def step(self, step: Step) -> Tally:
        updater, scale = self._workshop.updater, self._rollouts.rewards.scale
        episodes, tally, sampler_log_probs = await self._source.collect_batch(step.number, step.done)
        await self._source.prefetch_batch(step.number + 1, step.done)
        # A turn with one legal move has no picks, but still teaches the value head.
        played = [[Lesson((turn.row,), len(turn.row.picks) or 1) for turn in turns] for turns in episodes]
        updater.note_values([lesson for lessons in played for lesson in lessons])
        tally.add("largest_value", scale * max((abs(each.value) for lessons in played for each in lessons), default=0))
        tally.add("largest_return", max(scale, self._largest_return(episodes)))
        tally.add("unusual_rewards", unusual([sum(turn.reward for turn in turns) for turns in episodes]), len(episodes))
        kept = []
        for turns, lessons in zip(episodes, played, strict=True):
            # The value head works in units of the largest weight, so that a prize of 100 cannot swamp the policy.
            rewards, values = [turn.reward / scale for turn in turns], [lesson.value for lesson in lessons]
            advantages = generalised_advantages(rewards, values, self._rl.discount, self._rl.gae_lambda)
            for turn, lesson, advantage in zip(turns, lessons, advantages, strict=True):
                tally.add("value", scale * lesson.value)
                lesson.weight, lesson.value = advantage, lesson.value + advantage
                kept += [] if turn.masked else [lesson]
        everyones = [weight for own in updater.team.gathered([lesson.weight for lesson in kept]) for weight in own]
        if len(everyones) > 1:
            mean, spread = fmean(everyones), pstdev(everyones)
            for lesson in kept:
                lesson.weight = (lesson.weight - mean) / (spread + TIE)
        return tally.absorb([self.learn(kept, step, sampler_log_probs)])

    def _largest_return(self, episodes: Sequence[Sequence[RewardedTurn]]) -> float:
        """If the longest episode had paid the largest reward at every turn, and then the largest prize."""
        horizon = sum(self._rl.discount**turn for turn in range(max(map(len, episodes), default=0)))
        usual = max((abs(turn.reward) for turns in episodes for turn in turns[:-1]), default=0)
        return usual * horizon + max((abs(turns[-1].reward) for turns in episodes if turns), default=0)

    def loss(self, lessons: Sequence[Lesson], scores: Scores, tally: Tally) -> Tensor:
        values = self._workshop.updater.policy.values(scores)
        errors = (values - values.new_tensor([lesson.value for lesson in lessons])).square()
        tally.add_each("value_error", errors, errors.new_tensor([lesson.copies for lesson in lessons]))
        sizes = values.new_tensor([lesson.size for lesson in lessons])
        return super().loss(lessons, scores, tally) + self._rl.value_weight * errors @ sizes
