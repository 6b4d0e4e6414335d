"""Fractions that are too long to read."""

from dataclasses import fields
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, TypeVar, cast

Number = TypeVar("Number", Fraction, float, Fraction | float)
_LONG = 10**24


class LongFraction(Fraction):
    """An exact fraction that prints as a decimal. `numerator` and `denominator` are whole."""

    __slots__ = ()

    def __str__(self) -> str:
        return format(Context(prec=15).divide(Decimal(self.numerator), self.denominator), "g")

    def __format__(self, spec: str, /) -> str:
        # Newer Pythons format a fraction without asking `__str__`.
        return super().__format__(spec) if spec else str(self)

    def __repr__(self) -> str:
        return f"<Fraction near {self}>"


def readable(value: Number) -> Number:
    is_long = isinstance(value, Fraction) and value.denominator > _LONG
    return cast(Number, LongFraction(value)) if is_long else value


class Readable:
    """A dataclass whose long fractions print as decimals."""

    def __post_init__(self: Any) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, readable(getattr(self, field.name)))
