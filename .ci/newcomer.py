"""Run by a Python that has the wheel and no extra: hosted runs work, and a local one says what to install."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

# Last, so that the tests' server is found in the checkout and cotloop is not.
sys.path.append(str(Path(__file__).parents[1]))

import cotloop
from tests.server import Server

assert "site-packages" in cotloop.__file__ and not find_spec("torch")
with Server() as server, TemporaryDirectory() as folder:

    def command(line: str, status: int = 0) -> str:
        words, environment = [Path(sys.executable).with_name("cotloop"), *line.split()], os.environ | server.environment
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    command("run --model openai:gpt-6-luna --recipe paper --cycles 2 --out hosted")
    assert "Cycle by cycle" in command("report hosted")
    assert "best arm" in command("study lock-in --quick --model openai:gpt-6-luna --only greedy")
    assert 'pip install ".[local]"' in command("run", status=2)
print("The wheel works without extras.")
