"""Colours, axes and legends that all the pictures share.

Several results can be drawn on one Axes. Each is then a *run*, with its own colour, and the legend
calls it by its title.
"""

import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure
else:  # other modules name the type, and matplotlib is slow to load and may be missing
    Axes = Any

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PINK = "#CC79A7"
SKY = "#56B4E9"
SERIES = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, "#000000")
GREY = "#555555"

_SIZE = (8.5, 5.0)
# The id of a figure that crapsim made and may resize, and two attributes that it sets on an Axes.
_OURS, _RUNS, _ENTRIES = "crapsim", "_crapsim_runs", "_crapsim_legend"


def new_figure() -> "Figure":
    """Make a figure for a file, without pyplot and so without a display."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError(
            "pictures need matplotlib: run pip install matplotlib "
            '(or pip install ".[plot]" in a clone of crapsim)'
        ) from None
    figure = Figure(figsize=_SIZE, layout="constrained")
    figure.set_gid(_OURS)
    return figure


def make_room(ax: "Axes", rows: int) -> float:
    """Make a figure tall enough for rows of text, if crapsim made it.

    Return the height of a row, in points.
    """
    figure: Any = ax.get_figure()
    if figure.get_gid() == _OURS:
        figure.set_figheight(max(_SIZE[1], 2 + 0.25 * rows))
    return float(ax.bbox.height / figure.dpi * 72 / (rows + 2))


def note_beside(ax: "Axes", row: int, text: str, size: float) -> None:
    """Write a note to the right of the Axes, level with a row."""
    ax.text(1.01, row, literal(text), transform=ax.get_yaxis_transform(), va="center", size=size)


def run_titles(ax: "Axes") -> list[str]:
    """List the titles of the results that have been drawn on an Axes, the current one last."""
    return list(vars(ax)[_RUNS])


def run_colour(ax: "Axes") -> str:
    """Return the colour of the result that is being drawn on an Axes."""
    return SERIES[(len(run_titles(ax)) - 1) % len(SERIES)]


def name_run(ax: "Axes", artist: Any, alone: str = "", **options: Any) -> None:
    """Add a plotted result to the legend, labelled `alone`, or by title if there are several."""
    artists = vars(ax).setdefault(_ENTRIES, {})
    artists[artist] = alone
    if len(titles := run_titles(ax)) == len(artists) > 1:
        artists.update(zip(list(artists), titles, strict=True))
    legend(ax, **options)


def legend(ax: "Axes", named: list[tuple[Any, str]] | None = None, **options: Any) -> None:
    """Add `named` artists to an Axes' legend, and draw the legend with each label once.

    The labels are set afterwards, since some versions of matplotlib drop one that starts with `_`.
    """
    entries = vars(ax).setdefault(_ENTRIES, {})
    entries.update(named or ())
    automatic = dict(zip(*ax.get_legend_handles_labels(), strict=True))
    own = {artist: literal(label, 60) for artist, label in entries.items() if label}
    if not (handles := {label: artist for artist, label in (automatic | own).items()}):
        return
    drawn = ax.legend(handles.values(), ["?"] * len(handles), **{"frameon": False} | options)
    for text, label in zip(drawn.get_texts(), handles, strict=True):
        text.set_text(label)


def shortened(label: str, width: int) -> str:
    """Shorten a label by leaving out its middle, since similar labels differ at their ends."""
    label, half = " ".join(label.split()), (width - 3) // 2
    return label if len(label) <= width else f"{label[: width - 3 - half]}...{label[-half:]}"


def legend_beside(ax: "Axes", named: list[tuple[Any, str]], title: str | None) -> None:
    """Put a long legend to the right of the Axes, and widen the figure if crapsim made it."""
    figure: Any = ax.get_figure()
    if figure.get_gid() == _OURS:
        figure.set_size_inches(_SIZE[0] + 2.5, max(_SIZE[1], 1.5 + 0.2 * len(named)))
    options = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "fontsize": "small"}
    legend(ax, named, title=title, handlelength=3, **options)


def literal(text: str, width: int = 80, lines: int = 3) -> str:
    """Wrap text, and keep matplotlib from reading what lies between dollar signs as TeX."""
    wrapped = (
        textwrap.fill(line, width, max_lines=lines, placeholder=" ...") for line in text.split("\n")
    )
    return "\n".join(wrapped).replace("$", r"\$")


def prepared(ax: "Axes | None", title: str, x: str, y: str) -> "Axes":
    """Return the Axes to draw a result on, titled and labelled. It makes one if `ax` is None."""
    if ax is None:
        new_figure()  # says how to install matplotlib
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=_SIZE, layout="constrained")[1]
        ax.figure.set_gid(_OURS)
    if not ax.has_data():
        vars(ax).update({_RUNS: [], _ENTRIES: {}})
    vars(ax).setdefault(_RUNS, []).append(title.replace("\n", ", "))
    title = f"{len(run_titles(ax))} runs" if len(run_titles(ax)) > 1 else title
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
