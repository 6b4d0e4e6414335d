"""Compiles the operations of tuples, lists and NumPy arrays, and `min`, `max`, `sum` and the mean.

Each public function is a *model*: it stands in for an operator, function or method that
`modelled.py` lists. It raises `Unmodelled` to let the next row try.

For example, ``(5, 10, 20)[roll % 3]`` becomes a lookup in a table. ``[5, 10, 20][: 2 if won else
1]`` is a list with the slots 5 and 10, whose length is 2 or 1.
"""

import operator
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import cast

from crapsim._compiler.frontend import folding, prelude
from crapsim._compiler.frontend.context import Context, changed_while_in_use
from crapsim._compiler.frontend.iteration import collected, in_any_order, opened
from crapsim._compiler.frontend.kinds import Kind, is_record, kind_of, member
from crapsim._compiler.frontend.merge import as_seq, merge, plain
from crapsim._compiler.frontend.numbers import as_index, not_a_number, number
from crapsim._compiler.frontend.seq import (
    appended,
    contents,
    item_at,
    make_list,
    make_tuple,
    position,
    reshaped,
    settled,
)
from crapsim._compiler.frontend.values import (
    Choice,
    List,
    Seq,
    Span,
    Unmodelled,
    Value,
    cases_of,
    changeable,
    is_constant,
    own,
)
from crapsim._compiler.ir.interpreter import Array
from crapsim._compiler.ir.ops import Op


def _same_type(context: Context, model: Value, seq: Seq) -> Value:
    """Return `seq` as a new list if `model` is a list, and otherwise as a tuple."""
    return make_list(context, seq) if kind_of(model) is Kind.LIST else settled(seq)


def _rewrite(context: Context, items: Value, new: Value) -> List:
    """Compile the replacement of a list's contents, which holds only if play reaches this code."""
    target = own(List, items)
    target.contents = as_seq(context.graph, merge(context.writing(target), new, target.contents))
    return target


def to_list(context: Context, items: Value = (), /) -> Value:
    return make_list(context, collected(context, items))


def to_tuple(context: Context, items: Value = (), /) -> Value:
    return settled(collected(context, items))


def to_record(context: Context, cls: Value, items: Value, /) -> Value:
    """Compile `tuple.__new__(cls, items)`, by which a named tuple is made."""
    if not isinstance(cls, type) or not is_record(cls):
        raise Unmodelled
    seq = collected(context, items)
    context.abandon_if(seq.length.ne(size := len(member(cls, "_fields"))))
    if len(seq.items) < size:
        context.abandon()
    return make_tuple(context, seq.items[:size], cls)


def length(context: Context, items: Value, /) -> Value:
    if is_constant(items):
        return folding.in_python(context, lambda: len(cast("Sequence[Value]", items)))
    return plain(contents(context, items).length)


def joined(context: Context, a: Value, b: Value, /) -> Value:
    """Compile `+` on two tuples or two lists."""
    if kind_of(a) is not kind_of(b):
        context.fail(TypeError)
    start = as_seq(context.graph, contents(context, a), tuple)
    return _same_type(context, a, collected(context, b, start))


def repeated(context: Context, a: Value, b: Value, /) -> Value:
    """Compile `*` on a sequence and a count, in either order."""
    items, times = (a, b) if kind_of(a) in Kind.SEQUENCE else (b, a)
    seq = contents(context, items)

    def one(count: int) -> Value:
        if count * len(seq.items) > folding.MAX_ITEMS:
            context.too_costly()
        return reshaped(context, seq, lambda each: each * max(0, min(count, folding.MAX_ITEMS)))

    count = context.graph.apply(Op.MAX, as_index(context, times), 0)
    return _same_type(context, items, as_seq(context.graph, context.each_number(count, one)))


def at_index(context: Context, items: Value, index: Value, /) -> Value:
    at = as_index(context, index)
    if is_constant(items) and at.is_constant:
        return folding.in_python(context, lambda: cast("Sequence[Value]", items)[at.value])
    return item_at(context, contents(context, items), at)


