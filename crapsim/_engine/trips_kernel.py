"""Adds up each trip's visits. The CPU's kernel and the GPU's are both written with `add_visits`."""

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Value
from crapsim._strategy import statistics as s
from crapsim._table.limits import Stop

# The kernel counts the trips whose money overflows, those whose expected net is too large for a
# word, and the visits that were cut off.
OVERFLOWS, TOO_LARGE, CUT_OFF, RARE_EVENTS = range(4)

_ADDED = [row for row in range(s.TOTALS) if row not in (s.DRAWDOWN, s.STOP)]


def add_visits(k: Kernel, trip: Value) -> None:
    """Write a trip's totals, as those of a session, and how many visits it `made`.

    Its drawdown is the most that the player is behind when a visit is due, whether or not the
    bankroll has `spare` cents for that. Its stop is ruin, or zero.
    """
    sessions, trips, rare = map(k.array, ("sessions", "trips", "rare"))
    n, visits, spare = map(k.number, ("n", "visits", "spare"))
    sums = {row: k.variable() for row in _ADDED}
    behind, net, made, money, expected = (k.variable() for _ in range(5))
    with k.count(trip * visits, (trip + 1) * visits) as column:
        own = {row: sessions[row * n * visits + column] for row in (*_ADDED, s.STOP)}
        behind.set(behind.most(-net))
        made.add(starts := behind <= spare)
        net.add(own[s.NET])
        for row, total in sums.items():
            total.add(starts.choose(own[row]))
        money.set(money.most(abs(net)).most(sums[s.OUTLAY].most(sums[s.WAGERED]) >> 8))
        expected.set(expected.most(abs(sums[s.EXPECTED])))
        with k.when(starts & own[s.STOP].eq(Stop.TOO_LONG), rarely=True):
            rare.atomic("add", CUT_OFF, 1)
    with k.when((money > MAX_CENTS) | (expected > s.MAX_EXPECTED), rarely=True):
        rare.atomic("add", (money > MAX_CENTS).choose(OVERFLOWS, TOO_LARGE), 1)
    stop = (made < visits).choose(Stop.RUIN)
    for row, found in (*sums.items(), (s.DRAWDOWN, behind), (s.STOP, stop)):
        trips[row * n + trip] = found
    k.array("made")[trip] = made


@cpu_kernel
def add_trips(k: CpuKernel) -> None:
    with k.count(0, k.number("n")) as trip:
        add_visits(k, trip)
