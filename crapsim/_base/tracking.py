"""Stand-ins for numbers, which note how much a user's function has learnt about their values.

A state table calls a strategy once in a situation, and reuses the bets that it made, its *move*. If
those depended on the exact cash, or on an exact count, the table would need an entry for every
value. But most strategies only compare such numbers, and then one entry holds for a whole range.

For money, a `MoneyGuard` holds the true cash and net, and narrows its `Bounds` with each question.
The function sees an `Amount`. Here a player with $250 is found to have from $100 to under $500:

>>> guard = MoneyGuard(cash=25_000, net=0)
>>> cash = Amount(guard, CASH, 0)
>>> cash >= 100, cash >= 500
(True, False)
>>> guard.bounds.low_cash, guard.bounds.high_cash
(10000, 49999)

A count, such as the hits on a bet, is followed only up to a `Cap`. From there on the function sees
an `AtLeast`. With a cap of 2, ``hits < 2`` is known to be false. ``hits < 5`` has no answer, so it
causes a *retrace*: `Untracked` is raised, and the table is built again with a cap of 5.
"""

import math
import numbers
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn

from crapsim._base.money import NEVER, Dollars, to_dollars

CASH, NET = 0, 1  # which of its two amounts a `MoneyGuard` is asked about


class Bounds(NamedTuple):
    """The ranges of cash and net, in cents, over which a strategy places the same bets.

    Both ends are included.
    """

    low_cash: int = 0
    high_cash: int = NEVER
    low_net: int = -NEVER
    high_net: int = NEVER

    def include(self, cash: int, net: int) -> bool:
        return self.low_cash <= cash <= self.high_cash and self.low_net <= net <= self.high_net


class MoneyGuard:
    """Answers a strategy's questions about its cash and net, and records what they reveal.

    `bounds` is the range of each that would have given all the same answers, so the strategy's bets
    can be reused anywhere in it.
    """

    __slots__ = ("_highest", "_lowest", "_values")

    def __init__(self, cash: int, net: int) -> None:
        self._values = (cash, net)
        self._lowest, self._highest = [0, -NEVER], [NEVER, NEVER]

    @property
    def bounds(self) -> Bounds:
        low, high = self._lowest, self._highest
        return Bounds(low[CASH], high[CASH], low[NET], high[NET])

    def at_least(self, which: int, cents: int) -> bool:
        """Say whether the cash or the net is at least `cents`, and narrow its range to match."""
        if self._values[which] >= cents:
            if cents > self._lowest[which]:
                self._lowest[which] = cents
            return True
        if cents <= self._highest[which]:
            self._highest[which] = cents - 1
        return False

    def read(self, which: int) -> int:
        """Return the exact cash or net, which narrows its range to that one value."""
        value = self._lowest[which] = self._highest[which] = self._values[which]
        return value


def _is_plain(number: Any) -> bool:
    """Say whether a value is an int or float small enough to convert to cents. A NaN is not."""
    return type(number) in (int, float) and abs(number) < 10**12


class Amount:
    """The dollars that a strategy sees as its cash, bankroll or net. It acts as an int or a float.

    It is a `MoneyGuard`'s cash or net plus `offset` cents, and records how it is used. After a
    comparison such as ``amount >= 500``, the strategy's bets can be cached for all sums on the same
    side. Any other use reads the exact value, so they are cached for that sum alone.
    """

    __slots__ = ("_guard", "_offset", "_which")

    def __init__(self, guard: MoneyGuard, which: int, offset: int) -> None:
        self._guard, self._which, self._offset = guard, which, offset

    @staticmethod
    def of(dollars: Dollars) -> "Amount":
        """Make an `Amount` of a fixed number of dollars, not tied to any player's money."""
        return Amount(MoneyGuard(0, round(dollars * 100)), NET, 0)

    def value(self) -> Dollars:
        """Return the dollars as a plain number, noting that the strategy used the exact sum."""
        return to_dollars(self._guard.read(self._which) + self._offset)

    def _above(self, other: Any, test: Callable[[Any, Any], Any]) -> bool:
        """Compare with `other` by `>` or `>=`, recording only that threshold, not the exact sum."""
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
    """Return an `Amount` as a plain number, and any other value unchanged."""
    return value.value() if isinstance(value, Amount) else value


def _forward(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Make a method such as `__add__`, which applies an operation to an amount's exact value."""
    return lambda self, *others: operation(self.value(), *map(exact, others))


def _backward(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Make a reflected method such as `__radd__`, which has the amount as its right operand."""
    return lambda self, other: operation(other, self.value())


# Give `Amount` the rest of a number's methods. Each reads its exact value.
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
    """A counter, and the highest value of it that cached states tell apart from larger ones."""

    counter: Any
    most: int


class Untracked(BaseException):
    """Raised when a user's function reads a value that its table of cached answers leaves out.

    The table is then rebuilt with that value. This is not an `Exception`, so that a user's `except
    Exception` does not catch it.
    """


class AtLeast:
    """A stand-in for a counter of which only a lower bound is known: `cap.most` plus `added`.

    It answers the comparisons that are the same for all such values, and can be added to. Any other
    use calls `retrace`, to have the cached states rebuilt counting high enough for an answer.
    """

    def __init__(self, cap: Cap, retrace: Callable[[Cap], NoReturn], added: int = 0) -> None:
        self._cap, self._retrace, self._added = cap, retrace, added

    def _compare(self, other: Any, test: Callable[[Any, Any], Any]) -> bool:
        """Compare the count's lower bound with a number, if that settles the answer.

        Otherwise have the cached states rebuilt, counting high enough to tell.
        """
        if type(other) not in (int, float) or not abs(other) < NEVER:
            self._needs_value()
        least = self._cap.most + self._added
        # With `<` and `>=`, the least value gives the same answer as all higher ones.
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
        """Have the cached states rebuilt with this counter's exact value, which is now needed."""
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
