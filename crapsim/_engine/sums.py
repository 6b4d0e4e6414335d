"""The kernels that add sessions' totals to running sums and histograms.

The CPU's kernels are at the end, and take a vector of sessions at a time. The GPU's are written
with the same pieces.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.kernel import Array, Kernel, Value
from crapsim._run.tally import SIZE_BITS
from crapsim._strategy import statistics as s
from crapsim._table.limits import Stop

# A sum is four words, worth 2**96, 2**64, 2**32 and 1, so that none of them can overflow.
SUM_WORDS = 4
WINDOW = 2**16  # values from -WINDOW / 2 up are counted in bins, and the rest are listed
SUMMED, COUNTED, BINNED, BY_SIZE = map(
    s.rows_keeping, (s.Kept.MEAN, s.Kept.COUNT, s.Kept.VALUES, s.Kept.SIZES)
)
IS_MONEY = tuple(each.is_money for each in s.ALL_STATISTICS)  # which is binned in chips
LOWEST, HIGHEST, OUTSIDE = range(3)  # of a histogram's places in its window
EXTENT = 3

Row = list[Value]  # a session's totals, or those of a session in each lane


class Layout(NamedTuple):
    """The order of a run's sums in an array: the `wide` ones (four words each), then counts."""

    wide: tuple[str, ...]
    counts: tuple[str, ...]

    @property
    def size(self) -> int:
        return SUM_WORDS * len(self.wide) + len(self.counts)

    def read(self, words: list[int]) -> dict[str, int]:
        wide = {name: joined(words[SUM_WORDS * i :]) for i, name in enumerate(self.wide)}
        return wide | dict(zip(self.counts, words[SUM_WORDS * len(wide) :], strict=True))


OF_SESSIONS = Layout(
    (
        *(s.NAMES[row] + suffix for row in SUMMED for suffix in ("", "_squared")),
        "expected_by_rolls",
        "ruined_net",
    ),
    (
        *(s.NAMES[row] + suffix for row in COUNTED for suffix in ("", "_sessions")),
        *(f"stop_{stop}" for stop in Stop),
        *s.EVENTS,
    ),
)
OF_PAIRS = Layout(("net", "expected"), (*s.EVENTS, "net_differs", "expected_differs"))
HISTOGRAMS = (
    *(f"{s.NAMES[row]}_histogram" for row in BINNED),
    *(f"{s.NAMES[row]}_sizes" for row in BY_SIZE),
)


def joined(words: list[int]) -> int:
    return (words[0] << 96) + (words[1] << 64) + (words[2] << 32) + words[3]


def _halves(x: Value) -> list[Value]:
    """Split a number below 2**62 into two signed halves, since vectors multiply 32 bits."""
    high = (x + 2**31 >> 32).to(32).to(64, signed=True)
    return [x.to(32).to(64, signed=True), high]


class Sums:
    """The generated code's variables for a run's sums, such as of the net and of its square."""

    def __init__(self, kernel: Kernel, layout: Layout, lanes: int = 1) -> None:
        self._layout = layout
        self._words = [kernel.variable(0, 64, lanes) for _ in range(layout.size)]

    def _add_wide(self, name: str, value: Value, place: int) -> None:
        """Add `value << 32 * place` to a running sum that is spread over four 64-bit integers."""
        low = SUM_WORDS * (self._layout.wide.index(name) + 1) - 1 - place
        self._words[low].add(value & 2**32 - 1)
        self._words[low - 1].add(value.signed_shift(32))

    def add(self, name: str, value: Value) -> None:
        if name in self._layout.wide:
            self._add_wide(name, value, 0)
        else:
            at = SUM_WORDS * len(self._layout.wide) + self._layout.counts.index(name)
            self._words[at].add(value)

    def add_product(self, name: str, left: Value, right: Value) -> None:
        (a, b), (c, d) = _halves(left), _halves(right)
        for place, product in enumerate((a * c, a * d + b * c, b * d)):
            self._add_wide(name, product, place)

    def totals(self) -> list[Value]:
        return [word.reduced("add") for word in self._words]


def _events(row: Row) -> dict[str, Value]:
    found = row[s.NET] > 0, row[s.STOP].eq(Stop.RUIN), row[s.STOP].eq(Stop.GOAL)
    return dict(zip(s.EVENTS, found, strict=True))


def add_session(sums: Sums, row: Row) -> None:
    """Write code that adds a session's results to the running sums. Zero padding adds nothing."""
    for field in SUMMED:
        sums.add(s.NAMES[field], row[field])
        sums.add_product(f"{s.NAMES[field]}_squared", row[field], row[field])
    sums.add_product("expected_by_rolls", row[s.EXPECTED], row[s.ROLLS])
    sums.add("ruined_net", row[s.STOP].eq(Stop.RUIN).choose(row[s.NET]))
    for field in COUNTED:
        sums.add(s.NAMES[field], row[field])
        sums.add(f"{s.NAMES[field]}_sessions", row[field] > 0)
    for stop in Stop:
        sums.add(f"stop_{stop}", row[s.STOP].eq(stop))
    for name, event in _events(row).items():
        sums.add(name, event)


