"""The `play` command: a person against the model."""

import secrets
import signal
from dataclasses import dataclass
from random import Random
from textwrap import indent
from typing import Annotated

import typer

from cotloop.cli import options
from cotloop.cli.console import show
from cotloop.cli.progress import watching
from cotloop.errors import unknown_name
from cotloop.games import State
from cotloop.judge import Judge, ending_engines
from cotloop.loop.frozen import frozen_learner, frozen_plan
from cotloop.loop.observer import Observer
from cotloop.loop.play import play as play_game
from cotloop.models.types import Reply
from cotloop.players.base import Decision, Key, Player
from cotloop.prompting.reader import read_move, reasoning_of
from cotloop.store.plan import Plan
from cotloop.store.records import MOVE_CAP
from cotloop.tasks import run_to_end
from cotloop.text import counted

MOST_ALTERNATIVES = 8


class _Left(Exception):
    """The person quit."""


@dataclass(frozen=True)
class Person:
    judge: Judge

    async def decide(self, state: State, key: Key) -> Decision:
        show(f"\n{state.diagram()}\n")
        game = self.judge.game
        question = (
            f"Your move as {game.seats[state.to_move]} ({', '.join(map(state.label, state.legal_moves))}; q quits): "
        )
        while True:
            try:
                # Nothing else is running while a person thinks.
                typed = input(question)  # noqa: ASYNC250
            except EOFError:
                raise _Left from None
            if typed.strip().lower() in ("q", "quit", "exit"):
                raise _Left
            reading = read_move(Reply(typed), game, state)
            if reading.answer is not None:
                show(f"You play {state.label(reading.answer)}. {await _judges_view(self.judge, state, reading.answer)}")
                return Decision(reading.answer)
            show(f"{reading.named} is not a legal move here." if reading.named else "That is not a move.")


@dataclass(frozen=True)
class Narrated:
    player: Player
    judge: Judge

    async def decide(self, state: State, key: Key) -> Decision:
        decision = await self.player.decide(state, key)
        show(f"\n{state.diagram()}" if self.judge.game.is_puzzle or not key.path[-1] else "")
        if decision.view and decision.view.seen != state:
            show(f"The model sees the board turned to face its example:\n{decision.view.seen.diagram()}", "dim")
        for ballot in decision.ballots:
            reasoning, is_summary = reasoning_of(ballot.sample.reply)
            vote = (
                f"Vote for {state.label(ballot.move)}" if ballot.move else f"No vote ({ballot.sample.reading.status})"
            )
            show(f"{vote}{' (summary of its reasoning)' if is_summary else ''}:\n{indent(reasoning, '  ')}", "cyan")
        if decision.move is None:
            show("The model gave no legal move.")
        else:
            show(
                f"The model plays {state.label(decision.move)}. {await _judges_view(self.judge, state, decision.move)}"
            )
        return decision


async def _judges_view(judge: Judge, state: State, move: str) -> str:
    verdict = await judge.of(state)
    name = "Judge" if verdict.exact else "Judge (estimated)"
    if verdict.value < 0 and move in verdict.correct_moves:
        return f"{name}: the position was already lost against best play."
    if move in verdict.correct_moves:
        return f"{name}: correct ({verdict.words(move)})."
    better = " or ".join(map(state.label, verdict.best_moves[:MOST_ALTERNATIVES]))
    return (
        f"{name}: a blunder, from {verdict.words(verdict.best_moves[0])} to {verdict.words(move)}; better was {better}."
    )


@ending_engines()
def play(
    game: options.Game = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    bank: options.Bank = None,
    seat: Annotated[
        str | None, typer.Option(help="Your side, such as O. In a puzzle you watch, or are the solver.")
    ] = None,
    budget: options.Budget = None,
    assignments: options.Assignments = None,
) -> None:
    """Play against the model, and see its reasoning and the judge's view."""
    flags = {"game": game, "model": model, "budget": budget, "opponents": ["random"], "seed": secrets.randbits(32)}
    plan, _ = frozen_plan(bank, options.overrides(assignments, base_url, **flags) | {"probe.enabled": False})
    seats = [name.lower() for name in plan.game.seats]
    if seat is not None and seat.lower() not in seats:
        raise unknown_name("seat", seat, plan.game.seats)
    # asyncio's own handler would leave `input` waiting for Enter.
    signal.signal(signal.SIGINT, lambda *arguments: signal.default_int_handler(*arguments))
    try:
        with watching() as observer:
            run_to_end(_play(plan, seats.index(seat.lower()) if seat else None, observer))
    except _Left:
        show("\nGame left unfinished.")


async def _play(plan: Plan, own_seat: int | None, observer: Observer) -> None:
    game, judge = plan.game, plan.judge
    random = Random(plan.settings.seed)
    start = game.draw_start(random.choice(game.variants), random)
    if own_seat is None and not game.is_puzzle:
        own_seat = 1 - start.to_move if game.learner_starts else start.to_move
    async with frozen_learner(plan, observer) as (learner, _, _):
        seats = range(len(game.seats))
        players: list[Player] = [Person(judge) if seat == own_seat else Narrated(learner, judge) for seat in seats]
        turns, final, outcome, ending = await play_game(judge, start, players, [Key("game", 1) for _ in seats])
    show(f"\n{final.diagram()}\n")
    if own_seat is None or game.is_puzzle:
        result = "Solved" if outcome[0] else f"Not solved ({ending})"
        show(f"{result} after {counted(len(turns), 'move')}; the shortest way takes {judge(start).distance}.", "bold")
    elif ending == MOVE_CAP:
        show("Cut off at the move cap.", "bold")
    else:
        result = {1.0: "You win", 0.5: "A draw", 0.0: "The model wins"}[outcome[own_seat]]
        show(f"{result}." if ending == "played out" else f"{result} ({ending}).", "bold")
