"""Unfair dice in kernels: each 32-bit draw becomes a byte that fair dice use for its roll."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from crapsim._base.jit import helper, i64, kernel, u64
from crapsim._engine.simd.vectors import as_bytes, lanes_where, load
from crapsim._table.dice.model import (
    BOX_NUMBERS,
    DRAW_BITS,
    FAIR_DIE,
    Chances,
    Dice,
    runs_of,
    several,
)
from crapsim._table.dice.streams import FACES_OF_BYTE, LANES, PAIR_OF_BYTE

GUIDE_BITS = 13
UNSURE = PAIR_OF_BYTE.index(())  # a byte that is no roll, of any number of dice


class Sampler(NamedTuple):
    """Rows are for a game's first draw and for its later ones. Fair dice have an empty `guide`."""

    # By a draw's top bits, its byte in each row, unless an outcome ends among them.
    guide: NDArray[np.uint16]
    ends: NDArray[np.int64]
    byte_of: NDArray[np.uint8]
    total_of: NDArray[np.uint8]  # by byte
    points: int  # a bit for each total that can be the point, or 0 if the rows are alike


def _sampler(rows: list[Chances], dice: list[int], points: int, fair: bool) -> Sampler:
    ends = np.full((2, 2 * max(map(len, rows))), 2**DRAW_BITS, np.int64)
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
    total_of = np.array(list(map(sum, PAIR_OF_BYTE)), np.uint8)
    return Sampler(guide.view(np.uint16).ravel(), ends, byte_of, total_of, points)


@lru_cache(maxsize=64)
def make_sampler(dice: Dice, points: tuple[int, ...] = BOX_NUMBERS) -> Sampler:
    mask = sum(1 << point for point in points) * dice.follow_point
    return _sampler([dice.come_out, dice.point_on], [2, 2], mask, dice.fair)


@lru_cache(maxsize=64)
def throw_sampler(die: Chances, count: int) -> Sampler:
    """Make the sampler of a fair number, and then of throws of several such dice."""
    return _sampler([FAIR_DIE, several(die, count)], [1, count], 0, die == FAIR_DIE)


def unless_fair(sampler: Sampler) -> Sampler | None:
    """A kernel that is given None is compiled without the code for unfair dice."""
    return sampler if sampler.guide.size else None


@helper
def byte_for(sampler: Sampler, row: int, draw: Any) -> int:
    byte = sampler.guide[u64(draw) >> u64(DRAW_BITS - GUIDE_BITS)] >> 8 * row & 255
    if byte != UNSURE:
        return i64(byte)
    outcome = 0
    for each in range(sampler.ends.shape[1]):
        outcome += i64(draw) >= sampler.ends[row, each]
    return i64(sampler.byte_of[row, outcome])


@helper
def next_byte(sampler: Sampler, draw: Any, point: int) -> tuple[int, int]:
    """Return a draw's byte, and the point after it if the dice follow the point."""
    on = byte_for(sampler, 1, draw)
    if not sampler.points:
        return on, 0
    off = byte_for(sampler, 0, draw)
    first, total = i64(sampler.total_of[u64(off)]), i64(sampler.total_of[u64(on)])
    kept = point * ((total != point) & (total != 7))
    return on if point else off, kept if point else first * (sampler.points >> first & 1)


@helper
def halves(word: Any) -> tuple[Any, Any]:
    return word & u64(2**DRAW_BITS - 1), word >> u64(DRAW_BITS)


@helper
def to_bytes(sampler: Sampler, draws: NDArray[np.uint32], out: NDArray[np.uint16]) -> None:
    """Give each draw its byte in both rows. The few that the guide lacks are mended after."""
    guide, shift, each = sampler.guide, u64(DRAW_BITS - GUIDE_BITS), LANES // 2
    for first in range(0, len(draws), each):
        for i in range(each):
            out[u64(first + i)] = guide[u64(draws[u64(first + i)]) >> shift]
    for first in range(0, len(draws), each):
        lacking = lanes_where(as_bytes(load(out, first)) == UNSURE)
        while lacking:
            at = u64(first + trailing_zeros(lacking) // 2)
            out[at] = byte_for(sampler, 0, draws[at]) | byte_for(sampler, 1, draws[at]) << 8
            lacking &= ~(3 << (trailing_zeros(lacking) & -2))


@kernel
def table_bytes(
    sampler: Sampler, draws: NDArray[np.uint32], out: NDArray[np.uint8], point: int
) -> int:
    """Turn draws into one table's rolls, in order. Return the point after them."""
    for i in range(len(draws)):
        out[i], point = next_byte(sampler, draws[i], point)
    return point
