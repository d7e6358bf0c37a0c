"""What was asked of a study. It is kept in the study's folder, so that resuming asks the same."""

from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cotloop.errors import BadInput
from cotloop.files import read_text, write_text
from cotloop.settings import is_operational
from cotloop.settings.schema import MOST_SEEDS
from cotloop.store.folder import STUDY, RunFolder, find_runs

Scale = Literal["quick", "default", "full"]
SCALES = get_args(Scale)


class Order(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    scale: Scale = "default"
    seeds: int | None = Field(default=None, ge=1, le=MOST_SEEDS)
    overrides: dict[str, Any] = {}
    predict: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    """Patterns for the cells to run now."""

    @classmethod
    def read(cls, folder: Path) -> "Order":
        try:
            return cls.model_validate_json(read_text(folder / STUDY))
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise BadInput(f"{folder / STUDY} is damaged, or was written by a newer cotloop: {problem}.") from None

    def write(self, folder: Path) -> None:
        write_text(folder / STUDY, self.model_dump_json(indent=1))

    def carried_on(self, again: dict[str, Any], folder: Path, *, is_measured: bool) -> "Order":
        """With what a later command adds. That may change the pace and spending, and which cells are run.

        As in a run, a model's setting can also be put right, until it has shaped a reply or a cell `is_measured` by it.
        """
        overrides = self.overrides | again.get("overrides", {})
        changed = [
            name for name in ("name", "scale", "seeds", "predict") if name in again and again[name] != vars(self)[name]
        ]
        changed += [
            key
            for key, value in overrides.items()
            if value != self.overrides.get(key)
            and not is_operational(key)
            and (is_measured or not key.startswith("model.") or _has_shaped_a_run(key, value, folder))
        ]
        if changed:
            raise BadInput(
                f"{folder} holds the {self.name} study, begun with another '{changed[0]}', which cannot change now. "
                "Choose another --out."
            )
        return self.model_copy(update=again | {"overrides": overrides})


def _has_shaped_a_run(key: str, value: Any, folder: Path) -> bool:
    for path in find_runs(folder):
        with RunFolder(path).reading() as database:
            if database.is_shaped_by(key, value):
                return True
    return False
