"""The result of many casino sessions."""

import math
import pickle
from dataclasses import replace
from itertools import islice
from typing import Any, overload

from crapsim._base.checks import one_of
from crapsim._exact.answers import MeanNet
from crapsim._results import cautions, describe, estimate
from crapsim._results.describe import QUANTILES, STOPS, heading, paragraph, stops_of
from crapsim._results.estimate import Estimate, Estimates, Shares
from crapsim._results.ledger import Ledger
from crapsim._results.money import REPORTED, Counts, MoneyResult, counts_as_data
from crapsim._results.numbers import chance, figure, interval, number
from crapsim._results.page import call_of
from crapsim._results.plots.sessions import draw_outlay, draw_paths, draw_survival
from crapsim._results.plots.style import Axes
from crapsim._results.report import Block, estimates
from crapsim._results.solution import Solution, is_broke
from crapsim._run.job import Columns, Record
from crapsim._run.workers import dumps
from crapsim._strategy.session import Line, play_session
from crapsim._strategy.setup import Setup, make_setup
from crapsim._strategy.statistics import SHORTFALLS, STATISTICS, Kept, Statistic
from crapsim._table.limits import Stop

_AVERAGED = [each for each in STATISTICS if each.label and each.name != "net"]
_HAS_HISTOGRAM = {each.name: each for each in STATISTICS if Kept.VALUES in each.kept}
PLOTS = ("net", "paths", "survival", "outlay", "by-bet")

_PATHS, _PATH_ROLLS = 40, 1000


