"""How a bet can end, and the roll that ends it."""

import numbers
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from crapsim._base.checks import shown
from crapsim._table.dice.streams import Faces

WON, PUSHED, LOST = 1, 0, -1
MAX_PAY = 10**6

_MAX_DENOMINATOR = 10**6
_WRITTEN = re.compile(r"([-+]?\d{0,9}\.?\d{1,20})(?:\s*(?:/|:|to)\s*([1-9]\d{0,5}))?", re.ASCII)


class Throw(NamedTuple):
    """A roll. The faces are 0 if only its total was recorded."""

    total: int
    low: int = 0
    high: int = 0


NO_THROW = Throw(0)  # a session begins with this, and then a turn


@lru_cache(maxsize=128)
def throw_of(faces: Faces) -> Throw:
    return Throw(sum(faces), *sorted(faces)) if len(faces) == 2 else Throw(sum(faces))


@dataclass(frozen=True, eq=False)
class Ending:
    """How a bet is decided, and what it then pays to 1: -1 if the whole stake is lost."""

    result: int
    pay: Fraction
    loses_all: bool


@cache
def _ending(pay: Fraction) -> Ending:
    return Ending(WON if pay > 0 else LOST if pay < 0 else PUSHED, pay, pay == -1)


def paying(pay: Fraction | int) -> Ending:
    """Return the one ending that has this pay."""
    return _ending(Fraction(pay))


LOSS, PUSH, EVEN_MONEY = map(paying, (LOST, PUSHED, WON))


def read_pay(name: str, value: object, least: int) -> Fraction:
    """Read a pay "to 1": a number, or text such as `7/6` or `7 to 6`."""
    problem = f'{name} must be a pay "to 1", from {least} to {MAX_PAY:,}, not {shown(value)}'
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | Decimal):
        raise TypeError(problem)
    written = _WRITTEN.fullmatch(" ".join(str(value).lower().split()))
    if not written or not least <= (pay := Fraction(written[1]) / int(written[2] or 1)) <= MAX_PAY:
        raise ValueError(problem)
    if pay.denominator <= _MAX_DENOMINATOR:
        return pay
    # Python makes 1.1666666666666667 of 7 / 6.
    if abs((near := pay.limit_denominator(10**4)) - pay) > abs(pay) * 1e-14:
        raise ValueError(f"{name} has more than six decimals: {shown(value)}; round it")
    return near


def written_pay(pay: Fraction) -> int | float | str:
    """Write a pay as plain data that `read_pay` takes back."""
    if pay.denominator == 1:
        return int(pay)
    return str(pay) if _MAX_DENOMINATOR % pay.denominator else float(pay)
