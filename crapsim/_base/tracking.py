"""A record of what a strategy has asked about its money in one turn.

State tables depend on it: a move holds for every amount that would have given the same answers.

The number that a strategy gets for its cash, bankroll or net.

Counts that a table follows only as far as a user's function is seen to tell them apart.
"""

import math
import numbers
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn

from crapsim._base.money import NEVER, Dollars, to_dollars

CASH, NET = 0, 1


class Bounds(NamedTuple):
    """The cash and net, in cents, for which a move holds. The ends are included."""

    low_cash: int = 0
    high_cash: int = NEVER
    low_net: int = -NEVER
    high_net: int = NEVER

    def include(self, cash: int, net: int) -> bool:
        return self.low_cash <= cash <= self.high_cash and self.low_net <= net <= self.high_net


class MoneyGuard:
    """Cash and net at the start of a move, and the range of each for which the move holds."""

    __slots__ = ("_highest", "_lowest", "_values")

    def __init__(self, cash: int, net: int) -> None:
        self._values = (cash, net)
        self._lowest, self._highest = [0, -NEVER], [NEVER, NEVER]

    @property
    def bounds(self) -> Bounds:
        low, high = self._lowest, self._highest
        return Bounds(low[CASH], high[CASH], low[NET], high[NET])

    def at_least(self, which: int, cents: int) -> bool:
        if self._values[which] >= cents:
            if cents > self._lowest[which]:
                self._lowest[which] = cents
            return True
        if cents <= self._highest[which]:
            self._highest[which] = cents - 1
        return False

    def read(self, which: int) -> int:
        value = self._lowest[which] = self._highest[which] = self._values[which]
        return value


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
_NUMBER_METHODS = {f"__r{each.__name__}__": _backward(each) for each in _BINARY} | {
    f"__{each.__name__}__": _forward(each) for each in _BINARY + _UNARY
}

for _name, _method in _NUMBER_METHODS.items():
    setattr(Amount, _name, _method)
numbers.Real.register(Amount)


class Cap(NamedTuple):
    """How far a table follows one count."""

    counter: Any
    most: int


class Untracked(BaseException):
    """A function asked about something that its table must now start to track.

    It is no `Exception`, so that a handler in the user's function lets it through.
    """


class AtLeast:
    """A count that has reached its cap, plus `added`. Only some comparisons have an answer.

    Any other use calls `retrace` with the cap that would answer it.
    """

    def __init__(self, cap: Cap, retrace: Callable[[Cap], NoReturn], added: int = 0) -> None:
        self._cap, self._retrace, self._added = cap, retrace, added

    def _compare(self, other: Any, test: Callable[[Any, Any], Any]) -> bool:
        if type(other) not in (int, float) or not abs(other) < NEVER:
            self._needs_value()
        least = self._cap.most + self._added
        settles_a_tie = test in (operator.lt, operator.ge)
        if other > least or (other == least and not settles_a_tie):
            needed = math.ceil(other) + (not settles_a_tie) - self._added
            self._retrace(Cap(self._cap.counter, needed))
        return bool(test(least, other))

    def _plus(self, other: Any) -> "AtLeast":
        if type(other) not in (int, bool):
            self._needs_value()
        return AtLeast(self._cap, self._retrace, self._added + other)

    def _needs_value(self, *_: object) -> NoReturn:
        self._retrace(Cap(self._cap.counter, NEVER))

    def __bool__(self) -> bool:
        return self._compare(0, operator.ne)

    __hash__ = __getattr__ = _needs_value
    __class__ = property(_needs_value)  # `isinstance` reads it


# Give `AtLeast` every operator of an int. Only comparing and adding can do without its value.
for _test in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
    setattr(AtLeast, f"__{_test.__name__}__", lambda a, b, test=_test: a._compare(b, test))
_BITWISE = [
    f"__{r}{name}__" for r in ("", "r") for name in ("and", "or", "xor", "lshift", "rshift")
]
for _name in (*_NUMBER_METHODS, *_BITWISE, "__invert__"):
    _adds = _name in ("__add__", "__radd__")
    setattr(AtLeast, _name, AtLeast._plus if _adds else AtLeast._needs_value)
numbers.Integral.register(AtLeast)
