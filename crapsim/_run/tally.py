"""Tallies: integers and histograms that add up the same in any grouping.

That is why threads, chunk sizes and interruptions cannot change a result.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_BINS = 2**15
SIZE_BITS = 6  # a histogram by size has 2**SIZE_BITS bins to each doubling

Words = NDArray[np.int64]  # an array of 64-bit whole numbers


@dataclass(frozen=True, eq=False)
class Histogram:
    """A histogram of whole numbers, in which bin `b` counts those with ``value >> shift == b``.

    `shift` is the least that leaves at most `MAX_BINS` bins in use. It depends only on the set of
    values, so histograms add up alike in any order.
    """

    bins: Words
    counts: Words
    shift: int = 0

    @staticmethod
    def of(values: Words) -> "Histogram":
        low = int(values.min())
        if int(values.max()) - low < MAX_BINS:
            return Histogram.of_dense(np.bincount(values - low), low)
        return _fitted(np.sort(values), np.ones(len(values), np.int64), 0)

    @staticmethod
    def of_dense(counts: NDArray[Any], first: int) -> "Histogram":
        """Make a histogram from an array that counts the values `first`, `first + 1` and so on."""
        bins = np.flatnonzero(counts)
        found = bins + first, counts[bins].astype(np.int64)
        return Histogram(*found) if len(bins) <= MAX_BINS else _fitted(*found, 0)

    def __add__(self, other: "Histogram") -> "Histogram":
        shift = max(self.shift, other.shift)
        bins = np.concatenate([part.bins >> shift - part.shift for part in (self, other)])
        order = np.argsort(bins, kind="stable")
        return _fitted(bins[order], np.concatenate([self.counts, other.counts])[order], shift)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Histogram) and self.to_data() == other.to_data()

    def to_data(self) -> dict[str, Any]:
        return {"shift": self.shift, "bins": self.bins.tolist(), "counts": self.counts.tolist()}

    @staticmethod
    def from_data(data: dict[str, Any]) -> "Histogram":
        bins, counts = np.array([data["bins"], data["counts"]], np.int64)
        return Histogram(bins, counts, int(data["shift"]))


def _fitted(bins: Words, counts: Words, shift: int) -> Histogram:
    """Make a histogram from sorted bins, merging repeats and widening bins to fit `MAX_BINS`."""
    while True:
        firsts = np.flatnonzero(np.concatenate([[True], bins[1:] != bins[:-1]]))
        bins, counts = bins[firsts], np.add.reduceat(counts, firsts)
        if len(bins) <= MAX_BINS:
            return Histogram(bins, counts, shift)
        bins, shift = bins >> 1, shift + 1


class NamedSums(dict[str, int]):
    """Sums by name, where the names are not known before play. A missing sum is zero."""

    def __add__(self, other: "NamedSums") -> "NamedSums":
        sums = ((name, self.get(name, 0) + other.get(name, 0)) for name in sorted({*self, *other}))
        return NamedSums((name, total) for name, total in sums if total)


Tally = dict[str, Any]  # each value an int, a `Histogram` or `NamedSums`


def from_data(value: Any) -> int | Histogram | NamedSums:
    if isinstance(value, int):
        return value
    if "bins" in value:
        return Histogram.from_data(value)
    return NamedSums((name, int(total)) for name, total in value.items())


def merge(left: Tally, right: Tally) -> Tally:
    """Add two dicts of totals by key. A key in only one is dropped, as its total is unknown."""
    if not left:
        return right
    return {name: value + right[name] for name, value in left.items() if name in right}


def size_bin(value: int) -> int:
    """Return a value's bin on a logarithmic scale, so that few bins cover values of any size."""
    dropped = max(0, abs(value).bit_length() - SIZE_BITS - 1)
    return ((dropped << SIZE_BITS) + (abs(value) >> dropped)) * (1 if value >= 0 else -1)


def sizes_of(bins: Words) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the lowest and the highest value in each of `size_bin`'s bins."""
    dropped = np.maximum((abs(bins) >> SIZE_BITS) - 1, 0)
    least = (abs(bins) - (dropped << SIZE_BITS)) * 2.0**dropped
    ends = np.sign(bins) * np.array([least, least + 2.0**dropped - 1])
    return ends.min(axis=0), ends.max(axis=0)


def _largest(values: Words) -> int:
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def exact_sum(values: Words) -> int:
    if _largest(values) * len(values) < 2**63:
        return int(values.sum())
    return sum(values.tolist())


def exact_dot(left: Words, right: Words) -> int:
    """Sum the products without overflow, splitting large values into halves."""
    large, small = _largest(left), _largest(right)
    if large * small * len(left) < 2**63:
        return int(np.dot(left, right))
    if large < small:
        return exact_dot(right, left)
    half = large.bit_length() // 2
    return (exact_dot(left >> half, right) << half) + exact_dot(left & (1 << half) - 1, right)


def moments(name: str, values: Words) -> Tally:
    """Tally the sum of the values and of their squares, for a mean and its standard error."""
    return {name: exact_sum(values), f"{name}_squared": exact_dot(values, values)}
