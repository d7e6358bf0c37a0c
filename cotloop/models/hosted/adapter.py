"""What differs between the three APIs."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from os import environ
from types import ModuleType
from typing import Any, ClassVar

import httpx2

from cotloop.errors import BadInput
from cotloop.models.types import Prompt, Reply, Usage
from cotloop.settings import ModelSettings

CONNECT_SECONDS = 10
POOL_SIZE = 32
"""A connection pool looks at each of its connections for each request, so a thousand are kept in several."""
MAX_UNSTREAMED_TOKENS = 1024
"""Under a higher output cap, replies are streamed."""
Event = dict[str, Any]


class Adapter(ABC):
    sdk: ModuleType
    path: ClassVar[str]
    key_required: ClassVar[bool] = True
    stream_options: ClassVar[dict[str, Any]] = {"stream": True}
    client: Any

    def __init__(self, settings: ModelSettings, key_variable: str | None) -> None:
        self.settings = settings
        self.output_cap = settings.output_cap
        self.is_streaming = self.output_cap > MAX_UNSTREAMED_TOKENS
        self.key = environ.get(key_variable or "", "").strip()
        if (self.key_required or settings.api_key_env) and not self.key:
            raise BadInput(f"{settings.name} needs a key. Set {key_variable} in the environment.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise BadInput(f"{key_variable} holds characters that no key has. Copy it again.")
        self._trust = httpx2.create_ssl_context()
        self._in_flight: dict[Any, int] = {}

    def client_options(self) -> dict[str, Any]:
        return {
            # The SDK refuses an empty key, and would fall back on OPENAI_API_KEY for a missing one.
            "api_key": self.key or "unused",
            "max_retries": 0,
            # Each attempt has a deadline of its own; this one would bound only silence.
            "timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS),
            "http_client": self.new_pool(),
        }

    def new_pool(self) -> Any:
        # A redirect could carry the key to another host.
        return self.sdk.DefaultAsyncHttpxClient(follow_redirects=False, verify=self._trust)

    async def close(self) -> None:
        for client in {self.client, *self._in_flight}:
            await client.close()

    @asynccontextmanager
    async def open_response(self, prompt: Prompt) -> AsyncIterator[httpx2.Response]:
        """Yield the response with its body unread."""
        clients = self._in_flight
        client = next((each for each, load in clients.items() if load < POOL_SIZE), None)
        client = client or (self.client.with_options(http_client=self.new_pool()) if clients else self.client)
        clients[client] = clients.get(client, 0) + 1
        body = self.body(prompt) | (self.stream_options if self.is_streaming else {})
        try:
            # The SDK's typed methods send the same request, but walking their types costs more than the whole loop.
            response = await client.post(self.path, body=body, cast_to=httpx2.Response, stream=True)
            async with aclosing(response):
                yield response
        finally:
            clients[client] -= 1

    @abstractmethod
    def assemble_events(self, events: Sequence[Event]) -> dict[str, Any]:
        """Return the body that the reply would have had if it were not streamed. Raises as `parse` does."""

    @abstractmethod
    def body(self, prompt: Prompt) -> dict[str, Any]: ...

    @abstractmethod
    def parse(self, body: dict[str, Any]) -> Reply:
        """Raises LookupError, TypeError, AttributeError or ValueError if the body holds no reply."""

    @abstractmethod
    def usage(self, counts: dict[str, Any]) -> Usage:
        """From the body's `usage` table."""


def present(**options: Any) -> dict[str, Any]:
    """Without the unset ones, which an SDK would send as null."""
    return {name: value for name, value in options.items() if value is not None}


def count(table: dict[str, Any], *path: str) -> int:
    """A token count that servers may leave out or send as null."""
    *inner, name = path
    for step in inner:
        table = table.get(step) or {}
    return max(0, int(table.get(name) or 0))
