"""Counts that a table follows only as far as a user's function is seen to tell them apart."""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from crapsim._table.amount import NUMBER_METHODS
from crapsim._table.limits import NEVER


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


def _act_as_a_count() -> None:
    for test in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
        setattr(AtLeast, f"__{test.__name__}__", lambda a, b, test=test: a._compare(b, test))
    bitwise = (
        f"__{r}{name}__" for r in ("", "r") for name in ("and", "or", "xor", "lshift", "rshift")
    )
    for name in (*NUMBER_METHODS, *bitwise, "__invert__"):
        adds = name in ("__add__", "__radd__")
        setattr(AtLeast, name, AtLeast._plus if adds else AtLeast._needs_value)
    numbers.Integral.register(AtLeast)


_act_as_a_count()
