"""Plays strategies that differ only in some numbers with machine code that they share.

Building and checking code takes longer than playing 100,000 sessions, and a family (see
`_compiler/inputs.py`) pays for it once. A member's own engine plays whatever the shared code
cannot, so sharing never changes a result.
"""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.inputs import Family, families_of
from crapsim._compiler.step import Compiled
from crapsim._engine import spot
from crapsim._engine.compiled.variants import VARIANTS, Variants
from crapsim._engine.play import (
    MOST_ABANDONED,
    SHORT_RUN,
    Batch,
    SessionEngine,
    failure_notice,
    room_for,
)
from crapsim._run.job import Check
from crapsim._run.tally import Words
from crapsim._strategy.account import Account
from crapsim._strategy.setup import Setup
from crapsim._table.dice.streams import Key, Purpose, stream_key

_SAMPLE = 24  # the most members on which shared code is checked
# What it costs to start, counted in the rolls that the tables play in that time: shared code, a
# member with a user's function, and any other member.
_SHARED_START, _FUNCTION_START, _LIST_START = 45_000_000, 25_000_000, 1_500_000
_MOST_PARTS = 32  # into which a family that does compile is divided for speed
MANY_PROGRAMS = 10  # with more than this, a run is called slow


@lru_cache(maxsize=4)  # thousands of members play a few sessions each
def _key_of(seed: int) -> Key:
    return stream_key(seed, Purpose.SESSIONS)


def is_worth_sharing(family: Family, first: Setup, forced: str, sessions: int) -> bool:
    """Say whether shared code would be quicker than an engine for each member."""
    start = _FUNCTION_START if first.user_code() else _LIST_START
    count = len(family.members)
    is_quicker = count * (start + sessions * first.likely_rolls) > _SHARED_START
    return count > 1 and (is_quicker if forced == "auto" else forced == "compiled")


def families_to_share(setups: list[Setup], forced: str, sessions: int) -> list[Family]:
    """Find the compared strategies that gain by sharing code.

    Shared code is a little slower, so in a long run each strategy gains more from its own.
    """
    short = (each for each in enumerate(setups) if sessions * each[1].likely_rolls <= SHORT_RUN)
    families = families_of(short)
    return [x for x in families if is_worth_sharing(x, setups[x.members[0]], forced, sessions)]


def _sample_of(values: NDArray[np.float64]) -> list[int]:
    """Pick the rows of members to check: the extremes of each input, and then its other values."""
    order = np.random.default_rng(0).permutation(len(values))
    extremes = order[[*values[order].argmin(axis=0), *values[order].argmax(axis=0)]]
    rows, seen = list[int](), set[tuple[int, float]]()
    for row in [order[0], *extremes, *order[: 100 * _SAMPLE]]:
        own = set(enumerate(values[row].tolist()))
        if len(rows) < _SAMPLE and not (rows and own <= seen):
            rows.append(row)
            seen |= own
    return rows


class _Shared(NamedTuple):
    """A family and its code."""

    family: Family
    variants: Variants
    spot_check: spot.SpotCheck
    outgrown: set[tuple[int, int]]  # the rows of members, each with bits that are too few for it


