"""How a puzzle's attempts went, variant by variant."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean

from cotloop.store.database import Database
from cotloop.store.records import MOVE_CAP

FAILURES = ("illegal", "unparseable", "loop", "early stop", "dead end")
_ATTEMPTS = """
SELECT opponent, score, ending, count(*), count(json_extract(ballots, '$[0][1]')),
    max(CASE ply WHEN 0 THEN distance END)
FROM episodes JOIN turns USING (cycle, episode) JOIN positions ON key = position
WHERE cycle >= ? GROUP BY cycle, episode
"""


@dataclass(frozen=True)
class VariantResult:
    variant: str
    trained: bool
    attempts: int
    solved: float
    """The share solved within twice the shortest length."""
    legal: float
    """The share of turns whose first reply was a legal move."""
    excess: float | None
    """Mean moves beyond the shortest length, in those solved."""
    failures: dict[str, int]
    turns: int

    @classmethod
    def pooled(cls, variant: str, parts: Collection["VariantResult"]) -> "VariantResult":
        attempts, turns = sum(part.attempts for part in parts), sum(part.turns for part in parts)
        solved = sum(part.solved * part.attempts for part in parts)
        excess = sum((part.excess or 0) * part.solved * part.attempts for part in parts) / solved if solved else None
        kinds = dict.fromkeys(kind for part in parts for kind in part.failures)
        failures = {kind: sum(part.failures.get(kind, 0) for part in parts) for kind in kinds}
        legal, trained = sum(part.legal * part.turns for part in parts) / turns, all(part.trained for part in parts)
        return cls(variant, trained, attempts, solved / attempts, legal, excess, failures, turns)


def variant_results(database: Database, trained: Collection[str], since: int = 1) -> list[VariantResult]:
    by_variant: dict[str, list[tuple[float, str, int, int, int]]] = {}
    for variant, *attempt in database.rows(_ATTEMPTS, since):
        by_variant.setdefault(variant, []).append(tuple(attempt))
    return [_result(variant, variant in trained, attempts) for variant, attempts in by_variant.items()]


def _result(variant: str, trained: bool, attempts: list[tuple[float, str, int, int, int]]) -> VariantResult:
    excesses, failures = [], Counter(dict.fromkeys(FAILURES, 0))
    for score, ending, turns, _, shortest in attempts:
        if score == 1 and turns <= 2 * shortest:
            excesses.append(turns - shortest)
        else:
            failures["too long" if score == 1 or ending == MOVE_CAP else ending] += 1
    taken, solved = sum(attempt[2] for attempt in attempts), len(excesses) / len(attempts)
    legal, excess = sum(attempt[3] for attempt in attempts) / taken, fmean(excesses) if excesses else None
    return VariantResult(variant, trained, len(attempts), solved, legal, excess, dict(failures), taken)
