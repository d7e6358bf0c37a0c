"""The GPU check: every CUDA test, then sampling and training beside TRL, on random weights at Qwen3-4B's shapes.

It needs one CUDA GPU with 80 GB, and `pip install ".[local,qlora,dev]"`. Nothing is downloaded. The exit status is 1
if a test or a measurement fails; a missed speed target is only reported.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.gpu.workloads import SAMPLING_WORKLOADS, TRAINING_WORKLOADS, TRL_DEFAULT_SETUP, TRL_SETUPS
from cotloop.store.planning import get_package_versions

PARTS = ("tests", "cotloop", "trl")
PACKAGES = ("cotloop", "torch", "triton", "transformers", "peft", "trl", "bitsandbytes")
ENVIRONMENT = os.environ | {"HF_HUB_OFFLINE": "1", "TQDM_DISABLE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
MAX_TEST_PROCESSES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", "-o", type=Path, default=Path("runs/gpu-check.json"))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--all-trl-setups", action="store_true", help="not only TRL's default; takes much longer")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("The GPU check needs a CUDA GPU, and torch finds none.")
    check = GpuCheck(arguments.output)
    with TemporaryDirectory() as model_directory:
        # Neither is timed, so they overlap.
        with subprocess.Popen(build_worker_command("model", model_directory), env=ENVIRONMENT):
            if "tests" in arguments.parts:
                check.run_tests()
        if "cotloop" in arguments.parts:
            check.run_worker("cotloop", model_directory)
        if "trl" in arguments.parts:
            for setup in TRL_SETUPS if arguments.all_trl_setups else [TRL_DEFAULT_SETUP]:
                check.run_worker("trl", model_directory, setup, *TRAINING_WORKLOADS)
    print("\n".join(["", *check.summarize(), f"Results: {arguments.output}"]))
    sys.exit(bool(check.results["failures"]))


def build_worker_command(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "benchmarks.gpu.workers", *arguments]


class GpuCheck:
    """The results file is rewritten after each measurement, so an interrupted check keeps what it has."""

    def __init__(self, output_path: Path) -> None:
        self._output_path, self._start = output_path, time.monotonic()
        self.results = {"versions": get_package_versions(PACKAGES), "failures": [], "measurements": []}

    def run_tests(self) -> None:
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-m",
            "cuda",
            "--tb=short",
            f"--maxprocesses={MAX_TEST_PROCESSES}",
        ]
        # Only these modules are collected, so that the other tests' dependencies need not be installed.
        command += [
            path for path in sorted(Path("tests").glob("test_*.py")) if "tests.devices" in path.read_text("utf-8")
        ]
        process = subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
        print(process.stdout, flush=True)
        self.results["tests"] = process.stdout.strip().rpartition("\n")[2]
        self._record_exit("tests", process.returncode)

    def run_worker(self, *arguments: str) -> None:
        with subprocess.Popen(
            build_worker_command(*arguments), env=ENVIRONMENT, stdout=subprocess.PIPE, text=True
        ) as process:
            for line in process.stdout:
                if line.startswith('{"section"'):
                    print(line, end="", flush=True)
                    self.results["measurements"].append(json.loads(line))
                    self._write_results()
        self._record_exit(" ".join((arguments[0], *arguments[2:3])), process.returncode)

    def summarize(self) -> list[str]:
        lines = [f"Tests: {self.results.get('tests', 'not run')}"]
        for name in SAMPLING_WORKLOADS:
            for result in self._find_results("sampling", name):
                seconds, floor = result["seconds"], result["floor_seconds"]
                lines.append(
                    f"Sampling {name}: {seconds:.2f} s, {seconds / floor:.2f} times the floor of {floor:.2f} s"
                )
        for name in TRAINING_WORKLOADS:
            seconds = {result["side"]: result["seconds"] for result in self._find_results("training", name)}
            for side, value in seconds.items():
                ratio = (
                    f", {value / seconds['cotloop']:.1f} times cotloop's"
                    if side != "cotloop" and "cotloop" in seconds
                    else ""
                )
                lines.append(f"{name}: {side} {value:.2f} s{ratio}")
        return [
            *lines,
            f"Failures: {', '.join(self.results['failures']) or 'none'}. Took {self.results['seconds']:.0f} s.",
        ]

    def _find_results(self, section: str, workload: str) -> list[dict]:
        return [
            each for each in self.results["measurements"] if (each["section"], each["workload"]) == (section, workload)
        ]

    def _record_exit(self, name: str, exit_status: int) -> None:
        self.results["failures"] += [name] if exit_status else []
        self._write_results()

    def _write_results(self) -> None:
        self.results["seconds"] = time.monotonic() - self._start
        self._output_path.parent.mkdir(parents=True, exist_ok=True)
        self._output_path.write_text(json.dumps(self.results, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
