"""Positions as a run recorded them. Reading a run through these needs no solver, and runs no code that it names."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from cotloop.games import Game, GameSpec, State, Verdict, load_game
from cotloop.judge import Judge, judge_for
from cotloop.settings import JudgeSettings
from cotloop.store.database import Database
from cotloop.store.records import PositionRecord


def record_position(judge: Judge, state: State) -> PositionRecord:
    verdict = judge(state)
    details = {
        "verdict": asdict(verdict),
        "to_move": state.to_move,
        "labels": {move: label for move in state.legal_moves if (label := state.label(move)) != move},
        "motifs": {name: list(moves) for name, moves in state.motifs().items()},
        "description": state.describe(),
        "diagram": state.diagram(),
    }
    return PositionRecord(state.key, verdict.exact, verdict.distance, json.dumps(details))


class RecordedState(State):
    def __init__(self, record: PositionRecord) -> None:
        self.record, self._details = record, json.loads(record.details)
        self.verdict = Verdict(**self._details["verdict"])
        self.key, self.to_move, self.legal_moves = record.key, self._details["to_move"], list(self.verdict.move_values)

    def play(self, move: str) -> State:
        raise ValueError("a recorded position cannot be played on")

    def label(self, move: str) -> str:
        return str(self._details["labels"].get(move, move))

    def describe(self) -> str:
        return str(self._details["description"])

    def diagram(self) -> str:
        return str(self._details["diagram"])

    def motifs(self) -> Mapping[str, Sequence[str]]:
        return dict(self._details["motifs"])


class RecordedGame(Game):
    def __init__(self, database: Database) -> None:
        self._database = database
        plan = database.plan()
        self.rules, self.checklist, spec = plan.facts.rules, plan.facts.checklist, plan.settings.game
        self._built_in = load_game(spec) if GameSpec.read(spec).is_built_in else None

    def start(self) -> State:
        raise ValueError("a recorded game cannot be played")

    def position(self, key: str) -> RecordedState:
        if found := self._database.rows("SELECT * FROM positions WHERE key = ?", key):
            return RecordedState(PositionRecord(*found[0]))
        # Format 1 recorded none, and had only a small game, whose judge needs none of the run's settings.
        if not (self._built_in and self._built_in.positions):
            raise self._database.damaged(f"it lacks the position {key}")
        return RecordedState(record_position(judge_for(self._built_in, JudgeSettings()), self._built_in.position(key)))

    def get_unit(self, key: str) -> str:
        """For a run from before format 4, which recorded no units."""
        return self._built_in.position(key).unit() if self._built_in else key

    def drawing(self, state: State) -> str | None:
        """Drawn afresh, because a picture from someone else's folder could not be trusted in a page."""
        return self._built_in.drawing(self._built_in.position(state.key)) if self._built_in else None

    def pgn(self, start: State, moves: Sequence[str], tags: Mapping[str, str]) -> str:
        if self._built_in is None:
            return super().pgn(start, moves, tags)
        return self._built_in.pgn(self._built_in.position(start.key), moves, tags)
