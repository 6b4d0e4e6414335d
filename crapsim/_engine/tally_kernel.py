"""Adds sessions to running sums and histograms, in calls that do not hold the GIL."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import NDArray

from crapsim._base.jit import helper, i64, kernel, u64
from crapsim._engine.simd.intrinsics import wide_product
from crapsim._run.tally import SIZE_BITS
from crapsim._strategy import statistics as s
from crapsim._table.limits import Stop

Words = NDArray[np.int64]

# A sum is four words, worth 2**96, 2**64, 2**32 and 1, so that none of them can overflow.
SUM_WORDS = 4
WINDOW = 2**16  # values from -WINDOW / 2 up are counted here, and the caller counts the rest
SUMMED, COUNTED, BINNED, BY_SIZE = map(
    s.rows_keeping, (s.Kept.MEAN, s.Kept.COUNT, s.Kept.VALUES, s.Kept.SIZES)
)
IS_MONEY = tuple(each.is_money for each in s.ALL_STATISTICS)  # which is binned in chips
PAIRED = (s.NET, s.EXPECTED)
# After the events, a pair counts the sessions in which each of PAIRED differs.
AHEAD, RUINED, REACHED_GOAL, UNLIKE = range(4)
LOWEST, HIGHEST, OUTSIDE = range(3)
_RUIN, _GOAL = int(Stop.RUIN), int(Stop.GOAL)


class Sums(NamedTuple):
    moments: Words  # for each of SUMMED, its sum and the sum of its squares
    cross: Words  # the sum of the expected net times the rolls
    ruined_net: Words  # the sum of the net of those who were ruined
    counts: Words  # for each of COUNTED, its sum and the sessions that have any
    stops: Words
    events: Words
    bins: NDArray[np.int32]  # a row for each of BINNED and BY_SIZE
    extent: Words  # of each row of bins


@helper
def _add_products(total: Words, left: Words, right: Words) -> None:
    a = b = c = d = 0
    for i in range(len(left)):
        high, low = wide_product(left[i], right[i])
        a, b = a + (high >> 32), b + (high & 0xFFFFFFFF)
        c, d = c + i64(low >> u64(32)), d + i64(low & u64(0xFFFFFFFF))
    total[0] += a
    total[1] += b
    total[2] += c
    total[3] += d


@helper
def size_bin(value: int) -> int:
    """Number a value by its sign and its leading bits, as `tally.size_bin` does."""
    size = abs(value)
    dropped = max(0, 64 - leading_zeros(size) - SIZE_BITS - 1)
    number = (dropped << SIZE_BITS) + (size >> dropped)
    return number if value >= 0 else -number


@helper
def _has(event: int, net: int, stop: int) -> bool:
    return net > 0 if event == AHEAD else stop == (_RUIN if event == RUINED else _GOAL)


@helper
def _count(sums: Sums, row: int, values: Words, chip: int, by_size: bool) -> None:
    bins, extent, per_chip = sums.bins[row], sums.extent[row], 1 / chip
    lowest, highest, outside = extent[LOWEST], extent[HIGHEST], 0
    for i in range(len(values)):
        # A value is a whole number of chips, so rounding is exact within the window.
        at = (
            size_bin(values[i]) + WINDOW // 2
            if by_size
            else i64(values[i] * per_chip + (WINDOW / 2 + 0.5))
        )
        if 0 < at < WINDOW:
            bins[u64(at)] += 1
            lowest, highest = min(lowest, at), max(highest, at)
        else:
            outside += 1
    extent[LOWEST], extent[HIGHEST], extent[OUTSIDE] = lowest, highest, outside


@kernel
def add_sessions(sums: Sums, totals: Words, chip: int) -> int:
    """Return how many values fell outside their windows."""
    for row, field in enumerate(SUMMED):
        values, high, low = totals[field], 0, 0
        for i in range(len(values)):
            high, low = high + (values[i] >> 32), low + (values[i] & 0xFFFFFFFF)
        sums.moments[row, 0, 2] += high
        sums.moments[row, 0, 3] += low
        _add_products(sums.moments[row, 1], values, values)
    _add_products(sums.cross, totals[s.EXPECTED], totals[s.ROLLS])
    for row, field in enumerate(COUNTED):
        values, total, sessions = totals[field], 0, 0
        for i in range(len(values)):
            total, sessions = total + values[i], sessions + (values[i] > 0)
        sums.counts[row, 0] += total
        sums.counts[row, 1] += sessions
    ahead = high = low = 0
    for i in range(totals.shape[1]):
        sums.stops[u64(totals[s.STOP, i])] += 1
        ahead += totals[s.NET, i] > 0
        net = totals[s.NET, i] * (totals[s.STOP, i] == _RUIN)
        high, low = high + (net >> 32), low + (net & 0xFFFFFFFF)
    sums.ruined_net[2] += high
    sums.ruined_net[3] += low
    sums.events[AHEAD] += ahead
    sums.events[RUINED], sums.events[REACHED_GOAL] = sums.stops[_RUIN], sums.stops[_GOAL]
    outside = 0
    for row, field in enumerate(BINNED):
        _count(sums, row, totals[field], chip if IS_MONEY[field] else 1, False)
        outside += sums.extent[row, OUTSIDE]
    for row, field in enumerate(BY_SIZE):
        _count(sums, len(BINNED) + row, totals[field], 1, True)
    return outside


@kernel
def add_pairs(products: Words, events: Words, earlier: Words, totals: Words) -> None:
    """Pair one strategy's sessions with those of each earlier strategy."""
    for other in range(len(earlier)):
        theirs = earlier[other]
        for row, field in enumerate(PAIRED):
            _add_products(products[other, row], theirs[field], totals[field])
        for event in range(3):
            both = 0
            for i in range(totals.shape[1]):
                ours = _has(event, totals[s.NET, i], totals[s.STOP, i])
                both += ours & _has(event, theirs[s.NET, i], theirs[s.STOP, i])
            events[other, event] += both
        for row, field in enumerate(PAIRED):
            unlike = 0
            for i in range(totals.shape[1]):
                unlike += totals[field, i] != theirs[field, i]
            events[other, UNLIKE + row] += unlike


@kernel
def find_unplayed(totals: Words, columns: Words) -> int:
    """Keep, at the front of `columns`, those whose sessions have no stop yet; count them."""
    count = 0
    for i in range(len(columns)):
        columns[count] = columns[i]
        count += totals[s.STOP, columns[i]] == 0
    return count
