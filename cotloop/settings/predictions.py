"""What a user expects of a measure, said before the run that measures it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from cotloop.errors import BadInput, unknown_name

RUN_MEASURES = {"probe": True, "greedy": True, "accuracy": True, "score": True}
RUN_MEASURES |= {"bank_size": False, "requests": False, "cost_usd": False}
"""Each with whether it is a share."""
_NUMBER = r"(-?(?:\d{1,3}(?:,\d{3})+|\d{1,15}|(?=\.\d))(?:\.\d{1,15})?(?:e\d{1,2})?)\s*(%?)"
_FORM = re.compile(rf"(.+?)\s*(=|[<>]=?)\s*{_NUMBER}(?:\s*\.\.\s*{_NUMBER})?")


@dataclass(frozen=True)
class PredictionResult:
    measure: str
    expected: str
    measured: float | None
    is_share: bool
    held: bool | None
    """None for a single number, which is never met exactly, and before there is a result."""
    miss: float | None
    """For a single number: the result, less that."""


@dataclass(frozen=True)
class Prediction:
    measure: str
    is_share: bool
    expected: str
    low: float
    high: float

    @classmethod
    def read(cls, text: str, measures: Mapping[str, bool]) -> "Prediction":
        found = _FORM.fullmatch(" ".join(text[:500].split()))
        if not found or (found[5] and found[2] != "="):
            example = next(iter(measures))
            raise BadInput(
                f"A prediction looks like '{example}=70%', '{example}>0.6' or '{example}=60..80%'; not '{text}'."
            )
        measure, relation = _named(found[1], measures), found[2]
        scale = 100 if found[4] or found[6] else 1
        low, high = (float(number.replace(",", "")) / scale for number in (found[3], found[5] or found[3]))
        if low > high or (not 0 <= low <= high <= 1 if measures[measure] else scale > 1):
            kind = "a share, from 0 to 1 or from 0% to 100%" if measures[measure] else "a plain number"
            raise BadInput(f"'{measure}' is {kind}, and a range goes upwards; so '{text}' cannot be.")
        low, high = (float("-inf") if "<" in relation else low, float("inf") if ">" in relation else high)
        return cls(measure, measures[measure], found[0][found.start(2) :].removeprefix("=").strip(), low, high)

    def beside(self, measured: float | None) -> PredictionResult:
        held = miss = None
        if measured is not None and self.low == self.high:
            miss = measured - self.low
        elif measured is not None:
            strict = self.expected[0] in "<>" and self.expected[1] != "="
            held = self.low < measured < self.high if strict else self.low <= measured <= self.high
        return PredictionResult(self.measure, self.expected, measured, self.is_share, held, miss)


def _named(name: str, measures: Collection[str]) -> str:
    """A measure's name, or a part of it that no other has."""
    name = name.lower()
    alike = [each for each in measures if each.lower() == name] or [each for each in measures if name in each.lower()]
    if len(alike) > 1:
        raise BadInput(f"'{name}' could be '{alike[0]}' or '{alike[1]}'. Name one measure to predict.")
    if not alike:
        raise unknown_name("measure", name, measures)
    return alike[0]
