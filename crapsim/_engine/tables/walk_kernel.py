"""The kernel that walks any strategy's state table, and the layout of the arrays that it reads.

The kernel knows no bet. It adds up what the table's entries say, and applies the stop rules. The
table is one array of 64-bit words, and a state is an address in it. A zero word means "not worked
out yet". The kernel then returns with the session as it was, so that it can be called again.

On a roll of 7, say, it reads that roll's word in the ready state. The word is a **link**:
its high half is the next state, and its low half the address of a **record**, which says how much
to add to the cash, the net and the other sums.

Most rolls are far from every limit, and are followed by the move that ample cash allows. For those
a second link, the **shortcut**, has the roll and the move in one record. That is far quicker.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.codegen.cpu import DONE, PAUSED, CpuKernel, cpu_kernel
from crapsim._compiler.codegen.kernel import Operand, Register, Value
from crapsim._engine.dice import STATE_WORDS, Generator, KernelSampler
from crapsim._strategy import statistics as s
from crapsim._strategy.compose import MAX_PARTS
from crapsim._table.dice.model import DRAW_BITS
from crapsim._table.dice.streams import GOLDEN
from crapsim._table.limits import Ends, Stop, stop_rules

# Why the kernel returns, besides `DONE` and `PAUSED`.
NEEDS_ROLL, NEEDS_MOVE, NEEDS_CLOSE, OVERFLOW = range(PAUSED + 1, PAUSED + 5)

# The session in progress starts with its statistics, and these sums follow. TOO_LARGE counts the
# entries whose share of the expected net would not fit a word.
CASH, SEVEN_OUTS, ROUNDS, TOO_LARGE, LEAVING, PEAK = range(s.TOTALS, s.TOTALS + 6)
# Then come its dice: eight rolls in a word, how many of those are left, and their stream.
DICE, DICE_LEFT, DICE_POINT, STREAM = range(PEAK + 1, PEAK + 5)
# Then its phase, its column in the totals, the rolls so far that took no shortcut, the rolls until
# a pause, and the entry that is missing.
PHASE, COLUMN, SLOW_ROLLS, ALLOWED = range(STREAM + STATE_WORDS, STREAM + STATE_WORDS + 4)
MISSING_PART, MISSING_ADDRESS, MISSING_CASH, READY_STATES = range(ALLOWED + 1, ALLOWED + 5)
# Last are two states for each part. A roll reads the one and writes the other, and a move the
# reverse, so either can be tried again after a missing entry.
SETTLED_STATES = READY_STATES + MAX_PARTS
SESSION_SIZE = SETTLED_STATES + MAX_PARTS
STARTING, BETTING, ROLLING = range(3)  # the phases

# A ready state has two links for each kind of roll: the roll alone at `~kind`, and its shortcut at
# `kind`. A settled state has a tree of moves, two links for stopping here, and the money that does
# not count towards the goal.
MOVES, CLOSING, CLOSING_AT_GOAL, IN_CONTRACTS = range(4)
# A move has the range of money for which it holds, four subtrees for other money, the ready state
# that it leads to, and its record.
LOW_CASH, HIGH_CASH, LOW_NET, HIGH_NET, SUBTREES = range(5)
READY, MOVE_RECORD = 8, 9
# The sums that each kind of record adds to, in the order of its words.
CLOSING_SUMS = (CASH, s.EXPECTED, TOO_LARGE)
ROLL_SUMS = (*CLOSING_SUMS, SEVEN_OUTS, ROUNDS, *(s.NAMES.index(name) for name, _ in s.PER_ROLL))
MOVE_SUMS = (*CLOSING_SUMS, LEAVING, *(s.NAMES.index(name) for name, _ in s.PER_TURN))
# A shortcut's sums are added as one vector, in which those with a limit come first. LOSS is minus
# the net. The record ends with the cash that its move needs.
LOSS = -1
SHORTCUT_SUMS: tuple[int, ...] = (s.NET, LOSS, s.ROLLS, SEVEN_OUTS, ROUNDS)
SHORTCUT_SUMS += tuple(x for x in ROLL_SUMS if x not in (*SHORTCUT_SUMS, TOO_LARGE))
NEED = len(SHORTCUT_SUMS)
# The table starts with a record that needs endless cash, to which a missing shortcut points. A
# header follows, and the first state of each part.
PARTS, BUY_IN, ENDS = range(NEED + 1, NEED + 4)
KIND_OF_BYTE = ENDS + len(Ends._fields)  # the number of the kind of roll that each byte is
FIRST_STATES = KIND_OF_BYTE + 256
NO_ROLL = -1  # for a byte that is skipped

_MAX_WAGERED = 2**61
# Shortcuts have no larger amounts, so that overflow need be looked for only once in so many rolls.
MAX_SHORTCUT_CENTS, MAX_SHORTCUT_EXPECTED, _CHECKED_EVERY = 2**40, 2**45, 2**9
_IN_REGISTERS = (CASH, s.NET, s.DRAWDOWN, s.OUTLAY, PEAK, DICE, DICE_LEFT)
HELD_PARTS = 2  # whose states are in registers too

Sums = dict[int, Register]  # by place in the session


class _Walker:
    """Generates the machine code that starts, bets and rolls a session from a transition table."""

    def __init__(self, k: CpuKernel, fair: bool, parts: int, by_bet: bool, rounds: bool) -> None:
        self._k, self._fair, self._parts, self._rounds = k, fair, parts, rounds
        self._held_states = range(READY_STATES, READY_STATES + min(parts, HELD_PARTS))
        self._table, self._stored = k.array("table"), k.array("session")
        self._uses = k.array("uses") if by_bet else None
        self._records = k.scratch(MAX_PARTS)  # those of this phase, if their uses are counted
        self._ready, self._settled = map(self._stored.after, (READY_STATES, SETTLED_STATES))
        self._generator = Generator([self._stored.register(STREAM + i) for i in range(STATE_WORDS)])
        self.now = [self._stored.register(field) for field in range(self._held_states.stop)]

    def leave_if(self, condition: Value, status: int) -> None:
        with self._k.when(condition, rarely=True):
            self._k.leave(status)

    @contextmanager
    def _each_part(self) -> Iterator[Operand]:
        if self._parts == 1:  # which is quicker with no loop
            yield 0
        else:
            with self._k.count(0, self._table[PARTS]) as part:
                yield part

    def _other_parts(self) -> Iterator[Value]:
        """Write a loop over the parts after the `HELD_PARTS`, if there are any."""
        if self._parts > HELD_PARTS:
            with self._k.count(HELD_PARTS, self._table[PARTS]) as part:
                yield part

    def start(self, index: Value) -> None:
        for field in range(STREAM):
            self.now[field].set(0)
        self.now[CASH].set(self._table[BUY_IN])
        with self._generator.in_registers(self._k) as generator:
            generator.open(self._k.array("key"), index)
        with self._each_part() as part:
            self._settled[part] = self._table[FIRST_STATES + part]
        self.now[PHASE].set(BETTING)

    def _entry(self, part: Operand, address: Value, status: int) -> Value:
        """Write code that reads a table entry, or returns to Python if it is not computed yet."""
        word = self._table.atomic_load(address)
        with self._k.when(word.eq(0), rarely=True):
            self._stored[MISSING_PART], self._stored[MISSING_ADDRESS] = part, address
            self._k.leave(status)
        return word

    def _copies(self, fields: tuple[int, ...]) -> Sums:
        """Copy some of a session's totals, so that a missing table entry leaves them unchanged."""
        return {field: self._k.copy_of(self.now[field]) for field in fields}

    def _add(self, sums: Sums, part: Operand, record: Value) -> None:
        for offset, total in enumerate(sums.values()):
            total.add(self._table.after(record)[offset])
        if self._uses:
            self._records[part] = record

    def _keep(self, sums: Mapping[int, Value]) -> None:
        for field, total in sums.items():
            self.now[field].set(total)
        if self._uses:
            with self._each_part() as part:
                self._uses.add(self._records[part], 1)

    def _follow_links(self, is_roll: bool, offset: Value) -> None:
        """Write code that applies the table's entry for a roll, or else for ending the session.

        Each listed bet or function of the strategy has its own state, with that entry at `offset`.
        """
        states, following = (self._ready, self._settled)[:: 1 if is_roll else -1]
        sums = self._copies(ROLL_SUMS if is_roll else CLOSING_SUMS)
        with self._each_part() as part:
            link = self._entry(part, states[part] + offset, NEEDS_ROLL if is_roll else NEEDS_CLOSE)
            following[part] = link >> 32
            self._add(sums, part, link & 2**32 - 1)
        self._keep(sums)

    def _eight_bytes(self) -> Value:
        if self._fair:
            return self._generator.word()
        k, point = self._k, self._stored.register(DICE_POINT)
        sampler, dice = KernelSampler(k), k.variable()
        with k.count(0, 64, 16) as shift:
            word = self._generator.word()
            for half in range(2):
                byte = sampler.next_byte(word >> DRAW_BITS * half, point)
                dice.add(byte.to(64) << shift + 8 * half)
        return dice

    def _draw(self) -> None:
        self.now[ALLOWED].add(-8)
        self.now[DICE].set(self._eight_bytes())
        self.now[DICE_LEFT].set(8)

    @contextmanager
    def _next_roll(self) -> Iterator[Value]:
        """Yield the kind of the next roll. A random byte that stands for no roll is skipped."""
        now = self.now
        kind = self._table.after(KIND_OF_BYTE)[now[DICE] & 255]
        with self._k.when(kind.ne(NO_ROLL)):
            yield kind
        now[DICE].set(now[DICE] >> 8)
        now[DICE_LEFT].add(-1)

    def roll(self) -> None:
        """Write code that settles the next roll. The strategy's betting is left to `bet`."""
        with self._k.when(self.now[DICE_LEFT].eq(0)):
            self.leave_if(self.now[ALLOWED] <= 0, PAUSED)
            self._draw()
        with self._next_roll() as kind:
            self._follow_links(True, ~kind)
            self.now[s.ROLLS].add(1)
            self.now[SLOW_ROLLS].add(1)
            self.now[PHASE].set(BETTING)

    def _shortcut_limits(self) -> Value:
        """Return the highest values of the first `SHORTCUT_SUMS` at which no stop rule applies."""
        ends, most = self._ends(), self._k.cast(MAX_CENTS, 64)
        limits: dict[int, Operand] = {
            s.NET: most.least(ends.winning_net),
            LOSS: most.least(-ends.ruined_net).least(-ends.losing_net),
            s.ROLLS: ((self.now[s.ROLLS] | _CHECKED_EVERY - 1) + 1).least(ends.last_roll),
            SEVEN_OUTS: ends.shooters,
            **({ROUNDS: ends.rounds} if self._rounds else {}),
        }
        return self._k.packed([limits[field] - 1 for field in SHORTCUT_SUMS[: len(limits)]])

    def _take_shortcut(self, kind: Value, sums: Register, limits: Value) -> None:
        """Write code that plays a roll and the betting after it from one combined table entry.

        It leaves the loop instead if the entry is missing, cash may be short, or a limit is passed.
        """
        k, now, shortcuts = self._k, self.now, self._table.after(kind)
        after, need = k.copy_of(sums), k.variable()

        def follow(part: Operand, state: Value) -> Value:
            link = shortcuts.atomic_load(state)
            record = self._table.after(address := link & 2**32 - 1)
            after.add(record.vector(0, sums.lanes))
            need.add(record[NEED])
            if self._uses:
                self._records[part] = address
            return link >> 32

        following = {field: follow(field - READY_STATES, now[field]) for field in self._held_states}
        for part in self._other_parts():
            self._settled[part] = before = self._ready[part]  # kept until the roll is safe
            self._ready[part] = follow(part, before)
        is_past = after.shuffle(range(limits.lanes)) > limits
        for is_unsafe in need > now[CASH], is_past.as_bits().ne(0):
            with k.when(is_unsafe, rarely=True):
                for part in self._other_parts():
                    self._ready[part] = self._settled[part]
                k.break_if(k.cast(True, 1))
        sums.set(after)
        self._keep(following | {x: after.lane(SHORTCUT_SUMS.index(x)) for x in (CASH, s.NET)})
        self._note_highest()

    def take_shortcuts(self) -> None:
        """Write the fast loop, which plays a roll and the next bets in one lookup while it can."""
        k, now, stored = self._k, self.now, self.now.copy()
        with k.when(now[s.STOP].eq(0)):
            limits, held = self._shortcut_limits(), (*_IN_REGISTERS, *self._held_states)
            firsts = [-now[s.NET] if field == LOSS else now[field] for field in SHORTCUT_SUMS]
            sums = k.copy_of(k.packed(firsts))
            for field in held:
                now[field] = k.copy_of(now[field])
            with k.loop():
                with k.when(now[DICE_LEFT].eq(0)):
                    k.break_if(now[ALLOWED] <= 0)
                    self._draw()
                with self._next_roll() as kind:
                    self._take_shortcut(kind, sums, limits)
            for field in held:
                stored[field].set(now[field])
            for lane, field in enumerate(SHORTCUT_SUMS):
                if field != LOSS:
                    stored[field].set(sums.lane(lane))
        self.now = stored

    def _move(self, part: Operand, cash: Value, net: Value) -> Value:
        """Write code that finds the cached bets of a listed bet or function for this cash and net.

        They are in a search tree, where each entry holds for a range of cash and of net.
        """
        k, slot = self._k, self._k.variable(self._settled[part] + MOVES)
        self._stored[MISSING_CASH], depth = cash, k.variable()
        with k.loop():
            address = self._entry(part, slot.now(), NEEDS_MOVE)
            move = self._table.after(address)
            low_cash, high_cash = move[LOW_CASH], move[HIGH_CASH]
            low_net, high_net = move[LOW_NET], move[HIGH_NET]
            cash_fits = (cash >= low_cash) & (cash <= high_cash)
            k.break_if(cash_fits & (net >= low_net) & (net <= high_net))
            side = cash_fits.choose((net > high_net).to(64) + 2, cash > high_cash)
            # Moves for one exact amount arrive nearly sorted, which would make the tree a list.
            # So below one of those, two bits of a hash of the money pick the subtree.
            is_single = low_cash.eq(high_cash) | low_net.eq(high_net)
            hashed = (cash + 3 * net) * GOLDEN << (2 * depth & 63) >> 62
            slot.set(address + SUBTREES + is_single.choose(hashed, side))
            depth.add(1)
        return address

    def _ends(self) -> Ends:
        return Ends(*(self._table[at] for at in range(ENDS, KIND_OF_BYTE)))  # type: ignore[arg-type]

    def _make_moves(self, ends: Ends, stop: Register) -> None:
        """Write code that places the strategy's bets, or sets `stop` if the session must end."""
        k, now, sums = self._k, self.now, self._copies(MOVE_SUMS)
        with self._each_part() as part:
            address = self._move(part, sums[CASH].now(), now[s.NET].now())
            self._ready[part] = self._table[address + READY]
            self._add(sums, part, address + MOVE_RECORD)
        wealth = self._wealth()
        broke = sums[CASH].eq(wealth) & now[CASH].eq(wealth) & (sums[s.SKIPPED] > now[s.SKIPPED])
        leaving = sums[LEAVING] > now[LEAVING]
        counts = now[SEVEN_OUTS], now[ROUNDS], now[s.ROLLS]
        for holds, why in stop_rules(ends, now[s.NET], broke, leaving, counts):
            with k.when(holds, rarely=True):
                stop.set((now[s.STOP].eq(0) & stop.eq(0)).choose(why, stop))
        with k.when(stop.eq(0)):
            self.leave_if(wealth - sums[CASH] > MAX_CENTS, OVERFLOW)
            self._keep(sums)

    def bet(self) -> None:
        """Write code that places the strategy's bets, or stops and takes down those it may."""
        k, table, now, stop = self._k, self._table, self.now, self._k.variable()
        ends = self._ends()
        self.leave_if(abs(now[s.NET]) > MAX_CENTS, OVERFLOW)
        with k.when(now[s.NET] >= ends.winning_net, rarely=True):
            walk_away = k.variable(now[s.NET])
            with self._each_part() as part:
                walk_away.add(-table[self._settled[part] + IN_CONTRACTS])
            stop.set((now[s.STOP].eq(0) & (walk_away >= ends.winning_net)).choose(Stop.GOAL))
        with k.when(now[s.NET] <= ends.ruined_net, rarely=True):
            stop.set(Stop.RUIN)
        with k.when(stop.eq(0)):
            self._make_moves(ends, stop)
        with k.when(stop.ne(0), rarely=True):
            self._follow_links(False, stop.eq(Stop.GOAL).choose(CLOSING_AT_GOAL, CLOSING))
            now[s.STOP].set(stop)
        self._note_highest()
        now[PHASE].set(ROLLING)

    def _note_highest(self) -> None:
        now = self.now
        now[PEAK].set(now[PEAK].most(now[s.NET]))
        position = s.Position(now[s.NET], now[PEAK], self._wealth() - now[CASH])  # type: ignore[arg-type]
        for name, measure in s.HIGHEST:
            highest = now[s.NAMES.index(name)]
            highest.set(highest.most(measure(position)))

    def _wealth(self) -> Value:
        """Return the cash and the money on the layout together."""
        return self._table[BUY_IN] + self.now[s.NET]

    def break_if_over(self) -> None:
        """Write code that ends a session once it has stopped with no bet up, or on overflow."""
        k, now = self._k, self.now
        with k.when(now[TOO_LARGE].ne(0) | (abs(now[s.EXPECTED]) > s.MAX_EXPECTED), rarely=True):
            now[s.STOP].set(0)
            k.break_if(k.cast(True, 1))
        self.leave_if(now[s.WAGERED] > _MAX_WAGERED, OVERFLOW)
        with k.when(now[s.STOP].ne(0), rarely=True):
            k.break_if(now[CASH].eq(self._wealth()))


