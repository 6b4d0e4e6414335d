"""An estimate with its uncertainty, and the ways of making one from a run's sums and counts."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crapsim._base.checks import between
from crapsim._base.intervals import normal_z, wilson

Exact = Fraction | float | None
# Written for None in the type of a figure that is rarely missing, so that users' type checkers do
# not ask for a test at each use.
MaybeNone = Any
Bounds = tuple[float, float]
Shares = Sequence[float] | NDArray[Any]
_Method = Callable[[Any, Any], Any]

_FEW = 1000  # up to this many trials, Student's t differs enough from the normal to matter


def finite(value: float | Fraction | None) -> float | None:
    """Return a number as a float, or None if it is infinite or NaN, which JSON cannot hold."""
    return float(value) if value is not None and math.isfinite(value) else None


def _on_values(operation: Callable[[Any, Any], Any]) -> tuple[_Method, _Method]:
    """Make an operator's two methods, such as `__add__` and `__radd__`, which act on `value`."""

    def forward(self: Any, other: Any) -> Any:
        return operation(self.value, other)

    def reflected(self: Any, other: Any) -> Any:
        return operation(other, self.value)

    return forward, reflected


class _StandsForItsValue:
    """A base for objects that act as their `value` in arithmetic, comparisons and NumPy."""

    value: Any

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.value, dtype or float)

    def __neg__(self) -> Any:
        return -self.value

    def __abs__(self) -> Any:
        return abs(self.value)

    __add__, __radd__ = _on_values(operator.add)
    __sub__, __rsub__ = _on_values(operator.sub)
    __mul__, __rmul__ = _on_values(operator.mul)
    __truediv__, __rtruediv__ = _on_values(operator.truediv)
    __floordiv__, __rfloordiv__ = _on_values(operator.floordiv)
    __pow__, __rpow__ = _on_values(operator.pow)
    __lt__, __gt__ = _on_values(operator.lt)
    __le__, __ge__ = _on_values(operator.le)


@dataclass(frozen=True, eq=False)
class Estimate(_StandsForItsValue):
    """A simulated number and how well it is known.

    Attributes
    ----------
    value, stderr : float
        The estimate and its standard error; NaN where there are too few trials to say.
    low, high : float
        The 95% interval.
    exact : Fraction, float or None
        The true value, where it is known.
    z : float or None
        The distance from `exact`, in standard errors.
    reliable : bool
        False where rare, large outcomes make the interval too narrow. It is judged for
        the means of money in sessions. The intervals of rates allow for rare events.

    Notes
    -----
    In arithmetic, comparisons and NumPy's functions an estimate stands for its `value`, and
    the answer is a plain number.
    """

    value: float
    stderr: float
    exact: Fraction | float | MaybeNone
    _bounds: Callable[[float], Bounds] = field(repr=False)
    _exact_stderr: float = field(default=0.0, repr=False)  # for a sample with no spread
    _doubt: str | None = field(default=None, repr=False)  # why unreliable; None if not judged
    _range: Bounds = field(default=(-math.inf, math.inf), repr=False)  # of possible values

    @property
    def reliable(self) -> bool:
        return not self._doubt

    def interval(self, level: float = 0.95) -> Bounds:
        """Return the confidence interval at a level between 0 and 1."""
        low, high = self._bounds(between("level", level, 1e-9, 1))
        return max(low, float(self._range[0])), min(high, float(self._range[1]))

    @property
    def low(self) -> float:
        return self.interval()[0]

    @property
    def high(self) -> float:
        return self.interval()[1]

    @property
    def z(self) -> float | MaybeNone:
        if self.exact is None:
            return None
        gap, scale = self.value - float(self.exact), self.stderr or self._exact_stderr
        return gap / scale if scale else 0.0 if abs(gap) < 1e-6 else math.nan

    def to_dict(self) -> dict[str, Any]:
        """Return `value`, `stderr`, `low` and `high`; `exact`, `z` and `reliable` if known."""
        names = ["value", "stderr", "low", "high"] + ["exact", "z"] * (self.exact is not None)
        judged = {} if self._doubt is None else {"reliable": self.reliable}
        return {name: finite(getattr(self, name)) for name in names} | judged

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Estimate):
            return self.to_dict() == other.to_dict()
        return self.value == other

    def __hash__(self) -> int:
        return hash(finite(self.value))

    def __str__(self) -> str:
        text = f"{self.value:.{decimals(self.stderr)}f} +/- {self.stderr:.2g}"
        return text + " (unreliable)" * (not self.reliable)

    def __round__(self, digits: int | None = None) -> float:
        return round(self.value, digits)


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or np.ndim(np.array(value, object)) > 0


