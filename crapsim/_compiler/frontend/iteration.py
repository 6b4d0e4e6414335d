"""Compiles iteration over containers whose items or length depend on play.

An iterator is an `Items`: a list of all that it can yield, each with the condition under which it
does. A loop is then unrolled over that list. The functions named `of_...` stand in for `iter` on
each kind of value.

For example, ``range(roll // 4)`` has at most three items. It yields 0 if ``roll // 4 > 0``, 1 if
``roll // 4 > 1``, and 2 if ``roll // 4 > 2``.
"""

import operator
from collections.abc import Callable, Iterable
from itertools import takewhile, zip_longest
from typing import cast

from crapsim._compiler.frontend import prelude
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import each_constant, in_python, listed, use
from crapsim._compiler.frontend.kinds import Kind, class_of, kind_of, member
from crapsim._compiler.frontend.merge import as_seq, merge_cases, plain
from crapsim._compiler.frontend.numbers import as_index, not_a_number
from crapsim._compiler.frontend.seq import appended, bounded, contents, make_tuple
from crapsim._compiler.frontend.values import (
    Case,
    Choice,
    Counted,
    Dict,
    Items,
    List,
    NotCompilable,
    Seq,
    Span,
    Unmodelled,
    Value,
    View,
    expect,
    is_constant,
    present,
)
from crapsim._compiler.ir.node import Node

# The `__lt__` methods that only lead to a `TypeError`.
_NO_ORDER = [member(cls, "__lt__") for cls in (object, type(None), dict)]


def _fixed(cases: list[Case]) -> Items:
    return Items(lambda: cases, dense=True)


def of_constant(context: Context, value: Value, /) -> Items:
    """Compile `iter` of an object that is known while compiling, by listing its items now."""
    if not is_constant(value):
        raise Unmodelled
    has_code = kind_of(value) in Kind.OBJECT | Kind.CLASS
    iterator = in_python(context, lambda: iter(cast("Iterable[Value]", value)), has_code)
    return _fixed(listed(context, iterator, has_code))


