import io
import shutil
import sqlite3
from contextlib import closing
from functools import reduce
from pathlib import Path
from random import Random

import chess.pgn
import pytest

import cotloop
from cotloop import BadInput, ModelFailure, State
from cotloop.games import load_game
from cotloop.games.verdict import estimated_verdict
from cotloop.judge import ending_engines
from cotloop.settings import ProbeSettings
from cotloop.store.planning import playable_game
from tests.conftest import rows
from tests.simulated import carry_on, guesser, judge_of, simulate

GAME = load_game("chess")
BACK_RANK = "6k1/5ppp/8/8/8/7q/5P1P/R5K1 w - - 0 1"
SHUFFLE = ["g1f3", "g8f6", "f3g1", "f6g8"] * 2
QUICK = {"cycles": 1, "games": 2, "probe__max_positions": 2, "judge__nodes": 2000, "judge__depth": 1}
needs_stockfish = pytest.mark.skipif(not shutil.which("stockfish"), reason="needs stockfish on PATH")


@pytest.fixture(autouse=True)
def engines():
    with ending_engines():
        yield


def after(moves, start=None):
    return reduce(State.after, moves, GAME.position(start) if start else GAME.start())


@pytest.mark.parametrize(
    ("start", "moves", "ending", "outcome"),
    [
        (None, ["f2f3", "e7e5", "g2g4", "d8h4"], "checkmate", (0, 1)),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", ["f1f7"], "stalemate", (0.5, 0.5)),
        ("7k/8/8/8/8/8/r7/KB6 w - - 0 1", ["a1a2"], "insufficient material", (0.5, 0.5)),
        (None, SHUFFLE, "threefold repetition", (0.5, 0.5)),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", ["a1a2"], "fifty-move rule", (0.5, 0.5)),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", ["a1a8"], "checkmate", (1, 0)),
    ],
)
def test_every_way_to_end(start, moves, ending, outcome):
    assert after(moves[:-1], start).outcome is None
    for final in (after(moves, start), GAME.position(after(moves, start).key)):
        assert (final.ending(), final.outcome, final.legal_moves) == (ending, outcome, ())


def test_a_key_remembers_the_move_that_would_repeat():
    state = GAME.position(after(SHUFFLE[:-1]).key)
    assert state.after("f6g8").outcome == (0.5, 0.5)
    assert "Ng8 would draw by repetition" in state.describe()


def test_perft():
    def count(state, depth):
        return sum(count(state.after(move), depth - 1) for move in state.legal_moves) if depth else 1

    assert count(GAME.position("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -"), 2) == 2039


@pytest.mark.parametrize("move", ["0000", "e7e5", "e1e2"])
def test_no_move_is_pushed_unchecked(move):
    with pytest.raises(ValueError, match="not a legal move"):
        GAME.start().after(move)


def test_estimates_go_by_winning_chances_whether_or_not_a_mate_was_found():
    assert estimated_verdict({"a": 0.3, "b": 0.15, "c": 0.05}, 0.1).correct_moves == ("a", "b")
    assert estimated_verdict({"a": 1, "b": 1, "c": 0.99, "d": 0.5}, 0.1).correct_moves == ("a", "b", "c")
    assert estimated_verdict({"a": -0.95, "b": -1}, 0.1).correct_moves == ("a", "b")


def test_labels_do_not_mark_check_or_mate():
    state = GAME.position(BACK_RANK)
    assert state.label("a1a8") == "Ra8"


@pytest.mark.parametrize(
    ("fen", "incorrect"),
    [
        ("8/8/8/k7/8/7K/7R/5R2 w - - 16 9", set()),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", {"f1f7", "f1c4"}),
        ("8/8/8/8/8/2k5/8/R3K3 w - - 0 1", set()),
        ("8/8/8/8/8/2k5/R7/4K3 w - - 0 1", {"a2b2", "a2c2"}),
        ("8/8/8/8/8/2k5/1R6/4K3 b - - 0 1", {"c3c4", "c3d3", "c3d4"}),
    ],
)
def test_small_endings_are_solved_exactly_at_any_depth(fen, incorrect):
    state = GAME.position(fen)
    verdict = judge_of("chess", kind="minimax", depth=1)(state)
    assert verdict.exact
    assert set(state.legal_moves) - set(verdict.correct_moves) == incorrect


