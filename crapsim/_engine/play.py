"""Plays one strategy's sessions on the engines that `choice.py` has picked.

A session that machine code abandons goes on to roomier code, then to the tables, and last to the
reference.
"""

import threading
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.errors import Disagreement
from crapsim._base.purity import Impure
from crapsim._compiler.codegen.cpu import host
from crapsim._compiler.step import Compiled
from crapsim._engine import choice, spot
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._engine.compiled.step_kernel import lanes_of
from crapsim._engine.compiled.variants import VARIANTS, Check, Variant, Variants
from crapsim._engine.tables.engine import TableEngine
from crapsim._engine.tallies import BATCH, SessionTally
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.bets import COME, Spot
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import Key, Purpose, Stream, stream_key

Words = NDArray[np.int64]

_STREAMED = 2**20  # the most sessions that machine code tallies at once


@cache
def _counting(bits: int) -> Words:
    return np.arange(2**bits)


class Batch(NamedTuple):
    """The sessions `first + offsets`. The offsets rise."""

    key: Key
    first: int
    offsets: Words
    check: Check

    def session(self, column: int) -> int:
        return self.first + self.offsets.item(column)

    def only(self, places: Words | slice) -> "Batch":
        return self._replace(offsets=self.offsets[places])


def _room(batch: Batch) -> Words:
    return np.zeros((s.TOTALS, len(batch.offsets)), np.int64)


class _FirstSessions:
    """See `choice.Trial`."""

    def __init__(self, engine: "SessionEngine", batch: Batch) -> None:
        self._engine, self._batch = engine, batch

    @property
    def left(self) -> int:
        return len(self._batch.offsets)

    def on_tables(self, give_up: Callable[[choice.TableWork], bool]) -> None:
        try:
            self._engine.tables.play(*self._batch, _room(self._batch), give_up)
        except Impure:
            raise
        except ValueError:
            return  # the run reports it, if it gets as far as that session

    def on_code(self, variant: int) -> bool:
        batch = self._batch
        if code := self._engine.code(VARIANTS[variant], batch.check):
            left = code.play(*batch, totals := _room(batch), 2 * choice.MOST_ROLLS)
            # A session that is too long for the trial is likely to outgrow the narrowest words.
            self._batch = batch.only(left if variant else np.flatnonzero(totals[s.STOP] == 0))
        return code is not None

    def outline(self) -> choice.Outline | None:
        compiled = self._engine.variants.program(self._batch.check)
        if not isinstance(compiled, Compiled):
            return None
        return choice.Outline(len(compiled.program.instructions), compiled.has_few_states)

    def guess(self) -> choice.Outline | None:
        setup = self._engine.setup
        bets = [part for part in setup.strategy.parts if isinstance(part, Standing)]
        if len(bets) < len(setup.strategy.parts):
            return None
        spots = sum(1 + len(setup.house.points) * (each.spot.kind in COME) for each in bets)
        return choice.list_of_bets(spots, sum(bool(each.progression) for each in bets))


class _Planned(NamedTuple):
    variants: list[Variant]
    spot_check: spot.SpotCheck
    slowness: str | None


