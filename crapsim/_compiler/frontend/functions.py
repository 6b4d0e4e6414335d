"""Compiles `functools.partial`, `functools.cache`, `operator`'s getters, and the `copy` module.

Each public function is a *model*: it stands in for a call that `modelled.py` lists, and raises
`Unmodelled` to decline its arguments.

For example, ``functools.partial(max, 5)(net)`` makes a `Partial` and calls it. All that is left in
the program is ``max(net, 5)``.
"""

import contextlib
import functools
import operator
from typing import Any, cast

from crapsim._compiler.frontend import dicts, sets
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import each_constant, fold, has_few_values
from crapsim._compiler.frontend.kinds import Kind, class_of, described, is_followed, kind_of, member
from crapsim._compiler.frontend.seq import contents, make_list, make_tuple, settled
from crapsim._compiler.frontend.values import (
    MISSING,
    Dict,
    Items,
    NotCompilable,
    Partial,
    Seq,
    Unmodelled,
    Value,
    changeable,
    is_constant,
)

# The kinds of value that are their own copies.
_ATOMS = Kind.NONE | Kind.PLAIN_NUMBER | Kind.TEXT | Kind.TOKEN | Kind.INT_ENUM | Kind.NUMPY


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
