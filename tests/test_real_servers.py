"""llama.cpp serving SmolLM2 over all three APIs; and, only when asked for, a paid endpoint."""

import os
import shutil

import pytest

import cotloop
from tests.conftest import rows
from tests.llama import serving

WEIGHTS = os.environ.get("COTLOOP_TEST_GGUF")
LIVE_MODEL = os.environ.get("COTLOOP_LIVE_MODEL")
FREE = {"input": 0, "output": 0}
TINY = {
    "cycles": 1,
    "games": 2,
    "opponents": ["random"],
    "vote.k": 1,
    "probe": {"max_positions": 2, "final_samples": 1},
}


@pytest.fixture(scope="module")
def llama_server():
    if not (shutil.which("llama-server") and WEIGHTS):
        pytest.skip("needs llama-server on PATH and a model in COTLOOP_TEST_GGUF")
    # Left to itself, a model this small almost never ends with a move, and every game would be a forfeit.
    grammar = ["--grammar", 'root ::= [A-Za-z ,]{10,30} ".\\nMove: " [a-c] [1-3]']
    with serving(WEIGHTS, "--parallel", 4, "--ctx-size", 4096, "--threads", 1, *grammar) as (url, _):
        yield url


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
def test_a_whole_run_against_llama_server(llama_server, provider, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llama_server}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", llama_server)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "unused")
    model = {"name": f"{provider}:smollm", "max_tokens": 40, "temperature": 1.0}
    model |= {"base_url": f"{llama_server}/v1"} if provider == "compatible" else {"price": FREE}
    quick = {"model": model, "repair.rounds": 1, "guards": {"unusable": False, "near_perfect": False}}
    found = cotloop.run(cotloop.load_settings(None, TINY | quick), out=tmp_path / "run")
    expected_cost = None if provider == "compatible" else 0
    assert (found.status, found.cycles[0].games, found.cost_usd) == ("finished", 2, expected_cost)
    assert rows(tmp_path / "run", "SELECT count(*) FROM samples WHERE status = 'ok'") > [(0,)]
    assert rows(tmp_path / "run", "SELECT min(input_tokens > 150 AND output_tokens > 0) FROM samples") == [(1,)]


@pytest.mark.skipif(not LIVE_MODEL, reason="spends money; set COTLOOP_LIVE_MODEL and the provider's key to run it")
def test_live_endpoint(tmp_path):
    settings = cotloop.load_settings(None, TINY | {"model": LIVE_MODEL, "budget": 0.5, "guards.near_perfect": False})
    found = cotloop.run(settings, out=tmp_path / "run")
    assert (found.status, found.cycles[0].forfeits) == ("finished", 0)
    assert 0 < found.cost_usd <= 0.5
