"""The Tower of Hanoi. Pegs count from 0, and disks from 1, the smallest."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import permutations, product
from random import Random
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from cotloop.games.pictures import stacks
from cotloop.games.puzzles.distances import Distances
from cotloop.games.puzzles.puzzle import (
    Sized,
    SizedPuzzle,
    checked_sizes,
    every_pair,
    from_to,
    from_to_pattern,
    renumbered,
    spaced,
)
from cotloop.games.state import State, Turning, bits
from cotloop.games.verdict import Solver
from cotloop.settings import JudgeSettings

PEGS = range(3, 6)
MOST_STATES = 4**10


class Towers(Sized):
    def __init__(self, places: tuple[int, ...], pegs: int, goal: int) -> None:
        """`places` gives each disk's peg, from the smallest up."""
        self.places, self.pegs, self.goal, self.n = places, pegs, goal, len(places)
        self.piles = [[disk for disk in range(self.n, 0, -1) if places[disk - 1] == peg] for peg in range(pegs)]
        self.key = "|".join(",".join(map(str, pile)) for pile in self.piles) + f" to {goal}"
        tops = [pile[-1] if pile else self.n + 1 for pile in self.piles]
        self.outcome = (1.0,) if len(self.piles[goal]) == self.n else None
        pairs = () if self.outcome else permutations(range(pegs), 2)
        self.legal_moves = tuple(f"{source}-{target}" for source, target in pairs if tops[source] < tops[target])

    def play(self, move: str) -> "Towers":
        disk = self.piles[int(move[0])][-1]
        return Towers((*self.places[: disk - 1], int(move[2]), *self.places[disk:]), self.pegs, self.goal)

    def describe(self) -> str:
        piles = [f"Peg {peg}: {', '.join(map(str, pile)) or 'empty'}." for peg, pile in enumerate(self.piles)]
        return f"{' '.join(piles)} Goal: peg {self.goal}."

    def diagram(self) -> str:
        lines = [f"{peg} |{''.join(f' {disk}' for disk in pile)}" for peg, pile in enumerate(self.piles)]
        return "\n".join([*lines, f"Goal: peg {self.goal}"])

    def board_text(self) -> str:
        return spaced(self.piles)

    def goal_text(self) -> str:
        return f"peg {self.goal}"

    def nameable_moves(self) -> Sequence[str]:
        return every_pair(self.pegs)

    def apparent_progress(self) -> float:
        return len(self.piles[self.goal]) / self.n

    def survey(self) -> str:
        astray = [disk for disk in range(1, self.n + 1) if self.places[disk - 1] != self.goal]
        return f"The largest disk off the goal is {astray[-1]}, on peg {self.places[astray[-1] - 1]}." if astray else ""

    def motifs(self) -> Mapping[str, Sequence[str]]:
        largest = max((disk for disk in range(1, self.n + 1) if self.places[disk - 1] != self.goal), default=0)
        move = f"{self.places[largest - 1]}-{self.goal}"
        return {"home": [move]} if move in self.legal_moves and self.piles[int(move[0])][-1] == largest else {}

    def is_smaller_inside(self) -> bool:
        return self.places[-1] == self.goal

    def turnings(self) -> Sequence[Turning]:
        return [
            Turning(Towers(tuple(map(order.index, self.places)), self.pegs, order.index(self.goal)), renumbered(order))
            for order in permutations(range(self.pegs))
        ]

    def features(self) -> int:
        # Counted from the largest disk that is off the goal: those beneath it are as good as gone, and the
        # right move for the smallest turns on how many there are, so towers of other sizes are matched by parity.
        astray = list(self.places)
        while astray and astray[-1] == self.goal:
            astray.pop()
        goal = [128 + 8 * self.goal + weight for weight in range(8)]
        from_largest = [6 * rank + peg for rank, peg in enumerate(reversed(astray))]
        from_smallest = [64 + 6 * rank + peg for rank, peg in enumerate(astray)]
        return bits([*goal, *from_largest, *from_smallest, *range(176, 176 + 4 * (len(astray) % 2))])


