"""The operations that a program is made of. `interpreter.py` defines what each one computes.

An operation has operands, which are earlier results, and some also hold a fixed `value`. For
example, `LOOKUP` with the value `(0, 10, 20)` gives 20 when its operand is 2. There are as few as
will do: `a or b` is built from `NOT` and `AND`, and `a % 6` from `QUOTIENT`, `MUL` and `SUB`.
"""

import operator
from collections.abc import Callable
from enum import Enum
from typing import Any, Literal

# Whole numbers have no limit of size, until `fit` adds the checks that make them safe in a
# machine's words. Floats are IEEE doubles.
Type = Literal["bool", "int", "float"]


class Op(Enum):
    CONST = "const"  # its `value` is the number
    VARIABLE = "variable"  # its `value` is the name
    ASSUME = "assume"  # its operand, with a promise that it is in the domain `value` when used

    NOT = "not"
    AND = "and"
    SELECT = "select"  # a condition, the value where it holds, and the value elsewhere
    LESS = "less"
    EQUAL = "equal"
    # Floats have comparisons of their own, since a NaN fails all three.
    FLOAT_LESS = "float_less"
    FLOAT_AT_MOST = "float_at_most"
    FLOAT_EQUAL = "float_equal"

    # On two whole numbers, or on two floats.
    ADD = "add"
    SUB = "sub"
    MUL = "mul"

    # On whole numbers.
    QUOTIENT = "quotient"  # by a positive constant, rounded down
    MIN = "min"
    MAX = "max"
    BIT_AND = "bit_and"
    BIT_OR = "bit_or"
    BIT_XOR = "bit_xor"
    LOOKUP = "lookup"  # its `value` is the table; an index out of range gives anything
    TO_FLOAT = "to_float"

    # On floats. The functions have their names in C and in LLVM.
    TO_INT = "to_int"  # of a float that is whole, and lies in the domain `value`
    DIV = "div"
    FLOOR = "floor"
    CEIL = "ceil"
    TRUNC = "trunc"
    RINT = "rint"
    FABS = "fabs"
    SQRT = "sqrt"
    FMA = "fma"
    LOG = "log"
    LOG2 = "log2"
    LOG10 = "log10"
    EXP = "exp"
    TANH = "tanh"
    SIN = "sin"
    COS = "cos"
    POW = "pow"

    __hash__ = object.__hash__  # Enum's own is slow


# These are Python's own operators, and so apply alike to ints, arrays and a kernel's values.
OPERATORS: dict[Op, Callable[..., Any]] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.BIT_AND: operator.and_,
    Op.BIT_OR: operator.or_,
    Op.BIT_XOR: operator.xor,
}
ROUNDINGS = (Op.FLOOR, Op.CEIL, Op.TRUNC, Op.RINT)
# These come from the C library, as Python's do. Other libraries differ in the last digit.
LIBM = (Op.LOG, Op.LOG2, Op.LOG10, Op.EXP, Op.TANH, Op.SIN, Op.COS, Op.POW)
FUNCTIONS = (*ROUNDINGS, Op.FABS, Op.SQRT, Op.FMA, *LIBM)
