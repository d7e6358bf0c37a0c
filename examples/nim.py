"""Nim, as a game of your own. Try: cotloop check --game examples/nim.py:Nim"""

import re

from cotloop import Game, State

HEAPS = "abcd"


class Heaps(State):
    def __init__(self, sizes: tuple[int, ...], to_move: int) -> None:
        self.sizes, self.to_move = sizes, to_move
        self.key = f"{' '.join(map(str, sizes))} / {to_move}"
        self.legal_moves = [f"{HEAPS[heap]}{take}" for heap, size in enumerate(sizes) for take in range(1, size + 1)]
        if not self.legal_moves:
            # The other side has just taken the last stone.
            self.outcome = (1, 0) if to_move else (0, 1)

    def play(self, move: str) -> "Heaps":
        sizes = list(self.sizes)
        sizes[HEAPS.index(move[0])] -= int(move[1:])
        return Heaps(tuple(sizes), 1 - self.to_move)

    def describe(self) -> str:
        return " ".join(f"Heap {name}: {size}." for name, size in zip(HEAPS, self.sizes, strict=False))


class Nim(Game):
    rules = (
        "We are playing Nim. Two players take turns to take one or more stones from a single heap. "
        "Whoever takes the last stone wins. The move b2 takes two stones from heap b."
    )
    move_pattern = r"[a-zA-Z] ?\d+"

    def __init__(self, heaps: int = 3) -> None:
        if not 1 <= heaps <= len(HEAPS):
            raise ValueError(f"heaps must be from 1 to {len(HEAPS)}")
        self.heaps = heaps

    def start(self) -> Heaps:
        return Heaps(tuple(range(3, 3 + self.heaps)), 0)

    def position(self, key: str) -> Heaps:
        if not re.fullmatch(r"(\d ){1,4}/ [01]", key):
            raise ValueError("a position is the heaps and then the side to move, like 3 4 5 / 0")
        sizes, to_move = key.split(" / ")
        return Heaps(tuple(map(int, sizes.split())), int(to_move))
