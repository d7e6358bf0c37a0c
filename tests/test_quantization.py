"""4-bit QLoRA."""

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")
pytest.importorskip("bitsandbytes", reason="needs the qlora extra")

import cotloop
from cotloop import BadInput
from cotloop.models.local.loading import load_checkpoint
from tests.devices import DEVICES
from tests.test_training import JUDGE, train
from tests.tiny import saved


@pytest.mark.parametrize("device", DEVICES)
def test_qlora_learns_and_is_evaluated_on_the_quantized_base(tmp_path, device):
    model = saved(tmp_path / "model", hidden_size=64, intermediate_size=64, head_dim=16, initializer_range=0.1)
    options = JUDGE | {"model.load_in_4bit": True, "model.device": device, "train.sft.learning_rate": 0.02}
    steps = train(model, "sft,grpo", "out", options | {"train.steps": 8}).steps
    losses = steps.loss[steps.stage == "sft"]
    assert losses.iloc[-1] < 0.8 * losses.iloc[0]
    settings = cotloop.load_settings(None, {"model.name": "local:out", "model.device": device}).model
    layer = load_checkpoint(settings).network.model.layers[0].mlp.up_proj
    assert layer.base_layer.weight.nbytes == 64 * 64 // 2
    with pytest.raises(BadInput, match="needs unquantized weights"):
        train(model, "sft", "all", options | {"train.weights": "all"})


@torch.no_grad()
def test_merged_qlora_model_matches_the_adapter_on_its_quantized_base(tmp_path):
    model = saved(tmp_path / "model", hidden_size=64, intermediate_size=64, head_dim=16, initializer_range=0.1)
    with torch.enable_grad():
        train(model, "sft", "out", JUDGE | {"model.load_in_4bit": True, "train.steps": 1})
    cotloop.export("out", "merged", "merged")
    options = {"model.device": "cpu", "model.dtype": "float32"}
    settings = [
        cotloop.load_settings(None, options | {"model.name": f"local:{name}"}).model for name in ("out", "merged")
    ]
    assert [each.load_in_4bit for each in settings] == [True, False]
    adapted, merged = (load_checkpoint(each).network(torch.arange(20)[None]).logits for each in settings)
    torch.testing.assert_close(merged, adapted, atol=1e-3, rtol=1e-3)
