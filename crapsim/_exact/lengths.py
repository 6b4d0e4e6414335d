"""Exact distributions of counts: rolls in a round or a hand, and points made."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, partial
from itertools import count

from crapsim._checks import flag, whole
from crapsim._dice.streams import PAIRS
from crapsim._exact.games import CHANCE, POINTS, rounds

MAX_COUNT = 10_000


@dataclass(frozen=True)
class Distribution:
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
        return self._tail(whole("k", k, 0, MAX_COUNT))

    def exactly(self, k: int) -> Fraction:
        """Return the chance of exactly `k`, for `k` up to 10,000."""
        return self.at_least(k) - self._tail(int(k) + 1)

    @property
    def median(self) -> int:
        return next(k for k in count() if 2 * self._tail(k + 1) <= 1)


def _lasts(whole_hand: bool, rolls: int) -> Fraction:
    """Count the sequences of dice after which roll number `rolls` is still to come."""
    ways = {total: int(chance * len(PAIRS)) for total, chance in CHANCE.items()}
    no_point = len(PAIRS) - sum(ways[point] for point in POINTS)
    coming_out, on = 1, dict.fromkeys(POINTS, 0)
    thrown = max(rolls - 1, 0)
    for _ in range(thrown):
        again = coming_out * no_point + sum(on[point] * ways[point] for point in POINTS)
        on = {p: coming_out * ways[p] + on[p] * (len(PAIRS) - ways[p] - ways[7]) for p in POINTS}
        coming_out = again if whole_hand else 0
    return Fraction(coming_out + sum(on.values()), len(PAIRS) ** thrown)


def _round_moments(sevens_out: bool | None) -> tuple[Fraction, Fraction]:
    """Sum length and its square over all rounds, or over those that do or do not seven out."""
    first = second = Fraction(0)
    if not sevens_out:
        first = second = 1 - sum((CHANCE[point] for point in POINTS), Fraction())
    for point in POINTS:
        decides = CHANCE[point] + CHANCE[7]
        share = {None: decides, True: CHANCE[7], False: CHANCE[point]}[sevens_out] / decides
        mean = 1 + 1 / decides
        first += CHANCE[point] * share * mean
        second += CHANCE[point] * share * ((1 - decides) / decides**2 + mean**2)
    return first, second


@cache
def round_length() -> Distribution:
    """Return the distribution of the number of rolls in a round."""
    mean, square = _round_moments(None)
    return Distribution(mean, square - mean**2, partial(_lasts, False))


@cache
def hand_length() -> Distribution:
    """Return the distribution of a shooter's rolls, the seven-out included.

    Examples
    --------
    >>> round(1 / hand_length().at_least(154))
    5590264072
    """
    ends = rounds().point_loss
    one_round, one_square = _round_moments(None)
    mean = one_round / ends
    # A hand is a round and then, unless that sevens out, a whole new hand.
    square = (one_square + 2 * _round_moments(False)[0] * mean) / ends
    return Distribution(mean, square - mean**2, partial(_lasts, True))


@cache
def _adds_points(made: frozenset[int], more: int) -> Fraction:
    if more <= 0:
        return Fraction(1)
    chances = rounds()
    fresh = {
        point: CHANCE[point] * chances.by_point[point] for point in POINTS if point not in made
    }
    onward = sum(chance * _adds_points(made | {point}, more - 1) for point, chance in fresh.items())
    return onward / (chances.point_loss + sum(fresh.values()))


def points_made(*, different: bool = False) -> Distribution:
    """Return the distribution of the number of points that a shooter makes.

    Parameters
    ----------
    different : bool
        Count each of the six numbers once at most, as the Fire bet does.
    """
    if flag("different", different):
        tail = partial(_adds_points, frozenset())
        counts = range(1, len(POINTS) + 1)
        mean = sum(map(tail, counts), Fraction())
        return Distribution(mean, sum((2 * k - 1) * tail(k) for k in counts) - mean**2, tail)
    chances = rounds()
    again = chances.point_win / (chances.point_win + chances.point_loss)
    return Distribution(again / (1 - again), again / (1 - again) ** 2, partial(operator.pow, again))
