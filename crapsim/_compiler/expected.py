"""Compiles the sums for a session's expected net, which is its net with the luck taken out.

The expected net is a sum of amounts times *weights*, which are chances scaled to whole numbers
(`_table/expected.py`). The weights are too large for a machine word. So compiled code adds up, for
each weight, the amount that it multiplies, and the products are taken when the session is over. For
an account by bet, each bet's amounts are kept apart, and its other columns are added up too.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from crapsim._compiler.frontend.trusted import TrustingInterpreter
from crapsim._compiler.frontend.values import Model, Native, Value
from crapsim._compiler.ir.domain import ANY
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.variables import Slot, Variables, slots_of
from crapsim._strategy.account import EXPECTED, IN_CENTS, AccountCell, cell_of, post_roll
from crapsim._strategy.setup import Setup
from crapsim._table.bets import COME, LINE, TAKES_ODDS, Spot
from crapsim._table.endings import Ending
from crapsim._table.expected import SCALE
from crapsim._table.settle import net_of, odds_net, odds_number, works

POINT = "point"  # the name of the variable that holds the point

_POINTS = 13  # the length of a table that is indexed by the point
_ALL_BETS = AccountCell("", EXPECTED)


class Term(NamedTuple):
    """One product in a session's expected net or per-bet results: a variable times a whole number.

    `amount` names the compiled program's variable. If `picker` names another, its value is the
    index into `weights`, and otherwise there is one weight. `cell` says which bet and statistic the
    product adds to.
    """

    amount: str
    weights: tuple[int, ...]
    picker: str | None
    cell: AccountCell


class ExpectedAmounts(Model):
    """Compiles the sums behind a session's expected net and its per-bet results.

    It replaces the session's `Expectation` and `Bookkeeper` during compiling. Calls of its methods
    are only recorded, and `terms` carries them out, because the strategy is compiled several times
    and only the last time needs them.
    """

    def __init__(self, context: TrustingInterpreter, setup: Setup, variables: Variables) -> None:
        self._context, self._graph, self._variables = context, context.graph, variables
        self._house, self._limits = setup.house.in_chips(), setup.limits
        self._expectation, self._points = setup.expectation, (0, *setup.house.points)
        self._by_bet, self._chip = setup.by_bet, setup.house.chip
        # The amount that this step adds, by cell of the account and by weight.
        self._amounts = defaultdict[tuple[AccountCell, int], Node](lambda: self._graph.node(0))
        self._unplayed: list[Term] = []
        self._asked: list[tuple[Node, Callable[[], None]]] = []  # the calls, each with its guard

    def attribute(self, name: str) -> Value:
        def note(*args: Value) -> int:
            self._asked.append((self._context.guard, partial(getattr(self, name), *args)))
            return 0

        return Native(note)

    def terms(self) -> tuple[Term, ...]:
        """Compile the recorded calls, and list the (variable times weight) products to add up.

        These products make up a session's expected net and its per-bet results.
        """
        for guard, answer in self._asked:
            self._context.when(guard, answer)
        terms = self._unplayed.copy()
        for i, ((cell, weight), amount) in enumerate(self._amounts.items()):
            if amount is not self._graph.node(0):
                total = self._variables.declare(name := f"expected {i}", ANY, is_total=True)
                self._variables.write(name, total + amount)
                terms.append(Term(name, (weight,), None, cell))
        return tuple(terms)

    def _cell(self, spot: Spot, odds: bool = False) -> AccountCell:
        return cell_of(spot, EXPECTED, odds) if self._by_bet else _ALL_BETS

    def roll(self, point: Node, layout: Value, decisions: Value) -> None:
        """Add one roll's money wagered, wins, losses and stakes to each bet's running totals."""

        def add(cell: AccountCell, amount: Value) -> None:
            weight = self._chip if cell.column in IN_CENTS else 1
            self._amounts[cell, weight] += self._context.guard.choose(self._context.node(amount))

        self._context.follow(post_roll, Native(add), self._house, layout, decisions)

    def change(self, *_: Value) -> None:
        """Do nothing when stakes change: `of_change` and `of_closing` update the per-bet totals."""

    def _add(
        self, cell: AccountCell, point: Node, weights: dict[int, int], amount: Operand
    ) -> None:
        """Add `amount * weights[point]` to an expected net, by keeping one sum for each weight."""
        for weight in filter(None, dict.fromkeys(weights.values())):
            at = [number for number in weights if weights[number] == weight]
            mask = self._graph.is_in(point, at) if len(at) < len(weights) else self._graph.true
            self._amounts[cell, weight] += mask.choose(amount)

    def _net(self, spot: Spot, stake: Node, ending: Ending) -> Node:
        return self._context.node(self._context.follow(net_of, self._house, spot, stake, ending))

    def of_roll(self, point: Node, layout: Value) -> None:
        """Add the next roll's expected result for odds, and for bets such as field and place.

        Line, come, put and side bets are left out: their expected result counts when they are made.
        """
        for slot in slots_of(self._graph, layout):
            spot, has_odds = slot.spot, slot.odds is not self._graph.node(0)
            if spot.is_side or (spot.kind in TAKES_ODDS and not has_odds):
                continue
            working = self._context.follow(works, self._house, point, spot.kind, slot.mode)
            if has_odds:
                self._of_odds(point, slot, self._context.node(working))
                continue
            weights = {each: self._expectation.next_roll(spot, each) for each in self._points}
            for ending in weights[0]:
                net = self._context.node(working).choose(self._net(spot, slot.stake, ending))
                by_point = {each: weights[each][ending] for each in weights}
                self._add(self._cell(spot), point, by_point, net)

    def _of_odds(self, point: Node, slot: Slot, working: Node) -> None:
        """Add the next roll's expected result for the odds on one bet."""
        house, spot = self._house, slot.spot
        weights = defaultdict[Node, dict[int, int]](lambda: dict.fromkeys(self._points, 0))
        for each in house.points if spot.kind in LINE else self._points:
            bet = house, spot.kind, odds_number(spot, each)
            chances = [(x.result, w) for x, w in self._expectation.next_roll(spot, each).items()]
            # Fair dice and odds that pay in full leave nothing to count.
            values = slot.odds.domain.values or ()
            means = (sum(w * odds_net(*bet, x, result) for result, w in chances) for x in values)
            if not values or any(means):
                for result, weight in chances:
                    weights[odds_net(*bet, slot.odds, result)][each] += weight  # type: ignore[arg-type, index]
        for amount, by_point in weights.items():
            self._add(self._cell(spot, odds=True), point, by_point, working.choose(amount))

    def _worth(self, spot: Spot, point: int) -> int:
        """Return the expected net of one chip on a line, come or put bet, times `SCALE`."""
        return sum(w * x.result for x, w in self._expectation.to_the_end(spot, point).items())

    def of_change(self, point: Node, before: Value, after: Value) -> None:
        """Add the expected result of stakes put on, or taken off, line, come, put and side bets."""
        where, house = self._context.guard, self._house
        for old, new in zip(*(slots_of(self._graph, x) for x in (before, after)), strict=True):
            spot = old.spot
            if not spot.is_played_out or old.stake is new.stake:
                continue
            # A pass bet changes only with the point off, and a come or put bet only with it on.
            if not spot.is_side:
                points = {"pass": (0,), "come": house.points, "put": house.points}
                worths = {x: self._worth(spot, x) for x in points.get(spot.kind, self._points)}
                self._add(self._cell(spot), point, worths, where.choose(new.stake - old.stake))
                continue
            # A side bet can change only before its first roll.
            at = self._points if house.side_table(spot).opens == "any" else (0,)
            weights = {each: self._expectation.to_the_end(spot, each) for each in at}
            for ending in weights[0]:
                change = self._net(spot, new.stake, ending) - self._net(spot, old.stake, ending)
                by_point = {x: weights[x][ending] for x in at}
                self._add(self._cell(spot), point, by_point, where.choose(change))

    def of_closing(self, point: Node, before: Value, after: Value) -> None:
        """Take back the expected results of the bets left unplayed when a session stops."""
        if self._limits.run_out:
            self.of_change(point, before, after)
            return
        # The session is over now, so what it leaves unplayed is weighed only then.
        for slot in slots_of(self._graph, before):
            if slot.spot.is_side:
                self._leave_side_bet(point, slot)
            elif slot.spot.is_played_out and (slot.spot.number or slot.spot.kind not in COME):
                worths = (x in self._points and self._worth(slot.spot, x) for x in range(_POINTS))
                self._leave(slot.spot, slot.stake, tuple(-worth for worth in worths), POINT)

    def _leave_side_bet(self, point: Node, slot: Slot) -> None:
        """Take an unfinished side bet out of the expected net, given its progress and the point."""
        table = self._house.side_table(slot.spot)
        chances = self._expectation.side_chances(slot.spot)
        picker = self._output(f"state {len(self._unplayed)}", slot.marks * _POINTS + point)
        for i, ending in enumerate(table.endings):
            weights = np.zeros((table.size, _POINTS), np.int64)
            weights[:, self._points] = -np.rint(chances[:, :, i] * SCALE)
            net = self._net(slot.spot, slot.stake, ending)
            self._leave(slot.spot, net, tuple(weights.ravel().tolist()), picker)

    def _leave(self, spot: Spot, amount: Node, weights: tuple[int, ...], picker: str) -> None:
        """Correct the expected net for a bet that is still undecided when the session ends.

        The correction is `amount * weights[i]`, where `i` is the value of the variable `picker`.
        """
        name = self._output(f"left {len(self._unplayed)}", amount)
        self._unplayed.append(Term(name, weights, picker, self._cell(spot)))

    def _output(self, name: str, value: Node) -> str:
        self._variables.declare(name, ANY)
        self._variables.write(name, value)
        return name