def for_each(function: Callable[[Any], object], values: object) -> NDArray[np.object_]:
    """Apply a function to each item of an array or nested list, keeping the shape."""
    given = np.array(values, object)
    return np.fromiter(map(function, given.flat), object, given.size).reshape(given.shape)


class Estimates(_StandsForItsValue):
    """An array of estimates. Indexing gives each `Estimate`, and NumPy takes their values.

    Attributes
    ----------
    value, stderr, low, high : ndarray
    shape : tuple of int
    """

    def __init__(self, each: NDArray[np.object_]) -> None:
        self._each, self.shape = each, each.shape
        self.value, self.stderr, self.low, self.high = (
            for_each(operator.attrgetter(name), each).astype(float)
            for name in ("value", "stderr", "low", "high")
        )

    def __len__(self) -> int:
        return len(self._each)

    def __getitem__(self, index: Any) -> Any:
        return Estimates(found) if isinstance(found := self._each[index], np.ndarray) else found

    def __eq__(self, other: object) -> Any:
        return self.value == other

    def __ne__(self, other: object) -> Any:
        return self.value != other

    def __repr__(self) -> str:
        return np.array2string(self._each, separator=", ", formatter={"all": str})


def within(estimate: Estimate, low: float = -math.inf, high: float = math.inf) -> Estimate:
    """Return an estimate whose interval is kept between the lowest and highest possible values."""
    return replace(estimate, _range=(low, high))


def judged(estimate: Estimate, doubt: str) -> Estimate:
    """Mark an estimate as unreliable for the reason `doubt`, or as reliable if that is empty."""
    return replace(estimate, _doubt=doubt)


def doubt_of(estimate: Estimate) -> str:
    """Return the reason why an estimate is unreliable, or empty text if it is not."""
    return estimate._doubt or ""


def normal(value: float, stderr: float, n: int, exact: Exact = None) -> Estimate:
    """Make an estimate with a symmetric interval, from its standard error over `n` trials."""
    return Estimate(value, stderr, exact, partial(_symmetric, value, stderr, n))


def decimals(stderr: float, least: int = 2) -> int:
    """Return the number of decimal places that shows two digits of a standard error."""
    return min(12, max(least, 1 - math.floor(math.log10(stderr)))) if stderr > 0 else least


def _symmetric(centre: float, stderr: float, trials: int | None, level: float) -> Bounds:
    """Return an interval about a centre: Student's t for few trials, and else the normal."""
    if math.isnan(stderr):
        return -math.inf, math.inf
    if trials and trials <= _FEW:
        from scipy.special import stdtrit

        reach = -float(stdtrit(trials - 1, (1 - level) / 2)) * stderr
    else:
        reach = normal_z(level) * stderr
    return centre - reach, centre + reach


def rate(hits: int, n: int, exact: Exact = None) -> Estimate:
    """Estimate a chance from `hits` in `n` trials, with Wilson's interval."""
    if not n:
        return Estimate(math.nan, math.nan, exact, partial(_symmetric, 0, math.nan, None))
    top, bottom = exact.as_integer_ratio() if isinstance(exact, Fraction) else (exact or 0, 1)
    # A product of long fractions would take seconds to reduce to its lowest terms.
    spread = math.sqrt(max(0.0, top * (bottom - top) / bottom**2) / n)
    stderr = math.sqrt(hits * (n - hits) / n**3)
    return Estimate(hits / n, stderr, exact, partial(wilson, hits, n), spread)


