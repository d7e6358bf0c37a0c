import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

import cotloop
from cotloop import BadInput, ModelFailure, Observer
from cotloop.prompting.notes import REPAIR_HINT
from cotloop.store.database import FORMAT_VERSION
from cotloop.store.folder import RunFolder
from cotloop.store.planning import make_plan
from tests.conftest import played, rows
from tests.simulated import GAME, SimulatedModel, board, carry_on, copier, guesser, judge, offered, simulate, skilled


def held_out(run):
    with RunFolder(run).reading() as database:
        return set(database.plan().held_out)


def banked_classes(run):
    return {GAME.position(key).class_key for (key,) in rows(run, "SELECT position FROM traces")}


def test_no_probe_class_reaches_the_bank_though_games_meet_them(finished_run):
    assert rows(finished_run, "SELECT count(*) FROM turns WHERE learner AND held_out AND correct") > [(10,)]
    assert len(banked_classes(finished_run)) > 50
    assert not banked_classes(finished_run) & held_out(finished_run)


def test_the_split_follows_its_own_seed_and_spares_openings():
    def split(**overrides):
        return make_plan(cotloop.load_settings(None, overrides)).held_out

    assert split() == split(seed=7) != split(probe={"split_seed": 1})
    assert len(split()) == 84
    assert all(judge(state).decisive and state.ply > 2 for state in map(GAME.position, split()))


def test_the_same_seed_gives_the_same_run_whatever_order_replies_arrive_in(tmp_path):
    class Jittery(SimulatedModel):
        order = Random(1)

        async def sample(self, request):
            for _ in range(self.order.randrange(30)):
                await asyncio.sleep(0)
            return await super().sample(request)

    simulate(tmp_path / "a", critic__enabled=True)
    simulate(tmp_path / "b", Jittery(copier), critic__enabled=True)
    simulate(tmp_path / "c", critic__enabled=True, seed=1)
    assert played(tmp_path / "a") == played(tmp_path / "b") != played(tmp_path / "c")


def test_a_cycles_games_run_at_once_from_both_seats(tmp_path):
    class Counting(SimulatedModel):
        waiting = peak = 0

        async def sample(self, request):
            self.waiting += 1
            self.peak = max(self.peak, self.waiting)
            await asyncio.sleep(0.001)
            self.waiting -= 1
            return await super().sample(request)

    model = simulate(tmp_path / "run", Counting(copier), cycles=2, games=3, probe__enabled=False)
    assert model.peak == 2 * 9
    assert {count for (count,) in rows(tmp_path / "run", "SELECT count(*) FROM episodes GROUP BY opponent, seat")} == {
        3
    }


def test_an_extended_run_plays_as_one_that_was_planned_longer(tmp_path):
    simulate(tmp_path / "whole", cycles=4)
    simulate(tmp_path / "parts", cycles=2)
    carry_on(tmp_path / "parts", cycles=4)
    assert played(tmp_path / "whole")[:3] == played(tmp_path / "parts")[:3]
    assert len((tmp_path / "parts/cycles.csv").read_text().splitlines()) == 5


@pytest.mark.parametrize("stop_after", [100, 400, 600, 1100])
def test_resuming_buys_no_sample_twice(tmp_path, stop_after):
    def failing(prompt, random):
        if len(first.prompts) > stop_after:
            raise ModelFailure("outage")
        return copier(prompt, random)

    whole, first = simulate(tmp_path / "whole"), SimulatedModel(failing)
    with pytest.raises(ModelFailure):
        simulate(tmp_path / "broken", first)
    assert cotloop.findings(tmp_path / "broken").status == "stopped"
    second = carry_on(tmp_path / "broken")
    assert stop_after + len(second.prompts) == len(whole.prompts)
    assert played(tmp_path / "whole") == played(tmp_path / "broken")


def test_forfeits_are_losses_from_both_seats(tmp_path):
    simulate(tmp_path / "run", lambda *_: "Move: z9", cycles=1)
    endings = rows(tmp_path / "run", "SELECT DISTINCT seat, score, ending FROM episodes ORDER BY 1")
    assert endings == [("O", 0, "learner forfeited"), ("X", 0, "learner forfeited")]
    assert cotloop.findings(tmp_path / "run").cycles[0].accuracy == 0


