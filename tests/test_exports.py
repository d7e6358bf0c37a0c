import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import cotloop
from cotloop.prompting.notes import REPAIR_HINT
from tests.simulated import GAME, board, carry_on, guesser, judge, simulate


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_turns_agree_with_the_judge_and_the_report(cli, finished_run):
    turns = lines(cli("export", finished_run, "--format", "turns").stdout)
    order = [(turn["cycle"], turn["episode"], turn["ply"]) for turn in turns]
    assert order == sorted(set(order))
    for turn in turns:
        verdict = judge(GAME.position(turn["position"]))
        assert turn["correct"] is (turn["move"] in verdict.correct_moves)
        assert turn["decisive"] is verdict.decisive
    report = json.loads(cli("report", finished_run, "--json").stdout)
    for row in report["cycles"]:
        grades = [turn["correct"] for turn in turns if turn["cycle"] == row["cycle"] and turn["decisive"]]
        assert (row["decisions"], row["accuracy"]) == (len(grades), pytest.approx(sum(grades) / len(grades)))
    assert sum(row["requests"] + row["probe_requests"] for row in report["cycles"]) == report["requests"]
    assert sum(row["cost_usd"] for row in report["cycles"]) == pytest.approx(report["cost_usd"])
    assert set(report["probe"]) == {"before", "after", "bank_off", "copy_nearest", "chance"}
    assert (report["status"], report["verdict"], report["symptoms"]) == ("finished", "improved", [])


@pytest.mark.parametrize("table", ["turns", "cycles", "bank", "episodes", "probes", "samples"])
def test_each_table_in_each_form(finished_run, table):
    loaded = getattr(cotloop.load(finished_run), table)
    for suffix in ("jsonl", "csv", "parquet"):
        assert cotloop.export(finished_run, table, f"t.{suffix}") == len(loaded) > 0
    pd.testing.assert_frame_equal(pd.read_parquet("t.parquet"), loaded, check_dtype=False)
    assert pd.read_csv("t.csv").shape == pd.read_json("t.jsonl", lines=True).shape == loaded.shape


def test_training_data_is_correct_unhinted_and_never_held_out(cli, finished_run):
    held_out = {GAME.position(key).class_key for key in cotloop.load(finished_run).probes.position}
    sft, dpo = (lines(cli("export", finished_run, "--format", name).stdout) for name in ("sft", "dpo"))
    for row in sft + dpo:
        assert all(row.pop(name) for name in ("id", "origin", "position", "model"))
    assert (set(sft[0]), set(dpo[0])) == ({"prompt", "completion"}, {"prompt", "chosen", "rejected"})
    for row in sft + dpo:
        [prompt] = row.pop("prompt")
        state = board(prompt["content"])
        assert prompt["role"] == "user"
        assert REPAIR_HINT not in prompt["content"]
        assert state.class_key not in held_out
        for name, [answer] in row.items():
            move = re.search(r"^Move: (..)\Z", answer["content"], re.M)[1]
            assert answer["role"] == "assistant"
            assert (move in judge(state).correct_moves) == (name != "rejected")


def test_charts(cli, finished_run, tmp_path):
    cli("export", finished_run, "--format", "charts", "-o", "charts")
    assert (tmp_path / "charts/probe.png").read_bytes().startswith(b"\x89PNG")
    assert "copy nearest" in (tmp_path / "charts/probe.svg").read_text("utf-8")


def test_model_text_is_inert_in_csv_and_the_terminal(cli, hostile_run, tmp_path):
    cli("export", hostile_run, "--format", "bank", "-o", "bank.csv")
    with (tmp_path / "bank.csv").open(encoding="utf-8", newline="") as stream:
        reasoning = next(csv.DictReader(stream))["reasoning"]
    assert reasoning.startswith("'=HYPERLINK")
    printed = cli("export", hostile_run, "--format", "bank").stdout
    assert lines(printed)[0]["reasoning"].startswith("=HYPERLINK")
    report = cli("report", hostile_run).stdout
    assert "[bold]<b>hostile" in report
    assert not re.search("[\x1b\x07\x9b]", reasoning + printed + report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["turn"], "Did you mean 'turns'"),
        (["pgn"], "chess"),
        (["sft", "-o", "x.csv"], "CSV"),
        (["bank", "-o", "x.db"], "ending"),
    ],
)
def test_a_bad_export_names_the_cause(cli, finished_run, arguments, message):
    assert message in cli("export", finished_run, "--format", *arguments, status=2).stderr


