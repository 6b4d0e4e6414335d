"""A stream for each lane, for trials of uneven length: a lane takes the next when it is free."""

from collections.abc import Callable

from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.values import Array, Value, joined
from crapsim._engine.dice.generator import STATE_WORDS, Generator
from crapsim._engine.dice.sampler import KernelSampler
from crapsim._table.dice.streams import WARM_UP

STEPS_PER_DRAW = 8  # the bytes of a word

_OPENED_AT_ONCE = 32


class LaneDice:
    """`rows` is as in `Sampler`, and `index_of` numbers the stream of each trial."""

    def __init__(
        self, kernel: CpuKernel, lanes: int, rows: int, index_of: Callable[[Value], Value]
    ) -> None:
        self._k, self._lanes, self._rows, self._index_of = kernel, lanes, rows, index_of
        self._key, self._group = kernel.array("key"), min(lanes, kernel.target.vector_bits // 64)
        self._state = [kernel.kept(lanes) for _ in range(STATE_WORDS)]
        self._opened = [kernel.kept(_OPENED_AT_ONCE) for _ in range(STATE_WORDS - 1)]
        # A step has a byte for each lane, or two rows of them if the dice follow the point.
        self.step_bytes = lanes * max(rows, 1)

    def begin(self, lane: Value, trial: Value) -> None:
        """Give a lane the stream of a trial. Trials must begin in order."""
        k, slot = self._k, trial & _OPENED_AT_ONCE - 1
        with k.when(slot.eq(0), rarely=True):
            self._open(trial)
        *mixed, counter = self._state
        for own, opened in zip(mixed, self._opened, strict=True):
            own[lane] = opened[slot]
        counter[lane] = 1 + WARM_UP

    def _open(self, first: Value) -> None:
        k, indexes = self._k, self._k.kept(_OPENED_AT_ONCE)
        with k.count(0, _OPENED_AT_ONCE) as i:
            indexes[i] = self._index_of(first + i)
        with k.count(0, _OPENED_AT_ONCE, self._group) as at:
            generator = Generator.new(k, self._group)
            generator.open(self._key, indexes.vector(at, self._group))
            for opened, words in zip(self._opened, generator.state, strict=False):
                opened[at] = words

    def _words(self) -> Value:
        """Draw a word from every stream."""
        groups = range(0, self._lanes, self._group)
        states = ([each.register(at, self._group) for each in self._state] for at in groups)
        return joined([Generator(state).word() for state in states])

    def draw(self, out: Array) -> None:
        """Write the bytes of the next steps."""
        k, lanes = self._k, range(self._lanes)
        if not self._rows:
            steps = range(STEPS_PER_DRAW)
            out[0] = self._words().view(8).shuffle(8 * lane + i for i in steps for lane in lanes)
            return
        count = STEPS_PER_DRAW * self._lanes
        draws, pairs = k.kept(count, 32), k.kept(count, 16)
        with k.count(0, count, 2 * self._lanes) as at:
            draws[at] = self._words().view(32)
        KernelSampler(k).fill(draws, pairs, count)
        order = [
            4 * x + 2 * half + row for half in (0, 1) for row in range(self._rows) for x in lanes
        ]
        with k.count(0, STEPS_PER_DRAW, 2) as step:
            words = pairs.vector(step * self._lanes, 2 * self._lanes)
            out[step * self.step_bytes] = words.view(8).shuffle(order)
