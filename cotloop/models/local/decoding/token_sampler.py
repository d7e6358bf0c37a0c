"""Token sampling on the device, by inverse CDF from each sequence's own random numbers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cotloop.errors import ModelFailure
from cotloop.models.local.sequence import SequenceState

INVALID_TOKEN = -1
"""Sampled from a row of logits that holds NaN or positive infinity."""
BLOCK_SIZE = 128
ROWS_IN_CPU_CACHE = 4

BlockReducer = Callable[[Tensor, Tensor], Tensor]


def compute_block_log_masses(logits: Tensor, temperature: Tensor) -> Tensor:
    """Return the log-sum-exp of each `BLOCK_SIZE` tokens, which avoids a cumulative sum over the vocabulary."""
    scaled = logits.float() / temperature
    if remainder := -logits.shape[1] % BLOCK_SIZE:
        scaled = torch.nn.functional.pad(scaled, (0, remainder), value=-torch.inf)
    return torch.logsumexp(scaled.unflatten(1, (-1, BLOCK_SIZE)), -1)


@dataclass(frozen=True)
class _Group:
    """Sequences with one temperature that are all constrained or all unconstrained."""

    indices: Tensor
    rows: Tensor
    temperature: Tensor | None
    """None for greedy decoding."""
    uniforms: Tensor
    """(steps, sequences)."""
    allowed_tokens: Tensor | None
    """(sequences, choices), padded with `INVALID_TOKEN`."""


class TokenSampler:
    """Uploads all that `step_count` steps need at once. `sample` never synchronizes with the host."""

    def __init__(
        self,
        sequences: Sequence[SequenceState],
        rows: Sequence[int],
        device: torch.device,
        step_count: int = 1,
        reduce_blocks: BlockReducer = compute_block_log_masses,
    ) -> None:
        """`rows` gives each sequence's row of the logits."""
        self._sequences, self._reduce_blocks = sequences, reduce_blocks
        allowed = [sequence.get_allowed_tokens() or () for sequence in sequences]
        indices_by_kind = defaultdict(list)
        for index, sequence in enumerate(sequences):
            indices_by_kind[sequence.temperature, bool(allowed[index])].append(index)
        self._groups = []
        for (temperature, is_constrained), indices in indices_by_kind.items():
            width = max(len(allowed[index]) for index in indices)
            padded = [(*allowed[index], *[INVALID_TOKEN] * (width - len(allowed[index]))) for index in indices]
            uniforms = np.array([sequences[index].get_uniforms(step_count) for index in indices], np.float32)
            group = _Group(
                indices=torch.tensor(indices, device=device),
                rows=torch.tensor([rows[index] for index in indices], device=device),
                temperature=torch.full((), temperature, device=device) if temperature else None,
                uniforms=torch.from_numpy(uniforms).to(device).T,
                allowed_tokens=torch.tensor(padded, device=device) if is_constrained else None,
            )
            self._groups.append(group)

    def sample(self, logits: Tensor, step: int = 0) -> Tensor:
        """Return one token for each sequence."""
        if len(self._groups) == 1:
            return self._sample_group(self._groups[0], logits, step)
        tokens = logits.new_empty(len(self._sequences), dtype=torch.int64)
        for group in self._groups:
            tokens.index_copy_(0, group.indices, self._sample_group(group, logits, step))
        return tokens

    def commit(self, steps: Sequence[Tensor]) -> list[int]:
        """Give each sequence its tokens from `steps`, in one transfer. Returns how many each accepted."""
        counts = []
        for sequence, tokens in zip(self._sequences, torch.stack(list(steps), 1).tolist(), strict=True):
            if tokens[0] == INVALID_TOKEN:
                raise ModelFailure(
                    "The model's logits are NaN or infinite. Some models overflow in float16: "
                    "set model.dtype=bfloat16 or model.dtype=float32."
                )
            # A later invalid token may follow the end of the reply. If it does not, the next step meets it again.
            valid_count = tokens.index(INVALID_TOKEN) if INVALID_TOKEN in tokens else len(tokens)
            counts.append(sequence.accept_tokens(tokens[:valid_count]))
        return counts

    def _sample_group(self, group: _Group, logits: Tensor, step: int) -> Tensor:
        uniforms, candidates = group.uniforms[step], group.allowed_tokens
        if candidates is None and group.temperature is None:
            best_logits, tokens = logits.max(-1)
            return tokens.where(best_logits.isfinite(), INVALID_TOKEN)[group.rows]
        is_valid = None
        if candidates is None:
            assert group.temperature is not None
            parts = logits.split(ROWS_IN_CPU_CACHE) if logits.is_cpu else [logits]
            log_masses = torch.cat([self._reduce_blocks(part, group.temperature) for part in parts])[group.rows]
            blocks, uniforms, is_valid = _invert_cdf(log_masses, uniforms)
            candidates = blocks * BLOCK_SIZE + torch.arange(BLOCK_SIZE, device=logits.device)
            candidates = candidates.where(candidates < logits.shape[1], INVALID_TOKEN)
        scores = logits[group.rows[:, None], candidates].float().masked_fill(candidates < 0, -torch.inf)
        if group.temperature is None:
            best_scores, columns = scores.max(-1, keepdim=True)
            is_finite = best_scores[:, 0].isfinite()
        else:
            columns, _, is_finite = _invert_cdf(scores / group.temperature, uniforms)
        tokens = candidates.gather(1, columns)[:, 0]
        return tokens.where(is_finite if is_valid is None else is_valid, INVALID_TOKEN)


def _invert_cdf(scores: Tensor, uniforms: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return each row's column, its uniform rescaled to that column's interval, and whether the row is finite."""
    masses = scores.softmax(-1)
    # A parallel cumulative sum is not monotonic after rounding, so columns with no mass are excluded explicitly.
    cdf = masses.cumsum(-1).masked_fill(masses == 0, -1)
    totals = cdf.amax(-1, keepdim=True)
    targets = totals * uniforms[:, None]
    columns = (cdf >= targets).byte().argmax(-1, keepdim=True)
    remainders = 1 - (cdf.gather(1, columns) - targets) / masses.gather(1, columns)
    return columns, remainders[:, 0].clamp(0, 1), totals[:, 0].isfinite()
