"""The games and traces that the page carries, within a fixed size."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from cotloop.bank import Trace
from cotloop.report.tables import OpenRun
from cotloop.store.records import EpisodeRecord
from cotloop.text import printable

GAME_BYTES = 11_000_000
BANK_BYTES = 4_000_000
LONGEST_TEXT = 20_000


@dataclass
class Viewer:
    games: list[dict[str, Any]] = field(default_factory=list)
    """In order of play."""
    traces: dict[str, dict[str, Any]] = field(default_factory=dict)
    positions: dict[str, dict[str, Any]] = field(default_factory=dict)
    bank: list[str] = field(default_factory=list)
    is_puzzle: bool = False
    games_left_out: str = ""
    traces_left_out: int = 0

    def script_json(self) -> str:
        tables = {"games": self.games, "traces": self.traces, "positions": self.positions, "bank": self.bank}
        return _json(tables | {"puzzle": self.is_puzzle})


def gather(run: OpenRun) -> Viewer:
    viewer, packer = Viewer(is_puzzle=run.plan.facts.is_puzzle), _Packer(run)
    traces = run.database.traces()
    for trace in traces:
        packer.add_trace(viewer, trace)
        viewer.bank.append(trace.id)
        if packer.size > BANK_BYTES:
            break
    viewer.traces_left_out = len(traces) - len(viewer.bank)

    limit = packer.size + GAME_BYTES
    games = {(each.cycle, each.episode): each for each in run.database.episodes()}
    turn_of = {cycle: turn for turn, cycle in enumerate(_spread(len(run.cycle_rows)))}
    kept = {}
    for key in sorted(games, key=lambda key: (turn_of[key[0]], key[1])):
        if packer.size > limit:
            break
        kept[key] = packer.pack_game(viewer, games[key])
    viewer.games = [kept[key] for key in sorted(kept)]
    viewer.games_left_out = _describe_missing(sorted(games), set(kept))
    return viewer


class _Packer:
    def __init__(self, run: OpenRun) -> None:
        self._database, self._game = run.database, run.game
        self._seats = run.plan.facts.seats
        self.size = 0

    def add_trace(self, viewer: Viewer, trace: Trace) -> None:
        viewer.traces[trace.id] = self._measured(vars(trace) | {"reasoning": _shown(trace.reasoning)})
        self._add_position(viewer, trace.position)

    def pack_game(self, viewer: Viewer, episode: EpisodeRecord) -> dict[str, Any]:
        turns = []
        for learner, position, move, correct, held_out, seen, match, examples, ballots in self._database.rows(
            "SELECT learner, position, move, correct, held_out, seen_position, example_match, examples, ballots "
            "FROM turns WHERE cycle = ? AND episode = ? ORDER BY ply",
            *(episode.cycle, episode.episode),
        ):
            for key in filter(None, (position, seen)):
                self._add_position(viewer, key)
            for trace_id in set(json.loads(examples)) - viewer.traces.keys():
                self.add_trace(viewer, *self._database.traces("id = ?", trace_id))
            turn = {"learner": learner, "position": position, "move": move, "correct": correct, "heldOut": held_out}
            samples = [self._sample(*ballot) for ballot in json.loads(ballots)]
            turns.append(turn | {"seen": seen, "match": match, "examples": json.loads(examples), "samples": samples})
        self._add_position(viewer, episode.final_position)
        result = episode.result if len(self._seats) > 1 else "solved" if episode.score else "failed"
        return self._measured(
            vars(episode) | {"opponent": printable(episode.opponent), "result": result, "turns": turns}
        )

    def _sample(self, key: str, move: str | None) -> dict[str, Any]:
        query = "SELECT status, answer, refusal, text, thinking, thinking_is_summary FROM samples WHERE key = ?"
        [(status, answer, refusal, text, thinking, is_summary)] = self._database.rows(query, key)
        sample = {"status": status, "move": move, "said": answer, "text": _shown(text)}
        extras = {"refusal": refusal, "thinking": _shown(thinking), "isSummary": is_summary}
        return sample | {name: extra for name, extra in extras.items() if extra}

    def _add_position(self, viewer: Viewer, key: str) -> None:
        if key not in viewer.positions:
            state = self._game.position(key)
            verdict = state.verdict
            moves = {move: (state.label(move), verdict.words(move)) for move in state.legal_moves}
            viewer.positions[key] = self._measured(
                {
                    "drawing": (drawing := self._game.drawing(state)),
                    "diagram": None if drawing else printable(state.diagram()),
                    "moves": moves,
                    "correct": verdict.correct_moves,
                    "best": verdict.words(verdict.best_moves[0]) if verdict.best_moves else None,
                    "exact": verdict.exact,
                    "mover": self._seats[state.to_move],
                    "motifs": state.motifs(),
                }
            )

    def _measured(self, value: dict[str, Any]) -> dict[str, Any]:
        self.size += len(_json(value).encode())
        return value


def _json(value: Any) -> str:
    # With no "<" in it, nothing in the data can end the script element that holds it.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _shown(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        half, cut = LONGEST_TEXT // 2, len(text) - LONGEST_TEXT
        text = f"{text[:half]}\n[{cut:,} characters left out; the samples export has them all]\n{text[-half:]}"
    return printable(text)


def _spread(cycles: int) -> Iterator[int]:
    """The last cycle, the first, then ever finer steps between, so that any beginning covers the run evenly."""
    yield from dict.fromkeys((cycles, 1))
    spans = [(1, cycles)]
    for low, high in spans:
        if high - low > 1:
            yield (middle := (low + high) // 2)
            spans += [(low, middle), (middle, high)]


def _describe_missing(games: list[tuple[int, int]], kept: set[tuple[int, int]]) -> str:
    if len(kept) == len(games):
        return ""
    shown = {cycle for cycle, _ in kept}
    missing = [key for key in games if key not in kept]
    parts = []
    if whole := sorted({cycle for cycle, _ in missing} - shown):
        parts.append(f"every game of cycles {_ranges(whole)}")
    for cycle, keys in groupby((key for key in missing if key[0] in shown), key=lambda key: key[0]):
        parts.append(f"games {_ranges(episode for _, episode in keys)} of cycle {cycle}")
    return f"To keep this page small, {len(missing):,} of {len(games):,} games are left out: {'; '.join(parts)}."


def _ranges(numbers: Iterable[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
