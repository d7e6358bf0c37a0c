"""Each symptom fires on a run that is broken that way, and not on its healthy twin."""

import json
from pathlib import Path

import pytest

import cotloop
from cotloop import BadInput, Observer
from cotloop.settings.predictions import RUN_MEASURES, Prediction
from tests.simulated import carry_on, copier, example_move, guesser, memoriser, offered, says, simulate, skilled


class Notes(Observer):
    def __init__(self):
        self.heard = []

    def note(self, message):
        self.heard.append(message)


def raised(folder):
    return {check.name: check for check in cotloop.findings(folder).autopsy if check.fired}


def stubborn(prompt, random):
    """Follows its example, and otherwise always has the same idea."""
    return copier(prompt, random) if example_move(prompt) in offered(prompt) else says(offered(prompt)[0])


def rejected(prompt, random):
    return "Verdict: unsound" if "Verdict: sound" in prompt else copier(prompt, random)


def tiring():
    asked = iter(range(10**6))
    return skilled(lambda _: 0.9 if next(asked) < 2400 else 0.1)


def deaf(prompt, random):
    return says(offered(prompt)[0])


@pytest.mark.parametrize(
    ("symptom", "policy", "broken"),
    [
        ("lock-in", stubborn, {"repair__enabled": False}),
        ("starved bank", rejected, {"critic__enabled": True}),
        ("stalled bank", deaf, {"repair__enabled": False, "opponents": ["minimax"], "bank__per_position": 1}),
        ("memorising", memoriser, {"bank__match": "exact", "probe__final_samples": 12}),
        ("forgetting", memoriser, {"bank__memory": "previous-cycle"}),
        ("collapse", tiring, {}),
    ],
)
def test_a_symptom_of_the_loop(symptom, policy, broken):
    shape = {"cycles": 10, "games": 16, "probe__every": 0}
    simulate(Path("broken"), policy() if policy is tiring else policy, **shape, **broken)
    assert symptom in raised("broken")


@pytest.mark.parametrize("policy", [copier, stubborn, skilled(lambda _: 0.9)])
def test_the_healthy_twins_raise_nothing(policy):
    notes = Notes()
    simulate(Path("run"), policy, notes, cycles=10, games=16)
    found = cotloop.findings("run")
    assert (found.symptoms, notes.heard) == ([], [])
    assert {"lock-in", "starved bank", "stalled bank", "forgetting", "collapse"} <= {
        each.name for each in found.autopsy
    }


def test_a_serious_symptom_is_announced_once_and_drawn_in_the_report(cli):
    notes = Notes()
    simulate(Path("run"), deaf, notes, cycles=10, games=8, repair__enabled=False, probe__enabled=False)
    assert sum("Lock-in" in note for note in notes.heard) == 1
    report = json.loads(cli("report", "run", "--json").stdout)
    [sentence] = [each for each in report["symptoms"] if each.startswith("Lock-in")]
    assert all(words in sentence for words in ("% of later decisions", "warning over 15%", "Try repair.enabled=true"))
    [check] = [each for each in report["autopsy"] if each["name"] == "lock-in"]
    assert (check["level"], check["threshold"], len(check["curves"]["repeated"])) == ("serious", 0.15, 10)
    assert "Autopsy" in cli("report", "run").stdout
    assert 'alt="lock-in"' in Path("run/report.html").read_text("utf-8")


def test_a_prediction_stands_beside_the_result_and_cannot_be_changed(cli, serve):
    serve()
    flags = ["--model", "openai:gpt-6-luna", "--cycles", 1, "--games", 2, "--set", "probe.max_positions=6"]
    result = cli("run", *flags, "--out", "run", "--predict", "probe > 99.9%", "--predict", "Requests=1..100,000")
    assert "not as expected" in result.stdout
    assert "cannot be changed" in cli("resume", "run", "--set", "predict=probe<50%", status=2).stderr
    Path("run/settings.toml").write_text('predict = ["probe<50%"]')
    probe, requests = json.loads(cli("report", "run", "--json").stdout)["predictions"]
    assert (probe["measured"], probe["held"]) == (cotloop.findings("run").probe["after"], False)
    assert (requests["measure"], requests["held"]) == ("requests", True)
    cli("resume", "run", "--cycles", 2)
    assert json.loads(cli("report", "run", "--json").stdout)["predictions"] == [probe, requests]
    assert "never be measured" in cli("run", *flags, "--predict", "greedy=50%", status=2).stderr


def test_runs_that_differ_only_in_their_predictions_are_pooled():
    for seed, predict in enumerate((["probe=50%"], [])):
        simulate(Path(str(seed)), seed=seed, predict=predict, cycles=1)
    assert len(cotloop.compare(["0", "1"]).groups) == 1


@pytest.mark.parametrize(
    ("text", "measured", "held", "miss"),
    [
        ("probe=70%", 0.5, None, -0.2),
        ("probe=60..80%", 0.8, True, None),
        ("score>.5", 0.5, False, None),
        ("score>=0.5", 0.5, True, None),
    ],
)
def test_predictions_as_people_type_them(text, measured, held, miss):
    outcome = Prediction.read(text, RUN_MEASURES).beside(measured)
    assert (outcome.held, outcome.miss) == (held, miss and pytest.approx(miss))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("probe=70", "is a share"),
        ("prob3=1", "Did you mean 'probe'"),
        ("probe", "looks like"),
        ("probe=.", "looks like"),
        ("probe=0.8..0.6", "upwards"),
    ],
)
def test_a_prediction_that_cannot_be_read_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        cotloop.load_settings(None, {"predict": [text]})


def test_a_run_ends_at_its_requests_and_can_be_extended():
    simulate(Path("run"), guesser, cycles=100, requests=300)
    found = cotloop.findings("run")
    spent = [row.requests for row in found.cycles]
    assert sum(spent[:-1]) < 300 <= sum(spent)
    assert [look.kind for look in found.looks][-1] == "final"
    assert not any("moved" in sentence for sentence in found.verdict.sentences)
    carry_on(Path("run"), guesser, cycles=len(spent) + 2)
    assert len(cotloop.findings("run").cycles) == len(spent) + 2
