"""Encoder-decoder models, networks that pick actions, and what the studies ask of the trainer."""

import asyncio
import json
from collections import Counter
from math import exp
from pathlib import Path
from random import Random

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import cotloop
from cotloop import BadInput, Observer
from cotloop.games import load_game
from cotloop.games.exhaustive import Exhaustive
from cotloop.models.local.actions import ActionNetwork, Shape
from cotloop.models.local.loading import load_checkpoint
from cotloop.models.types import Reply
from cotloop.players.base import Key
from cotloop.prompting.reader import read_board
from cotloop.settings import ModelSettings
from cotloop.tasks import together
from cotloop.training.mover import Mover, TableMover
from cotloop.training.policy import Worked
from cotloop.training.schedule import share_of_peak
from cotloop.training.tally import Tally
from cotloop.training.update import Lesson, pooled
from tests.simulated import judge_of
from tests.test_losses import begun
from tests.test_training import train
from tests.tiny import saved

MAZE = {"game": "keydoor", "prompt.template": "bare", "prompt.choices": "all"}
TOWERS = {"game": "hanoi:n=2..3,start=random,illegal=step,cap=6", "prompt.template": "bare", "prompt.choices": "all"}


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("t5"), "t5", template=None)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("llama"))


@pytest.fixture(scope="module")
def actions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("actions")
    ActionNetwork.drawn(Shape(alphabet="#.01DGKP", length=26, actions=("up", "down", "left", "right")), 0).save(folder)
    return f"local:{folder}"


def examples(*pairs):
    Path("data.jsonl").write_text("".join(json.dumps({"position": p, "move": m}) + "\n" for p, m in pairs))
    return {"train.data": "data.jsonl"}


def test_the_action_network_has_the_published_size(actions):
    assert sum(each.numel() for each in ActionNetwork.load(Path(actions[6:])).parameters()) == 58_804


def test_an_encoder_decoder_is_scored_as_transformers_scores_it(t5):
    trainer, _ = begun(t5, "sft", game="hanoi:n=2..5", prompt__template="board", train__weights="all")
    states = [load_game("hanoi").position(key) for key in ("2,1|| to 2", "5,4|3|2,1 to 2")]
    rows = [trainer.policy.row(Worked(state, state.legal_moves[0])) for state in states]
    network = load_checkpoint(ModelSettings(name=t5, dtype="float32")).network
    for row, ours in zip(
        rows, trainer.policy.score(rows, 1).log_probs.split([len(r.picks) for r in rows]), strict=True
    ):
        labels = torch.tensor([[pick.token for pick in row.picks]])
        theirs = network(input_ids=torch.tensor([row.tokens[: row.prompt_length]]), labels=labels).loss
        assert -ours.mean().item() == pytest.approx(theirs.item(), abs=1e-4)


@pytest.mark.parametrize("weights", ["lora", "all"])
def test_an_encoder_decoder_learns_boards_and_writes_them_back(t5, weights):
    data = examples(("1|| to 2", "0-2"), ("|1| to 2", "1-2"))
    given = {"game": "hanoi:n=1", "prompt.answer": "board", "prompt.template": "board", "model.constrain": False}
    given |= {"train.steps": 60, "train.epochs": 60, "train.weights": weights, "probe.enabled": False}
    steps = train(
        t5, "sft", "out", given | data | {"train.sft.learning_rate": 0.02 if weights == "lora" else 0.6}
    ).steps
    assert steps.loss.iloc[-1] < steps.loss.iloc[0] / 2
    result = cotloop.evaluate({"model": "local:out", "model.temperature": 0, "model.constrain": weights == "lora"})
    assert result.grid[0].legal == 1
    assert weights == "lora" or result.grid[0].solved == 1


def test_random_weights_follow_their_seed_and_need_every_weight_trained(llama):
    def first(**options):
        return next(load_checkpoint(ModelSettings(name=llama, **options)).network.parameters())

    assert first(random_weights=1).equal(first(random_weights=1))
    assert not any(first(random_weights=1).equal(other) for other in (first(random_weights=2), first()))
    with pytest.raises(BadInput, match=r"train\.weights=all"):
        train(llama, "grpo", "out", {"model.random_weights": 1})


