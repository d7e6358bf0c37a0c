"""How often the verdict is wrong, over seeded runs of the whole loop on simulated models."""

import argparse
from collections import Counter
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from tempfile import TemporaryDirectory

from cotloop.report.evidence import read_deciding_look, weigh_evidence
from cotloop.report.tables import opened
from tests import null_models
from tests.simulated import simulate

POOL_SIZE = 3
MODELS = {
    "no gain, replies vary": lambda index: [null_models.build_gaining_policy(index, 0.0)],
    "no gain, steady": lambda index: [null_models.build_gaining_policy(index, 0.0, is_steady=True)],
    "format only, random moves": lambda index: [null_models.build_compliance_policy(index, is_skilled=False)],
    "format only, skilled": lambda index: [null_models.build_compliance_policy(index, is_skilled=True)],
    "seeds around no gain": lambda index: [null_models.build_seed_policy(index, seed, 0) for seed in range(POOL_SIZE)],
    "maze levels": lambda index: [null_models.build_maze_policy(index)],
    "20 points, replies vary": lambda index: [null_models.build_gaining_policy(index, 0.2)],
    "20 points, steady": lambda index: [null_models.build_gaining_policy(index, 0.2, is_steady=True)],
}


def compute_label(name: str, index: int) -> str:
    """Simulate one run, or one pool of seeds, and return its verdict."""
    looks, game = [], "keydoor" if "maze" in name else "tictactoe"
    for offset, policy in enumerate(MODELS[name](index)):
        with TemporaryDirectory() as directory:
            simulate(Path(directory), policy, game=game, seed=POOL_SIZE * index + offset, cycles=1, games=2)
            with opened(directory) as run:
                looks.append(read_deciding_look(run))
    return weigh_evidence(looks).label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    arguments = parser.parse_args()
    with Pool() as pool:
        for name in arguments.models:
            counts = Counter(pool.map(partial(compute_label, name), range(arguments.runs)))
            rates = ", ".join(f"{label} {count / arguments.runs:.1%}" for label, count in sorted(counts.items()))
            print(f"{name}, {arguments.runs} runs: {rates}", flush=True)


if __name__ == "__main__":
    main()
