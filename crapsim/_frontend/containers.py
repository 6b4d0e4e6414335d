"""Reading and changing tuples, lists, dicts and sets whose contents depend on play."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import islice
from typing import Any

from crapsim._frontend.context import Context
from crapsim._frontend.merge import as_seq, merge, merge_cases, plain
from crapsim._frontend.values import (
    MISSING,
    Case,
    Choice,
    DeadPath,
    Dict,
    List,
    NotCompilable,
    Seq,
    Stream,
    Text,
    Value,
    cases_of,
    is_constant,
)
from crapsim._ir.domain import MAX_VALUES
from crapsim._ir.node import Node

MAX_ITEMS = 20_000
SETS = (set, frozenset)


def make_tuple(context: Context, items: Iterable[Value], kind: type = tuple) -> Value:
    return settled(as_seq(context.graph, tuple(items), kind))


def settled(seq: Seq) -> Value:
    """Return a tuple of constants as itself."""
    if not seq.length.is_constant or not all(map(is_constant, seq.items[: seq.length.value])):
        return seq
    return getattr(seq.kind, "_make", tuple)(seq.items[: seq.length.value])


def make_list(context: Context, items: Value) -> List:
    return List(context.guard, as_seq(context.graph, items, tuple))


def contents(context: Context, value: Value) -> Seq:
    return value.contents if isinstance(value, List) else as_seq(context.graph, value)


def each_length(context: Context, seq: Seq, action: Callable[[tuple[Value, ...]], Value]) -> Value:
    """Act on the items for each length that a sequence can have."""
    lengths = range(len(seq.items) + 1)
    return context.each_number(seq.length, lambda length: action(seq.items[:length]), lengths)


def reshaped(
    context: Context, seq: Seq, change: Callable[[tuple[Value, ...]], Iterable[Value]]
) -> Seq:
    """Apply a change that is written for a tuple of known length."""
    graph, lengths, results = context.graph, {}, []

    def changed(items: tuple[Value, ...]) -> None:
        new = tuple(change(items))
        lengths[len(items)] = len(new)
        results.append(Case(seq.length.eq(len(items)), Seq(tuple, new, graph.node(0))))

    each_length(context, seq, changed)
    return Seq(tuple, merge_cases(results).items, graph.lookup(seq.length, lengths))


def appended(context: Context, seq: Seq, value: Value, condition: Node) -> Seq:
    if condition is context.graph.false:
        return seq
    items = [merge(condition & seq.length.eq(i), value, x) for i, x in enumerate(seq.items)]
    if seq.length.domain.high >= len(items):
        items.append(value)
    return Seq(seq.kind, tuple(items), seq.length + condition.choose(1))


def collected(context: Context, value: Value, start: Seq | None = None) -> Seq:
    """Return all that can be iterated from a value, after `start`."""
    graph = context.graph
    if isinstance(value, Choice):
        return as_seq(graph, context.each(value, lambda each: collected(context, each, start)))
    seq = start or as_seq(graph, ())
    if isinstance(value, Seq | List | tuple) and seq.length.is_constant:
        rest, length = contents(context, value), seq.length.value
        return Seq(tuple, seq.items[:length] + rest.items, rest.length + length)
    for condition, item in opened(context, value).items():
        if seq.length.is_constant and condition is graph.true:
            seq = as_seq(graph, (*seq.items[: seq.length.value], item))
        else:
            seq = appended(context, seq, item, condition)
    return seq


def has_key(context: Context, table: Dict, key: Hashable) -> Node:
    cases = cases_of(table.entries.get(key, MISSING), context.graph.true)
    return ~context.graph.some(case.condition for case in cases if case.value is MISSING)


def present(value: Value) -> Value:
    """Return a value that is known not to be missing."""
    if not isinstance(value, Choice):
        return value
    cases = tuple(case for case in value.cases if case.value is not MISSING)
    return Choice(cases) if len(cases) > 1 else cases[0].value


def opened(context: Context, value: Value, any_order: bool = False) -> Stream:
    """Start to iterate over a value."""
    graph = context.graph
    if isinstance(value, Stream):
        if value.used and value.single_use:
            raise NotCompilable("an iterator is used twice", "make it a list first")
        value.used = True
        return value
    if isinstance(value, Choice):
        streams = context.attempts(value.cases, lambda each: opened(context, each, any_order))
        return Stream(lambda: _overlaid(context, streams))
    if isinstance(value, Seq | List):

        def items() -> list[Case]:
            seq = contents(context, value)
            return [Case(seq.length > i, item) for i, item in enumerate(seq.items)]

        return Stream(items)
    if isinstance(value, Dict):
        if value.kind is dict or any_order:
            return Stream(lambda: list(value.order))
        if any(case.condition is not graph.true for case in value.order):
            raise NotCompilable(
                "it loops over a set that depends on play", "loop over sorted() of it"
            )
        value = {case.value for case in value.order}
    if isinstance(value, Node) or value is None:
        context.fail(TypeError())
    if not is_constant(value):
        return opened(context, each_constant(context, value, tuple))
    if not isinstance(value, Iterable):
        raise NotCompilable(f"it loops over a {type(value).__name__}")
    if iter(value) is value:
        raise NotCompilable("it takes values from an iterator outside itself", "use a tuple")
    listed = [Case(graph.true, item) for item in islice(value, MAX_ITEMS + 1)]
    if len(listed) > MAX_ITEMS:
        raise NotCompilable(f"it loops over more than {MAX_ITEMS:,} items", "index them instead")
    return Stream(lambda: listed)


def _overlaid(context: Context, streams: list[Case]) -> list[Case]:
    """Iterate over whichever of several streams is the real one, position by position."""
    rows = [[Case(outer & inner, x) for inner, x in stream.items()] for outer, stream in streams]
    columns = (
        [row[i] for row in rows if i < len(row)] for i in range(max(map(len, rows), default=0))
    )
    return [
        Case(context.graph.some(c.condition for c in each), merge_cases(each)) for each in columns
    ]


def each_constant(context: Context, value: Value, action: Callable[[Value], Value]) -> Value:
    """Act on each ordinary Python value that a symbolic one can be."""

    def split(each: Value, then: Callable[[Value], Value]) -> Value:
        return each_constant(context, each, then)

    if is_constant(value):
        return action(value)
    if isinstance(value, Choice):
        return context.each(value, lambda each: split(each, action))
    if isinstance(value, Node):
        return context.each_number(value, action)
    if isinstance(value, Text):
        return context.each_of(value.parts, lambda *parts: action("".join(map(str, parts))), split)
    if isinstance(value, Seq | List | Stream):
        seq = collected(context, value)
        make = getattr(value.kind, "_make", tuple) if isinstance(value, Seq) else list
        return each_length(
            context,
            seq,
            lambda items: context.each_of(items, lambda *all_: action(make(all_)), split),
        )
    if isinstance(value, Dict):
        keys = list(dict.fromkeys(case.value for case in value.order))

        def whole(*values: Value) -> Value:
            return action(
                value.kind({k: v for k, v in zip(keys, values, strict=True) if v is not MISSING})
            )

        return context.each_of([value.entries[key] for key in keys], whole, split)
    raise NotCompilable("a function or the player is passed to code that cannot be compiled")


def _checked_key(context: Context, key: Value) -> Hashable:
    if not isinstance(key, Hashable):
        context.fail(TypeError())
    return key


def each_key(
    context: Context, key: Value, keys: Iterable[Hashable], action: Callable[[Value], Value]
) -> Value:
    """Act on each of some keys that a value can equal, and with `MISSING` for any other."""

    def by_kind(value: Value) -> Value:
        if not isinstance(value, Node) or value.type == "bool" or value.domain.values:
            return each_constant(context, value, lambda each: action(_checked_key(context, each)))
        numbers: list[Any] = [each for each in keys if type(each) in (int, float)]
        cases = [Case(value.eq(each), each) for each in numbers]
        other = ~context.graph.some(case.condition for case in cases)
        return context.over([*cases, Case(other, MISSING)], action)

    return context.each(key, by_kind)


def look_up(context: Context, table: Dict | Mapping[Value, Value], key: Value) -> Value:
    """Return a key's value, or `MISSING`."""
    entries = table.entries if isinstance(table, Dict) else table
    return context.given(each_key(context, key, list(entries), lambda k: entries.get(k, MISSING)))


