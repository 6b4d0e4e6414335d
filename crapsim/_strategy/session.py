"""A casino session, one roll at a time."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import HIGHEST, NAMES, PER_ROLL, PER_TURN, Position, Totals
from crapsim._table.bets import Layout
from crapsim._table.dice.model import next_point
from crapsim._table.dice.streams import Faces
from crapsim._table.leaving import in_contracts, left_up
from crapsim._table.limits import Stop
from crapsim._table.settle import Decision, settle
from crapsim._table.turn import Turn
from crapsim._table.view import LastRoll, MoneyGuard


class Line(NamedTuple):
    """One roll of a ledger, in cents."""

    roll: Faces
    point: int  # as it stood
    bets: Layout
    decisions: tuple[Decision, ...]
    cash: int  # after the roll; counted from 0 if the bankroll is unlimited
    net: int
    running_out: bool


Watcher = Callable[[list[Turn]], None]


class Session:
    def __init__(
        self,
        setup: Setup,
        write: Callable[[Line], None] | None = None,
        watch: Watcher | None = None,
    ) -> None:
        self.watch = watch
        self.house, self.limits, self.parts = setup.house, setup.limits, setup.strategy.parts
        self.write, self.expectation = write, setup.expectation
        self.totals = dict.fromkeys(NAMES, 0)
        self.cash = self.limits.cash
        self.point = self.seven_outs = self.peak = 0
        self.layouts: list[Layout] = [()] * len(self.parts)
        self.memories: list[Hashable] = [None] * len(self.parts)
        self.last = [LastRoll()] * len(self.parts)

    @property
    def _all_bets(self) -> Layout:
        return sum(self.layouts, ())

    def bet(self, dice_left: bool) -> Stop | None:
        """Let the strategy act, unless a stop rule holds.

        Ruin and leaving show only in what the strategy would do, so it is asked
        first, and its moves are kept only if play goes on.
        """
        limits, totals = self.limits, self.totals
        if (
            limits.goal
            and totals["net"] - in_contracts(limits, self._all_bets) >= limits.winning_net
        ):
            return Stop.GOAL
        cash, turns, memories = self.cash, [], []
        for part, layout, memory, last in zip(
            self.parts, self.layouts, self.memories, self.last, strict=True
        ):
            turn = Turn(
                self.house, limits, self.point, layout, last, MoneyGuard(cash, totals["net"])
            )
            turn.notes = set() if self.watch else None
            memories.append(part.act(turn, memory))
            turns.append(turn)
            cash -= turn.spent
        if self.watch:
            self.watch(turns)
        nothing_up = not any(self.layouts) and not any(turn.bets for turn in turns)
        broke = nothing_up and any(turn.skipped for turn in turns)
        if stop := limits.money_stop(totals["net"], broke, any(turn.leaving for turn in turns)):
            return stop
        if self.seven_outs == limits.shooters:
            return Stop.SHOOTERS
        if totals["rolls"] == limits.last_roll[0]:
            return limits.last_roll[1]
        if not dice_left:
            return None
        self.cash, self.memories = cash, memories
        before, self.layouts = self.layouts, [turn.layout for turn in turns]
        worth = self.expectation.of_contracts
        for old, new, turn in zip(before, self.layouts, turns, strict=True):
            if old != new:
                totals["expected"] += worth(self.point, new) - worth(self.point, old)
            for name, count in PER_TURN:
                totals[name] += count(turn)
        return None

    def roll(self, roll: Faces) -> None:
        totals, point, bets = self.totals, self.point, self.layouts
        settled = [settle(self.house, point, layout, roll) for layout in bets]
        self.layouts = [part.layout for part in settled]
        last = LastRoll.of(point, roll, ())
        self.last = [last._replace(decisions=x.decisions) if x.decisions else last for x in settled]
        self.cash += sum(part.to_rack for part in settled)
        self.seven_outs += self.last[0].new_shooter
        self.point = next_point(self.house.points, point, sum(roll))
        totals["rolls"] += 1
        totals["expected"] += sum([self.expectation.of_roll(point, layout) for layout in bets])
        for name, count in PER_ROLL:
            totals[name] += sum(map(count, settled))
        if abs(totals["net"]) > MAX_CENTS:
            raise MoneyOverflow
        self.peak = max(self.peak, totals["net"])
        if self.write:
            cash = self.cash - self.limits.cash + (self.limits.bankroll or 0)
            decisions = tuple(decision for part in settled for decision in part.decisions)
            self.write(
                Line(roll, point, sum(bets, ()), decisions, cash, totals["net"], totals["stop"] > 0)
            )

    def step(self, roll: Faces, dice_left: bool = True) -> None:
        """Settle a roll, if there is one, and then bet or stop."""
        if roll:
            self.roll(roll)
        if not self.totals["stop"] and (stop := self.bet(dice_left)):
            self._stop(stop)
        now = Position(self.totals["net"], self.peak, self.on_layout)
        for name, level in HIGHEST:
            self.totals[name] = max(self.totals[name], level(now))

    @property
    def on_layout(self) -> int:
        return self.limits.cash + self.totals["net"] - self.cash

    def _stop(self, stop: Stop) -> None:
        self.totals["stop"] = stop
        before = self._all_bets
        self.layouts = [left_up(self.limits, each, stop == Stop.GOAL) for each in self.layouts]
        after, worth = self._all_bets, self.expectation.of_contracts
        self.cash += self.house.value(before) - self.house.value(after)
        self.totals["expected"] += worth(self.point, after) - worth(self.point, before)

    @property
    def is_over(self) -> bool:
        return bool(self.totals["stop"]) and not any(self.layouts)

    def copy(self) -> "Session":
        """All but the totals are replaced as play goes on, and never changed."""
        twin = object.__new__(Session)
        vars(twin).update(vars(self), totals=self.totals.copy())
        return twin


def play_session(
    setup: Setup,
    dice: Iterator[Faces],
    write: Callable[[Line], None] | None = None,
    watch: Watcher | None = None,
) -> Totals:
    """Play until the session or the dice end, passing each roll's line to `write`.

    `watch` sees every part's turn, with notes on what it asked.
    """
    session = Session(setup, write, watch)
    roll: Faces | None = ()
    while roll is not None and not session.is_over:
        following = next(dice, None)
        session.step(roll, dice_left=following is not None)
        roll = following
    return session.totals
