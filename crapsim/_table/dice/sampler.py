"""Tables that turn a 32-bit draw of unfair dice into a byte that fair dice use for its roll."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.model import (
    BOX_NUMBERS,
    DRAW_BITS,
    FAIR_DIE,
    Chances,
    Dice,
    runs_of,
    several,
)
from crapsim._table.dice.streams import FACES_OF_BYTE, PAIR_OF_BYTE

GUIDE_BITS = 13
UNSURE = PAIR_OF_BYTE.index(())  # a byte that is no roll, of any number of dice
RUN_BITS = 9  # three dice have 432 runs
TOTAL_OF_BYTE = tuple(map(sum, PAIR_OF_BYTE))


class Sampler(NamedTuple):
    """Rows are for a game's first draw and for its later ones. Fair dice have an empty `guide`."""

    # By a draw's top bits, its byte in each row, unless an outcome ends among them.
    guide: NDArray[np.uint16]
    ends: NDArray[np.int64]
    byte_of: NDArray[np.uint8]
    points: int  # a bit for each total that can be the point, or 0 if the rows are alike

    @property
    def rows(self) -> int:
        """Count the rows that differ, for two dice. Fair dice need none."""
        return 0 if not self.guide.size else 2 if self.points else 1

    @property
    def arguments(self) -> dict[str, Any]:
        return self._asdict()


def _sampler(rows: list[Chances], dice: list[int], points: int, fair: bool) -> Sampler:
    ends = np.full((2, 2**RUN_BITS), 2**DRAW_BITS, np.int64)
    byte_of = np.zeros(ends.shape, np.uint8)
    width = 2 ** (DRAW_BITS - GUIDE_BITS)
    firsts = np.arange(0, 0 if fair else 2**DRAW_BITS, width)
    guide = np.empty((len(firsts), 2), np.uint8)
    for row, (chances, count) in enumerate(zip(rows, dice, strict=True)):
        runs = runs_of(chances, count)
        ends[row, : len(runs.ends)] = runs.ends
        byte_of[row, : len(runs.ends)] = list(map(FACES_OF_BYTE[count].index, runs.outcomes))
        low, high = (ends[row].searchsorted(at, "right") for at in (firsts, firsts + width - 1))
        guide[:, row] = np.where(low == high, byte_of[row, low], UNSURE)
    guide[(guide == UNSURE).any(axis=1)] = UNSURE  # so that one comparison serves both rows
    return Sampler(guide.view(np.uint16).ravel(), ends, byte_of, points)


@lru_cache(maxsize=64)
def make_sampler(dice: Dice, points: tuple[int, ...] = BOX_NUMBERS) -> Sampler:
    mask = sum(1 << point for point in points) * dice.follow_point
    return _sampler([dice.come_out, dice.point_on], [2, 2], mask, dice.fair)


@lru_cache(maxsize=64)
def throw_sampler(die: Chances, count: int) -> Sampler:
    """Make the sampler of a fair number, and then of throws of several such dice."""
    return _sampler([FAIR_DIE, several(die, count)], [1, count], 0, die == FAIR_DIE)
