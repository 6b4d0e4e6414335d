"""Strategies in rows, the best at the top."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crapsim._results.plots.style import (
    BLUE,
    GREY,
    SKY,
    VERMILION,
    dollar_ticks,
    legend,
    literal,
    make_room,
    percent_ticks,
    prepared,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 100
_ROOMY = 7  # with more rows than this, a note has one line


class Ranked(NamedTuple):
    label: str
    value: float
    low: float
    high: float
    spread: list[float]  # net at 5%, 25%, 50%, 75% and 95%
    note: str


def _rows(ax: "Axes", entries: list[Ranked], name: str) -> None:
    """Label the rows, and mark each one's estimate with its interval."""
    rows = range(len(entries))
    values, lows, highs = np.array([(entry.value, entry.low, entry.high) for entry in entries]).T
    reach = np.nan_to_num([values - lows, highs - values], posinf=0).clip(0)
    label = f"{name}, with its 95% interval"
    ax.errorbar(
        values, rows, xerr=reach, fmt="D", ms=5, color=VERMILION, capsize=5, label=label, zorder=4
    )
    roomy, size = len(entries) <= _ROOMY, min(9, 0.8 * make_room(ax, len(entries)))
    labels = [
        literal(shortened(e.label, 66), 24, 4) if roomy else literal(shortened(e.label, 44))
        for e in entries
    ]
    ax.set_yticks(rows, labels, size=None if roomy else size)
    ax.set_ylim(len(entries) - 0.5, -0.5 - min(0.22 * len(entries), 2))  # room for the legend
    for row, entry in enumerate(entries):
        note = entry.note if roomy else entry.note.split("\n")[0]
        ax.text(
            1.01, row, literal(note), transform=ax.get_yaxis_transform(), va="center", size=size
        )
    legend(ax, loc="upper left", ncols=2, fontsize="small", frameon=True, edgecolor="none")


def draw_ranges(ax: "Axes | None", entries: list[Ranked], name: str, title: str) -> "Axes":
    ax = prepared(ax, title, "Net at the end of a session", f"Strategy, ranked by {name}")
    rows = np.arange(len(entries))
    low, lower, median, upper, high = np.array([entry.spread for entry in entries]).T
    ax.use_sticky_edges = False
    ax.barh(rows, high - low, 0.25, low, color=SKY, alpha=0.5, label="middle 90% of sessions")
    ax.barh(rows, upper - lower, 0.45, lower, color=SKY, label="middle 50%")
    ax.vlines(median, rows - 0.3, rows + 0.3, color=BLUE, lw=2.5, label="median")
    ax.axvline(0, color=GREY, ls=":", lw=1)
    dollar_ticks(ax.xaxis)
    ax.locator_params(axis="x", nbins=6)
    _rows(ax, entries, name)
    return ax


def draw_bars(
    ax: "Axes | None", entries: list[Ranked], name: str, title: str, is_rate: bool
) -> "Axes":
    x = f"Share of sessions: {name}" if is_rate else name.capitalize()
    ax = prepared(ax, title, x, "Strategy, the best at the top")
    ax.barh(range(len(entries)), [entry.value for entry in entries], 0.45, color=SKY)
    if is_rate:
        percent_ticks(ax.xaxis)
    _rows(ax, entries, name)
    return ax
