"""Inputs are known by their content, and outputs never replace a user's file."""

import os
import shutil
import sqlite3
from pathlib import Path

import pytest

import cotloop
from cotloop import BadInput, Observer
from cotloop.fingerprints import fingerprint_file
from tests.conftest import NIM, rows
from tests.simulated import carry_on, copier, guesser, simulate

NIM_SOURCE = Path(NIM.rpartition(":")[0]).read_text()
NORMAL, MISERE = "(1, 0) if to_move else (0, 1)", "(0, 1) if to_move else (1, 0)"
QUICK = {"game": "nim.py:Nim:heaps=2", "cycles": 2, "games": 4, "probe__final_samples": 1}


class Recorder(Observer):
    def __init__(self):
        self.messages = []

    def note(self, message):
        self.messages.append(message)


def list_contents(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize("edited", ["nim.py", "outcome.py"])
def test_changed_game_code_is_named_by_resume_import_and_compare(edited):
    def write_game(expression):
        own = expression if edited == "nim.py" else "get_outcome(to_move)"
        Path("nim.py").write_text("from outcome import get_outcome\n" + NIM_SOURCE.replace(NORMAL, own))
        Path("outcome.py").write_text(f"def get_outcome(to_move):\n    return {expression if own != expression else 0}")

    write_game(NORMAL)
    simulate(Path("a"), guesser, **QUICK)
    write_game(MISERE)
    before = list_contents("a")
    with pytest.raises(BadInput, match=r"changed since this run began: the game code \(.*nim\.py"):
        carry_on(Path("a"), guesser, cycles=3)
    assert list_contents("a") == before
    simulate(Path("b"), guesser, recorder := Recorder(), bank__start_from="a", **QUICK)
    assert "game code has changed" in "".join(recorder.messages)
    for position, move in rows(Path("b"), "SELECT position, move FROM traces"):
        assert move in cotloop.judge_position(game=QUICK["game"], start=position)["correct_moves"]
    assert cotloop.judge_position(game=QUICK["game"], start="2 0 / 0")["correct_moves"] == ["a1"]
    simulate(Path("c"), guesser, seed=1, **QUICK)
    assert cotloop.compare(["a", "c"]).differences[0] == "game code"


def test_changed_url_stays_in_the_record():
    simulate(Path("a"), model={"name": "compatible:x", "base_url": "http://127.0.0.1:1"}, cycles=1)
    carry_on(Path("a"), cycles=2, **{"model.base_url": "http://127.0.0.1:2"})
    assert "earlier replies came from http://127.0.0.1:1" in "".join(cotloop.findings("a").symptoms)


def test_fingerprint_of_large_weights_reads_little_and_sees_every_tensor(monkeypatch):
    numpy_format = pytest.importorskip("safetensors.numpy")
    import numpy as np

    monkeypatch.setattr("cotloop.fingerprints.MAX_FULLY_HASHED_WEIGHTS", 0)
    monkeypatch.setattr("cotloop.fingerprints.BLOCK_COUNT", 2)
    tensors, fingerprints = {"a": np.zeros(10**5), "b": np.zeros(4), "c": np.zeros(2 * 10**5)}, set()
    for value in (0, 1):
        numpy_format.save_file(tensors | {"b": np.full(4, float(value))}, "model.safetensors")
        fingerprints.add(fingerprint_file(Path("model.safetensors")))
    assert len(fingerprints) == 2


def test_database_copied_without_its_log_does_not_reset_the_spending():
    class Copier(Observer):
        def cycle_done(self, row):
            Path("partial").mkdir(exist_ok=True)
            shutil.copy("a/run.sqlite", "partial")
            shutil.copytree("a", "whole", dirs_exist_ok=True)

    simulate(Path("a"), copier, Copier(), model="openai:gpt-6-luna", cycles=1, games=1, probe__enabled=False)
    assert "run.sqlite-wal" in cotloop.findings("partial").stop_reason
    with pytest.raises(BadInput, match=r"without run\.sqlite-wal"):
        carry_on(Path("partial"))
    assert cotloop.findings("whole").cost_usd == cotloop.findings("a").cost_usd > 0
    assert not carry_on(Path("whole")).prompts


def test_refused_resume_leaves_an_older_format_as_it_is():
    Path("old").mkdir()
    with sqlite3.connect("old/run.sqlite") as database:
        database.executescript((Path(__file__).parent / "data/format-1.sql").read_text("utf-8"))
    database.close()
    before = list_contents("old")
    with pytest.raises(BadInput, match="cannot change"):
        carry_on(Path("old"), games=99)
    assert list_contents("old") == before


def test_export_replaces_only_its_own_output_unless_told_to(cli, finished_run):
    def run_export(path, *flags, status=0):
        return cli("export", finished_run, "--format=cycles", "-o", path, *flags, status=status).stderr

    Path("mine.csv").write_text("precious")
    Path("mine.csv").chmod(0o600)
    Path("link.csv").symlink_to("mine.csv")
    for path in ("mine.csv", "link.csv"):
        assert "--overwrite" in run_export(path, status=2)
    assert Path("mine.csv").read_text() == "precious"
    run_export("link.csv", "--overwrite")
    assert (Path("link.csv").is_symlink(), Path("mine.csv").stat().st_mode & 0o777) == (True, 0o600)
    run_export("mine.csv")
    Path("mine.csv").write_text("edited since")
    run_export("mine.csv", status=2)


def test_charts_and_comparisons_check_every_file_before_writing_any(cli, finished_run):
    Path("used").mkdir()
    for name in ("score.svg", "compare.html"):
        Path("used", name).write_text("precious")
    simulate(Path("other"), cycles=1)
    cli("export", finished_run, "--format=charts", "-o", "used", status=2)
    cli("compare", finished_run, "other", "--out=used", status=2)
    assert set(list_contents("used").values()) == {b"precious"}


def test_resume_does_not_write_through_a_link_in_the_run_directory():
    simulate(Path("a"), cycles=1)
    Path("victim").write_text("precious")
    for name in ("cycles.csv", "settings.toml"):
        Path("a", name).unlink()
        Path("a", name).symlink_to(Path("victim").resolve())
    carry_on(Path("a"), cycles=2)
    assert Path("victim").read_text() == "precious"


def test_own_settings_file_reproduces_a_run_whose_template_is_gone(monkeypatch):
    Path("mine.jinja").write_text("{{ position }}\nLegal moves: {{ legal_moves | join(', ') }}")
    simulate(Path("a"), guesser, prompt__template="mine.jinja", cycles=1)
    expected = Path("mine.jinja").read_text()
    Path("mine.jinja").unlink()
    assert Path(cotloop.load_settings("a/settings.toml").prompt.template).read_text() == expected


def test_path_that_is_not_utf8_gives_no_traceback(cli, serve):
    serve()
    directory = os.fsdecode(b"caf\xe9")
    Path(directory).mkdir()
    Path(directory, "nim.py").write_text(NIM_SOURCE)
    flags = ["--model=openai:gpt-6-luna", "--cycles=1", "--games=1", "--set=probe.enabled=false"]
    cli("run", *flags, f"--out={directory}/run")
    cli("report", f"{directory}/run", "--json")
    assert "UTF-8" in cli("run", *flags, f"--game={directory}/nim.py:Nim", status=2).stderr
