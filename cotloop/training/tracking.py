"""An optional copy of each step's measures, for TensorBoard or Weights & Biases."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from accelerate.tracking import LOGGER_TYPE_TO_CLASS, GeneralTracker

from cotloop.errors import BadInput
from cotloop.settings import Settings


class Tracker:
    def __init__(self, settings: Settings) -> None:
        self._name = settings.train.tracker
        self._open: GeneralTracker | None = None
        if self._name and not find_spec(self._name):
            raise BadInput(f"train.tracker={self._name} needs its package: pip install {self._name}")

    def open(self, folder: Path) -> None:
        if self._name == "tensorboard":
            self._open = LOGGER_TYPE_TO_CLASS[self._name]("tensorboard", folder)
        elif self._name:
            self._open = LOGGER_TYPE_TO_CLASS[self._name]("cotloop", name=folder.name, dir=folder)
        if self._open:
            self._open.start()

    def log(self, step: int, measures: Mapping[str, float]) -> None:
        if self._open:
            self._open.log(dict(measures), step=step)

    def close(self) -> None:
        if self._open:
            self._open.finish()
