"""The result of many casino sessions."""

import math
import pickle
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import between, one_of
from crapsim._base.money import to_dollars
from crapsim._results import cautions, estimate
from crapsim._results.base import Simulated, read_only
from crapsim._results.describe import (
    QUANTILES,
    STOPS,
    heading,
    left_when_ruined,
    paragraph,
    text_histogram,
)
from crapsim._results.estimate import Estimate, finite
from crapsim._results.ledger import Ledger
from crapsim._results.means import Means
from crapsim._results.numbers import chance, counted, figure, interval, number
from crapsim._results.plots.sessions import (
    NetMarks,
    draw_net,
    draw_outlay,
    draw_paths,
    draw_survival,
)
from crapsim._results.report import Block, Table, estimates
from crapsim._results.solution import Solution
from crapsim._run.job import Columns, Record
from crapsim._run.shipping import dumps
from crapsim._strategy.session import Line, play_session
from crapsim._strategy.setup import Setup, make_setup
from crapsim._strategy.statistics import SHORTFALLS, STATISTICS, Kept, Statistic
from crapsim._strategy.trials import session_rolls
from crapsim._table.limits import DEFAULT_PACE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AVERAGED = [each for each in STATISTICS if each.label and each.name != "net"]
_SPREAD = {each.name: each for each in STATISTICS if Kept.VALUES in each.kept}
PLOTS = ("net", "paths", "survival", "outlay")

_PATHS, _PATH_ROLLS = 300, 1000


class Counts(NamedTuple):
    """How many sessions had each value, or one in the bin that starts at it."""

    values: NDArray[Any]
    counts: NDArray[np.int64]
    bin_width: float | None  # None while every value is exact


