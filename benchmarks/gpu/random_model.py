"""A model directory with Qwen3-4B's shapes and random weights, so that nothing is downloaded."""

from pathlib import Path

import tokenizers
import torch
import transformers

from cotloop.settings import load_settings
from cotloop.store.planning import make_plan

QWEN3_4B = {
    "vocab_size": 151_936,
    "hidden_size": 2560,
    "intermediate_size": 9728,
    "num_hidden_layers": 36,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "tie_word_embeddings": True,
}
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
PIECE_PATTERN = r"[A-Za-z]{1,2}| ?[\s\S]"
"""Pieces this short make a tic-tac-toe prompt about 270 tokens long."""


def build_tokenizer(vocabulary_size: int) -> transformers.PreTrainedTokenizerFast:
    """Every token decodes to distinct text, so that the rewards of random replies do not tie."""
    plan = make_plan(load_settings(None, {"probe.enabled": False, "prompt.template": "brief"}))
    texts = ["user\nassistant", *(plan.prompter().prompt(state).text for state in plan.game.positions[::50])]
    splitter = tokenizers.pre_tokenizers.Split(tokenizers.Regex(PIECE_PATTERN), "isolated")
    pieces = [*SPECIAL_TOKENS, *sorted({piece for text in texts for piece, _ in splitter.pre_tokenize_str(text)}), "?!"]
    pieces += [f" filler{index}" for index in range(len(pieces), vocabulary_size)]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(dict(map(reversed, enumerate(pieces))), "?!"))
    tokenizer.pre_tokenizer, tokenizer.decoder = splitter, tokenizers.decoders.Fuse()
    tokenizer.add_special_tokens(SPECIAL_TOKENS)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<|endoftext|>", eos_token="<|im_end|>", chat_template=CHAT_TEMPLATE
    )


def save_random_model(directory: Path, device: str, shapes: dict[str, int] = QWEN3_4B) -> None:
    torch.manual_seed(0)
    config = transformers.Qwen3Config(**shapes, max_position_embeddings=40_960, pad_token_id=0, eos_token_id=2)
    with torch.device(device):
        network = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    network.save_pretrained(directory)
    build_tokenizer(shapes["vocab_size"]).save_pretrained(directory)
