"""Every comparison with a peer, one after another. Needs `pip install trl dspy`, and llama.cpp on PATH."""

import os
import subprocess
import sys

COMPARISONS = {
    "sampling": "Sampling: seconds for a batch, and each side's time over cotloop's",
    "training": "Training: a step, against TRL",
    "client": "Hosted models: processor time for a request, and each side's over cotloop's",
}

# The peers' progress bars would bury the figures.
QUIET = os.environ | {
    "TQDM_DISABLE": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
}

for name, title in COMPARISONS.items():
    print(f"\n{title}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=QUIET, check=True)
