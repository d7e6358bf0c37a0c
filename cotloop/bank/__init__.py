"""Keeping and finding traces."""

from cotloop.bank.bank import Bank, Match, View
from cotloop.bank.trace import Origin, Trace

__all__ = ["Bank", "Match", "Origin", "Trace", "View"]
