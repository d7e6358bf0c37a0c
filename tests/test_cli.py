import json
import re
import runpy
from pathlib import Path

import pytest

import cotloop
from tests.conftest import hostile, played
from tests.simulated import simulate

ROOT = Path(__file__).parent.parent
SMALL = ["--model", "openai:gpt-6-luna", "--games", 2, "--set", "probe.max_positions=8"]


def test_from_init_to_an_extended_run(cli, serve, tmp_path):
    serve()
    cli("init", "--recipe", "wins")
    assert "already exists" in cli("init", status=2).stderr
    result = cli("run", "cotloop.toml", *SMALL, "--cycles", 2)
    [run] = (tmp_path / "runs").iterdir()
    assert re.search(r"^\s+2/2 ", result.stderr, re.M)
    assert "ETA" in result.stderr
    assert "\x1b" not in result.output
    assert all(words in result.stdout for words in ("held-out", "repaired", "Next:"))
    assert {"settings.toml", "cycles.csv", "run.sqlite", "report.html"} <= {path.name for path in run.iterdir()}
    assert "finished" in cli("resume", run).stderr
    cli("resume", run, "--cycles", 3)
    assert "finished, 3 of 3 cycles" in cli("list", "runs").stdout
    cli("run", run / "settings.toml", "--out", "again")
    assert played(tmp_path / "again")[0] == played(run)[0]


def test_seeds_are_repeated_and_compared(cli, serve, tmp_path):
    serve()
    assert re.search(r"seeds\s+4, 7", cli("run", *SMALL, "--cycles", 1, "--seeds", "4,7", "--out", "all").stdout)
    assert (tmp_path / "all/compare.html").exists()
    [group] = json.loads(cli("compare", "all", "--json").stdout)["groups"]
    assert (group["name"], group["seeds"]) == ("1: all", [4, 7])


def test_judge_answers_every_line_and_names_the_bad_ones(cli):
    given = [
        '\ufeff{"moves": ["A1"], "reply": "Move: c3", "id": "\\ud83d"}',
        "not json",
        '{"moves": ["a1", "a1"]}',
        '{"moves": [], "start": "XX./OO./..."}',
        '{"moves": "a1"}',
        '{"moves": ["a1", "a2", "b1", "b2", "c1"]}',
    ]
    result = cli("judge", "--game", "tictactoe", input="\r\n".join(given) + "\r\n\r\n", status=2)
    graded, *rest, over = map(json.loads, result.stdout.splitlines())
    expected = {"id": "\ud83d", "value": 0, "correct_moves": ["b2"], "exact": True, "move": "c3", "correct": False}
    assert expected.items() <= graded.items()
    assert [line.get("error", "")[:6] for line in rest] == ["line 2", "line 3", "", "line 5"]
    assert (rest[2]["value"], rest[2]["motifs"]["win"]) == (1, ["c1"])
    assert (over["value"], over["correct_moves"]) == (-1, [])


def test_eval_uses_a_bank_without_changing_it(cli, serve, finished_run):
    serve()
    before = played(finished_run)
    flags = ["eval", "--model", "openai:gpt-6-luna", "--games", 2, "--set", "probe.final_samples=1"]
    result = json.loads(cli(*flags, "--bank", finished_run, "--json").stdout)
    assert result["accuracy"] == pytest.approx(cotloop.findings(finished_run).probe["copy_nearest"], abs=0.02)
    assert set(result["score"]) == {"random", "heuristic", "minimax"}
    assert "score against minimax" in cli(*flags).stdout
    assert played(finished_run) == before


def test_a_borrowed_run_cannot_switch_on_remote_code(cli, tmp_path, monkeypatch):
    simulate(tmp_path / "theirs", cycles=1, model__trust_remote_code=True)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other-machine"))
    assert "run the Python code that comes with" in cli("play", "--bank", "theirs", status=2).stderr


def test_play_shows_reasoning_as_plain_text_and_the_judges_view(cli, serve):
    serve(hostile)
    typed = "hello\nB2\nb2\n" + "".join(f"{column}{row}\n" for column in "abc" for row in "123")
    output = cli("play", "--model", "openai:gpt-6-luna", input=typed).stdout
    for words in ("That is not a move", "b2 is not a legal move", "Judge: correct", "[bold red]rich[/]", ":smile:"):
        assert words in output
    assert re.search("You win|A draw|The model wins", output)
    assert not re.search("[\x1b\x07\x9b]", output)
    assert "unfinished" in cli("play", "--model", "openai:gpt-6-luna", "--seat", "o", input="").stdout


