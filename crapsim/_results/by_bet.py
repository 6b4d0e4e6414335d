"""What each bet costs, in a run with `by_bet=True`: its rows, its table and its picture."""

from typing import NamedTuple

from crapsim._results.describe import paragraph
from crapsim._results.means import Means
from crapsim._results.numbers import UNRELIABLE, number
from crapsim._results.plots import style
from crapsim._results.plots.style import Axes
from crapsim._results.report import Block, Table
from crapsim._strategy.account import DECIDED, EXPECTED, ODDS, UP, WAGERED


class BetRow(NamedTuple):
    """One bet's means over a run's sessions or trips. Amounts are dollars."""

    bet: str
    wagered: float
    expected_net: float
    decided: float
    average_up: float


def bet_rows(means: Means) -> list[BetRow]:
    """Return a row for each bet, with the largest expected loss first and odds after their bet."""
    sums, n = means.tally["by_bet"], means.n

    def row(bet: str) -> BetRow:
        wagered, expected, decided, up = (
            sums.get(f"{bet}/{column}", 0) for column in (WAGERED, EXPECTED, DECIDED, UP)
        )
        expected, up = float(expected * means.expected_unit / n), up / max(means.tally["rolls"], 1)
        return BetRow(bet, wagered / (100 * n), expected, decided / n, up / 100)

    rows = {bet: row(bet) for bet, _, _ in (name.rpartition("/") for name in sums)}
    flats = {bet: rows.get(bet.removesuffix(ODDS), own) for bet, own in rows.items()}
    return sorted(rows.values(), key=lambda x: (flats[x.bet].expected_net, flats[x.bet].bet, x.bet))


def by_bet_blocks(means: Means, noun: str, pace: float, title: str = "By bet") -> list[Block]:
    """Write the table of what each bet costs, and the paragraph that explains it."""
    if not (rows := bet_rows(means)) or not means.tally["rolls"]:
        return []
    total = BetRow("All bets", *map(sum, zip(*(row[1:] for row in rows), strict=True)))
    hours = means.tally["rolls"] / means.n / pace
    mark = f"{UNRELIABLE} " * bool(means.doubt)
    cells = [
        (
            row.bet,
            mark + number(row.expected_net, "$"),
            mark + number(-row.expected_net / hours, "$"),
            number(row.average_up, "$"),
            number(row.wagered, "$"),
            number(-row.expected_net / row.wagered, "%") if row.wagered else "",
            number(row.decided),
        )
        for row in (*rows, total)
    ]
    header = title, "expected net", "cost per hour", "average up", "wagered", "edge", "decisions"
    cost = -total.expected_net / hours
    text = (
        f"Expected net, wagered and decisions are means for a {noun}. On an average roll, "
        f"{number(total.average_up, '$')} is up, and the expected {'gain' if cost < 0 else 'loss'} "
        f"is {mark}{number(abs(cost), '$')} an hour. Casinos work out comps from such figures."
    )
    return [Table(header, cells), paragraph(text)]


def draw_by_bet(ax: "Axes | None", rows: list[BetRow], noun: str, title: str) -> "Axes":
    """Draw a bar for each bet's expected loss."""
    ax = style.prepared(ax, title, f"Expected loss in a {noun}", "")
    losses = [-row.expected_net for row in rows]
    size = min(10, 0.8 * style.make_room(ax, len(rows)))
    colours = [style.VERMILION if loss > 0 else style.BLUE for loss in losses]
    bars = ax.barh(range(len(rows)), losses, 0.6, color=colours)
    ax.bar_label(bars, [style.literal(number(loss, "$")) for loss in losses], padding=3, size=size)
    names = [style.literal(style.shortened(row.bet, 30)) for row in rows]
    ax.set_yticks(range(len(rows)), names, size=size)
    for place, row in enumerate(rows):
        note = f"{number(row.average_up, '$')} up, {number(row.wagered, '$', 0)} wagered"
        style.note_beside(ax, place, note, size)
    ax.axvline(0, color=style.GREY, lw=1)
    ax.set_ylim(max(len(rows), 3) - 0.4, -0.6)
    ax.margins(x=0.18)
    ax.locator_params(axis="x", nbins=6)
    style.dollar_ticks(ax.xaxis)
    return ax
