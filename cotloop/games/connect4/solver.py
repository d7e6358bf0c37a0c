"""Exact verdicts from bitbully, which holds Python's lock while it searches and so gets a process of its own."""

import json
import subprocess
import sys
from contextlib import suppress

from cotloop.errors import CotloopError
from cotloop.games.connect4.board import EMPTY, MARKS, NAMES
from cotloop.games.state import State
from cotloop.games.verdict import Solver, Verdict, exact_verdict, highest

# It ends when its input does, so it cannot outlive a run that is killed.
_WORKER = """
import json, sys
from bitbully import BitBully, Board
solver = BitBully(opening_book="12-ply-dist")
for line in sys.stdin:
    print(json.dumps(solver.score_all_moves(Board.from_array(json.loads(line)))), flush=True)
"""


class BitBully(Solver):
    name = "bitbully/1"

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def verdict(self, state: State) -> Verdict:
        rows = state.key.split("/")[::-1]
        answer = self._ask([[(EMPTY, *MARKS).index(mark) for mark in column] for column in zip(*rows, strict=True)])
        # A score's sign is the value, and its size says how soon the game ends.
        scores = {move: answer[str(NAMES.index(move))] for move in state.legal_moves}
        return exact_verdict({move: (score > 0) - (score < 0) for move, score in scores.items()}, highest(scores))

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()

    def _ask(self, columns: list[list[int]]) -> dict[str, int]:
        # In a session of its own, so that Ctrl-C reaches only cotloop, which then ends it.
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )
        try:
            print(json.dumps(columns), file=self._process.stdin, flush=True)
            assert self._process.stdout
            return dict(json.loads(self._process.stdout.readline()))
        except (OSError, ValueError) as error:
            self.close()
            raise CotloopError("The Connect Four solver stopped. Check that `import bitbully` works.") from error
