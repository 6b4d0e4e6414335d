"""One part's turn, as arithmetic. It mirrors `_table/turn.py`, and tests hold the two together.

Where the reference raises an error, the session is abandoned, and the reference raises it.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from crapsim._compiler.frontend.values import Case, Model
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.table import Bet, Decided, Table, most_chips
from crapsim._table.bets import AFTER_A_SEVEN, COME, DONT, LINE, SIDE, TAKES_ODDS, Mode, Spot
from crapsim._table.turn import Odds

_MULTIPLES_TRIED = 6  # more than this many are found by a division


class OddsWanted(NamedTuple):
    """Odds as a multiple or the limit, or else as a number of chips."""

    multiple: Odds
    chips: Node | None = None


class Turn(Model):
    def __init__(
        self,
        table: Table,
        name: str,
        bets: dict[Spot, Bet],
        decisions: list[Decided],
        found: dict[Spot, int],
    ) -> None:
        self.table, self.name, self.bets, self.decisions = table, name, dict(bets), decisions
        self.context, self.graph, self.house = table.context, table.graph, table.house
        self._found = found  # every spot that this part can put up, with a mode that it has

    def bet_on(self, spot: Spot) -> Bet:
        """Return a spot's bet, with what the current path says about it."""
        graph, context = self.graph, self.context
        zero = graph.node(0)
        bet = self.bets.get(spot) or Bet(zero, zero, zero, zero)
        if not context.can_hold(bet.up):
            return Bet(zero, zero, bet.mode, zero)
        stake = graph.given(bet.stake, context.guard)
        if not context.can_hold(~bet.up):
            stake = graph.assume(stake, stake.domain.without(0))
        return bet._replace(stake=stake, odds=graph.given(bet.odds, context.guard))

    def matching(self, spot: Spot) -> list[Spot]:
        return sorted(each for each in self.bets if spot.includes(each))

    def for_each_up(self, spots: list[Spot], action: Callable[[Spot], None]) -> None:
        for spot in spots:
            self.context.attempts([Case(self.bets[spot].up, spot)], action)

    def has_number(self, spot: Spot) -> Node:
        return self.table.point.ne(0) if spot.kind in LINE else self.graph.node(spot.number > 0)

    def may_go_up(self, spot: Spot) -> Node:
        table, kind = self.table, spot.kind
        if kind in LINE:
            return table.point.eq(0)
        if kind in COME and spot.number:
            return self.graph.false
        if kind in COME or kind == "put":
            return table.point.ne(0)
        if kind in AFTER_A_SEVEN:
            return table.seven | ~table.rolled
        return table.new_shooter if kind == "fire" else self.graph.true

    def _is_contract(self, spot: Spot) -> Node:
        if spot.kind in SIDE:
            return ~self.may_go_up(spot)
        return self.has_number(spot) & (spot.kind in TAKES_ODDS and spot.kind not in DONT)

    def _change(self, spot: Spot, condition: Node, **fields: Node | int) -> None:
        condition, bet = self.context.guard & condition, self.bets[spot]
        self.context.writes.append(self)
        self.bets[spot] = bet._replace(
            **{name: condition.choose(value, getattr(bet, name)) for name, value in fields.items()}
        )

    def _count(self, event: str, condition: Node) -> None:
        setattr(
            self.table,
            event,
            getattr(self.table, event) + (self.context.guard & condition).choose(1),
        )

    def _spend(self, condition: Node, chips: Node) -> None:
        self.table.outlay += (self.context.guard & condition).choose(chips)

    def _make_room(self, spot: Spot, mode: int) -> None:
        if spot not in self.bets:
            zero = self.graph.node(0)
            self.bets[spot] = Bet(zero, zero, self.graph.node(mode), zero)
            numbers = self.house.points if spot.kind in COME else ()
            self._found |= dict.fromkeys([spot, *(Spot(spot.kind, n) for n in numbers)], mode)
            self.table.variables.changed = True

    def stake(
        self, spot: Spot, wanted: Node, mode: int = Mode.DEFAULT, base: Node | None = None
    ) -> Node:
        """Set a bet's stake; return where it was not skipped for want of cash."""
        table, graph, context, house = self.table, self.graph, self.context, self.house
        old = self.bet_on(spot)
        wanted = graph.assume(wanted, Domain(1))
        stake = graph.apply(Op.MIN, wanted, house.maximum) if house.maximum else wanted
        context.abandon_if((stake > old.stake) & ~self.may_go_up(spot))
        context.abandon_if((stake < old.stake) & self._is_contract(spot))
        context.abandon_if(stake > most_chips(table.setup))
        if spot.kind in COME and spot.number:  # it gets there only by travelling
            if spot not in self.bets:
                return graph.true
            stake = graph.apply(Op.MIN, stake, old.stake)
        self._make_room(spot, mode)
        paid = table.price(spot, old.stake)
        skipped = short = ~table.covers(table.price(spot, stake) - paid)
        clipped = (wanted > stake) & (stake.ne(old.stake) | (base is not None))
        if base is not None and table.cash is not None:
            lowest = graph.apply(Op.MAX, graph.apply(Op.MIN, stake, base), old.stake)
            skipped = short & ~table.covers(table.price(spot, lowest) - paid)
            most = self._most_affordable(spot, table.cash - table.outlay + paid)
            stake = graph.assume(short.choose(most, stake), Domain(1, stake.domain.high))
            self._count("reduced", short & ~skipped)
        self._count("skipped", skipped)
        self._count("clipped", clipped & ~skipped)
        self._spend(~skipped, table.price(spot, stake) - paid)
        self._change(spot, ~skipped & ~old.up, mode=mode)
        self._change(spot, ~skipped, stake=stake)
        if (
            spot.kind in DONT
        ):  # a smaller flat bet may back less; other bets with odds are contracts
            lowered = ~skipped & old.odds.ne(0) & (stake < old.stake)
            context.when(lowered, lambda: self.take_odds(spot, OddsWanted(Odds(), old.odds)))
        return ~skipped

    def _most_affordable(self, spot: Spot, cash: Node) -> Node:
        cash = self.graph.apply(Op.MAX, cash, 0)
        if self.table.price(spot, cash) is cash:
            return cash
        # The commission is within a chip or so of a twentieth, so step down from just above.
        taxed = self.house.odds_pay("lay", spot.number) if spot.kind == "lay" else Fraction(1)
        share = 20 / (20 + taxed)
        stake = cash * share.numerator // share.denominator + 2
        for _ in range(4):
            stake -= (self.table.price(spot, stake) > cash).choose(1)
        return stake

    def take_down(self, spot: Spot) -> None:
        """Take down a bet that is up."""
        self.context.abandon_if(self._is_contract(spot))
        bet = self.bet_on(spot)
        self._spend(self.graph.true, -(self.table.price(spot, bet.stake) + bet.odds))
        self._change(spot, self.graph.true, stake=0, odds=0, marks=0)

    def switch(self, spot: Spot, mode: int) -> None:
        self._change(spot, self.graph.true, mode=mode)

    def take_odds(self, spot: Spot, odds: OddsWanted) -> None:
        """Set the odds behind a flat bet that is up and has a number."""
        table, graph, house, kind = self.table, self.graph, self.house, spot.kind
        flat, old, *_ = self.bet_on(spot)
        numbers = house.points if kind in LINE else (spot.number,)

        def sized(number: int, times: Fraction | int | None) -> Node:
            return graph.node(house.odds_stake(kind, number, flat, times))  # type: ignore[arg-type]

        def asked(number: int) -> Node:
            if odds.chips is None:
                return sized(number, odds.multiple.multiple(number))
            return odds.chips // house.odds_step(kind, number) * house.odds_step(kind, number)

        def allowed(number: int) -> Node:
            if odds.chips is None:
                times = [
                    house.odds_multiple(kind, number, t)
                    for t in (odds.multiple.multiple(number), None)
                ]
                return asked(number) if times[0] <= times[1] else sized(number, None)
            return graph.apply(Op.MIN, asked(number), sized(number, None))

        def affordable(number: int) -> Node:
            """Find the largest whole multiple that cash covers. It is below the full odds."""
            room = (table.cash or 0) - table.outlay + old
            once = house.odds_multiple(kind, number, 1)
            times = odds.multiple.multiple(number) if odds.chips is None else None
            most = min(house.odds_multiple(kind, number, t) for t in (times, None)) / once
            if most <= _MULTIPLES_TRIED:
                best = graph.node(0)
                for multiple in (sized(number, t) for t in range(1, -int(-most // 1))):
                    best = (multiple <= room).choose(multiple, best)
                return best
            step = house.odds_step(kind, number)
            ceiling = (graph.apply(Op.MAX, room, 0) // step + 1) * step * once.denominator - 1
            count = ceiling // (flat * once.numerator)
            return graph.not_negative(
                count * flat * once.numerator // (once.denominator * step) * step
            )

        wanted, full = (table.by_point(table.point, each, numbers) for each in (asked, allowed))
        self.context.abandon_if(full > most_chips(table.setup))
        short, stake = ~table.covers(full - old), full
        if table.cash is not None:
            best = table.by_point(table.point, affordable, numbers)
            stake = short.choose(graph.apply(Op.MAX, best, old), full)
        changed = stake.ne(old)
        self._count("skipped", short & stake.eq(0))
        self._count("reduced", short & changed)
        self._count("clipped", changed & (wanted > full))
        self._spend(graph.true, stake - old)
        self._change(spot, graph.true, odds=graph.not_negative(stake))
