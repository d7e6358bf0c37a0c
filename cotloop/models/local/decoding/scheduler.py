"""The one scheduler for every device: it admits sequences, advances them, and recovers from running out of memory."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import torch
from transformers import PreTrainedModel

from cotloop.models.local.decoding.backend import Backend, BatchLimits
from cotloop.models.local.decoding.generate_backend import GenerateBackend
from cotloop.models.local.decoding.selection import select_backends
from cotloop.models.local.packing import Packing
from cotloop.models.local.prepacking import is_sharded, prepack
from cotloop.models.local.sequence import SequenceState

INITIAL_LIMITS = BatchLimits(max_sequences=512, memory_fraction=0.8)
"""Past 512 sequences a step is bound by arithmetic, so a larger batch samples no faster."""


class Decoder:
    def __init__(
        self, network: PreTrainedModel, *, pack: bool = True, notify: Callable[[str], None] = lambda _: None
    ) -> None:
        prepack(network)
        self.packing = Packing(network, is_enabled=pack)
        self.backends = select_backends(network, self.packing, notify)
        self._notify, self._is_sharded = notify, is_sharded(network)
        self._limits = INITIAL_LIMITS
        self._is_fallback_reported = not pack

    def decode(self, sequences: Sequence[SequenceState]) -> None:
        for _ in self.iterate_decoding(sequences):
            pass

    @torch.inference_mode()
    def iterate_decoding(self, sequences: Sequence[SequenceState]) -> Iterator[None]:
        """Give every sequence its reply, yielding between steps so that the caller can run other tasks."""
        remaining = sorted((sequence for sequence in sequences if not sequence.reply), key=lambda each: each.prompt)
        for backend in self.backends:
            selected = [sequence for sequence in remaining if sequence.max_length <= backend.max_length]
            remaining = [sequence for sequence in remaining if sequence.max_length > backend.max_length]
            if selected and isinstance(backend, GenerateBackend):
                self._report_fallback()
                selected.sort(key=lambda sequence: len(sequence.tokens))
            while selected := [sequence for sequence in selected if not sequence.reply]:
                yield from self._run_backend(backend, selected)

    def _run_backend(self, backend: Backend, sequences: Sequence[SequenceState]) -> Iterator[None]:
        """Return early, with lower limits, if memory runs out. Sequences keep the tokens that they have."""
        waiting, running = deque(sequences), list[SequenceState]()
        try:
            backend.open(sequences, self._limits)
            while waiting or running:
                while waiting and len(running) < self._limits.max_sequences and backend.admit(waiting[0], running):
                    running.append(waiting.popleft())
                advanced_count = backend.advance(running)
                waiting.extendleft(reversed(running[advanced_count:]))
                advanced, running = running[:advanced_count], []
                for sequence in advanced:
                    (backend.release if sequence.reply else running.append)(sequence)
                yield
        except torch.OutOfMemoryError:
            # The other processes would go on waiting for a sharded pass that failed here.
            if self._limits.max_sequences == 1 or self._is_sharded:
                raise
            batch_size = min(len(running or waiting), self._limits.max_sequences)
            self._limits = BatchLimits(max(1, batch_size // 2), self._limits.memory_fraction * 3 / 4)
            self._notify(f"Out of memory while sampling; continuing with batches of {self._limits.max_sequences}.")
        finally:
            backend.close()

    def _report_fallback(self) -> None:
        if self._is_fallback_reported:
            return
        self._is_fallback_reported = True
        cause = "This architecture is"
        if len(self.backends) > 1:
            cause = f"Sequences that can exceed {self.backends[0].max_length} tokens are"
        self._notify(f"{cause} sampled with transformers' generate, which shares no prefixes and is slower.")