def in_array(context: Context, array: Array, index: Value, /) -> Value:
    """Compile ``array[index]`` for a known NumPy array and a whole number."""
    if not array.ndim or number(context, index).type != "int":  # a boolean is a mask
        raise Unmodelled
    if is_constant(index):
        return folding.in_python(context, lambda: array[cast(int, index)])
    if len(array) > folding.MAX_SIZE:
        context.too_costly()
    return item_at(context, as_seq(context.graph, array, tuple), as_index(context, index))


def in_grid(context: Context, array: Array, key: Value, /) -> Value:
    """Compile ``array[i, j]``, which picks one element of a known NumPy array."""
    seq = contents(context, key)
    if not seq.length.is_constant or seq.length.value != array.ndim:
        raise Unmodelled

    def one(*indices: Value) -> Value:
        if any(kind_of(x) not in Kind.NUMBER or number(context, x).type != "int" for x in indices):
            raise Unmodelled
        if array.size > folding.MAX_SIZE or all(map(is_constant, indices)):
            return reduce(partial(context.call, operator.getitem), indices, cast(Value, array))
        # Look the element up in the flattened array.
        flat = context.graph.node(0)
        for size, index in zip(array.shape, indices, strict=True):
            at = position(context, context.node(size), number(context, index))
            flat = flat * size + context.within_guard(at, 0)
        return item_at(context, as_seq(context.graph, array.ravel(), tuple), flat)

    return context.each_of(seq.items[: array.ndim], one)


def make_slice(context: Context, /, *bounds: Value) -> Value:
    if all(map(is_constant, bounds)) or not 1 <= len(bounds) <= 3:
        raise Unmodelled
    key = slice(*bounds)
    return Span(slice, key.start, key.stop, key.step)


def _each_slice(
    context: Context, seq: Seq, key: Span | slice, action: Callable[[slice], Value]
) -> Value:
    """Call `action` with each Python `slice` that an index such as ``[:n]`` can be during play.

    The results are merged into one value. Bounds beyond the sequence's ends are clamped first, so
    that few cases remain.
    """
    graph, most = context.graph, len(seq.items) + 1

    def clamped(bound: Value) -> Value:
        if bound is None:
            return None
        if kind_of(bound) not in Kind.NUMBER:
            raise Unmodelled
        capped = graph.apply(Op.MIN, as_index(context, bound), most)
        return plain(graph.apply(Op.MAX, capped, -most))

    bounds = (context.each(each, clamped) for each in (key.start, key.stop, key.step))
    return folding.each_constant(context, Span(slice, *bounds), action)


def at_slice(context: Context, items: Value, key: Span | slice, /) -> Value:
    seq = contents(context, items)

    def one(cut: slice) -> Value:
        return reshaped(context, seq, lambda each: folding.in_python(context, lambda: each[cut]))

    return _same_type(context, items, as_seq(context.graph, _each_slice(context, seq, key, one)))


def _changed(context: Context, seq: Seq, change: Callable[[list[Value]], None]) -> Seq:
    """Return a sequence as it would be after `change`, a function that alters a list in place."""

    def changed(items: tuple[Value, ...]) -> list[Value]:
        result = list(items)
        folding.in_python(context, lambda: change(result))
        return result

    return reshaped(context, seq, changed)


