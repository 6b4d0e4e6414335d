"""Adds up sessions on the device. It fills the same sums as `_engine/tally_kernel.py`."""

import numpy as np

from crapsim._engine import tally_kernel as t
from crapsim._engine.gpu.builder import Array, Kernel, Value
from crapsim._engine.gpu.device import Device, OnDevice
from crapsim._engine.tallies import Processor, Words
from crapsim._run.tally import SIZE_BITS
from crapsim._strategy import statistics as s
from crapsim._table.limits import Stop

_SESSIONS_PER_THREAD = 32  # so that few threads contend for the sums at the end


class WideSum:
    """A sum of products, in words that are 32 bits apart."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._words = kernel, [kernel.variable() for _ in range(t.SUM_WORDS)]

    def add(self, left: Value, right: Value | int) -> None:
        product = left.to(128, signed=True) * self._kernel.cast(right, 64).to(128, signed=True)
        self._words[0].add(product.signed_shift(96).to(64))
        for word, shift in zip(self._words[1:], (64, 32, 0), strict=True):
            word.add((product >> shift).to(32))

    def add_to(self, array: Array, at: Value | int) -> None:
        for index, word in enumerate(self._words):
            with self._kernel.when(word.ne(0)):
                array.atomic("add", at + index, word)


def _events(row: list[Value]) -> list[Value]:
    return [row[s.NET] > 0, row[s.STOP].eq(Stop.RUIN), row[s.STOP].eq(Stop.GOAL)]


def _size_bin(k: Kernel, value: Value) -> Value:
    size = value.most(0 - value)
    zeros = Value(k, k.intrinsic("ctlz.i64", "i64", ("i64", size.name), ("i1", "false")), 64)
    dropped = (63 - SIZE_BITS - zeros).most(0)
    number = (dropped << SIZE_BITS) + (size >> dropped)
    return (value < 0).choose(0 - number, number)


def sessions_kernel() -> Kernel:
    """Fill `sums` with the fields of `Sums` up to `events`, one after another."""
    k = Kernel()
    totals, n, chip = k.array("totals"), k.number("n"), k.number("chip")
    sums, bins, extent = k.array("sums"), k.array("bins", 32), k.array("extent")
    wide = [WideSum(k) for _ in range(2 * len(t.SUMMED) + 2)]
    counts = [k.variable() for _ in range(2 * len(t.COUNTED) + max(Stop) + 1 + t.UNLIKE)]
    ranges = [(k.variable(t.WINDOW), k.variable(), k.variable()) for _ in t.BINNED + t.BY_SIZE]
    with k.count(k.thread, n, k.threads) as column:
        row = [totals[field * n + column] for field in range(s.TOTALS)]
        factors = [(row[f], times) for f in t.SUMMED for times in (k.cast(1, 64), row[f])]
        factors += [(row[s.EXPECTED], row[s.ROLLS])]
        factors += [(row[s.NET], row[s.STOP].eq(Stop.RUIN).to(64))]
        for total, pair in zip(wide, factors, strict=True):
            total.add(*pair)
        steps = [step for field in t.COUNTED for step in (row[field], row[field] > 0)]
        steps += [row[s.STOP].eq(stop) for stop in range(max(Stop) + 1)]
        for count, step in zip(counts, steps + _events(row), strict=True):
            count.add(step)
        values = [row[field] // chip if t.IS_MONEY[field] else row[field] for field in t.BINNED]
        values += [_size_bin(k, row[field]) for field in t.BY_SIZE]
        for index, (value, (lowest, highest, outside)) in enumerate(
            zip(values, ranges, strict=True)
        ):
            at = value + t.WINDOW // 2
            inside = (at > 0) & (at < t.WINDOW)
            outside.add(inside.eq(0))
            with k.when(inside):
                bins.atomic("add", index * t.WINDOW + at, 1)
                lowest.set(lowest.least(at))
                highest.set(highest.most(at))
    for index, total in enumerate(wide):
        total.add_to(sums, index * t.SUM_WORDS)
    for index, count in enumerate(counts, len(wide) * t.SUM_WORDS):
        sums.atomic("add", index, count)
    for index, found in enumerate(ranges):
        for field, (how, value) in enumerate(zip(("min", "max", "add"), found, strict=True)):
            extent.atomic(how, 3 * index + field, value)
    return k


def outside_kernel() -> Kernel:
    k = Kernel()
    row, found = k.array("row"), k.array("found")
    with k.count(k.thread, k.number("n"), k.threads) as column:
        value = row[column] // k.number("unit")
        with k.when(value.most(0 - value) >= t.WINDOW // 2):  # the list starts with its length
            found[found.atomic("add", 0, 1) + 1] = value
    return k


def pairs_kernel() -> Kernel:
    k = Kernel()
    totals, earlier, n = k.array("totals"), k.array("earlier"), k.number("n")
    products, events = k.array("products"), k.array("events")
    with k.count(0, k.number("others")) as other:
        wide = [WideSum(k) for _ in t.PAIRED]
        counts = [k.variable() for _ in range(t.UNLIKE + len(t.PAIRED))]
        with k.count(k.thread, n, k.threads) as column:
            ours = [totals[field * n + column] for field in range(s.TOTALS)]
            theirs = [earlier[(other * s.TOTALS + field) * n + column] for field in range(s.TOTALS)]
            for total, field in zip(wide, t.PAIRED, strict=True):
                total.add(ours[field], theirs[field])
            steps = [a & b for a, b in zip(_events(ours), _events(theirs), strict=True)]
            steps += [ours[field].ne(theirs[field]) for field in t.PAIRED]
            for count, step in zip(counts, steps, strict=True):
                count.add(step)
        for index, total in enumerate(wide):
            total.add_to(products, (other * len(wide) + index) * t.SUM_WORDS)
        for index, count in enumerate(counts):
            events.atomic("add", other * len(counts) + index, count)
    return k


class DeviceProcessor(Processor):
    def __init__(self, device: Device) -> None:
        self._device = device

    def empty(self, size: int) -> OnDevice:
        return self._device.zeros(size)

    def fetch(self, array: OnDevice) -> Words:
        return self._device.fetch(array)

    def _threads(self, sessions: int) -> int:
        return min(self._device.threads, -(-sessions // _SESSIONS_PER_THREAD))

    def add_sessions(self, sums: t.Sums, totals: OnDevice, chip: int) -> int:
        device, n = self._device, totals.shape[1]
        fields = sums.moments, sums.cross, sums.ruined_net, sums.counts, sums.stops, sums.events
        found, bins = (
            device.zeros(sum(x.size for x in fields)),
            device.zeros(sums.bins.size, np.int32),
        )
        extent = device.send(sums.extent * [1, 1, 0])
        arguments = {"totals": totals, "sums": found, "bins": bins, "extent": extent}
        device.loaded(sessions_kernel)(self._threads(n), n=n, chip=chip, **arguments)
        pieces = np.split(device.fetch(found), np.cumsum([x.size for x in fields[:-1]]))
        for field, piece in zip(fields, pieces, strict=True):
            field += piece.reshape(field.shape)
        sums.extent[:] = device.fetch(extent)
        for row, (lowest, highest, _) in enumerate(sums.extent.tolist()):
            if lowest <= highest:
                filled = bins[row * t.WINDOW + lowest : row * t.WINDOW + highest + 1]
                sums.bins[row, lowest : highest + 1] += device.fetch(filled)
        return int(sums.extent[:, t.OUTSIDE].sum())

    def outside_window(self, row: OnDevice, unit: int, count: int) -> Words:
        device, n = self._device, len(row)
        found = device.zeros(count + 1)
        device.loaded(outside_kernel)(self._threads(n), row=row, n=n, unit=unit, found=found)
        return device.fetch(found[1:])

    def add_pairs(
        self, products: Words, events: Words, earlier: OnDevice, totals: OnDevice
    ) -> None:
        if not len(earlier):
            return
        device, n = self._device, totals.shape[1]
        found = {"products": device.send(products), "events": device.send(events)}
        launch = device.loaded(pairs_kernel)
        launch(self._threads(n), n=n, others=len(earlier), earlier=earlier, totals=totals, **found)
        products[:], events[:] = map(device.fetch, found.values())
