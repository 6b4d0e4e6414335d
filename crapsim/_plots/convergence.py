"""A rate settling on its exact value."""

from typing import TYPE_CHECKING

import numpy as np

from crapsim._intervals import normal_z
from crapsim._plots.style import BLUE, ORANGE, VERMILION, percent_ticks, prepared

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAND_POINTS = 200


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
        f"The estimate against the exact value\n{origin}",
        f"{noun.capitalize()}s played",
        f"Share of {noun}s {won}",
    )
    trials, wins = np.array(points or [last]).T
    along = np.geomspace(trials[0], last[0], _BAND_POINTS)
    reach = normal_z(0.95) * np.sqrt(exact * (1 - exact) / along)
    band = np.maximum(exact - reach, 0), np.minimum(exact + reach, 1)
    ax.fill_between(
        along, *band, color=ORANGE, alpha=0.25, lw=0, label="where 95% of estimates fall"
    )
    ax.axhline(exact, color=VERMILION, ls="--", lw=1.2, label=f"exact: {100 * exact:.6g}%")
    ax.plot(trials, wins / trials, color=BLUE, lw=1.4, label="estimate so far")
    if trials[-1] < last[0]:
        rates = [wins[-1] / trials[-1], last[1] / last[0]]
        ax.plot([trials[-1], last[0]], rates, color=BLUE, ls=":", label="(not traced)")
    ax.plot(
        last[0],
        last[1] / last[0],
        "o",
        color=BLUE,
        label=f"final estimate: {100 * last[1] / last[0]:.6g}%",
    )
    ax.set_xscale("log")
    percent_ticks(ax.yaxis)
    ax.legend(frameon=False)
    return ax
