"""Tiny random networks of current model families, each with its published chat template.

TRL's package holds the templates. Granite's is read from the Hugging Face cache.
"""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.simulated import GAME
from tests.tiny import GATED, SIZE, tokenizers, torch, transformers

GRANITE = "ibm-granite/granite-4.0-350m"
TEXT = SIZE | GATED | {"initializer_range": 0.1, "pad_token_id": 0}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
QWEN_VISION = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_heads": 2, "out_hidden_size": 32}
MROPE = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1], "partial_rotary_factor": 1.0}
LINEAR_ATTENTION = {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "rope_parameters": MROPE,
}
QWEN_TOKENS = ("<|im_end|>", "<|im_start|>")


class Family(NamedTuple):
    model_type: str
    template: str
    special_tokens: tuple[str, ...]
    """The first ends a reply."""
    config: dict
    has_thinking: bool = False


FAMILIES = {
    "qwen3": Family("qwen3", "qwen3", QWEN_TOKENS, TEXT, True),
    "qwen3.5": Family(
        "qwen3_5",
        "qwen3_5_think",
        QWEN_TOKENS,
        {"text_config": TEXT | LINEAR_ATTENTION, "vision_config": QWEN_VISION},
        True,
    ),
    "qwen3-vl": Family(
        "qwen3_vl",
        "qwen3_vl",
        QWEN_TOKENS,
        {
            "text_config": TEXT | {"rope_parameters": MROPE},
            "vision_config": QWEN_VISION | {"deepstack_visual_indexes": []},
        },
    ),
    "gemma3": Family(
        "gemma3",
        "gemma3",
        ("<end_of_turn>", "<start_of_turn>"),
        {
            "text_config": TEXT | {"sliding_window": 1024, "layer_types": ["sliding_attention", "full_attention"]},
            "vision_config": VISION | {"image_size": 16, "patch_size": 8},
            "mm_tokens_per_image": 4,
        },
    ),
    "llama3.2": Family("llama", "llama3_2", ("<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>"), TEXT),
    "gpt-oss": Family(
        "gpt_oss",
        "gptoss",
        ("<|return|>", "<|start|>", "<|end|>", "<|message|>", "<|channel|>"),
        TEXT | {"sliding_window": 128, "num_local_experts": 2, "num_experts_per_tok": 2},
        True,
    ),
    "mistral3": Family(
        "mistral3",
        "mistral_medium_3_5",
        ("</s>", "[INST]", "[/INST]", "[THINK]", "[/THINK]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
        {"text_config": TEXT | {"model_type": "ministral3"}, "vision_config": VISION | {"model_type": "pixtral"}},
        True,
    ),
    "granite": Family(
        "granitemoehybrid",
        GRANITE,
        ("<|end_of_text|>", "<|start_of_role|>", "<|end_of_role|>"),
        {name: value for name, value in TEXT.items() if name != "head_dim"}
        | {"layer_types": ["attention"] * 2, "num_local_experts": 0, "shared_intermediate_size": 48}
        | {"position_embedding_type": "rope", "logits_scaling": 4.0, "mamba_n_heads": 4},
    ),
}


def read_template(name):
    if name == GRANITE:
        from huggingface_hub import try_to_load_from_cache

        if not isinstance(path := try_to_load_from_cache(GRANITE, "chat_template.jinja"), str):
            pytest.skip(f"needs `hf download {GRANITE} chat_template.jinja`")
        return Path(path).read_text("utf-8")
    if (trl := find_spec("trl")) is None:
        pytest.skip("needs trl, for its chat templates")
    return (Path(trl.origin).parent / f"chat_templates/{name}.jinja").read_text("utf-8")


def build_tokenizer(family):
    """Like the published ones, it has a token for two newlines, and `<think>` is a token that decoding keeps."""
    trained, splitters = tokenizers.ByteLevelBPETokenizer(), tokenizers.pre_tokenizers
    split = splitters.Split(tokenizers.Regex(r" ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s*\n+|\s+"), "isolated")
    trained.pre_tokenizer = splitters.Sequence([split, splitters.ByteLevel(add_prefix_space=False, use_regex=False)])
    texts = [GAME.rules, "Legal moves Move: Current position analysis final assistant", "\n\n"]
    trained.train_from_iterator(texts * 2, 398, special_tokens=[*family.special_tokens, "<s>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=trained._tokenizer,
        eos_token=family.special_tokens[0],
        bos_token="<s>",
        chat_template=read_template(family.template),
    )
    tokenizer.add_tokens(["<think>", "</think>"])
    return tokenizer


def get_published_class(family):
    is_multimodal = "vision_config" in family.config
    return transformers.AutoModelForImageTextToText if is_multimodal else transformers.AutoModelForCausalLM


def save_family(directory, name):
    family = FAMILIES[name]
    build_tokenizer(family).save_pretrained(directory)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family.model_type, **json.loads(json.dumps(family.config)))
    network = get_published_class(family).from_config(config)
    network.generation_config.eos_token_id = 0
    network.save_pretrained(directory)
    if "vision_config" in family.config:
        (directory / "preprocessor_config.json").write_text('{"do_resize": true}')
    return f"local:{directory}"
