"""Adds up sessions' totals on the GPU, into the same sums and histograms as `_engine/sums.py`."""

from typing import Any

import numpy as np

from crapsim._compiler.codegen.kernel import Array
from crapsim._engine import sums as t
from crapsim._engine.gpu.device import Device, GpuKernel, OnDevice
from crapsim._engine.tallies import Body, Processor, TallyArrays
from crapsim._run.tally import Words
from crapsim._strategy import statistics as s

_SESSIONS_PER_THREAD = 32  # so that few threads contend for the sums at the end


def add_atomically(k: GpuKernel, sums: t.Sums, array: Array) -> None:
    """Write code that adds one thread's sums to an array that all threads add to."""
    for index, total in enumerate(sums.totals()):
        with k.when(total.ne(0)):
            array.atomic("add", index, total)


def sessions_kernel(k: GpuKernel) -> None:
    """Write the kernel that adds `n` sessions to a tally's sums and histograms.

    For each histogram, it also notes the lowest and highest bins used, and counts the values that
    no bin holds.
    """
    totals, n, chips = k.array("totals"), k.number("n"), t.Chips(k.number("chip"))
    sums, bins, extent = t.Sums(k, t.OF_SESSIONS), k.array("bins", 32), k.array("extent")
    ranges = [(k.variable(t.WINDOW), k.variable(), k.variable()) for _ in t.HISTOGRAMS]
    with k.count(k.thread, n, k.threads) as column:
        t.add_session(sums, row := [totals[field * n + column] for field in range(s.TOTALS)])
        for index, value in enumerate(t.binned(row, chips)):
            (lowest, highest, outside), at = ranges[index], value + t.WINDOW // 2
            outside.add(~(inside := t.is_in_window(value)))
            with k.when(inside):
                bins.atomic("add", index * t.WINDOW + at, 1)
                lowest.set(lowest.least(at))
                highest.set(highest.most(at))
    add_atomically(k, sums, k.array("sums"))
    for index, found in enumerate(ranges):
        for field, (how, value) in enumerate(zip(("min", "max", "add"), found, strict=True)):
            extent.atomic(how, t.EXTENT * index + field, value)


def outside_kernel(k: GpuKernel) -> None:
    """Write the kernel that lists the values of one statistic that no histogram bin holds."""
    row, found, chips = k.array("row"), k.array("found"), t.Chips(k.number("unit"))
    with k.count(k.thread, k.number("n"), k.threads) as column:
        value = chips.of(row[column])
        with k.when(~t.is_in_window(value)):  # the list starts with its length
            found[found.atomic("add", 0, 1) + 1] = value


def pairs_kernel(k: GpuKernel) -> None:
    """Write the kernel that sums products of one strategy's totals with each earlier strategy's."""
    totals, earlier, n = k.array("totals"), k.array("earlier"), k.number("n")
    with k.count(0, k.number("others")) as other:
        sums, both = t.Sums(k, t.OF_PAIRS), (totals, earlier.after(other * s.TOTALS * n))
        with k.count(k.thread, n, k.threads) as column:
            t.add_pair(sums, *([x[field * n + column] for field in range(s.TOTALS)] for x in both))
        add_atomically(k, sums, k.array("sums").after(other * t.OF_PAIRS.size))


def _for_each(k: GpuKernel, body: Body) -> None:
    with k.count(k.thread, k.number("n"), k.threads) as index:
        body(k, index)


class DeviceProcessor(Processor):
    """Keeps sessions' totals in the GPU's memory, and adds them up there."""

    def __init__(self, device: Device) -> None:
        super().__init__()
        self._device = device

    def empty(self, size: int) -> OnDevice:
        return self._device.zeros(size)

    def fetch(self, array: OnDevice) -> Words:
        return self._device.fetch(array)

    def send(self, array: Words) -> OnDevice:
        return self._device.send(array)

    def for_each(self, body: Body, **arguments: Any) -> None:
        self._device.loaded(_for_each, body)(min(self._device.threads, arguments["n"]), **arguments)

    def _threads(self, sessions: int) -> int:
        return min(self._device.threads, -(-sessions // _SESSIONS_PER_THREAD))

    def add_sessions(self, arrays: TallyArrays, totals: OnDevice) -> list[Words]:
        device, n, chip = self._device, totals.shape[1], arrays.chip
        sums, bins = device.send(arrays.sums), device.zeros(arrays.bins.size, np.int32)
        extent = device.send(arrays.extent * [1, 1, 0])
        arguments = {"totals": totals, "sums": sums, "bins": bins, "extent": extent}
        device.loaded(sessions_kernel)(self._threads(n), n=n, chip=chip, **arguments)
        arrays.sums[:], arrays.extent[:] = device.fetch(sums), device.fetch(extent)
        # Only the bins that were used are copied back.
        for row, (lowest, highest, _) in enumerate(arrays.extent.tolist()):
            if lowest <= highest:
                filled = bins[row * t.WINDOW + lowest : row * t.WINDOW + highest + 1]
                arrays.bins[row, lowest : highest + 1] += device.fetch(filled)
        return [
            self._outside(totals[field], chip if t.IS_MONEY[field] else 1, count)
            for field, count in zip(t.BINNED, arrays.extent[:, t.OUTSIDE].tolist(), strict=False)
        ]

    def _outside(self, row: OnDevice, unit: int, count: int) -> Words:
        """Fetch the `count` values of a statistic that no histogram bin holds, in `unit`s."""
        if not count:
            return np.empty(0, np.int64)
        device, n = self._device, len(row)
        found = device.zeros(count + 1)
        device.loaded(outside_kernel)(self._threads(n), row=row, n=n, unit=unit, found=found)
        return device.fetch(found[1:])

    def add_pairs(self, sums: Words, earlier: OnDevice, totals: OnDevice) -> None:
        device, n, found = self._device, totals.shape[1], self._device.send(sums)
        arrays = {"totals": totals, "earlier": earlier, "sums": found}
        device.loaded(pairs_kernel)(self._threads(n), n=n, others=len(earlier), **arrays)
        sums[:] = device.fetch(found)
