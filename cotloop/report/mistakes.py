"""Where the learner still goes wrong."""

from dataclasses import dataclass

import pandas as pd

from cotloop.report.tables import OpenRun

MOST_SHOWN = 5


@dataclass(frozen=True)
class Stumble:
    """A class of positions, by its latest mistake."""

    position: str
    move: str | None
    correct_moves: list[str]
    cycle: int
    episode: int
    held_out: bool
    mistakes: int
    visits: int


def stumbles(run: OpenRun, decisions: pd.DataFrame) -> list[Stumble]:
    """The classes with most mistakes among `decisions`."""
    wrong, visits = decisions[~decisions.correct], decisions.class_id.value_counts()
    found = []
    for class_id, mistakes in wrong.class_id.value_counts().head(MOST_SHOWN).items():
        turn = wrong[wrong.class_id == class_id].iloc[-1]
        state = run.game.position(turn.position)
        move = None if pd.isna(turn.move) else state.label(turn.move)
        correct = list(map(state.label, state.verdict.correct_moves))
        where = int(turn.cycle), int(turn.episode), bool(turn.held_out)
        found.append(Stumble(state.key, move, correct, *where, int(mistakes), int(visits[turn.class_id])))
    return found
