"""Settings from a recipe, a file and flags, in rising order of priority."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from cotloop.consent import Source, apply_trust, list_code_effects, record_consent, require_consent
from cotloop.errors import BadInput, unknown_name
from cotloop.files import OPPONENTS, parse_toml, read_text, read_toml, user_path
from cotloop.settings.card import card_defaults
from cotloop.settings.effects import list_effects, select_effects
from cotloop.settings.model import ModelSettings
from cotloop.settings.opponent import Opponent
from cotloop.settings.recipes import PRESETS, RECIPES
from cotloop.settings.schema import Settings
from cotloop.settings.section import Section
from cotloop.user_code import build_class_spec

S = TypeVar("S", bound=Section)

_OPERATIONAL = (
    "concurrency",
    "budget",
    "max_total_tokens",
    "retry.",
    "guards.",
    "train.micro_tokens",
    "train.checkpointing",
    "train.tracker",
    "train.rl.servers",
    "judge.stockfish",
)


_BETWEEN_OPPONENTS = re.compile(r",(?!\s*[\w.]+\s*=)")
_PRESET = "train.preset"
"""Not a setting: it stands for several, and a run keeps those."""
ONLY_CHANGES = "only_changed_values"
"""Not a setting either: in a file that has it, a value equal to its recipe's default counts as not given."""
_ENDPOINT = ("model.name", "model.base_url")


def is_operational(key: str) -> bool:
    """Whether a setting governs only pace and spending, and so cannot change what is played."""
    return (
        key.startswith(_OPERATIONAL)
        or key.endswith(("model.base_url", "model.api_key_env", "model.cache", "model.cap_field"))
        or "model.price" in key
    )


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys. A bare model name stands for `model.name`."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        key = prefix + name
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{key}.")
        elif key.split(".")[-1] == "model" and isinstance(value, str):
            flat[f"{key}.name"] = value
        else:
            flat[key] = _convert_python_value(value)
    return flat


