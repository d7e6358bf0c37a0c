"""Symptoms of training, on real runs of a very small network that is broken in one way at a time."""

from pathlib import Path

import pytest

pytest.importorskip("torch", reason="needs the local extra")

import cotloop
from cotloop.models.local.actions import ActionNetwork, Shape
from tests.test_autopsy import Notes, raised
from tests.test_training import train

TOWERS = {"game": "hanoi:n=2,start=random,illegal=step,repeats=0,cap=8", "prompt.template": "bare"}
TOWERS |= {"prompt.choices": "all", "probe.enabled": False, "train.steps": 40, "train.schedule": "constant"}
TOWERS |= {"train.rl.batch": 32, "train.rl.group": 8, "train.rl.learning_rate": 2e-3, "train.rl.random_starts": 0}
TOWERS |= {"train.watch": "hanoi:n=2,goal=1..2", "train.watch_every": 13}
UNPAID = {f"train.reward.{part}": 0 for part in ("judge", "outcome", "illegal")}


@pytest.fixture(scope="module", autouse=True)
def fixed_length_towers():
    from cotloop.games.puzzles.hanoi import Towers

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Towers, "bare_text", lambda state: "".join(map(str, (state.goal, *state.places))))
        yield


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    folder, moves = tmp_path_factory.mktemp("untrained"), ("0-1", "0-2", "1-0", "1-2", "2-0", "2-1")
    ActionNetwork.drawn(Shape(alphabet="012", length=3, actions=moves, layers=2, width=32), 0).save(folder)
    return f"local:{folder}"


@pytest.fixture(scope="module")
def skilled(untrained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("skilled") / "run"
    given = {"game": "hanoi:n=2,goal=1..2", "train.teacher": "judge", "train.steps": 150, "train.sft.batch": 32}
    train(untrained, "sft", folder, TOWERS | given | {"train.sft.learning_rate": 4e-3})
    return f"local:{folder}"


@pytest.mark.parametrize(
    ("symptom", "start", "stage", "broken"),
    [
        ("no reward signal", "untrained", "ppo", UNPAID | {"train.reward.custom": ["own.py:nothing"]}),
        ("tied groups", "untrained", "grpo", {"train.rl.temperature": 0.001}),
        ("entropy collapse", "untrained", "ppo", {"train.rl.learning_rate": 0.1, "train.rl.passes": 4}),
        ("oversized steps", "untrained", "ppo", {"train.rl.passes": 10, "train.rl.clip": 100}),
        ("impossible values", "untrained", "ppo", {"train.rl.learning_rate": 3}),
        ("reward hacking", "skilled", "ppo", UNPAID | {"train.reward.proxy": 1}),
        ("collapse", "skilled", "ppo", {"train.reward.judge": -1, "train.reward.outcome": 0}),
        ("forgetting", "skilled", "ppo", UNPAID | {"train.reward.custom": ["own.py:leftwards"]}),
    ],
)
def test_a_symptom_of_training(request, symptom, start, stage, broken):
    Path("own.py").write_text("def nothing(step): return 0\ndef leftwards(step): return '0-1' in step.reply\n")
    notes = Notes()
    train(request.getfixturevalue(start), stage, "broken", TOWERS | broken, notes)
    assert symptom in raised("broken"), cotloop.findings("broken").autopsy
    if symptom in ("no reward signal", "tied groups"):
        assert any(note.lower().startswith(f"warning. {symptom}") for note in notes.heard)
        assert f'alt="{symptom}"' in (cotloop.write_report("broken") and Path("broken/report.html").read_text("utf-8"))


@pytest.mark.parametrize("start", ["untrained", "skilled"])
@pytest.mark.parametrize("stage", ["grpo", "ppo"])
def test_the_healthy_twins_raise_nothing(request, start, stage):
    notes, gentle = Notes(), {"train.rl.learning_rate": 1e-3 if start == "untrained" else 1e-4}
    train(request.getfixturevalue(start), stage, "healthy", TOWERS | gentle, notes)
    assert cotloop.findings("healthy").symptoms == []
    assert not any("Warning" in note for note in notes.heard)
    assert len(cotloop.findings("healthy").autopsy) >= 6
