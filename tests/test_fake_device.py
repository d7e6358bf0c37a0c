"""Runs the fake-device tests in a subprocess, since that device cannot be unregistered."""

import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")


@pytest.mark.skipif(torch.cuda.is_available(), reason="the fake device cannot be registered beside a real one")
def test_every_local_path_runs_on_a_second_device():
    cases = Path(__file__).with_name("fake_device_cases.py")
    command = [sys.executable, "-m", "pytest", "-n0", "-q", "--tb=short", "-p", "no:cacheprovider", str(cases)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout
