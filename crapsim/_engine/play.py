"""Plays one strategy's sessions on the engines that `choice.py` has picked.

A session that machine code abandons goes on to roomier code, then to the tables, and last to the
reference.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.errors import Disagreement
from crapsim._base.purity import Impure
from crapsim._compiler.step import Compiled
from crapsim._engine import choice, spot
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._engine.compiled.variants import VARIANTS, Check, Variant, Variants
from crapsim._engine.simd.draws import make_sampler, unless_fair
from crapsim._engine.tables.engine import TableEngine
from crapsim._engine.tally_kernel import find_unplayed
from crapsim._strategy import statistics as s
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.bets import Spot
from crapsim._table.dice.streams import Key, Purpose, Stream, stream_key
from crapsim._table.limits import Stop

Words = NDArray[np.int64]


@dataclass
class Batch:
    key: Key
    first: int
    totals: Words
    columns: Words  # the sessions that are still to be played, in order
    check: Check

    def play_on(self, engine: CompiledEngine | TableEngine) -> None:
        engine.play(self.key, self.first, self.columns, self.totals, self.check)

    def drop_played(self) -> None:
        self.columns = self.columns[: find_unplayed(self.totals, self.columns)]


class _FirstSessions:
    """See `choice.Trial`."""

    def __init__(self, engine: "SessionEngine", key: Key, size: int, check: Check) -> None:
        self._engine = engine
        self._batch = Batch(key, 0, np.zeros((s.TOTALS, size), np.int64), np.arange(size), check)

    @property
    def left(self) -> int:
        return len(self._batch.columns)

    def on_tables(self, give_up: Callable[[choice.TableWork], bool]) -> None:
        batch = self._batch
        try:
            self._engine.tables.play(
                batch.key, 0, batch.columns, batch.totals, batch.check, give_up
            )
        except Impure:
            raise
        except ValueError:
            return  # the run reports it, if it gets as far as that session

    def on_code(self, variant: int) -> bool:
        batch = self._batch
        if code := self._engine.code(VARIANTS[variant], batch.check):
            # So that a session that is cut short does not count as abandoned.
            batch.totals[s.STOP] = Stop.TOO_LONG
            code.play(batch.key, 0, batch.columns, batch.totals, batch.check, choice.MOST_ROLLS)
            batch.drop_played()
        return code is not None

    def outline(self) -> choice.Outline | None:
        compiled = self._engine.variants.program(self._batch.check)
        if not isinstance(compiled, Compiled):
            return None
        return choice.Outline(len(compiled.program.instructions), compiled.has_few_states)


class _Planned(NamedTuple):
    variants: list[Variant]
    spot_check: spot.SpotCheck
    slowness: str | None


class SessionEngine:
    def __init__(self, setup: Setup, forced: str = "auto") -> None:
        self.setup, self.forced = setup, forced
        self._monitor = StateMonitor(setup.strategy.parts)
        self._sampler = unless_fair(make_sampler(setup.dice, setup.house.points))
        self.variants = Variants(setup, self._sampler, self._monitor)
        self._lock = threading.Lock()
        self._run: _Planned | None = None

    @cached_property
    def tables(self) -> TableEngine:
        return TableEngine(self.setup, self._sampler, self._monitor)

    def digest(self) -> str | None:
        if self.setup.house.cut_side_bets:  # a part of their rules is in no table
            return None
        compiled = self.variants.program(lambda: None)
        return compiled.program.digest if isinstance(compiled, Compiled) else None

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
                trial = _FirstSessions(self, key, choice.trial_size(sessions, rolls), check)
                plan = choice.choose(trial, self.forced, sessions, rolls, parts, len(VARIANTS))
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
        self, seed: int, first: int, totals: Words, check: Check, sessions: int = 0
    ) -> dict[int, int]:
        """Fill a column of `totals` for each session from `first` on, in a run of `sessions`.

        An expected net that is too large for a word is zero there. Those are returned, by column.
        """
        key, count = stream_key(seed, Purpose.SESSIONS), totals.shape[1]
        return self.play_some(Batch(key, first, totals, np.arange(count), check), sessions)

    def play_some(self, batch: Batch, sessions: int) -> dict[int, int]:
        run = self._planned(batch.key, sessions or len(batch.columns), batch.check)
        for variant in run.variants:
            if len(batch.columns) and (code := self.code(variant, batch.check)):
                self._play_checked(run, code, spot.FOR_CODE, batch)
        if len(batch.columns) and self.forced != "reference":
            self._play_checked(run, self.tables, spot.FOR_TABLES, batch)
        large = {}
        for column in batch.columns.tolist():
            totals = self._reference(batch, column)
            if abs(totals["expected"]) > s.MAX_EXPECTED:
                large[column], totals["expected"] = totals["expected"], 0
            batch.totals[:, column] = list(totals.values())
        return large

    def _play_checked(
        self,
        run: _Planned,
        engine: CompiledEngine | TableEngine,
        allowance: spot.Allowance,
        batch: Batch,
    ) -> None:
        batch.play_on(engine)
        for column in run.spot_check.due(
            engine, allowance, batch.first, batch.columns, batch.totals
        ):
            right = self._reference(batch, column)
            if (found := s.totals_of(batch.totals[:, column].tolist())) != right:
                self._monitor.check_all()
                if self._reference(batch, column) != right:
                    raise self._monitor.erratic()
                raise Disagreement(
                    f"session {batch.first + column} of {self.setup.strategy.text} is {found} in "
                    f"the engine and {right} in the reference"
                )
        batch.drop_played()

    def _reference(self, batch: Batch, column: int) -> s.Totals:
        dice = self.setup.rolls(Stream(batch.key, batch.first + column))
        return play_session(self.setup, dice, lambda line: batch.check())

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
