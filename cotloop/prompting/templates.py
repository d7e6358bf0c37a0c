"""Prompts from sandboxed Jinja templates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from cotloop.errors import BadInput
from cotloop.games import Game, State
from cotloop.models.types import Answer, Prompt
from cotloop.settings import PromptSettings

if TYPE_CHECKING:
    from jinja2 import Template

MOVE_LABEL, BOARD_LABEL = "Move:", "Next:"
VERDICT_LABEL = "Verdict:"
# A lone surrogate, which stored text never holds, so no example can forge it.
_CACHE_BREAK = "\ud800"


@dataclass(frozen=True)
class Example:
    position: str
    reasoning: str
    move: str
    swapped_sides: str = ""
    """Such as "X and O", if the other side is to move in the example."""

    @property
    def answer(self) -> str:
        return answer_text(self.reasoning, self.move)


def answer_text(reasoning: str, move: str) -> str:
    return f"{reasoning}\n{MOVE_LABEL} {move}".lstrip()


@lru_cache(64)
def _compile(source: str) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    sandbox = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return sandbox.from_string(source)


def _render(name: str, source: str, **variables: Any) -> Prompt:
    try:
        text = _compile(source).render(cache_break=_CACHE_BREAK, **variables)
    except Exception as error:  # A template is the user's code, and can fail in any way.
        raise BadInput(f"The prompt template '{name}' failed: {error}. It may use: {', '.join(variables)}.") from error
    stable, _, changing = text.strip().rpartition(_CACHE_BREAK)
    return Prompt(stable.replace(_CACHE_BREAK, ""), changing)


@dataclass(frozen=True)
class MovePrompter:
    game: Game
    settings: PromptSettings
    source: str

    @property
    def label(self) -> str:
        return BOARD_LABEL if self.settings.answer == "board" else MOVE_LABEL

    def spelled(self, state: State, move: str) -> str:
        """What follows the label in a reply that makes this move."""
        return state.play(move).board_text() if self.settings.answer == "board" else state.label(move)

    def choices(self, state: State) -> Sequence[str]:
        return state.nameable_moves() if self.settings.choices == "all" else state.legal_moves

    def answer(self, state: State, choices: Sequence[str] | None = None) -> Answer:
        spellings = tuple(self.spelled(state, move) for move in choices or self.choices(state))
        return Answer(self.label, spellings, self.settings.reasoning)

    def prompt(self, state: State, examples: Sequence[Example] = (), choices: Sequence[str] | None = None) -> Prompt:
        if not self.settings.example_reasoning:
            examples = [replace(example, reasoning="") for example in examples]
        return _render(
            self.settings.template,
            self.source,
            rules=self.game.rules,
            checklist=self.game.checklist,
            examples=examples,
            position=state.describe(),
            diagram=state.diagram(),
            symbols=state.bare_text(),
            board=state.board_text(),
            goal=state.goal_text(),
            legal_moves=[state.label(move) for move in (state.legal_moves if choices is None else choices)],
            reasoning=self.settings.reasoning,
        )


@dataclass(frozen=True)
class CriticPrompter:
    game: Game
    name: str
    source: str

    def prompt(self, state: State, analysis: str, move: str) -> Prompt:
        motifs = state.motifs().items()
        facts = [f"{self.game.motif_meanings[name]} {', '.join(map(state.label, moves))}." for name, moves in motifs]
        return _render(
            self.name,
            self.source,
            rules=self.game.rules,
            position=state.describe(),
            diagram=state.diagram(),
            facts=facts,
            analysis=analysis,
            move=state.label(move),
            without_motifs=self.game.without_motifs,
        )
