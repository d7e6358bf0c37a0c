"""Signs that the setup, more than the model's skill, is shaping a run's figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from cotloop.report.tables import OpenRun
from cotloop.store.records import LEARNER_FORFEITED
from cotloop.text import counted, percent

FAILURES = ("illegal", "unparseable", "truncated", "refused")
WORRYING_SHARE = 0.1
SMALLEST_CONTEXT = 2000
_OPPONENT_FALLBACKS = """
SELECT count(*) FROM turns WHERE NOT learner AND move NOT NULL AND ballots != '[]'
    AND NOT EXISTS (SELECT 1 FROM json_each(ballots) WHERE json_extract(value, '$[1]') NOT NULL)
"""


@dataclass(frozen=True)
class Spending:
    purpose: str
    requests: int
    failed: dict[str, int]
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: float | None


def spending_by_purpose(run: OpenRun) -> list[Spending]:
    amounts = ("input_tokens", "cache_read_tokens", "output_tokens", "reasoning_tokens", "cost_usd")
    sums = [f"CASE WHEN count({name}) = count(*) THEN sum({name}) END" for name in amounts]
    failures = [f"sum(status = '{status}')" for status in FAILURES]
    rows = run.database.rows(f"SELECT purpose, count(*), {', '.join(failures + sums)} FROM samples GROUP BY purpose")
    return [Spending(row[0], row[1], dict(zip(FAILURES, row[2:6], strict=True)), *row[6:]) for row in rows]


def distortions(run: OpenRun, spending: Sequence[Spending], silent_share: float) -> list[str]:
    symptoms, settings = [], run.plan.settings
    for part in spending:
        for status, count in part.failed.items():
            if count > WORRYING_SHARE * part.requests:
                symptoms.append(f"{percent(count / part.requests)} of {part.purpose} replies were {status}.")
    if (forfeited := (run.episodes.ending == LEARNER_FORFEITED).mean()) > WORRYING_SHARE:
        symptoms.append(f"{percent(forfeited)} of games were forfeited for want of a legal move.")
    if fallback_count := run.database.value(_OPPONENT_FALLBACKS):
        symptoms.append(
            f"At {counted(fallback_count, 'turn')} a model opponent gave no legal move, and played at random."
        )
    if forfeit_count := int((run.episodes.ending == "opponent forfeited").sum()):
        symptoms.append(f"The wins include {counted(forfeit_count, 'forfeit')} by a model opponent.")
    for key, urls in run.plan.earlier_urls.items():
        symptoms.append(f"{key} was changed during the run; earlier replies came from {', '.join(urls)}.")
    if settings.bank.examples and settings.prompt.reasoning and silent_share > 0.5:
        symptoms.append(f"{percent(silent_share)} of banked traces hold no reasoning; model.summaries=true may help.")
    if len(run.steps) and "loss" not in run.steps:
        symptoms.append("No training step changed the weights: every group was tied.")
    if settings.model.base_url and run.cycle_rows:
        query = "SELECT input_tokens, count(*) FROM samples WHERE purpose = 'game' GROUP BY 1 ORDER BY 1 DESC LIMIT 1"
        [(longest, times)] = run.database.rows(query)
        if (longest or 0) >= SMALLEST_CONTEXT and times > WORRYING_SHARE * run.turns.samples.sum():
            symptoms.append(f"Many prompts were counted at exactly {longest:,} tokens; the server may be cutting them.")
    return symptoms
