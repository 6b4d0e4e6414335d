"""Pictures of sessions: where they end, how they get there, and how long they last."""

from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crapsim._plots.binning import lattice, rebin, shares_in
from crapsim._plots.style import (
    GREY,
    SERIES,
    SKY,
    dollar_ticks,
    legend,
    literal,
    name_run,
    percent_ticks,
    prepared,
    run_colour,
    run_titles,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Weighted = tuple[NDArray[Any], NDArray[Any]]

_BARS, _BIN_WIDTH = 90, "_crapsim_bin_width"
_DRAWN_PATHS = 12
_NAMED = 24  # lines that a legend has room for


def draw_net(
    ax: "Axes | None", simulated: Weighted | None, exact: Weighted | None, title: str
) -> "Axes":
    main = simulated or exact
    assert main
    edges, shares, below, above = rebin(*main, _BARS, tail=0.002)
    # Runs that share an Axes have their own bins, and are scaled to the width of the first's.
    first = vars(ax).get(_BIN_WIDTH) if ax is not None and ax.has_data() else None
    unit = first or edges[1] - edges[0]
    width, scale = f"${unit:,.2f}".removesuffix(".00"), unit / (edges[1] - edges[0])
    beyond = (
        f" ({below + above:.2%} of sessions lie beyond the edges)" if below + above >= 5e-5 else ""
    )
    ax = prepared(
        ax, title, f"Net at the end of a session{beyond}", f"Share of sessions, in bins of {width}"
    )
    vars(ax)[_BIN_WIDTH], shares = unit, scale * shares
    drawn = edges - lattice(*main) / 200  # so that a bar is centred on its values
    if len(run_titles(ax)) == 1:
        bars = ax.stairs(shares, drawn, fill=True, color=SKY)
    else:
        bars = ax.stairs(shares, drawn, color=run_colour(ax), lw=1.8)
    if simulated and exact:
        ax.stairs(scale * shares_in(edges, *exact)[1:-1], drawn, color="black", lw=1, label="exact")
    ax.axvline(0, color=GREY, ls=":", label="break-even")
    dollar_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    name_run(ax, bars, "simulated" if simulated else "exact")
    return ax


def draw_paths(
    ax: "Axes | None", nets: NDArray[np.float64], bankroll: float | None, title: str
) -> "Axes":
    x = f"Rolls (the first {len(nets):,} sessions; one that has ended stays level)"
    ax = prepared(ax, title, x, "Bankroll, with live bets" if bankroll else "Net")
    paths, rolls = nets + (bankroll or 0), np.arange(nets.shape[1])
    low, lower, median, upper, high = np.quantile(paths, (0.05, 0.25, 0.5, 0.75, 0.95), axis=0)
    colour = run_colour(ax)
    ax.fill_between(
        rolls, low, high, color=colour, alpha=0.15, lw=0, label="middle 90% of sessions"
    )
    ax.fill_between(rolls, lower, upper, color=colour, alpha=0.3, lw=0, label="middle 50%")
    singles = ax.plot(rolls, paths[:_DRAWN_PATHS].T, color=GREY, lw=0.6, alpha=0.6)
    singles[0].set_label("single sessions")
    (line,) = ax.plot(rolls, median, color=colour, lw=2.5)
    ax.margins(x=0)
    dollar_ticks(ax.yaxis)
    name_run(ax, line, "median")
    return ax


def draw_survival(
    ax: "Axes | None", lengths: list[tuple[str, NDArray[Any], NDArray[Any]]], title: str
) -> "Axes":
    ax = prepared(ax, title, "Rolls", "Share of sessions still at the table")
    lines, drawn = [], len(ax.lines)
    reach = ax.get_xlim()[1] / 1.02 if drawn else 1
    styles = islice(zip(cycle(SERIES), cycle(("-", "--", "-.", ":"))), drawn, None)
    for (_, rolls, counts), (colour, dashes) in zip(lengths, styles, strict=False):
        playing = 1 - np.cumsum(counts) / counts.sum()
        lines += ax.step([0, *rolls], [1, *playing], where="post", color=colour, ls=dashes, lw=1.8)
        reach = max(reach, rolls[np.argmax(playing <= 0.001)])
    ax.set_xlim(0, reach * 1.02)
    ax.set_ylim(0, 1.02)
    ax.grid(alpha=0.25)
    percent_ticks(ax.yaxis)
    if lengths[0][0]:
        named = [(line, label) for line, (label, _, _) in zip(lines, lengths, strict=True)]
        if len(named) > _NAMED:
            legend(ax, named[:_NAMED], title=f"the best {_NAMED}", fontsize="x-small", ncols=2)
        else:
            legend(ax, named, **({"fontsize": "small", "ncols": 2} if len(named) > 8 else {}))
    else:
        name_run(ax, lines[0])
    return ax


def draw_outlay(
    ax: "Axes | None",
    outlays: NDArray[Any],
    counts: NDArray[Any],
    width: float | None,
    bankroll: float | None,
    title: str,
) -> "Axes":
    x = "Bankroll" + (f" (no session could use more than its ${bankroll:,})" if bankroll else "")
    ax = prepared(ax, title, x, "Share of sessions that it would have covered")
    needs, covered = outlays + (width or 0), np.cumsum(counts) / counts.sum()
    shown = np.argmax(covered >= 0.999) + 1
    colour = run_colour(ax)
    (line,) = ax.step([0, *needs[:shown]], [0, *covered[:shown]], where="post", color=colour, lw=2)
    marks = {needs[np.argmax(covered >= share)]: share for share in (0.5, 0.9, 0.99)}
    for need, share in marks.items():
        text = literal(f"${need:,.2f}".removesuffix(".00") + f" covers {share:.0%}")
        side = "right" if need > 0.8 * needs[shown - 1] else "left"
        shift = (-8, 4) if side == "right" else (8, -12)
        ax.plot(need, share, "o", color=colour)
        ax.annotate(text, (need, share), shift, textcoords="offset points", ha=side, color=colour)
    ax.set_ylim(0, 1.06)
    ax.grid(alpha=0.25)
    dollar_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    name_run(ax, line)
    return ax
