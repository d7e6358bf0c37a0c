"""The report in real Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import cotloop
from cotloop.report import viewer
from tests.conftest import NIM, rows
from tests.simulated import guesser, simulate

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on any console error or network request."""
    problems = []
    page = browser.new_page()
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))

    def open_page(path, width=1280):
        if path.is_dir():
            cotloop.write_report(path)
            path = path / "report.html"
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_page
    page.close()
    assert not problems


@pytest.mark.parametrize("width", [1280, 360])
def test_the_verdict_is_on_the_first_screen(visit, finished_run, width):
    page = visit(finished_run, width)
    box = page.locator("#verdict").bounding_box()
    assert page.inner_text("h1").startswith("Improved")
    assert box["y"] + box["height"] < 800
    assert page.locator("img.chart").count() == 7


def test_filters_and_keys(visit, finished_run):
    page = visit(finished_run)
    games = page.locator("#game-list option")
    page.select_option("#filter-cycle", "6")
    assert "Example: a" in page.inner_text("#turn")
    page.select_option("#filter-cycle", "")
    assert games.count() == 6 * 18
    page.select_option("#filter-cycle", "1")
    page.select_option("#filter-opponent", "minimax")
    page.select_option("#filter-result", "lost")
    [(lost,)] = rows(
        finished_run, "SELECT count(*) FROM episodes WHERE cycle = 1 AND opponent = 'minimax' AND score = 0"
    )
    assert games.count() == lost > 0
    page.check("#filter-blunder")
    shown = page.inner_text("#turn")
    assert all(words in shown for words in ("a blunder", "As the model saw it", "No example", "Vote:", "Sample 2"))
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#turn h3").startswith("minimax")
    for _ in range(9):
        page.keyboard.press("ArrowRight")
    assert "Game lost" in page.inner_text("#turn")
    page.select_option("#filter-result", "won")
    assert "No game" in page.inner_text("#turn")

    page.select_option("#filter-origin", "repaired")
    [(repaired,)] = rows(
        finished_run, "SELECT count(*) FROM traces WHERE origin = 'repair' AND dropped_in_cycle IS NULL"
    )
    assert page.locator("#trace-list option").count() == repaired


def test_hostile_text_stays_text(visit, hostile_run):
    page = visit(hostile_run, 360)
    for where in ("#turn", "#trace"):
        assert "</script><script>window.hacked=1</script><img" in page.inner_text(where)
    assert "[bold]<b>hostile" in page.inner_text("header")
    assert page.evaluate("window.hacked") is None


def test_a_large_run_says_which_games_it_left_out(visit, finished_run, monkeypatch):
    monkeypatch.setattr(viewer, "GAME_BYTES", 450_000)
    page = visit(finished_run)
    shown = page.locator("#game-list option").count()
    assert f"{108 - shown} of 108 games are left out: every game of cycles " in page.inner_text("#left-out")
    assert {"1", "6"} <= set(page.locator("#filter-cycle option").all_inner_texts())


@pytest.mark.parametrize(("game", "shown"), [("chess:cap=3", "(estimated)"), ("hanoi", " left"), (NIM, "Heap a")])
def test_the_viewer_steps_through_other_games(visit, tmp_path, game, shown):
    quick = {"cycles": 1, "games": 1, "probe__enabled": False, "judge__nodes": 500, "judge__depth": 1}
    simulate(tmp_path / "run", guesser, game=game, opponents=["random"], **quick)
    page = visit(tmp_path / "run", 390)
    assert shown in page.inner_text("#turn")
    assert page.locator("#turn .values .right").count() > 0
    while page.is_enabled("#step-on"):
        page.click("#step-on")
    assert "The last position" in page.inner_text("#turn")


def test_the_comparison_page(visit, finished_run, hostile_run, tmp_path):
    cotloop.compare([finished_run, hostile_run], out=tmp_path)
    assert visit(tmp_path / "compare.html", 360).locator("img.chart").count() == 9


def test_a_run_with_no_cycle_yet(visit, tmp_path):
    def outage(*_):
        raise cotloop.ModelFailure("<i>outage</i>")

    # Playwright keeps an event loop running in this thread, as a notebook would.
    with pytest.raises(cotloop.ModelFailure):
        simulate(tmp_path / "run", outage)
    assert "Stopped: <i>outage</i>" in visit(tmp_path / "run").inner_text("#verdict")