def test_samples_that_lost_the_vote_are_banked_too(finished_run):
    assert rows(finished_run, "SELECT count(*) FROM traces WHERE origin = 'game' AND game_score IS NULL") > [(0,)]
    assert rows(finished_run, "SELECT min(correct) FROM traces") == [(1,)]


def test_repair_teaches_by_elimination_and_never_scores(tmp_path):
    model = simulate(tmp_path / "run", skilled(lambda _: 0), cycles=1)
    hinted = [prompt for prompt in model.prompts if REPAIR_HINT in prompt]
    assert hinted
    assert all(set(offered(prompt)) < set(board(prompt).legal_moves) for prompt in hinted)
    [cycle] = cotloop.findings(tmp_path / "run").cycles
    assert (cycle.accuracy, cycle.repaired_share) == (0, 1)
    assert not any("Move: " in prompt.replace("Move: <move>", "") for prompt in hinted)


@pytest.mark.parametrize("excuse", ["The others are ruled out.", "It is the only legal move.", "The best move is d9."])
def test_a_repaired_trace_that_needs_its_hint_is_not_kept(tmp_path, excuse):
    def policy(prompt, random):
        return f"{excuse}\n{guesser(prompt, random)[-8:]}" if REPAIR_HINT in prompt else guesser(prompt, random)

    simulate(tmp_path / "run", policy, cycles=1)
    found = cotloop.findings(tmp_path / "run")
    assert found.repaired_share == 0
    assert found.rejections["makes no sense without the repair hint"] > 0


@pytest.mark.parametrize(
    ("settings", "scores", "lowest_correct"),
    [
        ({"recipe": "wins"}, [(1,)], 0),
        ({"recipe": "wins", "bank__draws": True}, [(0.5,), (1,)], 0),
        ({"bank__keep": "both"}, [(1,)], 1),
    ],
)
def test_keeping_by_result(tmp_path, settings, scores, lowest_correct):
    run = tmp_path / "run"
    simulate(run, guesser, games=12, **settings)
    assert rows(run, "SELECT DISTINCT game_score FROM traces ORDER BY 1") == scores
    assert rows(run, "SELECT min(correct) FROM traces") == [(lowest_correct,)]
    assert not rows(run, "SELECT 1 FROM samples WHERE purpose = 'repair'")


def test_the_critic_sees_each_trace_once_and_its_rejections_hold(tmp_path):
    def policy(prompt, random):
        if "Verdict: sound" not in prompt:
            return copier(prompt, random)
        return "Verdict: unsound" if "Chosen move: b2" in prompt else "Verdict: sound"

    model = simulate(tmp_path / "run", policy, critic__enabled=True, cycles=4)
    reviews = [prompt for prompt in model.prompts if "Verdict: sound" in prompt]
    assert len(reviews) == len(set(reviews)) > 20
    assert any("can win at once at" in prompt for prompt in reviews)
    assert not rows(tmp_path / "run", "SELECT 1 FROM traces WHERE move = 'b2'")


def test_the_paper_recipe(tmp_path):
    run = tmp_path / "run"
    simulate(run, guesser, recipe="paper", cycles=4, games=2)
    cycles = cotloop.findings(run).cycles
    assert {row.games for row in cycles} == {10}
    assert max(row.requests for row in cycles) <= 200
    assert rows(run, "SELECT DISTINCT cycle FROM traces WHERE dropped_in_cycle IS NULL") == [(4,)]
    assert rows(run, "SELECT DISTINCT origin FROM traces ORDER BY 1") == [("game",), ("opponent",)]
    assert not rows(run, "SELECT 1 FROM turns WHERE seen_position != position")


def test_the_bank_off_control_shows_the_same_board_without_the_example(tmp_path):
    model = simulate(tmp_path / "run", cycles=1, probe__final_samples=1)
    final = model.prompts[-2 * 84 :]
    bare = [prompt for prompt in final if "A good answer" not in prompt]
    assert sorted(board(prompt).key for prompt in bare) == sorted(board(p).key for p in final if p not in bare)
    probe = cotloop.findings(tmp_path / "run").probe
    assert probe["after"] == pytest.approx(probe["copy_nearest"], abs=0.02)


