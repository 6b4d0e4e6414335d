"""Estimates the means of money in sessions, and judges whether each interval can be trusted.

An interval is too narrow where rare outcomes decide the mean, as with a martingale or a jackpot.
The signs of that are read from the run's histograms.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import to_cents
from crapsim._results import estimate
from crapsim._results.cautions import ENOUGH, HEAVY, LONG, RARE
from crapsim._results.estimate import Estimate, doubt_of, judged, within
from crapsim._run.job import Record
from crapsim._run.tally import Histogram, Tally, sizes_of
from crapsim._strategy.statistics import Statistic
from crapsim._table.expected import SCALE
from crapsim._table.limits import DEFAULT_PACE

_RARE_SHARE = 12  # an outcome is rare if it comes in fewer than one session in this many
_LARGEST_TAIL = 100  # sessions, from which a tail index is estimated
_TOO_FAR_APART = 4.0  # standard errors between the two estimates of the mean net
_ROUNDING = 16 / SCALE  # of the money wagered: chances are rounded to a multiple of 1 / SCALE
_NEAR_THE_MAXIMUM = 10  # sessions, for the largest stakes to count as seen
_NEARLY_HEAVY = 2.5  # a tail index
_UNSEEN_SESSIONS = 1.5  # doubled for 95%, this is the "rule of three"


class _Binned(NamedTuple):
    """A histogram of sessions, as the two ends and the count of each bin, in rising order."""

    lows: NDArray[Any]
    highs: NDArray[Any]
    counts: NDArray[np.int64]

    @staticmethod
    def by_size(histogram: Histogram) -> "_Binned":
        """Read a histogram whose bins widen with the size of the value."""
        return _Binned(*sizes_of(histogram.bins), histogram.counts)

    @staticmethod
    def by_value(histogram: Histogram, unit: int) -> "_Binned":
        """Read a histogram of equal bins, whose values are counted in `unit`s."""
        lows = histogram.bins * float(unit << histogram.shift)
        return _Binned(lows, lows + unit * (2.0**histogram.shift - 1), histogram.counts)

    def distances(self, mean: float) -> NDArray[np.float64]:
        """Return the least distance of each bin from the mean."""
        return np.asarray(np.maximum(np.maximum(self.lows - mean, mean - self.highs), 0))


def _has_heavy_tail(sizes: _Binned, index: float = 2) -> bool:
    """Say whether Hill's estimate of a sample's tail index is below `index`.

    Below 2, the distribution has no finite variance.
    """
    positive = sizes.lows > 0
    logs, counts = np.log(sizes.lows[positive])[::-1], sizes.counts[positive][::-1]
    n = int(counts.sum())
    # Two lengths of tail, since stakes that jump by a large factor leave a short one flat.
    for k in {min(size, _LARGEST_TAIL) for size in (math.isqrt(n), n // 10)} - {0, 1}:
        largest = logs[np.searchsorted(np.cumsum(counts), np.arange(1, k + 2))]
        if largest[:-1].mean() - largest[-1] > 1 / index:
            return True
    return False


def _rests_on_few(values: _Binned, total: int, squares: float, n: int) -> bool:
    """Say whether nearly all of a sample's variance comes from a few rare sessions.

    Their effective number is (sum of d^2)^2 / (sum of d^4), for distances d from the mean.
    """
    spread = (n * squares - total**2) / n
    if not spread:
        return False
    shares = values.distances(total / n) ** 2 / spread
    return bool(values.counts @ shares**2 > 1 / min(ENOUGH, n / _RARE_SHARE))


class Means:
    """The estimates of a run's means of money. `truth` is the exact mean net, if it is known."""

    def __init__(self, record: Record, truth: float | None) -> None:
        self.tally, self.n, self._settings = record.tally, record.n, record.settings
        self._truth, self._side_pays = truth, sum(record.side_pays)
        self.chip = to_cents("chip", record.settings["rules"].get("chip", 1))
        self.expected_unit = Fraction(self.chip, 100 * SCALE)  # in dollars

    def _sums(self, name: str) -> tuple[int, int, int]:
        """Return a statistic's sum, its sum of squares, and the number of sessions."""
        return self.tally[name], self.tally[f"{name}_squared"], self.n

    @cached_property
    def _saw_the_largest_stakes(self) -> bool:
        """Whether a rising stake reached the table maximum, and neared it in enough sessions."""
        most = self._settings["rules"].get("table_max")
        if not (most and self.tally["clipped"] and "wagered_sizes" in self.tally):
            return False
        wagered = _Binned.by_size(self.tally["wagered_sizes"])
        reached = np.cumsum(wagered.counts)
        median = wagered.highs[np.searchsorted(reached, reached[-1] / 2)]
        return bool(wagered.counts[wagered.lows >= median + 100 * most].sum() >= _NEAR_THE_MAXIMUM)

    @cached_property
    def _doubt_of_stakes(self) -> str:
        """The reason to distrust all means of money, if the sums wagered vary wildly, or ""."""
        if "wagered_sizes" in self.tally:
            stakes = _Binned.by_size(self.tally["wagered_sizes"])
        else:  # an old release stored this run
            stakes = _Binned.by_value(self.tally["outlay_histogram"], self.chip)
        if self._saw_the_largest_stakes or not _has_heavy_tail(stakes):
            return ""
        rolls = _Binned.by_value(self.tally["rolls_histogram"], 1)
        return LONG if _has_heavy_tail(rolls, _NEARLY_HEAVY) else HEAVY

    def _statistic_rests_on_few(self, name: str) -> bool:
        if f"{name}_histogram" in self.tally:
            values = _Binned.by_value(self.tally[f"{name}_histogram"], self.chip)
        elif f"{name}_sizes" in self.tally:
            values = _Binned.by_size(self.tally[f"{name}_sizes"])
        else:
            return False
        return _rests_on_few(values, *self._sums(name))

    def _doubt(self, name: str) -> str:
        """Say why the mean of a statistic is unreliable, or return empty text."""
        if self._saw_the_largest_stakes:
            return ""
        return self._doubt_of_stakes or RARE * self._statistic_rests_on_few(name)

    def of(self, statistic: Statistic) -> Estimate | None:
        """Estimate the mean of a statistic that is never negative, if it was recorded."""
        if (name := statistic.name) not in self.tally:
            return None
        if not statistic.is_money:
            return within(estimate.mean(*self._sums(name)), 0, math.inf)
        most = (name == "outlay" and self._settings["bankroll"]) or math.inf
        mean = estimate.mean(*self._sums(name), per=100)
        return judged(within(mean, 0, most), self._doubt(name))

    @cached_property
    def _missed_a_jackpot(self) -> bool:
        """Whether the mean net is far from the expected net, as when no session hit a jackpot."""
        if not (other := self.expected):
            return False
        mean = estimate.mean(*self._sums("net"), per=100)
        widening = 1 + 8 / self.n  # roughly, of Student's t over the normal, far out in the tail
        reach = math.hypot(*(each.stderr * widening for each in (mean, other)))
        return abs(mean.value - other.value) > _TOO_FAR_APART * reach

    @cached_property
    def net(self) -> Estimate:
        mean = estimate.mean(*self._sums("net"), self._truth, 100)
        if (bankroll := self._settings["bankroll"]) and mean.value >= -bankroll:
            mean = within(mean, -bankroll)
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
        is_rare = _rests_on_few(_Binned(apart, apart, counts), 0, squares, n)
        # Rare outcomes cast no doubt on the net once its largest stakes are seen, so nor here.
        is_rare &= not (self._saw_the_largest_stakes and self._statistic_rests_on_few("net"))
        is_unseen = not squares and len(values) > 1
        doubt = self._doubt_of_stakes or RARE * (is_rare or is_unseen or self._missed_a_jackpot)
        return judged(estimate.normal(centre * scale, stderr, n, truth), doubt)

    def of_each(self, values: NDArray[Any]) -> Estimate:
        """Estimate the mean of a measure, from its value in each session."""
        return self.of_values(*np.unique(values, return_counts=True), None)

    @cached_property
    def _departs_rarely(self) -> bool:
        """Whether nearly all sessions have the same expected net, and the rest are not far from it.

        A flat bet that is hardly ever ruined is such a case. The mean's interval is then widened by
        `padding`, in place of being called unreliable.
        """
        total, squares, n = self._sums("expected")
        if n * squares == total**2:
            return any(self._settings[key] for key in ("bankroll", "stop_loss"))
        sizes = _Binned.by_size(self.tally["expected_sizes"])
        modest = sizes.distances(total / n).max() <= 2 * abs(total / n)
        return bool(modest) and self._doubt("expected") == RARE

    @property
    def padding(self) -> float:
        """Dollars of extra uncertainty in the expected net, which the sample's variance misses.

        It allows for rounded chances, and for rare sessions that the run has not seen.
        """
        mean = abs(self.tally["expected"]) * self.expected_unit / self.n
        unseen = _UNSEEN_SESSIONS * mean / self.n if self._departs_rarely else 0
        return float(unseen + _ROUNDING * self.tally["wagered"] / (100 * self.n))

    @property
    def least_error(self) -> float:
        """A floor on the expected net's standard error, for the rounding of side bets' chances.

        A side bet's large payouts magnify that rounding.
        """
        unplayed = 0 if self._settings["run_out"] else 2 * self.tally["outlay"]
        cents = self._side_pays / 2 / SCALE * (self.tally["wagered"] + unplayed)
        return float(cents / 100 / self.n)

    @cached_property
    def expected(self) -> Estimate | None:
        """The estimate of the expected net, or None if a stored run did not record it."""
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
        """Why the expected net is unreliable, or empty text if it is not."""
        return doubt_of(self.expected) if self.expected else ""

    def cost_per_hour(self, mean_rolls: float | None) -> Estimate | None:
        """Estimate the expected loss over the hours played, with its error by the delta method.

        `mean_rolls` is the exact mean number of rolls, if it is known.
        """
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
    """Say why a difference is unreliable: one of its sides is, or too few sessions differ."""
    rare = 0 < differing < min(ENOUGH, n / _RARE_SHARE)
    return next(filter(None, map(doubt_of, own)), RARE * rare)


