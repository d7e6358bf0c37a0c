"""When a vote is decided, and who wins it."""

from collections import Counter
from collections.abc import Sequence

from cotloop.settings import VoteSettings


def votes_needed(votes: Sequence[str], settings: VoteSettings) -> int:
    """The fewest further votes that could decide it, so that none is bought in vain. 0 once decided."""
    first, second, *_ = [*sorted(Counter(votes).values(), reverse=True), 0, 0]
    if settings.rule == "first-to-k":
        return max(0, settings.k - first)
    left = settings.n - len(votes)
    return max(0, min(left, (second + left - first) // 2 + 1))


def winner(votes: Sequence[str]) -> str | None:
    """The move with most votes; in a tie, the one voted for first."""
    return Counter(votes).most_common(1)[0][0] if votes else None
