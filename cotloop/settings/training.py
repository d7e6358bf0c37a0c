"""The settings of weight updates, with the descriptions that `cotloop init` prints."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cotloop.settings.model import check_server_url
from cotloop.settings.section import Section

Stage = Literal["sft", "dpo", "grpo", "ppo"]
ALL_WEIGHTS_RATE = 1 / 40


class SftSettings(Section):
    """Supervised fine-tuning."""

    batch: int = Field(default=12, ge=1, le=100_000)
    """Traces, or the teacher's positions, in one step."""
    learning_rate: float = Field(default=2e-3, gt=0)
    """The peak, for an adapter."""
    reasoning: Literal["own", "all", "none"] = "own"
    """Whose reasoning is trained on. own: all but that of repaired traces. Every trace gives its move."""


class DpoSettings(Section):
    """Direct preference optimisation."""

    batch: int = Field(default=12, ge=1, le=100_000)
    """Pairs in one step, from a run or the teacher. The model's own pairs come from train.rl.batch games."""
    learning_rate: float = Field(default=4e-4, gt=0)
    """The peak, for an adapter."""
    beta: float = Field(default=0.1, gt=0)
    """Scales the difference in log-probability."""
    nll: float = Field(default=1.0, ge=0)
    """Weight of the better answer's mean negative log-likelihood. Without it both answers tend to sink."""
    pool: int = Field(default=0, ge=0, le=1_000_000)
    """Take the model's own pairs from this many games, played as the stage begins. 0: from fresh games at each step."""
    margin: float = Field(default=0.0, ge=0)
    """The model's own pairs differ by more than this in reward."""


class RlSettings(Section):
    """GRPO and PPO, and the games from which DPO takes the model's own pairs."""

    batch: int = Field(default=24, ge=1, le=100_000)
    """Games in one step, rounded up to whole groups of episodes."""
    groups: Literal["position", "episode"] = "position"
    """position: several samples at each turn of a game. episode: several whole games from one start."""
    group: int = Field(default=16, ge=2, le=1000)
    """Samples or episodes in a group."""
    replay: float = Field(default=0.5, ge=0, lt=1)
    """GRPO at a position: the largest fraction of a batch that revisits uncertain positions. 0 turns that off."""
    random_starts: float = Field(default=0.85, ge=0, le=1)
    """Share of games begun at a random position. With groups at a position, only their first turn is played."""
    exploration: float = Field(default=0.35, ge=0)
    """GRPO at a position: a legal move gains this times minus the log of its share of the group."""
    entropy: float = Field(default=0.0, ge=0)
    """Weight of a bonus for the entropy of each pick. With it, GRPO learns from tied groups too."""
    curriculum: float = Field(default=0.0, ge=0, le=1)
    """A puzzle's sizes join one by one, as they are listed, until this share of the stage is done."""
    temperature: float = Field(default=1.0, gt=0, le=10)
    """For sampling, and for the log-probabilities of what was sampled."""
    learning_rate: float = Field(default=6e-4, gt=0)
    """The peak, for an adapter."""
    passes: int = Field(default=1, ge=1, le=100)
    """Updates on each batch. Clipping acts from the second."""
    clip: float = Field(default=0.2, gt=0)
    """How far a probability may move from the sampled one, as a share of it, and still be pushed."""
    kl: float = Field(default=0.0, ge=0)
    """Weight of the divergence from the policy that the stage started with."""
    standardise: bool = False
    """GRPO: divide advantages by the group's spread, which makes a slip weigh as much as a blunder."""
    servers: tuple[str, ...] = ()
    """vLLM servers that sample the rollouts, such as http://127.0.0.1:8000/v1. Empty: this process samples them."""
    staleness: int = Field(default=0, ge=0, le=1)
    """With servers: 1 samples the next step while this one trains, from an adapter that is then one step old."""
    max_importance_weight: float = Field(default=2.0, gt=1)
    """With servers: the cap on a token's probability under the trainer divided by its probability under the server."""
    discount: float = Field(default=0.99, gt=0, le=1)
    """PPO: for each turn of the learner."""
    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    """PPO: 0 trusts the value head, 1 the rewards that followed."""
    value_weight: float = Field(default=0.5, ge=0)
    """PPO: weight of the value head's squared error."""

    @field_validator("servers", mode="before")
    @classmethod
    def _split_servers(cls, given: Any) -> Any:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("servers")
    @classmethod
    def _check_servers(cls, urls: tuple[str, ...]) -> tuple[str, ...]:
        for url in urls:
            check_server_url("each server", url)
        return tuple(dict.fromkeys(url.rstrip("/").removesuffix("/v1") + "/v1" for url in urls))


class RewardSettings(Section):
    """The weight of each part of a move's reward."""

    judge: float = 1.0
    """1 for a correct move. Groups of episodes leave it out, and go by the rest."""
    outcome: float = 1.0
    """At the end: 1 for a win or a solved puzzle, and -1 for a lost game."""
    playouts: int = Field(default=0, ge=0, le=1000)
    """Groups at a position: take a move's outcome as its mean over this many games played on by scripts."""
    step: float = 0.0
    """-1 for each legal move."""
    illegal: float = 1.0
    """-1 for a reply without a legal move."""
    potential: float = 0.0
    """Shaping: the change in the judge's value of the position."""
    length: float = 0.0
    """At the end of a won or solved game, -1 for each turn that it took."""
    proxy: float = 0.0
    """How near the goal the position looks after the move, from 0 to 1. It is easy to game."""
    custom: tuple[str, ...] = ()
    """Parts of your own, each as FILE.py:FUNCTION."""


