"""Sessions as a job: one strategy, or several on the same dice."""

from collections.abc import Callable
from dataclasses import fields
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._chain.dealer import Dealer
from crapsim._dice.streams import Purpose, stream_key
from crapsim._reference.session import SHORTFALLS, Totals
from crapsim._run.job import Columns, Job
from crapsim._run.tally import Histogram, Tally, exact_dot, exact_sum, moments
from crapsim._strategy.setup import Setup
from crapsim._table.limits import Stop
from crapsim._usercode import fingerprint

MAX_STRATEGIES = 100
FIELDS = tuple(field.name for field in fields(Totals) if field.name != "expected")
IN_CENTS = ("net", "wagered", "drawdown", "outlay")
EVENTS = ("ahead", "ruined", "reached_goal")

_STOP_NAMES = np.array(["", *map(str, Stop)], object)

Sessions = dict[str, NDArray[Any]]


def _tally(sessions: Sessions, chip: int) -> Tally:
    tally: Tally = {}
    for name in (*IN_CENTS, "rolls"):
        tally |= moments(name, sessions[name])
    for name in ("net", "drawdown", "outlay"):  # all are whole chips
        tally[f"{name}_histogram"] = Histogram.of(sessions[name] // chip)
    tally["rolls_histogram"] = Histogram.of(sessions["rolls"])
    for name in SHORTFALLS:
        tally[name] = exact_sum(sessions[name])
        tally[f"{name}_sessions"] = int(np.count_nonzero(sessions[name]))
    stops = np.bincount(sessions["stop"], minlength=len(_STOP_NAMES))
    tally |= {f"stop_{stop}": int(stops[stop]) for stop in Stop}
    return tally | {event: int(np.count_nonzero(sessions[event])) for event in EVENTS}


def _columns(sessions: Sessions) -> Columns:
    in_dollars = {name: sessions[name] / 100 for name in IN_CENTS}
    return (
        {name: sessions[name] for name in FIELDS}
        | in_dollars
        | {"stop": _STOP_NAMES[sessions["stop"]]}
    )


class SessionsJob(Job):
    kind = "sessions"
    least = 4
    trial_bytes = 8 * len(FIELDS)
    piece = 2**16

    def __init__(self, setups: list[Setup]) -> None:
        super().__init__(setups[0].settings())
        for setup in setups:
            setup.limits.require_an_end()
        self.setups = setups
        self._open_tables()

    def _open_tables(self) -> None:
        self._dealers = [Dealer(setup, share=len(self.setups)) for setup in self.setups]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_dealers": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open_tables()

    def _deal(self, seed: int, start: int, stop: int, check: Callable[[], None]) -> list[Sessions]:
        key, played = stream_key(seed, Purpose.SESSIONS), []
        for dealer in self._dealers:
            sessions = dict(zip(FIELDS, dealer.play(key, start, stop, check), strict=True))
            sessions["ahead"] = sessions["net"] > 0
            sessions["ruined"] = sessions["stop"] == int(Stop.RUIN)
            sessions["reached_goal"] = sessions["stop"] == int(Stop.GOAL)
            played.append(sessions)
        return played

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        (sessions,) = self._deal(seed, start, stop, check)
        return _tally(sessions, self.setups[0].house.chip), _columns(sessions) if keep else {}

    def headlines(self, tally: Tally) -> list[int]:
        return [tally["ahead"]]

    def user_code(self) -> list[object]:
        return [function for setup in self.setups for function in setup.user_code()]

    def fingerprint(self) -> str | None:
        return fingerprint(self.user_code()) if self.user_code() else None

    def notice(self) -> str | None:
        if not any(dealer.overflowed for dealer in self._dealers):
            return None
        return (
            "a strategy has more states than fit in memory, so it runs at about the speed of "
            "plain Python; the results are as right as ever"
        )


class CompareJob(SessionsJob):
    """Tallies are named `0/net` for a strategy and `0-1/net` for a pair."""

    kind = "compare"

    def __init__(self, labels: list[str], setups: list[Setup]) -> None:
        super().__init__(setups)
        self.settings = {"labels": labels, "strategies": [setup.settings() for setup in setups]}
        self.trial_bytes *= len(setups)
        self.piece = min(self.piece, 2**18 // len(setups))

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        played = self._deal(seed, start, stop, check)
        tally: Tally = {}
        columns: Columns = {}
        for index, (sessions, setup) in enumerate(zip(played, self.setups, strict=True)):
            tally |= {
                f"{index}/{name}": value
                for name, value in _tally(sessions, setup.house.chip).items()
            }
            if keep:
                columns |= {
                    f"{name}_{index}": values for name, values in _columns(sessions).items()
                }
        for (i, a), (j, b) in combinations(enumerate(played), 2):
            tally[f"{i}-{j}/net"] = exact_dot(a["net"], b["net"])
            for event in EVENTS:
                tally[f"{i}-{j}/{event}"] = int(np.count_nonzero(a[event] & b[event]))
        return tally, columns

    def headlines(self, tally: Tally) -> list[int]:
        return [tally[f"{index}/ahead"] for index in range(len(self.setups))]
