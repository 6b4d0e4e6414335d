"""Exact values of the three simple games: a round of craps, a bankroll walk, and three dice."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from typing import Any, Generic, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from crapsim._exact.distribution import Readable
from crapsim._table import game_rules
from crapsim._table.dice.arrays import as_numbers
from crapsim._table.dice.bias import BiasLike, as_fraction, one_die, two_dice
from crapsim._table.dice.model import FAIR_DIE, Chances, Dice, winning_with
from crapsim._table.game_rules import RoundRules, ThreeDiceRules

# Beyond this many bets from zero to the goal, a fraction has thousands of digits.
_MAX_FRACTION_WALK = 1000
Value = TypeVar("Value")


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
class WalkChances(Readable, Generic[Value]):
    """A walk's chance to `win` (reach its goal), and its `mean_games`."""

    win: Value
    mean_games: Value


@dataclass(frozen=True)
class ThreeDiceChances(Readable):
    """The three-dice game's chance to `win`, and the mean and variance of its rolls."""

    win: Fraction
    mean_rolls: Fraction
    variance_rolls: Fraction


def rounds(
    *,
    naturals: Iterable[int] = game_rules.NATURALS,
    craps: Iterable[int] = game_rules.CRAPS,
    bias: BiasLike = None,
) -> RoundChances:
    """Return the exact chances of a round of craps.

    Parameters
    ----------
    naturals, craps, bias
        As in `simulate_rounds`.

    Examples
    --------
    >>> rounds().win, rounds(naturals=[7], craps=[]).win
    (Fraction(244, 495), Fraction(6557, 13860))
    """
    return round_chances(two_dice(bias), game_rules.check_round(naturals, craps, bias))


def round_chances(dice: Dice, rules: RoundRules = game_rules.USUAL_ROUND) -> RoundChances:
    off, on = dice.totals(0), dice.totals(1)
    by_point = {p: on[p] / (on[p] + on[7]) if on[p] else Fraction() for p in rules.points}
    natural = sum((off[total] for total in rules.naturals), Fraction())
    craps = sum((off[total] for total in rules.craps), Fraction())
    made = sum((off[point] * by_point[point] for point in rules.points), Fraction())
    return RoundChances(natural + made, natural, craps, made, 1 - natural - craps - made, by_point)


def walk_dice(p: object, bias: BiasLike) -> Dice:
    """Return a walk's dice: ones that win each game with chance `p`, or else those of `bias`."""
    if p is None:
        return two_dice(bias)
    if bias is not None:
        raise ValueError("p is the chance of each game, in place of dice; give p or bias, not both")
    return winning_with(as_fraction("p", p, high=1))


@overload
def walks(
    start: int | np.integer[Any],
    *,
    goal: int | None = None,
    bet: int = 1,
    p: float | Fraction | str | None = None,
    bias: BiasLike = None,
) -> WalkChances[Fraction | float]: ...


@overload
def walks(
    start: Sequence[int] | NDArray[Any],
    *,
    goal: int | None = None,
    bet: int = 1,
    p: float | Fraction | str | None = None,
    bias: BiasLike = None,
) -> WalkChances[NDArray[np.float64]]: ...


