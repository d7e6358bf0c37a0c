"""Device memory: how much is free, and how much a KV cache needs."""

import torch
from transformers import PreTrainedConfig


def get_free_memory(device: torch.device) -> int | None:
    """Return the bytes that torch can still allocate on a CUDA `device`, or None for any other device."""
    if device.type != "cuda":
        return None
    cached_bytes = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached_bytes


def estimate_cache_bytes_per_token(config: PreTrainedConfig, dtype: torch.dtype) -> int:
    """Assume that every layer has attention, which overestimates hybrid and recurrent architectures."""
    text_config = config.get_text_config(decoder=True)
    head_count = getattr(text_config, "num_attention_heads", None) or 1
    kv_head_count = getattr(text_config, "num_key_value_heads", None) or head_count
    head_dim = getattr(text_config, "head_dim", None) or text_config.hidden_size // head_count
    return int(2 * text_config.num_hidden_layers * kv_head_count * head_dim * dtype.itemsize)
