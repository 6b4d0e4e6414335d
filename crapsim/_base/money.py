"""Reading and writing money. Users give dollars, and the package counts in whole cents."""

import numbers
import re
from decimal import Decimal
from fractions import Fraction

from crapsim._base.checks import shown

# About $90 trillion. The kernels add up to 100 such sums in 64 bits.
MAX_CENTS = 2**53
NEVER = 2**62  # a limit that no amount or count reaches

Dollars = int | float

_DECIMAL = r"(\d{1,3}(,\d{3}){1,9}|\d{1,30}(_\d{3}){0,9})(\.\d{0,30})?|\.\d{1,30}"
_WRITTEN = re.compile(rf"\$?\s*(({_DECIMAL})([eE][-+]?\d{{1,2}})?)", re.ASCII)


class MoneyOverflow(ValueError, OverflowError):
    """A session's money passed the limit of 2**53 cents, about $90 trillion."""

    def __str__(self) -> str:
        return (
            f"a session's money passed the limit of {money(MAX_CENTS // 100 * 100)}; "
            "keep the stakes lower, as the table_max rule does"
        )


class HugeAmount(ValueError):
    """A single amount, such as a stake, is above the limit of 2**53 cents."""


def is_overflow(error: ValueError) -> bool:
    """Say whether a session's money, or a stake that its function asked for, passed the limit."""
    return isinstance(error, MoneyOverflow) or isinstance(error.__cause__, HugeAmount)


def to_cents(name: str, value: object, *, zero: bool = False) -> int:
    """Read a positive amount of dollars, given as a number or as text such as `$1,000` or `1e3`."""
    if type(value) is int and 0 < value <= MAX_CENTS // 100:
        return value * 100
    problem = (
        f"{name} must be dollars and whole cents, from {'$0' if zero else '$0.01'} "
        f"to {money(MAX_CENTS // 100 * 100)}, not {shown(value)}"
    )
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | Decimal):
        raise TypeError(problem)
    if isinstance(value, str):
        written = _WRITTEN.fullmatch(value.strip())
        if not written:
            raise ValueError(problem)
        exact = Fraction(written[1].replace(",", "")) * 100
    elif isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator)) * 100
    elif abs(float(value)) < MAX_CENTS:
        exact = Fraction(float(value)) * 100
        if abs(exact - round(exact)) < 1e-6 + abs(exact) * 1e-15:  # 0.1 + 0.2 is 30 cents
            exact = Fraction(round(exact))
    else:
        raise (HugeAmount if float(value) > 0 else ValueError)(problem)
    if exact > MAX_CENTS:
        raise HugeAmount(problem)
    if exact.denominator != 1 or exact < (0 if zero else 1):
        raise ValueError(problem)
    return int(exact)


def to_dollars(cents: int) -> Dollars:
    return cents / 100 if cents % 100 else cents // 100


def plain(cents: int) -> str:
    """Write an amount as a bet list does: `12` or `0.25`."""
    dollars, rest = divmod(cents, 100)
    return f"{dollars}.{rest:02}" if rest else str(dollars)


def money(cents: int, *, signed: bool = False) -> str:
    """Write an amount for people: `$1,200` or `-$0.25`."""
    dollars, rest = divmod(abs(cents), 100)
    sign = "-" if cents < 0 else "+" if signed and cents else ""
    return f"{sign}${dollars:,}" + (f".{rest:02}" if rest else "")
