"""Streams and unfair dice inside a kernel. See `_table/dice/streams.py` for the format."""

from typing import Any

from crapsim._compiler.codegen.values import Value
from crapsim._engine.dice.generator import Generator
from crapsim._engine.dice.sampler import KernelSampler
from crapsim._engine.gpu.builder import GpuKernel
from crapsim._engine.gpu.device import Device
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.sampler import Sampler
from crapsim._table.dice.streams import Key


class KernelDice:
    """One stream. `dice_arguments` gives the parameters that this declares."""

    def __init__(self, kernel: GpuKernel, fair: bool) -> None:
        self._key, self._generator = kernel.array("key"), Generator.new(kernel)
        self._sampler = None if fair else KernelSampler(kernel)
        self.state, self.word = self._generator.state, self._generator.word
        self.bits_per_roll = 8 if fair else DRAW_BITS

    def open(self, index: Value) -> None:
        self._generator.open(self._key, index)

    def pieces(self) -> list[Value]:
        """Cut the next word into bytes, or into draws for unfair dice."""
        word, bits = self.word(), self.bits_per_roll
        return [(word >> shift).to(32) & 2**bits - 1 for shift in range(0, 64, bits)]

    def byte(self, piece: Value, later: Value) -> Value:
        """`later` says that this is not a game's first draw, and so picks the sampler's row."""
        return self._sampler.byte(piece, later) if self._sampler else piece


def dice_arguments(device: Device, key: Key, sampler: Sampler) -> dict[str, Any]:
    given = sampler.arguments | {"key": key}
    return {name: x if isinstance(x, int) else device.send(x) for name, x in given.items()}
