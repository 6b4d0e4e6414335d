"""Bookkeeping for games that are dealt to the lanes of a block.

Each lane owes a quota of whole games: cutting lanes off after a number of rolls
would drop the long games. Lanes count in bytes, so they play in bursts too short
to overflow one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, i64
from crapsim._engine.simd.draws import Sampler, to_bytes
from crapsim._engine.simd.generator import State, advance
from crapsim._engine.simd.vectors import Vector, load, low_and_high, store, transposed, unless
from crapsim._table.dice.streams import BLOCK, LANES, Key

BURST = 250
_STEPS_AT_ONCE = 25  # of unfair dice, so that the draws and the guide fit in the nearest cache
_USED, _ENDED, _WON = 1, 2, 4

Bytes = NDArray[np.uint8]
Counts = NDArray[np.int32]
# A row a game: whether it was won, the bytes that it used, and the first of them.
Kept = NDArray[np.uint32]


class BlockBuffers(NamedTuple):
    words: Key  # a block's streams; then their words, for unfair dice
    draws: NDArray[np.uint32]  # the same memory
    codes: NDArray[np.uint16]  # the bytes of those draws, in both rows of the sampler
    scratch: Bytes  # a byte a lane
    owed: Counts
    writing: Counts  # each lane's next row
    trace: Bytes
    endings: Bytes


def new_workspace() -> BlockBuffers:
    owed, writing = np.empty((2, LANES), np.int32)
    draws = np.empty(_STEPS_AT_ONCE * LANES, np.uint32)
    codes = np.empty(BURST * LANES, np.uint16)
    trace, endings = np.empty((2, 2 * BURST * LANES), np.uint8)
    scratch = np.empty(LANES, np.uint8)
    return BlockBuffers(draws.view(np.uint64), draws, codes, scratch, owed, writing, trace, endings)


@helper
def next_draws(state: State) -> tuple[tuple[Vector, ...], State]:
    """Take four words of each stream, which is a draw for each lane."""
    a, state = advance(state)
    b, state = advance(state)
    c, state = advance(state)
    d, state = advance(state)
    return transposed(a, b, c, d), state


@helper
def draw_burst(state: State, sampler: Sampler, workspace: BlockBuffers) -> State:
    """Fill `codes` for unfair dice."""
    words = workspace.words
    for first in range(0, BURST, _STEPS_AT_ONCE):
        for step in range(_STEPS_AT_ONCE):
            by_stream, state = next_draws(state)
            for stream in range(4):
                store(words, 16 * step + 4 * stream, by_stream[stream])
        to_bytes(sampler, workspace.draws, workspace.codes[first * LANES :])
    return state


@helper
def code_at(codes: NDArray[np.uint16], step: int, first_draw: Vector) -> Vector:
    """Take a step's bytes from the sampler's first row in those lanes, else from its second."""
    first, later = low_and_high(load(codes, step * LANES), load(codes, step * LANES + LANES // 2))
    return unless(later, first_draw) | first & first_draw


@helper
def deal(games: int, owed: Counts, writing: Counts, first_row: int) -> int:
    """Share out up to a block of games; return how many that is."""
    games = min(games, BLOCK)
    for lane in range(LANES):
        owed[lane] = (games - lane + LANES - 1) // LANES
        writing[lane] = first_row + lane
    return games


@helper
def take_quota(owed: Counts, scratch: Bytes) -> Vector:
    """Take from each lane's quota as much as a byte holds."""
    for lane in range(LANES):
        scratch[lane] = min(owed[lane], 255)
    return load(scratch, 0)


@helper
def reduce_quota(owed: Counts, scratch: Bytes, finished: Vector) -> None:
    store(scratch, 0, finished)
    for lane in range(LANES):
        owed[lane] -= scratch[lane]


@helper
def note(trace: Bytes, step: int, code: Vector, used: Vector, ended: Vector, won: Vector) -> None:
    store(trace, 2 * step * LANES, code)
    store(trace, (2 * step + 1) * LANES, used & _USED | ended & _ENDED | won & _WON)


@helper
def write_rows(trace: Bytes, writing: Counts, kept: Kept) -> None:
    """Turn a burst's notes into rows of `kept`, which starts as zeros."""
    for lane in range(LANES):
        row = i64(writing[lane])
        if row >= len(kept):
            continue
        used, first = i64(kept[row, 1]), i64(kept[row, 2])
        for step in range(BURST):
            if row >= len(kept):
                break
            event = i64(trace[(2 * step + 1) * LANES + lane])
            first += (trace[2 * step * LANES + lane] - first) * (used == 0)
            used += event & _USED
            kept[row, 0], kept[row, 1], kept[row, 2] = event // _WON, used, first
            used *= not event & _ENDED
            row += (event & _ENDED) * (LANES // _ENDED)
        writing[lane] = row
