"""Pictures of sessions: where they end, how they get there, and how long they last."""

from functools import partial
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._results.plots.binning import lattice, rebin, shares_in
from crapsim._results.plots.style import (
    GREY,
    SERIES,
    SKY,
    VERMILION,
    dollar_ticks,
    legend,
    legend_beside,
    literal,
    name_run,
    percent_ticks,
    prepared,
    run_colour,
    run_titles,
    shortened,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Weighted = tuple[NDArray[Any], NDArray[Any]]

_BARS, _BIN_WIDTH, _MARKS = 90, "_crapsim_bin_width", "_crapsim_marks"
_BELOW_LEGEND = 0.86  # of a histogram's height
_DRAWN_PATHS = 12
_ENOUGH_BEYOND = 5  # sessions past a mark, for it to mean something
_NAMED = 28  # lines that can be told apart by colour and dashes
_NAMED_INSIDE = 3  # a longer legend could cover the lines


class NetMarks(NamedTuple):
    """What a histogram of the net marks. The text is as the legend gives it."""

    mean: float
    mean_text: str
    ahead: str
    ruined: str | None  # None if there is no bankroll
    net_of_ruin: float | None  # on average


def _mark_net(ax: "Axes", marks: NetMarks) -> None:
    """Runs that share an Axes get no marks, or the legend would mix their figures."""
    if len(run_titles(ax)) > 1:
        for line in vars(ax).pop(_MARKS, ()):
            line.remove()
        ax.axvline(0, 0, _BELOW_LEGEND / 2, color=GREY, ls=":", label="break-even")
        return
    mark = partial(ax.axvline, ymax=_BELOW_LEGEND)
    lines = [
        mark(0, color=GREY, ls=":", label=f"break-even: {marks.ahead} end ahead"),
        mark(marks.mean, color="black", ls="--", label=literal(f"mean: {marks.mean_text}")),
    ]
    ruined = f"ruined: {marks.ruined}"
    if marks.net_of_ruin is not None:
        lines.append(mark(marks.net_of_ruin, color=VERMILION, ls="-.", label=ruined))
    elif marks.ruined:
        lines += ax.plot([], [], " ", label=ruined)
    vars(ax)[_MARKS] = lines


def draw_net(
    ax: "Axes | None",
    simulated: Weighted | None,
    exact: Weighted | None,
    marks: NetMarks,
    title: str,
    noun: str = "session",
) -> "Axes":
    main = simulated or exact
    assert main
    edges, shares, below, above = rebin(*main, _BARS, tail=0.002)
    # Runs that share an Axes have their own bins, and are scaled to the width of the first's.
    first = vars(ax).get(_BIN_WIDTH) if ax is not None and ax.has_data() else None
    unit = first or edges[1] - edges[0]
    width, scale = f"${unit:,.2f}".removesuffix(".00"), unit / (edges[1] - edges[0])
    beyond = (
        f" ({below + above:.2%} of {noun}s lie beyond the edges)" if below + above >= 5e-5 else ""
    )
    ax = prepared(
        ax, title, f"Net at the end of a {noun}{beyond}", f"Share of {noun}s, in bins of {width}"
    )
    vars(ax)[_BIN_WIDTH], shares = unit, scale * shares
    drawn = edges - lattice(*main) / 200  # so that a bar is centred on its values
    if len(run_titles(ax)) == 1:
        bars = ax.stairs(shares, drawn, fill=True, color=SKY)
    else:
        bars = ax.stairs(shares, drawn, color=run_colour(ax), lw=1.8)
    if simulated and exact:
        ax.stairs(scale * shares_in(edges, *exact)[1:-1], drawn, color="black", lw=1, label="exact")
    _mark_net(ax, marks)
    dollar_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    runs = len(run_titles(ax))
    highest = max(ax.dataLim.y1, shares.max())
    ax.set_ylim(0, highest / (_BELOW_LEGEND if runs == 1 else max(0.4, _BELOW_LEGEND - runs / 20)))
    options = {"loc": "upper center", "ncols": 3 if runs == 1 else 1, "fontsize": "small"}
    name_run(ax, bars, "simulated" if simulated else "exact", **options)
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
    lines, drawn = list[Any](), len(ax.lines)
    reach = ax.get_xlim()[1] / 1.02 if drawn else 1
    styles = islice(zip(cycle(SERIES), cycle(("-", "--", "-.", ":"))), drawn, None)
    for (_, rolls, counts), (colour, dashes) in zip(lengths, styles, strict=False):
        playing = 1 - np.cumsum(counts) / counts.sum()
        style: dict[str, Any] = {"color": colour, "ls": dashes, "lw": 1.8}
        style = style if len(lines) < _NAMED else {"color": "lightgrey", "lw": 0.8, "zorder": 1}
        lines += ax.step([0, *rolls], [1, *playing], where="post", **style)
        reach = max(reach, rolls[np.argmax(playing <= 0.001)])
    ax.set_xlim(0, reach * 1.02)
    ax.set_ylim(0, 1.02)
    ax.grid(alpha=0.25)
    percent_ticks(ax.yaxis)
    named = [(line, shortened(x, 40)) for line, (x, _, _) in zip(lines, lengths, strict=True)]
    if not lengths[0][0]:
        name_run(ax, lines[0])
    elif len(named) <= _NAMED_INSIDE:
        legend(ax, named)
    else:
        ranked = [(line, f"{rank}. {label}") for rank, (line, label) in enumerate(named, 1)]
        more = f"the best {_NAMED}; the rest are grey" if len(named) > _NAMED else None
        legend_beside(ax, ranked[:_NAMED], more)
    return ax


def draw_outlay(
    ax: "Axes | None",
    outlays: NDArray[Any],
    counts: NDArray[Any],
    width: float | None,
    bankroll: float | None,
    ruined: str | None,
    title: str,
) -> "Axes":
    x, y = "Bankroll", "Share of sessions that it would have covered"
    if bankroll:
        x = (
            f"Outlay, which is capped by the ${bankroll:,} bankroll ({ruined} were ruined).\n"
            "Only a run with an unlimited bankroll can show what is enough."
        )
        y = "Share of sessions with this outlay or less"
    ax = prepared(ax, title, x, y)
    needs, covered = outlays + (width or 0), np.cumsum(counts) / counts.sum()
    shown = np.argmax(covered >= 0.999) + 1
    colour = run_colour(ax)
    (line,) = ax.step([0, *needs[:shown]], [0, *covered[:shown]], where="post", color=colour, lw=2)
    shares = [
        x for x in (0.5, 0.9, 0.99) if (1 - x) * counts.sum() >= _ENOUGH_BEYOND and not bankroll
    ]
    marks = {needs[np.argmax(covered >= share)]: share for share in shares}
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
