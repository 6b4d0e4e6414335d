"""Writes the code with which a kernel rolls dice, on the CPU or on the GPU.

Each session has its own *stream* of random words, whose format `_table/dice/streams.py` gives. With
fair dice, each byte of a word is one roll. With unfair dice a roll takes a 32-bit *draw*, which a
`Sampler`'s tables turn into the byte that fair dice use for the same roll.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.kernel import Array, Kernel, Operand, Register, Value, joined
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.sampler import GUIDE_BITS, RUN_BITS, TOTAL_OF_BYTE, UNSURE
from crapsim._table.dice.streams import GOLDEN, MIXERS, WARM_UP

STATE_WORDS = 4  # of a generator
STEPS_PER_DRAW = 8  # rolls that a lane plays at a time: the bytes of one word

_DRAWS_AT_ONCE = 16
_OPENED_AT_ONCE = 32  # streams

Row = TypeVar("Row")


class Generator:
    """Writes the random generator SFC64 into a kernel, for one stream or for one in each lane."""

    def __init__(self, state: list[Register]) -> None:
        self.state = state

    @staticmethod
    def new(kernel: Kernel, lanes: int = 1) -> "Generator":
        return Generator([kernel.variable(0, 64, lanes) for _ in range(STATE_WORDS)])

    @contextmanager
    def in_registers(self, kernel: Kernel) -> Iterator["Generator"]:
        """Yield a copy of the random generator in quick local variables, then store it back."""
        yield (copy := Generator(list(map(kernel.copy_of, self.state))))
        for variable, value in zip(self.state, copy.state, strict=True):
            variable.set(value)

    def open(self, key: Array, index: Value) -> None:
        """Write code that seeds the generator from the run's seed and a trial's `index`."""
        *mixed, counter = self.state
        offset = index * GOLDEN
        for i, variable in enumerate(mixed):
            word = key[i] + offset
            word = (word ^ word >> 30) * MIXERS[0]
            word = (word ^ word >> 27) * MIXERS[1]
            variable.set(word ^ word >> 31)
        counter.set(1)
        with index.kernel.count(0, WARM_UP):
            self.word()

    def word(self) -> Value:
        """Write code that advances the generator, and return its next 64 random bits."""
        a, b, c, counter = (variable.now() for variable in self.state)
        word = a + b + counter
        following = b ^ b >> 11, c + (c << 3), (c << 24 | c >> 40) + word, counter + 1
        for variable, value in zip(self.state, following, strict=True):
            variable.set(value)
        return word


class KernelSampler:
    """Writes code that turns 32-bit draws into rolls of unfair dice, by a `Sampler`'s tables.

    It declares those tables as parameters of the kernel. Row 0 of a table is for a come-out roll or
    a game's first draw, and row 1 is for the others.
    """

    def __init__(self, kernel: Kernel) -> None:
        self._k, self._guide, self._ends = kernel, kernel.array("guide", 16), kernel.array("ends")
        self._byte_of, self._points = kernel.array("byte_of", 8), kernel.number("points")

    def _searched(self, draw: Value, row: Operand) -> Value:
        """Find by binary search the roll for a random number whose top bits do not decide it."""
        at, draw = self._k.cast(row, 64) << RUN_BITS, draw.to(64)
        for step in (1 << bit for bit in reversed(range(RUN_BITS))):
            at += (self._ends[at + (step - 1)] <= draw).to(64) * step
        return self._byte_of[at]

    def byte(self, draw: Value, row: Operand) -> Value:
        """Turn a 32-bit random number into a roll of unfair dice, encoded as one byte.

        The encoding is that of fair dice. `row` is 0 for come-out chances, and 1 for the others.
        """
        k, place = self._k, 2 * (draw.to(32) >> DRAW_BITS - GUIDE_BITS) + row
        byte = k.variable(self._guide.view(8)[place], 32)
        with k.when(byte.eq(UNSURE), rarely=True):
            byte.set(self._searched(draw.to(32), row))
        return byte.now()

    def next_byte(self, draw: Value, point: Register) -> Value:
        """Turn a random number into a session's next roll of unfair dice, encoded as one byte.

        If the dice's chances depend on whether a point is on, also update `point`.
        """
        k = self._k
        byte = k.variable(self.byte(draw, 1), 32)
        with k.when(self._points.ne(0)):
            # Both rows are looked up, so that neither lookup waits for the point.
            totals, off = k.constants(TOTAL_OF_BYTE, 8), self.byte(draw, 0)
            first, total, is_on = totals[off].to(64), totals[byte].to(64), -point.ne(0).to(64)
            # Without branches: a point stays unless it is made or sevens out, and a come-out roll
            # may set one. `is_on` and the negated conditions are masks of all ones.
            kept = point & -(total.ne(point) & total.ne(7)).to(64)
            point.set(kept | first & -(self._points >> first & 1) & ~is_on)
            byte.set(byte & is_on | off & ~is_on)
        return byte.now()

    def fill(self, draws: Array, pairs: Array, count: int) -> None:
        """Turn each of `count` random numbers into two unfair rolls: for the point off, and on.

        Each roll is a byte of `pairs`. All are first looked up by the number's top bits, and the
        few that those do not decide are then found by binary search.
        """
        k = self._k
        with k.count(0, count, _DRAWS_AT_ONCE) as first:
            source, target = draws.after(first), pairs.after(first)
            for i in range(_DRAWS_AT_ONCE):
                target[i] = self._guide[source[i] >> DRAW_BITS - GUIDE_BITS]
        with k.count(0, count, 2 * _DRAWS_AT_ONCE) as first:
            lacking = pairs.vector(first, 2 * _DRAWS_AT_ONCE).view(8).eq(UNSURE).as_bits()
            with k.each_bit(lacking) as place:
                at = 2 * first + place
                pairs.view(8)[at] = self._searched(draws[at >> 1], place & 1)


def _interleaving(size: int, side: int) -> list[int]:
    """Return the shuffle that takes bytes from two vectors of `size` bytes in turn.

    It takes the low or the high `side` of every 16 bytes, which is one instruction on any
    processor.
    """
    firsts = range(8 * side, size, 16)
    return [first + i + other for first in firsts for i in range(8) for other in (0, size)]


def _transposed(
    vectors: list[Row], size: int, shuffle: Callable[[Row, list[int], Row], Row]
) -> list[Row]:
    """Transpose vectors of random bytes from session-by-session order to roll-by-roll order.

    `shuffle(a, picks, b)` picks from two vectors, so this works on a kernel's values and on lists.
    """
    half = len(vectors) // 2
    for _ in range(half and 1 + half.bit_length()):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [shuffle(a, _interleaving(size, side), b) for a, b in pairs for side in (0, 1)]
    return vectors


class LaneDice:
    """Writes code that rolls dice for a vector of sessions, with a stream for each lane.

    A lane takes a new stream whenever it starts a session. `index_of` gives the number of the
    stream for the nth session to start, and `rows` is `Sampler.rows`, which is 0 for fair dice.
    """

    def __init__(
        self, kernel: CpuKernel, lanes: int, rows: int, index_of: Callable[[Value], Value]
    ) -> None:
        self._k, self._lanes, self._rows, self._index_of = kernel, lanes, rows, index_of
        self._key, self._group = kernel.array("key"), min(lanes, kernel.target.vector_bits // 64)
        self._state = [kernel.kept(lanes) for _ in range(STATE_WORDS)]
        self._opened = [kernel.kept(_OPENED_AT_ONCE) for _ in range(STATE_WORDS - 1)]
        # Transposing the bytes' numbers shows where each ends up. A lane's generator is kept in the
        # slot that brings its bytes to that lane, and `_order` then sorts them by roll.
        size = STEPS_PER_DRAW * self._group
        numbers = [list(range(at, at + size)) for at in range(0, STEPS_PER_DRAW * lanes, size)]
        moved = _transposed(numbers, size, lambda a, picks, b: [(a + b)[i] for i in picks])
        sources = [divmod(number, STEPS_PER_DRAW) for vector in moved for number in vector]
        self._slots = [slot for slot, step in sources if not step]
        self._order = [sources.index((x, i)) for i in range(STEPS_PER_DRAW) for x in self._slots]
        # A step has a byte for each lane, or two rows of them if the dice follow the point.
        self.step_bytes = lanes * max(rows, 1)

    def begin(self, lane: Value, trial: Value) -> None:
        """Seed a vector lane's dice for session number `trial`. Sessions must start in order."""
        k, place = self._k, trial & _OPENED_AT_ONCE - 1
        slot = k.constants(self._slots, 8)[lane]
        with k.when(place.eq(0), rarely=True):
            self._open(trial)
        *mixed, counter = self._state
        for own, opened in zip(mixed, self._opened, strict=True):
            own[slot] = opened[place]
        counter[slot] = 1 + WARM_UP

    def _open(self, first: Value) -> None:
        """Seed the random generators of the next few sessions at once, as vectors are faster."""
        k, indexes = self._k, self._k.kept(_OPENED_AT_ONCE)
        with k.count(0, _OPENED_AT_ONCE) as i:
            indexes[i] = self._index_of(first + i)
        with k.count(0, _OPENED_AT_ONCE, self._group) as at:
            generator = Generator.new(k, self._group)
            generator.open(self._key, indexes.vector(at, self._group))
            for opened, words in zip(self._opened, generator.state, strict=False):
                opened[at] = words

    def _words(self) -> list[Value]:
        """Draw the next 64 random bits for the session in each vector lane, as a few vectors."""
        groups = range(0, self._lanes, self._group)
        states = ([each.register(at, self._group) for each in self._state] for at in groups)
        return [Generator(state).word() for state in states]

    def draw(self, out: Array) -> None:
        """Write code that fills `out` with each vector lane's next eight rolls, a byte each."""
        k, slots = self._k, self._slots
        if not self._rows:
            words = [each.view(8) for each in self._words()]
            # Without the fences, LLVM merges quick shuffles into slow ones.
            moved = _transposed(words, words[0].lanes, lambda a, x, b: a.shuffle(x, b).fenced())
            out[0] = joined(moved).shuffle(self._order)
            return
        # Unfair dice: a word holds two draws, and each draw gives a byte for each row.
        count = STEPS_PER_DRAW * self._lanes
        draws, pairs = k.kept(count, 32), k.kept(count, 16)
        with k.count(0, count, 2 * self._lanes) as at:
            draws[at] = joined(self._words()).view(32)
        KernelSampler(k).fill(draws, pairs, count)
        # Sort each word's two pairs of bytes by roll, then by row, and then by lane.
        order = [
            4 * x + 2 * half + row for half in (0, 1) for row in range(self._rows) for x in slots
        ]
        with k.count(0, STEPS_PER_DRAW, 2) as step:
            both = pairs.vector(step * self._lanes, 2 * self._lanes)
            out[step * self.step_bytes] = both.view(8).shuffle(order)