class SessionsResult(MoneyResult):
    """Casino sessions. Amounts are dollars.

    Attributes
    ----------
    mean_net : Estimate
        The average of what the sessions won or lost.
    expected_net : Estimate or None
        The same quantity with the luck taken out, which usually makes its error much smaller. It is
        None for a stored result that did not record it.
    cost_per_hour : Estimate or None
        Minus the expected net, over the mean hours played at the run's `pace`.
    mean_rolls, mean_wagered : Estimate
    ahead, ruined, reached_goal : Estimate
        The chances of a net above zero, of ruin, and of stopping at the goal. A session that
        ends with nothing is ruined, and one that stops at the goal ends with at least that much.
    mean_drawdown : Estimate
        Of the largest fall in wealth from an earlier high.
    mean_outlay : Estimate
        Of the most of the starting cash that was ever lost or on the layout at once.
    std_net : float
    total_rolls : int
    stop_reasons : dict of Estimate
    skipped, reduced, clipped : int
        How many bets were so changed, over all sessions.
    by_bet : list of dict, or None
        If the run had ``by_bet=True``: for each `bet`, the means of `wagered`, `expected_net` and
        the times that it was `decided`, and `average_up`, the dollars on it at an average roll.
    exact : Solution or None
        The exact answer, if the run had ``exact=True``. It is None if the mean alone could be
        solved; that is then `mean_net.exact`.
    """

    _noun = "session"
    _reported = (*REPORTED, "reached_goal", *(f"mean_{x.name}" for x in _AVERAGED), *SHORTFALLS)
    exact: Solution | None
    mean_wagered: Estimate
    mean_drawdown: Estimate
    mean_outlay: Estimate
    _setup: Setup | bytes | None  # bytes once unpickled, and empty if it could not be pickled

    def __init__(
        self,
        record: Record,
        columns: Columns | None = None,
        setup: Setup | None = None,
        exact: Solution | MeanNet | None = None,
    ) -> None:
        super().__init__(record, columns)
        self._set(_setup=setup, exact=exact if isinstance(exact, Solution) else None)
        if isinstance(exact, MeanNet):
            self._set(_mean_alone=exact)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the strategy apart, as bytes, so that the figures load where its code cannot."""
        setup = self._setup
        if isinstance(setup, Setup):
            try:
                setup = dumps(setup, setup.user_code())
            except TypeError:
                setup = b""
        return super().__getstate__() | {"_setup": setup}

    @property
    def _truth(self) -> Solution | None:
        return self.exact

    @property
    def _left_when_ruined(self) -> float | None:
        """The mean dollars that ruined players had left, or None if that is not known."""
        ruined, tally = self._count("ruined"), self._record.tally
        if not ruined or "ruined_net" not in tally:
            return None
        return float(self._settings["bankroll"] + tally["ruined_net"] / ruined / 100)

    def _ruin_mark(self) -> tuple[str | None, float | None]:
        bankroll, left = self._settings["bankroll"], self._left_when_ruined
        text = f"ruined: {figure(self.ruined, '%', 1)}" if bankroll else None
        return text, None if left is None else left - bankroll

    def _about_an_old_rule(self) -> list[str]:
        """Return a warning if an earlier release played this run, by a rule since corrected."""
        nets, counts, width = self.distribution()
        broke = 0 if width else counts[is_broke(nets, self._settings)].sum()
        missed = broke / self.n if broke > self._count("ruined") else 0
        return cautions.about_old_rules(self._settings, self._record.walk_away_goal, missed)

    @property
    def reached_goal(self) -> Estimate:
        return self._rate("reached_goal")

    @property
    def _with_histograms(self) -> dict[str, Statistic]:
        """The statistics whose histograms this run recorded, by name."""
        return {k: x for k, x in _HAS_HISTOGRAM.items() if f"{k}_histogram" in self._record.tally}

    @property
    def stop_reasons(self) -> dict[str, Estimate]:
        truth = self.exact.stop_reasons if self.exact else {}
        return {
            stop: estimate.rate(self._count(f"stop_{stop}"), self.n, truth.get(stop))
            for stop in stops_of(self._settings)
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
        return self._counts(of)

    def _counts(self, of: str) -> Counts:
        one_of("of", of, tuple(_HAS_HISTOGRAM))
        if of not in self._with_histograms:
            raise ValueError(f"{of} was not recorded by the release that stored this run")
        return super()._counts(of)

    @overload
    def quantile(self, q: float, of: str = "net") -> Estimate: ...
    @overload
    def quantile(self, q: Shares, of: str = "net") -> Estimates: ...
    def quantile(self, q: float | Shares, of: str = "net") -> Any:
        """Estimate the value at or below which a share `q` of sessions fall.

        ``quantile(0.95, "outlay")`` of a run with an unlimited bankroll is the
        bankroll that covers 95% of sessions. An array of shares gives an array of estimates,
        whose `value`, `stderr`, `low` and `high` are NumPy arrays.
        """
        return self._quantile(q, of)

    def _measured(self, name: str) -> Estimate:
        """Return the estimate of a built-in measure, by its name in `MEASURES`."""
        if name == "median":
            return self.quantile(0.5)
        found: Estimate = getattr(self, "mean_rolls" if name == "rolls" else name)
        return found

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""
        spreads = {of: self.distribution(of) for of in self._with_histograms}
        return super().to_dict() | {
            "stop_reasons": {stop: share.to_dict() for stop, share in self.stop_reasons.items()},
            "sessions_with": {
                name: self._rate(f"{name}_sessions").to_dict() for name in SHORTFALLS
            },
            "quantiles": {
                of: {str(q): self.quantile(q, of).to_dict() for q in QUANTILES} for of in spreads
            },
            "distributions": {of: counts_as_data(counts) for of, counts in spreads.items()},
        }

    def _playable(self) -> Setup:
        """Return the strategy, rules and limits needed to replay this run's sessions, or raise."""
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

    def replay(self, index: int, *, memory: bool = False) -> Ledger:
        """Play session `index`, counted from 0, on the reference. It prints as a ledger.

        `memory` is as in `crapsim.replay`.
        """
        seed, index = self._stream_seed(), self._trial(index)
        setup = self._playable()
        dice = setup.session_rolls(seed, index)
        return Ledger(setup, dice, seed=seed, session=index, memory=memory)

    def plot(self, ax: "Axes | None" = None, *, kind: str = "net") -> "Axes":
        """Draw the sessions, and return the Axes.

        Parameters
        ----------
        kind : {"net", "paths", "survival", "outlay", "by-bet"}
            The distribution of net, under the exact one if the run had ``exact=True``;
            the first 40 bankroll paths, beside how all the sessions ended; the share still playing;
            or the share of sessions that each bankroll would have covered, which only a run with no
            bankroll can show. With one, it is the spread of the outlay. The last is the expected
            loss on each bet, if the run had ``by_bet=True``.
        """
        one_of("kind", kind, PLOTS)
        title, bankroll = self._title(), self._settings["bankroll"]
        ruined = figure(self.ruined, "%", 1) if bankroll else None
        if kind == "survival":
            return draw_survival(ax, [("", *self.distribution("rolls")[:2])], title)
        if kind == "outlay":
            return draw_outlay(ax, *self.distribution("outlay"), bankroll, ruined, title)
        if kind == "paths":
            spread, marks = self._spread_of_net(), self._net_marks()
            return draw_paths(ax, self._paths(), spread, marks, bankroll, title)
        return self._plot_net(ax) if kind == "net" else self._plot_by_bet(ax)

    def _spread_of_net(self) -> list[float]:
        """Return the net at 5%, 25%, 50%, 75% and 95% of sessions, for a picture's bar."""
        return [self.quantile(q).value for q in (0.05, 0.25, 0.5, 0.75, 0.95)]

    def _paths(self) -> list[tuple[list[float], bool]]:
        """Return the first sessions' net after each roll, and whether each was ruined."""
        setup, seed, paths = self._playable(), self._stream_seed(), []
        for session in range(min(self.n, _PATHS)):
            lines: list[Line] = []
            dice = islice(setup.session_rolls(seed, session), _PATH_ROLLS)
            stop = play_session(setup, dice, lines.append)["stop"]
            paths.append(([0, *(line.net / 100 for line in lines)], stop == Stop.RUIN))
        return paths

    def _blocks(self) -> list[Block]:
        settings, rows = self._settings, self._money_rows()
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
            *self._cautions(rows),
            *self._by_bet_blocks(),
            self._quantile_table({of: each.label for of, each in self._with_histograms.items()}),
            describe.text_histogram(*self.distribution()[:2]),
            "\n".join(self._notes()),
            *self._about_an_old_rule(),
        ]

    def _picture_kinds(self) -> list[str]:
        has_outlay = not self._settings["bankroll"] and "outlay" in self._with_histograms
        return ["net", *["by-bet"] * bool(self.by_bet), "survival", *["outlay"] * has_outlay]

    def _call(self) -> str:
        more = {"exact": self._exact_mean is not None, "seed": self.seed}
        return call_of("simulate_sessions", self._settings | more, self.n)

    def _notes(self) -> list[str]:
        """Write the summary's last lines: why players stopped, and other facts of the run."""
        stops = [
            f"{chance(share.value)} {STOPS[stop].replace('was ', 'were ')}"
            for stop, share in self.stop_reasons.items()
            if share.value
        ]
        notes = [f"Of the players, {', '.join(stops)}."]
        notes += describe.left_when_ruined(self._left_when_ruined)
        cover, places = self.quantile(0.95, "outlay"), self._places()
        if self._settings["bankroll"] is None and cover.value and cover.high < math.inf:
            enough, bounds = number(cover.value, "$", places), interval(cover, "$", places)
            notes.append(f"A bankroll of {enough} ({bounds}) covers 95% of sessions.")
        notes += self._shortfalls()
        for of, each in self._with_histograms.items():
            if width := self.distribution(of).bin_width:
                notes.append(f"{each.label} is counted in bins of {'$' * each.is_money}{width:,}.")
        return notes + [
            f"{each.label} was not recorded by the release that stored this run."
            for each in _AVERAGED
            if each.name not in self._record.tally
        ]


# Give the class `mean_wagered`, and the like for each statistic that has a label.
for _each in _AVERAGED:
    if not hasattr(SessionsResult, _name := f"mean_{_each.name}"):
        setattr(SessionsResult, _name, property(lambda self, x=_each: self._means.of(x)))  # type: ignore[misc]
