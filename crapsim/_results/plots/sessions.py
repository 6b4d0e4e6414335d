"""Pictures of sessions: where they end, how they get there, and how long they last."""

from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._results.numbers import number
from crapsim._results.plots import style
from crapsim._results.plots.binning import lattice, rebin, shares_in
from crapsim._results.plots.style import Axes

Weighted = tuple[NDArray[Any], NDArray[Any]]  # values, and their counts or chances

_BARS = 90
_BIN_WIDTH, _MARKS = "_crapsim_bin_width", "_crapsim_marks"  # attributes that are set on an Axes
_BELOW_LEGEND = 0.86  # of a histogram's height
_DWARFED, _FAINTEST = 0.01, 1e-9  # of the tallest bar, and of all sessions
_ENOUGH_BEYOND = 5  # sessions past a mark, for it to mean something
_NAMED = 28  # lines that can be told apart by colour and dashes
_NAMED_INSIDE = 3  # a longer legend could cover the lines


class NetMarks(NamedTuple):
    """The mean, break-even and ruin figures to mark on a histogram of the net, with labels."""

    mean: float
    mean_text: str
    ahead: str
    ruin: str | None  # None if there is no bankroll
    net_of_ruin: float | None


def _remove_marks(ax: "Axes") -> None:
    """Remove one result's mean, break-even and ruin lines, once a second shares the Axes."""
    for line in vars(ax).pop(_MARKS, ()) if len(style.run_titles(ax)) > 1 else ():
        line.remove()


def _mark_net(ax: "Axes", marks: NetMarks) -> None:
    """Mark breaking even, the mean and ruin on a histogram of the net.

    If several results share the Axes, only breaking even is marked, or the legend would mix their
    figures.
    """
    if len(style.run_titles(ax)) > 1:
        _remove_marks(ax)
        ax.axvline(0, 0, _BELOW_LEGEND / 2, color=style.GREY, ls=":", label="break-even")
        return
    mark = partial(ax.axvline, ymax=_BELOW_LEGEND)
    lines = [
        mark(0, color=style.GREY, ls=":", label=f"break-even: {marks.ahead} end ahead"),
        mark(marks.mean, color="black", ls="--", label=style.literal(f"mean: {marks.mean_text}")),
    ]
    if marks.net_of_ruin is not None:
        lines.append(mark(marks.net_of_ruin, color=style.VERMILION, ls="-.", label=marks.ruin))
    elif marks.ruin:
        lines += ax.plot([], [], " ", label=marks.ruin)
    vars(ax)[_MARKS] = lines