@pytest.mark.parametrize(
    ("text", "status", "move"),
    [
        ("Next: 3 2 | | 1", "ok", "0-2"),
        ("3  2 |  1 |\nmore", "ok", "0-1"),
        ("Next: 3 1 | 2 |", "illegal", None),
        ("Next: a tower", "unparseable", None),
        ("Next: 3 2 1 | |", "early stop", None),
    ],
)
def test_a_board_is_read_as_the_move_that_makes_it(text, status, move):
    reading = read_board(Reply(text), load_game("hanoi").start())
    assert ("early stop" if reading.stops else reading.status, reading.answer) == (status, move)


@pytest.mark.parametrize("game", ["hanoi:n=4", "blocks", "checkers", "river"])
def test_every_move_has_a_board_of_its_own(game):
    state = load_game(game).start()
    assert [read_board(Reply(state.play(move).board_text()), state).answer for move in state.legal_moves] == list(
        state.legal_moves
    )


@pytest.mark.parametrize("kind", ["llama", "t5", "actions"])
def test_a_table_of_replies_draws_what_sampling_would(request, kind):
    given = {key.replace(".", "__"): value for key, value in (MAZE if kind == "actions" else TOWERS).items()}
    policy = begun(request.getfixturevalue(kind), "ppo", **given)[0].policy
    state = policy.plan.game.start()
    rows = [reply.row for reply in policy.replies(state)]
    chances = {row: exp(policy.score([row], 2).log_probs.sum().item()) for row in rows}
    assert sum(chances.values()) == pytest.approx(1, abs=1e-4)

    async def drawn(mover, count):
        return Counter(ballot.sample.reply.row for ballot in await mover.ballots(state, Key("game", 0), count))

    for mover in (TableMover, Mover):
        counts = asyncio.run(drawn(mover(policy, 2), 400))
        assert counts.keys() <= chances.keys()
        assert all(abs(counts[row] / 400 - chance) < 0.08 for row, chance in chances.items())
    assert asyncio.run(drawn(TableMover(policy, 0), 1)) == asyncio.run(drawn(Mover(policy, 0), 1))


def test_a_position_is_weighed_once_however_often_it_is_met(actions, monkeypatch):
    policy = begun(actions, "ppo", game="keydoor", prompt__template="bare", prompt__choices="all")[0].policy
    mover, state, score, calls = TableMover(policy, 1), policy.plan.game.start(), policy.score, []
    monkeypatch.setattr(policy, "score", lambda *arguments: calls.append(1) or score(*arguments))
    decisions = asyncio.run(together(mover.decide(state, Key("game", 0, (number,))) for number in range(50)))
    assert len(calls) == 1
    assert {each.move for each in decisions} == {*state.legal_moves, None}


def test_pooling_alike_lessons_keeps_the_gradient(actions):
    trainer, method = begun(actions, "ppo", game="keydoor", prompt__template="bare", prompt__choices="all")
    rows, random = [reply.row for reply in trainer.policy.replies(load_game("keydoor").start())], Random(0)
    lessons = [Lesson((random.choice(rows),), 1, random.gauss(), value=random.gauss()) for _ in range(40)]

    def gradient(some):
        for lesson in some:
            lesson.old = torch.tensor([-1.0 - 0.3 * rows.index(lesson.rows[0])])
        loss = method.loss(some, trainer.policy.score([lesson.rows[0] for lesson in some], 1), Tally())
        return torch.cat([each.flatten() for each in torch.autograd.grad(loss, trainer.policy.weights._parameters)])

    assert len(pooled(lessons)) == 8
    assert torch.allclose(gradient(pooled(lessons)), gradient(lessons), atol=1e-4)


