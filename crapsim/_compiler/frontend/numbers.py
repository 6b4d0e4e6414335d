"""Compiles Python's arithmetic on numbers known only during play, exact to the last bit.

Each public function with `context` first is a *model*: it stands in for an operator or a function
that `modelled.py` lists. It raises `Unmodelled` to let the next row try. The class of a result, or
its `TypeError`, is found by trying the operation on example numbers.

For example, ``net // 2`` becomes a division of whole numbers, and ``net / 2`` one of floats. ``7 //
net`` also raises `ZeroDivisionError` under the condition ``net == 0``.
"""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from crapsim._base.tracking import Amount, exact
from crapsim._compiler.frontend import prelude
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import real_number
from crapsim._compiler.frontend.kinds import Kind, class_of, kind_of
from crapsim._compiler.frontend.merge import NUMBERS, NUMPYS, boxed, plain
from crapsim._compiler.frontend.values import Boxed, Seq, Unmodelled, Value, is_constant
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op

Function = Callable[..., Any]

BITWISE = {operator.and_: Op.BIT_AND, operator.or_: Op.BIT_OR, operator.xor: Op.BIT_XOR}
ROUNDING: dict[Function, Op] = {
    int: Op.TRUNC,
    math.trunc: Op.TRUNC,
    math.floor: Op.FLOOR,
    math.ceil: Op.CEIL,
}
_EXAMPLES = {"bool": True, "int": 3, "float": 1.5}
_HELD_AS = NUMBERS | NUMPYS
_EXACT = 2**53  # a larger whole number may change as it becomes a float
_LARGE = 2.0**50  # a float above this has too few bits after its point to round safely


def number(context: Context, value: Value) -> Node:
    """Convert a Python number, a NumPy number or a sum of money to a compiled expression."""
    if isinstance(value, Boxed):
        return value.node
    return context.graph.node(value.item() if isinstance(value, np.generic) else exact(value))


def as_node(context: Context, value: Value) -> Node:
    """Convert a number to a compiled expression (`Node`), with a bool becoming the int 0 or 1."""
    node = number(context, value)
    return context.graph.to_int(node) if node.type == "bool" else node


def _as_float(context: Context, x: Node) -> Node:
    if x.type == "int" and x.is_constant and abs(x.value) > _EXACT:
        raise Unmodelled
    return context.graph.to_float(x)


@cache
def _class_by_example(function: Function, *forms: tuple[type, str]) -> type | None:
    """Find the class of a function's result by calling it on sample numbers.

    Each of `forms` describes one argument: its class, and whether it is stored as a bool, an int or
    a float. Return None if the call raises `TypeError`.
    """
    try:
        with np.errstate(all="ignore"):
            return type(function(*(real_number(cls, _EXAMPLES[held]) for cls, held in forms)))
    except TypeError:
        return None


def _result(context: Context, function: Function, *values: Value) -> Callable[[Node], Value]:
    """Return a function that labels a compiled result with the class `function(*values)` returns.

    If Python would reject these arguments' types, compile the raising of `TypeError`.
    """
    classes = [int if kind_of(x) is Kind.INT_ENUM else class_of(x) for x in values]
    if np.bool_ in classes and Amount in classes:
        raise Unmodelled
    forms = zip(classes, (number(context, x).type for x in values), strict=True)
    cls = _class_by_example(function, *forms)
    if cls is None:
        context.fail(TypeError)

    def typed(node: Node) -> Value:
        if _HELD_AS.get(cls) != node.type:
            raise Unmodelled
        if cls is np.int64:  # NumPy would wrap around on overflow
            context.abandon_if((node > 2**62) | (node < -(2**62)))
        if cls is np.float64:  # NumPy would warn of an infinity or a NaN
            abandon_unless_finite(context, node)
        return boxed(cls, node)

    return typed


def as_index(context: Context, value: Value) -> Node:
    """Convert a number used as an index or a count to a compiled integer expression.

    A float raises `TypeError`.
    """
    if class_of(value) is np.bool_:
        raise Unmodelled
    if (node := as_node(context, value)).type == "float":
        context.fail(TypeError)
    return node


