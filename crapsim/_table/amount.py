"""The number that a strategy gets for its cash, bankroll or net."""

import math
import numbers
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from crapsim._base.money import Dollars, to_dollars
from crapsim._table.guard import NET, MoneyGuard


def _is_plain(number: Any) -> bool:
    """Say whether a number can be compared through cents. A NaN cannot."""
    return type(number) in (int, float) and abs(number) < 10**12


class Amount:
    """Dollars that act as an int or a float, and note how closely they were looked at.

    ``amount >= 500`` splits all bankrolls in two, and the table needs two entries.
    Any other use makes the move depend on the exact sum, at an entry each.
    """

    __slots__ = ("_guard", "_offset", "_which")

    def __init__(self, guard: MoneyGuard, which: int, offset: int) -> None:
        self._guard, self._which, self._offset = guard, which, offset

    @staticmethod
    def of(dollars: Dollars) -> "Amount":
        return Amount(MoneyGuard(0, round(dollars * 100)), NET, 0)

    def value(self) -> Dollars:
        return to_dollars(self._guard.read(self._which) + self._offset)

    def _above(self, other: Any, test: Callable[[Any, Any], Any]) -> bool:
        """Apply `>` or `>=` through the fewest cents that pass it."""
        if not _is_plain(other):
            return bool(test(self.value(), other))
        cents = math.floor(other * 100) - 1
        while not test(to_dollars(cents), other):
            cents += 1
        return self._guard.at_least(self._which, cents - self._offset)

    def __ge__(self, other: Any) -> bool:
        return self._above(other, operator.ge)

    def __gt__(self, other: Any) -> bool:
        return self._above(other, operator.gt)

    def __lt__(self, other: Any) -> bool:
        return not self >= other if _is_plain(other) else bool(self.value() < other)

    def __le__(self, other: Any) -> bool:
        return not self > other if _is_plain(other) else bool(self.value() <= other)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, numbers.Real | Decimal) and self >= other and self <= other

    def __bool__(self) -> bool:
        return self != 0

    def __hash__(self) -> int:
        return hash(self.value())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.value(), name)


def exact(value: Any) -> Any:
    return value.value() if isinstance(value, Amount) else value


def _forward(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: operation(self.value(), *map(exact, others))


def _backward(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, other: operation(other, self.value())


_o = operator
_BINARY: list[Any] = [_o.add, _o.sub, _o.mul, _o.truediv, _o.floordiv, _o.mod, divmod, pow]
_UNARY: list[Any] = [_o.neg, _o.pos, _o.index, abs, int, float, round, format, repr]
_UNARY += math.floor, math.ceil, math.trunc
NUMBER_METHODS = {f"__r{each.__name__}__": _backward(each) for each in _BINARY} | {
    f"__{each.__name__}__": _forward(each) for each in _BINARY + _UNARY
}

for _name, _method in NUMBER_METHODS.items():
    setattr(Amount, _name, _method)
numbers.Real.register(Amount)
