"""What `cotloop doctor` checks: whether a model samples and trains correctly on this machine, and at what cost."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

import torch
from transformers import AutoConfig

from cotloop.models.local.decoding.selection import has_slot_kernels
from cotloop.models.local.devices import choose_device, choose_dtype
from cotloop.models.local.loading import explain_loading_errors, get_base_model_id, select_model_class
from cotloop.models.local.memory import estimate_cache_bytes_per_token, get_free_memory
from cotloop.models.local.sequence import SamplingConfig, SequenceState
from cotloop.models.types import Request
from cotloop.settings import Settings
from cotloop.store.plan import Plan
from cotloop.store.planning import get_package_versions
from cotloop.tasks import run_to_end
from cotloop.training.adapters import choose_training_dtype, find_adapter_targets
from cotloop.training.method import Step
from cotloop.training.positions import draw_position
from cotloop.training.team import Team
from cotloop.training.text_policy import TextPolicy
from cotloop.training.trainer import Begin, Trainer

PACKAGES = ("cotloop", "torch", "transformers", "peft", "accelerate", "triton", "bitsandbytes")
PROMPT_COUNT, SAMPLE_COUNT, TOKEN_COUNT = 4, 4, 16
TIMED_STEPS = 2
OPTIMIZER_BYTES = 16
"""For each trained weight: a float32 copy, its gradient and two moments."""
FOUR_BIT_BYTES = 0.52
_REASONING = "This move keeps every line safe."


class Diagnosis(NamedTuple):
    name: str
    detail: str
    is_ok: bool = True


def diagnose_model(plan: Plan, notify: Callable[[str], None]) -> Iterator[Diagnosis]:
    """Yield each result as it is known. Memory comes before loading, so it is shown for a model that does not fit."""
    model = choose_training_dtype(plan.settings.model)
    device = choose_device(model.device)
    dtype = choose_dtype(model.dtype, device)
    yield Diagnosis("Device", _describe_device(device, dtype))
    yield Diagnosis("Versions", ", ".join(" ".join(pair) for pair in get_package_versions(PACKAGES).items()))
    yield from _estimate_memory(plan.settings, device, dtype)
    trainer = Trainer(plan, Team(), notify)
    policy = trainer.policy
    assert isinstance(policy, TextPolicy)
    yield _check_template(policy)
    yield _describe_decoder(policy, device)
    yield _time_sampling(policy)
    yield _time_training(trainer, device)


def _format_bytes(byte_count: float) -> str:
    return f"{byte_count / 1e9:.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:.0f} MB"


def _describe_device(device: torch.device, dtype: torch.dtype) -> str:
    details = [str(device), str(dtype).removeprefix("torch.")]
    if (free_bytes := get_free_memory(device)) is not None:
        details += [torch.cuda.get_device_name(device), f"{_format_bytes(free_bytes)} free"]
    elif device.type == "cpu":
        details.append(f"{torch.get_num_threads()} threads")
    return ", ".join(details)


def _estimate_memory(settings: Settings, device: torch.device, dtype: torch.dtype) -> Iterator[Diagnosis]:
    model, train = settings.model, settings.train
    with explain_loading_errors(model), torch.device("meta"):
        config = AutoConfig.from_pretrained(
            get_base_model_id(model.model_id), trust_remote_code=model.trust_remote_code
        )
        network = select_model_class(config).from_config(config, trust_remote_code=model.trust_remote_code)
    weight_count = network.num_parameters()
    yield Diagnosis("Model", f"{model.model_id}: {config.model_type}, {weight_count / 1e6:,.0f} million weights")
    shapes = [network.get_submodule(name).weight.shape for name in find_adapter_targets(network)]
    quantized_count = sum(shape.numel() for shape in shapes) * model.load_in_4bit
    weight_bytes = (weight_count - quantized_count) * dtype.itemsize + quantized_count * FOUR_BIT_BYTES
    trained_count = weight_count if train.weights == "all" else train.rank * sum(map(sum, shapes))
    optimizer_bytes = trained_count * (OPTIMIZER_BYTES + dtype.itemsize)
    # A backward pass keeps about two values for each input and output of a linear layer.
    text_config = config.get_text_config(decoder=True)
    kept_values = 2 * sum(map(sum, shapes))
    if train.checkpointing:
        kept_values = (
            kept_values / text_config.num_hidden_layers + text_config.num_hidden_layers * text_config.hidden_size
        )
    activation_bytes = train.micro_tokens * kept_values * dtype.itemsize
    total_bytes, free_bytes = weight_bytes + optimizer_bytes + activation_bytes, get_free_memory(device)
    yield Diagnosis(
        "Memory",
        f"about {_format_bytes(total_bytes)} to train: weights {_format_bytes(weight_bytes)}, optimizer "
        f"{_format_bytes(optimizer_bytes)}, activations {_format_bytes(activation_bytes)}. Sampling needs "
        f"{_format_bytes(1000 * estimate_cache_bytes_per_token(config, dtype))} for every 1,000 cached tokens",
        free_bytes is None or weight_bytes + optimizer_bytes < free_bytes,
    )


def _check_template(policy: TextPolicy) -> Diagnosis:
    """Compare training rows, with and without reasoning, with the template's rendering of the same conversations."""
    vocabulary, chat_format = policy.vocabulary, policy.vocabulary.chat_format
    if not vocabulary.tokenizer.chat_template:
        return Diagnosis("Template", "none; prompts are plain text")
    for reasoning in ("", _REASONING):
        thinking = reasoning * chat_format.is_thinking
        answer = f"{'' if thinking else reasoning}\nMove: b2".lstrip()
        row = vocabulary.row("Play.", reasoning, "Move:", "b2")
        rendered = chat_format.render_conversation("Play.", answer, thinking)
        actual = vocabulary.tokenizer.decode([*row.tokens, row.picks[-1].token])
        expected = vocabulary.tokenizer.decode(vocabulary.tokenizer.encode(rendered, add_special_tokens=False))
        if not expected.startswith(actual):
            detail = f"does not round-trip: a training row ends {actual[-80:]!r}, and the template {expected[-80:]!r}"
            return Diagnosis("Template", detail, is_ok=False)
    location = "in the thinking block" if chat_format.is_thinking else "before the answer, with no thinking block"
    return Diagnosis("Template", f"round-trips; reasoning goes {location}")


