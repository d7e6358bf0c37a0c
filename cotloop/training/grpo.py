"""Group relative policy optimisation.

Unlike the paper's, the loss is a mean over all picks rather than over each reply first, advantages are by default
not divided by the group's spread, the KL term is optional, a rare move earns a bonus, and uncertain positions
are sampled again.
"""

from collections.abc import Sequence

from cotloop.training.losses import group_advantages, is_tied, surprises, unusual
from cotloop.training.method import Step, Workshop
from cotloop.training.policy import Sampler
from cotloop.training.policy_gradient import PolicyGradient
from cotloop.training.position_queue import PositionQueue
from cotloop.training.rollouts import Attempt, Group
from cotloop.training.tally import Tally
from cotloop.training.update import Lesson


class Grpo(PolicyGradient):
    def __init__(self, workshop: Workshop) -> None:
        super().__init__(workshop)
        self._rollouts = workshop.rollouts()
        self._source = workshop.open_source(self._generate_groups)
        replay_count = int(self._rl.replay * self._rl.batch) if self._rl.groups == "position" else 0
        self._queue = PositionQueue(replay_count, workshop.queued_positions) if replay_count else None

    async def step(self, step: Step) -> Tally:
        positioned_groups, tally, sampler_log_probs = await self._source.collect_batch(step.number, step.done)
        self._update_queue(positioned_groups)
        await self._source.prefetch_batch(step.number + 1, step.done)
        groups = [group.attempts for group in positioned_groups if group.attempts]
        skipped = [Lesson((row,)) for group in filter(self._skips, groups) for each in group for row in each.rows]
        return tally.absorb([self.learn(self.lessons(groups, tally), step, sampler_log_probs, skipped)])

    def get_queued_positions(self) -> dict[str, int]:
        return dict(self._queue.streaks) if self._queue else {}

    async def close(self) -> None:
        await self._source.close()

    async def _generate_groups(
        self, step_number: int, done: float, tally: Tally, sampler: Sampler | None
    ) -> list[Group]:
        replayed = self._queue.get_next_positions() if self._queue else None
        return await self._rollouts.groups(step_number, done, tally, sampler, replayed)

    def _update_queue(self, groups: Sequence[Group]) -> None:
        if self._queue is None:
            return
        own = [(group.game, group.position, group.is_replayed, self._is_uncertain(group.attempts)) for group in groups]
        # Sorted, so that the queue does not depend on the number of processes.
        results = sorted(result for shard in self._workshop.updater.team.gathered(own) for result in shard)
        self._queue.record_groups(
            [(position, is_uncertain) for _, position, is_replayed, is_uncertain in results if is_replayed],
            [position for _, position, is_replayed, is_uncertain in results if is_uncertain and not is_replayed],
        )

    def _is_uncertain(self, group: Sequence[Attempt]) -> bool:
        """A group that is wrong throughout has no gradient now, but may have one later or in another orientation."""
        if not group:
            return False
        is_judged_wrong = self._workshop.plan.settings.train.reward.judge > 0 and not group[0].succeeded
        return is_judged_wrong or not is_tied([attempt.reward for attempt in group])

    def _skips(self, group: Sequence[Attempt]) -> bool:
        return not self._rl.entropy and is_tied([attempt.reward for attempt in group])

    def lessons(self, groups: Sequence[Sequence[Attempt]], tally: Tally) -> list[Lesson]:
        lessons, earned = [], [attempt.reward for group in groups for attempt in group]
        tally.add("unusual_rewards", unusual(earned), len(earned))
        for group in groups:
            rewards = [attempt.reward for attempt in group]
            tally.add("distinct_replies", len({attempt.rows for attempt in group}))
            tally.add("reply_entropy", sum(surprises([attempt.rows for attempt in group])), len(group))
            tally.add("tied_groups", tied := is_tied(rewards))
            tally.add("tied_unsolved", tied and not all(attempt.succeeded for attempt in group))
            if self._skips(group):
                continue
            # Left alone, the policy soon gives one answer at each position, right or wrong, and every group ties.
            bonuses = [self._rl.exploration * each for each in surprises([attempt.move for attempt in group])]
            rewards = [reward + bonus for reward, bonus in zip(rewards, bonuses, strict=True)]
            advantages = group_advantages(rewards, standardise=self._rl.standardise)
            for attempt, advantage in zip(group, advantages, strict=True):
                lessons += [Lesson((row,), len(row.picks), advantage) for row in attempt.rows]
        return lessons
