"""Every local path on the fake device. `test_fake_device.py` runs these tests in a process of their own."""

import pytest
import torch
import transformers

import cotloop
from cotloop.models.local.decoding import selection
from cotloop.models.local.decoding.scheduler import Decoder
from cotloop.models.local.vocabulary import Vocabulary
from tests import fake_device
from tests.test_decoding import create_sequence
from tests.test_training import JUDGE, train, weights
from tests.tiny import network, saved, tokenizer

ON_DEVICE = {"model.device": "fake"}
QUICK = JUDGE | {"train.steps": 1, "train.rl.batch": 2, "train.sft.batch": 1, "train.dpo.batch": 1}
QUICK |= {"probe.max_positions": 1, "probe.final_samples": 1, "prompt.template": "bare", "opponents": ["random"]}


class HostKernel:
    def __init__(self, kernel):
        self.kernel = kernel

    def __getitem__(self, grid):
        return lambda *args, **kwargs: self.kernel[grid](*map(fake_device.move_to_host, args), **kwargs)


def count_syncs_per_step(decoder, decoded_network, sequence_count):
    """Half of the sequences are constrained from the start, and they use two temperatures."""
    vocabulary, passes = Vocabulary(tokenizer(), []), []
    sequences = [
        create_sequence(vocabulary, "Play.", seed, 4 * (seed % 2), temperature=seed % 3 and 1.0)
        for seed in range(sequence_count)
    ]
    fake_device.counts.clear()
    with decoded_network.register_forward_hook(lambda *_: passes.append(1)):
        decoder.decode(sequences)
    return fake_device.counts["syncs"] / len(passes)


def test_mixed_devices_are_refused():
    with pytest.raises(RuntimeError, match="one device"):
        torch.ones(2, device="fake") + torch.ones(2)


@pytest.mark.parametrize("sequence_count", [2, 40])
def test_prefix_tree_synchronizes_once_a_step(sequence_count):
    decoded = network().to("fake")
    decoder = Decoder(decoded)
    assert decoder.backends[0].description == "prefix tree"
    assert count_syncs_per_step(decoder, decoded, sequence_count) == 1


def test_slot_cache_synchronizes_less_than_once_a_step(monkeypatch):
    slot_attention = pytest.importorskip("cotloop.models.local.decoding.slot_attention")
    monkeypatch.setattr(selection, "has_slot_kernels", lambda _: True)
    for name in ("attention_kernel", "write_cache_kernel"):
        monkeypatch.setattr(slot_attention, name, HostKernel(getattr(slot_attention, name)))
    decoded = network(num_hidden_layers=1, num_key_value_heads=1).to("fake")
    decoder = Decoder(decoded, notify=pytest.fail)
    assert decoder.backends[0].description == "slot cache"
    assert all(0 < count_syncs_per_step(decoder, decoded, count) < 1 for count in (2, 6))


@pytest.mark.parametrize("sequence_count", [2, 16])
def test_generate_adds_one_sync_a_step_to_the_two_that_transformers_makes(sequence_count):
    """transformers reads the attention mask and its stopping flag."""
    decoded = network("lfm2").to("fake")
    decoder = Decoder(decoded)
    assert decoder.backends[0]._supports_padding
    assert count_syncs_per_step(decoder, decoded, sequence_count) <= 3


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("llama", {"prompt.reasoning": True, "model.reasoning_tokens": 2, "train.checkpointing": True}),
        ("llama", {"train.weights": "all", "prompt.choices": "all", "model.pack": False, "train.rl.kl": 0.1}),
        ("t5", {"model.constrain": False, "model.max_tokens": 2}),
    ],
    ids=["adapter", "all-weights", "encoder-decoder"],
)
def test_every_stage_matches_the_cpu(tmp_path, monkeypatch, kind, options):
    def load_through_host(cls, *arguments, device_map, **options):
        """safetensors accepts only the devices that it knows."""
        loaded, information = load(cls, *arguments, **options)
        return loaded.to(device_map), information

    load = transformers.PreTrainedModel.from_pretrained.__func__
    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", classmethod(load_through_host))
    model = saved(tmp_path / "model", kind)
    for name, device in (("host", {}), ("device", ON_DEVICE)):
        train(model, "sft,dpo,grpo,ppo", name, QUICK | options | device)
    torch.testing.assert_close(weights("device"), weights("host"), atol=1e-3, rtol=0)
    options = {"model": "local:device", "model.dtype": "float32", "games": 1, "opponents": ["random"], "vote.k": 1}
    assert cotloop.evaluate(options | ON_DEVICE | {"probe.final_samples": 1, "model.max_tokens": 2}).requests > 0
