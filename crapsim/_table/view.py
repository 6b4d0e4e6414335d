"""What a strategy can learn before a roll, and a record of how much it did learn.

Tabulating depends on that record. A move holds for every amount of money that would
have answered the strategy's questions alike, and what it never asks about the last
roll need not be part of the state.
"""

from typing import Any, NamedTuple

from crapsim._table.dice.streams import Faces
from crapsim._table.limits import NEVER
from crapsim._table.settle import Decision

CASH, NET = 0, 1


class LastRoll(NamedTuple):
    """The roll just made. A table puts `...` in place of what it does not track."""

    total: Any = None
    dice: Any = None  # low face first
    new_shooter: Any = True
    after_seven: Any = True  # or before the first roll
    decisions: Any = ()

    @staticmethod
    def of(point: int, roll: Faces, decisions: tuple[Decision, ...]) -> "LastRoll":
        total = sum(roll)
        return LastRoll(total, tuple(sorted(roll)), point > 0 and total == 7, total == 7, decisions)


class Cap(NamedTuple):
    """How far a table follows one of the player's counters."""

    counter: str
    most: int


class Untracked(BaseException):
    """A strategy asked about something that its table must now start to track.

    It is no `Exception`, so that a handler in the user's function lets it through.
    """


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
