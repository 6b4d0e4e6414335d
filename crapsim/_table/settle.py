"""What one roll does to the bets. `_compiler/settle.py` mirrors it."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from crapsim._base.money import money
from crapsim._table.bets import (
    BOX_NUMBERS,
    COLLECTS,
    COME,
    DONT,
    LINE,
    NEEDS_FACES,
    ON_A_NUMBER,
    PROPS,
    SIDE,
    TAKES_ODDS,
    Layout,
    Mode,
    Spot,
    Wager,
)
from crapsim._table.dice.model import WAYS
from crapsim._table.dice.streams import Faces
from crapsim._table.house import House

WON, PUSHED, LOST = 1, 0, -1

_FIELD = (2, 3, 4, 9, 10, 11, 12)
STAYS_UP = ("place", "place-lose", "big", "hard")
_OFF_ON_COME_OUT = ("pass", "come", "put", "place", "buy")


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
    decisions: tuple[Decision, ...]
    net: int
    to_rack: int
    wagered: int


class Ending(NamedTuple):
    """How a bet is decided, and what it then pays to 1: -1 if the whole stake is lost."""

    result: int
    pay: Fraction


class Verdict(NamedTuple):
    """What a roll does to a working bet, whatever its stake."""

    spot: Spot
    marks: int = 0
    ending: Ending | None = None


LOSS, PUSH, EVEN_MONEY = (Ending(result, Fraction(result)) for result in (LOST, PUSHED, WON))


def settle(house: House, point: int, layout: Layout, roll: Faces) -> Settled:
    """Settle bets against the point as it stood, and let come bets travel."""
    remaining, decisions = [], []
    net = to_rack = wagered = 0
    for wager in layout:
        left, decision, returned = _settle_one(house, point, wager, roll)
        if left:
            remaining.append(left)
        if decision:
            decisions.append(decision)
            net += decision.net
            to_rack += returned
            wagered += decision.wagered
    return Settled(tuple(sorted(remaining)), tuple(decisions), net, to_rack, wagered)


@lru_cache(maxsize=2**15)
def _settle_one(
    house: House, point: int, wager: Wager, roll: Faces
) -> tuple[Wager | None, Decision | None, int]:
    """Return what stays on the layout, the decision if there is one, and the cash returned."""
    spot, stake = wager.spot, wager.stake
    if spot.kind in NEEDS_FACES and len(roll) == 1:
        raise ValueError(f"{spot} needs the faces of the dice, and these rolls are totals")
    working = works(house, point, spot.kind, wager.mode)
    if not working and spot.kind not in TAKES_ODDS:
        return wager, None, 0
    verdict = judge(house, point, spot, wager.marks, roll)
    if not verdict.ending:
        return wager._replace(spot=verdict.spot, marks=verdict.marks), None, 0
    result, price = verdict.ending.result, house.price(spot, stake)
    flat_net = net = net_of(house, spot, stake, verdict.ending)
    odds = wager.odds if working else 0
    if odds:
        net += odds_net(house, spot.kind, odds_number(spot, point), odds, result)
    winnings = flat_net + price - stake if result == WON else 0
    decision = Decision(spot, result, stake, winnings, flat_net, net, price + odds)
    if result == WON and spot.kind in STAYS_UP:
        return wager, decision, net
    return None, decision, net + price + wager.odds


def works(house: House, point: int, kind: str, mode: int) -> bool:
    """Say whether a bet is in action on this roll; for a line, come or put bet, its odds."""
    if mode == Mode.OFF:
        return False
    if point or mode == Mode.WORKING:
        return True
    if mode == Mode.OFF_ON_COME_OUT:
        return False
    return house.rules.hardways_work if kind == "hard" else kind not in _OFF_ON_COME_OUT


def net_of(house: House, spot: Spot, stake: int, ending: Ending) -> int:
    """Return what a flat bet makes or loses, after commission."""
    if ending.pay == -1:
        return -house.price(spot, stake)
    # With a low pay table, the winning part of a split bet only softens the loss.
    return house.round_down(stake, ending.pay) - house.commission(spot, stake)


def odds_number(spot: Spot, point: int) -> int:
    return point if spot.kind in LINE else spot.number


def odds_net(house: House, kind: str, number: int, odds: int, result: int) -> int:
    return house.round_down(odds, house.odds_pay(kind, number)) if result == WON else -odds


def repeats_needed(number: int) -> int:
    return WAYS[number] + 1


def fire_ending(house: House, made: int) -> Ending:
    """Return how Fire ends, for a number of different points made."""
    if getattr(house.rules, f"fire_{made}", None) is None:
        return LOSS
    return Ending(WON, house.listed_pay(f"fire_{made}"))


@lru_cache(maxsize=2**15)
def judge(house: House, point: int, spot: Spot, marks: int, roll: Faces) -> Verdict:
    total = sum(roll)
    if spot.kind in TAKES_ODDS:
        return _line_bet(house, point, spot, total)
    if spot.kind == "fire":
        marks |= (total == point and point in BOX_NUMBERS) << total
        over = (point and total == 7) or marks.bit_count() == len(BOX_NUMBERS)
        return Verdict(spot, marks, fire_ending(house, marks.bit_count()) if over else None)
    if spot.kind in SIDE:
        if spot.kind == "repeater":
            marks += total == spot.number
            won = marks == repeats_needed(spot.number)
        else:
            marks |= (total in COLLECTS[spot.kind]) << total
            won = marks.bit_count() == len(COLLECTS[spot.kind])
        result = WON if won else LOST if total == 7 else None
    elif spot.kind in PROPS:
        pay = house.pay(spot, total)
        return Verdict(spot, 0, Ending(WON if pay > 0 else LOST if pay < 0 else PUSHED, pay))
    else:
        result = _result(spot, roll)
    if result is None:
        return Verdict(spot, marks)
    return Verdict(spot, marks, Ending(WON, house.pay(spot, total)) if result == WON else LOSS)


def _result(spot: Spot, roll: Faces) -> int | None:
    """Judge a bet on a number, a hardway, the field or a hop."""
    kind, number, total = *spot, sum(roll)
    if kind in ON_A_NUMBER:
        winner, loser = (7, number) if kind in ("lay", "place-lose") else (number, 7)
        return WON if total == winner else LOST if total == loser else None
    if kind == "hard":
        if total == number and roll[0] == roll[1]:
            return WON
        return LOST if total in (number, 7) else None
    if kind == "field":
        return WON if total in _FIELD else LOST
    assert kind == "hop"
    return WON if 10 * min(roll) + max(roll) == number else LOST


def _line_bet(house: House, point: int, spot: Spot, total: int) -> Verdict:
    """Judge a pass, come or put bet, or its don't."""
    number = odds_number(spot, point)
    if not number and total in house.points:
        return Verdict(Spot(spot.kind, total) if spot.kind in COME else spot)
    if number and total not in (number, 7):
        return Verdict(spot)
    if not number and spot.kind in DONT and total == 12:
        return Verdict(spot, 0, PUSH)
    dice_win = total == number if number else total in (7, 11)
    return Verdict(spot, 0, EVEN_MONEY if dice_win != (spot.kind in DONT) else LOSS)
