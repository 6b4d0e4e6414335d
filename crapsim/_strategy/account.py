"""The account by bet: what sessions wager and are expected to lose on each bet.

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
    """One cell of the account by bet, such as the row "place 6" in the column "wagered"."""

    row: str
    column: str


Postings = tuple[tuple[AccountCell, int], ...]


def row_of(spot: Spot) -> str:
    """Return the name of a bet's row in the account. Come bets on all numbers share one."""
    return spot.kind if spot.kind in COME else str(spot)


@lru_cache(maxsize=4096)
def cell_of(spot: Spot, column: str, odds: bool = False) -> AccountCell:
    """Return the account's cell for a bet, or for its odds, in one column."""
    return AccountCell(row_of(spot) + ODDS * odds, column)


def post_roll(
    add: Callable[[AccountCell, int], None],
    house: House,
    layout: Layout,
    decisions: Iterable[Decision],
) -> None:
    """Pass one roll's amounts to `add`: what was up, wagered and decided on each bet and its odds.

    The expected net is posted elsewhere, because compiled code shares this function but not that.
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
    """The sums in each cell of the account by bet, for one session or for many."""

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
        """The cells that are not zero, each with its sum, sorted."""
        return tuple(sorted((cell, amount) for cell, amount in self._sums.items() if amount))

    def total(self, column: str) -> int:
        return sum(amount for cell, amount in self._sums.items() if cell.column == column)


class Bookkeeper:
    """Keeps one session's account by bet. The session loop tells it of each roll and each move."""

    def __init__(self, house: House, expectation: Expectation, postings: Postings = ()) -> None:
        self._house, self._expectation, self.account = house, expectation, Account(postings)

    def copy(self) -> "Bookkeeper":
        return Bookkeeper(self._house, self._expectation, self.account.postings)

    def take(self) -> Postings:
        """Return all that has been posted, and empty the account."""
        postings, self.account = self.account.postings, Account()
        return postings

    def roll(self, point: int, layout: Layout, decisions: Iterable[Decision]) -> None:
        """Post a roll: its decisions, and the expected net of the bets that were up for it."""
        post_roll(self.account.add, self._house, layout, decisions)
        for wager in layout:  # of a line, come or put bet, only the odds count roll by roll
            cell = cell_of(wager.spot, EXPECTED, wager.spot.kind in TAKES_ODDS)
            self.account.add(cell, self._expectation.of_roll(point, (wager,)))

    def change(self, point: int, before: Layout, after: Layout) -> None:
        """Post the expected result of line, come, put and side bets that went up or came down."""
        if before == after:
            return
        for sign, layout in ((-1, before), (1, after)):
            for wager in layout:
                worth = self._expectation.of_change(point, (), (wager,))
                self.account.add(cell_of(wager.spot, EXPECTED), sign * worth)
