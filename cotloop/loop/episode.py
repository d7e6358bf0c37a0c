"""A cycle's episodes: who plays from where, and grading them afterwards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from cotloop.bank import Bank
from cotloop.games import Outcome, State
from cotloop.loop.play import FORFEIT, Turn, play
from cotloop.loop.sampler import Sampler
from cotloop.players.base import Key, Player
from cotloop.players.model import ModelPlayer
from cotloop.players.scripted import RandomFallbackPlayer, ScriptedPlayer
from cotloop.seeds import keyed_random
from cotloop.settings import Opponent
from cotloop.store.database import Database
from cotloop.store.plan import Plan
from cotloop.store.recorded import record_position
from cotloop.store.records import LEARNER_FORFEITED, EpisodeRecord, Graded, TurnRecord
from cotloop.tasks import together

Fixture = tuple[str, State, int]
"""An opponent or a puzzle's variant, the start, and the learner's seat."""


@dataclass(frozen=True)
class Episode:
    cycle: int
    number: int
    opponent: str
    learner_seat: int
    turns: tuple[Turn, ...]
    final: State
    outcome: Outcome
    cause: str

    def is_learners(self, turn: Turn) -> bool:
        return turn.state.to_move == self.learner_seat

    @property
    def ending(self) -> str:
        return LEARNER_FORFEITED if self.cause == FORFEIT else self.cause

    def states(self) -> Iterator[State]:
        """All that anyone was shown, and the last."""
        for turn in self.turns:
            yield turn.state
            yield from [turn.decision.view.seen] if turn.decision.view else []
        yield self.final


def make_learner(plan: Plan, sampler: Sampler, bank: Bank) -> ModelPlayer:
    return ModelPlayer(sampler.asker(plan.settings.model), plan.prompter(), plan.settings.vote, bank)


def make_opponents(plan: Plan, sampler: Sampler) -> dict[str, Player]:
    def player(preset: Opponent) -> Player:
        if preset.kind == "model":
            model = ModelPlayer(sampler.asker(plan.model_of(preset)), plan.prompter(preset), plan.vote_of(preset))
            return RandomFallbackPlayer(model, plan.settings.seed)
        scripted = ScriptedPlayer(preset, plan.settings.seed, plan.judge)
        return sampler.replaying(scripted) if preset.kind == "engine" else scripted

    return {name: player(preset) for name, preset in plan.opponents.items()}


def fixtures(plan: Plan, cycle: int) -> list[Fixture]:
    game, games, found = plan.game, plan.settings.games, []
    for name in plan.matchups:
        # Counted across cycles, so that an odd number of games still evens out.
        for number in range((cycle - 1) * games, cycle * games):
            start = game.draw_start(name, keyed_random(plan.settings.seed, "start", name, number))
            found.append((name, start, game.learner_seat(start, number)))
    return found


async def play_cycle(
    plan: Plan, cycle: int, learner: Player, opponents: Mapping[str, Player], schedule: Sequence[Fixture] = ()
) -> list[Episode]:
    """All of a cycle's games at once, with the judge's verdicts ready afterwards."""
    seats = range(len(plan.game.seats))

    async def play_one(number: int, opponent: str, start: State, own_seat: int) -> Episode:
        players = [learner if seat == own_seat else opponents[opponent] for seat in seats]
        keys = [Key("game" if seat == own_seat else "opponent", cycle, (number,)) for seat in seats]
        return Episode(cycle, number, opponent, own_seat, *await play(plan.judge, start, players, keys))

    schedule = schedule or await plan.judge.aside(partial(fixtures, plan, cycle))
    episodes = await together(play_one(number, *fixture) for number, fixture in enumerate(schedule, 1))
    await plan.judge.study(state for episode in episodes for state in episode.states())
    return episodes


async def grade(plan: Plan, episodes: Sequence[Episode], database: Database) -> Graded:
    shown = {state.key: state for episode in episodes for state in episode.states()}
    fresh = [state for key, state in shown.items() if not database.has_position(key)]
    return await plan.judge.aside(
        lambda: Graded(
            [_episode_record(plan, episode) for episode in episodes],
            [_turn_record(plan, episode, turn) for episode in episodes for turn in episode.turns],
            [record_position(plan.judge, state) for state in fresh],
        )
    )


def _episode_record(plan: Plan, episode: Episode) -> EpisodeRecord:
    return EpisodeRecord(
        cycle=episode.cycle,
        episode=episode.number,
        opponent=episode.opponent,
        seat=plan.game.seats[episode.learner_seat],
        score=episode.outcome[episode.learner_seat],
        ending=episode.ending,
        final_position=episode.final.key,
    )


def _turn_record(plan: Plan, episode: Episode, turn: Turn) -> TurnRecord:
    state, view, ballots, verdict = turn.state, turn.decision.view, turn.decision.ballots, plan.judge(turn.state)
    return TurnRecord(
        cycle=episode.cycle,
        episode=episode.number,
        ply=turn.ply,
        learner=episode.is_learners(turn),
        position=state.key,
        position_class=state.class_key,
        move=turn.decision.move,
        correct=turn.decision.move in verdict.correct_moves,
        decisive=verdict.decisive,
        value=verdict.value,
        held_out=plan.bars(state),
        motifs=" ".join(state.motifs()),
        seen_position=view.seen.key if view else None,
        example_match=view.match if view else None,
        first_sample_correct=ballots[0].move in verdict.correct_moves if ballots else None,
        examples=[trace.id for trace in view.examples] if view else [],
        ballots=[(ballot.sample.key, ballot.move) for ballot in ballots],
    )
