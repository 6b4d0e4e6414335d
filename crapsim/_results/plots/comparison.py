"""Pictures of a comparison: a row for each strategy, with the best at the top."""

from typing import Any, NamedTuple

import numpy as np

from crapsim._results.estimate import Estimate
from crapsim._results.plots import style
from crapsim._results.plots.style import Axes

MOST_ROWS = 100
_ROOMY = 7  # with more rows than this, a note has one line


class Ranked(NamedTuple):
    """One strategy's row in the picture of a comparison."""

    label: str
    estimate: Estimate  # that the strategies are ranked by
    spread: list[float]  # net at 5%, 25%, 50%, 75% and 95%
    note: str


def _rows(ax: "Axes", entries: list[Ranked], name: str) -> None:
    """Label each strategy's row, and mark its estimate with the 95% interval."""
    rows = range(len(entries))
    values, lows, highs = np.array([(x.value, x.low, x.high) for _, x, _, _ in entries]).T
    reach = np.nan_to_num([values - lows, highs - values], posinf=0).clip(0)
    label = f"{name}, with its 95% interval"
    marker: dict[str, Any] = {
        "fmt": "D",
        "ms": 5,
        "color": style.VERMILION,
        "capsize": 5,
        "zorder": 4,
    }
    ax.errorbar(values, rows, xerr=reach, label=label, **marker)
    roomy, size = len(entries) <= _ROOMY, min(9, 0.8 * style.make_room(ax, len(entries)))
    if roomy:
        labels = [style.literal(style.shortened(entry.label, 66), 24, 4) for entry in entries]
    else:
        labels = [style.literal(style.shortened(entry.label, 44)) for entry in entries]
    ax.set_yticks(rows, labels, size=None if roomy else size)
    ax.set_ylim(len(entries) - 0.5, -0.5 - min(0.22 * len(entries), 2))  # room for the legend
    for row, entry in enumerate(entries):
        note = entry.note if roomy else entry.note.split("\n")[0]
        style.note_beside(ax, row, note, size)
    style.legend(ax, loc="upper left", ncols=2, fontsize="small", frameon=True, edgecolor="none")


def draw_ranges(ax: "Axes | None", entries: list[Ranked], name: str, title: str) -> "Axes":
    """Draw each strategy's range of nets, for a comparison that is ranked by a sum of money."""
    ax = style.prepared(ax, title, "Net at the end of a session", f"Strategy, ranked by {name}")
    rows = np.arange(len(entries))
    low, lower, median, upper, high = np.array([entry.spread for entry in entries]).T
    ax.use_sticky_edges = False
    ax.barh(rows, high - low, 0.25, low, color=style.SKY, alpha=0.5, label="middle 90% of sessions")
    ax.barh(rows, upper - lower, 0.45, lower, color=style.SKY, label="middle 50%")
    ax.vlines(median, rows - 0.3, rows + 0.3, color=style.BLUE, lw=2.5, label="median")
    ax.axvline(0, color=style.GREY, ls=":", lw=1)
    style.dollar_ticks(ax.xaxis)
    ax.locator_params(axis="x", nbins=6)
    _rows(ax, entries, name)
    return ax


def draw_bars(
    ax: "Axes | None", entries: list[Ranked], name: str, title: str, is_rate: bool
) -> "Axes":
    """Draw a bar for each strategy, for a comparison that is ranked by a chance or a number."""
    x = f"Share of sessions: {name}" if is_rate else name.capitalize()
    ax = style.prepared(ax, title, x, "Strategy, the best at the top")
    ax.barh(range(len(entries)), [entry.estimate.value for entry in entries], 0.45, color=style.SKY)
    if is_rate:
        style.percent_ticks(ax.xaxis)
    _rows(ax, entries, name)
    return ax
