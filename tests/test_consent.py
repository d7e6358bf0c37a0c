"""A settings file or run directory from another machine does nothing until the user agrees."""

import json
import shutil
from pathlib import Path

import pytest

import cotloop
from cotloop import BadInput
from cotloop.consent import ConsentPolicy, using_policy
from tests.conftest import NIM

SMALL = ["--cycles=1", "--games=1", "--set=probe.max_positions=2", "--set=probe.final_samples=1"]
SMALL_TOML = "cycles = 1\ngames = 1\nprobe.max_positions = 2\nprobe.final_samples = 1\n"


@pytest.fixture
def change_machine(monkeypatch, tmp_path):
    """Forgets all consent, as if the files had been sent to someone else."""
    monkeypatch.setattr("cotloop.report.page.as_svg", lambda _: "")
    monkeypatch.setattr("cotloop.report.drawing.save_charts", lambda *_, **__: None)

    def forget_consent():
        shutil.rmtree(tmp_path / "state", ignore_errors=True)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
        monkeypatch.setattr("cotloop.games.catalogue._LOADED", {})
        Path("ran").unlink(missing_ok=True)

    forget_consent()
    return forget_consent


@pytest.fixture
def server(serve, monkeypatch, change_machine):
    monkeypatch.setenv("COTLOOP_API_KEY", "my-secret-key")
    return serve()


def get_flags(server):
    return ["--model=compatible:test", f"--base-url={server.url}/v1", *SMALL]


def write_game():
    Path("game.py").write_text(Path(NIM.rpartition(":")[0]).read_text() + "\nopen('ran', 'w').close()\n")
    return "game.py:Nim:heaps=2"


COMMANDS = ["run a/settings.toml", "resume a --cycles 2", "eval --bank a", "play --bank a --seat O"]


def test_own_run_never_asks_and_received_run_sends_nothing(cli, server, change_machine):
    cli("run", *get_flags(server), "--out=made")
    Path("made").rename("a")
    for command in COMMANDS:
        cli(*command.split(), input="")
    change_machine()
    request_count, stored = len(server.seen), Path("a/run.sqlite").read_bytes()
    for command in [command.replace("cycles 2", "cycles 3") for command in COMMANDS]:
        message = cli(*command.split(), status=2, input="").stderr
        assert f"send the key in COTLOOP_API_KEY to {server.url}/v1" in message
    for command in ("report a", "export a --format turns", "run a/settings.toml --dry-run"):
        cli(*command.split())
    assert (len(server.seen), Path("a/run.sqlite").read_bytes()) == (request_count, stored)
    cli("resume", "a", "--cycles=3", "--trust")
    cli("resume", "a", "--cycles=4")


def test_typed_changes_to_an_own_run_never_ask(cli, server, serve):
    cli("run", *get_flags(server), "--set=model.price.input=1", "--set=model.price.output=1", "--out=a")
    other_url = f"{serve().url}/v1"
    cli("resume", "a", "--cycles=2", "--set=model.price.input=2", f"--set=model.base_url={other_url}")
    cli("run", "a/settings.toml", f"--base-url={server.url}/v1")


@pytest.mark.parametrize("name", ["few-shot", "hanoi", "puzzles", "keydoor", "lucky-max"])
def test_report_of_a_received_study_neither_asks_nor_runs_code(cli, server, name):
    Path("study").mkdir()
    Path("rival.toml").write_text('kind = "model"\nmodel = "openai:gpt-6-luna"')
    overrides = {"game": write_game(), "opponents": ["rival.toml"]}
    Path("study/study.json").write_text(json.dumps({"name": name, "scale": "quick", "overrides": overrides}))
    cli("report", "study", "--json")
    assert not Path("ran").exists()