class TrainSettings(Section):
    """Weight updates, on a local model."""

    stages: tuple[Stage, ...] = ()
    """Any of sft, dpo, grpo and ppo, in order. Empty: no training."""
    every: int = Field(default=4, ge=0)
    """Cycles between updates. 0 runs the stages once with no loop around them, as `cotloop train` does."""
    source: str | None = Field(default=None, examples=["runs/earlier"])
    """A run whose traces sft and dpo learn from."""
    teacher: Literal["judge", "demonstrator"] | None = Field(default=None, examples=["judge"])
    """judge: sft and dpo learn from answers that the solver writes. demonstrator: sft copies the game's own."""
    data: str | None = Field(default=None, examples=["examples.jsonl"])
    """A file that sft learns from: JSON Lines, each with a position and a move."""
    minutes: float | None = Field(default=None, gt=0, examples=[8.0])
    """Time for all the stages of one update. A stage that ends early leaves its share to the rest."""
    steps: int | None = Field(default=None, ge=1, examples=[300])
    """Most steps in each stage. With minutes unset too: 300, or 20 inside the loop."""
    turns: int | None = Field(default=None, ge=1, examples=[100_000])
    """A stage of RL ends with the step that brings the learner's turns to this many."""
    epochs: int = Field(default=2, ge=1)
    """Most passes over a run's traces, a file or a pool."""
    schedule: Literal["trapezoid", "constant", "one-cycle"] = "trapezoid"
    """trapezoid: the rate rises over ten steps, and falls over the second half. one-cycle: it peaks after 5%."""
    weight_decay: float = Field(default=0.0, ge=0)
    """For what adamw steps."""
    watch: str | None = Field(default=None, examples=["hanoi:n=3..4,goal=0..2"])
    """Variants of the puzzle to attempt greedily as training goes on. Each gets a curve."""
    watch_every: int = Field(default=20, ge=1)
    """Steps between those attempts."""
    weights: Literal["lora", "all"] = "lora"
    """lora, or all to train every weight, at a fortieth of each learning rate."""
    optimiser: Literal["muon", "adamw"] = "muon"
    """For an adapter, which muon trains in fewer steps. All the weights are trained by adamw."""
    rank: int = Field(default=16, ge=1, le=1024)
    """Of a new adapter, which covers the text model's linear layers."""
    format_weight: float = Field(default=2.0, ge=0)
    """For sampled replies: weight of the loss that teaches the model to give a legal move without model.constrain."""
    max_gradient_norm: float = Field(default=1.0, gt=0)
    """A longer gradient is scaled down to this."""
    micro_tokens: int = Field(default=1536, ge=1)
    """Tokens in one backward pass, a shared prefix counted once. Halved whenever a GPU's memory runs out."""
    checkpointing: bool = False
    """Compute each layer again in the backward pass, to save memory."""
    tracker: Literal["tensorboard", "wandb"] | None = Field(default=None, examples=["tensorboard"])
    """Also log each step there."""
    sft: SftSettings = SftSettings()
    dpo: DpoSettings = DpoSettings()
    rl: RlSettings = RlSettings()
    reward: RewardSettings = RewardSettings()

    @property
    def alone(self) -> bool:
        """Whether the stages are the whole run."""
        return bool(self.stages) and not self.every

    def teachers(self, writers: Iterable[str]) -> list[str]:
        """Whose answers are learnt, given the models that wrote the run's traces."""
        if self.teacher:
            return [self.teacher]
        if self.data:
            return [PurePath(self.data).name]
        return sorted(set(writers)) if self.source or "sft" in self.stages else []

    @field_validator("stages", mode="before")
    @classmethod
    def split_stages(cls, given: Any) -> Any:
        return given.lower().replace(",", " ").split() if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_material(self) -> Self:
        if len(list(filter(None, (self.source, self.teacher, self.data)))) > 1:
            raise ValueError("give only one of --from, --teacher and train.data")
        if self.rl.servers and self.weights != "lora":
            raise ValueError("train.rl.servers needs train.weights=lora, since a server loads only adapters as it runs")
        if self.data and "sft" not in self.stages:
            raise ValueError("only sft learns from train.data")
        if (self.source or self.teacher) and not {"sft", "dpo"} & set(self.stages):
            raise ValueError("only sft and dpo learn from --from or --teacher; put sft first, as in sft,grpo")
        if self.teacher == "demonstrator" and "dpo" in self.stages:
            raise ValueError("a demonstrator gives no pairs; run dpo afterwards, on the model that sft makes")
        if self.source and not self.alone:
            raise ValueError("inside the loop, training uses the run's own bank; --bank starts that from another run")
        if self.alone and "sft" in self.stages and not (self.source or self.teacher or self.data):
            raise ValueError("sft needs something to learn from; give --from RUN or --teacher judge")
        return self
