"""Compiles the operators and built-in functions whose rules belong to no one type.

They include `functools.partial`, `functools.cache`, `operator`'s getters, and the `copy` module.
Each public function is a *model*: it stands in for a call that `modelled.py` lists, and raises
`Unmodelled` to decline its arguments.

For example, ``net += 5`` becomes ``net + 5``, since an int cannot change in place. ``net == None``
is False, and ``functools.partial(max, 5)(net)`` leaves only ``max(net, 5)`` in the program.
"""

import contextlib
import functools
import operator
from collections.abc import Callable
from typing import Any, cast

from crapsim._compiler.frontend import dicts, prelude, sets
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import each_constant, fold, has_few_values, in_python
from crapsim._compiler.frontend.iteration import range_length
from crapsim._compiler.frontend.kinds import Kind, class_of, described, is_followed, kind_of, member
from crapsim._compiler.frontend.merge import plain
from crapsim._compiler.frontend.numbers import as_index
from crapsim._compiler.frontend.seq import contents, make_list, make_tuple, settled
from crapsim._compiler.frontend.values import (
    MISSING,
    ChangesOutside,
    Dict,
    Items,
    NotCompilable,
    Partial,
    Seq,
    Span,
    Unmodelled,
    Value,
    changeable,
    expect,
    is_constant,
)
from crapsim._compiler.ir.interpreter import Array
from crapsim._compiler.ir.ops import Op

_NAMES = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_SYMBOLS = "+ - * @ / // % ** << >> & | ^"
# Each in-place operator, such as `iadd`, with the plain one.
IN_PLACE = {getattr(operator, f"i{x}"): getattr(operator, f"__{x}__") for x in _NAMES.split()}
BY_SYMBOL = {
    **dict(zip(_SYMBOLS.split(), IN_PLACE.values(), strict=True)),
    **dict(zip((f"{symbol}=" for symbol in _SYMBOLS.split()), IN_PLACE, strict=True)),
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "[]": operator.getitem},
}
# The kinds of value that are their own copies.
_ATOMS = Kind.NONE | Kind.PLAIN_NUMBER | Kind.TEXT | Kind.TOKEN | Kind.INT_ENUM | Kind.NUMPY


def type_error(context: Context, /, *_: Value) -> Value:
    context.fail(TypeError)


def in_place(context: Context, function: Callable[..., Value], a: Value, b: Value, /) -> Value:
    """Compile `+=` or the like on an immutable value, as the plain operator."""
    if member(class_of(a), f"__{function.__name__}__") is not MISSING:
        raise ChangesOutside if is_constant(a) else Unmodelled
    return context.call(IN_PLACE[function], a, b)


def unlike(context: Context, test: object, a: Value, b: Value, /) -> Value:
    """Compile a comparison of unrelated built-in types: they are unequal, and have no order."""
    kinds = kind_of(a), kind_of(b)
    if kinds[0] is kinds[1] or all(kind in Kind.NUMBER for kind in kinds):
        raise Unmodelled
    return test is operator.ne if test in (operator.eq, operator.ne) else context.fail(TypeError)


def truth_by_length(context: Context, value: Value, /) -> Value:
    return bool(value) if is_constant(value) else plain(context.truth(context.call(len, value)))


def truth_of_rest(context: Context, value: Value, /) -> Value:
    """Compile `bool` of None, a string, an iterator, a function or a strategy's `player` argument.

    Any of these that depends on the dice is true, since such a string has a number in it.
    """
    return bool(value) if is_constant(value) else True


def truth(context: Context, function: object, value: Value, /) -> Value:
    return plain(~context.truth(value) if function is operator.not_ else context.truth(value))


def index(context: Context, value: Value, /) -> Value:
    return plain(as_index(context, value))


def length_of_range(context: Context, numbers: Value, /) -> Value:
    if not isinstance(numbers, Span):
        return in_python(context, lambda: len(expect(range, numbers)))
    return plain(context.graph.apply(Op.MAX, range_length(context, numbers), 0))


def type_of(context: Context, value: Value, /) -> Value:
    return class_of(value)


def is_callable(context: Context, value: Value, /) -> Value:
    return kind_of(value) is Kind.FUNCTION or member(class_of(value), "__call__") is not MISSING


def in_range(context: Context, numbers: Value, x: Value, /) -> Value:
    if not is_constant(numbers):
        raise Unmodelled
    return context.call(prelude.in_range, numbers, x)


def in_row(context: Context, array: Array, x: Value, /) -> Value:
    """Compile ``x in array`` for a known NumPy array of numbers with one dimension."""
    if array.ndim != 1 or array.dtype.kind == "U":
        raise Unmodelled
    return context.call(prelude.contains, array, x)


