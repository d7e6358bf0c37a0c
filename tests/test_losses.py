"""The log-probability function, the losses and the update step."""

import asyncio
from math import exp, log

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

from cotloop import ModelFailure
from cotloop.models.local import scoring
from cotloop.models.local.decoding.token_sampler import TokenSampler
from cotloop.models.local.packing import Packing
from cotloop.models.local.scores import Scores
from cotloop.models.types import Pick, Row
from cotloop.store.planning import make_plan
from cotloop.training import losses
from cotloop.training.defaults import training_settings
from cotloop.training.dpo import pair
from cotloop.training.grpo import Grpo
from cotloop.training.method import Step
from cotloop.training.policy import Worked
from cotloop.training.policy_gradient import KL_EVERY
from cotloop.training.rollouts import Attempt, Group
from cotloop.training.sft import sft_lessons, sft_loss
from cotloop.training.tally import Tally
from cotloop.training.team import Team
from cotloop.training.trainer import Begin, Trainer
from cotloop.training.update import Lesson
from tests.devices import DEVICES, requires_cuda
from tests.simulated import GAME
from tests.tiny import ARCHITECTURES, network, saved

LOGIT_TRANSFORMS = {
    "granite": {"logits_scaling": 6.0, "intermediate_size": 48},
    "gemma2": {"final_logit_softcapping": 3.0, "attn_implementation": "eager"},
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model"), attention_dropout=0.5)


def begun(model, stage, notes=None, **overrides):
    given = {"model.name": model, "model.dtype": "float32", "model.device": "cpu", "train.stages": stage}
    given |= {"train.rl.batch": 6, "train.rl.group": 4, "model.reasoning_tokens": 3}
    given |= {"train.teacher": "judge"} if stage in ("sft", "dpo") else {}
    settings = training_settings(given | {key.replace("__", "."): value for key, value in overrides.items()})
    trainer = Trainer(make_plan(settings), Team(), [].append if notes is None else notes.append)
    return trainer, trainer.begin(Begin(stage, 0))


def row(picks):
    return Row((1,) * picks, 1, tuple(Pick(context + 1, 1) for context in range(picks)))


def scores(*probabilities, states=None):
    return Scores(torch.tensor(probabilities).log(), torch.zeros(len(probabilities)), states)


def test_sft_loss_by_hand():
    lessons = sft_lessons([[row(2)], [row(1), row(1)]])
    assert sum(lesson.size for lesson in lessons) == 3
    assert sft_loss(lessons, scores(0.5, 0.25, 0.1, 0.4), Tally()) == pytest.approx(log(8) + log(25) / 2)


def test_dpo_loss_by_hand(model):
    lesson = pair([row(2)], [row(1)])
    lesson.reference = torch.tensor([0.25, 0.5, 0.4]).log()
    # The better answer became twice as likely and the worse half as likely, so the margin is log 4.
    preference = log(1 + 4**-0.1)
    for nll in (1, 0):
        _, method = begun(model, "dpo", **({} if nll else {"train__dpo__nll": 0}))
        assert method.loss([lesson], scores(0.5, 0.5, 0.2), Tally()) == pytest.approx(preference + nll * log(2))


def test_clipped_loss_and_kl_by_hand(model):
    _, method = begun(model, "grpo", train__rl__kl=0.1)
    lessons = [Lesson((row(2),), weight=2.0), Lesson((row(2),), weight=-1.0)]
    for lesson in lessons:
        lesson.old = lesson.reference = torch.tensor([0.4, 0.4]).log()
    tally, ratios = Tally(), (1.5, 0.5, 1.5, 0.5)
    drift = sum(1 / ratio + log(ratio) - 1 for ratio in ratios)
    loss = method.loss(lessons, scores(*(0.4 * ratio for ratio in ratios)), tally)
    assert loss == pytest.approx(-(1.2 * 2 + 0.5 * 2 - 1.5 - 0.8) + 0.1 * drift)
    assert tally.means() == pytest.approx({"clip_fraction": 0.5, "kl": drift / 4})


def test_ppo_adds_the_value_error(model):
    _, method = begun(model, "ppo")
    lessons = [Lesson((row(2),), size=2, weight=1.0, value=3.0)]
    assert method.loss(lessons, scores(0.5, 0.5, states=torch.ones(1, 32)), Tally()).item() == -2 + 0.5 * 9 * 2


def test_advantages_by_hand():
    assert losses.group_advantages([1, 0, 0, 0], standardise=False) == [0.75, -0.25, -0.25, -0.25]
    assert losses.group_advantages([3, 1], standardise=True) == [1, -1]
    rewards, values = [0.0, -1.0, 2.0], [0.5, 0.25, 1.0]
    errors = [0.9 * 0.25 - 0.5, -1 + 0.9 - 0.25, 1.0]
    slow = [sum(0.72**ahead * error for ahead, error in enumerate(errors[turn:])) for turn in range(3)]
    assert losses.generalised_advantages(rewards, values, 0.9, 0.8) == pytest.approx(slow)


def test_a_rare_legal_move_earns_more_than_a_common_one():
    assert losses.surprises(["a1", "a1", "b2", None]) == pytest.approx([log(2), log(2), log(4), 0])


def test_a_tied_group_is_counted_and_skipped(model):
    _, method = begun(model, "grpo", train__rl__standardise=True)
    groups, tally = [[Attempt((row(1),), reward) for reward in group] for group in ((1, 1), (1, 0))], Tally()
    assert isinstance(method, Grpo)
    assert [lesson.weight for lesson in method.lessons(groups, tally)] == [1, -1]
    assert tally.means()["tied_groups"] == 0.5


def test_a_steps_kl_is_over_the_whole_batch_and_changes_nothing(model):
    async def groups(*_):
        return [Group([Attempt((row(2),), 1), Attempt((row(3),), 0)], 0), Group([Attempt((row(4),), 1)] * 3, 1)]

    measures, weights = [], []
    for number in (KL_EVERY - 1, KL_EVERY - 2):
        _, method = begun(model, "grpo")
        method._rollouts.groups, updater = groups, method._workshop.updater
        batch = [Lesson((row(picks),)) for picks in (2, 3, 4, 4, 4)]
        before = updater.log_probs(batch, 1.0)
        measures.append(asyncio.run(method.step(Step(number, 0.05))).means())
        after = updater.log_probs(batch, 1.0)
        moved = torch.cat([losses.divergence(before[lesson], after[lesson]) for lesson in batch])
        weights.append(updater.policy.weights.state["weights"])
    assert measures[0]["step_kl"] == pytest.approx(moved.mean().item(), rel=0.01) and moved.mean() > 1e-4
    assert "step_kl" not in measures[1] and torch.equal(*weights)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", [*ARCHITECTURES, *LOGIT_TRANSFORMS])
def test_packed_scores_and_gradients_match_each_row_alone(kind, device, monkeypatch):
    monkeypatch.setattr(scoring, "MAX_CHUNK_LOGITS", 2 * 400)
    rules = tuple(range(5, 45))
    packed, plain = (network(kind, **LOGIT_TRANSFORMS.get(kind, {})).to(device) for _ in range(2))
    first = Row((*rules, 7, 8, 9), 41, (Pick(41, 8), Pick(42, 9, (3, 9, 11)), Pick(43, 0)))
    rows = [first, first, Row((*rules, 7, 6), 41, (Pick(41, 6), Pick(42, 2, (2, 4)))), Row((3, 4), 2, (Pick(2, 5),))]
    expected, entropies = [], []
    for each in rows:
        logits = plain(torch.tensor([each.tokens], device=device)).logits[0] / 0.6
        for context, token, allowed in each.picks:
            among = logits[context - 1, list(allowed or range(400))].log_softmax(-1)
            expected.append(among[allowed.index(token) if allowed else token])
            entropies.append(-among.exp() @ among)
    found, weights = (
        scoring.Scorer(packed, Packing(packed)).score(rows, 0.6),
        torch.linspace(-1, 2, len(expected), device=device),
    )
    torch.testing.assert_close(found.log_probs, torch.stack(expected), atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(found.entropy, torch.stack(entropies), atol=1e-3, rtol=1e-4)
    (found.log_probs @ weights).backward()
    (torch.stack(expected) @ weights).backward()
    ours, theirs = (torch.cat([p.grad.flatten() for p in each.parameters()]) for each in (packed, plain))
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()


@requires_cuda
def test_flash_attention_on_the_tree_is_as_near_to_float32_as_plain_attention_is():
    prompts = [(*range(5, 200), *range(start, start + 90)) for start in (210, 300)]
    sequences = [(*prompt, *range(start, start + 150)) for prompt in prompts for start in (1, 7)]
    rows = [Row(tokens, 285, tuple(Pick(context, 3) for context in range(285, 436))) for tokens in sequences]

    def compute_gradient(dtype, is_packed):
        scored = network("qwen3", initializer_range=0.1).to("cuda", dtype)
        packing = Packing(scored, is_enabled=is_packed)
        assert packing.is_sound == is_packed
        scoring.Scorer(scored, packing).score(rows, 1.0).log_probs.mean().backward()
        return torch.cat([weight.grad.flatten().float() for weight in scored.parameters()])

    exact = compute_gradient(torch.float32, False)
    packed, plain = (compute_gradient(torch.bfloat16, is_packed) for is_packed in (True, False))
    assert (packed - exact).norm() < 2 * (plain - exact).norm()


def test_loss_keeps_at_most_one_chunk_of_logits(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_CHUNK_LOGITS", 10 * 400)
    scored, saved_sizes, computed_sizes = network(), [], []
    scorer = scoring.Scorer(scored.requires_grad_(True), Packing(scored))
    scored.lm_head.register_forward_hook(lambda _, __, logits: computed_sizes.append(logits.numel()))

    def record_size(tensor):
        saved_sizes.append(tensor.shape[-1:])
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(record_size, lambda tensor: tensor):
        scores = scorer.score([row(95)], 1.0)
    scores.log_probs.sum().backward()
    assert max(computed_sizes) == 10 * 400
    assert saved_sizes.count((400,)) <= 1  # The head's weight.


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("constrain", [True, False])
@pytest.mark.parametrize("temperature", [0.6, 1.7])
def test_the_trainer_gives_each_pick_the_probability_it_was_sampled_with(
    model, monkeypatch, temperature, constrain, device
):
    trainer, method = begun(
        model,
        "grpo",
        **{"train__rl__temperature": temperature, "model__constrain": constrain, "model__device": device},
        **{"model__max_tokens": 4, "prompt__reasoning": True},
    )
    sampled, sample = {}, TokenSampler.sample
    # One step for each sync, so that the sequences' tokens are current whenever logits are sampled.
    if device == "cuda":
        monkeypatch.setattr("cotloop.models.local.decoding.slot_backend.MAX_STEPS_PER_SYNC", 1)

    def record_probabilities(sampler, logits, step=0):
        for group in sampler._groups:
            for index, logit_row in zip(group.indices.tolist(), group.rows.tolist(), strict=True):
                sequence = sampler._sequences[index]
                tokens = list((allowed := sequence.get_allowed_tokens()) or range(400))
                probabilities = (logits[logit_row, tokens] / temperature).softmax(-1).tolist()
                sampled[tuple(sequence.tokens), allowed] = dict(zip(tokens, probabilities, strict=True))
        return sample(sampler, logits, step)

    async def rollout():
        await trainer.step(Step(0, 0.01))  # So that the adapter is no longer zero.
        monkeypatch.setattr(TokenSampler, "sample", record_probabilities)
        return await method._rollouts.groups(1, 0, Tally())

    rows = [each for group in asyncio.run(rollout()) for attempt in group.attempts for each in attempt.rows]
    old = [sampled[each.tokens[: p.context], p.allowed][p.token] for each in rows for p in each.picks]
    new = trainer.policy.score(rows, temperature).log_probs.tolist()
    assert any(pick.allowed for each in rows for pick in each.picks) == constrain
    assert [exp(now) / then for now, then in zip(new, old, strict=True)] == pytest.approx([1] * len(old), abs=2e-3)


def test_a_worked_row_has_loss_on_the_reply_alone_and_ends_the_turn(model):
    trainer, _ = begun(model, "sft")
    vocabulary = trainer.policy._checkpoint.vocabulary
    worked = trainer.policy.row(Worked(GAME.start(), "b2", "The centre <|end|> is best."))
    picked = [pick.token for pick in worked.picks]
    assert vocabulary.tokenizer.decode(picked) == "The centre < |end|> is best.\nMove: b2<|end|>"
    assert worked.picks[0].context == worked.prompt_length
    assert worked.tokens.count(vocabulary.tokenizer.convert_tokens_to_ids("<|user|>")) == 1


def gradient_of_a_step(trainer):
    asyncio.run(trainer.step(Step(0, 0.01)))
    return torch.cat([trainer.policy.weights.state[name] for name in ("momentum", "exp_avg")])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("stage", ["sft", "dpo", "grpo", "ppo"])
def test_micro_batches_packing_and_checkpointing_leave_the_gradient_alone(model, stage, device):
    whole = gradient_of_a_step(begun(model, stage, model__device=device)[0])
    for options in ({"train__micro_tokens": 1, "train__checkpointing": True}, {"model__pack": False}):
        other = gradient_of_a_step(begun(model, stage, model__device=device, **options)[0])
        assert 0 < whole.norm() > 1000 * (other - whole).norm()


def test_running_out_of_memory_shrinks_the_micro_batch_and_then_says_so(model, monkeypatch):
    def short_of_memory(most_rows, notes):
        trainer, _ = begun(model, "sft", notes)
        unlimited = trainer.policy.score

        def limited(rows, temperature):
            if len(rows) > most_rows:
                raise torch.OutOfMemoryError
            return unlimited(rows, temperature)

        monkeypatch.setattr(trainer.policy, "score", limited)
        return gradient_of_a_step(trainer)

    whole, notes = short_of_memory(1000, []), []
    assert (short_of_memory(6, notes) - whole).norm() < 1e-3 * whole.norm()
    assert "Out of memory" in notes[0]
    with pytest.raises(ModelFailure, match=r"train\.checkpointing"):
        short_of_memory(0, [])
