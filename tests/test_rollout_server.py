"""Training with rollouts from a server that speaks vLLM's protocol."""

from math import log
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import cotloop
from cotloop import BadInput, ModelFailure, Observer
from cotloop.report.training_views import training_charts
from cotloop.training.tally import Tally
from cotloop.training.update import Lesson
from tests.test_losses import begun, row, scores
from tests.test_training import train, weights
from tests.tiny import saved
from tests.vllm_server import VllmServer

OPTIONS = {"prompt.template": "bare", "probe.enabled": False, "train.rl.random_starts": 1, "train.schedule": "constant"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model"))


@pytest.fixture
def server(model):
    with VllmServer(model.removeprefix("local:")) as running:
        yield running


@pytest.mark.parametrize(("stage", "constrain"), [("grpo", True), ("ppo", False)])
def test_server_samples_each_version_on_policy_and_gets_no_key(model, server, monkeypatch, stage, constrain):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "COTLOOP_API_KEY"):
        monkeypatch.setenv(name, "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: secret")
    options = {"train.rl.servers": server.url, "train.rl.temperature": 0.7, "train.rl.learning_rate": 0.02}
    options |= {
        "prompt.reasoning": True,
        "model.reasoning_tokens": 3,
        "model.max_tokens": 3,
        "model.constrain": constrain,
    }
    steps = train(model, stage, "out", OPTIONS | options).steps
    assert steps.sampler_kl.count() == steps.loss.count() >= 2 and steps.sampler_kl.max() < 1e-8
    assert [name[-2:] for name in dict.fromkeys(server.engine.sampled_adapters)] == ["v0", "v1", "v2"]
    assert not server.engine.adapters and not Path("out/rollout-adapters").exists()
    assert "secret" not in str(server.headers_seen)


@pytest.mark.parametrize("staleness", [0, 1])
def test_grpo_through_a_server_raises_reward(model, server, staleness):
    rewards = {"train.reward.judge": 0, "train.reward.outcome": 0, "train.reward.custom": ["reward.py:first_row"]}
    Path("reward.py").write_text("def first_row(step): return -int(step.move[1])")
    options = {"train.rl.servers": server.url, "train.rl.staleness": staleness, "train.rl.learning_rate": 0.02}
    options |= {"train.steps": 10, "train.rl.batch": 6, "train.rl.exploration": 0, "train.rl.replay": 0}
    steps = train(model, "grpo", "out", OPTIONS | rewards | options).steps
    frozen = train(
        model, "grpo", "frozen", OPTIONS | rewards | options | {"train.rl.servers": [], "train.rl.learning_rate": 1e-9}
    )
    assert steps.reward[5:].mean() > frozen.steps.reward[5:].mean() + 0.15
    assert (steps.sampler_kl.median() > 1e-4) == bool(staleness)
    assert "training-sampler" in training_charts(cotloop.findings("out").training, exact=True)


def test_importance_weights_scale_the_loss_and_are_truncated(model):
    _, method = begun(model, "grpo")
    lesson, tally = Lesson((row(2),), sampler_log_probs=[log(0.4), log(0.1)]), Tally()
    assert method.loss([lesson], scores(0.2, 0.5), tally) == pytest.approx(-(0.5 + 2))
    assert tally.means()["truncated_weights"] == 0.5


def test_lost_server_stops_the_run_and_resuming_gives_the_same_weights(model, server):
    class Disconnecting(Observer):
        def stepped(self, record, share_done):
            server.is_down = record.step == 2

    options = OPTIONS | {"train.rl.servers": server.url, "train.steps": 4, "retry.first_wait": 0}
    with pytest.raises(ModelFailure, match="is unreachable"):
        train(model, "grpo", "stopped", options, Disconnecting())
    assert cotloop.findings("stopped").status == "stopped"
    with VllmServer(model.removeprefix("local:")) as replacement:
        cotloop.resume("stopped", {"train.rl.servers": replacement.url})
        assert len(set(replacement.engine.sampled_adapters)) == 2
        train(model, "grpo", "unbroken", options | {"train.rl.servers": replacement.url})
    torch.testing.assert_close(weights("stopped"), weights("unbroken"), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("options", "initializer_range", "message"),
    [
        ({"is_processed": False}, 0.3, "--logprobs-mode processed_logprobs"),
        ({"allows_adapters": False}, 0.3, "VLLM_ALLOW_RUNTIME_LORA_UPDATING"),
        ({}, 0.02, "does not serve the base of"),
    ],
)
def test_misconfigured_server_is_refused_with_the_cause(model, tmp_path, options, initializer_range, message):
    saved(tmp_path / "served", initializer_range=initializer_range)
    with VllmServer("served", **options) as running, pytest.raises(ModelFailure, match=message):
        train(model, "grpo", "out", OPTIONS | {"train.rl.servers": running.url})


@pytest.mark.parametrize(
    ("options", "message"),
    [({"train.rl.servers": "localhost:8000"}, "should look like"), ({"train.weights": "all"}, "train.weights=lora")],
)
def test_invalid_server_settings_are_refused(model, options, message):
    with pytest.raises(BadInput, match=message):
        train(model, "grpo", "out", {"train.rl.servers": "http://127.0.0.1:1"} | options)
