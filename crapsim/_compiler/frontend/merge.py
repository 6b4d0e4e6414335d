"""Joins the values from two branches of an `if` into one, so that later code is compiled only once.

Numbers of one type join into a node that selects between them. Tuples join item by item. Values
that cannot be joined so become the alternatives of a `Choice`.

For example, ``merge(won, (10, "a"), (5, "a"))`` is a tuple of ``select(won, 10, 5)`` and "a", while
``merge(won, 10, None)`` is a `Choice` between 10 and None.
"""

import operator
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from crapsim._compiler.frontend.kinds import is_record
from crapsim._compiler.frontend.values import (
    Boxed,
    Case,
    Choice,
    Raised,
    Seq,
    Value,
    cases_of,
    one_of,
)
from crapsim._compiler.ir.node import Node, NodeMaker, Operand
from crapsim._compiler.ir.ops import Type

# The classes of number that can depend on play, with the type of node that holds each.
NUMPYS: dict[type, Type] = {np.bool_: "bool", np.int64: "int", np.float64: "float"}
NUMBERS: dict[type, Type] = {bool: "bool", int: "int", float: "float"}
_LONGEST_MERGED = 64  # longer constant tuples are not joined item by item


def _merge_key(value: Value) -> object:
    """Return a key that is equal for two values if they are alike enough to merge after an `if`.

    Two ints are alike, as are two tuples. An int and None are not, and must stay separate cases.
    """
    if type(value) is Node:
        return value.type
    if (cls := type(value)) in NUMBERS:
        return NUMBERS[cls]
    if type(value) is Boxed:
        return value.cls, value.node.type
    if cls in NUMPYS:
        return cls, NUMPYS[cls]
    if type(value) is Seq:
        return Seq, value.cls
    if issubclass(cls, tuple) and tuple.__len__(cast("tuple[()]", value)) <= _LONGEST_MERGED:  # noqa: SIM102
        if cls is tuple or (is_record(cls) and not getattr(value, "__dict__", None)):
            return Seq, cls
    return (cls, value) if cls in (str, Raised) else id(value)


def as_seq(graph: NodeMaker, items: Value, cls: type | None = None) -> Seq:
    """Wrap a sequence's items in a `Seq`, the compiler's form of a tuple.

    `cls` overrides its class.
    """
    if isinstance(items, Seq):
        return Seq(cls or items.cls, items.items, items.length)
    listed = tuple(iter(cast("Iterable[Value]", items)))
    graph.budget.spend(len(listed) // 100)
    return Seq(cls or type(items), listed, graph.node(len(listed)))


def plain(node: Node) -> Operand:
    """Return a compiled expression as a Python number if it is constant, and else unchanged."""
    return node.value if node.is_constant else node


def boxed(cls: type, node: Node) -> Value:
    """Label a number computed during play with its Python class `cls`, such as `np.int64`.

    A plain bool, int or float needs no label, and is returned without one.
    """
    if cls in NUMBERS:
        return plain(node)
    return cls(node.value) if cls in NUMPYS and node.is_constant else Boxed(cls, node)


def _same_items(a: tuple[Value, ...], b: tuple[Value, ...]) -> bool:
    return len(a) == len(b) and all(map(operator.is_, a, b))


def _merge_alike(condition: Node, a: Value, b: Value) -> Value:
    """Select between two values of the same type: `a` where the condition holds, and else `b`."""
    graph = condition.graph
    if a is b or isinstance(a, str | Raised):
        return a
    if isinstance(a, Seq | tuple):
        if isinstance(a, tuple) and type(b) is type(a) and _same_items(a, b):
            return a
        a, b = as_seq(graph, a), as_seq(graph, b)
        graph.budget.spend(1 + min(len(a.items), len(b.items)) // 8)
        shared = [merge(condition, x, y) for x, y in zip(a.items, b.items, strict=False)]
        rest = max(a.items, b.items, key=len)[len(shared) :]
        return Seq(a.cls, (*shared, *rest), condition.choose(a.length, b.length))
    if isinstance(a, Boxed | np.generic):
        x, y = (n.node if isinstance(n, Boxed) else cast(np.generic, n).item() for n in (a, b))
        return boxed(a.cls if isinstance(a, Boxed) else type(a), condition.choose(x, y))
    return plain(condition.choose(cast("Operand", a), cast("Operand", b)))


def merge(condition: Node, a: Value, b: Value) -> Value:
    """Return a value that is `a` when the condition holds during play, and `b` otherwise."""
    graph = condition.graph
    if a is b or condition.is_constant:
        return b if condition is graph.false else a
    if type(a) is not Choice and type(b) is not Choice and _merge_key(a) == _merge_key(b):
        return _merge_alike(condition, a, b)
    # Pair up the alternatives of the two values by type, and join each pair.
    left, right = ({_merge_key(c.value): c for c in cases_of(x, graph.true)} for x in (a, b))
    cases = []
    for key in left | right:
        x, y = left.get(key), right.get(key)
        in_a = condition & x.condition if x else graph.false
        in_b = ~condition & y.condition if y else graph.false
        if x and y and in_a is not graph.false and in_b is not graph.false:
            either = x.condition if x.condition is y.condition else in_a | in_b
            cases.append(Case(either, _merge_alike(condition, x.value, y.value)))
        elif x and in_a is not graph.false:
            cases.append(Case(in_a, x.value))
        elif y and in_b is not graph.false:
            cases.append(Case(in_b, y.value))
    return one_of(cases) if cases else a


def merge_cases(cases: Sequence[Case]) -> Value:
    """Merge (condition, value) pairs into one value: in play, the one whose condition is true.

    Exactly one of the conditions must hold.
    """
    alike: dict[object, Case] = {}
    for outer, choice in reversed(cases):
        for inner, value in reversed(cases_of(choice, outer.graph.true)):
            condition, key = outer & inner, _merge_key(value)
            if other := alike.get(key):
                condition |= other.condition
                value = _merge_alike(outer, value, other.value)
            alike[key] = Case(condition, value)
    return one_of(list(reversed(alike.values())))
