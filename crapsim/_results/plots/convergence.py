"""A rate settling on its exact value."""

from typing import TYPE_CHECKING

import numpy as np

from crapsim._base.intervals import normal_z
from crapsim._results.plots.style import (
    GREY,
    ORANGE,
    name_run,
    percent_ticks,
    prepared,
    run_colour,
    run_titles,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
    ax = prepared(
        ax,
        origin,
        f"{noun.capitalize()}s played",
        f"Share of {noun}s {won}",
    )
    trials, wins = np.array(points or [last]).T
    along = np.geomspace(trials[0], last[0], _BAND_POINTS)
    reach = normal_z(0.95) * np.sqrt(exact * (1 - exact) / along)
    band = np.maximum(exact - reach, 0), np.minimum(exact + reach, 1)
    label = "where 95% of estimates fall"
    holds = along * exact * (1 - exact) >= _LEAST_VARIANCE
    if holds.any():
        alpha = 0.25 / len(run_titles(ax))
        ax.fill_between(
            along, *band, where=list(holds), color=ORANGE, alpha=alpha, lw=0, label=label
        )
    else:
        ax.set_ylim(-0.02, 1.02)
    colour = run_colour(ax)
    ax.axhline(exact, color=GREY, ls="--", lw=1.2, label=f"exact: {100 * exact:.6g}%")
    (line,) = ax.plot(trials, wins / trials, color=colour, lw=1.4)
    if trials[-1] < last[0]:
        rates = [wins[-1] / trials[-1], last[1] / last[0]]
        ax.plot([trials[-1], last[0]], rates, color=colour, ls=":", label="(not traced)")
    ax.plot(last[0], last[1] / last[0], "o", color=colour)
    ax.set_xscale("log")
    percent_ticks(ax.yaxis)
    name_run(ax, line, f"the estimate so far, which ends at {100 * last[1] / last[0]:.6g}%")
    return ax