def _size(x: Node, depth: int = 8) -> float:
    """Return an upper bound on a float's magnitude in play, or infinity if it may not be finite."""
    if x.is_constant or x.op is Op.TO_FLOAT:
        return abs(x.value) if x.is_constant else _EXACT
    if not depth:
        return math.inf
    sizes = [_size(arg, depth - 1) for arg in x.args if arg.type == "float"]
    if x.op is Op.DIV:
        return sizes[0] / sizes[1] if x.args[1].is_constant and sizes[1] else math.inf
    if x.op in (Op.ADD, Op.SUB, Op.SELECT, Op.FABS, Op.FLOOR, Op.RINT):
        return sum(sizes) + 1
    return math.prod(sizes) if x.op is Op.MUL else math.inf


def _finite(x: Node) -> Node:
    """Return the condition under which a number is neither infinite nor NaN."""
    if x.type != "float" or _size(x) < 1e300:
        return x.graph.true
    return x.graph.call(Op.FABS, x) < math.inf


def abandon_unless_finite(context: Context, x: Node) -> None:
    context.abandon_if(~_finite(x), numeric=True)


def not_a_number(context: Context, value: Value) -> Node:
    """Return the condition under which a number is NaN."""
    x = number(context, value)
    return context.graph.false if _finite(x) is context.graph.true else x.ne(x)


def _whole_if_possible(node: Node) -> Node:
    """Convert a constant float such as 5.0 to an int node, for an exact comparison with an int."""
    whole = node.is_constant and node.type == "float" and node.value % 1 == 0
    return node.graph.node(int(node.value)) if whole else node


def compare(context: Context, test: Function, left: Value, right: Value, /) -> Value:
    typed, a, b = _result(context, test, left, right), *(as_node(context, x) for x in (left, right))
    if "int" in (a.type, b.type):
        a, b = _whole_if_possible(a), _whole_if_possible(b)
    if a.type != b.type:
        a, b = _as_float(context, a), _as_float(context, b)
    return typed({operator.eq: Node.eq, operator.ne: Node.ne}.get(test, test)(a, b))


def _operands(context: Context, left: Value, right: Value) -> tuple[Node, Node]:
    """Convert an operator's two numbers to compiled expressions.

    Raise `Unmodelled` (not supported) for a constant int too large for a float to hold exactly.
    """
    a, b = as_node(context, left), as_node(context, right)
    if any(x.is_constant and abs(x.value) > _EXACT and x.type == "int" for x in (a, b)):
        raise Unmodelled
    return a, b


def add_or_multiply(context: Context, function: Function, left: Value, right: Value, /) -> Value:
    typed, (a, b) = _result(context, function, left, right), _operands(context, left, right)
    whole = a.type == b.type == "int"
    if function is operator.mul and whole and not (a.is_constant or b.is_constant):
        a, b = context.within_guard(a, 0), context.within_guard(b, 0)
    return typed(function(a, b))


def _float_divmod(context: Context, a: Node, b: Node) -> tuple[Node, Node]:
    """Compile `divmod` of two floats, with the same quotient and remainder as Python's.

    The rounded `a / b` can reach a whole number that the true quotient falls short of. A fused
    multiply-add gives the exact remainder, whose sign shows when that has happened.
    """
    graph = context.graph
    rough = graph.call(Op.FLOOR, a / b)
    context.abandon_if(~(graph.call(Op.FABS, rough) < _LARGE) | ~_finite(b), numeric=True)
    rest = graph.call(Op.FMA, -rough, b, a)
    floor = (b > 0).choose(rest < 0, rest > 0).choose(rough - 1.0, rough)
    size = graph.call(Op.FABS, graph.call(Op.FMA, -floor, b, a))
    return floor, (b > 0).choose(size, -size)


