"""The units of work that a run hands to its workers: sessions of one strategy, or of several."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import one_of
from crapsim._engine.tallies import BATCH, PairTally, Processor, SessionTally
from crapsim._run import resume
from crapsim._run.job import Check, Columns, Job, Played, joined_columns
from crapsim._run.tally import Tally, Words
from crapsim._strategy.account import Account
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import EXPECTED, STATISTICS, TOTALS
from crapsim._table.expected import SCALE
from crapsim._table.limits import Stop

MAX_STRATEGIES = 1000
ALL_PAIRS_UP_TO = 100  # with more strategies, each is paired with the first only

COLUMNS = (*(each.name for each in STATISTICS), "expected_net")  # of a run's `trials`

_STOP_NAMES = np.array(["", *map(str, Stop)], object)
_PAIRED_SESSIONS = 2**19  # kept at once, over all strategies


def forced_engine() -> str:
    """Return the engine that the user has asked for in `CRAPSIM_ENGINE`, or "auto"."""
    name = os.environ.get("CRAPSIM_ENGINE") or "auto"
    one_of("CRAPSIM_ENGINE", name, ("auto", "compiled", "tables", "reference"))
    return name


def expected_nets(totals: Words, large: dict[int, int], chip: int) -> NDArray[np.float64]:
    """Return each session's expected net in dollars. `large` has those past `MAX_EXPECTED`."""
    nets: NDArray[np.float64] = totals[EXPECTED].astype(float)
    nets[list(large)] = list(map(float, large.values()))
    return nets * chip / (100 * SCALE)


def columns_of(totals: Words, large: dict[int, int], chip: int) -> Columns:
    """Turn sessions' raw totals into the named per-session arrays that users get, in dollars."""
    rows = zip(STATISTICS, totals, strict=False)
    columns = {each.name: row / 100 if each.is_money else row.copy() for each, row in rows}
    stops = _STOP_NAMES[columns["stop"]]
    return columns | {"stop": stops, "expected_net": expected_nets(totals, large, chip)}