def _convert_python_value(value: Any) -> Any:
    """Return a path or a class as the text that names it."""
    if isinstance(value, list | tuple):
        return type(value)(map(_convert_python_value, value))
    if isinstance(value, type):
        return build_class_spec(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def dotted(section: Section) -> dict[str, Any]:
    return flatten(section.model_dump(mode="json", exclude_none=True))


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` pairs. A value is TOML if it can be, and otherwise text."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise BadInput(f"Expected KEY=VALUE, such as vote.k=3, but got '{assignment}'.")
        try:
            values[key] = parse_toml(f"value = {text}", f"The value of {key}")["value"]
        except tomllib.TOMLDecodeError:
            names = _BETWEEN_OPPONENTS.split(text.strip("[]"))
            values[key] = [name.strip() for name in names] if key == "opponents" else text
    return values


def load_settings(
    file: str | Path | None = None, overrides: Mapping[str, Any] | None = None, *, trust: bool = False
) -> Settings:
    """Settings from a TOML file, with `overrides` (nested tables or dotted keys) on top.

    Raises BadInput if the file would send a key, run code or set a price, unless you agreed before or `trust` is true.
    """
    with apply_trust(trust):
        return build_settings(file, overrides, partial(settings_over, {}))


def build_settings(
    file: str | Path | None, overrides: Mapping[str, Any] | None, build: Callable[[dict[str, Any]], Settings]
) -> Settings:
    """Pass the file's settings and the `overrides` to `build`, and require consent to the effects of the files."""
    flags = flatten(overrides or {})
    written = drop_stale_price(_read_settings_file(Path(file), flags), flags) if file else {}
    settings = build(written | flags)
    presets = [name for name in settings.opponents if is_preset_file(name)]
    if file or presets:
        effects = list_effects(settings, load_valid_opponents(settings))
        if file:
            source = Source(Path(file), read_text(Path(file)))
            require_consent(source, select_effects(effects, written.keys() - flags.keys()))
        if presets and ("opponents" in flags or not file):
            require_consent(Source(user_path(presets[0])), select_effects(effects, ["opponents"]))
    return settings


def record_own_settings_file(path: Path) -> None:
    """Record consent to a file that cotloop has just written from approved settings."""
    with suppress(BadInput):  # The run does not depend on this file.
        settings = validate(Settings, _read_file(path))
        record_consent(Source(path, read_text(path)), list_effects(settings, load_valid_opponents(settings)))


def drop_stale_price(inherited: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """One endpoint's price would make the budget wrong for another."""
    is_replaced = any(flags.get(key, inherited.get(key)) != inherited[key] for key in _ENDPOINT if key in inherited)
    is_stale = is_replaced and not str(inherited.get("model.name", "local:")).startswith("local:")
    return {key: value for key, value in inherited.items() if not (is_stale and key.startswith("model.price."))}


def _read_settings_file(path: Path, flags: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe or preset among the `flags` replaces the file's own, with the values that came from that."""
    written = _read_file(path)
    replaceable = set(written) if written.pop(ONLY_CHANGES, False) else set(PRESETS.get(str(flags.get(_PRESET)), ()))
    if "recipe" in written and flags.get("recipe", written["recipe"]) != written["recipe"]:
        replaceable |= {*_recipe(written), *_recipe(flags)}
    defaults = dotted(validate(Settings, _recipe(written)))
    return {key: value for key, value in written.items() if key not in replaceable or value != defaults.get(key)}


def settings_over(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Settings:
    """In rising priority: `defaults`, what a trained model's folder suggests, the recipe, the preset, and `given`."""
    given = dict(given)
    model, preset = str({**defaults, **given}.get("model.name", "")), str(given.pop(_PRESET, "laptop"))
    if preset not in PRESETS:
        raise unknown_name("preset", preset, PRESETS)
    suggested = card_defaults(model)
    if "game" in suggested and "game" not in given:
        require_consent(Source(user_path(model.removeprefix("local:"))), list_code_effects(suggested["game"], "game"))
    return validate(Settings, {**defaults, **suggested, **_recipe(given), **PRESETS[preset], **given})


def _recipe(given: Mapping[str, Any]) -> dict[str, Any]:
    name = str(given.get("recipe", "default"))
    if name not in RECIPES:
        raise unknown_name("recipe", name, RECIPES)
    return RECIPES[name]


def amend(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    return validate(Settings, dotted(settings) | flatten(changes))


def is_preset_file(name: str) -> bool:
    return name.endswith(".toml") or name.partition(":")[0] not in OPPONENTS.names()


def load_valid_opponents(settings: Settings) -> dict[str, Opponent]:
    """Return the presets that load. One that does not is reported when the run is planned."""
    opponents = {}
    for name in settings.opponents:
        with suppress(BadInput):
            opponents[name] = load_opponent(name, settings.model)
    return opponents


def load_opponent(name: str, learner: ModelSettings | None = None) -> Opponent:
    """A preset by name or path. A built-in one takes options, as in `minimax:depth=2`."""
    preset, _, options = (name, "", "") if name.endswith(".toml") else name.partition(":")
    given = _read_file(OPPONENTS.path(preset)) | flatten(parse_assignments(filter(None, options.split(","))))
    # A table that is only partly given starts from what holds without one: the learner's model, and one sample.
    tables = {key.partition(".")[0] for key in given}
    if learner and "model" in tables and "model.name" not in given:
        given = flatten({"model": dotted(learner)}) | given
    if "vote" in tables:
        given = {"vote.k": 1} | given
    try:
        return validate(Opponent, given)
    except BadInput as error:
        raise BadInput(f"Opponent '{name}': {error}") from error


def validate(schema: type[S], flat: Mapping[str, Any]) -> S:
    known = dict(_keys(schema))
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        if key not in known:
            raise _unknown_setting(key, known)
        if isinstance(value, bool) and bool not in (known[key], *get_args(known[key])):
            raise BadInput(f"Setting '{key}' is not a switch, so it cannot be {str(value).lower()}.")
        *tables, name = key.split(".")
        table = nested
        for part in tables:
            table = table.setdefault(part, {})
        table[name] = value
    try:
        return schema.model_validate(nested)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        reason = problem["msg"].removeprefix("Value error, ")
        # Someone may give the key itself where its variable's name belongs.
        got = (
            ""
            if isinstance(problem["input"], dict) or where.endswith("api_key_env")
            else f", but got {problem['input']!r}"
        )
        raise BadInput(f"Setting '{where}': {reason}{got}." if where else f"{reason}.") from None


def is_setting(key: str) -> bool:
    return key in dict(_keys(Settings))


def section_type(annotation: Any) -> type[Section] | None:
    options = (annotation, *get_args(annotation))
    return next((option for option in options if isinstance(option, type) and issubclass(option, Section)), None)


def _keys(schema: type[Section], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, field in schema.model_fields.items():
        if inner := section_type(field.annotation):
            yield from _keys(inner, f"{prefix}{name}.")
        else:
            yield prefix + name, field.annotation


def _unknown_setting(key: str, known: Iterable[str]) -> BadInput:
    keys = sorted(known, key=len)
    if inside := [name for name in keys if name.startswith(f"{key}.")]:
        example = f"{key}.enabled" if f"{key}.enabled" in inside else inside[0]
        return BadInput(f"'{key}' is a table of settings. Did you mean '{example}'?")
    # A right name under the wrong table is commoner than a misspelling.
    leaves = [name.split(".")[-1] for name in keys]
    near_leaf = get_close_matches(key.split(".")[-1], leaves, n=1, cutoff=0.8)
    namesakes = [name for name, leaf in zip(keys, leaves, strict=True) if leaf in near_leaf]
    nearest = get_close_matches(key, namesakes, n=1, cutoff=0) or [
        name
        for name in get_close_matches(key, keys, n=1, cutoff=0)
        if get_close_matches(key.rpartition(".")[2], [name.rpartition(".")[2]], cutoff=0.6)
    ]
    advice = f"Did you mean '{nearest[0]}'?" if nearest else "`cotloop init` lists the settings."
    return BadInput(f"Unknown setting '{key}'. {advice}")


def _read_file(path: Path) -> dict[str, Any]:
    """A TOML file as dotted keys, with the files it names looked for beside it first."""

    def beside(name: Any, prefix: str = "", *, folder: bool = False) -> Any:
        if not isinstance(name, str) or not name.startswith(prefix):
            return name
        found = path.parent / name.removeprefix(prefix)
        is_there = found.is_dir() if folder else found.suffix and found.is_file()
        return f"{prefix}{found.resolve()}" if is_there else name

    flat = flatten(read_toml(path))
    for key, value in flat.items():
        if key == "opponents":
            flat[key] = [beside(name) for name in value] if isinstance(value, list) else beside(value)
        elif key in ("prompt", "prompt.template", "critic.template", "train.data"):
            flat[key] = beside(value)
        elif key in ("bank.start_from", "train.source"):
            flat[key] = beside(value, folder=True)
        elif key == "train.reward.custom" and isinstance(value, list):
            flat[key] = [beside(file) + colon + name for file, colon, name in (str(v).rpartition(":") for v in value)]
        elif key == "game" and isinstance(value, str):
            flat[key] = re.sub(r"^.+?\.py(?=:)|(?<==)[^=,]+\.[A-Za-z]+(?=,|$)", lambda file: beside(file[0]), value)
        elif key.endswith("model.name"):
            flat[key] = beside(value, "local:", folder=True)
    return flat
