"""Plays many sessions with a strategy's machine code, a session in each lane of a vector.

One kernel, the same for every strategy, rolls each lane's dice, calls the strategy's code, and
gives a lane a new session when its own has ended. Python is needed only between long stretches.
"""

import math
from typing import Any

import numpy as np

from crapsim._base.aligned import aligned_zeros
from crapsim._compiler.codegen.cpu import DONE, PAUSED, Argument, CpuKernel, cpu_kernel, host
from crapsim._compiler.ir.fit import STEPS_PER_SUM
from crapsim._compiler.ir.program import roll_code
from crapsim._compiler.step import Compiled
from crapsim._engine.compiled.step_kernel import Inputs, Outputs, compile_step
from crapsim._engine.dice import STEPS_PER_DRAW, LaneDice
from crapsim._engine.sums import MOST_OUTSIDE, TallyParameters
from crapsim._engine.tallies import SessionTally, TallyArrays
from crapsim._run.job import Check
from crapsim._run.tally import Words
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._table.dice.sampler import Sampler
from crapsim._table.dice.streams import PAIR_OF_BYTE, Key

CODE_OF_BYTE = tuple(map(roll_code, PAIR_OF_BYTE))  # each random byte's roll, as programs read it
# Finished sessions that wait to be tallied. With a power of two, rows would compete for the cache.
_BUFFERED = 264
_INSTRUCTIONS_PER_CHECK = 10**8  # about 30 ms
_NO_TALLY = dict.fromkeys([*TallyArrays._fields, "add_sessions"])

assert STEPS_PER_DRAW <= STEPS_PER_SUM


@cpu_kernel
def play_lanes(k: CpuKernel, lanes: int, rows: int) -> None:
    """Write the kernel that plays the sessions numbered `first + offsets`, one per vector lane.

    It pauses after `draws` batches of eight rolls, and goes on when it is called again. If it is
    given a run's sums and histograms, `totals` is a buffer that is added to them when full.
    Otherwise each session has its own column there. `abandoned` gets a count, and then the index in
    `offsets` of each session that the code could not finish. `rows` is `Sampler.rows`.
    """
    state, totals, stride = k.array("state", 8), k.array("totals"), k.number("stride")
    offsets, abandoned, first = k.array("offsets"), k.array("abandoned"), k.number("first")
    tally, add_sessions = TallyParameters.of(k), k.number("add_sessions")
    dice = LaneDice(k, lanes, rows, lambda at: first + offsets[at.least(offsets.size - 1)])
    rolls, session_in = k.kept(STEPS_PER_DRAW * dice.step_bytes, 8), k.kept(lanes)
    # These last through a pause. `busy` has a bit for each lane that holds a session, and `running`
    # for each whose play has not ended.
    saved = k.kept(4)
    begun, buffered, busy, running = progress = [k.variable(saved[i]) for i in range(4)]
    draws, has_tally = k.variable(k.number("draws")), add_sessions.ne(0)
    with k.loop():
        # Record each session that has ended, and give its lane the next. If none is left, the lane
        # plays on, and nobody reads its results.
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
        # Tally the buffer if it is nearly full or the last session is in. Pause early if the
        # tally's list of values outside its histograms is nearly full, so that Python empties it.
        with k.when(has_tally & ((buffered > stride - lanes) | busy.eq(0)), rarely=True):
            outside = k.call(add_sessions, totals, buffered, stride, *tally)
            buffered.set(0)
            draws.set((outside > MOST_OUTSIDE - 2 * stride).choose(0, draws))
        k.leave_if(busy.eq(0), DONE)
        # Roll a word of dice for each lane, and play those rolls.
        dice.draw(rolls)
        size = k.target.vector_bits // 8
        with k.count(0, rolls.size, size) as at:
            rolls[at] = k.lookup(rolls.vector(at, size), CODE_OF_BYTE)
        running.set(~k.call(k.number("steps"), state, rolls, STEPS_PER_DRAW))
        draws.add(-1)
        k.break_if(draws <= 0)
    for i, variable in enumerate(progress):
        saved[i] = variable
    k.leave(PAUSED)


class CompiledEngine:
    """Plays sessions with one strategy's machine code, in words of `bits` bits."""

    def __init__(self, compiled: Compiled, bits: int, sampler: Sampler) -> None:
        self.compiled, self._sampler, program = compiled, sampler, compiled.fitted(bits)
        outputs, rows = Outputs(compiled.chip, compiled.terms), max(sampler.rows, 1)
        self.step = compile_step(program, outputs, bits, compiled.most, rows, host())
        self._draws = _INSTRUCTIONS_PER_CHECK // STEPS_PER_DRAW // len(program.instructions)

    def _play(
        self,
        offsets: Words,
        totals: Words,
        check: Check,
        rolls: float,
        account: Account | None,
        inputs: Inputs = None,
        **more: Argument,
    ) -> Words:
        """Run the machine code until its sessions are done or it has played about `rolls` rolls.

        Return the indexes in `offsets` of the sessions that it gave up, as on an overflow.
        """
        step, abandoned = self.step, np.empty(1 + len(offsets), np.int64)
        abandoned[0], rolls_per_draw = 0, STEPS_PER_DRAW * step.lanes
        draws = int(min(self._draws, 1 + rolls / rolls_per_draw))
        sums = np.zeros(step.outputs.account_size, np.int64)
        go_on = play_lanes(step.lanes, self._sampler.rows).bind(
            state=step.new_state(inputs).view(np.uint8),
            steps=step.steps.address,
            finish=step.finish.address,
            offsets=offsets,
            abandoned=abandoned,
            totals=totals,
            stride=totals.shape[1],
            draws=draws,
            account=sums,
            **self._sampler._asdict() | more,
        )
        while rolls > 0 and go_on() == PAUSED:
            check()
            rolls -= draws * rolls_per_draw
        if account:
            step.outputs.post(account, sums)
        return np.sort(abandoned[1 : 1 + abandoned[0]])

    def play(
        self,
        key: Key,
        first: int,
        offsets: Words,
        check: Check,
        totals: Words,
        rolls: float = math.inf,
        account: Account | None = None,
        inputs: Inputs = None,
    ) -> Words:
        """Play the sessions numbered `first + offsets`, and write each to a column of `totals`.

        Return the columns of those that the code gave up, as on an overflow. Their stop reason is
        zero. Play breaks off after about `rolls` rolls in all.
        """
        assert totals.shape == (s.TOTALS, len(offsets))
        more: dict[str, Any] = dict(_NO_TALLY, key=key, first=first)
        return self._play(offsets, totals, check, rolls, account, inputs, **more)

    def add_to(
        self, tally: SessionTally, key: Key, first: int, offsets: Words, check: Check
    ) -> Words:
        """Play the sessions numbered `first + offsets` straight into a run's sums and histograms.

        Return the indexes in `offsets` of those that the code gave up, as on an overflow.
        """

        def pause() -> None:
            tally.take_outside()
            check()

        buffer = aligned_zeros(s.TOTALS * _BUFFERED, np.int64).reshape(s.TOTALS, -1)
        more = dict(tally.arguments, key=key, first=first)
        left = self._play(offsets, buffer, pause, math.inf, tally.account, None, **more)
        tally.take_outside()
        return left
