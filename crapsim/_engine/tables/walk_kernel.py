"""Casino sessions: one kernel that walks any strategy's packed table.

It knows no bet. It adds up money, applies the stop rules, and returns to Python for
whatever the table does not hold yet. A step that returns has changed nothing.
"""

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.codegen.cpu import DONE, PAUSED, CpuKernel, cpu_kernel
from crapsim._compiler.codegen.values import Array, Operand, Value
from crapsim._engine.dice import STATE_WORDS, Generator, KernelSampler
from crapsim._engine.tables import layout as w
from crapsim._engine.tables.shortcuts_kernel import (
    IN_REGISTERS,
    kind_of_roll,
    record_of,
    set_limits,
    state_of,
    take_shortcuts,
)
from crapsim._strategy import statistics as s
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.streams import GOLDEN
from crapsim._table.limits import Ends, Stop, stop_rules

_MAX_WAGERED = 2**61


def _plus(expected: Value, share: Value) -> Value:
    return (expected.eq(w.TOO_LARGE) | share.eq(w.TOO_LARGE)).choose(w.TOO_LARGE, expected + share)


class _Walk:
    """The session in the lane that is being seen to."""

    def __init__(self, k: CpuKernel, parts: int, uses: Array | None) -> None:
        self._uses = uses
        self._k, self.table, self._progress = k, k.array("table"), k.array("progress")
        self.session = k.array("sessions").after(self._progress[w.LANE] * w.LANE_SIZE)
        self._parts = self.table[w.PARTS] if parts > IN_REGISTERS else parts
        self._buy_in = self.table[w.BUY_IN]
        self._states, self._next_states = map(self.session.after, (w.S_STATES, w.S_NEXT_STATES))

    def _record(self, address: Value) -> Array:
        """Return a record or a move that now takes effect."""
        if self._uses:
            self._uses.add(address, 1)
        return self.table.after(address)

    def _generator(self) -> Generator:
        return Generator([self.session.register(w.S_STREAM + i) for i in range(STATE_WORDS)])

    def start(self, index: Value) -> None:
        k, session = self._k, self.session
        for field in range(w.S_PHASE):
            session[field] = 0
        session[w.S_CASH], session[w.S_PHASE] = self._buy_in, w.BETTING
        with self._generator().in_registers(k) as generator:
            generator.open(k.array("key"), index)
        with k.count(0, self._parts) as part:
            self._states[part] = self.table[w.FIRST_STATES + part]

    def idle(self) -> None:
        """Let a lane that has no session left to play stand still in the hot loop."""
        k, session = self._k, self.session
        session[w.S_NEXT_BYTE], session[w.S_END_BYTE] = 8 * w.S_DICE, 8 * w.S_STATES
        session[w.S_LIMITS] = k.cast(0, 64, w.S_DICE - w.S_LIMITS)
        with k.count(0, self._parts) as part:
            self._states[part] = w.IDLE_STATE

    def draw_dice(self, fair: bool) -> Value:
        """Draw about as many bytes as the session is likely to need, and count them."""
        k, table, session = self._k, self.table, self.session
        shooters = (table[w.SHOOTERS] - session[w.S_SEVEN_OUTS]).least(32)
        likely = (
            session[s.STOP]
            .eq(0)
            .choose((9 * shooters).least(table[w.LAST_ROLL] - session[s.ROLLS]))
        )
        words, dice = ((likely >> 3) + 4).least(w.DICE_WORDS), session.after(w.S_DICE)
        with self._generator().in_registers(k) as generator:
            if fair:
                with k.count(0, words) as i:
                    dice[i] = generator.word()
            else:
                words = (words - 2).least(w.DICE_WORDS // 2)  # they cost more, so fewer are spare
                sampler, point = KernelSampler(k), k.variable(session[w.S_DICE_POINT])
                with k.count(0, 8 * words, 2) as i:
                    word = generator.word()
                    for half in range(2):
                        dice.view(8)[i + half] = sampler.next_byte(word >> DRAW_BITS * half, point)
                session[w.S_DICE_POINT] = point
        session[w.S_NEXT_BYTE], session[w.S_END_BYTE] = 8 * w.S_DICE, 8 * (w.S_DICE + words)
        return 8 * words

    def _leave_for(self, what: int, part: Value, address: Value) -> None:
        self._progress[w.MISSING_PART], self._progress[w.MISSING_ADDRESS] = part, address
        self._k.leave(what)

    def _link(self, part: Value, offset: Operand, what: int) -> Value:
        """Read a link of a part's state, or return to Python if there is none yet."""
        link = self.table.atomic_load(address := self._states[part] + offset, "acquire")
        with self._k.when(link.eq(0), rarely=True):
            self._leave_for(what, part, address)
        return link

    def roll(self) -> None:
        """Settle one roll."""
        k, table, session = self._k, self.table, self.session
        offset = table[w.WIDTH] + kind_of_roll(table, session, session[w.S_NEXT_BYTE])
        net = k.variable(session[s.NET])
        with k.count(0, self._parts) as part:
            self._next_states[part] = link = self._link(part, offset, w.NEEDS_ROLL)
            net.add(table[record_of(link) + w.NET])
        k.leave_if(abs(net) > MAX_CENTS, w.OVERFLOW)
        with k.count(0, self._parts) as part:
            link = self._next_states[part]
            self._states[part], record = state_of(link), self._record(record_of(link))
            session.add(w.S_CASH, record[w.CASH])
            session.add(w.S_SEVEN_OUTS, record[w.SEVEN_OUT])
            session[s.EXPECTED] = _plus(session[s.EXPECTED], record[w.EXPECTED])
            for i, row in enumerate(w.PER_ROLL):
                session.add(row, record[w.ROLL_SUMS + i])
        session[w.S_PEAK] = peak = session[w.S_PEAK].most(net)
        session[s.DRAWDOWN] = session[s.DRAWDOWN].most(peak - net)
        for field in s.ROLLS, w.S_NEXT_BYTE:
            session.add(field, 1)
        self._progress.add(w.CLOSE_LOOKS, 1)
        session[w.S_PHASE] = w.BETTING

    def _move(self, part: Value, cash: Value, net: Value) -> Value:
        """Find a part's move for this money, or return to Python if there is none yet."""
        k, slot = self._k, self._k.variable(self._states[part] + w.MOVES)
        scrambled = k.variable((cash + 3 * net) * GOLDEN)
        with k.loop():
            address = self.table.atomic_load(slot, "acquire")
            with k.when(address.eq(0), rarely=True):
                self._progress[w.MISSING_CASH] = cash
                self._leave_for(w.NEEDS_MOVE, part, slot)
            move = self.table.after(address)
            low_cash, high_cash = move[w.LOW_CASH], move[w.HIGH_CASH]
            low_net, high_net = move[w.LOW_NET], move[w.HIGH_NET]
            cash_fits = (cash >= low_cash) & (cash <= high_cash)
            k.break_if(cash_fits & (net >= low_net) & (net <= high_net))
            side = cash_fits.choose((net > high_net).to(64) + 2, cash > high_cash)
            # Single amounts arrive nearly sorted, which would make the tree a list.
            is_single = low_cash.eq(high_cash) | low_net.eq(high_net)
            slot.set(address + w.SUBTREES + is_single.choose(scrambled >> 62, side))
            scrambled.set(scrambled << 2 | scrambled >> 62)
        return address

    def _is_at_goal(self, net: Value) -> Value:
        k, walk_away = self._k, self._k.variable(net)
        with k.when(net >= self.table[w.WINNING_NET]), k.count(0, self._parts) as part:
            walk_away.add(-self.table[self._states[part] + w.IN_CONTRACTS])
        return walk_away >= self.table[w.WINNING_NET]

    def bet(self) -> None:
        """Make the parts' moves, unless a stop rule holds."""
        k, table, session = self._k, self.table, self.session
        net, cash, playing = session[s.NET], k.variable(session[w.S_CASH]), session[s.STOP].eq(0)
        empty_handed = self._buy_in + net  # the cash if nothing is on the layout
        stop = k.variable((playing & self._is_at_goal(net)).choose(Stop.GOAL))
        stop.set((net <= table[w.RUINED_NET]).choose(Stop.RUIN, stop))
        with k.when(stop.eq(0)):
            skipped, leaving = k.variable(), k.variable()
            with k.count(0, self._parts) as part:
                self._next_states[part] = address = self._move(part, cash.now(), net)
                cash.add(-table[address + w.SPENT])
                skipped.add(table[address + w.SKIPPED])
                leaving.add(table[address + w.LEAVING])
            broke = cash.eq(empty_handed) & session[w.S_CASH].eq(empty_handed) & (skipped > 0)
            ends = Ends(*(table[at] for at in range(w.WINNING_NET, w.LAST_STOP + 1)))  # type: ignore[arg-type]
            counts = session[w.S_SEVEN_OUTS], session[s.ROLLS]
            for holds, reason in reversed(stop_rules(ends, net, broke, leaving > 0, *counts)):
                stop.set((playing & holds).choose(reason, stop))
        with k.when(stop.ne(0)):
            self._close(stop)
        with k.when(stop.eq(0)):
            k.leave_if(empty_handed - cash > MAX_CENTS, w.OVERFLOW)
            self._keep_moves(cash)
        session[w.S_PHASE] = w.ROLLING

    def _keep_moves(self, cash: Value) -> None:
        session = self.session
        with self._k.count(0, self._parts) as part:
            move = self._record(self._next_states[part])
            self._states[part] = move[w.READY]
            session[s.EXPECTED] = _plus(session[s.EXPECTED], move[w.MOVE_EXPECTED])
            for i, row in enumerate(w.PER_TURN):
                session.add(row, move[w.MOVE_SUMS + i])
        session[w.S_CASH], session[s.OUTLAY] = cash, session[s.OUTLAY].most(self._buy_in - cash)

    def _close(self, reason: Value) -> None:
        """Take down what may come down, leaving the bets to roll out."""
        k, session = self._k, self.session
        closing = reason.eq(Stop.GOAL).choose(w.CLOSING_AT_GOAL, w.CLOSING)
        with k.count(0, self._parts) as part:
            self._next_states[part] = self._link(part, closing, w.NEEDS_CLOSE)
        with k.count(0, self._parts) as part:
            link = self._next_states[part]
            self._states[part], record = state_of(link), self._record(record_of(link))
            session.add(w.S_CASH, record[w.CASH])
            session[s.EXPECTED] = _plus(session[s.EXPECTED], record[w.EXPECTED])
        session[s.STOP] = reason


def _see_to_lane(k: CpuKernel, fair: bool, parts: int, uses: Array | None) -> None:
    """Make the lane ready for the hot loop, with a new session if its own has ended."""
    walk, offsets, totals = _Walk(k, parts, uses), k.array("offsets"), k.array("totals")
    table, session, progress = walk.table, walk.session, k.array("progress")
    phase, column = session.register(w.S_PHASE), session.register(w.S_COLUMN)
    with k.loop():
        with k.when(phase.eq(w.IDLE)):
            k.leave_if(progress[w.FINISHED].eq(offsets.size), DONE)
            with k.when(none_left := progress[w.BEGUN].eq(offsets.size), rarely=True):
                walk.idle()
            k.break_if(none_left)
            column.set(progress[w.BEGUN])
            progress.add(w.BEGUN, 1)
        with k.when(phase <= w.STARTING):
            walk.start(k.number("first") + offsets[column])
        with k.when(phase.eq(w.BETTING) & (abs(session[s.EXPECTED]) <= s.MAX_EXPECTED)):
            walk.bet()
        k.leave_if(session[s.WAGERED] > _MAX_WAGERED, w.OVERFLOW)
        too_large = abs(session[s.EXPECTED]) > s.MAX_EXPECTED
        nothing_up = session[w.S_CASH].eq(table[w.BUY_IN] + session[s.NET])
        with k.when(goes_on := ~(too_large | session[s.STOP].ne(0) & nothing_up)):
            with k.when(session[w.S_NEXT_BYTE].eq(session[w.S_END_BYTE])):
                k.leave_if(progress[w.ALLOWED] <= 0, PAUSED)
                progress.add(w.ALLOWED, -walk.draw_dice(fair))
            set_limits(k, table, session)
        k.break_if(goes_on)
        session[s.STOP] = too_large.choose(0, session[s.STOP])
        for field in range(s.TOTALS):
            totals[field * offsets.size + column] = session[field]
        progress.add(w.FINISHED, 1)
        progress.add(w.PLAYED, session[s.ROLLS])
        phase.set(w.IDLE)


@cpu_kernel
def play_sessions(k: CpuKernel, fair: bool, parts: int, by_bet: bool) -> None:
    """Go on with the sessions `first + offsets`, for about as many rolls as are allowed.

    One kernel serves all numbers of `parts` above `IN_REGISTERS`. A session whose expected net is
    too large for a word is left with a stop of zero. For an account `by_bet`, `uses` counts how
    often the record at each address has taken effect.
    """
    table, sessions, progress = map(k.array, ("table", "sessions", "progress"))
    uses = k.array("uses") if by_bet else None
    with k.loop():
        _see_to_lane(k, fair, parts, uses)
        progress[w.LANE] = take_shortcuts(k, table, sessions, parts, uses)
        walk = _Walk(k, parts, uses)
        with k.when(walk.session[w.S_NEXT_BYTE] < walk.session[w.S_END_BYTE]):
            walk.roll()


@cpu_kernel
def publish(k: CpuKernel) -> None:
    """Write a link that other threads read. What it points to was written before it."""
    place = k.put(f"inttoptr {k.number('address').typed} to ptr")
    k.do(f"store atomic {k.number('link').typed}, ptr {place} release, align 8")
