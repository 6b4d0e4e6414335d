"""A record of what a strategy has asked about its money in one turn.

State tables depend on it: a move holds for every amount that would have given the same answers.
"""

from typing import NamedTuple

from crapsim._table.limits import NEVER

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
