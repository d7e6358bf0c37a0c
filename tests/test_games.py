"""What every game must do, and Connect Four's own rules."""

import asyncio
import json
from functools import reduce
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cotloop
from cotloop import BadInput, State
from cotloop.bank import Bank, Trace
from cotloop.conformance import check_conformance
from cotloop.games import catalogue, game_summaries, load_game, minimax
from cotloop.judge import ending_engines
from cotloop.loop import sampler
from cotloop.settings import BankSettings
from tests.conftest import NIM, played, rows
from tests.simulated import SimulatedModel, carry_on, guesser, judge_of, offered, simulate

SPECS = [
    *("tictactoe", "connect4", "chess", "chess:start=standard", "keydoor:levels=train/hard", NIM),
    *("hanoi:n=1..5,pegs=3..4,goal=0..3,start=random", "blocks:n=1..6,start=random"),
    *("checkers:n=1/4/10,start=random", "river:n=1/3/5/10,start=random"),
]
SMALL = ["connect4", "chess:cap=3", "hanoi:n=2", "blocks:n=3", "checkers:n=2", "river:n=2", "keydoor:cap=4", NIM]
QUICK = {"cycles": 2, "games": 2, "probe__max_positions": 3, "judge__nodes": 1000, "judge__depth": 1}
QUICK |= {"opponents": ["random", "alpha-beta:depth=1"], "guards__near_perfect": False}
FOUR = load_game("connect4")
needs_bitbully = pytest.mark.skipif(not find_spec("bitbully"), reason="needs the connect4 extra")


@pytest.fixture(scope="module", autouse=True)
def engines():
    with ending_engines():
        yield


def test_every_built_in_game_is_covered():
    assert {spec.partition(":")[0] for spec in SPECS} >= set(game_summaries())


@pytest.mark.parametrize("spec", SPECS)
def test_conformance(spec):
    assert check_conformance(load_game(spec), playouts=3) > 3


def somewhere(game, seed):
    random = Random(seed)
    state = game.draw_start(random.choice(game.variants), random)
    for _ in range(random.randrange(9)):
        if (child := state.after(random.choice(state.legal_moves))).outcome is None:
            state = child
    return state


def trace_at(state, move):
    return Trace(state.key, state.key, move, "game", "", 1, 1, 0, True, None, False, "")


@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6))
def test_symmetries_preserve_verdicts_and_the_bank_sees_through_them(spec, seed):
    game, judge = load_game(spec), judge_of(spec, nodes=1000, depth=2)
    state = somewhere(game, seed)
    for turned, back in (*state.turnings(), state.relabelled(somewhere(game, seed + 1))):
        assert {back(move): value for move, value in judge(turned).move_values.items()} == judge(state).move_values
    disguised = Random(seed).choice(state.turnings()).state.relabelled(somewhere(game, seed + 2)).state
    move = (judge(disguised).correct_moves or disguised.legal_moves)[0]
    view = Bank(game, BankSettings(), frozenset(), [trace_at(disguised, move)]).view(state)
    assert view.seen == disguised
    assert judge(state).move_values[view.back(move)] == judge(disguised).move_values[move]


def test_the_nearest_of_many_traces_is_found_and_its_move_is_legal():
    states = list({somewhere(FOUR, seed) for seed in range(300)})
    bank = Bank(FOUR, BankSettings(examples=2), frozenset(), [trace_at(each, "4") for each in sorted(states, key=str)])
    state = four("1526374")
    view = bank.view(state)

    def apart(first, second):
        return (first.features() ^ second.features()).bit_count()

    least = min(apart(turned, other) for turned, _ in state.turnings() for other in states)
    assert apart(view.seen, FOUR.position(view.examples[0].position)) == least
    near, legal = trace_at(four("44444"), "4"), trace_at(four("1"), "2")
    assert Bank(FOUR, BankSettings(), frozenset(), [near, legal]).view(four("444444")).examples == (legal,)


def four(moves):
    return reduce(State.after, moves, FOUR.start())


