"""Timed training steps in cotloop and in TRL, on the same batches. The CPU and GPU benchmarks share them."""

import sys
import time
from functools import partial
from itertools import pairwise
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch

from cotloop.models.local.devices import choose_device, choose_dtype
from cotloop.models.local.sequence import SamplingConfig, SequenceState
from cotloop.models.types import Answer, Request
from cotloop.prompting.templates import answer_text
from cotloop.store.planning import make_plan
from cotloop.training.defaults import training_settings
from cotloop.training.method import Step
from cotloop.training.policy import Worked
from cotloop.training.positions import draw_position
from cotloop.training.rollouts import Attempt
from cotloop.training.sft import sft_lessons, sft_loss
from cotloop.training.tally import Tally
from cotloop.training.team import Team
from cotloop.training.trainer import Begin, Trainer

LEARNING_RATE = 1e-4
WARM_UP_TOKENS = 32


class Workload(NamedTuple):
    method: str
    prompt_count: int
    sample_count: int = 1
    token_count: int = 0
    step_count: int = 1
    """Timed steps, after one warm-up step whose replies have at most `WARM_UP_TOKENS` tokens."""


def build_plan(settings: dict, workload: Workload):
    fixed = {"train.stages": "grpo", "model.constrain": False, "prompt.reasoning": workload.method == "grpo"}
    return make_plan(training_settings(settings | fixed))


def draw_batches(plan, workload: Workload) -> list:
    rng = Random(0)
    return [[draw_position(plan, rng) for _ in range(workload.prompt_count)] for _ in range(1 + workload.step_count)]


def read_clock() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def compute_reward(text: str) -> float:
    """Arbitrary, so that no group is tied: cotloop would skip it, and TRL would not."""
    return Random(text).random()


class CotloopSide:
    def __init__(self, settings: dict) -> None:
        self._settings, self._rng = settings, Random(0)
        self.trainer = Trainer(build_plan(settings, Workload("grpo", 0)), Team(), partial(print, file=sys.stderr))
        self._grpo = self.trainer.begin(Begin("grpo", 0))
        self.checkpoint = self.trainer.policy._checkpoint
        self.checkpoint.vocabulary.end_tokens = frozenset()  # Both sides write every token.

    def sample_groups(self, states, sample_count: int, token_count: int) -> list[list[SequenceState]]:
        policy, config = self.trainer.policy, SamplingConfig(1.0, token_count, constrain=False)

        def create_sequence(prompt) -> SequenceState:
            request = Request(prompt, Answer("", ()), self._rng.getrandbits(48))
            return SequenceState(request, config, self.checkpoint.vocabulary)

        groups = [list(map(create_sequence, [policy.prompter.prompt(state)] * sample_count)) for state in states]
        policy.model.decoder.decode([sequence for group in groups for sequence in group])
        assert all(len(sequence.reply.row.picks) == token_count for group in groups for sequence in group)
        return groups

    def time_steps(self, workload: Workload) -> list[float]:
        plan, policy, ends = build_plan(self._settings, workload), self.trainer.policy, []
        for index, states in enumerate(draw_batches(plan, workload)):
            if workload.method == "sft":
                rows = [[policy.row(Worked(state, plan.judge(state).correct_moves[0]))] for state in states]
                self.trainer._updater.update(sft_lessons(rows), sft_loss, 1.0, LEARNING_RATE)
            else:
                token_count = workload.token_count if index else min(workload.token_count, WARM_UP_TOKENS)
                groups = [
                    [Attempt((each.reply.row,), compute_reward(each.reply.text)) for each in group]
                    for group in self.sample_groups(states, workload.sample_count, token_count)
                ]
                self._grpo.learn(self._grpo.lessons(groups, Tally()), Step(index, LEARNING_RATE), {})
            ends.append(read_clock())
        return [later - earlier for earlier, later in pairwise(ends)]


def time_trl_steps(settings: dict, workload: Workload, micro_batch_size: int, **options) -> list[float]:
    """`options` go to TRL's configuration."""
    import trl
    from datasets import Dataset
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, TrainerCallback

    plan, ends = build_plan(settings, workload), []

    class StepClock(TrainerCallback):
        def on_step_begin(self, *_, **__) -> None:
            if workload.method == "grpo":
                token_count = workload.token_count if ends else min(workload.token_count, WARM_UP_TOKENS)
                lengths = {"min_new_tokens": token_count, "max_new_tokens": token_count}
                trainer.generation_config.update(**lengths)
                trainer.generation_kwargs.update(lengths)

        def on_step_end(self, *_, **__) -> None:
            ends.append(read_clock())

    def compute_rewards(completions, completion_ids, **_) -> list[float]:
        assert not ends or sum(map(len, completion_ids)) >= 0.98 * len(completion_ids) * workload.token_count
        return [compute_reward(completion[0]["content"]) for completion in completions]

    states, rank = [state for batch in draw_batches(plan, workload) for state in batch], plan.settings.train.rank
    data = {"prompt": [[{"role": "user", "content": plan.prompter().prompt(state).text}] for state in states]}
    device = choose_device("auto")
    with TemporaryDirectory() as output_directory:
        options = {
            "output_dir": output_directory,
            "bf16": False,
            "use_cpu": device.type == "cpu",
            "activation_checkpointing": False,
            "per_device_train_batch_size": micro_batch_size,
            "gradient_accumulation_steps": workload.prompt_count * workload.sample_count // micro_batch_size,
            "max_steps": 1 + workload.step_count,
            "learning_rate": LEARNING_RATE,
            "save_strategy": "no",
            "report_to": "none",
            "disable_tqdm": True,
        } | options
        if workload.method == "sft":
            answers = [answer_text("", plan.judge(state).correct_moves[0]) for state in states]
            data["completion"] = [[{"role": "assistant", "content": answer}] for answer in answers]
            create_trainer = partial(trl.SFTTrainer, args=trl.SFTConfig(**options))
        else:
            sizes = {"max_completion_length": workload.token_count, "num_generations": workload.sample_count}
            config = trl.GRPOConfig(**options, **sizes, beta=0.0)
            create_trainer = partial(trl.GRPOTrainer, args=config, reward_funcs=compute_rewards)
        adapter = LoraConfig(task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        # With the adapter in the model's own precision and no autocast, which is quicker than TRL's default.
        network = AutoModelForCausalLM.from_pretrained(
            plan.settings.model.model_id, dtype=choose_dtype("auto", device), device_map=device
        )
        network = get_peft_model(network, adapter, autocast_adapter_dtype=False)
        trainer = create_trainer(network, train_dataset=Dataset.from_dict(data), callbacks=[StepClock()])
        trainer.train()
    return [later - earlier for earlier, later in pairwise(ends)]
