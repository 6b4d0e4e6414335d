"""What the player counts for a function: rolls, shooters, hits, and the net of this hand.

The reference counts everything. A table counts only what the function has been seen to read,
and only as far as it has looked, so that ``hits("place") < 2`` needs three states.
"""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, NoReturn

from crapsim._strategy.amount import NUMBER_METHODS
from crapsim._table.limits import NEVER
from crapsim._table.settle import WON
from crapsim._table.turn import Turn
from crapsim._table.view import NET, Cap

Counts = tuple[tuple[str, int], ...]

HAND_START = "hand_start"  # the net, in cents, when this shooter began
_OF_THE_SESSION = ("rolls", "shooters")


def advance(turn: Turn, before: Counts) -> dict[str, int]:
    """Count the roll just made."""
    caps = turn.caps
    if caps is not None and not caps:
        return {}
    counts = dict(before)
    steps: list[str] = []
    if turn.recall("new_shooter"):
        first = not before
        counts = {name: counts.get(name, 0) for name in _OF_THE_SESSION}
        steps += () if first else _OF_THE_SESSION
        if caps is None or HAND_START in caps:
            counts[HAND_START] = turn.guard.read(NET)
    else:
        steps += "rolls", "hand_rolls"
        if caps is None or any(name.startswith("hits") for name in caps):
            for win in (d.spot for d in turn.recall("decisions") if d.result == WON):
                steps += {f"hits {win}", f"hits {win.kind}"}
    for name in steps:
        if caps is None or counts.get(name, 0) < caps.get(name, 0):
            counts[name] = counts.get(name, 0) + 1
    return counts


def read(turn: Turn, counts: dict[str, int], name: str) -> Any:
    if turn.caps is None:
        return counts.get(name, 0)
    if name not in turn.caps:
        turn.retrace(Cap(name, NEVER if name == HAND_START else 1))
    count = counts.get(name, 0)
    return count if count < turn.caps[name] else _AtLeast(turn, Cap(name, count))


class _AtLeast:
    """A count that a table has stopped following. Only some comparisons have an answer."""

    def __init__(self, turn: Turn, cap: Cap) -> None:
        self._turn, self._cap = turn, cap

    def _compare(self, other: Any, test: Callable[[Any, Any], Any]) -> bool:
        if type(other) not in (int, float) or not abs(other) < NEVER:
            self._needs_value()
        settles_a_tie = test in (operator.lt, operator.ge)
        if other > self._cap.most or (other == self._cap.most and not settles_a_tie):
            self._turn.retrace(Cap(self._cap.counter, math.ceil(other) + (not settles_a_tie)))
        return bool(test(self._cap.most, other))

    def _needs_value(self, *_: object) -> NoReturn:
        self._turn.retrace(Cap(self._cap.counter, NEVER))

    def __bool__(self) -> bool:
        return True

    __hash__ = __getattr__ = _needs_value
    __class__ = property(_needs_value)  # `isinstance` reads it


def _act_as_a_count() -> None:
    for test in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
        setattr(_AtLeast, f"__{test.__name__}__", lambda a, b, test=test: a._compare(b, test))
    bitwise = (
        f"__{r}{name}__" for r in ("", "r") for name in ("and", "or", "xor", "lshift", "rshift")
    )
    for name in (*NUMBER_METHODS, *bitwise, "__invert__"):
        setattr(_AtLeast, name, _AtLeast._needs_value)
    numbers.Integral.register(_AtLeast)


_act_as_a_count()
