"""The model being trained: it plays, scores what was played, and saves itself. It may write text or pick actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from cotloop.errors import BadInput
from cotloop.files import replacing_files
from cotloop.games import State
from cotloop.models.local.scores import Scores
from cotloop.models.types import Reply, Request, Row
from cotloop.players.base import Question, Sample
from cotloop.players.model import ModelPlayer
from cotloop.seeds import keyed_seed
from cotloop.settings import VoteSettings
from cotloop.store.plan import Plan
from cotloop.training.team import Team
from cotloop.training.weights import Weights
from cotloop.training.write_errors import explaining_write_errors

T = TypeVar("T")
ONE_TRY = VoteSettings(k=1, attempts=1)
FEATURE_LENGTH = 4.0
"""Hidden states are scaled to this for the value head, so that one learning rate suits it and the policy."""


@dataclass(frozen=True)
class Worked:
    """An answer that the policy did not sample itself."""

    state: State
    move: str
    reasoning: str = ""


class Sampler(Protocol):
    async def sample(self, request: Request, temperature: float | None = None) -> Reply: ...


class TrainableModel(Sampler, Protocol):
    async def close(self) -> None: ...

    def replies(self, request: Request) -> list[Reply]:
        """For each choice, the reply that gives it with no reasoning."""


class Policy(ABC):
    model: TrainableModel
    rate_scale = 1.0
    """Of the learning rates in the settings."""

    def __init__(self, plan: Plan, team: Team, network: torch.nn.Module, width: int, *, muon: bool) -> None:
        self.plan, self.prompter = plan, plan.prompter()
        trained = [each for each in network.parameters() if each.requires_grad]
        if muon:
            trained.sort(key=lambda parameter: parameter.dim() != 2)  # Muon steps the leading matrices.
        if team.size > 1 and trained[0].device != torch.empty(0, device=team.device).device:
            raise BadInput(
                f"This model stays on {trained[0].device}, so several GPUs cannot share it. Use one process."
            )
        self.micro_tokens = plan.settings.train.micro_tokens
        self._value_head = torch.zeros(width + 1, device=trained[0].device, requires_grad=True)
        self.weights = self._create_weights([*trained, self._value_head], team, muon=muon)

    def _create_weights(self, parameters: Sequence[Tensor], team: Team, *, muon: bool) -> Weights:
        return Weights(parameters, team, muon=muon, decay=self.plan.settings.train.weight_decay)

    @abstractmethod
    def row(self, answer: Worked) -> Row | None:
        """Under a prompt with no example that asks for what the answer holds. None if it would not fit whole."""

    @abstractmethod
    def score(self, rows: Sequence[Row], temperature: float) -> Scores: ...

    @abstractmethod
    def cost(self, row: Row, previous: Row | None) -> int:
        """The tokens that `row` adds to a batch sorted by tokens."""

    @abstractmethod
    def write(self, folder: Path) -> None: ...

    def player(self, temperature: float | None, sampler: Sampler | None = None) -> ModelPlayer:
        """With no bank, vote or second try. Its samples are not stored: the same weights and key give them again."""
        return ModelPlayer(partial(self._ask, sampler or self.model, temperature), self.prompter, ONE_TRY)

    def replies(self, state: State) -> list[Reply]:
        return self.model.replies(Request(self.prompter.prompt(state), self.prompter.answer(state), 0))

    def batches(self, items: Sequence[T], rows_of: Callable[[T], Sequence[Row]]) -> list[list[T]]:
        """Sorted, so that rows with a common prefix meet. An item is never split."""

        def cost(item: T, previous: Row | None) -> int:
            return sum(map(self.cost, rows_of(item), (previous, *rows_of(item))))

        batches: list[list[T]] = []
        tokens = 0
        for item in sorted(items, key=lambda item: rows_of(item)[0].tokens):
            added = cost(item, rows_of(batches[-1][-1])[-1] if batches else None)
            if not batches or (added and tokens + added > self.micro_tokens):
                batches.append([])
                tokens, added = 0, cost(item, None)
            batches[-1].append(item)
            tokens += added
        return batches

    def values(self, scores: Scores) -> Tensor:
        features = FEATURE_LENGTH * torch.nn.functional.normalize(scores.states.float(), dim=-1)
        return features @ self._value_head[1:] + self._value_head[0]

    def gather_weights(self) -> None:  # noqa: B027  Optional.
        """A collective that must precede `save` if the trained weights are sharded."""

    def save(self, folder: Path) -> None:
        with explaining_write_errors(folder), replacing_files(folder) as scratch:
            self.write(scratch)

    async def _ask(self, sampler: Sampler, temperature: float | None, question: Question) -> Sample:
        key, settings = str(question.key), self.plan.settings
        request = Request(question.prompt, question.answer, keyed_seed(settings.seed, key))
        reply = await sampler.sample(request, temperature)
        return Sample(key, settings.model.name, reply, question.read(reply))
