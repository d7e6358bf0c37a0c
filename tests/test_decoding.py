"""The scheduler and its backends, against one plain forward pass for each token."""

from collections import Counter

import pytest

torch = pytest.importorskip("torch", reason="needs the local extra")

import peft

from cotloop import ModelFailure
from cotloop.models.local.decoding import selection, tree_backend
from cotloop.models.local.decoding.fused_linear import fuse_linear_layers
from cotloop.models.local.decoding.scheduler import Decoder
from cotloop.models.local.decoding.token_sampler import TokenSampler
from cotloop.models.local.sequence import SamplingConfig, SequenceState
from cotloop.models.local.vocabulary import Vocabulary
from cotloop.models.types import Answer, Prompt, Request
from tests.devices import DEVICES, KERNEL_DEVICES, requires_cuda
from tests.simulated import GAME
from tests.tiny import ARCHITECTURES, network, tokenizer

ANSWER = Answer("Move:", ("a1", "a2", "c3"))
SHORT_PROMPTS = ("Play.", "Play well.")


@pytest.fixture(scope="module")
def vocabulary():
    # With this many end tokens, replies end at different lengths.
    return Vocabulary(tokenizer(), range(0, 400, 10))


@pytest.fixture
def slot_backend(monkeypatch):
    pytest.importorskip("triton", reason="needs Triton")
    monkeypatch.setattr(selection, "has_slot_kernels", lambda _: True)
    return pytest.importorskip("cotloop.models.local.decoding.slot_backend")


def create_sequence(vocabulary, text="Play.", seed=0, max_free_tokens=6, constrain=True, temperature=1.0):
    request = Request(Prompt("", text), ANSWER, seed)
    return SequenceState(request, SamplingConfig(temperature, max_free_tokens, constrain), vocabulary)


def create_sequences(vocabulary, texts, sample_count=3, max_free_tokens=6):
    """The first sample of each text is unconstrained, and the second is greedy."""
    return [
        create_sequence(vocabulary, text, 100 * index + seed, max_free_tokens, seed > 0, float(seed != 1))
        for index, text in enumerate(texts)
        for seed in range(sample_count)
    ]


def sample_next_tokens(sequences, logits):
    sampler = TokenSampler(sequences, [0] * len(sequences), logits.device)
    sampler.commit([sampler.sample(logits)])


def assert_decodes_like_plain_passes(decoder, reference, *arguments):
    batched, single = create_sequences(*arguments), create_sequences(*arguments)
    decoder.decode(batched)
    for sequence in single:
        while sequence.reply is None:
            with torch.inference_mode():
                tokens = torch.tensor([sequence.tokens], device=reference.device)
                sample_next_tokens([sequence], reference(tokens, use_cache=False).logits[:, -1])
    assert [(each.reply, each.reply.row) for each in batched] == [(each.reply, each.reply.row) for each in single]


def add_random_adapter(base):
    torch.manual_seed(1)
    peft.get_peft_model(base, peft.LoraConfig(r=4, lora_alpha=2, target_modules="all-linear", init_lora_weights=False))
    return base.requires_grad_(False)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_every_architecture_samples_as_plain_forward_passes_would(kind, device, vocabulary):
    messages = []
    decoder = Decoder(network(kind).to(device), notify=messages.append)
    assert decoder.packing.is_sound == ARCHITECTURES[kind][1]
    assert_decodes_like_plain_passes(decoder, network(kind).to(device), vocabulary, (*SHORT_PROMPTS, GAME.rules))
    uses_generate = not ARCHITECTURES[kind][1] or (kind == "mistral" and device == "cpu")
    assert ["generate" in message for message in messages] == [True] * uses_generate
    assert device == "cpu" or uses_generate or decoder.backends[0].description == "slot cache, CUDA graphs"