@cpu_kernel
def play_sessions(k: CpuKernel, fair: bool, parts: int, by_bet: bool, rounds: bool) -> None:
    """Write the kernel that plays the sessions numbered `first + offsets` from a transition table.

    It pauses after a set number of rolls, and resumes when called again. A session whose expected
    net is too large to sum is left with a stop reason of zero. With `by_bet`, `uses` counts how
    often each entry is applied, for the per-bet results. `rounds` says whether a session has a
    limit on its rounds. `parts` counts the strategy's parts, up to one more than `HELD_PARTS`.
    """
    walk = _Walker(k, fair, parts, by_bet, rounds)
    offsets, totals = k.array("offsets"), k.array("totals")
    phase, column = walk.now[PHASE], k.array("session").register(COLUMN)
    with k.loop():
        walk.leave_if(column.eq(offsets.size), DONE)
        with k.when(phase.eq(STARTING)):
            walk.start(k.number("first") + offsets[column])
        with k.loop():
            with k.when(phase.eq(BETTING)):
                walk.bet()
                walk.break_if_over()
            walk.take_shortcuts()
            walk.roll()
        for field in range(s.TOTALS):
            totals[field * offsets.size + column] = walk.now[field]
        column.add(1)
        phase.set(STARTING)


@cpu_kernel
def publish(k: CpuKernel) -> None:
    """Write the kernel that stores a table pointer atomically, so other threads see its data."""
    place = k.put(f"inttoptr {k.number('address').typed} to ptr")
    k.do(f"store atomic {k.number('link').typed}, ptr {place} release, align 8")
