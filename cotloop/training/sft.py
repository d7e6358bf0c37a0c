"""Supervised fine-tuning: the mean negative log-likelihood of the replies' tokens."""

from collections.abc import Sequence
from random import Random

from torch import Tensor

from cotloop.models.local.scores import Scores
from cotloop.models.types import Row
from cotloop.training import answers
from cotloop.training.data import read_examples
from cotloop.training.method import Epochs, Method, Step, Workshop
from cotloop.training.policy import Worked
from cotloop.training.positions import draw_demonstrated, draw_position
from cotloop.training.tally import Tally
from cotloop.training.update import Lesson, per_pick


class Sft(Method):
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        settings = workshop.plan.settings
        self.learning_rate = settings.train.sft.learning_rate
        self._epochs = None
        if not settings.train.teacher:
            game, file = workshop.plan.game, settings.train.data
            worked = read_examples(game, file) if file else answers.from_traces(game, workshop.traces, settings)
            allowed = [[answer] for answer in worked if not workshop.plan.bars(answer.state)]
            self._epochs = Epochs(workshop, allowed, settings.train.sft.batch)
            self.length = self._epochs.length

    async def step(self, step: Step) -> Tally:
        number, batch = step.number, self._workshop.plan.settings.train.sft.batch
        if self._epochs:
            # Tokenised only now, since a short stage meets little of its material.
            examples = self._workshop.rows(self._epochs.share(number))
        else:
            examples = await self._workshop.taught(number, batch, self._write)
        return self._workshop.updater.update(sft_lessons(examples), sft_loss, 1.0, step.learning_rate)

    def _write(self, random: Random) -> list[Worked]:
        plan = self._workshop.plan
        if plan.settings.train.teacher == "demonstrator":
            return [Worked(*draw_demonstrated(plan, random))]
        return answers.from_judge(plan.judge, draw_position(plan, random), reasoning=plan.settings.prompt.reasoning)


def sft_lessons(examples: Sequence[Sequence[Row]]) -> list[Lesson]:
    """The answers at one position share a weight of 1."""
    return [Lesson((row,), len(row.picks) / len(rows), 1 / len(rows)) for rows in examples for row in rows]


def sft_loss(lessons: Sequence[Lesson], scores: Scores, tally: Tally) -> Tensor:
    return -scores.log_probs @ per_pick(lessons, [lesson.weight for lesson in lessons], scores.log_probs)
