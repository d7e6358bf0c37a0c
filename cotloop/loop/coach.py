"""Where weight updates meet the loop."""

from pathlib import Path
from typing import Protocol

from cotloop.models.types import Model
from cotloop.store.database import Database


class Coach(Protocol):
    """Resuming repeats the last calls, so a coach passes over what it has already done."""

    @property
    def model(self) -> Model:
        """The learner, whose weights the coach changes between cycles."""

    def restore_checkpoint(self, folder: Path, database: Database) -> None:
        """For a resumed run, before `attach`. It changes no file."""

    def attach(self, folder: Path, database: Database) -> None: ...

    async def before_play(self, cycle: int) -> None: ...

    async def after_play(self, cycle: int, *, is_last: bool) -> None: ...

    def close(self) -> None: ...
