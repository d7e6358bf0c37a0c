"""Adapters made elsewhere give peft's own log-probabilities here, or are refused with the cause."""

import asyncio
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import peft
import transformers

from cotloop import BadInput
from cotloop.models.local.loading import load_checkpoint
from cotloop.models.local.packing import Packing
from cotloop.models.local.scoring import Scorer
from cotloop.models.types import Pick, Row
from cotloop.settings import ModelSettings
from cotloop.training.merging import write_merged
from cotloop.training.method import Step
from tests.test_losses import begun
from tests.tiny import network, saved, tokenizer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TOKENS = tuple(range(10, 30))
SETTINGS = ModelSettings(name="local:adapter", device="cpu", dtype="float32")
VARIANTS = {
    "tied-head": {"target_modules": ["lm_head", "q_proj"]},
    "tied-embeddings": {"target_modules": ["embed_tokens", "q_proj"]},
    "saved-head": {"target_modules": ["q_proj"], "modules_to_save": ["lm_head"]},
    "bias": {"target_modules": ["q_proj", "v_proj"], "lora_bias": True},
    "dora": {"target_modules": ["q_proj", "v_proj"], "use_dora": True},
}


def load_base():
    return transformers.AutoModelForCausalLM.from_pretrained("base")


def build_row(tokens):
    return Row(tokens[:-1], 1, tuple(Pick(context, tokens[context]) for context in range(1, len(tokens))))


@torch.no_grad()
def compute_log_probs(model, tokens=TOKENS):
    log_probs = model(input_ids=torch.tensor([tokens[:-1]])).logits[0].log_softmax(-1)
    return log_probs[range(len(tokens) - 1), list(tokens[1:])]


@torch.no_grad()
def save_adapter(base, **options):
    adapted = peft.get_peft_model(base, peft.LoraConfig(**options))
    for weight in adapted.parameters():
        weight.add_(torch.randn_like(weight) * 0.1 * weight.requires_grad)
    adapted.save_pretrained("adapter")
    return adapted.eval()


def assert_training_continues(expected, reload):
    trainer, _ = begun("local:adapter", "sft", train__sft__batch=1, prompt__template="bare")
    policy = trainer.policy
    torch.testing.assert_close(policy.score([build_row(TOKENS)], 1.0).log_probs, expected, atol=1e-4, rtol=0)
    asyncio.run(trainer.step(Step(0, 0.01)))
    Path("trained").mkdir()
    policy.save(Path("trained"))
    trained = policy.score([build_row(TOKENS)], 1.0).log_probs
    assert not torch.allclose(trained, expected, atol=1e-3)
    torch.testing.assert_close(compute_log_probs(reload()), trained, atol=1e-4, rtol=0)
    return policy


@pytest.mark.parametrize("variant", VARIANTS)
def test_adapter_variant_is_evaluated_merged_and_trained_further_as_in_peft(variant):
    saved(Path("base"), tie_word_embeddings=True, attention_bias=True)
    expected = compute_log_probs(save_adapter(load_base(), **VARIANTS[variant]))
    write_merged(Path("adapter"), Path("merged"), print)
    for model in (load_checkpoint(SETTINGS).network, transformers.AutoModelForCausalLM.from_pretrained("merged")):
        torch.testing.assert_close(compute_log_probs(model), expected, atol=1e-4, rtol=0)
    policy = assert_training_continues(expected, lambda: peft.PeftModel.from_pretrained(load_base(), "trained"))
    assert len(policy.weights._matrices) == sum(weight.dim() == 2 for weight in policy.weights._parameters)


def test_adapter_with_added_tokens_keeps_its_tokenizer_and_embeddings():
    saved(Path("base"))
    (base := load_base()).resize_token_embeddings(402)
    base.model.embed_tokens.weight.data[10:20] += 0.1
    expected = compute_log_probs(save_adapter(base, target_modules=["q_proj"]))
    own = tokenizer("{% for m in messages %}<|own|>{{ m.content }}<|stop|>{% endfor %}")
    own.add_special_tokens({"eos_token": "<|stop|>", "additional_special_tokens": ["<|own|>"]})
    own.save_pretrained("adapter")
    trained_settings = SETTINGS.model_copy(update={"name": "local:trained"})
    assert_training_continues(expected, lambda: load_checkpoint(trained_settings).network)
    for settings in (SETTINGS, trained_settings):
        vocabulary = load_checkpoint(settings).vocabulary
        assert vocabulary.prompt("Play.")[0] == own.convert_tokens_to_ids("<|own|>")
        assert own.eos_token_id in vocabulary.end_tokens


def test_prompt_tuning_is_refused():
    saved(Path("base"))
    config = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    peft.get_peft_model(load_base(), config).save_pretrained("adapter")
    with pytest.raises(BadInput, match="extra prompt tokens"):
        load_checkpoint(SETTINGS)


@torch.no_grad()
def test_short_longrope_row_is_scored_as_it_would_be_alone():
    rope = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 24, "factor": 4.0}
    scored = network(rope_parameters=rope | {"short_factor": [1.0] * 4, "long_factor": [8.0] * 4})
    long_tokens = tuple(range(40, 80))
    actual = Scorer(scored, Packing(scored)).score([build_row(long_tokens), build_row(TOKENS)], 1.0).log_probs
    Packing(scored).set_attention("sdpa")
    expected = torch.cat([compute_log_probs(scored, long_tokens), compute_log_probs(scored)])
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)
