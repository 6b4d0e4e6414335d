"""Even bins for a distribution that lies on a lattice."""

import math
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COMMON = 20
_MOSTLY = 0.6


def shares_in(
    edges: NDArray[Any], values: NDArray[Any], weights: NDArray[Any]
) -> NDArray[np.float64]:
    """Return the share below the edges, that in each bin, and that above."""
    bins = np.searchsorted(edges - 0.005, values)  # half a cent, against rounding
    shares: NDArray[np.float64] = np.bincount(bins, weights, len(edges) + 1) / weights.sum()
    return shares


def lattice(values: NDArray[Any], weights: NDArray[Any]) -> int:
    """Find the widest step, in cents, that most values lie on; breakage moves the rest."""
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


def rebin(
    values: NDArray[Any], weights: NDArray[Any], most: int, tail: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], float, float]:
    """Bin dollars, leaving off `tail` at each end; return edges, shares, and the two tails.

    The width is a round multiple of the lattice's step, or bars would alternate in height.
    """
    cents = np.round(values * 100).astype(np.int64)
    reached = np.cumsum(weights) / weights.sum()
    low, high = (int(cents[np.searchsorted(reached, share)]) for share in (tail, 1 - tail))
    step = lattice(values, weights)
    widths = (step * digit * 10**power for power in count() for digit in (1, 2, 5))
    width = next(width for width in widths if high - low < width * most)
    edges = np.arange(math.floor(low / width), high // width + 2) * width / 100
    below, *shares, above = shares_in(edges, values, weights).tolist()
    return edges, np.array(shares), below, above