def deviation(total: int, squares: int, n: int) -> float:
    """Return a sample's standard deviation, from its sum and sum of squares as exact integers."""
    return math.sqrt((n * squares - total**2) / (n * (n - 1))) if n > 1 else math.nan


def mean(total: int, squares: int, n: int, exact: Exact = None, per: int = 1) -> Estimate:
    """Estimate a mean from a sum and a sum of squares. `per` is 100 to turn cents into dollars."""
    if not n:
        return normal(math.nan, math.nan, n, exact)
    return normal(total / (n * per), deviation(total, squares, n) / math.sqrt(n) / per, n, exact)


def mean_of_known_spread(total: int, n: int, exact: Fraction, variance: Fraction) -> Estimate:
    """Estimate a mean from a sum and the exact variance, for kernels that sum no squares."""
    value, stderr = (total / n, math.sqrt(variance / n)) if n else (math.nan, math.nan)
    return Estimate(value, stderr, exact, partial(_symmetric, value, stderr, None))


def paired_rates(only_a: int, only_b: int, n: int, exact: Exact = None) -> Estimate:
    """Estimate the difference of two chances, from the trials in which only one event happened.

    The interval counts one more such trial for each event, so that it holds for rare events too.
    """

    def spread(a: int, b: int, trials: int) -> float:
        return math.sqrt(((a + b) * trials - (a - b) ** 2) / trials**3)

    centre, stderr = (only_a - only_b) / (n + 2), spread(only_a + 1, only_b + 1, n + 2)
    padded = partial(_symmetric, centre, stderr, None)
    return within(Estimate((only_a - only_b) / n, spread(only_a, only_b, n), exact, padded), -1, 1)


def unpaired(a: Estimate, b: Estimate) -> Estimate:
    """Estimate `a - b` from two estimates of unknown correlation, by adding their errors."""

    def bounds(level: float) -> Bounds:
        (a_low, a_high), (b_low, b_high) = a.interval(level), b.interval(level)
        return a_low - b_high, a_high - b_low

    doubt = doubt_of(a) or doubt_of(b) or None
    return Estimate(a.value - b.value, a.stderr + b.stderr, None, bounds, _doubt=doubt)


def _ranked(values: NDArray[Any], reached: NDArray[Any], rank: int) -> float:
    """Return a sample's k-th smallest value, from cumulative counts.

    It is infinite if k is out of range.
    """
    if not 1 <= rank <= reached[-1]:
        return math.copysign(math.inf, rank - 1)
    return float(values[np.searchsorted(reached, rank)])


def _rank_bounds(
    values: NDArray[Any],
    reached: NDArray[Any],
    slack: float,
    q: float,
    level: float,
    below: float = 0,
) -> Bounds:
    """Return the interval of quantile `q`, as the values of two ranks on either side of it."""
    n = int(reached[-1])
    reach = normal_z(level) * math.sqrt(n * q * (1 - q))
    low, high = math.floor(n * q - reach), math.ceil(n * q + reach) + 1
    return _ranked(values, reached, low) - below, _ranked(values, reached, high) + slack


def quantile(
    values: NDArray[Any],
    counts: NDArray[Any],
    slack: float,
    q: float | Fraction,
    exact: Exact,
    below: float = 0,
) -> Estimate:
    """Estimate quantile `q` from the counts of sorted values, with an interval by their ranks.

    If the values are bins, a true value may be `slack` above its bin's, or so much `below` it.
    """
    reached = np.cumsum(counts)
    bounds = partial(_rank_bounds, values, reached, slack, float(q), below=below)
    low, high = bounds(0.95)
    value = _ranked(values, reached, max(1, math.ceil(Fraction(str(q)) * int(reached[-1]))))
    stderr = (high - low) / (2 * normal_z(0.95))
    return Estimate(value, stderr if math.isfinite(stderr) else math.nan, exact, bounds)
