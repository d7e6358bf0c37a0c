"""The policy's own games, played by the loop's episode code, as rewarded turns and groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from random import Random
from typing import NamedTuple

from cotloop.bank import View
from cotloop.games import State
from cotloop.loop.play import play
from cotloop.models.types import Row
from cotloop.players.base import Ballot, Decision, Key, Player
from cotloop.players.scripted import ScriptedPlayer
from cotloop.seeds import keyed_random, keyed_seed
from cotloop.store.plan import Plan
from cotloop.tasks import together
from cotloop.training.answers import get_turnings
from cotloop.training.mover import Mover, mover_for
from cotloop.training.policy import Policy, Sampler
from cotloop.training.position_queue import QueuedPosition
from cotloop.training.positions import draw_position
from cotloop.training.rewards import Rewards, Transition, played_out
from cotloop.training.tally import Tally
from cotloop.training.team import Team

TURNS = "turns"
"""The measure that counts sampled moves."""
MIN_SCREENING_SIZE, SCREENING_DIVISOR = 4, 4


class RewardedTurn(NamedTuple):
    row: Row
    reward: float
    masked: bool
    """At a held-out position, so it may enter no loss."""


@dataclass(frozen=True)
class Attempt:
    """One member of a group: a sample, or an episode."""

    rows: tuple[Row, ...]
    """Those that may be learnt from."""
    reward: float
    move: str | None = None
    """A sample's, if it was legal."""
    succeeded: bool = False
    """Whether a sample was correct, or an episode not lost."""


class Group(NamedTuple):
    attempts: list[Attempt]
    game: int
    position: str = ""
    """Its key, as it was queued if it is replayed. Empty for a group of episodes."""
    is_replayed: bool = False


@dataclass(frozen=True)
class _Many:
    """Takes a group of samples at each turn, and plays the first. They share their prompt, so they cost little."""

    mover: Mover
    size: int
    plan: Plan

    async def decide(self, state: State, key: Key) -> Decision:
        ballots = await self.mover.ballots(state, key, 1 if self.plan.bars(state) else self.size)
        return Decision(ballots[0].move, View(state), tuple(ballots))


