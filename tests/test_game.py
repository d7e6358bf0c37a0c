import asyncio

import pytest

from cotloop import BadInput, judge_position
from cotloop.games import load_game
from cotloop.players.base import Key
from cotloop.players.scripted import ScriptedPlayer
from cotloop.settings import load_opponent
from tests.simulated import GAME, judge


def test_the_known_counts():
    positions = GAME.positions
    assert len(positions) == 5478
    assert len({state.class_key for state in positions}) == 765
    assert sum(judge(state).decisive for state in positions) == 3191
    assert len({state.class_key for state in positions if judge(state).decisive}) == 431


def test_only_the_centre_holds_against_a_corner_opening():
    assert judge(GAME.start().after("a1")).correct_moves == ("b2",)


def test_a_win_that_fills_the_board_is_a_win():
    assert GAME.position("XOX/OXO/OX.").after("c3").outcome == (1, 0)


def test_turning_the_board_keeps_each_moves_meaning():
    for state in map(GAME.position, {state.class_key for state in GAME.positions}):
        for symmetry, (turned, back) in enumerate(state.turnings()):
            for move in turned.legal_moves:
                assert state.after(back(move)).turnings()[symmetry].state is turned.after(move)


@pytest.mark.parametrize(
    ("position", "motifs"),
    [
        (".../.../...", {}),
        ("XX./OO./...", {"win": ("c1",), "block": ("c2",)}),
        ("X../.O./..X", {}),
        ("XO./.X./..O", {"fork": ("a2", "a3")}),
        ("XO./.../...", {"forcing_fork": ("a2", "a3", "b2")}),
    ],
)
def test_motifs(position, motifs):
    assert GAME.position(position).motifs() == motifs


def test_forks_and_forcing_forks_always_win():
    for state in GAME.positions:
        for motif in ("win", "fork", "forcing_fork"):
            assert all(judge(state).move_values[move] == 1 for move in state.motifs().get(motif, ()))


@pytest.mark.parametrize("seat", [0, 1])
def test_minimax_never_loses_against_any_play(seat):
    minimax, frontier = ScriptedPlayer(load_opponent("minimax"), 0, judge), {GAME.start()}
    while frontier:
        assert all(state.outcome[seat] > 0 for state in frontier if state.outcome)
        frontier = {
            state.after(move)
            for state in frontier
            for move in (minimax.preferred_moves(state) if state.to_move == seat else state.legal_moves)
        }


def choices(opponent, position):
    async def ask():
        player, state = ScriptedPlayer(load_opponent(opponent), 0, judge), GAME.position(position)
        return {(await player.decide(state, Key("opponent", cycle))).move for cycle in range(100)}

    return asyncio.run(ask())


def test_scripted_opponents():
    assert choices("minimax", ".../.X./...") == {"a1", "a3", "c1", "c3"}
    assert choices("minimax:blunder_rate=1", ".../.X./...") == {"a2", "b1", "b3", "c2"}
    assert len(choices("minimax:depth=2", ".../.X./...")) == 8
    assert choices("minimax:depth=2", "XX./.O./...") == choices("heuristic", "XX./.O./...") == {"c1"}
    assert choices("heuristic", "XX./OO./X..") == {"c2"}


def test_the_wider_board_is_a_first_player_win():
    wide = load_game("tictactoe:columns=4")
    assert (len(wide.lines), len(wide.start().turnings())) == (14, 4)
    assert judge_position(game="tictactoe:columns=4")["value"] == 1


@pytest.mark.parametrize("spec", ["tictacto", "tictactoe:colums=4", "tictactoe:columns=9", "tictactoe:columns=x"])
def test_a_bad_game_is_named(spec):
    with pytest.raises(BadInput, match=r"tictactoe|columns"):
        load_game(spec)
