"""The parts of vLLM's HTTP protocol that rollouts use: token completions, and loading adapters at run time."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx2
from pydantic import BaseModel, Field, ValidationError
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from cotloop.errors import RolloutServerFailure
from cotloop.settings import RetrySettings
from cotloop.text import summarize_error

POOL_COUNT, POOL_SIZE = 16, 32
"""A pool scans all its connections for each request, so 512 connections are kept in several."""
MAX_ATTEMPTS = 5
CONNECT_SECONDS = 10
MAX_DETAIL_LENGTH = 400
NEUTRAL_SAMPLING = {"top_p": 1, "repetition_penalty": 1} | dict.fromkeys(
    ("top_k", "min_p", "presence_penalty", "frequency_penalty"), 0
)
"""vLLM would otherwise take these from the model's generation_config.json."""


class _LogProbs(BaseModel):
    token_logprobs: list[float]


class _Choice(BaseModel):
    token_ids: list[int] = Field(min_length=1)
    logprobs: _LogProbs


class _Completion(BaseModel):
    choices: tuple[_Choice]


class VllmClient:
    """Sends no credentials, since the URL may come from someone else's settings file."""

    def __init__(self, base_url: str, retry: RetrySettings) -> None:
        self._base_url, self._retry = base_url, retry
        options: dict[str, Any] = {"verify": httpx2.create_ssl_context(), "trust_env": False}
        timeout = httpx2.Timeout(retry.deadline, connect=CONNECT_SECONDS)
        self._pools = [httpx2.AsyncClient(base_url=base_url, timeout=timeout, **options) for _ in range(POOL_COUNT)]
        self._free_connections: asyncio.LifoQueue[httpx2.AsyncClient] = asyncio.LifoQueue()
        for pool in self._pools * POOL_SIZE:
            self._free_connections.put_nowait(pool)

    def build_error(self, problem: str) -> RolloutServerFailure:
        return RolloutServerFailure(f"The rollout server {self._base_url} {problem}.")

    async def load_adapter(self, name: str, directory: Path) -> None:
        body = {"lora_name": name, "lora_path": str(directory), "load_inplace": True}
        response = await self._post("/load_lora_adapter", body)
        if response.status_code == httpx2.codes.NOT_FOUND:
            raise self.build_error(
                "did not load the adapter. It must run with --enable-lora and VLLM_ALLOW_RUNTIME_LORA_UPDATING=1, "
                f"and be able to read {directory}"
            )
        self._check_status(response)

    async def unload_adapter(self, name: str) -> None:
        """A server that has restarted no longer has the adapter, which is not an error."""
        await self._post("/unload_lora_adapter", {"lora_name": name})

    async def complete_tokens(
        self, adapter: str, tokens: Sequence[int], **options: Any
    ) -> tuple[list[int], list[float]]:
        """Return the sampled tokens, including one that ended the reply, and the log-probability of each."""
        body = {"model": adapter, "prompt": list(tokens), "logprobs": 0, "return_token_ids": True}
        self._check_status(response := await self._post("/completions", body | NEUTRAL_SAMPLING | options))
        try:
            [choice] = _Completion.model_validate_json(response.content).choices
        except ValidationError as error:
            raise self.build_error("returned no token ids with log-probabilities") from error
        if len(choice.token_ids) != len(choice.logprobs.token_logprobs):
            raise self.build_error("returned different numbers of tokens and log-probabilities")
        return choice.token_ids, choice.logprobs.token_logprobs

    async def close(self) -> None:
        for pool in self._pools:
            await pool.aclose()

    def _check_status(self, response: httpx2.Response) -> None:
        if not response.is_success:
            raise self.build_error(f"answered HTTP {response.status_code}: {response.text[:MAX_DETAIL_LENGTH]}")

    async def _post(self, path: str, body: dict[str, Any]) -> httpx2.Response:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type((httpx2.NetworkError, httpx2.RemoteProtocolError, httpx2.ConnectTimeout)),
            wait=wait_exponential(self._retry.first_wait, self._retry.max_wait),
            stop=stop_after_attempt(MAX_ATTEMPTS),
            reraise=True,
        )
        pool = await self._free_connections.get()
        try:
            return await retrying(pool.post, path, json=body)
        except httpx2.HTTPError as error:
            raise self.build_error(f"is unreachable: {summarize_error(error).rstrip('.')}") from None
        finally:
            self._free_connections.put_nowait(pool)
