"""An update rule as words that can be changed one at a time."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import Field

from cotloop.errors import BadInput
from cotloop.settings import Settings
from cotloop.settings.loading import validate
from cotloop.settings.section import Section
from cotloop.studies.bench import Bench

W = TypeVar("W", bound=Section)
YOURS = "yours"


class ValueWords(Section):
    store: Literal["table", "network"] = "table"
    epsilon: float = Field(default=0.0, ge=0, le=1)
    """The share of moves made at random."""
    anneal: int = Field(default=0, ge=0)
    """Steps over which that share falls from 1 to `epsilon`."""
    optimism: float = Field(default=0.0, ge=-1e6, le=1e6)
    """Every value at the start."""
    step: float = Field(default=0.0, ge=0, le=1)
    """The learning rate. 0 is the running average for a table, and 0.001 for a network."""
    replay: int = Field(default=0, ge=0)
    """Learn from a batch drawn from this many past moves. 0: from the latest alone."""
    target: int = Field(default=0, ge=0)
    """Look ahead with a frozen copy, renewed after this many updates. 0: with the live values."""
    double: bool = False
    """Keep two sets of values: one picks the next move, and the other scores it."""
    n_step: int = Field(default=1, ge=0, le=200)
    """Rewards counted before a value stands in for the rest. 0: the whole episode."""
    discount: float = Field(default=1.0, gt=0, le=1)


class DogWords(Section):
    bonus: float = Field(default=0.05, ge=-10, le=10)
    """The weight of the cosine of the stick's bearing."""
    shaping: Literal["plain", "potential"] = "plain"
    """Pay that at every step, or pay only its discounted change."""
    discount: float = Field(default=0.97, gt=0, le=1)
    step: float = Field(default=0.003, gt=0, le=1)
    passes: int = Field(default=4, ge=1, le=100)
    clip: float = Field(default=0.2, gt=0)


def arms_with_yours(
    bench: Bench, schema: type[W], arms: Mapping[str, Mapping[str, Any]], *, runs_the_loop: bool = False
) -> dict[str, W]:
    """The user's words make one more arm: the first, which is the broken one, with those words changed."""
    changed, others = bench.claim(schema.model_fields), bench.given({})
    if strays := [key for key in others if key != "seed" and not (runs_the_loop and _is_of_the_loop(key))]:
        raise BadInput(f"'{strays[0]}' is not a word of this study. Its words are: {', '.join(schema.model_fields)}.")
    yours = {YOURS: {**next(iter(arms.values())), **changed}} if changed else {}
    return {name: validate(schema, words) for name, words in {**arms, **yours}.items()}


def _is_of_the_loop(key: str) -> bool:
    return "." in key or key in Settings.model_fields
