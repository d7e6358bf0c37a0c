"""Reasons to stop before the money is gone."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cotloop.errors import ModelFailure
from cotloop.games import Game
from cotloop.players.base import Question, Sample
from cotloop.settings import ModelSettings

TRIAL_CONCURRENCY = 4
USABLE_TO_PASS = 2
FIRST_JUDGED, LAST_JUDGED = 12, 60
LEAST_USABLE_SHARE = 0.1
NEAR_PERFECT = 0.95
FEWEST_POSITIONS = 10


class Probation:
    """Watches a hosted model's first replies to each kind of prompt, and keeps few in flight until some are usable."""

    def __init__(self, model: ModelSettings, *, proven: bool) -> None:
        self._model = model
        self._usable = USABLE_TO_PASS if proven else 0
        self._statuses: defaultdict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
        self._refusals: Counter[str] = Counter()
        self._trial = asyncio.Semaphore(TRIAL_CONCURRENCY)

    @asynccontextmanager
    async def admission(self) -> AsyncIterator[None]:
        if self._usable < USABLE_TO_PASS:
            async with self._trial:
                if self._usable < USABLE_TO_PASS:
                    yield
                    return
        yield

    def watch(self, question: Question, sample: Sample) -> ModelFailure | None:
        statuses = self._statuses[question.key.purpose, question.has_example]
        statuses[sample.reading.status] += 1
        self._usable += sample.reading.status == "ok"
        if sample.reply.refusal:
            self._refusals[sample.reply.refusal] += 1
        total, usable = statuses.total(), statuses["ok"]
        # At full concurrency the quick failures arrive first, so more replies are needed to judge.
        fewest = FIRST_JUDGED if self._usable < USABLE_TO_PASS else 2 * FIRST_JUDGED
        if not fewest <= total <= LAST_JUDGED or usable > LEAST_USABLE_SHARE * total:
            return None
        commonest = statuses.most_common(1)[0][0]
        kind = f"{question.key.purpose} replies{' with an example' if question.has_example else ''}"
        cause = {
            "truncated": f"were truncated at the token cap of {self._model.output_cap}, which reasoning also uses up. "
            "Start again with a higher model.max_tokens or a lower model.effort",
            "refused": f"were refused (category: {', '.join(self._refusals)})",
            "unparseable": "were unparseable: they had no clear answer line. Try a stronger model or another prompt",
            "illegal": "named illegal moves. Try a stronger model or another prompt",
        }[commonest]
        return ModelFailure(
            f"{total - usable} of the first {total} {kind} from {self._model.name} were unusable. Most {cause}. "
            "To go on regardless, add --set guards.unusable=false."
        )


def check_room_to_improve(accuracy: float, positions: int, game: Game) -> None:
    if accuracy >= NEAR_PERFECT and positions >= FEWEST_POSITIONS:
        harder = f"Try a harder game (--game {game.harder}) or a weaker model" if game.harder else "Try a weaker model"
        raise ModelFailure(
            f"The model is already near perfect: {accuracy:.0%} on the first probe, with no example. {harder}. "
            "To go on regardless, add --set guards.near_perfect=false."
        )
