"""A standing bet: one entry of a list, put up before every roll on which it may go up."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from crapsim._base.money import plain
from crapsim._strategy.progressions import PRESSES, Progression, Step
from crapsim._table.bets import COME, PROPS, Mode, Spot
from crapsim._table.endings import PUSHED, WON
from crapsim._table.house import House
from crapsim._table.settle import STAYS_UP
from crapsim._table.turn import Odds, Turn

# As what a progression last staked: its first bet is not up yet, so any decision is an older bet's.
_NOTHING_YET = -1


class _Series(NamedTuple):
    """What a standing bet's progression remembers between rolls: the next stake, and its state."""

    wanted: int
    state: Hashable
    staked: int = 0  # kept for come bets only, since any other decision says what was staked
    clipped: bool = False  # whether the table maximum cut the last stake


def _odds_word(odds: Odds) -> str:
    """Write odds as a list of bets does: "max", "3-4-5x", a multiple such as "2x", or dollars."""
    if odds.three_four_five:
        return "3-4-5x"
    if odds.times is None and odds.cents is None:
        return "max"
    return f"{float(odds.times):.10g}x" if odds.times else plain(odds.cents or 0)


@dataclass(frozen=True)
class Standing:
    """A bet that is put up again whenever it is down and may go up, such as "pass 10 odds 2x".

    The stake is in cents, and `limit` is the most come bets to have at once. `point_on` and
    `come_out` restrict when the bet goes up, and `except_point` takes it down while its number is
    the point.
    """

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
    def bets(self) -> tuple["Standing", ...]:
        """This bet alone, so that it can be treated like an entry with steps."""
        return (self,)

    def check(self, house: House) -> None:
        """Refuse a bet that could never go up at this table."""
        spot = self.spot
        house.check(spot, self.stake)
        if self.point_on and house.opens(spot) in ("come-out", "new-shooter"):
            raise ValueError(f"{spot} goes up only while the point is off; leave out 'point-on'")

    def ignores_point(self, house: House) -> bool:
        """Say whether the point never affects this bet, so that cached states can omit it."""
        always_alike = self.spot.kind in ("field", "hop", *PROPS)
        if self.spot.is_side:
            table = house.side_table(self.spot)
            any_time = table.opens in ("any", "after-seven")
            always_alike = any_time and not table.reads_point and not table.is_cut
        timed = self.point_on or self.come_out
        return always_alike and not timed and self.mode != Mode.OFF_ON_COME_OUT

    @property
    def needs_memory(self) -> bool:
        """Whether the bet's progression must remember more than the last roll's win."""
        progression = self.progression
        return bool(progression and (progression.name not in PRESSES or self.spot.kind in COME))

    def start(self, house: House, is_new: bool = False) -> _Series | None:
        """Return the state in which the bet's progression starts, or None if it has none.

        A bet that `is_new` replaces others, whose wins and losses do not move its progression.
        """
        if not self.progression:
            return None
        wanted, state = self.progression.start(house, self.stake)
        return _Series(wanted, state, _NOTHING_YET if is_new else 0)

    def act(self, turn: Turn, series: Any) -> Hashable:
        """Before a roll, put the bet up if it should be, and add odds. Return the next `series`.

        `series` is what the progression remembers. `player.keep` passes None, and then a
        progression can only press a bet that has just won.
        """
        spot = self.spot
        if self.except_point and turn.point == spot.number:
            turn.take_down(spot)
            return series and self.start(turn.house)  # so that it goes up again at its base
        if self.point_on and spot.kind in STAYS_UP and not turn.point and turn.bet_on(spot).stake:
            for _ in turn.decided(spot):
                turn.take_down(spot)  # leaving a winner up is a new bet, which needs a point
        if self.progression and series:
            series = self._progress(turn, self.progression, series)
        elif self.progression:
            self._press(turn, self.progression)
        elif self._is_due(turn):
            turn.stake(spot, self.stake, self.mode)
        if self.odds is not None:
            for flat in turn.matching(spot):
                if turn.can_take_odds(flat):
                    turn.take_odds(flat, self.odds)
        return series  # type: ignore[no-any-return]

    def _is_due(self, turn: Turn) -> bool:
        """Say whether the bet is down, and both its own conditions and the table let it go up."""
        if turn.bet_on(self.spot).stake or (self.come_out if turn.point else self.point_on):
            return False
        if self.limit and turn.count(self.spot) >= self.limit:
            return False
        return turn.why_not(self.spot) is None

    def _press(self, turn: Turn, progression: Progression) -> None:
        """Press the bet if it has just won, or else put it up if it is down and allowed."""
        spot, wanted, won = self.spot, self.stake, False
        for decision in turn.decided(spot):
            if decision.result == WON:
                step = Step(turn.house, decision, self.stake, decision.stake, False)
                (wanted, _), won = progression.advance(step, 0), True
        if (won and turn.bet_on(spot).stake) or self._is_due(turn):
            turn.stake(spot, wanted, self.mode, self.stake)

    def _progress(self, turn: Turn, progression: Progression, series: _Series) -> _Series:
        """Advance the progression by the last roll's decisions, and stake what it then asks for."""
        house, spot, is_come = turn.house, self.spot, self.spot.kind in COME
        (wanted, state, staked, clipped), decided = series, False
        # Come bets on the numbers are older than the one in the box, so they go first.
        for in_the_box in (False, True) if is_come else (True,):
            for decision in turn.decided(spot):
                counts = staked != _NOTHING_YET and decision.result != PUSHED
                if (decision.spot == spot) == in_the_box and counts:
                    last = staked if is_come else decision.stake
                    step = Step(house, decision, self.stake, last, clipped)
                    (wanted, state), decided = progression.advance(step, state), True
        if (decided and turn.bet_on(spot).stake) or self._is_due(turn):
            amount = max(wanted, house.least(spot))
            if turn.stake(spot, amount, self.mode, self.stake):
                staked = turn.bet_on(spot).stake if is_come else 0
                clipped = amount > house.maximum if house.maximum else False
        # Forget `clipped` when no decision will read it, so that there are fewer states.
        return _Series(wanted, state, staked, clipped and (is_come or turn.bet_on(spot).stake != 0))
