"""The result of many trips, each of several visits to the table."""

import math
from fractions import Fraction
from typing import Any, overload

import numpy as np

from crapsim._base.checks import between, one_of
from crapsim._results import estimate
from crapsim._results.cautions import RARE
from crapsim._results.describe import QUANTILES, dollars, heading, paragraph, text_histogram
from crapsim._results.estimate import Estimate, Estimates, MaybeNone, Shares
from crapsim._results.money import REPORTED, Counts, MoneyResult, counts_as_data
from crapsim._results.numbers import counted, figure, interval, number
from crapsim._results.page import call_of
from crapsim._results.plots import style
from crapsim._results.plots.style import Axes
from crapsim._results.report import Block, Table, estimates
from crapsim._results.solution import TripSolution
from crapsim._run.job import Columns, Record
from crapsim._table.limits import OPEN_ENDED_ROLLS

PLOTS = ("risk", "net", "by-bet")
RISKS = (0.5, 0.25, 0.1, 0.05, 0.01, 0.001)

_ADVISED_RISK, _MARKED_RISKS = 0.05, (0.1, 0.01)
_ENOUGH_RUINED = 5  # trips, for the bankroll at a risk to mean something


def _risks(needs: Any, weights: Any) -> tuple[Any, Any]:
    """Return, for each bankroll, the share of trips that need more and so would end early."""
    return needs, 1 - np.cumsum(weights) / weights.sum()


