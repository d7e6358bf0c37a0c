"""How a run tells of its progress."""

from collections.abc import Sequence
from pathlib import Path

from cotloop.store.plan import Plan
from cotloop.store.records import CheckRecord, CycleRow, ProbeRecord, StepRecord


class Observer:
    """Ignores everything. Override what you want to hear."""

    def note(self, message: str) -> None:
        """Something the user should know."""

    def study_started(self, folder: Path, cells_due: int) -> None:
        """A study's folder exists. The runs that follow are its parts."""

    def started(self, folder: Path, plan: Plan, cycles_done: int) -> None:
        """The folder exists, so from here on the run can be resumed."""

    def stage(self, name: str) -> None:
        """What the run is now doing."""

    def replied(self) -> None:
        """A new sample was stored."""

    def looked(self, cycle: int, probes: Sequence[ProbeRecord]) -> None:
        """The probe was measured after `cycle`; 0 is before the first."""

    def stepped(self, record: StepRecord, share_done: float) -> None:
        """A training step was taken, and this much of its stage is done."""

    def checked(self, record: CheckRecord) -> None:
        """The weights being trained were measured on the probe."""

    def cycle_done(self, row: CycleRow) -> None:
        """A cycle and its look, if it has one, are stored."""
