"""Exact distributions of counts: rolls in a round or a hand, and points made."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice

from crapsim._base.checks import flag, one_of
from crapsim._exact.distribution import Distribution, Unreduced
from crapsim._exact.games import round_chances
from crapsim._table.dice.bias import BiasLike, two_dice
from crapsim._table.dice.model import BOX_NUMBERS, FAIR, Dice
from crapsim._table.game_rules import LAST_ROLL_COUNTED, USUAL_ROUND, RoundRules


def _lasting(whole_hand: bool, dice: Dice, won: bool | None = None) -> Iterator[Unreduced]:
    """Yield the chance that a round, or a shooter's whole hand, has at least 0, 1, 2, ... rolls.

    If `won` is True or False, the chances are those among the rounds that are won, or lost.
    """
    every = dice.denominator
    off, on = ({t: int(p * every) for t, p in dice.totals(point).items()} for point in (0, 1))
    no_point = every - sum(off[point] for point in BOX_NUMBERS)
    # Weigh each point by the chance that its round ends as asked, in whole numbers over `common`.
    whole = _chance_of_ending(dice, won)
    shares = {p: _chance_given_point(dice, p, won) / whole for p in BOX_NUMBERS if off[p]}
    common = math.lcm(*(share.denominator for share in shares.values()))
    weights = {point: int(share * common) for point, share in shares.items()}
    # Count the sequences of dice that lead to a come-out roll, and those that leave each point on.
    coming_out, waiting, sequences = 1, dict.fromkeys(BOX_NUMBERS, 0), 1
    yield from [Unreduced(1, 1)] * 2
    while True:
        again = coming_out * no_point + sum(waiting[point] * on[point] for point in BOX_NUMBERS)
        waiting = {
            p: coming_out * off[p] + waiting[p] * (every - on[p] - on[7]) for p in BOX_NUMBERS
        }
        coming_out, sequences = again if whole_hand else 0, sequences * every
        going_on = coming_out * common + sum(waiting[p] * weights[p] for p in weights)
        yield Unreduced(going_on, sequences * common)


def _lasts(whole_hand: bool, rolls: int, dice: Dice = FAIR, won: bool | None = None) -> Fraction:
    """Return the chance that a round, or a shooter's whole hand, has at least so many rolls."""
    return Fraction(*next(islice(_lasting(whole_hand, dice, won), rolls, None)))


def _chance_of_ending(dice: Dice, won: bool | None) -> Fraction:
    """Return the chance that a round is won if `won`, lost if it is False, and 1 if it is None."""
    win = round_chances(dice).win
    return Fraction(1) if won is None else win if won else 1 - win


def _chance_given_point(dice: Dice, point: int, won: bool | None) -> Fraction:
    """Return the chance that a point is made if `won`, missed if it is False, and 1 if None."""
    on = dice.totals(1)
    return Fraction(1) if won is None else on[point if won else 7] / (on[point] + on[7])


def round_moments(
    dice: Dice, won: bool | None, rules: RoundRules = USUAL_ROUND
) -> tuple[Fraction, Fraction]:
    """Return the sums of a round's rolls and of their square, each round weighted by its chance.

    If `won` is True or False, only the rounds that are won, or lost, are in the sums.
    """
    off, on, chances = dice.totals(0), dice.totals(1), round_chances(dice, rules)
    at_once = {True: chances.first_roll_win, False: chances.first_roll_loss}
    first = second = sum(at_once.values(), Fraction()) if won is None else at_once[won]
    for point in filter(off.get, rules.points):
        decides, weight = on[point] + on[7], off[point] * _chance_given_point(dice, point, won)
        mean = 1 + 1 / decides
        first += weight * mean
        second += weight * ((1 - decides) / decides**2 + mean**2)
    return first, second


def round_endings(dice: Dice, rules: RoundRules) -> list[tuple[Fraction, Fraction]]:
    """Return the chances that a round is won and lost on its first roll, its second, and so on.

    The last pair is for roll `LAST_ROLL_COUNTED` and all later ones together.
    """
    off, on, chances = dice.totals(0), dice.totals(1), round_chances(dice, rules)
    endings = [(chances.first_roll_win, chances.first_roll_loss)]
    for waits in range(LAST_ROLL_COUNTED - 2):
        reach = {point: off[point] * (1 - on[point] - on[7]) ** waits for point in rules.points}
        made = sum((reach[point] * on[point] for point in reach), Fraction())
        endings.append((made, sum(reach.values()) * on[7]))
    wins, losses = map(sum, zip(*endings, strict=True))
    return [*endings, (chances.win - wins, 1 - chances.win - losses)]


