"""Symptoms in a run's cycles of games."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

from cotloop.autopsy import symptoms
from cotloop.autopsy.symptoms import Check, may_be_luck
from cotloop.store.database import Database
from cotloop.store.plan import Plan

FEWEST_CYCLES, FEWEST_DECISIONS = 4, 20
POOLED_CYCLES = 3
WORTH_A_PEAK, WORTH_A_GAIN, STILL_ERRING = 0.6, 0.2, 0.2
_DECISIONS = """
SELECT cycle, position, position_class, move, correct, held_out, example_match IN ('exact', 'symmetry')
FROM turns WHERE learner AND decisive ORDER BY cycle
"""


@dataclass
class _Cycle:
    number: int
    bank_size: int
    decisions: int = 0
    correct: int = 0
    classes: int = 0
    learnable: int = 0
    """The decisions that are not held out. The three counts below are among these."""
    wrong: int = 0
    repeated: int = 0
    forgotten: int = 0


def checks(database: Database, plan: Plan) -> Iterator[Check]:
    settings = plan.settings
    if settings.train.alone or not (settings.bank.examples or settings.train.stages):
        return
    cycles = _cycles(database, by_class=settings.bank.symmetry)
    later = cycles[len(cycles) // 2 :]
    learnable, wrong = sum(each.learnable for each in later), sum(each.wrong for each in later)
    if settings.bank.examples and cycles and (len(cycles) >= FEWEST_CYCLES or not cycles[-1].bank_size):
        stocked = [(each.number, each.bank_size / max(1, each.classes)) for each in cycles]
        value = sum(each.bank_size for each in later) / max(1, sum(each.classes for each in later))
        yield symptoms.STARVED_BANK.check(value, "cycle", {"traces for each position": stocked})
    if len(cycles) < FEWEST_CYCLES or learnable < FEWEST_DECISIONS:
        return
    lock_in = symptoms.LOCK_IN
    if settings.model.accepts_temperature:
        lock_in = replace(lock_in, remedy=f"{lock_in.remedy}, or a higher model.temperature")
    for symptom, count in ((lock_in, "repeated"), (symptoms.FORGETTING_POSITIONS, "forgotten")):
        curve = [(each.number, getattr(each, count) / max(1, each.learnable)) for each in cycles]
        yield symptom.check(sum(getattr(each, count) for each in later) / learnable, "cycle", {count: curve})
    if settings.bank.examples:
        gained = database.value("SELECT count(*) FROM traces WHERE source_run IS NULL AND cycle >= ?", later[0].number)
        sizes = {"traces": [(each.number, each.bank_size) for each in cycles]}
        yield symptoms.STALLED_BANK.check(
            gained / max(1, wrong), "cycle", sizes, excused=wrong < STILL_ERRING * learnable
        )
    yield from _by_accuracy(database, cycles)


def _by_accuracy(database: Database, cycles: Sequence[_Cycle]) -> Iterator[Check]:
    curves = {"in games": [(each.number, each.correct / each.decisions) for each in cycles if each.decisions]}
    windows = [_accuracy(cycles[start : start + POOLED_CYCLES]) for start in range(len(cycles) - POOLED_CYCLES + 1)]
    (peak, at_peak), (last, at_last) = max(windows), windows[-1]
    excused = peak < WORTH_A_PEAK or may_be_luck(peak, last, (at_peak, at_last))
    yield symptoms.COLLAPSE.check(last / peak if peak else 1.0, "cycle", curves, excused=excused)

    looks = database.rows("SELECT cycle, avg(accuracy) FROM probes GROUP BY cycle ORDER BY cycle")
    if len(looks) > 1 and (seen := cycles[: looks[-1][0]]):
        (first, at_first), (then, at_then) = _accuracy(seen[:1]), _accuracy(seen[-ceil(len(seen) / 4) :])
        if then - first >= WORTH_A_GAIN and not may_be_luck(then, first, (at_then, at_first)):
            reached = (looks[-1][1] - looks[0][1]) / (then - first)
            yield symptoms.MEMORISING.check(reached, "cycle", curves | {"held out": looks})


def _accuracy(cycles: Sequence[_Cycle]) -> tuple[float, int]:
    decisions = sum(each.decisions for each in cycles)
    return sum(each.correct for each in cycles) / max(1, decisions), decisions


def _cycles(database: Database, *, by_class: bool) -> list[_Cycle]:
    cycles = {row[0]: _Cycle(*row) for row in database.rows("SELECT cycle, bank_size FROM cycles ORDER BY cycle")}
    erred: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    known: dict[str, int] = {}
    met = set()
    for number, position, kind, move, correct, held_out, remembered in database.connection.execute(_DECISIONS):
        cycle = cycles[number]
        cycle.decisions, cycle.correct = cycle.decisions + 1, cycle.correct + correct
        if held_out:
            continue
        kind = kind if by_class else position
        met.add((number, kind))
        cycle.learnable += 1
        if correct and remembered:
            known.setdefault(kind, number)
        elif not correct:
            erred[position, move].add(number)
            cycle.wrong += 1
            cycle.repeated += len(erred[position, move]) > 2
            cycle.forgotten += not remembered and known.get(kind, number) < number
    for number, classes in Counter(number for number, _ in met).items():
        cycles[number].classes = classes
    return list(cycles.values())
