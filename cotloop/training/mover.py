"""The policy as a player, for as long as its weights stay as they are."""

import asyncio
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from math import exp

import torch

from cotloop.bank import View
from cotloop.games import State
from cotloop.models.types import Reply, Row
from cotloop.players.base import Ballot, Decision, Key, Sample
from cotloop.prompting.reader import Reading
from cotloop.seeds import keyed_uniform
from cotloop.tasks import together, until_quiet
from cotloop.training.policy import Policy, Sampler


class Mover:
    """Samples each reply token by token."""

    def __init__(self, policy: Policy, temperature: float, sampler: Sampler | None = None) -> None:
        self._policy = policy
        self._temperature = temperature
        self._player = policy.player(temperature, sampler)

    async def decide(self, state: State, key: Key) -> Decision:
        return await self._player.decide(state, key)

    async def ballots(self, state: State, key: Key, count: int) -> list[Ballot]:
        view = self._player.view(state)
        prompt = self._player.prompt(view)
        return await together(self._player.sample(view, prompt, key.then(number)) for number in range(count))


@dataclass
class _Table:
    """The replies at one position."""

    state: State
    moves: Sequence[str]
    replies: Sequence[Reply]
    ready: asyncio.Future[None]
    bounds: Sequence[float] = ()
    """Their cumulative chances."""
    decisions: dict[int, Decision] = field(default_factory=dict)

    @cached_property
    def rows(self) -> list[Row]:
        return [reply.row for reply in self.replies if reply.row]


class TableMover(Mover):
    """Where the only replies are a few moves, weighs them all in one pass, and each position only once.

    It draws from the distribution that sampling would. An attempt that wanders for 300 steps then costs only its
    distinct positions.
    """

    def __init__(self, policy: Policy, temperature: float) -> None:
        super().__init__(policy, temperature)
        self._seed = policy.plan.settings.seed
        self._tables: dict[str, _Table] = {}
        self._waiting: list[_Table] = []

    async def decide(self, state: State, key: Key) -> Decision:
        return self._drawn(await self._table(state), key)

    async def ballots(self, state: State, key: Key, count: int) -> list[Ballot]:
        table = await self._table(state)
        return [self._drawn(table, key.then(number)).ballots[0] for number in range(count)]

    def _drawn(self, table: _Table, key: Key) -> Decision:
        place = bisect(table.bounds, keyed_uniform(self._seed, key.path, key.purpose) * table.bounds[-1])
        if place not in table.decisions:
            move = table.moves[place]
            reading = Reading("ok", move) if move in table.state.legal_moves else Reading("illegal", named=move)
            sample = Sample("", self._policy.plan.settings.model.name, table.replies[place], reading)
            table.decisions[place] = Decision(reading.answer, View(table.state), (Ballot(sample, reading.answer),))
        return table.decisions[place]

    async def _table(self, state: State) -> _Table:
        if (table := self._tables.get(state.key)) is None:
            ready, policy = asyncio.get_running_loop().create_future(), self._policy
            table = _Table(state, policy.prompter.choices(state), policy.replies(state), ready)
            self._tables[state.key] = table
            self._waiting.append(table)
            # The first to ask does the work for all who ask after it.
            if len(self._waiting) == 1:
                await until_quiet(self._waiting)
                tables, self._waiting = self._waiting, []
                self._weigh(tables)
        await table.ready
        return table

    @torch.no_grad()
    def _weigh(self, tables: Sequence[_Table]) -> None:
        for batch in self._policy.batches(tables, lambda table: table.rows):
            asked = [row for table in batch for row in table.rows]
            found = iter(self._policy.score(asked, self._temperature or 1.0).log_probs.tolist())
            for table in batch:
                picks = [list(islice(found, len(row.picks))) for row in table.rows]
                # Compared as lists, the highest is the reply that takes the likeliest token at each pick.
                best = picks.index(max(picks))
                chances = (exp(sum(each)) if self._temperature else place == best for place, each in enumerate(picks))
                table.bounds = list(accumulate(chances))
                if not table.ready.done():
                    table.ready.set_result(None)


def mover_for(policy: Policy, temperature: float, sampler: Sampler | None = None) -> Mover:
    settings = policy.plan.settings
    few_replies = settings.prompt.choices == "all" and settings.model.constrain and not settings.prompt.reasoning
    return TableMover(policy, temperature) if few_replies else Mover(policy, temperature, sampler)
