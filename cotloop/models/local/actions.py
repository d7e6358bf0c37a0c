"""A small transformer that reads a position character by character, and picks an action instead of writing text."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from cotloop.errors import BadInput
from cotloop.files import read_text, write_text
from cotloop.models.local.scores import BARRED, Scores
from cotloop.models.types import ACTIONS, Pick, Reply, Request, Row, Usage
from cotloop.settings import ModelSettings

WEIGHTS = "model.safetensors"
EMBEDDING_SPREAD = 0.1


class Shape(BaseModel):
    alphabet: str
    length: int = Field(ge=1, le=1024)
    actions: tuple[str, ...]
    layers: int = Field(default=3, ge=1, le=24)
    heads: int = 4
    width: int = Field(default=48, ge=1, le=1024)


class _Layer(nn.Module):
    """Pre-norm and unmasked."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, self._heads = shape.width, shape.heads
        self.before, self.between = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key_value, self.out = (nn.Linear(width, times * width) for times in (1, 2, 1))
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(inplace=True), nn.Linear(2 * width, width))

    def forward(self, states: Tensor, kept: int) -> Tensor:
        """Gives the first `kept` positions."""
        normed = self.before(states)
        queries = self.query(normed[:, :kept]).unflatten(-1, (self._heads, -1)).transpose(1, 2)
        keys, values = self.key_value(normed).unflatten(-1, (2, self._heads, -1)).permute(2, 0, 3, 1, 4)
        # At this size the fused kernel is a fifth slower.
        mixed = ((queries * queries.shape[-1] ** -0.5) @ keys.mT).softmax(-1) @ values
        states = states[:, :kept] + self.out(mixed.transpose(1, 2).flatten(2))
        output: Tensor = states + self.feed(self.between(states))
        return output


class ActionNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.symbols = nn.Embedding(len(shape.alphabet), shape.width)
        self.places = nn.Embedding(shape.length, shape.width)
        for table in (self.symbols, self.places):
            nn.init.normal_(table.weight, std=EMBEDDING_SPREAD)
        self.layers = nn.ModuleList(_Layer(shape) for _ in range(shape.layers))
        self.norm, self.head = nn.LayerNorm(shape.width), nn.Linear(shape.width, len(shape.actions))

    @classmethod
    def drawn(cls, shape: Shape, seed: int) -> "ActionNetwork":
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls(shape)

    @classmethod
    def load(cls, folder: Path) -> "ActionNetwork":
        try:
            network = cls.drawn(Shape.model_validate_json(read_text(folder / ACTIONS)), 0)
            network.load_state_dict(load_file(folder / WEIGHTS))
        except (ValidationError, SafetensorError, RuntimeError, OSError) as error:
            raise BadInput(f"The action network in {folder} is damaged: {str(error).splitlines()[0]}") from error
        return network

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / WEIGHTS)
        write_text(folder / ACTIONS, self.shape.model_dump_json(indent=1))

    def forward(self, tokens: Tensor) -> Tensor:
        """The state at the leading symbol, which is all that the last layer needs to compute."""
        states = self.symbols(tokens) + self.places.weight
        for layer in self.layers:
            states = layer(states, 1 if layer is self.layers[-1] else self.shape.length)
        leading: Tensor = self.norm(states[:, 0])
        return leading

    def score(self, rows: Sequence[Row], temperature: float) -> Scores:
        """Each row has one pick, and each distinct position is computed once."""
        distinct = {tokens: place for place, tokens in enumerate(dict.fromkeys(row.tokens for row in rows))}
        device, everything = self.head.weight.device, range(len(self.shape.actions))
        tokens = torch.frombuffer(bytearray().join(map(bytes, distinct)), dtype=torch.uint8).view(len(distinct), -1)
        places, picked = torch.tensor([(distinct[row.tokens], row.picks[0].token) for row in rows], device=device).T
        states = self(tokens.to(device, torch.long))[places]
        logits = self.head(states) / temperature
        if any(row.picks[0].allowed for row in rows):
            barred = [[action not in (row.picks[0].allowed or everything) for action in everything] for row in rows]
            logits = logits.masked_fill(torch.tensor(barred, device=device), BARRED)
        log_probs = logits.log_softmax(-1)
        entropy = -torch.linalg.vecdot(log_probs.exp(), log_probs).detach()
        return Scores(log_probs.gather(1, picked[:, None])[:, 0], entropy, states)


class ActionModel:
    """The network behind the interface of every other model: its prompt is its input, and its reply one line."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self.network = ActionNetwork.load(Path(settings.model_id))
        self._numbers = {symbol: number for number, symbol in enumerate(self.network.shape.alphabet)}

    def replies(self, request: Request) -> list[Reply]:
        """One for each of the choices."""
        shape, text, answer = self.network.shape, request.prompt.text, request.answer
        if len(text) != shape.length or not self._numbers.keys() >= set(text) or set(answer.choices) - {*shape.actions}:
            raise BadInput(
                f"{self._settings.name} reads {shape.length} symbols from '{shape.alphabet}' and picks among "
                f"{', '.join(shape.actions)}. It needs the game that it was made for, and prompt.template=bare."
            )
        tokens, offered = tuple(map(self._numbers.__getitem__, text)), tuple(map(shape.actions.index, answer.choices))
        allowed, usage = offered if len(offered) < len(shape.actions) else None, Usage(shape.length, 1)
        rows = [Row(tokens, shape.length, (Pick(shape.length, action, allowed),)) for action in offered]
        return [
            Reply(f"{answer.label} {choice}", usage=usage, cost_usd=0.0, row=row)
            for choice, row in zip(answer.choices, rows, strict=True)
        ]

    async def sample(self, request: Request, temperature: float | None = None) -> Reply:
        temperature = self._settings.local_temperature if temperature is None else temperature
        replies = self.replies(request)
        with torch.no_grad():
            scores = self.network.score([reply.row for reply in replies if reply.row], temperature or 1)
        chances = scores.log_probs.exp()
        if not temperature:
            return replies[int(chances.argmax())]
        return Random(request.seed).choices(replies, chances.tolist())[0]

    async def close(self) -> None:
        """It holds nothing open."""
