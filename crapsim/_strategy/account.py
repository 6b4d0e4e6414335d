"""The account by bet: what sessions wager and are expected to lose on each bet.

Odds have a row of their own. Come bets share one, whatever their number.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from crapsim._table.bets import COME, TAKES_ODDS, Layout, Spot
from crapsim._table.expected import Expectation
from crapsim._table.house import House
from crapsim._table.settle import Decision

# The columns. `UP` is added up over the rolls, and `EXPECTED` is in the units of `expected.py`.
WAGERED, EXPECTED, DECIDED, UP = "wagered", "expected", "decided", "up"
IN_CENTS = (WAGERED, UP)
ODDS = " odds"


class AccountCell(NamedTuple):
    row: str
    column: str


Postings = tuple[tuple[AccountCell, int], ...]


def row_of(spot: Spot) -> str:
    return spot.kind if spot.kind in COME else str(spot)


@lru_cache(maxsize=4096)
def cell_of(spot: Spot, column: str, odds: bool = False) -> AccountCell:
    return AccountCell(row_of(spot) + ODDS * odds, column)


def post_roll(
    add: Callable[[AccountCell, int], None],
    house: House,
    layout: Layout,
    decisions: Iterable[Decision],
) -> None:
    """Post all but the expected net. Compiled code follows this too."""
    for wager in layout:
        add(cell_of(wager.spot, UP), wager.stake)
        add(cell_of(wager.spot, UP, True), wager.odds)
    for decision in decisions:
        spot, odds = decision.spot, 0
        if spot.kind in TAKES_ODDS:
            odds = decision.wagered - house.price(spot, decision.stake)
        add(cell_of(spot, WAGERED), decision.wagered - odds)
        add(cell_of(spot, DECIDED), 1)
        add(cell_of(spot, WAGERED, True), odds)
        add(cell_of(spot, DECIDED, True), 1 if odds else 0)


class Account:
    """The sums of one session, or of many."""

    def __init__(self, postings: Iterable[tuple[AccountCell, int]] = ()) -> None:
        self._sums = defaultdict[AccountCell, int](int)
        self.post(postings)

    def add(self, cell: AccountCell, amount: int) -> None:
        if amount:
            self._sums[cell] += amount

    def post(self, postings: Iterable[tuple[AccountCell, int]], times: int = 1) -> None:
        for cell, amount in postings:
            self.add(cell, times * amount)

    @property
    def postings(self) -> Postings:
        return tuple(sorted((cell, amount) for cell, amount in self._sums.items() if amount))

    def total(self, column: str) -> int:
        return sum(amount for cell, amount in self._sums.items() if cell.column == column)


class Bookkeeper:
    """Posts a session's rolls and moves. The session loop calls it as it does its `Expectation`."""

    def __init__(self, house: House, expectation: Expectation, postings: Postings = ()) -> None:
        self._house, self._expectation, self.account = house, expectation, Account(postings)

    def copy(self) -> "Bookkeeper":
        return Bookkeeper(self._house, self._expectation, self.account.postings)

    def take(self) -> Postings:
        """Return what has been posted, and start afresh."""
        postings, self.account = self.account.postings, Account()
        return postings

    def roll(self, point: int, layout: Layout, decisions: Iterable[Decision]) -> None:
        post_roll(self.account.add, self._house, layout, decisions)
        for wager in layout:  # of a line, come or put bet, only the odds count roll by roll
            cell = cell_of(wager.spot, EXPECTED, wager.spot.kind in TAKES_ODDS)
            self.account.add(cell, self._expectation.of_roll(point, (wager,)))

    def change(self, point: int, before: Layout, after: Layout) -> None:
        if before == after:
            return
        for sign, layout in ((-1, before), (1, after)):
            for wager in layout:
                worth = self._expectation.of_change(point, (), (wager,))
                self.account.add(cell_of(wager.spot, EXPECTED), sign * worth)
