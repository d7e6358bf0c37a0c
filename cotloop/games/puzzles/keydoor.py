"""The Key & Door maze: its levels, and a demonstrator with a bad habit."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import count, islice
from random import Random
from typing import ClassVar

from cotloop.games.exhaustive import Exhaustive
from cotloop.games.pictures import Cell, grid
from cotloop.games.puzzles.distances import Distances
from cotloop.games.puzzles.maze import DOOR, FREE, GOAL, KEY, PLAYER, SIDE, WALL, Maze, distance
from cotloop.games.puzzles.puzzle import Puzzle
from cotloop.games.state import State
from cotloop.games.verdict import Solver, Verdict
from cotloop.seeds import keyed_random
from cotloop.settings import JudgeSettings, ProbeSettings

DENSITIES = {"train": (0.05, 0.20), "test": (0.05, 0.20), "hard": (0.28, 0.38)}
FIXED_LEVELS = 150
MOST_STEPS = 30
HABIT = 0.8


class KeyAndDoor(Puzzle):
    rules = (
        "We are solving a maze of five rows and five columns. You are P. # is a wall, and so is all that lies outside. "
        "Step onto the key (K) to take it; the door (D) opens only if you hold the key. Reach the goal (G) in as few "
        "steps as possible. A move is up, down, left or right."
    )
    move_pattern = r"(?i:(?:(?:go|move|step)\s)?(?:up|down|left|right))"
    motif_meanings: ClassVar[Mapping[str, str]] = {
        "goal": "The goal is one step away:",
        "key": "The key is one step away:",
        "door": "The door can be opened by going",
    }
    without_motifs = "Neither the key, a door that opens nor the goal is one step away."
    harder = "blocks:n=8,start=random"
    few_starts = FIXED_LEVELS

    def __init__(self, levels: str = "train", illegal: str = "step", repeats: int = 0, cap: int = MOST_STEPS) -> None:
        super().__init__(illegal, repeats, cap)
        self.variants = list(dict.fromkeys(kind.strip() for kind in levels.lower().split("/")))
        if not set(self.variants) <= DENSITIES.keys():
            raise ValueError("levels must be train, test or hard, or several, as in test/hard")

    def start(self) -> State:
        return self.draw_start(self.variants[0], Random(0))

    def position(self, key: str) -> State:
        found = re.fullmatch(r"((?:[#.KkDdG]{5}/){4}[#.KkDdG]{5}) at ([0-4]), ?([0-4])", key.strip())
        level = found[1].replace("/", "") if found else ""
        if not found or any(level.upper().count(thing) != 1 for thing in (KEY, DOOR, GOAL)):
            raise ValueError(f"a position is five rows with one K, D and G, then the player, like {self.start().key}")
        player = SIDE * int(found[2]) + int(found[3])
        if level[player] in (WALL, KEY, DOOR):
            raise ValueError(f"{key} puts the player on a wall, a closed door or a key that is not yet taken")
        return Maze(level, player)

    def canonical_move(self, state: State, spelling: str) -> str:
        return spelling.lower().rpartition(" ")[2]

    def solver(self, settings: JudgeSettings) -> Solver:
        return _SOLVER

    def draw_start(self, variant: str, random: Random) -> State:
        if variant != "train":
            return random.choice(fixed_levels(variant))
        while (maze := _level(variant, random)).unit() in _fixed_units():
            pass
        return maze

    def every_start(self, variant: str) -> Iterable[State]:
        if variant == "train":
            return (self.draw_start(variant, keyed_random("level", number)) for number in count())
        return fixed_levels(variant)

    def any_position(self, random: Random) -> State:
        return _along(self.any_start(random.choice(self.variants), random), random)

    def covers(self, state: State) -> bool:
        fixed = [maze.unit() for variant in self.variants if variant != "train" for maze in fixed_levels(variant)]
        return state.unit() in fixed or ("train" in self.variants and state.unit() not in _fixed_units())

    def held_out(self, judge: Callable[[State], Verdict], probe: ProbeSettings) -> Sequence[str]:
        """Whole levels, of a kind that is not played."""
        kind = next((kind for kind in ("test", "hard") if kind not in self.variants), None)
        if kind is None:
            return ()
        return self.drawn_probe(lambda random: _along(random.choice(fixed_levels(kind)), random), judge, probe)

    def demonstrate(self, state: State, random: Random) -> str:
        """Mostly it heads straight for its target, as if there were no walls."""
        assert isinstance(state, Maze)
        if random.random() >= HABIT:
            return random.choice(_SOLVER.verdict(state).correct_moves)
        target = state.level.index(GOAL if state.has_key else KEY)
        down, across = target // SIDE - state.player // SIDE, target % SIDE - state.player % SIDE
        wishes = [("down" if down > 0 else "up", abs(down)), ("right" if across > 0 else "left", abs(across))]
        straight = [
            move for move, gap in sorted(wishes, key=lambda wish: -wish[1]) if gap and move in state.legal_moves
        ]
        return straight[0] if straight else random.choice(state.legal_moves)

    def drawing(self, state: State) -> str:
        assert isinstance(state, Maze)
        styles = {WALL: "wall", KEY: "yellow", DOOR: "red", GOAL: "green", PLAYER: "blue", FREE: ""}
        cells = [Cell(thing.strip(WALL + FREE), styles[thing]) for thing in state.cells]
        return grid([cells[start : start + SIDE] for start in range(0, SIDE**2, SIDE)])


_SOLVER = Distances(distance, Exhaustive.name)  # The same verdicts as the generic judge, ten times as fast.


@cache
def fixed_levels(kind: str) -> list[Maze]:
    """The same whatever the seed."""
    levels = (_level(kind, keyed_random("level", kind, number)) for number in count())
    return list(islice(levels, FIXED_LEVELS))


@cache
def _fixed_units() -> frozenset[str]:
    return frozenset(maze.unit() for kind in ("test", "hard") for maze in fixed_levels(kind))


def _along(state: State, random: Random) -> State:
    """A position on a shortest way through the level."""
    for _ in range(random.randrange(_SOLVER.verdict(state).distance or 1)):
        state = state.play(random.choice(_SOLVER.verdict(state).correct_moves))
    return state


def _level(kind: str, random: Random) -> Maze:
    while True:
        line, is_row, density = random.randint(1, 3), random.random() < 0.5, random.uniform(*DENSITIES[kind])
        depth = [cell // SIDE if is_row else cell % SIDE for cell in range(SIDE**2)]
        cells = [WALL if at == line or random.random() < density else FREE for at in depth]
        cells[random.choice([cell for cell, at in enumerate(depth) if at == line])] = DOOR
        free = [cell for cell, thing in enumerate(cells) if thing == FREE]
        sides = [[cell for cell in free if depth[cell] < line], [cell for cell in free if depth[cell] > line]]
        near, far = random.sample(sides, 2)
        if len(near) < 2 or not far:
            continue
        player, key = random.sample(near, 2)
        cells[key], cells[random.choice(far)] = KEY, GOAL
        maze = Maze("".join(cells), player)
        if maze.outcome is None and (distance(maze) or MOST_STEPS + 1) <= MOST_STEPS:
            return maze
