"""The session loop, which settles a roll and then lets the strategy bet or stops.

This is the only copy. It is run as plain Python, recorded into lookup tables of states, and
compiled to machine code.
"""

from collections.abc import Callable, Hashable, Iterator
from itertools import chain
from typing import NamedTuple

from crapsim._base.money import MAX_CENTS, MoneyOverflow
from crapsim._strategy.account import Account, Bookkeeper
from crapsim._strategy.compose import Part
from crapsim._strategy.setup import Setup
from crapsim._strategy.statistics import HIGHEST, NAMES, PER_ROLL, PER_TURN, Position, Totals
from crapsim._table.bets import Layout
from crapsim._table.dice.model import next_point
from crapsim._table.dice.streams import Faces
from crapsim._table.endings import Throw, throw_of
from crapsim._table.limits import Stop, in_contracts, left_up, why_stop
from crapsim._table.settle import Decision, LastRoll, Settled, last_roll, settle
from crapsim._table.turn import Turn


class Line(NamedTuple):
    """One line of a ledger: a roll, the bets that were up for it, and what it did, in cents."""

    roll: Faces
    point: int  # before the roll
    bets: Layout
    decisions: tuple[Decision, ...]
    cash: int  # after the roll; counted from 0 if the bankroll is unlimited
    net: int
    running_out: bool  # whether the session had stopped, and was only rolling out its last bets


Watcher = Callable[[list[Turn]], None]


