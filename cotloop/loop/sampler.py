"""Every sample passes through here: replayed if it is stored, and otherwise stored before it is used."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from cotloop.errors import CotloopError
from cotloop.games import State
from cotloop.loop.guards import Probation
from cotloop.loop.observer import Observer
from cotloop.models import open_model
from cotloop.models.budget import Budget
from cotloop.models.traffic import Traffic
from cotloop.models.types import Model, Request
from cotloop.players.base import Ask, Decision, Key, Player, Question, Sample
from cotloop.seeds import keyed_seed
from cotloop.settings import ModelSettings, Settings
from cotloop.store.database import Database
from cotloop.store.plan import Plan
from cotloop.text import counted, encodable

OpenModel = Callable[[ModelSettings, Settings, Traffic], Model]
GRACE_SECONDS = 20


@dataclass(frozen=True)
class _Replaying:
    player: Player
    database: Database

    async def decide(self, state: State, key: Key) -> Decision:
        if (move := self.database.engine_move(str(key))) in state.legal_moves:
            return Decision(move)
        decision = await self.player.decide(state, key)
        assert decision.move is not None
        self.database.add_engine_move(str(key), decision.move)
        return decision


class Sampler:
    _database: Database

    def __init__(self, plan: Plan, observer: Observer, opener: OpenModel = open_model) -> None:
        """Opens the models, so that a missing key or checkpoint is met before any folder is made."""
        self._settings = plan.settings
        self._observer = observer
        self._traffic = Traffic(plan.settings.concurrency, observer.note, plan.models())
        self._models = {model: opener(model, plan.settings, self._traffic) for model in plan.models()}
        self._probations: dict[ModelSettings, Probation] = {}
        self._purchases: set[asyncio.Task[Sample]] = set()

    def record_in(self, database: Database) -> None:
        self._database = database
        self._traffic.budget = Budget(self._settings.budget, self._settings.max_total_tokens, database)
        if self._settings.guards.unusable:
            proven = database.cycles_done() > 0
            self._probations = {model: Probation(model, proven=proven) for model in self._models if not model.is_local}

    def asker(self, model: ModelSettings) -> Ask:
        return partial(self._ask, model.name, self._models[model], self._probations.get(model))

    def replaying(self, player: Player) -> Player:
        """For a player that might choose otherwise if it were asked again."""
        return _Replaying(player, self._database)

    async def close(self) -> None:
        """Send nothing more, but keep the replies that are already paid for."""
        self._traffic.halt(CotloopError("The run is stopping."))
        paid = self._purchases & self._traffic.on_the_wire
        try:
            for purchase in self._purchases - paid:
                purchase.cancel()
            if paid and (slow := (await asyncio.wait(paid, timeout=1))[1]):
                self._observer.note(
                    f"Waiting up to {GRACE_SECONDS} s for {counted(len(slow), 'reply')} already paid for. "
                    "Ctrl-C leaves at once."
                )
                await asyncio.wait(slow, timeout=GRACE_SECONDS)
        finally:
            for purchase in self._purchases:
                purchase.cancel()
            await asyncio.gather(*self._purchases, return_exceptions=True)
            for model in self._models.values():
                await model.close()

    async def _ask(self, name: str, model: Model, probation: Probation | None, question: Question) -> Sample:
        key = str(question.key)
        if (reply := self._database.stored_reply(key, question.position)) is not None:
            return self._watched(question, Sample(key, name, reply, question.read(reply)), probation)
        # A task of its own, so that stopping the games does not throw away a reply on its way.
        purchase = asyncio.create_task(self._buy(name, model, probation, question))
        self._purchases.add(purchase)
        purchase.add_done_callback(self._forget)
        await asyncio.wait([purchase])
        return purchase.result()

    def _forget(self, purchase: asyncio.Task[Sample]) -> None:
        self._purchases.discard(purchase)
        if not purchase.cancelled():
            purchase.exception()  # Marks it as seen: when a run stops, only the first failure is raised.

    async def _buy(self, name: str, model: Model, probation: Probation | None, question: Question) -> Sample:
        key = str(question.key)
        async with probation.admission() if probation else nullcontext():
            reply = await model.sample(Request(question.prompt, question.answer, keyed_seed(self._settings.seed, key)))
            refusal = reply.refusal and encodable(reply.refusal)
            reply = replace(reply, text=encodable(reply.text), thinking=encodable(reply.thinking), refusal=refusal)
            sample = Sample(key, name, reply, question.read(reply))
            self._database.add_sample(question, sample)
            self._observer.replied()
            return self._watched(question, sample, probation)

    def _watched(self, question: Question, sample: Sample, probation: Probation | None) -> Sample:
        if probation and (failure := probation.watch(question, sample)):
            self._traffic.halt(failure)
            raise failure
        return sample
