"""A backward slice: the variables that some results depend on, and how much of each matters.

A count that is only compared with 3 matters up to 4. A stake that is only tested for being up
matters up to 1. Two states that agree in what matters give the same results for ever after.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op

_RAISES_BEFORE_WIDENING = 40
_MAX_PERIOD = 3600


class Need(NamedTuple):
    """Values from `cap` up need not be told apart, except by their remainder modulo `period`."""

    cap: float
    period: int = 1

    def join(self, other: "Need") -> "Need":
        cap, period = max(self.cap, other.cap), math.lcm(self.period, other.period)
        return ALL if cap == math.inf or period > _MAX_PERIOD else Need(cap, period)


ALL, NOTHING = Need(math.inf), Need(-math.inf)

Needs = dict[str, Need]  # by variable


def _in_domain(need: Need, node: Node) -> Need:
    if need == NOTHING or node.type != "int":
        return need if need == NOTHING else ALL
    if need.cap > node.domain.high:
        return Need(node.domain.high + 1)
    return need._replace(cap=-math.inf) if need.cap <= node.domain.low else need


def _modulus(node: Node) -> int | None:
    """Recognise `a - a // c * c`."""
    a, multiple = node.args
    if multiple.op is not Op.MUL or (quotient := multiple.args[0]).op is not Op.QUOTIENT:
        return None
    is_same = quotient.args[0] is a and quotient.args[1] is multiple.args[1]
    return int(quotient.args[1].value) if is_same else None


def _of_arithmetic(op: Op, a: Node, b: Node, need: Need) -> tuple[Need, Need]:
    cap, period = need
    is_open = cap == -math.inf  # only the remainder matters, and sums and products keep that
    if op in (Op.ADD, Op.SUB, Op.MUL) and is_open:
        return need, need
    if op is Op.ADD:
        return Need(cap - b.domain.low, period), Need(cap - a.domain.low, period)
    if op is Op.SUB:
        return Need(cap + b.domain.high, period), ALL
    if op is Op.MUL and b.is_constant and b.value > 0:
        return Need(-(-cap // b.value), period), ALL
    if op is Op.MUL and min(a.domain.low, b.domain.low) >= 0:
        return Need(max(cap, 1), period), Need(max(cap, 1), period)
    if op is Op.QUOTIENT:
        return Need(cap * b.value, period * b.value if period > 1 else 1), ALL
    if op in (Op.MIN, Op.MAX) and period == 1:
        return need, need
    return ALL, ALL


def _of_operands(node: Node, need: Need) -> Iterator[Need]:
    """Given what matters of a value, say what matters of each of its operands."""
    op, args = node.op, node.args
    if op is Op.ASSUME:
        yield need
    elif op is Op.SELECT:
        yield from (ALL, need, need)
    elif op is Op.LOOKUP:
        yield Need(len(node.value))
    elif op in (Op.LESS, Op.EQUAL):
        yield from (Need(other.domain.high + 1) for other in reversed(args))
    elif op is Op.SUB and node.type == "int" and (modulus := _modulus(node)):
        yield from (Need(-math.inf, modulus), NOTHING)
    elif node.type == "int" and len(args) == 2 and need != ALL:
        yield from _of_arithmetic(op, *args, need)
    else:
        yield from [ALL] * len(args)


def needs_of(results: Iterable[Node], updates: Mapping[str, Node]) -> Needs:
    """`updates` has each variable's next value. The other variables are inputs."""
    found: dict[Node, Need] = {}
    raises: Counter[Node] = Counter()
    waiting = [(node, ALL) for node in results]
    while waiting:
        node, need = waiting.pop()
        old = found.get(node, NOTHING)
        if (need := _in_domain(old.join(_in_domain(need, node)), node)) == old:
            continue
        if node.op is Op.VARIABLE:  # one that counts down needs ever more
            raises[node] += 1
            need = _in_domain(ALL, node) if raises[node] > _RAISES_BEFORE_WIDENING else need
            waiting += [(updates[node.value], need)] if node.value in updates else []
        found[node] = need
        waiting += zip(node.args, _of_operands(node, need), strict=True)
    return {node.value: need for node, need in found.items() if node.op is Op.VARIABLE}


def covers(needs: Needs, others: Needs) -> bool:
    """Say whether the first tell apart all the states that the others do."""
    return all(name in needs and needs[name].join(x) == needs[name] for name, x in others.items())
