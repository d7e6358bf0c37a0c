"""A user's game, and the Python API, behave as the manual says."""

import json
from pathlib import Path

import pytest

import cotloop
from cotloop import BadInput, Game, State
from cotloop.games import load_game
from cotloop.judge import judge_for
from cotloop.loop.extrapolation import evaluation_starts
from cotloop.settings import JudgeSettings
from tests.conftest import NIM, rows
from tests.simulated import GAME, copier, guesser, judge, offered, says, simulate


class Card(State):
    """One card is dealt face down, and the player guesses it."""

    def __init__(self, key):
        self.key, self.legal_moves = key, [] if len(key) > 1 else ["h", "l"]
        self.outcome = None if len(key) == 1 else (int(key[0] == key[1]),)

    def play(self, move):
        return type(self)(self.key + move)


class HiddenCard(Card):
    def describe(self):
        return "A card."


class OpenGuess(Game):
    rules, move_pattern, seats, variants, state_class = "Name the card.", "h|l", ("solver",), ("any",), Card

    def start(self):
        return self.state_class("h")

    def draw_start(self, variant, random):
        return self.state_class(random.choice("hl"))

    def position(self, key):
        return self.state_class(key)


class HiddenGuess(OpenGuess):
    state_class = HiddenCard


class UnchangingDescription(OpenGuess):
    class state_class(Card):
        def describe(self):
            return self.key[0]


def test_check_fails_a_game_with_hidden_information():
    assert cotloop.check_game(OpenGuess)
    with pytest.raises(BadInput, match="hides information"):
        cotloop.check_game(HiddenGuess)
    with pytest.raises(BadInput, match="hides information"):
        simulate(Path("run"), guesser, game=HiddenGuess)


def test_game_class_runs_although_a_move_leaves_its_description_unchanged():
    simulate(Path("run"), guesser, game=UnchangingDescription, cycles=1)
    assert cotloop.findings("run").status == "finished"


def test_eval_tries_the_starts_that_draw_start_gives():
    game_judge = judge_for(load_game(f"{__name__}:OpenGuess"), JudgeSettings())
    assert {state.key for state in evaluation_starts(game_judge, "any", 0, 40)} == {"h", "l"}


def test_api_takes_paths_and_names_what_it_cannot_take():
    assert cotloop.load_settings(None, {"prompt.template": Path("a.jinja")}).prompt.template == "a.jinja"
    for game, cause in ((OpenGuess(), "text, a path or a class"), (Path(NIM.rpartition(":")[0]), "FILE.py:NAME")):
        with pytest.raises(BadInput, match=cause):
            cotloop.check_game(game)


def test_error_in_a_game_gives_its_line():
    Path("broken.py").write_text("x = 1\ny = x / 0\n")
    with pytest.raises(BadInput, match=r"ZeroDivisionError.*broken\.py, line 2"):
        cotloop.check_game("broken.py:Game")


def test_seeds_directory_loads_exports_and_compares(serve, monkeypatch):
    monkeypatch.setattr("cotloop.report.page.as_svg", lambda _: "")
    monkeypatch.setattr("cotloop.report.drawing.save_charts", lambda *_, **__: None)
    overrides = {"model": serve().model("openai"), "cycles": 1, "games": 1, "probe.max_positions": 2}
    cotloop.run_seeds(cotloop.load_settings(None, overrides), 2, out="seeds")
    assert cotloop.compare("seeds").groups[0].seeds == [0, 1]
    assert cotloop.load("seeds").looks[["seed", "cycle"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    cotloop.export("seeds", "cycles", "cycles.jsonl")
    assert [json.loads(line)["seed"] for line in Path("cycles.jsonl").read_text().splitlines()] == [0, 1]


def test_model_opponent_without_a_legal_move_does_not_forfeit():
    def write_reply(prompt, rng):
        return "Move: z9" if "single line" in prompt else guesser(prompt, rng)

    simulate(Path("run"), write_reply, opponents=["model-move-only"], cycles=1)
    assert rows(Path("run"), "SELECT DISTINCT ending FROM episodes") == [("played out",)]
    assert "played at random" in "".join(cotloop.findings("run").symptoms)


def test_bank_keeps_no_trace_that_passes_up_a_win(finished_run):
    traces = [(GAME.position(key), move) for key, move in rows(finished_run, "SELECT position, move FROM traces")]
    slow_wins = [state for state, _ in traces if set(state.motifs().get("win", "")) < set(judge(state).correct_moves)]
    assert slow_wins
    assert all(move in state.motifs().get("win", [move]) for state, move in traces)


def test_prompt_says_when_an_examples_sides_are_swapped():
    for prompt in filter(lambda prompt: "A good answer" in prompt, prompts := simulate(Path("run"), copier).prompts):
        assert ("with X and O swapped:" in prompt) == ("X to play" in prompt and "O to play" in prompt)
    assert any("swapped" in prompt for prompt in prompts)


def test_judge_grades_the_given_position_and_exported_turns(cli, finished_run):
    line = {"position": "XX./OO./...", "moves": [], "reply": "Move: a1"}
    judged = json.loads(cli("judge", input=json.dumps(line)).stdout)
    assert (judged["correct_moves"], judged["correct"]) == (["c1"], False)
    assert "not to" in cli("judge", input=json.dumps(line | {"moves": ["a1"]}), status=2).stdout
    exported = cli("export", finished_run, "--format=turns").stdout
    unmarked = "".join(json.dumps(json.loads(row) | {"correct": None}) + "\n" for row in exported.splitlines())
    grades = [
        [json.loads(row)["correct"] for row in text.splitlines()]
        for text in (exported, cli("judge", input=unmarked).stdout)
    ]
    assert grades[0] == grades[1]


def test_sft_export_omits_repaired_reasoning_and_mentions_of_the_example(cli):
    def write_reply(prompt, rng):
        move = rng.choice(offered(prompt))
        return f"As in the example, this holds.\nMove: {move}" if "A good answer" in prompt else says(move)

    simulate(Path("run"), write_reply)
    exported = [json.loads(row) for row in cli("export", "run", "--format=sft").stdout.splitlines()]
    with_reasoning = [row for row in exported if not row["completion"][0]["content"].startswith("Move:")]
    assert {row["origin"] for row in exported} == {"game", "repair"}
    assert {row["origin"] for row in with_reasoning} == {"game"}
    assert not any("example" in str(row["completion"]) for row in exported)
    assert all(("analysis" in row["prompt"][0]["content"]) == (row in with_reasoning) for row in exported)


@pytest.mark.parametrize("flags", [["--model", "openai:a", "--model=openai:b"], ["--recipe=wins", "--recipe=paper"]])
def test_option_given_twice_is_refused(cli, flags):
    assert "given twice" in cli("run", *flags, status=2).stderr


def test_unlike_setting_is_not_suggested(cli):
    assert "Did you mean" not in cli("run", "--set=model.top_p=1", status=2).stderr
