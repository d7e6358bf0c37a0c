import json
import time
from functools import partial, reduce
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotloop.games import Game, State, load_game
from cotloop.models.types import Reply
from cotloop.prompting.notes import needs_hint
from cotloop.prompting.reader import read_critique, read_move, reasoning_of
from tests.simulated import GAME


def load_samples(name):
    return [json.loads(line) for line in (Path(__file__).parent / "data" / name).read_text("utf-8").splitlines()]


SAMPLES = load_samples("replies.jsonl")


def read(reply, moves=("a1",), game="tictactoe"):
    rules = load_game(game)
    reading = read_move(Reply(reply), rules, reduce(State.after, moves, rules.start()))
    return reading.answer or reading.status


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["id"])
def test_sample_replies(sample):
    assert read(sample["reply"], sample["moves"], sample["game"]) == sample["expect"]


@pytest.mark.parametrize("name", ["replies-2.jsonl", "replies-3.jsonl"])
def test_read_move_parses_clear_endings_and_never_guesses(name):
    for sample in load_samples(name):
        game = load_game(sample["game"])
        state = game.position(sample["start"]) if "start" in sample else game.start()
        for move in sample["moves"]:
            state = state.after(game.canonical_move(state, move))
        accepted = {sample["expect"], None} if sample["may_refuse"] else {sample["expect"]}
        assert read_move(Reply(sample["reply"]), game, state).answer in accepted, sample["reply"]


@pytest.mark.parametrize("pattern", ["up|down", "(?i)up|down"])
def test_read_move_ignores_case_in_a_users_pattern(pattern):
    game = SimpleNamespace(move_pattern=pattern, canonical_move=partial(Game.canonical_move, None))
    state = SimpleNamespace(legal_moves=["up", "down"], label=str)
    assert read_move(Reply("Move: Up"), game, state).answer == "up"


@pytest.mark.parametrize(
    "reply",
    [
        "b2",
        " **B2**. ",
        "Final move: b2",
        "Final Answer: b2",
        "move = b2",
        "Move : `b2`",
        "__Move__: _b2_",
        "- Move: [b2]",
        "1. Move: (b2)",
        "> Move: “b2”",
        "Move: <b2>",
        "Move: square b2",
        "Move: I play O at b2",
        "Move: $\\boxed{b2}$",
        "Move: \\(\\mathbf{b2}\\)",
        "Move:\r\n\r\nb2\r\n",
        "Move:\n```\nb2\n```",
        "## Move\nb2",
        "<move>b2</move>",
        "<answer>Move: b2</answer>",
        "Move: <move>b2</move>",
        "Move: b2<|im_end|>",
        "{'move': 'b2', 'why': 'c3 loses'}",
        '{"best_move": "b2"}',
        '{"move": "b2", "reasoning": "A weaker move: c3"}',
        "c3 fails, so my move is b2.",
        "The centre is safe. Move: b2",
        "Move: c3\nNo, that loses. Move: b2",
        "Move: b2 - c3 would lose",
        "Move: b2, not c3",
        "Move: b2 instead of c3",
        "Move: b2, blocking c3",
        "Move: b2 to block c3",
        "Move: b2\nWhy this move: c3 loses",
        "Move: b2\n\nIf X replies, the best move: c3",
        "Move: b2\nIf X blocks, my move is c3",
        "Move: b2\nSecond-best move: c3",
        "Move: b2\nNext move: c3",
        "Move: b2\nAlternative (move: c3)",
        "Move: c3 loses.\nTherefore my move: b2",
        "Move: c3\nOn reflection my final move is b2.",
        "- Move: c3 loses\n- Move: b1 loses\nWinning move: b2",
        "To block the opponent my final move: b2",
        "So, the best move: b2",
        "✅ **Move:** b2",
        "Move: b2\nOpponent's move: c3",
        "Move: b2\nLegal moves: c3, c2",
        "Move: b2\n\nGood luck with your next move!",
        "End with Move: <move>\nMove: b2",
        "Move: c3 maybe\n</think>\nMove: b2",
    ],
)
def test_ways_of_saying_b2(reply):
    assert read(reply) == "b2"


@pytest.mark.parametrize(
    "reply",
    [
        "b2 looks good, and so does c3",
        "Legal moves: b2",
        "Move: b2/c3",
        "Move: b2, c3",
        "Move: b2 c3",
        "Move: b2 (or c3)",
        "Move: **b2** or **c3**",
        "Move: either b2 or c3",
        "Move: b2 or maybe c3",
        "Move: b2-c3",
        "Move: not b2",
        "Move: b2 is bad, so c3",
        "Losing move: c3\nSo I go b2.",
        "Move: b2? No, wait, c3",
        "Move: b2x",
        "Move: b2\nOn reflection I cannot decide.\nMove:",
        "<think>Move: b2</think>",
        "Your opponent's last move: b2",
    ],
)
def test_no_single_answer(reply):
    assert read(reply) == "unparseable"


@pytest.mark.parametrize("reply", ["Move: a1", "Move: d4", "Move: b22", "Move: b0", "b2 is fine.\nMove: a1"])
def test_an_illegal_answer_stays_illegal(reply):
    assert read(reply) == "illegal"


@pytest.mark.parametrize("finish", ["truncated", "refused"])
def test_an_unfinished_reply_is_not_read(finish):
    assert read_move(Reply("Move: b2", finish), GAME, GAME.start()).status == finish