class Session:
    """One session in progress: the point, the totals so far, the bets up and what is remembered.

    `layouts`, `memories` and `last` have an entry for each listed bet or function of the strategy.
    `parts` picks some of those to play alone, and `watch` is shown what each did before every roll.
    """

    def __init__(
        self, setup: Setup, parts: tuple[Part, ...] = (), watch: Watcher | None = None
    ) -> None:
        self.house, self.limits = setup.house, setup.limits
        self.ends = setup.limits.ends(setup.house.chip)
        self.parts, self.expectation = parts or setup.strategy.parts, setup.expectation
        self.watch = watch
        self.books = Bookkeeper(self.house, self.expectation) if setup.by_bet else None
        self.caps: dict[str, int] | None = None  # how far a state table follows each counter
        self.totals: Totals = dict.fromkeys(NAMES, 0)
        self.point = self.seven_outs = self.rounds = self.peak = self.on_layout = 0
        self.layouts: list[Layout] = [()] * len(self.parts)
        self.memories: list[Hashable] = [part.start(self.house) for part in self.parts]
        self.last = [LastRoll()] * len(self.parts)

    def step(self, throw: Throw) -> None:
        """Settle one roll, then let the strategy bet or stop. Compilation starts here."""
        self.settle(throw)
        self.bet_or_stop(True)

    def settle(self, throw: Throw) -> list[Settled]:
        """Settle all the strategy's bets on a roll, add to the totals, and move the point."""
        point, totals, results = self.point, self.totals, []
        for index, layout in enumerate(self.layouts):
            results.append(settled := settle(self.house, point, layout, throw))
            self.layouts[index] = settled.layout
            self.last[index] = last_roll(point, throw, settled.decisions)
            totals["expected"] += self.expectation.of_roll(point, layout)
            if self.books is not None:
                self.books.roll(point, layout, settled.decisions)
            for name, count in PER_ROLL:
                totals[name] += count(settled)
        totals["rolls"] += 1 if throw.total else 0
        self.seven_outs += 1 if point and throw.total == 7 else 0
        self.point = next_point(self.house.points, point, throw.total)
        self.rounds += 1 if throw.total and not self.point else 0
        return results

    def bet_or_stop(self, dice_left: bool) -> None:
        """Let the strategy place its bets, unless the session must stop.

        Leaving, and wanting a bet that cash does not cover, show only in what the strategy would
        do. So it is asked first, and its bets are kept only if play goes on.
        """
        totals, net, contracts, up = self.totals, self.totals["net"], 0, self.value_of_bets()
        if not -MAX_CENTS <= net <= MAX_CENTS:
            raise MoneyOverflow
        # The goal and ruin depend on money alone, so they are tested before the strategy acts.
        for layout in self.layouts:
            contracts += in_contracts(self.limits, layout)
        stop = totals["stop"] or (Stop.GOAL if net - contracts >= self.ends.winning_net else 0)
        if self.limits.bankroll and net <= self.ends.ruined_net:  # in the run-out too
            stop = Stop.RUIN
        # The other stop rules depend on what the strategy wants to do.
        turns = self.ask(not stop, up - net, net)
        skipped, leaving = 0, False
        for turn in turns:
            skipped, leaving = skipped + turn.skipped, leaving or turn.leaving
        broke = skipped != 0 and not up and turns[-1].outlay == up - net
        counts = self.seven_outs, self.rounds, totals["rolls"]
        totals["stop"] = stop = stop or why_stop(self.ends, net, broke, leaving, counts)
        if stop:
            self.close(stop == Stop.GOAL)
            up = self.value_of_bets()
        elif dice_left:
            self.keep(turns)
            up = turns[-1].outlay + net
        # Update the statistics that keep a highest level, such as the drawdown.
        self.peak, self.on_layout = max(self.peak, net), up
        now = Position(net, self.peak, up)
        for name, level in HIGHEST:
            totals[name] = max(totals[name], level(now))

    def value_of_bets(self) -> int:
        """Return the cents that the whole strategy has on the layout."""
        cents = 0
        for layout in self.layouts:
            cents += self.house.value(layout)
        return cents

    def ask(self, playing: bool, outlay: int, net: int) -> list[Turn]:
        """Ask each listed bet or function of the strategy, in order, what it wants to bet.

        Each has the cash that the one before left. The bets do not change until `keep` is called.
        If not `playing`, none is asked.
        """
        turns: list[Turn] = []
        for index, part in enumerate(self.parts if playing else ()):
            layout, last = self.layouts[index], self.last[index]
            turn = Turn(self.house, self.limits, self.point, layout, last, outlay, net)
            turn.caps, turn.notes = self.caps, set() if self.watch else None
            self.memories[index] = part.act(turn, self.memories[index])
            turns.append(turn)
            outlay = turn.outlay
        if self.watch and playing:
            self.watch(turns)
        return turns

    def keep(self, turns: list[Turn]) -> None:
        """Put the bets that the strategy asked for on the layout, and count them in the totals."""
        for index, turn in enumerate(turns):
            before, after = turn.at_first, turn.layout
            self.totals["expected"] += self.expectation.of_change(self.point, before, after)
            self.layouts[index] = after
            if self.books is not None:
                self.books.change(self.point, before, after)
        for name, count in PER_TURN:
            total = 0  # compiled code then tests once whether play goes on, and not for each turn
            for turn in turns:
                total += count(turn)
            self.totals[name] += total

    def close(self, at_goal: bool) -> None:
        """Take the bets down as the session stops, except those that stay up until decided."""
        for index, before in enumerate(self.layouts):
            self.layouts[index] = after = left_up(self.limits, before, at_goal)
            self.totals["expected"] += self.expectation.of_closing(self.point, before, after)
            if self.books is not None:
                self.books.change(self.point, before, after)

    @property
    def is_over(self) -> bool:
        """Whether the session has stopped, and no bet is left for the dice to decide."""
        return self.totals["stop"] != 0 and not self.on_layout

    def copy(self) -> "Session":
        """Return a copy of the session that can play on without changing this one."""
        twin = object.__new__(Session)
        changing = ("totals", "layouts", "memories", "last")
        vars(twin).update(vars(self), **{name: vars(self)[name].copy() for name in changing})
        twin.books = self.books and self.books.copy()
        return twin


def play_session(
    setup: Setup,
    dice: Iterator[Faces],
    write: Callable[[Line], None] | None = None,
    watch: Watcher | None = None,
    account: Account | None = None,
) -> Totals:
    """Play one session in plain Python, until it or the dice end, and return its totals.

    `write` is given a record of each roll. `watch` sees what the strategy did and asked before each
    roll. If the setup is `by_bet`, the session's totals for each bet are added to `account`.
    """
    session = Session(setup, watch=watch)
    totals, roll = session.totals, next(dice, None)
    session.bet_or_stop(roll is not None)
    while roll is not None and not session.is_over:
        point, bets = session.point, sum(session.layouts, ())
        settled = session.settle(throw_of(roll))
        if write:
            decisions = tuple(chain.from_iterable(part.decisions for part in settled))
            cash = (setup.limits.bankroll or 0) + totals["net"] - session.value_of_bets()
            write(Line(roll, point, bets, decisions, cash, totals["net"], totals["stop"] > 0))
        roll = next(dice, None)
        session.bet_or_stop(roll is not None)
    if account and session.books:
        account.post(session.books.take())
    return totals
