"""What one roll does to the bets. Every bet's rule is here, once."""

from functools import lru_cache
from typing import NamedTuple

from crapsim._dice.streams import Faces
from crapsim._money import money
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


Settlement = tuple[Wager | None, Decision | None]


def next_point(house: House, point: int, total: int) -> int:
    if point:
        return 0 if total in (point, 7) else point
    return total if total in house.points else 0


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


def rolled_out(layout: Layout) -> Layout:
    """Return the bets that stay up when the player stops."""
    return tuple(wager for wager in layout if wager.spot.kind in TAKES_ODDS + SIDE)


@lru_cache(maxsize=2**15)
def _settle_one(
    house: House, point: int, wager: Wager, roll: Faces
) -> tuple[Wager | None, Decision | None, int]:
    kind, total = wager.spot.kind, sum(roll)
    if kind in NEEDS_FACES and len(roll) == 1:
        raise ValueError(f"{wager.spot} needs the faces of the dice, and these rolls are totals")
    settlement: Settlement
    if kind in TAKES_ODDS:
        settlement = _line_bet(house, point, wager, total)
    elif not _works(house, point, wager):
        settlement = wager, None
    elif kind == "fire":
        settlement = _fire(house, point, wager, total)
    elif kind in COLLECTS:
        settlement = _small_tall_all(house, wager, total)
    else:
        result = _result(house, wager.spot, roll)
        decision = None if result is None else _decide(house, wager, result, total)
        stays = result is None or (result == WON and kind in STAYS_UP)
        settlement = wager if stays else None, decision
    left, decision = settlement
    freed = 0 if left else house.value((wager,))
    return left, decision, decision.net + freed if decision else 0


def _works(house: House, point: int, wager: Wager) -> bool:
    if wager.mode == Mode.OFF:
        return False
    if point or wager.mode == Mode.WORKING:
        return True
    if wager.mode == Mode.OFF_ON_COME_OUT:
        return False
    kind = wager.spot.kind
    return house.rules.hardways_work if kind == "hard" else kind not in _OFF_ON_COME_OUT


def _result(house: House, spot: Spot, roll: Faces) -> int | None:
    """Judge a bet on a number, a hardway or a one-roll bet."""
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
    if kind == "hop":
        return WON if 10 * min(roll) + max(roll) == number else LOST
    assert kind in PROPS
    pay = house.pay(spot, total)
    return WON if pay > 0 else LOST if pay < 0 else PUSHED


def _decide(house: House, wager: Wager, result: int, total: int) -> Decision:
    spot, stake = wager.spot, wager.stake
    price = house.price(spot, stake)
    if result != WON:
        # With a low pay table, the winning part of a split bet only softens the loss.
        net = (
            house.round_down(stake, house.pay(spot, total))
            if spot.kind in PROPS
            else result * price
        )
        return Decision(spot, result, stake, 0, net, net, price)
    net = house.round_down(stake, house.pay(spot, total)) - house.commission(spot, stake)
    return Decision(spot, WON, stake, net + price - stake, net, net, price)


def _line_bet(house: House, point: int, wager: Wager, total: int) -> Settlement:
    """Settle a pass, come or put bet, or its don't, with its odds."""
    kind, stake = wager.spot.kind, wager.stake
    side = -1 if kind in DONT else 1
    number = point if kind in LINE else wager.spot.number
    if not number:
        if total in house.points:
            return wager._replace(spot=Spot(kind, total)) if kind in COME else wager, None
        barred = kind in DONT and total == 12
        result = PUSHED if barred else side * (WON if total in (7, 11) else LOST)
    elif total in (number, 7):
        result = side * (WON if total == number else LOST)
    else:
        return wager, None
    odds = wager.odds if _works(house, point, wager) else 0
    odds_net = (
        house.round_down(odds, house.odds_pay(kind, number)) if odds and result == WON else -odds
    )
    flat_net = result * stake
    return None, Decision(
        wager.spot, result, stake, max(flat_net, 0), flat_net, flat_net + odds_net, stake + odds
    )


def _fire(house: House, point: int, wager: Wager, total: int) -> Settlement:
    marks = wager.marks | (total == point and point in BOX_NUMBERS) << total
    made = marks.bit_count()
    if not (point and total == 7) and made < len(BOX_NUMBERS):
        return wager._replace(marks=marks), None
    if made < 4:
        return None, _decide(house, wager, LOST, total)
    won = house.round_down(wager.stake, house.listed_pay(f"fire_{made}"))
    return None, Decision(wager.spot, WON, wager.stake, won, won, won, wager.stake)


def _small_tall_all(house: House, wager: Wager, total: int) -> Settlement:
    if total == 7:
        return None, _decide(house, wager, LOST, total)
    numbers = COLLECTS[wager.spot.kind]
    marks = wager.marks | (total in numbers) << total
    if marks.bit_count() < len(numbers):
        return Wager(wager.spot, wager.stake, marks=marks), None
    return None, _decide(house, wager, WON, total)
