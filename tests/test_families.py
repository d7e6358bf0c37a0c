"""Chat templates, adapters and merged exports of current model families."""

import asyncio
import json
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import peft
import transformers

from cotloop import BadInput
from cotloop.models.local.chat_format import DATE_MACRO
from cotloop.models.local.decoding.token_sampler import TokenSampler
from cotloop.models.local.loading import load_checkpoint
from cotloop.models.local.sequence import SamplingConfig, SequenceState
from cotloop.models.local.vocabulary import Vocabulary
from cotloop.models.types import Answer, Prompt, Request
from cotloop.prompting.reader import read_move, reasoning_of
from cotloop.settings import ModelSettings
from cotloop.training.merging import merge_adapter, write_merged
from cotloop.training.method import Step
from cotloop.training.provenance import write_card
from tests.devices import DEVICES
from tests.families import FAMILIES, build_tokenizer, get_published_class, save_family
from tests.simulated import GAME
from tests.test_losses import begun
from tests.tiny import GATED, SIZE, saved

USER_MESSAGE = {"role": "user", "content": "Play."}
ANSWER = Answer("Move:", ("a1", "b2"))
REASONING = "The centre is on four lines."
TEMPLATE_VARIABLES = {
    "mistral3": {True: {"reasoning_effort": "high"}},
    "qwen3": {False: {"enable_thinking": False}},
    "qwen3.5": {False: {"enable_thinking": False}},
}
"""What each publisher documents for the mode that is not the template's default."""
ADAPTER_QUIRKS = {
    "mamba": {},
    "falcon_h1": {
        "intermediate_size": 48, "mamba_d_ssm": 32, "mamba_n_heads": 4, "mamba_d_state": 8, "mamba_chunk_size": 16,
        "num_key_value_heads": 2,
    },
    "nemotron_h": {
        "layers_block_type": ["mamba", "attention"], "mamba_num_heads": 4, "mamba_head_dim": 16, "n_groups": 1,
        "ssm_state_size": 8, "chunk_size": 16, "num_key_value_heads": 2, "head_dim": 8,
    },
    "phimoe": {"intermediate_size": 48, "num_key_value_heads": 2, "num_local_experts": 2},
    "llama4_text": {
        "intermediate_size": 48, "intermediate_size_mlp": 48, "num_key_value_heads": 2, "head_dim": 8,
        "num_local_experts": 2,
    },
}  # fmt: skip


def render_tokens(tokenizer, messages, **variables):
    options = {"add_generation_prompt": len(messages) == 1, "chat_template": DATE_MACRO + tokenizer.chat_template}
    return tuple(tokenizer.apply_chat_template(messages, return_dict=False, **options, **variables))


def create_sequence(vocabulary, max_free_tokens, constrain):
    return SequenceState(
        Request(Prompt("", "Play."), ANSWER, 0), SamplingConfig(1, max_free_tokens, constrain), vocabulary
    )


@pytest.mark.parametrize("enable_thinking", [None, True, False])
@pytest.mark.parametrize("name", FAMILIES)
def test_training_sampling_and_serving_share_the_templates_tokens(name, enable_thinking):
    family, variables = FAMILIES[name], TEMPLATE_VARIABLES.get(name, {}).get(enable_thinking, {})
    tokenizer = build_tokenizer(family)
    vocabulary = Vocabulary(tokenizer, [0], enable_thinking)
    is_thinking = family.has_thinking and (enable_thinking if enable_thinking is not None else name != "mistral3")
    for reasoning in ("", REASONING):
        reply = {"role": "assistant", "content": "Move: b2" if is_thinking else f"{reasoning}\nMove: b2".lstrip()}
        reply |= dict.fromkeys(("reasoning_content", "thinking"), reasoning) if is_thinking and reasoning else {}
        expected = render_tokens(tokenizer, [USER_MESSAGE, reply], **variables)
        expected = expected[: len(expected) - expected[::-1].index(0)]
        row = vocabulary.row("Play.", reasoning, "Move:", "b2")
        trained = (*row.tokens, row.picks[-1].token)
        assert row.tokens[: row.prompt_length] == render_tokens(tokenizer, [USER_MESSAGE], **variables)
        assert tokenizer.decode(trained) == tokenizer.decode(expected)
        # The served prefix ends with one newline, and an empty thinking block would join it to the next.
        assert trained == expected or (name == "qwen3.5" and is_thinking and not reasoning)

        free = create_sequence(vocabulary, 200, constrain=False)
        free.accept_tokens(trained[row.prompt_length :])
        assert read_move(free.reply, GAME, GAME.start()).answer == "b2"
        assert reasoning_of(free.reply)[0] == reasoning

        constrained = create_sequence(vocabulary, 200 * bool(reasoning), constrain=True)
        while constrained.reply is None:
            constrained.accept_tokens(trained[len(constrained.tokens) :])
        assert tuple(constrained.tokens) == trained
        assert reasoning_of(constrained.reply)[0] == reasoning


