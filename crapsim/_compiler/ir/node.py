"""Nodes, which stand for values that depend on the dice, and the limit on how many are made.

A node is one operation on earlier nodes. Python's operators on a node ask its graph (`graph.py`)
for another, so ordinary arithmetic builds a program. If `stake` is a node, `2 * stake + 5` computes
nothing, and is an `ADD` node whose operands are a `MUL` node and the constant 5. `==` and `if`
cannot be used that way, and are written `a.eq(b)` and `condition.choose(x, y)`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from crapsim._compiler.ir.domain import ANY, Domain
from crapsim._compiler.ir.ops import Op, Type

# Units of work. A unit is a node, an instruction of bytecode or a term of a condition, and takes a
# few microseconds. A pass is one reading of the whole strategy.
MAX_PER_PASS, MAX_IN_ALL = 400_000, 2_000_000
_PER_CHECK = 2000  # units between two chances to cancel


_NO_TERMS: frozenset[Any] = frozenset()


class OverBudget(Exception):
    """Compiling a strategy has taken more work than its `Budget` allows."""


class Budget:
    """Counts the work of compiling a strategy, and raises `OverBudget` if there is too much.

    It counts rather than times, so that the same strategies compile on every machine. `check` is
    called every few milliseconds, and may raise to cancel the compiling.
    """

    def __init__(self, check: Callable[[], None] = lambda: None) -> None:
        self.spent = self._due = 0
        self._check, self._limit = check, MAX_PER_PASS

    def begin_pass(self) -> None:
        self._limit = min(self.spent + MAX_PER_PASS, MAX_IN_ALL)

    def spend(self, units: int = 1) -> None:
        self.spent += units
        if self.spent > self._due:
            if self.spent > self._limit:
                raise OverBudget
            self._due = self.spent + _PER_CHECK
            self._check()


class NodeMaker(Protocol):
    """The methods of `Graph` that a `Node`'s operators call, named to avoid a circular import."""

    budget: Budget
    true: Node
    false: Node

    def node(self, value: Operand) -> Node: ...
    def apply(self, op: Op, left: Operand, right: Operand) -> Node: ...
    def call(self, function: Op, *args: Operand) -> Node: ...
    def floor_divide(self, a: Node, divisor: Operand) -> Node: ...
    def remainder(self, a: Node, divisor: Operand) -> Node: ...
    def less(self, left: Operand, right: Operand) -> Node: ...
    def at_most(self, left: Operand, right: Operand) -> Node: ...
    def equal(self, left: Operand, right: Operand) -> Node: ...
    def both(self, a: Node, b: Node) -> Node: ...
    def either(self, a: Node, b: Node) -> Node: ...
    def negate(self, a: Node) -> Node: ...
    def select(self, condition: Node, if_true: Operand, if_false: Operand) -> Node: ...


class Node:
    """A value that is known only during play: one operation on earlier nodes.

    A graph makes each distinct operation once, so `is` tells whether two nodes are the same. A
    boolean node holds when all of its `terms` do. Sort a set of nodes by `id` before making nodes
    from it, so that a program comes out the same in every run.
    """

    __slots__ = (
        "args",
        "domain",
        "graph",
        "id",
        "is_constant",
        "negation",
        "op",
        "terms",
        "type",
        "value",
    )

    def __init__(
        self, graph: NodeMaker, op: Op, kind: Type, args: tuple[Node, ...], value: Any, number: int
    ) -> None:
        self.graph, self.op, self.type, self.args, self.value = graph, op, kind, args, value
        self.id, self.is_constant = number, op is Op.CONST
        self.domain: Domain = ANY
        self.negation: Node | None = None  # `~self`, once that has been made
        self.terms: frozenset[Node] = frozenset([self]) if kind == "bool" else _NO_TERMS

    @property
    def base(self) -> Node:
        """The same expression, without any `ASSUME` wrapper that narrows its range of values."""
        return self.args[0] if self.op is Op.ASSUME else self

    def __bool__(self) -> NoReturn:
        raise TypeError("a node has no value before play")

    def __repr__(self) -> str:
        return repr(self.value) if self.is_constant else f"%{self.id}"

    def __add__(self, other: Operand) -> Node:
        return self.graph.apply(Op.ADD, self, other)

    __radd__ = __add__

    def __sub__(self, other: Operand) -> Node:
        return self.graph.apply(Op.SUB, self, other)

    def __rsub__(self, other: Operand) -> Node:
        return self.graph.apply(Op.SUB, other, self)

    def __mul__(self, other: Operand) -> Node:
        return self.graph.apply(Op.MUL, self, other)

    __rmul__ = __mul__

    def __neg__(self) -> Node:
        return self * -1.0 if self.type == "float" else 0 - self

    def __truediv__(self, other: Operand) -> Node:
        return self.graph.apply(Op.DIV, self, other)

    def __floordiv__(self, other: Operand) -> Node:
        return self.graph.floor_divide(self, other)

    def __mod__(self, other: Operand) -> Node:
        return self.graph.remainder(self, other)

    def __lt__(self, other: Operand) -> Node:
        return self.graph.less(self, other)

    def __gt__(self, other: Operand) -> Node:
        return self.graph.less(other, self)

    def __le__(self, other: Operand) -> Node:
        return self.graph.at_most(self, other)

    def __ge__(self, other: Operand) -> Node:
        return self.graph.at_most(other, self)

    def eq(self, other: Operand) -> Node:
        return self.graph.equal(self, other)

    def ne(self, other: Operand) -> Node:
        return ~self.eq(other)

    def __and__(self, other: Operand) -> Node:
        if self.type == "bool":
            return self.graph.both(self, other if type(other) is Node else self.graph.node(other))
        return self.graph.apply(Op.BIT_AND, self, other)

    def __or__(self, other: Operand) -> Node:
        if self.type == "bool":
            return self.graph.either(self, self.graph.node(other))
        return self.graph.apply(Op.BIT_OR, self, other)

    def __invert__(self) -> Node:
        return self.graph.negate(self) if self.negation is None else self.negation

    def choose(self, if_true: Operand, if_false: Operand = 0) -> Node:
        """Return the node for `if_true if self else if_false`."""
        return self.graph.select(self, if_true, if_false)


Operand = Node | int | float
