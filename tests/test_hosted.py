"""The real SDKs against a loopback server."""

import asyncio
import socket
from contextlib import closing
from email.utils import formatdate
from itertools import count
from time import time

import anthropic
import openai
import pytest

import cotloop
from cotloop import BadInput, BudgetReached, ModelFailure, Observer, load_settings
from cotloop.loop import runner
from cotloop.models import open_model
from cotloop.models.budget import Budget
from cotloop.models.hosted.faults import status_fault
from cotloop.models.traffic import Limiter, Traffic
from cotloop.models.types import Answer, Prompt, Request, Usage
from cotloop.store.database import Database
from cotloop.store.planning import make_plan
from tests.conftest import played, rows
from tests.server import FAULTS, Raw, reply_body
from tests.simulated import copier, example_move

PROVIDERS = ["openai", "anthropic", "compatible"]
SMALL = {"cycles": 2, "games": 2, "probe": {"max_positions": 10, "final_samples": 1}, "retry": {"first_wait": 0.002}}


def run(path, model, **overrides):
    flat = {key.replace("__", "."): value for key, value in overrides.items()}
    runner.start(load_settings(None, SMALL | {"model": model} | flat), path, Observer())


def ask(model, **overrides):
    """One request through the whole hosted stack."""
    settings = load_settings(None, {"model": model, "retry.first_wait": 0.002} | overrides)
    traffic = Traffic(4, lambda _: None)

    async def sample():
        hosted = open_model(settings.model, settings, traffic)
        try:
            return await hosted.sample(Request(Prompt("Rules. ", "Position."), Answer("", ()), 0))
        finally:
            await hosted.close()

    with closing(Database.create(None, make_plan(settings))) as ledger:
        traffic.budget = Budget(5, None, ledger)
        return asyncio.run(sample())


@pytest.mark.parametrize("provider", PROVIDERS)
def test_faults_change_no_turn(tmp_path, serve, provider):
    run(tmp_path / "clean", serve().model(provider), critic__enabled=True)
    faulty = serve(fault_rate=0.3)
    run(tmp_path / "faulty", faulty.model(provider), critic__enabled=True, retry__timeout=0.3, retry__max_wait=0.02)
    assert {seen.fault for seen in faulty.seen} == {None, *FAULTS}
    assert played(tmp_path / "clean") == played(tmp_path / "faulty")


@pytest.mark.parametrize(
    ("provider", "plain", "extra"),
    [
        (
            "openai",
            {"model", "input", "max_output_tokens", "prompt_cache_key", "prompt_cache_options"},
            {"temperature": 0, "reasoning": {"effort": "low", "summary": "auto"}},
        ),
        (
            "anthropic",
            {"model", "messages", "max_tokens"},
            {
                "temperature": 0,
                "output_config": {"effort": "low"},
                "thinking": {"type": "adaptive", "display": "summarized"},
            },
        ),
        (
            "compatible",
            {"model", "messages", "max_tokens", "stream_options"},
            {"temperature": 0, "reasoning_effort": "low"},
        ),
    ],
)
def test_only_the_options_that_were_set_are_sent(serve, provider, plain, extra):
    server = serve(lambda *_: "hello")
    ask(server.model(provider))
    ask(server.model(provider) | {"temperature": 0, "effort": "low", "summaries": True, "max_tokens": 30000})
    first, second = (seen.body for seen in server.seen)
    plain = plain | {"stream"}
    assert set(first) == plain
    assert 8192 in first.values()
    assert {name: second[name] for name in set(second) - plain} == extra


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_requests_are_those_that_the_sdks_typed_methods_make(serve, provider):
    server = serve(lambda *_: "hello")
    ask(server.model(provider) | {"effort": "low", "summaries": True, "max_tokens": 1000})
    typed = openai.OpenAI().responses if provider == "openai" else anthropic.Anthropic().messages
    typed.create(**server.seen[0].body)
    ours, theirs = server.seen
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    for name in ("authorization", "x-api-key", "anthropic-version", "anthropic-beta"):
        assert ours.headers.get(name) == theirs.headers.get(name)


