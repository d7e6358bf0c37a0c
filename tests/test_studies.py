"""Studies through the command line, on stand-in models; and the lab's failures, at the published settings."""

import json
import subprocess
import sys
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import cotloop
from cotloop.studies import hanoi, keydoor, puzzles
from cotloop.studies.catalogue import STUDIES
from cotloop.studies.instances import GAMES, instances
from cotloop.studies.lab.learner import Learner
from cotloop.studies.lab.words import ValueWords
from cotloop.studies.lab.worlds import TwoDoors

HOSTED = ["--model", "openai:gpt-6-luna"]
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the local extra")


def study(cli, *arguments):
    report = json.loads(cli("study", *arguments, "--json").stdout)
    return report, {row["name"]: row for row in report["rows"]}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    from tests.tiny import saved

    return {kind: saved(tmp_path_factory.mktemp(kind), kind, template=None) for kind in ("t5", "gpt2")}


def test_every_study_is_listed(cli):
    assert all(name in cli("list", "studies").stdout for name in STUDIES)


def test_few_shot_stops_at_one_budget_for_all_its_runs_and_resumes(cli, serve):
    server, flags = serve(), ["few-shot", "--quick", *HOSTED, "--only", "paper", "--only", "default", "--out", "out"]
    flags += ["--set", "model.price.input=0", "--set", "model.price.output=10", "--set", "model.max_tokens=100"]
    stopped = cli("study", *flags, "--budget", 0.02, status=3)
    assert "cotloop resume out --budget" in stopped.stderr
    so_far = json.loads(cli("report", "out", "--json").stdout)
    assert so_far["status"] == "stopped"
    assert "cotloop resume out" in cli("report", "out").stdout
    assert 0 < so_far["cost_usd"] <= 0.02
    cli("resume", "out", "--budget", 5)
    sent = len(server.seen)
    report, rows = study(cli, "few-shot", "--only", "paper", "--out", "out")
    assert len(server.seen) == sent == sum(cell["requests"] for cell in report["cells"].values())
    assert (report["status"], len(report["unrun"])) == ("finished", 6)
    assert rows["default: probe"]["measured"] == cotloop.findings("out/default-0").probe["after"]
    assert rows["default: probe"]["rerun"] == rows["paper: probe"]["measured"]
    assert (rows["paper recipe: last correctness"]["published"], rows["no-vote: probe"]["measured"]) == (0.92, None)
    assert "gpt-6-luna; the paper&#39;s was GPT-4o" in Path("out/report.html").read_text("utf-8")
    assert "another 'scale'" in cli("study", "few-shot", "--full", "--out", "out", status=2).stderr
    assert "another 'games'" in cli("resume", "out", "--set", "games=3", status=2).stderr


@needs_torch
def test_keydoor_runs_each_stage_from_the_one_before(cli, monkeypatch):
    monkeypatch.setattr(keydoor, "QUICKER", 120)
    report, rows = study(
        cli, "keydoor", "--quick", "--only", "dpo-nll", "--only", "hacker", "--only", "judge", "--out", "k"
    )
    assert rows["dpo-nll: greedy test"]["published"] == 0.813
    assert 0 < rows["hacker: sampled test"]["measured"] <= rows["hacker: pass@8 test"]["measured"]
    assert report["unrun"] == ["sft-0", "grpo-0", "dpo-plain-0", "scratch-0"]
    assert cotloop.findings("k/judge-0").settings.model.name.endswith("sft-0")
    assert not list(Path("k").glob("*/checkpoint.safetensors"))


@needs_torch
def test_hanoi_measures_the_same_grid_before_and_after(cli, tiny):
    report, rows = study(cli, "hanoi", "--quick", "--model", tiny["gpt2"], "--out", "h")
    grids = [cell["grid"] for cell in report["cells"].values()]
    assert len(grids) == 1 + len(hanoi.ARMS)
    assert all(grid["n=3,pegs=3,goal=1"]["starts"] == 26 for grid in grids)
    assert rows["ours: 3 disks on 3 pegs"]["rerun"] == rows["mix-a: 3 disks on 3 pegs"]["measured"]
    steps = cotloop.load("h/mix-a-0").steps
    assert list(steps.reward_illegal) == pytest.approx(list(-10 * (1 - steps.legality)))


@needs_torch
def test_a_study_keeps_the_model_that_it_has_measured(cli, tiny):
    cli("study", "hanoi", "--quick", "--model", tiny["gpt2"], "--only", "untrained", "--out", "h")
    assert "model.name" in cli("study", "hanoi", "--model", tiny["t5"], "--out", "h", status=2).stderr


@needs_torch
def test_puzzles_shows_unrun_cells_as_unrun(cli, tiny, monkeypatch):
    monkeypatch.setattr(puzzles, "MODELS", tiny)
    only = ("hanoi-t5-moves", "hanoi-t5-scratch", "hanoi-gpt2-fine", "hanoi-gpt2-zero")
    report, rows = study(cli, "puzzles", "--quick", *(word for cell in only for word in ("--only", cell)), "--out", "p")
    assert (len(report["cells"]), len(report["unrun"])) == (4, 24)
    assert rows["blocks, t5-fine-tuned: validation"]["measured"] is None
    assert report["cells"]["hanoi-gpt2-zero-shot-0"]["validation"]["failures"]["truncated"] == 8
    assert "not run" in Path("p/report.html").read_text("utf-8")


