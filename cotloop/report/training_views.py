"""Training as charts."""

from functools import partial

from matplotlib.figure import Figure

from cotloop.report import drawing
from cotloop.report.drawing import Series
from cotloop.report.training import Training
from cotloop.store.records import WATCHED

MOST_NAMED_STAGES = 6
_CHARTS = {
    "success": ("In training games", ("score", "accuracy")),
    "loss": ("Loss", ("loss", "format_loss")),
    "entropy": ("Entropy of a pick, in nats", ("entropy",)),
    "kl": ("KL from the start of the stage", ("kl",)),
    "shares": ("Legality, tied groups and clipping", ("legality", "tied_groups", "clip_fraction")),
    "sampler": ("Mismatch between the rollout server and the trainer", ("sampler_kl", "truncated_weights")),
    "values": ("The value head", ("value", "value_error")),
}


def training_charts(training: Training, *, exact: bool) -> dict[str, drawing.Draw]:
    curves = training.curves
    held_out = {name: [(each.step, getattr(each, name)) for each in training.checks] for name in ("greedy", "sampled")}
    parts = {name.removeprefix("reward_"): points for name, points in curves.items() if name.startswith("reward_")}
    charts: dict[str, tuple[str, Series]] = {
        "held-out": ("Held-out accuracy, with no bank" + " (estimated)" * (not exact), held_out),
        "reward": ("Reward for each reply, by part", parts),
        "watched": (
            "Solved greedily",
            {n.removeprefix(WATCHED): c for n, c in curves.items() if n.startswith(WATCHED)},
        ),
        **{key: (title, {n: curves[n] for n in names if n in curves}) for key, (title, names) in _CHARTS.items()},
    }
    return {
        f"training-{key}": partial(
            _lines, title, series, training, shares=key in ("held-out", "shares", "watched", "success")
        )
        for key, (title, series) in charts.items()
        if any(series.values())
    }


def _lines(title: str, series: Series, training: Training, *, shares: bool) -> Figure:
    figure = drawing.lines(title, series, "step", shares=shares)
    [axes] = figure.axes
    if 1 < len(training.stages) <= MOST_NAMED_STAGES:
        for stage in training.stages:
            axes.axvline(stage.first_step - 1, color=drawing.GREY, linewidth=0.7, linestyle=":")
            axes.text(
                stage.first_step - 1, 0.02, f" {stage.stage}", color=drawing.GREY, transform=axes.get_xaxis_transform()
            )
    return figure
