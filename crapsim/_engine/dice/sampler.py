"""Unfair dice in a compiled strategy or on the GPU: the code that reads a `Sampler`."""

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Array, Operand, Register, Value
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.sampler import GUIDE_BITS, RUN_BITS, TOTAL_OF_BYTE, UNSURE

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
