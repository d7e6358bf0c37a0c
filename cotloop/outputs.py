"""Files written where the user asks. None replaces a file that cotloop did not write there, unless told to."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cotloop.errors import BadInput
from cotloop.files import replacing
from cotloop.fingerprints import fingerprint_file
from cotloop.user_state import add_record, has_record

_KIND = "outputs"


def check_outputs(paths: Iterable[Path], *, overwrite: bool) -> None:
    """Call it for all of a command's outputs before writing any."""
    for path in paths:
        if path.is_dir():
            raise BadInput(f"{path} is a directory. Choose another name.")
        if not overwrite and (path.is_symlink() or (path.exists() and not has_record(_KIND, *_identify_output(path)))):
            raise BadInput(
                f"{path} exists, and is not an unchanged export of cotloop's. Choose another name, or add --overwrite."
            )


@contextmanager
def writing_output(path: Path, *, is_export: bool = True) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` atomically. A later export may replace only an export."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A symbolic link in a run directory may be someone else's, and is replaced. The user's own is followed.
    with replacing(path.resolve() if is_export else path) as scratch:
        yield scratch
    if is_export:
        add_record(_KIND, *_identify_output(path))


def _identify_output(path: Path) -> tuple[str, str]:
    return str(path.resolve()), fingerprint_file(path) or ""
