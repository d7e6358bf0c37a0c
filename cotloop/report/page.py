"""Offline HTML pages: one file each, with every chart, style and script inside."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from cotloop.files import write_text
from cotloop.report.drawing import Draw, as_svg
from cotloop.text import printable

_ASSETS = Path(__file__).with_name("assets")


def _inert(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def write_page(path: Path, template: str, charts: Mapping[str, Draw], script: str = "", **variables: Any) -> None:
    jinja = SandboxedEnvironment(
        loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined, finalize=_inert, trim_blocks=True
    )
    code, style = (name and (_ASSETS / name).read_text(encoding="utf-8") for name in (script, "style.css"))
    page = jinja.get_template(template).render(
        charts={name: b64encode(as_svg(draw).encode()).decode() for name, draw in charts.items()},
        style=Markup(style),
        script=Markup(code),
        script_hash=b64encode(sha256(code.encode()).digest()).decode(),
        **variables,
    )
    write_text(path, page)
