"""Tiny models with random weights, so nothing is downloaded."""

import pytest

from tests.simulated import GAME

torch = pytest.importorskip("torch", reason="needs the local extra")
tokenizers = pytest.importorskip("tokenizers", reason="needs the local extra")
transformers = pytest.importorskip("transformers", reason="needs the local extra")

SIZE = {
    "vocab_size": 400,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "initializer_range": 0.3,
}
GATED = {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
ARCHITECTURES = {
    "llama": (GATED, True),
    "qwen3": (GATED, True),
    "gpt2": ({}, True),
    "phi": ({"intermediate_size": 48}, True),
    "gpt_neox": ({"intermediate_size": 48}, True),
    "mistral": (GATED | {"sliding_window": 16}, True),
    "bloom": ({}, False),
    "lfm2": (GATED | {"layer_types": ["conv", "full_attention"]}, False),
    "mamba": ({}, False),
}
SLOT_ONLY_ARCHITECTURES = {
    "gpt_oss": (GATED | {"sliding_window": 6, "num_local_experts": 2, "num_experts_per_tok": 2}, False),
    "gemma2": (GATED | {"sliding_window": 6, "attn_logit_softcapping": 2.0, "query_pre_attn_scalar": 8}, False),
}
CHAT = (
    "{% for m in messages %}{{ '<|bot|>' if m.role == 'assistant' else '<|user|>' }}{{ m.content }}<|end|>{% endfor %}"
    "{{ '<|bot|>' * add_generation_prompt }}"
)


def network(kind="llama", **extra):
    torch.manual_seed(0)
    options = SIZE | (ARCHITECTURES | SLOT_ONLY_ARCHITECTURES).get(kind, [{}])[0] | extra
    config = transformers.AutoConfig.for_model(kind, **options, pad_token_id=0)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def tokenizer(template=CHAT):
    trained = tokenizers.ByteLevelBPETokenizer()
    text = [GAME.rules, "Legal moves Move: Current position analysis answer similar which best"]
    trained.train_from_iterator(text * 2, 400, special_tokens=["<|end|>", "<|user|>", "<|bot|>"], show_progress=False)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=trained._tokenizer, eos_token="<|end|>", chat_template=template
    )


def encoder_decoder():
    torch.manual_seed(0)
    sizes = {"vocab_size": 400, "d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4}
    config = transformers.T5Config(**sizes, decoder_start_token_id=0, eos_token_id=0)
    return transformers.T5ForConditionalGeneration(config).eval()


def saved(folder, kind="llama", template=CHAT, **extra):
    (encoder_decoder() if kind == "t5" else network(kind, **extra)).save_pretrained(folder)
    tokenizer(template).save_pretrained(folder)
    return f"local:{folder}"
