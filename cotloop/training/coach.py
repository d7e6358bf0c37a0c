"""The leader's side of training: which stage is next, for how long, and what is recorded."""

import asyncio
import time
from functools import cached_property, partial
from pathlib import Path
from random import Random
from statistics import fmean

from cotloop.autopsy import Lookout, training
from cotloop.errors import BadInput, RolloutServerFailure
from cotloop.games import State, load_game
from cotloop.judge import Judge, judge_for
from cotloop.loop.extrapolation import evaluation_starts
from cotloop.loop.observer import Observer
from cotloop.loop.play import solved
from cotloop.loop.probe import look
from cotloop.models import loading_note, picks_actions
from cotloop.store.database import Database
from cotloop.store.folder import CHECKPOINT
from cotloop.store.material import ever_banked, imported_mistakes
from cotloop.store.plan import Plan
from cotloop.store.planning import playable_game
from cotloop.store.records import WATCHED, CheckRecord, StepRecord
from cotloop.tasks import together
from cotloop.training.attempts import attempt_each
from cotloop.training.checkpoints import Checkpoints, Progress
from cotloop.training.data import read_examples
from cotloop.training.legality import measure_legality
from cotloop.training.method import Method, Step
from cotloop.training.provenance import write_card
from cotloop.training.rewards import Rewards
from cotloop.training.schedule import share_of_peak
from cotloop.training.team import get_team
from cotloop.training.tracking import Tracker
from cotloop.training.trainer import Begin, Trainer

STEPS_ALONE, STEPS_IN_LOOP = 300, 20
CHECKS_IN_A_STAGE = 4
WATCHED_STARTS = 10
SHORTEST_CHECKED = 40
"""With fewer seconds of the stage left, the check at its end will do."""


