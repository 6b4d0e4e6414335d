"""Bankroll walks, 32 at a time.

Every walk has a stream of its own, so a lane takes the next walk as soon as it
is free, and no walk's dice depend on another's length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.jit import helper, kernel, u64
from crapsim._engine.games.blocks_kernel import code_at
from crapsim._engine.games.rounds_kernel import play_roll
from crapsim._engine.simd.draws import Sampler, to_bytes
from crapsim._engine.simd.generator import advance, open_stream
from crapsim._engine.simd.vectors import Vector, as_bytes, as_ints, filled, interleave, load, store
from crapsim._table.dice.streams import LANES, Key

_WORDS = 15  # a burst of 120 rolls cannot move a walk out of a signed byte
_STEPS = 8 * _WORDS
_FAR = 127
_POINT, _UP, _DOWN, _MOVED, _GAMES = range(0, 5 * LANES, LANES)


class WalkLanes(NamedTuple):
    """The walks in play, kept between calls."""

    streams: NDArray[np.uint64]
    small: NDArray[np.int8]
    walk: NDArray[np.int64]  # -1 in a free lane
    balance: NDArray[np.int64]
    games: NDArray[np.int64]
    codes: NDArray[np.uint8]
    words: NDArray[np.uint32]  # for unfair dice: two draws of each stream
    draws: NDArray[np.uint32]  # and a burst of those, in the order of steps and lanes
    unfair_codes: NDArray[np.uint16]


def free_lanes() -> WalkLanes:
    walk, balance, games = np.zeros((3, LANES), np.int64)
    small, codes = np.zeros(5 * LANES, np.int8), np.zeros(_STEPS * LANES, np.uint8)
    words, draws = np.zeros(2 * LANES, np.uint32), np.zeros(_STEPS * LANES, np.uint32)
    streams, unfair = np.zeros(4 * LANES, np.uint64), np.zeros(_STEPS * LANES, np.uint16)
    return WalkLanes(streams, small, walk - 1, balance, games, codes, words, draws, unfair)


@helper
def _draw(streams: Key, at: int) -> Vector:
    a, b, c, counter = at, at + LANES, at + 2 * LANES, at + 3 * LANES
    word, state = advance(
        (load(streams, a), load(streams, b), load(streams, c), load(streams, counter))
    )
    store(streams, a, state[0])
    store(streams, b, state[1])
    store(streams, c, state[2])
    store(streams, counter, state[3])
    return as_bytes(word)


@helper
def _riffle(v: tuple[Vector, ...]) -> tuple[Vector, ...]:
    return (
        interleave(v[0], v[4])
        + interleave(v[1], v[5])
        + interleave(v[2], v[6])
        + interleave(v[3], v[7])
    )


@helper
def _next_rolls(streams: Key, codes: NDArray[np.uint8], at: int) -> None:
    """Draw a word from every stream, and transpose: a vector a roll, a lane a stream."""
    low = (_draw(streams, 0), _draw(streams, 4), _draw(streams, 8), _draw(streams, 12))
    high = (_draw(streams, 16), _draw(streams, 20), _draw(streams, 24), _draw(streams, 28))
    rolls = _riffle(_riffle(_riffle(_riffle(low + high))))
    for step in range(8):
        store(codes, at + step * LANES, rolls[step])


@helper
def _stream_slot(lane: int) -> int:
    """Find the stream that four riffles bring to a lane."""
    return lane % 16 // 2 * 4 + lane // 16 * 2 + lane % 2


@helper
def _unfair_rolls(lanes: WalkLanes, sampler: Sampler) -> None:
    words, draws, size = lanes.words, lanes.draws, _STEPS * LANES
    for at in range(0, size, 2 * LANES):
        for slot in range(0, LANES, 4):
            store(words, 2 * slot, as_ints(_draw(lanes.streams, slot)))
        for lane in range(LANES):
            low = 2 * _stream_slot(lane)
            draws[u64(at + lane)], draws[u64(at + LANES + lane)] = words[low], words[low + 1]
    to_bytes(sampler, draws, lanes.unfair_codes)


@helper
def _play_burst(lanes: WalkLanes, fair: bool) -> None:
    small, codes, unfair_codes = lanes.small, lanes.codes, lanes.unfair_codes
    point, up, down = load(small, _POINT), load(small, _UP), load(small, _DOWN)
    moved = played = filled(0)
    for step in range(_STEPS):
        resting = (moved == up) | (moved == down)
        code = load(codes, step * LANES) if fair else code_at(unfair_codes, step, point == 0)
        point, _, _, natural, made, ended = play_roll(point, code, resting)
        win = natural | made
        moved = moved + (ended - win - win)
        played = played - ended
    store(small, _POINT, point)
    store(small, _MOVED, moved)
    store(small, _GAMES, played)


@kernel
def play_walks(
    key: Key,
    first: int,
    start: int,
    goal: int,
    sampler: Sampler | None,
    lanes: WalkLanes,
    begun: int,
    bursts: int,
    won: NDArray[np.bool_],
    lengths: NDArray[np.int64],
) -> tuple[int, bool]:
    """Go on with walks `first` onward; return how many have begun, and whether all ended."""
    streams, small = lanes.streams, lanes.small
    walk, balance, games = lanes.walk, lanes.balance, lanes.games
    for _ in range(bursts):
        busy = False
        for lane in range(LANES):
            balance[lane] += small[_MOVED + lane]
            games[lane] += small[_GAMES + lane]
            small[_UP + lane] = min(goal - balance[lane], _FAR)
            small[_DOWN + lane] = -min(balance[lane], _FAR)
        for lane in range(LANES):
            if not 0 < balance[lane] < goal:
                if walk[lane] >= 0:
                    won[walk[lane]] = balance[lane] == goal
                    lengths[walk[lane]] = games[lane]
                    walk[lane] = -1
                if begun == len(won):
                    continue
                slot = _stream_slot(lane)
                state = open_stream(key, first + begun)
                for i in range(4):
                    streams[slot + i * LANES] = state[i]
                walk[lane], balance[lane], games[lane] = begun, start, 0
                small[_UP + lane] = min(goal - start, _FAR)
                small[_DOWN + lane] = -min(start, _FAR)
                begun += 1
            busy = True
        if not busy:
            return begun, True

        if sampler is None:
            for word in range(_WORDS):
                _next_rolls(streams, lanes.codes, word * 8 * LANES)
            _play_burst(lanes, True)
        else:
            _unfair_rolls(lanes, sampler)
            _play_burst(lanes, False)
    return begun, False
