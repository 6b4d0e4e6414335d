"""Tests whether recorded rolls look like those of fair dice, and reports the verdict."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.intervals import normal_z
from crapsim._results.describe import paragraph
from crapsim._results.estimate import finite
from crapsim._results.numbers import counted, number
from crapsim._results.plots.style import SKY, Axes, legend, prepared
from crapsim._results.report import Block, Report, Table
from crapsim._table.dice.arrays import by_total
from crapsim._table.dice.model import FAIR, FAIR_DIE, WAYS

_FALSE_ALARM_RATE, _POWER = 0.05, 0.8
_ASKS = {
    "sevens": "Do sevens come once in six rolls?",
    "totals": "Does each total come as often as it should?",
    "faces": "Does each face come as often as the others?",
    "first die": "Is that so of the first die alone?",
    "second die": "Is that so of the second die alone?",
    "doubles": "Do the two dice match once in six rolls?",
    "independence": "Is each roll unrelated to the one before?",
}
_SEVEN = float(FAIR.totals(0)[7])
_LEAST_EXPECTED = 5  # in every cell, for a chi-square test
# The signs that faces were sorted: a share of rolls in order, standard errors, and a p-value.
_MOSTLY, _CLEAR, _EXPLAINED = 0.75, 2.5, 0.005


class Significance(NamedTuple):
    """A test's `name`, and its `p_value`: the chance that fair dice would look as uneven."""

    name: str
    p_value: float


def pearson(counts: NDArray[Any], expected: NDArray[Any], freedom: int) -> float:
    """Return the p-value of Pearson's chi-square test, with so many degrees of freedom."""
    from scipy.special import chdtrc

    return float(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))


def _fit(name: str, counts: NDArray[Any], chances: Any) -> Iterator[Significance]:
    """Yield a chi-square test of counts against their chances, unless the counts are too few."""
    expected = np.array([float(int(counts.sum()) * chance) for chance in chances])
    if expected.min() >= _LEAST_EXPECTED:
        yield Significance(name, pearson(counts, expected, len(counts) - 1))


