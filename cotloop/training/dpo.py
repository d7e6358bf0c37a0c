"""Direct preference optimisation. Unlike the paper's, it also keeps the better answer likely, with an NLL term."""

from collections.abc import Sequence
from math import ceil
from random import Random

import torch
from torch import Tensor

from cotloop.models.local.scores import Scores
from cotloop.models.types import Row
from cotloop.text import counted
from cotloop.training import answers
from cotloop.training.losses import TIE, preference_loss
from cotloop.training.method import Epochs, Method, Step, Workshop
from cotloop.training.positions import draw_position
from cotloop.training.rollout_source import RolloutSource
from cotloop.training.rollouts import Group
from cotloop.training.tally import Tally
from cotloop.training.update import Lesson, by_lesson


class Dpo(Method):
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        settings = workshop.plan.settings
        self._train = settings.train
        self.learning_rate = self._train.dpo.learning_rate
        self._epochs: Epochs[Lesson] | None = None
        is_taught = self._train.source or self._train.teacher
        self._source = None if is_taught else workshop.open_source(workshop.rollouts().groups)
        if self._train.source:
            pairs = answers.pairs_from_traces(workshop.plan.game, workshop.traces, workshop.mistakes, settings)
            self._go_over([pair([better], [worse]) for better, worse in workshop.rows(pairs)])

    async def step(self, step: Step) -> Tally:
        tally, updater = Tally(), self._workshop.updater
        if self._source and self._train.dpo.pool and not self._epochs:
            await self._fill_pool(self._source)
        if self._epochs:
            lessons = list(self._epochs.share(step.number))
        elif self._source:
            groups, tally, _ = await self._source.collect_batch(step.number, step.done)
            await self._source.prefetch_batch(step.number + 1, step.done)
            lessons = self._pairs(groups, tally)
        else:
            examples = await self._workshop.taught(step.number, self._train.dpo.batch, self._write)
            lessons = [pair([better], [worse]) for better, worse in examples]
        temperature = self._train.rl.temperature if self._source else 1.0
        updater.note_reference([lesson for lesson in lessons if lesson.reference is None], temperature)
        return tally.absorb([updater.update(lessons, self.loss, temperature, step.learning_rate)])

    async def close(self) -> None:
        if self._source:
            await self._source.close()

    def _go_over(self, lessons: Sequence[Lesson]) -> None:
        self._epochs = Epochs(self._workshop, lessons, self._train.dpo.batch)
        self.length = self._epochs.length

    async def _fill_pool(self, source: RolloutSource[list[Group]]) -> None:
        """With the weights that the stage began with, so that a resumed stage finds the same pairs."""
        updater, first, lessons = self._workshop.updater, self._workshop.first_step, []
        with updater.policy.weights.as_reference():
            for number in range(first, first + ceil(self._train.dpo.pool / self._train.rl.batch)):
                lessons += self._pairs((await source.collect_batch(number, 1.0)).items, Tally())
        everyones = [lesson for own in updater.team.gathered(lessons) for lesson in own]
        self._workshop.note(f"The pool holds {counted(len(everyones), 'pair')}.")
        self._go_over(sorted(everyones, key=lambda lesson: [row.tokens for row in lesson.rows]))

    def _pairs(self, groups: Sequence[Group], tally: Tally) -> list[Lesson]:
        lessons = []
        for group in groups:
            worst, *_, best = sorted(group.attempts, key=lambda attempt: attempt.reward)
            tally.add("tied_groups", tied := best.reward - worst.reward < self._train.dpo.margin + TIE)
            if best.rows and worst.rows and not tied:
                lessons.append(pair(best.rows, worst.rows))
        return lessons

    def loss(self, lessons: Sequence[Lesson], scores: Scores, tally: Tally) -> Tensor:
        losses = []
        for lesson, log_probs in zip(lessons, by_lesson(lessons, scores.log_probs), strict=True):
            assert lesson.reference is not None
            gains, split = log_probs - lesson.reference, lesson.better_picks
            better, worse = gains[:split].sum(), gains[split:].sum()
            likelihood = log_probs[:split].mean()
            losses.append(preference_loss(better, worse, self._train.dpo.beta) - self._train.dpo.nll * likelihood)
            tally.add("margin", (better - worse).item())
        return torch.stack(losses).sum()

    def _write(self, random: Random) -> answers.Pair:
        plan = self._workshop.plan
        state = draw_position(plan, random)
        return answers.pair_from_judge(plan.judge, state, random, reasoning=plan.settings.prompt.reasoning)


def pair(better: Sequence[Row], worse: Sequence[Row]) -> Lesson:
    return Lesson((*better, *worse), better_picks=sum(len(row.picks) for row in better))
