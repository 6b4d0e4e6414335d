"""Compiles the operators and built-in functions whose rules belong to no one type.

Each function is a *model*: it stands in for a call that `modelled.py` lists, and raises
`Unmodelled` to decline its arguments.

For example, ``net += 5`` becomes ``net + 5``, since an int cannot change in place. ``net == None``
is False, and ``net < "a"`` raises `TypeError`.
"""

import operator
from collections.abc import Callable

from crapsim._compiler.frontend import prelude
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import in_python
from crapsim._compiler.frontend.iteration import range_length
from crapsim._compiler.frontend.kinds import Kind, class_of, kind_of, member
from crapsim._compiler.frontend.merge import plain
from crapsim._compiler.frontend.numbers import as_index
from crapsim._compiler.frontend.values import (
    MISSING,
    ChangesOutside,
    Span,
    Unmodelled,
    Value,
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
