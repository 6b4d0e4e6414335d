"""Compiles the operations of sets and frozensets.

A set is stored as a `Dict`: its possible members are known while compiling, and each has a
condition under which it is there. Set algebra is then logic on those conditions.

For example, after ``s = {4}`` and ``if won: s.add(6)``, the test ``6 in s`` is just `won`.
"""

import operator
from collections.abc import Callable, Hashable
from functools import partial

from crapsim._compiler.frontend.context import Context, changed_while_in_use
from crapsim._compiler.frontend.dicts import clear, get_item, has_key, put, store
from crapsim._compiler.frontend.folding import adopted, each_constant, is_known
from crapsim._compiler.frontend.iteration import opened
from crapsim._compiler.frontend.kinds import VIEWS, Kind, class_of, kind_of
from crapsim._compiler.frontend.merge import plain
from crapsim._compiler.frontend.seq import make_tuple
from crapsim._compiler.frontend.values import (
    MISSING,
    Case,
    Dict,
    NotCompilable,
    Unmodelled,
    Value,
    changeable,
    own,
)
from crapsim._compiler.ir.node import Node

Members = dict[Hashable, Node]
Function = Callable[..., Value]
Rule = Callable[[Node, Node], Node]

# By operator, whether a key is in the result, given whether it is in each operand.
OPERATORS: dict[Function, Rule] = {
    operator.or_: lambda a, b: a | b,
    operator.and_: lambda a, b: a & b,
    operator.sub: lambda a, b: a & ~b,
    operator.xor: lambda a, b: a.choose(~b, b),
}


def _likewise(owner: object, names: str) -> dict[Function, Rule]:
    """Map four functions of `owner` to the membership logic of set `|`, `&`, `-` and `^`, in order.

    `names` holds the functions' names, separated by spaces.
    """
    functions = (getattr(owner, name) for name in names.split())
    return dict(zip(functions, OPERATORS.values(), strict=True))


IN_PLACE = _likewise(operator, "ior iand isub ixor")
_METHOD_NAMES = "union intersection difference symmetric_difference"
METHODS = _likewise(set, _METHOD_NAMES) | _likewise(frozenset, _METHOD_NAMES)
UPDATES = _likewise(set, "update intersection_update difference_update symmetric_difference_update")
_TEST_NAMES = ("issubset", "issuperset", "isdisjoint")
TESTS = [getattr(cls, name) for cls in (set, frozenset) for name in _TEST_NAMES]


def unordered_copy(context: Context, value: Value, cls: type = set) -> Dict:
    """Compile `set(value)`, without keeping track of the order in which Python would iterate it."""
    table = Dict(context.guard, cls)

    def add_all(each: Value) -> None:
        cases = list(each.order) if isinstance(each, Dict) else opened(context, each).items()
        context.attempts(cases, lambda key: store(context, table, key, True))

    context.each(value, add_all)
    return table


def _members(context: Context, *values: Value) -> list[Members]:
    """For each collection, map its possible members to the condition that each is there."""
    tables = [x if isinstance(x, Dict) else unordered_copy(context, x) for x in values]
    spelling: dict[Hashable, str] = {}
    for _, key in (case for table in tables for case in table.order):
        # Of equal members such as 1 and 1.0, Python may keep either.
        if spelling.setdefault(key, repr(key)) != repr(key):
            raise NotCompilable(f"its sets hold both {key!r} and {spelling[key]}", "use one type")
    return [{key: has_key(context, table, key) for key in table.entries} for table in tables]


def _assign(context: Context, table: Dict, rule: Rule, operands: tuple[Value, ...]) -> Dict:
    """Combine sets by a rule such as union, and store the result in `table`."""
    never, (result, *others) = context.graph.false, _members(context, *operands)
    for other in others:
        result = {k: rule(result.get(k, never), other.get(k, never)) for k in result | other}
    for key, wanted in result.items():
        there = has_key(context, table, key)
        changes = [Case(wanted & ~there, True), Case(there & ~wanted, MISSING)]
        context.attempts(changes, partial(put, context, table, key))
    table.real = None
    return table


