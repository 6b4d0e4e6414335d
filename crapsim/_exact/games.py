"""Exact values of the three small games."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from crapsim._checks import whole
from crapsim._dice.streams import PAIRS, TRIPLES
from crapsim._reference.games import CRAPS, NATURALS, TRIES

CHANCE = {total: Fraction(ways, len(PAIRS)) for total, ways in Counter(map(sum, PAIRS)).items()}
POINTS = tuple(total for total in CHANCE if total not in NATURALS + CRAPS)

MAX_WALK = 10**12
# Beyond this many bets from zero to the goal, a fraction has thousands of digits.
_MAX_FRACTION_WALK = 1000


@dataclass(frozen=True)
class RoundChances:
    """The chances of a round of craps, as fractions.

    Attributes
    ----------
    win : Fraction
    first_roll_win, first_roll_loss, point_win, point_loss : Fraction
        The four ways in which a round ends.
    by_point : dict
        For each point, the chance to make it once it is set.
    """

    win: Fraction
    first_roll_win: Fraction
    first_roll_loss: Fraction
    point_win: Fraction
    point_loss: Fraction
    by_point: Mapping[int, Fraction]


@dataclass(frozen=True)
class WalkChances:
    """A walk's chance to `win` (reach its goal), and its `mean_games`."""

    win: Fraction | float
    mean_games: Fraction | float


@dataclass(frozen=True)
class ThreeDiceChances:
    """The three-dice game's chance to `win`, and the mean and variance of its rolls."""

    win: Fraction
    mean_rolls: Fraction
    variance_rolls: Fraction


def rounds() -> RoundChances:
    """Return the exact chances of a round of craps.

    Examples
    --------
    >>> rounds().win
    Fraction(244, 495)
    """
    by_point = {point: CHANCE[point] / (CHANCE[point] + CHANCE[7]) for point in POINTS}
    natural = sum((CHANCE[total] for total in NATURALS), Fraction())
    craps = sum((CHANCE[total] for total in CRAPS), Fraction())
    made = sum((CHANCE[point] * by_point[point] for point in POINTS), Fraction())
    return RoundChances(natural + made, natural, craps, made, 1 - natural - craps - made, by_point)


def check_walk(start: object, goal: object, bet: object) -> tuple[int, int, int]:
    stake = whole("bet", bet, 1, MAX_WALK)
    first = whole("start", start, 1, MAX_WALK)
    last = 2 * first if goal is None else whole("goal", goal, first + 1, 2 * MAX_WALK)
    for name, value in (("start", first), ("goal", last)):
        if value % stake:
            raise ValueError(f"{name} must be a multiple of the bet ({stake}), not {value}")
    return first, last, stake


def walks(start: int, *, goal: int | None = None, bet: int = 1) -> WalkChances:
    """Return the exact chance and mean length of a bankroll walk.

    Parameters
    ----------
    start, goal, bet : int
        As in `simulate_walks`.

    Returns
    -------
    WalkChances
        Fractions if the goal is at most 1,000 bets, and floats beyond that.
    """
    start, goal, bet = check_walk(start, goal, bet)
    start, goal = start // bet, goal // bet
    win = rounds().win
    ratio, drift = (1 - win) / win, 1 - 2 * win
    chance: Fraction | float
    if goal <= _MAX_FRACTION_WALK:
        chance = (ratio**start - 1) / (ratio**goal - 1)
    else:  # the same, with no power above 1
        rate = math.log1p(ratio - 1)
        chance = (
            math.exp(rate * (start - goal)) * math.expm1(-rate * start) / math.expm1(-rate * goal)
        )
    return WalkChances(chance, (start - goal * chance) / drift)


@cache
def three_dice() -> ThreeDiceChances:
    """Return the exact chance and length of the three-dice game."""
    hits = sum(roll.count(number) >= 2 for number in range(1, 7) for roll in TRIPLES)
    miss = 1 - Fraction(hits, 6 * len(TRIPLES))
    reaches = [miss**earlier for earlier in range(TRIES)]
    mean = sum(reaches, Fraction())
    square = sum((2 * earlier + 1) * chance for earlier, chance in enumerate(reaches))
    return ThreeDiceChances(1 - miss**TRIES, mean, square - mean**2)
