"""A run as pandas tables."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import pandas as pd

from cotloop.store.database import Database
from cotloop.store.folder import RunFolder
from cotloop.store.recorded import RecordedGame
from cotloop.store.records import CycleRow

STRATEGY = "strategy: "
"""Opens the name of a column of `probe_positions` that holds a fixed strategy's accuracy."""
_TYPES = {
    **dict.fromkeys(("correct", "decisive", "held_out", "is_summary", "thinking_is_summary", "is_end"), "bool"),
    **dict.fromkeys(("cost_usd", "accuracy", "probe", "repaired_share", "game_score", "score"), "float64"),
    **dict.fromkeys(("input_tokens", "output_tokens", "reasoning_tokens", "dropped_in_cycle"), "Int64"),
    **dict.fromkeys(("cache_read_tokens", "cache_write_tokens"), "Int64"),
    **dict.fromkeys(("first_sample_correct", "exact"), "bool"),
    "distance": "Int64",
}
_TURNS = """
SELECT cycle, episode, ply, opponent, seat, position, move, correct, decisive, value, position_class, held_out, motifs,
    seen_position, example_match, json_extract(examples, '$[0]') AS example, json_array_length(ballots) AS samples,
    first_sample_correct, score AS game_score, coalesce(exact, 1) AS exact, distance
FROM turns JOIN episodes USING (cycle, episode) LEFT JOIN positions ON key = position
WHERE learner ORDER BY cycle, episode, ply
"""


class OpenRun:
    """An open run. Each table is read when first wanted, all from the same moment."""

    def __init__(self, folder: RunFolder, database: Database) -> None:
        self.path = folder.path
        self.name = folder.path.resolve().name
        self.database = database
        self.plan = database.plan()
        self.game = RecordedGame(database)
        self.status, self.stop_reason = folder.status(database)

    def table(self, query: str, *values: Any) -> pd.DataFrame:
        return _typed(pd.read_sql_query(query, self.database.connection, params=values))

    @cached_property
    def cycle_rows(self) -> list[CycleRow]:
        return self.database.cycle_rows()

    @cached_property
    def cycles(self) -> pd.DataFrame:
        return _typed(pd.DataFrame(map(vars, self.cycle_rows), columns=[field.name for field in fields(CycleRow)]))

    @cached_property
    def episodes(self) -> pd.DataFrame:
        return self.table("SELECT * FROM episodes ORDER BY cycle, episode")

    @cached_property
    def turns(self) -> pd.DataFrame:
        return self.table(_TURNS)

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """The learner's turns at decisive positions, with a number for each game and each class."""
        decisions = self.turns[self.turns.decisive].reset_index(drop=True)
        return decisions.assign(
            game=decisions.groupby(["cycle", "episode"]).ngroup(), class_id=decisions.groupby("position_class").ngroup()
        )

    @cached_property
    def probes(self) -> pd.DataFrame:
        return self.table("SELECT probes.*, is_end FROM probes JOIN looks USING (cycle) ORDER BY cycle, position")

    @cached_property
    def probe_positions(self) -> pd.DataFrame:
        """Indexed by position: its `cluster`, such as a maze's level, and each fixed strategy's accuracy."""
        rows = {
            position: {"cluster": unit}
            | {STRATEGY + name: accuracy for name, accuracy in json.loads(strategies).items()}
            for position, unit, strategies in self.database.rows("SELECT * FROM probe_positions")
        }
        rows = rows or {key: {"cluster": self.game.get_unit(key)} for key in self.probes.position.unique()}
        table = pd.DataFrame(list(rows.values()), index=list(rows), columns=None if rows else ["cluster"])
        # Where one whole size is held out, each position is an instance of its own.
        return table if table.cluster.nunique() > 1 else table.assign(cluster=table.index)

    def read_usable_fractions(self, cycle: int) -> pd.DataFrame:
        """Indexed by position: the fraction of a look's replies with a legal move, in the arms `on` and `off`."""
        positions = [
            key for (key,) in self.database.rows("SELECT position FROM probes WHERE cycle = ? ORDER BY rowid", cycle)
        ]
        query = "SELECT key, status = 'ok' FROM samples WHERE cycle = ? AND purpose = 'probe'"
        keys = ((key.split("/"), is_usable) for key, is_usable in self.database.rows(query, cycle))
        rows = [(positions[int(parts[2])], parts[3], is_usable) for parts, is_usable in keys if positions]
        samples = pd.DataFrame(rows, columns=["position", "arm", "is_usable"]).astype({"is_usable": float})
        table = samples.pivot_table("is_usable", "position", "arm").reindex(index=positions, columns=["on", "off"])
        return table.assign(on=table["on"].fillna(table["off"]))

    @cached_property
    def bank(self) -> pd.DataFrame:
        traces = self.table("SELECT * FROM traces WHERE dropped_in_cycle IS NULL ORDER BY rowid")
        return traces.drop(columns="dropped_in_cycle")

    @cached_property
    def samples(self) -> pd.DataFrame:
        return self.table("SELECT * FROM samples ORDER BY cycle, key")

    @cached_property
    def steps(self) -> pd.DataFrame:
        steps = self.table("SELECT * FROM steps ORDER BY step")
        return steps.drop(columns="measures").join(pd.DataFrame(map(json.loads, steps.measures)))

    @cached_property
    def rejections(self) -> dict[str, int]:
        query = "SELECT key, sum(value) FROM cycles, json_each(rejections) GROUP BY 1 ORDER BY 2 DESC, 1"
        return dict(self.database.rows(query))


def with_motif(turns: pd.DataFrame, name: str) -> pd.DataFrame:
    return turns[(" " + turns.motifs.astype(str) + " ").str.contains(f" {name} ", regex=False)]


def last_quarter_from(cycles: int) -> int:
    return cycles - ceil(cycles / 4) + 1


@contextmanager
def opened(path: str | Path) -> Iterator[OpenRun]:
    folder = RunFolder(Path(path))
    with folder.reading() as database:
        yield OpenRun(folder, database)


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({column: kind for column, kind in _TYPES.items() if column in table})
