"""Plays sessions with a strategy's machine code."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crapsim._base.aligned import aligned_zeros
from crapsim._compiler.codegen.cpu import PAUSED, Argument, host
from crapsim._compiler.step import Compiled
from crapsim._engine.compiled.lanes_kernel import BUFFERED, play_lanes
from crapsim._engine.compiled.step_kernel import compile_step
from crapsim._engine.compiled.totals import Outputs
from crapsim._engine.dice.lanes import STEPS_PER_DRAW
from crapsim._engine.tallies import SessionTally, TallyArrays
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._table.dice.sampler import Sampler
from crapsim._table.dice.streams import Key

Words = NDArray[np.int64]

_INSTRUCTIONS_PER_CHECK = 10**8  # about 30 ms
_NO_TALLY = dict.fromkeys([*TallyArrays._fields, "add_sessions"])


class CompiledEngine:
    def __init__(self, compiled: Compiled, bits: int, sampler: Sampler) -> None:
        self.compiled, self._sampler, program = compiled, sampler, compiled.fitted(bits)
        outputs, rows = Outputs(compiled.chip, compiled.terms), max(sampler.rows, 1)
        self.step = compile_step(program, outputs, bits, compiled.most, rows, host())
        self._draws = _INSTRUCTIONS_PER_CHECK // STEPS_PER_DRAW // len(program.instructions)

    def _play(
        self,
        offsets: Words,
        totals: Words,
        check: Callable[[], None],
        rolls: float,
        account: Account | None,
        **more: Argument,
    ) -> Words:
        step, abandoned = self.step, np.empty(1 + len(offsets), np.int64)
        abandoned[0], rolls_per_draw = 0, STEPS_PER_DRAW * step.lanes
        draws = int(min(self._draws, 1 + rolls / rolls_per_draw))
        sums = np.zeros(step.outputs.account_size, np.int64)
        go_on = play_lanes(step.lanes, self._sampler.rows).bind(
            state=step.new_state().view(np.uint8),
            steps=step.steps.address,
            finish=step.finish.address,
            offsets=offsets,
            abandoned=abandoned,
            totals=totals,
            stride=totals.shape[1],
            draws=draws,
            account=sums,
            **self._sampler.arguments | more,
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
        check: Callable[[], None],
        totals: Words,
        rolls: float = math.inf,
        account: Account | None = None,
    ) -> Words:
        """Fill a column for each of the sessions `first + offsets`, or stop after so many rolls.

        Return the columns of the sessions that were abandoned, whose stop is zero.
        """
        assert totals.shape == (s.TOTALS, len(offsets))
        return self._play(offsets, totals, check, rolls, account, key=key, first=first, **_NO_TALLY)

    def add_to(
        self, tally: SessionTally, key: Key, first: int, offsets: Words, check: Callable[[], None]
    ) -> Words:
        """Play as `play` does, but only tally the sessions."""

        def pause() -> None:
            tally.take_outside()
            check()

        buffer = aligned_zeros(s.TOTALS * BUFFERED, np.int64).reshape(s.TOTALS, -1)
        more = dict(tally.arguments, key=key, first=first)
        left = self._play(offsets, buffer, pause, math.inf, tally.account, **more)
        tally.take_outside()
        return left
