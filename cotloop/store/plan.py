"""Settings resolved once, when a run starts, so that editing a file later cannot change the run."""

from functools import cached_property
from pathlib import PurePath

from pydantic import BaseModel, ConfigDict, Field

from cotloop.errors import BadInput
from cotloop.games import Game, GameSpec, State, load_game
from cotloop.games.catalogue import reload_game
from cotloop.judge import Judge, judge_for
from cotloop.prompting.templates import CriticPrompter, MovePrompter
from cotloop.settings import ModelSettings, Opponent, PromptSettings, Settings, VoteSettings
from cotloop.settings.card import Schooling


def get_opponent_label(name: str) -> str:
    return PurePath(name).stem if name.endswith(".toml") else name


class GameFacts(BaseModel):
    """What a report needs to know of a game, so that it never has to load one."""

    rules: str
    checklist: str
    seats: tuple[str, ...]
    motifs: tuple[str, ...]
    variants: tuple[str, ...]

    @classmethod
    def of(cls, game: Game) -> "GameFacts":
        names = {"seats": game.seats, "motifs": tuple(game.motif_meanings), "variants": tuple(game.variants)}
        return cls(rules=game.rules, checklist=game.checklist, **names)

    @property
    def is_puzzle(self) -> bool:
        return len(self.seats) == 1


class SourceRun(BaseModel):
    """The run that a training run learns from."""

    name: str
    model: str
    accuracy: float | None
    """With its bank, if it was measured on the same probe."""


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    settings: Settings
    planned_cycles: int
    """As first planned; `resume` may change `settings.cycles`."""
    opponents: dict[str, Opponent]
    templates: dict[str, str]
    held_out: tuple[str, ...]
    """Positions whose units are barred from the bank and from training. The probe measures the first of them."""
    judge_name: str = Field(validation_alias="judge", serialization_alias="judge")
    exact: bool = True
    stored_facts: GameFacts | None = None
    versions: dict[str, str]
    schooling: tuple[Schooling, ...] = ()
    """The training that the learner has had before this run."""
    source: SourceRun | None = None
    inputs: dict[str, str] = {}
    """The fingerprint of each input that the run does not hold a copy of, such as game code and local models."""
    earlier_urls: dict[str, list[str]] = {}
    """For each `base_url` setting that `resume` changed, the addresses that had answered before."""

    @property
    def game(self) -> Game:
        """This may run the user's code, so nothing that only reads a run may ask for it, or for the judge."""
        return load_game(self.settings.game)

    @cached_property
    def judge(self) -> Judge:
        return judge_for(self.game, self.settings.judge, self.judge_name)

    @property
    def facts(self) -> GameFacts:
        if self.stored_facts is None and not GameSpec.read(self.settings.game).is_built_in:
            raise BadInput("The run's database is damaged: it does not describe its game.")
        return self.stored_facts or GameFacts.of(self.game)

    @property
    def matchups(self) -> list[str]:
        """The opponents, or a puzzle's variants."""
        return list(self.facts.variants if self.facts.is_puzzle else self.opponents)

    @cached_property
    def barred(self) -> frozenset[str]:
        return frozenset(self.game.position(key).unit() for key in self.held_out)

    def bars(self, state: State) -> bool:
        return bool(self.held_out) and state.unit() in self.barred

    @property
    def probe_positions(self) -> tuple[str, ...]:
        return self.held_out[: self.settings.probe.max_positions]

    def model_of(self, opponent: Opponent) -> ModelSettings:
        return opponent.model or self.settings.model

    def vote_of(self, opponent: Opponent) -> VoteSettings:
        return opponent.vote or VoteSettings(k=1, attempts=self.settings.vote.attempts)

    def check_same_rules(self, game: str, where: object) -> None:
        if self.facts.rules != reload_game(game).rules:
            raise BadInput(f"The bank in {where} is for {self.settings.game}, not {game}.")

    def models(self) -> list[ModelSettings]:
        """Each distinct model that the run will ask."""
        critics = [self.settings.critic_model] if self.settings.critic.enabled else []
        return list(dict.fromkeys([self.settings.model, *map(self.model_of, self.opponents.values()), *critics]))

    def prompter(self, opponent: Opponent | None = None) -> MovePrompter:
        """The learner's, or a model opponent's."""
        prompt = self.settings.prompt
        if opponent is not None:
            prompt = PromptSettings(template=opponent.prompt, reasoning=opponent.reasoning)
        return MovePrompter(self.game, prompt, self.templates[prompt.template])

    def critic_prompter(self) -> CriticPrompter:
        name = self.settings.critic.template
        return CriticPrompter(self.game, name, self.templates[name])
