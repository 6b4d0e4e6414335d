"""Checks on arguments. Each error names the argument, the value and what is allowed."""

import difflib
import math
import numbers
import reprlib
from collections.abc import Iterable
from typing import Any


def shown(value: object) -> str:
    """Quote a value for a message, shortened if it is huge."""
    if isinstance(value, int) and abs(value) >= 10**20:
        return f"about {'-' * (value < 0)}1e{round(math.log10(abs(value)))}"
    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    return short.repr(value)


def whole(name: str, value: object, low: int, high: int) -> int:
    """Check that an argument is a whole number from `low` to `high`. `1e6` counts as one."""
    limit = f"{high:,}" if high < 10**20 else shown(high)
    problem = f"{name} must be a whole number from {low:,} to {limit}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(problem)
    number: Any = value
    if not low <= number <= high or int(number) != number:
        raise ValueError(problem)
    return int(number)


def between(name: str, value: object, low: float, high: float) -> float:
    """Check that an argument is a number that is at least `low` and less than `high`."""
    problem = f"{name} must be a number from {low:g} to below {high:g}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(problem)
    if value < low or not value < high:
        raise ValueError(problem)
    return float(value)


def flag(name: str, value: object) -> bool:
    if type(value).__name__ not in ("bool", "bool_"):  # NumPy's counts too
        raise TypeError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def one_of(name: str, value: object, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {shown(value)}")


def unknown(what: str, name: object, valid: Iterable[str], otherwise: str = "") -> ValueError:
    """Make the error for a misspelt name, offering a valid one only if it is close."""
    nearest = difflib.get_close_matches(str(name).lower()[:80], list(valid), n=1, cutoff=0.75)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else f"; {otherwise}" * bool(otherwise)
    return ValueError(f"unknown {what} {shown(name)}{hint}")