class SessionsResult(Simulated):
    """Casino sessions. Amounts are dollars.

    Attributes
    ----------
    mean_net : Estimate
        The average of what the sessions won or lost.
    expected_net : Estimate or None
        The same quantity with the luck taken out, which usually makes its error much smaller. It is
        None for a run that was begun by release 1.0.0, which did not record it.
    cost_per_hour : Estimate or None
        Minus the expected net, over the mean hours played at the run's `pace`.
    mean_rolls, mean_wagered : Estimate
    ahead, ruined, reached_goal : Estimate
        The chances of a net above zero, and of stopping for ruin or at the goal. A session that
        stops at the goal ends with at least that much.
    mean_drawdown : Estimate
        Of the largest fall in wealth from an earlier high.
    mean_outlay : Estimate
        Of the most of the starting cash that was ever lost or on the layout at once.
    std_net : float
    total_rolls : int
    stop_reasons : dict of Estimate
    skipped, reduced, clipped : int
        How many bets were so changed, over all sessions.
    exact : Solution or None
        The exact answer, if the run had ``exact=True``.
    """

    _noun = "session"
    _reported = (
        "total_rolls",
        "mean_net",
        "expected_net",
        "cost_per_hour",
        "ahead",
        "ruined",
        "reached_goal",
        *(f"mean_{each.name}" for each in _AVERAGED),
        *SHORTFALLS,
    )
    exact: Solution | None
    mean_wagered: Estimate
    mean_drawdown: Estimate
    mean_outlay: Estimate
    _setup: Setup | bytes | None

    def __init__(
        self,
        record: Record,
        columns: Columns | None = None,
        setup: Setup | None = None,
        exact: Solution | None = None,
    ) -> None:
        super().__init__(record, columns)
        self._set(_setup=setup, exact=exact)

    def __getstate__(self) -> dict[str, Any]:
        """Keep a strategy's code as bytes, so that the figures load even where it cannot."""
        setup = self._setup
        if isinstance(setup, Setup):
            try:
                setup = dumps(setup, setup.user_code())
            except TypeError:
                setup = b""
        return {k: v for k, v in vars(self).items() if k != "_means"} | {"_setup": setup}

    @cached_property
    def _means(self) -> Means:
        return Means(self._record, getattr(self.exact, "mean_net", None))

    def _no_bet(self, name: str | None = None) -> str | None:
        """Say why no session made a bet, if none did."""
        if self._count("outlay"):
            return None
        return cautions.why_no_bet(
            name, bool(self._count("ruined")), bool(self._count("stop_left"))
        )

    @property
    def _left_when_ruined(self) -> float | None:
        ruined, tally = self._count("ruined"), self._record.tally
        if not ruined or "ruined_net" not in tally:
            return None
        return float(self._settings["bankroll"] + tally["ruined_net"] / ruined / 100)

    def _rate(self, name: str) -> Estimate:
        return estimate.rate(self._count(name), self.n, getattr(self.exact, name, None))

    @property
    def mean_net(self) -> Estimate:
        return self._means.net

    @property
    def expected_net(self) -> Estimate | None:
        return self._means.expected

    @property
    def cost_per_hour(self) -> Estimate | None:
        return self._means.cost_per_hour(getattr(self.exact, "mean_rolls", None))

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
    def reached_goal(self) -> Estimate:
        return self._rate("reached_goal")

    @property
    def total_rolls(self) -> int:
        return self._count("rolls")

    @property
    def mean_rolls(self) -> Estimate:
        sums = self.total_rolls, self._count("rolls_squared"), self.n
        most = None if self._settings["run_out"] else self._settings["rolls"]
        mean = estimate.mean(*sums, getattr(self.exact, "mean_rolls", None))
        return estimate.within(mean, 0, most or math.inf)

    @property
    def _spread(self) -> dict[str, Statistic]:
        return {of: x for of, x in _SPREAD.items() if f"{of}_histogram" in self._record.tally}

    @property
    def stop_reasons(self) -> dict[str, Estimate]:
        truth = self.exact.stop_reasons if self.exact else {}
        return {
            stop: estimate.rate(self._count(f"stop_{stop}"), self.n, truth.get(stop))
            for stop in STOPS
        }

    @property
    def skipped(self) -> int:
        return self._count("skipped")

    @property
    def reduced(self) -> int:
        return self._count("reduced")

    @property
    def clipped(self) -> int:
        return self._count("clipped")

    def distribution(self, of: str = "net") -> Counts:
        """Count sessions by ``"net"``, ``"rolls"``, ``"drawdown"`` or ``"outlay"``.

        Returns
        -------
        values, counts : ndarray
        bin_width : float or None
            None up to 32,768 distinct values. Beyond that, `values` are the lower
            edges of bins this wide.
        """
        one_of("of", of, tuple(_SPREAD))
        if of not in self._spread:
            raise ValueError(f"{of} was not recorded by the release that began this run")
        histogram = self._record.tally[f"{of}_histogram"]
        counts, width = read_only(histogram.counts), 1 << histogram.shift
        if not _SPREAD[of].is_money:
            return Counts(histogram.bins * width, counts, width if histogram.shift else None)
        width *= self._means.chip
        return Counts(
            histogram.bins * width / 100, counts, to_dollars(width) if histogram.shift else None
        )

    def quantile(self, q: float, of: str = "net") -> Estimate:
        """Estimate the value at or below which a share `q` of sessions fall.

        ``quantile(0.95, "outlay")`` of a run with an unlimited bankroll is the
        bankroll that covers 95% of sessions.
        """
        q = between("q", q, 0, 1)
        values, counts, width = self.distribution(of)
        truth = self.exact.quantile(q) if self.exact and of == "net" else None
        return estimate.quantile(values, counts, width or 0, q, truth)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""
        spreads = {of: self.distribution(of) for of in self._spread}
        return super().to_dict() | {
            "std_net": finite(self.std_net),
            "stop_reasons": {stop: share.to_dict() for stop, share in self.stop_reasons.items()},
            "sessions_with": {
                name: self._rate(f"{name}_sessions").to_dict() for name in SHORTFALLS
            },
            "quantiles": {
                of: {str(q): self.quantile(q, of).to_dict() for q in QUANTILES} for of in spreads
            },
            "distributions": {
                of: {"values": values.tolist(), "counts": counts.tolist(), "bin_width": width}
                for of, (values, counts, width) in spreads.items()
            },
        }

    def _playable(self) -> Setup:
        if isinstance(self._setup, Setup):
            return self._setup
        if self._setup:
            setup: Setup = pickle.loads(self._setup)
            return setup
        # Genuine settings never name a file, and one from a forged checkpoint must not be run.
        names_file = ".py" in self._settings["strategy"].lower()
        if self._setup is not None or self._record.fingerprint or names_file:
            raise ValueError(
                "this result was stored without its strategy's code; pass that to crapsim.replay "
                "with the result's seed and settings"
            )
        setup = make_setup(**self.settings)
        if not self._record.walk_away_goal:
            setup = replace(setup, limits=replace(setup.limits, walk_away_goal=False))
        return setup

    def replay(self, index: int) -> Ledger:
        """Play session `index`, counted from 0, on the reference. It prints as a ledger."""
        seed, index = self._stream_seed(), self._trial(index)
        setup = self._playable()
        return Ledger(setup, session_rolls(seed, index, setup), seed=seed, session=index)

    def plot(self, ax: "Axes | None" = None, *, kind: str = "net") -> "Axes":
        """Draw the sessions, and return the Axes.

        Parameters
        ----------
        kind : {"net", "paths", "survival", "outlay"}
            The distribution of net, under the exact one if the run had ``exact=True``;
            a fan of the first 300 bankroll paths; the share still playing; or the share of
            sessions that each bankroll would have covered, which only a run with no bankroll
            can show. With one, it is the spread of the outlay.
        """
        one_of("kind", kind, PLOTS)
        title = f"{heading(self._settings)}\n{self._origin()}" + ", with no bet made" * bool(
            self._no_bet()
        )
        bankroll = self._settings["bankroll"]
        ruined = figure(self.ruined, "%", 1) if bankroll else None
        if kind == "survival":
            return draw_survival(ax, [("", *self.distribution("rolls")[:2])], title)
        if kind == "outlay":
            return draw_outlay(ax, *self.distribution("outlay"), bankroll, ruined, title)
        if kind == "paths":
            return draw_paths(ax, self._paths(), bankroll, title)
        truth = (self.exact.net, self.exact.probability) if self.exact else None
        mean = number(self.mean_net.value, "$") + ", unreliable" * (not self.mean_net.reliable)
        left = self._left_when_ruined
        marks = NetMarks(
            self.mean_net.value,
            mean,
            figure(self.ahead, "%", 1),
            ruined,
            None if left is None else left - bankroll,
        )
        return draw_net(ax, self.distribution()[:2], truth, marks, title)

    def _paths(self) -> NDArray[np.float64]:
        """Return the first sessions' net after each roll; one that has ended stays level."""
        setup, seed = self._playable(), self._stream_seed()
        rolls = max(1, min(int(self.quantile(0.99, "rolls").value), _PATH_ROLLS))
        paths = np.zeros((min(self.n, _PATHS), rolls + 1))
        for session, path in enumerate(paths):
            lines: list[Line] = []
            totals = play_session(
                setup, islice(session_rolls(seed, session, setup), rolls), lines.append
            )
            path[1:] = [line.net for line in lines] + [totals["net"]] * (rolls - len(lines))
        return paths / 100

    def _blocks(self) -> list[Block]:
        settings = self._settings
        pace = (settings.get("pace") or DEFAULT_PACE) if self.cost_per_hour else None
        money = [
            ("Expected net", self.expected_net),
            ("Mean net", self.mean_net),
            ("Cost per hour", self.cost_per_hour),
        ]
        rows = [(label, each, "$") for label, each in money if each]
        rows += [("Ahead", self.ahead, "%")]
        rows += [("Ruined", self.ruined, "%")] * bool(settings["bankroll"])
        rows += [("Reached the goal", self.reached_goal, "%")] * bool(settings["goal"])
        rows += [
            (f"Mean {each.label.lower()}", mean, "$" * each.is_money)
            for each in _AVERAGED
            if (mean := getattr(self, f"mean_{each.name}"))
        ]
        return [
            f"{heading(settings)}\n{self._origin()}",
            *([paragraph(no_bet)] if (no_bet := self._no_bet()) else []),
            estimates(rows, self.exact.error_bound if self.exact else 0),
            cautions.about_the_means([(self.expected_net, self.mean_net)], pace),
            *cautions.unreliable(((each, settings) for _, each, _ in rows), bool(self.exact)),
            *cautions.about_few_sessions(self.n),
            *(self.exact._about_the_cut() if self.exact else []),
            self._quantile_table(),
            text_histogram(*self.distribution()[:2]),
            "\n".join(self._notes()),
            *cautions.about_an_old_goal([settings], self._record.walk_away_goal),
        ]

    def _places(self) -> int:
        return 2 if self._means.chip % 100 else 0

    def _quantile_table(self) -> Table:
        rows = []
        for of, each in self._spread.items():
            unit, places = ("$", self._places()) if each.is_money else ("", 0)
            quantiles = [self.quantile(q, of) for q in QUANTILES]
            rows.append([each.label, *(number(q.value, unit, places) for q in quantiles)])
            if of == "net":
                margins = (max(q.high - q.value, q.value - q.low) for q in quantiles)
                rows.append(
                    ["  give or take", *(number(margin, unit, places) for margin in margins)]
                )
            if of == "net" and self.exact:
                rows.append(["  exact", *(number(q.exact, unit, places) for q in quantiles)])
        return Table(["Quantile", *(f"{q:.0%}" for q in QUANTILES)], rows)

    def _notes(self) -> list[str]:
        shares = self.stop_reasons.items()
        stops = [
            f"{chance(share.value)} {STOPS[stop].replace('was ', 'were ')}"
            for stop, share in shares
            if share.value
        ]
        notes = [f"Of the players, {', '.join(stops)}."]
        notes += left_when_ruined(self._left_when_ruined)
        cover, places = self.quantile(0.95, "outlay"), self._places()
        if self._settings["bankroll"] is None and cover.value and cover.high < math.inf:
            enough, bounds = number(cover.value, "$", places), interval(cover, "$", places)
            notes.append(f"A bankroll of {enough} ({bounds}) covers 95% of sessions.")
        for name in SHORTFALLS:
            if count := self._count(name):
                share = chance(self._rate(f"{name}_sessions").value)
                notes.append(f"Bets were {name} {counted(count, 'time')}, in {share} of sessions.")
        for of, each in self._spread.items():
            if width := self.distribution(of).bin_width:
                notes.append(f"{each.label} is counted in bins of {'$' * each.is_money}{width:,}.")
        return notes + [
            f"{each.label} was not recorded by the release that began this run."
            for each in _AVERAGED
            if each.name not in self._record.tally
        ]


for _each in _AVERAGED:
    if not hasattr(SessionsResult, _name := f"mean_{_each.name}"):
        setattr(SessionsResult, _name, property(lambda self, x=_each: self._means.of(x)))  # type: ignore[misc]
