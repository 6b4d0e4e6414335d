"""Functions for which machine code is easy to get wrong. Each stands for a kind of fault."""

import bisect
import functools
import math
from typing import NamedTuple

import numpy as np


def layout_total(p):
    """A come bet in the box is only one of the come bets."""
    p.keep("pass 10, come 10")
    if sum(p.bets.values()) >= 120:
        p.leave()


STAKES = dict(zip(np.array([3, 4, 5]), [10, 20, 30], strict=True))


def numpy_keys(p):
    """Its keys equal ints, and are not of that type."""
    p.bet("field", STAKES.get(p.hand_rolls, 5))


def library_call_that_changes_its_argument(p):
    top = [6]
    bisect.insort(top, p.roll or 7)
    p.bet("field", top[-1])


def list_changed_in_its_loop(p):
    stakes = [5, 10, 20, 40]
    for stake in reversed(stakes):
        if stake > 30:
            stakes.remove(stake)
        else:
            p.bet("field", stake)
            break


def dict_view(p):
    p.keep("pass 10")
    p.bet("field", 9 if p.bets.keys() == {"pass"} else 2)


def set_order(p):
    horn = {2, 3, 11, 12}
    p.bet("field", 1 + sum(i * n for i, n in enumerate(horn)) % 97)


def not_a_number(p):
    ratio = math.nan if p.roll == 7 else 1.0
    p.bet("field", 9 if ratio >= 3 else 2)


class View:
    def __init__(self, p):
        self.p = p

    @functools.cached_property
    def hot(self):
        return self.p.hand_rolls > 5


def descriptor(p):
    p.bet("field", 9 if View(p).hot else 1)


class Record(NamedTuple):
    wins: int
    losses: int

    def __bool__(self):
        return self.wins > self.losses


def special_method(p):
    p.bet("field", 9 if Record(p.roll or 0, 7) else 2)


def exception_arguments(p):
    try:
        if p.hand_rolls > 3:
            raise ValueError(9)
        p.bet("field", 5)
    except ValueError as error:
        p.bet("field", error.args[0] if error.args else 1)


def optional_argument(p):
    """It would catch a refusal that was raised as an exception."""
    try:
        p.bet("field", 1 + bisect.bisect([2, 4, 6, 8], p.roll or 7, 1))
    except Exception:
        p.bet("field", 50)


def shared_rows(p):
    row = [5]
    rows = [row] * (1 + p.hand_rolls % 2)
    row[0] = p.roll or 7
    p.bet("field", rows[0][0])


def float_sum(p):
    """From Python 3.12 `sum` compensates for rounding."""
    ways = {4: 3, 5: 4, 6: 5, 8: 5, 9: 4, 10: 3}
    risk = sum(p.stake(f"place {n}") * 6 / (6 + w) for n, w in ways.items())
    p.keep("$64 across press" if risk < 0.15 * p.bankroll else "$64 across")


def countdown(p):
    """Its test is never false once `left` is past zero, on a path that play cannot take."""
    left, stake = p.rolls % 9, 5
    while left:
        left, stake = left - 1, stake + 2
    p.bet("field", stake)
