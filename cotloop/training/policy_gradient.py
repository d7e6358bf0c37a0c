"""The clipped update that GRPO and PPO share."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from cotloop.models.local.scores import Scores
from cotloop.models.types import Row
from cotloop.training.losses import clipped_loss, compute_importance_weights, divergence
from cotloop.training.method import Method, Step, Workshop
from cotloop.training.tally import Tally
from cotloop.training.update import Lesson, by_lesson, copies, per_pick, pooled

KL_EVERY = 10
"""Steps between looks at how far the policy has moved, since each costs a forward pass."""


class PolicyGradient(Method):
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._rl = workshop.plan.settings.train.rl
        self.learning_rate = self._rl.learning_rate

    def learn(
        self,
        lessons: Sequence[Lesson],
        step: Step,
        sampler_log_probs: Mapping[Row, Sequence[float]],
        skipped: Sequence[Lesson] = (),
    ) -> Tally:
        """`skipped` is the rest of the batch. It counts in the step's KL, which is far higher on what was pushed."""
        updater, temperature, lessons = self._workshop.updater, self._rl.temperature, pooled(lessons)
        for lesson in lessons:
            lesson.sampler_log_probs = sampler_log_probs.get(lesson.rows[0], ())
        place = (step.number - self._workshop.first_step) % KL_EVERY
        if self._rl.kl or place == 0:
            updater.note_reference(lessons, temperature)
        bystanders = updater.log_probs(pooled(skipped), temperature) if place == KL_EVERY - 1 else {}
        for lesson, log_probs in bystanders.items():
            lesson.old = log_probs
        passes = range(self._rl.passes)
        tally = Tally().absorb(updater.update(lessons, self.loss, temperature, step.learning_rate) for _ in passes)
        if place == KL_EVERY - 1:
            for lesson, log_probs in updater.log_probs([*lessons, *bystanders], temperature).items():
                assert lesson.old is not None
                moved = divergence(lesson.old, log_probs).sum().item()
                tally.add("step_kl", lesson.copies * moved, lesson.copies * lesson.picks)
        return tally

    def loss(self, lessons: Sequence[Lesson], scores: Scores, tally: Tally) -> Tensor:
        log_probs = scores.log_probs
        for lesson, own in zip(lessons, by_lesson(lessons, log_probs.detach()), strict=True):
            # The first pass has the weights that sampled, and its rounding is that of the later passes.
            lesson.old = own if lesson.old is None else lesson.old
        old = torch.cat([lesson.old for lesson in lessons if lesson.old is not None])
        advantages = per_pick(lessons, [lesson.weight for lesson in lessons], log_probs)
        losses, clipped = clipped_loss(log_probs, old, advantages, self._rl.clip)
        counts = copies(lessons, log_probs)
        tally.add_each("clip_fraction", clipped, counts)
        if self._rl.entropy:
            # Rewarding a pick for being less likely than usual has the gradient of the entropy, on average.
            losses = losses + self._rl.entropy * (log_probs.detach() + scores.entropy) * (log_probs - old).exp()
        if references := [lesson.reference for lesson in lessons if lesson.reference is not None]:
            drift = divergence(log_probs, torch.cat(references))
            tally.add_each("kl", drift, counts)
            losses = losses + self._rl.kl * drift if self._rl.kl else losses
        if sampled := [value for lesson in lessons for value in lesson.sampler_log_probs]:
            sampler_log_probs = old.new_tensor(sampled)
            weights = compute_importance_weights(old, sampler_log_probs, self._rl.max_importance_weight)
            tally.add_each("sampler_kl", divergence(sampler_log_probs, old), counts)
            tally.add_each("truncated_weights", weights >= self._rl.max_importance_weight, counts)
            losses = losses * weights
        return losses @ counts