def walks(
    start: int | np.integer[Any] | Sequence[int] | NDArray[Any],
    *,
    goal: int | None = None,
    bet: int = 1,
    p: float | Fraction | str | None = None,
    bias: BiasLike = None,
) -> WalkChances[Any]:
    """Return the exact chance and mean length of a bankroll walk.

    Parameters
    ----------
    start : int or array_like
        Dollars, from 0 to the goal.
    goal, bet, p, bias
        As in `simulate_walks`.

    Returns
    -------
    WalkChances
        Fractions if the goal is at most 1,000 bets, and floats beyond that. An array of
        starts gives arrays of floats.

    Examples
    --------
    >>> walks(3, goal=10, p=0.5)
    WalkChances(win=Fraction(3, 10), mean_games=Fraction(21, 1))
    >>> walks(range(5), goal=4, p=0.5).win
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])
    """
    win = round_chances(walk_dice(p, bias)).win
    if not isinstance(start, Iterable) or isinstance(start, str):
        first, last, stake = game_rules.check_walk(start, goal, bet, may_be_over=True)
        return _one_walk(first // stake, last // stake, win)
    starts = as_numbers(
        start, "start must be a number of dollars, or an array of them", lambda _: True
    )
    _, last, stake = game_rules.check_walk(
        starts.max(initial=0).item(), goal, bet, may_be_over=True
    )
    for wrong in starts[(starts < 0) | (starts.astype(float) % stake != 0)][:1].tolist():
        game_rules.check_walk(wrong, goal, bet, may_be_over=True)
    in_bets = starts.astype(float) / stake
    return _many_walks(in_bets, 2 * in_bets if goal is None else last / stake, win)


def _one_walk(start: int, goal: int, win: Fraction) -> WalkChances[Any]:
    """Solve the gambler's ruin, with money counted in bets."""
    if start in (0, goal):
        return WalkChances(Fraction(start > 0), Fraction())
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


def _many_walks(start: NDArray[Any], goal: Any, win: Fraction) -> WalkChances[Any]:
    """Solve the gambler's ruin for an array of starts, in floats that hold about ten digits.

    Money is counted in bets. The formulas are arranged so that little cancels.
    """
    likelier, rest, drift = max(win, 1 - win), goal - start, float(1 - 2 * win)
    # The log of the odds against a win, kept finite and away from 0 so that limits come out right.
    size = math.log1p((2 * likelier - 1) / (1 - likelier)) if 1 - likelier > 1e-300 else 1000
    log_odds = math.copysign(max(size, 1e-100), drift)

    def gains_first(has: Any, needs: Any, against: float) -> Any:
        """Return the chance that a player wins `needs` bets before losing `has` bets."""
        share = np.expm1(-has * abs(against)) / np.expm1(-np.maximum(goal, 1) * abs(against))
        return abs(share) * np.exp(-needs * max(against, 0))

    wins, losses = gains_first(start, rest, log_odds), gains_first(rest, start, -log_odds)
    nearly_fair = start * rest * (1 + (start - rest) * log_odds / 6)
    games = (start * losses - rest * wins) / (drift or 1)
    return WalkChances(np.asarray(wins), np.where(goal * size < 1e-5, nearly_fair, abs(games)))


def three_dice(
    *,
    dice: int = game_rules.DICE,
    sides: int = game_rules.SIDES,
    tries: int = game_rules.TRIES,
    matches: int = game_rules.MATCHES,
    bias: BiasLike = None,
) -> ThreeDiceChances:
    """Return the exact chance and length of the three-dice game.

    Parameters
    ----------
    dice, sides, tries, matches, bias
        As in `simulate_three_dice`.

    Examples
    --------
    >>> three_dice(dice=1, tries=4, matches=1).win
    Fraction(671, 1296)
    """
    return three_dice_chances(
        one_die(bias), game_rules.check_three_dice(dice, sides, tries, matches, bias)
    )


@lru_cache(maxsize=16)
def three_dice_chances(die: Chances, rules: ThreeDiceRules) -> ThreeDiceChances:
    if die == FAIR_DIE:
        return ThreeDiceChances(*_with_one_number(Fraction(1, rules.sides), rules))
    each = [_with_one_number(face, rules) for face in die]
    win, mean, variance = (sum(values, Fraction()) / len(die) for values in zip(*each, strict=True))
    between_numbers = sum(((its - mean) ** 2 for _, its, _ in each), Fraction()) / len(die)
    return ThreeDiceChances(win, mean, variance + between_numbers)


def _with_one_number(face: Fraction, rules: ThreeDiceRules) -> tuple[Fraction, Fraction, Fraction]:
    """Return the chance to win a three-dice game, and the mean and variance of its rolls.

    `face` is the chance that one die shows the player's number.
    """
    dice, _, tries, matches = rules
    too_few = (math.comb(dice, k) * face**k * (1 - face) ** (dice - k) for k in range(matches))
    if (miss := sum(too_few, Fraction())) == 1:
        return Fraction(), Fraction(tries), Fraction()
    # The rolls are geometric, and cut off at `tries`.
    lose, hit = miss**tries, 1 - miss
    shift = (2 * tries - 1) * hit / 2
    return 1 - lose, (1 - lose) / hit, (miss + shift**2 - (lose + shift) ** 2) / hit**2
