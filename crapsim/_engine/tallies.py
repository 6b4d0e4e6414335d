"""From sessions' totals to tallies. The kernel does the work, so that threads do not wait."""

import numpy as np
from numpy.typing import NDArray

from crapsim._engine import tally_kernel as k
from crapsim._run.tally import Histogram, Tally, size_bin
from crapsim._strategy import statistics as s
from crapsim._table.limits import Stop

Words = NDArray[np.int64]

_PAIR_COUNTS = (*s.EVENTS, "net_differs", "expected_differs")
_BINNED = (
    *(f"{s.NAMES[row]}_histogram" for row in k.BINNED),
    *(f"{s.NAMES[row]}_sizes" for row in k.BY_SIZE),
)


def joined(words: list[int]) -> int:
    return (words[0] << 96) + (words[1] << 64) + (words[2] << 32) + words[3]


class Processor:
    """Where sessions' totals are kept and added up: here, the CPU."""

    def empty(self, size: int) -> Words:
        return np.empty(size, np.int64)

    def fetch(self, array: Words) -> Words:
        return array

    def add_sessions(self, sums: k.Sums, totals: Words, chip: int) -> int:
        return k.add_sessions(sums, totals, chip)

    def outside_window(self, row: Words, unit: int, count: int) -> Words:
        """Return the `count` values of a row, in units, that no histogram's window holds."""
        values = row // unit
        return values[abs(values) >= k.WINDOW // 2]

    def add_pairs(self, products: Words, events: Words, earlier: Words, totals: Words) -> None:
        k.add_pairs(products, events, earlier, totals)


class SessionTally:
    def __init__(self, processor: Processor, chip: int) -> None:
        self._processor, self._chip = processor, chip
        self._sums = k.Sums(
            np.zeros((len(k.SUMMED), 2, k.SUM_WORDS), np.int64),
            np.zeros(k.SUM_WORDS, np.int64),
            np.zeros(k.SUM_WORDS, np.int64),
            np.zeros((len(k.COUNTED), 2), np.int64),
            np.zeros(max(Stop) + 1, np.int64),
            np.zeros(len(s.EVENTS), np.int64),
            np.zeros((len(_BINNED), k.WINDOW), np.int32),
            np.array([[k.WINDOW, 0, 0]] * len(_BINNED), np.int64),
        )
        self._outside: dict[int, Histogram] = {}
        self._large: list[int] = []
        self._large_cross = 0

    def add(self, totals: Words, large: dict[int, int]) -> None:
        """`large` has the expected nets that are too large for `totals`, which has zero there."""
        if self._processor.add_sessions(self._sums, totals, self._chip):
            for row, field in enumerate(k.BINNED):
                if count := self._sums.extent.item(row, k.OUTSIDE):
                    unit = self._chip if k.IS_MONEY[field] else 1
                    values = self._processor.outside_window(totals[field], unit, count)
                    self._add_outside(row, values)
        if large:
            self._large += large.values()
            self._large_cross += sum(x * int(totals[s.ROLLS, at]) for at, x in large.items())
            self._sums.bins[-1, k.WINDOW // 2] -= len(large)
            self._add_outside(len(_BINNED) - 1, np.array(list(map(size_bin, large.values()))))

    def _add_outside(self, row: int, values: Words) -> None:
        more = Histogram.of(values)
        self._outside[row] = self._outside[row] + more if row in self._outside else more

    def result(self) -> Tally:
        sums, tally = self._sums, {}
        for row, (total, squares) in zip(k.SUMMED, sums.moments.tolist(), strict=True):
            name = s.NAMES[row]
            tally[name], tally[f"{name}_squared"] = joined(total), joined(squares)
        tally["expected"] += sum(self._large)
        tally["expected_squared"] += sum(value**2 for value in self._large)
        tally["expected_by_rolls"] = joined(sums.cross.tolist()) + self._large_cross
        tally["ruined_net"] = joined(sums.ruined_net.tolist())
        for row, (total, sessions) in zip(k.COUNTED, sums.counts.tolist(), strict=True):
            tally[s.NAMES[row]], tally[f"{s.NAMES[row]}_sessions"] = total, sessions
        tally |= {f"stop_{stop}": sums.stops.item(stop) for stop in Stop}
        tally |= dict(zip(s.EVENTS, sums.events.tolist(), strict=True))
        return tally | {name: self._histogram(row) for row, name in enumerate(_BINNED)}

    def _histogram(self, row: int) -> Histogram:
        lowest, highest, _ = self._sums.extent[row].tolist()
        counts = self._sums.bins[row, lowest : highest + 1]
        inside = Histogram.of_dense(counts, lowest - k.WINDOW // 2)
        return inside + self._outside[row] if row in self._outside else inside


class PairTally:
    """Pairs each strategy with up to `partners` of those before it, counted from the first."""

    def __init__(self, processor: Processor, strategies: int, partners: int, sessions: int) -> None:
        self._processor = processor
        self._products = np.zeros((strategies, partners, 2, k.SUM_WORDS), np.int64)
        self._events = np.zeros((strategies, partners, len(_PAIR_COUNTS)), np.int64)
        self._room = processor.empty(partners * s.TOTALS * sessions)
        self._partners = partners
        self._large: dict[int, dict[int, int]] = {}
        self._extra: dict[tuple[int, int], int] = {}

    def add(self, index: int, totals: Words, large: dict[int, int]) -> None:
        """Take the strategies in order, on the same sessions."""
        kept = self._room[: self._partners * totals.size].reshape(self._partners, *totals.shape)
        earlier = kept[:index]
        self._processor.add_pairs(self._products[index], self._events[index], earlier, totals)
        self._large[index] = large
        for other in range(len(earlier)) if any(self._large.values()) else ():
            theirs = self._large[other]
            self._extra[other, index] = self._extra.get((other, index), 0) + sum(
                large.get(at, int(totals[s.EXPECTED, at]))
                * theirs.get(at, int(kept[other, s.EXPECTED, at]))
                for at in large.keys() | theirs.keys()
            )
        if index < self._partners:
            kept[index] = totals

    def result(self) -> Tally:
        tally: Tally = {}
        for b, rows in enumerate(zip(self._products.tolist(), self._events.tolist(), strict=True)):
            for a, (net, expected), events in zip(range(b), *rows, strict=False):
                tally[f"{a}-{b}/net"] = joined(net)
                tally[f"{a}-{b}/expected"] = joined(expected) + self._extra.get((a, b), 0)
                tally |= {
                    f"{a}-{b}/{name}": both for name, both in zip(_PAIR_COUNTS, events, strict=True)
                }
        return tally
