import json
from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean, median

import pytest

from cotloop import BadInput, judge_position
from cotloop.games import load_game
from cotloop.games.exhaustive import Exhaustive
from cotloop.games.puzzles import blocks_search, hanoi
from cotloop.games.puzzles.keydoor import fixed_levels
from cotloop.games.state import reachable
from cotloop.store.planning import playable_game
from tests.simulated import judge_of

FACTS = json.loads((Path(__file__).parent / "data/puzzle-facts.json").read_text("utf-8"))


def shortest(spec):
    return judge_of(spec)(load_game(spec).start()).distance


@pytest.mark.parametrize("pegs", [3, 4])
def test_hanoi_facts(pegs):
    facts = FACTS["hanoi"]
    for n, moves in facts["shortest"][f"{pegs}_pegs"].items():
        assert shortest(f"hanoi:n={n},pegs={pegs}") == moves
    for n, expected in facts["distance_to_goal_over_all_states"][f"{pegs}_pegs"].items():
        game = load_game(f"hanoi:n={n},pegs={pegs}")
        distances = list(map(hanoi.distance, game.all_like(game.start())))
        assert [len(distances), sum(distances), max(distances), median(distances)] == list(expected.values())


def test_hanoi_over_all_pairs_of_pegs():
    towers = [hanoi.Towers((start,) * n, 3, goal) for n in range(1, 11) for start in range(3) for goal in range(3)]
    assert sum(map(hanoi.distance, towers)) == FACTS["hanoi"]["moves_over_all_6_peg_pairs_N_1_to_10"]


@pytest.mark.parametrize("n", [str(n) for n in range(1, 11)])
def test_checkers_facts(n):
    facts, judge = FACTS["checkers_jumping"], judge_of("checkers")
    start = load_game(f"checkers:n={n}").start()
    states = reachable(start, 10**6).values()

    def solutions(state):
        return sum(solutions(state.after(move)) for move in judge(state).correct_moves) or 1

    assert (judge(start).distance, solutions(start)) == (facts["shortest"][n], facts["shortest_solution_count"][n])
    assert len(states) == facts["reachable_states"][n]
    assert sum(judge(state).distance is not None for state in states) == facts["reachable_states_still_solvable"][n]


@pytest.mark.parametrize("boat", [2, 3, 4])
def test_river_facts(boat):
    facts = FACTS["river_crossing"]
    lengths = (
        facts["shortest"][f"capacity_{boat}"] | facts["shortest_N_9_10_from_pair_type_search_only"][f"capacity_{boat}"]
    )
    assert {n: shortest(f"river:n={n},boat={boat}") for n in lengths} == lengths


@pytest.mark.parametrize("instance", FACTS["block_world"]["instances"], ids=lambda instance: instance["N"])
def test_blocks_facts(instance):
    start = load_game(f"blocks:n={instance['N']}").start()
    assert (list(start.now), list(start.goal)) == (instance["start"], instance["goal"])
    assert judge_of("blocks")(start).distance == instance["shortest"]


@pytest.mark.parametrize("spec", ["hanoi:n=3,pegs=4,goal=1", "river:n=4", "river:n=4,boat=2", "checkers:n=3", "blocks"])
def test_each_solver_agrees_with_plain_search(spec):
    plain, judge = Exhaustive(puzzle=True), judge_of(spec)
    for state in reachable(load_game(spec).start(), 10**4).values():
        if state.outcome is None:
            # Plain search stops at the goal, which no shortest path passes through.
            assert judge(state) == plain.verdict(state)


@pytest.mark.parametrize("goal", [("ABCDEF", "", ""), ("ABC", "DE", "F")])
def test_the_guided_search_of_large_blocks_finds_true_distances(monkeypatch, goal):
    monkeypatch.setattr(blocks_search, "TABLED", 4)
    truth = blocks_search._table("|".join(goal))
    positions = Random(0).sample(sorted(truth), 300)
    assert blocks_search.Search(goal).distances(positions) == ([truth[each] for each in positions], True)


def test_ten_blocks_are_solved_exactly_and_a_search_that_gives_up_says_so(monkeypatch):
    judge, game = judge_of("blocks"), load_game("blocks:n=10")
    state, lengths = game.start(), []
    while state.outcome is None:
        assert judge(state).exact
        lengths.append(judge(state).distance)
        state = state.after(judge(state).correct_moves[0])
    assert lengths == list(range(19, 0, -1))
    monkeypatch.setattr(blocks_search, "MOST_VISITS", 1)
    assert not judge(game.any_start("n=10", Random(0))).exact


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("river:n=4,boat=2", "cannot be solved.*boat=3"),
        ("river:n=3..6,boat=3", "n=6 and boat=3"),
        ("hanoi:n=11", "from 1 to 10"),
        ("blocks:n=0", "from 1 to 10"),
        ("checkers:n=1..999999999", "takes a number"),
        ("hanoi:n=10,pegs=5", "at most 8 disks"),
        ("hanoi:goal=3", "one of the pegs"),
        ("hanoi:n=5..3", "takes a number"),
        ("hanoi:start=anywhere", "textbook or random"),
        ("keydoor:levels=easy", "train, test or hard"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(spec, cause):
    with pytest.raises(BadInput, match=cause):
        playable_game(spec)


def test_the_judge_knows_a_dead_end():
    assert judge_position(game="river:n=4,boat=2")["distance"] is None
    stuck = judge_position(["2-3", "1-2"], game="checkers")
    assert (stuck["distance"], stuck["correct_moves"], stuck["decisive"]) == (None, [], False)


def test_the_mazes_levels_follow_the_recipe_and_training_avoids_the_fixed_ones():
    game, judge, random = load_game("keydoor"), judge_of("keydoor"), Random(0)
    test, hard = fixed_levels("test"), fixed_levels("hard")
    walls = [fmean(maze.level.count("#") for maze in levels) for levels in (test, hard)]
    assert (len(test), len(hard)) == (150, 150)
    assert walls[0] + 2 < walls[1]
    drawn = [game.draw_start("train", random) for _ in range(400)]
    assert not {maze.unit() for maze in drawn} & {maze.unit() for maze in test + hard}
    assert fmean(judge(maze).distance for maze in drawn) == pytest.approx(8.4, abs=0.6)

    def solves(state):
        for _ in range(30):
            state = state if state.outcome else state.after(game.demonstrate(state, random))
        return state.outcome == (1,)

    assert fmean(map(solves, drawn)) == pytest.approx(0.79, abs=0.07)


def test_the_door_needs_the_key():
    maze = load_game("keydoor").position("K.#../..D.G/..#../..#../..#.. at 1,1")
    assert "right" not in maze.legal_moves
    for move in ("up", "left", "down", "right", "right", "right", "right"):
        maze = maze.after(move)
    assert (maze.outcome, Counter(maze.cells)["K"], Counter(maze.cells)["D"]) == ((1,), 0, 0)
