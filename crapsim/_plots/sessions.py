"""Pictures of sessions: where they end, how they get there, and how long they last."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crapsim._plots.binning import lattice, rebin, shares_in
from crapsim._plots.style import (
    BLUE,
    GREY,
    SERIES,
    SKY,
    VERMILION,
    dollar_ticks,
    literal,
    percent_ticks,
    prepared,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Weighted = tuple[NDArray[Any], NDArray[Any]]

_BARS = 90
_DRAWN_PATHS = 12


def draw_net(
    ax: "Axes | None", simulated: Weighted | None, exact: Weighted | None, title: str
) -> "Axes":
    main = simulated or exact
    assert main
    edges, shares, below, above = rebin(*main, _BARS, tail=0.002)
    width = f"${edges[1] - edges[0]:,.2f}".removesuffix(".00")
    beyond = (
        f" ({below + above:.2%} of sessions lie beyond the edges)" if below + above >= 5e-5 else ""
    )
    ax = prepared(
        ax, title, f"Net at the end of a session{beyond}", f"Share of sessions, in bins of {width}"
    )
    drawn = edges - lattice(*main) / 200  # so that a bar is centred on its values
    ax.stairs(shares, drawn, fill=True, color=SKY, label="simulated" if simulated else "exact")
    if simulated and exact:
        ax.stairs(shares_in(edges, *exact)[1:-1], drawn, color=VERMILION, lw=1.3, label="exact")
    ax.axvline(0, color=GREY, ls=":", label="break-even")
    dollar_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    ax.legend(frameon=False)
    return ax


def draw_paths(
    ax: "Axes | None", nets: NDArray[np.float64], bankroll: float | None, title: str
) -> "Axes":
    x = f"Rolls (the first {len(nets):,} sessions; one that has ended stays level)"
    ax = prepared(ax, title, x, "Bankroll, with live bets" if bankroll else "Net")
    paths, rolls = nets + (bankroll or 0), np.arange(nets.shape[1])
    low, lower, median, upper, high = np.quantile(paths, (0.05, 0.25, 0.5, 0.75, 0.95), axis=0)
    ax.fill_between(rolls, low, high, color=SKY, alpha=0.3, lw=0, label="middle 90% of sessions")
    ax.fill_between(rolls, lower, upper, color=BLUE, alpha=0.35, lw=0, label="middle 50%")
    singles = ax.plot(rolls, paths[:_DRAWN_PATHS].T, color=GREY, lw=0.6, alpha=0.6)
    singles[0].set_label("single sessions")
    ax.plot(rolls, median, color=VERMILION, lw=2, label="median")
    ax.set_xlim(0, rolls[-1])
    dollar_ticks(ax.yaxis)
    ax.legend(frameon=False)
    return ax


def draw_survival(
    ax: "Axes | None", lengths: list[tuple[str, NDArray[Any], NDArray[Any]]], title: str
) -> "Axes":
    ax = prepared(ax, title, "Rolls", "Share of sessions still at the table")
    lines, reach = [], 1
    for (_, rolls, counts), colour, dashes in zip(
        lengths, cycle(SERIES), cycle(("-", "--", "-.", ":"))
    ):
        playing = 1 - np.cumsum(counts) / counts.sum()
        lines += ax.step([0, *rolls], [1, *playing], where="post", color=colour, ls=dashes, lw=1.8)
        reach = max(reach, rolls[np.argmax(playing <= 0.001)])
    ax.set_xlim(0, reach * 1.02)
    ax.set_ylim(0, 1.02)
    ax.grid(alpha=0.25)
    percent_ticks(ax.yaxis)
    if lengths[0][0]:
        ax.legend(lines, [literal(label, 40) for label, _, _ in lengths], frameon=False)
    return ax
