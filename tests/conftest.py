import os
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from cotloop.cli.main import app
from tests.server import Server
from tests.simulated import copier, says, simulate

# The tests run side by side, and tiny models gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = "1"
# Consent is recorded for the whole process, since runs that tests share are made once.
STATE_DIRECTORY = TemporaryDirectory()
os.environ["XDG_STATE_HOME"] = STATE_DIRECTORY.name
# Triton reads this as it is imported.
if not shutil.which("nvidia-smi"):
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quick")

NIM = f"{Path(__file__).parents[1] / 'examples/nim.py'}:Nim"
HOSTILE = (
    "=HYPERLINK(1) </script><script>window.hacked=1</script><img src=x onerror='window.hacked=1'><!--<script> "
    "\x1b[2J\x1b]0;title\x07\x9b [bold red]rich[/] [/nothing] :smile: \ud83d {{ 7 * 7 }} $x^$"
)


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch):
    """No test meets the developer's keys, or writes into the checkout."""
    monkeypatch.chdir(tmp_path)
    if "live" not in request.node.name:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "ANTHROPIC_", "COTLOOP_API")):
                monkeypatch.delenv(name)


@pytest.fixture
def serve(monkeypatch):
    with ExitStack() as stack:

        def start(*arguments, **options):
            server = stack.enter_context(Server(*arguments, **options))
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def children():
    """Lists the solvers' processes that this one has started and that still live."""
    psutil = pytest.importorskip("psutil", reason="needs psutil, which comes with the local extra")
    return lambda: [
        child
        for child in psutil.Process().children()
        if child.status() != "zombie" and any(name in str(child.cmdline()) for name in ("stockfish", "bitbully"))
    ]


@pytest.fixture
def cli():
    def invoke(*arguments, status=0, input=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "copier"
    simulate(path, cycles=6, games=6, probe__every=3)
    return path


def hostile(prompt, random):
    return f"{HOSTILE}\n{says(copier(prompt, random)[-2:])}"


@pytest.fixture(scope="session")
def hostile_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "[bold]<b>hostile"
    simulate(path, hostile)
    return path


def rows(run, query):
    with closing(sqlite3.connect(run / "run.sqlite")) as database:
        return database.execute(query).fetchall()


def played(run):
    """All that a run decided."""
    return [rows(run, f"SELECT * FROM {table} ORDER BY 1, 2, 3") for table in ("turns", "episodes", "traces", "probes")]
