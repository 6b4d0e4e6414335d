"""A breakdown by bet of what sessions wager and are expected to lose, called the *account*.

The account is a table of sums, with a row for each bet. Odds have a row of their own, and come bets
share one whatever their number. A *posting* is an amount to add to one cell.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from crapsim._table.bets import COME, TAKES_ODDS, Layout, Spot
from crapsim._table.expected import Expectation
from crapsim._table.house import House
from crapsim._table.settle import Decision

# The columns: cents wagered, the expected net in the units of `expected.py`, the count of
# decisions, and the cents on the layout added up over all rolls.
WAGERED, EXPECTED, DECIDED, UP = "wagered", "expected", "decided", "up"
IN_CENTS = (WAGERED, UP)
ODDS = " odds"


class AccountCell(NamedTuple):
    """The key of one sum in the per-bet totals, such as row "place 6" and column "wagered"."""

    row: str
    column: str


Postings = tuple[tuple[AccountCell, int], ...]


def row_of(spot: Spot) -> str:
    """Return a bet's row name in the per-bet totals. Come bets on all numbers share one row."""
    return spot.kind if spot.kind in COME else str(spot)


@lru_cache(maxsize=4096)
def cell_of(spot: Spot, column: str, odds: bool = False) -> AccountCell:
    """Return the row and column under which a bet, or its odds, is summed in the per-bet totals."""
    return AccountCell(row_of(spot) + ODDS * odds, column)


def post_roll(
    add: Callable[[AccountCell, int], None],
    house: House,
    layout: Layout,
    decisions: Iterable[Decision],
) -> None:
    """Add one roll to the per-bet totals via `add`: money up, money wagered and bets decided.

    Odds are counted apart from their flat bet. The expected net is added elsewhere, because
    compiled code shares this function but works that out in its own way.
    """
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
    """Totals for each bet, such as money wagered and expected net, over one session or many."""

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
        """The per-bet totals that are not zero, as sorted pairs of (row and column, sum)."""
        return tuple(sorted((cell, amount) for cell, amount in self._sums.items() if amount))

    def total(self, column: str) -> int:
        return sum(amount for cell, amount in self._sums.items() if cell.column == column)


class Bookkeeper:
    """Keeps one session's totals for each bet, as it is told of each roll and change of bets."""

    def __init__(self, house: House, expectation: Expectation, postings: Postings = ()) -> None:
        self._house, self._expectation, self.account = house, expectation, Account(postings)

    def copy(self) -> "Bookkeeper":
        return Bookkeeper(self._house, self._expectation, self.account.postings)

    def take(self) -> Postings:
        """Return the per-bet totals gathered so far, and reset them to zero."""
        postings, self.account = self.account.postings, Account()
        return postings

    def roll(self, point: int, layout: Layout, decisions: Iterable[Decision]) -> None:
        """Add a roll to the per-bet totals: the bets up, those decided, and their expected net."""
        post_roll(self.account.add, self._house, layout, decisions)
        for wager in layout:  # of a line, come or put bet, only the odds count roll by roll
            cell = cell_of(wager.spot, EXPECTED, wager.spot.kind in TAKES_ODDS)
            self.account.add(cell, self._expectation.of_roll(point, (wager,)))

    def change(self, point: int, before: Layout, after: Layout) -> None:
        """Update the per-bet expected net as line, come, put and side bets go up or come down."""
        if before == after:
            return
        for sign, layout in ((-1, before), (1, after)):
            for wager in layout:
                worth = self._expectation.of_change(point, (), (wager,))
                self.account.add(cell_of(wager.spot, EXPECTED), sign * worth)
