"""A puzzle's variants as a table of text."""

from collections.abc import Collection

from cotloop.store.attempts import VariantResult

TABLE_NOTE = "Solved means within twice the shortest length. Legal counts each turn's first reply. Excess is in moves."


def variant_table(results: Collection[VariantResult]) -> tuple[list[str], list[list[str]]]:
    """As text: the columns, and a row for each variant."""
    kinds = list(dict.fromkeys(kind for result in results for kind in result.failures))
    rows = [
        [
            *(each.variant, "yes" if each.trained else "no", str(each.attempts), f"{each.solved:.0%}"),
            *(f"{each.legal:.0%}", "-" if each.excess is None else f"{each.excess:.1f}"),
            *(str(each.failures.get(kind, 0)) for kind in kinds),
        ]
        for each in results
    ]
    return ["variant", "trained on", "attempts", "solved", "legal", "excess", *kinds], rows
