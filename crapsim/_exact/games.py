"""Exact values of the three small games."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache

from crapsim._base.checks import whole
from crapsim._exact.fractions import Readable
from crapsim._table.dice.bias import BiasLike, as_fraction, one_die, two_dice
from crapsim._table.dice.model import FAIR_DIE, WAYS, Chances, Dice, several, winning_with
from crapsim._table.dice.streams import TRIPLES
from crapsim._table.games import CRAPS, NATURALS, TRIES

POINTS = tuple(total for total in sorted(WAYS) if total not in NATURALS + CRAPS)
MAX_WALK = 10**12
# Beyond this many bets from zero to the goal, a fraction has thousands of digits.
_MAX_FRACTION_WALK = 1000


@dataclass(frozen=True)
class RoundChances(Readable):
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
class WalkChances(Readable):
    """A walk's chance to `win` (reach its goal), and its `mean_games`."""

    win: Fraction | float
    mean_games: Fraction | float


@dataclass(frozen=True)
class ThreeDiceChances(Readable):
    """The three-dice game's chance to `win`, and the mean and variance of its rolls."""

    win: Fraction
    mean_rolls: Fraction
    variance_rolls: Fraction


def rounds(*, bias: BiasLike = None) -> RoundChances:
    """Return the exact chances of a round of craps.

    Parameters
    ----------
    bias : Bias, optional
        Dice that are not fair.

    Examples
    --------
    >>> rounds().win
    Fraction(244, 495)
    """
    return round_chances(two_dice(bias))


def round_chances(dice: Dice) -> RoundChances:
    off, on = dice.totals(0), dice.totals(1)
    by_point = {p: on[p] / (on[p] + on[7]) if on[p] else Fraction() for p in POINTS}
    natural = sum((off[total] for total in NATURALS), Fraction())
    craps = sum((off[total] for total in CRAPS), Fraction())
    made = sum((off[point] * by_point[point] for point in POINTS), Fraction())
    return RoundChances(natural + made, natural, craps, made, 1 - natural - craps - made, by_point)


def walk_dice(p: object, bias: BiasLike) -> Dice:
    if p is None:
        return two_dice(bias)
    if bias is not None:
        raise ValueError("p is the chance of each game, in place of dice; give p or bias, not both")
    return winning_with(as_fraction("p", p, high=1))


def check_walk(start: object, goal: object, bet: object) -> tuple[int, int, int]:
    stake = whole("bet", bet, 1, MAX_WALK)
    first = whole("start", start, 1, MAX_WALK)
    last = 2 * first if goal is None else whole("goal", goal, first + 1, 2 * MAX_WALK)
    for name, value in (("start", first), ("goal", last)):
        if value % stake:
            raise ValueError(f"{name} must be a multiple of the bet ({stake}), not {value}")
    return first, last, stake


def walks(
    start: int,
    *,
    goal: int | None = None,
    bet: int = 1,
    p: float | Fraction | str | None = None,
    bias: BiasLike = None,
) -> WalkChances:
    """Return the exact chance and mean length of a bankroll walk.

    Parameters
    ----------
    start, goal, bet, p, bias
        As in `simulate_walks`.

    Returns
    -------
    WalkChances
        Fractions if the goal is at most 1,000 bets, and floats beyond that.

    Examples
    --------
    >>> walks(3, goal=10, p=0.5)
    WalkChances(win=Fraction(3, 10), mean_games=Fraction(21, 1))
    """
    start, goal, bet = check_walk(start, goal, bet)
    start, goal = start // bet, goal // bet
    win = round_chances(walk_dice(p, bias)).win
    if 2 * win == 1:
        return WalkChances(Fraction(start, goal), Fraction(start * (goal - start)))
    if win in (0, 1):
        return WalkChances(win, Fraction(goal - start if win else start))
    ratio, drift = (1 - win) / win, 1 - 2 * win
    if goal <= _MAX_FRACTION_WALK:
        chance = (ratio**start - 1) / (ratio**goal - 1)
        return WalkChances(chance, (start - goal * chance) / drift)
    # Where the game is nearly fair the terms nearly cancel, so floats would not do.
    with localcontext(prec=250, Emax=MAX_EMAX, Emin=MIN_EMIN):
        base = Decimal(ratio.numerator) / ratio.denominator
        near = (base**start - 1) / (base**goal - 1)
        games = (start - goal * near) * drift.denominator / drift.numerator
    return WalkChances(float(near), float(games))


def three_dice(*, bias: BiasLike = None) -> ThreeDiceChances:
    """Return the exact chance and length of the three-dice game.

    Parameters
    ----------
    bias : Bias, optional
        The weights of the `faces` of the three dice. The number is always drawn fairly.
    """
    return _three_dice(one_die(bias))


@lru_cache(maxsize=16)
def _three_dice(die: Chances) -> ThreeDiceChances:
    win = mean = square = Fraction()
    rolls = dict(zip(TRIPLES, several(die, 3), strict=True))
    for number, drawn in enumerate(FAIR_DIE, 1):
        miss = sum((p for roll, p in rolls.items() if roll.count(number) < 2), Fraction())
        win += drawn * (1 - miss**TRIES)
        mean += drawn * sum(miss**earlier for earlier in range(TRIES))
        square += drawn * sum((2 * earlier + 1) * miss**earlier for earlier in range(TRIES))
    return ThreeDiceChances(win, mean, square - mean**2)