def draw_net(
    ax: "Axes | None",
    simulated: Weighted | None,
    exact: Weighted | None,
    marks: NetMarks,
    title: str,
    noun: str = "session",
) -> "Axes":
    """Draw a histogram of the net: the simulated one, the exact one, or one over the other."""
    main = simulated or exact
    assert main
    edges, shares, below, above = rebin(*main, _BARS, tail=0.002)
    # Results that share an Axes have their own bins, and are scaled to the width of the first's.
    first = vars(ax).get(_BIN_WIDTH) if ax is not None and ax.has_data() else None
    unit = first or edges[1] - edges[0]
    width, scale = f"${unit:,.2f}".removesuffix(".00"), unit / (edges[1] - edges[0])
    # Label the axes, and say what lies beyond the bars.
    tails = (below, "left, down to", main[0][0]), (above, "right, up to", main[0][-1])
    beyond = "".join(
        f"\n{share:.2%} lie further {side} {number(end, '$', 0)}"
        for share, side, end in tails
        if share >= 5e-5
    )
    x, y = f"Net at the end of a {noun}{beyond}", f"Share of {noun}s, in bins of {width}"
    ax = style.prepared(ax, title, x, y)
    runs = len(style.run_titles(ax))
    vars(ax)[_BIN_WIDTH], shares = unit, scale * shares
    # Draw the bars: filled for the first result on an Axes, and as outlines after that.
    drawn = edges - lattice(*main) / 200  # so that a bar is centred on its values
    if runs == 1:
        bars = ax.stairs(shares, drawn, fill=True, color=style.SKY)
    else:
        bars = ax.stairs(shares, drawn, color=style.run_colour(ax), lw=1.8)
    if simulated and exact:
        ax.stairs(scale * shares_in(edges, *exact)[1:-1], drawn, color="black", lw=1, label="exact")
    _mark_net(ax, marks)
    style.dollar_ticks(ax.xaxis)
    rest = np.sort(shares)[:-1]
    # One bar can be so tall that the others would not show.
    is_logarithmic = np.count_nonzero(rest) > 1 and rest.max() < _DWARFED * shares.max()
    if is_logarithmic := is_logarithmic or ax.get_yscale() == "log":
        ax.set_yscale("log")
        ax.set_ylabel(ax.get_ylabel() + " (log scale)")
    style.percent_ticks(ax.yaxis)
    # Leave room above the bars for the legend.
    highest = max(ax.dataLim.y1, shares.max())
    below_legend = _BELOW_LEGEND if runs == 1 else max(0.4, _BELOW_LEGEND - runs / 20)
    if is_logarithmic:
        lowest = max(shares[shares > 0].min() / 3, _FAINTEST)
        ax.set_ylim(lowest, lowest * (highest / lowest) ** (1 / below_legend))
    else:
        ax.set_ylim(0, highest / below_legend)
    options = {"loc": "upper center", "ncols": 3 if runs == 1 else 1, "fontsize": "small"}
    style.name_run(ax, bars, "simulated" if simulated else "exact", **options)
    return ax


def draw_paths(
    ax: "Axes | None",
    paths: list[tuple[list[float], bool]],
    spread: list[float],
    marks: NetMarks,
    bankroll: float | None,
    title: str,
) -> "Axes":
    """Draw some sessions' money roll by roll, beside a bar for how all the sessions ended.

    Each path has its nets, and whether it was ruined. `spread` has the whole run's net at 5%, 25%,
    50%, 75% and 95%.
    """
    rolls = max(len(nets) for nets, _ in paths) - 1
    x = (
        f"Rolls: the first {len(paths):,} sessions, up to roll {rolls:,}\n"
        "The bar at the right shows how all the sessions ended."
    )
    ax = style.prepared(ax, title, x, "Bankroll, with live bets" if bankroll else "Net")
    start, colour, runs = bankroll or 0, style.run_colour(ax), len(style.run_titles(ax))
    for nets, is_ruined in paths:
        ax.plot(np.add(nets, start), color=colour, lw=0.7, alpha=0.45)
        if is_ruined:
            ax.plot(len(nets) - 1, nets[-1] + start, "x", color=style.VERMILION, zorder=3)
    # Draw the whole run's bar to the right of the paths.
    at = (rolls + 1) * (1 + 0.04 * runs)
    low, lower, median, upper, high = np.add(spread, start)
    bar = partial(ax.vlines, at, color=colour)
    bar(low, high, lw=5, alpha=0.35, label="middle 90% at the end")
    middle = bar(lower, upper, lw=11)
    ax.plot(at, median, "_", color=style.ORANGE, ms=16, mew=2.5, label="median")
    ax.plot(at, marks.mean + start, "D", color="black", ms=5)
    # Results that share an Axes get no figures, or the legend would mix them.
    _remove_marks(ax)
    if runs == 1:
        mean = style.literal(f"mean net: {marks.mean_text}")
        vars(ax)[_MARKS] = [
            *ax.plot([], [], "D", color="black", ms=5, label=mean),
            *ax.plot([], [], "x", color=style.VERMILION, label=marks.ruin),
        ]
    ax.set_xlim(0, 1.03 * max(at, ax.dataLim.x1))
    ax.set_ylim(top=ax.dataLim.y1 + 0.2 * ax.dataLim.height, auto=None)  # room for the legend
    style.dollar_ticks(ax.yaxis)
    columns = 3 if runs == 1 else 1
    style.name_run(ax, middle, "middle 50%", loc="upper left", ncols=columns, fontsize="small")
    return ax


