"""Tests of recorded rolls against fair dice."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.arrays import by_total
from crapsim._table.dice.model import FAIR, FAIR_DIE

_LEAST_EXPECTED = 5  # in every cell, for a chi-square test
_MOSTLY, _CLEAR, _EXPLAINED = 0.75, 2.5, 0.005  # a share, standard errors, and a p-value


class Significance(NamedTuple):
    """A test's `name`, and the chance that fair dice depart as far: its `p_value`."""

    name: str
    p_value: float


def pearson(counts: NDArray[Any], expected: NDArray[Any], freedom: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))


def _fit(name: str, counts: NDArray[Any], chances: Any) -> Iterator[Significance]:
    expected = np.array([float(int(counts.sum()) * chance) for chance in chances])
    if expected.min() >= _LEAST_EXPECTED:
        yield Significance(name, pearson(counts, expected, len(counts) - 1))


def _independence(totals: NDArray[Any]) -> float:
    """Ask whether a low roll, a seven or a high roll changes the chances of the next."""
    from scipy.stats import fisher_exact

    kinds = np.sign(totals.astype(np.int8) - 7) + 1
    table = np.bincount(3 * kinds[:-1] + kinds[1:], minlength=9).reshape(3, 3)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if expected.min() >= _LEAST_EXPECTED:
        return pearson(table, expected, 4)
    high = kinds[: len(kinds) // 2 * 2] == 2  # an exact test, on pairs that do not overlap
    table = np.bincount(2 * high[::2] + high[1::2], minlength=4).reshape(2, 2)
    return float(fisher_exact(table).pvalue)


def _is_sorted(counts: NDArray[np.int64]) -> bool:
    """Say whether faces were written in order of size, which tells nothing of single dice.

    They were if most are in order. A die that is loaded enough for that fails the other tests.
    They were in part if too many are, and sorting those explains the counts of both dice.
    """
    rising, falling = int(np.triu(counts, 1).sum()), int(np.tril(counts, -1).sum())
    if max(rising, falling) >= _MOSTLY * (rising + falling):
        return True
    share = (rising - falling) / (rising + falling)
    shift = share * (7 - 2 * np.arange(1, 7)) / 36  # the lower of two faces is k in 13 - 2k of 36
    expected = counts.sum() * (1 / 6 + np.array([shift, -shift]))
    is_lopsided = abs(rising - falling) > _CLEAR * (rising + falling) ** 0.5
    each_die = np.array([counts.sum(axis=1), counts.sum(axis=0)])
    return is_lopsided and pearson(each_die, expected, 9) > _EXPLAINED


def significance_tests(
    counts: NDArray[np.int64], rolls: NDArray[np.uint8] | None, odd_face: int = 0
) -> Iterator[Significance]:
    """`odd_face` is a last face that has no partner."""
    from scipy.stats import binomtest

    totals, chances = by_total(counts), dict(sorted(FAIR.totals(0).items()))
    n = int(totals.sum())
    yield Significance("sevens", float(binomtest(int(totals[7]), n, float(chances[7])).pvalue))
    yield from _fit("totals", totals[2:], chances.values())
    if counts.ndim == 2:
        first, second = counts.sum(axis=1), counts.sum(axis=0)
        yield from _fit("faces", first + second + (np.arange(1, 7) == odd_face), FAIR_DIE)
        if not _is_sorted(counts):
            yield from _fit("first die", first, FAIR_DIE)
            yield from _fit("second die", second, FAIR_DIE)
        yield Significance("doubles", float(binomtest(int(counts.trace()), n, 1 / 6).pvalue))
    if rolls is not None and n >= 20:
        yield Significance("independence", _independence(rolls.reshape(n, -1).sum(axis=1)))
