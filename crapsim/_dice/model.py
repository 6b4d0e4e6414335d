"""The chances of the 36 outcomes of two dice. Everything else asks here."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._dice.streams import PAIRS, Faces, Stream, throws

Chances = tuple[Fraction, ...]  # in the order of `PAIRS`

BOX_NUMBERS = (4, 5, 6, 8, 9, 10)
WAYS = dict(Counter(map(sum, PAIRS)))  # by total; pay tables are built on these, whatever the dice
DRAW_BITS = 32

_EVEN: Chances = (Fraction(1, len(PAIRS)),) * len(PAIRS)


def thresholds(chances: Chances) -> NDArray[np.int64]:
    """Return where each outcome's share of the 32-bit draws ends."""
    return np.array([round(total * 2**DRAW_BITS) for total in accumulate(chances)], np.int64)


def draws(stream: Stream) -> Iterator[int]:
    """Yield a stream's 32-bit draws: the low half of each word, then the high half."""
    while True:
        yield from stream.take(32).view("<u4").tolist()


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

    def rolls(self, words: Iterator[int], points: tuple[int, ...] = BOX_NUMBERS) -> Iterator[Faces]:
        """Turn 32-bit draws into a table's rolls, starting with a come-out."""
        ends = thresholds(self.come_out), thresholds(self.point_on)
        point = 0
        for word in words:
            roll = PAIRS[ends[point > 0].searchsorted(word, "right")]
            point = next_point(points, point, sum(roll))
            yield roll

    def from_stream(self, stream: Stream, points: tuple[int, ...] = BOX_NUMBERS) -> Iterator[Faces]:
        """Return the rolls of a walk or a session."""
        return throws(iter(stream), 2) if self.fair else self.rolls(draws(stream), points)

    def __getstate__(self) -> dict[str, Any]:
        return {"point_on": self.point_on, "come_out": self.come_out}


FAIR = Dice()
# The pair that stands for each total where faces do not matter, from 2 up.
FOR_TOTAL = {total: (total // 2, total - total // 2) for total in sorted(WAYS)}


def next_point(points: tuple[int, ...], point: int, total: int) -> int:
    if point:
        return 0 if total in (point, 7) else point
    return total if total in points else 0
