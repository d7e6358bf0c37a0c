"""The judge of one game: the best solver at hand, with a memory, and kept off the event loop."""

import atexit
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from cotloop.errors import BadInput
from cotloop.games import Game, State, Verdict, minimax
from cotloop.games.verdict import Engine, exact_verdict, final_verdict, highest
from cotloop.settings import JudgeSettings
from cotloop.tasks import aside, when_aside_is_free

T = TypeVar("T")
MOST_REMEMBERED = 100_000


class Judge:
    def __init__(self, game: Game, settings: JudgeSettings) -> None:
        self.game = game
        self._settings = settings
        if settings.kind == "minimax" and game.is_puzzle:
            raise BadInput("A puzzle is judged by its shortest paths, so judge.kind cannot be minimax.")
        game.check_depth(settings.depth, "judge.depth")
        solver = None if settings.kind == "minimax" else game.solver(settings)
        self._solver = solver or minimax.Minimax(settings.depth or game.depth, settings.tolerance)
        self.name, self.exact = self._solver.name, self._solver.exact
        self._verdicts: OrderedDict[str, Verdict] = OrderedDict()
        self._engine: Engine | None = None

    def __call__(self, state: State) -> Verdict:
        """In a coroutine, only for a position that has been studied."""
        if (verdict := self._verdicts.get(state.key)) is None:
            verdict = final_verdict(state) if state.outcome is not None else self._compute_verdict(state)
            if len(self._verdicts) >= MOST_REMEMBERED:
                self._verdicts.popitem(last=False)
            self._verdicts[state.key] = verdict
        return verdict

    def _compute_verdict(self, state: State) -> Verdict:
        verdict = self._solver.verdict(state)
        if verdict.exact or (values := self.game.solve_exactly(state)) is None:
            return verdict
        return exact_verdict(values, tuple(move for move in verdict.best_moves if move in highest(values)))

    async def of(self, state: State) -> Verdict:
        return self._verdicts.get(state.key) or await self.aside(partial(self, state))

    async def study(self, states: Iterable[State]) -> None:
        for state in states:
            await self.of(state)

    async def aside(self, work: Callable[[], T]) -> T:
        """For anything that may search, or ask for verdicts."""
        return work() if self._solver.instant else await aside(work)

    @property
    def engine(self) -> Engine:
        try:
            self._engine = self._engine or self.game.engine(self._settings)
        except ValueError as error:
            raise BadInput(f"Cannot play against an engine: {error}.") from error
        return self._engine

    def close(self) -> None:
        self._solver.close()
        if self._engine:
            self._engine.close()


_JUDGES: dict[tuple[Game, JudgeSettings], Judge] = {}


def judge_for(game: Game, settings: JudgeSettings, name: str | None = None) -> Judge:
    """With the `name` that a run started with, that judge or none."""
    if name and name.startswith(minimax.PREFIX):
        settings = settings.model_copy(update={"kind": "minimax"})
    if (game, settings) not in _JUDGES:
        _JUDGES[game, settings] = Judge(game, settings)
    judge = _JUDGES[game, settings]
    if name and name != judge.name:
        raise BadInput(
            f"This run was judged by {name}, and here it would be {judge.name}, so its cycles would not be comparable. "
            "Install the same judge, or start a new run; --bank carries this one's bank over."
        )
    return judge


@contextmanager
def ending_engines() -> Iterator[None]:
    """However the work inside ends, it leaves no solver's process behind."""
    try:
        yield
    except KeyboardInterrupt:
        minimax.INTERRUPTED.set()
        raise
    finally:
        when_aside_is_free(_end_engines)
        minimax.INTERRUPTED.clear()


@atexit.register
def _end_engines() -> None:
    for judge in list(_JUDGES.values()):
        judge.close()
