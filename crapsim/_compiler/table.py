"""What all parts of a strategy share while one step is compiled. Money is counted in chips."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.ir.domain import ANY, Domain
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.ir.program import FACE_SHIFT, ROLL
from crapsim._compiler.variables import Variables
from crapsim._strategy.setup import Setup
from crapsim._table.bets import Spot

ON_LAYOUT, POINT = "on_layout", "point"


def most_chips(setup: Setup) -> int:
    """Return a bound on amounts that keeps clear of the reference's limit on money."""
    return MAX_CENTS // setup.house.chip // 4


class Bet(NamedTuple):
    """A spot on the layout. The stake is zero while no bet is up."""

    stake: Node
    odds: Node
    mode: Node
    marks: Node

    @property
    def up(self) -> Node:
        return self.stake.ne(0)


class Decided(NamedTuple):
    """What the roll did to one spot."""

    spot: Spot
    won: Node
    lost: Node
    pushed: Node
    stake: Node
    winnings: Node
    flat_net: Node
    gain: Node  # with the odds; zero unless it won
    loss: Node


class Table:
    def __init__(self, setup: Setup, context: Context, variables: Variables) -> None:
        self.setup, self.context, self.variables = setup, context, variables
        self.graph = graph = context.graph
        self.house = house = setup.house.in_chips()
        code = graph.variable(ROLL, "int", Domain(0, 7 << FACE_SHIFT))
        self.total = graph.assume(code & (1 << FACE_SHIFT) - 1, Domain.of([0, *range(2, 13)]))
        self.low_face = graph.assume(code // (1 << FACE_SHIFT), Domain.between(0, 6))
        self.rolled, self.seven = self.total.ne(0), self.total.eq(7)

        points = Domain.of([0, *house.points])
        self.old_point = old = variables.declare("point", points)
        self.made_point = old.ne(0) & self.total.eq(old)
        self.seven_out = old.ne(0) & self.seven
        is_set = graph.is_in(self.total, house.points).choose(self.total)
        following = old.eq(0).choose(is_set, (self.total.eq(old) | self.seven).choose(0, old))
        self.point = graph.assume(following, points)
        variables.write("point", self.point)
        self.new_shooter = self.seven_out | ~self.rolled

        self.net = variables.declare("net", ANY)
        self.outlay = variables.declare(ON_LAYOUT, ANY) - self.net
        self.wagered = self.skipped = self.reduced = self.clipped = graph.node(0)
        self.leaving = graph.false
        self.expected: defaultdict[int, Node] = defaultdict(lambda: graph.node(0))  # by weight
        self.rolls = self.count("rolls", self.rolled.choose(1))
        self.seven_outs = self.count("seven_outs", self.seven_out.choose(1))

    def count(self, name: str, step: Node, domain: Domain = Domain(0)) -> Node:  # noqa: B008
        """Add to a running total, and return it."""
        total = self.variables.declare(name, domain, is_total=True) + step
        self.variables.write(name, total)
        return total

    def rule(self, function: Callable[..., Any], spot: Spot, *args: Any) -> Node:
        """Apply one of the reference's functions of money. Only commission needs its branches."""
        direct = spot.kind not in ("buy", "lay")
        return self.graph.node(function(*args) if direct else self.context.call(function, *args))

    def price(self, spot: Spot, stake: Node) -> Node:
        return self.rule(self.house.price, spot, spot, stake)

    def covers(self, chips: Node) -> Node:
        cash = self.cash
        return self.graph.true if cash is None else self.outlay + chips <= cash

    @property
    def cash(self) -> int | None:
        """The starting cash, in whole chips."""
        bankroll = self.setup.limits.bankroll
        return None if bankroll is None else bankroll // self.setup.house.chip

    def by_point(
        self, point: Node, value: Callable[[int], Operand], points: tuple[int, ...]
    ) -> Node:
        """Choose by the point, which must be one of `points`."""
        values = {number: self.graph.node(value(number)) for number in points}
        if all(each.is_constant and each.type == "int" for each in values.values()):
            return self.graph.lookup(point, {number: each.value for number, each in values.items()})
        result, *others = dict.fromkeys(values.values())
        for other in others:
            numbers = [number for number in points if values[number] is other]
            result = self.graph.is_in(point, numbers).choose(other, result)
        return result

    def expect(self, point: Node, weights: dict[int, int], amount: Node) -> None:
        """Add an amount to the expected net, with a weight for each point that can be on."""
        for weight in dict.fromkeys(weights.values()):
            if weight:
                at = [number for number in weights if weights[number] == weight]
                mask = self.graph.is_in(point, at) if len(at) < len(weights) else self.graph.true
                self.expected[weight] += mask.choose(amount)
