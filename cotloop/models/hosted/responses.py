"""`openai:` models, over the Responses API."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import openai

from cotloop.models.hosted.adapter import Adapter, Event, count, present
from cotloop.models.types import Finish, Prompt, Reply, Usage
from cotloop.settings import ModelSettings

FIRST_WITH_BREAKPOINTS = (5, 6)


class ResponsesAdapter(Adapter):
    sdk = openai
    path = "/responses"

    def __init__(self, settings: ModelSettings, key_variable: str | None) -> None:
        super().__init__(settings, key_variable)
        self.client = openai.AsyncOpenAI(**self.client_options())
        self._takes_breakpoints = (settings.version or (0, 0)) >= FIRST_WITH_BREAKPOINTS

    def body(self, prompt: Prompt) -> dict[str, Any]:
        settings = self.settings
        content: str | list[dict[str, Any]] = prompt.text
        # The implicit breakpoint falls after the position, and pays for writes that are never read.
        caching: dict[str, Any] = {"prompt_cache_options": {"mode": "explicit"}} if self._takes_breakpoints else {}
        if settings.cache and prompt.stable:
            caching["prompt_cache_key"] = sha256(prompt.stable.encode()).hexdigest()[:32]
            if self._takes_breakpoints:
                content = [
                    {"type": "input_text", "text": prompt.stable, "prompt_cache_breakpoint": {"mode": "explicit"}},
                    {"type": "input_text", "text": prompt.changing},
                ]
        reasoning = present(effort=settings.effort, summary="auto" if settings.summaries else None)
        return present(
            model=settings.model_id,
            input=[{"role": "user", "content": content}],
            max_output_tokens=self.output_cap,
            temperature=settings.temperature,
            reasoning=reasoning or None,
            **caching,
        )

    def assemble_events(self, events: Sequence[Event]) -> dict[str, Any]:
        """The last such event holds the whole response. If the stream was cut, its status is not final."""
        return dict([event["response"] for event in events if "response" in event][-1])

    def parse(self, body: dict[str, Any]) -> Reply:
        if body["status"] not in ("completed", "incomplete"):
            raise ValueError(f"status {body['status']}")
        parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
        thoughts = [item for item in body["output"] if item["type"] == "reasoning"]
        summary = "\n".join(part["text"] for item in thoughts for part in item.get("summary") or ())
        thinking = "\n".join(part["text"] for item in thoughts for part in item.get("content") or ())
        cut_for = (body.get("incomplete_details") or {}).get("reason")
        declined = any(part["type"] == "refusal" for part in parts)
        refusal = "content_filter" if cut_for == "content_filter" else "refusal" if declined else None
        finish: Finish = "refused" if refusal else "truncated" if body["status"] == "incomplete" else "stop"
        return Reply(
            # The SDK's `output_text` joins messages with nothing between them, which can hide the answer line.
            text="\n".join(part.get("text") or part.get("refusal") or "" for part in parts),
            finish=finish,
            thinking=summary or thinking,
            thinking_is_summary=bool(summary),
            refusal=refusal,
        )

    def usage(self, counts: dict[str, Any]) -> Usage:
        return Usage(
            input=count(counts, "input_tokens"),
            output=count(counts, "output_tokens"),
            cache_read=count(counts, "input_tokens_details", "cached_tokens"),
            cache_write=count(counts, "input_tokens_details", "cache_write_tokens"),
            reasoning=count(counts, "output_tokens_details", "reasoning_tokens"),
        )
