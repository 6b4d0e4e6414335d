"""The result of many trips."""

import math
from fractions import Fraction
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from crapsim._base.checks import between, one_of
from crapsim._base.money import Dollars, to_dollars
from crapsim._results import estimate
from crapsim._results.arrays import Estimates, Shares
from crapsim._results.describe import QUANTILES, dollars, heading, paragraph, text_histogram
from crapsim._results.estimate import Estimate, finite
from crapsim._results.functions import OfTheNet, exact_mean_of
from crapsim._results.money import Counts, MoneyResult, counts_as_data
from crapsim._results.numbers import counted, figure, interval, number
from crapsim._results.pages.calls import call_of
from crapsim._results.plots.trips import RiskMark, draw_risk
from crapsim._results.report import Block, Table, estimates
from crapsim._results.solution import Solution, lowest_reaching
from crapsim._results.tails import RARE
from crapsim._run.job import Columns, Record
from crapsim._table.limits import OPEN_ENDED_ROLLS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from crapsim._exact.trips import SolvedTrip

PLOTS = ("risk", "net", "by-bet")
RISKS = (0.5, 0.25, 0.1, 0.05, 0.01, 0.001)

_ADVISED_RISK, _MARKED_RISKS = 0.05, (0.1, 0.01)
_ENOUGH_RUINED = 5  # trips, for the bankroll at a risk to mean something


class TripSolution:
    """The exact values of a trip. Those that it cannot give are None."""

    def __init__(self, solved: "SolvedTrip", visit: Solution) -> None:
        self._solved, self._visit, self.error_bound = solved, visit, solved.cut
        self.ruined = solved.ruined
        self.ahead = min(1.0, float(solved.chances[solved.nets > 0].sum()))
        # Whether a visit starts does not depend on how it will end, so means multiply.
        self.mean_net = solved.mean_visits * visit.mean_net
        self.mean_rolls = solved.mean_visits * visit.mean_rolls
        self.net, self.probability = solved.nets / 100, solved.chances

    def quantile(self, q: float) -> Dollars | None:
        net = lowest_reaching(self._solved.nets, self.probability, q)
        return to_dollars(net) if net < self._solved.exact_below else None

    def mean_of(self, function: OfTheNet) -> float | None:
        if self._solved.exact_below < math.inf:
            return None
        return exact_mean_of(function, self.net, self.probability)

    def bankroll_needed(self, risk: float) -> Dollars | None:
        solved = self._solved
        needed = lowest_reaching(solved.needs, solved.need_chances, 1 - risk)
        return to_dollars(needed) if risk > 100 * solved.cut else None

    def _about_the_cut(self) -> list[str]:
        return self._visit._about_the_cut()


