"""Chooses even bins for a histogram of nets, most of which are multiples of some step."""

import math
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COMMON = 20  # the commonest values, from which a step is guessed
_MOSTLY = 0.6  # the share that must lie on that step
_LONGER_TAILS = (0.01, 0.025, 0.05)
_NARROW = 0.1  # of the distance from breaking even
_SPIKE = 0.005  # a value that has this share, such as ruin, is never left off


def shares_in(
    edges: NDArray[Any], values: NDArray[Any], weights: NDArray[Any]
) -> NDArray[np.float64]:
    """Return the share of the weight below the first edge, in each bin, and above the last."""
    bins = np.searchsorted(edges - 0.005, values)  # half a cent, against rounding
    shares: NDArray[np.float64] = np.bincount(bins, weights, len(edges) + 1) / weights.sum()
    return shares


def lattice(values: NDArray[Any], weights: NDArray[Any]) -> int:
    """Find the widest step, in cents, that most values are multiples of.

    It need not fit them all, since pays that are rounded down move some values off it.
    """
    cents = np.round(values * 100).astype(np.int64)
    finest = int(np.gcd.reduce(cents)) or 100
    if len(cents) == 1:
        return math.gcd(finest, 100)
    if len(cents) <= _COMMON:
        return finest
    order = np.argsort(-weights, kind="stable")
    common, rest = cents[order[:_COMMON]], order[2:]  # without the spikes of ruin and goal
    steps = np.unique(np.gcd.outer(common, common))
    for step in steps[steps > 0][::-1]:
        if np.average(cents[rest] % step == 0, weights=weights[rest]) > _MOSTLY:
            return int(step)
    return finest


def _ends(cents: NDArray[np.int64], shares: NDArray[Any], tail: float) -> tuple[int, int]:
    """Choose the lowest and highest values that a histogram shows.

    It leaves off a share `tail` at each end, and more where a long tail would squeeze the rest.
    """
    reached = np.cumsum(shares)
    low, high = np.searchsorted(reached, [tail, 1 - tail]).tolist()
    for longer in _LONGER_TAILS:
        start, end = np.searchsorted(reached, [longer, 1 - longer]).tolist()
        body = cents[end] - cents[start]
        if 0 < body < cents[high] - cents[end] and shares[end + 1 : high + 1].max() < _SPIKE:
            high = end
        if 0 < body < cents[start] - cents[low] and shares[low:start].max() < _SPIKE:
            low = start
    # Where nearly all end alike, as when nearly all are ruined, it is the others that need room.
    others = np.delete(np.arange(len(cents)), np.s_[low : high + 1])
    if len(others) and cents[high] - cents[low] < _NARROW * abs(cents[high]):
        reached = np.cumsum(shares[others]) / shares[others].sum()
        start, end = others[np.searchsorted(reached, [_LONGER_TAILS[-1], 1 - _LONGER_TAILS[-1]])]
        low, high = min(low, start), max(high, end)
    return int(cents[low]), int(cents[high])


def rebin(
    values: NDArray[Any], weights: NDArray[Any], most: int, tail: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], float, float]:
    """Put dollars into about `most` bins, leaving off a share `tail` at each end.

    It returns the edges, each bin's share, and the shares below and above them. The width is a
    round multiple of the step between values, or the bars would alternate in height.
    """
    cents = np.round(values * 100).astype(np.int64)
    low, high = _ends(cents, weights / weights.sum(), tail)
    step = lattice(values, weights)
    widths = (step * digit * 10**power for power in count() for digit in (1, 2, 5))
    width = next(width for width in widths if high - low < width * most)
    edges = np.arange(math.floor(low / width), high // width + 2) * width / 100
    below, *shares, above = shares_in(edges, values, weights).tolist()
    return edges, np.array(shares), below, above
