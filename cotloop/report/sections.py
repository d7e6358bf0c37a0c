"""The findings as titled tables of text, written once for the terminal and the page."""

from cotloop.report.autopsy_views import autopsy_section, predictions_section
from cotloop.report.findings import Findings
from cotloop.report.looks import PROBE_MEASURES
from cotloop.report.paper import paper_window
from cotloop.report.setup import FAILURES
from cotloop.report.text_table import TextTable, interval
from cotloop.report.training import StageResult, Training
from cotloop.report.variant_views import TABLE_NOTE, variant_table
from cotloop.report.verdict import p_value, points
from cotloop.text import counted, dollars, duration, percent

PROBE_LABELS = dict(zip(PROBE_MEASURES, ("with example", "bank off", "copy nearest", "chance"), strict=True))
WITHOUT_A_LOOP = ("records", "variants", "motifs", "failures")
MATCH_LABELS = {"exact": "exact", "symmetry": "by symmetry", "near": "only nearly", "absent": "no example"}


def headline_figures(found: Findings) -> list[tuple[str, str, str]]:
    """Each is a label, a figure and a remark."""
    probe, first = found.probe, found.cycles[0].accuracy if found.cycles else None
    last = found.last_quarter.value if found.last_quarter else None
    unconfirmed = f"; up to {dollars(found.unconfirmed_usd)} more may be billed" if found.unconfirmed_usd else ""
    held_out = (
        "Held-out accuracy",
        f"{percent(probe['before'])} → {percent(probe['after'])}",
        "first probe to latest; not tested",
    )
    if test := found.verdict.test:
        control = "over the model before training" if found.training else "over the same prompt with no example"
        remark = f"held out, {control}; 95% interval {points(test.gain.low)} to {points(test.gain.high)}"
        held_out = ("Tested gain", f"{points(test.gain.value)} points", remark)
    if found.training and found.settings.train.alone:
        steps = counted(sum(stage.steps for stage in found.training.stages), "step")
        return [
            held_out,
            ("Greedy", percent(found.greedy.value if found.greedy else None), "held out, at temperature 0"),
            ("Accuracy in games", percent(found.cycles[-1].accuracy if found.cycles else None), "after the last stage"),
            ("Training", steps, f"{found.method}; {duration(found.seconds)} with the measuring"),
        ]
    return [
        held_out,
        ("Accuracy in games", f"{percent(first)} → {percent(last)}", "first cycle to last quarter"),
        ("Bank", counted(found.bank_size, "trace"), f"{percent(found.repaired_share or 0)} repaired by the judge"),
        (
            "Cost",
            dollars(found.cost_usd),
            f"{counted(found.requests, 'request')}, {duration(found.seconds)}{unconfirmed}",
        ),
    ]


def sections(found: Findings) -> dict[str, TextTable]:
    """Those that apply to this kind of run."""
    trained = _training(found, found.training) if found.training else {}
    others = ("records", "paper") if found.is_puzzle else ("variants",)
    reviewed = {"predictions": predictions_section(found.predictions), "autopsy": autopsy_section(found.autopsy)}
    return (
        reviewed
        | trained
        | {
            name: section
            for name, section in _loop(found).items()
            if name not in others and (name in WITHOUT_A_LOOP or not found.settings.train.alone)
        }
    )


