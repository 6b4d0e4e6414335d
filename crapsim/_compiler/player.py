"""The `Player` that a function is handed while it is compiled."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from crapsim._base.money import to_dollars
from crapsim._compiler.frontend.constants import each_constant
from crapsim._compiler.frontend.dicts import put
from crapsim._compiler.frontend.merge import merge, plain
from crapsim._compiler.frontend.seq import make_tuple
from crapsim._compiler.frontend.values import (
    MISSING,
    Case,
    Dict,
    Model,
    Native,
    NotCompilable,
    Text,
    Value,
)
from crapsim._compiler.ir.domain import ANY, NOT_NEGATIVE, Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.money import chips_of, dollars, money
from crapsim._compiler.standing import odds_wanted, place_odds, play_standing
from crapsim._compiler.turn import OddsWanted, Turn
from crapsim._strategy.betlist import read_list, read_odds
from crapsim._strategy.player import MODES, Player
from crapsim._strategy.standing import Standing
from crapsim._table.bets import LINE, SIDE, TAKES_ODDS, Spot, spot_named, unit_of
from crapsim._table.turn import Odds

Result = TypeVar("Result")

# Dollars that stand in for calculated amounts while a list of bets is read. Each is a multiple
# of every group's total, and no share of one equals a share of another.
_PRIMES = (1009, 1013, 1019, 1021, 1031, 1033, 1039, 1049, 1051, 1061, 1063, 1069)


def _placeholders(text: Text) -> list[int]:
    """Leave out those that an amount in the text could be taken for a share of."""
    words = " ".join(piece for piece in text.pieces if isinstance(piece, str))
    written = [int(x[:30]) for x in re.findall("[0-9]+", f"{words} {words.replace(',', '')}")]
    return [1760 * prime for prime in _PRIMES if all(x % prime or not x for x in written)]


class CompiledPlayer(Model):
    cls = Player

    def __init__(self, turn: Turn, memory: Value) -> None:
        self._turn, self._table, self._context = turn, turn.table, turn.context
        self._graph, self._limits = turn.graph, turn.table.setup.limits
        self.memory = memory

    def attribute(self, name: str) -> Value:
        if name.startswith("_"):
            raise NotCompilable(f"it reads player.{name}", "use the player's public names")
        if not hasattr(Player, name):
            return MISSING
        found = getattr(self, name)
        self._context.reads += [found] * (name == "memory")
        return Native(found) if callable(getattr(Player, name)) else self._context.given(found)

    def set_attribute(self, name: str, value: Value) -> None:
        if name != "memory":
            self._context.abandon()
        self._context.writes.append(self)
        self.memory = merge(self._context.guard, value, self.memory)

    def _or_abandon(self, function: Callable[..., Result], *args: object) -> Result:
        try:
            return function(*args)
        except (TypeError, ValueError):
            self._context.abandon()

    def _each_spot(self, name: Value, action: Callable[[Spot], Value]) -> Value:
        def one(text: object) -> Value:
            result = action(self._or_abandon(spot_named, text))
            return plain(result) if isinstance(result, Node) else result

        return each_constant(self._context, name, one)

    def _unless_zero(self, number: Node) -> Value:
        return merge(number.ne(0), self._graph.assume(number, number.domain.without(0)), None)

    @property
    def point(self) -> Value:
        return self._unless_zero(self._table.point)

    @property
    def roll(self) -> Value:
        return self._unless_zero(self._table.total)

    @property
    def dice(self) -> Value:
        table, faces = self._table, Domain.between(1, 6)
        pair = (
            self._graph.assume(x, faces) for x in (table.low_face, table.total - table.low_face)
        )
        return merge(table.rolled, make_tuple(self._context, pair), None)

    @property
    def new_shooter(self) -> Value:
        return self._table.new_shooter

    @property
    def rolls(self) -> Value:
        return self._table.rolls

    @property
    def shooters(self) -> Value:
        return self._table.seven_outs

    def _of_this_hand(self, name: str, first: Node | int, step: Node | int) -> Node:
        variables = self._table.variables
        before = variables.declare(name, ANY if isinstance(first, Node) else NOT_NEGATIVE)
        now = self._table.new_shooter.choose(first, before + step)
        variables.write(name, now)
        return now

    @property
    def hand_rolls(self) -> Value:
        return self._of_this_hand("hand_rolls", 0, 1)

    @property
    def hand_net(self) -> Value:
        net = self._table.net
        return money(self._table, net - self._of_this_hand("hand_start", net, 0))

    def hits(self, name: Value) -> Value:
        def one(spot: Spot) -> Node:
            wins = sum(d.won.choose(1) for d in self._turn.decisions if spot.includes(d.spot))
            return self._of_this_hand(f"{self._turn.name} hits {spot}", 0, wins)

        return self._each_spot(name, one)

    @property
    def rules(self) -> Value:
        return self._table.house.rules

    @property
    def buy_in(self) -> Value:
        return self._limits.bankroll and to_dollars(self._limits.bankroll)

    @property
    def goal(self) -> Value:
        return self._limits.goal and to_dollars(self._limits.goal)

    @property
    def net(self) -> Value:
        return money(self._table, self._table.net)

    def _from_start(self, chips: Node) -> Value:
        if self._limits.bankroll is None:
            self._context.abandon()
        whole, cents = divmod(self._limits.bankroll, self._table.setup.house.chip)
        return money(self._table, self._graph.not_negative(chips + whole), cents)

    @property
    def bankroll(self) -> Value:
        return self._from_start(self._table.net)

    @property
    def cash(self) -> Value:
        self._context.reads.append(self._turn)
        return self._from_start(-self._table.outlay)

    @property
    def bets(self) -> Value:
        self._context.reads.append(self._turn)
        context, stakes = self._context, Dict(self._context.guard, dict)
        ups = [
            Case(bet.up, spot)
            for spot, bet in sorted(self._turn.bets.items(), key=lambda pair: pair[0])
        ]

        def add(spot: Spot) -> None:
            put(context, stakes, str(spot), dollars(self._table, self._turn.bet_on(spot).stake))

        context.attempts(ups, add)
        return stakes

    def _sum(self, spot: Spot, field: str) -> Value:
        self._context.reads.append(self._turn)
        amounts = (getattr(self._turn.bet_on(each), field) for each in self._turn.matching(spot))
        return dollars(self._table, sum(amounts))

    def stake(self, name: Value) -> Value:
        return self._each_spot(name, lambda spot: self._sum(spot, "stake"))

    def odds_on(self, name: Value) -> Value:
        return self._each_spot(name, lambda spot: self._sum(spot, "odds"))

    def count(self, name: Value) -> Value:
        self._context.reads.append(turn := self._turn)
        return self._each_spot(
            name, lambda spot: sum(turn.bets[s].up.choose(1) for s in turn.matching(spot))
        )

    def _just(self, field: str, name: Value) -> Value:
        def total(spot: Spot | None) -> Value:
            decisions = (d for d in self._turn.decisions if spot is None or spot.includes(d.spot))
            return dollars(self._table, sum(getattr(d, field) for d in decisions))

        return self._context.each(
            name, lambda n: total(None) if n is None else self._each_spot(n, total)
        )

    def won(self, name: Value = None) -> Value:
        return self._just("gain", name)

    def lost(self, name: Value = None) -> Value:
        return self._just("loss", name)

    def can_bet(self, name: Value) -> Value:
        return self._each_spot(
            name, lambda spot: self._turn.may_go_up(spot) & self._turn.house.offers(spot)
        )

    def _check(self, spot: Spot, chips: Node, whole: Node) -> None:
        house = self._turn.house
        self._or_abandon(house.check, spot, house.least(spot.kind))
        self._context.abandon_if(~whole | (chips < house.least(spot.kind)))

    def bet(self, name: Value, amount: Value) -> Value:
        chips, whole = chips_of(self._table, amount)

        def act(spot: Spot, nothing: bool) -> Value:
            if nothing:
                self._take_down(spot)
                return True
            self._check(spot, chips, whole)
            return plain(self._turn.stake(spot, chips))

        zero = chips.eq(0) & whole
        cases = [Case(zero, True), Case(~zero, False)]
        return self._each_spot(name, lambda spot: self._context.over(cases, lambda x: act(spot, x)))

    def keep(self, bets: Value) -> None:
        def with_amounts(text: Value) -> None:
            if not isinstance(text, Text):
                self._keep(text, {})
                return
            amounts: dict[int, Node] = {}
            parts, free = list(text.pieces), _placeholders(text)
            for i, part in enumerate(parts):
                many = isinstance(part, Node) and not 0 < len(part.domain.values or ()) <= 12
                before, after = (
                    str(parts[j]) if 0 <= j < len(parts) else "" for j in (i - 1, i + 1)
                )
                if many and before[-1:] in " $" and re.match(r"[ ;+\n]|,[^0-9]|$", after) and free:
                    parts[i] = str(number := free.pop(0))
                    amounts[number] = part  # type: ignore[assignment]
            each_constant(self._context, Text(tuple(parts)), lambda t: self._keep(t, amounts))

        self._context.each(bets, with_amounts)

    def _keep(self, text: object, amounts: dict[int, Node]) -> None:
        if not isinstance(text, str):
            self._context.abandon()
        try:
            entries = read_list(text)
        except ValueError:
            if amounts:
                raise NotCompilable(
                    "a bet's number or limit in a list is calculated", "use player.bet"
                ) from None
            self._context.abandon()
        for x in amounts.values():
            if x.type == "float":  # text is read exactly, and 0.1 + 0.2 prints many digits
                in_cents = (self._graph.call(Op.RINT, x * 100.0) / 100.0).eq(x)
                self._context.abandon_if(~(in_cents & (x > 0.0)))
        for entry in entries:
            if entry.needs_memory:
                self._context.abandon()
            stake, odds = self._filled_in(entry, amounts)
            play_standing(self._turn, entry, stake, odds)

    def _filled_in(
        self, entry: Standing, amounts: dict[int, Node]
    ) -> tuple[Node, OddsWanted | None]:
        """Check an entry, and put calculated amounts in place of their placeholders."""
        table, odds = self._table, odds_wanted(self._turn, entry)
        stake: Value = to_dollars(entry.stake)
        for placeholder, amount in amounts.items():
            share = Fraction(entry.stake, 100 * placeholder)
            if share == 1:
                stake = amount
            elif share.denominator <= 32 and share < 1:  # a share of a total, as in "$96 across"
                unit = unit_of(entry.spot) // 100
                total = int(unit / share)
                self._context.abandon_if(
                    self._context.truth(self._context.call(operator.mod, amount, total))
                )
                stake = amount // total * unit if amount.type == "int" else amount / total * unit
            if entry.odds and entry.odds.cents == 100 * placeholder:
                odds = OddsWanted(Odds(), chips_of(table, amount)[0])
        chips, whole = chips_of(table, stake)
        self._check(entry.spot, chips, whole)
        return chips, odds

    def odds(self, name: Value, amount: Value) -> None:
        turn, context = self._turn, self._context

        def place(spot: Spot, wanted: OddsWanted) -> None:
            spots = turn.matching(spot)
            if spot.kind not in TAKES_ODDS:
                context.abandon()
            if spot.number or spot.kind in LINE:
                context.abandon_if(
                    ~self._graph.some(turn.bets[s].up & turn.has_number(s) for s in spots)
                )
            place_odds(turn, spots, wanted)

        def as_text(text: str) -> None:
            odds = self._or_abandon(read_odds, text.strip().lower().lstrip("$"))
            wanted = odds_wanted(turn, Standing(Spot("pass"), 0, odds))
            assert wanted
            self._each_spot(name, lambda spot: place(spot, wanted))

        def one(value: Value) -> None:
            if isinstance(value, str | Text):
                each_constant(context, value, as_text)
            else:
                wanted = OddsWanted(Odds(), chips_of(self._table, value)[0])
                self._each_spot(name, lambda spot: place(spot, wanted))

        context.each(amount, one)

    def press(self, name: Value, amount: Value = None) -> Value:
        turn, context, graph = self._turn, self._context, self._graph

        def one(spot: Spot, extra: Value) -> Value:
            win = next((d for d in turn.decisions if d.spot == spot), None)
            if win is None and spot not in turn.bets:
                context.abandon()
            bet, whole = turn.bet_on(spot), graph.true
            context.abandon_if(~bet.up & ~(win.won if win else graph.false))
            stake = bet.up.choose(bet.stake, win.stake if win else 0)
            if extra is None:
                stake = graph.node(
                    context.call(
                        turn.house.pressed, spot, plain(stake), plain(win.winnings) if win else 0
                    )
                )
            else:
                chips, whole = chips_of(self._table, extra)
                stake += chips
            self._check(spot, stake, whole)
            return plain(turn.stake(spot, stake))

        return self._each_spot(
            name, lambda spot: context.each(amount, lambda extra: one(spot, extra))
        )

    def _take_down(self, spot: Spot) -> None:
        self._turn.for_each_up(self._turn.matching(spot), self._turn.take_down)

    def take_down(self, name: Value) -> None:
        self._each_spot(name, self._take_down)

    def switch(self, name: Value, state: Value) -> None:
        def one(spot: Spot, word: object) -> None:
            if word not in tuple(MODES) or spot.kind in SIDE:
                self._context.abandon()
            mode = MODES[str(word)]
            self._turn.for_each_up(self._turn.matching(spot), lambda s: self._turn.switch(s, mode))

        self._each_spot(
            name, lambda spot: each_constant(self._context, state, lambda w: one(spot, w))
        )

    def leave(self) -> None:
        self._context.writes.append(self._turn)
        self._table.leaving |= self._context.guard
