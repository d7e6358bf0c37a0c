"""Starting, resuming and reading a study's folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from cotloop.consent import ConsentPolicy, Effect, Source, apply_trust, record_consent, require_consent, using_policy
from cotloop.errors import BadInput, CotloopError, unknown_name
from cotloop.files import read_text
from cotloop.judge import ending_engines
from cotloop.loop.observer import Observer
from cotloop.models import require_local_extra
from cotloop.settings import Settings, flatten, load_settings
from cotloop.settings.effects import list_effects, select_effects
from cotloop.settings.loading import is_setting, load_valid_opponents, validate
from cotloop.settings.model import DEFAULT_MODEL
from cotloop.settings.predictions import Prediction
from cotloop.settings.schema import MOST_SEEDS
from cotloop.store.folder import STUDY, RunFolder, fresh_path
from cotloop.studies.bench import Bench
from cotloop.studies.catalogue import STUDIES
from cotloop.studies.order import SCALES, Order
from cotloop.studies.results import Results
from cotloop.studies.views import StudyReport

Ask = Callable[[str, Mapping[str, bool]], Sequence[str]]
"""Given the measure to ask about and all the measures, gives predictions."""


@ending_engines()
def study(
    name: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    scale: str | None = None,
    seeds: int | None = None,
    only: Sequence[str] = (),
    predict: Sequence[str] = (),
    out: str | Path | None = None,
    observer: Observer | None = None,
    ask: Ask | None = None,
    trust: bool = False,
) -> StudyReport:
    """Run a study, or carry on with the one in `out`. `scale` is quick, default or full."""
    name = name.strip().lower().replace("_", "-")
    if scale not in (None, *SCALES):
        raise unknown_name("scale", str(scale), SCALES)
    if seeds is not None and not 1 <= seeds <= MOST_SEEDS:
        raise BadInput(f"--seeds takes a count from 1 to {MOST_SEEDS}.")
    given = {"scale": scale, "seeds": seeds, "predict": tuple(predict)}
    asked = {key: value for key, value in given.items() if value} | {
        "name": name,
        "only": tuple(only),
        "overrides": flatten(overrides or {}),
    }
    folder, observer = Path(out) if out else fresh_path(name), observer or Observer()
    is_new = not (folder / STUDY).exists()
    if is_new:
        RunFolder(folder).check_unused()
        order = Order.model_validate(asked)
    else:
        so_far = study_report(folder)
        # A study that trains also tries its model outside any run.
        is_measured = bool(so_far.cells) and STUDIES[so_far.order.name].trains
        order = so_far.order.carried_on(asked, folder, is_measured=is_measured)
        received_keys = order.overrides.keys() - flatten(overrides or {}).keys()
        with apply_trust(trust):
            require_consent(_identify_study(folder), select_effects(_list_order_effects(order), received_keys))
    with apply_trust(trust):
        bench, results = _dry(order, folder)
    if is_new and ask and not order.predict and (question := STUDIES[name].question):
        order = order.model_copy(update={"predict": tuple(ask(question, _measures(results)))})
    with RunFolder(folder).locked(), apply_trust(trust):
        order.write(folder)
        record_consent(_identify_study(folder), _list_order_effects(order))
        observer.study_started(folder, len(bench.due))
        try:
            _results(Bench(folder, order, observer, works=True))
        except BaseException:
            # The reason for stopping matters more than a page that cannot be written either.
            with suppress(CotloopError, OSError):
                study_report(folder).write_page()
            raise
    report = study_report(folder)
    report.write_page()
    return report


def resume_study(
    folder: str | Path,
    changes: Mapping[str, Any] | None = None,
    *,
    observer: Observer | None = None,
    trust: bool = False,
) -> StudyReport:
    order = Order.read(Path(folder))
    return study(order.name, changes, only=order.only, out=folder, observer=observer, trust=trust)


def study_report(folder: str | Path) -> StudyReport:
    """From the cells that are done. Nothing is run or written."""
    order = Order.read(Path(folder))
    bench = Bench(Path(folder), order, Observer(), works=False)
    with using_policy(ConsentPolicy(is_reading=True)), _blaming(bench):
        results = _results(bench)
        measured = {row.name: row.measured for row in results.rows}
        predictions = [Prediction.read(text, _measures(results)) for text in order.predict]
        outcomes = [each.beside(measured[each.measure]) for each in predictions]
        state = (bench.done, bench.unrun, bench.due, bench.seconds, bench.cost_usd())
        report = StudyReport(order, Path(folder), results, outcomes, *state)
        report.headlines()  # Reads the rest of what the cells hold.
    return report


def _identify_study(folder: Path) -> Source:
    return Source(folder, read_text(folder / STUDY))


def _list_order_effects(order: Order) -> list[Effect]:
    """Some overrides are the study's own hyperparameters, and not settings."""
    settings = validate(Settings, {key: value for key, value in order.overrides.items() if is_setting(key)})
    return list_effects(settings, load_valid_opponents(settings))


@contextmanager
def _blaming(bench: Bench) -> Iterator[None]:
    """With no work done, what is recalled is all that can be wrong, besides the user's settings."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        load_settings(None, bench.given({}))
        if not bench.done:
            raise
        raise BadInput(
            f"A file in {bench.cells} is damaged ({error!r}). Delete it, and it is measured again."
        ) from error


def _dry(order: Order, folder: Path) -> tuple[Bench, Results]:
    """Meet every fault that can be met before a folder is made."""
    bench = Bench(folder, order, Observer(), works=False)
    with _blaming(bench):
        results, chosen = _results(bench), STUDIES[order.name]
    if "model.name" in order.overrides and not chosen.takes_model:
        raise BadInput(f"The {order.name} study has its own models, so it takes no --model.")
    settings = load_settings(None, bench.given({}))
    if chosen.trains and not settings.model.is_local:
        raise BadInput(f"The {order.name} study trains weights, so it needs a local: model.")
    if settings.model.is_local and bench.due:
        require_local_extra(f"The {order.name} study" if settings.model.name == DEFAULT_MODEL else settings.model.name)
    for pattern in order.only:
        if not any(bench.matches(name, pattern) for name in (*bench.done, *bench.unrun)):
            raise BadInput(f"No cell matches '{pattern}'. The cells are: {', '.join([*bench.done, *bench.unrun])}.")
    for text in order.predict:
        Prediction.read(text, _measures(results))
    return bench, results


def _results(bench: Bench) -> Results:
    if bench.order.name not in STUDIES:
        raise unknown_name("study", bench.order.name, STUDIES)
    results: Results = import_module(f"cotloop.studies.{STUDIES[bench.order.name].module}").run(bench)
    return results


def _measures(results: Results) -> dict[str, bool]:
    return {row.name: row.unit == "share" for row in results.rows}
