"""From `--game` to a game."""

import inspect
import re
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from cotloop.errors import BadInput, unknown_name
from cotloop.files import pinned_attribute, user_path
from cotloop.fingerprints import fingerprint_code, fingerprint_file
from cotloop.games.base import Game
from cotloop.user_code import CODE_SPEC, load_attribute

ENTRY_POINTS = "cotloop.games"
GAME_CODE = "game code"
MOST_IN_A_RANGE = 100
_BUILT_IN = {
    "tictactoe": ("tictactoe:TicTacToe", "Three in a row. tictactoe:columns=4 is a wider, harder board."),
    "connect4": (
        "connect4.rules:ConnectFour",
        "Four in a row on seven columns. Judged exactly with the connect4 extra.",
    ),
    "chess": (
        "chess.game:Chess",
        "Short mates and endgames. Options: start=mates, endgames, standard, a FEN or a file; side=mover; cap.",
    ),
    "hanoi": ("puzzles.hanoi:Hanoi", "Tower of Hanoi. Options: n=3, pegs=3, goal=2, start=random."),
    "blocks": (
        "puzzles.blocks:BlocksWorld",
        "Blocks World: restack n blocks on three stacks. Options: n=4, start=random.",
    ),
    "checkers": (
        "puzzles.checkers:CheckersJumping",
        "Checkers Jumping: swap two rows of pieces through one gap. Options: n=3, start=random.",
    ),
    "river": (
        "puzzles.river:RiverCrossing",
        "River Crossing: ferry n actors and their representatives. Options: n=3, boat=2, start=random.",
    ),
    "keydoor": ("puzzles.keydoor:KeyAndDoor", "The Key & Door maze. Options: levels=train, test or hard."),
}


class _LoadedGame(NamedTuple):
    game: Game
    source: tuple[dict[str, str | None], type[Game] | None]


_LOADED: dict[str, _LoadedGame] = {}


@dataclass(frozen=True)
class GameSpec:
    """`NAME:option=value,...`, read without running any code. NAME may be `FILE.py:Class` or `module:Class`."""

    name: str
    options: tuple[tuple[str, str], ...]

    @classmethod
    def read(cls, text: str) -> "GameSpec":
        if not isinstance(text, str):
            raise BadInput(f"A game is named by text, a path or a class, got {text!r}.")
        is_built_in = ".py" not in text and text.partition(":")[0].strip().lower() in _BUILT_IN
        name_pattern = "[^:]*" if is_built_in else f"{CODE_SPEC.pattern}|[^:]*"
        found = re.fullmatch(rf"({name_pattern})(?::(.*))?", text.strip(), re.S)
        assert found
        plain = re.sub(r"[\s_-]", "", found[1]).lower()
        # A comma starts a new option only before a name and an equals sign, so a path may hold one.
        items = (item.partition("=") for item in re.split(r",(?=\s*\w+\s*=|\s*$)", found[2] or "") if item.strip())
        options = tuple((option.strip().lower(), value.strip()) for option, _, value in items)
        return cls(plain if plain in _BUILT_IN else found[1], options)

    @property
    def is_built_in(self) -> bool:
        return self.name in _BUILT_IN

    @property
    def family(self) -> str:
        """The same for every set of options, and wherever a file is kept."""
        return self.name.rpartition(":")[2]

    def pinned(self) -> "GameSpec":
        """With whole paths, so that a run resumes from anywhere."""

        def whole(value: str) -> str:
            return str(user_path(value).resolve()) if _is_file(value) else value

        return GameSpec(pinned_attribute(self.name), tuple((option, whole(value)) for option, value in self.options))

    def __str__(self) -> str:
        return ":".join(filter(None, [self.name, ",".join(f"{option}={value}" for option, value in self.options)]))


def game_summaries() -> dict[str, str]:
    """Without importing the built-in games, some of which are slow to."""
    return {
        name: _BUILT_IN[name][1] if name in _BUILT_IN else entry.load().summary for name, entry in _classes().items()
    }


