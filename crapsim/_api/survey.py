"""Which bets each part of a strategy makes and asks about, seen in a few short sessions."""

import contextlib
from itertools import islice

from crapsim._engine.jobs import SessionsJob
from crapsim._strategy.function import Function
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.bets import COME, Spot
from crapsim._table.dice.streams import Purpose, Stream, stream_key
from crapsim._table.endings import WON
from crapsim._table.settle import STAYS_UP
from crapsim._table.turn import Turn

_ROLLS, _SESSIONS = 240, 12


def as_made(spot: Spot) -> Spot:
    """A come bet is made in the box, whatever its number."""
    return Spot(spot.kind) if spot.kind in COME else spot


class Survey:
    """The lists have an entry for each part."""

    def __init__(self, setup: Setup) -> None:
        self.setup, parts = setup, setup.strategy.parts
        self.made: list[set[Spot]] = [set() for _ in parts]
        self.asked: list[set[Spot]] = [set() for _ in parts]
        self.awaited: list[set[Spot]] = [set() for _ in parts]  # asked whether it won or lost
        self.lost_presses: set[tuple[int, Spot]] = set()

    def take(self, turns: list[Turn]) -> None:
        for index, turn in enumerate(turns):
            notes = turn.notes or set()
            made = {
                *(wager.spot for wager in turn.layout),
                *(spot for what, spot in notes if what == "bet"),
            }
            self.made[index] |= set(map(as_made, made))
            self.asked[index] |= {spot for what, spot in notes if what in ("asked", "awaited")}
            self.awaited[index] |= {as_made(spot) for what, spot in notes if what == "awaited"}
            for spot in (d.spot for d in turn.recall("decisions") if d.result == WON):
                if spot.kind not in STAYS_UP and {("stake", spot), ("bet nothing", spot)} <= notes:
                    self.lost_presses.add((index, spot))

    @property
    def side_pays(self) -> float:
        """See `Job`. A bet too rare to be seen here adds more spread than rounding could."""
        listed = (part.spot for part in self.setup.strategy.parts if isinstance(part, Standing))
        side_bets = (spot for spot in set(listed).union(*self.made) if spot.is_side)
        return max(map(self.setup.expectation.sum_of_pays, side_bets), default=0.0)


def surveyed(setup: Setup) -> Survey:
    """Play on the reference, unless the strategy can hold no surprise."""
    survey, parts, rolls = Survey(setup), setup.strategy.parts, _ROLLS
    if not setup.user_code() and not (parts[1:] and any(isinstance(x, Function) for x in parts)):
        return survey
    monitor = StateMonitor(parts)

    def watch(turns: list[Turn]) -> None:
        survey.take(turns)
        monitor.check_all(thoroughly=False)

    with contextlib.suppress(ValueError):  # the run itself reports an error
        for session in range(_SESSIONS):
            dice = setup.rolls(Stream(stream_key(0, Purpose.SESSIONS), session))
            rolls -= play_session(setup, islice(dice, max(rolls, 0)), watch=watch)["rolls"]
    monitor.check_all()
    return survey


def surveys_for(job: SessionsJob) -> list[Survey]:
    """Survey each strategy, and tell the job of the side bets that were seen."""
    surveys = list(map(surveyed, job.setups))
    job.side_pays = tuple(survey.side_pays for survey in surveys)
    return surveys