class Hanoi(SizedPuzzle[Towers]):
    rules = (
        "We are solving the Tower of Hanoi. Disks are numbered from 1, the smallest, and each peg is listed from the "
        "bottom up. A move takes the top disk of one peg to an empty peg or onto a larger disk; 0-2 takes it from "
        "peg 0 to peg 2. Bring every disk to the goal peg in as few moves as possible."
    )
    move_pattern = from_to_pattern(r"(?:dis[ck]\s?)?\d{1,2}", "peg")
    motif_meanings: ClassVar[Mapping[str, str]] = {"home": "The largest disk that is off the goal can go there with"}
    without_motifs = "The largest disk that is off the goal cannot go there yet."
    harder = "hanoi:n=7,start=random"

    def __init__(
        self,
        n: tuple[int, ...] = (3,),
        pegs: tuple[int, ...] = (3,),
        goal: tuple[int, ...] = (2,),
        start: str = "textbook",
        illegal: str = "end",
        repeats: int = 3,
        cap: int = 0,
        states: int = MOST_STATES,
    ) -> None:
        for size, count in product(checked_sizes(n), pegs):
            _check_fits(size, count)
        if max(goal) >= max(pegs) or min(goal) >= min(pegs):
            raise ValueError("goal must be one of the pegs, which count from 0")
        textbook = {
            f"n={size},pegs={count},goal={target}": _tower(size, count, target)
            for count, target, size in product(pegs, goal, n)
            if target < count and count**size <= states
        }
        if not textbook:
            raise ValueError(f"every variant has more than {states} states")
        super().__init__(textbook, start, illegal, repeats, cap)

    def position(self, key: str) -> State:
        found = re.fullmatch(r"([\d,|\s]*?)\s*to\s*(\d)", key.strip())
        piles = [list(map(int, re.findall(r"\d{1,3}", pile))) for pile in found[1].split("|")] if found else []
        places = {disk: peg for peg, pile in enumerate(piles) for disk in pile}
        disks = sorted(disk for pile in piles for disk in pile)
        if not found or disks != list(range(1, len(disks) + 1)) or int(found[2]) >= len(piles):
            raise ValueError("a position lists each peg's disks from the bottom, then the goal, like 3,2|1| to 2")
        if any(pile != sorted(pile, reverse=True) for pile in piles):
            raise ValueError(f"{key} has a disk on a smaller one")
        _check_fits(checked_sizes([len(disks)])[0], len(piles))
        return Towers(tuple(places[disk] for disk in disks), len(piles), int(found[2]))

    def canonical_move(self, state: State, spelling: str) -> str:
        assert isinstance(state, Towers)
        move, numbers = from_to(spelling), re.findall(r"\d+", spelling)
        wrong_disk = (
            len(numbers) == 3 and move in state.legal_moves and int(numbers[0]) != state.piles[int(move[0])][-1]
        )
        return spelling if wrong_disk else move

    def solver(self, settings: JudgeSettings) -> Solver:
        return Distances(distance)

    def is_played(self, state: State) -> bool:
        return isinstance(state, Towers) and _tower(state.n, state.pegs, state.goal) in self._textbook.values()

    def resized(self, textbook: Towers, n: int) -> Towers:
        pegs = textbook.pegs if textbook.pegs**n <= MOST_STATES else textbook.pegs - 1
        return _tower(n, pegs, min(textbook.goal, pegs - 1))

    def all_like(self, textbook: Towers) -> Iterable[Towers]:
        arrangements = product(range(textbook.pegs), repeat=textbook.n)
        return (Towers(places, textbook.pegs, textbook.goal) for places in arrangements)

    def one_like(self, textbook: Towers, random: Random) -> Towers:
        return Towers(tuple(random.choices(range(textbook.pegs), k=textbook.n)), textbook.pegs, textbook.goal)

    def drawing(self, state: State) -> str:
        assert isinstance(state, Towers)
        piles = [[(str(disk), 0.2 + 0.8 * disk / state.n) for disk in pile] for pile in state.piles]
        return stacks(piles, list(map(str, range(state.pegs))), state.n, f"Goal: peg {state.goal}")


def distance(state: Towers) -> int:
    # Turning the pegs round until the goal is peg 0 lets one table serve every goal.
    index = sum((peg - state.goal) % state.pegs * state.pegs**disk for disk, peg in enumerate(state.places))
    return int(_distances(state.n, state.pegs)[index])


def _tower(n: int, pegs: int, goal: int) -> Towers:
    return Towers((0 if goal else 1,) * n, pegs, goal)


def _check_fits(n: int, pegs: int) -> None:
    if pegs not in PEGS or pegs**n > MOST_STATES:
        raise ValueError("there must be 3 or 4 pegs, or 5 with at most 8 disks")


@cache
def _distances(n: int, pegs: int) -> NDArray[np.int16]:
    """To the tower on peg 0, from every arrangement: a number in base `pegs` with a digit for each disk."""
    everything = np.arange(pegs**n, dtype=np.int32)
    tops = np.full((pegs, pegs**n), n, np.int8)
    for disk in reversed(range(n)):
        tops[everything // pegs**disk % pegs, everything] = disk
    worth = pegs ** np.arange(n + 1, dtype=np.int32)
    found = np.full(pegs**n, -1, np.int16)
    frontier, steps = everything[:1], 0
    while len(frontier):
        found[frontier], top, reached = steps, tops[:, frontier], []
        for source, target in permutations(range(pegs), 2):
            allowed = top[source] < top[target]
            reached.append(frontier[allowed] + (target - source) * worth[top[source][allowed]])
        beyond = np.concatenate(reached)
        frontier, steps = np.unique(beyond[found[beyond] < 0]), steps + 1
    return found
