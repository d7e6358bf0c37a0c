"""A trained model: what it was trained on, whether it finished, and how it behaves on a server."""

import json
import shutil
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import tokenizers
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

import cotloop
from cotloop import BadInput, CotloopError, Observer, api, load_settings
from cotloop.loop import runner
from cotloop.models.local.loading import load_checkpoint
from cotloop.models.local.packing import Packing
from cotloop.models.local.scoring import Scorer
from cotloop.models.local.sequence import SamplingConfig, SequenceState
from cotloop.models.local.vocabulary import Vocabulary
from cotloop.models.types import Answer, Prompt, Request
from cotloop.settings import ModelSettings
from cotloop.store.planning import make_plan
from tests.conftest import NIM
from tests.simulated import guesser, simulate
from tests.test_identity import list_contents
from tests.test_training import JUDGE, SMALL, train
from tests.tiny import saved

HOOKS = runner.Hooks(coach=api._coach)
ONE_STEP = JUDGE | {"train.steps": 1}


class StopAtStage(Observer):
    def __init__(self, stage):
        self._stage = stage

    def stepped(self, record, share_done):
        if record.stage == self._stage:
            raise CotloopError("stopped")


@pytest.fixture
def model(tmp_path):
    return saved(tmp_path / "base")


def change_weights(path):
    save_file({name: weight + 0.01 for name, weight in load_file(path).items()}, path, {"format": "pt"})


def test_format_log_probability_is_that_of_writing_the_label_and_a_legal_move(model):
    checkpoint = load_checkpoint(ModelSettings(name=model, dtype="float32", device="cpu"))
    network, choices = checkpoint.network, ("a1", "b2")
    request = Request(Prompt("", "Play."), Answer("Move:", choices, after_reasoning=False), 0)
    sequence = SequenceState(request, SamplingConfig(1.0, 0, constrain=True), checkpoint.vocabulary)
    row = sequence.force_choice("b2").row
    scores = Scorer(network, Packing(network, is_enabled=False)).score([row], 1.0, with_format=True)
    log_probs = network(torch.tensor([sequence.tokens])).logits[0].log_softmax(-1)
    allowed = {pick.context: list(pick.allowed) for pick in row.picks}
    expected = sum(
        log_probs[index - 1, allowed.get(index, [sequence.tokens[index]])].logsumexp(0)
        for index in range(row.prompt_length, len(sequence.tokens))
    )
    assert len(scores.log_probs) == 1
    torch.testing.assert_close(scores.format_log_probs[0], expected)


def test_constrained_grpo_lowers_the_format_loss_and_reports_unconstrained_legality(model):
    steps = train(model, "grpo", "out", {"train.steps": 8, "train.rl.learning_rate": 0.02}).steps
    assert steps.format_loss.dropna().iloc[-1] < 0.8 * steps.format_loss.dropna().iloc[0]
    assert 0 <= cotloop.findings("out").training.stages[0].unconstrained_legality < 1