def _training(found: Findings, training: Training) -> dict[str, TextTable]:
    def label(stage: StageResult) -> str:
        return stage.stage if found.settings.train.alone else f"{stage.stage}, cycle {stage.cycle}"

    rows = [["before", percent(each.greedy), percent(each.sampled), "", ""] for each in training.checks[:1]]
    if source := training.source:
        rows.append([f"bank of {source['name']}", "-", percent(source["accuracy"]), "", ""])
    rows += [
        [f"after {label(each)}", percent(each.greedy), percent(each.sampled), f"{each.steps:,}", duration(each.seconds)]
        for each in training.stages
    ]
    notes = ["Held-out accuracy on one probe. The weights are measured with no example."]
    if training.stages and (legality := training.stages[-1].unconstrained_legality) is not None:
        notes.append(
            f"Sampled as a server would, with no constraint and at temperature 1, {legality:.1%} of the trained "
            "model's replies hold a legal move."
        )
    if teacher := found.settings.train.teacher:
        notes.append(f"The {teacher} wrote the answers that were trained on: they are not the model's own reasoning.")
    elif found.settings.train.data:
        notes.append(f"The examples came from {training.teachers[0]}.")
    elif training.teachers:
        notes.append(f"The traces were written by {', '.join(training.teachers)}.")
    if source:
        shown = "" if source["accuracy"] is not None else ", and it has no figure on this probe"
        notes.append(f"The bank was used by {source['model']}{shown}.")
    names = [name for name in training.curves if name != "learning_rate"]
    latest = training.stages[-len(found.settings.train.stages) :]
    return {
        "side_by_side": TextTable("Side by side", ["", "greedy", "sampled", "steps", "time"], rows, " ".join(notes)),
        "training": TextTable(
            "How each stage ended",
            ["", *map(label, latest)],
            [[_words(n), *(f"{s.measures[n]:.3f}" if n in s.measures else "-" for s in latest)] for n in names],
            "Means over the last quarter of the stage's steps.",
        ),
    }


def _loop(found: Findings) -> dict[str, TextTable]:
    return {
        "probe": TextTable(
            "Held-out positions",
            ["after cycle", "look", *PROBE_LABELS.values()],
            [
                [
                    str(look.cycle),
                    look.kind,
                    *(interval(look.measures[name]) for name in PROBE_MEASURES[:3]),
                    percent(look.measures["chance"].value),
                ]
                for look in found.looks
            ],
            "These positions never enter the bank. Bank off is the same board, turned the same way, with the example "
            "removed; it can move as the bank grows, since the turning does, and the verdict leaves that part out. "
            "Copy nearest uses no model. Only the final look is tested. Brackets hold 95% intervals.",
        ),
        "cycles": _cycles(found),
        "records": _records(found),
        "variants": TextTable("Attempts in the last quarter", *variant_table(found.variants), TABLE_NOTE),
        "motifs": TextTable(
            "Accuracy by motif",
            ["motif", "all cycles", "last quarter"],
            [[_words(n), interval(e), interval(found.late_by_motif.get(n))] for n, e in found.by_motif.items()],
            "The chart covers all cycles. A position can hold several motifs.",
        ),
        "matches": TextTable(
            "Accuracy by how the example matched",
            ["example", "all cycles", "last quarter"],
            [[MATCH_LABELS[n], interval(e), interval(found.late_by_match.get(n))] for n, e in found.by_match.items()],
            "The chart covers all cycles. Exact and symmetric matches are remembered positions.",
        ),
        "stumbles": _stumbles(found),
        "voting": _voting(found),
        "failures": TextTable(
            "Failed replies",
            ["asked for", "replies", *FAILURES],
            [[part.purpose, *map(_number, (part.requests, *part.failed.values()))] for part in found.spending],
            " ".join(f"Refused as {category}: {count:,}." for category, count in found.refusals.items()),
        ),
        "rejections": TextTable(
            "Traces not kept",
            ["reason", "traces"],
            [[reason, f"{count:,}"] for reason, count in found.rejections.items()],
            f"The bank holds {counted(found.bank_size, 'trace')}. {percent(found.repaired_share or 0)} came from "
            "repair, where the judge teaches by ruling out wrong moves; traces from games may echo those.",
        ),
        "spending": TextTable(
            "Tokens, dollars and time",
            ["asked for", "input", "of it cached", "output", "of it reasoning", "cost"],
            [
                [part.purpose]
                + [
                    _number(n)
                    for n in (part.input_tokens, part.cached_tokens, part.output_tokens, part.reasoning_tokens)
                ]
                + [dollars(part.cost_usd)]
                for part in found.spending
            ],
            f"In all: {counted(found.requests, 'request')}, cost {dollars(found.cost_usd)}, {duration(found.seconds)}.",
        ),
        "paper": _paper(found),
    }


