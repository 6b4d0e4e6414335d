"""Compiles f-strings and other formatting of numbers that are known only during play.

Such a string stays in pieces, as a `Text`. A list of bets can then be read with its amounts as they
are, and need not be spelled out for every value that they can have.

For example, ``f"pass {net}"`` is the two pieces "pass " and the node for `net`.
"""

import re
import string
from collections.abc import Iterable
from itertools import groupby

from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import MAX_SIZE, has_few_values
from crapsim._compiler.frontend.kinds import Kind, kind_of
from crapsim._compiler.frontend.numbers import number
from crapsim._compiler.frontend.values import (
    MISSING,
    Seq,
    Spelled,
    Text,
    Unmodelled,
    Value,
    expect,
    is_constant,
)
from crapsim._compiler.ir.node import Node

# The format specifications that cannot raise an error, by the type of the number.
_START = r"[<>^]?[+ ]?([1-9][0-9]?)?,?"
_SPECS = {"int": _START + r"(d|(\.[0-9])?[efg%])?", "float": _START + r"(\.[0-9])?[efg%]?"}


def joined(context: Context, /, *texts: Value) -> Value:
    """Concatenate strings, some of which may contain numbers that are known only during play."""
    if any(kind_of(text) is not Kind.TEXT for text in texts):  # such as a subclass
        raise Unmodelled("it joins something other than plain text")
    each = (x.pieces if isinstance(x, Text) else [expect(str, x)] for x in texts)
    flat = [piece for pieces in each for piece in pieces if piece != ""]
    context.spend(len(flat) // 10)
    if sum(len(x) if isinstance(x, str) else 20 for x in flat) > MAX_SIZE:
        context.too_costly()
    # Known pieces that stand side by side become one.
    pieces: list[str | Node | Spelled] = []
    for known, run in groupby(flat, is_constant):
        items = list(run)
        pieces += ["".join(map(str, items))] if known else items
    return Text(tuple(pieces)) if not all(map(is_constant, pieces)) else "".join(map(str, pieces))


def joined_all(context: Context, texts: Iterable[Value]) -> Value:
    """Compile the concatenation of strings, where the dice may decide which string each one is."""
    return context.each_of(list(texts), lambda *each: joined(context, *each))


def of_number(context: Context, function: object, value: Value, /, *spec: Value) -> Value:
    """Compile `str`, `repr` or `format` of a number, as text that holds the number unformatted."""
    node = number(context, value)
    usual: list[tuple[str, ...]] = [()]  # the specifications that give the same text as `str`
    if function is format:
        usual += [("",), ("d",)] if node.type == "int" else [("",)]
    kinds = Kind.INT | Kind.FLOAT | Kind.MONEY
    if function in (str, format) and node.type == "int":
        kinds |= Kind.NUMPY
    if kind_of(value) not in kinds or not all(type(each) is str for each in spec):
        raise Unmodelled
    if spec in usual:
        return str(node.value) if node.is_constant else Text((node,))
    if function is not format or len(spec) > 1 or has_few_values(value):
        raise Unmodelled
    if not re.fullmatch(_SPECS[node.type], how := str(*spec)):
        raise Unmodelled
    # Format it only when it is read, as an error's message may never be.
    return Text((Spelled(node, how),))


def of_text(context: Context, function: object, text: Value, /, *spec: Value) -> Value:
    """Compile `str` or `format` of a string with no format specification, which changes nothing."""
    if spec and (function is str or len(spec) > 1 or type(spec[0]) is not str or spec[0]):
        raise Unmodelled
    return text


def by_format(context: Context, template: Value, /, *args: Value, **named: Value) -> Value:
    """Compile `str.format`, for a known template with no `.`, `[]` or `!` in its fields."""
    if not isinstance(template, str) or not re.fullmatch(r"([^{}]|\{\w*(:[^{}]*)?\})*", template):
        raise Unmodelled
    fields = list(string.Formatter().parse(template))
    names = [name for _, name, _, _ in fields if name is not None]
    if "" in names and any(name.isdigit() for name in names):
        raise Unmodelled
    # Find each field's value, by its name, its number or its turn.
    given, unnamed = named | {str(i): arg for i, arg in enumerate(args)}, iter(args)
    values = [given.get(name, MISSING) if name else next(unnamed, MISSING) for name in names]
    if any(value is MISSING for value in values) or any(map(str.isdigit, named)):
        raise Unmodelled
    pieces = []
    for literal, name, spec, _ in fields:
        pieces += [literal, "" if name is None else context.call(format, values.pop(0), spec)]
    return joined_all(context, pieces)


def by_percent(context: Context, template: Value, values: Value, /) -> Value:
    """Compile ``template % values``, for a known template with only `%s` and `%d` fields."""
    if isinstance(values, Seq) and values.length.is_constant:
        items = values.items[: values.length.value]
    else:
        items = () if kind_of(values) is Kind.TUPLE else (values,)
    pieces = re.split("(%[sd])", template) if isinstance(template, str) else []
    if len(pieces) != 2 * len(items) + 1 or "%" in "".join(pieces[::2]) or not items:
        raise Unmodelled
    for field, item in zip(pieces[1::2], items, strict=True):
        is_int = type(item) is int or (isinstance(item, Node) and item.type == "int")
        if field == "%d" and not is_int:
            raise Unmodelled
    filled: list[Value] = list(pieces)
    filled[1::2] = [context.call(str, item) for item in items]
    return joined_all(context, filled)
