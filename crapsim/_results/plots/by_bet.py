"""Where the money goes: the expected loss on each bet."""

from typing import TYPE_CHECKING

from crapsim._results.by_bet import BetRow
from crapsim._results.numbers import number
from crapsim._results.plots.style import (
    BLUE,
    GREY,
    VERMILION,
    dollar_ticks,
    literal,
    make_room,
    prepared,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_by_bet(ax: "Axes | None", rows: list[BetRow], noun: str, title: str) -> "Axes":
    ax = prepared(ax, title, f"Expected loss in a {noun}", "")
    losses, size = [-row.expected_net for row in rows], min(10, 0.8 * make_room(ax, len(rows)))
    colours = [VERMILION if loss > 0 else BLUE for loss in losses]
    bars = ax.barh(range(len(rows)), losses, 0.6, color=colours)
    ax.bar_label(bars, [literal(number(loss, "$")) for loss in losses], padding=3, size=size)
    ax.set_yticks(range(len(rows)), [literal(shortened(row.bet, 30)) for row in rows], size=size)
    for place, row in enumerate(rows):
        note = f"{number(row.average_up, '$')} up, {number(row.wagered, '$', 0)} wagered"
        ax.text(
            1.01, place, literal(note), transform=ax.get_yaxis_transform(), va="center", size=size
        )
    ax.axvline(0, color=GREY, lw=1)
    ax.set_ylim(max(len(rows), 3) - 0.4, -0.6)
    ax.margins(x=0.18)
    ax.locator_params(axis="x", nbins=6)
    dollar_ticks(ax.xaxis)
    return ax
