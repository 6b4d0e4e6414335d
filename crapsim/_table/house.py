"""`House`: what a table with given rules allows, charges and pays, in cents."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from crapsim._base.money import money, to_cents
from crapsim._table import bets
from crapsim._table.bets import Layout, Spot
from crapsim._table.dice.model import BOX_NUMBERS, WAYS
from crapsim._table.pays import Decider, deciders, odds_pay
from crapsim._table.rules import Rules, changed_rules
from crapsim._table.side_rule import BUILT_IN, SideRule
from crapsim._table.side_table import SideTable

_COMMISSION_DIVISOR = 20  # the commission is 5%
# Added before dividing, so that the division rounds as the house rule says.
_COMMISSION_BIAS = {"down": 0, "nearest": _COMMISSION_DIVISOR // 2, "up": _COMMISSION_DIVISOR - 1}
_FEW_MULTIPLES = 5  # up to this many multiples of odds are tried one by one
_ON_FACES = ("hard", "hop")  # the kinds that a roll's total alone cannot decide
# The kinds that pay commission when they go up, by the house rule.
_UP_FRONT = {"up-front": ("buy", "lay"), "on-win": (), "buy-on-win": ("lay",)}

# A search for the most odds that cash covers: for each pass, the multiples to try adding.
Search = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class OddsSize:
    """The size of odds: a fraction of the flat bet, rounded down to a multiple of `step` cents."""

    numerator: int
    denominator: int
    step: int

    def behind(self, flat: int) -> int:
        """Return the cents of odds that go behind a flat bet."""
        return flat * self.numerator // (self.denominator * self.step) * self.step

    def rounded(self, cents: int) -> int:
        return cents // self.step * self.step


@lru_cache(maxsize=256)
def _built_in_table(spot: Spot, pays: tuple[Any, ...], points: tuple[int, ...]) -> SideTable:
    """Build the lookup table that decides a built-in side bet, cached by its pays."""
    bet = BUILT_IN[spot.kind]
    rule = partial(bet.rule, spot.number, *pays) if bet.numbers else partial(bet.rule, *pays)
    return SideTable(SideRule(str(spot), rule), bet.opens, points)


def _odds_limit(odds: str | float, number: int) -> Fraction:
    """Return the most odds that the `odds` house rule allows on a number, as a multiple."""
    if odds == "3-4-5":  # which goes on to 2 and 1 times on a crapless table
        return Fraction(WAYS[number])
    multiples = str(odds).split("-") if isinstance(odds, str) else [str(odds)] * 3
    return Fraction(multiples[max(WAYS[number] - WAYS[4], 0)])


class House:
    """A table's rules in the form that play needs: limits, pays and commission, in cents.

    `can_seven_out` is False if the dice are so unfair that no shooter ever sevens out.
    """

    def __init__(self, rules: Rules, can_seven_out: bool = True) -> None:
        self.rules, self.can_seven_out = rules, can_seven_out
        self.chip = self.cents_per_chip = to_cents("chip", rules.chip)
        self.minimum = to_cents("table_min", rules.table_min) if rules.table_min else self.chip
        self.maximum = to_cents("table_max", rules.table_max) if rules.table_max else None
        self.points = bets.CRAPLESS_NUMBERS if rules.crapless else BOX_NUMBERS
        self.own_tables = {bet.name: bet._table(self.points) for bet in rules.side_bets}
        self.own_names = tuple(self.own_tables)
        self.cut_side_bets = [name for name, table in self.own_tables.items() if table.is_cut]
        self._odds_limits = {number: _odds_limit(rules.odds, number) for number in self.points}
        self._up_front = _UP_FRONT[rules.commission]
        # Every cached rule compares houses, and text is far quicker to compare than `Rules`.
        self._key = repr(rules), can_seven_out, *self.own_tables.values()

    def __getstate__(self) -> dict[str, Any]:
        return {"rules": self.rules, "can_seven_out": self.can_seven_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(House(state["rules"], state.get("can_seven_out", True))))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, House) and self._key == other._key and self.chip == other.chip

    def __hash__(self) -> int:
        return hash(self._key[0])

    def in_chips(self) -> "House":
        """Return a copy of this house that counts money in chips, as compiled code does."""
        house = object.__new__(House)
        vars(house).update(vars(self), chip=1)
        house.minimum = self.minimum // self.chip
        house.maximum = self.maximum and self.maximum // self.chip
        return house

    def settings(self) -> dict[str, Any]:
        """Return the house rules that differ from the defaults, as plain data."""
        own = {bet.name: bet._settings(self.own_tables[bet.name]) for bet in self.rules.side_bets}
        return changed_rules(self.rules) | ({"side_bets": own} if own else {})

    @lru_cache(maxsize=1024)  # noqa: B019
    def side_table(self, spot: Spot) -> SideTable:
        """Return the lookup table of what each roll does to a side bet, built in or a user's."""
        if spot.kind in self.own_tables:
            return self.own_tables[spot.kind]
        pays = tuple(getattr(self.rules, rule) for rule in BUILT_IN[spot.kind].pays)
        return _built_in_table(spot, pays, self.points)

    def opens(self, spot: Spot) -> str:
        """Say when a bet may go up: "any", "come-out", "new-shooter" or "after-seven"."""
        if spot.is_side:
            return self.side_table(spot).opens
        return "come-out" if spot.kind in bets.LINE else "any"

    def needs_faces(self, spot: Spot) -> bool:
        """Say whether a bet may tell apart two rolls with the same total."""
        if spot.is_side:
            return self.side_table(spot).reads_dice or self.side_table(spot).is_cut
        return spot.kind in _ON_FACES

    def require_no_faces(self, spot: Spot) -> None:
        """Refuse a bet that depends on the faces, for recorded rolls that have only totals."""
        if self.side_table(spot).reads_dice if spot.is_side else spot.kind in _ON_FACES:
            raise ValueError(f"{spot} needs the faces of the dice, and these rolls are totals")

    def round_down(self, cents: int, times: Fraction | int = 1) -> int:
        """Multiply an amount by a fraction, and round the product down to a chip."""
        return cents * times.numerator // (times.denominator * self.chip) * self.chip

    def least(self, spot: Spot) -> int:
        """Return the smallest stake: the table minimum, or a chip for centre and side bets."""
        return (
            self.minimum
            if spot.kind in (*bets.TAKES_ODDS, *bets.ON_A_NUMBER, "field")
            else self.chip
        )

    def offers(self, spot: Spot) -> bool:
        """Say whether the table has a bet. Crapless adds 2, 3, 11 and 12, and has no don'ts."""
        if spot.kind in bets.DONT:
            return not self.rules.crapless
        return spot.kind == "hop" or spot.is_side or spot.number in (0, *self.points)

    def check(self, spot: Spot, stake: int) -> None:
        """Raise `ValueError` for a bet or a stake that this table never takes."""
        self._check_spot(spot)
        if stake % self.chip:
            raise ValueError(
                f"{spot}: a stake of {money(stake)} is not a multiple of the {money(self.chip)} "
                "chip; round it, or change the chip rule"
            )
        if stake < self.least(spot):
            raise ValueError(
                f"{spot}: a stake of {money(stake)} is below the table minimum of "
                f"{money(self.minimum)}; raise it, or change the table_min rule"
            )

    def _check_spot(self, spot: Spot) -> None:
        """Refuse a bet that lacks its number, is not offered, or might never be decided."""
        if spot.kind in bets.NUMBERS and not spot.number:
            example = Spot(spot.kind, bets.NUMBERS[spot.kind][len(bets.NUMBERS[spot.kind]) // 2])
            raise ValueError(f"{spot} needs a number, as in {str(example)!r}")
        if not self.offers(spot):
            needed = "false" if self.rules.crapless else "true"
            props = (kind for kind, totals in bets.SINGLES.items() if totals == (spot.number,))
            raise ValueError(
                f"this table has no {spot} bet; it needs the rule crapless={needed}"
                + "".join(f", and the one-roll bet is {kind!r}" for kind in props)
            )
        if not self.can_seven_out and spot.kind in ("put", *BUILT_IN):
            raise ValueError(f"these dice never seven out, so a {spot} bet might never be decided")

    @lru_cache(maxsize=4096)  # noqa: B019
    def odds_size(
        self, kind: str, number: int, times: Fraction | int | None, within_limit: bool = False
    ) -> OddsSize:
        """Return the size of odds of `times` the flat bet, or with None, at the table's limit.

        The don't side lays enough to win that multiple. `within_limit` cuts it to the limit.
        """
        limit, pay = self._odds_limits[number], odds_pay(kind, number)
        times = limit if times is None else min(times, limit) if within_limit else times
        share = Fraction(times / pay if kind in bets.DONT else times)
        step = self.chip * (pay.denominator if self.rules.proper_odds else 1)
        return OddsSize(share.numerator, share.denominator, step)

    @lru_cache(maxsize=256)  # noqa: B019
    def odds_search(self, times: Fraction | int | None) -> Search:
        """List the multiples of odds to try when cash cannot cover `times` the flat bet.

        The aim is the largest affordable whole multiple. If there are few, all are tried. More get
        a binary search, which keeps compiled code small.
        """
        most = max(self._odds_limits.values())
        below = max(math.ceil(most if times is None else min(times, most)) - 1, 0)
        if below <= _FEW_MULTIPLES:
            return (tuple(range(1, below + 1)),)
        return tuple((1 << bit,) for bit in reversed(range(below.bit_length())))

    @lru_cache(maxsize=1024)  # noqa: B019
    def clean_stake(self, spot: Spot) -> int:
        """Return the smallest stake that a bet pays in full, such as $6 on the place 6."""
        if spot.is_side:  # a Fire bet is pressed by any amount
            endings = () if spot.kind == "fire" else self.side_table(spot).endings
        else:
            endings = tuple(each.ending for each in self.deciders(spot))
        return self.chip * math.lcm(*(ending.pay.denominator for ending in endings))

    @lru_cache(maxsize=1024)  # noqa: B019
    def deciders(self, spot: Spot) -> tuple[Decider, ...]:
        """List a bet's possible results, each with the rolls that cause it. Not for side bets."""
        return deciders(self.rules, self.points, spot)

    def pressed(self, spot: Spot, stake: int, extra: int) -> int:
        """Add `extra` to a stake, rounded down to one that pays in full, but not below `stake`."""
        return max(stake, stake + extra - (stake + extra) % self.clean_stake(spot))

    def power_pressed(self, spot: Spot, stake: int, extra: int) -> int:
        """Add `extra` to a stake, rounded up to one that pays in full."""
        return stake + extra + -(stake + extra) % self.clean_stake(spot)

    def unit(self, spot: Spot) -> int:
        """Return what the "press" progression adds: $5 or $6, rounded up to a chip."""
        return -(-bets.unit_of(spot) // self.cents_per_chip) * self.chip

    def commission(self, spot: Spot, stake: int) -> int:
        """Return the 5% that a buy or lay bet owes, which is a chip at least. Other bets owe 0."""
        if spot.kind not in ("buy", "lay") or not stake:
            return 0
        base = self.round_down(stake, _commission_base(spot))
        bias = _COMMISSION_BIAS[self.rules.commission_rounding]
        return max(1, (base // self.chip + bias) // _COMMISSION_DIVISOR) * self.chip

    def price(self, spot: Spot, stake: int) -> int:
        """Return the cash that a stake ties up: the stake, and any commission paid up front."""
        return stake + self.commission(spot, stake) if spot.kind in self._up_front else stake

    def most_for(self, spot: Spot, cash: int) -> int:
        """Return the largest stake that some cash pays for, with any commission due up front."""
        if spot.kind not in self._up_front:
            return self.round_down(cash)
        # The commission is within a chip or so of a twentieth, so step down from just above.
        share = _COMMISSION_DIVISOR / (_COMMISSION_DIVISOR + _commission_base(spot))
        stake = self.round_down(cash, share) + 2 * self.chip
        for _ in range(4):
            stake -= self.chip if self.price(spot, stake) > cash else 0
        return stake

    def value(self, layout: Layout) -> int:
        """Return the cash that a layout ties up: stakes, odds and commission paid up front."""
        cents = 0
        for wager in layout:
            cents += self.price(wager.spot, wager.stake) + wager.odds
        return cents


def _commission_base(spot: Spot) -> Fraction:
    """Return the share of a stake on which commission is due: all of a buy, and a lay's win."""
    return odds_pay("lay", spot.number) if spot.kind == "lay" else Fraction(1)