def of_sequence(context: Context, value: Value, /) -> Items:
    """Compile `iter` of a tuple or a list. As in Python, a list may change during the loop."""
    if is_constant(value):
        return of_constant(context, value)

    def items() -> list[Case]:
        seq = contents(context, value)
        context.spend(len(seq.items) // 4)
        return [Case(seq.length > i, item) for i, item in enumerate(seq.items)]

    return Items(items, (value,), dense=True)


def of_text(context: Context, value: Value, /) -> Value:
    return context.each(each_constant(context, value, tuple), lambda x: of_sequence(context, x))


def _of_table(context: Context, table: Dict, cases: Callable[[], list[Case]]) -> Items:
    """Make an iterator over a dict or a set, whose items `cases` lists.

    Python raises an error or skips items if keys are added or removed during the loop. So sessions
    in which that happens are left to a slower engine.
    """
    since = len(table.resized)

    def items() -> list[Case]:
        context.abandon_if(context.graph.some(table.resized[since:]))
        context.spend(len(table.order) // 4)
        return cases()

    return Items(items, (table,))


def of_keys(context: Context, table: Value, /) -> Items:
    """Compile `iter` of a dict or a set. Refuse a set whose order depends on play."""
    if not isinstance(table, Dict | Counted):
        return of_constant(context, table)
    if isinstance(table, Counted) or table.cls is dict:
        return of_view(context, View(table, "keys"))
    if table.real is None:
        raise NotCompilable("it loops over a set that depends on play", "loop over sorted() of it")
    members = listed(context, table.real)
    return _of_table(context, table, lambda: members)


def of_view(context: Context, view: Value, /) -> Items:
    """Compile `iter` of a dict's `keys()`, `values()` or `items()`."""
    if not isinstance(view, View):
        return of_constant(context, view)
    owner = view.owner

    def picked(key: Value, value: Value) -> Value:
        if view.method == "items":
            return make_tuple(context, (key, value))
        return key if view.method == "keys" else value

    if isinstance(owner, Counted):
        pairs = opened(context, context.call(prelude.counted, owner.items)).items()
        return Items(lambda: [Case(c, picked(*contents(context, x).items)) for c, x in pairs])
    table = expect(Dict, owner)
    order = list(table.order)
    return _of_table(
        context, table, lambda: [Case(c, picked(k, present(table.entries[k]))) for c, k in order]
    )


def range_length(context: Context, bounds: Span) -> Node:
    """Return the number of items in a range, which may come out negative if the range is empty."""
    return -((context.node(bounds.start) - context.node(bounds.stop)) // context.node(bounds.step))


def of_range(context: Context, value: Value, /) -> Items:
    if not isinstance(value, Span):
        return of_constant(context, value)
    first, step = context.node(value.start), expect(int, value.step)
    count = range_length(context, value)
    most = count.domain.high
    if most > 4 * context.capacity:
        most = context.capacity
        context.abandon_past_capacity(count > most, "a range can grow long")
    return _fixed([Case(count > i, plain(first + i * step)) for i in range(int(most))])


def of_iterator(context: Context, stream: Items, /) -> Items:
    return Items(use(stream).items, stream.sources, stream.dense)


def _overlaid(context: Context, streams: tuple[Case, ...]) -> list[Case]:
    """Merge the items of several iterators into one list, when the dice decide which is in use.

    The n-th entry selects among the iterators' n-th items, with the condition that it exists.
    """
    rows = [
        [Case(outer & inner, item) for inner, item in expect(list, cases)]
        for outer, cases in context.attempts(streams, lambda x: expect(Items, x).items())
    ]
    columns = ([case for case in column if case] for column in zip_longest(*rows))
    return [Case(context.graph.some(c for c, _ in each), merge_cases(each)) for each in columns]


def opened(context: Context, value: Value) -> Items:
    """Compile `iter(value)` as one iterator, even if the dice decide which iterable `value` is."""
    made = context.call(iter, value)
    if not isinstance(made, Choice):
        return expect(Items, made)
    streams = [expect(Items, case.value) for case in made.cases]
    dense = all(stream.dense for stream in streams)
    return Items(lambda: _overlaid(context, made.cases), tuple(streams), dense)


def in_any_order(context: Context, value: Value, /, kinds: Kind = Kind.ANY) -> Value:
    """Compile `iter(value)` for a caller such as `max`, whose result does not depend on the order.

    That allows a set whose order depends on play, if its members are of the given `kinds`.
    """

    def one(each: Value) -> Value:
        if not isinstance(each, Dict) or each.cls is dict or each.real is not None:
            return context.call(iter, each)
        members = list(each.order)
        for _, key in members:
            if kind_of(key) not in kinds:
                return of_keys(context, each)
            require_total_order(context, key)
        return _of_table(context, each, lambda: members)

    return context.each(value, one)


def require_total_order(context: Context, value: Value, /) -> None:
    """Make sure that a value can be sorted reliably, as a NaN or a set cannot.

    Otherwise the result would depend on which comparisons Python happens to make. An unsuitable
    type is refused, and a session with a NaN is left to a slower engine.
    """

    def one(each: Value) -> None:
        kind = kind_of(each)
        if kind in Kind.NUMBER:
            context.abandon_if(not_a_number(context, each))
        elif kind in Kind.SEQUENCE:
            context.attempts(of_sequence(context, each).items(), lambda x: context.each(x, one))
        elif (
            kind not in Kind.TEXT | Kind.FUNCTION
            and member(class_of(each), "__lt__") not in _NO_ORDER
        ):
            raise NotCompilable(f"it sorts by a {class_of(each).__name__}", "sort by numbers")

    context.each(value, one)


def collected(context: Context, value: Value, start: Seq | None = None) -> Seq:
    """Compile ``(*start, *value)``: a tuple of an iterable's items, which may depend on play."""
    graph = context.graph
    if isinstance(value, Choice):
        return as_seq(graph, context.each(value, lambda each: collected(context, each, start)))
    seq = start or as_seq(graph, ())
    if kind_of(value) in Kind.SEQUENCE and seq.length.is_constant:
        rest, length = contents(context, value), seq.length.value
        return bounded(context, Seq(tuple, seq.items[:length] + rest.items, rest.length + length))
    cases = opened(context, value).items()
    if seq.length.is_constant:
        # The items that are sure to exist take fixed places. The rest are appended one by one.
        sure = list(takewhile(lambda case: case.condition is graph.true, cases))
        seq = as_seq(graph, (*seq.items[: seq.length.value], *(case.value for case in sure)))
        cases = cases[len(sure) :]
    for condition, item in cases:
        seq = appended(context, seq, item, condition)
    return bounded(context, seq)


def _dense(context: Context, value: Value) -> Items:
    """Compile `iter(value)` so that each item's index in the compiler's list is its true position.

    The compiler lists every item that might be yielded, and a filtered generator may skip some
    during play. `zip` and `enumerate` need the positions after that skipping.
    """
    source = opened(context, value)

    def items() -> list[Case]:
        cases = source.items()
        if all(case.condition is context.graph.true for case in cases):
            return cases
        return of_sequence(context, collected(context, Items(lambda: cases))).items()

    return source if source.dense else Items(items, (source,), dense=True)


def zip_(context: Context, /, *columns: Value, strict: Value = False) -> Value:
    graph, sources = context.graph, [_dense(context, column) for column in columns]
    must_match = context.truth(strict)

    def items() -> list[Case]:
        every = [source.items() for source in sources]
        if must_match is not graph.false:
            sizes = [sum((c.choose(1) for c, _ in cases), graph.node(0)) for cases in every]
            context.abandon_if(must_match & graph.some(size.ne(sizes[0]) for size in sizes))
        return [
            Case(graph.every(c for c, _ in row), make_tuple(context, (x for _, x in row)))
            for row in zip(*every, strict=False)
        ]

    return Items(items, tuple(sources), dense=True)


def enumerate_(context: Context, /, iterable: Value, start: Value = 0) -> Value:
    first = context.node(context.call(operator.index, start))
    source = _dense(context, iterable)

    def items() -> list[Case]:
        numbered = enumerate(source.items())
        return [Case(c, make_tuple(context, (plain(first + i), x))) for i, (c, x) in numbered]

    return Items(items, (source,), dense=True)


def reversed_(context: Context, value: Value, /) -> Value:
    source = opened(context, value)
    check = context.watch({value} if isinstance(value, List) else set())

    def items() -> list[Case]:
        check()
        return source.items()[::-1]

    return Items(items, (source,))


def make_range(context: Context, /, *args: Value) -> Value:
    if not 1 <= len(args) <= 3:
        raise Unmodelled
    wholes = [plain(as_index(context, each)) for each in args]
    start, stop = (0, *wholes) if len(wholes) == 1 else wholes[:2]
    step = wholes[2] if len(wholes) == 3 else 1
    if not is_constant(step) or not step:
        raise Unmodelled
    return Span(range, start, stop, step)
