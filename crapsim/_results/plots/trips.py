"""The share of trips that are cut short, against the bankroll that is brought."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crapsim._results.plots.sessions import Weighted
from crapsim._results.plots.style import (
    GREEN,
    ORANGE,
    VERMILION,
    dollar_ticks,
    literal,
    name_run,
    percent_ticks,
    prepared,
    run_colour,
    run_titles,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _risks(needed: Weighted) -> Weighted:
    needs, weights = needed
    return needs, 1 - np.cumsum(weights) / weights.sum()


class RiskMark(NamedTuple):
    bankroll: float
    share: float | None  # None puts the mark on the curve
    label: str


def draw_risk(
    ax: "Axes | None",
    simulated: Weighted,
    exact: Weighted | None,
    marks: list[RiskMark],
    title: str,
) -> "Axes":
    ax = prepared(ax, title, "Bankroll brought", "Share of trips that are cut short")
    (needs, risks), colour = _risks(simulated), run_colour(ax)
    end = 1.03 * max(needs[np.argmax(risks <= 1e-4)], *(mark.bankroll for mark in marks))
    end = max(end, ax.get_xlim()[1]) if len(run_titles(ax)) > 1 else end
    (line,) = ax.step(
        [*needs, max(end, needs[-1])], [*risks, 0], where="post", color=colour, lw=2.5
    )
    if exact:
        ax.step(*_risks(exact), where="post", color="black", lw=0.8, label="exact")
    styles = zip("XDos", ("black", VERMILION, ORANGE, GREEN), strict=True)
    for mark, (shape, own) in zip(marks, styles, strict=False) if len(run_titles(ax)) == 1 else ():
        risk = np.append(1, risks)[np.searchsorted(needs, mark.bankroll, "right")]
        risk = risk if mark.share is None else mark.share
        ax.plot(mark.bankroll, risk, shape, color=own, label=literal(mark.label), clip_on=False)
    ax.set_xlim(0.97 * ax.dataLim.x0, end)
    ax.set_ylim(0, max(0.02, 1.08 * ax.dataLim.y1))
    ax.grid(alpha=0.25)
    dollar_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    name_run(ax, line, "simulated", loc="upper right")
    return ax
