"""One SQLite file per run."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cotloop.bank import Trace
from cotloop.errors import BadInput
from cotloop.models.budget import Spend
from cotloop.models.types import Reply, Usage
from cotloop.players.base import Question, Sample
from cotloop.settings import amend
from cotloop.store.plan import Plan
from cotloop.store.records import (
    LEARNER_FORFEITED,
    MOVE_CAP,
    CheckRecord,
    CycleRow,
    EpisodeRecord,
    Graded,
    Inheritance,
    ProbePositionRecord,
    ProbeRecord,
    StepRecord,
)

FORMAT_VERSION = 4
RECENT_COST_COUNT = 100
COMMITS_PER_CHECKPOINT = 500
LOG_MAGIC, MIN_LOG_SIZE = b"\x37\x7f\x06", 4096
AWAITS_LOG = "awaits_log"
"""A flag that is set in the main file and cleared in the write-ahead log, so that a lost log can be detected."""
NOTHING_INHERITED = Inheritance()

_CYCLE_ROWS = f"""
SELECT c.cycle, count(*), sum(score = 1), sum(score = 0.5 AND ending != '{MOVE_CAP}'), sum(score = 0),
    sum(ending = '{LEARNER_FORFEITED}'), avg(score),
    (SELECT count(*) FROM turns WHERE cycle = c.cycle AND learner AND decisive),
    (SELECT avg(correct) FROM turns WHERE cycle = c.cycle AND learner AND decisive),
    (SELECT avg(accuracy) FROM probes WHERE cycle = c.cycle),
    bank_size, 1.0 * bank_repaired / bank_size,
    (SELECT count(*) FROM samples WHERE cycle = c.cycle AND purpose != 'probe'),
    (SELECT count(*) FROM samples WHERE cycle BETWEEN c.since AND c.cycle AND purpose = 'probe'),
    (SELECT CASE WHEN count(cost_usd) = count(*) THEN round(total(cost_usd), 9) END
        FROM samples WHERE cycle BETWEEN c.since AND c.cycle),
    round(seconds + (SELECT total(seconds) FROM looks WHERE cycle BETWEEN c.since AND c.cycle), 3),
    sum(score = 0.5 AND ending = '{MOVE_CAP}'),
    (SELECT count(*) FROM turns JOIN positions ON key = position
        WHERE cycle = c.cycle AND learner AND decisive AND NOT exact)
