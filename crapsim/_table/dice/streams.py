"""The stream format: how a seed becomes dice.

A seed and a purpose give a *key*, and a key gives any number of numbered *streams* of random bytes.
One byte makes one roll of fair dice, by a table such as `PAIR_OF_BYTE`. The few bytes that would
make the outcomes uneven mean "no roll". A *lane* is one of many tables that play at once.

>>> stream = Stream(stream_key(1, Purpose.ROLL), 0)
>>> [PAIR_OF_BYTE[byte] for byte in stream.take(1)[:3]]
[(1, 1), (5, 1), (2, 4)]

Seeded results must never change, so nothing here may change without a new `STREAM_FORMAT`. This
module draws from NumPy's generator. The kernels have their own copies, which are tested against it.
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

# Rounds and three-dice games come in blocks. Game `i` of a block is played by lane `i % LANES`.
LANES, LANES_PER_STREAM = 32, 8
GAMES_PER_LANE = 8192
BLOCK = LANES * GAMES_PER_LANE

# The constants of SplitMix64, which scrambles a key and a stream's number into a starting state.
GOLDEN = 0x9E3779B97F4A7C15
MIXERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
WARM_UP = 12  # words that a new stream discards
_PICKED_BITS = 53  # of a seed that is taken from NumPy, so that it survives JSON as a float

Faces = tuple[int, ...]  # one roll: its faces, or just its total
Key = NDArray[np.uint64]  # the three words that `stream_key` makes of a seed
Seed = int | np.integer | np.random.SeedSequence | np.random.Generator | None

PAIRS: tuple[Faces, ...] = tuple(product(range(1, 7), repeat=2))
_TRIPLES: tuple[Faces, ...] = tuple(product(range(1, 7), repeat=3))


class Purpose(IntEnum):
    """What a seed is used for. Each use gets its own streams, so games never share dice."""

    ROLL = 0
    ROUNDS = 1
    WALKS = 2
    THREE_DICE = 3
    SESSIONS = 4


def _by_byte(codes: list[Faces]) -> tuple[Faces, ...]:
    """Make a table from byte to roll, giving the listed rolls to the signed bytes from -128 up.

    Kernels compare bytes as signed numbers. The bytes left over get `()`, which means "no roll".
    """
    padded = codes + [()] * (256 - len(codes))
    return tuple(padded[128:] + padded[:128])


def _pair_codes() -> list[Faces]:
    """List each outcome of two dice seven times, so ordered that few comparisons find a total.

    The totals 4 and 10 come first, taking turns. Then come 5 and 9, 6 and 8, 7, 11 and the craps.
    """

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
    """List the 216 outcomes of three dice: the 16 with two or more ones, then twos, and so on.

    Those with no face twice come last.
    """
    matched = [t for face in range(1, 7) for t in _TRIPLES if t.count(face) >= 2]
    return matched + [t for t in _TRIPLES if len(set(t)) == 3]


PAIR_OF_BYTE = _by_byte(_pair_codes())
TRIPLE_OF_BYTE = _by_byte(_triple_codes())
FACE_OF_BYTE: tuple[Faces, ...] = tuple(
    (face,) if (face := (byte >> 4 & 7) + 1) <= 6 else () for byte in range(256)
)
FACES_OF_BYTE = {1: FACE_OF_BYTE, 2: PAIR_OF_BYTE, 3: TRIPLE_OF_BYTE}


@cache
def face_of_byte(sides: int) -> tuple[Faces, ...]:
    """Make the table from a random byte to the face of one die with any number of sides.

    The last few bytes would favour low faces, and get `()`, which means "no roll".
    """
    return tuple((byte % sides + 1,) if byte < 256 - 256 % sides else () for byte in range(256))


def resolve_seed(seed: Seed) -> int:
    """Turn any kind of seed into the integer that repeats the run. None picks one at random."""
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


def stream_key(seed: int, purpose: Purpose) -> Key:
    """Hash a seed and its purpose into three 64-bit words, which seed its random streams."""
    sequence = np.random.SeedSequence(seed, spawn_key=(STREAM_FORMAT, int(purpose)))
    return sequence.generate_state(3, np.uint64).astype(np.uint64)


def _mix(word: int) -> int:
    """Scramble a 64-bit word, as the generator SplitMix64 does."""
    word %= 2**64
    word = (word ^ word >> 30) * MIXERS[0] % 2**64
    word = (word ^ word >> 27) * MIXERS[1] % 2**64
    return word ^ word >> 31


class Stream:
    """One of a seed's many independent streams of random bytes, from NumPy's generator SFC64."""

    def __init__(self, key: Key, index: int) -> None:
        words = [_mix(int(word) + index * GOLDEN) for word in key]
        self._bits = np.random.SFC64(0)
        state = self._bits.state
        state["state"]["state"] = np.array([*words, 1], np.uint64)
        self._bits.state = state
        self._bits.random_raw(WARM_UP)

    def take(self, words: int) -> NDArray[np.uint8]:
        """Return the stream's next 64-bit words as bytes, eight to a word, low byte first."""
        return self._bits.random_raw(words).astype("<u8", copy=False).view(np.uint8)

    def __iter__(self) -> Iterator[int]:
        while True:
            yield from self.take(64).tobytes()


def throws(source: Iterator[int], table: tuple[Faces, ...]) -> Iterator[Faces]:
    """Turn random bytes into rolls by a table from byte to faces, skipping bytes that make none."""
    return filter(None, map(table.__getitem__, source))


def as_array(table: tuple[Faces, ...], dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    """Convert a table from byte to faces into an array, with zeros for "no roll"."""
    no_roll = (0,) * len(max(table))
    return np.array([faces or no_roll for faces in table], dtype)


def bulk(
    stream: Stream, n: int, table: tuple[Faces, ...], dtype: DTypeLike = np.uint8
) -> NDArray[Any]:
    """Return the next `n` rolls of a stream in an array, by a table from byte to faces."""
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
