"""Streaming, keys, and the ways in which particular providers and gateways answer."""

import asyncio

import pytest

import cotloop
from cotloop import ModelFailure, load_settings
from cotloop.models.hosted.faults import status_fault
from cotloop.models.types import Usage
from tests.conftest import played
from tests.server import Events, Raw, build_events, reply_body
from tests.simulated import copier
from tests.test_hosted import PROVIDERS, ask, run


@pytest.mark.parametrize("provider", PROVIDERS)
def test_streamed_reply_outlives_the_timeout_and_is_bought_once(serve, provider):
    text = "one two three four five six seven eight\nMove: b2"
    server = serve(lambda *_: text, event_delay=0.1)
    reply = ask(server.model(provider), retry={"timeout": 0.8})
    assert (reply.text, reply.finish, reply.usage, len(server.seen)) == (text, "stop", Usage(4, 20), 1)


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("ending", [[], [{"type": "error", "error": {"type": "overloaded_error"}}], ["{"]])
def test_interrupted_stream_is_retried(serve, provider, ending):
    def build_response(*_):
        events = build_events(server.seen[0].path, "Move: a1 no")[:3]
        return Raw(200, Events(events + ending)) if len(server.seen) == 1 else "Move: b2"

    server = serve(build_response)
    assert ask(server.model(provider)).text == "Move: b2"


def test_streamed_run_equals_unstreamed_run(tmp_path, serve):
    run(tmp_path / "whole", serve().model("compatible"))
    run(tmp_path / "streamed", serve(event_delay=0).model("compatible"))
    assert played(tmp_path / "whole") == played(tmp_path / "streamed")


def test_requests_queued_by_the_server_do_not_time_out(tmp_path, serve):
    server, lock = serve(), asyncio.Lock()
    build_response = server._respond

    async def respond_in_turn(seen, reader):
        async with lock:
            await asyncio.sleep(0.04)
        return await build_response(seen, reader)

    server._respond = respond_in_turn
    options = {"cycles": 1, "games": 1, "bank__examples": 0, "vote__k": 1, "probe__max_positions": 24}
    run(tmp_path / "run", server.model("compatible"), retry__timeout=0.5, **options)
    assert cotloop.findings(tmp_path / "run").requests == len(server.seen)


def test_server_that_rejects_streaming_gets_whole_requests(serve):
    rejection = Raw(400, {"error": {"message": "Unknown parameter: stream_options"}})
    server = serve(lambda *_: rejection if server.seen[-1].body.get("stream") else "hello")
    assert ask(server.model("compatible")).text == "hello"


def test_gateway_that_prices_only_whole_replies_gets_whole_requests(tmp_path, serve):
    def build_response(prompt, rng):
        headers = {"x-litellm-call-id": "1"}
        if server.seen[-1].body.get("stream"):
            return Raw(200, build_events("/chat", copier(prompt, rng)), headers)
        return Raw(200, reply_body("/chat", copier(prompt, rng)), headers | {"x-litellm-response-cost": 0.001})

    server = serve(build_response)
    with pytest.raises(cotloop.BudgetReached):
        run(tmp_path / "run", server.model("compatible") | {"max_tokens": 2000}, budget=0.12)
    assert sum(bool(seen.body.get("stream")) for seen in server.seen) == 1
    assert len(server.seen) <= 120


def test_default_cap_is_lowered_to_fit_a_short_context_but_a_set_cap_is_not(serve):
    rejection = Raw(400, {"message": "This model's maximum context length is 4096 tokens. However, you requested more"})
    server = serve(lambda *_: rejection if server.seen[-1].body["max_tokens"] >= 4096 else "hello")
    assert ask(server.model("compatible")).text == "hello"
    assert [seen.body["max_tokens"] for seen in server.seen] == [8192, 4096, 2048]
    with pytest.raises(ModelFailure, match="maximum context length"):
        ask(server.model("compatible") | {"max_tokens": 5000})