def _independence(totals: NDArray[Any]) -> float:
    """Return the p-value of a test that a low roll, a seven or a high roll sways the next roll."""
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
    """Say whether a log wrote each roll's faces in order of size, which hides the single dice.

    `counts` is by first and second face. The faces count as sorted if most rolls are in order; a
    die that is loaded enough for that fails the other tests. They also do if too many rolls are in
    order, and sorting those explains the counts of both dice.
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


def _significance_tests(
    counts: NDArray[np.int64], rolls: NDArray[np.uint8] | None, odd_face: int = 0
) -> Iterator[Significance]:
    """Yield each test of fairness that a log has the data for.

    `counts` is by total, or by first and second face. `rolls` is None if their order is unknown.
    `odd_face` is a last face that has no partner.
    """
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


class Ratio(NamedTuple):
    """The number of rolls for each seven, with its exact 95% interval. No sevens give infinity."""

    value: float
    low: float
    high: float


class Fairness(Report):
    """Tests of recorded rolls against fair dice.

    Attributes
    ----------
    n, sevens : int
    srr : named tuple
        The sevens-to-rolls ratio, which is 6 for fair dice: its `value`, `low` and `high`.
    tests : tuple
        Each has a `name` and a `p_value`. A test that the log is too short for, or lacks the faces
        or the order for, is left out. So are those of single dice, if the faces are sorted.
    looks_fair : bool
        False if some p-value is below `false_alarm_rate` divided by the number of tests.
    false_alarm_rate : float
        How often, at most, the log of fair dice does not look fair.
    rolls_needed : int or None
        If the observed ratio is the true one, a log this long has an 80% chance to show that
        it is not 6. None if the ratio is 6, or if all or none of the rolls are sevens.
    """

    n: int
    sevens: int
    tests: tuple[Significance, ...]
    false_alarm_rate = _FALSE_ALARM_RATE
    _totals: list[int]

    def __init__(
        self, counts: NDArray[np.int64], rolls: NDArray[np.uint8] | None, odd_face: int = 0
    ) -> None:
        totals = by_total(counts)
        self._set(n=int(totals.sum()), sevens=int(totals[7]), _totals=totals[2:].tolist())
        self._set(tests=tuple(_significance_tests(counts, rolls, odd_face)))

    @property
    def srr(self) -> Ratio:
        from scipy.special import betaincinv

        k, n = self.sevens, self.n  # Clopper and Pearson's interval
        most = float(betaincinv(k + 1, n - k, 0.975)) if k < n else 1.0
        if not k:
            return Ratio(math.inf, 1 / most, math.inf)
        return Ratio(n / k, 1 / most, 1 / float(betaincinv(k, n - k + 1, 0.025)))

    @property
    def _threshold(self) -> float:
        return _FALSE_ALARM_RATE / len(self.tests)  # Bonferroni's rule

    @property
    def looks_fair(self) -> bool:
        return all(test.p_value >= self._threshold for test in self.tests)

    @property
    def rolls_needed(self) -> int | None:
        if 6 * self.sevens == self.n or self.sevens in (0, self.n):
            return None
        seen = self.sevens / self.n
        reach = normal_z(1 - self._threshold) * math.sqrt(_SEVEN * (1 - _SEVEN))
        reach += normal_z(2 * _POWER - 1) * math.sqrt(seen * (1 - seen))
        return math.ceil((reach / (seen - _SEVEN)) ** 2)

    def to_dict(self) -> dict[str, Any]:
        """Return the tests as plain data: what ``--json`` prints."""
        names = ("n", "sevens", "looks_fair", "false_alarm_rate", "rolls_needed")
        return {
            "kind": "fairness",
            **{name: getattr(self, name) for name in names},
            "srr": {name: finite(value) for name, value in self.srr._asdict().items()},
            "tests": [test._asdict() for test in self.tests],
            "totals": dict(zip(map(str, sorted(WAYS)), self._totals, strict=True)),
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the count of each total beside what fair dice give, and return the Axes."""
        from scipy.stats import binom

        verdict = "no sign that the dice are unfair" if self.looks_fair else "they do not look fair"
        title = f"{counted(self.n, 'recorded roll')}: {verdict}"
        ax = prepared(ax, title, "Total of the two dice", "Rolls")
        totals, chances = np.array(sorted(FAIR.totals(0).items()), float).T
        expected, bounds = self.n * chances, binom.interval(0.95, self.n, chances)
        reach = np.abs(np.array(bounds) - expected)
        label = "fair dice, and where 95% of their counts fall"
        ax.bar(totals, self._totals, 0.7, color=SKY, label="recorded")
        ax.errorbar(totals, expected, reach, fmt="o", ms=4, color="black", capsize=4, label=label)
        ax.set_xticks(totals)
        ax.margins(y=0.12)
        legend(ax, loc="upper left", ncols=2)
        return ax

    def _verdict(self) -> str:
        rule = (
            f"A p-value below {self._threshold:.3g} suggests unfair dice. With "
            f"{counted(len(self.tests), 'test')}, fair dice give one in at most 1 log of 20."
        )
        if self.looks_fair:
            return f"These rolls show no sign that the dice are unfair. {rule}"
        failed = ", ".join(test.name for test in self.tests if test.p_value < self._threshold)
        return f"These rolls do not look fair, by the test of {failed}. {rule}"

    def _blocks(self) -> list[Block]:
        value, low, high = (number(x) if x < math.inf else "infinity" for x in self.srr)
        ratio = (
            f"{counted(self.n, 'roll')}, with {counted(self.sevens, 'seven')}\n"
            f"Sevens-to-rolls ratio: {value} (95% interval: {low} to {high}). Fair dice have 6."
        )
        rows = [(test.name, _ASKS[test.name], f"{test.p_value:.3g}") for test in self.tests]
        notes = [self._verdict()]
        if self.rolls_needed:
            notes.append(
                f"If the true ratio were {value}, a log of about {self.rolls_needed:,} rolls would "
                "have an 80% chance of showing that it is not 6."
            )
        if missing := [name for name in _ASKS if name not in dict(self.tests)]:
            notes.append(
                f"Not tested: {', '.join(missing)}. The log is too short for that, or does not "
                "record the faces, which die showed which, or the order of the rolls."
            )
        return [ratio, Table(("test", "question", "p-value"), rows, "<<"), *map(paragraph, notes)]