def net_difference(a: Means, b: Means, pair: Tally, truth: float | None) -> Estimate:
    """Estimate the mean of `a`'s net less `b`'s. `pair` has the sums of their products."""
    squares = a.tally["net_squared"] + b.tally["net_squared"] - 2 * pair["net"]
    mean = estimate.mean(a.tally["net"] - b.tally["net"], squares, a.n, truth, 100)
    return judged(mean, _paired_doubt([a.net, b.net], pair.get("net_differs", 0), a.n))


def expected_difference(a: Means, b: Means, pair: Tally, truth: float | None) -> Estimate | None:
    """Estimate the mean of `a`'s expected net less `b`'s, if both runs recorded theirs."""
    if not a.expected or not b.expected:
        return None
    total = a.chip * a.tally["expected"] - b.chip * b.tally["expected"]
    squares = sum(each.chip**2 * each.tally["expected_squared"] for each in (a, b))
    squares -= 2 * a.chip * b.chip * pair["expected"]
    mean = estimate.mean(total, squares, a.n, per=100 * SCALE)
    stderr = max(math.hypot(mean.stderr, a.padding, b.padding), a.least_error + b.least_error)
    doubt = _paired_doubt([a.expected, b.expected], pair["expected_differs"], a.n)
    return judged(estimate.normal(mean.value, stderr, a.n, truth), doubt)


