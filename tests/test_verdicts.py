"""A verdict needs more than a significant difference."""

from pathlib import Path

import pytest

import cotloop
from cotloop.games import load_game
from cotloop.report.statistics import add_seed_variance, sign_flip
from tests import null_models
from tests.simulated import example_move, guesser, simulate, skilled

QUICK = {"cycles": 1, "games": 2}


@pytest.mark.parametrize("is_skilled", [False, True])
def test_gain_from_format_compliance_is_no_evidence(is_skilled):
    simulate(Path("run"), null_models.build_compliance_policy(0, is_skilled=is_skilled), **QUICK)
    verdict = cotloop.findings("run").verdict
    assert verdict.test.p < 0.01
    assert (verdict.label, verdict.objection) == ("no-evidence", "format")
    assert "format compliance" in verdict.headline


def test_gain_in_skill_counts_although_compliance_rises_too():
    policy = skilled(lambda prompt: 0.9 if example_move(prompt) else 0.4)
    simulate(Path("run"), lambda p, rng: policy(p, rng) if example_move(p) or rng.random() < 0.6 else "Hm.", **QUICK)
    assert cotloop.findings("run").verdict.label == "improved"


def test_gain_that_ends_at_chance_is_no_evidence():
    simulate(Path("run"), skilled(lambda prompt: 0.39 if example_move(prompt) else 0.05), **QUICK)
    verdict = cotloop.findings("run").verdict
    assert (verdict.label, verdict.objection) == ("no-evidence", "chance")


def test_connect_four_is_compared_with_the_most_central_column():
    options = {"game": "connect4", "opponents": ["random"], "bank__examples": 0, "probe__max_positions": 30}
    simulate(Path("run"), guesser, judge__kind="minimax", judge__depth=2, probe__final_samples=1, **QUICK, **options)
    findings = cotloop.findings("run")
    baseline = findings.verdict.baseline
    assert baseline.accuracy >= findings.probe["chance"]
    assert any("The best baseline with no model" in sentence for sentence in findings.verdict.sentences)
    game = load_game("connect4")
    state = game.position("...O.../...X.../...O.../...X.../...O.../...X...")
    assert game.list_fixed_strategies(state) == {"always playing the most central column": ("3", "5")}


def test_pooled_verdict_treats_the_seed_as_the_unit():
    for seed, gain in enumerate((0.35, -0.15, 0.1)):
        policy = skilled(lambda prompt, gain=gain: 0.55 + gain * bool(example_move(prompt)))
        simulate(Path(f"runs/{seed}"), policy, seed=seed, guards__near_perfect=False, **QUICK)
    [group] = cotloop.compare("runs").groups
    assert group.verdict == "no-evidence"
    assert group.gain.low < -0.3 < 0.5 < group.gain.high
    assert f"interval {round(100 * group.gain.low):+d} to" in group.sentence


def test_pooled_seeds_that_all_gain_are_improved():
    for seed in range(3):
        simulate(Path(f"runs/{seed}"), null_models.build_seed_policy(0, seed, 0.3), seed=seed, **QUICK)
    assert cotloop.compare("runs").groups[0].verdict == "improved"


def test_seeds_that_agree_do_not_outweigh_too_few_positions():
    assert add_seed_variance(sign_flip([1, 1, 0, 0]), [0.5, 0.5001, 0.4999]).p > 0.05


def test_maze_positions_of_one_level_count_once():
    simulate(Path("run"), null_models.build_maze_policy(0), game="keydoor", **QUICK)
    levels = {state.unit() for state in null_models.list_maze_positions().values()}
    assert cotloop.findings("run").verdict.test.gain.n == len(levels) < 100


def test_sign_flip_flips_whole_clusters():
    assert sign_flip([1] * 12).p < 0.01 < 0.2 < sign_flip([1] * 12, [0, 1, 2] * 4).p


def test_report_leads_with_the_tested_gain(cli, finished_run):
    gain = cotloop.findings(finished_run).verdict.test.gain.value
    assert f"Tested gain        {round(100 * gain):+d} points" in cli("report", finished_run).stdout


def test_finished_runs_without_a_probe_are_not_interim():
    for seed in (0, 1):
        simulate(Path(f"runs/{seed}"), seed=seed, probe__enabled=False, **QUICK)
    [group] = cotloop.compare("runs").groups
    assert "interim" not in group.sentence