def test_the_stable_prefix_is_marked_for_caching(serve):
    server = serve(lambda *_: "hello")
    for model in ("openai:gpt-6-luna", "anthropic:claude-haiku-5-5", "openai:gpt-5.4-mini"):
        ask(model)
    new, claude, old = (seen.body for seen in server.seen)
    assert ["prompt_cache_breakpoint" in part for part in new["input"][0]["content"]] == [True, False]
    assert ["cache_control" in part for part in claude["messages"][0]["content"]] == [True, False]
    assert "prompt_cache_options" not in old


PRICE = {"price": {"input": 1, "output": 10, "cache_read": 0.1, "cache_write": 2}}
RICH_REPLIES = {
    "openai": {
        "status": "completed",
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Thought."}]},
            *({"type": "message", "content": [{"type": "output_text", "text": text}]} for text in ("So", "Move: b2")),
        ],
        "usage": {
            "input_tokens": 1000,
            "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300},
            "output_tokens": 50,
            "output_tokens_details": {"reasoning_tokens": 40},
        },
    },
    "anthropic": {
        "stop_reason": "end_turn",
        "content": [{"type": "thinking", "thinking": "Thought."}, {"type": "text", "text": "So\nMove: b2"}],
        "usage": {
            "input_tokens": 100,
            "cache_read_input_tokens": 600,
            "cache_creation_input_tokens": 300,
            "output_tokens": 50,
            "output_tokens_details": {"thinking_tokens": 40},
        },
    },
    "compatible": {
        "choices": [{"message": {"content": [{"type": "text", "text": "So\nMove: b2"}], "reasoning": "Thought."}}],
        "usage": {
            "prompt_tokens": 1000,
            "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300},
            "completion_tokens": 50,
            "completion_tokens_details": {"reasoning_tokens": 40},
        },
    },
}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_tokens_are_counted_as_each_provider_counts_them(serve, provider):
    reply = ask(serve(lambda *_: Raw(200, RICH_REPLIES[provider])).model(provider) | PRICE)
    assert (reply.text, reply.thinking, reply.thinking_is_summary) == (
        "So\nMove: b2",
        "Thought.",
        provider != "compatible",
    )
    assert reply.usage == Usage(1000, 50, 600, 300, 40)
    assert reply.cost_usd == pytest.approx((100 + 60 + 600 + 500) / 1e6)


@pytest.mark.parametrize(
    ("provider", "raw", "finish", "category"),
    [
        (
            "anthropic",
            Raw(200, {"stop_reason": "refusal", "stop_details": {"category": "reasoning_extraction"}, "content": []}),
            *("refused", "reasoning_extraction"),
        ),
        ("anthropic", Raw(200, {"stop_reason": "max_tokens", "content": []}), "truncated", None),
        ("openai", Raw(200, {"status": "incomplete", "output": []}), "truncated", None),
        ("openai", Raw(400, {"error": {"code": "invalid_prompt", "message": "flagged"}}), "refused", "invalid_prompt"),
        ("compatible", Raw(200, {"choices": [{"message": {"content": None, "refusal": "No."}}]}), "refused", "refusal"),
        ("compatible", Raw(200, {"choices": [{"finish_reason": "length", "message": {}}]}), "truncated", None),
    ],
)
def test_refusals_and_truncations_are_told_apart(serve, provider, raw, finish, category):
    reply = ask(serve(lambda *_: raw).model(provider))
    assert (reply.finish, reply.refusal) == (finish, category)


@pytest.mark.parametrize(
    ("provider", "status", "error", "cause"),
    [
        ("openai", 401, {"message": "Incorrect key sk-openai-test-secret"}, "OPENAI_API_KEY was refused"),
        ("anthropic", 404, {"type": "not_found_error", "message": "model: x"}, "does not know this model"),
        ("openai", 429, {"type": "insufficient_quota", "message": "pay"}, "out of credit"),
        ("openai", 429, {"code": "project_spend_limit_exceeded", "message": "pay"}, "out of credit"),
        ("anthropic", 400, {"message": "Your credit balance is too low"}, "out of credit"),
        ("anthropic", 402, {"message": "pay"}, "out of credit"),
        ("openai", 400, {"message": "temperature is not supported"}, "temperature is not supported"),
    ],
)
def test_a_hopeless_failure_stops_at_once_with_the_resume_command(tmp_path, serve, cli, provider, status, error, cause):
    server = serve(lambda *_: Raw(status, {"error": error}))
    result = cli("run", "--model", server.model(provider)["name"], "--out", "my run", status=1)
    assert cause in result.stderr
    assert "cotloop resume 'my run'" in result.stderr
    assert len(server.seen) <= 4
    assert "Stopped" in (tmp_path / "my run/report.html").read_text("utf-8")
    assert b"test-secret" not in result.output.encode() + b"".join(
        f.read_bytes() for f in (tmp_path / "my run").iterdir()
    )


