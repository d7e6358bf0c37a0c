"""The `eval` command."""

from dataclasses import asdict

from cotloop import api
from cotloop.cli import options
from cotloop.cli.console import show, show_json, show_table
from cotloop.cli.progress import watching
from cotloop.report.variant_views import TABLE_NOTE, variant_table
from cotloop.store.records import RESULTS
from cotloop.text import counted, dollars, estimate_caveat, percent


def evaluate(
    game: options.Game = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    bank: options.Bank = None,
    opponents: options.Opponents = None,
    games: options.Games = None,
    seed: options.Seed = None,
    budget: options.Budget = None,
    assignments: options.Assignments = None,
    as_json: options.Json = False,
) -> None:
    """Measure a model on the probe and in games, with or without a run's bank. Nothing is learnt."""
    flags = {"game": game, "model": model, "opponents": opponents, "games": games, "seed": seed, "budget": budget}
    with watching() as observer:
        result = api.evaluate(options.overrides(assignments, base_url, **flags), bank=bank, observer=observer)
    if as_json:
        show_json(asdict(result))
        return
    shares = {
        "held-out accuracy": result.accuracy,
        **({"  bank off": result.bank_off, "  copy nearest": result.copy_nearest} if result.bank_size else {}),
        "  chance": result.chance,
        "accuracy in games": result.game_accuracy,
        **{f"score against {name}": score for name, score in result.score.items()},
    }
    show_table([result.model, ""], [[name, percent(share)] for name, share in shares.items()])
    if not result.exact:
        show(estimate_caveat(result.judge), "yellow")
    show()
    if result.grid:
        show_table(*variant_table(result.grid))
        show(TABLE_NOTE, "dim")
    else:
        rows = [[name, *(f"{share:.1%}" for share in each.values())] for name, each in result.results.items()]
        show_table(["against", *RESULTS], rows)
    forfeits = counted(result.forfeits, "forfeit")
    if result.bank_size:
        show(f"Bank: {counted(result.bank_size, 'trace')}, {percent(result.repaired_share)} repaired by the judge.")
    show(f"{counted(result.requests, 'request')}, {forfeits}, cost {dollars(result.cost_usd)}.")
