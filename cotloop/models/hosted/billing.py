"""What a request may cost before it is sent, and what the server says that it did cost."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from math import isfinite
from typing import Any

from cotloop.models.budget import Reservation, Spend
from cotloop.models.pricing import Tariff, build_tariff
from cotloop.models.types import Usage
from cotloop.settings import ModelSettings

COST_HEADER = "x-litellm-response-cost"
OUTPUT_PRICE_RATIOS = (1, 10)
"""Without a listed price, an output token is taken to cost between these multiples of an input token."""
RUNAWAY_OUTPUT_TOKENS = 65_536
"""The length assumed for a reply from a server that ignores the output cap."""


class CostEstimator:
    """Scales the listed price up to the highest rate that the server has reported, which may vary by route or hour."""

    def __init__(self, model: ModelSettings, tariff: Tariff) -> None:
        self._model = model
        self.has_listed_price = bool(tariff.cost(Usage(1, 1)))
        self._tariffs = (
            [tariff]
            if self.has_listed_price
            else [build_tariff(input=1, output=ratio) for ratio in OUTPUT_PRICE_RATIOS]
        )
        self._scales = [float(self.has_listed_price)] * len(self._tariffs)
        self._compute_worst_cases = cache(lambda *sizes: [each.worst_case(*sizes).usd for each in self._tariffs])

    def record_cost(self, usage: Usage, cost_usd: float) -> None:
        for index, tariff in enumerate(self._tariffs):
            if expected_usd := tariff.cost(usage):
                self._scales[index] = max(self._scales[index], cost_usd / expected_usd)

    def build_reservation(self, prompt_tokens: int) -> Reservation:
        cap = self._model.output_cap
        # Compatible servers disagree on the cap's name, and some stop applying it. The providers' own APIs do not.
        runaway_tokens = max(cap, RUNAWAY_OUTPUT_TOKENS) if self._model.provider == "compatible" else cap
        worst_usd, runaway_usd = (self._compute_max_cost(prompt_tokens, tokens) for tokens in (cap, runaway_tokens))
        return Reservation(Spend(worst_usd, prompt_tokens + cap), runaway_usd)

    def _compute_max_cost(self, prompt_tokens: int, output_tokens: int) -> float:
        costs = self._compute_worst_cases(prompt_tokens, output_tokens)
        return float(max(scale * cost for scale, cost in zip(self._scales, costs, strict=True)))


def read_reported_cost(body: Mapping[str, Any], headers: Mapping[str, str]) -> float | None:
    """Return the dollars that a gateway billed. Zero counts as unreported: gateways send it for unpriced models."""
    usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
    cost_usd = _parse_cost(usage.get("cost")) or _parse_cost(headers.get(COST_HEADER))
    if usage.get("is_byok") and isinstance(details := usage.get("cost_details"), dict):
        # With the user's own provider key, OpenRouter's cost is only its fee.
        cost_usd += _parse_cost(details.get("upstream_inference_cost"))
    return cost_usd or None


def _parse_cost(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if isfinite(cost_usd := float(value)) and cost_usd > 0:
            return cost_usd
    return 0.0
