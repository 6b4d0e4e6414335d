"""The stream format: how a seed becomes dice.

Seeded results are a promise, so nothing here may change without a new
``STREAM_FORMAT``. The kernels have their own copy of the generator; this side
draws from NumPy's, and the two are tested against each other.

Every kind of seed becomes one integer that repeats the run.
"""

import secrets
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crapsim._base.checks import whole

STREAM_FORMAT = 1

# Rounds and three-dice games are dealt to the lanes of a block like cards.
LANES, LANES_PER_STREAM = 32, 8
GAMES_PER_LANE = 8192
BLOCK = LANES * GAMES_PER_LANE

GOLDEN = 0x9E3779B97F4A7C15
MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
WARM_UP = 12

Faces = tuple[int, ...]
Key = NDArray[np.uint64]

PAIRS: tuple[Faces, ...] = tuple(product(range(1, 7), repeat=2))
TRIPLES: tuple[Faces, ...] = tuple(product(range(1, 7), repeat=3))


class Purpose(IntEnum):
    """Each use of a seed has streams of its own."""

    ROLL = 0
    ROUNDS = 1
    WALKS = 2
    THREE_DICE = 3
    SESSIONS = 4


def _by_byte(codes: list[Faces]) -> tuple[Faces, ...]:
    """Index by raw byte a list that runs upward from the signed byte -128.

    Vector units compare signed bytes. The bytes left over mean "no roll".
    """
    padded = codes + [()] * (256 - len(codes))
    return tuple(padded[128:] + padded[:128])


def _pair_codes() -> list[Faces]:
    """Seven copies of each pair, ordered so that a few comparisons find the total."""

    def copies(total: int) -> list[Faces]:
        return [pair for pair in PAIRS if sum(pair) == total] * 7

    codes: list[Faces] = []
    for low in (4, 5, 6):
        for twins in zip(copies(low), copies(14 - low), strict=True):
            codes += twins
    for total in (7, 11, 2, 3, 12):
        codes += copies(total)
    return codes


def _triple_codes() -> list[Faces]:
    """Each triple once: 16 with two or more ones, 16 with twos, ..., then the rest."""
    matched = [t for face in range(1, 7) for t in TRIPLES if t.count(face) >= 2]
    return matched + [t for t in TRIPLES if len(set(t)) == 3]


PAIR_OF_BYTE = _by_byte(_pair_codes())
TRIPLE_OF_BYTE = _by_byte(_triple_codes())
FACE_OF_BYTE: tuple[Faces, ...] = tuple(
    (face,) if (face := (byte >> 4 & 7) + 1) <= 6 else () for byte in range(256)
)
FACES_OF_BYTE = {1: FACE_OF_BYTE, 2: PAIR_OF_BYTE, 3: TRIPLE_OF_BYTE}


@cache
def face_of_byte(sides: int) -> tuple[Faces, ...]:
    """Map bytes to the faces of one die of a variant, whose dice take a byte each."""
    return tuple((byte % sides + 1,) if byte < 256 - 256 % sides else () for byte in range(256))


def stream_key(seed: int, purpose: Purpose) -> Key:
    """Hash a seed into the three words from which all its streams start."""
    sequence = np.random.SeedSequence(seed, spawn_key=(STREAM_FORMAT, int(purpose)))
    return sequence.generate_state(3, np.uint64).astype(np.uint64)


def _mix(word: int) -> int:
    word %= 2**64
    word = (word ^ word >> 30) * MIXERS[0] % 2**64
    word = (word ^ word >> 27) * MIXERS[1] % 2**64
    return word ^ word >> 31


class Stream:
    """One numbered stream of random bytes."""

    def __init__(self, key: Key, index: int) -> None:
        words = [_mix(int(word) + index * GOLDEN) for word in key]
        self._bits = np.random.SFC64(0)
        state = self._bits.state
        state["state"]["state"] = np.array([*words, 1], np.uint64)
        self._bits.state = state
        self._bits.random_raw(WARM_UP)

    def take(self, words: int) -> NDArray[np.uint8]:
        """Return the next eight bytes times `words`, low byte first."""
        return self._bits.random_raw(words).astype("<u8", copy=False).view(np.uint8)

    def __iter__(self) -> Iterator[int]:
        while True:
            yield from self.take(64).tobytes()


def lane_stream(key: Key, block: int, lane: int) -> Stream:
    return Stream(key, (block * LANES + lane) // LANES_PER_STREAM)


def lane_bytes(key: Key, block: int, lane: int) -> Iterator[int]:
    """Yield one lane's bytes. Eight lanes share a stream, a byte of each word apiece."""
    stream = lane_stream(key, block, lane)
    while True:
        yield from stream.take(256)[lane % LANES_PER_STREAM :: LANES_PER_STREAM].tobytes()


def locate(trial: int) -> tuple[int, int, int]:
    """Return a trial's block, its lane, and how many games that lane plays before it."""
    block, offset = divmod(trial, BLOCK)
    earlier, lane = divmod(offset, LANES)
    return block, lane, earlier


def throws(source: Iterator[int], table: tuple[Faces, ...]) -> Iterator[Faces]:
    """Turn bytes into rolls, by one of the tables above."""
    return filter(None, map(table.__getitem__, source))


def as_array(table: tuple[Faces, ...], dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    """Return a table of rolls by byte as an array, with zeros for a byte that is no roll."""
    no_roll = (0,) * len(max(table))
    return np.array([faces or no_roll for faces in table], dtype)


def bulk(
    stream: Stream, n: int, table: tuple[Faces, ...], dtype: DTypeLike = np.uint8
) -> NDArray[Any]:
    """Return the stream's first `n` rolls, as `throws` would give them."""
    is_roll, faces = np.array([bool(faces) for faces in table]), as_array(table, dtype)
    rolls = np.empty((n, faces.shape[1]), dtype)
    done = 0
    while done < n:
        raw = stream.take(min(8192, (n - done) // 4 + 1))
        raw = raw.compress(is_roll.take(raw))[: n - done]
        # No byte is out of range, and NumPy's check of that would copy the rolls.
        faces.take(raw, axis=0, out=rolls[done : done + len(raw)], mode="clip")
        done += len(raw)
    return rolls


Seed = int | np.integer | np.random.SeedSequence | np.random.Generator | None

_PICKED_BITS = 53  # so that a seed survives JSON as a float


def resolve_seed(seed: Seed) -> int:
    if seed is None:
        return secrets.randbelow(10**15)  # spreadsheets keep 15 digits
    if isinstance(seed, np.random.SeedSequence):
        return int(seed.generate_state(1, np.uint64)[0]) >> 64 - _PICKED_BITS
    if isinstance(seed, np.random.Generator):
        return int(seed.bit_generator.random_raw()) % (1 << _PICKED_BITS)
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer):
        raise TypeError(
            f"seed must be None, an int, a SeedSequence or a Generator, not {seed!r:.80}"
        )
    return whole("seed", int(seed), 0, 2**256)
