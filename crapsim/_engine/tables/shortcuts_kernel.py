"""The hot loop of the tables. It plays rolls that no limit is near, with one vector sum each."""

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.values import Array, Value
from crapsim._engine.tables import layout as w
from crapsim._strategy import statistics as s

_QUANTITIES = w.ROLLS + 1
_IN_REGISTERS = 2  # parts; the others take turns between two rows of the session


def state_of(link: Value) -> Value:
    return link >> 32


def record_of(link: Value) -> Value:
    return link & 2**32 - 1


def kind_of_roll(table: Array, session: Array, at: Value) -> Value:
    return table.after(w.KIND_OF_BYTE)[session.view(8)[at]]


def _limits(k: CpuKernel, table: Array, session: Array) -> Value:
    """Say how far each quantity of a shortcut record may rise with no stop rule to apply."""
    net, cash, most = session[s.NET], session[w.S_CASH], k.cast(w.MAX_LIMIT, 64)
    gain, loss = most.least(MAX_CENTS - net), most.least(MAX_CENTS + net)
    on_layout, playing = table[w.BUY_IN] + net - cash, session[s.STOP].eq(0)
    gain = playing.choose(gain.least(table[w.WINNING_NET] - net - 1), gain)
    loss = playing.choose(loss.least(net - table[w.LOSING_NET] - 1), loss)
    clock = playing.choose(table[w.SHOOTERS] - session[w.S_SEVEN_OUTS], on_layout) - 1
    rolls = playing.choose(table[w.LAST_ROLL] - session[s.ROLLS] - 1, most)
    # With contract bets up, play may go on above the goal. Such rolls must leave the hot loop.
    rolls = ((on_layout <= most) & (gain >= 0)).choose(rolls.least(w.MAX_ROLLS_AT_ONCE))
    own = {w.GAIN: gain.most(0), w.LOSS: loss, w.NEED: cash, w.CLOCK: clock, w.ROLLS: rolls}
    limits = k.cast(w.MAX_LIMIT, 32, _QUANTITIES)
    for quantity, limit in own.items():
        limits = limits.with_lane(quantity, limit.least(most))
    return limits


def take_shortcuts(k: CpuKernel, table: Array, session: Array) -> None:
    """Play the bytes at hand until one needs a closer look."""
    limits, parts = _limits(k, table, session), table[w.PARTS]
    # A drawdown ends at a new peak.
    floors = k.vector([0 if i == w.DRAWDOWN else -(2**31) for i in range(_QUANTITIES)], 32)
    sums, highest = (k.variable(0, 32, _QUANTITIES) for _ in range(2))
    at, end, expected = k.variable(session[w.S_NEXT_BYTE]), session[w.S_END_BYTE], k.variable()

    def play(held: int, has_more: bool) -> None:
        states = [k.variable(session[w.S_STATES + part]) for part in range(held)]
        now, following = k.variable(w.S_STATES), k.variable(w.S_NEXT_STATES)
        with k.loop():
            k.break_if(at >= end)
            links = table.after(kind_of_roll(table, session, at))
            # The parts are added up apart from `sums`, so that the next roll need not wait.
            step, share = k.variable(0, 32, _QUANTITIES), k.copy_of(expected)

            def follow(state: Value) -> Value:
                # No barrier is needed, since all that is read next has an address from the link.
                record = table.after(record_of(link := links.atomic_load(state, "monotonic")))
                step.add(record.vector(0, _QUANTITIES // 2).view(32))
                share.add(record[w.EXPECTED])
                return state_of(link)

            reached = list(map(follow, states))
            if has_more:
                with k.count(held, parts) as part:
                    session[following + part] = follow(session[now + part])
            after = sums + step
            k.break_if((after > limits).any())
            sums.set(after.most(floors))
            highest.set(highest.most(sums))
            moves = (
                *zip(states, reached, strict=True),
                (now, following.now()),
                (following, now.now()),
            )
            for variable, value in (*moves, (expected, share), (at, at + 1)):
                variable.set(value)
        for index, state in enumerate(states):
            session[w.S_STATES + index] = state
        if has_more:
            with k.count(held, parts) as part:
                session[w.S_STATES + part] = session[now + part]

    for count in range(1, _IN_REGISTERS + 1):
        with k.when(parts.eq(count)):
            play(count, False)
    with k.when(parts > _IN_REGISTERS):
        play(_IN_REGISTERS, True)
    with k.when(at.ne(session[w.S_NEXT_BYTE])):
        session[w.S_NEXT_BYTE] = at
        session.add(s.EXPECTED, expected)
        _add_up(table, session, *(x.to(64, signed=True) for x in (sums, highest)))


def _add_up(table: Array, session: Array, sums: Value, highest: Value) -> None:
    net, cash, peak = session[s.NET], session[w.S_CASH], session[w.S_PEAK]
    deepest = highest.lane(w.DRAWDOWN).most(peak - net + highest.lane(w.LOSS))
    session[s.DRAWDOWN] = session[s.DRAWDOWN].most(deepest)
    session[w.S_PEAK] = peak.most(net + highest.lane(w.GAIN))
    session[s.OUTLAY] = session[s.OUTLAY].most(table[w.BUY_IN] - cash + highest.lane(w.OUTLAY))
    session[s.NET], session[w.S_CASH] = net + sums.lane(w.GAIN), cash - sums.lane(w.OUTLAY)
    session.add(s.WAGERED, sums.lane(w.STAKES))
    session.add(w.S_SEVEN_OUTS, sums.lane(w.CLOCK))  # it means nothing after the stop
    session.add(s.ROLLS, sums.lane(w.ROLLS))
