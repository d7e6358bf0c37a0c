"""The one log-probability function: what a network thinks of the tokens that were picked."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel

from cotloop.models.local.output_head import OutputHead
from cotloop.models.local.packing import (
    Packing,
    count_common_prefix,
    get_decoder_start_token,
    get_rope_switch_length,
    padded,
)
from cotloop.models.local.scores import BARRED, Scores
from cotloop.models.local.tree import PrefixTree
from cotloop.models.types import Pick, Row

ROWS_IN_CPU_CACHE = 8
MAX_CHUNK_LOGITS = 2**28
"""Logits are computed this many at a time. If there are more, the backward pass computes each chunk again."""


class Scorer:
    def __init__(self, network: PreTrainedModel, packing: Packing) -> None:
        self._network, self._packing = network, packing
        packing.switch(packed=False)
        self._head = OutputHead(network)
        self.vocabulary_size = self._head.vocabulary_size

    def score(self, rows: Sequence[Row], temperature: float, *, with_format: bool = False) -> Scores:
        """A shared prefix or a repeated row is computed once, and logits only where a token was picked."""
        hidden_states, paths = self._compute_hidden_states(rows)
        device = hidden_states.device
        picks = [pick for row in rows for pick in row.picks]
        pick_rows = [index for index, row in enumerate(rows) for _ in range(len(row.picks))]
        pick_count = len(picks)
        for index, row in enumerate(rows if with_format else ()):
            picks += row.format_picks
            pick_rows += [index] * len(row.format_picks)
        pick_nodes = [paths[index][pick.context - 1] for index, pick in zip(pick_rows, picks, strict=True)]
        nodes, logit_rows = np.unique(np.array(pick_nodes, np.int64), return_inverse=True)
        chunk_size = max(1, MAX_CHUNK_LOGITS // self._head.vocabulary_size)
        chunks = hidden_states[torch.as_tensor(nodes, device=device)].split(chunk_size)
        chunk_indices = logit_rows // chunk_size
        order, results = [], []
        for chunk_index, chunk in enumerate(chunks):
            indices = np.flatnonzero(chunk_indices == chunk_index).tolist()
            indices.sort(key=lambda index: picks[index].allowed is not None)
            inputs = _index_picks(
                [picks[index] for index in indices], (logit_rows[indices] % chunk_size).tolist(), device
            )
            if len(chunks) > 1 and torch.is_grad_enabled():
                results.append(checkpoint(self._score_chunk, chunk, *inputs, temperature, use_reentrant=False))
            else:
                results.append(self._score_chunk(chunk, *inputs, temperature))
            order += indices
        log_probs, entropy = torch.cat(results, 1)[:, torch.as_tensor(np.argsort(order), device=device)]
        prompt_ends = [path[row.prompt_length - 1] for row, path in zip(rows, paths, strict=True)]
        states, format_log_probs = hidden_states[torch.tensor(prompt_ends, device=device)], None
        if len(picks) > pick_count:
            # A token's probability among all, divided by its probability among the allowed, is that of the allowed set.
            signs = [-(pick.allowed is not None) for pick in picks[:pick_count]] + [1] * (len(picks) - pick_count)
            terms = log_probs * log_probs.new_tensor(signs)
            format_log_probs = terms.new_zeros(len(rows)).index_add(0, torch.tensor(pick_rows, device=device), terms)
        return Scores(log_probs[:pick_count], entropy[:pick_count].detach(), states, format_log_probs)

    def _compute_hidden_states(self, rows: Sequence[Row]) -> tuple[Tensor, list[list[int]]]:
        """Rows on the two sides of a long-context switch need different rotary embeddings, so they run separately."""
        switch_length = get_rope_switch_length(self._network) or inf
        parts: list[Tensor] = []
        paths: dict[int, list[int]] = {}
        for is_long in sorted({len(row.tokens) > switch_length for row in rows}):
            indices = [index for index, row in enumerate(rows) if (len(row.tokens) > switch_length) == is_long]
            arguments, part_paths = self._build_inputs([rows[index] for index in indices])
            if parts:
                part_paths = [[len(parts[0]) + node for node in path] for path in part_paths]
            paths |= zip(indices, part_paths, strict=True)
            parts.append(self._head.compute_hidden_states(arguments))
        return torch.cat(parts) if len(parts) > 1 else parts[0], [paths[index] for index in range(len(rows))]

    def _build_inputs(self, rows: Sequence[Row]) -> tuple[dict[str, Any], list[list[int]]]:
        """Return the network's arguments, and for each row the index of each token's hidden state."""
        is_packed = self._packing.suits(max(len(row.tokens) for row in rows))
        self._packing.switch(packed=is_packed)
        sequences = [row.tokens for row in rows]
        if self._network.config.is_encoder_decoder:
            return _split(rows, self._network)
        return (
            PrefixTree(self._network).in_one_pass(sequences) if is_packed else _padded(sequences, self._network.device)
        )

    def _score_chunk(self, hidden_states: Tensor, free: Tensor, constrained: Tensor, temperature: float) -> Tensor:
        """Return log-probabilities stacked on entropies, for the free picks and then the constrained ones."""
        logits = self._head.compute_logits(hidden_states)
        results = []
        if len(free):
            results.append(_log_softmax_at(logits, free[:, 0], free[:, 1], temperature))
        if len(constrained):
            rows, columns, choices = constrained[:, :1], constrained[:, 1], constrained[:, 2:]
            among = logits[rows, choices].float().masked_fill(choices < 0, BARRED)
            results.append(_log_softmax_at(among, torch.arange(len(among), device=among.device), columns, temperature))
        # With no picks the empty result still depends on the head, so that every sharded process has its gradient.
        return torch.cat(results, 1) if results else logits[:0, :2].T.float()


def _index_picks(picks: Sequence[Pick], rows: Sequence[int], device: torch.device) -> tuple[Tensor, Tensor]:
    """Return (row, token) for each free pick, and (row, column, *allowed tokens) for each constrained one."""
    width = max((len(pick.allowed) for pick in picks if pick.allowed), default=0)
    free = [(row, pick.token) for row, pick in zip(rows, picks, strict=True) if not pick.allowed]
    constrained = [
        (row, allowed.index(token), *allowed, *[-1] * (width - len(allowed)))
        for row, (_, token, allowed) in zip(rows, picks, strict=True)
        if allowed
    ]
    return torch.as_tensor(np.array(free), device=device), torch.as_tensor(np.array(constrained), device=device)


def cost(row: Row, previous: Row | None, packing: Packing) -> int:
    """The tokens that `row` adds to a batch sorted by tokens."""
    if previous is None or not packing.suits(len(row.tokens)):
        return len(row.tokens)
    return len(row.tokens) - count_common_prefix(row.tokens, previous.tokens)


def _padded(sequences: Sequence[tuple[int, ...]], device: torch.device) -> tuple[dict[str, Any], list[list[int]]]:
    """Padding goes on the right, where no causal model sees it, so it needs no mask and may be any token."""
    distinct = {sequence: number for number, sequence in enumerate(dict.fromkeys(sequences))}
    width = max(map(len, distinct))
    nodes = [[distinct[sequence] * width + depth for depth in range(len(sequence))] for sequence in sequences]
    return {"input_ids": padded(list(distinct), device)["input_ids"], "use_cache": False}, nodes


def _split(rows: Sequence[Row], network: PreTrainedModel) -> tuple[dict[str, Any], list[list[int]]]:
    """The prompt goes to the encoder, and the decoder's start token stands for its last token."""
    distinct = {(row.tokens, row.prompt_length): None for row in rows}
    numbers, start = {key: number for number, key in enumerate(distinct)}, get_decoder_start_token(network)
    replies = padded([(start, *tokens[length:]) for tokens, length in distinct], network.device)["input_ids"]
    firsts = [numbers[row.tokens, row.prompt_length] * replies.shape[1] for row in rows]
    nodes = [
        [first + max(0, depth + 1 - row.prompt_length) for depth in range(len(row.tokens))]
        for row, first in zip(rows, firsts, strict=True)
    ]
    prompts = padded([tokens[:length] for tokens, length in distinct], network.device)
    return {**prompts, "decoder_input_ids": replies, "use_cache": False}, nodes


