"""Two small records: a roll of the dice, and a bet's result (win, push or loss) with its pay."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from crapsim._table.dice.streams import Faces

WON, PUSHED, LOST = 1, 0, -1


class Throw(NamedTuple):
    """One roll of two dice: its total and its faces. The faces are 0 if they were not recorded."""

    total: int
    low: int = 0
    high: int = 0


NO_THROW = Throw(0)  # stands for the last roll before a session's first


@lru_cache(maxsize=128)
def throw_of(faces: Faces) -> Throw:
    """Make a `Throw` of two faces, or of a recorded total alone."""
    return Throw(sum(faces), *sorted(faces)) if len(faces) == 2 else Throw(sum(faces))


@dataclass(frozen=True, eq=False)
class Ending:
    """One way that a bet can be decided: won, pushed or lost, and its pay "to 1".

    The pay is -1 if the whole stake is lost. Make endings with `paying`, as they compare by
    identity.
    """

    result: int
    pay: Fraction
    loses_all: bool


@cache
def _ending(pay: Fraction) -> Ending:
    return Ending(WON if pay > 0 else LOST if pay < 0 else PUSHED, pay, pay == -1)


def paying(pay: Fraction | int) -> Ending:
    """Return the `Ending` that has this pay. Equal pays give the same object."""
    return _ending(Fraction(pay))


LOSS, PUSH, EVEN_MONEY = map(paying, (LOST, PUSHED, WON))
