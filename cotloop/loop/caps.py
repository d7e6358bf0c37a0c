"""One budget and one token cap, shared by several runs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cotloop.errors import BudgetReached
from cotloop.models.budget import Spend
from cotloop.settings import Settings
from cotloop.store.folder import DATABASE, RunFolder
from cotloop.text import dollars


class SharedCaps:
    def __init__(self, runs: Iterable[Path]) -> None:
        self._used = {path: _used(path) for path in runs}

    @contextmanager
    def lent_to(self, run: Path, total: Settings) -> Iterator[dict[str, Any]]:
        """Gives the caps as settings, less what the other runs have used of them."""
        used = sum((spend for path, spend in self._used.items() if path != run), Spend())
        tokens = total.max_total_tokens and max(1, total.max_total_tokens - used.tokens)
        try:
            yield {"budget": max(0.0, total.budget - used.usd), "max_total_tokens": tokens}
        except BudgetReached as stop:
            if used != Spend():
                stop.add_note(
                    f"That is what was left for {run.name}: the other runs used {dollars(used.usd)} of the "
                    f"{dollars(total.budget)}, and {used.tokens:,} tokens. A new total must cover them too."
                )
            raise
        self._used[run] = _used(run)


def _used(path: Path) -> Spend:
    if not (path / DATABASE).exists():
        return Spend()
    with RunFolder(path).reading() as database:
        return database.spent() + database.held()
