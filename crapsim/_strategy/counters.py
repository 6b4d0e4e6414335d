"""What the player counts for a function: rolls, shooters, hits, and the net of this hand.

The reference counts everything. A table counts only what the function has been seen to read,
and only as far as it has looked, so that ``hits("place") < 2`` needs three states.
"""

import math
import numbers
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NoReturn

from crapsim._table.amount import NUMBER_METHODS
from crapsim._table.bets import Spot
from crapsim._table.endings import WON
from crapsim._table.limits import NEVER
from crapsim._table.turn import Turn
from crapsim._table.view import Cap

Counts = tuple[tuple[str, int], ...]

HAND_START = "hand_start"  # the net, in cents, when this shooter began
# Counters start at 0. These count the session's first turn as well, which follows no roll.
FIRST = {"rolls": -1, "shooters": -1}
_ALWAYS = (*FIRST, "hand_rolls", HAND_START)


@lru_cache(maxsize=1024)
def hits_of(spot: Spot) -> tuple[str, ...]:
    """Name the counters that a win adds to: the bet's own first, then its kind's."""
    return f"hits {spot}", f"hits {spot.kind}"


def advanced(turn: Turn, name: str, count: int) -> int:
    """Return a counter after the roll just made."""
    if name == "rolls":
        return count + 1
    if name == "shooters":
        return count + (1 if turn.recall("new_shooter") else 0)
    if turn.recall("new_shooter"):
        return turn.rack.net() if name == HAND_START else 0
    if name in ("hand_rolls", HAND_START):
        return count + (name == "hand_rolls")
    for decision in turn.recall("decisions"):
        if name in hits_of(decision.spot) and decision.result == WON:
            count += 1
    return count


def advance(turn: Turn, before: Counts) -> Counts:
    counts, caps = FIRST | dict(before), turn.caps
    if caps is not None:
        return tuple([(x, min(advanced(turn, x, counts.get(x, 0)), caps[x])) for x in caps])
    hits = (name for each in turn.recall("decisions") for name in hits_of(each.spot))
    after = [(x, advanced(turn, x, counts.get(x, 0))) for x in {*_ALWAYS, *counts, *hits}]
    return tuple([(name, count) for name, count in after if count or name in FIRST])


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
