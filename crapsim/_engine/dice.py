"""SFC64 inside a kernel. See `_table/dice/streams.py` for the format.

Unfair dice in a compiled strategy or on the GPU: the code that reads a `Sampler`.

A stream for each lane, for trials of uneven length: a lane takes the next when it is free.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Array, Operand, Register, Value, joined
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.sampler import GUIDE_BITS, RUN_BITS, TOTAL_OF_BYTE, UNSURE
from crapsim._table.dice.streams import GOLDEN, MIXERS, WARM_UP

STATE_WORDS = 4


class Generator:
    """One stream, or a stream in each lane of a vector."""

    def __init__(self, state: list[Register]) -> None:
        self.state = state

    @staticmethod
    def new(kernel: Kernel, lanes: int = 1) -> "Generator":
        return Generator([kernel.variable(0, 64, lanes) for _ in range(STATE_WORDS)])

    @contextmanager
    def in_registers(self, kernel: Kernel) -> Iterator["Generator"]:
        """Work on a copy of a state that is in memory."""
        yield (copy := Generator(list(map(kernel.copy_of, self.state))))
        for variable, value in zip(self.state, copy.state, strict=True):
            variable.set(value)

    def open(self, key: Array, index: Value) -> None:
        *mixed, counter = self.state
        offset = index * GOLDEN
        for i, variable in enumerate(mixed):
            word = key[i] + offset
            word = (word ^ word >> 30) * MIXERS[0]
            word = (word ^ word >> 27) * MIXERS[1]
            variable.set(word ^ word >> 31)
        counter.set(1)
        for _ in range(WARM_UP):
            self.word()

    def word(self) -> Value:
        a, b, c, counter = (variable.now() for variable in self.state)
        word = a + b + counter
        following = b ^ b >> 11, c + (c << 3), (c << 24 | c >> 40) + word, counter + 1
        for variable, value in zip(self.state, following, strict=True):
            variable.set(value)
        return word


_DRAWS_AT_ONCE = 16


class KernelSampler:
    """It declares the fields of a `Sampler` as parameters."""

    def __init__(self, kernel: Kernel) -> None:
        self._k, self._guide, self._ends = kernel, kernel.array("guide", 16), kernel.array("ends")
        self._byte_of, self._points = kernel.array("byte_of", 8), kernel.number("points")

    def _searched(self, draw: Value, row: Operand) -> Value:
        at, draw = self._k.cast(row, 64) << RUN_BITS, draw.to(64)
        for step in (1 << bit for bit in reversed(range(RUN_BITS))):
            at += (self._ends[at + (step - 1)] <= draw).to(64) * step
        return self._byte_of[at]

    def byte(self, draw: Value, row: Operand) -> Value:
        k, place = self._k, 2 * (draw.to(32) >> DRAW_BITS - GUIDE_BITS) + row
        byte = k.variable(self._guide.view(8)[place], 32)
        with k.when(byte.eq(UNSURE), rarely=True):
            byte.set(self._searched(draw.to(32), row))
        return byte.now()

    def next_byte(self, draw: Value, point: Register) -> Value:
        """Return a draw's byte. If the dice follow the point, keep that up to date."""
        k = self._k
        byte = k.variable(self.byte(draw, 1), 32)
        with k.when(self._points.ne(0)):
            # Both rows are looked up, so that neither lookup waits for the point.
            totals, off = k.constants(TOTAL_OF_BYTE, 8), self.byte(draw, 0)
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
                target[i] = self._guide[source[i] >> DRAW_BITS - GUIDE_BITS]
        with k.count(0, count, 2 * _DRAWS_AT_ONCE) as first:
            lacking = pairs.vector(first, 2 * _DRAWS_AT_ONCE).view(8).eq(UNSURE).as_bits()
            with k.each_bit(lacking) as place:
                at = 2 * first + place
                pairs.view(8)[at] = self._searched(draws[at >> 1], place & 1)


STEPS_PER_DRAW = 8  # the bytes of a word

_OPENED_AT_ONCE = 32

Row = TypeVar("Row")


def _interleaving(size: int, side: int) -> list[int]:
    """Take bytes from two vectors in turn, within each 16. That is one instruction anywhere."""
    firsts = range(8 * side, size, 16)
    return [first + i + other for first in firsts for i in range(8) for other in (0, size)]