class Spread(NamedTuple):
    """How much the difference of two strategies in some measure varies between sessions."""

    deviation: float
    differing: int  # the sessions in which the two differ at all


def spread_of(a: NDArray[Any], b: NDArray[Any], n: int) -> Spread | None:
    """Measure a difference's spread on the first sessions of `n`, or return None if it is unsure.

    It is unsure if more sessions were played, and the spread in these comes from a few rare ones.
    """
    gaps = np.subtract(a, b, dtype=float)
    scale, differing = float(np.abs(gaps).max()) or 1.0, int(np.count_nonzero(gaps))
    squares = (gaps / scale - (gaps / scale).mean()) ** 2
    if len(gaps) < n and (not differing or ENOUGH * (squares**2).sum() > squares.sum() ** 2):
        return None
    return Spread(scale * math.sqrt(squares.sum() / (len(gaps) - 1)), differing) if n > 1 else None


def measure_difference(a: Estimate, b: Estimate, spread: Spread, n: int) -> Estimate:
    """Estimate the mean of a measure for one strategy less another, session by session."""
    truth = None if a.exact is None or b.exact is None else a.exact - b.exact
    gap = estimate.normal(a.value - b.value, spread.deviation / math.sqrt(n), n, truth)
    return judged(gap, _paired_doubt([a, b], spread.differing, n))
