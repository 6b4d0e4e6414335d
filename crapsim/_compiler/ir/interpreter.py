"""Runs a program on NumPy arrays, with an element for each session. This defines each operation.

The tests hold the simplifier and the machine code to it, and the exact solver and the check of
machine code use it. Given a program in which `stake` doubles when `total` is 7 and is otherwise 5,
`advance(program, {"total": [7, 4], "stake": [10, 10]})` returns `{"stake": [20, 5]}`.

Whole numbers have the dtype `whole`. With `object` they are Python's, and never overflow. A fixed
width is far faster, and is right for a program that `fit.py` has made safe in that width.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from crapsim._compiler.ir.ops import LIBM, OPERATORS, Op
from crapsim._compiler.ir.program import Instruction, Program

Array = NDArray[Any]

DTYPES: dict[str, Any] = {"bool": np.dtype(bool), "int": np.dtype("i8"), "float": np.dtype(float)}


def _one_by_one(function: Callable[..., float]) -> Callable[..., Array]:
    """Make a function of arrays from a function of floats. Where that raises, the result is NaN."""

    def safe(*numbers: float) -> float:
        try:
            return function(*numbers)
        except (ValueError, OverflowError):
            return math.nan

    def apply(*arrays: Array) -> Array:
        cached = cache(safe)  # zeros bypass it, since it takes 0.0 and -0.0 for one key
        each = np.frompyfunc(lambda *x: (safe if 0 in x else cached)(*x), len(arrays), 1)
        return np.asarray(each(*arrays), float)

    return apply


def _multiply_add(a: float, b: float, c: float) -> float:
    """Return `a * b + c`, rounded only once, as a processor's fused multiply-add does."""
    return float(Fraction(a) * Fraction(b) + Fraction(c)) or a * b + c  # a zero has a sign


def _select(condition: Array, a: Array, b: Array) -> Array:
    # `np.where` branches, which is several times slower on conditions that follow the dice.
    return b + (a - b) * condition if a.dtype.kind == "i" else np.where(condition, a, b)


_MEANINGS: dict[Op, Callable[..., Array]] = {
    **OPERATORS,
    Op.ASSUME: lambda x: x,
    Op.NOT: np.logical_not,
    Op.AND: np.bitwise_and,
    Op.SELECT: _select,
    Op.LESS: np.less,
    Op.EQUAL: np.equal,
    Op.FLOAT_LESS: np.less,
    Op.FLOAT_AT_MOST: np.less_equal,
    Op.FLOAT_EQUAL: np.equal,
    Op.QUOTIENT: np.floor_divide,
    Op.MIN: np.minimum,
    Op.MAX: np.maximum,
    Op.TO_FLOAT: lambda x: x.astype(float),
    Op.DIV: np.divide,
    Op.FLOOR: np.floor,
    Op.CEIL: np.ceil,
    Op.TRUNC: np.trunc,
    Op.RINT: np.rint,
    Op.FABS: np.fabs,
    Op.SQRT: np.sqrt,
    Op.FMA: _one_by_one(_multiply_add),
    # NumPy's own versions of these differ from the C library's in the last digit.
    **{op: _one_by_one(getattr(math, op.value)) for op in LIBM},
}


def result_of(step: Instruction, args: list[Array], dtype: np.dtype[Any]) -> Array:
    """Compute one instruction from the arrays of its operands. `dtype` is that of its result."""
    if step.op is Op.CONST:
        return np.array([step.value], dtype)
    if step.op is Op.LOOKUP:
        index = np.clip(args[0], 0, len(step.value) - 1).astype(np.intp)
        return np.array(step.value, dtype).take(index)
    if step.op is Op.TO_INT:
        finite = np.where(np.isfinite(args[0]), args[0], 0.0)
        return (np.vectorize(int, "O")(finite) if dtype.kind == "O" else finite).astype(dtype)
    return _MEANINGS[step.op](*args)


def folded(op: Op, floats: list[float]) -> Any:
    """Compute one operation on floats that are known before play."""
    with np.errstate(all="ignore"):
        return _MEANINGS[op](*np.array(floats, float)[:, None]).item()


def evaluate(
    program: Program, inputs: Mapping[str, ArrayLike], whole: DTypeLike = np.int64
) -> list[Array]:
    """Run a program once, and return an array of values for each of its instructions.

    An instruction whose value is the same in every session may have an array of one element.
    """
    dtypes = DTYPES | {"int": np.dtype(whole)}
    values: list[Array] = []
    with np.errstate(all="ignore"):
        for step in program.instructions:
            if step.op is Op.VARIABLE:
                values.append(np.atleast_1d(np.asarray(inputs[step.value], dtypes[step.type])))
            else:
                values.append(result_of(step, [values[i] for i in step.args], dtypes[step.type]))
    return values


def advance(
    program: Program, inputs: Mapping[str, ArrayLike], whole: DTypeLike = np.int64
) -> dict[str, Array]:
    """Run a program once for each session, and return each variable's next values by name."""
    values = evaluate(program, inputs, whole)
    shape = np.broadcast_shapes((1,), *map(np.shape, inputs.values()))
    return {v.name: np.broadcast_to(values[v.next], shape) for v in program.variables}
