"""Plays one strategy's sessions, from tables of cached state transitions or as machine code.

All engines give the same results, so the choice is only about speed. If the tables stay small, they
play a run that is short, or whose code would be very long. Any other run is compiled. A trial on
the run's first sessions shows which it is. It counts rolls and entries and reads no clock, so a run
takes the same path each time, on any number of threads.

A session that machine code cannot finish goes on to code with wider integers or longer lists, then
to the tables, and last to the plain-Python rules.
"""

import math
import threading
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from crapsim._base.errors import Disagreement
from crapsim._base.purity import Impure
from crapsim._compiler.codegen.cpu import host
from crapsim._compiler.step import Compiled
from crapsim._engine import spot
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._engine.compiled.step_kernel import lanes_of
from crapsim._engine.compiled.variants import VARIANTS, Variant, Variants
from crapsim._engine.tables.engine import TableEngine, TrialLimits
from crapsim._engine.tallies import BATCH, SessionTally
from crapsim._run.job import Check
from crapsim._run.tally import Words
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.bets import Spot
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import Key, Purpose, Stream, stream_key

_STREAMED = 2**20  # the most sessions that machine code tallies at once

# Building and checking machine code takes about as long as the tables take to play so many rolls,
# or to fill so many entries, and more for each part of the strategy.
SHORT_RUN, _SMALL_TABLE, _ENTRIES_PER_PART = 80_000_000, 8000, 2000
# Code is slower than the tables if it has more instructions for each lane than this, and more for
# each part. That holds only if few rolls have no shortcut in the tables.
_LONG_CODE, _CODE_PER_PART, _FEW_SLOW = 40, 10, 0.1
_FIRST_ENTRIES = 200  # for each part of a user's function, before any state need recur
_TRIAL_SHARE, _FEWEST_IN_TRIAL, _MOST_IN_TRIAL, _TRIAL_ROLLS = 16, 2048, 2**16, 10**7
_SMALL_NET = 8000  # chips, which 16 bits can hold
_ROLLS_WORTH_A_BUILD = 5000  # of sessions that code abandons; the tables play fewer sooner
MOST_ABANDONED = 0.35  # a variant is skipped if it leaves a larger share to the next
# A run is called slow once the tables have filled so many entries, which takes about two seconds,
# and one more for each so many rolls that it has played.
_SLOW_ENTRIES, _ROLLS_PER_ENTRY, _LONGEST_GUESS = 100_000, 5000, 1000


@cache
def _counting(bits: int) -> Words:
    """Return `arange(2**bits)`, cached so that threads do not hold the GIL to make it again."""
    return np.arange(2**bits)


class Batch(NamedTuple):
    """Some sessions of a run: those numbered `first + offsets`, in rising order."""

    key: Key
    first: int
    offsets: Words
    check: Check

    def session(self, column: int) -> int:
        return self.first + self.offsets.item(column)

    def only(self, places: Words | slice) -> "Batch":
        return self._replace(offsets=self.offsets[places])


def room_for(batch: Batch) -> Words:
    """Make an array for the totals of some sessions."""
    return np.zeros((s.TOTALS, len(batch.offsets)), np.int64)


def failure_notice(failure: Disagreement) -> str:
    """Word the warning that machine code has failed its check."""
    return (
        f"machine code failed its check, and is not used: {failure}. Please report that. "
        "The run may be slow, and its results are right"
    )


class _Planned(NamedTuple):
    variants: list[Variant]  # of machine code, in turn; the tables play what they leave
    spot_check: spot.SpotCheck
    slow_from: float  # the count of the tables' entries at which the run may be called slow