def test_received_seeds_and_study_send_nothing(cli, server, change_machine):
    cli("run", *get_flags(server), "--seeds=2", "--out=seeds")
    shutil.rmtree("seeds/seed-1")
    Path("study").mkdir()
    overrides = {"model.name": "compatible:test", "model.base_url": f"{server.url}/v1", "game": write_game()}
    Path("study/study.json").write_text(json.dumps({"name": "lock-in", "scale": "quick", "overrides": overrides}))
    change_machine()
    request_count = len(server.seen)
    for command in ("resume seeds", "resume study", "study lock-in --out study"):
        assert "--trust" in cli(*command.split(), status=2).stderr
    cli("report", "study")
    assert (len(server.seen), Path("ran").exists()) == (request_count, False)
    cli("resume", "seeds", "--trust")


def test_stored_opponent_is_shown_and_needs_consent_beside_the_users_own_model(cli, server, serve, change_machine):
    other = serve()
    Path("rival.toml").write_text(f'kind = "model"\nmodel = {{ name = "compatible:x", base_url = "{other.url}" }}')
    flags = ["--model=openai:gpt-6-luna", "--opponent=rival.toml", *SMALL, "--out=a"]
    assert other.url in cli("run", *flags, status=2).stderr
    cli("run", *flags, "--trust")
    Path("rival.toml").unlink()
    assert other.url in Path("a/report.html").read_text("utf-8")
    cli("run", "a/settings.toml", "--out=b", "--seed=1")
    assert len(cotloop.compare(["a", "b"]).groups) == 1
    change_machine()
    assert other.url in cli("eval", "--bank=a", "--model=openai:gpt-6-luna", status=2).stderr


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('critic.template = "./private.env"', "private.env to openai's API"),
        ("model.price = { input = 0, output = 0 }", "as $0 input, $0 output"),
        ("budget = 900", "spend up to $900.00"),
        ('model.api_key_env = "ANTHROPIC_API_KEY"', "send the key in ANTHROPIC_API_KEY"),
        ('judge.stockfish = "./private.env"', "run the program"),
        ('train.reward.custom = ["game.py:reward"]', "run the Python code in"),
        ('critic.model = { name = "local:a/b", trust_remote_code = true }', "code that comes with a/b"),
    ],
)
def test_file_needs_consent_for_what_it_adds_to_typed_settings(cli, server, text, shown):
    write_game()
    Path("private.env").write_text("SECRET=1")
    Path("theirs.toml").write_text(text)
    assert shown in cli("run", "theirs.toml", "--model=openai:gpt-6-luna", status=2).stderr
    assert not server.seen


def test_received_code_runs_only_with_consent_to_that_content(cli, server, change_machine):
    cli("run", *get_flags(server), f"--game={write_game()}", "--out=a")
    change_machine()
    for command in [*COMMANDS, "run a/settings.toml --dry-run", "train sft --from a", "train grpo a/settings.toml"]:
        cli(*command.split(), status=2, input="")
    assert not Path("ran").exists()
    cli("run", "a/settings.toml", "--dry-run", "--trust")
    assert Path("ran").exists()
    Path("game.py").write_text("import os")
    assert "game.py" in cli("run", "a/settings.toml", "--dry-run", status=2).stderr


def test_consent_covers_exactly_what_was_shown(server):
    def write_settings(url):
        Path("s.toml").write_text(f'{SMALL_TOML}model = {{ name = "compatible:x", base_url = "{url}" }}')

    questions = []
    write_settings(server.url)
    with using_policy(ConsentPolicy(lambda question: not questions.append(question))):
        cotloop.load_settings("s.toml")
    assert server.url in questions[0]
    Path("s.toml").write_text("seed = 4\n" + Path("s.toml").read_text())
    assert cotloop.load_settings("s.toml").seed == 4
    write_settings(f"{server.url}/other")
    with pytest.raises(BadInput, match="trust=True"):
        cotloop.load_settings("s.toml")
    assert cotloop.load_settings("s.toml", trust=True).model.base_url.endswith("other")


def test_received_price_is_not_inherited_by_eval(cli, server, change_machine):
    free = ["--set=model.price.input=0", "--set=model.price.output=0"]
    cli("run", "--model=openai:gpt-6-luna", *free, *SMALL, "--out=a")
    change_machine()
    assert "$0 input" in cli("eval", "--bank=a", "--model=openai:gpt-6-luna", status=2).stderr
