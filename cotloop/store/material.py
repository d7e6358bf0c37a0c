"""What a run offers to learn from: the traces that it kept, and the wrong moves that it named."""

from collections.abc import Iterator, Sequence

from cotloop.bank import Trace
from cotloop.models.types import Reply
from cotloop.prompting.notes import cites_example
from cotloop.prompting.reader import reasoning_of
from cotloop.settings import Settings
from cotloop.store.database import Database
from cotloop.store.recorded import RecordedGame
from cotloop.store.records import Mistake


def ever_banked(database: Database) -> list[Trace]:
    """Best first, without repeats. The run's held-out positions are absent, because the bank never held them."""
    best: dict[object, Trace] = {}
    for trace in sorted(database.traces("1"), key=lambda trace: trace.rank):
        best.setdefault(trace.content, trace)
    return list(best.values())


def own_mistakes(database: Database) -> list[Mistake]:
    """Each wrong move that the learner named at a banked position, once."""
    game = RecordedGame(database)
    found: dict[tuple[str, str], Mistake] = {}
    for position, move, model, text, thinking in database.connection.execute(
        "SELECT position, answer, model, text, thinking FROM samples WHERE purpose = 'game' AND status = 'ok' "
        "AND position IN (SELECT position FROM traces) ORDER BY cycle, key"
    ):
        if (position, move) not in found and move not in game.position(position).verdict.correct_moves:
            found[position, move] = Mistake(position, move, model, reasoning_of(Reply(text, thinking=thinking))[0])
    return list(found.values())


def imported_mistakes(database: Database) -> list[Mistake]:
    return [Mistake(*row) for row in database.rows("SELECT * FROM mistakes ORDER BY rowid")]


def preference_pairs(traces: Sequence[Trace], mistakes: Sequence[Mistake]) -> Iterator[tuple[Trace, Mistake]]:
    """Each mistake, against the first correct trace at its position."""
    best = {trace.position: trace for trace in reversed(traces) if trace.correct}
    return ((best[mistake.position], mistake) for mistake in mistakes if mistake.position in best)


def select_training_reasoning(trace: Trace, settings: Settings) -> str:
    """Return the trace's reasoning if it is fit to train on under a prompt with no example, and else nothing."""
    # A repaired trace argues for a move that was found by elimination, so its reasons are seldom the real ones.
    is_selected = {"all": True, "own": trace.origin != "repair", "none": False}[settings.train.sft.reasoning]
    return trace.reasoning if is_selected and not cites_example(trace.reasoning) else ""


def select_pair_reasoning(trace: Trace, mistake: Mistake, settings: Settings) -> tuple[str, str]:
    """Return the reasoning of both answers or of neither, so that its presence does not tell them apart."""
    reasoning = select_training_reasoning(trace, settings)
    has_both = reasoning and mistake.reasoning and not cites_example(mistake.reasoning)
    return (reasoning, mistake.reasoning) if has_both else ("", "")