@pytest.mark.parametrize("name", ["qwen3", "qwen3.5", "gpt-oss", "mistral3"])
def test_thinking_that_is_cut_off_is_closed_in_the_templates_format(name):
    vocabulary = Vocabulary(build_tokenizer(FAMILIES[name]), [0], enable_thinking=True)
    thinking = vocabulary.continuation("Not Move: a1 here")
    sequence = create_sequence(vocabulary, len(thinking), constrain=True)
    sequence.accept_tokens(thinking)
    reply = sequence.force_choice("b2")
    expected = vocabulary.chat_format.render_conversation("Play.", "Move: b2", "Not Move: a1 here")
    assert vocabulary.tokenizer.decode(sequence.tokens) == expected.rstrip()
    assert read_move(reply, GAME, GAME.start()).answer == "b2"


@pytest.mark.parametrize("name", ["llama3.2", "gpt-oss"])
def test_prompts_do_not_depend_on_the_date(name):
    tokenizer = build_tokenizer(FAMILIES[name])
    today = tokenizer.apply_chat_template([USER_MESSAGE], tokenize=False, add_generation_prompt=True)
    prompt = Vocabulary(tokenizer, [0]).chat_format.render_prompt("Play.")
    assert prompt != today
    assert "01 Jan 2026" in prompt or "2026-01-01" in prompt


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", FAMILIES)
def test_family_trains_on_policy_and_exports_for_plain_libraries(tmp_path, monkeypatch, name, device):
    model, messages = save_family(tmp_path / "base", name), []
    options = {
        "prompt__reasoning": True,
        "model__enable_thinking": False,
        "model__device": device,
        "train__sft__batch": 1,
    }
    trainer, _ = begun(model, "sft", messages, **options)
    policy = trainer.policy
    asyncio.run(trainer.step(Step(0, 0.02)))
    assert any("experts" in message for message in messages) == (name == "gpt-oss")
    assert not any("cannot be used" in message for message in messages) or name == "gpt-oss"

    sampled, sample = [], TokenSampler.sample

    def record_log_prob(sampler, logits, step=0):
        tokens = sample(sampler, logits, step)
        sampled.append(logits[0].log_softmax(-1)[tokens[0]].item())
        return tokens

    monkeypatch.setattr(TokenSampler, "sample", record_log_prob)
    sequence = create_sequence(policy.vocabulary, 5, constrain=False)
    policy.model.decoder.decode([sequence])
    scored = policy.score([sequence.reply.row], 1.0).log_probs
    assert (scored - scored.new_tensor(sampled[: len(scored)])).exp().tolist() == pytest.approx(
        [1] * len(scored), abs=1e-3
    )

    (adapter := Path("adapter")).mkdir()
    policy.save(adapter)
    write_card(adapter, policy.plan, [], ("sft",))
    write_merged(adapter, Path("merged"), messages.append)
    load, tokens = get_published_class(FAMILIES[name]).from_pretrained, torch.arange(10, 30)[None]
    with torch.no_grad():
        adapted = peft.PeftModel.from_pretrained(load("base"), adapter)
        expected = adapted(input_ids=tokens).logits
        assert not torch.allclose(expected, load("base")(input_ids=tokens).logits, atol=1e-2)
        reloaded = load_checkpoint(ModelSettings(name="local:adapter", device="cpu", dtype="float32")).network
        for other in (reloaded, load("merged")):
            torch.testing.assert_close(other(input_ids=tokens).logits, expected, atol=1e-4, rtol=1e-3)
    assert not any("lora" in weight and "vis" in weight for weight, _ in adapted.named_parameters())
    assert {path.name for path in Path("base").iterdir()} <= {path.name for path in Path("merged").iterdir()}
    served = render_tokens(transformers.AutoTokenizer.from_pretrained("merged"), [USER_MESSAGE])
    assert served == policy.vocabulary.prompt("Play.")