@pytest.mark.parametrize("puzzle", GAMES)
def test_no_validation_instance_is_a_start_in_training(puzzle):
    known = instances(puzzle)
    assert not set(known.training) & set(known.validation)
    assert not set(known.validation) & {state for state, _ in islice(known.from_random_starts(0), 500)}
    assert {start.n for start in known.training} == set(range(1, 8))
    assert [{start.n for start in each} for each in known.held_out] == [{8}, {9}, {10}]
    assert len(known.validation) == pytest.approx(len(known.training) / 4, abs=1)


def test_the_tabular_failures_land_near_the_published_figures(cli):
    bandit, pulls = study(cli, "lock-in", *HOSTED, "--only", "greedy")
    doors, peaks = study(cli, "lucky-max", *HOSTED, "--only", "q")
    published = [row for row in [*pulls.values(), *peaks.values()] if row["published"]]
    assert [row["measured"] for row in published] == pytest.approx([0.33, 0.78, 0.82, 0.16], abs=0.08)
    assert (list(bandit["symptoms"]), list(doors["symptoms"])) == (["greedy"], ["q-learning"])


def test_one_word_makes_an_arm_of_ones_own_and_a_prediction_is_kept(cli):
    flags = ["lock-in", *HOSTED, "--only", "yours", "--set", "optimism=5", "--out", "out"]
    report, rows = study(cli, *flags, "--predict", "yours<50%")
    assert rows["yours: best arm"]["measured"] > 0.55
    assert report["predictions"][0]["held"] is False
    assert "another 'predict'" in cli("study", *flags, "--predict", "yours>50%", status=2).stderr


@pytest.mark.parametrize("found", [{}, {"share": {"value": "x", "low": 0, "high": 1, "n": 1}, "curve": []}, 5])
def test_a_damaged_cell_is_named(cli, found):
    cli("study", "lock-in", *HOSTED, "--quick", "--only", "greedy", "--out", "out")
    Path("out/cells/greedy.json").write_text(json.dumps({"seconds": 1, "found": found}))
    assert all("damaged" in cli(command, "out", status=2).stderr for command in ("report", "resume"))


def test_the_labs_loops_run_on_any_model(cli, serve):
    serve()
    _, rows = study(cli, "lock-in", "--quick", *HOSTED, "--only", "loop", "--out", "a")
    assert 0 < rows["loop-repair: accuracy in games"]["measured"] <= 1
    assert not cotloop.findings("a/loop-no-repair").settings.repairs
    report, rows = study(cli, "lucky-max", "--quick", *HOSTED, "--only", "bank", "--out", "b")
    scores = np.array([cell["scores"] for cell in report["cells"].values()])
    assert rows["best bank: score on the games that chose it"]["measured"] == pytest.approx(scores.max(0).mean())


@pytest.mark.parametrize("words", [{}, {"n_step": 2}, {"n_step": 0}, {"replay": 100, "target": 10, "double": True}])
def test_each_rule_learns_the_true_values_of_a_world_without_noise(words):
    class Sure(TwoDoors):
        def step(self, actions):
            paid = self.seen == self.ROOM
            return super().step(actions)._replace(reward=3.0 * paid)

    luck = np.random.default_rng(0)
    learner = Learner(ValueWords(epsilon=1, step=0.5, discount=0.5, **words), Sure(3, luck), 600, luck)
    for _ in range(600):
        learner.step()
    assert learner.values(np.zeros((3, 1), int))[:, 0, :2] == pytest.approx(np.array([[1.5, 0]] * 3), abs=0.01)


@needs_torch
def test_values_run_away_unless_the_target_is_frozen(cli):
    pytest.importorskip("gymnasium", reason="needs the lab extra")
    report, rows = study(cli, "deadly-triad", "--quick", "--only", "plain", "--only", "frozen")
    assert rows["frozen-target: largest value"]["measured"] < 100 < 1000 < rows["plain: largest value"]["measured"]
    assert list(report["symptoms"]) == ["plain"]


@needs_torch
def test_the_tipped_dog_stares_and_a_potential_cures_it(cli):
    report, rows = study(cli, "reward-hack", "--quick", "--only", "tipped", "--only", "potential")
    assert rows["tipped: fetched"]["measured"] < 0.2 < 0.8 < rows["potential: fetched"]["measured"]
    assert list(report["symptoms"]) == ["tipped"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_person_at_a_terminal_is_asked_to_predict():
    import os
    import pty

    ours, theirs = pty.openpty()
    os.write(ours, b"lots\n40\n")
    command = [sys.executable, "-m", "cotloop", "study", "lock-in", *HOSTED, "--only", "greedy", "--quick", "--json"]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=60, check=True)
    assert b"Predict first" in os.read(ours, 10_000)
    [prediction] = json.loads(done.stdout)["predictions"]
    assert (prediction["measure"], prediction["expected"]) == ("greedy: best arm", "40%")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lockin"], "Did you mean 'lock-in'"),
        (["keydoor", "--quick", "--full"], "not both"),
        (["keydoor", *HOSTED], "takes no --model"),
        (["hanoi", *HOSTED], "needs a local: model"),
        (["few-shot", "--set", "votes.k=1"], "Did you mean 'vote.k'"),
        (["few-shot", "--set", "requests=abc"], "Setting 'requests'"),
        (["few-shot", *HOSTED, "--only", "nothing"], "No cell matches"),
        (["few-shot", *HOSTED, "--predict", "probe=50%"], "could be"),
        (["lock-in", "--set", "epsilom=0.1"], "Its words are: store, epsilon"),
        (["lock-in", "--set", "epsilon=2"], "less than or equal to 1"),
        (["reward-hack", "--seeds", 0], "--seeds takes"),
    ],
)
def test_bad_input_names_the_cause_and_leaves_nothing_behind(cli, tmp_path, arguments, message):
    assert message in cli("study", *arguments, status=2).stderr
    assert not list(tmp_path.iterdir())
