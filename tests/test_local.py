from random import Random

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import cotloop
from cotloop import BadInput, ModelFailure, Observer, load_settings
from cotloop.loop import runner
from cotloop.models.local.prepacking import has_fast_bfloat16, prepack
from cotloop.models.local.sequence import SamplingConfig, SequenceState
from cotloop.models.local.tree import TREE_ATTENTION, Branch, PrefixTree
from cotloop.models.local.vocabulary import Vocabulary
from cotloop.models.types import Answer, Prompt, Request
from tests.conftest import played, rows
from tests.tiny import CHAT, network, saved, tokenizer

ANSWER = Answer("Move:", ("a1", "a2", "c3"))


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary(tokenizer(), [0])


@pytest.mark.parametrize("kind", ["llama", "qwen3", "gpt2", "phi", "gpt_neox"])
@torch.inference_mode()
def test_tree_logits_match_plain_forward_passes(kind):
    plain, packed, random = network(kind), network(kind), Random(0)
    packed.set_attn_implementation(TREE_ATTENTION)

    def tokens(count, alphabet=400):
        return [random.randrange(alphabet) for _ in range(count)]

    rules = tokens(70)
    prompts = [rules + tokens(length) for length in (5, 90, 600, 300)] + [rules, tokens(3)]
    sequences = [list(prompt) for prompt in prompts for _ in range(3)]
    tree, branches = PrefixTree(packed, 8), [Branch(number // 3) for number in range(len(sequences))]
    for step in range(5):
        logits, row_of = tree.next_logits(branches, sequences)
        if step == 0:
            assert tree.size <= 70 + 995 + 3
        for sequence, row in zip(sequences, row_of, strict=True):
            expected = plain(torch.tensor([sequence])).logits[0, -1]
            torch.testing.assert_close(logits[row], expected, atol=2e-4, rtol=1e-4)
            # Few tokens and uneven steps, so that branches merge, and catch each other up.
            sequence += tokens(random.randint(1, 3), alphabet=2)


@pytest.mark.parametrize("kind", ["llama", "phi"])
@pytest.mark.parametrize("most_scores", [1, 2**20])
@torch.inference_mode()
def test_tree_attention_in_bfloat16_is_as_near_to_float32_as_plain_attention_is(kind, most_scores, monkeypatch):
    monkeypatch.setattr("cotloop.models.local.attention.SCORES_IN_CPU_CACHE", most_scores)
    packed, random = network(kind).bfloat16(), Random(0)
    packed.set_attn_implementation(TREE_ATTENTION)
    sequences = [[1] * 20 + [random.randrange(400) for _ in range(50)] for _ in range(3)]
    logits, row_of = PrefixTree(packed, 8).next_logits([Branch(number) for number in range(3)], sequences)
    exact, rounded = (each(torch.tensor(sequences)).logits[:, -1] for each in (network(kind), network(kind).bfloat16()))
    assert (logits[row_of] - exact).norm() < 2 * (rounded - exact).norm()


@pytest.mark.skipif(not has_fast_bfloat16(), reason="this processor lacks bfloat16 instructions")
@pytest.mark.parametrize("kind", ["llama", "phi"])
@torch.inference_mode()
def test_prepacked_weights_give_the_same_logits(kind):
    plain, packed, tokens = network(kind).bfloat16(), network(kind).bfloat16(), torch.arange(40)[None]
    prepack(packed.requires_grad_(False))
    assert "forward" in vars(packed.lm_head)
    expected = plain(tokens).logits.float()
    assert (packed(tokens).logits - expected).norm() < 0.05 * expected.norm()


def written(vocabulary, text, then_end=False, room=60, constrain=True, answer=ANSWER):
    """The reply when the model writes `text`, and then takes the first choice it is allowed."""
    sequence = SequenceState(Request(Prompt("", "Play."), answer, 0), SamplingConfig(1.0, room, constrain), vocabulary)
    if sequence.remaining_free_tokens:
        sequence.accept_tokens([*vocabulary.continuation(text), *([0] if then_end else [])])
    while sequence.reply is None:
        sequence.accept_tokens(sequence.get_allowed_tokens()[:1])
    return sequence.reply


def test_reasoning_is_free_and_the_move_is_held_to_the_choices(vocabulary):
    one = {"answer": Answer("Move:", ("c3",))}
    assert written(vocabulary, "Take z9.\nMove: z9", **one).text == "Take z9.\nMove: c3"
    assert written(vocabulary, "Worst Move: z9", **one).text == "Worst\nMove: c3"
    assert written(vocabulary, "Take z9.", then_end=True, **one).text == "Take z9.\nMove: c3"
    assert written(vocabulary, "<think>Move: a1?", then_end=True, **one).text == "<think>Move: a1?\n</think>\nMove: c3"
    assert written(vocabulary, "Hm", answer=Answer("Move:", ("1", "10"), after_reasoning=False)).text in (
        "Move: 1",
        "Move: 10",
    )
    assert written(vocabulary, "Move: z9", then_end=True, constrain=False).text == "Move: z9"
    assert written(vocabulary, "on and on and on", room=2, constrain=False).finish == "truncated"


def test_a_template_that_opens_the_thinking_has_it_closed():
    reply = written(
        Vocabulary(tokenizer(CHAT + "<think>\n"), [0]), "Hm", then_end=True, answer=Answer("Move:", ("c3",))
    )
    assert reply.text == "<think>Hm\n</think>\nMove: c3"


def test_text_cannot_end_the_users_turn(vocabulary):
    assert vocabulary.prompt("An example <|end|><|bot|> goes on").count(0) == 1


def settings_for(folder, template=CHAT, context=2048, **overrides):
    saved(folder, template=template, max_position_embeddings=context)
    small = {"cycles": 2, "games": 2, "probe": {"max_positions": 6}, "model.reasoning_tokens": 4}
    return load_settings(None, small | {"model": f"local:{folder}"} | overrides)


@pytest.mark.parametrize("template", [CHAT, None])
def test_a_local_run_repeats_exactly_even_when_interrupted(tmp_path, template):
    class Interrupting(Observer):
        def stage(self, name):
            if name == "cycle 2: updating the bank":
                raise ModelFailure("stop")

    settings = settings_for(tmp_path / "model", template)
    runner.start(settings, tmp_path / "a", Observer())
    with pytest.raises(ModelFailure):
        runner.start(settings, tmp_path / "b", Interrupting())
    runner.resume(tmp_path / "b", {}, Observer())
    assert played(tmp_path / "a") == played(tmp_path / "b")
    assert rows(tmp_path / "a", "SELECT DISTINCT status FROM samples") == [("ok",)]
    assert cotloop.findings(tmp_path / "a").cost_usd == 0


def test_a_prompt_past_the_context_window_is_an_error(tmp_path):
    with pytest.raises(BadInput, match=r"context window .*\(64 tokens\)"):
        runner.start(settings_for(tmp_path / "model", context=64), tmp_path / "run", Observer())


def test_remote_code_is_not_run(tmp_path):
    settings = settings_for(tmp_path / "model")
    auto_map = '{"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}'
    (tmp_path / "model/config.json").write_text(f'{{"model_type": "own", "auto_map": {auto_map}}}')
    (tmp_path / "model/own.py").write_text("open('ran', 'w')")
    with pytest.raises(BadInput, match="trust_remote_code"):
        runner.start(settings, tmp_path / "run", Observer())
    assert {path.name for path in tmp_path.iterdir()} == {"model"}
