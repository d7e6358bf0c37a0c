"""A sample's reasoning and move, with the position as the model saw it and its origin."""

from dataclasses import dataclass
from typing import Literal

Origin = Literal["game", "opponent", "repair"]


@dataclass(frozen=True)
class Trace:
    id: str
    """The key of the sample it came from."""
    position: str
    move: str
    origin: Origin
    model: str
    cycle: int
    episode: int
    ply: int
    correct: bool
    game_score: float | None
    """The writer's score in the game, if this move was the one played."""
    is_summary: bool
    reasoning: str
    source_run: str | None = None
    """The run it was first written in, if not this one."""

    @property
    def content(self) -> tuple[str, str, str]:
        return self.position, self.move, self.reasoning

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """Lower is better: from a won game, then with reasoning, then found without the judge's help."""
        return self.game_score != 1, not self.reasoning, self.origin == "repair"
