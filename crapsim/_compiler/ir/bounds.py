"""Runs a program on states in which some variables are known only to be at least so much.

The exact solver uses it for stakes that can grow without end. Such a variable is a known floor plus
an unknown *excess*, which is not negative. Every value is then bounded below and above by a *form*:
a constant, and a slope for each excess. This is interval arithmetic with linear ends.

For example, a stake of at least 100 is `100 + x`, the form `[100, 1]`. Then `stake // 2` lies
between the forms `[49.5, 0.5]` and `[50, 0.5]`, and `stake > 20` is known to be true.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from crapsim._compiler.ir.interpreter import DTYPES, Array, result_of
from crapsim._compiler.ir.ops import ROUNDINGS, Op
from crapsim._compiler.ir.program import Instruction, Program

_EXACT_IN_DOUBLES = 2**52
_MARGIN = 0.01  # for comparisons: far more than the forms' rounding errors, and far less than 1


class Forms(NamedTuple):
    """Linear lower and upper bounds on one value, for each of many game states.

    Some variables are known only as a minimum plus an unknown `x >= 0`. `low` and `high` have a row
    for each state: a constant, and then a coefficient for each unknown. Where `known` is true, the
    value is exactly that constant.
    """

    low: Array
    high: Array
    known: Array

    @staticmethod
    def of(values: Array, size: int) -> "Forms":
        """Make linear bounds for known values: each row is the value and `size - 1` zero slopes."""
        form = np.zeros((len(values), size))
        form[:, 0] = values
        return Forms(form, form, np.ones(len(values), bool))


def _shifted(form: Array, by: float) -> Array:
    return np.column_stack([form[:, 0] + by, form[:, 1:]])


def _between(like: Forms, low: Array | float, high: Array | float) -> tuple[Array, Array]:
    """Return linear bounds that are just the constants `low` and `high`, shaped as `like`."""
    ends = np.zeros((2, *like.low.shape))
    ends[0, :, 0], ends[1, :, 0] = low, high
    return ends[0], ends[1]


def _exceeds(a: Forms, b: Forms, gap: float) -> Array:
    """Say for each row whether the linear bounds on `a` and `b` prove that `a - b > gap`."""
    difference = a.low - b.high
    slack = 1e-12 * (abs(a.low[:, 0]) + abs(b.high[:, 0]))
    return (difference[:, 0] > gap + _MARGIN + slack) & (difference[:, 1:] >= 0).all(axis=1)


def _comparison(op: Op, a: Forms, b: Forms) -> tuple[Array, Array]:
    """Return lower and upper bounds on a comparison of `a` with `b`, as 0 (false) or 1."""
    less, more = _exceeds(b, a, 0), _exceeds(a, b, 0)
    if op in (Op.EQUAL, Op.FLOAT_EQUAL):
        return _between(a, 0, ~(less | more))
    return _between(a, less, ~(_exceeds(a, b, -1) if op is Op.LESS else more))


def _scaled(x: Forms, factor: Array, usable: Array) -> tuple[Array, Array]:
    """Return lower and upper bounds on `x * factor`, which are infinite in rows not `usable`."""
    factor, usable = factor[:, None], usable[:, None]
    low, high = (np.where(factor == 0, 0, form * factor) for form in (x.low, x.high))
    none, every = _between(x, -np.inf, np.inf)
    return (
        np.where(usable, np.where(factor < 0, high, low), none),
        np.where(usable, np.where(factor < 0, low, high), every),
    )


def _where(condition: Array, a: Forms, b: Forms) -> Forms:
    low, high = (np.where(condition[:, None], x, y) for x, y in ((a.low, b.low), (a.high, b.high)))
    return Forms(low, high, np.where(condition, a.known, b.known))


def _negated(x: Forms) -> Forms:
    return Forms(-x.high, -x.low, x.known)


def _least(a: Forms, b: Forms) -> Forms:
    """Return linear bounds on `min(a, b)`, given linear bounds on each.

    If either may be the smaller, use the upper bound that rises more slowly.
    """
    rise = (a.high - b.high)[:, 1:].sum(axis=1)
    takes_a = np.where(rise == 0, a.high[:, 0] < b.high[:, 0], rise < 0) | np.isinf(b.high[:, 0])
    either = _where(takes_a, a, b)._replace(low=np.minimum(a.low, b.low), known=a.known & b.known)
    return _where(_exceeds(b, a, 0), a, _where(_exceeds(a, b, 0), b, either))


def _ends(step: Instruction, args: list[Forms]) -> tuple[Array, Array]:
    """Return linear lower and upper bounds on an operation's result, from its operands' bounds."""
    op, a, b = step.op, args[0], args[-1]
    if op is Op.NOT:
        return _shifted(-a.high, 1), _shifted(-a.low, 1)
    if op is Op.AND:
        return np.minimum(a.low, b.low), np.minimum(a.high, b.high)
    if step.type == "bool":
        return _comparison(op, a, b)
    if op is Op.SELECT:
        _, x, y = args
        either = Forms(np.minimum(x.low, y.low), np.maximum(x.high, y.high), a.known)
        found = _where(a.known, _where(a.low[:, 0] > 0, x, y), either)
    elif op is Op.MIN:
        found = _least(a, b)
    elif op is Op.MAX:
        found = _negated(_least(_negated(a), _negated(b)))
    elif op is Op.FABS:
        anything = Forms(*_between(a, 0, np.inf), a.known)
        found = _where(a.low.min(axis=1) >= 0, a, anything)
    else:
        return _linear(step, a, b)
    return found.low, found.high


def _linear(step: Instruction, a: Forms, b: Forms) -> tuple[Array, Array]:
    """Return linear lower and upper bounds on an arithmetic result, or else infinite ones."""
    op = step.op
    if op in (Op.ASSUME, Op.TO_FLOAT, Op.TO_INT):
        return a.low, a.high
    if op is Op.ADD:
        return a.low + b.low, a.high + b.high
    if op is Op.SUB:
        return a.low - b.high, a.high - b.low
    if op is Op.MUL:
        return _scaled(_where(b.known, a, b), _where(b.known, b, a).low[:, 0], a.known | b.known)
    if op is Op.DIV:
        return _scaled(a, 1 / b.low[:, 0], b.known & (b.low[:, 0] != 0))
    if op is Op.QUOTIENT:
        divisor = b.low[0, 0]
        return _shifted(a.low, 1 - divisor) / divisor, a.high / divisor
    if op in ROUNDINGS:
        return _shifted(a.low, -1), _shifted(a.high, 1)
    if op is Op.LOOKUP:
        return _between(a, min(step.value), max(step.value))
    return _between(a, -np.inf, np.inf)


def _bounded(step: Instruction, args: list[Forms], types: list[str]) -> Forms:
    """Return bounds on an instruction's result, which are exact where its operands are known."""
    # Where all operands are known, compute the result, and trust it if a double can hold it.
    size, known = args[0].low.shape[1], np.all([x.known for x in args], axis=0)
    numbers = [x.low[:, 0].astype(DTYPES[kind]) for x, kind in zip(args, types, strict=True)]
    exact = Forms.of(result_of(step, numbers, DTYPES[step.type]), size)
    if step.type == "int":
        factors = [x.low[:, 0] for x in args] if step.op in (Op.MUL, Op.TO_INT) else [0]
        known &= np.maximum(abs(np.prod(factors, axis=0)), abs(exact.low[:, 0])) < _EXACT_IN_DOUBLES
    if known.all():
        return exact
    # Elsewhere bound it. Bounds that meet in a constant make the value known after all.
    low, high = _ends(step, args)
    is_constant = (low == high).all(axis=1) & ~low[:, 1:].any(axis=1)
    found = Forms(low, high, is_constant & (abs(low[:, 0]) < _EXACT_IN_DOUBLES))
    # Infinite bounds can give a NaN, and then nothing is known.
    if (is_lost := np.isnan(high - low).any(axis=1)).any():
        found = _where(is_lost, Forms(*_between(found, -np.inf, np.inf), ~is_lost), found)
    return _where(known, exact, found)


def bound(program: Program, inputs: Mapping[str, Forms]) -> dict[str, Forms]:
    """Run a program once on bounded inputs, and return bounds on each variable's next value.

    Bounds are linear in some unknowns. All inputs must have the same rows and the same unknowns.
    """
    states, size = next(iter(inputs.values())).low.shape
    values: list[Forms] = []
    with np.errstate(all="ignore"):
        for step in program.instructions:
            if step.op is Op.VARIABLE:
                values.append(inputs[step.value])
            elif step.op is Op.CONST:
                values.append(Forms.of(np.full(states, float(step.value)), size))
            else:
                types: list[str] = [program.instructions[i].type for i in step.args]
                values.append(_bounded(step, [values[i] for i in step.args], types))
    return {variable.name: values[variable.next] for variable in program.variables}
