"""The standard library's wrappers of functions, and its copies of objects."""

import functools
import operator
from typing import Any

from crapsim._frontend import dicts
from crapsim._frontend.constants import in_python
from crapsim._frontend.context import Context
from crapsim._frontend.kinds import Kind, class_of, described, is_followed, kind_of, member
from crapsim._frontend.seq import contents, make_list, make_tuple, settled
from crapsim._frontend.values import (
    MISSING,
    NotCompilable,
    Partial,
    Seq,
    Stream,
    Unmodelled,
    Value,
    changeable,
    is_constant,
)

_ATOMS = Kind.NONE | Kind.PLAIN_NUMBER | Kind.TEXT | Kind.TOKEN | Kind.INT_ENUM | Kind.NUMPY


def make_partial(context: Context, function: Value, /, *args: Value, **keywords: Value) -> Value:
    if member(type(function), "__call__") is MISSING and kind_of(function) is not Kind.FUNCTION:
        raise Unmodelled
    if any(is_constant(x) and kind_of(x) is Kind.UNKNOWN for x in args):  # as for a `Placeholder`
        raise Unmodelled
    return Partial(function, args, keywords)


def call_partial(context: Context, partial: Any, /, *args: Value, **keywords: Value) -> Value:
    if Kind.UNKNOWN in map(kind_of, partial.args):  # it may be a `Placeholder`
        raise Unmodelled
    return context.call(partial.func, *partial.args, *args, **partial.keywords | keywords)


def call_getter(context: Context, _: object, getter: Any, value: Value, /) -> Value:
    cls, keys = getter.__reduce__()
    found = [
        context.call(operator.getitem, value, key)
        if cls is operator.itemgetter
        else functools.reduce(functools.partial(context.call, getattr), key.split("."), value)
        for key in keys
    ]
    return found[0] if len(found) == 1 else make_tuple(context, found)


def call_cached(context: Context, cached: Any, /, *args: Value, **keywords: Value) -> Value:
    """A cache hands out one object again and again, and takes 1, 1.0 and True for one key."""
    values = (*args, *keywords.values())

    def one(*each: Value) -> Value:
        for place, value in enumerate(each):
            if (kind := kind_of(value)) in Kind.NUMBER:
                problem = f"{cached.__name__} has a cache, and is given numbers of several types"
                context.require_one_use(cached, place, kind, problem)
            elif (
                not is_constant(value)
                and kind is not Kind.TEXT
                and (kind is not Kind.TUPLE or changeable([value]))
            ):
                raise NotCompilable(
                    f"{cached.__name__} has a cache, and is given a {described(value)}"
                )
        first, named = each[: len(args)], dict(zip(keywords, each[len(args) :], strict=True))
        if all(map(is_constant, each)):
            return in_python(context, lambda: cached(*first, **named), has_code=True)
        for value in filter(is_constant, each):
            in_python(context, functools.partial(hash, value), has_code=True)
        result = context.call(cached.__wrapped__, *first, **named)
        if changeable([result]) or isinstance(result, Stream):
            raise NotCompilable(f"{cached.__name__} caches a list, dict or set", "return a tuple")
        return result

    if not is_followed(cached.__wrapped__):
        raise Unmodelled
    return context.each_of(values, one)


def shallow_copy(context: Context, value: Value, /) -> Value:
    method = member(class_of(value), "copy")
    return value if kind_of(value) in _ATOMS | Kind.TUPLE else context.call(method, value)


def deep_copy(context: Context, original: Value, /) -> Value:
    seen: dict[int, Value] = {}

    def one(value: Value) -> Value:
        context.spend()
        kind = kind_of(value)
        if kind in _ATOMS:
            return value
        if kind not in Kind.SEQUENCE | Kind.DICT or class_of(value) not in (tuple, list, dict):
            raise Unmodelled(f"it copies a {described(value)}")
        if kind is not Kind.TUPLE and seen.setdefault(id(value), marker := [value]) is not marker:
            raise Unmodelled("it copies something that holds one list or dict twice")
        if kind is Kind.DICT:
            made = dicts.to_dict(context, value)
            made.entries = {key: context.each(x, one) for key, x in made.entries.items()}
            return made
        seq = contents(context, value)
        seq = Seq(tuple, tuple(context.each(x, one) for x in seq.items), seq.length)
        return make_list(context, seq) if kind is Kind.LIST else settled(seq)

    return one(original)
