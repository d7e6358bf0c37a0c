"""Consent to what a settings file or run directory would do. It is stored on this machine, one effect at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from cotloop.errors import BadInput
from cotloop.fingerprints import fingerprint_code, fingerprint_text
from cotloop.user_code import CODE_SPEC, list_source_files
from cotloop.user_state import add_record, has_record

_KIND = "consent"


@dataclass(frozen=True)
class Effect:
    description: str
    keys: tuple[str, ...] = ()
    """The settings that bring it about."""
    runs_code: bool = False
    fingerprint: str | None = None
    """Of the code. Consent to code with a fingerprint holds wherever that code is named, and until it changes."""
    is_active: bool = True
    """False for a key whose variable is not set."""


@dataclass(frozen=True)
class Source:
    """Where settings are stored. Consent follows its path through edits, and its content through moves."""

    path: Path
    content: str = ""

    def list_record_keys(self, effect: Effect) -> list[tuple[str, ...]]:
        if effect.fingerprint:
            return [(effect.fingerprint,)]
        identities = [str(self.path.resolve()), *([fingerprint_text(self.content)] if self.content else [])]
        return [(identity, effect.description) for identity in identities]


@dataclass(frozen=True)
class ConsentPolicy:
    ask: Callable[[str], bool] = lambda _: False
    """Given the list of effects, returns whether the user agrees."""
    is_dry_run: bool = False
    """Nothing will be sent or spent, so only code needs consent."""
    is_reading: bool = False
    """Settings are loaded only to be shown, so nothing does."""


_POLICY: ContextVar[ConsentPolicy] = ContextVar("consent_policy", default=ConsentPolicy())  # noqa: B039  Frozen.


@contextmanager
def using_policy(policy: ConsentPolicy) -> Iterator[None]:
    token = _POLICY.set(policy)
    try:
        yield
    finally:
        _POLICY.reset(token)


@contextmanager
def apply_trust(trust: bool) -> Iterator[None]:
    """With `trust`, agree to everything; without, leave the current policy as it is."""
    with using_policy(ConsentPolicy(lambda _: True) if trust else _POLICY.get()):
        yield


def require_consent(source: Source, effects: Iterable[Effect]) -> None:
    """Raise BadInput unless the user has agreed to every effect, now or before."""
    policy = _POLICY.get()
    pending = [
        effect
        for effect in effects
        if effect.is_active
        and not policy.is_reading
        and (effect.runs_code or not policy.is_dry_run)
        and not any(has_record(_KIND, *key) for key in source.list_record_keys(effect))
    ]
    if pending:
        lines = dict.fromkeys(f"  - {' '.join(effect.description.split())}" for effect in pending)
        question = "\n".join([f"The settings in {source.path} would:", *lines])
        if not policy.ask(question):
            raise BadInput(f"{question}\nNothing was done. If you agree, add --trust (in Python, trust=True).")
        record_consent(source, pending)


def record_consent(source: Source, effects: Sequence[Effect]) -> None:
    for effect in effects:
        for key in source.list_record_keys(effect):
            add_record(_KIND, *key)


def list_code_effects(spec: str, key: str) -> list[Effect]:
    """Return the effect of a game or reward `spec`, if it names code."""
    if not (match := CODE_SPEC.match(spec.strip())):
        return []
    paths = list_source_files(match[0])
    if ".py" in match[0] and not paths:
        return []  # There is nothing to run, which loading will report.
    description = f"run the Python code in {', '.join(map(str, paths)) or match[0]}"
    return [Effect(description, (key,), runs_code=True, fingerprint=fingerprint_code(match[0]))]
