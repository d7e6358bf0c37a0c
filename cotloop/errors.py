"""Failures that are told to the user in a sentence, each with its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class CotloopError(Exception):
    """Something went wrong for a reason the message names."""

    exit_status = 1


class BadInput(CotloopError):
    """A setting, flag or file cannot be used."""

    exit_status = 2


class ModelFailure(CotloopError):
    """A model could not be loaded or reached, or is not worth asking again."""


class RolloutServerFailure(ModelFailure):
    """A rollout server is unreachable or misconfigured. The weights are unaffected, so they can be checkpointed."""


class BudgetReached(CotloopError):
    """The next request could take spending past the cap."""

    exit_status = 3

    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message)
        self.remedy = remedy
        """The flag that raises the cap that was met."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> BadInput:
    names = sorted(known)
    nearest = get_close_matches(name, names, n=1, cutoff=0.5)
    advice = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
    return BadInput(f"Unknown {kind} '{name}'. {advice}")
