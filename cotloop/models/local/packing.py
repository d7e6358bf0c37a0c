"""Whether many sequences can run through a network as one flat sequence, and switching its attention to suit."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import PreTrainedModel

from cotloop.models.local.tree import TREE_ATTENTION, Branch, PrefixTree

CHECK_SEQUENCES = ((11, 12, 13, 14, 15, 16, 17), (11, 12, 13, 24, 25, 26, 27))
"""At start-up, a packed pass over these is compared with a plain one."""


class Packing:
    def __init__(self, network: PreTrainedModel, *, is_enabled: bool = True) -> None:
        self._network = network
        self._text_config = network.config.get_text_config()
        self._plain_attention = self._text_config._attn_implementation or "eager"
        self.is_enabled = is_enabled
        self.max_length = get_max_packed_length(network, applies_window=False)
        self.is_sound = is_enabled and self._check_tree()

    def suits(self, length: int) -> bool:
        return self.is_sound and length <= self.max_length

    def switch(self, *, packed: bool) -> None:
        self.set_attention(TREE_ATTENTION if packed else self._plain_attention)

    def set_attention(self, implementation: str) -> None:
        if self._text_config._attn_implementation != implementation:
            is_composite = self._text_config is not self._network.config
            self._network.set_attn_implementation({"text_config": implementation} if is_composite else implementation)

    def compute_check_logits(self) -> Tensor:
        """Return the logits after each of `CHECK_SEQUENCES`, from a plain forward pass."""
        self.switch(packed=False)
        tokens = torch.tensor(CHECK_SEQUENCES, device=self._network.device)
        logits: Tensor = self._network(input_ids=tokens, use_cache=False).logits[:, -1]
        return logits

    @torch.inference_mode()
    def _check_tree(self) -> bool:
        """Try the tree on a forked sequence, in two steps, and in the one pass that training uses."""
        if self.max_length <= len(CHECK_SEQUENCES[0]):
            return False
        expected = self.compute_check_logits()
        try:
            self.switch(packed=True)
            tree, branches = PrefixTree(self._network, 16), [Branch(0), Branch(0)]
            tree.next_logits(branches, [sequence[:-1] for sequence in CHECK_SEQUENCES])
            logits, rows = tree.next_logits(branches, CHECK_SEQUENCES)
            arguments, nodes = PrefixTree(self._network).in_one_pass(CHECK_SEQUENCES)
            one_pass_logits = self._network(**arguments).logits[0, [path[-1] for path in nodes]]
        except torch.OutOfMemoryError:
            raise
        except Exception:  # However an unfamiliar architecture fails, plain batches still serve it.
            return False
        finally:
            self.switch(packed=False)
        return all(logits_match(actual, expected, self._network.dtype) for actual in (logits[rows], one_pass_logits))


def count_common_prefix(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    if first == second:
        return len(first)
    mismatches = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(mismatches, min(len(first), len(second)))


def logits_match(actual: Tensor, expected: Tensor, dtype: torch.dtype) -> bool:
    """Return whether two computations in `dtype` differ only by rounding."""
    relative_error = (actual.float() - expected.float()).norm() / expected.float().norm()
    return bool(relative_error < (1e-3 if dtype == torch.float32 else 0.1))


def padded(sequences: Sequence[Sequence[int]], device: torch.device, *, pad_left: bool = False) -> dict[str, Tensor]:
    """A plain batch."""
    rows = [torch.tensor(sequence) for sequence in sequences]
    side = "left" if pad_left else "right"
    columns = {"input_ids": rows, "attention_mask": list(map(torch.ones_like, rows))}
    pad_sequence = torch.nn.utils.rnn.pad_sequence
    return {name: pad_sequence(each, batch_first=True, padding_side=side).to(device) for name, each in columns.items()}


def get_decoder_start_token(network: PreTrainedModel) -> int:
    """T5 names this token in its configuration. T5Gemma starts with its decoder's BOS token."""
    token = getattr(network.config, "decoder_start_token_id", None)
    return int(network.config.get_text_config(decoder=True).bos_token_id if token is None else token)


def get_rope_switch_length(network: PreTrainedModel) -> int | None:
    """Long-context rotary embeddings change for a whole batch once its longest position passes this length."""
    rope = getattr(network.config.get_text_config(), "rope_parameters", None) or {}
    return rope.get("original_max_position_embeddings") if rope.get("rope_type") == "longrope" else None


def get_max_packed_length(network: PreTrainedModel, *, applies_window: bool) -> float:
    """Return the length up to which packed attention is correct, given whether it applies a sliding window."""
    config = network.config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or ())
    ordinary = layers <= {"full_attention", "sliding_attention"} and not getattr(network, "_is_stateful", False)
    if network.config.is_encoder_decoder or not (ordinary and network.is_backend_compatible()):
        return 0
    window = None if applies_window else getattr(config, "sliding_window", None)
    limits = (window, getattr(config, "attention_chunk_size", None), get_rope_switch_length(network))
    return min(filter(None, limits), default=float("inf"))
