"""Finds the variables that some results depend on, and how much of each variable matters.

This is a *backward slice*. The exact solver uses it to merge states: two that agree in all that
matters give the same results for ever after. What matters of a number is its *need*: its value up
to a *cap*, and beyond that only its remainder by a *period*. Here a count goes up on every roll,
and the result asks only whether it is above 3, so all counts from 4 up are alike:

>>> from crapsim._compiler.ir.domain import NOT_NEGATIVE
>>> from crapsim._compiler.ir.graph import Graph
>>> count = Graph().variable("count", "int", NOT_NEGATIVE)
>>> needs_of([count > 3], {"count": count + 1})
{'count': Need(cap=4, period=1)}
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op

_MOST_RAISES = 40  # of a variable's need, after which all of the variable is taken to matter
_MAX_PERIOD = 3600


class Need(NamedTuple):
    """Which values of an integer to tell apart: all below `cap`, and the rest modulo `period`."""

    cap: float
    period: int = 1

    def join(self, other: "Need") -> "Need":
        """Return a cap and period that tell apart any two values that either `Need` tells apart."""
        cap, period = max(self.cap, other.cap), math.lcm(self.period, other.period)
        return ALL if cap == math.inf or period > _MAX_PERIOD else Need(cap, period)


ALL, NOTHING = Need(math.inf), Need(-math.inf)

Needs = dict[str, Need]  # by variable


def _in_domain(need: Need, node: Node) -> Need:
    """Simplify a `Need` (which values must be told apart), given the values that `node` can take.

    A boolean or a float matters either wholly or not at all.
    """
    if need == NOTHING:
        return need
    if node.type != "int":
        return ALL
    if need.cap > node.domain.high:
        return Need(node.domain.high + 1)
    return need._replace(cap=-math.inf) if need.cap <= node.domain.low else need


def _modulus(node: Node) -> int | None:
    """Return `c` if a subtraction is `a - a // c * c`, which is how `a % c` is built."""
    a, multiple = node.args
    if multiple.op is not Op.MUL or (quotient := multiple.args[0]).op is not Op.QUOTIENT:
        return None
    is_same = quotient.args[0] is a and quotient.args[1] is multiple.args[1]
    return int(quotient.args[1].value) if is_same else None


def _of_arithmetic(op: Op, a: Node, b: Node, need: Need) -> tuple[Need, Need]:
    """Return which values of `a` and of `b` must be told apart, given that for `a op b`."""
    cap, period = need
    if op in (Op.ADD, Op.SUB, Op.MUL) and cap == -math.inf:  # these keep remainders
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


def _of_operands(node: Node, need: Need) -> Sequence[Need]:
    """Return which values of each operand must be told apart, given that for the result."""
    op, args = node.op, node.args
    if op is Op.ASSUME:
        return [need]
    if op is Op.SELECT:
        return [ALL, need, need]
    if op is Op.LOOKUP:
        return [Need(len(node.value))]
    if op in (Op.LESS, Op.EQUAL):
        return [Need(other.domain.high + 1) for other in reversed(args)]
    if op is Op.SUB and node.type == "int" and (modulus := _modulus(node)):
        return [Need(-math.inf, modulus), NOTHING]
    if node.type == "int" and len(args) == 2 and need != ALL:
        return _of_arithmetic(op, *args, need)
    return [ALL] * len(args)


def needs_of(results: Iterable[Node], updates: Mapping[str, Node]) -> Needs:
    """Find the variables that can ever affect `results`, and which of their values to tell apart.

    `updates` has the expression for each variable's next value. Variables that it lacks are inputs.
    """
    found: dict[Node, Need] = {}
    raises: Counter[Node] = Counter()
    waiting = [(node, ALL) for node in results]
    # Pass needs back from nodes to their operands, until none grows any more.
    while waiting:
        node, need = waiting.pop()
        old = found.get(node, NOTHING)
        if (need := _in_domain(old.join(_in_domain(need, node)), node)) == old:
            continue
        if node.op is Op.VARIABLE:
            raises[node] += 1  # the need of a variable that counts down would grow for ever
            need = _in_domain(ALL, node) if raises[node] > _MOST_RAISES else need
            waiting += [(updates[node.value], need)] if node.value in updates else []
        found[node] = need
        waiting += zip(node.args, _of_operands(node, need), strict=True)
    return {node.value: need for node, need in found.items() if node.op is Op.VARIABLE}


def covers(needs: Needs, others: Needs) -> bool:
    """Say whether `needs` tracks every variable that `others` does, in at least as much detail."""
    return all(name in needs and needs[name].join(x) == needs[name] for name, x in others.items())