def _require_sets(*values: Value) -> None:
    """Raise `Unmodelled` (not supported) if a set operand is a dict's `values()` or `items()`.

    Of a dict's views, the compiler treats only `keys()` as a set.
    """
    if any(kind_of(x) is Kind.VIEW and class_of(x) is not VIEWS["keys"] for x in values):
        raise Unmodelled


def to_set(context: Context, cls: type, items: Value = (), /) -> Value:
    if kind_of(items) in Kind.SET | Kind.DICT | Kind.COUNTER:
        if not is_known(items):
            return unordered_copy(context, items, cls)
        return adopted(context, cls(items.real if isinstance(items, Dict) else items))
    table, cases = Dict(context.guard, set, real=set()), opened(context, items).items()
    context.attempts(cases, lambda item: change(context, set.add, table, item))
    if cls is frozenset and table.real is not None:
        return frozenset(case.value for case in table.order)
    table.cls = cls
    return table


def copy(context: Context, _: object, members: Value, /) -> Value:
    return members if class_of(members) is frozenset else to_set(context, set, members)


def by_operator(context: Context, function: Function, a: Value, b: Value, /) -> Value:
    _require_sets(a, b)
    cls = class_of(a) if kind_of(a) is kind_of(b) is Kind.SET else set
    return _assign(context, Dict(context.guard, cls), OPERATORS[function], (a, b))


def _require_count(method: Function, others: tuple[Value, ...]) -> None:
    """Raise `Unmodelled` (not supported) if a one-argument set method is given more or fewer."""
    if len(others) != 1 and not method.__name__.startswith(("union", "update", "inter", "diff")):
        raise Unmodelled


def by_method(context: Context, method: Function, first: Value, /, *others: Value) -> Value:
    _require_count(method, others)
    return _assign(context, Dict(context.guard, class_of(first)), METHODS[method], (first, *others))


def change(context: Context, function: Function, members: Value, /, *args: Value) -> Value:
    """Compile a method or an operator that changes a set in place, such as `add` or `|=`.

    While nothing depends on play, the change is also made to a real set, which tracks Python's
    order of iteration.
    """
    if class_of(members) is frozenset:
        raise Unmodelled
    table = own(Dict, members)
    if function is not set.clear:
        _require_count(function, args)
    elif args:
        raise Unmodelled
    if table in changeable(x for x in args if x is not table):
        raise changed_while_in_use()
    real = table.real if context.writing(table) is context.graph.true else None
    if function in IN_PLACE or function in UPDATES:
        _assign(context, table, (IN_PLACE | UPDATES)[function], (table, *args))
    elif function is set.clear:
        clear(context, table)
    else:
        if function is set.remove:
            get_item(context, table, *args)
        store(context, table, args[0], True if function is set.add else MISSING)
    if real is not None and all(x is not table and is_known(x) for x in args):
        each_constant(context, make_tuple(context, args), lambda known: function(real, *known))
        table.real = real
    return table if function in IN_PLACE else None


def compare(context: Context, function: Function, left: Value, right: Value, /) -> Value:
    """Compile a comparison of two sets, or `issubset`, `issuperset` or `isdisjoint`."""
    name, graph = function.__name__, context.graph
    if not name.startswith("is"):
        _require_sets(left, right)
    a, b = _members(context, left, right)
    pairs = [(a.get(key, graph.false), b.get(key, graph.false)) for key in a | b]
    if name == "isdisjoint":
        return plain(~graph.some(x & y for x, y in pairs))
    inside, around = ~graph.some(x & ~y for x, y in pairs), ~graph.some(y & ~x for x, y in pairs)
    tests = {"issubset": inside, "le": inside, "issuperset": around, "ge": around}
    tests |= {"lt": inside & ~around, "gt": around & ~inside, "eq": inside & around}
    return plain(~tests["eq"] if name == "ne" else tests[name])
