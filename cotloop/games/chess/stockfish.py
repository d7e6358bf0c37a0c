"""Stockfish, as the judge and as an opponent."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from multiprocessing.pool import ThreadPool

import chess
from chess.engine import INFO_PV, INFO_SCORE, EngineError, Limit, Score, SimpleEngine

from cotloop.errors import BadInput, CotloopError
from cotloop.files import user_path
from cotloop.games.chess.position import Position, winning_chances
from cotloop.games.state import State
from cotloop.games.verdict import Solver, Verdict, estimated_verdict
from cotloop.settings import JudgeSettings, Opponent

OPPONENT_NODES = 20_000
REMEMBERED_SEARCHES = 8192
STABILITY_DIVISOR = 4
"""A verdict is checked against a search with this fraction of the nodes."""
LARGEST_LEAD = 2000
"""In centipawns. It keeps a value short of 1, which stands for a forced mate."""


def find_stockfish(settings: JudgeSettings) -> str | None:
    if settings.stockfish is None:
        return shutil.which("stockfish")
    if not (program := shutil.which(user_path(settings.stockfish))):
        raise BadInput(f"judge.stockfish names {settings.stockfish}, which is not a program that can be run.")
    return str(program)


class Stockfish(Solver):
    exact = False

    def __init__(self, program: str, settings: JudgeSettings) -> None:
        self._program = program
        self._settings = settings
        self._process: SimpleEngine | None = None
        self._scores = lru_cache(REMEMBERED_SEARCHES)(self._search)
        with self._running() as engine:
            self.name = f"{engine.id.get('name', 'an unnamed engine')} at {settings.nodes:,} nodes, with exact endings"

    def verdict(self, state: State) -> Verdict:
        node_counts = (self._settings.nodes, max(1, self._settings.nodes // STABILITY_DIVISOR))
        verdict, shallow_verdict = (self._estimate_verdict(state, node_count) for node_count in node_counts)
        return replace(verdict, stable=verdict.correct_moves == shallow_verdict.correct_moves)

    def _estimate_verdict(self, state: State, node_count: int) -> Verdict:
        # A search is not symmetric, so all the orientations of a position are judged from one.
        facing, back = min(state.turnings(), key=lambda turning: turning.state.key)
        found = {back(move): score for move, score in self._scores(facing, node_count).items()}
        scores = {move: found[move] for move in state.legal_moves}
        best = max(scores.values())
        strongest = tuple(move for move, score in scores.items() if score == best)
        return estimated_verdict({m: _value(score) for m, score in scores.items()}, self._settings.tolerance, strongest)

    def _search(self, facing: State, node_count: int) -> dict[str, Score]:
        assert isinstance(facing, Position)
        with self._running() as engine:
            # On one thread, with a new game's empty memory, the same nodes always give the same scores.
            lines = engine.analyse(
                facing.board,
                Limit(nodes=node_count),
                multipv=len(facing.legal_moves),
                game=object(),
                info=INFO_SCORE | INFO_PV,
            )
        found = {line["pv"][0].uci(): line["score"].relative for line in lines if line.get("pv")}
        return {move: self._score(facing, move, found.get(move)) for move in facing.legal_moves}

    def choose(self, state: State, preset: Opponent) -> str:
        assert isinstance(state, Position)
        weakened = {"UCI_LimitStrength": True, "UCI_Elo": preset.elo} if preset.elo else {}
        # It is not told the game's past, so a side that is ahead is kept from the moves that would draw.
        allowed = [m for m in state.legal_moves if m not in state.drawing_moves or state.evaluate() <= 0]
        with self._running() as engine:
            played = engine.play(
                state.board,
                Limit(nodes=preset.nodes or OPPONENT_NODES),
                game=object(),
                options=weakened,
                root_moves=map(chess.Move.from_uci, allowed or state.legal_moves),
            )
        if not played.move:
            raise CotloopError(f"{self._program} gave no move at {state.key}.")
        return played.move.uci()

    def check(self, preset: Opponent) -> None:
        with self._running() as engine:
            option = engine.options.get("UCI_Elo")
        lowest, highest = (option.min or 0, option.max or 0) if option else (0, 0)
        if preset.elo and not lowest <= preset.elo <= highest:
            raise BadInput(f"This Stockfish has elo {lowest} to {highest}, not {preset.elo}. blunder_rate weakens it.")

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()
            process.returncode.result()

    def _score(self, state: State, move: str, found: Score | None) -> Score:
        child = state.play(move)
        if child.outcome is not None:
            return chess.engine.Mate(1) if child.value_for(state.to_move) else chess.engine.Cp(0)
        if found is not None:
            return found
        # A search that ran out of nodes in mid-pass may report one move twice and leave another out.
        assert isinstance(state, Position)
        with self._running() as engine:
            nodes = Limit(nodes=max(1, self._settings.nodes // len(state.legal_moves)))
            line = engine.analyse(state.board, nodes, game=object(), root_moves=[chess.Move.from_uci(move)])
        return line["score"].relative

    @contextmanager
    def _running(self) -> Iterator[SimpleEngine]:
        try:
            self._process = self._process or _start(self._program)
            yield self._process
        except (EngineError, OSError) as error:
            self.close()
            raise CotloopError(f"The chess engine {self._program} failed: {error or 'it did not answer'}.") from error


def _start(program: str) -> SimpleEngine:
    """In a group of its own, so that Ctrl-C reaches only cotloop. It ends by itself if cotloop is killed."""
    # python-chess starts a thread, which would keep Python from exiting unless a daemon thread had started it.
    with ThreadPool(1) as daemon:
        return daemon.apply(SimpleEngine.popen_uci, [program], {"setpgrp": True, "timeout": 30})


def _value(score: Score) -> float:
    if (mate := score.mate()) is not None:
        return 1.0 if mate > 0 else -1.0
    return winning_chances(max(-LARGEST_LEAD, min(LARGEST_LEAD, score.score() or 0)) / 100)
