"""What cotloop remembers on this machine, outside any run directory. Each record is an empty file named by a hash."""

import json
from contextlib import suppress
from hashlib import sha256
from os import environ
from pathlib import Path

from cotloop.files import user_path


def has_record(kind: str, *parts: str) -> bool:
    with suppress(OSError):
        return _build_record_path(kind, parts).exists()
    return False


def add_record(kind: str, *parts: str) -> None:
    """With no writable home directory, nothing is remembered, which only makes cotloop ask again."""
    path = _build_record_path(kind, parts)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch()


def _build_record_path(kind: str, parts: tuple[str, ...]) -> Path:
    state_directory = user_path(environ.get("XDG_STATE_HOME") or "~/.local/state")
    return state_directory / "cotloop" / kind / sha256(json.dumps(parts).encode()).hexdigest()
