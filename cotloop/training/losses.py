"""The arithmetic of the four methods. A policy appears here only as log-probabilities of what it chose."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import log
from statistics import fmean, pstdev

import torch
from torch import Tensor

TIE = 1e-9


def preference_loss(better: Tensor, worse: Tensor, beta: float) -> Tensor:
    """DPO. Each argument is an answer's summed log-probability less the reference policy's."""
    return -torch.nn.functional.logsigmoid(beta * (better - worse))


def clipped_loss(log_probs: Tensor, old: Tensor, advantages: Tensor, clip: float) -> tuple[Tensor, Tensor]:
    """PPO's surrogate for each pick, and whether clipping took its gradient away."""
    ratio = (log_probs - old).exp()
    plain, clipped = ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages
    return -torch.minimum(plain, clipped), clipped < plain


def compute_importance_weights(log_probs: Tensor, sampler_log_probs: Tensor, max_weight: float) -> Tensor:
    """Truncated importance sampling for each token: the cap adds a little bias, and bounds the variance."""
    return (log_probs - sampler_log_probs).exp().clamp(max=max_weight)


def divergence(log_probs: Tensor, reference: Tensor) -> Tensor:
    """An estimate of KL(policy, reference) from the policy's own picks: unbiased, and never negative."""
    gap = reference - log_probs
    return gap.expm1() - gap


def is_tied(rewards: Sequence[float]) -> bool:
    return max(rewards) - min(rewards) < TIE


def unusual(rewards: Sequence[float]) -> int:
    """How many differ from the commonest."""
    return len(rewards) - max(Counter(round(reward, 9) for reward in rewards).values(), default=0)


def surprises(moves: Sequence[Hashable | None]) -> list[float]:
    """Minus the log of each move's share: an entropy bonus on moves, which unlike one on tokens spares the text."""
    counts = Counter(moves)
    return [0.0 if move is None else log(len(moves) / counts[move]) for move in moves]


def group_advantages(rewards: Sequence[float], *, standardise: bool) -> list[float]:
    mean, spread = fmean(rewards), max(TIE, pstdev(rewards)) if standardise else 1.0
    return [(reward - mean) / spread for reward in rewards]


def generalised_advantages(
    rewards: Sequence[float], values: Sequence[float], discount: float, smoothing: float
) -> list[float]:
    """GAE over one episode's turns. Nothing follows the last."""
    advantages, advantage, following = [], 0.0, 0.0
    for reward, value in zip(reversed(rewards), reversed(values), strict=True):
        advantage = reward + discount * following - value + discount * smoothing * advantage
        advantages.append(advantage)
        following = value
    return advantages[::-1]