def _records(found: Findings) -> TextTable:
    rare = [name for name in ("forfeits", "capped") if any(getattr(record, name) for record in found.records)]
    shown = ["opponent", "seat", "wins", "draws", "losses", *rare]
    notes = {"forfeits": "Forfeits are among the losses.", "capped": "A game cut off at the move cap scores a half."}
    return TextTable(
        "Results by opponent and seat",
        ["opponent", "seat", "won", "drawn", "lost", *rare],
        [[str(getattr(record, name)) for name in shown] for record in found.records],
        " ".join(["Over all cycles.", *(notes[name] for name in rare)]),
    )


def _cycles(found: Findings) -> TextTable:
    rows = [
        [
            *(str(row.cycle), row.results(puzzle=found.is_puzzle), interval(score), interval(accuracy)),
            *(percent(row.probe), str(row.bank_size), percent(row.repaired_share)),
            *(f"{row.requests + row.probe_requests:,}", dollars(row.cost_usd)),
        ]
        for row, score, accuracy in zip(found.cycles, found.score.raw, found.accuracy.raw, strict=True)
    ]
    return TextTable(
        "Cycle by cycle",
        [
            "cycle",
            "solved" if found.is_puzzle else "W-D-L",
            "score",
            "accuracy",
            "probe",
            "bank",
            "repaired",
            "all requests",
            "cost",
        ],
        rows,
        "Accuracy is the share of correct moves where some legal move was wrong. Requests and cost include the probe."
        + " A number after + counts games cut off at the move cap." * any(row.capped for row in found.cycles),
    )


def _stumbles(found: Findings) -> TextTable:
    rows = [
        [
            *(each.position, f"{each.mistakes} of {each.visits}", "yes" if each.held_out else "no"),
            *(each.move or "no legal move", ", ".join(each.correct_moves), f"cycle {each.cycle}, game {each.episode}"),
        ]
        for each in found.stumbles
    ]
    columns = ["position", "wrong", "held out", "played", "correct", "last seen in"]
    note = "Symmetric positions count as one. A held-out position is never taught, so its mistakes tend to stay."
    return TextTable("Commonest mistakes in the last quarter", columns, rows, note, prose=True)


def _voting(found: Findings) -> TextTable:
    note = ""
    if found.voting:
        gain = found.voting["vote"].value - found.voting["first sample"].value
        note = (
            f"Points gained by voting and second tries: {points(gain)}, at {found.samples_per_turn:.1f} samples a turn."
        )
    rows = [[name, interval(estimate)] for name, estimate in found.voting.items()]
    return TextTable("What voting gained", ["move taken from", "accuracy"], rows, note)


def _paper(found: Findings) -> TextTable:
    window = paper_window(len(found.cycles))
    rows = [
        [
            _words(measure.name),
            *(
                f"{mean:.1f}" if mean is not None and measure.name.startswith("score") else percent(mean)
                for mean in (measure.first, measure.last)
            ),
            "-" if measure.p is None else p_value(measure.p),
        ]
        for measure in found.paper
    ]
    return TextTable(
        "The paper's own measures",
        ["measure", f"first {window}", f"last {window}", "t-test"],
        rows,
        "As in the 2024 C-LARA study, for comparison only: they have no control and play no part in the verdict. Its "
        "correctness covers every move and counts all moves in lost positions as wrong. Its t-tests set the first ten "
        "cycles against the last ten, so they need 20 cycles.",
    )


def _number(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def _words(name: str) -> str:
    return name.replace("_", " ")