FROM (SELECT *, CASE cycle WHEN 1 THEN 0 ELSE cycle END AS since FROM cycles WHERE cycle >= ?) AS c
JOIN episodes USING (cycle) GROUP BY c.cycle ORDER BY c.cycle
"""


def _tables_after(version: int) -> str:
    files = (Path(__file__).with_name(f"format-{later}.sql") for later in range(version + 1, FORMAT_VERSION + 1))
    return "".join(file.read_text(encoding="utf-8") for file in files)


def _upgrade(connection: sqlite3.Connection, version: int) -> None:
    if version < FORMAT_VERSION:
        connection.executescript(f"BEGIN; {_tables_after(version)} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")


def _has_valid_log(path: Path) -> bool:
    """A kill during a checkpoint leaves `AWAITS_LOG` set too, but then the log is there."""
    with suppress(OSError), path.with_name(f"{path.name}-wal").open("rb") as stream:
        start = stream.read(MIN_LOG_SIZE)
        return len(start) == MIN_LOG_SIZE and start.startswith(LOG_MAGIC)
    return False


def _keep_earlier_defaults(plan: Plan) -> Plan:
    """A training run stored before format 4 was trained without replay or a format loss, and has neither key."""
    train = plan.settings.train
    if not train.stages or "replay" in train.rl.model_fields_set:
        return plan
    return plan.model_copy(update={"settings": amend(plan.settings, {"train.rl.replay": 0, "train.format_weight": 0})})


class Database:
    def __init__(self, connection: sqlite3.Connection, *, writes: bool = False, had_log: bool = False) -> None:
        self._had_log = had_log
        self.connection = connection
        self._writes = writes
        self._commit_count = 0

    @classmethod
    def create(cls, path: Path | None, plan: Plan, inheritance: Inheritance = NOTHING_INHERITED) -> "Database":
        """With no path, a database in memory."""
        database = cls(sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False))
        _upgrade(database.connection, 0)
        with database._transaction():
            database.save_plan(plan)
            database.set_status("stopped")
            for table, records in inheritance._asdict().items():
                database._insert(table, records)
        return database

    @classmethod
    def open(cls, path: Path, *, write: bool = False) -> "Database":
        """A reader sees one moment of the run, however long it reads while the run goes on."""
        had_log = _has_valid_log(path)
        address = f"{path.resolve().as_uri()}?mode=rw"
        connection = sqlite3.connect(address, uri=True, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            [version] = connection.execute("PRAGMA user_version").fetchone()
            if not 1 <= version <= FORMAT_VERSION:
                cause = "was written by a newer cotloop; upgrade to open it" if version else "is not a run's database"
                raise BadInput(f"{path} {cause}.")
            if write:
                # With a write-ahead log a commit is cheap, survives a kill, and does not block readers.
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0"
                )
                _upgrade(connection, version)
            else:
                # A reader leaves an older file as it is, and sees the tables that it lacks as empty.
                stand_ins = _tables_after(version).replace("CREATE TABLE", "CREATE TEMP TABLE")
                connection.executescript(f"PRAGMA temp_store = MEMORY; {stand_ins} PRAGMA query_only = ON; BEGIN")
                connection.execute("SELECT count(*) FROM meta")
        except BaseException:
            connection.close()
            raise
        database = cls(connection, writes=write, had_log=had_log)
        if write:
            database._checkpoint_log()
        return database

    def lacks_log(self) -> bool:
        return self._meta(AWAITS_LOG) == "true" and not self._had_log

    def _checkpoint_log(self) -> None:
        self._set_meta(AWAITS_LOG, "true")
        self.connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self._set_meta(AWAITS_LOG, "false")

    def close(self) -> None:
        # Back to one plain file, which opens on read-only media too. A reader may prevent it, harmlessly.
        if self._writes:
            with suppress(sqlite3.Error):
                self.connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        self.connection.close()

    def rows(self, query: str, *values: Any) -> list[Any]:
        return self.connection.execute(query, values).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        found = self.connection.execute(query, values).fetchone()
        return found[0] if found else None

    def plan(self) -> Plan:
        try:
            return _keep_earlier_defaults(Plan.model_validate_json(self._meta("plan")))
        except ValidationError as error:
            problem = error.errors()[0]
            raise self.damaged(f"its settings cannot be read at '{'.'.join(map(str, problem['loc']))}'") from None

    def save_plan(self, plan: Plan) -> None:
        self._set_meta("plan", plan.model_dump_json())

    def status(self) -> tuple[str, str]:
        """The last status written, and why the run stopped if it did."""
        status, reason = json.loads(self._meta("status"))
        return status, reason

    def set_status(self, status: str, reason: str = "") -> None:
        self._set_meta("status", json.dumps([status, reason]))

    def damaged(self, cause: str) -> BadInput:
        return BadInput(f"The run's database is damaged: {cause}.")

    def has_position(self, key: str) -> bool:
        return bool(self.value("SELECT 1 FROM positions WHERE key = ?", key))

    def engine_move(self, key: str) -> str | None:
        move: str | None = self.value("SELECT move FROM engine_moves WHERE key = ?", key)
        return move

    def add_engine_move(self, key: str, move: str) -> None:
        self.connection.execute("INSERT OR REPLACE INTO engine_moves VALUES (?, ?)", (key, move))

    def stored_reply(self, key: str, position: str) -> Reply | None:
        query = "SELECT position, text, finish, thinking, thinking_is_summary, refusal FROM samples WHERE key = ?"
        if not (found := self.rows(query, key)):
            return None
        asked_at, text, finish, thinking, is_summary, refusal = found[0]
        if asked_at != position:
            raise BadInput(
                f"A stored reply is for {asked_at}, but the game now leads to {position}. "
                "If the game's code or its file of starts has changed since the run began, put it back."
            )
        return Reply(text, finish, thinking, bool(is_summary), refusal)

    def add_sample(self, question: Question, sample: Sample) -> None:
        reply, reading = sample.reply, sample.reading
        row = (
            *(sample.key, question.key.cycle, question.key.purpose, sample.model, question.position),
            *(reading.status, reading.answer, reply.finish, reply.refusal),
            *(astuple(reply.usage) if reply.usage else [None] * 5),
            *(reply.cost_usd, reply.thinking_is_summary, reply.thinking, reply.text),
        )
        with self._transaction():
            self.connection.execute(f"INSERT INTO samples VALUES ({', '.join('?' * len(row))})", row)
            if reply.hold is not None:
                self.drop_hold(reply.hold)

    def totals(self) -> tuple[int, float | None]:
        """Requests answered and their cost, which is unknown if that of any one is."""
        [(requests, priced, cost)] = self.rows("SELECT count(*), count(cost_usd), total(cost_usd) FROM samples")
        return requests, round(cost, 9) if priced == requests else None

    def spent(self) -> Spend:
        query = (
            "SELECT total(cost_usd), total(input_tokens + output_tokens) FROM samples WHERE model NOT LIKE 'local:%'"
        )
        [(usd, tokens)] = self.rows(query)
        return Spend(usd, int(tokens))

    def held(self) -> Spend:
        [(usd, tokens)] = self.rows("SELECT total(usd), total(tokens) FROM holds")
        return Spend(usd, int(tokens))

    def get_recent_costs(self, model: str) -> list[tuple[Usage, float]]:
        query = (
            "SELECT input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd FROM samples "
            "WHERE model = ? AND cost_usd > 0 AND input_tokens > 0 ORDER BY rowid DESC LIMIT ?"
        )
        return [(Usage(*counts), cost_usd) for *counts, cost_usd in self.rows(query, model, RECENT_COST_COUNT)]

    def add_hold(self, worst: Spend) -> int:
        cursor = self.connection.execute("INSERT INTO holds (usd, tokens) VALUES (?, ?)", (worst.usd, worst.tokens))
        return cursor.lastrowid or 0

    def drop_hold(self, hold: int) -> None:
        self.connection.execute("DELETE FROM holds WHERE id = ?", (hold,))

    def episodes(self) -> list[EpisodeRecord]:
        return [EpisodeRecord(*row) for row in self.rows("SELECT * FROM episodes ORDER BY cycle, episode")]

    def is_shaped_by(self, key: str, new: Any) -> bool:
        """Whether what is stored might differ, had the model's setting `key` been `new` all along."""
        if key.endswith("model.max_tokens"):
            return bool(self.value("SELECT 1 FROM samples WHERE finish = 'truncated' OR output_tokens > ?", new))
        return bool(self.value("SELECT 1 FROM samples UNION ALL SELECT 1 FROM steps"))

    def seconds_played(self) -> float:
        return float(self.value("SELECT total(seconds) FROM cycles"))

    def cycles_done(self) -> int:
        return int(self.value("SELECT count(*) FROM cycles"))

    def cycle_rows(self, since: int = 1) -> list[CycleRow]:
        return [CycleRow(*row) for row in self.rows(_CYCLE_ROWS, since)]

    def traces(self, condition: str = "dropped_in_cycle IS NULL", *values: Any) -> list[Trace]:
        """By default, the bank as it stands."""
        names = [field.name for field in fields(Trace)]
        found = self.rows(f"SELECT {', '.join(names)} FROM traces WHERE {condition} ORDER BY rowid", *values)
        rows = [dict(zip(names, row, strict=True)) for row in found]
        for row in rows:
            row["correct"], row["is_summary"] = bool(row["correct"]), bool(row["is_summary"])
        return [Trace(**row) for row in rows]

    def add_cycle(
        self,
        cycle: int,
        seconds: float,
        graded: Graded,
        banks: tuple[Sequence[Trace], Sequence[Trace]],
        rejections: Mapping[str, int],
    ) -> None:
        """A whole cycle or none of it. `banks` holds the traces before and after."""
        before, after = ({trace.id: trace for trace in traces} for traces in banks)
        repaired = sum(trace.origin == "repair" for trace in after.values())
        with self._transaction():
            for table, records in graded._asdict().items():
                self._insert(table, records)
            self._insert("traces", [trace for key, trace in after.items() if key not in before])
            dropped = [(cycle, key) for key in before if key not in after]
            self.connection.executemany("UPDATE traces SET dropped_in_cycle = ? WHERE id = ?", dropped)
            row = (cycle, seconds, len(after), repaired, json.dumps(rejections, sort_keys=True))
            self.connection.execute("INSERT INTO cycles VALUES (?, ?, ?, ?, ?)", row)

    def add_look(self, cycle: int, is_end: bool, seconds: float, probes: Sequence[ProbeRecord]) -> None:
        """Replaces an interim look when the run has been told to end at that cycle."""
        with self._transaction():
            self.connection.execute("INSERT OR REPLACE INTO looks VALUES (?, ?, ?)", (cycle, is_end, seconds))
            self.connection.execute("DELETE FROM probes WHERE cycle = ?", (cycle,))
            self._insert("probes", probes)

    def save_probe_positions(self, records: Sequence[ProbePositionRecord]) -> None:
        with self._transaction():
            self.connection.execute("DELETE FROM probe_positions")
            self._insert("probe_positions", records)

    def add_step(self, record: StepRecord) -> None:
        with self._transaction():
            self._insert("steps", [record])

    def add_check(self, record: CheckRecord) -> None:
        if not self.value("SELECT 1 FROM checks WHERE step = ?", record.step):
            self._insert("checks", [record])

    def add_legality_check(self, step: int, legality: float) -> None:
        self.connection.execute("INSERT OR REPLACE INTO legality_checks VALUES (?, ?)", (step, legality))

    def forget_steps_after(self, step: int) -> None:
        """Those that no checkpoint holds are taken again."""
        for table in ("steps", "checks", "legality_checks"):
            self.connection.execute(f"DELETE FROM {table} WHERE step > ?", (step,))

    def _meta(self, name: str) -> str:
        return str(self.value("SELECT value FROM meta WHERE name = ?", name))

    def _set_meta(self, name: str, value: str) -> None:
        self.connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

    def _insert(self, table: str, records: Iterable[Any]) -> None:
        for record in records:
            row = vars(record)
            cells = [json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in row.values()]
            self.connection.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", cells
            )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield
        self._commit_count += 1
        if self._writes and self._commit_count % COMMITS_PER_CHECKPOINT == 0:
            self._checkpoint_log()
