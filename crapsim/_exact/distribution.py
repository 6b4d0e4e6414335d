"""The exact distribution of a count, and a way to print the very long fractions that it gives."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from decimal import Context, Decimal
from fractions import Fraction
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._base.checks import shown, whole

Number = TypeVar("Number", Fraction, float, Fraction | float)

_LONG = 10**24  # a fraction with a larger denominator prints as a decimal
_MAX_COUNT = 10_000
_FEW = 8  # every count here that has a largest value stays below this


class LongFraction(Fraction):
    """An exact fraction that prints as a decimal, since it has too many digits to read."""

    __slots__ = ()

    def __str__(self) -> str:
        return format(Context(prec=15).divide(Decimal(self.numerator), self.denominator), "g")

    def __format__(self, spec: str, /) -> str:
        # Newer Pythons format a fraction without asking `__str__`.
        return super().__format__(spec) if spec else str(self)

    def __repr__(self) -> str:
        return f"<Fraction near {self}>"


def readable(value: Number) -> Number:
    """Return a number with the same value, which prints as a decimal if it is a long fraction."""
    is_long = isinstance(value, Fraction) and value.denominator > _LONG
    return cast(Number, LongFraction(value)) if is_long else value


class Readable:
    """A base for frozen dataclasses, whose long fractions then print as decimals."""

    def __post_init__(self: Any) -> None:
        for each in fields(self):
            object.__setattr__(self, each.name, readable(getattr(self, each.name)))


class Unreduced(NamedTuple):
    """A fraction that is not put in lowest terms, since that would take most of the time."""

    numerator: int
    denominator: int


# Each of these three takes the chance of k or more, and the chance of more than k.
def _pmf(this: Unreduced | Fraction, rest: Unreduced | Fraction) -> float:
    own = this.numerator * rest.denominator - rest.numerator * this.denominator
    return own / (this.denominator * rest.denominator)


def _cdf(_: object, rest: Unreduced | Fraction) -> float:
    return (rest.denominator - rest.numerator) / rest.denominator


def _sf(_: object, rest: Unreduced | Fraction) -> float:
    return rest.numerator / rest.denominator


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
    # Gives the chance of k or more.
    _tail: Callable[[int], Fraction] = field(repr=False, compare=False)
    # Yields `_tail` of 0, 1, 2 and so on, where that is quicker than asking for each.
    _tails: Callable[[], Iterator[Unreduced]] | None = field(
        default=None, repr=False, compare=False
    )

    def at_least(self, k: int) -> Fraction:
        """Return the chance of `k` or more, for `k` up to 10,000."""
        return readable(self._tail(whole("k", k, 0, _MAX_COUNT)))

    def exactly(self, k: int) -> Fraction:
        """Return the chance of exactly `k`, for `k` up to 10,000."""
        return readable(self.at_least(k) - self._tail(int(k) + 1))

    @property
    def median(self) -> int:
        """The least count `k` for which the chance of `k` or fewer is at least a half."""
        above = 1
        while 2 * self._tail(above + 1) > 1:
            if (above := 2 * above) > _MAX_COUNT:
                raise ValueError(f"the median is above {above // 2:,}, too large to work out")
        return bisect_left(range(above + 1), True, key=lambda k: 2 * self._tail(k + 1) <= 1)

    def _chances(self, of: Callable[..., float], last: float, share: float = 1) -> list[float]:
        """List the `_pmf`, `_cdf` or `_sf` of the counts 0, 1, 2 and so on, up to `last`.

        The list ends early once `_cdf` reaches `share`, or once the other two have fallen to zero.
        """
        tails: Iterator[Unreduced | Fraction]
        tails = self._tails() if self._tails else map(self._tail, count())
        chances = []
        for k, (this, rest) in enumerate(pairwise(tails)):
            if k > _MAX_COUNT:
                raise ValueError(f"that needs counts above {_MAX_COUNT:,}, too large to work out")
            chances.append(of(this, rest))
            if k >= last or (chances[-1] >= share if of is _cdf else not _sf(this, rest)):
                break
        return chances

    def _at(self, of: Callable[..., float], k: ArrayLike, below: float, above: float) -> Any:
        """Return the `_pmf`, `_cdf` or `_sf` at each `k`. It is `below` or `above` off the ends."""
        counts = _numbers("k", k)
        chances = self._chances(of, counts[np.isfinite(counts)].max(initial=0))
        places = np.floor(np.nan_to_num(counts).clip(-1, len(chances))).astype(int)
        found = np.array([below, *chances, above])[places + 1]
        if of is _pmf:
            found = found * (counts == np.floor(counts))
        return np.where(np.isnan(counts), math.nan, found)[()]

    def pmf(self, k: ArrayLike) -> Any:
        """Return the chance of exactly `k`."""
        return self._at(_pmf, k, 0, 0)

    def cdf(self, k: ArrayLike) -> Any:
        """Return the chance of `k` or fewer."""
        return self._at(_cdf, k, 0, 1)

    def sf(self, k: ArrayLike) -> Any:
        """Return the chance of more than `k`."""
        return self._at(_sf, k, 1, 0)

    def ppf(self, q: ArrayLike) -> Any:
        """Return the least count whose `cdf` is at least `q`.

        For a `q` of 0 that is one below the least count that can happen. For 1 it is the largest
        count, or infinity.
        """
        shares = _numbers("q", q)
        inside = (shares > 0) & (shares < 1)
        found = np.searchsorted(
            self._chances(_cdf, math.inf, shares[inside].max(initial=0)), shares
        )
        least = next(k for k in count() if self._tail(k + 1) < 1)
        most = next((k for k in range(_FEW) if not self._tail(k + 1)), math.inf)
        return np.select([inside, shares == 0, shares == 1], [found, least - 1, most], math.nan)[()]
