"""Which rolls decide each bet, and what it then pays. Side bets have rules of their own."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from crapsim._table.bets import DONT, LINE, PROPS, SINGLES, TAKES_ODDS, Spot
from crapsim._table.dice.model import WAYS
from crapsim._table.endings import LOSS, Ending, paying
from crapsim._table.rules import Rules

_FIELD = (3, 4, 9, 10, 11)  # which pay even money
# By the ways to roll the number: 1 for 2 and 12, up to 5 for 6 and 8.
_CRAPLESS_PLACE_PAYS = {1: Fraction(11, 2), 2: Fraction(11, 4)}
_PLACE_LOSE_PAYS = {3: Fraction(5, 11), 4: Fraction(5, 8), 5: Fraction(4, 5)}
_ANY_TOTAL = tuple(range(13))


class Decider(NamedTuple):
    """An ending, and the rolls that bring it unless an earlier one of the bet's holds."""

    ending: Ending
    totals: tuple[int, ...]
    low_face: int = 0  # 0 for any


@lru_cache(maxsize=256)
def odds_pay(kind: str, number: int) -> Fraction:
    true_odds = Fraction(WAYS[7], WAYS[number or 4])  # a bet with no number has no odds to pay
    return 1 / true_odds if kind in DONT or kind == "lay" else true_odds


def _pay_in_rules(rules: Rules, rule: str) -> Fraction:
    return Fraction(str(getattr(rules, rule.replace("-", "_"))))


def _pay_on_a_number(rules: Rules, kind: str, number: int) -> Fraction:
    if kind in ("buy", "lay"):
        return odds_pay(kind, number)
    if kind == "place" and WAYS[number] in _CRAPLESS_PLACE_PAYS:
        return _CRAPLESS_PLACE_PAYS[WAYS[number]]
    if kind in ("place", "hard"):
        return _pay_in_rules(rules, f"{kind}_{min(number, 14 - number)}")
    return _PLACE_LOSE_PAYS[WAYS[number]] if kind == "place-lose" else Fraction(1)


def _pay_of_one_roll(rules: Rules, kind: str, total: int) -> Fraction | int:
    """A line or come bet's pay is that of its first roll."""
    if kind in TAKES_ODDS:
        pay = 1 if total in (7, 11) else -1
        if kind in DONT:
            return 0 if total == rules.bar else -pay
        return pay
    if kind == "field":
        if total in (2, 12):
            return _pay_in_rules(rules, f"field_{total}")
        return 1 if total in _FIELD else -1
    # The losing parts of a split bet come off the win.
    each = [_pay_in_rules(rules, part) if total in SINGLES[part] else -1 for part in PROPS[kind]]
    return Fraction(sum(each), len(each))


def deciders(rules: Rules, points: tuple[int, ...], spot: Spot) -> tuple[Decider, ...]:
    """List how a bet can be decided; a line bet, on the come-out."""
    kind, number = spot
    if kind == "hop":
        low, high = divmod(number, 10)
        win = paying(_pay_in_rules(rules, "hop_pair" if low == high else "hop"))
        return Decider(win, (low + high,), low), Decider(LOSS, _ANY_TOTAL)
    if number:
        win = paying(_pay_on_a_number(rules, kind, number))
        if kind == "hard":
            return Decider(win, (number,), number // 2), Decider(LOSS, (number, 7))
        wins, loses = (7, number) if kind in ("lay", "place-lose", *DONT) else (number, 7)
        return Decider(win, (wins,)), Decider(LOSS, (loses,))
    totals = [total for total in sorted(WAYS) if not (kind in TAKES_ODDS and total in points)]
    endings = {total: paying(_pay_of_one_roll(rules, kind, total)) for total in totals}
    possible = {*endings.values(), *[LOSS] * (kind in LINE)}  # a crapless line loses only later
    found = [
        Decider(ending, tuple(total for total in totals if endings[total] is ending))
        for ending in sorted(possible, key=lambda ending: -ending.pay)
    ]
    return (*found,) if kind in TAKES_ODDS else (*found[:-1], Decider(found[-1].ending, _ANY_TOTAL))