class Rollouts:
    _learner: Mover
    _variants: Sequence[str]

    def __init__(self, plan: Plan, policy: Policy, team: Team, rewards: Rewards) -> None:
        self._plan = plan
        self._settings = plan.settings.train.rl
        self._policy = policy
        self._team = team
        self.rewards = rewards
        seed = plan.settings.seed
        self._opponents = [
            ScriptedPlayer(each, seed, plan.judge) for each in plan.opponents.values() if each.kind != "model"
        ]

    async def groups(
        self,
        step: int,
        done: float,
        tally: Tally,
        sampler: Sampler | None = None,
        replayed: Sequence[QueuedPosition] | None = None,
    ) -> list[Group]:
        """This process's share. `replayed` positions replace games, and only uncertain ones then get full groups."""
        self._begin(done, tally, sampler)
        batch_size, group_size = self._settings.batch, self._settings.group
        if self._settings.groups == "episode":
            games = self._games(step, ceil(batch_size / group_size))
            return await together(self._group_of_episodes(game, tally) for game in games)
        if replayed is not None:
            group_size = min(group_size, max(MIN_SCREENING_SIZE, group_size // SCREENING_DIVISOR))
        positions = dict(enumerate(replayed or (), step * batch_size))
        played = await together(
            self._replay_position(game, positions[game], group_size, tally)
            if game in positions
            else self._groups_at_turns(game, group_size, tally)
            for game in self._games(step, batch_size)
        )
        return [group for groups in played for group in groups]

    async def episodes(
        self, step: int, done: float, tally: Tally, sampler: Sampler | None = None
    ) -> list[list[RewardedTurn]]:
        self._begin(done, tally, sampler)
        games = self._games(step, self._settings.batch)
        return [turns for turns, _ in await together(self._episode(game, 0, tally, judged=True) for game in games)]

    def _begin(self, done: float, tally: Tally, sampler: Sampler | None) -> None:
        game, curriculum = self._plan.game, self._settings.curriculum
        self._learner, self._variants = mover_for(self._policy, self._settings.temperature, sampler), game.variants
        if done < curriculum:
            sizes = {variant: game.draw_start(variant, Random(0)).unit() for variant in game.variants}
            order = list(dict.fromkeys(sizes.values()))
            joined = order[: 1 + int(done / curriculum * (len(order) - 1))]
            self._variants = [variant for variant, size in sizes.items() if size in joined]
            tally.add("sizes_to_come", len(order) - len(joined))

    def _games(self, step: int, count: int) -> Sequence[int]:
        return self._team.share(range(step * self._settings.batch, step * self._settings.batch + count))

    async def _play(
        self, game: int, attempt: int, learner: Player, tally: Tally, *, whole: bool
    ) -> list[tuple[Transition, Sequence[Ballot]]]:
        """The learner's turns. Attempts at one game share its start, seat and opponent, and the opponent's luck."""
        random, seats = keyed_random(self._plan.settings.seed, "start", game), range(len(self._plan.game.seats))
        anywhere = random.random() < self._settings.random_starts
        start, own = await self._plan.judge.aside(partial(self._start, random, anywhere=anywhere))
        players = [learner if seat == own else random.choice(self._opponents) for seat in seats]
        plies = 1 if anywhere and not whole else None
        keys = [Key("game", 0, (game, attempt)) if seat == own else Key("opponent", 0, (game,)) for seat in seats]
        turns, final, outcome, _ = await play(self._plan.judge, start, players, keys, plies)
        mine = [turn for turn in turns if turn.state.to_move == own]
        ends = [*((turn.state, None) for turn in mine[1:]), (final, outcome[own])]
        tally.add("score", outcome[own] * (plies is None), plies is None)
        return [
            (Transition(turn.state, turn.decision.move, ballots[0].sample.reply.text, *end, number), ballots)
            for number, (turn, end) in enumerate(zip(mine, ends, strict=False), 1)
            if (ballots := turn.decision.ballots)
        ]

    def _start(self, random: Random, *, anywhere: bool) -> tuple[State, int]:
        """And the learner's seat."""
        game = self._plan.game
        if anywhere and len(self._variants) < len(game.variants):
            return game.any_start(random.choice(self._variants), random), 0
        if anywhere:
            start = draw_position(self._plan, random)
            return start, start.to_move
        start = game.draw_start(random.choice(self._variants), random)
        return start, game.learner_seat(start, random.randrange(len(game.seats)))

    async def _episode(self, game: int, attempt: int, tally: Tally, *, judged: bool) -> tuple[list[RewardedTurn], bool]:
        """And whether it ended in anything but a loss."""

        def rewarded(step: Transition, ballot: Ballot) -> RewardedTurn:
            tally.add("masked_turns", masked := self._plan.bars(step.state))
            # The judge's word on a held-out position must not reach the turns before it either.
            return RewardedTurn(_row(ballot), self._reward(step, tally, judged=judged and not masked), masked)

        played = await self._play(game, attempt, self._learner, tally, whole=True)
        turns = await self._plan.judge.aside(lambda: [rewarded(step, ballot) for step, [ballot] in played])
        tally.add("return", sum(turn.reward for turn in turns))
        return turns, any(step.score for step, _ in played)

    async def _group_of_episodes(self, game: int, tally: Tally) -> Group:
        indices = range(self._settings.group)
        episodes = await together(self._episode(game, index, tally, judged=False) for index in indices)
        attempts = [
            Attempt(
                tuple(t.row for t in turns if t.row.picks and not t.masked), sum(t.reward for t in turns), None, good
            )
            for turns, good in episodes
        ]
        return Group(attempts, game)

    async def _groups_at_turns(self, game: int, group_size: int, tally: Tally) -> list[Group]:
        played = await self._play(game, 0, _Many(self._learner, group_size, self._plan), tally, whole=False)

        def grade_turns() -> list[Group]:
            graded = (
                (step.state, self._grade_group(game, step.state, step.turn, each, tally)) for step, each in played
            )
            return [Group(attempts, game, state.key) for state, attempts in graded if attempts]

        return await self._plan.judge.aside(grade_turns)

    async def _replay_position(
        self, game: int, position: QueuedPosition, screening_size: int, tally: Tally
    ) -> list[Group]:
        """In a random orientation, so that the policy learns the pattern and not one board."""
        rules, rng = self._plan.game, keyed_random(self._plan.settings.seed, "replay", game)
        state = rules.position(position.key)
        state = rng.choice([turned for turned, _ in get_turnings(rules, state, ())] or [state])
        group_size = self._settings.group if position.was_uncertain else screening_size
        ballots = await self._learner.ballots(state, Key("game", 0, (game, 0)), group_size)
        # Only the count is recorded: these positions are hard, and would bias the mean reward and accuracy.
        tally.add(TURNS, len(ballots), len(ballots))
        attempts = await self._plan.judge.aside(partial(self._grade_group, game, state, 1, ballots, Tally()))
        return [Group(attempts, game, position.key, is_replayed=True)]

    def _grade_group(
        self, game: int, state: State, turn: int, ballots: Sequence[Ballot], tally: Tally
    ) -> list[Attempt]:
        tally.add("masked_turns", masked := self._plan.bars(state))
        if masked or not any(_row(ballot).picks for ballot in ballots):
            return []
        ends = {move: self._end_of(state, move, game) for move in {ballot.move for ballot in ballots}}
        steps = [Transition(state, each.move, each.sample.reply.text, *ends[each.move], turn) for each in ballots]
        graded = zip(ballots, (self._reward(step, tally) for step in steps), strict=True)
        correct = self._plan.judge(state).correct_moves
        tally.add("accuracy", sum(ballot.move in correct for ballot in ballots), len(ballots))
        return [Attempt((_row(each),), reward, each.move, each.move in correct) for each, reward in graded]

    def _end_of(self, state: State, move: str | None, game: int) -> tuple[State, float | None]:
        if move is None:
            return state, 0.0
        after, settings = state.after(move), self._plan.settings
        if (playouts := settings.train.reward.playouts) and self._opponents:
            return after, played_out(after, state.to_move, self._opponents, playouts, keyed_seed(settings.seed, game))
        return after, None if after.outcome is None else after.outcome[state.to_move]

    def _reward(self, step: Transition, tally: Tally, *, judged: bool = True) -> float:
        parts = self.rewards.parts(step, judged=judged)
        for name, part in parts.items():
            tally.add(f"reward_{name}", part)
        tally.add("reward", sum(parts.values()))
        tally.add(TURNS, 1)
        tally.add("legality", step.move is not None)
        return sum(parts.values())


def _row(ballot: Ballot) -> Row:
    assert ballot.sample.reply.row is not None
    return ballot.sample.reply.row
