"""All that a loss sees of a network."""

from dataclasses import dataclass

from torch import Tensor

BARRED = -1e9
"""The logit of a choice that was not on offer."""


@dataclass(frozen=True)
class Scores:
    """`log_probs` and `entropy` have an entry for each pick, row after row."""

    log_probs: Tensor
    entropy: Tensor
    states: Tensor
    """For each row, the last hidden state of its prompt."""
    format_log_probs: Tensor | None = None
    """For each row, the log-probability of obeying the move constraint without being held to it. None if not asked."""