@pytest.mark.parametrize("device", KERNEL_DEVICES)
@pytest.mark.parametrize("kind", ["qwen3", "gpt_oss", "gemma2"])
def test_slot_cache_samples_as_plain_forward_passes_would(kind, device, vocabulary, slot_backend):
    """gpt-oss has attention sinks and a sliding window, and Gemma 2 a soft cap."""
    options = {"num_hidden_layers": 1, "attn_implementation": "eager"}
    networks = [network(kind, **options).to(device) for _ in range(2)]
    decoder = Decoder(networks[0])
    assert isinstance(decoder.backends[0], slot_backend.SlotBackend)
    assert decoder.backends[0].max_length == torch.inf
    assert_decodes_like_plain_passes(decoder, networks[1], vocabulary, SHORT_PROMPTS, 2)


@pytest.mark.parametrize("device", KERNEL_DEVICES)
def test_small_cache_admits_and_evicts_without_changing_replies(device, slot_backend, monkeypatch):
    vocabulary, decoder = Vocabulary(tokenizer(), [0]), Decoder(network(num_hidden_layers=1).to(device))
    backend, batch_sizes = decoder.backends[0], []
    monkeypatch.setattr(slot_backend, "ALLOCATION_SIZE", 2)
    monkeypatch.setattr(slot_backend, "MAX_STEPS_PER_SYNC", 2)
    monkeypatch.setattr(slot_backend, "get_free_memory", lambda _: 16 * backend._runner.storage.bytes_per_slot)
    advance = backend.advance
    backend.advance = lambda running: batch_sizes.append((len(running), advance(running))) or batch_sizes[-1][1]
    assert_decodes_like_plain_passes(decoder, network(num_hidden_layers=1).to(device), vocabulary, SHORT_PROMPTS, 3)
    assert any(advanced < running for running, advanced in batch_sizes)
    assert not backend._runner.storage._caches


@pytest.mark.parametrize("device", KERNEL_DEVICES)
def test_wrong_kernel_is_detected_at_start_up_and_reported(device, slot_backend, vocabulary, monkeypatch):
    monkeypatch.setattr("cotloop.models.local.decoding.slot_attention.SlotStorage.attend", lambda _, query, *__: -query)
    messages = []
    decoder = Decoder(network().to(device), notify=messages.append)
    assert decoder.backends[0].description == "prefix tree"
    assert "logits differ" in messages[0]
    assert_decodes_like_plain_passes(decoder, network().to(device), vocabulary, SHORT_PROMPTS)


@requires_cuda
def test_compiled_layers_follow_adapter_updates(vocabulary, monkeypatch):
    monkeypatch.setattr(selection, "MIN_COMPILED_PARAMETERS", 0)
    sampled, reference = (add_random_adapter(network("qwen3")).cuda() for _ in range(2))
    messages = []
    decoder = Decoder(sampled, notify=messages.append)
    assert (decoder.backends[0].description, messages) == ("slot cache, CUDA graphs, compiled layers", [])
    for _ in range(2):
        assert_decodes_like_plain_passes(decoder, reference, vocabulary, (*SHORT_PROMPTS, GAME.rules * 8), 6, 30)
        for name, weight in (*sampled.named_parameters(), *reference.named_parameters()):
            weight.mul_(-1 if "lora_B" in name else 1)


@requires_cuda
def test_cuda_decoding_synchronizes_less_than_once_a_step_and_frees_its_cache(recwarn):
    vocabulary, decoder = Vocabulary(tokenizer(), []), Decoder(network().cuda())
    batches = [[create_sequence(vocabulary, "Play.", seed, 512, False) for seed in range(64)] for _ in range(2)]
    decoder.decode(batches[0])
    allocated_bytes = torch.cuda.memory_allocated()
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with pytest.warns(UserWarning) as warnings:
            decoder.decode(batches[1])
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert sum("synchroniz" in str(warning.message) for warning in warnings) < 512 / 2
    assert torch.cuda.memory_allocated() <= allocated_bytes


@requires_cuda
def test_real_cuda_out_of_memory_shrinks_the_batch():
    messages, vocabulary = [], Vocabulary(tokenizer(), range(0, 400, 2))
    decoder = Decoder(network(max_position_embeddings=2**15).cuda(), notify=messages.append)
    sequences = [create_sequence(vocabulary, "Play.", seed, 2**14, False) for seed in range(512)]
    torch.cuda.empty_cache()
    total_bytes = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**29) / total_bytes)
    try:
        decoder.decode(sequences)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert all(sequence.reply for sequence in sequences)
    assert "Out of memory" in messages[0]


