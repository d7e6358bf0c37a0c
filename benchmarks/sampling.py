"""Prefix-tree sampling against its peers, on the same prompts, weights and number of tokens.

Each side runs in a process of its own, so that its peak memory is its own. llama.cpp takes part if `llama-server` and
`llama-quantize` are on PATH and the model is a SmolLM2. Use a build with vector instructions, such as Debian's:
conda-forge's has none, and is several times slower.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx2
import psutil

from benchmarks.process import KEEPING_MEMORY, own_peak
from cotloop.models.types import Answer, Prompt, Request
from cotloop.prompting.templates import Example
from cotloop.settings import ModelSettings, load_settings
from cotloop.store.planning import make_plan


class Shape(NamedTuple):
    prompts: int
    samples: int
    tokens: int
    examples: int = 1
    shared: bool = True
    """Whether the prompts begin with the same rules."""
    repeats: int = 1


SHAPES = {
    "usual": Shape(12, 3, 32, repeats=3),
    "small": Shape(2, 2, 32, repeats=3),
    "large": Shape(24, 4, 64),
    "examples": Shape(12, 3, 32, examples=4),
    "long": Shape(2, 8, 256),
    "unshared": Shape(16, 1, 64, shared=False),
}
# At a lower temperature samples often coincide and share nodes, which would flatter the tree.
TEMPERATURE = 1.0
OURS, UNPACKED = "cotloop", "cotloop-plain"
LLAMA_SLOTS, LLAMA_CONTEXT = 18, 768


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=load_settings().model.name)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=list(SIDES))
    parser.add_argument("--one", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure(arguments.one, arguments.model, arguments.shapes)))
        return
    has_llama = shutil.which("llama-server") and shutil.which("llama-quantize") and "SmolLM2" in arguments.model
    results = {}
    for side in arguments.sides:
        if side.startswith("llama.cpp") and not has_llama:
            print(f"{side}: left out")
            continue
        command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--one", side]
        environment = os.environ if side in (OURS, UNPACKED) else KEEPING_MEMORY | os.environ
        output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
        times, megabytes = results[side] = json.loads(output.splitlines()[-1])
        ours = results.get(OURS, results[side])[0]
        figures = [f"{shape} {seconds:.2f} s ({seconds / ours[shape]:.1f}x)" for shape, seconds in times.items()]
        print(f"{side}: {', '.join(figures)}; {megabytes:,.0f} MB", flush=True)
    peers = [times for side, (times, _) in results.items() if side not in (OURS, UNPACKED)]
    if peers and OURS in results:
        ratios = {shape: min(peer[shape] for peer in peers) / own for shape, own in results[OURS][0].items()}
        print("fastest peer:", ", ".join(f"{shape} {ratio:.1f}x" for shape, ratio in ratios.items()))


def measure(side: str, model: str, shapes: list[str]) -> tuple[dict[str, float], float]:
    times, random = {}, Random(0)
    with SIDES[side](ModelSettings(name=model)) as (prepare, peak):
        for name in shapes:
            shape = SHAPES[name]
            prepare(prompts(shape, random), shape.samples, 2)()
            # Each repeat has new prompts, so a cache helps only with what they share.
            works = [prepare(prompts(shape, random), shape.samples, shape.tokens) for _ in range(shape.repeats)]
            times[name] = median(map(seconds, works))
        return times, peak()


def prompts(shape: Shape, random: Random) -> list[str]:
    plan = make_plan(load_settings(None, {"probe.enabled": False}))
    states = [state for state in random.sample(plan.game.positions, 20 * shape.prompts) if plan.judge(state).decisive]

    def example(state) -> Example:
        move = plan.judge(state).correct_moves[0]
        return Example(state.describe(), f"The best move is {move}, as it keeps every line safe.", move)

    texts = []
    for _ in range(shape.prompts):
        prompt = plan.prompter().prompt(states.pop(), [example(states.pop()) for _ in range(shape.examples)])
        # Without the list of lines, prompts are about 200 tokens, and less of each is shared.
        text = re.sub(r" The lines are .*", "", prompt.text)
        texts.append(text if shape.shared else " ".join(random.sample(text.split(), len(text.split()))))
    return texts


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@contextmanager
def cotloop(settings: ModelSettings, *, pack: bool = True):
    from cotloop.models.local.decoding.scheduler import Decoder
    from cotloop.models.local.loading import load_checkpoint
    from cotloop.models.local.sequence import SamplingConfig, SequenceState

    checkpoint, random = load_checkpoint(settings), Random(0)
    checkpoint.vocabulary.end_tokens = frozenset()  # Every side writes every token.
    decoder = Decoder(checkpoint.network, pack=pack)

    def write(texts, samples, length) -> None:
        requests = [Request(Prompt("", text), Answer("", ()), random.getrandbits(48)) for text in texts * samples]
        config = SamplingConfig(TEMPERATURE, length, constrain=False)
        sequences = [SequenceState(request, config, checkpoint.vocabulary) for request in requests]
        decoder.decode(sequences)
        assert all(sequence.reply.usage.output == length for sequence in sequences)

    yield partial(partial, write), own_peak


@contextmanager
def transformers(settings: ModelSettings, *, continuous: bool):
    import torch
    from transformers import ContinuousBatchingConfig, GenerationConfig

    from cotloop.models.local.loading import load_checkpoint

    checkpoint = load_checkpoint(settings)
    network, sampling = checkpoint.network, {"do_sample": True, "temperature": TEMPERATURE, "top_k": 0}

    def batched(rows, samples, length) -> None:
        width = max(map(len, rows))
        tokens = torch.tensor([[0] * (width - len(row)) + row for row in rows], device=network.device)
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=network.device)
        lengths = {"min_new_tokens": length, "max_new_tokens": length}
        network.generate(tokens, attention_mask=mask, num_return_sequences=samples, **sampling, **lengths).cpu()

    def continuously(rows, samples, length) -> None:
        config = GenerationConfig(**sampling, max_new_tokens=length, eos_token_id=-1, num_return_sequences=samples)
        # Small pages, or no prompt would be long enough to share one.
        paging = ContinuousBatchingConfig(page_size=32, num_blocks=1024, max_batch_tokens=64)
        outputs = network.generate_batch(rows, config, paging, persistent_manager=False, warmup=False)
        assert [len(each.generated_tokens) for each in outputs.values()] == [length] * len(rows) * samples

    def prepare(texts, *shape):
        rows = [list(checkpoint.vocabulary.prompt(text)) for text in texts]
        return partial(continuously if continuous else batched, rows, *shape)

    yield prepare, own_peak


@contextmanager
def llama_cpp(settings: ModelSettings, *, options: str):
    from transformers import AutoTokenizer

    from cotloop.models.local.vocabulary import Vocabulary
    from tests.llama import serving
    from tests.smollm_to_gguf import convert

    vocabulary = Vocabulary(AutoTokenizer.from_pretrained(settings.model_id), ())

    async def ask(url, rows, samples, length) -> None:
        sampling = {"temperature": TEMPERATURE, "samplers": ["temperature"], "ignore_eos": True}
        async with httpx2.AsyncClient(timeout=3600) as client:
            bodies = ({"prompt": row, "n_cmpl": samples, "n_predict": length, **sampling} for row in rows)
            replies = await asyncio.gather(*(client.post(f"{url}/completion", json=body) for body in bodies))
        for written in (reply.raise_for_status().json() for reply in replies):
            assert [each["tokens_predicted"] for each in (written if samples > 1 else [written])] == [length] * samples

    with TemporaryDirectory() as scratch:
        whole, weights = Path(scratch) / "whole.gguf", Path(scratch) / "weights.gguf"
        convert(settings.model_id, str(whole))
        subprocess.run(["llama-quantize", whole, weights, "BF16"], capture_output=True, check=True)
        slots = f"--parallel {LLAMA_SLOTS} --ctx-size {LLAMA_SLOTS * LLAMA_CONTEXT} --threads {os.cpu_count()}"
        with serving(weights, *f"{slots} --cache-ram 0 --backend-sampling {options}".split()) as (url, server):

            def prepare(texts, *shape):
                rows = [vocabulary.prompt(text) for text in texts]
                return lambda: asyncio.run(ask(url, rows, *shape))

            yield prepare, lambda: psutil.Process(server.pid).memory_info().rss / 2**20


SIDES = {
    OURS: cotloop,
    UNPACKED: partial(cotloop, pack=False),
    "generate": partial(transformers, continuous=False),
    "continuous": partial(transformers, continuous=True),
    # Each of these two is the faster on some shape.
    "llama.cpp": partial(llama_cpp, options="--flash-attn off --cache-type-k bf16 --cache-type-v bf16"),
    "llama.cpp-flash": partial(llama_cpp, options="--flash-attn on --kv-unified"),
}

if __name__ == "__main__":
    main()
