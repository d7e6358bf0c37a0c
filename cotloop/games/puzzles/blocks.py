"""Blocks World on three stacks. Stacks count from 0, and each is listed from the bottom up."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import permutations, takewhile
from random import Random
from typing import ClassVar

from cotloop.games.pictures import stacks
from cotloop.games.puzzles.blocks_search import LETTERS, Search
from cotloop.games.puzzles.distances import SHORTEST_PATH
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
from cotloop.games.verdict import Solver, Verdict, distance_verdict
from cotloop.settings import JudgeSettings

Stacks = tuple[str, ...]


class Table(Sized):
    def __init__(self, now: Stacks, goal: Stacks) -> None:
        self.now, self.goal, self.n = now, goal, sum(map(len, now))
        self.key = f"{'|'.join(now)} to {'|'.join(goal)}"
        self.outcome = (1.0,) if now == goal else None
        pairs = () if self.outcome else permutations(range(3), 2)
        self.legal_moves = tuple(f"{source}-{target}" for source, target in pairs if now[source])

    def play(self, move: str) -> "Table":
        now, source, target = list(self.now), int(move[0]), int(move[2])
        now[source], now[target] = now[source][:-1], now[target] + now[source][-1]
        return Table(tuple(now), self.goal)

    def describe(self) -> str:
        def listed(piles: Stacks) -> str:
            return " ".join(f"Stack {number}: {', '.join(pile) or 'empty'}." for number, pile in enumerate(piles))

        return f"{listed(self.now)}\nGoal: {listed(self.goal)}"

    def diagram(self) -> str:
        rows = enumerate(zip(self.now, self.goal, strict=True))
        return "\n".join(
            f"{number} | {' '.join(now):<{2 * self.n}} goal: {' '.join(goal)}" for number, (now, goal) in rows
        )

    def board_text(self) -> str:
        return spaced(self.now)

    def goal_text(self) -> str:
        return spaced(self.goal)

    def nameable_moves(self) -> Sequence[str]:
        return every_pair(3)

    def _placed(self) -> list[str]:
        """The blocks that need never move again."""
        levels = (
            takewhile(lambda pair: pair[0] == pair[1], zip(*piles, strict=False))
            for piles in zip(self.now, self.goal, strict=True)
        )
        return [block for pairs in levels for block, _ in pairs]

    def survey(self) -> str:
        placed = self._placed()
        return f"In place: {', '.join(placed) or 'none'}."

    def motifs(self) -> Mapping[str, Sequence[str]]:
        placing = [
            move for move in self.legal_moves if self.goal[int(move[2])].startswith(self.play(move).now[int(move[2])])
        ]
        return {"place": placing} if placing else {}

    def is_smaller_inside(self) -> bool:
        return bool(self._placed())

    def turnings(self) -> Sequence[Turning]:
        return [
            Turning(Table(*(tuple(piles[i] for i in order) for piles in (self.now, self.goal))), renumbered(order))
            for order in permutations(range(3))
        ]

    def relabelled(self, like: State) -> Turning:
        assert isinstance(like, Table)
        theirs = "".join(like.goal)
        return Turning(self.renamed((theirs + "".join(letter for letter in LETTERS if letter not in theirs))[: self.n]))

    def renamed(self, letters: str = LETTERS) -> "Table":
        """So that the goal reads `letters`. Moves name only stacks, and stay as they are."""
        table = str.maketrans("".join(self.goal), letters[: self.n])
        return Table(*(tuple(pile.translate(table) for pile in piles) for piles in (self.now, self.goal)))

    @cached_property
    def class_key(self) -> str:
        return min(state.renamed().key for state, _ in self.turnings() if isinstance(state, Table))

    def features(self) -> int:
        # Each block is known by how soon the goal needs it: which stack holds it, and how deep it lies.
        placed = self._placed()
        waiting = [block for block in "".join(self.goal) if block not in placed]
        found = [128 + 16 * number + weight for number, pile in enumerate(self.goal) if pile for weight in range(16)]
        for number, pile in enumerate(self.now):
            for depth, block in enumerate(reversed(pile)):
                if block in waiting:
                    found += [12 * waiting.index(block) + number, 12 * waiting.index(block) + 3 + min(depth, 8)]
        return bits(found)


class _Solver(Solver):
    name = SHORTEST_PATH

    def __init__(self) -> None:
        self._searches: dict[Stacks, Search] = {}

    def verdict(self, state: State) -> Verdict:
        # With the tallest goal stack first and blocks named by their places, one search serves every goal of a shape.
        facing, back = max(state.turnings(), key=lambda turning: _goal_heights(turning.state))
        assert isinstance(facing, Table)
        named = facing.renamed()
        if named.goal not in self._searches:
            self._searches[named.goal] = Search(named.goal)
        children = ["|".join(named.play(move).now) for move in named.legal_moves]
        distances, exact = self._searches[named.goal].distances(children)
        found = dict(zip(map(back, named.legal_moves), distances, strict=True))
        return distance_verdict({move: found[move] for move in state.legal_moves}, exact=exact)


class BlocksWorld(SizedPuzzle[Table]):
    rules = (
        "We are solving Blocks World. There are three stacks, each listed from the bottom up. A move takes the top "
        "block of one stack to the top of another; 0-2 takes it from stack 0 to stack 2. Reach the goal in as few "
        "moves as possible."
    )
    move_pattern = from_to_pattern(r"(?:block\s)?[a-j]", "stack")
    motif_meanings: ClassVar[Mapping[str, str]] = {"place": "A block can go to its final place with"}
    without_motifs = "No block can go to its final place yet."
    harder = "blocks:n=8,start=random"

    def __init__(
        self, n: tuple[int, ...] = (4,), start: str = "textbook", illegal: str = "end", repeats: int = 3, cap: int = 0
    ) -> None:
        super().__init__({f"n={size}": _textbook(size) for size in checked_sizes(n)}, start, illegal, repeats, cap)

    def position(self, key: str) -> State:
        halves = [tuple(re.sub(r"[\s,]", "", half).upper().split("|")) for half in key.split("to")]
        blocks = [sorted("".join(half)) for half in halves]
        is_sound = list(map(len, halves)) == [3, 3] and blocks[0] == blocks[1] == sorted(set(blocks[0]) & set(LETTERS))
        if not (is_sound and blocks[0]):
            raise ValueError("a position is three stacks of blocks A to J, then the goal, like AB|CD| to DBCA||")
        return Table(*halves)

    def canonical_move(self, state: State, spelling: str) -> str:
        assert isinstance(state, Table)
        move, named = from_to(spelling), re.search(r"\b[A-Ja-j]\b", spelling)
        wrong_block = named and move in state.legal_moves and named[0].upper() != state.now[int(move[0])][-1]
        return spelling if wrong_block else move

    def solver(self, settings: JudgeSettings) -> Solver:
        return _Solver()

    def resized(self, textbook: Table, n: int) -> Table:
        return _textbook(n)

    def all_like(self, textbook: Table) -> Iterable[Table]:
        # Taking the two dividers as different gives each arrangement twice, so one order of them is left out.
        orders = map("".join, permutations(LETTERS[: textbook.n] + "<>"))
        return (Table(tuple(re.split("[<>]", o)), textbook.goal) for o in orders if o.index("<") < o.index(">"))

    def one_like(self, textbook: Table, random: Random) -> Table:
        order = random.sample(LETTERS[: textbook.n] + "||", textbook.n + 2)
        return Table(tuple("".join(order).split("|")), textbook.goal)

    def drawing(self, state: State) -> str:
        assert isinstance(state, Table)
        goal = " | ".join(pile or "-" for pile in state.goal)
        return stacks([[(block, 0.5) for block in pile] for pile in state.now], "012", state.n, f"Goal: {goal}")


def _goal_heights(state: State) -> list[int]:
    assert isinstance(state, Table)
    return list(map(len, state.goal))


def _textbook(n: int) -> Table:
    """The alphabet split over two stacks, to be interleaved on the first from the top down."""
    first, second = LETTERS[: n // 2], LETTERS[n // 2 : n]
    tower = "".join(second[::-1][level : level + 1] + first[::-1][level : level + 1] for level in range(len(second)))
    return Table((first, second, ""), (tower, "", ""))
