"""Between the chips of a compiled session and the dollars of a user's function."""

from crapsim._base.money import to_cents
from crapsim._compiler.frontend.constants import each_constant
from crapsim._compiler.frontend.merge import merge, plain
from crapsim._compiler.frontend.seq import contents, make_tuple
from crapsim._compiler.frontend.values import Boxed, Case, Choice, Value, cases_of
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.table import Table
from crapsim._strategy.amount import Amount, exact

_SURELY_WHOLE = 5e-7  # half of what `to_cents` allows, so that rounding cannot matter


def dollars(table: Table, chips: Node | int, extra_cents: int = 0) -> Value:
    """Return an int for whole dollars and a float otherwise, as `to_dollars` does."""
    graph, chip = table.graph, table.setup.house.chip
    if chip % 100 == extra_cents % 100 == 0:
        return plain(graph.node(chips * (chip // 100) + extra_cents // 100))
    cents = graph.node(chips * chip + extra_cents)
    return merge((cents % 100).eq(0), plain(cents // 100), cents / 100)


def money(table: Table, chips: Node, extra_cents: int = 0) -> Value:
    """Return dollars as an `Amount`, which is how the player tells its cash and its net."""
    amount = dollars(table, chips, extra_cents)
    cases = [Case(c, Boxed(Amount, c.graph.node(x))) for c, x in cases_of(amount, table.graph.true)]
    return Choice(tuple(cases)) if len(cases) > 1 else cases[0].value


def chips_of(table: Table, amount: Value) -> tuple[Node, Node]:
    """Return the whole chips in an amount of dollars, and where there is nothing left over."""
    context, graph, chip = table.context, table.graph, table.setup.house.chip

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
        scaled = context.guard.choose(value * 100.0, 0.0)
        cents = graph.call(Op.RINT, scaled)
        context.abandon_if(~(graph.call(Op.FABS, scaled - cents) < _SURELY_WHOLE))
        whole = graph.call(Op.FLOOR, cents / chip)
        return make_tuple(
            context, (graph.not_negative(graph.to_int(whole)), (whole * chip).eq(cents))
        )

    chips, whole = contents(context, context.each(amount, one)).items
    return graph.node(chips), graph.node(whole)
