"""What sessions and trips both report: the net, its means, and what each bet costs."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import between
from crapsim._base.money import to_dollars
from crapsim._engine.jobs import COLUMNS
from crapsim._exact.answers import MeanNet
from crapsim._results import cautions, estimate
from crapsim._results.base import Simulated, read_only
from crapsim._results.describe import QUANTILES, heading, paragraph
from crapsim._results.estimate import Estimate, Estimates, MaybeNone, finite, for_each, is_array
from crapsim._results.means import Means
from crapsim._results.measures import OfTheNet, further_columns, of_columns, values_of
from crapsim._results.numbers import UNRELIABLE, bound_in_dollars, chance, counted, figure, number
from crapsim._results.page import Shareable
from crapsim._results.plots import style
from crapsim._results.plots.sessions import NetMarks, draw_net
from crapsim._results.plots.style import Axes
from crapsim._results.report import Block, Table
from crapsim._results.solution import Solution, TripSolution
from crapsim._strategy.account import DECIDED, EXPECTED, ODDS, UP, WAGERED
from crapsim._strategy.statistics import SHORTFALLS, STATISTICS

Row = tuple[str, Estimate, str]  # a label, an estimate and its unit
# The figures that the JSON of both sessions and trips starts with.
REPORTED = ("total_rolls", "mean_net", "expected_net", "cost_per_hour", "ahead", "ruined")
_IS_MONEY = {each.name: each.is_money for each in STATISTICS}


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


class Counts(NamedTuple):
    """A histogram of sessions: how many had each value, or were in the bin that starts at it."""

    values: NDArray[Any]
    counts: NDArray[np.int64]
    bin_width: float | None  # None while every value is exact


def counts_as_data(counts: Counts) -> dict[str, Any]:
    return counts._asdict() | {"values": counts.values.tolist(), "counts": counts.counts.tolist()}


class MoneyResult(Simulated, Shareable):
    """The base of the results of sessions and of trips: their net, its means, and its pictures."""

    _column_names: tuple[str, ...] = COLUMNS  # of `trials`
    _mean_alone: MeanNet | None = None  # the exact mean, where no more than that was solved

    @property
    @abstractmethod
    def _truth(self) -> Solution | TripSolution | None:
        """The exact solution of the sessions or trips that were simulated, if there is one."""

    @cached_property
    def _means(self) -> Means:
        return Means(self._record, self._exact_mean)

    @property
    def _exact_mean(self) -> float | None:
        """The exact mean net, if it was solved closely enough to show."""
        if self._mean_alone:
            return self._mean_alone.value
        return self._truth.mean_net if self._truth and self._truth._has_exact_mean else None

    def _about_the_cut(self) -> list[str]:
        """Return a note if the exact solver gave only the mean net, or could not give the means."""
        if self._mean_alone:
            bound = self._mean_alone.error_bound
            within = f", to within {bound_in_dollars(bound)}" if bound else ""
            text = f"With too many states to solve in full, the mean alone is exact{within}."
            return [paragraph(text)]
        text = "The means have no exact value: the solver left out outcomes that could move them."
        return [text] if self._truth and self._exact_mean is None else []

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_means"}

    def _no_bet(self, name: str | None = None) -> str | None:
        """Say why no session made a bet, if none did."""
        if self._count("outlay"):
            return None
        return cautions.why_no_bet(name, self._count("ruined") > 0, self._count("stop_left") > 0)

    @abstractmethod
    def _ruin_mark(self) -> tuple[str | None, float | None]:
        """Return the legend's text on going broke, and the net at which the histogram marks it."""

    def _rate(self, name: str) -> Estimate:
        return estimate.rate(self._count(name), self.n, getattr(self._truth, name, None))

    @property
    def mean_net(self) -> Estimate:
        return self._means.net

    @property
    def expected_net(self) -> Estimate | MaybeNone:
        return self._means.expected

    @property
    def cost_per_hour(self) -> Estimate | MaybeNone:
        return self._means.cost_per_hour(getattr(self._truth, "mean_rolls", None))

    @property
    def std_net(self) -> float:
        return estimate.deviation(self._count("net"), self._count("net_squared"), self.n) / 100

    @property
    def ahead(self) -> Estimate:
        return self._rate("ahead")

    @property
    def ruined(self) -> Estimate:
        return self._rate("ruined")

    @property
    def total_rolls(self) -> int:
        return self._count("rolls")

    @property
    def mean_rolls(self) -> Estimate:
        sums, settings = (self.total_rolls, self._count("rolls_squared"), self.n), self._settings
        most = None if settings["run_out"] else settings["rolls"]
        mean = estimate.mean(*sums, getattr(self._truth, "mean_rolls", None))
        return estimate.within(mean, 0, (most or math.inf) * settings.get("visits", 1))

    @property
    def by_bet(self) -> list[dict[str, Any]] | MaybeNone:
        if "by_bet" not in self._record.tally:
            return None
        return [row._asdict() for row in bet_rows(self._means)]

    def mean_of(self, function: OfTheNet) -> Estimate:
        """Estimate the mean of any measure of a session.

        Parameters
        ----------
        function : function
            It takes a NumPy array of nets in dollars, and returns a finite number for each.
            If it returns true or false, the estimate is a rate. A further parameter that is named
            like a column of `trials`, such as `expected_net`, gets that column.

        Raises
        ------
        ValueError
            If the run did not have ``keep=True``, and the function takes further columns or the run
            had over 32,768 different nets.

        Examples
        --------
        >>> import crapsim
        >>> night = crapsim.simulate_sessions("pass 100", 10**5, shooters=3, seed=1)
        >>> print(night.mean_of(lambda net: np.where(net < 0, 0.8 * net, net)))  # a loss rebate
        10.31 +/- 0.8
        """
        if more := further_columns(function, self._column_names):
            if self._columns is None:
                raise ValueError(f"the measure takes {more[0]}, so it needs a run with keep=True")
            return self._means.of_each(of_columns(function, self._columns))
        nets, counts, width = self._counts("net")
        if width and self._columns is None:
            raise ValueError(
                f"this run counted its nets in bins of ${width:,}, since they had so many "
                "different values; to measure a function of the net, run it with keep=True"
            )
        if width and self._columns is not None:
            nets, counts = np.unique(self._columns["net"], return_counts=True)
        values = values_of(function, nets)
        is_known = self._truth and (values.dtype == bool or self._truth._cut_is_negligible)
        truth = self._truth.mean_of(function) if self._truth and is_known else None
        return self._means.of_values(values, counts, truth)

    def _counts(self, of: str) -> Counts:
        """Return the histogram of a statistic, with any money in dollars."""
        histogram = self._record.tally[f"{of}_histogram"]
        counts, width = read_only(histogram.counts), 1 << histogram.shift
        if not _IS_MONEY[of]:
            return Counts(histogram.bins * width, counts, width if histogram.shift else None)
        width *= self._means.chip
        dollars = histogram.bins * width / 100
        return Counts(dollars, counts, to_dollars(width) if histogram.shift else None)

    def _quantile(self, q: Any, of: str) -> Any:
        if is_array(q):
            return Estimates(for_each(lambda share: self._quantile(share, of), q))
        q, (values, counts, width) = between("q", q, 0, 1), self._counts(of)
        truth = self._truth.quantile(q) if self._truth and of == "net" else None
        return estimate.quantile(values, counts, width or 0, q, truth)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""
        by_bet = {} if self.by_bet is None else {"by_bet": self.by_bet}
        return super().to_dict() | by_bet | {"std_net": finite(self.std_net)}

    def _title(self) -> str:
        no_bet = ", with no bet made" * bool(self._no_bet())
        return f"{heading(self._settings)}\n{self._origin()}{no_bet}"

    def _net_marks(self) -> NetMarks:
        mean = self.mean_net
        text = number(mean.value, "$") + ", unreliable" * (not mean.reliable)
        return NetMarks(mean.value, text, figure(self.ahead, "%", 1), *self._ruin_mark())

    def _plot_net(self, ax: "Axes | None") -> "Axes":
        simulated = self._counts("net")[:2]
        exact = (self._truth.net, self._truth.probability) if self._truth else None
        return draw_net(ax, simulated, exact, self._net_marks(), self._title(), self._noun)

    def _plot_by_bet(self, ax: "Axes | None") -> "Axes":
        if self.by_bet is None:
            raise ValueError("the picture by bet needs a run with by_bet=True (--by-bet)")
        doubt = "; the figures are unreliable" * bool(self._means.doubt)
        return draw_by_bet(ax, bet_rows(self._means), self._noun, self._title() + doubt)

    def _money_rows(self) -> list[Row]:
        """List the estimates that open the summary's table."""
        rows = [
            ("Expected net", self.expected_net, "$"),
            ("Mean net", self.mean_net, "$"),
            ("Cost per hour", self.cost_per_hour, "$"),
            ("Ahead", self.ahead, "%"),
        ]
        return [row for row in rows if row[1]]

    def _cautions(self, rows: list[Row]) -> list[str]:
        """Return the notes that go under the summary's table of these rows."""
        means = self.expected_net, self.mean_net
        pace = self._pace if self.cost_per_hour else None
        shown = ((each, self._settings) for _, each, _ in rows)
        return [
            cautions.about_the_means([means], pace, self._noun),
            *cautions.unreliable(shown, self._exact_mean is not None),
            *cautions.about_few_sessions(self.n, self._noun),
            *self._about_the_cut(),
            *cautions.about_the_limits([self._settings]),
        ]

    def _by_bet_blocks(self, title: str = "By bet") -> list[Block]:
        return by_bet_blocks(self._means, self._noun, self._pace, title) if self.by_bet else []

    def _places(self) -> int:
        """Return the decimal places for a sum of money: none if chips are whole dollars."""
        return 2 if self._means.chip % 100 else 0

    def _quantile_table(self, labels: dict[str, str]) -> Table:
        """Tabulate the quantiles of some statistics, given each one's name and label."""
        rows = []
        for of, label in labels.items():
            unit, places = ("$", self._places()) if _IS_MONEY[of] else ("", 0)
            quantiles = [self._quantile(q, of) for q in QUANTILES]
            own = {label: [q.value for q in quantiles]}
            if of == "net":
                own["  give or take"] = [max(q.high - q.value, q.value - q.low) for q in quantiles]
            if of == "net" and self._truth:
                own["  exact"] = [q.exact for q in quantiles]
            rows += [[name, *(number(x, unit, places) for x in row)] for name, row in own.items()]
        return Table(["Quantile", *(f"{q:.0%}" for q in QUANTILES)], rows)

    def _shortfalls(self) -> list[str]:
        """Say how often bets were skipped or reduced for want of cash, or clipped by a limit."""
        return [
            f"Bets were {name} {counted(count, 'time')}, "
            f"in {chance(self._rate(f'{name}_sessions').value)} of {self._noun}s."
            for name in SHORTFALLS
            if (count := self._count(name))
        ]
