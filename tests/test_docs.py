"""The README's commands and the manual's examples, as written, with a tiny model and tiny sizes for the defaults."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

pytest.importorskip("torch", reason="needs the local extra")

from cotloop.settings.model import DEFAULT_MODEL
from cotloop.settings.recipes import PRESETS
from cotloop.studies.bench import Bench
from tests.tiny import saved

ROOT = Path(__file__).parent.parent
# The benchmarks' commands name the sizes that their figures were measured at.
PAGES = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").glob("*.md") if page.stem != "benchmarks")]
TINY = {"cycles": 1, "games": 1, "probe.max_positions": 2, "probe.final_samples": 1, "model.reasoning_tokens": 2}
TINY |= {"judge.nodes": 200, "train.steps": 1, "train.rl.batch": 2, "train.rl.group": 2, "train.sft.batch": 2}
NEEDED = {"runs/FOLDER": "run --out runs/FOLDER", "runs/TRAINED": "train sft --teacher judge --out runs/TRAINED"}


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [found[1] for line in lines if (found := re.search(r"(?:^|&& )cotloop (.*)", line))]


@pytest.fixture
def newcomer(serve, monkeypatch):
    """A folder of the default model's name is found before the hub is asked."""
    serve()
    saved(Path(DEFAULT_MODEL.removeprefix("local:")))
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setitem(PRESETS, "laptop", TINY)
    monkeypatch.setattr("webbrowser.open", lambda _: True)
    # Studies have tests of their own. Here they read their flags, and write their page with no cell run.
    begin = Bench.__init__
    monkeypatch.setattr(Bench, "__init__", lambda *arguments, works: begin(*arguments, works=False))
    # Drawing is most of a tiny run's time, and has tests of its own too.
    monkeypatch.setattr("cotloop.report.page.as_svg", lambda _: "")


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.stem)
def test_a_pages_commands_run_in_order(cli, newcomer, page):
    for command in commands(page):
        for folder, making in NEEDED.items():
            if folder in command and not Path(folder).exists():
                cli(*making.split())
        assert cli(*shlex.split(command, comments=True), input="").output, command


@pytest.mark.parametrize("page", ["python", "training"])
def test_a_pages_python_runs(newcomer, page):
    [code], names = blocks(ROOT / "docs" / f"{page}.md", "python"), {}
    exec(code, names)
    assert names.keys() & {"found", "brevity"}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs/benchmarks.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
