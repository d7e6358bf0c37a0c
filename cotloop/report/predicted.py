"""A run's predictions beside its results."""

from cotloop.report.tables import OpenRun, last_quarter_from
from cotloop.settings.predictions import RUN_MEASURES, Prediction, PredictionResult


def outcomes(run: OpenRun) -> list[PredictionResult]:
    """At the end that was planned, or extending a run until it obliged would make any prediction come true."""
    made = [Prediction.read(text, RUN_MEASURES) for text in run.plan.settings.predict]
    end = min(run.plan.planned_cycles, run.plan.settings.cycles)
    is_over = len(run.cycle_rows) > end or (len(run.cycle_rows) == end and run.status == "finished")
    measured = _at_end(run, end) if made and is_over else {}
    return [each.beside(measured.get(each.measure)) for each in made]


def _at_end(run: OpenRun, end: int) -> dict[str, float | None]:
    last_quarter, value = (last_quarter_from(end), end), run.database.value
    return {
        "probe": run.cycle_rows[end - 1].probe,
        "greedy": value("SELECT greedy FROM checks WHERE cycle <= ? ORDER BY step DESC", end),
        "accuracy": value(
            "SELECT avg(correct) FROM turns WHERE learner AND decisive AND cycle BETWEEN ? AND ?", *last_quarter
        ),
        "score": value("SELECT avg(score) FROM episodes WHERE cycle BETWEEN ? AND ?", *last_quarter),
        "bank_size": run.cycle_rows[end - 1].bank_size,
        "requests": value("SELECT count(*) FROM samples WHERE cycle <= ?", end),
        "cost_usd": value(
            "SELECT iif(count(cost_usd) = count(*), total(cost_usd), NULL) FROM samples WHERE cycle <= ?", end
        ),
    }
