"""A run's settings, each with the description that `cotloop init` prints beside it."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cotloop.settings.model import ModelSettings
from cotloop.settings.predictions import RUN_MEASURES, Prediction
from cotloop.settings.section import Section
from cotloop.settings.training import TrainSettings

MOST_PROBE_SAMPLES = 200
MOST_SEEDS = 1000
DEFAULT_GAME = "tictactoe"
SPLIT = ("share", "split_seed", "max_positions")
"""The probe's settings that decide which positions it has."""


class PromptSettings(Section):
    """What the learner is asked."""

    template: str = "analysis"
    """A name from `cotloop list prompts`, or the path of a Jinja file."""
    reasoning: bool = True
    """Ask for an analysis before the move."""
    example_reasoning: bool = True
    """Show an example's reasoning as well as its move."""
    answer: Literal["move", "board"] = "move"
    """What a reply gives: its move, or in a puzzle the board after it."""
    choices: Literal["legal", "all"] = "legal"
    """What a local model is held to: the legal moves, or all that can be named, so that it can break the rules."""


class VoteSettings(Section):
    """How samples become a move. Sampling stops once the vote is decided."""

    rule: Literal["first-to-k", "majority-of-n"] = "first-to-k"
    """first-to-k or majority-of-n."""
    k: int = Field(default=2, ge=1, le=100)
    """Votes that win under first-to-k. 1 switches voting off."""
    n: int = Field(default=3, ge=1, le=200)
    """Most votes cast under majority-of-n."""
    attempts: int = Field(default=3, ge=1, le=20)
    """Tries each vote gets to name a legal move. With no legal vote, the game is forfeited."""


class BankSettings(Section):
    """Which traces are kept, and how an example is found."""

    examples: int = Field(default=1, ge=0, le=20)
    """Examples in each prompt. 0 switches the bank off."""
    keep: Literal["correct", "won", "both"] = "correct"
    """correct: the judge approves the move. won: it was played in a won game. both: it must pass both."""
    draws: bool = False
    """Count drawn games as won, for keep."""
    candidates: Literal["all", "played"] = "all"
    """all: every sample. played: one sample of the move that won the vote."""
    from_opponents: bool = False
    """Also take traces from model opponents that wrote reasoning."""
    memory: Literal["cumulative", "previous-cycle"] = "cumulative"
    """cumulative, or previous-cycle to start afresh after each cycle."""
    per_position: int = Field(default=3, ge=1)
    """Most traces kept for one position."""
    max_characters: int = Field(default=8000, ge=1)
    """Longer reasoning is not kept, since every later prompt would pay for it."""
    match: Literal["nearest", "exact", "features"] = "nearest"
    """nearest: the most alike. exact: this position only. features: a rougher likeness, if the game has one."""
    symmetry: bool = True
    """Match up to symmetry, turning the board to face the example."""
    prefer_legal: bool = True
    """Prefer an example whose move is legal in the position at hand."""
    start_from: str | None = Field(default=None, examples=["runs/earlier"])
    """A run whose bank this one starts with. Held-out positions stay barred."""


class RepairSettings(Section):
    """Ask again where no sample was correct, with the refuted moves ruled out."""

    enabled: bool = True
    """Applies only when bank.keep is correct."""
    rounds: int = Field(default=8, ge=1, le=100)
    """Most requests for one position in one cycle."""


class CriticSettings(Section):
    """A model checks each trace against the judge's motifs before it is kept."""

    enabled: bool = False
    """One request for each trace that would enter the bank."""
    template: str = "critic"
    """A name from `cotloop list prompts`, or the path of a Jinja file."""
    model: ModelSettings | None = Field(default=None, examples=["openai:gpt-6-luna"])
    """A model name, or a table like [model]. Unset: the learner's, which a table without a name also starts from."""


class ProbeSettings(Section):
    """Held-out positions, never banked, on which improvement is measured."""

    enabled: bool = True
    """Without the probe nothing is held out and there can be no verdict."""
    share: float = Field(default=0.2, gt=0, lt=1)
    """Small games: share of the decisive symmetry classes held out, openings excepted."""
    split_seed: int = 0
    """Chooses the classes. Tune on other splits and quote this one."""
    max_positions: int = Field(default=100, ge=1)
    """Most held-out classes that are measured."""
    every: int = Field(default=4, ge=0)
    """Cycles between interim looks. 0: only before and after."""
    samples: int = Field(default=1, ge=1, le=MOST_PROBE_SAMPLES)
    """Samples for each position, with and without the example, at an interim look."""
    final_samples: int = Field(default=4, ge=1, le=MOST_PROBE_SAMPLES)
    """The same before the first cycle, and after the last, where the verdict is made."""


class JudgeSettings(Section):
    """What grades the moves. A run keeps the judge that it started with."""

    kind: Literal["auto", "minimax"] = "auto"
    """auto: the game's solver or engine, if it is installed. minimax: a depth-limited search, which only estimates."""
    depth: int | None = Field(default=None, ge=1, le=12, examples=[4])
    """Minimax: plies to look ahead. Unset: what suits the game."""
    nodes: int = Field(default=100_000, ge=1, le=10**9)
    """Stockfish: nodes searched for each position."""
    tolerance: float = Field(default=0.1, ge=0, le=1)
    """An estimated verdict calls a move correct if it loses no more than this in winning chances."""
    stockfish: str | None = Field(default=None, examples=["/usr/games/stockfish"])
    """The program. Unset: stockfish on PATH."""


