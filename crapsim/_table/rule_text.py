"""Reads house rules as people write them: single values, and whole TOML files.

Each reader takes a rule's name, for its error messages, and a value that may be text. It returns
the value in one standard form, so that equal rules compare and print alike.
"""

import numbers
import re
import tomllib
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from crapsim._base.checks import shown
from crapsim._base.money import Dollars, to_cents, to_dollars

_FORMAT = 1  # the version of the rules file
_MAX_ODDS = 1000
_MAX_PAY = 10**6
_MAX_DENOMINATOR = 10**6
_MAX_DOTS = 100
_KEY_DOT = re.compile(r"\.(?=\s*[\w\"'-])")
_WRITTEN = re.compile(r"([-+]?\d{0,9}\.?\d{1,20})(?:\s*(?:/|:|to)\s*([1-9]\d{0,5}))?", re.ASCII)


def read_pay(name: str, value: object, least: int) -> Fraction:
    """Read a pay "to 1": a number, or text such as `7/6` or `7 to 6`."""
    problem = f'{name} must be a pay "to 1", from {least} to {_MAX_PAY:,}, not {shown(value)}'
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | Decimal):
        raise TypeError(problem)
    written = _WRITTEN.fullmatch(" ".join(str(value).lower().split()))
    if not written or not least <= (pay := Fraction(written[1]) / int(written[2] or 1)) <= _MAX_PAY:
        raise ValueError(problem)
    if pay.denominator <= _MAX_DENOMINATOR:
        return pay
    # Python makes 1.1666666666666667 of 7 / 6.
    if abs((near := pay.limit_denominator(10**4)) - pay) > abs(pay) * 1e-14:
        raise ValueError(f"{name} has more than six decimals: {shown(value)}; round it")
    return near


def written_pay(pay: Fraction) -> int | float | str:
    """Write a pay as plain data: a number if six decimals hold it, or else text such as "7/6"."""
    if pay.denominator == 1:
        return int(pay)
    return str(pay) if _MAX_DENOMINATOR % pay.denominator else float(pay)


def plain_word(value: object) -> Any:
    """Put text in lower case, with hyphens between its words. Other values pass unchanged."""
    return re.sub(r"[\s_]+", "-", value.strip().lower()) if isinstance(value, str) else value


def _number(key: str, value: object, low: float, high: float, allowed: str) -> float:
    """Read a number from `low` to `high`, with up to four decimals.

    `allowed` describes the valid values in the error message.
    """
    problem = f"{key} must be {allowed}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise TypeError(problem)
    try:
        number = float(value)
    except (ValueError, OverflowError):
        raise ValueError(problem) from None
    if not low <= number <= high or round(number, 4) != number:
        raise ValueError(problem)
    return int(number) if number.is_integer() else number


def decimal_pay(key: str, value: object) -> float:
    """Read a pay "to 1" that is a whole number or a decimal."""
    return _number(key, value, 1, _MAX_PAY, f'a pay "to 1", from 1 to {_MAX_PAY:,}')


def hardway_pay(key: str, value: object) -> Fraction | float:
    """Read a pay that may be a fraction. It is returned as an int or a float if that is exact."""
    pay = read_pay(key, value, 1)
    return pay if isinstance(plain := written_pay(pay), str) else plain


def either(low: int, high: int, key: str, value: object) -> float:
    """Read a number that must be one of two values."""
    number = _number(key, value, low, high, f"{low} or {high}")
    if number not in (low, high):
        raise ValueError(f"{key} must be {low} or {high}, not {shown(value)}")
    return number


def odds_limit(key: str, value: object) -> str | float:
    """Read the most odds allowed: one multiple, or three, which come back as text like "3-4-5"."""
    if isinstance(value, str):
        value = plain_word(value).removesuffix("x")
        if re.fullmatch(r"3x?[-/]?4x?[-/]?5", value):
            return "3-4-5"
    allowed = f'"3-4-5" or a multiple from 0 to {_MAX_ODDS:,}, or any three such as "2-2-2.5"'
    several = re.split(r"x?[-/]+|x", value) if isinstance(value, str) else value
    if isinstance(several, list | tuple) and len(several) == 3:
        return "-".join(str(_number(key, each, 0, _MAX_ODDS, allowed)) for each in several)
    times = _number(key, value, 0, _MAX_ODDS, allowed)
    if times == 345:
        raise ValueError('odds=345 is unclear; for 3-4-5x odds write "3-4-5"')
    return times


def choice(allowed: tuple[str, ...], key: str, value: object) -> str:
    """Read a word that must be one of those allowed."""
    if not isinstance(value, str) or plain_word(value) not in allowed:
        *others, last = (f'"{word}"' for word in allowed)
        raise ValueError(f"{key} must be {', '.join(others)} or {last}, not {shown(value)}")
    return str(plain_word(value))


def dollars(key: str, value: object) -> Dollars:
    """Read a positive amount of dollars and whole cents."""
    return to_dollars(to_cents(key, value))


def optional(read: Callable[[str, object], Any], key: str, value: object) -> Any:
    """Read a value with `read`, unless it is None or the word "none"."""
    return None if value is None or plain_word(value) == "none" else read(key, value)


def switch(key: str, value: object) -> bool:
    """Read a boolean, or one of the words true, false, yes and no."""
    word = plain_word(str(value)) if isinstance(value, str | bool) else None
    if word not in ("true", "false", "yes", "no"):
        raise ValueError(f"{key} must be true or false, not {shown(value)}")
    return word in ("true", "yes")


def toml_pairs(text: str) -> list[tuple[str, Any]]:
    """Parse a rules file into pairs of name and value, from its top level and its [rules] table."""
    # The time and memory that tomllib takes grow with the square of a dotted key's length.
    for number, line in enumerate(text.splitlines(), 1):
        if not line.lstrip().startswith("#") and len(_KEY_DOT.findall(line)) > _MAX_DOTS:
            raise ValueError(f"line {number} has more than {_MAX_DOTS} dots; no rule is so deep")
    try:
        data = tomllib.loads(re.sub("\r+\n?", "\n", text))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f'not TOML, with lines such as commission = "on-win": {error}') from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    version = data.pop("format", _FORMAT)
    if str(version) != str(_FORMAT):
        raise ValueError(f"it has format {shown(version)}, and this crapsim reads format {_FORMAT}")
    table = data.pop("rules") if isinstance(data.get("rules"), dict) else {}
    return [*data.items(), *table.items()]
