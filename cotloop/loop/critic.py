"""A model checks a trace's reasoning against the judge's motifs."""

from cotloop.bank import Trace
from cotloop.loop.sampler import Sampler
from cotloop.models.types import Answer
from cotloop.players.base import Key, Question
from cotloop.prompting.reader import read_critique
from cotloop.prompting.templates import VERDICT_LABEL
from cotloop.seeds import keyed_seed
from cotloop.store.plan import Plan


async def criticise(plan: Plan, sampler: Sampler, trace: Trace) -> str | None:
    """The reason to reject the trace, or None."""
    if not trace.reasoning:
        return None
    prompt = plan.critic_prompter().prompt(plan.game.position(trace.position), trace.reasoning, trace.move)
    key = Key("critic", trace.cycle, (f"{keyed_seed(*trace.content):x}",), once_per_run=True)
    question = Question(key, trace.position, prompt, Answer(VERDICT_LABEL, ("sound", "unsound")), read_critique)
    verdict = (await sampler.asker(plan.settings.critic_model)(question)).reading.answer
    return {"sound": None, "unsound": "critic found it unsound", None: "critic gave no verdict"}[verdict]
