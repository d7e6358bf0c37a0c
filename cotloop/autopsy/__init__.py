"""How a run went wrong, if it did. It reads only the database, so a live run and a report give the same answer."""

from collections.abc import Callable, Iterable

from cotloop.autopsy import playing, training
from cotloop.autopsy.symptoms import LEVELS, Check
from cotloop.store.database import Database
from cotloop.store.plan import Plan

__all__ = ["Check", "Lookout", "examine"]

FIRST_LOOK, GROWTH = 4, 1.25


def examine(database: Database, plan: Plan) -> list[Check]:
    """Each symptom that there is enough data to judge, at its worst. Those that fired come first."""
    found = [*playing.checks(database, plan), *training.checks(database, plan)]
    # Among equals, the latest stage's.
    worst = {check.name: check for check in sorted(found, key=lambda check: LEVELS.index(check.level))}
    return sorted(worst.values(), key=lambda check: (-LEVELS.index(check.level), check.name))


class Lookout:
    """Announces each serious symptom once. It looks ever more seldom, so that a long run pays no more for it."""

    def __init__(self, checks: Callable[[], Iterable[Check]], announce: Callable[[str], None]) -> None:
        self._checks, self._announce = checks, announce
        self._due = float(FIRST_LOOK)
        self._told: set[str] = set()

    def after(self, count: int) -> None:
        """So many cycles, or steps."""
        if count < self._due:
            return
        self._due = count * GROWTH
        for check in self._checks():
            if check.level == "serious" and check.name not in self._told:
                self._told.add(check.name)
                self._announce(f"Warning. {check.sentence}")