def test_encoder_decoder_reply_starts_with_a_whole_word():
    backend = tokenizers.SentencePieceBPETokenizer()
    backend.train_from_iterator(["Move: b2 a Play."] * 3, 60, special_tokens=["</s>", "<unk>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend._tokenizer, eos_token="</s>")
    row = Vocabulary(tokenizer, [0], has_encoder=True).row("Play.", "", "Move:", "b2")
    assert [pick.token for pick in row.picks] == [*tokenizer.encode("Move: b2"), 0]


def test_changed_or_moved_base_is_named(model):
    train(model, "sft", "out", ONE_STEP)
    Path("base").rename("moved")
    with pytest.raises(BadInput, match="which is not there"):
        cotloop.export("out", "merged", "served")
    shutil.copytree("moved", "base")
    change_weights("base/model.safetensors")
    for use in (lambda: cotloop.export("out", "merged", "served"), lambda: cotloop.evaluate({"model": "local:out"})):
        with pytest.raises(BadInput, match="has changed since the adapter"):
            use()
    config = Path("out/adapter_config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"base_model_name_or_path": "moved"}))
    Path(".served.saving/.saving-killed").mkdir(parents=True)
    assert cotloop.export("out", "merged", "served")
    assert not Path(".served.saving").exists()


@pytest.mark.parametrize("label", ["model weights", "train.data content", "reward 1 code"])
def test_resume_names_the_input_that_changed(model, label):
    Path("data.jsonl").write_text('{"position": "X../.../...", "move": "b2"}\n' * 20)
    Path("reward.py").write_text("def give(step):\n    return 0")
    overrides = {"train.data": "data.jsonl", "train.reward.custom": ["reward.py:give"]}
    with pytest.raises(CotloopError, match="stopped"):
        train(model, "sft", "out", overrides, StopAtStage("sft"))
    if label == "model weights":
        change_weights("base/model.safetensors")
    else:
        path = Path("data.jsonl" if "data" in label else "reward.py")
        path.write_text(path.read_text()[:-1])
    with pytest.raises(BadInput, match=f"changed since this run began: the {label}"):
        runner.resume(Path("out"), {}, Observer(), hooks=HOOKS)


def test_unfinished_training_is_not_used_as_a_result(model):
    with pytest.raises(CotloopError, match="stopped"):
        train(model, "sft,grpo", "out", ONE_STEP, StopAtStage("grpo"))
    for use in (lambda: cotloop.export("out", "merged", "served"), lambda: cotloop.evaluate(bank="out")):
        with pytest.raises(BadInput, match="has not finished"):
            use()


def test_refused_resume_leaves_a_finished_run_as_it_is(model):
    overrides = SMALL | ONE_STEP | {"model": model, "train.stages": "sft", "cycles": 1, "model.reasoning_tokens": 1}
    runner.start(load_settings(None, overrides), Path("out"), Observer(), hooks=HOOKS)
    Path("out/checkpoint.safetensors").unlink()
    before = list_contents("out")
    with pytest.raises(BadInput, match="is missing"):
        runner.resume(Path("out"), {"cycles": 2}, Observer(), hooks=HOOKS)
    assert list_contents("out") == before


def test_full_disk_while_saving_an_adapter_is_explained(model, monkeypatch):
    def raise_disk_full(*_):
        raise SafetensorError("I/O error: No space left on device (os error 28)")

    monkeypatch.setattr("cotloop.training.text_policy.TextPolicy.write", raise_disk_full)
    with pytest.raises(CotloopError, match=r"Cannot write out.*No space left"):
        train(model, "sft", "out", ONE_STEP)


def test_probe_leaves_out_a_size_that_an_imported_bank_trained_on(model):
    simulate(Path("large"), guesser, game="checkers:n=5,start=random", cycles=1, probe__enabled=False)
    overrides = SMALL | {"model": model, "game": "checkers:n=3", "bank.start_from": "large", "train.stages": "sft"}
    overrides |= {"cycles": 1, "train.steps": 1, "model.reasoning_tokens": 1}
    runner.start(load_settings(None, overrides), Path("out"), Observer(), hooks=HOOKS)
    assert make_plan(load_settings(None, {"game": "checkers:n=4"})).held_out
    assert not make_plan(load_settings(None, {"model": "local:out", "game": "checkers:n=4"})).held_out


def test_training_history_follows_a_hub_id_and_a_renamed_class(model, monkeypatch):
    train(model, "sft", "out", ONE_STEP | {"game": NIM, "probe.enabled": False})
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name: str(Path("out", name)))
    Path("stones.py").write_text(Path(NIM.rpartition(":")[0]).read_text().replace("class Nim", "class Stones"))
    for name, game in (("local:someone/trained-nim", NIM), ("local:out", "stones.py:Stones")):
        assert not make_plan(load_settings(None, {"model": name, "game": game})).held_out
