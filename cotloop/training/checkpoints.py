"""How far training has come, saved in one file with the weights and the optimiser."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from cotloop.errors import BadInput
from cotloop.files import replacing_files
from cotloop.store.folder import CHECKPOINT
from cotloop.training.trainer import Trainer
from cotloop.training.write_errors import explaining_write_errors

SECONDS_BETWEEN = 30
WORK_PER_SAVE = 20
"""A large model is saved less often, so that saving takes at most this part of the time."""


@dataclass
class Progress:
    stage: tuple[int, int] = (0, 0)
    """The cycle, and the place among the stages."""
    finished: bool = True
    steps: int = 0
    """In the whole run."""
    first_step: int = 0
    seconds: float = 0.0
    """In this stage."""
    earlier_seconds: float = 0.0
    """In the stages before it that share its minutes."""
    checks: int = 0
    updates: int = 0
    turns: int = 0
    length: int | None = None
    """Of the stage's material, in steps. A pool knows its own only once it has been filled again."""
    queued_positions: dict[str, int] = field(default_factory=dict)
    """The state of GRPO's `PositionQueue`."""


class Checkpoints:
    def __init__(self, folder: Path, trainer: Trainer) -> None:
        self._path = folder / CHECKPOINT
        self._trainer = trainer
        self._due = time.monotonic() + SECONDS_BETWEEN

    def restore(self) -> Progress | None:
        if not self._path.exists():
            return None
        try:
            with safe_open(self._path, "pt") as saved:
                self._trainer.import_state(saved.get_tensor)
                progress = Progress(**json.loads(saved.metadata()["progress"]))
        except (SafetensorError, RuntimeError) as error:
            raise BadInput(f"{self._path} is damaged, or belongs to another model: {error}") from error
        progress.stage = (progress.stage[0], progress.stage[1])
        return progress

    def save_if_due(self, progress: Progress) -> None:
        if time.monotonic() >= self._due:
            self.save(progress)

    def save(self, progress: Progress) -> None:
        began = time.monotonic()
        state = self._trainer.export_state()
        with explaining_write_errors(self._path), replacing_files(self._path.parent) as scratch:
            save_file(state, scratch / self._path.name, {"progress": json.dumps(asdict(progress))})
        self._due = time.monotonic() + max(SECONDS_BETWEEN, WORK_PER_SAVE * (time.monotonic() - began))