@needs_stockfish
def test_a_verdict_that_a_shorter_search_contradicts_is_not_decisive():
    game = load_game("chess:start=standard")
    states = [game.any_position(Random(seed)) for seed in range(6)]
    full, quarter = (judge_of("chess", nodes=nodes) for nodes in (4000, 1000))
    unstable = [state for state in states if full(state).correct_moves != quarter(state).correct_moves]
    assert unstable
    assert not any(full(state).stable or full(state).decisive for state in unstable)


@pytest.mark.parametrize(
    "text",
    [
        "1. e4 e5 *\n1. d4 d5 *\n1. c4 c5 *\n",
        "1.e4 e5\n1.d4 d5\n1.c4 c5",
        '[White "Réti"]\n\n\n1. e4! $1 1... e5 1-0\n[White "b"]\n1. d4 ; 1. a3\nd5 (1... f5 (1... g6)) 0-1 1. c4 c5 *',
        "1. e4 e5 *\n\n1. f3 e5 2. g4 Qh4# 0-1\n\n1. d4 {or 1. a3 *}\n\nd5 1/2-1/2\n\n1. c4 c5 +-",
    ],
)
def test_a_pgn_gives_each_unfinished_games_own_position(tmp_path, text):
    (tmp_path / "a.pgn").write_bytes(text.encode("latin-1"))
    game = playable_game(f"chess:start={tmp_path / 'a.pgn'}")
    expected = {after([f"{file}2{file}4", f"{file}7{file}5"]).key for file in "edc"}
    assert {game.draw_start("", Random(seed)).key for seed in range(30)} == expected


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["--game=chess:start=standard", "--opponent=minimax:depth=40"], "at most 5"),
        (["--game=connect4", "--set=probe.max_positions=100000"], "at most 2,000"),
    ],
)
def test_an_endless_search_is_refused(cli, arguments, limit):
    assert limit in cli("run", *arguments, "--dry-run", status=2).stderr


@pytest.mark.parametrize("kind", ["minimax", pytest.param("auto", marks=needs_stockfish)])
def test_both_judges_find_the_mate_and_say_that_they_estimate(kind):
    verdict = judge_of("chess", kind=kind, nodes=20_000)(GAME.position(BACK_RANK))
    assert ("a1a8" in verdict.correct_moves, "a1a7" in verdict.correct_moves) == (True, False)
    assert (verdict.value, verdict.exact) == (1, False)


@needs_stockfish
def test_stockfish_gives_the_same_verdict_again():
    first, second = (judge_of("chess", nodes=5000, tolerance=each) for each in (0.1, 0.11))
    first(GAME.position(BACK_RANK))
    assert first(GAME.start()).move_values == second(GAME.start()).move_values


def test_built_in_tasks_are_mates_and_won_endgames_for_either_colour():
    mates = [load_game("chess:start=mates").draw_start("", Random(seed)) for seed in range(6)]
    assert all(judge_of("chess", kind="minimax")(task).value == 1 for task in mates)
    assert {task.to_move for task in mates} == {0, 1}
    endgame = load_game("chess:start=endgames").draw_start("", Random(0))
    assert endgame.board.occupied_co[not endgame.board.turn].bit_count() == 1


@pytest.mark.parametrize(
    ("name", "text", "fen"),
    [
        ("a b.fen", f"\ufeff# Mates\r\n\r\n{BACK_RANK}  \r\n", BACK_RANK),
        ("suite.epd", '6k1/5ppp/8/8/8/7q/5P1P/R5K1 w - - bm Ra8#; id "one";\n', BACK_RANK),
        ("open.PGN", '[Event "x"]\r\n\r\n1. e4 {best} e5 (1... c5) *\r\n', after(["e2e4", "e7e5"]).key),
        ("set.pgn", f'[SetUp "1"]\n[FEN "{BACK_RANK}"]\n\n*\n', BACK_RANK),
    ],
)
def test_starts_from_files(tmp_path, name, text, fen):
    (tmp_path / name).write_bytes(text.encode())
    assert playable_game(f"chess:start={tmp_path / name},cap=4").draw_start("", Random(0)).key == fen


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.fen", f"{BACK_RANK}\nnonsense here\n", "line 2"),
        ("a.fen", "8/8/8/8/8/8/8/K7 w - - 0 1", "missing king"),
        ("a.fen", "\n", "holds no position"),
        ("a.pgn", "1. e4 e5 2. Ke3 *", "game 1.*illegal"),
        ("a.pgn", "1. e4 e5 2. Sf3 *", "game 1.*Sf3"),
        ("a.pgn", "1. f3 e5 2. g4 Qh4# 0-1", "already over, by checkmate"),
    ],
)
def test_a_bad_file_of_starts_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=cause):
        playable_game(f"chess:start={tmp_path / name}")


