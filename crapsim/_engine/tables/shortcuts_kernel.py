"""The hot loop of the tables. It plays rolls that no limit is near, with one vector sum each.

Each roll must wait for the state that the last one led to. So several sessions take turns, each in
a lane, and the processor works on all of them at once.
"""

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.values import Array, Operand, Value
from crapsim._engine.tables import layout as w
from crapsim._strategy import statistics as s
from crapsim._strategy.compose import MAX_PARTS

_QUANTITIES = w.ROLLS + 1
IN_REGISTERS = 2  # parts; the others take turns between two rows of the session


def lanes_for(parts: int) -> int:
    """Many parts keep the processor busy in one lane."""
    return {1: 3, 2: 2}.get(parts, 1)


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
    loss = loss.least(net - table[w.RUINED_NET] - 1)
    clock = playing.choose(table[w.SHOOTERS] - session[w.S_SEVEN_OUTS], on_layout) - 1
    rolls = playing.choose(table[w.LAST_ROLL] - session[s.ROLLS] - 1, most)
    # With contract bets up, play may go on above the goal. Such rolls must leave the hot loop.
    rolls = ((on_layout <= most) & (gain >= 0)).choose(rolls.least(w.MAX_ROLLS_AT_ONCE))
    own = {w.GAIN: gain.most(0), w.LOSS: loss, w.NEED: cash, w.CLOCK: clock, w.ROLLS: rolls}
    limits = k.cast(w.MAX_LIMIT, 32, _QUANTITIES)
    for quantity, limit in own.items():
        limits = limits.with_lane(quantity, limit.least(most))
    return limits


def _vector(session: Array, field: int) -> Value:
    return session.vector(field, _QUANTITIES // 2).view(32)


def set_limits(k: CpuKernel, table: Array, session: Array) -> None:
    session[w.S_LIMITS] = _limits(k, table, session).view(64)


class _HeldSession:
    """What the hot loop holds of a session, in registers."""

    def __init__(
        self, k: CpuKernel, table: Array, session: Array, parts: int, uses: Array | None
    ) -> None:
        self._k, self._table, self._session, self._uses = k, table, session, uses
        self._records = k.scratch(MAX_PARTS)  # of this roll, if their uses are counted
        self._has_more = parts > IN_REGISTERS
        words = w.S_NEXT_BYTE, w.S_SHARES, *range(w.S_STATES, w.S_STATES + min(parts, IN_REGISTERS))
        self._held = {field: k.variable(session[field]) for field in words}
        self._at, self._shares, *self._states = self._held.values()
        self._sums = k.copy_of(_vector(session, w.S_SUMS))
        self._highest = k.copy_of(_vector(session, w.S_HIGHEST))
        self._limits, self._parts = _vector(session, w.S_LIMITS), table[w.PARTS]
        self._now, self._following = k.variable(w.S_STATES), k.variable(w.S_NEXT_STATES)

    def roll(self) -> None:
        """Leave the loop, with nothing changed, at the last byte or if a closer look is needed."""
        k, table, session = self._k, self._table, self._session
        k.break_if(self._at >= session[w.S_END_BYTE])
        links = table.after(kind_of_roll(table, session, self._at))
        # The parts are added up apart from the sums, so that the next roll need not wait.
        step, shares = k.variable(0, 32, _QUANTITIES), k.copy_of(self._shares)

        def follow(part: Operand, state: Value) -> Value:
            # No barrier is needed, since all that is read next has an address from the link.
            record = table.after(record_of(link := links.atomic_load(state, "monotonic")))
            if self._uses:
                self._records[part] = record_of(link)
            step.add(_vector(record, 0))
            shares.add(record[w.EXPECTED])
            return state_of(link)

        changes = [(state, follow(part, state)) for part, state in enumerate(self._states)]
        if self._has_more:
            with k.count(IN_REGISTERS, self._parts) as part:
                session[self._following + part] = follow(part, session[self._now + part])
            changes += [(self._now, self._following.now()), (self._following, self._now.now())]
        k.break_if(((after := self._sums + step) > self._limits).any())
        if self._uses:
            for held in range(len(self._states)):
                self._uses.add(self._records[held], 1)
            if self._has_more:
                with k.count(IN_REGISTERS, self._parts) as part:
                    self._uses.add(self._records[part], 1)
        # A drawdown ends at a new peak.
        floors = k.vector([0 if i == w.DRAWDOWN else -(2**31) for i in range(_QUANTITIES)], 32)
        self._sums.set(after.most(floors))
        self._highest.set(self._highest.most(self._sums))
        for variable, value in (*changes, (self._shares, shares), (self._at, self._at + 1)):
            variable.set(value)

    def store(self) -> None:
        session = self._session
        for field, value in self._held.items():
            session[field] = value
        session[w.S_SUMS], session[w.S_HIGHEST] = self._sums.view(64), self._highest.view(64)
        if self._has_more:
            with self._k.count(IN_REGISTERS, self._parts) as part:
                session[w.S_STATES + part] = session[self._now + part]


def take_shortcuts(
    k: CpuKernel, table: Array, sessions: Array, parts: int, uses: Array | None
) -> Value:
    """Play until a lane has used its bytes or needs a closer look, and return that lane."""
    starts = range(0, lanes_for(parts) * w.LANE_SIZE, w.LANE_SIZE)
    lanes = [_HeldSession(k, table, sessions.after(at), parts, uses) for at in starts]
    stopped = k.variable()
    with k.loop():
        for index, lane in enumerate(lanes):
            stopped.set(index)
            lane.roll()
    for lane in lanes:
        lane.store()
    _add_up(k, table, sessions.after(stopped * w.LANE_SIZE))
    return stopped


def _add_up(k: CpuKernel, table: Array, session: Array) -> None:
    sums, highest = (_vector(session, x).to(64, signed=True) for x in (w.S_SUMS, w.S_HIGHEST))
    session.add(s.EXPECTED, session[w.S_SHARES])
    session[w.S_SUMS] = session[w.S_HIGHEST] = k.cast(0, 64, _QUANTITIES // 2)
    session[w.S_SHARES] = 0
    net, cash, peak = session[s.NET], session[w.S_CASH], session[w.S_PEAK]
    deepest = highest.lane(w.DRAWDOWN).most(peak - net + highest.lane(w.LOSS))
    session[s.DRAWDOWN] = session[s.DRAWDOWN].most(deepest)
    session[w.S_PEAK] = peak.most(net + highest.lane(w.GAIN))
    session[s.OUTLAY] = session[s.OUTLAY].most(table[w.BUY_IN] - cash + highest.lane(w.OUTLAY))
    session[s.NET], session[w.S_CASH] = net + sums.lane(w.GAIN), cash - sums.lane(w.OUTLAY)
    session.add(s.WAGERED, sums.lane(w.STAKES))
    session.add(w.S_SEVEN_OUTS, sums.lane(w.CLOCK))  # it means nothing after the stop
    session.add(s.ROLLS, sums.lane(w.ROLLS))