class TripsResult(MoneyResult):
    """Trips of several visits to the table. Amounts are dollars.

    Attributes
    ----------
    mean_net, expected_net, cost_per_hour, mean_rolls : Estimate
        As in `SessionsResult`, for all the visits of a trip together.
    ahead : Estimate
        The chance of going home with more than the bankroll.
    ruined : Estimate
        The chance that a visit cannot start, because less than the buy-in is left.
    std_net : float
    total_rolls : int
    by_bet : list of dict, or None
        As in `SessionsResult`, with means for a trip.
    """

    _noun = "trip"
    _reported = (
        *("total_rolls", "mean_net", "expected_net", "cost_per_hour"),
        *("ahead", "ruined", "mean_rolls"),
    )
    _exact: TripSolution | None

    def __init__(
        self, record: Record, columns: Columns | None = None, exact: TripSolution | None = None
    ) -> None:
        super().__init__(record, columns)
        self._set(_exact=exact)

    @property
    def _truth(self) -> TripSolution | None:
        return self._exact

    def _no_bet(self, name: str | None = None) -> str | None:
        if self._count("rolls"):
            return super()._no_bet(name)
        return (
            "No visit made a bet: the buy-in does not cover the first, or the player left at once."
        )

    def distribution(self) -> Counts:
        """Count trips by their net, as `SessionsResult.distribution` does sessions."""
        return self._counts("net")

    @overload
    def quantile(self, q: float) -> Estimate: ...
    @overload
    def quantile(self, q: Shares) -> Estimates: ...
    def quantile(self, q: float | Shares) -> Any:
        """Estimate the net at or below which a share `q` of trips end. It takes arrays too."""
        return self._quantile(q, "net")

    def _needs(self) -> Counts:
        """Count trips by the least bankroll that covers them. A bin counts as its upper end."""
        behind, counts, width = self._counts("drawdown")
        slack = width - self._means.chip / 100 if width else 0
        return Counts(np.round(behind + slack + self._settings["buy_in"], 2), counts, width)

    def bankroll_needed(self, risk: float) -> Estimate:
        """Estimate the least bankroll with which at most a share `risk` of trips is ruined.

        It does not depend on the bankroll of the run. Past 32,768 different amounts, it is
        rounded up a little. It is unreliable if the run is too short to show so small a risk.
        """
        risk, settings = between("risk", risk, 0, 1), self._settings
        needs, counts, width = self._needs()
        truth = self._exact.bankroll_needed(risk) if self._exact else None
        needed = estimate.quantile(needs, counts, 0, 1 - Fraction(str(risk)), truth, width or 0)
        most = settings["buy_in"] * settings["visits"]
        if needed.high == math.inf and needed.value < most:  # too few trips need more than this
            needed = estimate.judged(needed, RARE)
        return estimate.within(needed, settings["buy_in"], most)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""
        spreads = {"net": self.distribution(), "bankroll_needed": self._needs()}
        return super().to_dict() | {
            "std_net": finite(self.std_net),
            "bankroll_needed": {str(risk): self.bankroll_needed(risk).to_dict() for risk in RISKS},
            "quantiles": {"net": {str(q): self.quantile(q).to_dict() for q in QUANTILES}},
            "distributions": {of: counts_as_data(counts) for of, counts in spreads.items()},
        }

    def plot(self, ax: "Axes | None" = None, *, kind: str = "risk") -> "Axes":
        """Draw the trips, and return the Axes.

        Parameters
        ----------
        kind : {"risk", "net", "by-bet"}
            The risk of ruin against the bankroll brought; the distribution of net; or the
            expected loss on each bet, if the run had ``by_bet=True``.
        """
        one_of("kind", kind, PLOTS)
        if kind != "risk":
            return self._plot_net(ax) if kind == "net" else self._plot_by_bet(ax)
        solved, bankroll = self._exact and self._exact._solved, self._settings["bankroll"]
        marks = [
            RiskMark(bankroll, f"{dollars(bankroll)} has a risk of {figure(self.ruined, '%', 1)}")
        ]
        for risk in self._seen(_MARKED_RISKS):
            needed = self.bankroll_needed(risk).value
            marks.append(RiskMark(needed, f"{dollars(needed)} keeps it to {risk:.0%}"))
        exact = (solved.needs / 100, solved.need_chances) if solved else None
        return draw_risk(ax, self._needs()[:2], exact, marks, self._title())

    def _seen(self, risks: tuple[float, ...]) -> list[float]:
        return [risk for risk in risks if risk * self.n >= _ENOUGH_RUINED]

    def _blocks(self) -> list[Block]:
        settings = self._settings
        rows = [*self._money_rows(), ("Ahead", self.ahead, "%"), ("Ruined", self.ruined, "%")]
        rows += [("Mean rolls", self.mean_rolls, "")]
        notes = self._shortfalls()
        if cut_off := self._count("visits_cut_off"):
            notes.append(
                f"{counted(cut_off, 'visit')} met the limit of {OPEN_ENDED_ROLLS:,} rolls."
            )
        for name, counts in ("Net", self.distribution()), ("The bankroll", self._needs()):
            notes += [f"{name} is counted in bins of ${x:,}." for x in [counts.bin_width] if x]
        return [
            f"{heading(settings)}\n{self._origin()}",
            paragraph(self._no_bet() or self._in_words()),
            estimates(rows, self._exact.error_bound if self._exact else 0),
            *self._cautions(rows),
            *self._bankroll_table(),
            *self._by_bet_blocks(),
            self._quantile_table({"net": "Net"}),
            text_histogram(*self.distribution()[:2], "trip"),
            *["\n".join(notes)] * bool(notes),
        ]

    def _in_words(self) -> str:
        settings, places = self._settings, self._places()
        text = (
            f"A player who brings {dollars(settings['bankroll'])} goes home ahead from "
            f"{figure(self.ahead, '%', 1)} of trips."
        )
        if settings["bankroll"] >= settings["buy_in"] * settings["visits"]:
            text += " That bankroll covers every buy-in, so no trip is ruined."
        else:
            text += (
                f" On {figure(self.ruined, '%', 1)} of trips the player is ruined, which means "
                f"having less than the {dollars(settings['buy_in'])} buy-in when a visit is due."
            )
        for risk in self._seen((_ADVISED_RISK,)):
            needed = number(self.bankroll_needed(risk).value, "$", places)
            text += f" A bankroll of {needed} keeps the risk of ruin to {risk:.0%}."
        return text

    def _places(self) -> int:
        return 2 if self._settings["buy_in"] % 1 else super()._places()

    def _bankroll_table(self) -> list[Block]:
        places, rows = self._places(), []
        for risk in self._seen(RISKS):
            needed = self.bankroll_needed(risk)
            cells = number(needed.value, "$", places), interval(needed, "$", places)
            exact = [number(needed.exact, "$", places)] * bool(self._exact)
            rows.append([f"{100 * risk:g}%", *cells, *exact])
        header = ["Risk of ruin", "bankroll needed", "95% interval", *["exact"] * bool(self._exact)]
        return [Table(header, rows)] if rows else []

    def _question(self) -> str:
        settings = self._settings
        visits = counted(settings["visits"], "visit")
        return f"What can a trip of {visits} do to {dollars(settings['bankroll'])}?"

    def _picture_kinds(self) -> list[str]:
        return ["risk", "net", *["by-bet"] * bool(self.by_bet)]

    def _call(self) -> str:
        more = {"exact": bool(self._exact), "seed": self.seed}
        return call_of("simulate_trips", self._settings | more, self.n)