@pytest.mark.parametrize("moves", ["1122334", "1212121", "12233434474", "76655454414"])
def test_four_in_each_direction_wins(moves):
    assert (four(moves[:-1]).outcome, four(moves).outcome) == (None, (1, 0))


def test_a_win_that_fills_the_connect_four_board_is_a_win():
    full = four("423164777736621543725313616745351644221525")
    assert (full.outcome, "." in full.key) == ((0, 1), False)


def test_connect_four_counts_and_motifs():
    layer = {FOUR.start()}
    for expected in (7, 49, 238, 1120, 4263):
        assert len(layer := {state.play(move) for state in layer for move in state.legal_moves}) == expected
    assert four("112233").motifs()["win"] == ("4",)
    assert four("11223").motifs() == {"block": ("4",)}
    assert four("3344").motifs() == {"fork": ("2", "5")}
    assert four("11227373").motifs()["poisoned"] == ("4",)


@needs_bitbully
def test_only_the_centre_wins_connect_four(cli):
    judged = json.loads(cli("judge", "--game", "Connect 4", input='{"moves": []}').stdout)
    assert (judged["value"], judged["correct_moves"], judged["exact"]) == (1, ["4"], True)
    assert list(judged["move_values"].values()) == [-1, -1, 0, 1, 0, -1, -1]


def test_without_its_solver_connect_four_is_estimated_and_marked(cli):
    assert judge_of("connect4", kind="minimax")(four("11223")).correct_moves == ("4",)
    simulate(Path("run"), guesser, game="connect4", judge__kind="minimax", **QUICK)
    assert "estimated, not exact: the judge is minimax to depth 1" in cli("report", "run").stdout
    assert "estimated, not exact" in Path("run/report.html").read_text("utf-8")
    assert not cotloop.load("run").turns.exact.any()


def test_a_bank_from_another_judge_is_graded_again():
    simulate(Path("rough"), guesser, judge__kind="minimax", judge__depth=2, probe__enabled=False, games=12)
    simulate(Path("exact"), guesser, bank__start_from="rough", cycles=1, probe__enabled=False)
    judge = judge_of("tictactoe")

    def all_decisive(run):
        return all(judge(judge.game.position(key)).decisive for key in cotloop.load(run).bank.position)

    assert (all_decisive("rough"), all_decisive("exact"), cotloop.findings("exact").exact) == (False, True, True)


def test_pruning_changes_no_best_move():
    for spec in ("connect4", "chess"):
        for state in (somewhere(load_game(spec), seed) for seed in range(3)):
            assert minimax.best_moves(state, 2) == minimax.Minimax(2, 0).verdict(state).best_moves


@pytest.mark.parametrize("spec", SMALL)
def test_each_game_runs_resumes_and_serves_every_command(cli, monkeypatch, spec):
    simulate(Path("whole"), guesser, game=spec, **QUICK)
    simulate(Path("run"), guesser, game=spec, **QUICK | {"cycles": 1})
    carry_on(Path("run"), guesser, cycles=2)
    assert played(Path("run"))[:3] == played(Path("whole"))[:3]
    game, tables = load_game(spec), cotloop.load("run")
    probed = {game.position(key).unit() for key in tables.probes.position}
    assert probed
    assert not probed & {game.position(key).unit() for key in tables.bank.position}
    assert json.loads(cli("report", "run", "--json").stdout)["status"] == "finished"
    for row in map(json.loads, cli("export", "run", "--format", "sft").stdout.splitlines()):
        assert row["completion"][0]["content"].rpartition("Move: ")[2] in offered(row["prompt"][0]["content"])
    assert "total" in cli("run", "--game", spec, "--dry-run", "--set=probe.enabled=false", "--games=1").stdout

    monkeypatch.setattr(sampler.Sampler.__init__, "__defaults__", (lambda *_: SimulatedModel(guesser),))
    result = json.loads(cli("eval", "--bank", "run", "--game", spec, "--json").stdout)
    assert list(result["solved" if game.is_puzzle else "score"]) == list(tables.episodes.opponent.unique())
    seat = ["--seat", game.seats[1]] if not (game.is_puzzle or game.learner_starts) else []
    assert "The model plays" in cli("play", "--bank", "run", "--game", spec, *seat, input="q\n").stdout
    judged = json.loads(cli("judge", "--game", spec, "--set=judge.nodes=1000", input='{"moves": []}').stdout)
    assert judged["correct_moves"]


