"""`compatible:` models, over Chat Completions: vLLM, llama.cpp, Ollama, OpenRouter."""

from collections.abc import Sequence
from typing import Any, ClassVar

import httpx2
import openai

from cotloop.models.hosted.adapter import Adapter, Event, count, present
from cotloop.models.types import Finish, Prompt, Reply, Usage
from cotloop.settings import ModelSettings

_SERVER_FAILURES = ("error", "abort", "insufficient_system_resource")
_STREAMED_FIELDS = ("content", "reasoning", "reasoning_content", "refusal", "reasoning_details")
_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent"}


class ChatAdapter(Adapter):
    sdk = openai
    path = "/chat/completions"
    key_required = False
    stream_options: ClassVar[dict[str, Any]] = {"stream": True, "stream_options": {"include_usage": True}}

    def __init__(self, settings: ModelSettings, key_variable: str | None) -> None:
        super().__init__(settings, key_variable)
        self.client = openai.AsyncOpenAI(base_url=settings.base_url, **self.client_options())

    def new_pool(self) -> Any:
        pool = super().new_pool()
        pool.event_hooks["request"].append(self._send_only_our_headers)
        return pool

    async def _send_only_our_headers(self, request: httpx2.Request) -> None:
        """The SDK adds headers from OPENAI_* variables, which are no business of another server."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self.key:
            request.headers["authorization"] = f"Bearer {self.key}"

    def body(self, prompt: Prompt) -> dict[str, Any]:
        settings = self.settings
        return present(
            model=settings.model_id,
            messages=[{"role": "user", "content": prompt.text}],
            **{settings.cap_field: self.output_cap},
            temperature=settings.temperature,
            reasoning_effort=settings.effort,
        )

    def assemble_events(self, events: Sequence[Event]) -> dict[str, Any]:
        choices = [choice for event in events for choice in event.get("choices") or ()]
        deltas = [choice.get("delta") or {} for choice in choices]
        pieces = {name: [delta[name] for delta in deltas if delta.get(name)] for name in _STREAMED_FIELDS}
        message = {
            "content": [part for content in pieces.pop("content") for part in _split_parts(content)],
            "reasoning_details": [detail for details in pieces.pop("reasoning_details") for detail in details],
            **{name: "".join(texts) for name, texts in pieces.items()},
        }
        # A stream that was cut short has no finish reason, so this raises.
        ending = [choice for choice in choices if choice.get("finish_reason")][-1]
        usage = next((event["usage"] for event in reversed(events) if event.get("usage")), None)
        return {"choices": [ending | {"message": message}], "usage": usage}

    def parse(self, body: dict[str, Any]) -> Reply:
        choice = body["choices"][0]
        reason = choice.get("finish_reason")
        # Gemini appends the category, and may send no message.
        is_filtered = str(reason).startswith("content_filter")
        message = choice.get("message") or {} if is_filtered else choice["message"]
        content = message.get("content") or message.get("refusal") or ""
        gave_up = reason in _SERVER_FAILURES or not (content or is_filtered or reason in ("stop", "length"))
        if gave_up or choice.get("error"):
            raise ValueError("the server did not finish the reply")
        parts = _split_parts(content)
        thoughts = [
            thought for part in parts if part["type"] == "thinking" for thought in _split_parts(part["thinking"])
        ]
        refusal = str(reason) if is_filtered else "refusal" if message.get("refusal") else None
        # Some servers say "stop" for a reply that ended at the cap.
        is_at_cap = isinstance(usage := body.get("usage"), dict) and usage.get("completion_tokens") == self.output_cap
        finish: Finish = "refused" if refusal else "truncated" if reason == "length" or is_at_cap else "stop"
        return Reply(
            text=_join_text(parts),
            finish=finish,
            thinking=str(message.get("reasoning") or message.get("reasoning_content") or _join_text(thoughts)),
            thinking_is_summary=any(
                detail.get("type") == "reasoning.summary" for detail in message.get("reasoning_details") or ()
            ),
            refusal=refusal,
        )

    def usage(self, counts: dict[str, Any]) -> Usage:
        prompt = count(counts, "prompt_tokens")
        return Usage(
            input=prompt,
            # Some servers leave reasoning out of the completion count, but not out of the total.
            output=max(count(counts, "completion_tokens"), count(counts, "total_tokens") - prompt),
            cache_read=count(counts, "prompt_tokens_details", "cached_tokens"),
            cache_write=count(counts, "prompt_tokens_details", "cache_write_tokens"),
            reasoning=count(counts, "completion_tokens_details", "reasoning_tokens"),
        )


def _split_parts(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _join_text(parts: Sequence[dict[str, Any]]) -> str:
    return "".join(part["text"] for part in parts if part["type"] == "text")
