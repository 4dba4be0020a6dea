"""A study as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from hpttp_ros.vision.study import WITHOUT, online_gains

MOST_LISTED = 50  # people


def report(name: str, summary: Mapping[str, Any]) -> str:
    runs, tables = summary["runs"], []
    people = list(runs[WITHOUT]["by_person"])
    if len(people) <= MOST_LISTED:
        scores = [[person, *(f"{run['by_person'][person]:.1f}" for run in runs.values())] for person in people]
        tables.append([["PCK by person", *runs], *scores])
    if online := online_gains(summary):
        gains = [[run, *(f"{gain:+.1f}" for gain in spans.values())] for run, spans in online.items()]
        tables.append([["Gain by frames seen", *next(iter(online.values()))], *gains])
    overall = [["Overall", "PCK", "deviation over people", "gain (95 %)", "people helped", "harmed"]]
    for title, run in runs.items():
        gain = [f"{run['gain']:+.1f} ± {run['gain_margin']:.1f}", str(run["helped"]), str(run["harmed"])]
        overall.append([title, f"{run['pck']:.1f}", f"{run['deviation_over_people']:.1f}", *gain * (title != WITHOUT)])
    costs = ", ".join(f"{ms:.1f} ms a {what}" for what, ms in summary["median_cpu_ms"].items())
    return "\n\n".join(
        [
            f"{name}: {summary['pictures']} pictures of {len(people)} people",
            *map(_table, [*tables, overall]),
            f"Steps: {summary['steps']}, of which {summary['undone']} were undone. Median CPU time: {costs}\n",
        ]
    )


def _table(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(len(row[column]) for row in rows if column < len(row)) for column in range(len(rows[0])))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
