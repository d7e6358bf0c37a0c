"""Worked answers for SFT and DPO: from a run's traces, or written by the judge."""

from collections.abc import Iterator, Sequence
from random import Random

from cotloop.bank import Trace
from cotloop.games import Game, State
from cotloop.judge import Judge
from cotloop.settings import Settings
from cotloop.store.material import preference_pairs, select_pair_reasoning, select_training_reasoning
from cotloop.store.records import Mistake
from cotloop.training.policy import Worked

Pair = tuple[Worked, Worked]


def from_traces(game: Game, traces: Sequence[Trace], settings: Settings) -> list[Worked]:
    """Each trace's move in every orientation, and its reasoning only on the board it was written about."""
    answers = []
    for trace in traces:
        state = game.position(trace.position)
        answers += [Worked(turned, move) for turned, [move] in get_turnings(game, state, [trace.move])]
        if (reasoning := select_training_reasoning(trace, settings)) and game.is_played(state):
            answers.append(Worked(state, trace.move, reasoning))
    return list({(answer.state.key, answer.move, answer.reasoning): answer for answer in answers}.values())


def pairs_from_traces(
    game: Game, traces: Sequence[Trace], mistakes: Sequence[Mistake], settings: Settings
) -> list[Pair]:
    pairs = []
    for trace, mistake in preference_pairs(traces, mistakes):
        state, (reasoning, _) = game.position(trace.position), select_pair_reasoning(trace, mistake, settings)
        if settings.prompt.reasoning and reasoning and game.is_played(state):
            pairs.append((Worked(state, trace.move, reasoning), Worked(state, mistake.move, mistake.reasoning)))
            continue
        for turned, (better, worse) in get_turnings(game, state, [trace.move, mistake.move]):
            pairs.append((Worked(turned, better), Worked(turned, worse)))
    return list({(better.state.key, better.move, worse.move): (better, worse) for better, worse in pairs}.values())


def from_judge(judge: Judge, state: State, *, reasoning: bool) -> list[Worked]:
    """The best moves, narrowed to the most urgent motif's where it names any, so that a win is taken at once."""
    correct, motifs = judge(state).best_moves, state.motifs()
    named = ([move for move in moves if move in correct] for moves in motifs.values())
    listed = {name: ", ".join(map(state.label, motifs.get(name, ()))) for name in judge.game.motif_meanings}
    found = [f"{name.replace('_', ' ')}: {moves or 'none'}." for name, moves in listed.items()]
    text = " ".join(filter(None, [state.survey(), *found])) if reasoning else ""
    return [Worked(state, move, text) for move in next(filter(None, named), correct)]


def pair_from_judge(judge: Judge, state: State, random: Random, *, reasoning: bool) -> Pair:
    better = random.choice(from_judge(judge, state, reasoning=reasoning))
    wrong = [move for move in state.legal_moves if move not in judge(state).correct_moves]
    return better, Worked(state, random.choice(wrong), better.reasoning)


def get_turnings(game: Game, state: State, moves: Sequence[str]) -> Iterator[tuple[State, list[str]]]:
    # Only within the variants, or one that is kept back to test extrapolation would be trained on after all.
    for turned, back in filter(lambda turning: game.is_played(turning.state), state.turnings()):
        there = {back(move): move for move in turned.legal_moves}
        yield turned, [there[move] for move in moves]
