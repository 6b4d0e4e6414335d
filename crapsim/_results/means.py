"""The means of money in sessions, each judged for whether its interval can be trusted."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import to_cents
from crapsim._results import cautions, estimate
from crapsim._results.cautions import HEAVY, LONG, RARE, Binned
from crapsim._results.estimate import Estimate, doubt_of, judged, within
from crapsim._run.job import Record
from crapsim._run.tally import Tally
from crapsim._strategy.statistics import Statistic
from crapsim._table.expected import SCALE
from crapsim._table.limits import DEFAULT_PACE

_TOO_FAR_APART = 4.0  # standard errors between the two estimates of the mean net
_ROUNDING = 16 / SCALE  # of the money wagered: chances are rounded to a multiple of 1 / SCALE
_NEAR_THE_MAXIMUM = 10  # sessions, for the largest stakes to count as seen
_NEARLY_HEAVY = 2.5  # a tail index
_UNSEEN_SESSIONS = 1.5  # doubled for 95%, this is the "rule of three"


class Means:
    def __init__(self, record: Record, truth: float | None) -> None:
        self.tally, self.n, self._settings = record.tally, record.n, record.settings
        self._truth, self._side_pays = truth, sum(record.side_pays)
        self.chip = to_cents("chip", record.settings["rules"].get("chip", 1))
        self.expected_unit = Fraction(self.chip, 100 * SCALE)  # in dollars

    def _sums(self, name: str) -> tuple[int, int, int]:
        return self.tally[name], self.tally[f"{name}_squared"], self.n

    @cached_property
    def _stakes_are_heavy(self) -> bool:
        if "wagered_sizes" in self.tally:
            return cautions.has_heavy_tail(Binned.by_size(self.tally["wagered_sizes"]))
        return cautions.has_heavy_tail(Binned.by_value(self.tally["outlay_histogram"], self.chip))

    @cached_property
    def _saw_the_largest_stakes(self) -> bool:
        """Say whether rising stakes have met the table maximum, and often come near it."""
        most = self._settings["rules"].get("table_max")
        if not (most and self.tally["clipped"] and "wagered_sizes" in self.tally):
            return False
        wagered = Binned.by_size(self.tally["wagered_sizes"])
        return cautions.far_above_median(wagered, 100 * most) >= _NEAR_THE_MAXIMUM

    @cached_property
    def _doubt_of_stakes(self) -> str:
        if self._saw_the_largest_stakes or not self._stakes_are_heavy:
            return ""
        rolls = Binned.by_value(self.tally["rolls_histogram"], 1)
        return LONG if cautions.has_heavy_tail(rolls, _NEARLY_HEAVY) else HEAVY

    def _rests_on_few(self, name: str) -> bool:
        if f"{name}_histogram" in self.tally:
            values = Binned.by_value(self.tally[f"{name}_histogram"], self.chip)
        elif f"{name}_sizes" in self.tally:
            values = Binned.by_size(self.tally[f"{name}_sizes"])
        else:
            return False
        return cautions.rests_on_few(values, *self._sums(name))

    def _doubt(self, name: str) -> str:
        if self._saw_the_largest_stakes:
            return ""
        return self._doubt_of_stakes or RARE * self._rests_on_few(name)

    def of(self, statistic: Statistic) -> Estimate | None:
        """Estimate the mean of a statistic that is never negative, if it was recorded."""
        if (name := statistic.name) not in self.tally:
            return None
        if not statistic.is_money:
            return within(estimate.mean(*self._sums(name)), 0, math.inf)
        most = (name == "outlay" and self._settings["bankroll"]) or math.inf
        mean = estimate.mean(*self._sums(name), per=100)
        return judged(within(mean, 0, most), self._doubt(name))

    def _above_ruin(self, net: Estimate) -> Estimate:
        bankroll = self._settings["bankroll"]
        return within(net, -bankroll) if bankroll and net.value >= -bankroll else net

    @cached_property
    def _missed_a_jackpot(self) -> bool:
        """One that no session has hit shows only in the expected net."""
        if not (other := self.expected):
            return False
        mean = estimate.mean(*self._sums("net"), per=100)
        reach = math.hypot(*(each.stderr * self._widening for each in (mean, other)))
        return abs(mean.value - other.value) > _TOO_FAR_APART * reach

    @cached_property
    def net(self) -> Estimate:
        mean = self._above_ruin(estimate.mean(*self._sums("net"), self._truth, 100))
        return judged(mean, self._doubt("net") or RARE * self._missed_a_jackpot)

    def of_values(
        self, values: NDArray[Any], counts: NDArray[Any], truth: float | None
    ) -> Estimate:
        """Estimate the mean of a function of the net, from its value at each net."""
        if values.dtype == bool:
            return estimate.rate(int(counts[values].sum()), self.n, truth)
        # Scaled and centred, no square can overflow or cancel out.
        scale, n = float(np.abs(values.astype(float)).max()) or 1.0, self.n
        centre = math.fsum(counts * (values / scale)) / n
        apart = values / scale - centre if np.ptp(values) else np.zeros(len(values))
        squares = math.fsum(counts * apart**2)
        stderr = math.sqrt(squares / (n * (n - 1))) * scale if n > 1 else math.nan
        is_rare = cautions.rests_on_few(Binned(apart, apart, counts), 0, squares, n)
        # What is excused in the net is excused here.
        is_rare &= not (self._saw_the_largest_stakes and self._rests_on_few("net"))
        is_unseen = not squares and len(values) > 1
        doubt = self._doubt_of_stakes or RARE * (is_rare or is_unseen or self._missed_a_jackpot)
        return judged(estimate.normal(centre * scale, stderr, n, truth), doubt)

    @property
    def _widening(self) -> float:
        """Roughly how much wider Student's t is than the normal, far out in its tail."""
        return 1 + 8 / self.n

    @cached_property
    def _departs_rarely(self) -> bool:
        """Say whether the expected net is all but constant, and what else it may be is modest.

        A flat bet that is hardly ever ruined is such a case. Padding then mends the interval.
        """
        total, squares, n = self._sums("expected")
        if n * squares == total**2:
            return any(self._settings[key] for key in ("bankroll", "stop_loss"))
        sizes = Binned.by_size(self.tally["expected_sizes"])
        modest = sizes.distances(total / n).max() <= 2 * abs(total / n)
        return bool(modest) and self._doubt("expected") == RARE

    @property
    def padding(self) -> float:
        """The error of the expected net that its own spread does not show."""
        mean = abs(self.tally["expected"]) * self.expected_unit / self.n
        unseen = _UNSEEN_SESSIONS * mean / self.n if self._departs_rarely else 0
        return float(unseen + _ROUNDING * self.tally["wagered"] / (100 * self.n))

    @property
    def least_error(self) -> float:
        """How far the expected net may be off, where a side bet's pay meets a rounded chance."""
        unplayed = 0 if self._settings["run_out"] else 2 * self.tally["outlay"]
        return float(
            self._side_pays / 2 / SCALE * (self.tally["wagered"] + unplayed) / 100 / self.n
        )

    @cached_property
    def expected(self) -> Estimate | None:
        if "expected" not in self.tally:
            return None
        total, _, n = sums = self._sums("expected")
        stderr = estimate.deviation(*sums) / math.sqrt(n) * self.expected_unit
        value = float(total * self.expected_unit / n)
        stderr = max(math.hypot(stderr, self.padding), self.least_error)
        mean = estimate.normal(value, stderr, n, self._truth)
        doubt = self._doubt("expected")
        return judged(mean, "" if doubt == RARE and self._departs_rarely else doubt)

    @property
    def doubt(self) -> str:
        """Say why the expected net is unreliable, if it is."""
        return doubt_of(self.expected) if self.expected else ""

    def cost_per_hour(self, mean_rolls: float | None) -> Estimate | None:
        """Estimate a ratio of two means, with its error by the delta method."""
        (rolls, rolls_squared, n), pace = self._sums("rolls"), self._settings.get("pace")
        if not self.expected or not rolls:
            return None
        total, squares, _ = self._sums("expected")
        ratio, pace = Fraction(total, rolls), pace or DEFAULT_PACE
        residuals = squares - 2 * ratio * self.tally["expected_by_rolls"] + ratio**2 * rolls_squared
        spread = math.sqrt(residuals / (n * (n - 1))) if n > 1 else math.nan
        stderr = max(math.hypot(spread * self.expected_unit, self.padding), self.least_error)
        stderr = stderr * pace * n / rolls
        truth = -self._truth * pace / mean_rolls if mean_rolls and self._truth is not None else None
        cost = estimate.normal(float(-ratio * self.expected_unit * pace), stderr, n, truth)
        return judged(cost, self.doubt)