@pytest.mark.parametrize("pack", [True, False])
def test_running_out_of_memory_shrinks_the_batch_and_keeps_the_replies(vocabulary, pack):
    def limit_batch(_, __, arguments):
        step_sizes.append(arguments["input_ids"].numel())
        if len(step_sizes) in failing_steps:
            raise torch.OutOfMemoryError

    limited, messages, step_sizes, failing_steps = network(), [], [], (7, 8)
    decoder = Decoder(limited, pack=pack, notify=messages.append)
    limited.register_forward_pre_hook(limit_batch, with_kwargs=True)
    assert_decodes_like_plain_passes(decoder, network(), vocabulary, SHORT_PROMPTS, 6)
    assert len(messages) == 2 and all("Out of memory" in message for message in messages)
    failing_steps = range(10_000)
    with pytest.raises(torch.OutOfMemoryError):
        decoder.decode(create_sequences(vocabulary, SHORT_PROMPTS))


def test_batch_size_on_an_accelerator_follows_free_memory(vocabulary, monkeypatch):
    for free_bytes, expected_pack_count in ((2**30, 1), (2**18, 8)):
        monkeypatch.setattr(tree_backend, "get_free_memory", lambda _, free_bytes=free_bytes: free_bytes)
        sequences = [create_sequence(vocabulary, seed=seed, max_free_tokens=0) for seed in range(300)]
        decoder, trees = Decoder(network()), set()
        trees.update(decoder.backends[0]._tree for _ in decoder.iterate_decoding(sequences))
        assert (len(trees) > 1) == (expected_pack_count > 1)


def test_generate_batches_prompts_of_different_lengths(vocabulary):
    fallback, calls = network("lfm2"), []
    decoder = Decoder(fallback)
    assert decoder.backends[-1]._supports_padding
    generate = fallback.generate
    fallback.generate = lambda **options: calls.append(len(options["input_ids"])) or generate(**options)
    decoder.decode(create_sequences(vocabulary, (*SHORT_PROMPTS, GAME.rules)))
    assert calls == [9]


@torch.no_grad()
def test_fused_linear_layers_match_the_layers_and_share_their_memory():
    adapted = add_random_adapter(network("llama", attention_bias=True))
    layer, inputs = adapted.model.layers[0], torch.randn(1, 5, 32)
    layers = [layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj]
    for projection in layers:
        projection.base_layer.bias.normal_()
    expected = [projection(inputs) for projection in layers]
    projections = [projection for *_, projection in fuse_linear_layers(layer)]
    for target, source in projections[0].fusion.adapter_copies:
        target.copy_(source)
    assert list(Counter(projection.fusion for projection in projections).values()) == [3, 1, 2, 1]
    torch.testing.assert_close([projection(inputs) for projection in projections[:3]], expected)
    assert layers[0].base_layer.weight.data_ptr() == projections[0].fusion.weight.data_ptr()


@pytest.mark.parametrize("device", DEVICES)
def test_tokens_are_drawn_in_proportion(device):
    vocabulary, logits = Vocabulary(tokenizer(), [0]), torch.full((1, 400), -torch.inf)
    logits[0, [10, 11, 200, 399]] = torch.tensor([0.1, 0.2, 0.3, 0.4]).log() / 2
    sequences = [create_sequence(vocabulary, seed=seed, temperature=0.5) for seed in range(2000)]
    sample_next_tokens(sequences, logits.to(device))
    counts = Counter(sequence.tokens[-1] for sequence in sequences)
    assert counts == pytest.approx({10: 200, 11: 400, 200: 600, 399: 800}, abs=60)


@pytest.mark.parametrize("temperature", [0.0, 1.0])
@pytest.mark.parametrize("max_free_tokens", [0, 4])
@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_non_finite_logits_are_an_error_and_never_a_move(vocabulary, temperature, max_free_tokens, value):
    sequence = create_sequence(vocabulary, max_free_tokens=max_free_tokens, temperature=temperature)
    with pytest.raises(ModelFailure, match=r"NaN or infinite.*model\.dtype"):
        sample_next_tokens([sequence], torch.full((1, 400), value))
