import asyncio

from hypothesis import given
from hypothesis import strategies as st

from cotloop import load_settings
from cotloop.bank import Bank, Trace
from cotloop.models.types import Reply
from cotloop.players.base import Key, Sample
from cotloop.players.model import ModelPlayer
from cotloop.players.vote import votes_needed, winner
from cotloop.settings import BankSettings, VoteSettings
from cotloop.store.planning import make_plan
from tests.simulated import GAME


def trace(position, move, reasoning="Top row.", score=None, origin="game"):
    return Trace(f"{position}{move}{reasoning}", position, move, origin, "m", 1, 1, 0, True, score, False, reasoning)


def bank(*traces, held_out=(), **settings):
    return Bank(GAME, BankSettings(**settings), frozenset(held_out), traces)


def decide(replies, position="X../.../...", examples=None, prompt=None, **vote):
    replies, prompts = iter(replies), []

    async def ask(question):
        prompts.append(question.prompt.text)
        reply = next(replies)
        reply = Reply(f"Move: {reply}") if isinstance(reply, str) else reply
        return Sample(str(question.key), "m", reply, question.read(reply))

    prompter = make_plan(load_settings(None, {"prompt": prompt or {}})).prompter()
    player = ModelPlayer(ask, prompter, VoteSettings(**vote), examples)
    return asyncio.run(player.decide(GAME.position(position), Key("game", 1))), prompts


def test_the_vote_stops_once_decided():
    for replies, move in ((["b2", "b2"], "b2"), (["b2", "c3", "c1", "c3"], "c3")):
        decision, prompts = decide(replies + ["a2"] * 5)
        assert (decision.move, len(prompts)) == (move, len(replies))


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=9))
def test_stopping_a_majority_early_never_changes_its_winner(all_votes):
    settings, cast = VoteSettings(rule="majority-of-n", n=len(all_votes)), 0
    while needed := votes_needed(all_votes[:cast], settings):
        assert all(votes_needed(all_votes[: cast + part], settings) for part in range(needed))
        cast += needed
    assert cast <= len(all_votes)
    assert winner(all_votes[:cast]) == winner(all_votes)


def test_a_failed_reply_is_asked_again_with_the_reason():
    failures = ["a1", "?", Reply("Move: b2", "truncated"), Reply("", "refused")]
    decision, prompts = decide([*failures, "c3"], k=1, attempts=5)
    assert [b.sample.reading.status for b in decision.ballots] == [
        "illegal",
        "unparseable",
        "truncated",
        "refused",
        "ok",
    ]
    for prompt, reason in zip(prompts[1:], ("a1, which is not", "one clear move", "cut off", "refusal"), strict=True):
        assert reason in prompt
    assert decision.move == "c3"


def test_no_move_is_ever_substituted():
    decision, prompts = decide(["a1"] * 20)
    assert (decision.move, len(prompts)) == (None, 6)


def test_the_board_is_turned_to_face_the_example_and_the_answer_turned_back():
    decision, prompts = decide(["c1"], "O../.O./XX.", bank(trace("XX./.O./O..", "c1")), k=1)
    assert (decision.view.match, decision.move) == ("symmetry", "c3")
    assert prompts[0].count("X: a1, b1. O: a3, b2.") == 2
    assert "Top row.\nMove: c1" in prompts[0]


def test_reasoning_can_be_left_out_of_examples():
    _, prompts = decide(["b2"], examples=bank(trace("X../.../...", "b2")), prompt={"example_reasoning": False}, k=1)
    assert "Move: b2" in prompts[0]
    assert "Top row" not in prompts[0]


def test_the_bank_is_bounded_and_ranks_won_games_first():
    drawn, repaired = trace("X../.../...", "b2", "drawn", 0.5), trace("X../.../...", "b2", "mended", origin="repair")
    won = trace("..X/.../...", "b2", "won", 1.0)
    assert bank(repaired, drawn, won, per_position=2).traces == (won, drawn)


def test_a_held_out_class_is_barred_in_every_orientation():
    held_out = [GAME.position("X../.../...").class_key]
    assert bank(trace("..X/.../...", "b2"), held_out=held_out, symmetry=False).traces == ()


def test_an_example_with_a_legal_move_is_preferred():
    near, far = trace("X../.../...", "b2"), trace("XOX/.../...", "c3")
    state = GAME.position("X../.O./...")
    assert bank(near, far).view(state).examples == (far,)
    assert bank(near, far, prefer_legal=False).view(state).examples != (far,)


def test_other_ways_to_match():
    corner, centre = trace("X../.../...", "b2"), trace(".../.X./...", "a1")
    edge = GAME.position(".X./.../...")
    assert bank(corner, centre, match="exact").view(edge).match == "absent"
    assert bank(corner, examples=0).view(GAME.position(corner.position)).match == "absent"
    assert bank(centre, corner, match="features", symmetry=False).view(edge).examples == (corner,)
    assert len(bank(corner, centre, examples=2).view(edge).examples) == 2