def _transposed(
    vectors: list[Row], size: int, shuffle: Callable[[Row, list[int], Row], Row]
) -> list[Row]:
    """Bring the bytes of each step together, from vectors that have a word for each stream."""
    half = len(vectors) // 2
    for _ in range(half and 1 + half.bit_length()):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [shuffle(a, _interleaving(size, side), b) for a, b in pairs for side in (0, 1)]
    return vectors


class LaneDice:
    """`rows` is as in `Sampler`, and `index_of` numbers the stream of each trial."""

    def __init__(
        self, kernel: CpuKernel, lanes: int, rows: int, index_of: Callable[[Value], Value]
    ) -> None:
        self._k, self._lanes, self._rows, self._index_of = kernel, lanes, rows, index_of
        self._key, self._group = kernel.array("key"), min(lanes, kernel.target.vector_bits // 64)
        self._state = [kernel.kept(lanes) for _ in range(STATE_WORDS)]
        self._opened = [kernel.kept(_OPENED_AT_ONCE) for _ in range(STATE_WORDS - 1)]
        # Transposing numbers shows where each byte ends up. Streams are stored to suit that.
        size = STEPS_PER_DRAW * self._group
        numbers = [list(range(at, at + size)) for at in range(0, STEPS_PER_DRAW * lanes, size)]
        moved = _transposed(numbers, size, lambda a, picks, b: [(a + b)[i] for i in picks])
        sources = [divmod(number, STEPS_PER_DRAW) for vector in moved for number in vector]
        self._slots = [slot for slot, step in sources if not step]
        self._order = [sources.index((x, i)) for i in range(STEPS_PER_DRAW) for x in self._slots]
        # A step has a byte for each lane, or two rows of them if the dice follow the point.
        self.step_bytes = lanes * max(rows, 1)

    def begin(self, lane: Value, trial: Value) -> None:
        """Give a lane the stream of a trial. Trials must begin in order."""
        k, place = self._k, trial & _OPENED_AT_ONCE - 1
        slot = k.constants(self._slots, 8)[lane]
        with k.when(place.eq(0), rarely=True):
            self._open(trial)
        *mixed, counter = self._state
        for own, opened in zip(mixed, self._opened, strict=True):
            own[slot] = opened[place]
        counter[slot] = 1 + WARM_UP

    def _open(self, first: Value) -> None:
        k, indexes = self._k, self._k.kept(_OPENED_AT_ONCE)
        with k.count(0, _OPENED_AT_ONCE) as i:
            indexes[i] = self._index_of(first + i)
        with k.count(0, _OPENED_AT_ONCE, self._group) as at:
            generator = Generator.new(k, self._group)
            generator.open(self._key, indexes.vector(at, self._group))
            for opened, words in zip(self._opened, generator.state, strict=False):
                opened[at] = words

    def _words(self) -> list[Value]:
        """Draw a word from every stream."""
        groups = range(0, self._lanes, self._group)
        states = ([each.register(at, self._group) for each in self._state] for at in groups)
        return [Generator(state).word() for state in states]

    def draw(self, out: Array) -> None:
        """Write the bytes of the next steps."""
        k, lanes = self._k, self._slots
        if not self._rows:
            words = [each.view(8) for each in self._words()]
            # Without the fences, LLVM merges quick shuffles into slow ones.
            moved = _transposed(words, words[0].lanes, lambda a, x, b: a.shuffle(x, b).fenced())
            out[0] = joined(moved).shuffle(self._order)
            return
        count = STEPS_PER_DRAW * self._lanes
        draws, pairs = k.kept(count, 32), k.kept(count, 16)
        with k.count(0, count, 2 * self._lanes) as at:
            draws[at] = joined(self._words()).view(32)
        KernelSampler(k).fill(draws, pairs, count)
        order = [
            4 * x + 2 * half + row for half in (0, 1) for row in range(self._rows) for x in lanes
        ]
        with k.count(0, STEPS_PER_DRAW, 2) as step:
            both = pairs.vector(step * self._lanes, 2 * self._lanes)
            out[step * self.step_bytes] = both.view(8).shuffle(order)