def test_compare_pools_seeds_and_lists_differences(cli, tmp_path):
    simulate(tmp_path / "a")
    simulate(tmp_path / "b", seed=1, budget=9)
    simulate(tmp_path / "c", repair__enabled=False)
    compared = json.loads(cli("compare", "a", "c", "b", "--json").stdout)
    pooled, alone = compared["groups"]
    assert compared["differences"] == ["repair.enabled"]
    assert (pooled["runs"], alone["settings"]) == (["a", "b"], {"repair.enabled": False})
    found = [cotloop.findings(name) for name in "ab"]
    assert pooled["gain"]["value"] == pytest.approx(sum(each.verdict.test.gain.value for each in found) / 2)
    assert pooled["probe"]["after"]["value"] == pytest.approx(sum(each.probe["after"] for each in found) / 2)
    assert pooled["curve"][-1]["dollars"] == pytest.approx(sum(each.cost_usd for each in found) / 2)
    assert "repair.enabled" in cli("compare", "a", "b", "c", "--out", "out").stdout
    assert all((tmp_path / f"out/charts/probe-by-{axis}.png").exists() for axis in ("cycles", "requests", "dollars"))
    simulate(tmp_path / "d", cycles=1, seed=2)
    carry_on(tmp_path / "d", cycles=3)
    assert cotloop.compare(["a", "d"]).differences == ["extended after cycle"]
    assert "twice" in cli("compare", "a", "./a", status=2).stderr


def test_groups_are_tested_against_each_other_across_seeds(cli, tmp_path):
    for seed in range(3):
        simulate(tmp_path / f"deaf{seed}", guesser, seed=seed)
        simulate(tmp_path / f"copier{seed}", seed=seed, model="local:other")
    runs = [f"{name}{seed}" for name in ("deaf", "copier") for seed in range(3)]
    deaf, copying = cotloop.compare(runs).groups
    gains = [cotloop.findings(run).verdict.test.gain.value for run in runs]
    assert deaf.against_first is None
    assert copying.against_first.gain.value == pytest.approx(copying.gain.value - deaf.gain.value)
    assert copying.against_first.p == pytest.approx(stats.ttest_ind(gains[:3], gains[3:], equal_var=False).pvalue)
    assert "gained more than" in cli("compare", *runs).stdout
    assert "was not tested against" in cli("compare", "deaf0", "copier0").stdout


def test_a_copy_does_not_count_as_another_run(cli, finished_run):
    shutil.copytree(finished_run, "copy")
    assert "is a copy of" in cli("compare", finished_run, "copy", status=2).stderr


def test_a_repeat_with_the_same_seed_is_not_taken_for_a_copy(cli):
    for name, seconds in (("a", 1.0001), ("b", 1.0002)):
        simulate(Path(name), cycles=1, games=2, probe__enabled=False)
        with closing(sqlite3.connect(f"{name}/run.sqlite")) as database, database:
            database.execute("UPDATE cycles SET seconds = ?", (seconds,))
    assert "share a seed" in " ".join(cli("compare", "a", "b").stdout.split())


def test_the_looks_export_holds_the_verdicts_figures(cli, finished_run):
    first, _, last = lines(cli("export", finished_run, "--format", "looks").stdout)
    probe = cotloop.findings(finished_run).probe
    assert (first["kind"], first["accuracy"], last["kind"]) == ("before", probe["before"], "final")
    assert last["bank_off_low"] < last["bank_off"] == probe["bank_off"] < last["bank_off_high"]


def test_the_commonest_late_mistakes_are_those_in_the_turns(finished_run):
    turns, worst = cotloop.load(finished_run).turns, cotloop.findings(finished_run).stumbles[0]
    wrong = turns[turns.decisive & ~turns.correct & (turns.cycle >= 5)].position_class.value_counts()
    assert worst.mistakes == wrong.max() == wrong[GAME.position(worst.position).class_key]
    assert worst.move not in worst.correct_moves == list(judge(GAME.position(worst.position)).correct_moves)


def test_a_path_that_is_not_a_run_folder_is_told_what_would_be(cli, finished_run, tmp_path):
    (tmp_path / "run.zip").touch()
    assert f"holds it: {finished_run}" in cli("report", finished_run / "run.sqlite", status=2).stderr
    assert "Unpack it" in cli("report", "run.zip", status=2).stderr


def test_runs_at_different_prices_are_not_pooled(tmp_path):
    simulate(tmp_path / "a", cycles=1)
    simulate(tmp_path / "b", cycles=1, seed=1, model__price={"input": 1, "output": 5})
    assert cotloop.compare(["a", "b"]).differences == ["model.price.input", "model.price.output"]


def test_an_export_cannot_take_the_place_of_a_folders_own_json(cli, finished_run):
    assert ".jsonl" in cli("export", finished_run, "--format", "turns", "-o", "study.json", status=2).stderr
    assert "'charts'" in cli("export", finished_run, "--format", "chart", "-o", "out", status=2).stderr