class SharedEngine:
    """Plays numbered strategies, with shared code for those that are members of a family.

    `engine_of` gives a strategy's own engine. `families` is called once, with the number of
    sessions that each strategy is to play.
    """

    def __init__(
        self, engine_of: Callable[[int], SessionEngine], families: Callable[[int], list[Family]]
    ) -> None:
        self._engine_of, self._families, self._lock = engine_of, families, threading.Lock()
        self._sessions = 0
        self._waiting: dict[int, Family] = {}  # by member, the families not yet compiled
        self._variants: list[Variants] = []
        self._places: dict[int, tuple[_Shared, int]] = {}  # each member's code, and its row
        self._obstacle: Callable[[], str] | None = None  # says why code could not be shared
        self._extra: set[object] = set()  # the further programs that this has cost
        self._notices: dict[str, None] = {}

    def _shared(self, family: Family) -> _Shared:
        count, first = len(family.members), self._engine_of(int(family.members[0]))
        rows = _sample_of(family.values)
        sample = [(self._engine_of(int(family.members[x])).setup, family.inputs(x)) for x in rows]
        variants = Variants(first.setup, first.sampler, first.monitor, family, sample)
        spot_check = spot.SpotCheck(count * self._sessions, first.setup.likely_rolls)
        return _Shared(family, variants, spot_check, set())

    def _divided(self, family: Family, check: Check) -> list[_Shared]:
        """Compile a family, divided by any inputs that stop it compiling or make its code slow."""

        def trouble(shared: _Shared) -> int:
            """Return 2 for no program, 1 if its lists or loops are at their limits, or else 0."""
            program = shared.variants.program(check)
            return bool(program.bounded) if isinstance(program, Compiled) else 2

        def with_only(varying: list[int]) -> _Shared:
            values = np.broadcast_to(family.values[0], family.values.shape).copy()
            values[:, varying] = family.values[:, varying]
            return self._shared(family._replace(values=values))

        whole = self._shared(family)
        if not (worst := trouble(whole)):
            return [whole]
        least = trouble(with_only([]))
        columns = range(family.values.shape[1]) if least < worst else ()
        fixed = [column for column in columns if trouble(with_only([column])) > least]
        parts = family.split(fixed) if fixed else []
        if worst == 1 and not 0 < len(parts) <= _MOST_PARTS:
            return [whole]
        parts = [part for part in parts if len(part.members) > 1]
        self._obstacle = lambda: whole.variants.obstacle(lambda: None)
        self._extra |= {("part", part.members.item(0)) for part in parts}
        self._extra |= {*family.members.tolist()} - {int(i) for x in parts for i in x.members}
        return list(map(self._shared, parts))

    def _place_of(self, member: int, sessions: int, check: Check) -> tuple[_Shared, int] | None:
        """Return the code that plays a member, and its row there. The first call builds it."""
        with self._lock:
            if not self._sessions:
                self._waiting = {int(i): x for x in self._families(sessions) for i in x.members}
                self._sessions = sessions
            if (family := self._waiting.get(member)) is not None:
                for shared in self._divided(family, check):
                    self._variants.append(shared.variants)
                    rows = enumerate(shared.family.members.tolist())
                    self._places |= {each: (shared, row) for row, each in rows}
                for each in family.members.tolist():
                    del self._waiting[each]
            return self._places.get(member)

    def _play_shared(
        self,
        member: int,
        shared: _Shared,
        row: int,
        batch: Batch,
        totals: Words,
        account: Account | None,
    ) -> Words:
        """Play sessions on each variant of the code in turn, and return the columns still left."""
        left, inputs = np.arange(len(batch.offsets)), shared.family.inputs(row)
        for variant in VARIANTS:
            if not len(left) or (row, variant.bits) in shared.outgrown:
                continue
            if not (code := shared.variants.code(variant, batch.check)):
                continue
            is_first = len(left) == len(batch.offsets)
            some = batch if is_first else batch.only(left)
            own = totals if is_first else room_for(some)
            abandoned = code.play(*some, own, account=account, inputs=inputs)
            # Members are numbered end to end, and each doubling of a run is checked anew.
            stage, first = (code, some.first.bit_length()), row * self._sessions + some.first
            for column in shared.spot_check.due(stage, spot.FOR_CODE, first, some.offsets, own):
                self._engine_of(member).check_session(some, column, own)
            if not is_first:
                totals[:, left] = own
            if variant.bits == 16 and len(abandoned) > MOST_ABANDONED * len(left):
                shared.outgrown.add((row, 16))
            left = left[abandoned]
        return left

    def play(
        self,
        member: int,
        seed: int,
        first: int,
        totals: Words,
        check: Check,
        sessions: int,
        account: Account | None = None,
    ) -> dict[int, int]:
        """Play one strategy's sessions, as `SessionEngine.play` does."""
        batch = Batch(_key_of(seed), first, np.arange(totals.shape[1]), check)
        if not (place := self._place_of(member, sessions or len(batch.offsets), check)):
            return self._play_own(member, batch, totals, self._sessions, account)
        if not len(left := self._play_shared(member, *place, batch, totals, account)):
            return {}
        # If the strategy makes an illegal bet, this says so before any more code is built.
        self._engine_of(member).reference(batch, left.item(0))
        if len(left) > MOST_ABANDONED * len(batch.offsets):
            self._obstacle = lambda: place[0].variants.obstacle(lambda: None)
            self._extra.add(member)
        rest, sessions = batch.only(left), self._sessions * len(left) // len(batch.offsets)
        large = self._play_own(member, rest, own := room_for(rest), sessions, account)
        totals[:, left] = own
        return {left.item(column): expected for column, expected in large.items()}

    def _play_own(
        self, member: int, batch: Batch, totals: Words, sessions: int, account: Account | None
    ) -> dict[int, int]:
        engine = self._engine_of(member)
        large = engine.play_some(batch, totals, sessions, account)
        if not self._notices and (notice := engine.notice()):
            self._notices[notice] = None
        return large

    def failures(self) -> list[str]:
        """Say so if shared code has failed its check."""
        return [failure_notice(each.failure) for each in self._variants if each.failure]

    def notices(self) -> list[str]:
        """Say why the run is slow, if it is."""
        if self._obstacle and len(self._extra) > MANY_PROGRAMS and not self._notices:
            text = f"these versions cannot share their code, so the run is slow: {self._obstacle()}"
            self._notices[f"{text}. The results are right either way"] = None
        return self.failures() or list(self._notices)
