"""A loopback server that speaks the three hosted APIs, and fails on request."""

import asyncio
import json
import re
import threading
from dataclasses import dataclass, field
from random import Random

from tests.simulated import copier

FAULTS = ("429", "500", "529", "drop", "stall", "html", "cut", "null", "wrapped-429")


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    fault: str | None = None

    @property
    def prompt(self):
        content = (self.body.get("messages") or self.body["input"])[0]["content"]
        return content if isinstance(content, str) else "".join(part["text"] for part in content)


@dataclass
class Raw:
    """A response to send as it is."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


class Events(list):
    """A body that is sent as an event stream."""


class Server:
    """The reply depends on the prompt alone unless `repeatable` is off, so any two runs can be compared."""

    def __init__(
        self, policy=copier, *, fault_rate=0.0, delay=0.0, repeatable=True, output_tokens=20, event_delay=None
    ):
        self.policy, self.fault_rate, self.delay = policy, fault_rate, delay
        self.repeatable, self.output_tokens = repeatable, output_tokens
        self.event_delay = event_delay
        """Seconds between a stream's events. With None, every reply is sent whole."""
        self.seen = []
        self.billed = [0, 0]
        self.active = self.peak = 0
        self._random = Random(0)
        self._ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    @property
    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_API_KEY": "sk-openai-test-secret",
            "ANTHROPIC_API_KEY": "sk-anthropic-test-secret",
        }

    def model(self, provider):
        """Settings for a model that this server serves."""
        return {
            "openai": {"name": "openai:gpt-6-luna"},
            "anthropic": {"name": "anthropic:claude-haiku-5-5"},
            "compatible": {"name": "compatible:test", "base_url": f"{self.url}/v1"},
        }[provider]

    async def _serve(self):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._connection, "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        self._ready.set()
        await self._stop.wait()
        server.close()

    async def _connection(self, reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
                seen = Seen(
                    first.split()[1], headers, json.loads(await reader.readexactly(int(headers["content-length"])))
                )
                self.seen.append(seen)
                self.active += 1
                self.peak = max(self.peak, self.active)
                try:
                    raw = await self._respond(seen, reader)
                finally:
                    self.active -= 1
                if raw is None:
                    return
                if isinstance(raw.body, Events):
                    await self._write_events(raw, writer)
                    return
                body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
                sent = {"content-type": "application/json", "content-length": len(body), **raw.headers}
                head = "".join(f"{name}: {value}\r\n" for name, value in sent.items())
                writer.write(f"HTTP/1.1 {raw.status} X\r\n{head}\r\n".encode() + body)
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _write_events(self, raw, writer):
        head = "".join(f"{name}: {value}\r\n" for name, value in raw.headers.items())
        writer.write(f"HTTP/1.1 200 X\r\ncontent-type: text/event-stream\r\nconnection: close\r\n{head}\r\n".encode())
        for event in raw.body:
            await asyncio.sleep(self.event_delay or 0)
            writer.write(f": keep-alive\n\ndata: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    async def _respond(self, seen, reader):
        if self._random.random() < self.fault_rate:
            seen.fault = self._random.choice(FAULTS)
        if seen.fault in ("429", "500", "529"):
            return Raw(int(seen.fault), {"error": {"message": "try later"}}, {"retry-after-ms": "5"})
        if seen.fault == "wrapped-429":
            return Raw(200, {"error": {"code": 429, "message": "upstream is busy"}})
        if seen.fault == "html":
            return Raw(200, "<html>Gateway</html>", {"content-type": "text/html"})
        if seen.fault == "null":
            return Raw(200, {"choices": None, "content": None, "output": None, "status": "failed"})
        text = self.policy(seen.prompt, Random(seen.prompt) if self.repeatable else self._random)
        if not isinstance(text, Raw):
            tokens = len(seen.prompt) // 4
            self.billed = [self.billed[0] + tokens, self.billed[1] + self.output_tokens]
        await asyncio.sleep(self.delay)
        if seen.fault == "stall":
            await reader.read()
        if seen.fault in ("stall", "drop"):
            return None
        if isinstance(text, Raw):
            return text
        if self.event_delay is not None and seen.body.get("stream"):
            events = build_events(seen.path, text, tokens, self.output_tokens)
            return Raw(200, Events(events[:2]) if seen.fault == "cut" else events)
        body = reply_body(seen.path, text, tokens, self.output_tokens)
        return Raw(200, json.dumps(body)[:40] if seen.fault == "cut" else body)


def build_events(path, text, tokens_in=100, tokens_out=20):
    body, pieces = reply_body(path, text, tokens_in, tokens_out), re.findall(r"\s*\S+", text)
    if path.endswith("/responses"):
        opening = {"type": "response.created", "response": {"status": "in_progress", "output": [], "usage": None}}
        deltas = [{"type": "response.output_text.delta", "delta": piece} for piece in pieces]
        return Events([opening, *deltas, {"type": "response.completed", "response": body}])
    if path.endswith("/messages"):
        usage = {"input_tokens": tokens_in, "output_tokens": 1}
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces]
        return Events(
            [
                {"type": "message_start", "message": {"content": [], "stop_reason": None, "usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
                *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
                {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": tokens_out}},
                {"type": "message_stop"},
            ]
        )
    choices = [*({"delta": {"content": piece}} for piece in pieces), {"delta": {}, "finish_reason": "stop"}]
    return Events([*({"choices": [choice]} for choice in choices), {"choices": [], "usage": body["usage"]}, "[DONE]"])


def reply_body(path, text, tokens_in=100, tokens_out=20):
    usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
    if path.endswith("/responses"):
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        return {"status": "completed", "error": None, "output": [message], "usage": usage}
    if path.endswith("/messages"):
        return {
            "type": "message",
            "stop_reason": "end_turn",
            "content": [{"type": "text", "text": text}],
            "usage": usage,
        }
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return {"choices": [choice], "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}}
