"""Adds up each trip's visits. The CPU's kernel and the GPU's are both written with `add_visits`."""

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.codegen.cpu import CpuKernel, cpu_kernel
from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Value
from crapsim._strategy import statistics as s
from crapsim._table.limits import Stop

# The kernel counts the trips whose money overflows, those whose expected net is too large for a
# word, the visits that were cut off, and the trips that end with less than a buy-in.
OVERFLOWS, TOO_LARGE, CUT_OFF, BUSTED, RARE_EVENTS = range(5)

_ADDED = [row for row in range(s.TOTALS) if row not in (s.DRAWDOWN, s.STOP)]


def add_visits(k: Kernel, trip: Value) -> None:
    """Write a trip's totals, as those of a session, and how many visits it `made`.

    Its drawdown is the most that the player is behind when a visit is due, whether or not the
    bankroll has `spare` cents for that. Its stop is ruin if it was cut short, or else zero.
    """
    sessions, trips, rare = map(k.array, ("sessions", "trips", "rare"))
    n, visits, spare = map(k.number, ("n", "visits", "spare"))
    first, cut_off = trip * visits, k.variable()
    behind, net, made, money, expected = (k.variable() for _ in range(5))

    def of_visit(row: int, visit: Value) -> Value:
        return sessions[row * n * visits + first + visit]

    with k.count(0, visits) as visit:
        behind.set(behind.most(-net))
        made.add(behind <= spare)
        net.add(of_visit(s.NET, visit))
        money.set(money.most(abs(net)))
    # Only the visits that were made count from here. The largest sums show an overflow.
    sums = {row: k.variable() for row in _ADDED}
    with k.count(0, made) as visit:
        for row, total in sums.items():
            total.add(of_visit(row, visit))
        money.set(money.most(sums[s.OUTLAY].most(sums[s.WAGERED]) >> 8))
        expected.set(expected.most(abs(sums[s.EXPECTED])))
        cut_off.add(of_visit(s.STOP, visit).eq(Stop.TOO_LONG))
    events = {OVERFLOWS: money > MAX_CENTS, TOO_LARGE: expected > s.MAX_EXPECTED, CUT_OFF: cut_off}
    events[BUSTED] = (sums[s.NET] + spare < 0).to(64)
    for event, count in events.items():
        with k.when(count.ne(0), rarely=True):
            rare.atomic("add", event, count)
    stop = (made < visits).choose(Stop.RUIN)
    for row, found in (*sums.items(), (s.DRAWDOWN, behind), (s.STOP, stop)):
        trips[row * n + trip] = found
    k.array("made")[trip] = made


@cpu_kernel
def add_trips(k: CpuKernel) -> None:
    with k.count(0, k.number("n")) as trip:
        add_visits(k, trip)
