"""Recorded totals beside those of fair dice."""

from typing import TYPE_CHECKING

import numpy as np

from crapsim._results.plots.style import SKY, legend, prepared
from crapsim._table.dice.model import FAIR

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_totals(ax: "Axes | None", counts: list[int], title: str) -> "Axes":
    from scipy.stats import binom

    ax = prepared(ax, title, "Total of the two dice", "Rolls")
    totals, chances = np.array(sorted(FAIR.totals(0).items()), float).T
    expected, bounds = sum(counts) * chances, binom.interval(0.95, sum(counts), chances)
    reach = np.abs(np.array(bounds) - expected)
    label = "fair dice, and where 95% of their counts fall"
    ax.bar(totals, counts, 0.7, color=SKY, label="recorded")
    ax.errorbar(totals, expected, reach, fmt="o", ms=4, color="black", capsize=4, label=label)
    ax.set_xticks(totals)
    ax.margins(y=0.12)
    legend(ax, loc="upper left", ncols=2)
    return ax
