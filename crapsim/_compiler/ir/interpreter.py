"""Runs a program on NumPy arrays, an element to a session. This defines each operation.

Whole numbers have the dtype `whole`. With `object` they are Python's, and never overflow. A
fixed width is far faster, and is right for a program that `fit` has made safe in that width.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from crapsim._compiler.ir.ops import LIBM, Op
from crapsim._compiler.ir.program import Instruction, Program

Array = NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {x: np.dtype(x) for x in ("bool", "float")} | {
    "int": np.dtype("i8")
}


def _one_by_one(function: Callable[..., float]) -> Callable[..., Array]:
    """Apply one of Python's functions. Where it has no answer, the result is not finite."""

    def total(*numbers: float) -> float:
        try:
            return function(*numbers)
        except (ValueError, OverflowError):
            return math.nan

    def apply(*arrays: Array) -> Array:
        cached = cache(total)  # which takes 0.0 and -0.0 for one key
        each = np.frompyfunc(lambda *x: (total if 0 in x else cached)(*x), len(arrays), 1)
        return np.asarray(each(*arrays), float)

    return apply


def _fused(a: float, b: float, c: float) -> float:
    return float(Fraction(a) * Fraction(b) + Fraction(c)) or a * b + c  # a zero has a sign


def _select(condition: Array, a: Array, b: Array) -> Array:
    # `np.where` branches, which is several times slower on conditions that follow the dice.
    return b + (a - b) * condition if a.dtype.kind == "i" else np.where(condition, a, b)


_MEANINGS: dict[Op, Callable[..., Array]] = {
    Op.ASSUME: lambda x: x,
    Op.NOT: np.logical_not,
    Op.AND: np.bitwise_and,
    Op.SELECT: _select,
    Op.LESS: np.less,
    Op.EQUAL: np.equal,
    Op.FLOAT_LESS: np.less,
    Op.FLOAT_AT_MOST: np.less_equal,
    Op.FLOAT_EQUAL: np.equal,
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.QUOTIENT: np.floor_divide,
    Op.MIN: np.minimum,
    Op.MAX: np.maximum,
    Op.BIT_AND: np.bitwise_and,
    Op.BIT_OR: np.bitwise_or,
    Op.BIT_XOR: np.bitwise_xor,
    Op.TO_FLOAT: lambda x: x.astype(float),
    Op.DIV: np.divide,
    Op.FLOOR: np.floor,
    Op.CEIL: np.ceil,
    Op.TRUNC: np.trunc,
    Op.RINT: np.rint,
    Op.FABS: np.fabs,
    Op.SQRT: np.sqrt,
    Op.FMA: _one_by_one(_fused),
    # NumPy's own versions of these differ from the C library's in the last digit.
    **{op: _one_by_one(getattr(math, op.value)) for op in LIBM},
}


def result_of(step: Instruction, args: list[Array], dtype: np.dtype[Any]) -> Array:
    if step.op is Op.CONST:
        return np.array([step.value], dtype)
    if step.op is Op.LOOKUP:
        index = np.clip(args[0], 0, len(step.value) - 1).astype(np.intp)
        return np.array(step.value, dtype).take(index)
    if step.op is Op.TO_INT:
        finite = np.where(np.isfinite(args[0]), args[0], 0.0)
        return (np.vectorize(int, "O")(finite) if dtype.kind == "O" else finite).astype(dtype)
    return _MEANINGS[step.op](*args)


def evaluate(
    program: Program, inputs: Mapping[str, ArrayLike], whole: DTypeLike = np.int64
) -> list[Array]:
    """Return every instruction's values. Those that are the same for all have one element."""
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
    """Run one step, and return each variable's next values."""
    values = evaluate(program, inputs, whole)
    shape = np.broadcast_shapes((1,), *map(np.shape, inputs.values()))
    return {v.name: np.broadcast_to(values[v.next], shape) for v in program.variables}
