"""Turning a cycle's samples into the next bank."""

from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Sequence

from cotloop.bank import Bank, Origin, Trace
from cotloop.games import Game, State, Verdict
from cotloop.games.verdict import get_exemplary_moves
from cotloop.judge import Judge
from cotloop.loop.episode import Episode
from cotloop.loop.play import Turn
from cotloop.players.base import Ballot
from cotloop.prompting.notes import leans_on_retry, needs_hint
from cotloop.prompting.reader import reasoning_of
from cotloop.settings import BankSettings
from cotloop.tasks import together

Review = Callable[[Trace], Coroutine[None, None, str | None]]
"""Gives the reason to reject a trace, or None to accept it."""


def trace_of(judge: Judge, episode: Episode, turn: Turn, ballot: Ballot, origin: Origin) -> Trace:
    sample, view = ballot.sample, turn.decision.view
    assert view is not None and sample.reading.answer is not None
    reasoning, is_summary = reasoning_of(sample.reply)
    was_played = origin != "repair" and ballot.move == turn.decision.move
    return Trace(
        id=sample.key,
        position=view.seen.key,
        move=sample.reading.answer,
        origin=origin,
        model=sample.model,
        cycle=episode.cycle,
        episode=episode.number,
        ply=turn.ply,
        correct=ballot.move in judge(turn.state).correct_moves,
        game_score=episode.outcome[turn.state.to_move] if was_played else None,
        is_summary=is_summary,
        reasoning=reasoning,
    )


def harvest(
    judge: Judge, episodes: Sequence[Episode], settings: BankSettings, rejections: Counter[str]
) -> Iterator[Trace]:
    """The candidates among the samples that named a legal move."""
    for episode in episodes:
        for turn in episode.turns:
            own = episode.is_learners(turn)
            if not (own or settings.from_opponents):
                continue
            ballots = [ballot for ballot in turn.decision.ballots if ballot.move is not None]
            if settings.candidates == "played":
                ballots = [ballot for ballot in ballots if ballot.move == turn.decision.move][:1]
            for ballot in ballots:
                trace = trace_of(judge, episode, turn, ballot, "game" if own else "opponent")
                if ballot.is_retry and leans_on_retry(trace.reasoning):
                    rejections["speaks of an earlier reply"] += 1
                elif own or trace.reasoning:
                    yield trace


async def admit(
    judge: Judge, bank: Bank, candidates: Sequence[Trace], review: Review | None, rejections: Counter[str]
) -> Bank:
    """The next bank. Only traces that would win a place are reviewed, so no review is bought in vain."""
    base = bank.carried_over()
    known = {trace.content for trace in base.traces}
    pending = []
    for trace in sorted(candidates, key=lambda trace: trace.rank):
        if reason := objection(judge.game, judge, bank, trace) or ("duplicate" if trace.content in known else None):
            rejections[reason] += 1
        else:
            known.add(trace.content)
            pending.append(trace)
    settled = {trace.id for trace in base.traces}
    while True:
        merged = base.holding([*base.traces, *pending])
        entering = [trace for trace in merged.traces if trace.id not in settled]
        if review is None or not entering:
            break
        reasons = await together(map(review, entering))
        settled.update(trace.id for trace in entering)
        rejections.update(filter(None, reasons))
        refused = {trace.id for trace, reason in zip(entering, reasons, strict=True) if reason}
        pending = [trace for trace in pending if trace.id not in refused]
    kept = {trace.id for trace in merged.traces}
    rejections.update("no room" for trace in pending if trace.id not in kept)
    return merged


def objection(game: Game, judge: Callable[[State], Verdict], bank: Bank, trace: Trace) -> str | None:
    """Why the bank's settings turn a trace away, if they do."""
    settings, state = bank.settings, game.position(trace.position)
    if bank.bars(state):
        return "held out"
    if settings.keep != "won" and not judge(state).decisive:
        return "nothing at stake"
    if settings.keep != "won" and not trace.correct:
        return "wrong move"
    if settings.keep != "won" and trace.move not in get_exemplary_moves(state, judge(state)):
        return "passes up a win in one"
    if settings.keep != "correct" and (trace.game_score or 0) < (0.5 if settings.draws else 1):
        return "not from a won game"
    if trace.origin == "repair" and needs_hint(trace.reasoning, state.label(trace.move), game):
        return "makes no sense without the repair hint"
    if len(trace.reasoning) > settings.max_characters:
        return "too long"
    return None