@pytest.mark.parametrize("class_name", ["AutoModelForCausalLM", "AutoModelForImageTextToText"])
@torch.no_grad()
def test_adapter_made_on_either_class_of_a_multimodal_model_is_applied(tmp_path, class_name):
    save_family(tmp_path / "base", "qwen3.5")
    config = peft.LoraConfig(target_modules=["q_proj", "up_proj"], init_lora_weights=False)
    adapted = peft.get_peft_model(getattr(transformers, class_name).from_pretrained(tmp_path / "base"), config)
    adapted.save_pretrained("adapter")
    network, tokens = (
        load_checkpoint(ModelSettings(name="local:adapter", dtype="float32", device="cpu")).network,
        torch.arange(10, 30)[None],
    )
    torch.testing.assert_close(network(input_ids=tokens).logits, adapted(input_ids=tokens).logits, atol=1e-4, rtol=1e-3)


def test_adapter_that_matches_only_part_of_its_base_is_refused(tmp_path):
    saved(tmp_path / "base", num_hidden_layers=3)
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    peft.get_peft_model(base, peft.LoraConfig(target_modules=["q_proj"])).save_pretrained("adapter")
    saved(tmp_path / "base", num_hidden_layers=2)
    with pytest.raises(BadInput, match=r"does not match.*layers\.2"):
        load_checkpoint(ModelSettings(name="local:adapter", device="cpu"))


@pytest.mark.parametrize("kind", ADAPTER_QUIRKS)
def test_state_space_and_router_architectures_train_an_adapter(tmp_path, kind):
    model = saved(tmp_path / "base", kind, **ADAPTER_QUIRKS[kind])
    trainer, _ = begun(model, "sft", train__sft__batch=1, prompt__template="bare")
    assert asyncio.run(trainer.step(Step(0, 0.01)))["gradient_norm"] > 0


def test_t5gemma_trains_and_is_evaluated(tmp_path):
    stack = SIZE | GATED | {"pad_token_id": 0}
    config = transformers.T5GemmaConfig(encoder=dict(stack), decoder=dict(stack), vocab_size=400)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained("base")
    build_tokenizer(FAMILIES["gemma3"]).save_pretrained("base")
    trainer, _ = begun("local:base", "grpo", train__rl__batch=2)
    assert asyncio.run(trainer.step(Step(0, 0.01)))["legality"] == 1


@pytest.mark.parametrize(("method", "is_trainable"), [("mxfp4", True), ("gptq", False), ("awq", False)])
def test_quantized_release_is_dequantized_for_training_or_refused(tmp_path, method, is_trainable):
    model = save_family(tmp_path / "base", "gpt-oss")
    config = json.loads(Path("base/config.json").read_text()) | {"quantization_config": {"quant_method": method}}
    Path("base/config.json").write_text(json.dumps(config))
    if is_trainable:
        assert not getattr(
            load_checkpoint(ModelSettings(name=model, device="cpu"), "training").network, "is_quantized", False
        )
    else:
        with pytest.raises(BadInput, match=f"quantized with {method}, which cannot be trained"):
            begun(model, "sft")


@pytest.mark.parametrize(("dtype", "lower", "upper"), [(torch.float32, 0, 0.01), (torch.bfloat16, 0.5, 1.5)])
def test_merge_measures_how_much_of_a_small_update_is_rounded_away(tmp_path, dtype, lower, upper):
    saved(tmp_path / "base")
    transformers.AutoModelForCausalLM.from_pretrained("base", dtype=dtype).save_pretrained("stored")
    transformers.AutoTokenizer.from_pretrained("base").save_pretrained("stored")
    config = peft.LoraConfig(target_modules=["q_proj"], lora_alpha=0.005, init_lora_weights=False)
    peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained("stored"), config).save_pretrained("adapter")
    assert lower < merge_adapter(load_checkpoint(ModelSettings(name="local:adapter", device="cpu"), "merging")) < upper