class SessionEngine:
    """Plays one strategy's sessions on the fastest engine, and checks a few in plain Python."""

    def __init__(self, setup: Setup, forced: str = "auto") -> None:
        self.setup, self.forced = setup, forced
        self.monitor = StateMonitor(setup.strategy.parts)
        self.sampler = make_sampler(setup.dice, setup.house.points)
        self.variants = Variants(setup, self.sampler, self.monitor)
        self._lock = threading.Lock()
        self._run: _Planned | None = None
        self._sessions = 0  # that this process has been given

    @cached_property
    def tables(self) -> TableEngine:
        return TableEngine(self.setup, self.sampler, self.monitor)

    def digest(self) -> str | None:
        """Return a hash of the compiled strategy, or None if some of its behavior is not compiled.

        A checkpoint keeps it, to notice a change in the user's code.
        """
        if self.setup.house.cut_side_bets:  # a part of their rules is in no table
            return None
        compiled = self.variants.program(lambda: None)
        if isinstance(compiled, Compiled) and compiled.is_whole:
            return compiled.program.digest
        return None

    def possible_bets(self) -> tuple[Spot, ...] | None:
        """List every bet that the strategy can make, or None if it was not compiled in full."""
        compiled = self.variants.program(lambda: None)
        if not isinstance(compiled, Compiled) or compiled.bounded or compiled.costly:
            return None
        return compiled.spots

    def code(self, variant: Variant, check: Check) -> CompiledEngine | None:
        code = self.variants.code(variant, check)
        if self.variants.failure and self.forced == "compiled":
            raise self.variants.failure
        return code

    def _code_is_long(self, check: Check) -> bool:
        """Say whether machine code would take clearly longer over a roll than a table does."""
        compiled = self.variants.program(check)
        most = (_LONG_CODE + _CODE_PER_PART * len(self.setup.strategy.parts)) * lanes_of(16, host())
        return isinstance(compiled, Compiled) and len(compiled.program.instructions) > most

    def _tables_suffice(self, trial: Batch, sessions: int) -> bool:
        """Say whether a run would gain nothing from machine code, by trying the tables."""
        is_short = sessions * self.setup.likely_rolls <= SHORT_RUN
        if not is_short and not self._code_is_long(trial.check):
            return False
        rolls = SHORT_RUN * len(trial.offsets) // sessions if is_short else 2 * _TRIAL_ROLLS
        parts, tables = len(self.setup.strategy.parts), self.tables
        entries = _SMALL_TABLE + _ENTRIES_PER_PART * parts
        limits = TrialLimits(
            rolls, entries, _FIRST_ENTRIES * parts if self.setup.user_code() else entries
        )
        try:
            left = tables.play(*trial, room_for(trial), limits)
        except Impure:
            raise
        except ValueError:
            return False  # the run reports it, if it gets as far as that session
        return not len(left) and (is_short or tables.slow_rolls < _FEW_SLOW * tables.rolls)

    def _stays_small(self, check: Check) -> bool:
        """Say whether the stakes have a limit, by which a net is unlikely to outgrow 16 bits."""
        compiled, rolls = self.variants.program(check), self.setup.likely_rolls
        if not (isinstance(compiled, Compiled) and self.setup.limits.has_a_length):
            return False
        most = sum(x.domain.high for x in compiled.program.variables if x.name in compiled.stakes)
        cash = (self.setup.limits.bankroll or 0) / self.setup.house.chip
        return cash + rolls + most * math.sqrt(rolls) < _SMALL_NET

    def _useful_variants(self, trial: Batch, rolls: int) -> list[Variant]:
        """Choose which builds of machine code (integer width, list length) a run should use.

        Each build is tried on the sample sessions that the one before could not finish.
        """
        chosen, size, forced = list[Variant](), len(trial.offsets), self.forced == "compiled"
        # In a short run, 16 bits save less than a second build costs, so they must be likely to do.
        is_narrow = forced or rolls > SHORT_RUN or self._stays_small(trial.check)
        for variant in VARIANTS if is_narrow else VARIANTS[1:]:
            waiting = len(trial.offsets)
            # The trial may have missed a rare session, which counts as a fifth of one.
            are_few = rolls * (waiting + 0.2) / size < _ROLLS_WORTH_A_BUILD
            if chosen and are_few and variant not in VARIANTS[:2] and not forced:
                break
            if chosen and not waiting:
                chosen.append(variant)  # it is built only if some session needs it
            elif code := self.code(variant, trial.check):
                left = code.play(*trial, totals := room_for(trial), 2 * _TRIAL_ROLLS)
                if variant.bits == 16:  # a session too long for the trial would outgrow those
                    left = np.flatnonzero(totals[s.STOP] == 0)
                if waiting - len(left) > MOST_ABANDONED * size:
                    chosen.clear()
                chosen.append(variant)
                trial = trial.only(left)
        return chosen

    def _planned(self, key: Key, sessions: int, check: Check) -> _Planned:
        """Choose the engines for a run of so many sessions, the first time that this is called."""
        with self._lock:
            if not self._run:
                rolls = self.setup.likely_rolls
                size = min(max(sessions // _TRIAL_SHARE, _FEWEST_IN_TRIAL), _MOST_IN_TRIAL)
                size = min(size, sessions, max(1, _TRIAL_ROLLS // rolls))
                trial = Batch(key, 0, np.arange(size), check)
                wants_code = self.forced == "compiled" or (
                    self.forced == "auto" and not self._tables_suffice(trial, sessions)
                )
                variants = self._useful_variants(trial, sessions * rolls) if wants_code else []
                if self.forced == "compiled" and not variants:
                    raise ValueError(f"{self.variants.obstacle(check)}; or unset CRAPSIM_ENGINE")
                slow_from = self.tables.entries + _SLOW_ENTRIES if wants_code else math.inf
                self._run = _Planned(variants, spot.SpotCheck(sessions, rolls), slow_from)
            return self._run

    def play(
        self,
        seed: int,
        first: int,
        totals: Words,
        check: Check,
        sessions: int = 0,
        account: Account | None = None,
    ) -> dict[int, int]:
        """Play the sessions from `first` on into the columns of `totals`, in a run of `sessions`.

        Return, by column, the expected nets past `MAX_EXPECTED`. `totals` has zero for those.
        """
        key = stream_key(seed, Purpose.SESSIONS)
        return self.play_some(
            Batch(key, first, np.arange(totals.shape[1]), check), totals, sessions, account
        )

    def play_some(
        self, batch: Batch, totals: Words, sessions: int, account: Account | None
    ) -> dict[int, int]:
        run = self._planned(batch.key, sessions or len(batch.offsets), batch.check)
        self._sessions += len(batch.offsets)
        return self._fill(run, run.variants, batch, totals, account)

    def add_to(
        self, tally: SessionTally, seed: int, start: int, stop: int, check: Check, sessions: int
    ) -> None:
        """Play sessions and add them to a run's sums and histograms, keeping no single result."""
        key = stream_key(seed, Purpose.SESSIONS)
        run = self._planned(key, sessions or stop - start, check)
        self._sessions += stop - start
        for first in range(start, stop, _STREAMED):
            count = min(stop - first, _STREAMED)
            batch = Batch(key, first, _counting((count - 1).bit_length())[:count], check)
            for variant in run.variants:
                if len(batch.offsets) and (code := self.code(variant, check)):
                    left = code.add_to(tally, *batch)
                    self._check_sample(run, code, batch)
                    batch = batch.only(left)
            for at in range(0, len(batch.offsets), BATCH):
                some = batch.only(slice(at, at + BATCH))
                totals = tally.room(len(some.offsets))
                tally.add(totals, self._fill(run, [], some, totals, tally.account))

    def _fill(
        self,
        run: _Planned,
        variants: list[Variant] | None,
        batch: Batch,
        totals: Words,
        account: Account | None,
    ) -> dict[int, int]:
        """Play sessions into `totals`, handing those that an engine cannot finish to the next.

        The order is each build of machine code in `variants`, then the transition tables, and then
        plain Python, which plays at once if `variants` is None.
        """
        if variants is None or self.forced == "reference":
            return self._fill_by_reference(batch, totals, account)
        rest = variants[1:] if variants else None
        engine = self.code(variants[0], batch.check) if variants else self.tables
        if not engine:
            return self._fill(run, rest, batch, totals, account)
        left = engine.play(*batch, totals, account=account)
        self._spot_check(run, engine, batch, totals)
        if not len(left):
            return {}
        large = self._fill(run, rest, batch.only(left), own := room_for(batch.only(left)), account)
        totals[:, left] = own
        return {left.item(column): expected for column, expected in large.items()}

    def _fill_by_reference(
        self, batch: Batch, totals: Words, account: Account | None
    ) -> dict[int, int]:
        large = {}
        for column in range(len(batch.offsets)):
            found = self.reference(batch, column, account)
            if abs(found["expected"]) > s.MAX_EXPECTED:
                large[column], found["expected"] = found["expected"], 0
            totals[:, column] = list(found.values())
        return large

    def _check_sample(self, run: _Planned, code: CompiledEngine, batch: Batch) -> None:
        """Have machine code replay a few sessions, and compare their results with plain Python's.

        The first play kept only sums. Neighbouring sessions are replayed too, so that the sample
        runs in vector lanes which have been used before.
        """
        lanes, rolls = code.step.lanes, run.spot_check.worth_playing(spot.FOR_CODE)
        for places in run.spot_check.unchecked(code, spot.FOR_CODE, batch.first, batch.offsets):
            sample = batch.only(slice(max(0, places.start - 2 * lanes), places.start + lanes))
            code.play(*sample, totals := room_for(sample), 3 * lanes * rolls)
            self._spot_check(run, code, sample, totals)

    def _spot_check(
        self, run: _Planned, engine: CompiledEngine | TableEngine, batch: Batch, totals: Words
    ) -> None:
        allowance = spot.FOR_TABLES if isinstance(engine, TableEngine) else spot.FOR_CODE
        for column in run.spot_check.due(engine, allowance, batch.first, batch.offsets, totals):
            self.check_session(batch, column, totals)

    def check_session(self, batch: Batch, column: int, totals: Words) -> None:
        """Raise `Disagreement` unless plain Python gives a session the totals that it has here."""
        right = self.reference(batch, column)
        if (found := s.totals_of(totals[:, column].tolist())) != right:
            self.monitor.check_all()
            if self.reference(batch, column) != right:
                raise self.monitor.erratic()
            raise Disagreement(
                f"session {batch.session(column)} of {self.setup.strategy.text} is {found} in "
                f"the engine and {right} in the reference"
            )

    def reference(self, batch: Batch, column: int, account: Account | None = None) -> s.Totals:
        """Play one session in plain Python."""
        dice = self.setup.rolls(Stream(batch.key, batch.session(column)))
        return play_session(self.setup, dice, lambda line: batch.check(), account=account)

    def notice(self) -> str | None:
        """Say why the run is slow, if it is."""
        if failure := self.variants.failure:
            return failure_notice(failure)
        # A generous limit says little about how long sessions are, so the guess is capped.
        rolls = self.tables.rolls + self._sessions * min(self.setup.likely_rolls, _LONGEST_GUESS)
        if self._run and self.tables.entries > self._run.slow_from + rolls / _ROLLS_PER_ENTRY:
            cause = self.variants.obstacle(lambda: None)
            return (
                f"{cause}. As it stands it runs slowly, in Python. The results are right either way"
            )
        return None