def _paired_doubt(own: list[Estimate], differing: int, n: int) -> str:
    rare = 0 < differing < min(cautions.ENOUGH, n / cautions.RARE_SHARE)
    return next(filter(None, map(doubt_of, own)), RARE * rare)


def net_difference(a: Means, b: Means, pair: Tally, truth: float | None) -> Estimate:
    squares = a.tally["net_squared"] + b.tally["net_squared"] - 2 * pair["net"]
    mean = estimate.mean(a.tally["net"] - b.tally["net"], squares, a.n, truth, 100)
    return judged(mean, _paired_doubt([a.net, b.net], pair.get("net_differs", 0), a.n))


def expected_difference(a: Means, b: Means, pair: Tally, truth: float | None) -> Estimate | None:
    if not a.expected or not b.expected:
        return None
    total = a.chip * a.tally["expected"] - b.chip * b.tally["expected"]
    squares = sum(each.chip**2 * each.tally["expected_squared"] for each in (a, b))
    squares -= 2 * a.chip * b.chip * pair["expected"]
    mean = estimate.mean(total, squares, a.n, per=100 * SCALE)
    stderr = max(math.hypot(mean.stderr, a.padding, b.padding), a.least_error + b.least_error)
    doubt = _paired_doubt([a.expected, b.expected], pair["expected_differs"], a.n)
    return judged(estimate.normal(mean.value, stderr, a.n, truth), doubt)
