"""Streams and unfair dice inside a kernel. See `_table/dice/streams.py` for the format."""

from typing import Any

from crapsim._engine.gpu.builder import Kernel, Value
from crapsim._engine.gpu.device import Device
from crapsim._engine.simd.draws import GUIDE_BITS, UNSURE, Sampler
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.streams import GOLDEN, MIXERS, WARM_UP, Key


class KernelDice:
    """One stream. `dice_arguments` gives the parameters that this declares."""

    def __init__(self, kernel: Kernel, fair: bool) -> None:
        self._kernel, self.fair = kernel, fair
        self._key, self._outcomes = kernel.array("key"), kernel.number("outcomes")
        self._guide, self._ends = kernel.array("guide", 8), kernel.array("ends")
        self._byte_of = kernel.array("byte_of", 8)
        self.state = [kernel.variable() for _ in range(4)]

    def open(self, index: Value) -> None:
        for i, variable in enumerate(self.state[:3]):
            word = self._key[i] + index * GOLDEN
            word = (word ^ word >> 30) * MIXERS[0]
            word = (word ^ word >> 27) * MIXERS[1]
            variable.set(word ^ word >> 31)
        self.state[3].set(1)
        for _ in range(WARM_UP):
            self.word()

    def word(self) -> Value:
        a, b, c, counter = self.state
        word = a + b + counter
        a.set(b ^ b >> 11)
        b.set(c + (c << 3))
        c.set((c << 24 | c >> 40) + word)
        counter.add(1)
        return word

    @property
    def bits_per_roll(self) -> int:
        return 8 if self.fair else DRAW_BITS

    def pieces(self) -> list[Value]:
        """Cut the next word into bytes, or into draws for unfair dice."""
        word, bits = self.word(), self.bits_per_roll
        return [(word >> shift).to(32) & 2**bits - 1 for shift in range(0, 64, bits)]

    def byte(self, piece: Value, later: Value) -> Value:
        """`later` says that this is not a game's first draw, and so picks the sampler's row."""
        if self.fair:
            return piece
        kernel, row = self._kernel, later.to(32)
        byte = kernel.variable(self._guide[2 * (piece >> DRAW_BITS - GUIDE_BITS) + row], 32)
        with kernel.when(byte.eq(UNSURE)):
            outcome = kernel.variable(row * self._outcomes)
            with kernel.loop():
                kernel.break_if(piece < self._ends[outcome])
                outcome.add(1)
            byte.set(self._byte_of[outcome])
        return byte.to(32)


def dice_arguments(device: Device, key: Key, sampler: Sampler) -> dict[str, Any]:
    arrays: dict[str, Any] = {
        "key": key,
        "guide": sampler.guide,
        "ends": sampler.ends,
        "byte_of": sampler.byte_of,
    }
    return {name: device.send(x) for name, x in arrays.items()} | {
        "outcomes": sampler.ends.shape[1]
    }
