"""`cotloop doctor`."""

from pathlib import Path

import pytest

pytest.importorskip("torch", reason="needs the local extra")

from tests.devices import DEVICES
from tests.families import save_family
from tests.tiny import saved

QUICK = ("--set", "train.sft.batch=1", "--set", "prompt.template=bare")


@pytest.mark.parametrize("device", DEVICES)
def test_doctor_reports_each_check_and_writes_nothing(cli, tmp_path, device):
    model = save_family(tmp_path / "model", "gemma3")
    lines = cli("doctor", "--model", model, "--set", f"model.device={device}", *QUICK).stdout.splitlines()
    details = {line.split()[1]: line for line in lines if line.startswith("ok")}
    assert list(details) == ["Device", "Versions", "Model", "Memory", "Template", "Decoder", "Sampling", "Training"]
    assert ("prefix tree; transformers' generate past 1,024" if device == "cpu" else "CUDA graphs") in details[
        "Decoder"
    ]
    assert [path.name for path in Path().iterdir()] == ["model"]


def test_doctor_fails_a_template_whose_prompt_differs_from_its_conversation(cli, tmp_path):
    template = (
        "{% for m in messages %}<|user|>{{ m.content }}<|end|>{% endfor %}{{ '<|bot|>' * add_generation_prompt }}"
    )
    output = cli("doctor", "--model", saved(tmp_path / "model", template=template), *QUICK, status=1).stdout
    assert "FAIL Template  does not round-trip" in output


@pytest.mark.parametrize(
    ("model", "status", "message"), [("openai:gpt", 2, "must be local:"), ("local:./missing", 2, "no model folder")]
)
def test_doctor_names_a_model_that_it_cannot_check(cli, model, status, message):
    assert message in cli("doctor", "--model", model, status=status).stderr