class _LogSoftmaxAt(torch.autograd.Function):
    """Log-probabilities at (row, column), stacked on those rows' entropies, which carry no gradient.

    No float32 copy of the logits is kept for the backward pass.
    """

    @staticmethod
    def forward(context: Any, logits: Tensor, rows: Tensor, columns: Tensor, temperature: float) -> Tensor:
        log_totals, entropies = [], []
        for part in logits.split(_get_part_size(logits)):
            log_probs = _scale_logits(part, temperature).log_softmax(-1, dtype=torch.float32)
            best_logits, best = part.max(-1, keepdim=True)
            log_totals.append((best_logits.float() / temperature - log_probs.gather(-1, best))[:, 0])
            entropies.append(-log_probs.exp().mul_(log_probs).sum(-1))
        context.save_for_backward(logits, rows, columns)
        context.temperature = temperature
        picked = logits[rows, columns].float() / temperature - torch.cat(log_totals)[rows]
        return torch.stack([picked, torch.cat(entropies)[rows]])

    @staticmethod
    def backward(context: Any, *incoming: Tensor) -> tuple[Tensor, None, None, None]:
        logits, rows, columns = context.saved_tensors
        weights = incoming[0][0] / context.temperature
        totals = weights.new_zeros(len(logits)).index_add_(0, rows, weights)
        gradient, size = torch.empty_like(logits), _get_part_size(logits)
        for start in range(0, len(logits), size):
            span, is_inside = slice(start, start + size), (rows >= start) & (rows < start + size)
            part = _scale_logits(logits[span], context.temperature).softmax(-1, dtype=torch.float32)
            # Summed in float32: for a near-certain token the two terms almost cancel.
            indices = ((rows - start) * is_inside, columns)
            gradient[span] = part.mul_(-totals[span, None]).index_put_(indices, weights * is_inside, accumulate=True)
        return gradient, None, None, None


_log_softmax_at: Callable[[Tensor, Tensor, Tensor, float], Tensor] = _LogSoftmaxAt.apply


def _scale_logits(logits: Tensor, temperature: float) -> Tensor:
    return logits if temperature == 1 else logits.float() / temperature


def _get_part_size(logits: Tensor) -> int:
    return ROWS_IN_CPU_CACHE if logits.is_cpu else len(logits)
