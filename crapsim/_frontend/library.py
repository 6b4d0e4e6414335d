"""Built-in functions and methods, when their arguments depend on play."""

import bisect
import collections
import functools
import itertools
import math
import operator
import statistics
from collections.abc import Callable
from typing import Any

from crapsim._frontend import containers, numbers, prelude
from crapsim._frontend.containers import SETS, collected, make_list, make_tuple, opened, settled
from crapsim._frontend.merge import plain
from crapsim._frontend.operators import Operators, type_of
from crapsim._frontend.values import (
    MISSING,
    Case,
    Dict,
    List,
    NotCompilable,
    Seq,
    Stream,
    Value,
)
from crapsim._ir.domain import Domain
from crapsim._ir.node import Node
from crapsim._ir.ops import Op

Handler = Callable[..., Value]  # takes the context, and then the call's arguments


def _follow(function: Callable[..., Any], *first: Value) -> Handler:
    return lambda context, *args, **keywords: context.call(function, *first, *args, **keywords)


def _follow_in_any_order(function: Callable[..., Any]) -> Handler:
    def handler(context: Operators, items: Value, *args: Value, **keywords: Value) -> Value:
        source = opened(context, items, any_order="key" not in keywords)
        return context.call(function, Stream(source.items), *args, **keywords)

    return handler


def _on_numbers(python: Callable[..., Any], symbolic: Handler) -> Handler:
    def handler(context: Operators, *args: Value) -> Value:
        def one(*values: Value) -> Value:
            if all(map(numbers.is_number, values)) and any(isinstance(v, Node) for v in values):
                return symbolic(context, *values)
            return context.evaluate(python, *values)

        return context.each_of(args, one)

    return handler


def _extreme(name: str, context: Operators, *args: Value, **keywords: Value) -> Value:
    items = args[0] if len(args) == 1 else make_tuple(context, args)
    source = opened(context, items, any_order="key" not in keywords)
    cases = source.items()
    if (
        cases
        and not keywords
        and all(c is context.graph.true and type_of(x) is int for c, x in cases)
    ):
        nodes = [context.graph.node(case.value) for case in cases]
        return plain(functools.reduce(functools.partial(context.graph.apply, name), nodes))
    return context.call(prelude.extreme, name is Op.MAX, Stream(source.items), **keywords)


def _round(context: Operators, value: Value, ndigits: Value = None) -> Value:
    def one(x: Value, digits: int | None) -> Value:
        if digits is not None and type_of(x) is float:
            context.refuse_if_numpy("rounds to decimals", "take the table's .tolist() outside it")
        if not isinstance(x, Node):
            return context.evaluate(round, x, digits)
        return (
            numbers.to_whole(context, Op.RINT, x)
            if digits is None
            else numbers.round_to(context, x, digits)
        )

    return containers.each_constant(
        context, ndigits, lambda k: context.each(value, lambda x: one(x, k))
    )


def _mean(python: Callable[..., Any], context: Operators, items: Value) -> Value:
    """Only the mean of whole numbers is a plain division."""
    seq = collected(context, items)
    if not all(type_of(item) is int for item in seq.items):
        return context.evaluate(python, seq)
    return context.call(prelude.mean, seq, python is statistics.mean)


def _log(context: Operators, x: Value, *base: Value) -> Value:
    return context.call(prelude.log, x, *base) if base else numbers.libm(context, "log", x)


