"""The exact distribution of a count, in fractions and under SciPy's names."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._base.checks import shown, whole
from crapsim._exact.fractions import Readable, readable

MAX_COUNT = 10_000

_FEW = 8  # any count here that has a largest value stays below this


class Unreduced(NamedTuple):
    """A fraction that is not reduced, which would take longer than all the rest."""

    numerator: int
    denominator: int


class _Chances(NamedTuple):
    """Of each count from 0 up."""

    pmf: NDArray[np.float64]
    cdf: NDArray[np.float64]
    sf: NDArray[np.float64]


def _numbers(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        if (array := np.asarray(values)).dtype.kind in "biufO" and values is not None:
            return array.astype(float)
    except (TypeError, ValueError):
        pass
    raise TypeError(f"{name} must be a number or an array of numbers, not {shown(values)}")


@dataclass(frozen=True)
class Distribution(Readable):
    """The exact distribution of a count.

    `at_least` and `exactly` give fractions, however small. `pmf`, `cdf`, `sf` and `ppf` take
    arrays and give floats, as in `scipy.stats`.

    Attributes
    ----------
    mean, variance : Fraction
    median : int
    """

    mean: Fraction
    variance: Fraction
    _tail: Callable[[int], Fraction] = field(repr=False, compare=False)
    # The same chances from 0 up, if they are quicker to find in turn.
    _tails: Callable[[], Iterator[Unreduced]] | None = field(
        default=None, repr=False, compare=False
    )

    def at_least(self, k: int) -> Fraction:
        """Return the chance of `k` or more, for `k` up to 10,000."""
        return readable(self._tail(whole("k", k, 0, MAX_COUNT)))

    def exactly(self, k: int) -> Fraction:
        """Return the chance of exactly `k`, for `k` up to 10,000."""
        return readable(self.at_least(k) - self._tail(int(k) + 1))

    @property
    def median(self) -> int:
        """The least count that half or more do not exceed."""
        above = 1
        while 2 * self._tail(above + 1) > 1:
            if (above := 2 * above) > MAX_COUNT:
                raise ValueError(f"the median is above {above // 2:,}, too large to work out")
        return bisect_left(range(above + 1), True, key=lambda k: 2 * self._tail(k + 1) <= 1)

    def _chances(self, last: float = math.inf, share: float = math.inf) -> _Chances:
        """Work out the counts up to `last`, or until they hold a share, or what is left is 0.0."""
        tails: Iterator[Unreduced | Fraction] = (
            self._tails() if self._tails else map(self._tail, count())
        )
        rows = []
        for k, (this, rest) in enumerate(pairwise(tails)):
            if k > MAX_COUNT:
                raise ValueError(f"that needs counts above {MAX_COUNT:,}, too large to work out")
            own = this.numerator * rest.denominator - rest.numerator * this.denominator
            cdf = (rest.denominator - rest.numerator) / rest.denominator
            sf = rest.numerator / rest.denominator
            rows.append((own / (this.denominator * rest.denominator), cdf, sf))
            if k >= last or cdf >= share or not sf:
                break
        return _Chances(*np.transpose(rows))

    def _at(self, name: str, k: ArrayLike, below: float, above: float) -> Any:
        counts = _numbers("k", k)
        chances = getattr(self._chances(counts[np.isfinite(counts)].max(initial=0)), name)
        places = np.floor(np.nan_to_num(counts).clip(-1, len(chances))).astype(int)
        found = np.array([below, *chances, above])[places + 1]
        if name == "pmf":
            found = found * (counts == np.floor(counts))
        return np.where(np.isnan(counts), math.nan, found)[()]

    def pmf(self, k: ArrayLike) -> Any:
        """Return the chance of exactly `k`."""
        return self._at("pmf", k, 0, 0)

    def cdf(self, k: ArrayLike) -> Any:
        """Return the chance of `k` or fewer."""
        return self._at("cdf", k, 0, 1)

    def sf(self, k: ArrayLike) -> Any:
        """Return the chance of more than `k`."""
        return self._at("sf", k, 1, 0)

    def ppf(self, q: ArrayLike) -> Any:
        """Return the least count whose `cdf` is at least `q`.

        At 0 it is one below the least count that can happen. At 1 it is the largest, or infinity.
        """
        shares = _numbers("q", q)
        inside = (shares > 0) & (shares < 1)
        found = np.searchsorted(self._chances(share=shares[inside].max(initial=0)).cdf, shares)
        least = next(k for k in count() if self._tail(k + 1) < 1)
        most = next((k for k in range(_FEW) if not self._tail(k + 1)), math.inf)
        return np.select([inside, shares == 0, shares == 1], [found, least - 1, most], math.nan)[()]
