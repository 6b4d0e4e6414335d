"""What all the pictures share."""

import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
SERIES = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, "#000000")
GREY = "#555555"

_SIZE = (8.5, 5.0)


def new_figure() -> "Figure":
    """Make a figure for a file, without pyplot and so without a display."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError(
            'pictures need matplotlib, the plot extra: run pip install ".[plot]" '
            "in your clone of crapsim"
        ) from None
    return Figure(figsize=_SIZE, layout="constrained")


def literal(text: str, width: int = 80, lines: int = 3) -> str:
    """Wrap text, and keep matplotlib from reading what lies between dollar signs as TeX."""
    wrapped = (
        textwrap.fill(line, width, max_lines=lines, placeholder=" ...") for line in text.split("\n")
    )
    return "\n".join(wrapped).replace("$", r"\$")


def prepared(ax: "Axes | None", title: str, x: str, y: str) -> "Axes":
    if ax is None:
        new_figure()  # says how to install matplotlib
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=_SIZE, layout="constrained")[1]
    ax.set_title(literal(title), loc="center", fontsize="medium")
    ax.set_xlabel(literal(x))
    ax.set_ylabel(literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def dollar_ticks(axis: Any) -> None:
    def write(value: float, _: object) -> str:
        return rf"{'-' * bool(value < 0)}\${abs(value):,.2f}".removesuffix(".00")

    axis.set_major_formatter(write)


def percent_ticks(axis: Any) -> None:
    axis.set_major_formatter(lambda value, _: f"{100 * value:.6g}%")
