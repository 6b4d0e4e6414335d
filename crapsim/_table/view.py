"""What a strategy can learn of the last roll. A state table tracks only what it is seen to ask."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from crapsim._table.endings import NO_THROW, Throw
from crapsim._table.settle import Decision


class LastRoll(NamedTuple):
    """The roll just made. A table puts `...` in place of what it does not track."""

    total: Any = 0  # before the first roll
    dice: Any = NO_THROW
    new_shooter: Any = True
    after_seven: Any = True  # or before the first roll
    decisions: Any = ()


def last_roll(point: int, throw: Throw, decisions: Iterable[Decision]) -> LastRoll:
    first, seven = throw.total == 0, throw.total == 7
    return LastRoll(throw.total, throw, first or (seven and point != 0), first or seven, decisions)
