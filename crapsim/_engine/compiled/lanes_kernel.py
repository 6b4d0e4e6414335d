"""Drives a strategy's machine code: it gives each lane its dice, and a new session when one ends.

It is the same for every strategy. With a tally, finished sessions gather in a small buffer, which
is added to it when it is full. Without one, each goes to its own column of `totals`.
"""

from crapsim._compiler.codegen.cpu import DONE, PAUSED, CpuKernel, cpu_kernel
from crapsim._compiler.ir.fit import STEPS_PER_SUM
from crapsim._compiler.ir.program import roll_code
from crapsim._engine.dice.lanes import STEPS_PER_DRAW, LaneDice
from crapsim._engine.tally_kernel import MOST_OUTSIDE, TallyParameters
from crapsim._strategy import statistics as s
from crapsim._table.dice.streams import PAIR_OF_BYTE

CODE_OF_BYTE = tuple(map(roll_code, PAIR_OF_BYTE))
BUFFERED = 264  # not a power of two, so that the rows do not compete for the cache

assert STEPS_PER_DRAW <= STEPS_PER_SUM


@cpu_kernel
def play_lanes(k: CpuKernel, lanes: int, rows: int) -> None:
    """Go on with the sessions `first + offsets`, for at most `draws` words of each lane's dice.

    `abandoned` gets a count, and then the place in `offsets` of each session that was abandoned.
    """
    state, totals, stride = k.array("state", 8), k.array("totals"), k.number("stride")
    offsets, abandoned, first = k.array("offsets"), k.array("abandoned"), k.number("first")
    tally, add_sessions = TallyParameters.of(k), k.number("add_sessions")
    dice = LaneDice(k, lanes, rows, lambda at: first + offsets[at.least(offsets.size - 1)])
    rolls, session_in = k.kept(STEPS_PER_DRAW * dice.step_bytes, 8), k.kept(lanes)
    saved = [k.kept_variable() for _ in range(4)]
    begun, buffered, busy, running = progress = [k.copy_of(each) for each in saved]
    draws, has_tally = k.variable(k.number("draws")), add_sessions.ne(0)
    with k.loop():
        # A lane that is not busy plays a session that nobody reads.
        with k.each_bit(~running & 2**lanes - 1) as lane:
            with k.when((busy >> lane & 1).ne(0)):
                column = has_tally.choose(buffered, session := session_in[lane])
                written = totals.after(column), stride, k.array("account")
                is_played = k.call(k.number("finish"), state, lane, *written)
                buffered.add(is_played & has_tally)
                with k.when(is_played.eq(0), rarely=True):
                    totals[s.STOP * stride + column] = 0
                    abandoned.add(0, 1)
                    abandoned[abandoned[0]] = session
                busy.set(busy ^ 1 << lane)
            with k.when(begun < offsets.size):
                dice.begin(lane, begun.now())
                session_in[lane] = begun
                busy.set(busy | 1 << lane)
                begun.add(1)
        with k.when(has_tally & ((buffered > stride - lanes) | busy.eq(0)), rarely=True):
            outside = k.call(add_sessions, totals, buffered, stride, *tally)
            buffered.set(0)
            draws.set((outside > MOST_OUTSIDE - 2 * stride).choose(0, draws))
        k.leave_if(busy.eq(0), DONE)
        dice.draw(rolls)
        size = k.target.vector_bits // 8
        with k.count(0, rolls.size, size) as at:
            rolls[at] = k.lookup(rolls.vector(at, size), CODE_OF_BYTE)
        running.set(~k.call(k.number("steps"), state, rolls, STEPS_PER_DRAW))
        draws.add(-1)
        k.break_if(draws <= 0)
    for each, variable in zip(saved, progress, strict=True):
        each.set(variable)
    k.leave(PAUSED)
