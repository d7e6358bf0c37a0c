"""A hard cap on spending: every attempt reserves its worst case before it is sent."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from cotloop.errors import BudgetReached
from cotloop.models.types import Usage
from cotloop.text import dollars

MAX_RUNAWAY_FACTOR = 2
"""If every request in flight ignored its output cap, spending would stay within this multiple of the budget."""


@dataclass(frozen=True)
class Spend:
    usd: float = 0.0
    tokens: int = 0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.usd + other.usd, self.tokens + other.tokens)


class Reservation(NamedTuple):
    worst: Spend
    """If the reply reaches the output cap."""
    runaway_usd: float
    """If the server ignores the cap."""


class Ledger(Protocol):
    """Holds outlive the process, so a request in flight at a crash still counts on resume."""

    def spent(self) -> Spend: ...

    def held(self) -> Spend: ...

    def get_recent_costs(self, model: str) -> list[tuple[Usage, float]]: ...

    def add_hold(self, worst: Spend) -> int: ...

    def drop_hold(self, hold: int) -> None: ...


class Budget:
    def __init__(self, usd: float, tokens: int | None, ledger: Ledger) -> None:
        self._usd = usd
        self._tokens = tokens
        self.ledger = ledger
        self._spent = ledger.spent()
        self._unconfirmed = ledger.held()
        self._open: dict[int, Reservation] = {}
        self._reserved = Spend()
        self._runaway_usd = 0.0
        self._changed = asyncio.Event()

    async def reserve(self, build_reservation: Callable[[], Reservation]) -> tuple[int, Spend]:
        """Return a hold and its amount. Wait while others hold the remainder; raise BudgetReached if none does.

        The reservation is built again after each wait, since a reply may have revealed a higher price.
        """
        while True:
            reservation = build_reservation()
            shortfall = self._shortfall(reservation.worst)
            if shortfall and not self._open:
                raise shortfall
            if not shortfall and not (self._open and self._exceeds_runaway_limit(reservation)):
                break
            self._changed.clear()
            await self._changed.wait()
        hold = self.ledger.add_hold(reservation.worst)
        self._open[hold] = reservation
        self._reserved += reservation.worst
        self._runaway_usd += reservation.runaway_usd
        return hold, reservation.worst

    def settle(self, hold: int, actual: Spend) -> None:
        """The ledger drops this hold itself, in the transaction that stores the reply."""
        self._close(hold)
        self._spent += actual

    def release(self, hold: int) -> None:
        """The attempt was certainly not billed."""
        self._close(hold)
        self.ledger.drop_hold(hold)

    def write_off(self, hold: int) -> None:
        """The attempt may have been billed and no bill was seen, so its worst case stands."""
        self._unconfirmed += self._close(hold)

    def _close(self, hold: int) -> Spend:
        self._changed.set()
        worst, runaway_usd = self._open.pop(hold)
        # Starting again from nothing keeps rounding from building up.
        self._reserved = self._reserved + Spend(-worst.usd, -worst.tokens) if self._open else Spend()
        self._runaway_usd = self._runaway_usd - runaway_usd if self._open else 0.0
        return worst

    def _exceeds_runaway_limit(self, reservation: Reservation) -> bool:
        total_usd = self._spent.usd + self._unconfirmed.usd + self._runaway_usd + reservation.runaway_usd
        return reservation.runaway_usd > 0 and total_usd > MAX_RUNAWAY_FACTOR * self._usd

    def _shortfall(self, worst: Spend) -> BudgetReached | None:
        total = self._spent + self._unconfirmed + self._reserved + worst
        if worst.usd and total.usd > self._usd:
            lost = self._unconfirmed.usd
            unseen = f" and up to {dollars(lost)} more may be, by requests whose bill was never seen" if lost else ""
            return BudgetReached(
                f"The budget of {dollars(self._usd)} is reached: {dollars(self._spent.usd)} is known to be spent"
                f"{unseen}, and the next request could cost {dollars(worst.usd)}.",
                "--budget NEW_TOTAL",
            )
        if self._tokens is not None and total.tokens > self._tokens:
            return BudgetReached(
                f"max_total_tokens = {self._tokens:,} is reached: {total.tokens - worst.tokens:,} are counted, "
                f"and the next request could use {worst.tokens:,}.",
                "--set max_total_tokens=NEW_TOTAL",
            )
        return None