def set_index(context: Context, items: Value, index: Value, value: Value, /) -> None:
    seq = (target := own(List, items)).contents
    at, now = position(context, seq.length, as_index(context, index)), context.writing(target)
    context.spend(len(seq.items) // 4)
    new = tuple(merge(now & at.eq(i), value, x) for i, x in enumerate(seq.items))
    target.contents = Seq(tuple, new, seq.length)


def delete_index(context: Context, items: Value, index: Value, /) -> None:
    seq = own(List, items).contents

    def one(at: int) -> Value:
        return reshaped(context, seq, lambda each: each[:at] + each[at:][1:])

    at = as_index(context, index)
    position(context, seq.length, at)
    size = len(seq.items)
    _rewrite(context, items, context.each_number(at, one, range(-size, size)))


def set_slice(context: Context, items: Value, key: Span | slice, value: Value, /) -> None:
    new, seq = collected(context, value), own(List, items).contents

    def one(cut: slice) -> Value:
        if cut == slice(None):
            return new
        return folding.each_length(
            context, new, lambda row: _changed(context, seq, lambda x: x.__setitem__(cut, row))
        )

    _rewrite(context, items, _each_slice(context, seq, key, one))


def delete_slice(context: Context, items: Value, key: Span | slice, /) -> None:
    seq = own(List, items).contents

    def one(cut: slice) -> Value:
        return _changed(context, seq, lambda x: x.__delitem__(cut))

    _rewrite(context, items, _each_slice(context, seq, key, one))


def append(context: Context, items: Value, value: Value, /) -> None:
    target = own(List, items)
    target.contents = appended(context, target.contents, value, context.writing(target))


def extend(context: Context, items: Value, more: Value, /) -> None:
    """Compile `list.extend`.

    Refuse an iterator over that same list, which would see the new items.
    """
    if kind_of(more) not in Kind.COLLECTION:
        more = opened(context, more)
        if items in changeable([more]):
            raise changed_while_in_use()
    _rewrite(context, items, collected(context, more, own(List, items).contents))


def add_in_place(context: Context, items: Value, more: Value, /) -> Value:
    extend(context, items, more)
    return items


def repeat_in_place(context: Context, items: Value, times: Value, /) -> Value:
    return _rewrite(context, own(List, items), contents(context, repeated(context, items, times)))


def same(context: Context, a: Value, b: Value, /) -> Value:
    """Compile ``a is b or a == b``, the test by which containers find and compare their items."""
    kinds = kind_of(a), kind_of(b)
    if all(kind in Kind.NUMBER for kind in kinds):
        context.abandon_if(not_a_number(context, a) & not_a_number(context, b))
    elif a is b:
        return True
    return plain(context.truth(context.call(operator.eq, a, b)))


def extreme(
    context: Context, function: Callable[..., Value], /, *args: Value, **options: Value
) -> Value:
    """Compile `min` or `max`.

    A fixed number of ints needs just one min or max instruction for each. Anything else is compiled
    as a loop of comparisons.
    """
    if not args or options.keys() - ({"key", "default"} if len(args) == 1 else {"key"}):
        raise Unmodelled
    items = args[0] if len(args) == 1 else make_tuple(context, args)
    source = opened(context, items if "key" in options else in_any_order(context, items))
    graph, cases = context.graph, source.items()
    if cases and not options and all(c is graph.true and _has_kind(Kind.INT, x) for c, x in cases):
        op = Op.MAX if function is max else Op.MIN
        return plain(reduce(partial(graph.apply, op), [context.node(x) for _, x in cases]))
    return context.call(prelude.extreme, function is max, source, **options)


def _has_kind(kind: Kind, value: Value) -> bool:
    return not isinstance(value, Choice) and kind_of(value) in kind


def total(context: Context, items: Value, /, start: Value = 0) -> Value:
    """Compile `sum`, which from Python 3.12 corrects for rounding errors when it adds floats."""
    if not all(
        _has_kind(Kind.NUMBER | Kind.SEQUENCE, x) for _, x in cases_of(start, context.graph.true)
    ):
        raise Unmodelled
    # A set may be summed in any order only if all the numbers are whole.
    exact = Kind.INT | Kind.BOOL if _has_kind(Kind.INT, start) else Kind.NONE
    source = opened(context, in_any_order(context, items, exact))
    values = [start, *(case.value for case in source.items())]
    whole = all(_has_kind(Kind.INT | Kind.BOOL, each) for each in values)
    plainly = whole or sys.version_info < (3, 12)
    return context.call(prelude.plain_sum if plainly else prelude.compensated_sum, source, start)


def mean(context: Context, function: Callable[..., Value], items: Value, /) -> Value:
    """Compile `statistics.mean` or `fmean`.

    For whole numbers that is a sum and a division. For others, Python is asked about each possible
    set of values.
    """

    def unboxed(item: Value) -> Value:
        return context.call(operator.pos, item) if kind_of(item) is Kind.MONEY else item

    seq = collected(context, items)
    if function is statistics.fmean:  # `fmean` takes money as a plain number
        seq = Seq(tuple, tuple(context.each(x, unboxed) for x in seq.items), seq.length)
    if not all(_has_kind(Kind.INT, item) for item in seq.items):
        return folding.fold(context, function, [seq])
    return context.call(prelude.mean, seq, function is statistics.mean)
