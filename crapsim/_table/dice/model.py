"""The chances of the 36 outcomes of two dice. Everything else asks here."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise, product
from typing import Any, NamedTuple

from crapsim._table.dice.streams import PAIR_OF_BYTE, PAIRS, Faces, Stream, throws

Chances = tuple[Fraction, ...]  # in the order of `PAIRS`

BOX_NUMBERS = (4, 5, 6, 8, 9, 10)
WAYS = dict(Counter(map(sum, PAIRS)))  # by total; pay tables are built on these, whatever the dice
DRAW_BITS, COARSE_BITS = 32, 14
TOTALS_AS_DRAWN = (4, 10, 5, 9, 6, 8, 7, 11, 2, 3, 12)

FAIR_DIE: Chances = (Fraction(1, 6),) * 6
# What is rarer than this on each roll is taken never to come, as waiting for it takes too long.
NEXT_TO_NEVER = Fraction(1, 10**6)
_EVEN: Chances = (Fraction(1, len(PAIRS)),) * len(PAIRS)


def thresholds(chances: Iterable[Fraction]) -> list[int]:
    """Cut the 32-bit draws into runs, and return where each run ends.

    Each outcome has two runs. The first ones are whole multiples of 2**18, so that the top bits
    of nearly every draw settle it. The second ones follow in the same order, with what is left.
    """
    ends = [round(total * 2**DRAW_BITS) for total in accumulate(chances)]
    sizes = [divmod(b - a, 2 ** (DRAW_BITS - COARSE_BITS)) for a, b in pairwise([0, *ends])]
    runs = [whole << DRAW_BITS - COARSE_BITS for whole, _ in sizes] + [rest for _, rest in sizes]
    return list(accumulate(runs))


def drawn_outcomes(count: int) -> tuple[Faces, ...]:
    """List the outcomes of some dice in the order of their runs."""
    outcomes = product(range(1, 7), repeat=count)
    order = {pair: TOTALS_AS_DRAWN.index(sum(pair)) for pair in PAIRS}
    return tuple(sorted(outcomes, key=lambda faces: order.get(faces, 0)))


class Runs(NamedTuple):
    ends: list[int]
    outcomes: tuple[Faces, ...]

    def outcome(self, draw: int) -> Faces:
        return self.outcomes[bisect_right(self.ends, draw)]


@lru_cache(maxsize=64)
def runs_of(chances: Chances, count: int) -> Runs:
    """`chances` are those of a throw of `count` dice, in the order of `product`."""
    chance_of = dict(zip(product(range(1, 7), repeat=count), chances, strict=True))
    outcomes = drawn_outcomes(count)
    return Runs(thresholds(map(chance_of.__getitem__, outcomes)), 2 * outcomes)


def draws(stream: Stream, first: int = 0, step: int = 1) -> Iterator[int]:
    """Yield a stream's 32-bit draws: the low half of each word, then the high half."""
    while True:
        yield from stream.take(32 * step).view("<u4")[first::step].tolist()


def several(die: Chances, count: int) -> Chances:
    """Return the chances of a throw of several such dice, in the order of `product`."""
    return tuple(math.prod(faces, start=Fraction(1)) for faces in product(die, repeat=count))


def weighted_throws(words: Iterator[int], die: Chances, count: int) -> Iterator[Faces]:
    """Turn each draw into a throw of several dice."""
    return map(runs_of(several(die, count), count).outcome, words)


@dataclass(frozen=True)
class Dice:
    """Two dice, whose chances may differ between come-out rolls and the others."""

    point_on: Chances = _EVEN
    come_out: Chances = _EVEN

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.point_on, self.come_out))  # fractions are slow to hash

    @cached_property
    def _runs(self) -> list[Runs]:
        return [runs_of(chances, 2) for chances in (self.come_out, self.point_on)]

    @cached_property
    def follow_point(self) -> bool:
        return self.point_on != self.come_out

    @cached_property
    def fair(self) -> bool:
        return self.point_on == self.come_out == _EVEN

    @cached_property
    def _grouped(self) -> dict[tuple[bool, bool], dict[Faces, Fraction]]:
        groups: dict[tuple[bool, bool], dict[Faces, Fraction]] = {}
        for on, chances in (False, self.come_out), (True, self.point_on):
            by_faces, by_total = (
                groups.setdefault((on, True), {}),
                groups.setdefault((on, False), {}),
            )
            for pair, chance in zip(PAIRS, chances, strict=True):
                for group, kind in (
                    (by_faces, tuple(sorted(pair))),
                    (by_total, FOR_TOTAL[sum(pair)]),
                ):
                    group[kind] = group.get(kind, Fraction()) + chance
        return groups

    def kinds(self, point: int, by_faces: bool) -> dict[Faces, Fraction]:
        """Return the chance of each unordered pair, or of one pair that stands for each total."""
        return self._grouped[point > 0, by_faces]

    @cached_property
    def denominator(self) -> int:
        return math.lcm(*(chance.denominator for chance in self.point_on + self.come_out))

    @lru_cache(maxsize=64)  # noqa: B019
    def ways(self, point_on: bool, by_faces: bool) -> dict[Faces, int]:
        """Return the `kinds` that can come up, with their chances over `denominator`."""
        kinds = self.kinds(point_on, by_faces).items()
        return {kind: int(chance * self.denominator) for kind, chance in kinds if chance}

    def totals(self, point: int) -> dict[int, Fraction]:
        return {sum(pair): chance for pair, chance in self.kinds(point, False).items()}

    def require_rounds_to_end(self, points: tuple[int, ...] = BOX_NUMBERS) -> None:
        off, on = self.totals(0), self.totals(1)
        for point in points:
            if off[point] and on[point] + on[7] < NEXT_TO_NEVER:
                raise ValueError(
                    f"a round on these dice might never end: the point can be {point}, and then "
                    f"a {point} or a 7 comes less than once in a million rolls; give one of "
                    "them more weight"
                )

    @lru_cache(maxsize=64)  # noqa: B019
    def can_seven_out(self, points: tuple[int, ...] = BOX_NUMBERS) -> bool:
        off, on = self.totals(0), self.totals(1)
        chance = sum(off[p] * on[7] / (on[p] + on[7]) for p in points if on[7])
        return chance >= NEXT_TO_NEVER

    def rolls(self, words: Iterator[int], points: tuple[int, ...] = BOX_NUMBERS) -> Iterator[Faces]:
        """Turn 32-bit draws into a table's rolls, starting with a come-out."""
        runs, point = self._runs, 0
        for word in words:
            roll = runs[point > 0].outcome(word)
            point = next_point(points, point, sum(roll))
            yield roll

    def from_stream(self, stream: Stream, points: tuple[int, ...] = BOX_NUMBERS) -> Iterator[Faces]:
        """Return the rolls of a walk or a session."""
        return (
            throws(iter(stream), PAIR_OF_BYTE) if self.fair else self.rolls(draws(stream), points)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"point_on": self.point_on, "come_out": self.come_out}


FAIR = Dice()
# The pair that stands for each total where faces do not matter, from 2 up.
FOR_TOTAL = {total: (total // 2, total - total // 2) for total in sorted(WAYS)}


def winning_with(chance: Fraction) -> Dice:
    """Return dice that decide every round on its first roll, and win it with that chance."""
    weights = {(3, 4): chance, (1, 1): 1 - chance}
    chances = tuple(weights.get((a, b), Fraction()) for a, b in PAIRS)
    return Dice(chances, chances)


def next_point(points: tuple[int, ...], point: int, total: int) -> int:
    if point:
        return 0 if total in (point, 7) else point
    return total if total in points else 0
