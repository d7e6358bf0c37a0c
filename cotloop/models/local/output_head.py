"""Logits from final hidden states, outside the forward pass, so that a loss can compute a few rows at a time."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from cotloop.errors import ModelFailure

_SMALL_LOGIT, _TYPICAL_LOGIT, _SATURATING_LOGIT = 2.0**-4, 12.0, 2.0**16


class OutputHead:
    """The head layer, followed by what the architecture then applies: a scale, a bias and a soft cap, all measured."""

    @torch.no_grad()
    def __init__(self, network: PreTrainedModel) -> None:
        self._network = network
        levels = torch.tensor([0, _SMALL_LOGIT, _TYPICAL_LOGIT, _SATURATING_LOGIT], device=network.device)

        def replace_logits(_: nn.Module, __: object, logits: Tensor) -> Tensor:
            return levels[:, None].expand(logits.shape).clone()

        tokens = torch.ones(1, len(levels), dtype=torch.int64, device=network.device)
        inputs = {"input_ids": tokens} | ({"decoder_input_ids": tokens} if network.config.is_encoder_decoder else {})
        with network.get_output_embeddings().register_forward_hook(replace_logits):
            bias, small, typical, saturated = network(**inputs, use_cache=False).logits[0].float()
        self._bias = bias.clone() if bias.any() else None
        self._scale = float((small - bias).max()) / _SMALL_LOGIT
        largest = float((saturated - bias).max())
        self._softcap = largest if largest < self._scale * _SATURATING_LOGIT / 2 else None
        if not torch.allclose(self._transform(levels[2].expand_as(typical)), typical, rtol=1e-3, atol=1e-3):
            raise ModelFailure(f"A {network.config.model_type} model transforms its logits in an unsupported way.")
        self.vocabulary_size = len(bias)

    def compute_hidden_states(self, arguments: dict[str, Any]) -> Tensor:
        """Run the network, and return the head's input with one row for each token."""
        captured = []

        def capture_input(_: nn.Module, inputs: tuple[Tensor]) -> tuple[Tensor]:
            captured.append(inputs[0].flatten(0, 1))
            return (inputs[0][:1, :1],)

        with self._network.get_output_embeddings().register_forward_pre_hook(capture_input):
            self._network(**arguments)
        return captured[0]

    def compute_logits(self, hidden_states: Tensor) -> Tensor:
        return self._transform(self._network.get_output_embeddings()(hidden_states))

    def _transform(self, logits: Tensor) -> Tensor:
        if self._scale != 1:
            logits = logits * self._scale
        if self._softcap is not None:
            logits = (logits / self._softcap).tanh() * self._softcap
        return logits if self._bias is None else logits + self._bias