def _classes() -> dict[str, EntryPoint]:
    own = {name: EntryPoint(name, f"cotloop.games.{place}", ENTRY_POINTS) for name, (place, _) in _BUILT_IN.items()}
    return own | {entry.name: entry for entry in entry_points(group=ENTRY_POINTS) if entry.name not in own}


def fingerprint_game(text: str) -> dict[str, str | None]:
    """Return the fingerprint of a game's code, unless it is built in, and of each file among its options."""
    spec = GameSpec.read(text)
    files = {f"game file {option}": user_path(value) for option, value in spec.options if _is_file(value)}
    fingerprints = {label: fingerprint_file(path) for label, path in files.items()}
    if spec.is_built_in:
        return fingerprints
    entry = None if CODE_SPEC.match(spec.name) else _classes().get(spec.name)
    return {GAME_CODE: fingerprint_code(entry.value if entry else spec.name), **fingerprints}


def reload_game(text: str) -> Game:
    """Load the game again if its code or files have changed since this process loaded it."""
    spec = GameSpec.read(text)
    # A class in an imported module, such as a notebook's, is replaced without any file changing.
    user_class = _class_of(spec) if CODE_SPEC.match(spec.name) and ".py" not in spec.name else None
    if text in _LOADED and _LOADED[text].source != (fingerprint_game(text), user_class):
        del _LOADED[text]
    return load_game(text)


def load_game(text: str) -> Game:
    if text not in _LOADED:
        fingerprints, game = fingerprint_game(text), _create_game(text)
        name = GameSpec.read(text).name
        _LOADED[text] = _LoadedGame(game, (fingerprints, type(game) if ":" in name and ".py" not in name else None))
    return _LOADED[text].game


def _is_file(value: str) -> bool:
    return Path(value).suffix[1:].isalpha() and user_path(value).is_file()


def _create_game(text: str) -> Game:
    spec = GameSpec.read(text)
    kind = _class_of(spec)
    known = inspect.signature(kind).parameters
    options: dict[str, Any] = {}
    for option, value in spec.options:
        if option not in known:
            raise unknown_name(f"{spec.family} option", option, known)
        if option in options:
            raise BadInput(f"The game option '{option}' is given twice.")
        options[option] = _typed(option, value, known[option].default)
    try:
        game = kind(**options)
    except (ValueError, TypeError) as error:
        raise BadInput(f"Cannot set up {text}: {error}.") from error
    if missing := [name for name in ("rules", "move_pattern") if not hasattr(game, name)]:
        raise BadInput(f"{spec.name} lacks {' and '.join(missing)}.")
    return game


def _class_of(spec: GameSpec) -> type[Game]:
    if CODE_SPEC.match(spec.name):
        kind = load_attribute(spec.name)
    elif entry := _classes().get(spec.name):
        kind = entry.load()
    else:
        raise unknown_name("game", spec.name, _classes())
    if not (isinstance(kind, type) and issubclass(kind, Game)):
        raise BadInput(f"{spec.name} is not a subclass of cotloop.Game.")
    return kind


def _typed(option: str, text: str, default: object) -> float | str | tuple[int, ...]:
    """An option has the type of its default. A tuple takes `3`, `3..5` or `3/5`."""
    if isinstance(default, tuple):
        spans = [re.fullmatch(r"\s*(\d{1,9})(?:\s*\.\.\s*(\d{1,9}))?\s*", part) for part in text.split("/")]
        ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
        if not all(0 < len(each) <= MOST_IN_A_RANGE for each in ranges):
            raise BadInput(f"The game option '{option}' takes a number, or several as in 3..5 or 3/5; not '{text}'.")
        return tuple(dict.fromkeys(number for each in ranges for number in each))
    if isinstance(default, bool | float):
        try:
            return TypeAdapter(type(default)).validate_strings(text)
        except ValidationError:
            wanted = "true or false" if isinstance(default, bool) else "a number"
            raise BadInput(f"The game option '{option}' needs {wanted}, not '{text}'.") from None
    if isinstance(default, int):
        if not re.fullmatch(r"\d{1,9}", text):
            raise BadInput(f"The game option '{option}' needs a whole number, not '{text}'.")
        return int(text)
    return text