@given(st.text().filter(lambda text: "<" not in text and "[" not in text), st.sampled_from(GAME.start().legal_moves))
def test_the_last_line_decides_whatever_comes_before(text, move):
    assert read(f"{text}\nMove: {move}", ()) == move


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("**Verdict:** Unsound.", "unsound"),
        ("Verdict: sound", "sound"),
        ("Verdict: sound or unsound", None),
        ("ok", None),
    ],
)
def test_critic_verdicts(text, verdict):
    assert read_critique(Reply(text)).answer == verdict


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Reply("Centre is best.\n\n**Final move:** b2"), ("Centre is best.", False)),
        (Reply("The centre is the best\nMove: b2"), ("The centre is the best", False)),
        (Reply("<think>Centre.</think>\nMove: b2"), ("Centre.", False)),
        (Reply("Move: b2\nIt lies on four lines."), ("It lies on four lines.", False)),
        (Reply('```json\n{"reasoning": "Centre.", "move": "b2"}\n```'), ("Centre.", False)),
        (Reply("Move: b2", thinking="Centre.", thinking_is_summary=True), ("Centre.", True)),
        (Reply("Move: b2"), ("", False)),
        (Reply("<think>Centre.</think>\nI choose:\nMove: b2"), ("Centre.", False)),
        (Reply("b2"), ("", False)),
    ],
)
def test_reasoning_is_kept_without_the_answer(reply, expected):
    assert reasoning_of(reply) == expected


@pytest.mark.parametrize(
    ("game", "moves", "reply", "expected"),
    [
        ("connect4", [], "Move: col 3", "3"),
        ("connect4", [], "Move: 3 or 4", "unparseable"),
        ("connect4", [], "Move: -1", "unparseable"),
        ("connect4", [], "Move: 44", "illegal"),
        ("chess", ["d2d4", "d7d5", "b1c3", "a7a6", "c1f4", "a6a5", "d1d2", "a5a4"], "Move: O-O-O", "e1c1"),
        ("chess", ["d2d4", "d7d5", "b1c3", "a7a6", "c1f4", "a6a5", "d1d2", "a5a4"], "Move: e1a1", "e1c1"),
        ("chess", [], "Move: nf3", "g1f3"),
        ("chess", [], "Move: e2 to e4", "e2e4"),
        ("chess", [], "Move: B4", "b2b4"),
        ("chess", [], "Move: Bb4", "illegal"),
        ("chess", [], "Move: e4 or d4", "unparseable"),
        ("chess", [], "Move: 0000", "unparseable"),
        ("chess", [], "Move: g1e2", "illegal"),
        ("hanoi", [], "Move: 0 -> 2", "0-2"),
        ("hanoi", [], "Move: move disk 1 from peg 0 to peg 2", "0-2"),
        ("hanoi", [], "Move: [1, 0, 2]", "0-2"),
        ("hanoi", [], "Move: disk 3 from peg 0 to peg 2", "illegal"),
        ("hanoi", [], "Move: 0-1 or 0-2", "unparseable"),
        ("hanoi", [], "Move: 1-2", "illegal"),
        ("blocks", [], "Move: block B from stack 0 to stack 2", "0-2"),
        ("blocks", [], "Move: A from 0 to 2", "illegal"),
        ("checkers", [], "Move: R, 2, 3", "2-3"),
        ("river", [], "Move: A1 and a1", "a1+A1"),
        ("river", [], "Move: a2, a1", "a1+a2"),
        ("river", [], "Move: a1+A2", "illegal"),
        ("river", [], "Move: a1+a2+a3", "illegal"),
        ("river", [], "Move: a1 or a2", "unparseable"),
    ],
)
def test_each_games_spellings(game, moves, reply, expected):
    assert read(reply, moves, game) == expected


GAMES = ["tictactoe", "connect4", "chess", "hanoi", "blocks", "checkers", "river", "keydoor"]
PIECES = [
    "Move:",
    "Next:",
    "\n",
    " ",
    "**",
    "<think>",
    "</think>",
    "\\boxed{",
    "}",
    "```",
    " or ",
    "my ",
    "final ",
    "-",
    "|",
]
PIECES += ["a1", "b2", "e4", "Nf3", "O-O", "4", "0-2", "2 to 0", "a1+A1", "up", "left", "stop", '{"move": ', ","]


@pytest.mark.parametrize("spec", GAMES)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join))
def test_no_reply_crashes_the_reader_or_yields_an_illegal_move(spec, text):
    game = load_game(spec)
    state = game.start()
    for reading in (read_move(Reply(text), game, state), read_move(Reply(f"Move: {text}"), game, state)):
        assert (reading.answer in state.legal_moves) if reading.status == "ok" else reading.answer is None
    assert len(reasoning_of(Reply(text))[0]) <= 6 * len(text)


@pytest.mark.parametrize(
    "piece", [*PIECES[:11], "Worst move: ", "if so my move is ", "<", "a", "1.", "best ", "[", "_"]
)
def test_a_megabyte_of_one_thing_is_read_in_linear_time(piece):
    """Ten times the text takes a hundred times as long if anything is quadratic."""

    def seconds(length):
        reply, began = Reply(piece * (length // len(piece)) + "\nMove: b2"), time.process_time()
        read_move(reply, GAME, GAME.start())
        needs_hint(reasoning_of(reply)[0], "b2", GAME)
        return time.process_time() - began

    assert seconds(10**6) < 40 * seconds(10**5) + 0.5