def test_a_mistyped_model_can_be_put_right_before_anything_is_sampled(tmp_path, serve):
    server = serve(lambda *_: Raw(404, {"error": {"message": "no such model"}}))
    with pytest.raises(ModelFailure):
        run(tmp_path / "run", "openai:gpt-6-lunar")
    server.policy = copier
    assert cotloop.resume(tmp_path / "run", {"model": "openai:gpt-6-luna"}).status == "finished"


def test_an_outage_is_never_a_move_or_a_loss(tmp_path, serve):
    calls = count()
    server = serve(lambda prompt, random: Raw(503, "down") if next(calls) > 70 else copier(prompt, random))
    with pytest.raises(ModelFailure, match="kept failing: HTTP 503"):
        run(tmp_path / "run", server.model("openai"), retry__deadline=0.5)
    server.policy = copier
    runner.resume(tmp_path / "run", {"retry.deadline": 60}, Observer())
    run(tmp_path / "clean", server.model("openai"))
    assert played(tmp_path / "run") == played(tmp_path / "clean")


@pytest.mark.parametrize(
    ("provider", "raw"),
    [
        ("compatible", Raw(200, {"choices": [{"finish_reason": "abort", "message": {"content": "I thi"}}]})),
        ("compatible", Raw(200, {"choices": [{"finish_reason": None, "message": {"content": None}}]})),
        ("anthropic", Raw(200, {"stop_reason": None, "content": []})),
        ("openai", Raw(200, {"status": "failed", "error": {"code": "server_error"}, "output": []})),
        ("openai", Raw(429, {"error": {"message": "Per-minute usage limit reached"}}, {"retry-after-ms": "1"})),
        ("openai", Raw(200, "[" * 100_000)),
    ],
)
def test_a_servers_failure_is_not_taken_for_the_models(serve, provider, raw):
    replies = iter([raw, "hello"])
    assert ask(serve(lambda *_: next(replies)).model(provider)).text == "hello"


@pytest.mark.parametrize("output", [0, -1, None, "many", float("inf")])
def test_a_senseless_token_count_makes_the_cost_unknown(serve, output):
    reply = ask(serve(lambda *_: Raw(200, reply_body("/responses", "hello", 100, output))).model("openai"))
    assert (reply.text, reply.cost_usd) == ("hello", None)


@pytest.mark.parametrize(("price", "limit"), [(PRICE, {}), ({}, {"max_total_tokens": 10**6})])
def test_a_server_that_ignores_the_cap_stops_the_run(tmp_path, serve, price, limit):
    server = serve(output_tokens=5000)
    with pytest.raises(ModelFailure, match="cap_field"):
        run(tmp_path / "run", server.model("compatible") | price | {"max_tokens": 100}, **limit)
    assert len(server.seen) <= 4


def test_refusing_only_prompts_with_examples_stops_the_run_too(tmp_path, serve):
    refusal = Raw(200, {"stop_reason": "refusal", "stop_details": {"category": "reasoning_extraction"}, "content": []})
    server = serve(lambda prompt, random: refusal if example_move(prompt) else copier(prompt, random))
    with pytest.raises(ModelFailure, match=r"with an example.*reasoning_extraction"):
        run(tmp_path / "run", server.model("anthropic"))