@pytest.mark.parametrize(
    ("kind", "name"), [("games", "tictactoe"), ("opponents", "heuristic"), ("prompts", "checklist")]
)
def test_list(cli, kind, name):
    assert name in cli("list", kind).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.toml"], "Cannot read missing.toml"),
        (["run", "--model", "openai:gpt-6-luna"], "Set OPENAI_API_KEY"),
        (["run", "--seeds", "many"], "--seeds takes"),
        (["run", "--bank", "nowhere"], "not a run folder"),
        (["resume", "."], "not a run folder"),
        (["report", "nowhere"], "not a run folder"),
        (["judge", "missing.jsonl"], "Cannot read"),
        (["list", "game"], "Did you mean 'games'"),
    ],
)
def test_bad_input_names_the_cause_and_leaves_nothing_behind(cli, tmp_path, arguments, message):
    assert message in cli(*arguments, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_damaged_database_is_named(cli, tmp_path):
    (tmp_path / "run.sqlite").write_text("not a database" * 100)
    assert "damaged" in cli("report", ".", status=2).stderr


def test_without_the_local_extra_the_error_gives_the_install_line(cli, monkeypatch):
    monkeypatch.setattr("cotloop.models.find_spec", lambda _: None)
    assert 'pip install ".[local]"' in cli("run", status=2).stderr


def test_the_example_script(serve, monkeypatch, capsys):
    serve()
    monkeypatch.setattr(
        "sys.argv", ["ablation.py", "model=openai:gpt-6-luna", "cycles=1", "games=1", "probe.max_positions=6"]
    )
    runpy.run_path(ROOT / "examples/ablation.py", run_name="__main__")
    assert "repair.enabled" in capsys.readouterr().out


def test_an_estimate_ends_where_the_requests_do():
    parts = cotloop.estimate(cotloop.load_settings(None, {"cycles": 100, "requests": 1000}))
    assert 1000 <= parts["games"].requests + parts["repair"].requests < 1300


def test_later_seeds_use_the_template_that_the_first_began_with(serve):
    class Editor(cotloop.Observer):
        def cycle_done(self, row):
            Path("own.jinja").unlink(missing_ok=True)

    server = serve()
    Path("own.jinja").write_text("Mine. " + (ROOT / "prompts/analysis.jinja").read_text())
    given = {"model": "openai:gpt-6-luna", "prompt.template": "own.jinja", "cycles": 1, "games": 1}
    settings = cotloop.load_settings(None, given | {"probe.enabled": False})
    [group] = cotloop.run_seeds(settings, [0, 1], out="both", observer=Editor()).groups
    assert group.seeds == [0, 1]
    assert all(seen.prompt.startswith("Mine.") for seen in server.seen)


def test_judge_prints_json_whatever_numbers_pass_through(cli):
    judged = cli("judge", input='{"moves": [], "huge": 1e999, "half": 0.5}').stdout
    assert judged.startswith('{"moves": [], "huge": null, "half": 0.5,')


def test_a_games_options_have_the_types_of_their_defaults(cli):
    Path("own.py").write_text(
        (ROOT / "examples/nim.py").read_text()
        + "class Own(Nim):\n"
        + "    def __init__(self, small=False, share=1.0):\n"
        + "        super().__init__(round(4 * share) - small)\n"
    )
    assert cotloop.judge_position(game="own.py:Own:small=true,share=0.5")["position"] == "3 / 0"
    assert "needs a number" in cli("check", "--game", "own.py:Own:share=half", status=2).stderr


def test_a_run_says_at_its_start_if_the_budget_looks_too_small(cli, serve):
    serve()
    assert "likely to cost" in cli("run", *SMALL, "--budget", 0.001, status=3).stderr
    price = ["--set", "model.price.input=1", "--set", "model.price.output=5"]
    assert "$1 in and $5 out, by your settings" in cli("run", *SMALL, *price, "--dry-run").stdout
