"""Trips as a job. Visit j of trip i is session `i * visits + j`.

Every visit is played, even if the trip is cut short, to show what a larger bankroll would do.
"""

from collections.abc import Callable

import numpy as np

from crapsim._base.money import MoneyOverflow
from crapsim._engine.jobs import SessionsJob, Words, expected_nets
from crapsim._engine.tallies import SessionTally
from crapsim._engine.trips_kernel import BUSTED, CUT_OFF, OVERFLOWS, TOO_LARGE
from crapsim._run.job import Columns, joined_columns
from crapsim._run.tally import Tally
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._strategy.trip import Trip
from crapsim._table.dice.streams import Purpose, stream_key


class TripsJob(SessionsJob):
    """The tally is that of sessions, with a trip in place of each. See `add_visits`."""

    kind = "trips"
    trial_bytes = 64

    def __init__(self, trip: Trip) -> None:
        super().__init__([trip.visit])
        self.settings, self._trip, visits = trip.settings(), trip, trip.visits
        self.least, self.piece = max(1, self.least // visits), self.piece // visits
        self.max_trials //= visits

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        processor, visits, cut_off, busted = self.processor, self._trip.visits, 0, 0
        tally, kept = SessionTally(processor, self._trip.visit), []
        most = min(stop - start, self.batch // visits)
        room, made = processor.empty(s.TOTALS * most), processor.empty(most)
        for first in range(start, stop, most):
            n = min(most, stop - first)
            sessions, trips = processor.room(n * visits), room[: s.TOTALS * n].reshape(s.TOTALS, n)
            where = seed, first * visits, sessions, check, self.planned * visits
            large = self.engines[0].play(*where, tally.account)
            rare = processor.add_trips(sessions, trips, made, self._trip.spare)
            if rare[OVERFLOWS]:
                raise MoneyOverflow
            if large or rare[TOO_LARGE]:
                trips, large = self._with_large(sessions, trips, made[:n], large)
            tally.add(trips, large)
            cut_off, busted = cut_off + int(rare[CUT_OFF]), busted + int(rare[BUSTED])
            if tally.account:
                self._take_off_unmade(tally.account, seed, first, made[:n], check)
            if keep:
                kept.append(self._columns(processor.fetch(trips), processor.fetch(made[:n]), large))
        return tally.result() | {"visits_cut_off": cut_off, "busted": busted}, joined_columns(kept)

    def _with_large(
        self, sessions: Words, trips: Words, made: Words, large: dict[int, int]
    ) -> tuple[Words, dict[int, int]]:
        """Add up the expected nets again, in Python's whole numbers."""
        fetch, visits = self.processor.fetch, self._trip.visits
        each = [large.get(at, x) for at, x in enumerate(fetch(sessions[s.EXPECTED]).tolist())]
        sums = [sum(each[i * visits : i * visits + k]) for i, k in enumerate(fetch(made).tolist())]
        large, totals = {i: x for i, x in enumerate(sums) if abs(x) > s.MAX_EXPECTED}, fetch(trips)
        totals[s.EXPECTED] = [0 if i in large else x for i, x in enumerate(sums)]
        return self.processor.send(totals), large

    def _take_off_unmade(
        self, account: Account, seed: int, first: int, made: Words, check: Callable[[], None]
    ) -> None:
        """Play again the visits that were not made, to take them out of the account."""
        from crapsim._engine.play import Batch

        visits, key = self._trip.visits, stream_key(seed, Purpose.SESSIONS)
        if len(unmade := np.flatnonzero(np.arange(visits) >= self.processor.fetch(made)[:, None])):
            batch, own = Batch(key, first * visits, unmade, check), Account()
            totals = np.empty((s.TOTALS, len(unmade)), np.int64)
            self.engines[0].play_some(batch, totals, self.planned * visits, own)
            account.post(own.postings, -1)

    def _columns(self, trips: Words, made: Words, large: dict[int, int]) -> Columns:
        return {
            "net": trips[s.NET] / 100,
            "visits": made.copy(),
            "ruined": made < self._trip.visits,
            "bankroll_needed": (trips[s.DRAWDOWN] + self._trip.buy_in) / 100,
            "rolls": trips[s.ROLLS].copy(),
            "wagered": trips[s.WAGERED] / 100,
            "expected_net": expected_nets(trips, large, self.setups[0].house.chip),
            "busted": trips[s.NET] < -self._trip.spare,
        }

    def headlines(self, tally: Tally) -> list[int]:
        return [tally["ahead"], tally["ruined"]]
