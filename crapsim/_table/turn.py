"""A strategy's turn before a roll: what it may change, and what cash allows."""

from bisect import bisect_right
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._table.bets import (
    AFTER_A_SEVEN,
    COME,
    DONT,
    LINE,
    SIDE,
    TAKES_ODDS,
    Layout,
    Mode,
    Spot,
    Wager,
)
from crapsim._table.dice.model import WAYS
from crapsim._table.house import House
from crapsim._table.limits import Limits
from crapsim._table.settle import odds_number
from crapsim._table.view import CASH, Cap, LastRoll, MoneyGuard, Untracked


class Odds(NamedTuple):
    """Odds as asked for: a multiple, an amount in cents, 3-4-5x, or else the table's limit."""

    times: Fraction | int | None = None
    cents: int | None = None
    three_four_five: bool = False

    def multiple(self, number: int) -> Fraction | int | None:
        return WAYS[number] if self.three_four_five else self.times


class Turn:
    """One part of a strategy at the table, in cents. It sees only its own bets."""

    __slots__ = (
        "_last",
        "bets",
        "caps",
        "clipped",
        "guard",
        "house",
        "leaving",
        "limits",
        "notes",
        "point",
        "reduced",
        "skipped",
        "spent",
        "untracked",
    )

    def __init__(
        self,
        house: House,
        limits: Limits,
        point: int,
        layout: Layout,
        last: LastRoll,
        guard: MoneyGuard,
    ) -> None:
        self.house, self.limits, self.point, self.guard = house, limits, point, guard
        self.bets = {wager.spot: wager for wager in layout}
        self._last = last
        self.spent = self.skipped = self.reduced = self.clipped = 0
        self.leaving = False
        self.untracked: str | Cap | None = None
        self.caps: dict[str, int] | None = None  # a table's limits on the player's counters
        self.notes: set[tuple[str, Spot]] | None = None  # what was asked, if someone is looking

    @property
    def layout(self) -> Layout:
        return tuple(sorted(self.bets.values()))

    def recall(self, what: str) -> Any:
        """Return a field of `LastRoll`."""
        value = getattr(self._last, what)
        if value is ...:
            self.retrace(what)
        return value

    def retrace(self, what: str | Cap) -> NoReturn:
        self.untracked = what
        raise Untracked(what)

    def note(self, what: str, spot: Spot) -> None:
        if self.notes is not None:
            self.notes.add((what, spot))

    def matching(self, spot: Spot) -> list[Wager]:
        return sorted([wager for wager in self.bets.values() if spot.includes(wager.spot)])

    def number_of(self, spot: Spot) -> int:
        return odds_number(spot, self.point)

    def why_not(self, spot: Spot) -> str | None:
        """Say when a bet may go up or be raised, if that is not now."""
        kind = spot.kind
        if kind in LINE:
            return "while the point is off" if self.point else None
        if kind in COME and spot.number:
            return f"in the box, as {kind!r}"
        if kind in COME or kind == "put":
            return None if self.point else "while a point is on"
        if kind == "fire":
            return None if self.recall("new_shooter") else "before a new shooter's first roll"
        if kind in AFTER_A_SEVEN:
            return None if self.recall("after_seven") else "on the first roll or straight after a 7"
        return None

    def is_contract(self, spot: Spot) -> bool:
        if spot.kind in SIDE:
            return self.why_not(spot) is not None
        return spot.kind in TAKES_ODDS and spot.kind not in DONT and self.number_of(spot) > 0

    def _covers(self, cents: int) -> bool:
        return self.guard.at_least(CASH, self.spent + cents)

    def stake(self, spot: Spot, wanted: int, mode: int = Mode.DEFAULT, base: int = 0) -> bool:
        """Set a bet's stake; return False if it was skipped for want of cash.

        A progression gives its `base`, down to which the stake may fall to the cash left.
        """
        house = self.house
        old = self.bets.get(spot) or Wager(spot, 0, mode=mode)
        stake = min(wanted, house.maximum or wanted)
        clipped = stake < wanted
        if stake == old.stake:
            self.clipped += clipped and base > 0
            return True
        if stake > old.stake and (when := self.why_not(spot)):
            raise ValueError(
                f"{spot} may go up or be raised only {when}; "
                f"ask player.can_bet({str(spot)!r}) first"
            )
        if stake < old.stake:
            self._check_free(spot)
        self._check_size(stake)
        paid = house.price(spot, old.stake)
        if not self._covers(house.price(spot, stake) - paid):
            lowest = max(min(base, stake), old.stake)
            if not base or not self._covers(house.price(spot, lowest) - paid):
                self.skipped += 1
                return False
            stake = self._most_affordable(spot, self.guard.read(CASH) - self.spent + paid)
            self.reduced += 1
        self.clipped += clipped
        self.spent += house.price(spot, stake) - paid
        self.bets[spot] = Wager(spot, stake, old.odds, old.mode, old.marks)
        if old.odds and stake < old.stake:  # a smaller flat bet may back less
            self.take_odds(spot, Odds(cents=old.odds))
        return True

    def _most_affordable(self, spot: Spot, cash: int) -> int:
        stakes = range(0, cash + 1, self.house.chip)
        return stakes[
            bisect_right(stakes, cash, key=lambda stake: self.house.price(spot, stake)) - 1
        ]

    def _check_size(self, stake: int) -> None:
        """Refuse what even an unlimited bankroll's stand-in might not cover."""
        if stake + self.spent > MAX_CENTS and self.limits.bankroll is None:
            raise MoneyOverflow

    def _check_free(self, spot: Spot) -> None:
        if self.is_contract(spot):
            raise ValueError(
                f"{spot} is a contract bet now, and cannot be reduced or taken down; "
                "leave it up until it is decided"
            )

    def take_down(self, spot: Spot) -> None:
        self._check_free(spot)
        self.spent -= self.house.value((self.bets.pop(spot),))

    def take_odds(self, spot: Spot, odds: Odds) -> None:
        """Set the odds behind a flat bet that has a number."""
        house, old = self.house, self.bets[spot]
        number = self.number_of(spot)
        flat = (spot.kind, number, old.stake)
        if odds.cents is None:
            wanted = house.odds_stake(*flat, odds.multiple(number))
        else:
            wanted = odds.cents - odds.cents % house.odds_step(spot.kind, number)
        stake = min(wanted, house.odds_stake(*flat, None))
        clipped = stake < wanted
        if stake == old.odds:
            return
        self._check_size(stake)
        if not self._covers(stake - old.odds):
            full, stake, times = stake, old.odds, 1
            while (multiple := house.odds_stake(*flat, times)) < full and self._covers(
                multiple - old.odds
            ):
                stake, times = max(stake, multiple), times + 1
            if stake == old.odds:
                self.skipped += not stake
                return
            self.reduced += 1
        self.clipped += clipped
        self.spent += stake - old.odds
        self.bets[spot] = Wager(spot, old.stake, stake, old.mode)
