"""Real runs of a real model, one at a time: accuracy, the probe and its controls, wall time and peak memory.

python -m benchmarks.learning model    chooses between the two SmolLM2 sizes, on a tuning split
python -m benchmarks.learning recipes  three seeds each of the default, no repair and wins, on the default split

Names after either word, such as `default` or `360M`, run only those.
"""

import sys
from pathlib import Path
from statistics import fmean

import cotloop
from benchmarks.process import measure

TUNING = ["--seed", "100", "--set", "probe.split_seed=1"]
RECIPES = {"default": [], "no-repair": ["--set", "repair.enabled=false"], "wins": ["--recipe", "wins"]}
STUDIES = {
    "model": {
        size: [[*TUNING, "--model", f"local:HuggingFaceTB/SmolLM2-{size}-Instruct"]] for size in ("135M", "360M")
    },
    "recipes": {name: [[*flags, "--seed", str(seed)] for seed in range(3)] for name, flags in RECIPES.items()},
}


def run(out: Path, flags: list[str]) -> dict[str, float]:
    seconds, megabytes = measure("run", *flags, "--out", out)
    found = cotloop.findings(out)
    figures = {"first_cycle": found.cycles[0].accuracy, "last_quarter": found.last_quarter.value, **found.probe}
    figures |= {"repaired": found.repaired_share, "seconds": seconds, "megabytes": megabytes}
    print(out.name, found.verdict.label, shown(figures), flush=True)
    return figures


def shown(figures: dict[str, float]) -> str:
    return " ".join(f"{name}={value:.3f}" for name, value in figures.items())


if __name__ == "__main__":
    study, *only = sys.argv[1:]
    for name in only or STUDIES[study]:
        repeats = STUDIES[study][name]
        runs = [run(Path("runs/learning") / f"{name}-{number}", flags) for number, flags in enumerate(repeats)]
        print(name, "mean", shown({key: fmean(figures[key] for figures in runs) for key in runs[0]}), flush=True)
