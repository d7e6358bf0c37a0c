"""The fallback for any architecture: transformers' `generate` keeps the cache, and the sequences choose every token."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList, PreTrainedModel

from cotloop.models.local.decoding.backend import Backend, BatchLimits
from cotloop.models.local.decoding.token_sampler import TokenSampler
from cotloop.models.local.memory import estimate_cache_bytes_per_token, get_free_memory
from cotloop.models.local.packing import Packing, get_decoder_start_token, get_rope_switch_length, logits_match, padded
from cotloop.models.local.sequence import SequenceState

CPU_MAX_SEQUENCES, CPU_MAX_ENCODED_SEQUENCES = 16, 64
MEMORY_PER_CACHE_BYTE = 3
"""`generate` copies the cache as it grows, and computes every prompt's activations at once."""


class _StopGeneration(Exception):
    """Ends `generate` from a logits processor, which spares it a stopping criterion on the device."""


class GenerateBackend(Backend):
    description = "transformers' generate"

    def __init__(self, network: PreTrainedModel, packing: Packing) -> None:
        self._network, self._packing = network, packing
        self._has_encoder = network.config.is_encoder_decoder
        self._max_sequences = CPU_MAX_ENCODED_SEQUENCES if self._has_encoder else CPU_MAX_SEQUENCES

    def open(self, sequences: Sequence[SequenceState], limits: BatchLimits) -> None:
        if (free_bytes := get_free_memory(self._network.device)) is not None:
            token_bytes = estimate_cache_bytes_per_token(self._network.config, self._network.dtype)
            sequence_bytes = MEMORY_PER_CACHE_BYTE * token_bytes * max(sequence.max_length for sequence in sequences)
            self._max_sequences = int(free_bytes * limits.memory_fraction / sequence_bytes)

    def admit(self, sequence: SequenceState, running: Sequence[SequenceState]) -> bool:
        if not running:
            return True
        is_same_length = len(sequence.tokens) == len(running[0].tokens)
        return len(running) < self._max_sequences and (is_same_length or self._supports_padding)

    def advance(self, running: Sequence[SequenceState]) -> int:
        def choose_tokens(step: int, logits: Tensor) -> list[int]:
            rows: Sequence[int] = range(len(running))
            lengths = [len(prompt) + step for prompt in prompts]
            # Reasoning can end without adding a token, and the answer is then sampled from the same logits.
            while rows := [row for row in rows if not running[row].reply and len(running[row].tokens) == lengths[row]]:
                sampler = TokenSampler([running[row] for row in rows], rows, logits.device)
                sampler.commit([sampler.sample(logits)])
            if all(sequence.reply for sequence in running):
                raise _StopGeneration
            return [0 if each.reply else each.tokens[length] for each, length in zip(running, lengths, strict=True)]

        prompts = [sequence.prompt if self._has_encoder else tuple(sequence.tokens) for sequence in running]
        step_count = max(each.max_length - len(prompt) for each, prompt in zip(running, prompts, strict=True)) + 1
        self._generate(prompts, step_count, choose_tokens)
        return len(running)

    @cached_property
    def _supports_padding(self) -> bool:
        """Some causal architectures mishandle left padding, so a padded prompt is compared with the prompt alone."""
        if self._has_encoder or get_rope_switch_length(self._network) is not None:
            return bool(self._has_encoder)
        recorded: list[Tensor] = []

        def record_logits(_: int, logits: Tensor) -> list[int]:
            recorded.append(logits[0].clone())
            return [14] * len(logits)

        for prompts in ([(11, 12, 13)], [(11, 12, 13), tuple(range(21, 32))]):
            self._generate(prompts, 2, record_logits)
        return logits_match(torch.stack(recorded[2:]), torch.stack(recorded[:2]), self._network.dtype)

    def _generate(
        self, prompts: Sequence[Sequence[int]], step_count: int, choose_tokens: Callable[[int, Tensor], list[int]]
    ) -> None:
        self._packing.switch(packed=False)
        inputs = padded(prompts, self._network.device, pad_left=not self._has_encoder)
        # A decoder's start token stands for the last token of the prompt.
        start_length = 1 if self._has_encoder else inputs["input_ids"].shape[1]

        def force_tokens(input_ids: Tensor, logits: Tensor) -> Tensor:
            tokens = torch.tensor(choose_tokens(input_ids.shape[1] - start_length, logits), device=logits.device)
            return torch.zeros_like(logits).scatter_(1, tokens[:, None], 1.0)

        generate: Any = self._network.generate
        # The checkpoint's sampling defaults would change the logits, but must still be saved with it.
        saved_config, self._network.generation_config = self._network.generation_config, GenerationConfig()
        try:
            with suppress(_StopGeneration):
                generate(
                    **inputs,
                    decoder_start_token_id=get_decoder_start_token(self._network) if self._has_encoder else None,
                    max_new_tokens=step_count,
                    do_sample=False,
                    pad_token_id=0,
                    logits_processor=LogitsProcessorList([force_tokens]),
                )
        finally:
            self._network.generation_config = saved_config