class SessionEngine:
    def __init__(self, setup: Setup, forced: str = "auto") -> None:
        self.setup, self.forced = setup, forced
        self._monitor = StateMonitor(setup.strategy.parts)
        self._sampler = make_sampler(setup.dice, setup.house.points)
        self.variants = Variants(setup, self._sampler, self._monitor)
        self._lock = threading.Lock()
        self._run: _Planned | None = None

    @cached_property
    def tables(self) -> TableEngine:
        return TableEngine(self.setup, self._sampler, self._monitor)

    def digest(self) -> str | None:
        """Digest the program, if it shows all that the strategy and the side bets do."""
        if self.setup.house.cut_side_bets:  # a part of their rules is in no table
            return None
        compiled = self.variants.program(lambda: None)
        if isinstance(compiled, Compiled) and compiled.is_whole:
            return compiled.program.digest
        return None

    def possible_bets(self) -> tuple[Spot, ...] | None:
        """List the spots that each part can bet on, if the compiler has seen all its paths."""
        compiled = self.variants.program(lambda: None)
        if not isinstance(compiled, Compiled) or compiled.bounded or compiled.costly:
            return None
        return compiled.spots

    def code(self, variant: Variant, check: Check) -> CompiledEngine | None:
        code = self.variants.code(variant, check)
        if self.variants.failure and self.forced == "compiled":
            raise self.variants.failure
        return code

    def _planned(self, key: Key, sessions: int, check: Check) -> _Planned:
        with self._lock:
            if not self._run:
                rolls, parts = self.setup.likely_rolls, len(self.setup.strategy.parts)
                offsets = np.arange(choice.trial_size(sessions, rolls))
                trial = _FirstSessions(self, Batch(key, 0, offsets, check))
                speed = 1 if host().has_avx512 else choice.QUICKER_IN_256_BITS
                lanes = [speed * lanes_of(variant.bits, host()) for variant in VARIANTS]
                plan = choice.choose(trial, self.forced, sessions, rolls, parts, lanes)
                if self.forced == "compiled" and not plan.variants:
                    obstacle = self.variants.obstacle(check)
                    raise ValueError(f"{obstacle}; or unset {choice.VARIABLE}")
                self._run = _Planned(
                    [VARIANTS[each] for each in plan.variants],
                    spot.SpotCheck(sessions, rolls),
                    self.variants.obstacle(check) if plan.is_slow else None,
                )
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
        """Fill a column of `totals` for each session from `first` on, in a run of `sessions`.

        An expected net that is too large for a word is zero there. Those are returned, by column.
        """
        key = stream_key(seed, Purpose.SESSIONS)
        return self.play_some(
            Batch(key, first, np.arange(totals.shape[1]), check), totals, sessions, account
        )

    def play_some(
        self, batch: Batch, totals: Words, sessions: int, account: Account | None
    ) -> dict[int, int]:
        run = self._planned(batch.key, sessions or len(batch.offsets), batch.check)
        return self._fill(run, run.variants, batch, totals, account)

    def add_to(
        self, tally: SessionTally, seed: int, start: int, stop: int, check: Check, sessions: int
    ) -> None:
        """Tally sessions. Machine code does that as it goes, and keeps no totals."""
        key = stream_key(seed, Purpose.SESSIONS)
        run = self._planned(key, sessions or stop - start, check)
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
        """Play on the variants in turn, and then on the tables. None leaves only the reference."""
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
        large = self._fill(run, rest, batch.only(left), own := _room(batch.only(left)), account)
        totals[:, left] = own
        return {left.item(column): expected for column, expected in large.items()}

    def _fill_by_reference(
        self, batch: Batch, totals: Words, account: Account | None
    ) -> dict[int, int]:
        large = {}
        for column in range(len(batch.offsets)):
            found = self._reference(batch, column, account)
            if abs(found["expected"]) > s.MAX_EXPECTED:
                large[column], found["expected"] = found["expected"], 0
            totals[:, column] = list(found.values())
        return large

    def _check_sample(self, run: _Planned, code: CompiledEngine, batch: Batch) -> None:
        """Play a few sessions again for the spot check, after others so that lanes are reused."""
        lanes, rolls = code.step.lanes, run.spot_check.worth_playing(spot.FOR_CODE)
        for places in run.spot_check.unchecked(code, spot.FOR_CODE, batch.first, batch.offsets):
            sample = batch.only(slice(max(0, places.start - 2 * lanes), places.start + lanes))
            code.play(*sample, totals := _room(sample), 3 * lanes * rolls)
            self._spot_check(run, code, sample, totals)

    def _spot_check(
        self, run: _Planned, engine: CompiledEngine | TableEngine, batch: Batch, totals: Words
    ) -> None:
        allowance = spot.FOR_TABLES if isinstance(engine, TableEngine) else spot.FOR_CODE
        for column in run.spot_check.due(engine, allowance, batch.first, batch.offsets, totals):
            right = self._reference(batch, column)
            if (found := s.totals_of(totals[:, column].tolist())) != right:
                self._monitor.check_all()
                if self._reference(batch, column) != right:
                    raise self._monitor.erratic()
                raise Disagreement(
                    f"session {batch.session(column)} of {self.setup.strategy.text} is {found} in "
                    f"the engine and {right} in the reference"
                )

    def _reference(self, batch: Batch, column: int, account: Account | None = None) -> s.Totals:
        dice = self.setup.rolls(Stream(batch.key, batch.session(column)))
        return play_session(self.setup, dice, lambda line: batch.check(), account=account)

    def notice(self) -> str | None:
        """Say why the run is slow, if it is."""
        if failure := self.variants.failure:
            return (
                f"machine code failed its check, and is not used: {failure}. Please report that. "
                "The run may be slow, and its results are right"
            )
        if self._run and (cause := self._run.slowness):
            return (
                f"{cause}. As it stands it runs slowly, in Python. The results are right either way"
            )
        return None
