"""Settings as commented TOML."""

import inspect
import json
from collections.abc import Iterator
from typing import Any

from cotloop.settings.loading import ONLY_CHANGES, dotted, section_type
from cotloop.settings.opponent import Opponent
from cotloop.settings.schema import Settings
from cotloop.settings.section import Section


def settings_toml(settings: Settings, *, only_changes: bool = False) -> str:
    """Every setting with its description. Those that are unset are commented out, with an example value."""
    heading = ["# cotloop settings. Use them with: cotloop run FILE", ""]
    if only_changes:
        heading += [
            "# A value left at its default gives way to --recipe, --preset, `train` and a trained model's settings.",
            "# With false, every value below is used as it stands.",
            f"{ONLY_CHANGES} = true",
            "",
        ]
    return "\n".join([*heading, *_table(Settings, settings, "")]) + "\n"


def format_preset(opponent: Opponent) -> str:
    return "".join(f"{key} = {_literal(value)}\n" for key, value in dotted(opponent).items())


def _table(schema: type[Section], section: Section | None, prefix: str) -> Iterator[str]:
    tables = []
    for name, field in schema.model_fields.items():
        value = getattr(section, name, None)
        inner = section_type(field.annotation)
        if inner and (value is not None or not field.examples):
            tables.append((prefix + name, inner, value))
            continue
        yield f"# {field.description}"
        yield (
            f"{name} = {_literal(value)}" if value is not None else f"# {name} = {_literal((field.examples or [])[0])}"
        )
    for name, inner, value in tables:
        yield from ("", f"# {inspect.getdoc(inner)}", f"[{name}]" if value is not None else f"# [{name}]")
        yield from _table(inner, value, f"{name}.")


def _literal(value: Any) -> str:
    # JSON spells numbers, switches, strings and flat lists as TOML does.
    return json.dumps(value, ensure_ascii=False)