def make_partial(context: Context, function: Value, /, *args: Value, **keywords: Value) -> Value:
    if member(type(function), "__call__") is MISSING and kind_of(function) is not Kind.FUNCTION:
        raise Unmodelled
    # An unknown object may be a `functools.Placeholder`, which moves the other arguments.
    if any(is_constant(x) and kind_of(x) is Kind.UNKNOWN for x in args):
        raise Unmodelled
    return Partial(function, args, keywords)


def call_partial(context: Context, partial: Any, /, *args: Value, **keywords: Value) -> Value:
    """Compile a call of a `functools.partial` that was made outside the function."""
    if Kind.UNKNOWN in map(kind_of, partial.args):  # one may be a `functools.Placeholder`
        raise Unmodelled
    return context.call(partial.func, *partial.args, *args, **partial.keywords | keywords)


def call_getter(context: Context, _: object, getter: Any, value: Value, /) -> Value:
    """Compile a call of an `operator.itemgetter` or `operator.attrgetter`."""
    cls, keys = getter.__reduce__()
    found = [
        context.call(operator.getitem, value, key)
        if cls is operator.itemgetter
        else functools.reduce(functools.partial(context.call, getattr), key.split("."), value)
        for key in keys
    ]
    return found[0] if len(found) == 1 else make_tuple(context, found)


def _types(value: Value) -> object:
    """Return the classes of the numbers in a cache's key, nested as its tuples are."""
    if isinstance(value, tuple) and kind_of(value) is Kind.TUPLE:
        return tuple(map(_types, value))
    return type(value) if kind_of(value) in Kind.NUMBER else None


def call_cached(context: Context, cached: Any, /, *args: Value, **keywords: Value) -> Value:
    """Compile a call of a function that is wrapped in `functools.cache` or `lru_cache`.

    If the arguments have few values, the real cache is called with each. Otherwise the wrapped
    function is interpreted. Cases in which the cache could change the result are refused: it
    returns one shared object, and may take 1, 1.0 and True for the same key.
    """
    values, name = (*args, *keywords.values()), getattr(cached, "__name__", "")

    def for_real(known: tuple[object, ...]) -> Value:
        problem = f"{name} has a cache, and is given equal numbers of two types"
        named = dict(zip(keywords, known[len(args) :], strict=True))
        if (key := (dicts.hashable(context, known), *keywords)) not in context.uses[id(cached)]:
            # A real call cannot be stopped, so interpret it first to find any huge work.
            with context.uncaught(), contextlib.suppress(NotCompilable):
                context.call(cached.__wrapped__, *known[: len(args)], **named)
        context.require_one_use(cached, key, _types(known), problem)
        return fold(context, cached, known[: len(args)], named)

    def followed(value: Value) -> Value:
        # The cache never takes a lone int for an equal float or bool.
        if kind_of(value) is not Kind.INT:
            raise Unmodelled(f"the cache of {name} has too many keys", "take it off")
        result = context.call(cached.__wrapped__, value)
        if changeable([result]) or isinstance(result, Items):
            raise NotCompilable(f"{name} caches a list, dict or set", "return a tuple")
        return result

    if not is_followed(cached.__wrapped__):
        raise Unmodelled
    if all(map(has_few_values, values)):
        return each_constant(context, make_tuple(context, values), for_real)
    return context.each(args[0] if len(values) == len(args) == 1 else None, followed)


def shallow_copy(context: Context, value: Value, /) -> Value:
    if kind_of(value) is Kind.TUPLE:
        return settled(contents(context, value))
    method = member(class_of(value), "copy")
    return value if kind_of(value) in _ATOMS else context.call(method, value)


def deep_copy(context: Context, original: Value, /) -> Value:
    seen: dict[int, Value] = {}

    def one(value: Value) -> Value:
        context.spend()
        kind = kind_of(value)
        if kind in _ATOMS:
            return value
        if kind not in Kind.SEQUENCE | Kind.DICT | Kind.SET:
            raise Unmodelled(f"it copies a {described(value)}")
        if kind is not Kind.TUPLE and id(value) in seen:
            raise Unmodelled("it copies something that holds one list or dict twice")
        seen[id(value)] = value
        if kind in Kind.DICT | Kind.SET:
            keys = value.entries if isinstance(value, Dict) else cast("set[Value]", value)
            for key in keys:
                one(key)  # this refuses a key that would need copying
        if kind is Kind.SET:
            return sets.unordered_copy(context, value, class_of(value))
        if kind is Kind.DICT:
            made = dicts.to_dict(context, value)
            made.entries = {key: context.each(x, one) for key, x in made.entries.items()}
            return made
        seq = contents(context, value)
        seq = Seq(seq.cls, tuple(context.each(x, one) for x in seq.items), seq.length)
        return make_list(context, seq) if kind is Kind.LIST else settled(seq)

    return one(original)
