"""Reads a finished session's totals out of its program's variables."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Value
from crapsim._compiler.expected import Term
from crapsim._strategy import statistics as s


class Outputs(NamedTuple):
    chip: int
    terms: tuple[Term, ...]  # of the expected net

    def _statistics(self, read: Callable[[str], Any]) -> list[Any]:
        return [read(each.name) * (self.chip if each.is_money else 1) for each in s.STATISTICS]

    def totals_of(self, state: Mapping[str, Any]) -> s.Totals:
        expected = sum(
            state[term.amount] * term.weights[state[term.picker] if term.picker else 0]
            for term in self.terms
        )
        return s.totals_of([*self._statistics(state.__getitem__), expected])

    def in_kernel(self, k: Kernel, read: Callable[[str], Value]) -> tuple[list[Value], Value]:
        """Return the totals, and whether the expected net is small enough for a word."""
        expected = k.cast(0, 128)
        for amount, weights, picker in self.terms:
            weight = k.lookup(read(picker), weights) if picker else k.cast(weights[0], 64)
            expected += read(amount).to(128, signed=True) * weight.to(128, signed=True)
        fits = (expected + s.MAX_EXPECTED).unsigned_below(2 * s.MAX_EXPECTED + 1)
        return [*self._statistics(read), expected.to(64)], fits
