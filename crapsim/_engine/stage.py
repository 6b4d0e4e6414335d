"""Plays one stage of a race (see `race.py`): a range of sessions, for each candidate still running.

A worker plays a fixed block of one candidate's sessions, and hands back only some sums. So the sums
do not depend on how the work was shared out.
"""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import to_cents
from crapsim._base.purity import Impure
from crapsim._compiler.inputs import Family
from crapsim._engine.family import SharedEngine
from crapsim._engine.jobs import expected_nets
from crapsim._engine.play import SessionEngine
from crapsim._engine.tallies import Processor
from crapsim._run import runner
from crapsim._run.job import Check, Job, Played
from crapsim._run.plan import Options
from crapsim._run.tally import Words
from crapsim._strategy import statistics as s
from crapsim._strategy.space import Space

Floats = NDArray[np.float64]

_BLOCK = 2**15  # the most sessions of a candidate that a worker plays at once
_OWN_ENGINES = 1024  # that a process keeps

# A candidate's row of sums has its measure, the first four powers of its gap, the first two of its
# gap in luck (the net less the expected net), and its luck. Last is no sum, but the highest gap
# that a session unlike any seen might have. For the median, the first three are that and the ends
# of its interval, in all the sessions so far.
VALUE, GAP, LUCK, OWN_LUCK, UNSEEN, SUMS = 0, 1, 5, 7, 8, 9


class Score(NamedTuple):
    """What a race ranks by. More is better."""

    of: Callable[[Words, Floats], NDArray[Any]]  # from sessions' totals and their expected nets
    function: object = None  # the user's, if the measure is that
    is_median: bool = False  # whether candidates are ranked by its median, and not by its mean
    # The lowest and highest measures of sessions that go twice as far from the mean net as these.
    extremes: Callable[[Words, Floats], tuple[float, float]] = lambda *_: (0, 0)


_recent: dict[str, tuple[SharedEngine, Processor]] = {}  # on a worker: the last race's engines


@dataclass(eq=False)
class Field:
    """A space's candidates, with the engines that play them in this process."""

    space: Space
    families: list[Family]  # those that share code
    forced: str
    sessions: int  # the most that each will play

    def __post_init__(self) -> None:
        self._token = secrets.token_hex(16)
        self._start_engines()

    def _start_engines(self) -> None:
        space, forced, families = self.space, self.forced, self.families
        engine_of = lru_cache(_OWN_ENGINES)(lambda index: SessionEngine(space.setup(index), forced))
        self.engine, self._processor = SharedEngine(engine_of, lambda _: families), Processor()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"engine": None, "_processor": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle on a worker, with the code that the race's earlier stages built there."""
        vars(self).update(state)
        if self._token not in _recent:
            self._start_engines()
            _recent.clear()
            _recent[self._token] = self.engine, self._processor
        self.engine, self._processor = _recent[self._token]

    def play(self, index: int, seed: int, sessions: range, check: Check) -> tuple[Words, Floats]:
        """Return a candidate's totals, which the next call overwrites, and its expected nets."""
        totals, chip = self._processor.room(len(sessions)), self.space.settings["rules"].chip
        large = self.engine.play(index, seed, sessions.start, totals, check, self.sessions)
        return totals, expected_nets(totals, large, to_cents("chip", chip))


class _Measured(NamedTuple):
    """A candidate's measure and luck in each of some sessions, and its score's `extremes`."""

    values: Floats
    luck: Floats
    lowest: float
    highest: float


class _Illegal(Exception):
    """A candidate has raised an error in play, as by making a bet that the table refuses."""


