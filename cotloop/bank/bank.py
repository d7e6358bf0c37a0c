"""The traces that are kept, and finding the example for a position."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from cotloop.bank.trace import Trace
from cotloop.games import Game, State, Turning
from cotloop.settings import BankSettings

if TYPE_CHECKING:
    from cotloop.bank.index import Index

Match = Literal["exact", "symmetry", "near", "absent"]


@dataclass(frozen=True)
class View:
    """A position as the model is shown it: turned to face its nearest example."""

    seen: State
    back: Callable[[str], str] = field(default=str, compare=False)
    """From a move as it is seen to the move on the real board."""
    examples: tuple[Trace, ...] = ()
    match: Match = "absent"

    def without_examples(self) -> "View":
        return View(self.seen, self.back)


class _Filing(NamedTuple):
    slot: str
    barred: bool
    features: int


class Bank:
    """Immutable, so a cycle plays against one bank however its requests are ordered."""

    def __init__(
        self,
        game: Game,
        settings: BankSettings,
        barred: frozenset[str],
        traces: Iterable[Trace] = (),
        filings: dict[str, _Filing] | None = None,
    ) -> None:
        """`barred` holds the units of the probe."""
        self._game = game
        self.settings = settings
        self._barred = barred
        # Handed on from bank to bank, so that a position is read once however many cycles keep it.
        self._filings = {} if filings is None else filings
        self._slots: dict[str, list[Trace]] = {}
        self._views: dict[str, View] = {}
        kept = []
        # The sort is stable, so among equals the trace that arrived first stays first.
        for trace in sorted(traces, key=lambda trace: trace.rank):
            filing = self._filing(trace.position)
            if not filing.barred and len(slot := self._slots.setdefault(filing.slot, [])) < settings.per_position:
                slot.append(trace)
                kept.append(trace)
        self.traces = tuple(kept)

    def slot_of(self, state: State) -> str:
        return state.class_key if self.settings.symmetry else state.key

    def bars(self, state: State) -> bool:
        return state.unit() in self._barred

    def has_room(self, state: State) -> bool:
        return len(self._slots.get(self.slot_of(state), ())) < self.settings.per_position

    def holding(self, traces: Iterable[Trace]) -> "Bank":
        return Bank(self._game, self.settings, self._barred, traces, self._filings)

    def carried_over(self) -> "Bank":
        """What survives into the next cycle."""
        return self if self.settings.memory == "cumulative" else self.holding(())

    def view(self, state: State) -> View:
        if state.key not in self._views:
            self._views[state.key] = self._look_up(state) if self.traces and self.settings.examples else View(state)
        return self._views[state.key]

    def _look_up(self, state: State) -> View:
        settings, own = self.settings, self._slots.get(self.slot_of(state), [])
        if settings.match == "exact" and not own:
            return View(state)
        turnings = state.turnings() if settings.symmetry else [Turning(state)]
        if settings.match == "exact" or (settings.match == "nearest" and own and settings.examples == 1):
            examples = [trace for trace in own if trace.position == own[0].position][: settings.examples]
            shown = self._game.position(examples[0].position)
            facings = [self._facing(turning, shown) for turning in turnings]
            seen, back = min(facings, key=lambda facing: _unlikeness(facing.state, shown))
        else:
            options = [self._index.distances(self._features(turning.state), turning.state) for turning in turnings]
            best = min(range(len(options)), key=lambda turn: (options[turn].min(), options[turn].argmin()))
            examples = [self.traces[index] for index in self._index.nearest(options[best], settings.examples)]
            shown = self._game.position(examples[0].position)
            seen, back = self._facing(turnings[best], shown)
        match: Match = "exact" if shown == state else "symmetry" if shown.class_key == state.class_key else "near"
        return View(seen, back, tuple(examples), match)

    def _facing(self, turning: Turning, example: State) -> Turning:
        if not self.settings.symmetry:
            return turning
        relabelled = turning.state.relabelled(example)
        return Turning(relabelled.state, lambda move: turning.back(relabelled.back(move)))

    def _features(self, state: State) -> int:
        return state.coarse_features() if self.settings.match == "features" else state.features()

    def _filing(self, key: str) -> _Filing:
        if key not in self._filings:
            state = self._game.position(key)
            self._filings[key] = _Filing(self.slot_of(state), self.bars(state), self._features(state))
        return self._filings[key]

    @cached_property
    def _index(self) -> "Index":
        from cotloop.bank.index import Index  # numpy would be a sixth of the time that `list runs` takes.

        # Where pieces are renamed after the search, a move's legality cannot be known during it.
        by_legality = self.settings.prefer_legal and not (self.settings.symmetry and self._game.moves_name_pieces)
        moves = [trace.move for trace in self.traces] if by_legality else None
        return Index([self._filing(trace.position).features for trace in self.traces], moves)


def _unlikeness(state: State, other: State) -> tuple[bool, int]:
    return state != other, (state.features() ^ other.features()).bit_count()