def divide(context: Context, function: Function, left: Value, right: Value, /) -> Value:
    """Compile `/`, `//` or `%` on two numbers, including the error for a zero divisor."""
    typed, (a, b) = _result(context, function, left, right), _operands(context, left, right)
    if Kind.NUMPY in (kind_of(left), kind_of(right)):  # NumPy only warns of a zero divisor
        context.abandon_if(b.eq(0))
    else:
        context.raise_if(b.eq(0), ZeroDivisionError)
    if a.type == b.type == "int" and function is not operator.truediv:
        return typed(function(a, b))
    b = b.eq(0).choose(1, b)
    if function is operator.truediv:
        return typed(a / b)
    floor, rest = _float_divmod(context, context.graph.to_float(a), b)
    return typed(rest if function is operator.mod else floor)


def divide_twice(context: Context, left: Value, right: Value, /) -> Value:
    """Compile `divmod` on two numbers."""
    pair = (divide(context, each, left, right) for each in (operator.floordiv, operator.mod))
    return Seq(tuple, tuple(pair), context.graph.node(2))


def bitwise(context: Context, function: Function, left: Value, right: Value, /) -> Value:
    typed = _result(context, function, left, right)
    x, y = number(context, left), number(context, right)
    if x.type == y.type == "bool":
        return typed(x.choose(~y, y) if function is operator.xor else function(x, y))
    return typed(context.graph.apply(BITWISE[function], *_operands(context, left, right)))


