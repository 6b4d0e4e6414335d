"""The risk of ruin on a trip, against the bankroll that is brought."""

from typing import TYPE_CHECKING

import numpy as np

from crapsim._results.plots.sessions import Weighted
from crapsim._results.plots.style import (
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


def draw_risk(
    ax: "Axes | None",
    simulated: Weighted,
    exact: Weighted | None,
    brought: tuple[float, float, str],
    marks: dict[float, float],
    title: str,
) -> "Axes":
    """`brought` is the bankroll, its risk and a label. `marks` has the bankroll for some risks."""
    ax = prepared(ax, title, "Bankroll brought", "Share of trips that run out of money")
    (needs, risks), colour = _risks(simulated), run_colour(ax)
    bankroll, risk, label = brought
    end = 1.03 * max(needs[np.argmax(risks <= 1e-4)], min(bankroll, 2 * needs[-1]))
    (line,) = ax.step([*needs, end], [*risks, 0], where="post", color=colour, lw=2.5)
    if exact:
        ax.step(*_risks(exact), where="post", color="black", lw=0.8, label="exact")
    if len(run_titles(ax)) == 1:
        ax.plot(bankroll, risk, "D", color=VERMILION, label=literal(label), clip_on=bankroll > end)
        for place, (share, need) in enumerate(reversed(marks.items())):
            text = literal(f"${need:,.2f}".removesuffix(".00") + f" for a risk of {share:.0%}")
            ax.plot(need, risks[np.searchsorted(needs, need)], "o", color=colour)
            ax.annotate(
                text,
                (need, risks[np.searchsorted(needs, need)]),
                (0.98, 0.3 + 0.12 * place),
                textcoords="axes fraction",
                ha="right",
                color=colour,
                arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.6, "relpos": (0, 0)},
            )
    ax.set_xlim(min(0.97 * needs[0], ax.get_xlim()[0]), max(end, ax.dataLim.x1 * (exact is None)))
    ax.set_ylim(0, max(0.02, 1.08 * ax.dataLim.y1))
    ax.grid(alpha=0.25)
    dollar_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    name_run(ax, line, "simulated", loc="upper right")
    return ax