def test_a_capped_game_is_not_a_draw_and_pgn_replays(cli):
    model = simulate(Path("run"), guesser, game="chess:start=standard,cap=4", opponents=["random"], **QUICK)
    assert "Legal moves: a3, a4, Na3" in "".join(model.prompts)
    [row] = cotloop.findings("run").cycles
    assert (row.draws, row.capped, row.score) == (0, 2, 0.5)
    stream = io.StringIO(cli("export", "run", "--format", "pgn").stdout)
    games = [chess.pgn.read_game(stream) for _ in range(2)]
    assert [move.uci() for game in games for move in game.mainline_moves()] == [
        move for (move,) in rows(Path("run"), "SELECT move FROM turns ORDER BY episode, ply")
    ]
    assert [(game.headers["Black"], game.headers["Result"]) for game in games] == [
        ("random", "*"),
        ("local:simulated", "*"),
    ]


@needs_stockfish
def test_a_weakened_engines_moves_are_replayed_and_its_processes_end_with_a_failed_run(children):
    class Failing(cotloop.Observer):
        def stage(self, name):
            if "updating" in name:
                assert children()
                raise ModelFailure("stop")

    with pytest.raises(ModelFailure):
        simulate(Path("run"), guesser, Failing(), game="chess:start=standard,cap=8", opponents=["stockfish"], **QUICK)
    assert not children()
    before = rows(Path("run"), "SELECT * FROM samples WHERE purpose = 'game' ORDER BY key")
    carry_on(Path("run"), guesser)
    assert rows(Path("run"), "SELECT * FROM samples WHERE purpose = 'game' ORDER BY key") == before
    assert not children()


@needs_stockfish
def test_a_run_keeps_its_judge(monkeypatch):
    from cotloop import judge

    options = {"game": "chess:start=mates,cap=1", "opponents": ["random"], **QUICK}
    simulate(Path("engine"), guesser, **options)
    with monkeypatch.context() as without:
        without.setenv("PATH", "")
        without.setattr(judge, "_JUDGES", {})
        simulate(Path("minimax"), guesser, **options)
        assert cotloop.write_report("engine").judge.startswith("Stockfish")
        with pytest.raises(BadInput, match=r"judged by Stockfish.*would be minimax"):
            carry_on(Path("engine"), guesser, cycles=2)
    carry_on(Path("minimax"), guesser, cycles=2)
    assert cotloop.findings("minimax").judge == "minimax to depth 1"


def test_an_engine_that_is_missing_or_plays_another_game_is_named(cli):
    assert "judge.stockfish" in cli("run", "--game=chess", "--set=judge.stockfish=nowhere", status=2).stderr
    assert "no engine plays" in cli("run", "--opponent=stockfish", status=2).stderr


def test_a_suite_holds_out_a_share_of_its_starts_and_a_lone_start_is_spared(tmp_path):
    judge, probe = judge_of("chess", kind="minimax", depth=1), ProbeSettings(max_positions=10)
    starts = [load_game("chess:start=mates").draw_start("", Random(seed)).key for seed in range(30)]
    (tmp_path / "suite.fen").write_text("\n".join(starts))
    held_out = load_game(f"chess:start={tmp_path / 'suite.fen'}").held_out(judge, probe)
    assert set(held_out) < set(starts)
    assert 0 < len(held_out) <= 6
    assert not load_game("chess:start=6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1").held_out(
        judge, ProbeSettings(max_positions=1)
    )


def test_a_report_starts_no_program_that_a_run_names(cli, tmp_path):
    simulate(Path("run"), guesser, game="chess:cap=1", opponents=["random"], judge__kind="minimax", **QUICK)
    (tmp_path / "engine").write_text("#!/bin/sh\ntouch ran\n")
    (tmp_path / "engine").chmod(0o755)
    with closing(sqlite3.connect("run/run.sqlite")) as database, database:
        database.execute("DELETE FROM positions")
        changes = "'$.settings.judge.stockfish', ?, '$.settings.judge.kind', 'auto', '$.judge', 'any'"
        database.execute(
            f"UPDATE meta SET value = json_set(value, {changes}) WHERE name = 'plan'", [str(tmp_path / "engine")]
        )
    assert "damaged" in cli("report", "run", status=2).stderr
    assert not Path("ran").exists()
