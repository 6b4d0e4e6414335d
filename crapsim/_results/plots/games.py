"""Pictures for a class: rounds by roll, and walks."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crapsim._results.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    SKY,
    VERMILION,
    dollar_ticks,
    legend,
    percent_ticks,
    prepared,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BARS = 50


def draw_by_roll(ax: "Axes | None", rows: list[dict[str, Any]], title: str) -> "Axes":
    ax = prepared(ax, title, "The roll that ended the round", "Share of rounds")
    rolls = np.array([row["roll"] for row in rows])
    n = sum(row["wins"] + row["losses"] for row in rows) or 1
    sides = ("wins", "exact_win", -0.2, SKY), ("losses", "exact_loss", 0.2, ORANGE)
    for count, chance, shift, colour in sides:
        ax.bar(rolls + shift, [row[count] / n for row in rows], 0.4, color=colour, label=count)
        chances = [float(row[chance]) for row in rows]
        ax.plot(rolls + shift, chances, "_", color="black", ms=8, mew=1.5, label="exact")
    ax.set_xticks(rolls, [*map(str, rolls[:-1]), f"{rolls[-1]}+"])
    percent_ticks(ax.yaxis)
    legend(ax)
    return ax


def draw_walks(ax: "Axes | None", paths: list[list[int]], goal: int, title: str) -> "Axes":
    ax = prepared(ax, title, "Games played", "Money")
    endings = {goal: ("reached the goal", BLUE), 0: ("went broke", VERMILION)}
    for path in paths:
        label, colour = endings.get(path[-1], ("still playing", GREY))
        ax.plot(path, color=colour, lw=0.9, alpha=0.7, label=label)
        ax.plot(len(path) - 1, path[-1], "o", color=colour, ms=4)
    for level in (0, goal):
        ax.axhline(level, color=GREY, ls=":", lw=1)
    ax.set_ylim(-0.03 * goal, 1.15 * goal)  # room for the legend
    dollar_ticks(ax.yaxis)
    legend(ax, loc="upper right", ncols=3)
    return ax


def draw_lengths(
    ax: "Axes | None", games: NDArray[Any], won: NDArray[Any], mean: float, title: str
) -> "Axes":
    least, most = int(games.min()), int(np.quantile(games, 0.995, method="higher"))
    # Walks with one ending differ by an even number of games, so odd widths would alternate.
    width = 2 * ((most - least) // (2 * _BARS) + 1)
    edges = np.arange(least, most + width + 1, width) - 0.5
    beyond = np.mean(games > edges[-1])
    x = "Games in a walk" + f" ({beyond:.2%} of walks are longer)" * bool(beyond)
    ax = prepared(ax, title, x, f"Share of walks, in bins of {width:,} games")
    broke, reached = (np.histogram(games[which], edges)[0] / len(games) for which in (~won, won))
    ax.stairs(broke + reached, edges, fill=True, color=SKY, label="reached the goal")
    ax.stairs(broke, edges, fill=True, color=ORANGE, label="went broke")
    ax.axvline(mean, color="black", ls="--", lw=1.2, label=f"exact mean: {mean:,.1f} games")
    percent_ticks(ax.yaxis)
    legend(ax)
    return ax
