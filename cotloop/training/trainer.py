"""The part of a stage that every process runs, step for step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import isawaitable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cotloop.bank import Trace
from cotloop.errors import ModelFailure
from cotloop.models import picks_actions
from cotloop.models.types import Reply
from cotloop.settings.training import Stage
from cotloop.store.plan import Plan
from cotloop.store.records import Mistake
from cotloop.tasks import run_to_end
from cotloop.training.action_policy import ActionPolicy
from cotloop.training.dpo import Dpo
from cotloop.training.grpo import Grpo
from cotloop.training.method import Method, Step, Workshop
from cotloop.training.policy import Policy
from cotloop.training.ppo import Ppo
from cotloop.training.rollouts import TURNS
from cotloop.training.sft import Sft
from cotloop.training.shared_model import SampleJob, SharedModel, sample_shard
from cotloop.training.tally import Tally
from cotloop.training.team import Team
from cotloop.training.update import Updater

METHODS: dict[Stage, Callable[[Workshop], Method]] = {"sft": Sft, "dpo": Dpo, "grpo": Grpo, "ppo": Ppo}


@dataclass(frozen=True)
class Begin:
    stage: Stage
    first_step: int
    traces: Sequence[Trace] = ()
    mistakes: Sequence[Mistake] = ()
    run_directory: Path = Path()
    queued_positions: Mapping[str, int] = field(default_factory=dict)


def open_policy(plan: Plan, team: Team, notify: Callable[[str], None]) -> Policy:
    if picks_actions(plan.settings.model):
        return ActionPolicy(plan, team)
    from cotloop.training.text_policy import TextPolicy  # transformers and peft take seconds to import.

    return TextPolicy(plan, team, notify)


class Trainer:
    """The leader announces each call, and the other processes make the same one. They never touch the run's folder."""

    def __init__(self, plan: Plan, team: Team, note: Callable[[str], None]) -> None:
        self._plan = plan
        self._team = team
        self._note = note
        self._announce(
            "__init__", plan.model_dump_json()
        )  # As text: a plan in use holds its judge, and that a process.
        team.synchronize = lambda: None  # An earlier run of this process may have had a sharded network.
        with _explaining_memory():
            self.policy = open_policy(plan, team, note)
        self._updater = Updater(self.policy, team, plan.settings.train, note)
        self._method: Method | None = None
        self.shared_model = SharedModel(self.sample_batch) if team.size > 1 else self.policy.model
        """Samples outside a step, on every process."""

    def reset_stage(self) -> None:
        self._announce("reset_stage")
        self.policy.weights.begin_stage()

    def begin(self, order: Begin) -> Method:
        self._announce("begin", order)
        material = (order.traces, order.mistakes, order.first_step)
        workshop = Workshop(
            self._plan, self._updater, *material, self._note, order.run_directory, order.queued_positions
        )
        self._method = METHODS[order.stage](workshop)
        return self._method

    async def step(self, order: Step) -> dict[str, float]:
        assert self._method is not None
        self._announce("step", order)
        with _explaining_memory():
            tally = Tally().absorb(self._team.gathered(await self._method.step(order)))
        means, turn_count = tally.means(), tally.count(TURNS)
        return means | ({TURNS: turn_count} if turn_count else {})

    async def end_stage(self) -> None:
        self._announce("end_stage")
        await self.close()

    async def close(self) -> None:
        """Not a collective, so it is safe after a failure."""
        if method := self._method:
            self._method = None
            await method.close()

    async def sample_batch(self, jobs: Sequence[SampleJob]) -> list[Reply | Exception]:
        self._announce("sample_batch", jobs)
        return await sample_shard(self.policy.model, self._team, jobs)

    def export_state(self) -> dict[str, Tensor]:
        if self.policy.weights.is_sharded:
            self._announce("export_state")
        return self.policy.weights.export_state()

    def import_state(self, read_tensor: Callable[[str], Tensor] | None = None) -> None:
        if self.policy.weights.is_sharded:
            self._announce("import_state")
        self.policy.weights.import_state(read_tensor)

    def copy_weights(self) -> None:
        self._announce("copy_weights")
        self.policy.weights.copy_from_leader()

    def save_policy(self, directory: Path | None = None) -> None:
        if self.policy.weights.is_sharded:
            self._announce("save_policy")
            with self._team.enter_collective():
                self.policy.gather_weights()
        if directory is not None:
            self.policy.save(directory)

    def _announce(self, method_name: str, *arguments: object) -> None:
        if self._team.rank == 0:
            self._team.leaders((method_name, arguments))


@contextmanager
def _explaining_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise ModelFailure(
            "Training ran out of memory. Try train.weights=lora, a lower train.micro_tokens or a smaller model."
        ) from None


def follow(team: Team) -> None:
    """Make the calls that the leader announces, until it announces None."""

    async def make_calls() -> None:
        call: tuple[str, tuple[Any, ...]] | None
        while (call := team.leaders(None)) is not None:
            method_name, arguments = call
            if method_name == "__init__":
                trainer = Trainer(Plan.model_validate_json(*arguments), team, lambda _: None)
            elif isawaitable(result := getattr(trainer, method_name)(*arguments)):
                await result

    run_to_end(make_calls())
