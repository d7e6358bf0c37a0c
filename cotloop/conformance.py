"""The check that every game passes: random play, with each promise of the interface tried along the way."""

from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from cotloop.errors import BadInput, CotloopError
from cotloop.games import Game, State, Turning
from cotloop.judge import Judge
from cotloop.models.types import Reply
from cotloop.prompting.reader import read_move
from cotloop.prompting.templates import answer_text
from cotloop.text import describe_user_error

LONGEST_PLAYOUT = 60
MOST_MOVES_TRIED = 40
OBSERVABILITY_PLAYOUTS, MAX_OBSERVED_POSITIONS = 200, 2000


class _Broken(Exception):
    """A promise is not kept."""


def check_conformance(game: Game, judge: Judge | None = None, playouts: int = 10) -> int:
    """Returns how many positions were checked. With a judge, its verdicts are checked too."""
    checked, where = 0, "the start"
    try:
        _expect(len(game.seats) in (1, 2), "a game has one seat or two")
        for number in range(playouts):
            random = Random(number)
            for state in _playout(game, random):
                where = f"position {state.key!r}"
                _check_state(game, state)
                _check_moves(game, state, random)
                other = game.draw_start(game.variants[0], random)
                for turning in (*state.turnings(), state.relabelled(other)):
                    _check_turning(state, turning, random, judge)
                checked += 1
    except _Broken as broken:
        raise BadInput(f"{type(game).__name__} fails the check at {where}: {broken}.") from None
    except CotloopError:
        raise
    except Exception as error:  # The user's code can fail in any way.
        raise BadInput(f"{type(game).__name__} failed at or after {where}: {describe_user_error(error)}") from error
    return checked


def check_observability(judge: Judge, build_prompt: Callable[[State], str]) -> None:
    """Raise BadInput if two positions get the same prompt and have different correct moves."""
    game, states_by_prompt = judge.game, dict[str, State]()
    playouts = (state for index in range(OBSERVABILITY_PLAYOUTS) for state in _playout(game, Random(index)))
    for state in dict.fromkeys(islice(playouts, MAX_OBSERVED_POSITIONS)):
        if state.outcome is None and (other := states_by_prompt.setdefault(build_prompt(state), state)) != state:
            verdicts = {member: judge(member) for member in (state, other)}
            labels = {frozenset(map(member.label, verdict.correct_moves)) for member, verdict in verdicts.items()}
            if len(labels) > 1 and all(verdict.exact for verdict in verdicts.values()):
                raise BadInput(
                    f"{type(game).__name__} hides information: positions {other.key!r} and {state.key!r} get the same "
                    "prompt, but have different correct moves. describe() must show all that decides the result."
                )


def _expect(holds: object, promise: str) -> None:
    if not holds:
        raise _Broken(promise)


def _playout(game: Game, random: Random) -> Iterator[State]:
    state = game.draw_start(random.choice(game.variants), random)
    _expect(isinstance(state, State) and state.outcome is None, "a start must be a State whose game is not over")
    for _ in range(LONGEST_PLAYOUT):
        yield state
        if state.outcome is not None:
            return
        state = state.after(random.choice(state.legal_moves))


def _check_state(game: Game, state: State) -> None:
    _expect(isinstance(state.key, str) and state.describe() and state.diagram(), "key and descriptions must be text")
    _expect(state.to_move in range(len(game.seats)), "to_move must be a seat, counted from 0")
    _expect(
        bool(state.legal_moves) == (state.outcome is None),
        "there must be legal moves until there is an outcome, and none after",
    )
    outcomes = [(1,), (0,)] if game.is_puzzle else [(1, 0), (0.5, 0.5), (0, 1)]
    _expect(state.outcome in (None, *outcomes), f"an outcome must be one of {outcomes}")
    again = game.position(state.key)
    alike = [(each.key, each.to_move, list(each.legal_moves), each.outcome) for each in (state, again)]
    _expect(alike[0] == alike[1], "position(key) must give back the same position, with the same side to move")
    _expect(game.position(state.class_key).class_key == state.class_key, "a class's key must be a position of it")
    _expect(state.features() >= 0 and -1 < state.evaluate() < 1, "features and evaluate must be in range")
    _expect(state.motifs().keys() <= game.motif_meanings.keys(), "each motif must have a meaning")


def _check_moves(game: Game, state: State, random: Random) -> None:
    moves, before = list(state.legal_moves), (state.key, state.describe())
    _expect(
        all(isinstance(move, str) for move in moves) and len(set(moves)) == len(moves), "moves must be distinct texts"
    )
    for move in random.sample(moves, min(len(moves), MOST_MOVES_TRIED)):
        label = state.label(move)
        _expect("," not in label, f"prompts put commas between moves, so {label!r} may hold none")
        reading = read_move(Reply(answer_text("", label)), game, state)
        _expect(
            reading.answer == move,
            f"'Move: {label}' must read back as {move}, but is {reading.answer or reading.status}; see move_pattern",
        )
        _expect(state.play(move).key == state.play(move).key, "a move must always have the same result")
    _expect(
        (state.key, state.describe(), list(state.legal_moves)) == (*before, moves),
        "play must leave its position unchanged",
    )
    if moves:
        _expect(set() < set(state.heuristic_moves()) <= set(moves), "heuristic moves must be some of the legal ones")


def _check_turning(state: State, turning: Turning, random: Random, judge: Judge | None) -> None:
    turned, back = turning
    _expect(turned.class_key == state.class_key and turned.unit() == state.unit(), "a turning must stay in its class")
    _expect(sorted(map(back, turned.legal_moves)) == sorted(state.legal_moves), "a turning must keep the legal moves")
    if not turned.legal_moves:
        return
    move = random.choice(turned.legal_moves)
    _expect(
        turned.play(move).class_key == state.play(back(move)).class_key, f"a turning must keep the meaning of {move}"
    )
    if judge:
        correct = set(map(back, judge(turned).correct_moves))
        _expect(correct == set(judge(state).correct_moves), "a turning must keep the verdict")
