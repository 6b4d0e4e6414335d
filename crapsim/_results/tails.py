"""Signs that the interval of a mean is too narrow, because rare outcomes decide the mean."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._run.tally import Histogram, sizes_of

HEAVY = "a few sessions stake far more than the rest, and larger stakes have yet to be seen"
LONG = "a few sessions last far longer than the rest, and this run has seen too few of them"
DRIFTS = "its cost was still changing from one shooter to the next"
RARE = "it depends on rare outcomes, of which this run has seen too few"
ENOUGH = 30  # sessions that must share in the spread, for the spread to be known
RARE_SHARE = 12  # an outcome is rare if it comes in fewer than one session in this many
_LARGEST_TAIL = 100


class Binned(NamedTuple):
    """How many sessions have a value in each range. The ranges are in order."""

    lows: NDArray[Any]
    highs: NDArray[Any]
    counts: NDArray[np.int64]

    @staticmethod
    def by_size(histogram: Histogram) -> "Binned":
        return Binned(*sizes_of(histogram.bins), histogram.counts)

    @staticmethod
    def by_value(histogram: Histogram, unit: int) -> "Binned":
        lows = histogram.bins * float(unit << histogram.shift)
        return Binned(lows, lows + unit * (2.0**histogram.shift - 1), histogram.counts)

    def distances(self, mean: float) -> NDArray[np.float64]:
        """Return how far from the mean each range is, at least."""
        return np.asarray(np.maximum(np.maximum(self.lows - mean, mean - self.highs), 0))


def has_heavy_tail(sizes: Binned, index: float = 2) -> bool:
    """Say whether Hill's estimate of the tail index is lower. Below 2 there is no variance."""
    positive = sizes.lows > 0
    logs, counts = np.log(sizes.lows[positive])[::-1], sizes.counts[positive][::-1]
    n = int(counts.sum())
    # Two lengths of tail, since stakes that jump by a large factor leave a short one flat.
    for k in {min(size, _LARGEST_TAIL) for size in (math.isqrt(n), n // 10)} - {0, 1}:
        largest = logs[np.searchsorted(np.cumsum(counts), np.arange(1, k + 2))]
        if largest[:-1].mean() - largest[-1] > 1 / index:
            return True
    return False


def far_above_median(sizes: Binned, distance: float) -> int:
    """Count the sessions that are at least so far above the median."""
    reached = np.cumsum(sizes.counts)
    median = sizes.highs[np.searchsorted(reached, reached[-1] / 2)]
    return int(sizes.counts[sizes.lows >= median + distance].sum())


def rests_on_few(values: Binned, total: int, squares: float, n: int) -> bool:
    """Say whether nearly all of a sample's variance comes from a few rare sessions.

    Their effective number is (sum of d^2)^2 / (sum of d^4), for distances d from the mean.
    """
    spread = (n * squares - total**2) / n
    if not spread:
        return False
    shares = values.distances(total / n) ** 2 / spread
    return bool(values.counts @ shares**2 > 1 / min(ENOUGH, n / RARE_SHARE))
