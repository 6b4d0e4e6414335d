"""Exact distributions of counts: rolls in a round or a hand, and points made."""

from __future__ import annotations

import operator
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, partial

from crapsim._base.checks import flag, whole
from crapsim._exact.fractions import Readable, readable
from crapsim._exact.games import POINTS, round_chances
from crapsim._table.dice.bias import BiasLike, two_dice
from crapsim._table.dice.model import FAIR, Dice

MAX_COUNT = 10_000


@dataclass(frozen=True)
class Distribution(Readable):
    """The exact distribution of a count. Every chance is a fraction, however small.

    Attributes
    ----------
    mean, variance : Fraction
    median : int
    """

    mean: Fraction
    variance: Fraction
    _tail: Callable[[int], Fraction] = field(repr=False, compare=False)

    def at_least(self, k: int) -> Fraction:
        """Return the chance of `k` or more, for `k` up to 10,000."""
        return readable(self._tail(whole("k", k, 0, MAX_COUNT)))

    def exactly(self, k: int) -> Fraction:
        """Return the chance of exactly `k`, for `k` up to 10,000."""
        return readable(self.at_least(k) - self._tail(int(k) + 1))

    @property
    def median(self) -> int:
        """The least count that half or more do not exceed."""
        above = 1
        while 2 * self._tail(above + 1) > 1:
            if (above := 2 * above) > MAX_COUNT:
                raise ValueError(f"the median is above {above // 2:,}, too large to work out")
        return bisect_left(range(above + 1), True, key=lambda k: 2 * self._tail(k + 1) <= 1)


def _lasts(whole_hand: bool, rolls: int, dice: Dice = FAIR) -> Fraction:
    """Weigh the sequences of dice after which roll number `rolls` is still to come."""
    every = dice.denominator
    off, on = ({t: int(p * every) for t, p in dice.totals(point).items()} for point in (0, 1))
    no_point = every - sum(off[point] for point in POINTS)
    coming_out, waiting = 1, dict.fromkeys(POINTS, 0)
    thrown = max(rolls - 1, 0)
    for _ in range(thrown):
        again = coming_out * no_point + sum(waiting[point] * on[point] for point in POINTS)
        waiting = {p: coming_out * off[p] + waiting[p] * (every - on[p] - on[7]) for p in POINTS}
        coming_out = again if whole_hand else 0
    return Fraction(coming_out + sum(waiting.values()), every**thrown)


def _round_moments(dice: Dice, sevens_out: bool | None) -> tuple[Fraction, Fraction]:
    """Sum length and its square over all rounds, or over those that do or do not seven out."""
    off, on = dice.totals(0), dice.totals(1)
    first = second = Fraction(0)
    if not sevens_out:
        first = second = 1 - sum((off[point] for point in POINTS), Fraction())
    for point in filter(off.get, POINTS):
        decides = on[point] + on[7]
        share = {None: decides, True: on[7], False: on[point]}[sevens_out] / decides
        mean = 1 + 1 / decides
        first += off[point] * share * mean
        second += off[point] * share * ((1 - decides) / decides**2 + mean**2)
    return first, second


def round_endings(dice: Dice, last: int) -> list[tuple[Fraction, Fraction]]:
    """Return the chances of a win and of a loss on each roll, and on `last` or later."""
    off, on, chances = dice.totals(0), dice.totals(1), round_chances(dice)
    endings = [(chances.first_roll_win, chances.first_roll_loss)]
    for waits in range(last - 2):
        reach = {point: off[point] * (1 - on[point] - on[7]) ** waits for point in POINTS}
        made = sum((reach[point] * on[point] for point in POINTS), Fraction())
        endings.append((made, sum(reach.values()) * on[7]))
    wins, losses = map(sum, zip(*endings, strict=True))
    return [*endings, (chances.win - wins, 1 - chances.win - losses)]


def round_length(*, bias: BiasLike = None) -> Distribution:
    """Return the distribution of the number of rolls in a round.

    Parameters
    ----------
    bias : Bias, optional
    """
    dice = two_dice(bias)
    mean, square = _round_moments(dice, None)
    return Distribution(mean, square - mean**2, partial(_lasts, False, dice=dice))


def _ending_hands(bias: BiasLike) -> Dice:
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
    dice = _ending_hands(bias)
    ends = round_chances(dice).point_loss
    one_round, one_square = _round_moments(dice, None)
    mean = one_round / ends
    # A hand is a round and then, unless that sevens out, a whole new hand.
    square = (one_square + 2 * _round_moments(dice, False)[0] * mean) / ends
    return Distribution(mean, square - mean**2, partial(_lasts, True, dice=dice))


@lru_cache(maxsize=4096)
def _adds_points(made: frozenset[int], more: int, dice: Dice = FAIR) -> Fraction:
    if more <= 0:
        return Fraction(1)
    chances, off = round_chances(dice), dice.totals(0)
    fresh = {point: off[point] * chances.by_point[point] for point in POINTS if point not in made}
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
    dice = _ending_hands(bias)
    if flag("different", different):
        tail = partial(_adds_points, frozenset(), dice=dice)
        counts = range(1, len(POINTS) + 1)
        mean = sum(map(tail, counts), Fraction())
        return Distribution(mean, sum((2 * k - 1) * tail(k) for k in counts) - mean**2, tail)
    chances = round_chances(dice)
    again = chances.point_win / (chances.point_win + chances.point_loss)
    return Distribution(again / (1 - again), again / (1 - again) ** 2, partial(operator.pow, again))
