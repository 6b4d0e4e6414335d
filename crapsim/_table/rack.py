"""The player's money during a turn, and its conversion from and to dollars.

The **outlay** is how much of the starting cash is lost or on the layout.
"""

from typing import Any

from crapsim._base.money import MAX_CENTS, Dollars, MoneyOverflow, to_cents, to_dollars
from crapsim._table.amount import Amount, exact
from crapsim._table.guard import CASH, NET, MoneyGuard
from crapsim._table.limits import Limits


class Rack(MoneyGuard):
    """It counts in cents. Compiled code has one of its own, which counts in chips."""

    __slots__ = ("_limits", "_outlay")

    def __init__(self, limits: Limits, outlay: int, net: int) -> None:
        super().__init__(limits.cash - outlay, net)
        self._limits, self._outlay = limits, outlay

    def covers(self, outlay: int, price: int, paid: int) -> bool:
        return self.at_least(CASH, outlay + price - paid - self._outlay)

    def left(self, outlay: int) -> int:
        return self.read(CASH) + self._outlay - outlay

    def net(self) -> int:
        return self.read(NET)

    def check_size(self, stake: int, outlay: int) -> None:
        """Refuse what even an unlimited bankroll's stand-in might not cover."""
        if stake + outlay - self._outlay > MAX_CENTS and self._limits.bankroll is None:
            raise MoneyOverflow

    def cash_in_dollars(self, outlay: int) -> Any:
        return Amount(self, CASH, self._outlay - outlay)

    def net_in_dollars(self, since: int) -> Any:
        return Amount(self, NET, -since)

    def wealth_in_dollars(self) -> Any:
        return Amount(self, NET, self._limits.cash)

    def dollars(self, cents: int) -> Dollars:
        return to_dollars(cents)

    def stake_of(self, amount: object) -> int:
        return to_cents("the amount", exact(amount), zero=True)

    def odds_of(self, amount: object) -> int:
        return to_cents("the odds", exact(amount), zero=True)
