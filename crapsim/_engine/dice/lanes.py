"""A stream for each lane, for trials of uneven length: a lane takes the next when it is free."""

from collections.abc import Callable
from typing import TypeVar

from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.values import Array, Value, joined
from crapsim._engine.dice.generator import STATE_WORDS, Generator
from crapsim._engine.dice.sampler import KernelSampler
from crapsim._table.dice.streams import WARM_UP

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
