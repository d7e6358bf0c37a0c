"""The user's files, and the presets and templates that ship with cotloop."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os.path import expanduser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from cotloop.errors import BadInput, unknown_name

MEGABYTE = 2**20
LARGEST_TEXT, LARGEST_DATA = MEGABYTE, 256 * MEGABYTE
DEEPEST = 16
_LONG_KEY = re.compile(rf"^[^#=\n.]*+(?:\.[^#=\n.]*+){{{4 * DEEPEST}}}", re.M)
_PACKAGE = Path(__file__).parent
# A wheel carries the presets inside the package; a checkout keeps them beside it.
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent


def user_path(name: str) -> Path:
    return Path(expanduser(name))  # noqa: PTH111  Path's own method raises on an unknown user.


def read_text(path: Path, most_bytes: int = LARGEST_TEXT, errors: str = "strict") -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise BadInput(f"{path} is larger than the limit of {most_bytes // MEGABYTE} MB for such a file.")
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return parse_toml(text, str(path))
    except tomllib.TOMLDecodeError as error:
        # Spelled out, so that a curly quote or a no-break space can be seen.
        lines = [
            text.split("\n")[int(number) - 1][:80] for number in re.findall(r"at line (\d+), column \d+\)$", str(error))
        ]
        raise BadInput(f"{path} is not valid TOML: {error}{''.join(f', in {line!a}' for line in lines)}.") from error


def parse_toml(text: str, where: str) -> dict[str, Any]:
    too_deep = BadInput(f"{where} nests tables or lists deeper than the limit of {DEEPEST}.")
    # tomllib takes time quadratic in the parts of a dotted key, so those are counted first.
    if _LONG_KEY.search(text):
        raise too_deep
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:
        raise BadInput(f"{where} holds a number too long to read.") from None
    level: list[Any] = [table]
    for _ in range(DEEPEST + 1):
        nests = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [inner for nest in nests for inner in nest]
    if level:
        raise too_deep
    return table


def pinned_attribute(spec: str) -> str:
    """`FILE.py:NAME` with the file's whole path, so that a run resumes from anywhere."""
    file, _, name = spec.rpartition(":")
    return f"{user_path(file).resolve()}:{name}" if file.endswith(".py") else spec


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once whole, so no reader meets half a file."""
    scratch = path.with_name(f".{uuid4().hex[:8]}-{path.name}")
    try:
        if path.is_file():
            scratch.touch(0o600)
        yield scratch
        if path.is_file():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """A scratch folder for a model's files, which move into `folder` once all are whole."""
    with TemporaryDirectory(prefix=".saving-", dir=folder) as name:
        scratch = Path(name)
        yield scratch
        # Weights first, so that a folder with a configuration always loads.
        paths = sorted(scratch.iterdir(), key=lambda path: path.suffix != ".safetensors")
        (ordinary := scratch / ".ordinary").touch()
        for path in paths:
            shutil.copymode(ordinary, path)  # safetensors would hide its file from other users.
            path.replace(folder / path.name)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


@dataclass(frozen=True)
class Shelf:
    """Built-in files, chosen by name; the user's own are chosen by path."""

    kind: str
    folder: Path
    suffix: str

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob(f"*{self.suffix}"))

    def path(self, name: str) -> Path:
        if name in self.names():
            return self.folder / f"{name}{self.suffix}"
        if Path(name).suffix or Path(name).name != name:
            return user_path(name)
        raise unknown_name(self.kind, name, self.names())


OPPONENTS = Shelf("opponent", _DATA / "opponents", ".toml")
PROMPTS = Shelf("prompt", _DATA / "prompts", ".jinja")
