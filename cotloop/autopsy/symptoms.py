"""The symptoms, each with its thresholds and what to try. Where Breaking Bellman gives a threshold, it is used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

LEVELS = ("none", "warning", "serious")
BEYOND_LUCK = 3.0
"""Standard errors. A run is looked at many times and for many symptoms, so two would often be luck."""

Curves = Mapping[str, Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class Check:
    name: str
    level: str
    value: float
    threshold: float
    finding: str
    """The value in words."""
    limits: str
    remedy: str
    axis: str
    curves: Curves
    """The chart that shows it."""
    line: float | None
    """Where the threshold lies on that chart, if it does."""

    @property
    def fired(self) -> bool:
        return self.level != "none"

    @property
    def sentence(self) -> str:
        return f"{self.name.capitalize()}: {self.finding} ({self.limits}). Try {self.remedy}."


@dataclass(frozen=True)
class Symptom:
    name: str
    finding: str
    """With {} for the value."""
    warning: float
    serious: float
    remedy: str
    form: str = ".0%"
    charted: bool = True
    """Whether its curve is of the value itself."""

    def check(self, value: float, axis: str, curves: Curves, *, excused: bool = False, where: str = "") -> Check:
        """It is `excused` where the number alone would mislead: it may be luck, or the task is already solved."""
        sign, side = (1, "over") if self.serious > self.warning else (-1, "under")
        passed = sum(sign * value > sign * limit for limit in (self.warning, self.serious))
        return Check(
            name=self.name,
            level=LEVELS[0 if excused else passed],
            value=value,
            threshold=self.warning,
            finding=where + self.finding.format(format(value, self.form)),
            limits=f"warning {side} {self.warning:{self.form}}, serious {side} {self.serious:{self.form}}",
            remedy=self.remedy,
            axis=axis,
            curves=curves,
            line=self.warning if self.charted else None,
        )


def may_be_luck(higher: float, lower: float, trials: Sequence[float]) -> bool:
    """Of the gap between two shares, given how many trials lie behind each."""
    middle = min(1.0, max(0.0, (higher + lower) / 2))
    return higher - lower <= BEYOND_LUCK * sqrt(middle * (1 - middle) * sum(1 / max(1, count) for count in trials))


LOCK_IN = Symptom(
    "lock-in",
    "{} of later decisions repeat a wrong move that was made there in two earlier cycles",
    *(0.15, 0.25),
    "repair.enabled=true with bank.keep=correct",
)
STARVED_BANK = Symptom(
    "starved bank",
    "the bank holds {} traces for each position that a cycle meets",
    *(0.3, 0.05),
    "bank.memory=cumulative, repair.enabled=true or critic.enabled=false; the table of traces not kept says which",
    form=".2f",
)
STALLED_BANK = Symptom(
    "stalled bank",
    "the bank gained {} traces for each later mistake",
    *(0.05, 0.01),
    "repair.enabled=true, or a higher repair.rounds or bank.per_position",
    form=".2f",
    charted=False,
)
MEMORISING = Symptom(
    "memorising",
    "{} of the gain on positions that it meets has reached the held-out ones",
    *(0.2, 0.05),
    "more varied starts, such as a puzzle's start=random and several sizes, or bank.match=nearest",
    charted=False,
)
COLLAPSE = Symptom(
    "collapse",
    "it ended at {} of its peak",
    *(0.75, 0.5),
    "a lower learning rate or train.rl.kl=0.05 in training, and otherwise bank.memory=cumulative",
    charted=False,
)
FORGETTING_POSITIONS = Symptom(
    "forgetting",
    "{} of later decisions were wrong where the bank once had the answer, and has lost it",
    *(0.04, 0.15),
    "bank.memory=cumulative",
)
FORGETTING = Symptom(
    "forgetting",
    "success outside its training fell by {} of all attempts",
    *(0.15, 0.3),
    "train.rl.kl=0.05, train.dpo.nll=1, or adding what was lost to the variants of --game",
    charted=False,
)
NO_SIGNAL = Symptom(
    "no reward signal",
    "{} of attempts earned anything but the usual reward",
    *(0.05, 0.01),
    "train.reward.judge=1 or train.reward.potential=1, or an sft stage first",
)
TIED_GROUPS = Symptom(
    "tied groups",
    "{} of groups held a failure and yet scored alike",
    *(0.3, 0.6),
    "a higher train.rl.exploration, train.rl.temperature or train.rl.group",
)
ENTROPY_COLLAPSE = Symptom(
    "entropy collapse",
    "entropy ended at {} nats",
    *(0.05, 0.02),
    "a higher train.rl.entropy or train.rl.exploration, or a lower train.rl.learning_rate",
    form=".3f",
)
OVERSIZED_STEPS = Symptom(
    "oversized steps",
    "a typical step moves the policy by a KL of {}",
    *(0.05, 0.2),
    "a lower train.rl.learning_rate, train.rl.passes or train.rl.clip",
    form=".3f",
)
IMPOSSIBLE_VALUES = Symptom(
    "impossible values",
    "a value estimate reached {} times the largest possible return",
    *(2, 10),
    "a lower train.rl.learning_rate, or train.rl.gae_lambda=1",
    form=",.1f",
    charted=False,
)
REWARD_HACKING = Symptom(
    "reward hacking",
    "success fell by {} of all attempts while the reward rose",
    *(0.1, 0.25),
    "train.reward.potential in place of the part that rose, or a higher train.reward.outcome",
    charted=False,
)
