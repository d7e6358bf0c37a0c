"""Time and memory of the whole `cotloop report` command, on simulated runs with 2,000-character replies."""

import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.process import measure
from tests.simulated import carry_on, copier, rambling, simulate


def wordy(prompt, random):
    return rambling(random, 1990) + "\n" + copier(prompt, random)[-8:]


def typical(*arguments: object) -> tuple[float, float]:
    times, memories = zip(*(measure(*arguments) for _ in range(3)), strict=True)
    return median(times), max(memories)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for cycles in (40, 400):
            run = Path(scratch) / str(cycles)
            replies = len(simulate(run, wordy, cycles=cycles, games=8).prompts)
            seconds, megabytes = typical("report", run)
            page = (run / "report.html").stat().st_size / 1e6
            print(f"{cycles} cycles, {replies:,} replies: {seconds:.1f} s, {megabytes:.0f} MB, page {page:.1f} MB")
            for arguments in (["report", run, "--json"], ["export", run, "--format", "turns"]):
                print(f"  {arguments[0]} {arguments[-1]}: {typical(*arguments)[0]:.1f} s")
            began = time.perf_counter()
            carry_on(run, wordy, cycles=cycles + 1)
            print(f"  resuming for one more cycle, with its probe: {time.perf_counter() - began:.2f} s")
