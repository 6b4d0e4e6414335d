"""Lookup tables with which kernels roll unfair dice.

An unfair roll is made from a *draw*, a random 32-bit number. A `Sampler` turns the draw into a byte
that means the same roll for fair dice, so the rest of a kernel serves both kinds of dice.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice import model
from crapsim._table.dice.model import Chances, Dice
from crapsim._table.dice.streams import FACES_OF_BYTE, PAIR_OF_BYTE

GUIDE_BITS = 13  # the top bits of a draw that index the guide
UNSURE = PAIR_OF_BYTE.index(())  # the guide has no answer; this byte is no roll of any dice
RUN_BITS = 9  # the steps of a binary search among the runs, of which three dice have 432
TOTAL_OF_BYTE = tuple(map(sum, PAIR_OF_BYTE))


class Sampler(NamedTuple):
    """Lookup arrays that turn a random 32-bit number into a roll of unfair dice, coded as a byte.

    Row 0 is for a game's first roll, such as a come-out, and row 1 for its later ones. Most numbers
    are looked up by their top bits in `guide`, and the rest are searched for in `ends`. Fair dice
    need no sampler, and have an empty `guide`.
    """

    # By a draw's top bits, its two bytes, one for each row. `UNSURE` where those bits span runs.
    guide: NDArray[np.uint16]
    ends: NDArray[np.int64]  # by row, where each run of draws ends
    byte_of: NDArray[np.uint8]  # by row, the byte of each run
    points: int  # a bit for each total that can be the point, or 0 if the point does not matter

    @property
    def rows(self) -> int:
        """How many sets of chances two dice need: 0 if fair, 2 if the point matters, else 1."""
        return 0 if not self.guide.size else 2 if self.points else 1


def _sampler(rows: list[Chances], dice: list[int], points: int, fair: bool) -> Sampler:
    """Build the lookup arrays that turn random numbers into rolls of unfair dice.

    `rows` has the chances, and `dice` the number of dice, for a game's first roll and its later
    ones.
    """
    ends = np.full((2, 2**RUN_BITS), 2**model.DRAW_BITS, np.int64)
    byte_of = np.zeros(ends.shape, np.uint8)
    width = 2 ** (model.DRAW_BITS - GUIDE_BITS)
    firsts = np.arange(0, 0 if fair else 2**model.DRAW_BITS, width)
    guide = np.empty((len(firsts), 2), np.uint8)
    for row, (chances, count) in enumerate(zip(rows, dice, strict=True)):
        runs = model.runs_of(chances, count)
        ends[row, : len(runs.ends)] = runs.ends
        byte_of[row, : len(runs.ends)] = list(map(FACES_OF_BYTE[count].index, runs.outcomes))
        # Top bits settle a roll if their first and last draw lie in the same run.
        low, high = (ends[row].searchsorted(at, "right") for at in (firsts, firsts + width - 1))
        guide[:, row] = np.where(low == high, byte_of[row, low], UNSURE)
    guide[(guide == UNSURE).any(axis=1)] = UNSURE  # so that one comparison serves both rows
    return Sampler(guide.view(np.uint16).ravel(), ends, byte_of, points)


@lru_cache(maxsize=64)
def make_sampler(dice: Dice, points: tuple[int, ...] = model.BOX_NUMBERS) -> Sampler:
    """Make the tables with which kernels roll a pair of dice. `points` can become the point."""
    mask = sum(1 << point for point in points) * dice.follow_point
    return _sampler([dice.come_out, dice.point_on], [2, 2], mask, dice.fair)


@lru_cache(maxsize=64)
def throw_sampler(die: Chances, count: int) -> Sampler:
    """Make the lookup arrays that roll a three-dice game: a fair pick, then `count` unfair dice."""
    return _sampler(
        [model.FAIR_DIE, model.several(die, count)], [1, count], 0, die == model.FAIR_DIE
    )
