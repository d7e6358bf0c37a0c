"""A local model that gathers concurrent requests into batches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from cotloop.errors import BadInput, ModelFailure
from cotloop.models.batching import RequestBatcher
from cotloop.models.local.decoding.scheduler import Decoder
from cotloop.models.local.loading import Checkpoint, load_checkpoint
from cotloop.models.local.sequence import SamplingConfig, SequenceState
from cotloop.models.types import Reply, Request
from cotloop.settings import ModelSettings
from cotloop.tasks import let_others_run

ANSWER_LINE_TOKENS = 32


class LocalModel:
    def __init__(
        self, settings: ModelSettings, notify: Callable[[str], None], checkpoint: Checkpoint | None = None
    ) -> None:
        self._name = settings.name
        self._checkpoint = checkpoint or load_checkpoint(settings)
        self.decoder = Decoder(self._checkpoint.network, pack=settings.pack, notify=notify)
        self._config = SamplingConfig(
            temperature=settings.local_temperature,
            max_free_tokens=settings.reasoning_tokens if settings.constrain else settings.output_cap,
            constrain=settings.constrain,
        )
        self._batcher = RequestBatcher(self._decode_batch)

    async def sample(self, request: Request, temperature: float | None = None) -> Reply:
        return await self._batcher.submit(request.seed, self.create_sequence(request, temperature))

    def replies(self, request: Request) -> list[Reply]:
        """For each choice, the reply that sampling would give if it came to that choice with no reasoning."""
        config = replace(self._config, max_free_tokens=0, constrain=True)
        return [self._create_checked(request, config).force_choice(choice) for choice in request.answer.choices]

    def create_sequence(self, request: Request, temperature: float | None = None) -> SequenceState:
        config = self._config if temperature is None else replace(self._config, temperature=temperature)
        if request.is_unconstrained and config.constrain:
            reasoning_token_count = config.max_free_tokens * request.answer.after_reasoning
            config = replace(config, max_free_tokens=reasoning_token_count + ANSWER_LINE_TOKENS, constrain=False)
        return self._create_checked(request, config)

    async def close(self) -> None:
        self._batcher.cancel()

    def _create_checked(self, request: Request, config: SamplingConfig) -> SequenceState:
        sequence = SequenceState(request, config, self._checkpoint.vocabulary)
        context, prompt_length = self._checkpoint.context, len(sequence.prompt)
        if context is not None and sequence.max_length > context:
            raise BadInput(
                f"A prompt of {prompt_length} tokens and a reply of up to {sequence.max_length - prompt_length} "
                f"do not fit the context window of {self._name} ({context} tokens). "
                "Lower bank.examples or model.reasoning_tokens, or use a shorter template."
            )
        return sequence

    async def _decode_batch(self, sequences: Sequence[SequenceState]) -> list[Reply | Exception]:
        """Replies that were finished before a failure are still returned, so that a run stores them."""
        failure: Exception = ModelFailure(
            f"{self._name} ran out of memory while sampling a single reply. "
            "Lower model.reasoning_tokens, set model.load_in_4bit=true, or use a smaller model."
        )
        try:
            # On this thread: a second one would start a second pool of workers, which slows both by a third.
            for _ in self.decoder.iterate_decoding(sequences):
                await let_others_run()
        except torch.OutOfMemoryError:
            pass
        except Exception as error:
            failure = error
        return [sequence.reply or failure for sequence in sequences]