def _range(context: Operators, *args: Value) -> Value:
    def one(*values: Value) -> Value:
        start, stop, step = ((0, *values, 1), (*values, 1), values)[len(values) - 1]
        if (
            not any(isinstance(end, Node) for end in (start, stop))
            or not isinstance(step, int)
            or not step
        ):
            return context.evaluate(range, *values)
        first, last = (numbers.as_node(context, end) for end in (start, stop))
        count = -((first - last) // step)
        most = count.domain.high
        if most > 4 * context.capacity:
            most = context.capacity
            context.abandon_past_capacity(count > most, "a range can grow long")
        items = [Case(count > i, plain(first + i * step)) for i in range(int(most))]
        return Stream(lambda: items, single_use=False)

    return context.each_of(args, one)


def _dense(context: Operators, value: Value) -> Callable[[], list[Case]]:
    """Iterate so that an item's place in the list is its position."""
    source = opened(context, value)

    def items() -> list[Case]:
        cases = source.items()
        if isinstance(value, Seq | List) or all(c is context.graph.true for c, _ in cases):
            return cases
        return opened(context, collected(context, Stream(lambda: cases))).items()

    return items


def _zip(context: Operators, *columns: Value, strict: bool = False) -> Value:
    sources = [_dense(context, column) for column in columns]
    if strict:
        sizes = [sum((c.choose(1) for c, _ in each()), context.graph.node(0)) for each in sources]
        context.abandon_if(context.graph.some(size.ne(sizes[0]) for size in sizes))

    def items() -> list[Case]:
        return [
            Case(context.graph.every(c for c, _ in row), make_tuple(context, (x for _, x in row)))
            for row in zip(*(source() for source in sources), strict=False)
        ]

    return Stream(items)


def _enumerate(context: Operators, iterable: Value, start: Value = 0) -> Value:
    source = _dense(context, iterable)
    return Stream(
        lambda: [
            Case(condition, make_tuple(context, (context.binary("+", start, i), item)))
            for i, (condition, item) in enumerate(source())
        ]
    )


def _reversed(context: Operators, sequence: Value) -> Value:
    source = opened(context, sequence)
    return Stream(lambda: source.items()[::-1])


def _set(kind: type, context: Operators, items: Value = ()) -> Value:
    members = Dict(context.guard, kind)
    cases = opened(context, items, any_order=True).items()
    context.attempts(cases, lambda item: containers.store(context, members, item, True))
    return members


def _isinstance(context: Operators, value: Value, kinds: Value) -> Value:
    def one(x: Value) -> Value:
        if numbers.is_number(x):
            context.refuse_if_numpy("asks for the type of a number", "compare the number")
        if isinstance(x, Node) and issubclass(type_of(x), kinds) and x.type != "bool":
            raise NotCompilable(  # the player's money acts as a number, and is of another class
                "it asks for the type of a number", "test `is None`, or compare the number"
            )
        return issubclass(type_of(x), kinds)

    return context.each(value, one)


def _view(pick: Callable[[Operators, Value, Value], Value]) -> Handler:
    def handler(context: Operators, table: Dict) -> Value:
        def items() -> list[Case]:
            return [
                Case(condition, pick(context, key, containers.present(table.entries[key])))
                for condition, key in table.order
            ]

        return Stream(items, single_use=False)

    return handler


def _get(context: Operators, table: Value, key: Value, default: Value = None) -> Value:
    return containers.or_else(context, containers.look_up(context, table, key), default)


def _append(context: Operators, items: List, value: Value) -> None:
    items.contents = containers.appended(context, items.contents, value, context.writing(items))


def _clear(context: Operators, table: Dict) -> None:
    for key in list(table.entries):
        containers.store(context, table, key, MISSING)


def _bit_count(context: Operators, x: Node) -> Value:
    size = int(min(x.domain.size, 2**context.capacity - 1))
    context.abandon_past_capacity((x < 0) | (x > size), "it counts the bits of a large number")
    whole = context.graph.assume(x, Domain(0, size))
    return sum((whole & 1 << i).ne(0).choose(1) for i in range(size.bit_length()))


def _operator(symbol: str) -> Handler:
    method = Operators.compare if symbol in numbers.COMPARISONS else Operators.binary
    return lambda context, a, b: method(context, symbol, a, b)


_p = functools.partial
FUNCTIONS: dict[Any, Handler] = {
    len: lambda context, x: context.each(x, _p(containers.length_of, context)),
    bool: lambda context, x=False: plain(context.truth(x)),
    str: lambda context, x="": context.formatted(x, str, ""),
    type: lambda context, x: context.each(x, type_of),
    abs: _on_numbers(abs, numbers.absolute),
    float: _on_numbers(
        float, lambda context, x: context.graph.to_float(numbers.as_node(context, x))
    ),
    int: _on_numbers(int, lambda context, x: numbers.to_whole(context, "trunc", x)),
    round: _round,
    min: _p(_extreme, Op.MIN),
    max: _p(_extreme, Op.MAX),
    range: _range,
    zip: _zip,
    enumerate: _enumerate,
    reversed: _reversed,
    iter: lambda context, items: Stream(opened(context, items).items),
    tuple: lambda context, items=(): settled(collected(context, items)),
    list: lambda context, items=(): make_list(context, collected(context, items)),
    set: _p(_set, set),
    frozenset: _p(_set, frozenset),
    isinstance: _isinstance,
    **{mean: _p(_mean, mean) for mean in (statistics.mean, statistics.fmean)},
    pow: _operator("**"),
    math.log: _on_numbers(math.log, _log),
    math.fabs: _on_numbers(math.fabs, lambda context, x: numbers.libm(context, Op.FABS, x)),
    operator.getitem: Operators.get_item,
    prelude.exactly_added: lambda context, *pair: context.each_of(
        pair, _p(numbers.check_sum, context)
    ),
    prelude.unordered: lambda context, items: Stream(opened(context, items, any_order=True).items),
    **{
        function: _operator(symbol)
        for symbol, function in (numbers.BINARY | numbers.COMPARISONS).items()
    },
    **{
        getattr(math, how): _on_numbers(
            getattr(math, how), lambda context, x, how=how: numbers.to_whole(context, how, x)
        )
        for how in ("floor", "ceil", "trunc")
    },
    **{
        getattr(math, name): _on_numbers(
            getattr(math, name), lambda context, *x, name=name: numbers.libm(context, name, *x)
        )
        for name in ("sqrt", *numbers.LIBM[1:])
    },
    **{
        builtin: _follow_in_any_order(written)
        for builtin, written in (
            (sum, prelude.sum_),
            (any, prelude.any_),
            (all, prelude.all_),
            (sorted, prelude.sorted_),
            (math.prod, prelude.prod),
        )
    },
    **{
        builtin: _follow(written)
        for builtin, written in (
            (next, prelude.next_),
            (map, prelude.map_),
            (filter, prelude.filter_),
            (divmod, prelude.divmod_),
            (dict, prelude.dict_),
            (dict.fromkeys, prelude.fromkeys),
            (functools.reduce, prelude.reduce),
            (itertools.pairwise, prelude.pairwise),
            (collections.Counter, prelude.Counted),
            (bisect.bisect_left, prelude.bisect_left),
            (bisect.bisect_right, prelude.bisect_right),
        )
    },
}
# These make an iterator, take a function or change their result, so they are never left to Python.
ALWAYS_HANDLED = (
    *(zip, enumerate, reversed, iter, next, map, filter, list, dict, set, sorted, min, max),
    *(dict.fromkeys, functools.reduce, prelude.unordered),
)

_SEARCHES = {"count": _follow(prelude.count), "index": _follow(prelude.index)}
_SET_READS = {
    name: _follow(getattr(prelude, name))
    for name in (
        *("union", "intersection", "difference", "symmetric_difference"),
        *("issubset", "issuperset", "isdisjoint"),
    )
}
# By type and name, the methods that only read, and then those that change their object.
READS: dict[type, dict[str, Handler]] = {
    tuple: _SEARCHES,
    list: _SEARCHES | {"copy": FUNCTIONS[list]},
    dict: {
        "get": _get,
        "copy": FUNCTIONS[dict],
        "keys": _view(lambda context, key, value: key),
        "values": _view(lambda context, key, value: value),
        "items": _view(lambda context, key, value: make_tuple(context, (key, value))),
    },
    **{kind: _SET_READS | {"copy": FUNCTIONS[kind]} for kind in SETS},
    str: {"join": _follow(prelude.join)},
    int: {"bit_count": _bit_count},
    float: {"is_integer": lambda context, x: context.graph.call(Op.FLOOR, x).eq(x)},
}
WRITES: dict[type, dict[str, Handler]] = {
    list: {
        "append": _append,
        "extend": lambda context, items, more: context.binary("+=", items, more) and None,
        **{
            name: _follow(getattr(prelude, f"list_{name}"))
            for name in ("pop", "remove", "insert", "sort", "reverse", "clear")
        },
    },
    dict: {
        "clear": _clear,
        **{
            name: _follow(getattr(prelude, f"dict_{name}"))
            for name in ("setdefault", "pop", "update")
        },
    },
    set: {
        "add": lambda context, members, item: containers.store(context, members, item, True),
        "discard": lambda context, members, item: containers.store(context, members, item, MISSING),
        "clear": _clear,
        "update": _follow(prelude.set_update),
        "remove": _follow(prelude.set_remove),
    },
}
