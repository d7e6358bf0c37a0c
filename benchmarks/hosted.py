"""The paper recipe against a simulated model on loopback: requests and wall time."""

import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pipe, Process
from pathlib import Path
from statistics import fmean, median

from cotloop import Observer, load_settings
from cotloop.loop import runner
from cotloop.store.folder import RunFolder
from tests.server import Server
from tests.simulated import guesser, rambling, skilled

DELAY = 0.2
MODELS = {
    "83% correct": skilled(lambda _: 0.83),
    "random": guesser,
    "wordy": lambda prompt, random: rambling(random, 7900) + "\n" + guesser(prompt, random),
    "in fields": lambda *_: "<move>b2</move>",
}


def _serve(pipe, model: str, delay: float) -> None:
    with Server(MODELS[model], delay=delay, repeatable=False) as server:
        pipe.send((server.environment, {name: server.model(name) for name in ("openai", "anthropic", "compatible")}))
        pipe.recv()


@contextmanager
def serving(model: str, delay: float) -> Iterator[dict]:
    """In another process, so that the server's work is not counted."""
    ours, theirs = Pipe()
    process = Process(target=_serve, args=(theirs, model, delay))
    process.start()
    environment, models = ours.recv()
    os.environ.update(environment)
    try:
        yield models
    finally:
        ours.send("stop")
        process.join()


def play(model: dict, cycles: int, recipe: str = "paper") -> RunFolder:
    path = Path(tempfile.mkdtemp(dir=".")) / "run"
    given = {"recipe": recipe, "model": model, "cycles": cycles, "probe.enabled": False, "concurrency": 64}
    runner.start(load_settings(None, given), path, Observer())
    return RunFolder(path)


def longest_chain(database, cycle: int) -> int:
    """The longest game's requests, one after another, and then one for the critic, which needs every game."""
    chains = defaultdict(int)
    for episode, learner, ballots in database.rows(
        "SELECT episode, learner, ballots FROM turns WHERE cycle = ?", cycle
    ):
        # The learner's first two votes go out together.
        chains[episode] += len(json.loads(ballots)) - learner
    reviewed = database.value("SELECT 1 FROM samples WHERE cycle = ? AND purpose = 'critic'", cycle)
    return max(chains.values()) + bool(reviewed)


def requests_and_wall_time() -> None:
    for name in ("83% correct", "random"):
        with serving(name, 0) as models, play(models["openai"], 40).reading() as database:
            counts = [row.requests for row in database.cycle_rows()]
        print(f"{name} model, requests a cycle over 40 cycles: mean {fmean(counts):.0f}, most {max(counts)}")
    with serving("83% correct", DELAY) as models, play(models["openai"], 10).reading() as database:
        ratios = [row.seconds / (DELAY * longest_chain(database, row.cycle)) for row in database.cycle_rows()]
    print(
        f"Wall time over the longest chain at {DELAY * 1000:.0f} ms a reply: first cycle {ratios[0]:.2f}x, "
        f"the next nine median {median(ratios[1:]):.2f}x, worst {max(ratios[1:]):.2f}x"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        requests_and_wall_time()
