"""An SFT step and a GRPO step against TRL's, with the same model, adapter, prompts and numbers of tokens.

Each side runs in a process of its own, so that its peak memory is its own. Needs `pip install trl`.
"""

import argparse
import json
import os
import subprocess
import sys
from statistics import median

from benchmarks.process import KEEPING_MEMORY, own_peak
from benchmarks.training_steps import CotloopSide, Workload, time_trl_steps

WORKLOADS = {"sft": Workload("sft", 16, step_count=3), "grpo": Workload("grpo", 4, 8, 32, step_count=2)}
# TRL is given each way of cutting the batch, and the fastest counts.
TRL_MICRO_BATCHES = {"sft": (16, 4), "grpo": (32, 8)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local:HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        settings, workload, micro = {"model.name": arguments.model}, WORKLOADS[arguments.one[0]], int(arguments.one[1])
        seconds = time_trl_steps(settings, workload, micro) if micro else CotloopSide(settings).time_steps(workload)
        print(json.dumps([median(seconds), own_peak()]))
        return
    for method, micro_batches in TRL_MICRO_BATCHES.items():
        results = {}
        for micro in (0, *micro_batches):
            command = [sys.executable, "-m", __spec__.name, "--model", arguments.model, "--one", method, str(micro)]
            environment = KEEPING_MEMORY | os.environ if micro else os.environ
            output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
            seconds, megabytes = results[micro] = json.loads(output.splitlines()[-1])
            side = f"TRL, {micro} rows at a time" if micro else "cotloop"
            print(f"{method}, {side}: {seconds:.2f} s a step, {megabytes:,.0f} MB", flush=True)
        print(f"{method}: {min(results[micro][0] for micro in micro_batches) / results[0][0]:.1f}x", flush=True)


if __name__ == "__main__":
    main()
