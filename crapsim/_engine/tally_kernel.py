"""Adds sessions to running sums and histograms on the CPU, a vector of them at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.values import Array, Value
from crapsim._engine import sums as t
from crapsim._strategy import statistics as s

MOST_OUTSIDE = 2**16  # the room for each histogram's values that no bin holds


class TallyParameters(NamedTuple):
    sums: Array
    bins: Array
    extent: Array
    outside: Array
    chip: Value

    @staticmethod
    def of(k: CpuKernel) -> "TallyParameters":
        arrays = k.array("sums"), k.array("bins", 32), k.array("extent"), k.array("outside")
        return TallyParameters(*arrays, k.number("chip"))


def _row(k: CpuKernel, totals: Array, stride: Value, count: Value, lanes: int) -> t.Row:
    """Read the first sessions' totals. If there are too few, the other lanes have zeros."""
    row = [k.variable(0, 64, lanes) for _ in range(s.TOTALS)]
    with k.when(count >= lanes):
        for field, words in enumerate(row):
            words.set(totals.vector(field * stride, lanes))
    with k.when(count < lanes, rarely=True):
        padded = k.scratch(s.TOTALS * lanes)
        with k.count(0, s.TOTALS) as each:
            padded[each * lanes] = k.cast(0, 64, lanes)
            with k.count(0, count) as lane:
                padded[each * lanes + lane] = totals[each * stride + lane]
        for field, words in enumerate(row):
            words.set(padded.vector(field * lanes, lanes))
    return [words.now() for words in row]


@contextmanager
def _adding(k: CpuKernel, layout: t.Layout, array: Array, lanes: int) -> Iterator[t.Sums]:
    yield (sums := t.Sums(k, layout, lanes))
    for index, total in enumerate(sums.totals()):
        array.add(index, total)


@cpu_kernel
def add_sessions(k: CpuKernel) -> None:
    """Return the most values that some histogram has listed as outside its window."""
    totals, n, stride = k.array("totals"), k.number("n"), k.number("stride")
    own = TallyParameters.of(k)
    lanes, chips, rows = k.target.vector_bits // 64, t.Chips(own.chip), range(len(t.HISTOGRAMS))
    lowest, highest = ([k.variable(first, 32, lanes) for _ in rows] for first in (t.WINDOW, 0))
    values, places = k.scratch(len(rows) * lanes), k.scratch(len(rows) * lanes, 32)
    with _adding(k, t.OF_SESSIONS, own.sums, lanes) as sums, k.count(0, n, lanes) as first:
        row = _row(k, totals.after(first), stride, n - first, lanes)
        t.add_session(sums, row)
        is_real, outside = k.vector(range(lanes), 64) < n - first, k.cast(0, 64)
        for i, value in enumerate(t.binned(row, chips)):
            inside, place = t.is_in_window(value), (value + t.WINDOW // 2).to(32)
            lowest[i].set(lowest[i].least(inside.choose(place, t.WINDOW)))
            highest[i].set(highest[i].most(inside.choose(place)))
            places[i * lanes] = (inside & is_real).choose(place)  # nobody reads the first bin
            values[i * lanes], outside = value, outside | (~inside).as_bits() << i * lanes
        for at in range(len(rows) * lanes):
            own.bins.after(at // lanes * t.WINDOW).add(places[at], 1)
        with k.each_bit(outside) as bit:
            count = own.extent.register(bit // lanes * t.EXTENT + t.OUTSIDE)
            own.outside[bit // lanes * MOST_OUTSIDE + count] = values[bit]
            count.add(1)
    most = k.cast(0, 64)
    for i in rows:
        extent = own.extent.after(i * t.EXTENT)
        extent[t.LOWEST] = extent[t.LOWEST].least(lowest[i].reduced("smin"))
        extent[t.HIGHEST] = extent[t.HIGHEST].most(highest[i].reduced("smax"))
        most = most.most(extent[t.OUTSIDE])
    k.leave(most)


@cpu_kernel
def add_pairs(k: CpuKernel) -> None:
    """Pair one strategy's sessions with those of each earlier strategy."""
    totals, earlier, n = k.array("totals"), k.array("earlier"), k.number("n")
    lanes = k.target.vector_bits // 64
    with k.count(0, k.number("others")) as other:
        both = totals, earlier.after(other * s.TOTALS * n)
        array = k.array("sums").after(other * t.OF_PAIRS.size)
        with _adding(k, t.OF_PAIRS, array, lanes) as sums, k.count(0, n, lanes) as first:
            t.add_pair(sums, *(_row(k, each.after(first), n, n - first, lanes) for each in both))
