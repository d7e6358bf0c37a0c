"""Generated instances of the four RecurrReason puzzles, split by instance, and the examples that they give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, islice, takewhile

from cotloop.games import State
from cotloop.judge import Judge
from cotloop.seeds import keyed_random
from cotloop.studies.measuring import judge_of

GAMES = {
    "blocks": "blocks:n={sizes}",
    "hanoi": "hanoi:n={sizes},goal=0..2",
    "checkers": "checkers:n={sizes}",
    "river": "river:n={sizes},boat=2..4",
}
TRAINED, HELD_OUT = range(1, 8), range(8, 11)
MOST_OF_A_SIZE, DRAWS = 100, 600
ONE_IN = 5
MOVES_FROM_A_START = 3
SELDOM_TOWERS = ("n=5", "n=6", "n=7")
"""These have thousands of positions and no local rule, so that a few minutes learn nothing of them."""

Example = tuple[State, str]


def game_of(puzzle: str, sizes: range) -> str:
    """Returning to a position fails an attempt, as it did in the source."""
    return GAMES[puzzle].format(sizes=f"{sizes[0]}..{sizes[-1]}") + ",start=random,repeats=2"


@dataclass(frozen=True)
class Instances:
    puzzle: str
    training: list[State]
    validation: list[State]
    held_out: list[list[State]]
    """By size."""

    @property
    def judge(self) -> Judge:
        return judge_of(game_of(self.puzzle, TRAINED))

    def solutions(self, starts: Iterable[State]) -> Iterator[Example]:
        """Where several moves are shortest, always the first, so that a position has one label."""
        judge = self.judge
        for state in starts:
            while state.outcome is None:
                yield state, (move := judge(state).correct_moves[0])
                state = state.play(move)

    def from_random_starts(self, seed: int) -> Iterator[Example]:
        """Without end. No validation instance is a start, or is passed through."""
        game, spared = self.judge.game, set(self.validation)
        for number in count():
            random = keyed_random(seed, "random start", number)
            start = game.any_position(random)
            seldom = self.puzzle == "hanoi" and start.unit() in SELDOM_TOWERS
            if not (seldom and random.randrange(ONE_IN)):
                steps = islice(self.solutions([start]), MOVES_FROM_A_START)
                yield from takewhile(lambda step: step[0] not in spared, steps)


@cache
def instances(puzzle: str) -> Instances:
    """The same whatever the seed. Every fifth is for validation, so that it holds each size in proportion."""
    known = [start for size in TRAINED for start in _of_size(puzzle, size)]
    validation = known[ONE_IN // 2 :: ONE_IN]
    training = [start for start in known if start not in validation]
    return Instances(puzzle, training, validation, [_of_size(puzzle, size) for size in HELD_OUT])


def _of_size(puzzle: str, size: int) -> list[State]:
    game, random = judge_of(game_of(puzzle, range(size, size + 1))).game, keyed_random("instances", puzzle, size)
    if puzzle == "hanoi":
        # The source's are whole towers, one for each ordered pair of pegs.
        return random.sample([turning.state for turning in game.start().turnings()], 6)
    return list(dict.fromkeys(game.any_position(random) for _ in range(DRAWS)))[:MOST_OF_A_SIZE]