class SessionsJob(Job):
    kind = "sessions"
    trial_bytes = 8 * TOTALS
    piece = 2**24
    rules_version = 1
    least_rolls = 20_000  # of a chunk
    least_seconds = 0.15

    def __init__(self, setups: list[Setup]) -> None:
        super().__init__(setups[0].settings())
        for setup in setups:
            setup.require_an_end()
        self.setups, self.batch, self.forced = setups, BATCH, forced_engine()
        # Tallying a chunk costs the same for any number of sessions, so chunks must be long.
        longest = max(setup.likely_rolls for setup in setups)
        self.least = max(8, min(4096, self.least_rolls // longest))
        self._start_engines()

    def _start_engines(self) -> None:
        from crapsim._engine.play import SessionEngine  # the compiler is slow to import

        self.processor = Processor()
        self.engines: list[SessionEngine] = [SessionEngine(x, self.forced) for x in self.setups]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"engines": [], "processor": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_engines()

    def _batches(self, start: int, stop: int) -> Iterator[tuple[int, Words]]:
        for first in range(start, stop, self.batch):
            yield first, self.processor.room(min(self.batch, stop - first))

    def play(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        tally, kept = SessionTally(self.processor, self.setups[0]), []
        if not keep:
            self.engines[0].add_to(tally, seed, start, stop, check, self.planned)
            return tally.result(), {}
        for first, totals in self._batches(start, stop):
            large = self.engines[0].play(seed, first, totals, check, self.planned, tally.account)
            tally.add(totals, large)
            kept.append(columns_of(self.processor.fetch(totals), large, self.setups[0].house.chip))
        return tally.result(), joined_columns(kept)

    def headlines(self, tally: Tally) -> list[int]:
        return [tally["ahead"]]

    def fingerprint(self) -> str | None:
        own = [engine.digest() for engine in self.engines if engine.setup.user_code()]
        return resume.fingerprint(own) if own else None

    def user_code(self) -> list[object]:
        return [function for setup in self.setups for function in setup.user_code()]

    def notices(self) -> list[str]:
        return [notice for engine in self.engines if (notice := engine.notice())]


def partners(strategies: int) -> int:
    """Return how many of the first strategies each later one is compared with: all, or just one."""
    return strategies - 1 if strategies <= ALL_PAIRS_UP_TO else 1


class CompareJob(SessionsJob):
    """Plays several strategies on the same dice, and tallies each of them and each pair.

    The tally's keys are like `0/net` for a strategy, and `0-1/net` for a pair.
    """

    kind = "compare"
    least_rolls = 50_000

    def __init__(self, labels: list[str], setups: list[Setup]) -> None:
        super().__init__(setups)
        count = len(setups)
        self.settings = {"labels": labels, "strategies": [setup.settings() for setup in setups]}
        self.trial_bytes *= count
        self.batch = min(BATCH, _PAIRED_SESSIONS // max(partners(count), 1))
        self.least_seconds = max(self.least_seconds, count * (0.01 + 0.0001 * partners(count)))

    def _start_engines(self) -> None:
        from crapsim._engine.family import SharedEngine, families_to_share

        super()._start_engines()
        families = partial(families_to_share, self.setups, self.forced)
        self.shared: SharedEngine | None = SharedEngine(self.engines.__getitem__, families)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"shared": None}

    def _play_one(
        self,
        index: int,
        seed: int,
        first: int,
        totals: Words,
        check: Check,
        account: Account | None,
    ) -> dict[int, int]:
        play = partial(self.shared.play, index) if self.shared else self.engines[index].play
        return play(seed, first, totals, check, self.planned, account)

    def notices(self) -> list[str]:
        return super().notices() + (self.shared.failures() if self.shared else [])

    def play(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        count, kept = len(self.setups), []
        tallies = [SessionTally(self.processor, setup) for setup in self.setups]
        pairs = PairTally(self.processor, count, partners(count), min(self.batch, stop - start))
        for first, totals in self._batches(start, stop):
            kept.append(columns := Columns())
            for index, (setup, tally) in enumerate(zip(self.setups, tallies, strict=True)):
                large = self._play_one(index, seed, first, totals, check, tally.account)
                tally.add(totals, large)
                pairs.add(index, totals, large)
                if keep:
                    own_columns = columns_of(self.processor.fetch(totals), large, setup.house.chip)
                    columns |= {f"{name}_{index}": x for name, x in own_columns.items()}
        own = {
            f"{i}/{name}": x for i, each in enumerate(tallies) for name, x in each.result().items()
        }
        return own | pairs.result(), joined_columns(kept)

    def headlines(self, tally: Tally) -> list[int]:
        return [tally[f"{index}/ahead"] for index in range(len(self.setups))]


class MeasureJob(CompareJob):
    """Plays a comparison's sessions again, and keeps a measure of each: a column for each strategy.

    `measure` takes the columns of some sessions, and calls the user's `function`, if there is one.
    """

    def __init__(
        self, played: CompareJob, measure: Callable[[Columns], NDArray[Any]], function: object
    ) -> None:
        vars(self).update(vars(played))  # with its engines, which need not compile again
        self._measure, self._function, self.trial_bytes = measure, function, 8 * len(self.setups)

    def play(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        kept = []
        for first, totals in self._batches(start, stop):
            kept.append(columns := Columns())
            for index, setup in enumerate(self.setups):
                large = self._play_one(index, seed, first, totals, check, None)
                own = columns_of(self.processor.fetch(totals), large, setup.house.chip)
                values = self._measure(own)
                # A function may give whole numbers for some sessions, and floats for others.
                columns[str(index)] = values if values.dtype == bool else values.astype(float)
        return {}, joined_columns(kept)

    def user_code(self) -> list[object]:
        return [*super().user_code(), *filter(callable, [self._function])]
