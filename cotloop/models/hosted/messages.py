"""`anthropic:` models, over the Messages API."""

from collections.abc import Sequence
from typing import Any

import anthropic

from cotloop.models.hosted.adapter import Adapter, Event, count, present
from cotloop.models.types import Finish, Prompt, Reply, Usage
from cotloop.settings import ModelSettings

_FINISHES: dict[str, Finish] = {
    "refusal": "refused",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
}


class MessagesAdapter(Adapter):
    sdk = anthropic
    path = "/v1/messages"

    def __init__(self, settings: ModelSettings, key_variable: str | None) -> None:
        super().__init__(settings, key_variable)
        self.client = anthropic.AsyncAnthropic(**self.client_options())

    def body(self, prompt: Prompt) -> dict[str, Any]:
        settings = self.settings
        content: str | list[dict[str, Any]] = prompt.text
        if settings.cache and prompt.stable:
            content = [
                {"type": "text", "text": prompt.stable, "cache_control": {"type": "ephemeral"}},
                {"type": "text", "text": prompt.changing},
            ]
        # Asking a model that does not think by default for summaries would be refused, or would switch thinking on.
        asks_for_summaries = settings.summaries and settings.thinks_by_default is not False
        return present(
            model=settings.model_id,
            messages=[{"role": "user", "content": content}],
            max_tokens=self.output_cap,
            temperature=settings.temperature,
            output_config=present(effort=settings.effort) or None,
            thinking={"type": "adaptive", "display": "summarized"} if asks_for_summaries else None,
        )

    def assemble_events(self, events: Sequence[Event]) -> dict[str, Any]:
        message: dict[str, Any] = {"stop_reason": None, "usage": {}}
        blocks: dict[int, tuple[str, list[str]]] = {}
        for event in events:
            if event["type"] == "message_start":
                message |= present(**event["message"])
            elif event["type"] == "content_block_start":
                block = event["content_block"]
                blocks[event["index"]] = (block["type"], [block.get(block["type"], "")])
            elif event["type"] == "content_block_delta":
                kind, texts = blocks[event["index"]]
                texts.append(event["delta"].get(kind, ""))
            elif event["type"] == "message_delta":
                message |= event["delta"] | {"usage": message["usage"] | present(**event.get("usage", {}))}
        return message | {"content": [{"type": kind, kind: "".join(texts)} for kind, texts in blocks.values()]}

    def parse(self, body: dict[str, Any]) -> Reply:
        if body["stop_reason"] is None:
            raise ValueError("the message never finished")
        finish = _FINISHES.get(body["stop_reason"], "stop")
        thinking = "\n".join(block["thinking"] for block in body["content"] if block["type"] == "thinking")
        category = (body.get("stop_details") or {}).get("category")
        return Reply(
            text="\n".join(block["text"] for block in body["content"] if block["type"] == "text"),
            finish=finish,
            thinking=thinking,
            thinking_is_summary=bool(thinking),
            refusal=str(category or "refusal") if finish == "refused" else None,
        )

    def usage(self, counts: dict[str, Any]) -> Usage:
        read, written = count(counts, "cache_read_input_tokens"), count(counts, "cache_creation_input_tokens")
        return Usage(
            # Unlike OpenAI's, this API's input count leaves out cached tokens.
            input=count(counts, "input_tokens") + read + written,
            output=count(counts, "output_tokens"),
            cache_read=read,
            cache_write=written,
            reasoning=count(counts, "output_tokens_details", "thinking_tokens"),
        )