def test_a_near_perfect_model_stops_the_run_unless_told_to_go_on(tmp_path):
    perfect = skilled(lambda _: 1)
    with pytest.raises(ModelFailure, match=r"near perfect.*connect4"):
        simulate(tmp_path / "run", perfect)
    assert rows(tmp_path / "run", "SELECT DISTINCT purpose FROM samples") == [("probe",)]
    carry_on(tmp_path / "run", perfect, guards={"near_perfect": False})
    assert cotloop.findings(tmp_path / "run").status == "finished"


def test_a_borrowed_bank_still_bars_held_out_classes(tmp_path, finished_run):
    run = tmp_path / "run"
    simulate(run, cycles=1, bank__start_from=str(finished_run), probe__split_seed=5)
    assert banked_classes(finished_run) & held_out(run)
    assert not banked_classes(run) & held_out(run)
    assert rows(run, "SELECT count(*) FROM traces WHERE source_run = 'copier' AND origin = 'repair'") > [(0,)]
    assert cotloop.findings(run).probe["before"] > 0.55


def test_a_borrowed_bank_obeys_the_new_runs_keep_rule(tmp_path, finished_run):
    simulate(tmp_path / "run", cycles=1, recipe="wins", bank__start_from=str(finished_run))
    assert rows(tmp_path / "run", "SELECT DISTINCT game_score, origin FROM traces WHERE source_run NOT NULL") == [
        (1, "game")
    ]


def test_a_run_is_never_overwritten_and_has_one_writer(tmp_path):
    refusals = []

    class Intruder(Observer):
        def cycle_done(self, row):
            with pytest.raises(BadInput, match="already running") as refusal:
                carry_on(tmp_path / "run")
            refusals.append(refusal)
            assert cotloop.write_report(tmp_path / "run").status == "running"

    simulate(tmp_path / "run", observer=Intruder(), cycles=1)
    before = played(tmp_path / "run")
    with pytest.raises(BadInput, match="already holds a run"):
        simulate(tmp_path / "run", seed=1)
    assert refusals
    assert played(tmp_path / "run") == before


def test_resume_keeps_the_template_it_started_with_and_refuses_a_new_experiment(tmp_path):
    template = tmp_path / "mine.jinja"
    template.write_text("Mine. {{ position }}\nLegal moves: {{ legal_moves | join(', ') }}")
    simulate(tmp_path / "run", cycles=2, prompt__template=str(template))
    template.unlink()
    assert carry_on(tmp_path / "run", cycles=3).prompts[0].startswith("Mine.")
    assert carry_on(tmp_path / "run", cycles=3, model={"max_tokens": 50}).prompts == []
    for change, message in (
        ({"seed": 3}, "cannot change"),
        ({"model.max_tokens": 5}, "cannot change"),
        ({"cycles": 1}, "already played 3"),
    ):
        with pytest.raises(BadInput, match=message):
            carry_on(tmp_path / "run", **change)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_run_stored_in_each_format_opens_unchanged_and_extends(tmp_path, version):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database:
        database.executescript((Path(__file__).parent / f"data/format-{version}.sql").read_text("utf-8"))
    stored, before = (tmp_path / "run.sqlite").read_bytes(), cotloop.load(tmp_path)
    assert len(cotloop.write_report(tmp_path).cycles) == 2
    assert cotloop.export(tmp_path, "sft", "sft.jsonl") > 0
    assert (tmp_path / "run.sqlite").read_bytes() == stored
    carry_on(tmp_path, cycles=3)
    assert len(cotloop.write_report(tmp_path).cycles) == 3
    assert cotloop.load(tmp_path).turns.head(len(before.turns)).equals(before.turns)


def test_settings_that_cannot_be_read_are_named(tmp_path):
    simulate(tmp_path / "run", cycles=1)
    with closing(sqlite3.connect(tmp_path / "run/run.sqlite")) as database, database:
        database.execute("UPDATE meta SET value = json_set(value, '$.settings.odd', 1) WHERE name = 'plan'")
    with pytest.raises(BadInput, match=r"damaged.*settings\.odd"):
        cotloop.load(tmp_path / "run")


def test_a_newer_format_is_refused(tmp_path):
    simulate(tmp_path / "run", cycles=1)
    rows(tmp_path / "run", "PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="newer cotloop"):
        cotloop.load(tmp_path / "run")


def test_runs_work_inside_a_running_event_loop(tmp_path):
    async def notebook_cell():
        simulate(tmp_path / "run", cycles=1)

    asyncio.run(notebook_cell())
    assert cotloop.findings(tmp_path / "run").status == "finished"
