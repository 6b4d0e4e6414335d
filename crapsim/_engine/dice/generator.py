"""SFC64 inside a kernel. See `_table/dice/streams.py` for the format."""

from collections.abc import Iterator
from contextlib import contextmanager

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Array, Register, Value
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
