"""What an opponent's preset may say."""

from typing import Literal, Self

from pydantic import Field, model_validator

from cotloop.settings.model import ModelSettings
from cotloop.settings.schema import VoteSettings
from cotloop.settings.section import Section


class Opponent(Section):
    """An opponent preset."""

    kind: Literal["random", "heuristic", "minimax", "engine", "model"]
    description: str = ""
    depth: int | None = Field(default=None, ge=1)
    elo: int | None = Field(default=None, ge=0)
    nodes: int | None = Field(default=None, ge=1, le=10**9)
    blunder_rate: float = Field(default=0, ge=0, le=1)
    prompt: str = "analysis"
    reasoning: bool = True
    model: ModelSettings | None = None
    vote: VoteSettings | None = None

    @model_validator(mode="after")
    def _check_options_apply(self) -> Self:
        if self.depth is not None and self.kind != "minimax":
            raise ValueError("depth is only for kind minimax")
        if (self.elo or self.nodes) and self.kind != "engine":
            raise ValueError("elo and nodes are only for kind engine")
        if self.blunder_rate and self.kind == "model":
            raise ValueError("blunder_rate is not for kind model")
        if self.model is not None and self.kind != "model":
            raise ValueError("model is only for kind model")
        return self
