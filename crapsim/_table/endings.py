"""How a bet can end, and the roll that ends it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from crapsim._table.dice.streams import Faces

WON, PUSHED, LOST = 1, 0, -1


class Throw(NamedTuple):
    """A roll. The faces are 0 if only its total was recorded."""

    total: int
    low: int = 0
    high: int = 0


NO_THROW = Throw(0)  # a session begins with this, and then a turn


@lru_cache(maxsize=128)
def throw_of(faces: Faces) -> Throw:
    return Throw(sum(faces), *sorted(faces)) if len(faces) == 2 else Throw(sum(faces))


@dataclass(frozen=True, eq=False)
class Ending:
    """How a bet is decided, and what it then pays to 1: -1 if the whole stake is lost."""

    result: int
    pay: Fraction
    loses_all: bool


@cache
def _ending(pay: Fraction) -> Ending:
    return Ending(WON if pay > 0 else LOST if pay < 0 else PUSHED, pay, pay == -1)


def paying(pay: Fraction | int) -> Ending:
    """Return the one ending that has this pay."""
    return _ending(Fraction(pay))


LOSS, PUSH, EVEN_MONEY = map(paying, (LOST, PUSHED, WON))
