"""Processor time for each hosted request, against DSPy's and the bare SDK's.

A call sends one fixed prompt; cotloop's also retries, prices it and keeps the budget on disk. A program is cotloop's
whole loop, or a DSPy predictor with one example, which formats a prompt and parses the reply and does nothing else.
Each side runs in a process of its own, against a simulated model on loopback. Needs `pip install dspy`.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.hosted import play, serving
from benchmarks.process import own_peak
from cotloop import load_settings
from cotloop.models import open_model
from cotloop.models.budget import Budget
from cotloop.models.traffic import Traffic
from cotloop.models.types import Answer, Request
from cotloop.store.folder import RunFolder
from cotloop.store.planning import make_plan
from cotloop.store.records import Inheritance

AT_ONCE, REQUESTS, REPEATS = 16, 1600, 3
CAP = 8192
# Or DSPy would try to download a price list.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")


def own_loop(model: dict) -> int:
    with play(model, 10).reading() as database:
        return database.totals()[0]


@asynccontextmanager
async def own_call(plan, prompt):
    traffic = Traffic(AT_ONCE, lambda _: None)
    with RunFolder(Path(tempfile.mkdtemp(dir="."))).creating(plan, Inheritance()) as database:
        traffic.budget = Budget(100, None, database)
        model = open_model(plan.settings.model, plan.settings, traffic)
        yield lambda: model.sample(Request(prompt, Answer("", ()), 0))
        await model.close()


@asynccontextmanager
async def sdk_call(plan, prompt):
    import anthropic
    import openai

    provider, name = plan.settings.model.name.split(":")
    messages = [{"role": "user", "content": prompt.text}]
    async with anthropic.AsyncAnthropic() if provider == "anthropic" else openai.AsyncOpenAI() as client:
        yield {
            "anthropic": lambda: client.messages.create(model=name, messages=messages, max_tokens=CAP),
            "openai": lambda: client.responses.create(model=name, input=messages, max_output_tokens=CAP),
            "compatible": lambda: client.chat.completions.create(model=name, messages=messages, max_tokens=CAP),
        }[provider]


@asynccontextmanager
async def dspy_call(plan, prompt, *, predicts: bool = False):
    """With no cache, which would answer in the model's place."""
    import dspy

    provider, name = plan.settings.model.name.split(":")
    family, kind = "anthropic" if provider == "anthropic" else "openai", "responses" if provider == "openai" else "chat"
    address = os.environ["OPENAI_BASE_URL"] if family == "openai" else os.environ["ANTHROPIC_BASE_URL"] + "/v1"
    model = dspy.LM(f"{family}/{name}", kind, cache=False, api_base=address)
    predictor = dspy.Predict(dspy.Signature("position -> move", prompt.stable))
    predictor.demos = [dspy.Example(position=prompt.changing, move="b2")]
    yield lambda: predictor.acall(position=prompt.changing, lm=model) if predicts else model.acall(prompt.text)


def asking(opened, model: dict) -> int:
    """About as many at once as a cycle has."""
    plan = make_plan(load_settings(None, {"recipe": "paper", "probe.enabled": False, "model": model}))

    async def worker(call) -> None:
        for _ in range(REQUESTS // AT_ONCE):
            await call()

    async def ask_all() -> None:
        async with opened(plan, plan.prompter().prompt(plan.game.start())) as call:
            await asyncio.gather(*(worker(call) for _ in range(AT_ONCE)))

    asyncio.run(ask_all())
    return REQUESTS


SIDES = {
    "cotloop call": partial(asking, own_call),
    "SDK call": partial(asking, sdk_call),
    "DSPy call": partial(asking, dspy_call),
    "cotloop program": own_loop,
    "DSPy program": partial(asking, partial(dspy_call, predicts=True)),
}


def measure(side: str, model: dict) -> tuple[float, float]:
    times = []
    for _ in range(1 + REPEATS):
        began = time.process_time()
        count = SIDES[side](model)
        times.append(1000 * (time.process_time() - began) / count)
    return median(times[1:]), own_peak()


def main() -> None:
    if sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            print(json.dumps(measure(sys.argv[1], json.loads(sys.argv[2]))))
        return
    for provider in ("openai", "anthropic", "compatible"):
        results, figures = {}, []
        for side in SIDES:
            with serving("in fields" if side == "DSPy program" else "83% correct", 0) as models:
                command = [sys.executable, "-m", __spec__.name, side, json.dumps(models[provider])]
                results[side], peak = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
            ratio = results[side] / results[f"cotloop {side.split()[-1]}"]
            figures.append(f"{side} {results[side]:.2f} ms ({ratio:.1f}x), {peak:.0f} MB")
        print(f"{provider}: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
