"""What a table with given rules allows and pays, in cents."""

import copy
import math
import zlib
from fractions import Fraction
from operator import attrgetter
from typing import Any

from crapsim._base.money import money, to_cents
from crapsim._table.bets import (
    BOX_NUMBERS,
    COLLECTS,
    CRAPLESS_NUMBERS,
    DONT,
    NO_MINIMUM,
    NUMBERS,
    PROPS,
    SIDE,
    SINGLES,
    TAKES_ODDS,
    Layout,
    Spot,
    unit_of,
)
from crapsim._table.dice.model import WAYS
from crapsim._table.rules import Rules

# By the ways to roll the number: 1 for 2 and 12, up to 5 for 6 and 8.
_PLACE_PAYS = {
    1: Fraction(11, 2),
    2: Fraction(11, 4),
    3: Fraction(9, 5),
    4: Fraction(7, 5),
    5: Fraction(7, 6),
}
_PLACE_LOSE_PAYS = {3: Fraction(5, 11), 4: Fraction(5, 8), 5: Fraction(4, 5)}
_HARD_PAYS = {3: Fraction(7), 5: Fraction(9)}
_REPEATER_PAYS = {1: 39, 2: 49, 3: 64, 4: 79, 5: 89}
_COMMISSION_DIVISOR = 20
_COMMISSION_BIAS = {"down": 0, "nearest": _COMMISSION_DIVISOR // 2, "up": _COMMISSION_DIVISOR - 1}


_TRUE_ODDS = {number: Fraction(WAYS[7], WAYS[number]) for number in CRAPLESS_NUMBERS}
_LAID_ODDS = {number: 1 / pay for number, pay in _TRUE_ODDS.items()}


class House:
    # Every cache of the reference compares houses, and text is far quicker to compare than rules.
    _identity = attrgetter("_rules_text", "chip", "can_seven_out")

    def __init__(self, rules: Rules, can_seven_out: bool = True) -> None:
        self.rules, self.can_seven_out = rules, can_seven_out
        self.chip = to_cents("chip", rules.chip)
        self.minimum = to_cents("table_min", rules.table_min) if rules.table_min else self.chip
        self.maximum = to_cents("table_max", rules.table_max) if rules.table_max else None
        self.points = CRAPLESS_NUMBERS if rules.crapless else BOX_NUMBERS
        self._cents_per_chip = self.chip
        self._rules_text = repr(rules)
        self._hash = zlib.crc32(self._rules_text.encode())  # the same in every process
        self.up_front = rules.commission == "up-front"
        self._clean_stakes: dict[Spot, int] = {}
        self._odds_limits = {
            number: Fraction(WAYS[number] if rules.odds == "3-4-5" else str(rules.odds))
            for number in self.points
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(House(state["rules"])) | state)  # an older pickle has less

    def __eq__(self, other: object) -> bool:
        return isinstance(other, House) and self._identity(self) == self._identity(other)

    def __hash__(self) -> int:
        return self._hash

    def in_chips(self) -> "House":
        """Return this house with money counted in chips, as compiled strategies count it."""
        house = copy.copy(self)
        house.chip, house.minimum = 1, self.minimum // self.chip
        house.maximum = self.maximum and self.maximum // self.chip
        house._clean_stakes = {}
        return house

    def round_down(self, cents: int, times: Fraction | int = 1) -> int:
        return cents * times.numerator // (times.denominator * self.chip) * self.chip

    def least(self, kind: str) -> int:
        return self.chip if kind in NO_MINIMUM else self.minimum

    def offers(self, spot: Spot) -> bool:
        if spot.kind in DONT:
            return not self.rules.crapless
        return spot.kind in ("hop", "repeater") or spot.number in (0, *self.points)

    def check(self, spot: Spot, stake: int) -> None:
        """Refuse a bet that this table never takes."""
        if spot.kind in NUMBERS and not spot.number:
            example = Spot(spot.kind, NUMBERS[spot.kind][len(NUMBERS[spot.kind]) // 2])
            raise ValueError(f"{spot} needs a number, as in {str(example)!r}")
        if not self.offers(spot):
            needed = "false" if self.rules.crapless else "true"
            raise ValueError(f"this table has no {spot} bet; it needs the rule crapless={needed}")
        if not self.can_seven_out and spot.kind in ("put", *SIDE):
            raise ValueError(f"these dice never seven out, so a {spot} bet might never be decided")
        if stake % self.chip:
            raise ValueError(
                f"{spot}: a stake of {money(stake)} is not a multiple of the {money(self.chip)} "
                "chip; round it, or change the chip rule"
            )
        if stake < self.least(spot.kind):
            raise ValueError(
                f"{spot}: a stake of {money(stake)} is below the table minimum of "
                f"{money(self.minimum)}; raise it, or change the table_min rule"
            )

    def listed_pay(self, rule: str) -> Fraction:
        return Fraction(str(getattr(self.rules, rule.replace("-", "_"))))

    @staticmethod
    def odds_pay(kind: str, number: int) -> Fraction:
        return (_LAID_ODDS if kind in DONT or kind == "lay" else _TRUE_ODDS)[number]

    def odds_multiple(self, kind: str, number: int, times: Fraction | int | None) -> Fraction:
        """Return odds over flat bet, at a multiple or the limit. A don't lays to win that."""
        times = self._odds_limits[number] if times is None else times
        return Fraction(times * _TRUE_ODDS[number] if kind in DONT else times)

    def odds_step(self, kind: str, number: int) -> int:
        """Return what odds are a multiple of."""
        return self.chip * (
            self.odds_pay(kind, number).denominator if self.rules.proper_odds else 1
        )

    def odds_stake(self, kind: str, number: int, flat: int, times: Fraction | int | None) -> int:
        multiple, step = self.odds_multiple(kind, number, times), self.odds_step(kind, number)
        return flat * multiple.numerator // (multiple.denominator * step) * step

    def pay(self, spot: Spot, total: int) -> Fraction:
        """Return what a bet pays to 1 if `total` wins it. Fire has its own table."""
        kind, number = spot
        if kind in ("buy", "lay"):
            return self.odds_pay(kind, number)
        if table := {"place": _PLACE_PAYS, "place-lose": _PLACE_LOSE_PAYS, "hard": _HARD_PAYS}.get(
            kind
        ):
            return table[WAYS[number]]
        if kind == "field" and total in (2, 12):
            return self.listed_pay(f"field_{total}")
        if kind == "hop":
            return self.listed_pay("hop" if number % 11 else "hop_pair")
        if kind in COLLECTS:
            return self.listed_pay(kind)
        if kind == "repeater":
            return Fraction(_REPEATER_PAYS[WAYS[number]])
        if kind in PROPS:  # the losing parts come off the win
            each = [self.listed_pay(part) if total in SINGLES[part] else -1 for part in PROPS[kind]]
            return Fraction(sum(each), len(each))
        if kind not in (*TAKES_ODDS, "big", "field", "fire"):
            raise AssertionError(f"{kind} has no pay table")
        return Fraction(1)

    def clean_stake(self, spot: Spot) -> int:
        """Return the smallest stake that the bet pays without breakage."""
        if spot not in self._clean_stakes:
            pays = (self.pay(spot, total) for total in range(2, 13))
            self._clean_stakes[spot] = self.chip * math.lcm(*(pay.denominator for pay in pays))
        return self._clean_stakes[spot]

    def pressed(self, spot: Spot, stake: int, extra: int) -> int:
        return max(stake, stake + extra - (stake + extra) % self.clean_stake(spot))

    def power_pressed(self, spot: Spot, stake: int, extra: int) -> int:
        return stake + extra + -(stake + extra) % self.clean_stake(spot)

    def unit(self, spot: Spot) -> int:
        """Return what `press` adds: a dealer's unit, rounded up to a chip."""
        return -(-unit_of(spot) // self._cents_per_chip) * self.chip

    def commission(self, spot: Spot, stake: int) -> int:
        if spot.kind not in ("buy", "lay") or not stake:
            return 0
        base = self.round_down(stake, _LAID_ODDS[spot.number]) if spot.kind == "lay" else stake
        bias = _COMMISSION_BIAS[self.rules.commission_rounding]
        chips = (base // self.chip + bias) // _COMMISSION_DIVISOR
        return max(1, chips) * self.chip

    def price(self, spot: Spot, stake: int) -> int:
        """Return the cash that a stake ties up."""
        return stake + self.commission(spot, stake) if self.up_front else stake

    def value(self, layout: Layout) -> int:
        return sum([self.price(wager.spot, wager.stake) + wager.odds for wager in layout])
