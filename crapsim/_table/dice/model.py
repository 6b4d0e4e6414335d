"""The exact chances of fair and unfair dice, and how unfair dice are rolled.

An unfair roll is made from a *draw*, which is a random 32-bit number. The range of draws is cut
into *runs*, which belong to the outcomes in proportion to their chances.
"""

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
# The pair that stands for each total where faces do not matter, from 2 up.
FOR_TOTAL = {total: (total // 2, total - total // 2) for total in sorted(WAYS)}
DRAW_BITS, _COARSE_BITS = 32, 14
_TOTALS_AS_DRAWN = (4, 10, 5, 9, 6, 8, 7, 11, 2, 3, 12)

FAIR_DIE: Chances = (Fraction(1, 6),) * 6
# What is rarer than this on each roll is taken never to come, as waiting for it takes too long.
NEXT_TO_NEVER = Fraction(1, 10**6)
_EVEN: Chances = (Fraction(1, len(PAIRS)),) * len(PAIRS)


def _run_ends(chances: Iterable[Fraction]) -> list[int]:
    """Divide the 32-bit numbers into intervals sized by outcomes' chances; return their ends.

    Each outcome has two intervals. The first ones are whole multiples of 2**18 long, so that the
    top bits of nearly every random number settle its outcome. The second ones follow in the same
    order, with the rest of each chance.
    """
    ends = [round(total * 2**DRAW_BITS) for total in accumulate(chances)]
    sizes = [divmod(b - a, 2 ** (DRAW_BITS - _COARSE_BITS)) for a, b in pairwise([0, *ends])]
    runs = [whole << DRAW_BITS - _COARSE_BITS for whole, _ in sizes] + [rest for _, rest in sizes]
    return list(accumulate(runs))


class Runs(NamedTuple):
    """A table from a random 32-bit number to a roll of unfair dice.

    A number below `ends[i]`, and not below the end before it, gives `outcomes[i]`.
    """

    ends: list[int]
    outcomes: tuple[Faces, ...]

    def outcome(self, draw: int) -> Faces:
        return self.outcomes[bisect_right(self.ends, draw)]


@lru_cache(maxsize=64)
def runs_of(chances: Chances, count: int) -> Runs:
    """Make the table that turns random numbers into rolls of `count` dice with given chances.

    `chances` has one for each outcome, in the order of `itertools.product` over the faces.
    """
    chance_of = dict(zip(product(range(1, 7), repeat=count), chances, strict=True))
    outcomes = tuple(chance_of)
    if count == 2:
        outcomes = tuple(sorted(outcomes, key=lambda pair: _TOTALS_AS_DRAWN.index(sum(pair))))
    return Runs(_run_ends(map(chance_of.__getitem__, outcomes)), 2 * outcomes)


def draws(stream: Stream) -> Iterator[int]:
    """Yield a stream's random bytes as 32-bit numbers, the low half of each 64-bit word first."""
    while True:
        yield from stream.take(32).view("<u4").tolist()


def several(die: Chances, count: int) -> Chances:
    """Return the chance of each outcome of `count` like dice, from the chances of one's faces."""
    return tuple(math.prod(faces, start=Fraction(1)) for faces in product(die, repeat=count))


def weighted_throws(drawn: Iterator[int], die: Chances, count: int) -> Iterator[Faces]:
    """Turn each random 32-bit number into a roll of `count` dice with the chances of `die`."""
    return map(runs_of(several(die, count), count).outcome, drawn)


@dataclass(frozen=True)
class Dice:
    """A pair of dice, as the chances of its 36 outcomes while a point is on and on a come-out."""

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
        """Whether the chances of the dice depend on whether a point is on."""
        return self.point_on != self.come_out

    @cached_property
    def fair(self) -> bool:
        return self.point_on == self.come_out == _EVEN

    @cached_property
    def _kinds(self) -> dict[tuple[bool, bool], dict[Faces, Fraction]]:
        groups: dict[tuple[bool, bool], dict[Faces, Fraction]] = {}
        for on, by_faces in product((False, True), repeat=2):
            group = groups.setdefault((on, by_faces), {})
            for pair, chance in zip(PAIRS, self.point_on if on else self.come_out, strict=True):
                kind = tuple(sorted(pair)) if by_faces else FOR_TOTAL[sum(pair)]
                group[kind] = group.get(kind, Fraction()) + chance
        return groups

    def kinds(self, point: int, by_faces: bool) -> dict[Faces, Fraction]:
        """Return the chance of each distinct roll, while the point is `point` (0 for a come-out).

        With `by_faces` there are 21 rolls, since 3-4 is 4-3. Otherwise there are 11, and one pair
        of faces stands for each total.
        """
        return self._kinds[point > 0, by_faces]

    @cached_property
    def denominator(self) -> int:
        """The least common denominator of all the chances of these dice. It is 36 for fair dice."""
        return math.lcm(*(chance.denominator for chance in self.point_on + self.come_out))

    @lru_cache(maxsize=64)  # noqa: B019
    def ways(self, point_on: bool, by_faces: bool) -> dict[Faces, int]:
        """Return each roll that can come up, with its chance times `denominator`, a whole number.

        The rolls are grouped as in `kinds`.
        """
        kinds = self.kinds(point_on, by_faces).items()
        return {kind: int(chance * self.denominator) for kind, chance in kinds if chance}

    def totals(self, point: int) -> dict[int, Fraction]:
        """Return the chance of each total, while the point is `point` (0 for a come-out)."""
        return {sum(pair): chance for pair, chance in self.kinds(point, False).items()}

    def require_rounds_to_end(self, points: tuple[int, ...] = BOX_NUMBERS) -> None:
        """Refuse dice that can set a point, and then almost never roll that point or a 7."""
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
        """Say whether at least one round in a million ends in a seven-out, so that hands end."""
        off, on = self.totals(0), self.totals(1)
        chance = sum(off[p] * on[7] / (on[p] + on[7]) for p in points if on[7])
        return chance >= NEXT_TO_NEVER

    def rolls(self, drawn: Iterator[int], points: tuple[int, ...] = BOX_NUMBERS) -> Iterator[Faces]:
        """Turn random 32-bit numbers into rolls, tracking the point, as the chances may use it."""
        runs, point = self._runs, 0
        for draw in drawn:
            roll = runs[point > 0].outcome(draw)
            point = next_point(points, point, sum(roll))
            yield roll

    def from_stream(self, stream: Stream, points: tuple[int, ...] = BOX_NUMBERS) -> Iterator[Faces]:
        """Return the endless rolls that these dice make from a stream of random bytes."""
        if self.fair:
            return throws(iter(stream), PAIR_OF_BYTE)
        return self.rolls(draws(stream), points)

    def __getstate__(self) -> dict[str, Any]:
        return {"point_on": self.point_on, "come_out": self.come_out}


FAIR = Dice()


def winning_with(chance: Fraction) -> Dice:
    """Return dice that show only 7 or 2, so that a round is one roll, won with a given chance."""
    weights = {(3, 4): chance, (1, 1): 1 - chance}
    chances = tuple(weights.get((a, b), Fraction()) for a, b in PAIRS)
    return Dice(chances, chances)


def next_point(points: tuple[int, ...], point: int, total: int) -> int:
    """Return the point after a roll, where 0 is none. `points` are the totals that can set one."""
    if point:
        return 0 if total in (point, 7) else point
    return total if total in points else 0
