"""After the games, ask again where no sample was correct. This is the judge teaching by elimination."""

from collections.abc import Sequence

from cotloop.bank import Bank, Trace
from cotloop.games.verdict import get_exemplary_moves
from cotloop.judge import Judge
from cotloop.loop.candidates import trace_of
from cotloop.loop.episode import Episode
from cotloop.loop.play import Turn
from cotloop.players.base import Key
from cotloop.players.model import ModelPlayer
from cotloop.prompting.notes import REPAIR_HINT, needs_hint, with_note
from cotloop.tasks import together


async def repair(
    judge: Judge, episodes: Sequence[Episode], learner: ModelPlayer, bank: Bank, rounds: int
) -> list[Trace]:
    visits: dict[str, list[tuple[Episode, Turn]]] = {}
    kept = bank.carried_over()
    for episode in episodes:
        for turn in filter(episode.is_learners, episode.turns):
            if judge(turn.state).decisive and not bank.bars(turn.state) and kept.has_room(turn.state):
                visits.setdefault(bank.slot_of(turn.state), []).append((episode, turn))
    missed = [met for met in visits.values() if not any(_had_correct_sample(judge, turn) for _, turn in met)]
    return [
        trace for traces in await together(_mend(judge, met, learner, rounds) for met in missed) for trace in traces
    ]


def _had_correct_sample(judge: Judge, turn: Turn) -> bool:
    exemplary_moves = get_exemplary_moves(turn.state, judge(turn.state))
    return any(ballot.move in exemplary_moves for ballot in turn.decision.ballots)


async def _mend(judge: Judge, visits: Sequence[tuple[Episode, Turn]], learner: ModelPlayer, rounds: int) -> list[Trace]:
    """The correct traces found. The bank turns away, and counts, those that need the hint."""
    episode, turn = visits[0]
    assert turn.decision.view is not None
    # The example is dropped: it did not lead to a correct move here.
    view = turn.decision.view.without_examples()
    alike = [met.decision for _, met in visits if met.decision.view and met.decision.view.seen == view.seen]
    refuted = {ballot.sample.reading.answer for decision in alike for ballot in decision.ballots}
    found = []
    for attempt in range(rounds):
        choices = [move for move in view.seen.legal_moves if move not in refuted]
        prompt = with_note(learner.prompt(view, choices), REPAIR_HINT)
        key = Key("repair", episode.cycle, (episode.number, turn.ply, attempt))
        ballot = await learner.sample(view, prompt, key, choices=choices)
        if ballot.move not in get_exemplary_moves(turn.state, judge(turn.state)):
            refuted.add(ballot.sample.reading.answer)
            continue
        found.append(trace_of(judge, episode, turn, ballot, "repair"))
        if not needs_hint(found[-1].reasoning, view.seen.label(found[-1].move), judge.game):
            break
        # The move is found; only its explanation is still wanted.
        refuted.update(move for move in choices if move != found[-1].move)
    return found
