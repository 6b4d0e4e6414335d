"""Which of many steps put each operation of a program to the test.

A fault in an operation shows only in a step where its result matters: where it is not thrown
away by a select, say. A feature is one way for an operation to be used while it matters, such as
a comparison of two equal numbers. A set of steps is an int, with a bit for each step.
"""

from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from crapsim._compiler.ir.interpreter import Array
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.ir.program import Program

_MOST_ENTRIES = 24  # a lookup's first entries, up to so many, are a feature each


class Feature(NamedTuple):
    name: Hashable
    steps: int  # the steps that have it, as bits


def as_steps(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").data, "little")


def features(program: Program, values: list[Array], steps: int) -> Iterator[Feature]:
    """Yield the features that some of `steps` have, given every instruction's values."""

    def where(flags: Array) -> int:
        return steps * bool(flags[0]) if len(flags) == 1 else as_steps(flags)

    @cache
    def is_set(i: int) -> int:
        step = program.instructions[i]
        if step.op is Op.NOT:
            return steps & ~is_set(step.args[0])
        if step.op is Op.AND:
            return is_set(step.args[0]) & is_set(step.args[1])
        return where(values[i] if step.type == "bool" else values[i] != 0)

    for i, step in enumerate(program.instructions):  # in order, so that `is_set` never goes deep
        if step.type == "bool":
            is_set(i)
    matters = [0] * len(values)
    for variable in program.variables:
        matters[variable.next] = steps
    for i, step in reversed(list(enumerate(program.instructions))):
        if not (live := matters[i]) or not step.args:
            continue
        op, args = step.op, [values[arg] for arg in step.args]
        passed, cases = [live] * len(args), []  # where each operand matters, and the features
        if op is Op.SELECT:
            holds, decides = is_set(step.args[0]), live & where(args[1] != args[2])
            passed = [decides, live & holds, live & ~holds]
            cases = [decides & holds, decides & ~holds]
        elif op in (Op.AND, Op.MUL):
            a, b = map(is_set, step.args)
            passed = [live & b, live & a]
            cases = [live & a & b, *((live & a & ~b, live & b & ~a) if op is Op.AND else ())]
        elif op in (Op.MIN, Op.MAX):
            first, second = (where(values[i] == arg) for arg in args)
            passed = [live & first, live & second]
            cases = [live & first & ~second, live & second & ~first]
        elif op is Op.LESS:
            gap = args[1] - args[0]
            cases = [live & where(gap == 0), live & where(gap == 1)]
        elif op is Op.LOOKUP:
            cases = [live & where(args[0] == k) for k in range(min(len(step.value), _MOST_ENTRIES))]
        elif step.type != "bool" and op is not Op.ASSUME:
            cases = [live & is_set(i) & is_set(step.args[0]) & is_set(step.args[-1])]
        if step.type == "bool" and op not in (Op.AND, Op.NOT):
            cases += [live & is_set(i), live & ~is_set(i)]
        for arg, mask in zip(step.args, passed, strict=True):
            matters[arg] |= mask
        yield from (Feature((i, case), mask) for case, mask in enumerate(cases) if mask)
