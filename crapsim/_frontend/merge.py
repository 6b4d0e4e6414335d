"""Joining the values of two paths into one value, so that paths do not multiply."""

from collections.abc import Hashable, Sequence
from typing import Any

from crapsim._frontend.values import Case, Choice, Seq, Value, cases_of
from crapsim._ir.graph import Graph
from crapsim._ir.node import Node

NUMBERS = {bool: "bool", int: "int", float: "float"}
_LONGEST_MERGED = 64


def kind_of(value: Value) -> Any:
    """Return a key that is equal for two values exactly if they merge without a `Choice`."""
    kind = type(value)
    if kind is Node:
        return str(value.type)
    if kind in NUMBERS:
        return NUMBERS[kind]
    if kind is Seq:
        return Seq, value.kind
    if (
        isinstance(value, tuple)
        and len(value) <= _LONGEST_MERGED
        and (kind is tuple or hasattr(kind, "_fields"))
    ):
        return Seq, kind
    return (str, value) if kind is str else id(value)


def as_seq(graph: Graph, items: Value, kind: type | None = None) -> Seq:
    if isinstance(items, Seq):
        return Seq(kind or items.kind, items.items, items.length)
    return Seq(kind or type(items), tuple(items), graph.node(len(items)))


def plain(node: Node) -> Value:
    """Return a constant as Python's own number."""
    return node.value if node.is_constant else node


def _merge_alike(condition: Node, a: Value, b: Value) -> Value:
    graph = condition.graph
    if a is b:
        return a
    if isinstance(a, Seq | tuple):
        a, b = as_seq(graph, a), as_seq(graph, b)
        shared = [merge(condition, x, y) for x, y in zip(a.items, b.items, strict=False)]
        rest = max(a.items, b.items, key=len)[len(shared) :]
        return Seq(a.kind, (*shared, *rest), condition.choose(a.length, b.length))
    return a if isinstance(a, str) else plain(condition.choose(a, b))


def merge(condition: Node, a: Value, b: Value) -> Value:
    """Return `a` where the condition holds, and `b` elsewhere."""
    graph = condition.graph
    if a is b or condition.is_constant:
        return b if condition is graph.false else a
    left, right = ({kind_of(c.value): c for c in cases_of(x, graph.true)} for x in (a, b))
    cases = []
    for kind in left | right:
        x, y = left.get(kind), right.get(kind)
        in_a = condition & x.condition if x else graph.false
        in_b = ~condition & y.condition if y else graph.false
        if x and y and in_a is not graph.false and in_b is not graph.false:
            either = x.condition if x.condition is y.condition else in_a | in_b
            cases.append(Case(either, _merge_alike(condition, x.value, y.value)))
        elif x and in_a is not graph.false:
            cases.append(Case(in_a, x.value))
        elif y and in_b is not graph.false:
            cases.append(Case(in_b, y.value))
    return Choice(tuple(cases)) if len(cases) > 1 else cases[0].value if cases else a


def merge_cases(cases: Sequence[Case]) -> Value:
    """Join values whose conditions exclude each other, and of which one holds."""
    alike: dict[Hashable, Case] = {}
    for outer, choice in reversed(cases):
        for inner, value in reversed(cases_of(choice, outer.graph.true)):
            condition, kind = outer & inner, kind_of(value)
            if other := alike.get(kind):
                condition, value = (
                    condition | other.condition,
                    _merge_alike(outer, value, other.value),
                )
            alike[kind] = Case(condition, value)
    joined = tuple(reversed(alike.values()))
    return Choice(joined) if len(joined) > 1 else joined[0].value
