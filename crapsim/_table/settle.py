"""What one roll does to the bets.

What a strategy can learn of the last roll. A state table tracks only what it is seen to ask.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from crapsim._base.money import money
from crapsim._table.bets import COME, DONT, LINE, TAKES_ODDS, Layout, Mode, Spot, Wager, layout_of
from crapsim._table.endings import EVEN_MONEY, LOSS, NO_THROW, PUSH, PUSHED, WON, Ending, Throw
from crapsim._table.house import House
from crapsim._table.pays import odds_pay

STAYS_UP = ("place", "place-lose", "big", "hard")
_OFF_ON_COME_OUT = ("pass", "come", "put", "place", "buy")
_BOXES = tuple(map(Spot, COME))


class Decision(NamedTuple):
    """A bet that a roll decided, in cents."""

    spot: Spot
    result: int
    stake: int
    winnings: int  # paid on the flat bet, less commission that is taken from a win
    flat_net: int
    net: int  # with the odds
    wagered: int  # the stake, its working odds and commission paid up front

    def __str__(self) -> str:
        if self.result == PUSHED:
            return f"{self.spot} pushes"
        if self.result == WON:
            return f"{self.spot} wins {money(self.net)}"
        return f"{self.spot} loses {money(-self.net)}"


class Settled(NamedTuple):
    layout: Layout
    decisions: Iterable[Decision]
    net: int
    wagered: int


def settle(house: House, point: int, layout: Layout, throw: Throw) -> Settled:
    """Settle bets against the point as it stood, and let come bets travel."""
    bets, decisions, net, wagered = {}, {}, 0, 0
    for wager in layout:
        bets[wager.spot], decision = _settle_one(house, point, wager, throw)
        if decision:
            if wager.stake:
                decisions[wager.spot] = decision
            net += decision.net
            wagered += decision.wagered
    for box in _BOXES:
        if box in bets:
            _travel(house, bets, box, throw.total)
    return Settled(layout_of(bets), listed(decisions), net, wagered)


def listed(decisions: dict[Spot, Decision]) -> Iterable[Decision]:
    return tuple(decisions.values())


def _travel(house: House, bets: dict[Spot, Wager], box: Spot, total: int) -> None:
    """Move a come bet to its number. A bet that was there has just been decided."""
    moving = bets[box]
    for number in house.points:
        if total == number:
            spot = Spot(box.kind, number)
            there = bets[spot] if spot in bets else Wager(spot, 0)
            bets[spot] = there._replace(stake=moving.stake, mode=moving.mode)
    bets[box] = moving._replace(stake=0)


@lru_cache(maxsize=2**15)
def _settle_one(
    house: House, point: int, wager: Wager, throw: Throw
) -> tuple[Wager, Decision | None]:
    """Return what stays on the layout, and the decision if there is one."""
    spot, ending = wager.spot, None
    if not throw.low:
        house.require_no_faces(spot)
    working = works(house, point, spot.kind, wager.mode)
    if spot.is_side:
        if wager.stake:
            marks, ending = house.side_table(spot).after(wager.marks, point, throw)
            wager = wager._replace(marks=marks)
    elif spot.kind in TAKES_ODDS or working:
        ending = judge(house, point, spot, throw)
    if ending is None:
        return wager, None
    decision = _decide(house, point, wager, working, ending)
    if spot.kind in STAYS_UP and decision.result == WON:
        return wager, decision
    return wager._replace(stake=0, odds=0), decision


def _decide(house: House, point: int, wager: Wager, working: bool, ending: Ending) -> Decision:
    spot, stake, result = wager.spot, wager.stake, ending.result
    price, odds = house.price(spot, stake), wager.odds if working else 0
    net = flat_net = net_of(house, spot, stake, ending)
    if spot.kind in TAKES_ODDS and result != PUSHED and (spot.number or spot.kind in LINE):
        net += odds_net(house, spot.kind, odds_number(spot, point), odds, result)
    winnings = flat_net + price - stake if result == WON else 0
    return Decision(spot, result, stake, winnings, flat_net, net, price + odds)


def works(house: House, point: int, kind: str, mode: int) -> bool:
    """Say whether a bet is in action on this roll; for a line, come or put bet, its odds."""
    if mode == Mode.OFF:
        return False
    if point or mode == Mode.WORKING:
        return True
    if mode == Mode.OFF_ON_COME_OUT:
        return False
    return house.rules.hardways_work if kind == "hard" else kind not in _OFF_ON_COME_OUT


def judge(house: House, point: int, spot: Spot, throw: Throw) -> Ending | None:
    """Say how a roll ends a working bet that is no side bet, if it does."""
    when_made = LOSS if spot.kind in DONT else EVEN_MONEY
    for ending, totals, low_face in house.deciders(spot):
        ends = throw.total in totals and (not low_face or throw.low == low_face)
        if spot.kind in LINE and point:
            ends = ending is not PUSH and throw.total == (point if ending is when_made else 7)
        if ends:
            return ending
    return None


def net_of(house: House, spot: Spot, stake: int, ending: Ending) -> int:
    """Return what a flat bet makes or loses, after commission."""
    if ending.loses_all:
        return -house.price(spot, stake)
    # With a low pay table, the winning part of a split bet only softens the loss.
    return house.round_down(stake, ending.pay) - house.commission(spot, stake)


def odds_number(spot: Spot, point: int) -> int:
    return point if spot.kind in LINE else spot.number


def odds_net(house: House, kind: str, number: int, odds: int, result: int) -> int:
    return house.round_down(odds, odds_pay(kind, number)) if result == WON else -odds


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
