"""Keep text from users and models inert wherever it is shown."""

import re
import sysconfig
import traceback
from pathlib import Path

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|\t")


def encodable(text: str) -> str:
    """Without lone surrogates, which no file, database or request can carry."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """With terminal escapes and direction overrides spelled out."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], encodable(text).replace("\r\n", "\n"))


def spreadsheet_safe(text: str) -> str:
    return ("'" if _FORMULA.match(text) else "") + printable(text)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def counted(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def estimate_caveat(judge: str) -> str:
    return f"Accuracy is estimated, not exact: the judge is {judge}."


def describe_user_error(error: BaseException) -> str:
    """Return the error's type and message, with the innermost line that is in neither cotloop nor a library."""
    library_paths = (str(Path(__file__).parent), sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(library_paths)
    ]
    location = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{location}"


def summarize_error(error: BaseException) -> str:
    """Return the first line of a library's error message, or the error's type if it has no message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