def _describe_decoder(policy: TextPolicy, device: torch.device) -> Diagnosis:
    backend, *fallbacks = policy.model.decoder.backends
    detail = backend.description
    if fallbacks and backend.max_length < float("inf"):
        detail += f"; {fallbacks[-1].description} past {backend.max_length:,} tokens"
    if device.type == "cuda" and not has_slot_kernels(device):
        detail += "; install triton for the faster slot cache"
    return Diagnosis("Decoder", detail)


def _time_sampling(policy: TextPolicy) -> Diagnosis:
    plan, rng = policy.plan, Random(0)
    config = SamplingConfig(temperature=1.0, max_free_tokens=TOKEN_COUNT, constrain=False)
    for _ in ("warm-up", "timed"):
        states = [draw_position(plan, rng) for _ in range(PROMPT_COUNT)]
        requests = [Request(policy.prompter.prompt(state), policy.prompter.answer(state), 0) for state in states]
        sequences = [
            SequenceState(replace(request, seed=rng.getrandbits(48)), config, policy.vocabulary)
            for request in requests * SAMPLE_COUNT
        ]
        start = time.perf_counter()
        policy.model.decoder.decode(sequences)
        seconds = time.perf_counter() - start
    return Diagnosis("Sampling", f"{seconds:.2f} s for {len(sequences)} replies of up to {TOKEN_COUNT} tokens")


def _time_training(trainer: Trainer, device: torch.device) -> Diagnosis:
    method = trainer.begin(Begin("sft", 0))
    run_to_end(trainer.step(Step(0, method.learning_rate * trainer.policy.rate_scale)))
    start = time.perf_counter()
    for number in range(1, 1 + TIMED_STEPS):
        run_to_end(trainer.step(Step(number, method.learning_rate * trainer.policy.rate_scale)))
    seconds, batch_size = (time.perf_counter() - start) / TIMED_STEPS, trainer.policy.plan.settings.train.sft.batch
    peak = f"; peak memory {_format_bytes(torch.cuda.max_memory_allocated(device))}" if device.type == "cuda" else ""
    return Diagnosis("Training", f"{seconds:.2f} s for an SFT step on {batch_size} positions{peak}")
