"""The loop itself: play, judge, repair, keep, measure; from wherever the database says the run had got to."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from cotloop.autopsy import Lookout, playing
from cotloop.bank import Bank
from cotloop.loop.candidates import admit, harvest
from cotloop.loop.coach import Coach
from cotloop.loop.critic import criticise
from cotloop.loop.episode import grade, make_learner, make_opponents, play_cycle
from cotloop.loop.guards import check_room_to_improve
from cotloop.loop.observer import Observer
from cotloop.loop.probe import describe_probe_positions, look
from cotloop.loop.repair import repair
from cotloop.loop.sampler import Sampler
from cotloop.store.database import Database
from cotloop.store.folder import RunFolder
from cotloop.store.plan import Plan
from cotloop.store.records import CycleRow


@dataclass
class Cycles:
    plan: Plan
    folder: RunFolder
    database: Database
    sampler: Sampler
    observer: Observer
    coach: Coach | None = None

    async def run(self) -> None:
        settings, database = self.plan.settings, self.database
        done = database.cycles_done()
        bank = Bank(self.plan.game, settings.bank, self.plan.barred, database.traces())
        rows = database.cycle_rows()
        self._end_if_spent(rows)
        await self._close_cycle(done, bank)
        if done == 0 and settings.probe.enabled and settings.guards.near_perfect:
            [(accuracy, positions)] = database.rows("SELECT avg(bank_off), count(*) FROM probes WHERE cycle = 0")
            check_room_to_improve(accuracy, positions, self.plan.game)
        rows = database.cycle_rows()
        self.folder.write_cycles(rows)
        lookout = Lookout(partial(playing.checks, database, self.plan), self.observer.note)
        while (cycle := len(rows) + 1) <= self.plan.settings.cycles:
            bank = await self._cycle(cycle, bank)
            try:
                self._end_if_spent([*rows, *database.cycle_rows(since=cycle)] if settings.requests else ())
                await self._close_cycle(cycle, bank)
            finally:
                rows += database.cycle_rows(since=cycle)
                self.folder.write_cycles(rows[-1:], append=True)
            self.observer.cycle_done(rows[-1])
            lookout.after(cycle)
        self.folder.write_cycles(rows)

    def _end_if_spent(self, rows: Sequence[CycleRow]) -> None:
        """This end was planned as much as the other, so the verdict stands. It comes once, so a run can be extended."""
        settings, spent = self.plan.settings, [row.requests for row in rows]
        if sum(spent[:-1]) < (settings.requests or 0) <= sum(spent) and len(rows) != self.plan.planned_cycles:
            ended = settings.model_copy(update={"cycles": len(rows)})
            self.plan = self.plan.model_copy(update={"settings": ended, "planned_cycles": len(rows)})
            self.database.save_plan(self.plan)
            self.folder.write_settings(self.plan)

    async def _cycle(self, cycle: int, bank: Bank) -> Bank:
        plan, settings = self.plan, self.plan.settings
        if self.coach:
            await self.coach.before_play(cycle)
        began = time.perf_counter()
        learner = make_learner(plan, self.sampler, bank)
        self.observer.stage(f"cycle {cycle}: playing")
        episodes = await play_cycle(plan, cycle, learner, make_opponents(plan, self.sampler))
        rejections: Counter[str] = Counter()
        next_bank = bank
        if settings.bank.examples:
            self.observer.stage(f"cycle {cycle}: updating the bank")
            candidates = list(harvest(plan.judge, episodes, settings.bank, rejections))
            if settings.repairs:
                candidates += await repair(plan.judge, episodes, learner, bank, settings.repair.rounds)
            review = partial(criticise, plan, self.sampler) if settings.critic.enabled else None
            next_bank = await admit(plan.judge, bank, candidates, review, rejections)
        records = await grade(plan, episodes, self.database)
        self.database.add_cycle(
            cycle, time.perf_counter() - began, records, (bank.traces, next_bank.traces), rejections
        )
        return next_bank

    async def _close_cycle(self, cycle: int, bank: Bank) -> None:
        """Update the weights and take a look, if either is due and not yet done."""
        samples, is_end = self.plan.settings.probe_samples(cycle), cycle == self.plan.settings.cycles
        if self.coach:
            # A run cut short at an interim look replays that look's samples, so its weights must stay as they were.
            looked = self.database.value("SELECT 1 FROM samples WHERE cycle = ? AND purpose = 'probe'", cycle)
            await self.coach.after_play(cycle, is_last=is_end and not looked)
        if not samples or self.database.value("SELECT 1 FROM looks WHERE cycle = ? AND is_end >= ?", cycle, is_end):
            return
        began = time.perf_counter()
        self.observer.stage(f"cycle {cycle}: probe" if cycle else "first probe")
        probes = await look(self.plan, make_learner(self.plan, self.sampler, bank), cycle, samples)
        self.database.save_probe_positions(await describe_probe_positions(self.plan))
        self.database.add_look(cycle, is_end, time.perf_counter() - began, probes)
        self.observer.looked(cycle, probes)
