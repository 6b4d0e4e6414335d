"""Pictures of the three games."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.intervals import normal_z
from crapsim._results.plots import style
from crapsim._results.plots.style import Axes

_BARS = 50
_BAND_POINTS = 200
_LEAST_VARIANCE = 1  # of the count of wins, for the normal distribution to give the band


def draw_convergence(
    ax: "Axes | None",
    points: list[tuple[int, int]],
    last: tuple[int, int],
    exact: float,
    noun: str,
    won: str,
    origin: str,
) -> "Axes":
    """Draw a win rate settling on its exact value, with the band where 95% of estimates fall.

    `points` are pairs of trials played and wins so far, and `last` is that pair for the whole run.
    `noun` and `won` make the axis labels, and `origin` is the title.
    """
    ax = style.prepared(ax, origin, f"{noun.capitalize()}s played", f"Share of {noun}s {won}")
    trials, wins = np.array(points or [last]).T
    # The band around the exact value, where the normal approximation holds.
    along = np.geomspace(trials[0], last[0], _BAND_POINTS)
    reach = normal_z(0.95) * np.sqrt(exact * (1 - exact) / along)
    band = np.maximum(exact - reach, 0), np.minimum(exact + reach, 1)
    label = "where 95% of estimates fall"
    holds = along * exact * (1 - exact) >= _LEAST_VARIANCE
    if holds.any():
        alpha = 0.25 / len(style.run_titles(ax))
        ax.fill_between(
            along, *band, where=list(holds), color=style.ORANGE, alpha=alpha, lw=0, label=label
        )
    else:
        ax.set_ylim(-0.02, 1.02)
    # The exact value, and the estimate as it grew. A dotted line spans what was not played again.
    colour = style.run_colour(ax)
    ax.axhline(exact, color=style.GREY, ls="--", lw=1.2, label=f"exact: {100 * exact:.6g}%")
    (line,) = ax.plot(trials, wins / trials, color=colour, lw=1.4)
    if trials[-1] < last[0]:
        rates = [wins[-1] / trials[-1], last[1] / last[0]]
        ax.plot([trials[-1], last[0]], rates, color=colour, ls=":", label="(not traced)")
    ax.plot(last[0], last[1] / last[0], "o", color=colour)
    ax.set_xscale("log")
    style.percent_ticks(ax.yaxis)
    style.name_run(ax, line, f"the estimate so far, which ends at {100 * last[1] / last[0]:.6g}%")
    return ax


def draw_by_roll(ax: "Axes | None", rows: list[dict[str, Any]], title: str) -> "Axes":
    """Draw bars for the share of rounds won and lost on each roll, with their exact chances."""
    ax = style.prepared(ax, title, "The roll that ended the round", "Share of rounds")
    rolls = np.array([row["roll"] for row in rows])
    n = sum(row["wins"] + row["losses"] for row in rows) or 1
    sides = ("wins", "exact_win", -0.2, style.SKY), ("losses", "exact_loss", 0.2, style.ORANGE)
    for count, chance, shift, colour in sides:
        ax.bar(rolls + shift, [row[count] / n for row in rows], 0.4, color=colour, label=count)
        chances = [float(row[chance]) for row in rows]
        ax.plot(rolls + shift, chances, "_", color="black", ms=8, mew=1.5, label="exact")
    ax.set_xticks(rolls, [*map(str, rolls[:-1]), f"{rolls[-1]}+"])
    style.percent_ticks(ax.yaxis)
    style.legend(ax)
    return ax


def draw_walks(ax: "Axes | None", paths: list[list[int]], goal: int, title: str) -> "Axes":
    """Draw the money in some bankroll walks, game by game, coloured by how each ended."""
    ax = style.prepared(ax, title, "Games played", "Money")
    endings = {goal: ("reached the goal", style.BLUE), 0: ("went broke", style.VERMILION)}
    for path in paths:
        label, colour = endings.get(path[-1], ("still playing", style.GREY))
        ax.plot(path, color=colour, lw=0.9, alpha=0.7, label=label)
        ax.plot(len(path) - 1, path[-1], "o", color=colour, ms=4)
    for level in (0, goal):
        ax.axhline(level, color=style.GREY, ls=":", lw=1)
    ax.set_ylim(-0.03 * goal, 1.15 * goal)  # room for the legend
    style.dollar_ticks(ax.yaxis)
    style.legend(ax, loc="upper right", ncols=3)
    return ax


def draw_lengths(
    ax: "Axes | None", games: NDArray[Any], won: NDArray[Any], mean: float, title: str
) -> "Axes":
    """Draw a histogram of how many games the bankroll walks lasted, split by how they ended."""
    least, most = int(games.min()), int(np.quantile(games, 0.995, method="higher"))
    # Walks with one ending differ by an even number of games, so odd widths would alternate.
    width = 2 * ((most - least) // (2 * _BARS) + 1)
    edges = np.arange(least, most + width + 1, width) - 0.5
    beyond = np.mean(games > edges[-1])
    x = "Games in a walk" + f" ({beyond:.2%} of walks are longer)" * bool(beyond)
    ax = style.prepared(ax, title, x, f"Share of walks, in bins of {width:,} games")
    broke, reached = (np.histogram(games[which], edges)[0] / len(games) for which in (~won, won))
    ax.stairs(broke + reached, edges, fill=True, color=style.SKY, label="reached the goal")
    ax.stairs(broke, edges, fill=True, color=style.ORANGE, label="went broke")
    ax.axvline(mean, color="black", ls="--", lw=1.2, label=f"exact mean: {mean:,.1f} games")
    style.percent_ticks(ax.yaxis)
    style.legend(ax)
    return ax