def test_an_action_network_goes_through_every_stage_and_loads_again(actions):
    start = load_game("keydoor").start()
    given = MAZE | examples((start.key, start.legal_moves[0])) | {"train.rl.groups": "episode", "train.rl.batch": 16}
    steps = train(actions, "sft,dpo,grpo,ppo", "out", given | {"train.reward.proxy": 0.1}).steps
    assert list(steps.groupby("stage", sort=False).loss.count()) == [2, 3, 3, 3]
    assert cotloop.evaluate({"model": "local:out", "games": 2}).requests > 0
    with pytest.raises(BadInput, match="reads 26 symbols"):
        cotloop.evaluate({"model": "local:out", "game": "hanoi"})


def test_a_pool_of_pairs_is_the_same_after_a_stop(actions, monkeypatch):
    monkeypatch.setattr("cotloop.training.coach.STEPS_ALONE", 2)

    class Stop(Observer):
        def stepped(self, record, share_done):
            if record.step == 2:
                asyncio.current_task().cancel()

    given = MAZE | {"train.rl.groups": "episode", "train.dpo.pool": 48, "train.reward.proxy": 0.1, "train.steps": None}
    whole = train(actions, "dpo", "whole", given).steps
    with pytest.raises(asyncio.CancelledError):
        train(actions, "dpo", "stopped", given, Stop())
    cotloop.resume("stopped")
    assert list(cotloop.load("stopped").steps.loss) == pytest.approx(list(whole.loss), abs=1e-5)


def test_turns_end_a_stage_and_sizes_join_by_the_curriculum(llama):
    Path("size.py").write_text("def size(step): return step.state.n\n")
    given = {
        "train.steps": None,
        "train.turns": 200,
        "train.rl.curriculum": 0.5,
        "train.reward.custom": ["size.py:size"],
    }
    steps = train(llama, "ppo", "out", TOWERS | given | {"train.watch": "hanoi:n=1..2", "train.watch_every": 4}).steps
    before = steps.turns.cumsum() - steps.turns
    assert before.iloc[-1] < 200 <= steps.turns.sum()
    assert set(steps.reward_size[before < 100]) == {2} and steps.reward_size.max() > 2
    assert list(steps.step[steps["solved n=1,pegs=3,goal=2"].notna()]) == list(steps.step[::4])
    assert steps.legality.min() < 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"position": "XX./OO./...", "move": "a1"}', "line 2: a1 is not a legal move"),
        ('{"position": "nonsense", "move": "a1"}', "line 2"),
        ('{"move": "a1"}', 'expected a "position"'),
        ("", "holds no example"),
    ],
)
def test_a_bad_file_of_examples_is_named_before_any_folder_is_made(llama, text, message):
    Path("data.jsonl").write_bytes(f"\ufeff\r\n{text}\r\n".encode())
    with pytest.raises(BadInput, match=message):
        train(llama, "sft", "out", {"train.data": "data.jsonl"})
    assert not Path("out").exists()


def test_the_one_cycle_schedule_is_torchs():
    optimiser = torch.optim.AdamW([torch.zeros(1, requires_grad=True)])
    theirs = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1, 2000, pct_start=0.05)
    for step in range(1999):
        assert share_of_peak("one-cycle", step, step / 2000) == pytest.approx(theirs.get_last_lr()[0], abs=0.02)
        optimiser.step()
        theirs.step()


def test_the_mazes_own_judge_agrees_with_the_generic_one():
    judge, generic, random = judge_of("keydoor:levels=train/hard"), Exhaustive(puzzle=True), Random(0)
    for _ in range(60):
        state = judge.game.draw_start(random.choice(judge.game.variants), random)
        for _ in range(25):
            if state.outcome is None:
                assert judge(state) == generic.verdict(state)
                state = state.play(random.choice([*state.legal_moves, *judge(state).correct_moves]))


def test_no_function_of_the_api_is_hidden_by_a_package_of_its_name():
    assert not {path.stem for path in Path(cotloop.__file__).parent.iterdir()} & set(cotloop.__all__)
