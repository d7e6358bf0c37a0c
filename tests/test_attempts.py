"""How attempts at a puzzle end, and the grid of variants."""

import json
import re
from pathlib import Path

import pytest

import cotloop
from cotloop.games import load_game
from cotloop.loop import sampler
from tests.conftest import rows
from tests.simulated import SimulatedModel, judge_of, offered, says, simulate

HANOI = load_game("hanoi")


def towers(prompt):
    line, goal = re.findall(r"(Peg 0: .*) Goal: peg (\d)", prompt)[-1]
    return HANOI.position("|".join(re.findall(r": ([^.]*)\.", line.replace("empty", ""))) + f" to {goal}")


def solver(prompt, random):
    return says(judge_of("hanoi")(towers(prompt)).correct_moves[0])


def shuffler(prompt, random):
    return says("0-1" if "0-1" in offered(prompt) and towers(prompt).places[0] == 0 else "1-0")


def ended(policy, game="hanoi"):
    options = {"cycles": 1, "games": 1, "probe__enabled": False, "bank__examples": 0, "vote__attempts": 1}
    simulate(Path("run"), policy, game=game, **options)
    [result] = cotloop.findings("run").variants
    return [kind for kind, count in result.failures.items() if count], len(cotloop.load("run").turns), result.legal


@pytest.mark.parametrize(
    ("policy", "game", "expected"),
    [
        (solver, "hanoi", ([], 7, 1)),
        (solver, "hanoi:cap=5", (["too long"], 5, 1)),
        (shuffler, "hanoi", (["loop"], 4, 1)),
        (shuffler, "hanoi:repeats=0", (["loop"], 14, 1)),
        (lambda *_: "Move: 2-1", "hanoi", (["illegal"], 1, 0)),
        (lambda *_: "Move: 2-1", "hanoi:illegal=step", (["illegal"], 14, 0)),
        (lambda *_: "Hard to say.", "hanoi", (["unparseable"], 1, 0)),
        (lambda *_: "That should do.\nMove: done", "hanoi:illegal=step", (["early stop"], 1, 0)),
        (
            lambda prompt, _: says(min(offered(prompt), key=len) if "1-2" not in prompt else "1-2"),
            "checkers",
            (["dead end"], 2, 1),
        ),
    ],
)
def test_each_way_to_end(policy, game, expected):
    assert ended(policy, game) == expected


def test_an_illegal_move_that_costs_a_step_counts_as_excess():
    def stumbler(prompt, random):
        return "Move: 2-2" if random.random() < 0.2 else solver(prompt, random)

    options = {"cycles": 1, "games": 6, "probe__enabled": False, "vote__k": 1, "vote__attempts": 1}
    simulate(Path("run"), stumbler, game="hanoi:illegal=step,cap=50", **options)
    [result], turns = cotloop.findings("run").variants, cotloop.load("run").turns
    assert (result.solved, result.excess) == (1, pytest.approx(turns.move.isna().sum() / 6))
    assert 0.5 < result.legal < 1


def test_a_bank_from_some_variants_is_evaluated_on_others(cli, monkeypatch):
    def small_towers_only(prompt, random):
        return solver(prompt, random) if towers(prompt).n < 5 else "Move: 9-9"

    simulate(Path("run"), small_towers_only, game="hanoi:n=3..4,start=random", cycles=1, probe__max_positions=5)
    assert {HANOI.position(key).n for (key,) in rows(Path("run"), "SELECT position FROM probes")} == {5}
    model = SimulatedModel(small_towers_only)
    monkeypatch.setattr(sampler.Sampler.__init__, "__defaults__", (lambda *_: model,))
    arguments = (
        "eval",
        "--bank",
        "run",
        "--game",
        "hanoi:n=2..6,goal=1..2",
        "--set=bank.symmetry=false",
        "--set=vote.k=1",
    )
    result = json.loads(cli(*arguments, "--set=probe.final_samples=4", "--json").stdout)
    grid = {each["variant"]: each for each in result["grid"]}
    assert [name for name in grid if grid[name]["trained"]] == ["n=3,pegs=3,goal=2", "n=4,pegs=3,goal=2"]
    assert [each["attempts"] for each in result["grid"]] == [8, 26, 80, 4, 4] * 2
    assert list(result["solved"].values()) == [1, 1, 1, 0, 0] * 2
    assert grid["n=6,pegs=3,goal=1"]["failures"]["illegal"] == 4
    assert result["bank_size"] == len(cotloop.load("run").bank)
    assert min(judge_of("hanoi")(state).distance for state in map(towers, model.prompts) if state.n == 6) >= 46
    assert "trained on" in cli(*arguments).stdout