def test_an_address_that_never_answered_is_given_up_quickly():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ModelFailure, match=r"cannot connect to 127\.0\.0\.1"):
            ask({"name": "compatible:x", "base_url": f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"})


def test_an_address_that_only_serves_web_pages_is_given_up_quickly(serve):
    with pytest.raises(ModelFailure, match="web page"):
        ask(serve(lambda *_: Raw(200, "<html>")).model("compatible"))


def test_retry_after_is_capped_and_the_sdk_does_not_retry_by_itself(serve):
    replies = iter([Raw(429, {}, {"retry-after": "3600"})] * 2 + ["hello"])
    server = serve(lambda *_: next(replies))
    assert ask(server.model("anthropic"), retry={"max_wait": 0.01}).text == "hello"
    assert [seen.headers["x-stainless-retry-count"] for seen in server.seen] == ["0"] * 3


def test_retry_after_in_each_form():
    def wait(**headers):
        return status_fault(429, {}, {name.replace("_", "-"): text for name, text in headers.items()}, "").retry_after

    assert (wait(retry_after="1.5"), wait(retry_after="9", retry_after_ms="20"), wait(retry_after="soon")) == (
        1.5,
        0.02,
        None,
    )
    assert wait(retry_after=formatdate(time() + 100, usegmt=True)) == pytest.approx(100, abs=5)


def test_concurrency_backs_off_once_for_a_burst_and_recovers():
    async def exercise():
        limiter = Limiter(16)

        async def throttled():
            async with limiter.slot() as stamp:
                await asyncio.sleep(0)
                limiter.throttled(stamp)

        await asyncio.gather(*(throttled() for _ in range(16)))
        assert limiter.limit == 8
        for _ in range(100):
            limiter.succeeded()
        assert limiter.limit == 16

    asyncio.run(exercise())


def test_unusable_replies_stop_the_run_early(tmp_path, serve):
    server = serve(lambda *_: Raw(200, reply_body("/responses", "") | {"status": "incomplete"}))
    with pytest.raises(ModelFailure, match=r"truncated at the token cap.*model\.max_tokens"):
        run(tmp_path / "run", server.model("openai"), probe__max_positions=84)
    assert len(server.seen) <= 16


def billed(server):
    return (server.billed[0] * 1 + server.billed[1] * 10) / 1e6


@pytest.mark.parametrize("fault_rate", [0, 0.3])
def test_the_budget_holds_at_concurrency_64_and_across_resumes(tmp_path, serve, fault_rate):
    server = serve(delay=0.3, output_tokens=1000, fault_rate=fault_rate)
    model = server.model("openai") | {"max_tokens": 1000, "price": {"input": 1, "output": 10}}
    with pytest.raises(BudgetReached):
        run(
            tmp_path / "run",
            model,
            concurrency=64,
            budget=1.0,
            probe__max_positions=84,
            probe__final_samples=4,
            retry__timeout=0.8 if fault_rate else 60,
        )

    def counted():
        """On a busy machine an attempt can time out unsent. It is never billed, and yet counts."""
        found = cotloop.findings(tmp_path / "run")
        return found.cost_usd + found.unconfirmed_usd

    assert billed(server) <= 1.0 and counted() > 0.9
    assert fault_rate or 32 < server.peak <= 64
    with pytest.raises(BudgetReached):
        runner.resume(tmp_path / "run", {}, Observer())
    assert billed(server) <= 1.0
    with pytest.raises(BudgetReached):
        runner.resume(tmp_path / "run", {"budget": 1.2}, Observer())
    assert billed(server) <= 1.2 and counted() > 1.1
    assert fault_rate or cotloop.findings(tmp_path / "run").cost_usd == pytest.approx(billed(server))


def test_the_budget_covers_all_seeds_together(tmp_path, serve, cli):
    server = serve(output_tokens=1000)
    price = ["model.price.input=1", "model.price.output=10", "model.max_tokens=1000", "probe.enabled=false"]
    flags = ["--model", "openai:x", "--cycles", 1, "--games", 1, *(part for key in price for part in ("--set", key))]
    result = cli("run", *flags, "--seeds", 4, "--budget", 0.8, "--out", "all", status=3)
    assert "--budget NEW_TOTAL" in result.stderr
    assert "of the $0.80" in result.stderr
    assert (tmp_path / "all/seed-1").exists()
    assert billed(server) <= 0.8
    assert "cotloop resume all " in result.stderr
    assert "0, 1, 2, 3" in cli("resume", "all", "--budget", 9).stdout
    assert sum(cotloop.findings(path).requests for path in tmp_path.glob("all/seed-*")) == len(server.seen)


def test_an_unpriced_model_needs_a_price_or_a_cap_unless_on_loopback(tmp_path, serve):
    # Only opened, never asked.
    remote = {"name": "compatible:x", "base_url": "https://example.invalid/v1"}
    for extra, allowed in (
        ({}, False),
        ({"max_total_tokens": 9}, True),
        ({"model.price": {"input": 0, "output": 0}}, True),
    ):
        settings = load_settings(None, {"model": remote} | extra)
        if allowed:
            assert open_model(settings.model, settings, Traffic(1, print))
        else:
            with pytest.raises(BadInput, match="No price is known"):
                open_model(settings.model, settings, Traffic(1, print))
    server = serve()
    with pytest.raises(BudgetReached, match="max_total_tokens"):
        run(tmp_path / "run", server.model("compatible") | {"max_tokens": 50}, max_total_tokens=9000)
    assert 7000 < sum(server.billed) <= 9000
    assert cotloop.findings(tmp_path / "run").cost_usd is None


def test_missing_usage_is_unknown_and_counts_at_its_worst(tmp_path, serve):
    server = serve(lambda prompt, random: Raw(200, reply_body("/chat", copier(prompt, random)) | {"usage": None}))
    with pytest.raises(BudgetReached):
        run(tmp_path / "run", server.model("compatible") | PRICE, budget=1.0)
    assert len(server.seen) <= 1.0 / (8192 * 10 / 1e6)
    assert cotloop.findings(tmp_path / "run").cost_usd is None


def test_keys_go_only_to_their_own_endpoint(serve, monkeypatch):
    server, elsewhere = serve(lambda *_: "hello"), serve(lambda *_: "hello")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer custom-secret\nX-Gateway: gateway-secret")
    ask(server.model("compatible"))
    assert "secret" not in str(server.seen[0].headers)
    monkeypatch.setenv("COTLOOP_API_KEY", "own-key")
    ask(server.model("compatible"))
    assert server.seen[1].headers["authorization"] == "Bearer own-key"
    with pytest.raises(BadInput, match="OPENAI_BASE_URL"):
        ask({"name": "openai:gpt-6-luna", "base_url": server.url})
    elsewhere.policy = lambda *_: Raw(307, "", {"location": f"{server.url}/v1/messages"})
    with pytest.raises(ModelFailure, match="307"):
        ask("anthropic:claude-haiku-5-5")
    assert len(server.seen) == 2


def test_every_connection_pool_keeps_other_keys_from_a_compatible_server(tmp_path, serve, monkeypatch):
    monkeypatch.setattr("cotloop.models.hosted.adapter.POOL_SIZE", 2)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    server = serve(delay=0.01)
    run(tmp_path / "run", server.model("compatible"))
    assert server.peak > 2
    assert not any("secret" in str(seen.headers) for seen in server.seen)


def test_learner_opponent_and_critic_can_be_three_models(tmp_path, serve):
    server = serve()
    rival = "model-analysis:model=anthropic:claude-haiku-5-5"
    critic = {"enabled": True, "model": server.model("compatible")}
    run(tmp_path / "run", server.model("openai"), opponents=[rival], critic=critic)
    used = rows(
        tmp_path / "run", "SELECT DISTINCT purpose, model FROM samples WHERE purpose NOT IN ('probe', 'repair')"
    )
    assert {purpose: model.split(":")[0] for purpose, model in used} == dict(
        zip(("game", "opponent", "critic"), PROVIDERS, strict=True)
    )


def test_a_dry_run_sends_nothing_and_is_near_the_truth(tmp_path, serve, cli):
    server = serve(repeatable=False)
    output = cli("run", "--recipe", "paper", "--model", "openai:gpt-6.3-astra", "--dry-run").stdout
    assert all(word in output for word in ("games", "repair", "critic", "probe", "$", "would stop at its budget"))
    assert not server.seen
    assert not list(tmp_path.iterdir())
    settings = load_settings(None, SMALL | {"recipe": "paper", "model": server.model("openai")})
    parts = cotloop.estimate(settings)
    runner.start(settings, tmp_path / "run", Observer())
    assert parts["total"].requests == pytest.approx(len(server.seen), rel=0.25)
    assert [(parts["probe"].requests,)] == rows(
        tmp_path / "run", "SELECT count(*) FROM samples WHERE purpose = 'probe'"
    )
