"""The model player: look up an example, prompt, sample, vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from cotloop.bank import Bank, View
from cotloop.games import State
from cotloop.models.types import Prompt
from cotloop.players.base import Ask, Ballot, Decision, Key, Question
from cotloop.players.vote import votes_needed, winner
from cotloop.prompting.notes import retry_note, with_note
from cotloop.prompting.reader import read_board, read_move
from cotloop.prompting.templates import Example, MovePrompter
from cotloop.settings import VoteSettings
from cotloop.tasks import together


@dataclass(frozen=True)
class ModelPlayer:
    ask: Ask
    prompter: MovePrompter
    vote: VoteSettings
    bank: Bank | None = None

    def view(self, state: State) -> View:
        return self.bank.view(state) if self.bank else View(state)

    def prompt(self, view: View, choices: Sequence[str] | None = None) -> Prompt:
        shown = [(self.prompter.game.position(trace.position), trace) for trace in view.examples]
        sides = " and ".join(self.prompter.game.seats)
        examples = [
            Example(
                state.describe(), trace.reasoning, state.label(trace.move), sides * (state.to_move != view.seen.to_move)
            )
            for state, trace in shown
        ]
        return self.prompter.prompt(view.seen, examples, choices)

    async def decide(self, state: State, key: Key) -> Decision:
        view = self.view(state)
        prompt = self.prompt(view)
        ballots: list[Ballot] = []
        votes: list[str] = []
        while needed := votes_needed(votes, self.vote):
            numbers = range(len(votes), len(votes) + needed)
            cast = await together(self._cast(view, prompt, key.then(number)) for number in numbers)
            ballots += [ballot for attempts in cast for ballot in attempts]
            votes += [attempts[-1].move for attempts in cast if attempts[-1].move is not None]
            if len(votes) < numbers.stop:
                break  # A vote ran out of attempts; those already cast decide.
        return Decision(winner(votes), view, tuple(ballots))

    async def sample(
        self, view: View, prompt: Prompt, key: Key, *, choices: Sequence[str] | None = None, is_retry: bool = False
    ) -> Ballot:
        answer, read = self.prompter.answer(view.seen, choices), partial(read_board, state=view.seen)
        if self.prompter.settings.answer == "move":
            read = partial(read_move, game=self.prompter.game, state=view.seen)
        sample = await self.ask(Question(key, view.seen.key, prompt, answer, read, bool(view.examples)))
        seen_move = sample.reading.answer
        return Ballot(sample, None if seen_move is None else view.back(seen_move), is_retry)

    async def _cast(self, view: View, prompt: Prompt, key: Key) -> list[Ballot]:
        attempts = [await self.sample(view, prompt, key.then(0))]
        while attempts[-1].move is None and len(attempts) < self.vote.attempts:
            again = with_note(prompt, retry_note(attempts[-1].sample.reading))
            attempts.append(await self.sample(view, again, key.then(len(attempts)), is_retry=True))
        return attempts