class Stage(Job):
    """One stage of a race. A trial is a block of one candidate's sessions, and gives its sums."""

    kind = "tune"
    trial_bytes = 8 * (SUMS + 1)

    def __init__(
        self, field: Field, score: Score, running: Words, rival: int, sessions: range, z: float
    ) -> None:
        super().__init__({})
        self._field, self._score, self._running, self._rival = field, score, running, rival
        self._blocks = [sessions[at : at + _BLOCK] for at in range(0, len(sessions), _BLOCK)]
        self._blocks = [range(sessions.stop)] if score.is_median else self._blocks
        self._trials, self._z = len(self._blocks) * len(running), z
        self._of_rival: dict[range, _Measured | None] = {}

    def _played(self, index: int, seed: int, block: range, check: Check) -> _Measured:
        try:
            totals, expected = self._field.play(index, seed, block, check)
        except Impure:
            raise
        except ValueError as error:
            raise _Illegal(str(error)) from None
        values = np.array(self._score.of(totals, expected), float)
        luck = totals[s.NET] / 100 - expected
        return _Measured(values, luck, *self._score.extremes(totals, expected))

    def _rivals(self, seed: int, block: range, check: Check) -> _Measured | None:
        """Return the rival's results, or None if it is illegal. Its own trial then reports that."""
        if block not in (known := self._of_rival):
            try:
                known = {block: self._played(self._rival, seed, block, check)}
            except _Illegal:
                known = {block: None}
            self._of_rival = known
        return known[block]

    def _sums(self, index: int, seed: int, block: range, check: Check) -> list[float]:
        if self._score.is_median:
            pieces = (block[at : at + _BLOCK] for at in range(0, len(block), _BLOCK))
            values, luck = np.hstack([self._played(index, seed, x, check)[:2] for x in pieces])
            ends = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
            middle, reach = len(block) / 2, self._z * math.sqrt(len(block)) / 2
            ranks = math.ceil(middle), math.floor(middle - reach), math.ceil(middle + reach) + 1
            return [*ends.take(ranks, mode="clip"), 0, 0, 0, 0, luck.sum(), 0]
        theirs = self._rivals(seed, block, check)
        own = theirs if theirs and index == self._rival else self._played(index, seed, block, check)
        theirs, (values, luck, _, highest) = theirs or own, own
        gap, luck_gap = values - theirs.values, luck - theirs.luck
        with np.errstate(over="ignore", invalid="ignore"):
            terms = values, gap, (squares := gap * gap), squares * gap, squares * squares
            sums = [each.sum() for each in (*terms, luck_gap, luck_gap * luck_gap, luck)]
        return [*sums, highest - theirs.lowest]

    def play(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        sums, problems = np.zeros((stop - start, SUMS)), np.full(stop - start, "", object)
        for row, trial in enumerate(range(start, stop)):
            check()
            block, place = divmod(trial, len(self._running))
            try:
                sums[row] = self._sums(self._running.item(place), seed, self._blocks[block], check)
            except _Illegal as problem:
                problems[row] = str(problem)
        return {}, {"problem": problems, **{str(k): own for k, own in enumerate(sums.T)}}

    def user_code(self) -> list[object]:
        return [*self._field.space.user_code(), *filter(None, [self._score.function])]

    def notices(self) -> list[str]:
        return self._field.engine.notices()

    def sums(
        self, options: Options, report: Callable[[float], object], problems: dict[int, str]
    ) -> Floats:
        """Play the stage, and return a row of sums for each candidate.

        `report` gets the share that is done, and `problems` gains those that prove illegal.
        """
        own = replace(options, n=self._trials, keep=True, progress=False)
        own = replace(own, watch=lambda record: report(record.n / self._trials))
        columns, count = runner.run(self, own, lambda _, kept: kept or {}), len(self._running)
        for trial in np.flatnonzero(columns["problem"] != "").tolist():
            problems.setdefault(self._running.item(trial % count), columns["problem"][trial])
        rows = np.column_stack([columns[str(k)] for k in range(SUMS)]).reshape(-1, count, SUMS)
        return np.column_stack([rows[..., :UNSEEN].sum(axis=0), rows[..., UNSEEN].max(axis=0)])
