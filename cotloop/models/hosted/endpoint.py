"""One attempt at a hosted model: it ends in a reply, or raises a `Fault`."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import httpx2

from cotloop.models.hosted.adapter import Adapter
from cotloop.models.hosted.billing import read_reported_cost
from cotloop.models.hosted.faults import Fault, status_fault
from cotloop.models.hosted.inactivity import InactivityMonitor
from cotloop.models.types import Prompt, Reply
from cotloop.settings import ModelSettings

_ADAPTERS = {
    "openai": "responses:ResponsesAdapter",
    "anthropic": "messages:MessagesAdapter",
    "compatible": "chat:ChatAdapter",
}
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError)
MIN_OUTPUT_CAP = 256
LITELLM_HEADER = "x-litellm-call-id"
SHORTEST_SECRET = 8
"""A shorter key is a placeholder such as "x", and masking it would garble every reply."""


class Endpoint:
    def __init__(
        self, model: ModelSettings, key_variable: str | None, timeout: float, notify: Callable[[str], None]
    ) -> None:
        self._model, self._key_variable, self._notify = model, key_variable, notify
        self._adapter: Adapter = resolve_name(f"{__package__}.{_ADAPTERS[model.provider]}")(model, key_variable)
        self._monitor = InactivityMonitor(timeout)
        self.has_answered = False

    @property
    def is_streaming(self) -> bool:
        return self._adapter.is_streaming

    async def close(self) -> None:
        await self._adapter.close()

    async def send_prompt(self, prompt: Prompt, max_seconds: float) -> Reply:
        adapter, began = self._adapter, time.monotonic()
        output_cap, is_streaming = adapter.output_cap, adapter.is_streaming
        try:
            async with self._monitor.watch_attempt(max_seconds) as attempt, adapter.open_response(prompt) as response:
                if _is_event_stream(response):
                    attempt.stream = response
                    body = await self._read_stream(response)
                else:
                    body = _decode_body(await response.aread())
        except TimeoutError:
            raise Fault(f"no reply within {time.monotonic() - began:.3g} s", maybe_billed=True) from None
        except adapter.sdk.APIStatusError as error:
            self.has_answered = True
            fault = status_fault(error.status_code, error.body, error.response.headers, self._key_variable)
            self._adjust_options(fault, output_cap, was_streaming=is_streaming)
            raise fault from None
        except (adapter.sdk.APIConnectionError, httpx2.RequestError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol):
                raise Fault(f"cannot connect to {error.request.url.netloc.decode()}", wrong_address=True) from None
            raise Fault("the connection dropped", maybe_billed=True) from None
        reply = self._parse_reply(body, response)
        self.has_answered = True
        if attempt.stream is not None and reply.cost_usd is None and LITELLM_HEADER in response.headers:
            adapter.is_streaming = False  # This gateway sends its cost as a header, so only for a whole reply.
        return replace(reply, text=self.mask_key(reply.text), thinking=self.mask_key(reply.thinking))

    def _adjust_options(self, fault: Fault, output_cap: int, *, was_streaming: bool) -> None:
        """If the server rejected an option that the user did not set, change it and make `fault` one to retry."""
        if fault.rejected_option == "stream" and was_streaming:
            self._adapter.is_streaming = fault.fatal = False
        elif fault.rejected_option == "cap" and self._model.max_tokens is None and output_cap > MIN_OUTPUT_CAP:
            if output_cap == self._adapter.output_cap:
                self._adapter.output_cap //= 2
                self._notify(f"{self._model.name} has a short context; the output cap is now {output_cap // 2:,}.")
            fault.fatal = False

    async def _read_stream(self, response: httpx2.Response) -> dict[str, Any]:
        try:
            source = httpx2.EventSource(response, max_event_size=None)
            events = [json.loads(event.data) async for event in source if event.data not in ("", "[DONE]")]
            if failures := [event for event in events if event.get("error") or event.get("type") == "error"]:
                fault = status_fault(200, failures[0], response.headers, self._key_variable)
                fault.maybe_billed |= len(events) > 1
                raise fault
            return self._adapter.assemble_events(events)
        except (*_MALFORMED, RecursionError):
            raise Fault("the reply was cut short", maybe_billed=True) from None

    def _parse_reply(self, body: Any, response: httpx2.Response) -> Reply:
        try:
            if body.get("error"):
                raise status_fault(200, body, response.headers, self._key_variable)
            reply = replace(self._adapter.parse(body), cost_usd=read_reported_cost(body, response.headers))
        except _MALFORMED:
            billed = _is_event_stream(response) or (isinstance(body, dict) and bool(body.get("usage")))
            raise Fault("the response held no reply", maybe_billed=billed) from None
        try:
            usage = self._adapter.usage(body["usage"])
        except (*_MALFORMED, OverflowError):
            return reply
        # Zeros beside a real reply are a server's way of not counting, and do not make it free.
        return replace(reply, usage=usage) if usage.input and (usage.output or not reply.text) else reply

    def mask_key(self, text: str) -> str:
        key = self._adapter.key
        return text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text


def _is_event_stream(response: httpx2.Response) -> bool:
    return str(response.headers.get("content-type", "")).startswith("text/event-stream")


def _decode_body(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        # Cut JSON was a reply on its way. A page of HTML came from something in front of the model.
        if content.lstrip().startswith(b"<"):
            raise Fault("the reply was a web page, not JSON", wrong_address=True) from None
        raise Fault("the reply was cut short", maybe_billed=True) from None
