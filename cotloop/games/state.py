"""What the rest of cotloop may know about a position."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

Outcome = tuple[float, ...]
"""Each seat's score: 1 for a win or a solved puzzle, 0.5 for a draw, 0 for a loss."""

HASHED_FEATURES = 1024


class Turning(NamedTuple):
    """The same position, seen another way."""

    state: "State"
    back: Callable[[str], str] = str
    """From a move there to the same move on the real board."""


class State(ABC):
    """An immutable position. A game needs to give only the four attributes and `play`."""

    key: str
    """The position as text; `Game.position` reads it back."""
    legal_moves: Sequence[str]
    """Empty once the game is over."""
    to_move: int = 0
    outcome: Outcome | None = None

    @abstractmethod
    def play(self, move: str) -> "State":
        """The position after a move that is known to be legal."""

    def after(self, move: str) -> "State":
        """Raises ValueError for an illegal move."""
        if move not in self.legal_moves:
            over = self.outcome is not None
            raise ValueError("the game is already over" if over else f"{move} is not a legal move at {self.key}")
        return self.play(move)

    def value_for(self, seat: int) -> int:
        """1, 0 or -1, once the game is over."""
        assert self.outcome is not None
        return round(2 * self.outcome[seat] - 1)

    def ending(self) -> str:
        """Why the game is over."""
        return "played out"

    def label(self, move: str) -> str:
        """A legal move as prompts show it, if that is not how it is recorded."""
        return move

    def describe(self) -> str:
        """The position for a prompt."""
        return self.key

    def diagram(self) -> str:
        """The position for a terminal."""
        return self.describe()

    def bare_text(self) -> str:
        """The position in as few characters as it can be written, for a model that is trained on it."""
        return self.key

    def board_text(self) -> str:
        """A puzzle's position without its goal, as words that a reply could give in place of a move."""
        return ""

    def goal_text(self) -> str:
        """The goal that goes with `board_text`."""
        return ""

    def nameable_moves(self) -> Sequence[str]:
        """The moves that can be named here, legal or not, if they are few."""
        return ()

    def apparent_progress(self) -> float | None:
        """How near its goal a puzzle looks, from 0 to 1, to someone who does not think ahead."""
        return None

    def survey(self) -> str:
        """What a careful player would read off the board before concluding. It opens the judge's worked answers."""
        return ""

    def motifs(self) -> Mapping[str, Sequence[str]]:
        """The tactical patterns present, the most urgent first, each with the moves it points to."""
        return {}

    def heuristic_moves(self) -> Sequence[str]:
        """What a rule of thumb would choose among: win at once, or else allow no loss at once."""

        def wins(state: State) -> bool:
            return state.outcome is not None and state.value_for(self.to_move) == 1

        def loses(state: State) -> bool:
            return state.outcome is not None and state.value_for(self.to_move) == -1

        def is_safe(state: State) -> bool:
            replies = state.legal_moves if state.to_move != self.to_move else ()
            return not (loses(state) or any(loses(state.play(reply)) for reply in replies))

        children = {move: self.play(move) for move in self.legal_moves}
        winning = [move for move, child in children.items() if wins(child)]
        return winning or [move for move, child in children.items() if is_safe(child)] or self.legal_moves

    def evaluate(self) -> float:
        """A guess at the value for the side to move, strictly between -1 and 1, for a search that must stop here."""
        return 0.0

    def turnings(self) -> Sequence[Turning]:
        """The position under each of the game's symmetries, beginning with itself."""
        return [Turning(self)]

    def relabelled(self, like: "State") -> Turning:
        """With interchangeable pieces renamed to agree with `like`: for symmetries too many to list."""
        return Turning(self)

    @cached_property
    def class_key(self) -> str:
        """One key, itself a position, shared by all the positions that are symmetric to this one."""
        return min(turning.state.key for turning in self.turnings())

    def unit(self) -> str:
        """What is held out as a whole, if this position is in the probe."""
        return self.class_key

    def features(self) -> int:
        """Bits, of which similar positions differ in few. Never from the judge, and unchanged by relabelling."""
        symbols = enumerate(re.findall(r"\d+|\S", self.key))
        return bits({crc32(f"{place} {symbol}".encode()) % HASHED_FEATURES for place, symbol in symbols})

    def coarse_features(self) -> int:
        """A rough stand-in for `features`, for `bank.match = "features"`."""
        return self.features()

    def is_opening(self) -> bool:
        """Whether so many games pass through here that holding it out would cripple play."""
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def bits(places: Iterable[int]) -> int:
    """Features from the distinct places of those that are present."""
    return sum(1 << place for place in places)


def reachable(start: State, limit: int) -> dict[str, State] | None:
    """Every position that can arise, by key; None if there are more than `limit`."""
    found, queue = {start.key: start}, [start]
    for state in queue:
        for child in map(state.play, state.legal_moves):
            if child.key not in found:
                found[child.key] = child
                queue.append(child)
        if len(found) > limit:
            return None
    return found