def add_pair(sums: Sums, ours: Row, theirs: Row) -> None:
    for name in OF_PAIRS.wide:
        field = s.NAMES.index(name)
        sums.add_product(name, ours[field], theirs[field])
        sums.add(f"{name}_differs", ours[field].ne(theirs[field]))
    for (name, event), other in zip(_events(ours).items(), _events(theirs).values(), strict=True):
        sums.add(name, event & other)


class Chips:
    """Turns cents into chips by multiplying with the chip's inverse, as vectors cannot divide."""

    def __init__(self, chip: Value) -> None:
        self._twos = chip.call("cttz", flag=True)
        self._inverse = odd = chip >> self._twos
        for _ in range(5):  # Newton's method doubles the bits that are right, from three
            self._inverse *= 2 - odd * self._inverse

    def of(self, cents: Value) -> Value:
        return cents.signed_shift(self._twos) * self._inverse


def _size_bin(value: Value) -> Value:
    """Return a value's bin on a logarithmic scale. This is `tally.size_bin` for a kernel."""
    size = abs(value)
    dropped = 63 - SIZE_BITS - (size | 1 << SIZE_BITS).call("ctlz", flag=True)
    number = (dropped << SIZE_BITS) + (size >> dropped)
    return (value < 0).choose(-number, number)


def binned(row: Row, chips: Chips) -> list[Value]:
    """Return the value that a session adds to each of the run's histograms, such as its net."""
    values = [chips.of(row[field]) if IS_MONEY[field] else row[field] for field in BINNED]
    return values + [_size_bin(row[field]) for field in BY_SIZE]


def is_in_window(value: Value) -> Value:
    return (value + (WINDOW // 2 - 1)).unsigned_below(WINDOW - 1)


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


def _row(k: CpuKernel, totals: Array, stride: Value, count: Value, lanes: int) -> Row:
    """Load one session's results into each vector lane. Lanes beyond `count` sessions get zeros."""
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
def _adding(k: CpuKernel, layout: Layout, array: Array, lanes: int) -> Iterator[Sums]:
    yield (sums := Sums(k, layout, lanes))
    for index, total in enumerate(sums.totals()):
        array.add(index, total)


@cpu_kernel
def add_sessions(k: CpuKernel) -> None:
    """Write the kernel that adds `n` sessions' results to a run's sums and histograms.

    Values outside a histogram's bins go to a list. The kernel returns the longest list's length.
    """
    totals, n, stride = k.array("totals"), k.number("n"), k.number("stride")
    own = TallyParameters.of(k)
    lanes, chips, rows = k.target.vector_bits // 64, Chips(own.chip), range(len(HISTOGRAMS))
    lowest, highest = ([k.variable(first, 32, lanes) for _ in rows] for first in (WINDOW, 0))
    values, places = k.scratch(len(rows) * lanes), k.scratch(len(rows) * lanes, 32)
    with _adding(k, OF_SESSIONS, own.sums, lanes) as sums, k.count(0, n, lanes) as first:
        row = _row(k, totals.after(first), stride, n - first, lanes)
        add_session(sums, row)
        is_real, outside = k.vector(range(lanes), 64) < n - first, k.cast(0, 64)
        for i, value in enumerate(binned(row, chips)):
            inside, place = is_in_window(value), (value + WINDOW // 2).to(32)
            lowest[i].set(lowest[i].least(inside.choose(place, WINDOW)))
            highest[i].set(highest[i].most(inside.choose(place)))
            places[i * lanes] = (inside & is_real).choose(place)  # nobody reads the first bin
            values[i * lanes], outside = value, outside | (~inside).as_bits() << i * lanes
        for at in range(len(rows) * lanes):
            own.bins.after(at // lanes * WINDOW).add(places[at], 1)
        with k.each_bit(outside) as bit:
            count = own.extent.register(bit // lanes * EXTENT + OUTSIDE)
            own.outside[bit // lanes * MOST_OUTSIDE + count] = values[bit]
            count.add(1)
    most = k.cast(0, 64)
    for i in rows:
        extent = own.extent.after(i * EXTENT)
        extent[LOWEST] = extent[LOWEST].least(lowest[i].reduced("smin"))
        extent[HIGHEST] = extent[HIGHEST].most(highest[i].reduced("smax"))
        most = most.most(extent[OUTSIDE])
    k.leave(most)


@cpu_kernel
def add_pairs(k: CpuKernel) -> None:
    """Write the kernel that sums products of one strategy's results with each earlier strategy's.

    Comparing strategies on the same dice needs these for the variance of their difference.
    """
    totals, earlier, n = k.array("totals"), k.array("earlier"), k.number("n")
    lanes = k.target.vector_bits // 64
    with k.count(0, k.number("others")) as other:
        both = totals, earlier.after(other * s.TOTALS * n)
        array = k.array("sums").after(other * OF_PAIRS.size)
        with _adding(k, OF_PAIRS, array, lanes) as sums, k.count(0, n, lanes) as first:
            add_pair(sums, *(_row(k, each.after(first), n, n - first, lanes) for each in both))
