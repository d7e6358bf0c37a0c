"""Whole training runs, on a tiny model."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import peft
import transformers
from safetensors.torch import load_file

import cotloop
from cotloop import BadInput, ModelFailure, Observer, api, load_settings
from cotloop.games import load_game
from cotloop.loop import runner
from cotloop.models.local.loading import load_checkpoint
from cotloop.settings import ModelSettings
from cotloop.store.folder import RunFolder
from cotloop.store.material import ever_banked
from cotloop.store.planning import make_plan
from cotloop.training import answers, checkpoints
from cotloop.training.defaults import training_settings
from cotloop.training.rewards import Rewards, Transition
from cotloop.training.text_policy import TextPolicy
from tests.conftest import NIM, rows
from tests.simulated import GAME, board, judge, simulate
from tests.tiny import saved, tokenizer

SMALL = {"train.steps": 3, "train.rl.batch": 4, "train.rl.group": 4, "train.sft.batch": 4, "train.dpo.batch": 4}
SMALL |= {"games": 1, "probe.max_positions": 4, "model.dtype": "float32", "model.device": "cpu"}
JUDGE = {"train.teacher": "judge"}


class Notes(Observer):
    def __init__(self):
        self.heard = []

    def note(self, message):
        self.heard.append(message)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model"))


def train(model, stages, out, overrides=None, observer=None):
    """Without the report, which takes longer than the training."""
    given = SMALL | {"model.name": model, "train.stages": stages} | (overrides or {})
    runner.start(training_settings(given), Path(out), observer or Observer(), hooks=runner.Hooks(coach=api._coach))
    return cotloop.load(out)


def weights(folder):
    return load_file(Path(folder) / checkpoints.CHECKPOINT)["weights"]


def flags(overrides):
    return [f"--set={key}={json.dumps(value)}" for key, value in overrides.items()]


@pytest.fixture(scope="module")
def taught(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "taught"
    train(model, "sft", folder, JUDGE | {"train.steps": 12, "train.sft.learning_rate": 0.02})
    return folder


def test_one_command_takes_a_hosted_run_through_sft_and_grpo(cli, model):
    simulate(Path("hosted"), model="openai:simulated", probe__max_positions=4)
    result = cli("train", "sft,grpo", "--from", "hosted", "--model", model, "--out", "out", *flags(SMALL))
    assert result.stderr.count("openai:simulated: the provider's terms apply") == 1
    assert all(row in result.stdout for row in ("before", "bank of hosted", "after sft", "after grpo"))
    training = json.loads(cli("report", "out", "--json").stdout)["training"]
    assert training["source"]["accuracy"] == cotloop.findings("hosted").probe["after"]
    assert training["teachers"] == ["openai:simulated"]
    logged = {"loss", "reward_judge", "kl", "entropy", "clip_fraction", "tied_groups", "legality"}
    assert logged <= set(training["curves"])
    assert [check["step"] for check in training["checks"]] == [0, 3, 6]
    assert "training held out" in Path("out/report.html").read_text("utf-8")
    groups = json.loads(cli("compare", "hosted", "out", "--json").stdout)["groups"]
    assert [group["method"] for group in groups] == ["bank", "sft, grpo"]


def test_seeds_repeat_a_training_run_and_compare_it(cli, model, monkeypatch):
    monkeypatch.setattr("cotloop.report.page.as_svg", lambda _: "")
    arguments = ("sft", "--teacher", "judge", "--model", model, "--seeds", 2, "--out", "out", *flags(SMALL))
    assert "Curves:" in cli("train", *arguments).stdout
    assert not torch.equal(weights("out/seed-0"), weights("out/seed-1"))
    [group] = json.loads(cli("compare", "out", "--json").stdout)["groups"]
    assert (group["method"], len(group["runs"])) == ("sft (judge's answers)", 2)
    assert "is finished" in cli("resume", "out").stderr


def test_sft_learns_and_the_judges_teaching_is_labelled(taught):
    losses = cotloop.load(taught).steps.loss
    assert losses.iloc[-1] < 0.6 * losses.iloc[0]
    assert "taught by the judge" in cotloop.findings(taught).verdict.headline


def test_only_rows_without_free_text_are_turned_and_repair_gives_no_reasoning(finished_run):
    with RunFolder(finished_run).reading() as database:
        trace = replace(ever_banked(database)[0], position="XO./.../...", move="b2", origin="game")
    settings = load_settings()
    worked = answers.from_traces(GAME, [replace(trace, move="a3")], settings)
    assert [(each.state.key, each.move) for each in worked if each.reasoning] == [(trace.position, "a3")]
    assert len({each.state.key for each in worked}) == 8
    assert len({each.state.after(each.move).class_key for each in worked}) == 1
    repaired = [replace(trace, origin="repair")]
    assert not any(each.reasoning for each in answers.from_traces(GAME, repaired, settings))
    everything = load_settings(None, {"train.sft.reasoning": "all"})
    assert any(each.reasoning for each in answers.from_traces(GAME, repaired, everything))


def test_the_judges_answers_scan_the_lines_and_are_correct():
    [answer] = answers.from_judge(judge, GAME.position("XX./OO./..."), reasoning=True)
    assert answer.move == "c1"
    assert answer.reasoning.startswith("The lines hold X X -, O O -, - - -, X O -,")
    for state in GAME.positions:
        assert {each.move for each in answers.from_judge(judge, state, reasoning=False)} <= {
            *judge(state).correct_moves
        }


@pytest.mark.parametrize(
    ("stage", "overrides"),
    [
        ("sft", {"train.source": "source"}),
        ("dpo", {"train.source": "source"}),
        ("sft", JUDGE),
        ("dpo", JUDGE),
        ("dpo", {}),
        ("grpo", {}),
        ("grpo", {"train.rl.groups": "episode"}),
        ("ppo", {}),
    ],
)
def test_no_held_out_class_enters_a_loss(model, monkeypatch, stage, overrides):
    if "train.source" in overrides:
        simulate(Path("source"), probe__enabled=False)
    trained, score, decoder = [], TextPolicy.score, tokenizer()

    def spy(policy, rows, temperature):
        if torch.is_grad_enabled():
            trained.extend(decoder.decode(row.tokens[: row.prompt_length]) for row in rows)
        return score(policy, rows, temperature)

    monkeypatch.setattr(TextPolicy, "score", spy)
    steps = train(
        model, stage, "out", overrides | {"probe.share": 0.7, "train.rl.batch": 8, "train.rl.random_starts": 0.3}
    ).steps
    with RunFolder(Path("out")).reading() as database:
        held_out = set(database.plan().held_out)
    assert trained
    assert not held_out & {board(prompt).class_key for prompt in trained}
    assert not any("good answer" in prompt for prompt in trained)
    assert overrides.keys() & {"train.source", "train.teacher"} or steps.masked_turns.max() > 0


def test_a_model_is_probed_only_on_what_all_its_training_held_out(model, taught):
    train(model, "grpo", "everything", {"probe.enabled": False})
    assert train("local:everything", "grpo", "further").probes.empty
    assert cotloop.findings("further").probe["after"] is None
    assert cotloop.evaluate({"model": "local:further", "games": 1}).accuracy is None
    other_split = runner.make_plan(load_settings(None, {"model": f"local:{taught}", "probe.split_seed": 5}))
    assert set() < set(other_split.held_out) < set(runner.make_plan(load_settings()).held_out)
    assert (other_split.settings.prompt.template, other_split.settings.prompt.reasoning) == ("brief", False)


def test_a_loaded_adapter_is_its_own_reference_and_still_learns(taught):
    steps = train(f"local:{taught}", "grpo", "out", {"train.rl.kl": 0.1, "train.rl.learning_rate": 0.05}).steps
    assert (steps.kl[0], steps.clip_fraction[0]) == (0, 0)
    assert steps.kl[2] > 0
    assert torch.equal(load_file(f"out/{checkpoints.CHECKPOINT}")["reference"], weights(taught))


def test_clipping_acts_on_later_passes(model):
    steps = train(model, "ppo", "out", {"train.rl.passes": 4, "train.rl.learning_rate": 0.05}).steps
    assert steps.clip_fraction.max() > 0
    assert steps.value.abs().max() > 0


@torch.inference_mode()
def test_plain_peft_local_and_the_merged_model_agree(cli, model, taught):
    load, tokens = transformers.AutoModelForCausalLM.from_pretrained, torch.arange(20)[None]
    untrained = load(model.removeprefix("local:"))(tokens).logits
    expected = peft.PeftModel.from_pretrained(load(model.removeprefix("local:")), taught)(tokens).logits
    assert not torch.allclose(expected, untrained, atol=0.1)
    ours = load_checkpoint(ModelSettings(name=f"local:{taught}", dtype="float32", device="cpu")).network
    cli("export", taught, "--format", "merged", "-o", "merged")
    for other in (ours, load("merged")):
        torch.testing.assert_close(other(tokens).logits, expected, atol=1e-3, rtol=1e-3)
    assert "not an empty folder" in cli("export", taught, "--format", "merged", "-o", "merged", status=2).stderr


@pytest.mark.parametrize("kind", ["gpt2", "lfm2"])
def test_all_the_weights_and_other_architectures_can_be_trained(tmp_path, kind):
    model = saved(tmp_path / "model", kind, template=None)
    train(model, "sft", "lora", JUDGE | {"model.dtype": "bfloat16"})
    train("local:lora", "grpo", "all", {"train.weights": "all"})
    before, after = (load_file(f"{folder}/model.safetensors") for folder in ("model", "all"))
    assert all(not torch.equal(before[name], after[name]) for name in before if before[name].dim() == 2)
    assert Path("all/generation_config.json").read_text() == Path("model/generation_config.json").read_text()
    assert cotloop.evaluate({"model": "local:all", "games": 1}).forfeits == 0


def test_the_loop_updates_the_adapter_every_few_cycles(cli, model):
    small = SMALL | {"games": 2, "model.reasoning_tokens": 2, "train.every": 2, "train.steps": 2}
    cli("run", "--train", "sft,grpo", "--model", model, "--cycles", 2, "--out", "out", *flags(small))
    earlier = weights("out")
    cli("resume", "out", "--cycles", 4)
    assert rows(Path("out"), "SELECT DISTINCT cycle, stage FROM steps") == [
        (cycle, stage) for cycle in (2, 4) for stage in ("sft", "grpo")
    ]
    assert not torch.equal(weights("out"), earlier)
    assert cotloop.evaluate(bank="out").model == f"local:{Path('out').resolve()}"


def test_a_loop_that_ends_at_its_requests_still_makes_its_last_update(cli, model):
    small = SMALL | {"games": 2, "model.reasoning_tokens": 2, "train.every": 5, "requests": 1}
    cli("run", "--train", "sft", "--model", model, "--out", "out", *flags(small))
    assert rows(Path("out"), "SELECT DISTINCT cycle FROM steps") == [(1,)]
    for name in ("adapter_model.safetensors", checkpoints.CHECKPOINT):
        assert Path("out", name).stat().st_mode == Path("out/cotloop.json").stat().st_mode


def test_a_curriculum_changes_nothing_in_a_game_of_one_size(model):
    train(model, "grpo", "with", {"train.rl.curriculum": 1.0})
    train(model, "grpo", "without")
    assert torch.equal(weights("with"), weights("without"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"train.reward.length": 1}, "punish finishing"),
        ({"train.rl.groups": "episode", "train.reward.outcome": 0, "train.reward.illegal": 0}, "besides judge"),
    ],
)
def test_a_reward_that_cannot_teach_its_groups_is_refused(model, options, cause):
    with pytest.raises(BadInput, match=cause):
        train(model, "grpo", "out", options)


def test_custom_rewards_of_one_name_are_both_paid():
    for name, amount in (("a", 1), ("b", 2)):
        Path(f"{name}.py").write_text(f"def bonus(step): return {amount}")
    plan = make_plan(load_settings(None, {"train.reward.custom": ["a.py:bonus", "b.py:bonus"]}))
    assert Rewards(plan).parts(Transition(GAME.start(), "a1", "", GAME.start().after("a1"), None))["bonus"] == 3


def test_a_killed_run_resumes_to_the_same_weights(model):
    options = JUDGE | {"train.steps": 8, "train.rl.kl": 0.1}
    unbroken = train(model, "sft,grpo", "unbroken", options)
    often = "import cotloop.training.checkpoints as c; c.SECONDS_BETWEEN = 0; from cotloop.cli.main import main; main()"
    arguments = ["train", "sft,grpo", "--model", model, "--out", "killed", *flags(SMALL | options)]
    with subprocess.Popen([sys.executable, "-c", often, *arguments], stderr=subprocess.DEVNULL) as process:
        while not Path("killed/settings.toml").exists() or len(rows(Path("killed"), "SELECT 1 FROM steps")) < 11:
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert cotloop.findings("killed").status == "stopped"
    cotloop.resume("killed")
    assert torch.equal(weights("killed"), weights("unbroken"))
    assert cotloop.load("killed").steps.drop(columns="seconds").equals(unbroken.steps.drop(columns="seconds"))


def test_a_failure_between_checkpoints_repeats_the_steps_since(model):
    class Failing(Observer):
        def stepped(self, record, share_done):
            if record.step == 5:
                raise ModelFailure("stop")

    train(model, "dpo,ppo", "unbroken")
    with pytest.raises(ModelFailure):
        train(model, "dpo,ppo", "broken", observer=Failing())
    cotloop.resume("broken")
    assert torch.equal(weights("broken"), weights("unbroken"))


@pytest.mark.parametrize(
    "game", ["connect4", "chess:cap=2", "hanoi:n=2", "blocks:n=3", "checkers:n=2", "river:n=2", "keydoor:cap=3", NIM]
)
def test_every_game_trains_by_every_method(model, game):
    quick = {"train.steps": 1, "train.rl.batch": 2, "probe.max_positions": 2, "judge.nodes": 500, "judge.depth": 1}
    given = JUDGE | quick | {"game": game, "opponents": ["random"], "train.reward.potential": 0.5}
    steps = train(model, "sft,dpo,grpo,ppo", "out", given).steps
    assert list(steps.stage) == ["sft", "dpo", "grpo", "ppo"]
    assert steps.gradient_norm[:2].min() > 0


def test_weights_extrapolate_and_dpo_compares_two_attempts(model):
    episodes = {"game": "hanoi:n=1..2", "train.rl.groups": "episode", "train.reward.step": 0.1, "train.rl.batch": 12}
    assert train(model, "dpo", "out", episodes).steps.loss.count() > 0
    result = cotloop.evaluate({"model": "local:out", "game": "hanoi:n=2..3", "probe.final_samples": 1, "vote.k": 1})
    assert [(each.variant, each.trained) for each in result.grid] == [
        ("n=2,pegs=3,goal=2", True),
        ("n=3,pegs=3,goal=2", False),
    ]


def test_sft_can_copy_the_mazes_demonstrator(model):
    train(model, "sft", "out", {"game": "keydoor:cap=12", "train.teacher": "demonstrator", "train.steps": 1})
    assert "taught by the demonstrator" in cotloop.findings("out").verdict.headline


def test_a_file_from_init_undoes_neither_training_nor_the_preset_nor_a_models_card(taught):
    Path("s.toml").write_text(cotloop.settings_toml(load_settings(None, {"train.sft.batch": 5}), only_changes=True))
    settings = cotloop.load_training_settings("sft", {"train.preset": "gpu", **JUDGE}, file="s.toml")
    assert (settings.train.alone, settings.bank.examples, settings.prompt.template) == (True, 0, "brief")
    assert (settings.train.checkpointing, settings.train.sft.batch) == (True, 5)
    assert load_settings("s.toml", {"model": f"local:{taught}"}).prompt.template == "brief"
    explicit = {"model": f"local:{taught}", "prompt.reasoning": True, "prompt.template": "analysis"}
    Path("run.toml").write_text(cotloop.settings_toml(load_settings(None, explicit)))
    assert load_settings("run.toml") == load_settings(None, explicit)
    assert load_settings(taught / "settings.toml") == cotloop.load(taught).settings


def test_turning_a_trace_trains_no_goal_peg_that_was_not_played(finished_run):
    with RunFolder(finished_run).reading() as database:
        trace = replace(ever_banked(database)[0], position="3,2,1|| to 2", move="0-2")
    worked = answers.from_traces(load_game("hanoi"), [trace], load_settings())
    assert {each.state.key for each in worked} == {"3,2,1|| to 2", "|3,2,1| to 2"}


def test_reward_parts_by_hand():
    state = GAME.position("XX./OO./...")
    weighted = {"judge": 2, "outcome": 100, "step": 1, "illegal": 10, "potential": 0.5}
    rewards = Rewards(runner.make_plan(load_settings(None, {"train.reward": weighted, "probe.enabled": False})))
    win, blunder = (Transition(state, move, "", state.after(move), score) for move, score in (("c1", 1), ("a3", None)))
    assert rewards.parts(win) == {"judge": 2, "outcome": 100, "step": -1, "illegal": 0, "potential": 0}
    assert rewards.parts(blunder) == {"judge": 0, "outcome": 0, "step": -1, "illegal": 0, "potential": -1}
    forfeit = Transition(state, None, "", state, 0)
    assert rewards.parts(forfeit) == {"judge": 0, "outcome": -100, "step": 0, "illegal": -10, "potential": -1}
    assert rewards.parts(Transition(state, "a3", "", state.after("a3"), 0.5))["outcome"] == 0


def test_a_supplied_reward_is_logged_and_its_failure_is_not_swallowed(model):
    Path("own.py").write_text("def flat(step): return 0.25\ndef broken(step): return 1 / 0\n")
    only, notes = {f"train.reward.{name}": 0 for name in ("judge", "outcome", "illegal")}, Notes()
    steps = train(model, "grpo", "flat", only | {"train.reward.custom": ["own.py:flat"]}, notes).steps
    assert (set(steps.reward_flat), set(steps.tied_groups)) == ({0.25}, {1})
    assert "every group was tied" in notes.heard[-1]
    assert "every group was tied" in cotloop.write_report("flat").symptoms[-1]
    with pytest.raises(BadInput, match=r"'broken' failed.*ZeroDivision"):
        train(model, "grpo", "broken", {"train.reward.custom": ["own.py:broken"]})


def test_a_row_too_long_is_dropped_and_reported_not_cut(tmp_path):
    simulate(
        Path("source"),
        lambda prompt, random: f"{'long ' * 300}\nMove: {judge(board(prompt)).correct_moves[0]}",
        guards__near_perfect=False,
    )
    notes, model = Notes(), saved(tmp_path / "model", max_position_embeddings=500)
    assert train(model, "sft", "out", {"train.source": "source"}, notes).steps.loss.min() > 0
    assert any(note.startswith("Dropped") for note in notes.heard)


def test_minutes_end_a_run_and_tensorboard_gets_the_steps(model):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator", reason="needs tensorboard")
    timed = {"train.steps": None, "train.minutes": 0.005, "train.tracker": "tensorboard"}
    steps = train(model, "sft,grpo", "out", JUDGE | timed).steps
    assert set(steps.stage) == {"sft", "grpo"}
    logged = reader.EventAccumulator("out/tensorboard").Reload().Scalars("learning_rate")
    assert [event.step for event in logged] == list(steps.step)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sft"], "--from RUN or --teacher judge"),
        (["grop"], "'grpo'"),
        ([","], "Name a stage"),
        (["grpo", "--teacher", "judge"], "put sft first"),
        (["sft", "--teacher", "me"], "'judge'"),
        (["sft", "--from", "nowhere"], "not a run folder"),
        (["grpo", "--model", "openai:gpt"], "Only a local: model"),
        (["grpo", "--minutes", "0"], "train.minutes"),
        (["grpo", "--opponent", "model-analysis"], "scripted opponents"),
        (["grpo", "--set", 'train.reward.custom=["missing.py:f"]'], "missing.py"),
    ],
)
def test_bad_input_is_named_before_any_folder_is_made(cli, arguments, cause):
    assert cause in cli("train", *arguments, status=2).stderr
    assert not Path("runs").exists()