class TrainingCoach:
    _folder: Path
    _database: Database
    _checkpoints: Checkpoints
    _lookout: Lookout

    def __init__(self, plan: Plan, observer: Observer) -> None:
        self._plan = plan
        self._train = plan.settings.train
        self._observer = observer
        self._progress = Progress()
        _check_possible(plan)
        self._tracker = Tracker(plan.settings)
        observer.note(loading_note(plan.settings.model))
        self._trainer = Trainer(plan, get_team(), observer.note)
        self.model = self._trainer.shared_model

    def restore_checkpoint(self, folder: Path, database: Database) -> None:
        if database.value("SELECT max(cycle) FROM steps") and not (folder / CHECKPOINT).exists():
            raise BadInput(f"{folder / CHECKPOINT} is missing. To train further, use --model local:{folder}.")
        self._progress = Checkpoints(folder, self._trainer).restore() or Progress()

    def attach(self, folder: Path, database: Database) -> None:
        self._folder, self._database = folder, database
        self._lookout = Lookout(partial(training.checks, database, self._plan), self._observer.note)
        self._checkpoints = Checkpoints(folder, self._trainer)
        self._trainer.copy_weights()
        database.forget_steps_after(self._progress.steps)
        self._tracker.open(folder)

    async def before_play(self, cycle: int) -> None:
        if self._train.alone:
            await self._stage(cycle, cycle - 1)

    async def after_play(self, cycle: int, *, is_last: bool) -> None:
        if cycle and self._train.every and (cycle % self._train.every == 0 or is_last):
            for place in range(len(self._train.stages)):
                await self._stage(cycle, place)

    def close(self) -> None:
        self._tracker.close()

    async def _stage(self, cycle: int, place: int) -> None:
        before = self._progress
        if (cycle, place) < before.stage or ((cycle, place) == before.stage and before.finished):
            return
        self._observer.stage(f"cycle {cycle}: {self._train.stages[place]}")
        if (cycle, place) > before.stage:
            earlier = before.earlier_seconds + before.seconds if place else 0.0
            self._progress = Progress((cycle, place), False, before.steps, before.steps, earlier_seconds=earlier)
            self._trainer.reset_stage()
            self._checkpoints.save(self._progress)
        progress, traces = self._progress, ever_banked(self._database)
        material = (traces, imported_mistakes(self._database), self._folder, progress.queued_positions)
        try:
            await self._steps(self._trainer.begin(Begin(self._train.stages[place], progress.first_step, *material)))
            await self._trainer.end_stage()
            await self._check()
            if self._plan.probe_positions and not picks_actions(self._plan.settings.model):
                legality = await measure_legality(self._trainer.policy, self.model, cycle)
                self._database.add_legality_check(progress.steps, legality)
        except (asyncio.CancelledError, RolloutServerFailure):
            # Both arise between updates. Sharded weights cannot be gathered once the other processes are stopping.
            if not self._trainer.policy.weights.is_sharded:
                self._checkpoints.save(progress)
            raise
        finally:
            await self._trainer.close()
        if not progress.updates:
            why = "every group was tied" if progress.steps > progress.first_step else "it had nothing to learn from"
            self._observer.note(f"{self._train.stages[place]} left the weights as they were: {why}.")
        self._trainer.save_policy(self._folder)
        write_card(self._folder, self._plan, traces, self._train.stages[: cycle if self._train.alone else None])
        progress.finished = True
        self._checkpoints.save(progress)

    async def _steps(self, method: Method) -> None:
        progress = self._progress
        cycle, stage = progress.stage[0], self._train.stages[progress.stage[1]]
        peak = method.learning_rate * self._trainer.policy.rate_scale
        progress.length = progress.length if method.length is None else method.length
        if not progress.steps:
            await self._check()
        while (done := self._share_done()) < 1:
            began = time.monotonic()
            await asyncio.sleep(0)  # Lets Ctrl-C in, at a moment when the weights are whole.
            if (
                done * CHECKS_IN_A_STAGE >= progress.checks + 1
                and progress.seconds * (1 - done) > SHORTEST_CHECKED * done
            ):
                await self._check()
                progress.checks = int(done * CHECKS_IN_A_STAGE)
            taken = progress.steps - progress.first_step
            watched = await self._watch() if taken % self._train.watch_every == 0 else {}
            rate = peak * share_of_peak(self._train.schedule, taken, done)
            measures = await self._trainer.step(Step(progress.steps, rate, done)) | {"learning_rate": rate} | watched
            seconds = time.monotonic() - began
            progress.steps, progress.seconds = progress.steps + 1, progress.seconds + seconds
            progress.updates += "loss" in measures
            progress.turns, progress.length = progress.turns + int(measures.get("turns", 0)), method.length
            progress.queued_positions = method.get_queued_positions()
            record = StepRecord(progress.steps, cycle, stage, seconds, measures)
            self._database.add_step(record)
            self._tracker.log(progress.steps, measures)
            self._observer.stepped(record, min(1, self._share_done()))
            self._lookout.after(progress.steps)
            self._checkpoints.save_if_due(progress)

    def _share_done(self) -> float:
        progress, train = self._progress, self._train
        limits = [limit for limit in (train.steps or self._usual_steps(), progress.length) if limit is not None]
        shares = [(progress.steps - progress.first_step) / limit if limit else 1 for limit in limits]
        shares += [progress.turns / train.turns] if self._counts_turns() and train.turns else []
        if train.minutes:
            allowed = (60 * train.minutes - progress.earlier_seconds) / (len(train.stages) - progress.stage[1])
            # Every stage takes a step, however short the time.
            shares.append(progress.seconds / max(allowed, 1e-9))
        return max(shares)

    def _counts_turns(self) -> bool:
        return bool(self._train.turns) and self._train.stages[self._progress.stage[1]] in ("grpo", "ppo")

    def _usual_steps(self) -> int | None:
        if self._train.minutes or self._counts_turns() or (self._train.alone and self._progress.length):
            return None
        return STEPS_ALONE if self._train.alone else STEPS_IN_LOOP

    async def _watch(self) -> dict[str, float]:
        """The share of each watched variant that is solved before the step. It too is only recorded."""
        if not self._train.watch:
            return {}
        attempts = await attempt_each(self._trainer.policy, *self._watched, sampler=self.model)
        return {WATCHED + variant: fmean(solved(each)) for variant, each in attempts.items()}

    @cached_property
    def _watched(self) -> tuple[Judge, dict[str, list[State]]]:
        judge = judge_for(load_game(str(self._train.watch)), self._plan.settings.judge)
        return judge, {name: evaluation_starts(judge, name, 0, WATCHED_STARTS) for name in judge.game.variants}

    async def _check(self) -> None:
        """Held-out accuracy with no bank. It is only recorded: nothing is chosen or stopped by it."""
        if not self._plan.probe_positions:
            return
        (cycle, place), policy = self._progress.stage, self._trainer.policy

        async def accuracy(temperature: float | None, samples: int) -> float:
            if temperature is None and not self._progress.steps:
                return float(self._database.value("SELECT avg(bank_off) FROM probes WHERE cycle = 0"))
            # Under the keys of the loop's own look, so that the two agree where there is no bank.
            player = policy.player(temperature, self.model)
            return fmean(each.accuracy for each in await look(self._plan, player, cycle, samples))

        greedy, sampled = await together([accuracy(0.0, 1), accuracy(None, self._plan.settings.probe.final_samples)])
        record = CheckRecord(self._progress.steps, cycle, self._train.stages[place], greedy, sampled)
        self._database.add_check(record)
        self._tracker.log(record.step, {"held_out_greedy": greedy, "held_out_sampled": sampled})
        self._observer.checked(record)


def _check_possible(plan: Plan) -> None:
    """Before any folder is made."""
    train = plan.settings.train
    rewards = Rewards(plan)
    if "grpo" in train.stages or ("dpo" in train.stages and not (train.source or train.teacher)):
        rewards.check_for_groups()
    if train.rl.servers and picks_actions(plan.settings.model):
        raise BadInput("train.rl.servers needs a language model, and this model is an action network.")
    if train.data:
        read_examples(plan.game, train.data)
    if train.watch and not (plan.game.is_puzzle and playable_game(train.watch).rules == plan.game.rules):
        raise BadInput(f"train.watch must name variants of the puzzle that is trained on, not {train.watch}.")
    if train.teacher and plan.settings.prompt.reasoning and train.alone:
        start = plan.game.start()
        if train.teacher != "judge" or not (start.survey() or plan.game.motif_meanings):
            raise BadInput(f"The {train.teacher} writes no reasoning for this game. Add --set prompt.reasoning=false.")
    if set(train.stages) != {"sft"} and {each.kind for each in plan.opponents.values()} == {"model"}:
        raise BadInput("Training games are played against scripted opponents, and this run has none.")
    if train.teacher == "demonstrator":
        try:
            plan.game.demonstrate(plan.game.start(), Random(0))
        except ValueError as error:
            raise BadInput(f"Cannot learn from a demonstrator: {error}.") from error
