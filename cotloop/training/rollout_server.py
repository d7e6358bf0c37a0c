"""Rollouts from vLLM servers: each version of the adapter is written to disk, loaded by name, and sampled."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from uuid import uuid4

import torch

from cotloop.errors import RolloutServerFailure
from cotloop.models.local.sequence import SequenceState
from cotloop.models.types import Pick, Reply, Request, Row
from cotloop.seeds import keyed_seed
from cotloop.tasks import together
from cotloop.training.team import Team
from cotloop.training.text_policy import TextPolicy
from cotloop.training.vllm_client import VllmClient

ADAPTER_DIRECTORY = "rollout-adapters"
CHECK_TOKEN_COUNT = 32
MAX_CHECK_MISMATCH = 0.3
"""In nats for each token. Rounding differences between two implementations of one model are far smaller."""


class AdapterSampler:
    """Samples one version of the adapter, under the same stopping rules and constraints as in-process sampling."""

    def __init__(self, name: str, clients: Sequence[VllmClient], policy: TextPolicy) -> None:
        self.name, self._clients, self._policy = name, clients, policy
        self.log_probs: dict[Row, list[float]] = {}
        """The server's log-probability of each sampled token."""

    async def sample(self, request: Request, temperature: float | None = None) -> Reply:
        sequence, log_probs = self._policy.model.create_sequence(request, temperature), list[float]()
        # One prompt always goes to one server, whose prefix cache then holds it.
        client = self._clients[keyed_seed(request.prompt.text) % len(self._clients)]
        while sequence.reply is None:
            seed = keyed_seed(request.seed, len(log_probs))
            options = {"temperature": sequence.temperature, "seed": seed, **self._get_limits(sequence)}
            tokens, values = await client.complete_tokens(self.name, sequence.tokens, **options)
            if (allowed := sequence.get_allowed_tokens()) and tokens[0] not in allowed:
                raise client.build_error("ignored allowed_token_ids")
            log_probs += values[: sequence.accept_tokens(tokens)]
        assert sequence.reply.row is not None
        self.log_probs[sequence.reply.row] = log_probs
        return sequence.reply

    def _get_limits(self, sequence: SequenceState) -> dict[str, object]:
        if allowed := sequence.get_allowed_tokens():
            return {"max_tokens": 1, "allowed_token_ids": list(allowed)}
        # The server also stops at a label inside a thinking block. The sequence then goes on in another request.
        return {
            "max_tokens": sequence.remaining_free_tokens,
            "stop": [sequence.answer_label] if sequence.answer_label else [],
            "stop_token_ids": sorted(self._policy.vocabulary.end_tokens),
        }


class RolloutServers:
    """Every method is a collective. The leader publishes adapters, and each process sends its own requests."""

    def __init__(self, policy: TextPolicy, team: Team, run_directory: Path) -> None:
        settings = policy.plan.settings
        self._policy, self._team = policy, team
        self._clients = [VllmClient(url, settings.retry) for url in settings.train.rl.servers]
        self._directory = run_directory.resolve() / ADAPTER_DIRECTORY
        # vLLM caches prefixes by adapter name, so a name is never reused, even for a step repeated after a resume.
        self._name_prefix = team.leaders(f"cotloop-{uuid4().hex[:8]}")
        self._version = 0
        self._loaded_name: str | None = None

    async def publish_adapter(self) -> AdapterSampler:
        """Replace the previous version, which no process may still be sampling, with the policy's current weights."""
        name, self._version = f"{self._name_prefix}-v{self._version}", self._version + 1
        self._team.gathered(None)
        if self._team.rank == 0:
            await self._unload_adapter()
            (self._directory / name).mkdir(parents=True)
            self._policy.save(self._directory / name)
            self._loaded_name = name
            await together(client.load_adapter(name, self._directory / name) for client in self._clients)
            if self._version == 1:
                await together(self._check_server(client, name) for client in self._clients)
        return AdapterSampler(self._team.leaders(name), self._clients, self._policy)

    async def close(self) -> None:
        if self._team.rank == 0:
            with suppress(RolloutServerFailure):
                await self._unload_adapter()
        for client in self._clients:
            await client.close()

    async def _unload_adapter(self) -> None:
        try:
            if name := self._loaded_name:
                self._loaded_name = None
                await together(client.unload_adapter(name) for client in self._clients)
        finally:
            shutil.rmtree(self._directory, ignore_errors=True)

    async def _check_server(self, client: VllmClient, name: str) -> None:
        """Refuse a server whose log-probabilities would make the importance correction wrong."""
        policy = self._policy
        prompt = policy.vocabulary.prompt(policy.prompter.prompt(policy.plan.game.start()).text)
        _, [forced_log_prob] = await client.complete_tokens(
            name, prompt, max_tokens=1, temperature=1, allowed_token_ids=[prompt[0]]
        )
        if abs(forced_log_prob) > 1e-3:
            raise client.build_error(
                "reports log-probabilities from before the temperature and the "
                "constraint. Start it with --logprobs-mode processed_logprobs"
            )
        options = {"max_tokens": CHECK_TOKEN_COUNT, "temperature": 1, "seed": 0, "ignore_eos": True}
        tokens, actual = await client.complete_tokens(name, prompt, **options)
        mismatch = float("inf")
        if max(tokens) < policy.vocabulary_size:
            picks = tuple(Pick(context, token) for context, token in enumerate(tokens, len(prompt)))
            with torch.no_grad():
                expected = policy.score([Row((*prompt, *tokens[:-1]), len(prompt), picks)], 1.0).log_probs.tolist()
            mismatch = fmean(abs(first - second) for first, second in zip(actual, expected, strict=True))
        if mismatch > MAX_CHECK_MISMATCH:
            raise client.build_error(
                f"does not serve the base of {policy.plan.settings.model.name}: "
                f"its log-probabilities differ by {mismatch:.2f} for each token, and the limit is {MAX_CHECK_MISMATCH}"
            )