class TripsResult(MoneyResult):
    """Trips of several visits to the table. Amounts are dollars.

    Attributes
    ----------
    mean_net, expected_net, cost_per_hour, mean_rolls : Estimate
        As in `SessionsResult`, for all the visits of a trip together.
    ahead : Estimate
        The chance of going home with more than the bankroll.
    ruined : Estimate
        The chance that the trip is cut short: a visit is due, and less than the buy-in is left.
    busted : Estimate
        The chance of going home with less than one buy-in, whether cut short or not. It is None
        for a stored result whose nets are binned too coarsely to tell.
    std_net : float
    total_rolls : int
    by_bet : list of dict, or None
        As in `SessionsResult`, with means for a trip.
    """

    _noun = "trip"
    _column_names: tuple[str, ...] = ("net", "visits", "ruined", "bankroll_needed", "rolls")
    _column_names += ("wagered", "expected_net", "busted")
    _reported = (*REPORTED, "busted", "mean_rolls")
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

    @property
    def busted(self) -> Estimate | MaybeNone:
        level = self._settings["buy_in"] - self._settings["bankroll"] - 0.005  # half a cent
        exact = self._exact
        truth = min(1.0, float(exact.probability[exact.net < level].sum())) if exact else None
        if "busted" in self._record.tally:
            return estimate.rate(self._count("busted"), self.n, truth)
        # Release 1.2.0 stored only the nets, and a bin of them may lie across the level.
        nets, counts, width = self.distribution()
        highest = nets + (width - self._means.chip / 100 if width else 0)
        if np.any((nets < level) & (highest > level)):
            return None
        return estimate.rate(int(counts[nets < level].sum()), self.n, truth)

    @property
    def _every_buy_in(self) -> float:
        """The dollars that pay for all the visits' buy-ins, so that no trip can be cut short."""
        return float(round(self._settings["buy_in"] * self._settings["visits"], 2))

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
        """Count the trips by the least bankroll that would have paid for every visit's buy-in.

        Where amounts are binned, each bin counts as its upper end.
        """
        behind, counts, width = self._counts("drawdown")
        slack = width - self._means.chip / 100 if width else 0
        return Counts(np.round(behind + slack + self._settings["buy_in"], 2), counts, width)

    def bankroll_needed(self, risk: float) -> Estimate:
        """Estimate the least bankroll with which at most a share `risk` of trips is cut short.

        It does not depend on the bankroll of the run. Past 32,768 different amounts, it is
        rounded up a little. It is unreliable if the run is too short to show so small a risk.
        """
        risk, settings = between("risk", risk, 0, 1), self._settings
        needs, counts, width = self._needs()
        truth = self._exact.bankroll_needed(risk) if self._exact else None
        needed = estimate.quantile(needs, counts, 0, 1 - Fraction(str(risk)), truth, width or 0)
        most = self._every_buy_in
        if needed.high == math.inf and needed.value < most:  # too few trips need more than this
            needed = estimate.judged(needed, RARE)
        return estimate.within(needed, settings["buy_in"], most)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""
        spreads = {"net": self.distribution(), "bankroll_needed": self._needs()}
        return super().to_dict() | {
            "bankroll_needed": {str(risk): self.bankroll_needed(risk).to_dict() for risk in RISKS},
            "quantiles": {"net": {str(q): self.quantile(q).to_dict() for q in QUANTILES}},
            "distributions": {of: counts_as_data(counts) for of, counts in spreads.items()},
        }

    def plot(self, ax: "Axes | None" = None, *, kind: str = "risk") -> "Axes":
        """Draw the trips, and return the Axes.

        Parameters
        ----------
        kind : {"risk", "net", "by-bet"}
            The share that is cut short, against the bankroll brought; the distribution of net;
            or the expected loss on each bet, if the run had ``by_bet=True``.
        """
        one_of("kind", kind, PLOTS)
        draw = {"risk": self._plot_risk, "net": self._plot_net, "by-bet": self._plot_by_bet}
        return draw[kind](ax)

    def _plot_risk(self, ax: "Axes | None") -> "Axes":
        """Draw the share of trips that are cut short, against the bankroll that is brought."""
        needs, risks = _risks(*self._needs()[:2])
        marks = self._risk_marks(needs, risks)
        y = "Share of trips that are cut short"
        ax = style.prepared(ax, self._title(), "Bankroll brought", y)
        colour, is_alone = style.run_colour(ax), len(style.run_titles(ax)) == 1
        end = 1.03 * max(needs[np.argmax(risks <= 1e-4)], *(bankroll for bankroll, _, _ in marks))
        end = end if is_alone else max(end, ax.get_xlim()[1])
        steps = [*needs, max(end, needs[-1])], [*risks, 0]
        (line,) = ax.step(*steps, where="post", color=colour, lw=2.5)
        if self._exact:
            exact = _risks(self._exact._solved.needs / 100, self._exact._solved.need_chances)
            ax.step(*exact, where="post", color="black", lw=0.8, label="exact")
        looks = zip("XDos", ("black", style.VERMILION, style.ORANGE, style.GREEN), strict=True)
        for (x, risk, label), (shape, own) in zip(marks if is_alone else (), looks, strict=False):
            ax.plot(x, risk, shape, color=own, label=style.literal(label), clip_on=False)
        ax.set_xlim(0.97 * ax.dataLim.x0, end)
        ax.set_ylim(0, max(0.02, 1.08 * ax.dataLim.y1))
        ax.grid(alpha=0.25)
        style.dollar_ticks(ax.xaxis)
        style.percent_ticks(ax.yaxis)
        style.name_run(ax, line, "simulated", loc="upper right")
        return ax

    def _risk_marks(self, needs: Any, risks: Any) -> list[tuple[float, float, str]]:
        """List the points to mark on the risk-of-ruin plot, each a bankroll, risk and label."""
        bankroll = self._settings["bankroll"]
        brought = f"with {dollars(bankroll)},"
        on_curve = [(bankroll, f"{brought} {self._cut_short()} are cut short")]
        for risk, needed in self._bankrolls(_MARKED_RISKS).items():
            label = f"with {dollars(needed.value)}, at most {risk:.0%} are cut short"
            on_curve.append((needed.value, label))
        shares = np.append(1, risks)
        marks = [(x, shares[np.searchsorted(needs, x, "right")], label) for x, label in on_curve]
        if busted := self.busted:
            label = f"{brought} {figure(busted, '%', 1)} go home with less than a buy-in"
            marks.insert(0, (bankroll, busted.value, label))
        return marks

    def _measurable(self, risks: tuple[float, ...]) -> list[float]:
        """Keep the chances of ruin that are large enough for this many trips to measure."""
        return [risk for risk in risks if risk * self.n >= _ENOUGH_RUINED]

    def _bankrolls(self, risks: tuple[float, ...]) -> dict[float, Estimate]:
        """Estimate the bankroll that holds ruin to each chance, unless it is all the buy-ins."""
        needed = {risk: self.bankroll_needed(risk) for risk in self._measurable(risks)}
        return {risk: each for risk, each in needed.items() if each.value < self._every_buy_in}

    @property
    def _covers_every_buy_in(self) -> bool:
        return bool(self._settings["bankroll"] >= self._every_buy_in)

    def _cut_short(self) -> str:
        return "none" if self._covers_every_buy_in else figure(self.ruined, "%", 1)

    def _ruin_mark(self) -> tuple[str | None, float | None]:
        if not (busted := self.busted):
            return None, None
        level = self._settings["buy_in"] - self._settings["bankroll"]
        return f"under a buy-in left: {figure(busted, '%', 1)}", level

    def _blocks(self) -> list[Block]:
        settings, rows = self._settings, self._money_rows()
        rows += [("Busted", busted, "%")] if (busted := self.busted) else []
        rows += [("Cut short", self.ruined, "%")] * (not self._covers_every_buy_in)
        rows += [("Mean rolls", self.mean_rolls, "")]
        notes = self._shortfalls()
        if cut_off := self._count("visits_cut_off"):
            visits = counted(cut_off, "visit")
            notes.append(f"{visits} met the limit of {OPEN_ENDED_ROLLS:,} rolls.")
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
        """Write the summary's opening paragraph: how often trips end ahead, busted or short."""
        settings, places = self._settings, self._places()
        text = (
            f"A player who brings {dollars(settings['bankroll'])} goes home ahead from "
            f"{figure(self.ahead, '%', 1)} of trips."
        )
        buy_in = f"less than the {dollars(settings['buy_in'])} buy-in"
        if busted := self.busted:
            text += f" On {figure(busted, '%', 1)} the player is busted: goes home with {buy_in}."
        if self._covers_every_buy_in:
            return f"{text} The bankroll covers every buy-in, so no trip is cut short."
        text += f" {self._cut_short()} are cut short, because {buy_in} is left when a visit is due."
        for risk, needed in self._bankrolls((_ADVISED_RISK,)).items():
            enough = number(needed.value, "$", places)
            text += f" With a bankroll of {enough}, at most {risk:.0%} are cut short."
        if len(self._bankrolls(RISKS)) < len(self._measurable(RISKS)):
            text += f" A bankroll of {dollars(self._every_buy_in)} covers every buy-in."
        return text

    def _places(self) -> int:
        return 2 if self._settings["buy_in"] % 1 else super()._places()

    def _bankroll_table(self) -> list[Block]:
        places, rows = self._places(), []
        for risk, needed in self._bankrolls(RISKS).items():
            cells = number(needed.value, "$", places), interval(needed, "$", places)
            exact = [number(needed.exact, "$", places)] * bool(self._exact)
            rows.append([f"{100 * risk:g}%", *cells, *exact])
        header = ["Cut short", "bankroll needed", "95% interval", *["exact"] * bool(self._exact)]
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
