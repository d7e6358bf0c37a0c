"""What a run is likely to cost, in the terminal."""

from cotloop import api
from cotloop.cli.console import show, show_table, tell
from cotloop.models.types import Usage
from cotloop.settings import ModelSettings, Settings
from cotloop.text import counted, dollars

_FEW_TOKENS = 1000
"""Some rates rise with the size of a request, and a run's requests are small."""


def show_estimate(settings: Settings, runs: int) -> None:
    from cotloop.loop.estimate import ASSUMED_ACCURACY, ASSUMED_REPLY_TOKENS, NOTHING, estimate_hidden_tokens

    parts = {name: sum([part] * runs, NOTHING) for name, part in api.estimate(settings).items()}
    length = f"about {settings.requests:,} requests" if settings.requests else counted(settings.cycles, "cycle")
    show(f"Estimate for {counted(runs, 'run')} of {length} with {settings.model.name}", "bold")
    show_table(
        ["", "requests", "likely cost", "if every reply hit its cap"],
        [[name, f"{p.requests:,}", dollars(p.cost_usd), dollars(p.cost_at_cap_usd)] for name, p in parts.items()],
    )
    show(
        f"Assumes {ASSUMED_ACCURACY:.0%} accuracy and replies of {ASSUMED_REPLY_TOKENS} tokens, plus "
        f"{estimate_hidden_tokens(settings.model):,} of hidden reasoning at this model.effort, which "
        "can be several times more or less. Nothing was sent."
    )
    if (likely := parts["total"].cost_usd) is None:
        show("A price is unknown. Check the name, or add --set model.price.input=... --set model.price.output=...")
    elif not settings.model.is_local:
        show(_rates(settings.model))
    if likely and likely > settings.budget:
        show(f"The run would stop at its budget of {dollars(settings.budget)}. Raise it with --budget.", "yellow")


def warn_of_cost(settings: Settings, runs: int) -> None:
    """A run that stops at its budget has no verdict, which is better known before it starts."""
    if (likely := runs * (api.estimate(settings)["total"].cost_usd or 0)) > settings.budget:
        tell(
            f"This is likely to cost {dollars(likely)}, so it would stop at its budget of {dollars(settings.budget)} "
            "with no verdict. It can then be resumed with more.",
            "yellow",
        )


def _rates(model: ModelSettings) -> str:
    from cotloop.models.pricing import tariff_for

    costs = map(tariff_for(model).cost, (Usage(_FEW_TOKENS, 0), Usage(0, _FEW_TOKENS)))
    read, written = (f"${(cost or 0) * 10**6 / _FEW_TOKENS:g}" for cost in costs)
    source = "your settings" if model.price else "the bundled price list"
    return f"A million tokens cost {read} in and {written} out, by {source}."