def draw_survival(
    ax: "Axes | None", lengths: list[tuple[str, NDArray[Any], NDArray[Any]]], title: str
) -> "Axes":
    """Draw the share of sessions still playing after each roll, as a line for each strategy.

    `lengths` has each strategy's label, its sessions' lengths in rolls, and their counts.
    """
    ax = style.prepared(ax, title, "Rolls", "Share of sessions still at the table")
    lines, drawn = list[Any](), len(ax.lines)
    reach = ax.get_xlim()[1] / 1.02 if drawn else 1
    styles = islice(zip(cycle(style.SERIES), cycle(("-", "--", "-.", ":"))), drawn, None)
    for (_, rolls, counts), (colour, dashes) in zip(lengths, styles, strict=False):
        playing = 1 - np.cumsum(counts) / counts.sum()
        look: dict[str, Any] = {"color": colour, "ls": dashes, "lw": 1.8}
        look = look if len(lines) < _NAMED else {"color": "lightgrey", "lw": 0.8, "zorder": 1}
        lines += ax.step([0, *rolls], [1, *playing], where="post", **look)
        reach = max(reach, rolls[np.argmax(playing <= 0.001)])
    ax.set_xlim(0, reach * 1.02)
    ax.set_ylim(0, 1.02)
    ax.grid(alpha=0.25)
    style.percent_ticks(ax.yaxis)
    named = [(line, style.shortened(x, 40)) for line, (x, _, _) in zip(lines, lengths, strict=True)]
    if not lengths[0][0]:
        style.name_run(ax, lines[0])
    elif len(named) <= _NAMED_INSIDE:
        style.legend(ax, named)
    else:
        ranked = [(line, f"{rank}. {label}") for rank, (line, label) in enumerate(named, 1)]
        more = f"the best {_NAMED}; the rest are grey" if len(named) > _NAMED else None
        style.legend_beside(ax, ranked[:_NAMED], more)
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
    """Draw the share of sessions whose outlay, the most cash they used, is within each sum."""
    x, y = "Bankroll", "Share of sessions that it would have covered"
    if bankroll:
        x = (
            f"Outlay, which is capped by the ${bankroll:,} bankroll ({ruined} were ruined).\n"
            "Only a run with an unlimited bankroll can show what is enough."
        )
        y = "Share of sessions with this outlay or less"
    ax = style.prepared(ax, title, x, y)
    needs, covered = outlays + (width or 0), np.cumsum(counts) / counts.sum()
    shown = np.argmax(covered >= 0.999) + 1
    colour = style.run_colour(ax)
    (line,) = ax.step([0, *needs[:shown]], [0, *covered[:shown]], where="post", color=colour, lw=2)
    shares = [x for x in (0.5, 0.9, 0.99) if (1 - x) * counts.sum() >= _ENOUGH_BEYOND]
    marks = {} if bankroll else {needs[np.argmax(covered >= share)]: share for share in shares}
    for need, share in marks.items():
        text = style.literal(f"${need:,.2f}".removesuffix(".00") + f" covers {share:.0%}")
        side = "right" if need > 0.8 * needs[shown - 1] else "left"
        shift = (-8, 4) if side == "right" else (8, -12)
        ax.plot(need, share, "o", color=colour)
        ax.annotate(text, (need, share), shift, textcoords="offset points", ha=side, color=colour)
    ax.set_ylim(0, 1.06)
    ax.grid(alpha=0.25)
    style.dollar_ticks(ax.xaxis)
    style.percent_ticks(ax.yaxis)
    style.name_run(ax, line)
    return ax
