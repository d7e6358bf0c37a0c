"""What the rest of cotloop may know about a game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import ClassVar

from cotloop.errors import BadInput
from cotloop.games.exhaustive import MOST_POSITIONS, Exhaustive
from cotloop.games.state import State, reachable
from cotloop.games.verdict import Engine, Solver, Verdict
from cotloop.seeds import keyed_random, keyed_seed
from cotloop.settings import JudgeSettings, ProbeSettings

DRAWS_FOR_EACH_PROBE = 30
MAX_DRAWN_POSITIONS = 2000
START_DRAW_COUNT = 3000


class Game(ABC):
    """A game needs to give only `rules`, `move_pattern`, `start` and `position`. A puzzle is a game with one seat."""

    rules: str
    move_pattern: str
    """A regular expression for anything spelled like a move, legal or not."""
    summary: ClassVar[str] = ""
    seats: ClassVar[tuple[str, ...]] = ("first", "second")
    motif_meanings: ClassVar[Mapping[str, str]] = {}
    """Each motif in plain words, to be followed by its moves."""
    without_motifs: ClassVar[str] = "Nothing stands out beyond the position itself."
    checklist: str = (
        "Go down this checklist and stop at the first step that gives a move:\n"
        "1. If you can win at once, do so.\n"
        "2. Set aside the moves that would lose at once, or leave no way to win.\n"
        "3. Look a few moves ahead from each of the rest, and play the one that leaves you best placed."
    )
    harder: str | None = None
    """The `--game` to suggest to a model that has mastered this one."""
    solver_advice: ClassVar[str] = ""
    """How to get a better judge than minimax."""
    depth = 4
    """Plies that minimax looks ahead, where the game is too large to search whole."""
    max_depth: int | None = None
    """Plies beyond which one minimax search would take minutes. A deeper one is refused."""
    moves_name_pieces = False
    """Whether `State.relabelled` changes how moves are spelled."""
    learner_starts = False
    """Whether each start is a task for the side to move, so that seats do not alternate."""

    variants: Sequence[str] = ("standard",)
    """A puzzle's sizes or kinds. They take the place of opponents."""
    illegal_ends = True
    """If not, a reply without a legal move costs a puzzle one step."""
    repeats = 3
    """A puzzle's attempt ends as a loop on reaching one position this often; 0 for never."""
    few_starts = 100
    """Up to this many, every start of a variant is evaluated."""

    @abstractmethod
    def start(self) -> State:
        """The textbook start."""

    @abstractmethod
    def position(self, key: str) -> State:
        """Read a `State.key`. Raises ValueError with the cause."""

    @property
    def is_puzzle(self) -> bool:
        return len(self.seats) == 1

    def canonical_move(self, state: State, spelling: str) -> str:
        """The one spelling of a match of `move_pattern`, so that equal votes are counted together."""
        spelled = {state.label(move): move for move in state.legal_moves}
        alike = [move for label, move in spelled.items() if _plain(label) == _plain(spelling)]
        return spelled.get(spelling) or (alike[0] if len(alike) == 1 else spelling)

    def draw_start(self, variant: str, random: Random) -> State:
        """Where an episode of a run begins."""
        return self.start()

    def learner_seat(self, start: State, number: int) -> int:
        """In the episode with this number."""
        return start.to_move if self.learner_starts else number % len(self.seats)

    def every_start(self, variant: str) -> Iterable[State]:
        """All that a puzzle's variant can be solved from, which may be endless. By default, what `draw_start` gives."""
        rngs = (keyed_random("start", variant, index) for index in range(START_DRAW_COUNT))
        return dict.fromkeys(self.draw_start(variant, rng) for rng in rngs)

    def any_start(self, variant: str, random: Random) -> State:
        """One of `every_start`."""
        return self.draw_start(variant, random)

    def move_cap(self, start: State, distance: int | None) -> int:
        """Plies after which an episode is cut off. `distance` is a puzzle's shortest solution."""
        return 500 if distance is None else 2 * distance

    def check_playable(self) -> None:  # noqa: B027  Most games always are.
        """Raises ValueError with the reason, if a run cannot be played with these options."""

    def solver(self, settings: JudgeSettings) -> Solver | None:
        """The best judge at hand. With None, depth-limited minimax judges."""
        if self.is_puzzle:
            return Exhaustive(puzzle=True)
        return Exhaustive(self.start(), puzzle=False) if self.positions else None

    def solve_exactly(self, state: State) -> Mapping[str, int] | None:
        """Return each move's value if it is known, where the solver would only estimate it."""
        return None

    def list_fixed_strategies(self, state: State) -> Mapping[str, Sequence[str]]:
        """Return named rules that look only at the legal moves, each with the moves that it picks among."""
        return {
            "always playing the first legal move": state.legal_moves[:1],
            "always playing the last legal move": state.legal_moves[-1:],
        }

    def check_depth(self, depth: int | None, setting: str) -> None:
        if depth and self.max_depth and depth > self.max_depth:
            raise BadInput(f"{setting} may be at most {self.max_depth} in this game, got {depth}.")

    def engine(self, settings: JudgeSettings) -> Engine:
        raise ValueError("no engine plays this game")

    def demonstrate(self, state: State, random: Random) -> str:
        """An imperfect player's move, for `--teacher demonstrator`."""
        raise ValueError("this game has no demonstrator")

    def demonstration(self, state: State, random: Random, cap: int) -> list[tuple[State, str]]:
        """The demonstrator's steps, bad habits and all, if it finishes within `cap`; and otherwise none."""
        steps: list[tuple[State, str]] = []
        while state.outcome is None and len(steps) < cap:
            steps.append((state, self.demonstrate(state, random)))
            state = state.after(steps[-1][1])
        return steps if state.outcome == (1,) else []

    def pgn(self, start: State, moves: Sequence[str], tags: Mapping[str, str]) -> str:
        raise ValueError("PGN records chess")

    def drawing(self, state: State) -> str | None:
        """An SVG picture. The report colours a group `<g data-move>`, and writes in its empty `text`."""
        return None

    def covers(self, state: State) -> bool:
        """Whether these options teach anything about a position: it is of a size or a kind that they play."""
        return True

    def is_played(self, state: State) -> bool:
        """Narrower than `covers`: whether it is of one of the very variants. A turning may carry it into another."""
        return True

    @cached_property
    def positions(self) -> Sequence[State] | None:
        """Every position that can arise from the start, if they are few enough to list."""
        found = reachable(self.start(), MOST_POSITIONS)
        return list(found.values()) if found else None

    def any_position(self, random: Random) -> State:
        """For training, and for the probe of a large game. It may be a final one."""
        if self.positions:
            # Distinct positions are equally likely, or openings would crowd out the rest.
            return random.choice(self.positions)
        path = [self.draw_start(random.choice(self.variants), random)]
        for _ in range(self.move_cap(path[0], None)):
            if path[-1].outcome is None:
                path.append(path[-1].play(random.choice(path[-1].heuristic_moves())))
        return random.choice(path[2:] or path)

    def held_out(self, judge: Callable[[State], Verdict], probe: ProbeSettings) -> Sequence[str]:
        """The keys of the probe's positions, each of another class. Only the split's own seed decides them."""
        if self.is_puzzle:
            return ()  # Barring a state would cut the paths through it, so only the puzzle can say what to bar.
        if not self.positions:
            return self.drawn_probe(self.any_position, judge, probe)
        classes = {state.class_key for state in self.positions if not state.is_opening()} - {self.start().class_key}
        eligible = [key for key in sorted(classes) if judge(self.position(key)).decisive]
        eligible.sort(key=lambda key: keyed_seed("split", probe.split_seed, key))
        return eligible[: max(1, round(len(eligible) * probe.share))]

    def probed(self, key: str) -> State:
        """A position of `held_out`, as the probe shows it."""
        state = self.position(key)
        if self.is_puzzle or not self.positions:
            return state
        # Class keys all lean one way, which a model fond of one corner would gain or lose by.
        return keyed_random(key).choice(state.turnings()).state

    def drawn_probe(
        self, draw: Callable[[Random], State], judge: Callable[[State], Verdict], probe: ProbeSettings
    ) -> list[str]:
        if probe.max_positions > MAX_DRAWN_POSITIONS:
            raise BadInput(
                f"probe.max_positions may be at most {MAX_DRAWN_POSITIONS:,} in this game, got {probe.max_positions:,}."
            )

        def classes() -> Iterator[str]:
            seen = set()
            for number in range(DRAWS_FOR_EACH_PROBE * probe.max_positions):
                state = draw(keyed_random("split", probe.split_seed, number))
                if not (state.class_key in seen or state.is_opening()):
                    seen.add(state.class_key)
                    # A puzzle's estimates are rare, and would make its whole probe one.
                    if judge(state).decisive and (judge(state).exact or not self.is_puzzle):
                        yield state.key

        return list(islice(classes(), probe.max_positions))


def _plain(spelling: str) -> str:
    return "".join(spelling.split()).casefold()
