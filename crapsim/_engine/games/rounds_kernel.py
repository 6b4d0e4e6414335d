"""Craps rounds, 32 at a time."""

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, kernel
from crapsim._engine.games.blocks_kernel import (
    BURST,
    BlockBuffers,
    Kept,
    code_at,
    deal,
    next_draws,
    note,
    reduce_quota,
    take_quota,
    write_rows,
)
from crapsim._engine.simd.draws import Sampler, to_bytes
from crapsim._engine.simd.generator import State, advance, open_block
from crapsim._engine.simd.vectors import (
    Vector,
    add_up,
    as_bytes,
    filled,
    high_halves,
    lanes_where,
    load,
    low_and_high,
    maximum,
    store,
    unless,
)
from crapsim._table.dice.model import COARSE_BITS, DRAW_BITS
from crapsim._table.dice.streams import BLOCK, LANES, Key
from crapsim._table.games import LAST_ROLL_COUNTED

# Where each run of totals ends among the signed bytes: see `_pair_codes`.
_END_4_10, _END_5_9, _END_6_8, _END_7, _END_11, _END_CRAPS = (
    7 * ways - 128 for ways in (6, 14, 24, 30, 32, 36)
)


@helper
def play_roll(point: Vector, code: Vector, resting: Vector) -> tuple[Vector, ...]:
    """Play one byte in each lane that is not resting; only lanes with no point may rest.

    Returns the new point (a tag for its number, or 0), and where there was a roll, a
    round decided on its first roll, a natural, a point made, and a round ended.
    """
    rolled = unless(code < _END_CRAPS, resting)
    box = code < _END_6_8
    twins = (code < _END_4_10) + (code < _END_5_9)
    tag = (twins + twins + (code | -2)) & box
    no_point = point == 0
    coming_out = no_point & rolled
    at_once = unless(coming_out, box)
    natural = at_once & (code < _END_11)
    made = unless(point == tag, no_point)
    cleared = made | unless(unless(code < _END_7, box), no_point)
    point = unless(point, cleared) | coming_out & tag
    return point, rolled, at_once, natural, made, at_once | cleared


@helper
def _coarse_ends(sampler: Sampler, row: int) -> tuple[int, ...]:
    """Return where the first runs of 4, 10, 5, 9, 6, 8, 7, 11 and craps end, in top bits."""
    ends, shift = sampler.ends[row], DRAW_BITS - COARSE_BITS
    low = ends[2] >> shift, ends[5] >> shift, ends[9] >> shift, ends[13] >> shift, ends[18] >> shift
    return low + (ends[23] >> shift, ends[29] >> shift, ends[31] >> shift, ends[35] >> shift)


@helper
def _byte_of_kind(top: Vector, ends: tuple[int, ...]) -> Vector:
    """Find a byte that plays as the draw does. In steps of 27, the bytes meet each kind in turn."""
    before = (top < ends[0]) + (top < ends[1]) + (top < ends[2]) + (top < ends[3]) + (top < ends[4])
    sevens = top < ends[6]  # they have room for two steps
    return (before + (top < ends[5]) + sevens + sevens + (top < ends[7])) * 27 + 121


@helper
def _unfair_step(
    state: State,
    sampler: Sampler,
    ends: tuple[tuple[int, ...], ...],
    workspace: BlockBuffers,
    coming_out: Vector,
) -> tuple[Vector, State]:
    """Return a byte for each lane. Comparisons settle all but a few draws without a lookup."""
    words, state = next_draws(state)
    left = high_halves(words[0], words[1]) >> 16 - COARSE_BITS
    right = high_halves(words[2], words[3]) >> 16 - COARSE_BITS
    off, on = ends
    if lanes_where(as_bytes(maximum(left, right) < min(off[8], on[8]))) != 2**LANES - 1:
        for stream in range(4):
            store(workspace.words, 4 * stream, words[stream])
        to_bytes(sampler, workspace.draws[:LANES], workspace.codes)
        return code_at(workspace.codes, 0, coming_out), state
    code = low_and_high(_byte_of_kind(left, on), _byte_of_kind(right, on))[0]
    if sampler.points:
        first = low_and_high(_byte_of_kind(left, off), _byte_of_kind(right, off))[0]
        code = unless(code, coming_out) | first & coming_out
    return code, state


@helper
def _count_endings(endings: NDArray[np.uint8], by_roll: NDArray[np.int64]) -> None:
    for kind in range(len(by_roll)):
        count = filled(0)
        for step in range(BURST):
            count = count - (load(endings, step * LANES) == kind + 2)
        by_roll[kind] += add_up(count)


@kernel
def play_rounds(
    key: Key,
    first_block: int,
    n: int,
    kept: Kept | None,
    workspace: BlockBuffers,
    sampler: Sampler | None,
    by_roll: NDArray[np.int64] | None,
) -> tuple[int, int, int, int]:
    """Count first-roll wins, first-roll losses, points made and rolls in `n` rounds.

    `by_roll` gains the losses and the wins on each roll, in turn. numba compiles a loop for each
    set of arguments that are None, so a plain run pays for none of them.
    """
    scratch, owed, writing = workspace.scratch, workspace.owed, workspace.writing
    if sampler is not None:
        ends = _coarse_ends(sampler, 0), _coarse_ends(sampler, 1)
    all_naturals = all_at_once = all_made = all_rolls = 0
    for start in range(0, n, BLOCK):
        state = open_block(key, first_block + start // BLOCK, workspace.words)
        unplayed = deal(n - start, owed, writing, start)
        point = length = filled(0)
        while unplayed:
            left = quota = take_quota(owed, scratch)
            rolls = decided_at_once = naturals = points_made = filled(0)
            for step in range(BURST):
                if sampler is not None:
                    code, state = _unfair_step(state, sampler, ends, workspace, point == 0)
                else:
                    word, state = advance(state)
                    code = as_bytes(word)
                point, rolled, at_once, natural, made, ended = play_roll(point, code, left == 0)
                left = left + ended
                rolls = rolls - rolled
                decided_at_once = decided_at_once - at_once
                naturals = naturals - natural
                points_made = points_made - made
                if kept is not None:
                    note(workspace.trace, step, code, rolled, ended, natural | made)
                if by_roll is not None:
                    length = length - (rolled & (length < LAST_ROLL_COUNTED))
                    ending = (length + length - (natural | made)) & ended
                    store(workspace.endings, step * LANES, ending)
                    length = unless(length, ended)
            if kept is not None:
                write_rows(workspace.trace, writing, kept)
            if by_roll is not None:
                _count_endings(workspace.endings, by_roll)
            reduce_quota(owed, scratch, quota - left)
            unplayed -= add_up(quota - left)
            all_rolls += add_up(rolls)
            all_at_once += add_up(decided_at_once)
            all_naturals += add_up(naturals)
            all_made += add_up(points_made)
    return all_naturals, all_at_once - all_naturals, all_made, all_rolls


@kernel
def resolve_totals(
    totals: NDArray[np.uint8],
    won: NDArray[np.bool_],
    rolls: NDArray[np.int64],
    points: NDArray[np.uint8],
) -> int:
    """Play given rolls in order, fill in a row a finished round, and count those."""
    finished = length = point = 0
    for i in range(len(totals)):
        total = int(totals[i])
        length += 1
        coming_out = length == 1
        box = (total >= 4) & (total <= 10) & (total != 7)
        point = total * box if coming_out else point
        ended = (not box) if coming_out else (total == point) | (total == 7)
        won[finished] = (total == 7) | (total == 11) if coming_out else total == point
        rolls[finished] = length
        points[finished] = point
        finished += ended
        length *= not ended
    return finished
