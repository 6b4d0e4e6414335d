"""Stand-ins for the few functions of crapsim's rules that are not compiled as they are written.

None of them changes a rule of the game. They give each bet fixed variables, count in chips, or tell
the compiler a range of values that it could not work out.
"""

from collections.abc import Callable, Hashable
from functools import partial

from crapsim._compiler.frontend.merge import plain
from crapsim._compiler.frontend.trusted import Object, TrustingInterpreter
from crapsim._compiler.frontend.values import Case, Dict, Value, View, expect
from crapsim._compiler.ir.domain import ANY, NOT_NEGATIVE, Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.lists import ListReader
from crapsim._compiler.rack import ChipRack, Chips
from crapsim._compiler.variables import Slot, Variables, as_layout
from crapsim._strategy import counters
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._strategy.talk.grammar import read_list
from crapsim._strategy.talk.suffixes import read_odds
from crapsim._table.bets import COME, Spot, Wager, layout_of
from crapsim._table.dice.model import next_point
from crapsim._table.pays import odds_pay
from crapsim._table.settle import listed
from crapsim._table.side_table import SideTable
from crapsim._table.turn import Rack, Turn, odds_size


class Replacements:
    """The functions that the compiler uses in place of a few of crapsim's own rule functions."""

    def __init__(
        self,
        context: TrustingInterpreter,
        setup: Setup,
        variables: Variables,
        cash: Chips,
        most: int | None,
    ) -> None:
        self.context, self._graph = context, context.graph
        self._setup, self.variables = setup, variables
        self._rack = partial(ChipRack, context, setup, cash, most=most)
        self.lists = ListReader(context, setup)
        self.part = ""  # the name of the part whose turn it is
        self.found: dict[Spot, int] = {}  # that part's new bets, each with its first mode
        self._counts: dict[str, Node] = {}

    def table(self) -> dict[Hashable, Callable[..., Value]]:
        """Map each replaced function to its stand-in, whose first argument is the original."""
        context = self.context
        return {
            layout_of: self._layout_of,
            listed: lambda _, decisions: View(decisions, "values"),
            Turn.recall: lambda _, turn, what: context.attribute(turn["_last"], what),
            Turn.note: lambda *_: None,
            Turn.decided: self._decided,
            Turn.room_for: self._room_for,
            counters.read: self._counter,
            Session.ask: self._ask,
            Rack: lambda _, limits, outlay, net: self._rack(net),
            read_list: self.lists.entries,
            read_odds: self.lists.odds,
            odds_pay: context.tabulated,
            odds_size: context.tabulated,
            SideTable.beyond: lambda *_: context.abandon(),
            next_point: self._next_point,
            Turn.bet_on: self._bet_on,
            Turn.stake: self._stake,
            Turn.most_affordable: self._most_affordable,
        }

    def _layout_of(self, _: object, bets: Dict) -> Value:
        """Stand in for `layout_of`: return the player's bets in order, even those with no stake.

        Compiled code has fixed variables for every possible bet, so none may be dropped.
        """
        return as_layout(self._graph, (bets.entries[spot] for spot in sorted(bets.entries)))  # type: ignore[type-var]

    def _decided(self, _: object, turn: Object, spot: Spot | None) -> Value:
        """Stand in for `Turn.decided`: return the last roll's results for one bet, or for all."""
        decisions = expect(View, self.context.attribute(turn["_last"], "decisions"))
        every = expect(Dict, decisions.owner)
        order = [x for x in every.order if spot is None or spot.includes(expect(Spot, x.value))]
        return View(Dict(every.born, dict, every.entries, order), "values")

    def _room_for(self, _: object, turn: Object, spot: Spot, mode: int) -> Value:
        """Stand in for `Turn.room_for`: return the player's bet on `spot`, or add it with no stake.

        A new bet is added on every branch of the strategy, and is recorded so that it gets
        variables when the strategy is compiled again.
        """
        bets = expect(Dict, turn["_bets"])
        if spot not in bets.entries:
            bets.entries[spot] = Wager(spot, 0, mode=mode)
            bets.order.append(Case(self._graph.true, spot))
            numbers = self._setup.house.points if spot.kind in COME else ()
            self.found |= dict.fromkeys([spot, *(Spot(spot.kind, x) for x in numbers)], mode)
        return bets.entries[spot]

    def _counter(self, _: object, turn: Object, counts: object, name: str) -> Value:
        """Stand in for `counters.read`: return a count such as the player's rolls or hits.

        A counter gets a variable only if it is read. That variable advances on every roll,
        whichever branch reads it.
        """
        context, variables, first = self.context, self.variables, counters.FIRST.get(name, 0)
        own = f"{self.part} {name}" if name.startswith("hits") else f"count of {name}"
        domain = ANY if name == counters.HAND_START else NOT_NEGATIVE
        if own not in self._counts:
            before = variables.declare(own, domain.join(Domain.of([first])), first < 0, first)
            guard, context.guard = context.guard, self._graph.true
            now = context.node(context.follow(counters.advanced, turn, name, before))
            context.guard, self._counts[own] = guard, self._graph.assume(now, domain)
            variables.write(own, now)
        return plain(self._counts[own])

    def _ask(self, ask: Value, session: Object, playing: Value, *money: Value) -> Value:
        """Stand in for `Session.ask`, which has the strategy bet, but call it even after a stop.

        That is cheaper than testing whether the session has stopped. Bets made then are discarded,
        and so are their errors.
        """
        context = self.context
        before, context.abandoned = context.abandoned, self._graph.false
        turns = context.follow(ask, session, True, *money)
        context.abandoned = before | context.abandoned & context.node(playing)
        return turns

    def _next_point(self, function: Value, points: tuple[int, ...], *args: Value) -> Value:
        """Compile `next_point`, and tell the compiler that the result is 0 or one of the points."""
        point = self.context.follow(function, points, *args)
        return self._graph.assume(self.context.node(point), Domain.of([0, *points]))

    def _bet_on(self, bet_on: Value, turn: Object, spot: Spot) -> Value:
        """Compile the lookup of a bet, with its stake simplified by the enclosing `if`s."""
        context, graph, zero = self.context, self._graph, self._graph.node(0)
        slot = Slot.of(graph, context.follow(bet_on, turn, spot))
        if not context.can_hold(up := slot.stake.ne(0)):
            return slot._replace(stake=zero, odds=zero).as_wager(graph)
        stake = graph.given(slot.stake, context.guard)
        if not context.can_hold(~up):
            stake = graph.assume(stake, stake.domain.without(0))
        return slot._replace(stake=stake).as_wager(graph)

    def _stake(self, stake: Value, turn: Object, spot: Spot, wanted: Value, *rest: Value) -> Value:
        """Compile the setting of a bet's stake, and declare that `wanted` is at least 1."""
        wanted = plain(self._graph.assume(self.context.node(wanted), Domain(1)))
        return self.context.follow(stake, turn, spot, wanted, *rest)

    def _most_affordable(
        self, most: Value, turn: Object, spot: Spot, wanted: Value, paid: Value
    ) -> Value:
        """Compile the search for the largest affordable stake, and bound it from 1 to `wanted`."""
        stake = self.context.node(self.context.follow(most, turn, spot, wanted, paid))
        return plain(self._graph.assume(stake, Domain(1, self.context.node(wanted).domain.high)))