def test_reply_at_the_cap_is_truncated_whatever_its_finish_reason(serve):
    assert ask(serve(lambda *_: "Move: b2").model("compatible") | {"max_tokens": 20}).finish == "truncated"


def test_content_parts_keep_their_thinking_and_join_without_a_separator(serve):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    content = [thinking, {"type": "text", "text": "Move: b"}, {"type": "text", "text": "2"}]
    reply = ask(serve(lambda *_: Raw(200, reply_body("/chat", content))).model("compatible"))
    assert (reply.thinking, reply.text) == ("Hm.", "Move: b2")


def build_gemini_error(quota_id):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "34s"}]
    return [{"error": {"code": 429, "message": "You exceeded your current quota", "details": details}}]


@pytest.mark.parametrize(
    ("status", "body", "is_fatal", "retry_after"),
    [
        (429, {"error": {"type": "budget_exceeded", "message": "Budget has been exceeded!"}}, True, None),
        (429, build_gemini_error("GenerateRequestsPerDayPerProjectPerModel"), True, None),
        (429, build_gemini_error("GenerateRequestsPerMinutePerProjectPerModel"), False, 34),
        (402, {"error": {"code": 402, "metadata": {"reason": "in_flight_budget_exhausted"}}}, False, None),
        (200, {"error": {"code": "data_residency_mismatch"}}, True, None),
        (501, {"error": {"message": "not implemented"}}, True, None),
    ],
)
def test_status_fault_tells_permanent_from_transient(status, body, is_fatal, retry_after):
    fault = status_fault(status, body, {}, "KEY")
    assert (fault.fatal, fault.retry_after) == (is_fatal, retry_after)


@pytest.mark.parametrize(
    ("provider", "raw", "category"),
    [
        ("compatible", Raw(403, {"error": {"code": 403, "metadata": {"flagged_input": "x"}}}), "moderation"),
        ("compatible", Raw(200, {"choices": [{"finish_reason": "content_filter: X"}]}), "content_filter: X"),
        ("openai", Raw(200, {"status": "failed", "error": {"code": "bio_policy"}, "output": []}), "bio_policy"),
    ],
)
def test_provider_refusals_are_recorded_as_refusals(serve, provider, raw, category):
    server = serve(lambda *_: raw)
    reply = ask(server.model(provider))
    assert (reply.finish, reply.refusal, len(server.seen)) == ("refused", category, 1)


def test_cache_false_disables_the_implicit_breakpoint(serve):
    server = serve(lambda *_: "hello")
    ask(server.model("openai") | {"cache": False})
    assert server.seen[0].body["prompt_cache_options"] == {"mode": "explicit"}
    assert "breakpoint" not in str(server.seen[0].body)


@pytest.mark.parametrize("name", ["claude-haiku-4-5-20251001", "claude-opus-4-8"])
def test_summaries_do_not_switch_thinking_on(serve, name):
    server = serve(lambda *_: "hello")
    ask({"name": f"anthropic:{name}", "summaries": True})
    assert "thinking" not in server.seen[0].body


def test_each_compatible_server_gets_only_its_own_key(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("COTLOOP_API_KEY", "learner-key")
    monkeypatch.setenv("CRITIC_KEY", "critic-key")
    for name, extra, expected in (("a", {}, None), ("b", {"api_key_env": "CRITIC_KEY"}, "Bearer critic-key")):
        learner, critic = serve(), serve()
        critic_settings = {"enabled": True, "model": critic.model("compatible") | extra}
        run(tmp_path / name, learner.model("compatible"), cycles=1, critic=critic_settings)
        assert {seen.headers.get("authorization") for seen in learner.seen} == {"Bearer learner-key"}
        assert {seen.headers.get("authorization") for seen in critic.seen} == {expected}


def test_estimate_rises_with_effort():
    settings = [
        load_settings(None, {"model": "openai:gpt-6-luna", "model.effort": effort}) for effort in ("low", "high")
    ]
    low, high = (cotloop.estimate(each)["total"].cost_usd for each in settings)
    assert high > 3 * low
