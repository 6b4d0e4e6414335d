"""Writes numbers for summaries. No chance is written as 0% or 100% unless it is that."""

import math
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context
from fractions import Fraction

from crapsim._results.estimate import Estimate, decimals

UNRELIABLE = "(!)"
UNKNOWN = "?"
_SHORT_FRACTION = 10**9


def number(value: float | Fraction | None, unit: str = "", places: int = 2) -> str:
    """Write a plain number, dollars (`$`) or a share (`%`)."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    digits = f"{abs(float(value)) * (100 if unit == '%' else 1):,.{places}f}"
    sign = "-" if value < 0 and digits.strip("0.") else ""
    return f"{sign}${digits}" if unit == "$" else f"{sign}{digits}{unit}"


def bound_in_dollars(bound: float) -> str:
    """Write an error bound in dollars, rounded up to one significant digit."""
    return f"${Context(1, ROUND_UP).create_decimal(bound):f}"


def _places_within(error: float, most: int) -> int:
    """Count the decimal places, up to `most`, that stay accurate despite an error.

    The count may be negative.
    """
    return min(most, math.floor(-math.log10(2 * error))) if error else most


def bounded(value: float, low: float, high: float, unit: str, places: int = 4) -> str:
    """Write a value to the digits that hold between its bounds, or else write the bounds."""
    if high == math.inf:
        return f"{number(math.floor(100 * low) / 100, unit)} or more"
    if (sure := _places_within(max(value - low, high - value), places)) >= 2:
        return number(value, unit, sure)
    ends = math.floor(100 * low) / 100, math.ceil(100 * high) / 100
    return " to ".join(number(end, unit) for end in ends)


def _one_in(chance: Fraction, rounding: str) -> str:
    times = Context(2, rounding).divide(chance.denominator, chance.numerator)
    return f"1 in {times:,.0f}" if times < 10**9 else f"1 in {times:.1e}".replace("+", "")


def chance(value: float | Fraction, places: int = 2, cut: float = 0.0) -> str:
    """Write a chance as a percentage, or as "1 in ..." if it is tiny.

    The true chance may be higher by as much as `cut`, and no digit is shown that this puts in
    doubt.
    """
    places = max(0, _places_within(100 * cut, places))
    text = number(value, "%", places)
    if text == number(1, "%", places):
        nearly_all = number(1 - 10**-places / 100, "%", places)
        return "100%" if value >= 1 and not cut else f"> {nearly_all}"
    if text != number(0, "%", places):
        return text
    if value < 100 * cut:
        return f"< {_one_in(Fraction(value) + Fraction(cut), ROUND_DOWN)}"
    return _one_in(Fraction(value), ROUND_HALF_EVEN) if value else "0%"


def short_fraction(value: object) -> str:
    """Write a value as a fraction if it is one that is short enough to read, or else nothing."""
    is_short = isinstance(value, Fraction) and 1 < value.denominator < _SHORT_FRACTION
    return str(value) if is_short else ""


def places_for(estimate: Estimate, unit: str) -> int:
    """Choose the decimal places of an estimate, so as to show two digits of its error."""
    spread = estimate.stderr or (estimate.high - estimate.low) / 4
    places = decimals(spread * (100 if unit == "%" else 1)) if math.isfinite(spread) else 2
    return min(places, 4) if unit == "$" else places


def figure(estimate: Estimate, unit: str, places: int = 2) -> str:
    """Write an estimate's value. A chance that came out as 0 or 1 is written as a bound."""
    if unit != "%" or math.isnan(estimate.value):
        return number(estimate.value, unit, places)
    if 0 < estimate.value < 1:
        return chance(estimate.value, places)
    sign, bound = ("<", estimate.high) if estimate.value == 0 else (">", estimate.low)
    return f"{sign} {number(bound, unit, places_for(estimate, unit))}"


def exact_figure(estimate: Estimate, unit: str, places: int = 2, cut: float = 0.0) -> str:
    """Format the exact value to show beside an estimate. A chance may be too low by up to `cut`."""
    if unit == "%" and estimate.exact is not None:
        return chance(estimate.exact, places, cut)
    return number(estimate.exact, unit, places)


def interval(estimate: Estimate, unit: str, places: int | None = None) -> str:
    """Write an estimate's 95% interval, with a mark if it is unreliable."""
    places = places_for(estimate, unit) if places is None else places
    ends = (
        f"{100 * end:.0f}%" if unit == "%" and end in (0, 1) else number(end, unit, places)
        for end in (estimate.low, estimate.high)
    )
    return f"{UNRELIABLE} " * (not estimate.reliable) + " to ".join(ends)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
