"""Finding the nearest among many traces, by the number of bits in which their features differ."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cotloop.games import State

WORD_BYTES = 8
ILLEGAL_MOVE_DISTANCE = 2**15


class Index:
    def __init__(self, features: Sequence[int], moves: Sequence[str] | None) -> None:
        """With `moves`, a trace whose move is not legal is further than any whose move is."""
        self._width = max(each.bit_length() for each in features) // 64 + 1
        # A row for each word, so that each pass reads memory straight through.
        self._words = np.ascontiguousarray(self._as_words(features).T)
        self._moves, self._move_of_trace = np.unique(moves or [], return_inverse=True)

    def distances(self, features: int, state: State) -> NDArray[np.uint16]:
        beyond, within = divmod(features, 1 << 64 * self._width)
        total = np.full(self._words.shape[1], beyond.bit_count(), np.uint16)
        for words, word in zip(self._words, self._as_words([within])[0], strict=True):
            total += np.bitwise_count(words ^ word)
        legal = set(state.legal_moves)
        if any(illegal := [move not in legal for move in self._moves.tolist()]):
            total += (np.array(illegal, np.uint16) * ILLEGAL_MOVE_DISTANCE).take(self._move_of_trace)
        return total

    @staticmethod
    def nearest(distances: NDArray[np.uint16], count: int) -> list[int]:
        """Among equals, the earlier."""
        remaining, found = distances.copy(), []
        for _ in range(min(count, len(distances))):
            found.append(int(remaining.argmin()))
            remaining[found[-1]] = np.iinfo(np.uint16).max
        return found

    def _as_words(self, features: Sequence[int]) -> NDArray[np.uint64]:
        packed = b"".join(each.to_bytes(WORD_BYTES * self._width, "little") for each in features)
        return np.frombuffer(packed, np.uint64).reshape(len(features), self._width)
