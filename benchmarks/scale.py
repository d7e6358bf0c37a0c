"""Every command on every game, at a usual size and at ten times that, with a simulated model on loopback."""

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import cotloop
from benchmarks.hosted import serving
from benchmarks.process import measure
from tests.simulated import simulate

# Stockfish gets few nodes, so that the time is cotloop's and not the engine's.
GAMES = {
    "tictactoe": [],
    "connect4": ["--opponent", "random", "--opponent", "heuristic"],
    "chess": ["--opponent", "random", "--set", "judge.nodes=1000"],
    "hanoi:n=4..5,start=random": [],
    "blocks:n=6,start=random": [],
    "checkers:n=5,start=random": [],
    "river:n=5,start=random": [],
    "keydoor": [],
}
USUAL_GAMES, CYCLES = 4, 3


def commands(model: dict, game: str, times: int, *settings: str) -> str:
    run, lines = Path(tempfile.mkdtemp(dir=".")), Path("positions.jsonl")
    asking = ["--model", model["name"], "--base-url", model["base_url"], "--games", USUAL_GAMES * times]
    asking += ["--game", game, *GAMES[game], *(f"--set={each}" for each in ("probe.max_positions=20", *settings))]
    found = {"run": measure("run", *asking, "--cycles", CYCLES, "--out", run)}
    began = time.perf_counter()
    requests, turns = cotloop.findings(run).requests, cotloop.load(run).turns
    in_python = time.perf_counter() - began
    lines.write_text("".join(json.dumps({"start": position}) + "\n" for position in turns.position))
    shorter = shutil.copytree(run, f"{run}-shorter")
    found |= {
        "dry run": measure("run", *asking, "--dry-run"),
        "resume": measure("resume", run, "--cycles", CYCLES + 1),
        "eval": measure("eval", *asking, "--bank", run),
        "report": measure("report", run),
        "compare": measure("compare", run, shorter),
        "export": measure("export", run, "--format", "sft"),
        "judge": measure("judge", lines, "--game", game, "--set", "judge.nodes=1000"),
    }
    figures = ", ".join(f"{name} {seconds:.1f} s" for name, (seconds, _) in found.items())
    peak = max(megabytes for _, megabytes in found.values())
    return f"{game} x{times}, {requests:,} requests: {figures}, findings and load {in_python:.2f} s; {peak:.0f} MB"


def crowd(model: dict) -> str:
    asking = ["--model", model["name"], "--base-url", model["base_url"], "--opponent", "heuristic", "--cycles", 1]
    seconds, megabytes = measure("run", *asking, "--games", 1000, "--concurrency", 1000, "--out", "crowd")
    return f"1,000 games at once, {cotloop.findings('crowd').requests:,} requests: {seconds:.1f} s, {megabytes:.0f} MB"


def long_run() -> str:
    class Clock(cotloop.Observer):
        def cycle_done(self, row) -> None:
            ends.append(time.perf_counter())

    ends = []
    simulate(Path("long"), observer=Clock(), cycles=404, games=8, probe__every=0)
    early, late = (1000 * median(ends[at + 1] - ends[at] for at in range(mid - 5, mid + 2)) for mid in (10, 400))
    return f"A cycle with a model that takes no time: {early:.0f} ms at cycle 10, {late:.0f} ms at cycle 400"


def starting() -> str:
    asked = (["--help"], ["list", "games"], ["list", "opponents"], ["list", "studies"], ["list", "runs"])
    return ", ".join(f"{' '.join(each)} {median(measure(*each)[0] for _ in range(5)):.2f} s" for each in asked)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="*", choices=GAMES, default=list(GAMES))
    chosen = parser.parse_args().games
    with tempfile.TemporaryDirectory() as scratch, serving("random", 0) as models:
        os.chdir(scratch)
        print(starting(), long_run(), crowd(models["compatible"]), sep="\n", flush=True)
        for game in chosen:
            for times in (1, 10):
                print(commands(models["compatible"], game, times), flush=True)
        with serving("wordy", 0) as wordy:
            for times in (1, 10):
                figures = commands(wordy["compatible"], "tictactoe", times, "bank.examples=4")
                print(f"With four examples and replies of 8,000 characters, {figures}", flush=True)
