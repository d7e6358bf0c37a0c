"""What a hosted request costs, from the price list bundled with genai-prices or from the settings."""

from dataclasses import dataclass
from decimal import Decimal

import genai_prices
from genai_prices.types import ModelPrice

from cotloop.models.budget import Spend
from cotloop.models.types import Prompt, Usage
from cotloop.settings import ModelSettings

FRAMING_TOKENS = 128
"""Room for what a provider wraps around a message."""


@dataclass(frozen=True)
class Tariff:
    price: ModelPrice | None

    def cost(self, usage: Usage) -> float | None:
        if self.price is None:
            return None
        counts = genai_prices.Usage(
            input_tokens=max(usage.input, usage.cache_read + usage.cache_write),
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            output_tokens=usage.output,
        )
        return float(self.price.calc_price(counts)["total_price"])

    def worst_case(self, tokens: int, output_cap: int) -> Spend:
        # A cache write can cost more than plain input.
        costs = (self.cost(Usage(tokens, output_cap, cache_write=written)) or 0.0 for written in (0, tokens))
        return Spend(max(costs), tokens + output_cap)


def most_tokens(prompt: Prompt) -> int:
    """No tokenizer makes more tokens than bytes. Rounded up, so that few distinct worst cases need pricing."""
    return (len(prompt.text.encode()) // FRAMING_TOKENS + 2) * FRAMING_TOKENS


def build_tariff(**dollars_per_million: float) -> Tariff:
    return Tariff(ModelPrice(**{f"{kind}_mtok": Decimal(str(price)) for kind, price in dollars_per_million.items()}))


def tariff_for(settings: ModelSettings) -> Tariff:
    if settings.price is not None:
        return build_tariff(**settings.price.model_dump(exclude_none=True))
    nothing = genai_prices.Usage(input_tokens=0, output_tokens=0)
    try:
        if settings.base_url is not None:
            listed = genai_prices.calc_price(nothing, settings.model_id, provider_api_url=settings.base_url)
        else:
            listed = genai_prices.calc_price(nothing, settings.model_id, provider_id=settings.provider)
    except LookupError:
        return Tariff(None)
    # Some entries list a model without a price, which is not the same as free.
    return Tariff(listed.model_price if listed.model_price.output_mtok is not None else None)
