"""Files as people really save them, files past the limits, and what a command may import."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import cotloop
from cotloop import BadInput, load_settings
from tests.conftest import played
from tests.simulated import simulate

FILES = {
    "s.toml": 'game = "Tic-Tac-Toe"\nopponents = ["rival é.toml"]\n[prompt]\ntemplate = "my prompt.jinja"\n',
    "rival é.toml": 'kind = "minimax"\ndepth = 2\n',
    "my prompt.jinja": "{{ rules }}\n{{ position }}\nLegal moves: {{ legal_moves | join(', ') }}\n",
}


def test_files_saved_on_windows_give_the_same_run():
    asked = []
    for folder, start, end in (("plain", "", "\n"), ("Mes données", "\ufeff\r\n", "\r\n")):
        Path(folder).mkdir()
        for name, text in FILES.items():
            Path(folder, name).write_bytes((start + text.replace("\n", end) + end).encode())
        settings = load_settings(Path(folder, "s.toml"))
        given = {"game": settings.game, "opponents": settings.opponents, "prompt__template": settings.prompt.template}
        asked.append(sorted(simulate(Path(folder, "run"), cycles=1, **given).prompts))
    assert asked[0] == asked[1]
    assert played(Path("plain/run")) == played(Path("Mes données/run"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# " + "x" * 2**20, "limit of 1 MB"),
        ("games = " + "[" * 100_000, "deeper than the limit of 16"),
        ("games = " + "[" * 20 + "]" * 20, "deeper than the limit of 16"),
        ("a." * 400_000 + "b = 1", "deeper than the limit of 16"),
        ("seed = " + "9" * 5000, "number too long"),
        ("game = “chess”", r"in 'game = \\u201cchess"),
    ],
    ids=range(6),
)
def test_settings_past_a_limit_are_refused(text, message):
    Path("s.toml").write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=message):
        load_settings("s.toml")


def test_judge_passes_over_a_line_past_the_limit(cli, monkeypatch):
    monkeypatch.setattr("cotloop.cli.judging.LONGEST_LINE", 100)
    lines = [json.dumps({"moves": [], "reply": "x" * 250}), '{"moves": ["B2"]}']
    first, second = map(json.loads, cli("judge", input="\n".join(lines), status=2).stdout.splitlines())
    assert ("line 1: longer than" in first["error"], second["value"]) == (True, 0)


@pytest.mark.parametrize("damage", ["newer", "cut", "no plan"])
@pytest.mark.parametrize(
    "command", [["report"], ["resume"], ["export", "--format", "turns"]], ids=lambda words: words[0]
)
def test_a_damaged_or_newer_run_is_named_and_left_untouched(cli, damage, command):
    simulate(Path("run"), cycles=1, games=1, probe__max_positions=2)
    database = Path("run/run.sqlite")
    stored = database.read_bytes()
    changed = {
        "newer": stored[:63] + b"\x63" + stored[64:],
        "cut": stored[: len(stored) // 3],
        "no plan": stored.replace(b'"planned_cycles"', b'"planned_cycleZ"'),
    }
    database.write_bytes(changed[damage])
    before = {path.name: path.read_bytes() for path in Path("run").iterdir()}
    assert ("newer" if damage == "newer" else "damaged") in cli(*command, "run", status=2).stderr
    assert {path.name: path.read_bytes() for path in Path("run").iterdir()} == before


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cotloop", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")}


def test_help_and_lists_import_nothing_heavy():
    assert not imported_by("--help") & {"pydantic", "numpy", "asyncio"}
    assert not (imported_by("list", "games") | imported_by("list", "studies")) & {"numpy", "chess", "jinja2"}


def test_a_hosted_run_and_its_report_never_import_torch(serve):
    serve()
    small = ["--cycles", 1, "--games", 1, "--set", "probe.max_positions=2"]
    imported = imported_by("run", "--model", "openai:gpt-6-luna", *small, "--out", "run")
    assert {"openai", "matplotlib"} <= imported
    assert not imported & {"torch", "transformers"}
    assert cotloop.findings("run").status == "finished"
