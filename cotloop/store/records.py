"""Rows of the run's database. They are data only; the loop makes them and the report reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cotloop.bank import Trace

MOVE_CAP, LEARNER_FORFEITED = "move cap", "learner forfeited"
"""Endings that queries count."""
RESULTS = ("won", "drawn", "lost", "capped")
WATCHED = "solved "
"""Opens the name of a step's measure that is about a watched variant."""


@dataclass(frozen=True)
class EpisodeRecord:
    cycle: int
    episode: int
    opponent: str
    seat: str
    score: float
    ending: str
    final_position: str

    @property
    def result(self) -> str:
        return "capped" if self.ending == MOVE_CAP else RESULTS[round(2 - 2 * self.score)]


@dataclass(frozen=True)
class TurnRecord:
    cycle: int
    episode: int
    ply: int
    learner: bool
    position: str
    position_class: str
    move: str | None
    correct: bool
    decisive: bool
    value: int
    held_out: bool
    motifs: str
    """Names, separated by spaces."""
    seen_position: str | None
    example_match: str | None
    first_sample_correct: bool | None
    examples: list[str]
    """Trace ids."""
    ballots: list[tuple[str, str | None]]
    """Each sample's key, and its move on the real board."""


@dataclass(frozen=True)
class PositionRecord:
    key: str
    exact: bool
    distance: int | None
    details: str


class Graded(NamedTuple):
    episodes: Sequence[EpisodeRecord]
    turns: Sequence[TurnRecord]
    positions: Sequence[PositionRecord]


@dataclass(frozen=True)
class ProbeRecord:
    """One held-out position at one look. The four measures are shares of correct moves."""

    cycle: int
    position: str
    seen_position: str
    example: str | None
    samples: int
    accuracy: float
    bank_off: float
    copy_nearest: float
    chance: float


@dataclass(frozen=True)
class ProbePositionRecord:
    position: str
    unit: str
    strategies: dict[str, float]


@dataclass(frozen=True)
class CycleRow:
    """A line of `cycles.csv`. The look before the first cycle is charged to the first cycle."""

    cycle: int
    games: int
    wins: int
    draws: int
    losses: int
    forfeits: int
    score: float
    decisions: int
    accuracy: float | None
    probe: float | None
    bank_size: int
    repaired_share: float | None
    requests: int
    probe_requests: int
    cost_usd: float | None
    seconds: float
    capped: int = 0
    """Games between two sides that were cut off. They score as draws, and are not counted among them."""
    estimated: int = 0
    """Decisions whose verdict is not exact."""

    def results(self, *, puzzle: bool) -> str:
        if puzzle:
            return f"{self.wins} of {self.games}"
        return f"{self.wins}-{self.draws}-{self.losses}" + (f" +{self.capped}" if self.capped else "")


@dataclass(frozen=True)
class StepRecord:
    step: int
    cycle: int
    stage: str
    seconds: float
    measures: dict[str, float]


@dataclass(frozen=True)
class CheckRecord:
    """Held-out accuracy with no bank, after `step` training steps."""

    step: int
    cycle: int
    stage: str
    greedy: float
    sampled: float


@dataclass(frozen=True)
class Mistake:
    """A wrong answer, with the position as the model saw it."""

    position: str
    move: str
    model: str
    reasoning: str


class Inheritance(NamedTuple):
    """What a run is given by an earlier one."""

    traces: Sequence[Trace] = ()
    mistakes: Sequence[Mistake] = ()
    positions: Sequence[PositionRecord] = ()