@pytest.mark.parametrize("spec", ["connect4", "chess:cap=3", "blocks:n=3"])
def test_no_solver_runs_on_the_event_loop(monkeypatch, spec):
    judge, on_the_loop = judge_of(spec, nodes=1000, depth=1), []
    solve = judge._solver.verdict

    def watched(state):
        on_the_loop.append(asyncio._get_running_loop() is not None)
        return solve(state)

    monkeypatch.setattr(judge, "_verdicts", {})
    monkeypatch.setattr(judge._solver, "verdict", watched)
    simulate(Path("run"), guesser, game=spec, **QUICK | {"opponents": ["minimax:blunder_rate=0.5"]})
    assert set(on_the_loop) == {False}


def test_nim_is_judged_by_the_sum_of_its_heaps(cli):
    game, judge = load_game(NIM), judge_of(NIM)
    for state in game.positions:
        assert (judge(state).value == 1) == bool(reduce(int.__xor__, state.sizes))
    assert "Passed" in cli("check", "--game", f"{NIM}:heaps=2").stdout


def own_game(tmp_path, *changes):
    source = Path(NIM.rpartition(":")[0]).read_text("utf-8")
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    (tmp_path / "my game.py").write_text(source)
    return f"{tmp_path / 'my game.py'}:Nim"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("[a-zA-Z] ?", "[a-b]"), "must read back"),
        (("int(to_move))", "0)"), "same side to move"),
        (("(1, 0) if to_move", "(1, -1) if to_move"), "an outcome must be"),
        (("-= int", "-= 1 // 0 + int"), "ZeroDivisionError"),
        (("def position", "def place"), "position"),
        (("import re", "import re)"), "SyntaxError"),
    ],
)
def test_a_broken_game_is_named_before_anything_is_spent(cli, tmp_path, change, cause):
    assert cause in cli("run", "--game", own_game(tmp_path, change), status=2).stderr
    assert not Path("runs").exists()


def test_reading_a_run_never_runs_its_games_code(cli, tmp_path, monkeypatch):
    spec = own_game(tmp_path)
    for name in ("a", "b"):
        simulate(Path(name), guesser, game=spec, **QUICK)
    Path(spec.rpartition(":")[0]).write_text("open('ran', 'w')")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other-machine"))
    for command in ("report a", "compare a b --json", "export a --format sft", "export a --format dpo"):
        assert cli(*command.split()).stdout
    assert "Heap a" in Path("a/report.html").read_text("utf-8")
    for command in ("eval --bank a", "play --bank a", "train sft --from a"):
        assert "--trust" in cli(*command.split(), status=2).stderr
    assert not Path("ran").exists()


def test_a_game_can_come_from_an_entry_point(cli, monkeypatch):
    monkeypatch.syspath_prepend(Path(NIM).parent)
    monkeypatch.setattr(catalogue, "entry_points", lambda group: [EntryPoint("stones", "nim:Nim", group)])
    assert "stones" in cli("list", "games").stdout
    assert cotloop.judge_position(game="stones:heaps=1")["correct_moves"] == ["a3"]


def test_a_start_that_changed_under_a_run_is_noticed(tmp_path):
    class Stopping(cotloop.Observer):
        def stage(self, name):
            if "updating" in name:
                raise cotloop.ModelFailure("stop")

    spec = own_game(tmp_path)
    with pytest.raises(cotloop.ModelFailure):
        simulate(Path("run"), guesser, Stopping(), game=spec, **QUICK)
    own_game(tmp_path, ("range(3, 3 + self.heaps)", "range(2, 2 + self.heaps)"))
    with pytest.raises(BadInput, match="has changed since this run began: the game code"):
        carry_on(Path("run"), guesser)
    assert not rows(Path("run"), "SELECT * FROM cycles")
