"""GRPO's replay of uncertain positions."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import cotloop
from cotloop.training.method import Step
from cotloop.training.position_queue import MAX_STEPS_QUEUED, PositionQueue
from cotloop.training.tally import Tally
from tests.simulated import GAME, judge
from tests.test_losses import begun
from tests.test_training import train
from tests.tiny import saved


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model"))


def test_position_leaves_the_queue_after_three_certain_groups_in_a_row():
    queue = PositionQueue(1, {})
    queue.record_groups([], ["a", "b"])
    visits = []
    for is_uncertain in (False, False, True, False, False, False, False, False):
        [(position, _)] = queue.get_next_positions()
        visits.append(position)
        queue.record_groups([(position, is_uncertain)], [])
    assert ("".join(visits), queue.streaks) == ("abababaa", {})


def test_full_queue_drops_its_oldest_positions():
    queue = PositionQueue(2, {})
    queue.record_groups([], map(str, range(1000)))
    assert list(queue.streaks) == list(map(str, range(1000 - 2 * MAX_STEPS_QUEUED, 1000)))


def test_uncertain_positions_get_full_groups_and_do_not_bias_accuracy(model):
    options = {"train__rl__batch": 6, "train__rl__group": 16, "train__rl__random_starts": 1, "prompt__template": "bare"}
    trainer, method = begun(model, "grpo", **options)
    assert asyncio.run(trainer.step(Step(0, 1e-6)))["turns"] == 6 * 4
    queued, tally = list(method.get_queued_positions())[:3], Tally()
    groups = asyncio.run(method._generate_groups(1, 0, tally, None))
    assert len(queued) == 3 and not any(trainer.policy.plan.bars(GAME.position(key)) for key in queued)
    assert [(group.position, len(group.attempts)) for group in groups[:3]] == [(key, 16) for key in queued]
    assert [len(group.attempts) for group in groups[3:]] == [4] * 3
    assert (tally.count("turns"), tally.count("accuracy")) == (3 * 16 + 3 * 4, 3 * 4)
    method._queue.streaks[queued[0]] = 1
    assert [len(group.attempts) for group in asyncio.run(method._generate_groups(1, 0, Tally(), None))[:2]] == [4, 16]
    for group in groups[3:]:
        correct_moves = judge(GAME.position(group.position)).correct_moves
        is_all_correct = all(attempt.move in correct_moves for attempt in group.attempts)
        assert method._is_uncertain(group.attempts) or is_all_correct


def test_training_run_stored_before_replay_existed_keeps_it_off(model):
    train(model, "grpo", "out", {"train.steps": 1})
    assert cotloop.load("out").settings.train.rl.replay == 0.5
    with closing(sqlite3.connect("out/run.sqlite")) as database, database:
        database.execute("UPDATE meta SET value = json_remove(value, '$.settings.train.rl.replay') WHERE name = 'plan'")
    assert cotloop.load("out").settings.train.rl.replay == 0
