"""The card that travels with trained weights."""

from collections.abc import Sequence
from pathlib import Path

from cotloop.bank import Trace
from cotloop.files import PROMPTS, write_text
from cotloop.fingerprints import find_base_model_id, fingerprint_model, fingerprint_text
from cotloop.settings.card import CARD, TEMPLATE, Card, Schooling
from cotloop.settings.schema import SPLIT
from cotloop.store.plan import Plan


def write_card(folder: Path, plan: Plan, traces: Sequence[Trace], stages: tuple[str, ...]) -> None:
    settings, name = plan.settings, plan.settings.prompt.template
    teachers = settings.train.teachers(trace.model for trace in traces)
    states = (plan.game.position(trace.position) for trace in traces)
    own = Schooling(
        game=settings.game,
        stages=stages,
        teachers=tuple(teachers),
        held_out=plan.held_out,
        rules_fingerprint=fingerprint_text(plan.game.rules),
        extra_units=tuple(sorted({state.unit() for state in states if not plan.game.covers(state)})),
    )
    base_id = find_base_model_id(str(folder))
    built_in = name in PROMPTS.names()
    if not built_in:
        write_text(folder / TEMPLATE, plan.templates[name])
    card = Card(
        history=(*plan.schooling, own),
        template=name if built_in else None,
        reasoning=settings.prompt.reasoning,
        reasoning_tokens=settings.model.reasoning_tokens,
        constrain=settings.model.constrain,
        answer=settings.prompt.answer,
        choices=settings.prompt.choices,
        chat=settings.model.chat,
        enable_thinking=settings.model.enable_thinking,
        load_in_4bit=settings.model.load_in_4bit,
        base_fingerprint=base_id and fingerprint_model(base_id),
        probe=settings.probe.model_dump(include=set(SPLIT)),
    )
    write_text(folder / CARD, card.model_dump_json(indent=1))
