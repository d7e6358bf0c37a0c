"""Exact verdicts on the largest puzzles, each in a fresh process; and a look-up in a large Connect Four bank."""

import json
import subprocess
import sys
import time
from random import Random
from statistics import median, quantiles

from cotloop.bank import Bank, Trace
from cotloop.games import load_game
from cotloop.judge import judge_for
from cotloop.settings import BankSettings, JudgeSettings

PUZZLES = ["hanoi:n=10", "hanoi:n=10,pegs=4", "checkers:n=10", "river:n=10", "blocks:n=8", "blocks:n=10", "keydoor"]
RANDOM_STARTS = 20
TRACES, LOOK_UPS = 100_000, 500


def main() -> None:
    if len(sys.argv) > 1:
        print(json.dumps(solve(sys.argv[1])))
        return
    for spec in PUZZLES:
        output = subprocess.run([sys.executable, "-m", __spec__.name, spec], stdout=subprocess.PIPE, check=True).stdout
        cold, along, fresh, slowest, exact = json.loads(output)
        print(
            f"{spec}: cold {cold:.2f} s; along solutions {1000 * along:.2f} ms; a new random start "
            f"{1000 * fresh:.1f} ms, at worst {1000 * slowest:.0f}; {exact} of {RANDOM_STARTS} exact",
            flush=True,
        )
    look_up()


def timed(work, *arguments):
    began = time.perf_counter()
    result = work(*arguments)
    return result, time.perf_counter() - began


def solve(spec: str) -> tuple[float, float, float, float, int]:
    began, random = time.perf_counter(), Random(7)
    game = load_game(spec)
    judge = judge_for(game, JudgeSettings())
    judge(game.start())
    cold, along, fresh, exact = time.perf_counter() - began, [], [], 0
    for _ in range(RANDOM_STARTS):
        state = game.any_start(game.variants[0], random)
        verdict, seconds = timed(judge, state)
        fresh.append(seconds)
        exact += verdict.exact
        while verdict.exact and (state := state.after(random.choice(verdict.correct_moves))).outcome is None:
            # Past the judge's memory, which would answer for positions that an earlier solution met.
            verdict, seconds = timed(judge._solver.verdict, state)
            along.append(seconds)
    return cold, median(along), median(fresh), max(fresh), exact


def look_up() -> None:
    game, random, states = load_game("connect4"), Random(0), {}
    while len(states) < TRACES + LOOK_UPS:
        state = game.start()
        while (state := state.play(random.choice(state.legal_moves))).outcome is None:
            states.setdefault(state.class_key, state)
    shuffled = random.sample(list(states.values()), TRACES + LOOK_UPS)
    traces = [
        Trace(str(number), state.key, random.choice(state.legal_moves), "game", "", 1, 1, 0, True, None, False, "")
        for number, state in enumerate(shuffled[:TRACES])
    ]
    bank, building = timed(Bank, game, BankSettings(), frozenset(), traces)
    _, again = timed(lambda: bank.holding(traces).view(shuffled[-1]))
    times = [timed(bank.view, state)[1] for state in shuffled[TRACES:]][1:]
    print(
        f"Look-up among {len(bank.traces):,} traces, none an exact match: median {1000 * median(times):.2f} ms, "
        f"99th percentile {1000 * quantiles(times, n=100)[-1]:.2f} ms. "
        f"Filing them: {building:.1f} s, then {again:.2f} s"
    )


if __name__ == "__main__":
    main()
