"""safetensors and tokenizers report a full disk with exceptions that are not OSError."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from cotloop.errors import CotloopError


@contextmanager
def explaining_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, SafetensorError) or "(os error " in str(error):
            raise CotloopError(f"Cannot write {path}: {error}") from error
        raise
