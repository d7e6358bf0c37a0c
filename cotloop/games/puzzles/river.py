"""River Crossing. A group of people is a bit mask: actor i at bit i, and their representative at bit LARGEST + i."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import combinations, product
from random import Random
from typing import ClassVar

from cotloop.games.puzzles.distances import Distances, steps_from
from cotloop.games.puzzles.puzzle import LARGEST, Sized, SizedPuzzle, checked_sizes
from cotloop.games.state import State, Turning, bits
from cotloop.games.verdict import Solver
from cotloop.settings import JudgeSettings

BOATS = range(1, 7)
_ACTORS = (1 << LARGEST) - 1
_PEOPLE = {
    f"{role}{pair + 1}": 1 << shift + pair for pair in range(LARGEST) for role, shift in (("a", 0), ("A", LARGEST))
}
_PERSON = r"[aA]_?\d{1,2}"
Census = tuple[int, int, int, bool]
"""On the left bank: whole pairs, actors alone, representatives alone; and whether the boat is there."""


def _everyone(n: int) -> int:
    return ((1 << n) - 1) * (1 + (1 << LARGEST))


def _is_safe(group: int) -> bool:
    representatives = group >> LARGEST
    return not (representatives and group & _ACTORS & ~representatives)


def _names(group: int) -> list[str]:
    return [name for name, bit in _PEOPLE.items() if group & bit]


def _group(names: Iterable[str]) -> int:
    return sum(_PEOPLE[name] for name in names)


@cache
def _loads(n: int, boat: int) -> dict[str, int]:
    people = _names(_everyone(n))
    crews = (crew for size in range(1, boat + 1) for crew in combinations(people, size))
    return {"+".join(crew): load for crew in crews if _is_safe(load := _group(crew))}


class Banks(Sized):
    def __init__(self, n: int, boat: int, left: int, *, boat_left: bool) -> None:
        self.n, self.boat, self.left, self.boat_left = n, boat, left, boat_left
        self._right = _everyone(n) ^ left
        self.outcome = (1.0,) if not left else None if any(self._crossings()) else (0.0,)

    @cached_property
    def key(self) -> str:  # type: ignore[override]
        left, right = (" ".join(_names(bank)) for bank in (self.left, self._right))
        boat = f"[{self.boat}]"
        return " ".join(filter(None, [left, f"{boat} |" if self.boat_left else f"| {boat}", right]))

    @cached_property
    def legal_moves(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(self._crossings()) if self.left else ()

    def play(self, move: str) -> "Banks":
        return Banks(self.n, self.boat, self.left ^ _loads(self.n, self.boat)[move], boat_left=not self.boat_left)

    def describe(self) -> str:
        left, right = (", ".join(_names(bank)) or "nobody" for bank in (self.left, self._right))
        side = "left" if self.boat_left else "right"
        return f"Left bank: {left}. Right bank: {right}. The boat holds {self.boat}, and is on the {side}."

    def diagram(self) -> str:
        boat = f"  [boat for {self.boat}]"
        left, right = (" ".join(_names(bank)) or "nobody" for bank in (self.left, self._right))
        return f"Left:  {left}{boat * self.boat_left}\n~~~~~~\nRight: {right}{boat * (not self.boat_left)}"

    def board_text(self) -> str:
        return self.key

    def goal_text(self) -> str:
        return "right"

    def motifs(self) -> Mapping[str, Sequence[str]]:
        last = "+".join(_names(self.left))
        return {"finish": [last]} if self.boat_left and last in self.legal_moves else {}

    def relabelled(self, like: State) -> Turning:
        assert isinstance(like, Banks)
        names = [*(pair for pair in like._ranked() if pair < self.n), *range(like.n, self.n)]
        new_of = dict(zip(self._ranked(), names, strict=True))
        old_of = {new: old for old, new in new_of.items()}
        seen = Banks(self.n, self.boat, _renamed(self.left, new_of), boat_left=self.boat_left)
        return Turning(seen, lambda move: "+".join(_names(_renamed(_group(move.split("+")), old_of))))

    @cached_property
    def class_key(self) -> str:
        return _example(self.n, self.boat, census(self.left, boat_left=self.boat_left)).key

    def features(self) -> int:
        pairs, actors, representatives, _ = census(self.left, boat_left=self.boat_left)
        counts = (pairs + actors, pairs + representatives, self.n - pairs - actors, self.n - pairs - representatives)
        # A count is that many bits, so that near counts differ in few. The boat's bank outweighs them all.
        runs = enumerate((*counts, self.boat, self.boat))
        return (
            bits(place for k, run in runs for place in range(10 * k, 10 * k + run)) | self.boat_left * (2**64 - 1) << 64
        )

    def _crossings(self) -> Iterator[str]:
        here, there = (self.left, self._right) if self.boat_left else (self._right, self.left)
        for move, load in _loads(self.n, self.boat).items():
            if load & here == load and _is_safe(here ^ load) and _is_safe(there | load):
                yield move

    def _ranked(self) -> list[int]:
        return sorted(range(self.n), key=lambda pair: self.left >> pair & _everyone(1))


class RiverCrossing(SizedPuzzle[Banks]):
    rules = (
        "We are solving River Crossing. Each actor (a1, a2, ...) has a representative (A1, A2, ...). An actor may not "
        "be with another's representative, on a bank or in the boat, unless their own is there too. The boat cannot "
        "cross empty, and everyone in it lands. A move lists who crosses, as in a1+A1. Bring everyone to the right "
        "bank in as few crossings as possible."
    )
    move_pattern = rf"{_PERSON}(?:(?:\s?[+,&]\s?(?:and )?|\sand\s|\s)?{_PERSON}){{0,19}}"
    motif_meanings: ClassVar[Mapping[str, str]] = {"finish": "Everyone who is left can cross at once with"}
    without_motifs = "The puzzle cannot be finished in one crossing."
    moves_name_pieces = True
    harder = "river:n=5"

    def __init__(
        self,
        n: tuple[int, ...] = (3,),
        boat: tuple[int, ...] = (),
        start: str = "textbook",
        illegal: str = "end",
        repeats: int = 3,
        cap: int = 0,
    ) -> None:
        variants = [(size, room) for size in checked_sizes(n) for room in boat or [_smallest_boat(size)]]
        textbook = {f"n={size},boat={room}": _start(size, room) for size, room in variants}
        super().__init__(textbook, start, illegal, repeats, cap)

    def check_playable(self) -> None:
        for start in self._textbook.values():
            if distance(start) is None and not self._random_starts:
                raise ValueError(
                    f"with n={start.n} and boat={start.boat} it cannot be solved: no safe crossings bring everyone "
                    f"over. It needs boat={_smallest_boat(start.n)} or more"
                )

    def position(self, key: str) -> State:
        left, bar, right = key.partition("|")
        names, boat = re.findall(r"[aA]\d+", key), re.findall(r"\[(\d)\]", key)
        [n] = checked_sizes([max(1, len(names) // 2)])
        if not bar or len(boat) != 1 or sorted(names) != sorted(_names(_everyone(n))):
            raise ValueError("a position gives each bank, with the boat's size on its side, like a1 A1 [2] | a2 A2")
        group = _group(re.findall(r"[aA]\d+", left))
        if not (_is_safe(group) and _is_safe(_everyone(n) ^ group)):
            raise ValueError(f"{key} leaves an actor with another's representative")
        return Banks(n, _start(n, int(boat[0])).boat, group, boat_left="[" not in right)

    def canonical_move(self, state: State, spelling: str) -> str:
        names = [name.replace("_", "") for name in re.findall(_PERSON, spelling)]
        readable = names and set(names) <= _PEOPLE.keys() and len(set(names)) == len(names)
        return "+".join(_names(_group(names))) if readable else spelling

    def solver(self, settings: JudgeSettings) -> Solver:
        return Distances(distance)

    def resized(self, textbook: Banks, n: int) -> Banks:
        return _start(n, max(textbook.boat, _smallest_boat(n)))

    def all_like(self, textbook: Banks) -> Iterable[Banks]:
        n, solvable = textbook.n, _distances(textbook.n, textbook.boat)
        for actors, boat_left in product(range(1 << n), (True, False)):
            # On safe banks the representatives are all together, or each is with their actor.
            for representatives in dict.fromkeys((actors, 0, (1 << n) - 1)):
                if census(left := actors | representatives << LARGEST, boat_left=boat_left) in solvable:
                    yield Banks(n, textbook.boat, left, boat_left=boat_left)

    def one_like(self, textbook: Banks, random: Random) -> Banks:
        n, boat = textbook.n, textbook.boat
        example = _example(n, boat, random.choice(list(_distances(n, boat))))
        shuffled = dict(enumerate(random.sample(range(n), n)))
        return Banks(n, boat, _renamed(example.left, shuffled), boat_left=example.boat_left)


def census(left: int, *, boat_left: bool) -> Census:
    actors, representatives = left & _ACTORS, left >> LARGEST
    pairs = (actors & representatives).bit_count()
    return pairs, actors.bit_count() - pairs, representatives.bit_count() - pairs, boat_left


def distance(state: Banks) -> int | None:
    return _distances(state.n, state.boat).get(census(state.left, boat_left=state.boat_left))


def _start(n: int, boat: int) -> Banks:
    if boat not in BOATS:
        raise ValueError(f"boat must be from {BOATS[0]} to {BOATS[-1]}")
    return Banks(n, boat, _everyone(n), boat_left=True)


def _smallest_boat(n: int) -> int:
    return 2 if n <= 3 else 3 if n <= 5 else 4


def _renamed(group: int, new_of: Mapping[int, int]) -> int:
    return sum((group >> old & _everyone(1)) << new for old, new in new_of.items())


def _example(n: int, boat: int, counts: Census) -> Banks:
    pairs, actors, representatives, boat_left = counts
    kinds = [_everyone(1)] * pairs + [1] * actors + [1 << LARGEST] * representatives
    return Banks(n, boat, sum(kind << pair for pair, kind in enumerate(kinds)), boat_left=boat_left)


@cache
def _distances(n: int, boat: int) -> dict[Census, int]:
    """Pairs are interchangeable, so only counts are searched; and from the goal, since a crossing can be undone."""

    def crossed(counts: Census) -> list[Census]:
        state = _example(n, boat, counts)
        return [
            census(state.left ^ _loads(n, boat)[move], boat_left=not state.boat_left) for move in state._crossings()
        ]

    return steps_from([(0, 0, 0, False)], crossed)
