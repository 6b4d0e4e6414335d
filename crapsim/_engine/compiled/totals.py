"""Reads a finished session's totals out of its program's variables."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Value
from crapsim._compiler.expected import Term
from crapsim._strategy import statistics as s
from crapsim._strategy.account import EXPECTED, Account, AccountCell

_WORDS = 2  # of a cell's sum, worth 2**32 and 1, so that neither can overflow


def _is_small(value: Value) -> Value:
    return (value + s.MAX_EXPECTED).unsigned_below(2 * s.MAX_EXPECTED + 1)


class Finished(NamedTuple):
    totals: list[Value]
    fits: Value  # whether the expected net and the cells are small enough for words
    account: list[Value]  # what to add to each word of an account's sums


class Outputs(NamedTuple):
    chip: int
    terms: tuple[Term, ...]

    @property
    def _cells(self) -> list[AccountCell]:
        return sorted({term.cell for term in self.terms if term.cell.row})

    @property
    def account_size(self) -> int:
        return _WORDS * len(self._cells)

    def _statistics(self, read: Callable[[str], Any]) -> list[Any]:
        return [read(each.name) * (self.chip if each.is_money else 1) for each in s.STATISTICS]

    def account_of(self, state: Mapping[str, Any]) -> Account:
        return Account(
            (term.cell, state[term.amount] * term.weights[state[term.picker] if term.picker else 0])
            for term in self.terms
        )

    def totals_of(self, state: Mapping[str, Any]) -> s.Totals:
        expected = self.account_of(state).total(EXPECTED)
        return s.totals_of([*self._statistics(state.__getitem__), expected])

    def post(self, account: Account, sums: NDArray[np.int64]) -> None:
        """Post the words that kernels have added up."""
        pairs = zip(self._cells, sums.reshape(-1, _WORDS).tolist(), strict=True)
        account.post((cell, (high << 32) + low) for cell, (high, low) in pairs)

    def in_kernel(self, k: Kernel, read: Callable[[str], Value]) -> Finished:
        zero = k.cast(0, 128)
        cells = defaultdict[AccountCell, Value](lambda: zero)
        for amount, weights, picker, cell in self.terms:
            weight = k.lookup(read(picker), weights) if picker else k.cast(weights[0], 64)
            cells[cell] += read(amount).to(128, signed=True) * weight.to(128, signed=True)
        expected = sum((x for cell, x in cells.items() if cell.column == EXPECTED), zero)
        fits, account = _is_small(expected), []
        for cell in self._cells:
            # The other columns are amounts of money that compiled code allows.
            fits &= _is_small(cells[cell]) if cell.column == EXPECTED else 1
            word = cells[cell].to(64)
            account += [word.signed_shift(32), word & 2**32 - 1]
        return Finished([*self._statistics(read), expected.to(64)], fits, account)
