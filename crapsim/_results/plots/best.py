"""The chance of reaching a goal, and the stake that gives it, against wealth."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

from crapsim._results.plots.style import GREY, SERIES, dollar_ticks, legend, percent_ticks, prepared

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_policy(
    ax: "Axes | None",
    rows: list[tuple[float, float, float, str | None]],
    start: int,
    goal: float,
    title: str,
) -> "Axes":
    """Each row is a wealth, its chance, its stake and its bet."""
    ax = prepared(ax, title, "Wealth", "Chance of reaching the goal")
    wealths, chances, stakes, bets = zip(*rows, strict=True)
    (line,) = ax.plot([*wealths, goal], [*chances, 1], color="black", lw=1.8)
    (mark,) = ax.plot(wealths[start], chances[start], "o", color="black")
    named: list[tuple[Any, str]] = [(line, "chance (left scale)"), (mark, "the start")]
    right = ax.twinx()
    for bet, colour in zip(dict.fromkeys(filter(None, bets)), cycle(SERIES)):
        own = [(w, s) for w, s, its in zip(wealths, stakes, bets, strict=True) if its == bet]
        (dots,) = right.plot(*zip(*own, strict=True), ".", ms=3, color=colour)
        named.append((dots, f"stake on {bet} (right scale)"))
    right.set_ylabel("Stake, without its odds", color=GREY)
    right.set_ylim(0, 1.45 * max(stakes) or 1)  # room for the legend
    right.spines["top"].set_visible(False)
    ax.set_ylim(0, 1.02)
    dollar_ticks(ax.xaxis)
    dollar_ticks(right.yaxis)
    percent_ticks(ax.yaxis)
    legend(ax, named, loc="upper left", markerscale=1.5)
    return ax
