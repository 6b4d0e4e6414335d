"""The basic operations on a `Seq`: a tuple, or a list's contents, that may depend on play.

A `Seq` has a slot for each item that it can ever hold, and a node for its length. `sequences.py`
builds Python's tuples and lists from these operations.

For example, after ``h = [4]`` and ``if won: h.append(6)``, the slots are 4 and 6, and the length is
``select(won, 1, 0) + 1``.
"""

from collections.abc import Callable, Iterable
from typing import cast

import numpy as np

from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import MAX_ITEMS, each_length, tuple_of
from crapsim._compiler.frontend.merge import as_seq, boxed, merge
from crapsim._compiler.frontend.values import List, Seq, Value, is_constant
from crapsim._compiler.ir.domain import MAX_VALUES
from crapsim._compiler.ir.node import Node


def make_tuple(context: Context, items: Iterable[Value], cls: type = tuple) -> Value:
    """Make a tuple of class `cls`, or the compiler's stand-in for one if an item is not known."""
    return settled(as_seq(context.graph, tuple(items), cls))


def settled(seq: Seq) -> Value:
    """Convert the compiler's stand-in for a tuple to a real tuple, if all of it is constant."""
    if not seq.length.is_constant or not all(map(is_constant, seq.items[: seq.length.value])):
        return seq
    return tuple_of(seq.cls, seq.items[: seq.length.value])


def make_list(context: Context, items: Value) -> List:
    return List(context.guard, as_seq(context.graph, items, tuple))


def contents(context: Context, value: Value) -> Seq:
    """Return the current items and length of any list or tuple, real or symbolic, as a `Seq`."""
    return value.contents if isinstance(value, List) else as_seq(context.graph, value)


def bounded(context: Context, seq: Seq) -> Seq:
    """Check that a sequence is short enough to compile, and return it.

    If it is not, stop compiling this code, so that a slower engine plays the sessions that reach
    it.
    """
    context.spend(len(seq.items) // 100)
    if len(seq.items) > MAX_ITEMS:
        context.too_costly()
    return seq


def reshaped(
    context: Context, seq: Seq, change: Callable[[tuple[Value, ...]], Iterable[Value]]
) -> Seq:
    """Apply `change`, a function of a plain tuple, to a sequence whose length may depend on play.

    It is applied once for each possible length, and the actual length selects the result in play.
    """
    graph, results = context.graph, dict[int, tuple[Value, ...]]()

    def changed(items: tuple[Value, ...]) -> None:
        results[len(items)] = bounded(context, as_seq(graph, tuple(change(items)))).items

    def in_slot(at: int) -> Value:
        # Most lengths put the same item in a slot, so only a change of item needs a test.
        *shorter, (_, after) = ((n, new[at]) for n, new in results.items() if at < len(new))
        value = after
        for length, item in reversed(shorter):
            if item is not after:
                context.spend(1)
                value, after = merge(seq.length <= length, item, value), item
        return value

    each_length(context, seq, changed)
    lengths = {length: len(new) for length, new in results.items()}
    items = tuple(map(in_slot, range(max(lengths.values()))))
    return Seq(tuple, items, graph.lookup(seq.length, lengths))


def appended(context: Context, seq: Seq, value: Value, condition: Node) -> Seq:
    """Return a copy of a sequence that has one more item at its end when the condition holds."""
    graph = context.graph
    if condition is graph.false:
        return seq
    context.spend(len(seq.items) // 100)
    if seq.length.is_constant:
        items = [*seq.items[: seq.length.value], value]
    else:
        items = [merge(condition & seq.length.eq(i), value, x) for i, x in enumerate(seq.items)]
        if seq.length.domain.high >= len(items):
            items.append(value)
    return Seq(seq.cls, tuple(items), seq.length + condition.choose(1))


def position(context: Context, length: Node, index: Node) -> Node:
    """Convert an index that may be negative to one from the front, or raise `IndexError`."""
    index = (index < 0).choose(index + length, index)
    context.raise_if((index < 0) | (index >= length), IndexError)
    return index


def item_at(context: Context, seq: Seq, index: Node) -> Value:
    """Compile ``seq[index]`` for an index that may depend on play."""
    index = position(context, seq.length, index)
    if len(seq.items) > MAX_VALUES and not index.is_constant:
        # A long table of constants is looked up, since a case for each item would be slow.
        context.spend(len(seq.items) // 50)
        classes = set(map(type, seq.items))
        if classes in ({int}, {np.int64}):
            table = dict(enumerate(map(int, cast("Iterable[int]", seq.items))))
            return boxed(classes.pop(), context.graph.lookup(context.within_guard(index, 0), table))
        are_numpys = all(issubclass(cls, np.generic) for cls in classes)
        if are_numpys or classes <= {bool, int, float, str, type(None)}:
            # Map each index to the first one with an equal item, which leaves few cases.
            firsts: dict[tuple[type, str], int] = {}
            same = {i: firsts.setdefault((type(x), str(x)), i) for i, x in enumerate(seq.items)}
            first = context.graph.lookup(context.within_guard(index, 0), same)
            return context.given(context.each_number(first, seq.items.__getitem__, firsts.values()))
    return context.given(context.each_number(index, seq.items.__getitem__, range(len(seq.items))))