def rolls_per_round_and_shooter(dice: Dice, points: tuple[int, ...]) -> tuple[float, float]:
    """Return the mean rolls of a round and of a shooter, where these totals set a point."""
    off, on = dice.totals(0), dice.totals(1)
    with_point_on = sum(off[x] / (on[x] + on[7]) for x in points if off[x])
    return float(1 + with_point_on), float((1 + with_point_on) / (with_point_on * on[7]))


def _length(
    mean: Fraction, square: Fraction, whole_hand: bool, dice: Dice, won: bool | None = None
) -> Distribution:
    """Make the distribution of the rolls in a round or a hand, given their mean and mean square."""
    tail = partial(_lasts, whole_hand, dice=dice, won=won)
    return Distribution(mean, square - mean**2, tail, partial(_lasting, whole_hand, dice, won))


def round_length(*, bias: BiasLike = None, given: str | None = None) -> Distribution:
    """Return the distribution of the number of rolls in a round.

    Parameters
    ----------
    bias : Bias, optional
    given : {"won", "lost"}, optional
        Count only the rounds that the pass line wins, or loses.

    Examples
    --------
    >>> round(float(round_length(given="won").mean), 3)
    2.938
    """
    if given is not None:
        one_of("given", given, ("won", "lost"))
    dice, won = two_dice(bias), None if given is None else given == "won"
    if not (chance := _chance_of_ending(dice, won)):
        raise ValueError(f"on these dice a round is never {given}")
    mean, square = round_moments(dice, won)
    return _length(mean / chance, square / chance, False, dice, won)


def _dice_that_seven_out(bias: BiasLike) -> Dice:
    if not (dice := two_dice(bias)).can_seven_out():
        raise ValueError("these dice never seven out, so a shooter's hand never ends")
    return dice


def hand_length(*, bias: BiasLike = None) -> Distribution:
    """Return the distribution of a shooter's rolls, the seven-out included.

    Parameters
    ----------
    bias : Bias, optional

    Examples
    --------
    >>> round(1 / hand_length().at_least(154))
    5590264072
    """
    dice = _dice_that_seven_out(bias)
    ends = round_chances(dice).point_loss
    one_round, one_square = round_moments(dice, None)
    mean = one_round / ends
    # A hand is a round and then, unless that sevens out, a whole new hand.
    going_on = round_moments(dice, True)[0] + round_chances(dice).first_roll_loss
    return _length(mean, (one_square + 2 * going_on * mean) / ends, True, dice)


@lru_cache(maxsize=4096)
def _adds_points(made: frozenset[int], more: int, dice: Dice = FAIR) -> Fraction:
    """Return the chance that a shooter makes `more` different points besides those `made`."""
    if more <= 0:
        return Fraction(1)
    chances, off = round_chances(dice), dice.totals(0)
    fresh = {
        point: off[point] * chances.by_point[point] for point in BOX_NUMBERS if point not in made
    }
    onward = sum(p * _adds_points(made | {point}, more - 1, dice) for point, p in fresh.items())
    return onward / (chances.point_loss + sum(fresh.values()))


def points_made(*, different: bool = False, bias: BiasLike = None) -> Distribution:
    """Return the distribution of the number of points that a shooter makes.

    Parameters
    ----------
    different : bool
        Count each of the six numbers once at most, as the Fire bet does.
    bias : Bias, optional
    """
    dice = _dice_that_seven_out(bias)
    if flag("different", different):
        tail = partial(_adds_points, frozenset(), dice=dice)
        counts = range(1, len(BOX_NUMBERS) + 1)
        mean = sum(map(tail, counts), Fraction())
        return Distribution(mean, sum((2 * k - 1) * tail(k) for k in counts) - mean**2, tail)
    chances = round_chances(dice)
    again = chances.point_win / (chances.point_win + chances.point_loss)
    return Distribution(again / (1 - again), again / (1 - again) ** 2, partial(operator.pow, again))
