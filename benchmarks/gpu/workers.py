"""The measurements of the GPU check. Each runs in a process of its own, and prints its results as JSON lines."""

import json
import sys
from pathlib import Path
from statistics import median

import torch

from benchmarks.gpu.floors import compute_floor_seconds, measure_ceilings
from benchmarks.gpu.random_model import save_random_model
from benchmarks.gpu.workloads import SAMPLING_WORKLOADS, TRAINING_WORKLOADS, TRL_MICRO_BATCH_SIZES, TRL_SETUPS
from benchmarks.process import own_peak
from benchmarks.training_steps import CotloopSide, build_plan, draw_batches, read_clock, time_trl_steps
from cotloop.models.local.devices import choose_device


def emit_result(section: str, workload: str, **values: object) -> None:
    print(json.dumps({"section": section, "workload": workload, **values}), flush=True)


def prepare_model(directory: str) -> None:
    save_random_model(Path(directory), str(choose_device("auto")))


def measure_cotloop(directory: str) -> None:
    device, start = choose_device("auto"), read_clock()
    ceilings = measure_ceilings(device)
    emit_result("device", torch.cuda.get_device_name(), **ceilings._asdict())
    settings = _get_settings(directory)
    side = CotloopSide(settings)
    decoder = side.trainer.policy.model.decoder.backends[0].description
    emit_result("start-up", "load, check and compile", seconds=read_clock() - start, decoder=decoder)
    # Training goes first, so that sampling uses an adapter that is no longer zero.
    for name, workload in TRAINING_WORKLOADS.items():
        torch.cuda.reset_peak_memory_stats()
        emit_result("training", name, side="cotloop", seconds=median(side.time_steps(workload)), megabytes=own_peak())
    for name, workload in SAMPLING_WORKLOADS.items():
        warm_up_states, *batches = draw_batches(build_plan(settings, workload), workload)
        side.sample_groups(warm_up_states, workload.sample_count, 2)
        durations = []
        for states in batches:
            start = read_clock()
            groups = side.sample_groups(states, workload.sample_count, workload.token_count)
            durations.append(read_clock() - start)
        prompts = [sequence.prompt for group in groups for sequence in group]
        floor_seconds = compute_floor_seconds(side.checkpoint.network, prompts, workload.token_count, ceilings)
        prompt_tokens = sum(map(len, prompts)) / len(prompts)
        emit_result(
            "sampling", name, seconds=median(durations), floor_seconds=floor_seconds, prompt_tokens=prompt_tokens
        )
    emit_result("agreement", name, mean_log_prob=_measure_agreement(side, groups[0]))


def measure_trl(directory: str, setup: str, *workload_names: str) -> None:
    # cuDNN's attention plans again at every length, which would put `generate` at a disadvantage.
    torch.backends.cuda.enable_cudnn_sdp(False)
    for name in workload_names:
        workload = TRAINING_WORKLOADS[name]
        options = TRL_SETUPS[setup] if workload.method == "grpo" else {}
        torch.cuda.reset_peak_memory_stats()
        durations = time_trl_steps(_get_settings(directory), workload, TRL_MICRO_BATCH_SIZES[name], **options)
        emit_result("training", name, side=f"TRL, {setup}", seconds=median(durations), megabytes=own_peak())


def _get_settings(directory: str) -> dict[str, str]:
    return {"model.name": f"local:{directory}", "train.preset": "gpu"}


@torch.no_grad()
def _measure_agreement(side: CotloopSide, sequences: list) -> dict[str, float]:
    """If the decoder samples from the trainer's distribution, mean surprisal equals mean entropy."""
    scores = side.trainer.policy.score([sequence.reply.row for sequence in sequences], 1.0)
    return {"surprisal": -scores.log_probs.mean().item(), "entropy": scores.entropy.mean().item()}


if __name__ == "__main__":
    {"model": prepare_model, "cotloop": measure_cotloop, "trl": measure_trl}[sys.argv[1]](*sys.argv[2:])
