"""The player's money in compiled code, which counts in chips where the plain rules count in cents.

The *outlay* is how much of the starting cash is lost or on the layout.
"""

from crapsim._base.money import MAX_CENTS, to_cents
from crapsim._base.tracking import Amount, exact
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import each_constant
from crapsim._compiler.frontend.merge import merge, plain
from crapsim._compiler.frontend.seq import contents, make_tuple
from crapsim._compiler.frontend.values import Boxed, Case, Choice, Service, Value, cases_of, one_of
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.ir.ops import Op
from crapsim._strategy.setup import Setup

_SURELY_WHOLE = 5e-7  # half of what `to_cents` allows, so that rounding cannot matter

Chips = Node | int


def most_chips(setup: Setup) -> int:
    """Return the largest amount in chips that compiled code handles, well below `MAX_CENTS`."""
    return MAX_CENTS // setup.house.chip // 4


class ChipRack(Service):
    """The player's cash in compiled code: tests what it covers, and converts dollars and chips.

    It replaces `Rack`. A stake of more than `most` chips leaves the session to a slower engine.
    """

    def __init__(
        self, context: Context, setup: Setup, cash: Chips, net: Chips, most: int | None = None
    ) -> None:
        self._context, self._graph, self._net = context, context.graph, context.graph.node(net)
        self._chip, self._most = setup.house.chip, most
        self._is_endless = setup.limits.bankroll is None
        self._cash, self._odd_cents = cash, setup.limits.cash % self._chip

    def covers(self, outlay: Chips, price: Chips, paid: Chips) -> Value:
        """Say whether cash covers a bet that costs `price`, of which `paid` is on the table."""
        if self._is_endless:
            return True
        # The outlay is ready last, since it follows from the bet before. So it enters the test
        # last.
        outlay = self._on_this_path(self._graph.node(outlay))
        if isinstance(price, int):
            return plain(self._graph.at_most(outlay, paid + (self._cash - price)))
        return plain(price <= self._graph.node(paid + self._cash) - outlay)

    def _on_this_path(self, outlay: Node) -> Node:
        """Simplify the money spent so far, by dropping sums that only other branches spend.

        The machine code for this branch then need not wait for those sums.
        """
        while outlay.op is Op.ADD and any(zeros := [*map(self._is_zero_here, outlay.args)]):
            outlay = outlay.args[1] if zeros[0] else outlay.args[0]
        return outlay

    def _is_zero_here(self, x: Node) -> bool:
        """Say whether an amount is sure to be zero on the branch that is being compiled."""
        if x.op is not Op.SELECT:
            return False
        condition, _, otherwise = x.args
        return otherwise is self._graph.node(0) and not self._context.can_hold(condition)

    def left(self, outlay: Chips) -> Operand:
        return plain(self._graph.not_negative(self._cash - self._graph.node(outlay)))

    def net(self) -> Value:
        return plain(self._net)

    def has_won(self, chips: Chips) -> Value:
        return plain(self._net >= chips)

    def check_size(self, stake: Chips, outlay: Chips) -> None:
        if self._most is not None:
            self._context.abandon_if(self._graph.node(stake) > self._most)

    def cash_in_dollars(self, outlay: Chips) -> Value:
        return self._amount(self.left(outlay), self._odd_cents)

    def net_in_dollars(self, since: Chips) -> Value:
        return self._amount(self._net - since)

    def wealth_in_dollars(self) -> Value:
        return self._amount(self._graph.not_negative(self._net + self._cash), self._odd_cents)

    def dollars(self, chips: Operand, extra_cents: int = 0) -> Value:
        """Convert chips to dollars: an int if whole and otherwise a float, as `to_dollars` does."""
        graph, chip = self._graph, self._chip
        if chip % 100 == extra_cents % 100 == 0:
            return plain(graph.node(chips * (chip // 100) + extra_cents // 100))
        cents = graph.node(chips * chip + extra_cents)
        amount = merge((cents % 100).eq(0), plain(cents // 100), cents / 100)
        if isinstance(amount, Choice):
            self._context.cents_of[amount] = cents
        return amount

    def _amount(self, chips: Operand, extra_cents: int = 0) -> Value:
        """Convert chips to dollars in the class `Amount`, as a strategy sees its cash or net."""
        amounts = cases_of(self.dollars(chips, extra_cents), self._graph.true)
        return one_of([Case(c, Boxed(Amount, self._context.node(x))) for c, x in amounts])

    def stake_of(self, amount: Value) -> Value:
        chips, whole = self._chips_of(amount)
        self._context.abandon_if(~whole, numeric=True)  # the house refuses it
        return plain(chips)

    def odds_of(self, amount: Value) -> Value:
        chips, _ = self._chips_of(amount)
        return plain(chips)

    def _chips_of(self, amount: Value) -> tuple[Node, Node]:
        """Convert dollars to whole chips, and return also the condition of no remainder."""
        context, graph, chip = self._context, self._graph, self._chip

        def of_cents(cents: Node) -> Value:
            return make_tuple(context, map(plain, (cents // chip, (cents % chip).eq(0))))

        def of_constant(value: object) -> Value:
            try:
                return of_cents(graph.node(to_cents("the amount", exact(value), zero=True)))
            except (TypeError, ValueError):
                context.abandon()

        def one(value: Value) -> Value:
            if isinstance(value, Boxed) and value.node.type != "bool":
                value = plain(value.node)
            if not isinstance(value, Node) or value.type == "bool":
                return each_constant(context, value, of_constant)
            context.abandon_if(value < 0)
            if value.type == "int":
                return of_cents(graph.not_negative(value) * 100)
            # A float must be very near to a whole number of cents.
            scaled = context.guard.choose(value * 100.0, 0.0)
            cents = graph.call(Op.RINT, scaled)
            context.abandon_if(~(graph.call(Op.FABS, scaled - cents) < _SURELY_WHOLE), numeric=True)
            whole = graph.call(Op.FLOOR, cents / chip)
            chips = graph.not_negative(graph.to_int(whole))
            return make_tuple(context, (chips, (whole * chip).eq(cents)))

        chips, whole = contents(context, context.each(amount, one)).items
        return context.node(chips), context.node(whole)