class RetrySettings(Section):
    """Hosted models: timeouts and backoff, in seconds."""

    timeout: float = Field(default=300, gt=0)
    """Longest an attempt may go without data. Waiting behind this run's other requests does not count."""
    deadline: float = Field(default=1800, gt=0)
    """Longest one request may take over all its attempts and waits; then the run stops, ready to resume."""
    first_wait: float = Field(default=0.5, ge=0)
    """The first backoff. It doubles, with jitter."""
    max_wait: float = Field(default=60, ge=0)
    """Cap on a backoff and on a server's Retry-After."""


class GuardSettings(Section):
    """Stop early when going on would waste money."""

    unusable: bool = True
    """Stop if nearly every early reply from a hosted model is unusable."""
    near_perfect: bool = True
    """Stop if the model scores 95% on the first probe with no example."""
    lost_log: bool = True
    """Refuse to resume a hosted run whose run.sqlite was copied without its write-ahead log."""


class Settings(Section):
    """One experiment."""

    recipe: Literal["default", "wins", "paper"] = "default"
    """The preset that the other settings start from: default, wins or paper."""
    game: str = DEFAULT_GAME
    """See `cotloop list games`."""
    opponents: tuple[str, ...] = Field(default=("random", "heuristic", "minimax"), min_length=1)
    """Names from `cotloop list opponents`, or paths of TOML presets."""
    cycles: int = Field(default=12, ge=1, le=100_000)
    """Cycles in all."""
    requests: int | None = Field(default=None, ge=1, examples=[2000])
    """End sooner, with the cycle that brings the requests to this many. The probe's are not counted."""
    games: int = Field(default=8, ge=1, le=10_000)
    """Games against each opponent in each cycle, with seats alternating; or attempts at each variant of a puzzle."""
    seed: int = 0
    """Decides the opponents' choices and a local model's samples."""
    predict: tuple[str, ...] = ()
    """What you expect, such as "probe>60%". It is fixed at the start, and the report sets it beside the result."""
    concurrency: int = Field(default=32, ge=1, le=1000)
    """Most hosted requests in flight."""
    budget: float = Field(default=5.0, ge=0)
    """Hard cap in dollars on priced models, across resumes."""
    max_total_tokens: int | None = Field(default=None, ge=1, examples=[2_000_000])
    """Hard cap on hosted tokens, input and output, across resumes."""
    model: ModelSettings = ModelSettings()
    prompt: PromptSettings = PromptSettings()
    vote: VoteSettings = VoteSettings()
    bank: BankSettings = BankSettings()
    repair: RepairSettings = RepairSettings()
    critic: CriticSettings = CriticSettings()
    probe: ProbeSettings = ProbeSettings()
    judge: JudgeSettings = JudgeSettings()
    retry: RetrySettings = RetrySettings()
    guards: GuardSettings = GuardSettings()
    train: TrainSettings = TrainSettings()

    @model_validator(mode="before")
    @classmethod
    def _start_the_critic_from_the_learner(cls, given: Any) -> Any:
        match given:
            case {"model": dict(learner), "critic": {"model": dict(own)} as critic} if "name" not in own:
                return {**given, "critic": {**critic, "model": learner | own}}
        return given

    @field_validator("opponents", "predict", mode="before")
    @classmethod
    def _accept_one_name(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("predict")
    @classmethod
    def _check_predictions(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        for text in given:
            Prediction.read(text, RUN_MEASURES)
        return given

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        if self.train.stages and not self.model.is_local:
            raise ValueError(
                f"Only a local: model can be trained, not {self.model.name}. "
                "To train one on a hosted run's traces, use: cotloop train sft --from RUN"
            )
        if self.train.stages and self.model.random_weights is not None and self.train.weights == "lora":
            raise ValueError("An adapter cannot be saved without the random weights beneath it. Set train.weights=all")
        if self.train.alone and self.requests:
            raise ValueError("A training run ends with its stages, not at a number of requests")
        if self.train.alone and self.cycles != len(self.train.stages):
            raise ValueError(
                "A training run has one cycle for each stage. To train further, name its folder: --model local:FOLDER"
            )
        return self

    @model_validator(mode="after")
    def _check_board_answers(self) -> Self:
        asks_for_a_move = self.prompt.template in ("analysis", "brief", "checklist")
        if self.prompt.answer == "board" and (self.bank.examples or self.prompt.choices == "all" or asks_for_a_move):
            raise ValueError(
                "prompt.answer=board needs bank.examples=0, prompt.choices=legal, and a template that asks for no "
                "move, such as prompt.template=board"
            )
        return self

    @property
    def repairs(self) -> bool:
        return self.repair.enabled and self.bank.keep == "correct"

    @property
    def critic_model(self) -> ModelSettings:
        return self.critic.model or self.model

    def probe_samples(self, cycle: int) -> int:
        """Samples for each position in the look after `cycle`; 0 if there is no look."""
        if not self.probe.enabled:
            return 0
        if cycle in (0, self.cycles):
            return self.probe.final_samples
        return self.probe.samples if self.probe.every and cycle % self.probe.every == 0 else 0
