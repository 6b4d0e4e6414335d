"""Unfair dice in kernels: each 32-bit draw becomes a byte that fair dice use for its roll."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._dice.model import DRAW_BITS, Dice, thresholds
from crapsim._dice.streams import PAIR_OF_BYTE, PAIRS
from crapsim._kernels.jit import helper, i64, u64

_GUIDE_BITS = 12
_UNSURE = PAIR_OF_BYTE.index(())  # a byte that is no roll


class Sampler(NamedTuple):
    """Rows are for the come-out and for a point. With fair dice, `guide` is empty."""

    guide: NDArray[np.uint8]  # by a draw's top bits, its byte, unless an outcome ends among them
    ends: NDArray[np.int64]
    byte_of: NDArray[np.uint8]
    total_of: NDArray[np.uint8]  # by byte
    points: int  # a bit for each total that can be the point, or 0 if the dice do not follow it


def make_sampler(dice: Dice, points: tuple[int, ...]) -> Sampler:
    ends = np.array([thresholds(dice.come_out), thresholds(dice.point_on)])
    byte_of = np.array([PAIR_OF_BYTE.index(pair) for pair in PAIRS], np.uint8)
    width = 2 ** (DRAW_BITS - _GUIDE_BITS)
    firsts = np.arange(0, 0 if dice.fair else 2**DRAW_BITS, width)
    low, high = (
        [row.searchsorted(at, "right") for row in ends] for at in (firsts, firsts + width - 1)
    )
    guide = np.where(np.equal(low, high), byte_of[low], _UNSURE).astype(np.uint8)
    total_of = np.array(list(map(sum, PAIR_OF_BYTE)), np.uint8)
    return Sampler(guide, ends, byte_of, total_of, sum(1 << p for p in points) * dice.follow_point)


@helper
def is_fair(sampler: Sampler) -> bool:
    return sampler.guide.shape[1] == 0


@helper
def byte_for(sampler: Sampler, row: int, draw: Any) -> int:
    byte = sampler.guide[row, u64(draw) >> u64(DRAW_BITS - _GUIDE_BITS)]
    if byte != _UNSURE:
        return i64(byte)
    outcome = 0
    for each in range(len(sampler.byte_of)):
        outcome += i64(draw) >= sampler.ends[row, each]
    return i64(sampler.byte_of[outcome])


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
