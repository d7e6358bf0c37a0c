"""Training in two processes on the CPU."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

from safetensors.torch import load_file

import cotloop
from tests.conftest import NIM, rows
from tests.test_training import JUDGE, SMALL, flags, train, weights
from tests.tiny import saved

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses gloo on the loopback interface")
ENVIRONMENT = {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(Path(__file__).parents[1])}
STAGES = "sft,dpo,grpo,ppo"
# With an odd batch and a small micro-batch, the two processes need different numbers of passes.
OPTIONS = JUDGE | {"train.steps": 2, "train.rl.batch": 5, "game": NIM, "train.micro_tokens": 120, "train.rl.kl": 0.1}
WORKER = """
import os, cotloop
from pathlib import Path
from cotloop import api
from cotloop.training import trainer

class RecordingModel:
    def __init__(self, model):
        self.model = model

    def sample(self, *job):
        assert self.model._checkpoint.network.model.layers[0].input_layernorm.weight.to_local().numel() == 32 / 2
        Path(f"rank-{os.environ['RANK']}-sampled-a-shard").touch()
        return self.model.sample(*job)

sample_shard = trainer.sample_shard
trainer.sample_shard = lambda model, *arguments: sample_shard(RecordingModel(model), *arguments)
with api._leading():
    for stages, out, overrides in RUNS:
        if stages:
            settings = api.load_training_settings(stages, overrides)
            api.runner.start(settings, Path(out), cotloop.Observer(), hooks=api._HOOKS)
        else:
            api.runner.resume(Path(out), {}, cotloop.Observer(), hooks=api._HOOKS)
"""
IDLE_WORKER = """
import time
from cotloop.training import heartbeat, team

heartbeat.TIMEOUT_SECONDS, heartbeat.INTERVAL_SECONDS = 2, 0.1
job = team.get_team()
job.gathered(None)
with job.join_job():
    time.sleep(2.5)  # A process that is merely busy for longer than the timeout must survive.
    job.gathered(None)
    print(flush=True)
    job.gathered(time.sleep(60 * job.rank))
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model"), tie_word_embeddings=True)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def launch(mode, *arguments):
    command = [sys.executable, "-m", "accelerate.commands.launch", mode, "--num_processes=2"]
    command += ["--main_process_port", find_free_port(), *arguments]
    process = subprocess.run(command, env=os.environ | ENVIRONMENT, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    return process.stdout


def assert_runs_match(actual, expected):
    for measure in ("loss", "gradient_norm", "reward", "turns"):
        values = [list(cotloop.load(run).steps[measure]) for run in (actual, expected)]
        assert values[0] == pytest.approx(values[1], abs=1e-3, nan_ok=True)
    assert rows(Path(actual), "SELECT * FROM checks") == rows(Path(expected), "SELECT * FROM checks")
    torch.testing.assert_close(weights(actual), weights(expected), atol=1e-4, rtol=0)


def test_two_processes_match_one(model):
    train(model, STAGES, "one", OPTIONS)
    output = launch(
        "--multi_gpu", "-m", "cotloop", "train", STAGES, "--model", model, "--out", "two", *flags(SMALL | OPTIONS)
    )
    assert output.count("Report:") == 1
    assert_runs_match("two", "one")


def test_two_sharded_processes_match_one_and_resume_its_checkpoint(model):
    class Stopping(cotloop.Observer):
        def stepped(self, record, share_done):
            if record.step == 3:
                raise cotloop.ModelFailure("stop")

    lora, full = OPTIONS | {"train.checkpointing": True}, OPTIONS | {"train.weights": "all"}
    train(model, STAGES, "lora-one", lora)
    train(model, STAGES, "all-one", full)
    with pytest.raises(cotloop.ModelFailure):
        train(model, STAGES, "all-two", full, Stopping())
    runs = [(STAGES, "lora-two", SMALL | lora | {"model.name": model}), (None, "all-two", None)]
    Path("worker.py").write_text(f"RUNS = {runs!r}\n{WORKER}")
    launch("--use_fsdp", "worker.py")
    assert_runs_match("lora-two", "lora-one")
    assert_runs_match("all-two", "all-one")
    torch.testing.assert_close(
        *(load_file(f"all-{count}/model.safetensors") for count in ("two", "one")), atol=1e-4, rtol=0
    )
    assert Path("all-two/config.json").read_text() == Path("all-one/config.json").read_text()
    assert sorted(path.name for path in Path().glob("rank-*")) == ["rank-0-sampled-a-shard", "rank-1-sampled-a-shard"]


def test_frozen_process_ends_the_job_promptly():
    """As on two machines, no launcher watches both processes, and the frozen one closes no connection."""
    shared = ENVIRONMENT | {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": find_free_port(),
        "WORLD_SIZE": "2",
        "LOCAL_RANK": "0",
    }
    leader, follower = (
        subprocess.Popen(
            [sys.executable, "-c", IDLE_WORKER],
            env=os.environ | shared | {"RANK": rank},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    )
    with leader, follower:
        try:
            assert follower.stdout.readline() == "\n"
            follower.send_signal(signal.SIGSTOP)
            assert leader.wait(timeout=30) == 1
            assert "Process 1 has not responded" in leader.stderr.read()
        finally:
            follower.kill()
            leader.kill()
