"""A standing bet: one entry of a list, put up before every roll on which it may go up."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from crapsim._base.money import plain
from crapsim._strategy.progressions import PRESSES, Progression, Step
from crapsim._table.bets import AFTER_A_SEVEN, COME, PROPS, Mode, Spot
from crapsim._table.settle import PUSHED, STAYS_UP, WON
from crapsim._table.turn import Odds, Turn


class _Series(NamedTuple):
    """Where an entry's progression stands."""

    wanted: int
    state: Hashable
    staked: int = 0
    clipped: bool = False


def _odds_word(odds: Odds) -> str:
    if odds.three_four_five:
        return "3-4-5x"
    if odds.times is odds.cents:
        return "max"
    return f"{float(odds.times):.10g}x" if odds.times else plain(odds.cents or 0)


@dataclass(frozen=True)
class Standing:
    spot: Spot
    stake: int
    odds: Odds | None = None
    limit: int | None = None
    mode: Mode = Mode.DEFAULT
    point_on: bool = False
    progression: Progression | None = None
    except_point: bool = False
    come_out: bool = False

    def __str__(self) -> str:
        words = [str(self.spot), plain(self.stake)]
        if self.odds is not None:
            words += ["odds", _odds_word(self.odds)]
        if self.limit:
            words += ["limit", str(self.limit)]
        if self.mode:
            words.append("working" if self.mode == Mode.WORKING else "off")
        words += ["point-on"] * self.point_on + ["come-out"] * self.come_out
        words += ["except-point"] * self.except_point
        if self.progression:
            words.append(self.progression.name)
        return " ".join(words)

    @property
    def ignores_point(self) -> bool:
        always_alike = self.spot.kind in ("field", "hop", *PROPS, *AFTER_A_SEVEN)
        timed = self.point_on or self.come_out
        return always_alike and not timed and self.mode != Mode.OFF_ON_COME_OUT

    @property
    def needs_memory(self) -> bool:
        progression = self.progression
        return bool(progression and (progression.name not in PRESSES or self.spot.kind in COME))

    def act(self, turn: Turn, memory: Any, remembers: bool = True) -> Hashable:
        if self.except_point and turn.point == self.spot.number:
            if self.spot in turn.bets:
                turn.take_down(self.spot)
            return None  # so that it goes up again at its base
        waiting = self.point_on and not turn.point and self.spot.kind in STAYS_UP
        if waiting and self.spot in turn.bets and self._was_decided(turn):
            turn.take_down(self.spot)  # leaving a winner up is a new bet, which needs a point
        if self.progression and not remembers:
            self._press(turn, self.progression)
        elif self.progression:
            memory = self._progress(turn, self.progression, memory)
        elif self._is_due(turn):
            turn.stake(self.spot, self.stake, self.mode)
        if self.odds is not None:
            for wager in turn.matching(self.spot):
                if turn.number_of(wager.spot):
                    turn.take_odds(wager.spot, self.odds)
        return memory  # type: ignore[no-any-return]

    def _was_decided(self, turn: Turn) -> bool:
        return any(decision.spot == self.spot for decision in turn.recall("decisions"))

    def _is_due(self, turn: Turn) -> bool:
        if self.spot in turn.bets or (self.come_out if turn.point else self.point_on):
            return False
        if self.limit and len(turn.matching(self.spot)) >= self.limit:
            return False
        return turn.why_not(self.spot) is None

    def _press(self, turn: Turn, progression: Progression) -> None:
        house, spot, wanted = turn.house, self.spot, self.stake
        wins = [d for d in turn.recall("decisions") if d.spot == spot and d.result == WON]
        for win in wins:
            wanted, _ = progression.advance(Step(house, win, self.stake, win.stake, False), 0)
        if (wins and spot in turn.bets) or self._is_due(turn):
            turn.stake(spot, wanted, self.mode, base=self.stake)

    def _progress(self, turn: Turn, progression: Progression, series: _Series | None) -> _Series:
        house, spot = turn.house, self.spot
        series = series or _Series(*progression.start(house, self.stake))
        decided = [decision for decision in turn.recall("decisions") if decision.result != PUSHED]
        # Come bets on the numbers are older than the one in the box, so they go first.
        for decision in sorted(decided, key=lambda decision: not decision.spot.number):
            step = Step(house, decision, self.stake, series.staked, series.clipped)
            wanted, state = progression.advance(step, series.state)
            series = _Series(wanted, state, series.staked, series.clipped)
        stayed_up = bool(decided) and spot in turn.bets
        if stayed_up or self._is_due(turn):
            wanted = max(series.wanted, house.least(spot.kind))
            if turn.stake(spot, wanted, self.mode, base=self.stake):
                clipped = wanted > (house.maximum or wanted)
                series = _Series(series.wanted, series.state, turn.bets[spot].stake, clipped)
        if spot.kind not in COME and spot not in turn.bets:
            return _Series(series.wanted, series.state)  # forget what no decision will need
        return series
