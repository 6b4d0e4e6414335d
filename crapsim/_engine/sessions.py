"""Plays one strategy's sessions on whichever engine is fastest. All give the same results.

Tables come first, as they need no compilation and are fastest while few states recur. Machine
code takes over when filling them takes too long. A session that the code abandons goes on to
roomier code, then to the tables, and last to the reference.
"""

import threading
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property
from time import thread_time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._chain.purity import StateMonitor
from crapsim._compiler.session import CAPACITIES, Compiled, compile_session
from crapsim._dice.streams import Key, Purpose, Stream, stream_key
from crapsim._engine.compiled import CompiledEngine
from crapsim._engine.tables import TableEngine
from crapsim._errors import Disagreement
from crapsim._frontend.values import NotCompilable
from crapsim._ir.fit import DoesNotFit
from crapsim._kernels import layout as w
from crapsim._kernels.draws import make_sampler, unless_fair
from crapsim._kernels.tally import count_rolls, find_unplayed
from crapsim._reference.session import Totals, play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing

Words = NDArray[np.int64]

# Seconds of filling tables after which a strategy is compiled: one whose states have no bound,
# and one whose states may all be found. The third is for the sessions that code has abandoned.
PATIENCE, LONG_PATIENCE, FALLBACK_PATIENCE = 0.04, 0.5, 0.2
SLOW_SECONDS = 2.0  # of filling tables, with nothing faster to turn to, before a warning
# Tables that may be finished get more seconds for the rolls that they play, which show that
# states recur, and a share of the time spent in code.
_ROLLS_PER_PATIENCE, _MOST_EARNED, _FILLING_SHARE = 20_000, 2.5, 0.1
_SLOW_TABLES = 70e6  # rolls a second, below which machine code may well be faster
_COMPILE_SECONDS = 1.0  # that slow tables must have lost before compiling is worth a try
_RATE_SECONDS, _RETRY_SHARE = 0.1, 0.1
_CHECK_SHARE, _FIRST_CHECKS, _COMPILED_CHECKS = 0.003, 0.003, 0.05
_REFERENCE_ROLL_SECONDS = 25e-6


class Variant(NamedTuple):
    capacity: int
    bits: int


VARIANTS = (Variant(CAPACITIES[0], 32), Variant(CAPACITIES[1], 32), Variant(CAPACITIES[1], 64))


@dataclass
class _Speed:
    rolls: float = 0
    seconds: float = 0

    def add(self, rolls: int, seconds: float) -> None:
        """Recent work counts most."""
        kept = 0.5 if self.seconds > 4 * _RATE_SECONDS else 1
        self.rolls, self.seconds = kept * self.rolls + rolls, kept * self.seconds + seconds

    @property
    def rate(self) -> float | None:
        return self.rolls / self.seconds if self.seconds > _RATE_SECONDS else None


@dataclass
class _Batch:
    key: Key
    first: int
    totals: Words
    columns: Words  # the sessions that are still to be played
    check: Callable[[], None]

    def drop_played(self) -> None:
        self.columns = self.columns[: find_unplayed(self.totals, self.columns)]


