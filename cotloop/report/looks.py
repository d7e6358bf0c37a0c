"""Each look at the probe, beside its controls."""

from dataclasses import astuple, dataclass

import pandas as pd

from cotloop.report.statistics import Estimate, share
from cotloop.report.tables import OpenRun

PROBE_MEASURES = ("accuracy", "bank_off", "copy_nearest", "chance")


@dataclass(frozen=True)
class Look:
    cycle: int
    kind: str
    """before, interim, final or follow-up."""
    measures: dict[str, Estimate]


def find_looks(run: OpenRun) -> list[Look]:
    end = min(run.probes[run.probes.is_end].cycle, default=float("inf"))
    looks = []
    for _, look in run.probes.groupby("cycle"):
        cycle = int(look.cycle.iloc[0])
        kind = "before" if cycle == 0 else "interim" if cycle < end else "final" if cycle == end else "follow-up"
        clusters = look.position.map(run.probe_positions.cluster)
        measures = {name: estimate for name in PROBE_MEASURES if (estimate := share(look[name], clusters))}
        looks.append(Look(cycle, kind, measures))
    return looks


def look_rows(run: OpenRun) -> pd.DataFrame:
    rows = []
    for look in find_looks(run):
        figures = [figure for name in PROBE_MEASURES for figure in astuple(look.measures[name])[:3]]
        rows.append([look.cycle, look.kind, *figures])
    names = [name + end for name in PROBE_MEASURES for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["cycle", "kind", *names])
