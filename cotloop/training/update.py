"""The one update step: micro-batches by token budget, gradients summed over them and over the processes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeVar

import torch
from torch import Tensor

from cotloop.errors import ModelFailure
from cotloop.models.local.scores import Scores
from cotloop.models.types import Row
from cotloop.settings.training import TrainSettings
from cotloop.training.policy import Policy
from cotloop.training.tally import Tally
from cotloop.training.team import Team

T = TypeVar("T")
FORMAT_LOSS_SCALE = 5.0
"""In nats. Beyond it the format loss grows logarithmically, so that it cannot drown out the reward."""


@dataclass(eq=False)
class Lesson:
    """The least that a loss needs in one micro-batch: a row, or the rows of a pair."""

    rows: tuple[Row, ...]
    size: float = 1.0
    """Its part of the count that the summed loss is divided by."""
    weight: float = 1.0
    """A row's weight in SFT, and its advantage in GRPO and PPO."""
    better_picks: int = 0
    """DPO: how many of the picks belong to the better answer, which comes first."""
    value: float = 0.0
    """PPO: what the value head said, and then what it should have."""
    copies: int = 1
    """How many alike it stands for."""
    old: Tensor | None = None
    reference: Tensor | None = None
    sampler_log_probs: Sequence[float] = ()
    """From a rollout server, whose weights or rounding may differ from the trainer's."""
    picks: int = field(init=False)

    def __post_init__(self) -> None:
        self.picks = sum(len(row.picks) for row in self.rows)


Loss = Callable[[Sequence[Lesson], Scores, Tally], Tensor]
"""Gives the sum, not the mean, over a micro-batch."""


def pooled(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Lessons that push the same picks the same way, as one. The clipped loss has the same gradient either way."""
    alike: dict[tuple[tuple[Row, ...], bool], list[Lesson]] = {}
    for lesson in lessons:
        alike.setdefault((lesson.rows, lesson.weight > 0), []).append(lesson)
    return [
        Lesson(
            rows,
            size=len(each) * each[0].size,
            weight=sum(lesson.weight for lesson in each) / len(each),
            value=sum(lesson.value for lesson in each) / len(each),
            copies=len(each),
        )
        for (rows, _), each in alike.items()
    ]


def copies(lessons: Sequence[Lesson], like: Tensor) -> Tensor:
    return per_pick(lessons, [lesson.copies for lesson in lessons], like)


def per_pick(lessons: Sequence[Lesson], values: Sequence[float], like: Tensor) -> Tensor:
    counts = torch.tensor([lesson.picks for lesson in lessons], device=like.device)
    return like.new_tensor(values).repeat_interleave(counts)


def by_lesson(lessons: Sequence[Lesson], picks: Tensor) -> list[Tensor]:
    return list(picks.split([lesson.picks for lesson in lessons]))


class Updater:
    def __init__(self, policy: Policy, team: Team, settings: TrainSettings, note: Callable[[str], None]) -> None:
        self.policy = policy
        self.team = team
        self._longest_gradient = settings.max_gradient_norm
        self._format_weight = settings.format_weight
        self._note = note

    def update(self, lessons: Sequence[Lesson], loss: Loss, temperature: float, learning_rate: float) -> Tally:
        """One step of the optimiser, unless no process has anything to learn from."""
        total = sum(self.team.gathered(sum(lesson.size for lesson in lessons)))
        if not total:
            return Tally()

        def accumulate() -> Tally:
            tally = Tally()
            for batch, scores in self._scored(lessons, temperature):
                summed = loss(batch, scores, tally)
                ((summed + self._compute_format_loss(batch, scores, tally)) / total).backward()
                self.policy.weights.collect()
                tally.add("loss", summed.item(), sum(lesson.size for lesson in batch))
                tally.add_each("entropy", scores.entropy, copies(batch, scores.entropy))
            return tally

        tally = self._fitting(accumulate, lessons)
        tally.add("gradient_norm", self.policy.weights.step(learning_rate, self._longest_gradient))
        return tally

    def _compute_format_loss(self, lessons: Sequence[Lesson], scores: Scores, tally: Tally) -> Tensor | float:
        """Without it, training under the move constraint lets what the model would write on a server drift."""
        if scores.format_log_probs is None:
            return 0.0
        counts = scores.format_log_probs.new_tensor([lesson.copies for lesson in lessons for _ in lesson.rows])
        tally.add_each("format_loss", -scores.format_log_probs, counts)
        losses = FORMAT_LOSS_SCALE * (-scores.format_log_probs / FORMAT_LOSS_SCALE).log1p()
        return self._format_weight * losses @ counts

    def note_reference(self, lessons: Sequence[Lesson], temperature: float) -> None:
        with self.policy.weights.as_reference():
            for lesson, log_probs in self.log_probs(lessons, temperature).items():
                lesson.reference = log_probs

    @torch.no_grad()
    def log_probs(self, lessons: Sequence[Lesson], temperature: float) -> dict[Lesson, Tensor]:
        def find() -> dict[Lesson, Tensor]:
            found = (zip(b, by_lesson(b, s.log_probs), strict=True) for b, s in self._scored(lessons, temperature))
            return dict(chain.from_iterable(found))

        return self._fitting(find, lessons)

    @torch.no_grad()
    def note_values(self, lessons: Sequence[Lesson]) -> None:
        def note() -> None:
            for batch, scores in self._scored(lessons, 1.0):
                for lesson, value in zip(batch, self.policy.values(scores).tolist(), strict=True):
                    lesson.value = value

        self._fitting(note, lessons)

    def _scored(self, lessons: Sequence[Lesson], temperature: float) -> Iterator[tuple[list[Lesson], Scores]]:
        for batch in self._micro_batches(lessons):
            yield batch, self.policy.score([row for lesson in batch for row in lesson.rows], temperature)

    def _micro_batches(self, lessons: Sequence[Lesson]) -> list[list[Lesson]]:
        return self.policy.batches(lessons, lambda lesson: lesson.rows)

    def _fitting(self, work: Callable[[], T], lessons: Sequence[Lesson]) -> T:
        """Start again on smaller micro-batches for as long as memory runs out."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                # The other processes would go on waiting for a sharded pass that failed here.
                if self.team.is_sharded:
                    raise
            # Handled only now that the failure has let go of its tensors.
            self.policy.weights.forget()
            batches = self._micro_batches(lessons)
            if self.policy.micro_tokens == 1 or len(batches) == len(lessons):
                raise ModelFailure(
                    "Training ran out of memory on a single example. Set train.checkpointing=true, "
                    "or start again with train.weights=lora, shorter replies or a smaller model."
                )
            self.policy.micro_tokens //= 2
            self._note(
                f"Out of memory; going on with train.micro_tokens={self.policy.micro_tokens}. The batch is the same."
            )