class SessionEngine:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._monitor = StateMonitor(setup.strategy.parts)
        self._sampler = unless_fair(make_sampler(setup.dice, setup.house.points))
        self._lock = threading.RLock()
        self._programs: dict[int, Compiled | NotCompilable] = {}
        self._code: dict[Variant, CompiledEngine | None] = {}
        self._table_speed, self._code_speed = _Speed(), _Speed()
        self._table_seconds = self._fallback_seconds = self._code_seconds = 0.0
        self._table_rolls = 0
        self._check_seconds = _FIRST_CHECKS

    @cached_property
    def tables(self) -> TableEngine:
        return TableEngine(self.setup, self._sampler, self._monitor)

    def program(self, capacity: int = CAPACITIES[0]) -> Compiled | NotCompilable:
        with self._lock:
            if capacity not in self._programs:
                first = self._programs.get(CAPACITIES[0])
                try:
                    same = isinstance(first, NotCompilable) or not (first and first.bounded)
                    self._programs[capacity] = (
                        first if same and first else compile_session(self.setup, capacity)
                    )
                except NotCompilable as problem:
                    self._programs[capacity] = problem
                except Exception as fault:  # the tables can play it all the same
                    self._programs[capacity] = NotCompilable(
                        f"crapsim's compiler failed on {self.setup.strategy.text} ({fault!r})",
                        "please report that",
                    )
            return self._programs[capacity]

    def digest(self) -> str | None:
        compiled = self.program()
        return compiled.program.digest if isinstance(compiled, Compiled) else None

    def program_of(self, variant: Variant) -> Compiled | None:
        """Return a variant's program, unless it has none or would add nothing."""
        compiled = self.program(variant.capacity)
        if isinstance(compiled, NotCompilable) and variant.bits == 64:
            compiled = self.program()
        repeats = variant is VARIANTS[1] and compiled is self.program()
        return compiled if isinstance(compiled, Compiled) and not repeats else None

    def code(self, variant: Variant) -> CompiledEngine | None:
        with self._lock:
            if variant not in self._code:
                made = None
                if compiled := self.program_of(variant):
                    try:
                        made = CompiledEngine(compiled, variant.bits, self._sampler)
                    except DoesNotFit:
                        made = None
                self._code[variant] = made
                self._check_seconds += _COMPILED_CHECKS * bool(made)
            return self._code[variant]

    def _tables_are_slow(self) -> bool:
        filling, rate = self.tables.fill_seconds, self._table_speed.rate
        if self._code_speed.rate and rate:
            # A noisy timing must not settle it for good, so the tables keep a small share.
            has_had_its_share = self._table_seconds > _RETRY_SHARE * self._code_seconds
            return rate < self._code_speed.rate and has_had_its_share
        parts = self.setup.strategy.parts
        plain = all(isinstance(part, Standing) and not part.progression for part in parts)
        lost = (self._table_seconds - filling) * (1 - rate / _SLOW_TABLES) if rate else 0
        if filling > (LONG_PATIENCE if plain else PATIENCE) or lost > _COMPILE_SECONDS:
            compiled = self.program()
            if isinstance(compiled, Compiled):
                earned = min(self._table_rolls / _ROLLS_PER_PATIENCE, _MOST_EARNED)
                patience = LONG_PATIENCE + earned + _FILLING_SHARE * self._code_seconds
                few = compiled.has_few_states and filling <= patience
                return not few or lost > _COMPILE_SECONDS
        return False

    def play(
        self, seed: int, first: int, totals: Words, check: Callable[[], None]
    ) -> dict[int, int]:
        """Fill a column of `totals` for each session from `first` on.

        An expected net that is too large for a word is zero there. Those are returned, by column.
        """
        began, key = thread_time(), stream_key(seed, Purpose.SESSIONS)
        batch = _Batch(key, first, totals, np.arange(totals.shape[1]), check)
        totals[w.S_STOP] = 0
        large = self._play(batch)
        self._check_seconds += _CHECK_SHARE * (thread_time() - began)
        self._spot_check(batch, large)
        return large

    def play_some(
        self, key: Key, first: int, totals: Words, columns: Words, check: Callable[[], None]
    ) -> dict[int, int]:
        """Fill only some columns of `totals`, which start as zeros."""
        return self._play(_Batch(key, first, totals, columns.copy(), check))

    def _play(self, batch: _Batch) -> dict[int, int]:
        self._play_tables(batch, self._tables_are_slow)
        return self._finish(batch)

    def _play_tables(self, batch: _Batch, give_up: Callable[[], bool]) -> bool:
        """Return whether the tables got to the end."""
        if give_up():
            return False
        tables, columns = self.tables, batch.columns
        if not self._table_rolls:  # load the kernel, which must not count as slowness
            tables.play(batch.key, 0, columns[:0], batch.totals, batch.check, lambda: False)
        began, filling = thread_time(), tables.fill_seconds
        done = tables.play(batch.key, batch.first, columns, batch.totals, batch.check, give_up)
        seconds = thread_time() - began
        self._table_rolls += (rolls := count_rolls(batch.totals, columns[:done]))
        if tables.fill_seconds - filling < seconds / 10:
            self._table_speed.add(rolls, seconds)
        self._table_seconds += seconds
        batch.drop_played()
        return done == len(columns)

    def _finish(self, batch: _Batch) -> dict[int, int]:
        """Play the sessions that are left."""
        played = False
        for variant in VARIANTS:
            if not len(batch.columns):
                return {}
            if played and variant not in self._code and self._fall_back(batch, FALLBACK_PATIENCE):
                break
            if code := self.code(variant):
                self._play_code(variant, code, batch)
                played = True
        else:
            self._fall_back(batch, np.inf)
        large = {}
        for column in batch.columns.tolist():
            totals = self._reference(batch, column)
            if abs(totals.expected) > w.MAX_EXPECTED:
                large[column], totals.expected = totals.expected, 0
            batch.totals[:, column] = astuple(totals)
        return large

    def _fall_back(self, batch: _Batch, patience: float) -> bool:
        began = thread_time()
        before = self._fallback_seconds
        finished = not len(batch.columns) or self._play_tables(
            batch, lambda: before + thread_time() - began > patience
        )
        self._fallback_seconds += thread_time() - began
        return finished

    def _play_code(self, variant: Variant, code: CompiledEngine, batch: _Batch) -> None:
        if not self._code_seconds:
            code.play(batch.key, 0, batch.columns[:0], batch.totals, batch.check)
        began, columns = thread_time(), batch.columns
        code.play(batch.key, batch.first, columns, batch.totals, batch.check)
        seconds = thread_time() - began
        self._code_seconds += seconds
        self._code_speed.add(count_rolls(batch.totals, columns), seconds)
        batch.drop_played()
        later = VARIANTS[VARIANTS.index(variant) + 1 :]
        if len(batch.columns) > 50 + len(columns) / 2 and any(map(self._code.get, later)):
            self._code[variant] = None  # it abandons most sessions, so start with roomier code

    def _reference(self, batch: _Batch, column: int) -> Totals:
        dice = self.setup.rolls(Stream(batch.key, batch.first + column))
        return play_session(self.setup, dice, lambda line: batch.check())

    def _spot_check(self, batch: _Batch, large: dict[int, int]) -> None:
        """Play a few of the sessions again on the reference, in a small share of the time."""
        totals = batch.totals
        if self._check_seconds <= 0:
            return
        for column in dict.fromkeys(
            [0, int(totals[w.S_WAGERED].argmax()), *range(min(20, totals.shape[1]))]
        ):
            if (
                totals[w.S_ROLLS, column] * _REFERENCE_ROLL_SECONDS > self._check_seconds
                or column in large
            ):
                continue
            began = thread_time()
            right = self._reference(batch, column)
            self._check_seconds -= thread_time() - began
            if (found := Totals(*totals[:, column].tolist())) != right:
                self._monitor.check_all()
                if self._reference(batch, column) != right:
                    raise self._monitor.erratic()
                raise Disagreement(
                    f"session {batch.first + column} of {self.setup.strategy.text} is {found} in "
                    f"the engine and {right} in the reference"
                )

    def notice(self) -> str | None:
        """Say why the run is slow, if it is."""
        first, name = self._programs.get(CAPACITIES[0]), f"strategy {self.setup.strategy.text}"
        # Code that has not been tried yet is no cause for a warning.
        has_no_code = isinstance(first, NotCompilable) or len(self._code) == len(VARIANTS)
        if isinstance(first, Compiled) and any(self._code.values()):
            if self._fallback_seconds < max(SLOW_SECONDS, self._code_seconds):
                return None
            cause = f"{name}: its numbers grow huge, or it catches the player's errors; avoid that"
            if first.bounded:
                cause = f"{name}: {first.bounded}; keep it to {CAPACITIES[-1]} at most"
        elif has_no_code and self.tables.fill_seconds > SLOW_SECONDS:
            huge = f"{name}: its amounts are huge; scale them down"
            cause = str(first) if isinstance(first, NotCompilable) else huge
        else:
            return None
        return f"{cause}. As it stands it runs slowly, in Python. The results are right either way"
