"""Unfair dice in kernels: each 32-bit draw becomes a byte that fair dice use for its roll."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Array, Operand, Register, Value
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

_GUIDE_BITS = 13
_UNSURE = PAIR_OF_BYTE.index(())  # a byte that is no roll, of any number of dice
_RUN_BITS = 9  # three dice have 432 runs
_DRAWS_AT_ONCE = 16
_TOTAL_OF_BYTE = tuple(map(sum, PAIR_OF_BYTE))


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
    ends = np.full((2, 2**_RUN_BITS), 2**DRAW_BITS, np.int64)
    byte_of = np.zeros(ends.shape, np.uint8)
    width = 2 ** (DRAW_BITS - _GUIDE_BITS)
    firsts = np.arange(0, 0 if fair else 2**DRAW_BITS, width)
    guide = np.empty((len(firsts), 2), np.uint8)
    for row, (chances, count) in enumerate(zip(rows, dice, strict=True)):
        runs = runs_of(chances, count)
        ends[row, : len(runs.ends)] = runs.ends
        byte_of[row, : len(runs.ends)] = list(map(FACES_OF_BYTE[count].index, runs.outcomes))
        low, high = (ends[row].searchsorted(at, "right") for at in (firsts, firsts + width - 1))
        guide[:, row] = np.where(low == high, byte_of[row, low], _UNSURE)
    return Sampler(guide.view(np.uint16).ravel(), ends, byte_of, points)


@lru_cache(maxsize=64)
def make_sampler(dice: Dice, points: tuple[int, ...] = BOX_NUMBERS) -> Sampler:
    mask = sum(1 << point for point in points) * dice.follow_point
    return _sampler([dice.come_out, dice.point_on], [2, 2], mask, dice.fair)


@lru_cache(maxsize=64)
def throw_sampler(die: Chances, count: int) -> Sampler:
    """Make the sampler of a fair number, and then of throws of several such dice."""
    return _sampler([FAIR_DIE, several(die, count)], [1, count], 0, die == FAIR_DIE)


class KernelSampler:
    """It declares the fields of a `Sampler` as parameters."""

    def __init__(self, kernel: Kernel) -> None:
        self._k, self._guide, self._ends = kernel, kernel.array("guide", 16), kernel.array("ends")
        self._byte_of, self._points = kernel.array("byte_of", 8), kernel.number("points")

    def end_of_run(self, row: int, run: int) -> Value:
        return self._ends[(row << _RUN_BITS) + run]

    def _searched(self, draw: Value, row: Operand) -> Value:
        at, draw = self._k.cast(row, 64) << _RUN_BITS, draw.to(64)
        for step in (1 << bit for bit in reversed(range(_RUN_BITS))):
            at += (self._ends[at + (step - 1)] <= draw).to(64) * step
        return self._byte_of[at]

    def byte(self, draw: Value, row: Operand) -> Value:
        k, place = self._k, 2 * (draw.to(32) >> DRAW_BITS - _GUIDE_BITS) + row
        byte = k.variable(self._guide.view(8)[place], 32)
        with k.when(byte.eq(_UNSURE), rarely=True):
            byte.set(self._searched(draw.to(32), row))
        return byte.now()

    def next_byte(self, draw: Value, point: Register) -> Value:
        """Return a draw's byte. If the dice follow the point, keep that up to date."""
        k = self._k
        byte = k.variable(self.byte(draw, 1), 32)
        with k.when(self._points.ne(0)):
            # Both rows are looked up, so that neither lookup waits for the point.
            totals, off = k.constants(_TOTAL_OF_BYTE, 8), self.byte(draw, 0)
            first, total, is_on = totals[off].to(64), totals[byte].to(64), -point.ne(0).to(64)
            kept = point & -(total.ne(point) & total.ne(7)).to(64)
            point.set(kept | first & -(self._points >> first & 1) & ~is_on)
            byte.set(byte & is_on | off & ~is_on)
        return byte.now()

    def fill(self, draws: Array, pairs: Array, count: int) -> None:
        """Give each draw its byte in both rows. The few that the guide lacks are mended after."""
        k = self._k
        with k.count(0, count, _DRAWS_AT_ONCE) as first:
            source, target = draws.after(first), pairs.after(first)
            for i in range(_DRAWS_AT_ONCE):
                target[i] = self._guide[source[i] >> DRAW_BITS - _GUIDE_BITS]
        with k.count(0, count, 2 * _DRAWS_AT_ONCE) as first:
            lacking = pairs.vector(first, 2 * _DRAWS_AT_ONCE).view(8).eq(_UNSURE).as_bits()
            with k.each_bit(lacking) as place:
                at = 2 * first + place
                pairs.view(8)[at] = self._searched(draws[at >> 1], place & 1)
