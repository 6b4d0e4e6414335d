"""Feeds a compiled step: it gives each lane its dice, and a new session when one ends.

Rolls wait in a ring with a row for each step and a column for each lane, so the step reads
them as one vector.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, i64, kernel, u64
from crapsim._compiler.codegen.cpu import RING, SESSION_LANES
from crapsim._compiler.ir.program import FINISHED
from crapsim._engine.simd.draws import Sampler, halves, next_byte
from crapsim._engine.simd.generator import advance, open_stream
from crapsim._engine.simd.intrinsics import call_step
from crapsim._strategy import statistics as s
from crapsim._table.dice.streams import Key

Words = NDArray[np.int64]

_AHEAD = RING // 2  # every lane has rolls up to the next multiple of this
IDLE = -1
BEGUN, NOW, BUSY = range(3)


class Outputs(NamedTuple):
    """How to read a finished session out of the state."""

    status: int
    rows: Words  # of each statistic
    scales: Words
    terms: Words  # of the expected net: the amount's row, the index's row or -1, an offset
    weights: Words


class Lanes(NamedTuple):
    """The sessions in play, kept between calls."""

    state: NDArray[Any]
    ring: NDArray[Any]
    streams: NDArray[np.uint64]
    column: Words  # in the totals
    filled: Words  # the step up to which the lane has rolls
    point: Words
    progress: Words


@helper
def _slot(step: int, lane: int) -> Any:
    return u64((step & RING - 1) * SESSION_LANES + lane)


@helper
def _top_up(
    lanes: Lanes, lane: int, until: int, codes: NDArray[np.uint8], sampler: Sampler | None
) -> None:
    streams, ring, at = lanes.streams, lanes.ring, lanes.filled[lane]
    stream = streams[lane, 0], streams[lane, 1], streams[lane, 2], streams[lane, 3]
    if sampler is None:
        while at < until:
            word, stream = advance(stream)
            for shift in range(0, 64, 8):
                code = codes[word >> u64(shift) & u64(255)]
                ring[_slot(at, lane)] = code
                at += code != 0
    else:
        point = lanes.point[lane]
        while at < until:
            word, stream = advance(stream)
            for draw in halves(word):
                byte, point = next_byte(sampler, draw, point)
                ring[_slot(at, lane)] = codes[u64(byte)]
                at += 1
        lanes.point[lane] = point
    streams[lane, 0], streams[lane, 1], streams[lane, 2], streams[lane, 3] = stream
    lanes.filled[lane] = at


@helper
def _write_totals(
    state: NDArray[Any], lane: int, outputs: Outputs, totals: Words, column: int
) -> None:
    expected, size = 0, 0.0
    for term in range(len(outputs.terms)):
        row, index, offset = outputs.terms[term, 0], outputs.terms[term, 1], outputs.terms[term, 2]
        amount = i64(state[u64(row), lane])
        weight = outputs.weights[u64(offset + (state[u64(index), lane] if index >= 0 else 0))]
        expected += amount * weight
        size += abs(float(amount) * weight)
    for field in range(len(outputs.rows)):
        totals[field, column] = state[u64(outputs.rows[field]), lane] * outputs.scales[field]
    totals[s.EXPECTED, column] = expected
    if size > s.MAX_EXPECTED:
        totals[s.STOP, column] = 0


@kernel
def play_lanes(
    step: int,
    lanes: Lanes,
    outputs: Outputs,
    codes: NDArray[np.uint8],
    sampler: Sampler | None,
    key: Key,
    first: int,
    columns: Words,
    totals: Words,
    steps: int,
) -> bool:
    """Go on with the sessions `first + columns` for about that many steps; say if all are over.

    An abandoned session is left with a stop of zero.
    """
    state, progress = lanes.state, lanes.progress
    begun, now, busy = progress[BEGUN], progress[NOW], progress[BUSY]
    pause = now + steps
    while now < pause:
        until = (now // _AHEAD + 1) * _AHEAD
        for lane in range(SESSION_LANES):
            status = i64(state[outputs.status, lane])
            if status != 0:
                if lanes.column[lane] != IDLE:
                    busy -= 1
                    if status == FINISHED:
                        _write_totals(state, lane, outputs, totals, lanes.column[lane])
                    else:
                        totals[s.STOP, lanes.column[lane]] = 0
                # With no session left, a lane plays one that nobody reads.
                lanes.column[lane] = IDLE
                if begun < len(columns):
                    lanes.column[lane] = columns[begun]
                    begun += 1
                    busy += 1
                stream = open_stream(key, first + lanes.column[lane])
                for i in range(4):
                    lanes.streams[lane, i] = stream[i]
                lanes.ring[_slot(now, lane)] = 0
                lanes.filled[lane], lanes.point[lane] = now + 1, 0
            if lanes.filled[lane] < until:
                _top_up(lanes, lane, until, codes, sampler)
        if not busy:
            return True
        now = call_step(step, state, lanes.ring, now, until)
    progress[BEGUN], progress[NOW], progress[BUSY] = begun, now, busy
    return False
