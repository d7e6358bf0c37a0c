"""Real processes, really stopped."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from random import Random

import pytest

import cotloop
from cotloop import Observer, load_settings, settings_toml
from cotloop.loop import runner
from tests.conftest import played, rows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")
CONCURRENCY = 4


@pytest.fixture
def unbroken(tmp_path, serve):
    """A server, after it has served one whole run from `settings.toml`."""
    server = serve()
    small = {"cycles": 3, "games": 2, "concurrency": CONCURRENCY, "probe": {"max_positions": 12, "final_samples": 1}}
    settings = load_settings(None, small | {"model": server.model("compatible"), "critic.enabled": True})
    (tmp_path / "settings.toml").write_text(settings_toml(settings))
    runner.start(settings, tmp_path / "unbroken", Observer())
    server.whole, server.delay = len(server.seen), 0.005
    server.seen.clear()
    return server


def launch(run, **options):
    arguments = ["resume", run] if run.exists() else ["run", "settings.toml", "--out", run]
    command = [sys.executable, "-m", "cotloop", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def wait_for_requests(server, count, process):
    while len(server.seen) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.001)


def finish(run, tmp_path):
    assert cotloop.findings(run).status == "stopped"
    runner.resume(run, {}, Observer())
    assert played(run) == played(tmp_path / "unbroken")


def test_twenty_kills_change_no_turn_and_repeat_only_requests_in_flight(tmp_path, unbroken):
    run, random = tmp_path / "killed", Random(0)
    for moment in sorted(random.sample(range(1, unbroken.whole - 40), 20)):
        stored = rows(run, "SELECT count(*) FROM samples")[0][0] if run.exists() else 0
        before = len(unbroken.seen)
        with launch(run) as process:
            wait_for_requests(unbroken, before + max(1, moment - stored), process)
            time.sleep(random.uniform(0, 0.008))
            process.kill()
        lost = len(unbroken.seen) - before - (rows(run, "SELECT count(*) FROM samples")[0][0] - stored)
        assert lost <= CONCURRENCY
    finish(run, tmp_path)
    # Each repeat had a hold against the budget when its process died.
    assert len(unbroken.seen) - unbroken.whole <= rows(run, "SELECT count(*) FROM holds")[0][0] <= 20 * CONCURRENCY


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_the_replies_in_flight(tmp_path, unbroken, stop):
    run = tmp_path / "interrupted"
    with launch(run, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for_requests(unbroken, 100, process)
        process.send_signal(stop)
        message = process.stderr.read()
    assert process.returncode == 130
    assert "cotloop resume" in message
    assert "Traceback" not in message
    assert (run / "report.html").exists()
    finish(run, tmp_path)
    assert len(unbroken.seen) == unbroken.whole


def test_a_full_disk_leaves_a_resumable_run(tmp_path, unbroken):
    import resource

    run = tmp_path / "full"
    with launch(run, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000,) * 2)) as process:
        message = process.stderr.read()
    assert process.returncode == 1
    assert "disk full" in message
    assert "cotloop resume" in message
    assert "Traceback" not in message
    finish(run, tmp_path)
    assert len(unbroken.seen) - unbroken.whole <= CONCURRENCY


@pytest.mark.parametrize(("game", "solver"), [("connect4", "bitbully"), ("chess", "stockfish")])
def test_a_solver_does_not_outlive_a_kill(game, solver):
    psutil = pytest.importorskip("psutil", reason="needs psutil, which comes with the local extra")
    if not (shutil.which(solver) or find_spec(solver)):
        pytest.skip(f"needs {solver}")
    command = [sys.executable, "-m", "cotloop", "judge", "--game", game, "--set=judge.nodes=100"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print('{"moves": []}', file=process.stdin, flush=True)
        assert "correct_moves" in process.stdout.readline()
        [child] = psutil.Process(process.pid).children()
        process.kill()
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 30
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)
