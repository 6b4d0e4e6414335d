"""Python's arithmetic on numbers that are known only during play, to the last bit."""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from crapsim._frontend.context import Context
from crapsim._frontend.merge import plain
from crapsim._frontend.values import NotCompilable, Value
from crapsim._ir.domain import Domain
from crapsim._ir.node import Node
from crapsim._ir.ops import Op

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "@": operator.matmul,
}
# Functions that come from the C library, as they do for Python.
LIBM = ("log", "log2", "log10", "exp", "tanh", "sin", "cos", "pow")
_BITWISE = {"&": Op.BIT_AND, "|": Op.BIT_OR, "^": Op.BIT_XOR}
_LARGE = 2.0**50


def is_number(value: Value) -> bool:
    return isinstance(value, Node | int | float | np.int64 | np.bool_)


def as_node(context: Context, value: Value) -> Node:
    """Return a number as an int or a float."""
    graph = context.graph
    context.met_numpy |= isinstance(value, np.generic)
    node = graph.node(value.item() if isinstance(value, np.generic) else value)
    return graph.to_int(node) if node.type == "bool" else node


def _whole_if_possible(node: Node) -> Node:
    whole = node.is_constant and node.type == "float" and node.value % 1 == 0
    return node.graph.node(int(node.value)) if whole else node


def compare(context: Context, symbol: str, left: Value, right: Value) -> Value:
    a, b = as_node(context, left), as_node(context, right)
    if "int" in (a.type, b.type):
        a, b = _whole_if_possible(a), _whole_if_possible(b)
    if symbol in ("==", "!="):
        return plain(a.eq(b) if symbol == "==" else a.ne(b))
    return plain(COMPARISONS[symbol](a, b))


def _float_divmod(context: Context, a: Node, b: Node) -> tuple[Node, Node]:
    """The quotient can round up to a whole number. The exact remainder shows when it has."""
    graph = context.graph
    rough = graph.call(Op.FLOOR, a / b)
    context.abandon_if(~(graph.call(Op.FABS, rough) < _LARGE))
    rest = graph.call(Op.FMA, -rough, b, a)
    floor = (b > 0).choose(rest < 0, rest > 0).choose(rough - 1.0, rough)
    return floor, graph.call(Op.FMA, -floor, b, a)


def binary(context: Context, symbol: str, left: Value, right: Value) -> Value | None:
    """Apply an operator, or return None if the numbers must be taken one value at a time."""
    graph, a, b = context.graph, as_node(context, left), as_node(context, right)
    whole = a.type == b.type == "int"
    if symbol in _BITWISE:
        if not whole:
            context.fail(TypeError())
        if all(isinstance(x, bool) or getattr(x, "type", "") == "bool" for x in (left, right)):
            x, y = graph.node(left), graph.node(right)
            return plain(x.choose(~y, y) if symbol == "^" else BINARY[symbol](x, y))
        return plain(graph.apply(_BITWISE[symbol], a, b))
    if symbol == "*" and whole and not (a.is_constant or b.is_constant):
        return plain(context.within_guard(a, 0) * context.within_guard(b, 0))
    if symbol in ("+", "-", "*"):
        return plain(BINARY[symbol](a, b))
    if symbol in ("/", "//", "%"):
        context.raise_if(b.eq(0), ZeroDivisionError())
        if whole and symbol != "/":
            return plain(BINARY[symbol](a, b))
        b = b.eq(0).choose(1, b)
        return (
            a / b if symbol == "/" else _float_divmod(context, graph.to_float(a), b)[symbol == "%"]
        )
    if symbol in ("<<", ">>") and whole and b.is_constant and 0 <= b.value < 64:
        return plain(a * 2**b.value if symbol == "<<" else a // 2**b.value)
    if symbol == "**" and whole and b.is_constant and 0 <= b.value <= 8:
        return plain(math.prod([context.within_guard(a, 0)] * b.value, start=graph.node(1)))
    if symbol == "**" and not whole and not (a.is_constant and b.type == "int"):
        return libm(context, "pow", a, b)
    return None


def libm(context: Context, name: str, *args: Value) -> Node:
    """Call a function that may have no answer. Then the reference raises the error."""
    graph = context.graph
    result = graph.call(Op(name), *(as_node(context, arg) for arg in args))
    context.abandon_if(~(graph.call(Op.FABS, result) < math.inf))
    return context.guard.choose(result, 0.0)


def to_whole(context: Context, how: str, value: Value) -> Value:
    """Round by `floor`, `ceil`, `trunc` or `rint`."""
    graph, x = context.graph, as_node(context, value)
    return (
        x
        if x.type == "int"
        else plain(graph.to_int(graph.call(Op(how), context.guard.choose(x, 0.0))))
    )


def round_to(context: Context, value: Value, digits: int) -> Value:
    graph, x = context.graph, as_node(context, value)
    if x.type == "int":
        if digits >= 0:
            return x
        step = 10**-digits
        return graph.to_int(graph.call(Op.RINT, x / step)) * step
    if not -10 <= digits <= 10:
        raise NotCompilable(f"it rounds to {digits} digits", "round to ten or fewer")
    # Python rounds the exact value. At a seeming tie, the error of scaling says which way.
    scale = 10.0 ** abs(digits)
    scaled = x * scale if digits >= 0 else x / scale
    error = (
        graph.call(Op.FMA, x, scale, -scaled)
        if digits >= 0
        else graph.call(Op.FMA, -scaled, scale, x)
    )
    context.abandon_if(~(graph.call(Op.FABS, scaled) < _LARGE))
    floor = graph.call(Op.FLOOR, scaled)
    false_tie = (scaled - floor).eq(0.5) & error.ne(0.0)
    whole = false_tie.choose((error > 0.0).choose(floor + 1.0, floor), graph.call(Op.RINT, scaled))
    return whole / scale if digits >= 0 else whole * scale


def absolute(context: Context, value: Value) -> Value:
    graph, x = context.graph, as_node(context, value)
    if x.type == "float":
        return graph.call(Op.FABS, x)
    return plain(graph.assume(graph.apply(Op.MAX, x, -x), Domain(0)))


def check_sum(context: Context, a: Value, b: Value) -> None:
    """From 3.12, `sum` compensates for rounding. It equals plain addition where there is none."""
    if sys.version_info >= (3, 12) and is_number(a) and is_number(b):
        x, y = as_node(context, a), as_node(context, b)
        if "float" in (x.type, y.type) and not (x.is_constant and x.value == 0):
            context.abandon_if((x + y - x).ne(y) | (x + y - y).ne(x))