def required(context: Context, value: Value, error: BaseException) -> Value:
    """Raise where a value is missing."""
    cases = cases_of(value, context.graph.true)
    context.raise_if(context.graph.some(c.condition for c in cases if c.value is MISSING), error)
    if value is MISSING:
        raise DeadPath
    return present(value)


def or_else(context: Context, value: Value, default: Value) -> Value:
    cases = cases_of(value, context.graph.true)
    return merge_cases([Case(c, default if each is MISSING else each) for c, each in cases])


def store(context: Context, table: Dict, key: Value, value: Value) -> None:
    """Set a key, or with `MISSING` delete it."""

    def one(key: Hashable) -> None:
        condition, there = (
            context.writing(table),
            has_key(context, table, _checked_key(context, key)),
        )
        if value is MISSING:
            table.order = [Case(c & ~condition if k == key else c, k) for c, k in table.order]
        elif (inserted := condition & ~there) is not context.graph.false:
            table.order.append(Case(inserted, key))
        table.entries[key] = merge(condition, value, table.entries.get(key, MISSING))

    each_constant(context, key, one)


def make_dict(context: Context, kind: type, pairs: Iterable[tuple[Value, Value]] = ()) -> Dict:
    table = Dict(context.guard, kind)
    for key, value in pairs:
        store(context, table, key, value)
    return table


def rewrite(context: Context, target: List, new: Seq) -> None:
    target.contents = as_seq(context.graph, context.written(target, new, target.contents))


def position(context: Context, seq: Seq, index: Node) -> Node:
    """Count an index from the front, and raise where it is out of range."""
    if index.type == "float":
        context.fail(TypeError())
    index = (index < 0).choose(index + seq.length, index)
    context.raise_if((index < 0) | (index >= seq.length), IndexError())
    return index


def item_at(context: Context, seq: Seq, index: Node) -> Value:
    index = position(context, seq, index)
    if len(seq.items) > MAX_VALUES and all(type(x) in (int, float, str) for x in seq.items):
        # A long table of constants is looked up, since a case for each item would be slow.
        index = context.within_guard(index, 0)
        if all(type(item) is int for item in seq.items):
            return plain(context.graph.lookup(index, dict(enumerate(seq.items))))
        firsts: dict[str, int] = {}
        same = {i: firsts.setdefault(repr(item), i) for i, item in enumerate(seq.items)}
        first = context.graph.lookup(index, same)
        return context.given(context.each_number(first, seq.items.__getitem__, firsts.values()))
    return context.given(context.each_number(index, seq.items.__getitem__, range(len(seq.items))))


def length_of(context: Context, value: Value) -> Value:
    if isinstance(value, Seq | List):
        return plain(contents(context, value).length)
    if isinstance(value, Dict):
        counts = (has_key(context, value, key).choose(1) for key in value.entries)
        return plain(sum(counts, context.graph.node(0)))
    if isinstance(value, Stream) and not value.single_use:
        return plain(
            sum((case.condition.choose(1) for case in value.items()), context.graph.node(0))
        )
    if isinstance(value, Node | Stream) or value is None:
        context.fail(TypeError())
    return each_constant(context, value, len)
