"""Pictures of a tuning: a curve over one parameter, or a heat map over two."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._results.plots import style
from crapsim._results.plots.style import Axes
from crapsim._strategy.setup import as_data

_MOST_TICKS, _MOST_MARKED = 12, 2500


class Axis(NamedTuple):
    """A parameter and its values, in the order in which they are drawn."""

    name: str
    values: Sequence[Any]


class Grid(NamedTuple):
    """The measure of the best candidate at each value of one parameter, or of two."""

    axes: list[Axis]
    value: NDArray[np.float64]  # NaN where no candidate is legal
    reach: NDArray[np.float64]  # of the 95% interval of its difference from the best
    is_contender: NDArray[np.bool_]
    best: tuple[int, ...]


def is_numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) and abs(value) < 1e300 for value in values)


def _label(measure: str) -> str:
    return f"{measure[0].upper()}{measure[1:]}, in the search"


def _unit_ticks(axis: Any, unit: str) -> None:
    if unit:
        (style.dollar_ticks if unit == "$" else style.percent_ticks)(axis)


def _value_ticks(axis: Any, values: Sequence[Any]) -> None:
    """Label the places 0, 1, 2 and so on with some values, or with every few of them."""
    places = range(0, len(values), -(-len(values) // _MOST_TICKS))
    labels = [style.literal(style.shortened(str(as_data(values[i])), 28), 14) for i in places]
    axis.set_ticks(places, labels)


def draw_curve(
    ax: "Axes | None", grid: Grid, measure: str, unit: str, best: str, title: str
) -> "Axes":
    """Draw the measure at each value of one parameter. `best` names the leader in the legend."""
    ((name, values),) = grid.axes
    ax = style.prepared(ax, title, name, _label(measure))
    x, y = np.array(values, float) if is_numeric(values) else np.arange(len(values)), grid.value
    about = "95% interval of its difference from the leader"
    if is_numeric(values):
        ax.fill_between(
            x, y - grid.reach, y + grid.reach, color=style.SKY, alpha=0.35, lw=0, label=about
        )
        ax.plot(x, y, color=style.BLUE)
        ax.locator_params(axis="x", integer=all(type(value) is int for value in values))
    else:
        ax.errorbar(x, y, grid.reach, fmt="none", color=style.SKY, capsize=5, label=about)
        _value_ticks(ax.xaxis, values)
    size, is_in = 6 if len(values) <= 60 else 2, grid.is_contender
    ax.plot(x[is_in], y[is_in], "o", ms=size, color=style.BLUE, label="not ruled out")
    if (is_out := ~is_in & ~np.isnan(y)).any():
        ax.plot(x[is_out], y[is_out], "x", ms=size, color=style.GREY, label="ruled out")
    ax.plot(x[grid.best], y[grid.best], "*", ms=15, color=style.VERMILION, label=best)
    _unit_ticks(ax.yaxis, unit)
    style.legend(
        ax,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.12 if is_numeric(values) else -0.2),
        ncols=4,
        fontsize="small",
    )
    return ax


def draw_map(
    ax: "Axes | None", grid: Grid, measure: str, unit: str, best: str, title: str
) -> "Axes":
    """Draw the measure at each pair of values of two parameters, as colours."""
    across, up = grid.axes
    ax = style.prepared(ax, title, across.name, up.name)
    # The brightest cell is the best one, whether that is the highest or the lowest.
    is_lowest = grid.value[grid.best] < np.nanmean(grid.value)
    colours = "viridis_r" if is_lowest else "viridis"
    image = ax.imshow(grid.value.T, colours, aspect="auto", origin="lower", interpolation="nearest")
    figure: Any = ax.get_figure()
    bar = figure.colorbar(image, ax=ax, label=style.literal(_label(measure)))
    _unit_ticks(bar.ax.yaxis, unit)
    _value_ticks(ax.xaxis, across.values)
    _value_ticks(ax.yaxis, up.values)
    size = (
        6 if grid.value.size <= _MOST_MARKED / 10 else 3 if grid.value.size <= _MOST_MARKED else 1
    )
    ax.plot(
        *np.nonzero(grid.is_contender),
        "o",
        ms=size,
        color="black",
        mfc="white",
        mew=size / 8,
        label="not ruled out",
    )
    ax.plot(*grid.best, "*", ms=16, color=style.VERMILION, mec="black", mew=0.5, label=best)
    style.legend(ax, loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, fontsize="small")
    return ax