def shift(context: Context, function: Function, left: Value, right: Value, /) -> Value:
    """Compile `<<` or `>>` by a known count, as a multiplication or a division."""
    typed, (a, b) = _result(context, function, left, right), _operands(context, left, right)
    if not (b.is_constant and 0 <= b.value < 62):
        raise Unmodelled
    return typed(a * 2**b.value if function is operator.lshift else a // 2**b.value)


def power(context: Context, function: Function, left: Value, right: Value, /) -> Value:
    """Compile `**` for a small constant whole exponent, or for floats.

    For other whole exponents raise `Unmodelled`, so that the caller tries another way to compile
    it.
    """
    if Kind.NUMPY in (kind_of(left), kind_of(right)):  # NumPy's powers follow other rules
        raise Unmodelled
    a, b = _operands(context, left, right)
    if a.type == b.type == "int" and b.is_constant and 0 <= b.value <= 8:
        factors = [context.within_guard(a, 0)] * b.value
        return plain(math.prod(factors, start=context.graph.node(1)))
    if b.type == "int" and (a.is_constant or a.type == "int"):
        raise Unmodelled
    return of_floats(context, math.pow, left, right)


def unary(context: Context, function: Function, value: Value, /) -> Value:
    """Compile `-x`, `+x`, `~x` or `abs(x)` on a number."""
    graph, x = context.graph, as_node(context, value)
    if number(context, value).type == "bool":
        raise Unmodelled
    typed = _result(context, function, value)
    if function in (abs, operator.abs):
        if x.type == "int":
            return typed(graph.assume(graph.apply(Op.MAX, x, -x), Domain(0)))
        return typed(graph.call(Op.FABS, x))
    return typed(-x if function is operator.neg else -1 - x if function is operator.invert else x)


def of_floats(context: Context, function: Function, /, *args: Value) -> Node:
    """Compile a call of a `math` function such as `sqrt`.

    A session in which the result is not finite is left to a slower engine, which raises the error.
    """
    if function is math.log and len(args) == 2:
        logs = (of_floats(context, function, x) for x in args)
        return context.node(divide(context, operator.truediv, *logs))
    if len(args) != 1 + (function is math.pow):
        raise Unmodelled
    floats = [_as_float(context, as_node(context, x)) for x in args]
    result = context.graph.call(Op(function.__name__), *floats)
    abandon_unless_finite(context, result)
    return context.guard.choose(result, 0.0)


def classify(context: Context, function: Function, value: Value, /) -> Value:
    """Compile `math.isnan`, `math.isinf` or `math.isfinite`."""
    finite, nan = _finite(as_node(context, value)), not_a_number(context, value)
    return plain({math.isfinite: finite, math.isnan: nan, math.isinf: ~finite & ~nan}[function])


def to_float(context: Context, value: Value, /) -> Value:
    return plain(_as_float(context, as_node(context, value)))


def _rounded(context: Context, how: Op, x: Node) -> Node:
    if x.type == "int":
        return x
    abandon_unless_finite(context, x)
    return context.graph.to_int(context.graph.call(how, context.guard.choose(x, 0.0)))


def to_whole(context: Context, function: Function, value: Value, /) -> Value:
    """Compile `int`, `math.trunc`, `math.floor` or `math.ceil` on a number."""
    typed = _result(context, function, value)
    return typed(_rounded(context, ROUNDING[function], as_node(context, value)))


def round_(context: Context, value: Value, /, ndigits: Value = None) -> Value:
    """Compile `round` on a number, with or without a known number of digits."""
    graph, x = context.graph, as_node(context, value)
    if ndigits is None:
        return _result(context, round, value)(_rounded(context, Op.RINT, x))
    if kind_of(value) is Kind.NUMPY or type(ndigits) is not int or not -10 <= ndigits <= 10:
        raise Unmodelled
    if x.type == "int":
        step = 10 ** max(0, -ndigits)
        return plain(x if ndigits >= 0 else graph.to_int(graph.call(Op.RINT, x / step)) * step)
    # Scale so that the last digit to keep is the units, and find the rounding error of doing so.
    scale = 10.0 ** abs(ndigits)
    if ndigits >= 0:
        scaled = x * scale
        error = graph.call(Op.FMA, x, scale, -scaled)
    else:
        scaled = x / scale
        error = graph.call(Op.FMA, -scaled, scale, x)
    context.abandon_if(~(graph.call(Op.FABS, scaled) < _LARGE), numeric=True)
    # Python rounds the exact value. So where scaling made a tie, the error says which way to go.
    floor = graph.call(Op.FLOOR, scaled)
    false_tie = (scaled - floor).eq(0.5) & error.ne(0.0)
    away = (error > 0.0).choose(graph.call(Op.CEIL, scaled), floor)
    whole = false_tie.choose(away, graph.call(Op.RINT, scaled))
    return whole / scale if ndigits >= 0 else whole * scale


def is_integer(context: Context, x: Node, /) -> Value:
    return plain(context.graph.call(Op.FLOOR, x).eq(x) & _finite(x))


def bit_count(context: Context, x: Node, /) -> Value:
    size = int(min(x.domain.size, 2**context.capacity - 1))
    context.abandon_past_capacity((x < 0) | (x > size), "it counts the bits of a large number")
    whole = context.graph.assume(x, Domain(0, size))
    return sum((whole & 1 << i).ne(0).choose(1) for i in range(size.bit_length()))


def of_numpy(context: Context, function: Function, /, *args: Value) -> Value:
    """Compile NumPy's `sqrt`, `abs`, `minimum`, `maximum` or `clip` on single numbers."""
    graph = context.graph
    wanted = {np.clip: 3, np.minimum: 2, np.maximum: 2}.get(function, 1)
    if len(args) != wanted:
        raise Unmodelled
    if Kind.MONEY in map(kind_of, args):
        if function is np.sqrt or any(kind_of(x) in Kind.NUMPY | Kind.INT_ENUM for x in args):
            raise Unmodelled
        return context.call(prelude.on_objects, function.__name__, *args)
    typed = _result(context, function, *args)
    x, *others = (_operands(context, each, 0)[0] for each in args)
    for each in (x, *others):
        abandon_unless_finite(context, each)
    if function is np.sqrt:
        return typed(graph.call(Op.SQRT, x))
    if function is np.abs:
        return typed(number(context, unary(context, abs, plain(x))))
    # Raise the number to its lower bound, and then cut it to its upper one.
    if function is not np.minimum:
        x = (x < others[0]).choose(others[0], x)
    return typed(x if function is np.maximum else (others[-1] < x).choose(others[-1], x))


def truth(context: Context, value: Value, /) -> Value:
    return bool(value) if is_constant(value) else plain(context.truth(number(context, value)))
