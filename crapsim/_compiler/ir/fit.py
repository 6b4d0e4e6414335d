"""Makes a program safe in words of 16, 32 or 64 bits, by adding checks for overflow.

Each variable is given a largest size. The program is then built again from those bounds, and the
domains show the few places where a number could leave the word. A check there abandons the session
to an engine with wider words, so a wrapped number never reaches a result.

For example, in 16 bits a stake may hold up to 8,191 chips. A program that doubles a stake needs no
check on the product, which is at most 16,382. It gains one check, which abandons the session if the
doubled stake is too large to be stored.
"""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.ir.program import ABANDONED, INPUT, STATUS, Instruction, Program, Update

# In 16 bits, the program's `sums` must be emptied into wider words after this many steps.
STEPS_PER_SUM = 8

_EXACT_IN_DOUBLES = 2**52


class DoesNotFit(Exception):
    """A program cannot be made safe in words of this width, as when a constant is too large."""


class _Arm(NamedTuple):
    """One side of `x if condition else y`: the condition's index, and the value that picks it."""

    condition: int
    holds: bool


def _uses(program: Program) -> Counter[int]:
    uses = Counter(arg for step in program.instructions for arg in step.args)
    return uses + Counter(variable.next for variable in program.variables)


def _lone_products(program: Program) -> set[int]:
    """Find the products by a constant that are only divided by another, as in `stake * 7 // 6`."""
    steps, uses = program.instructions, _uses(program)
    divided = (step.args[0] for step in steps if step.op is Op.QUOTIENT)
    products = (at for at in divided if steps[at].op is Op.MUL and uses[at] == 1)
    return {at for at in products if steps[steps[at].args[1]].op is Op.CONST}


def _lone_arms(program: Program) -> dict[int, _Arm]:
    """Find the instructions whose only use is as the `x` or `y` of an `x if condition else y`."""
    uses = _uses(program)
    selects = (step.args for step in program.instructions if step.op is Op.SELECT)
    return {
        arm: _Arm(condition, holds)
        for condition, *arms in selects
        for arm, holds in zip(arms, (True, False), strict=True)
        if uses[arm] == 1
    }


class _Fitter:
    """Rebuilds a program for fixed-width integers, and gathers the overflow checks it needs."""

    def __init__(self, bits: int, most: int) -> None:
        self.graph = Graph()
        self.limit = 2 ** (bits - 1) - 1  # the largest number in a word
        # The largest total, and any other variable, which leaves room to add up amounts.
        self.total = min(self.limit // 2, most)
        self.usual = self.total >> (1 if bits == 16 else 7)
        # By size, ordered sets of the nodes that must be within it: as signed numbers, or by bits.
        self._checked: defaultdict[int, dict[Node, None]] = defaultdict(dict)
        self._unsigned: defaultdict[int, dict[Node, None]] = defaultdict(dict)
        self._failures: list[Node] = []
        self.arm: _Arm | None = None  # set while an instruction from `_lone_arms` is rebuilt
        self._failures_in_arms: list[tuple[_Arm, Node]] = []

    def bounded(self, x: Node, size: int) -> Node:
        """Add a run-time check that `abs(x) <= size`, and return `x` marked as in that range."""
        if x.type != "int" or x.domain.size <= size:
            return x
        if x.is_constant:
            raise DoesNotFit
        if self.arm and x.domain.values:
            # A choice among constants falls to its last when no case applies, and that may be the
            # largest. So this check counts only where the select takes this arm.
            self._failures_in_arms.append((self.arm, (x > size) | (x < -size)))
        else:
            self._checked[size][x] = None
        return self.graph.assume(x, Domain(-size, size))

    def stored(self, x: Node, size: int) -> Node:
        """Add a run-time check that a variable's next value is within `size`, and return the value.

        If it is never negative and `size` is one less than a power of two, the check tests its high
        bits, which is quicker than a comparison.
        """
        if x.type != "int" or x.is_constant or x.domain.low < 0 or size & size + 1:
            return self.bounded(x, size)
        if x.domain.high > size:
            self._unsigned[size][x] = None
        return self.graph.assume(x, Domain(0, size))

    def failure(self, nodes: list[Node]) -> Node:
        """Return the condition that an overflow check fails. `nodes` is the rebuilt program."""
        g, failures = self.graph, list(self._failures)
        for (condition, holds), failed in self._failures_in_arms:
            failures.append(failed & (nodes[condition] if holds else ~nodes[condition]))
        # Numbers with the same bound share one test: of their bits joined, or of their extremes.
        for size, own in self._unsigned.items():
            failures.append((reduce(partial(g.apply, Op.BIT_OR), own) & ~size).ne(0))
        for size, own in self._checked.items():
            if highs := [x for x in own if x.domain.high > size]:
                failures.append(reduce(partial(g.apply, Op.MAX), highs) > size)
            if lows := [x for x in own if x.domain.low < -size]:
                failures.append(reduce(partial(g.apply, Op.MIN), lows) < -size)
        return g.some(failures)

    def _operands(self, op: Op, a: Node, b: Node) -> tuple[Node, Node]:
        """Add run-time limits on an operation's two operands, if its result could overflow."""
        if op in (Op.ADD, Op.SUB) and a.domain.size + b.domain.size > self.limit:
            return self.bounded(a, self.limit // 2), self.bounded(b, self.limit // 2)
        if op is Op.MUL and a.domain.size * b.domain.size > self.limit:
            other, factor = sorted((a, b), key=lambda x: (x.is_constant, -x.domain.size))
            if not factor.is_constant:
                factor = self.bounded(factor, math.isqrt(self.limit))
            room = max(1, self.limit // int(factor.domain.size or 1))
            return self.bounded(other, min(room, 8 * self.usual)), factor
        if op is Op.QUOTIENT and a.domain.low < 0:  # machine code first lifts it above zero
            return self.bounded(a, self.limit // 2), self.bounded(b, self.limit // 2)
        return a, b

    def scaled(self, x: Node, times: int, divisor: int) -> Node:
        """Return `x * times // divisor`, with a smaller product if that one could overflow.

        For example, `x * 7 // 6` is `x + x // 6`.
        """

        def checked(op: Op, a: Node, b: Operand) -> Node:
            return self.graph.apply(op, *self._operands(op, a, self.graph.node(b)))

        whole = times // divisor if times > 0 and x.domain.size * times > self.limit else 0
        rest = checked(Op.QUOTIENT, checked(Op.MUL, x, times - whole * divisor), divisor)
        if not whole:
            return rest
        result = checked(Op.ADD, checked(Op.MUL, x, whole), rest)
        # One check of a pay spares several in the sums that it goes into.
        return self.stored(result, self.usual) if x.domain.size <= self.usual else result

    def gain(self, x: Node) -> Node:
        """Add a run-time check that a sum's gains in `STEPS_PER_SUM` steps can span only a word."""
        has_one_sign = x.domain.low >= 0 or x.domain.high <= 0
        return self.stored(x, ((self.limit + 1) << has_one_sign) // STEPS_PER_SUM - 1)

    def _is_huge_constant(self, x: Node) -> bool:
        return x.is_constant and self.limit < x.domain.size < math.inf

    def _clamped(self, value: int) -> int:
        """Replace a huge constant by one that fits the width but still trips the overflow check."""
        return max(-self.total - 1, min(value, self.total + 1))

    def rebuilt(self, step: Instruction, args: list[Node]) -> Node:
        """Rebuild one instruction from its rebuilt operands, and add its overflow checks."""
        g, op = self.graph, step.op
        if op is Op.TO_FLOAT:
            return g.to_float(self.bounded(args[0], _EXACT_IN_DOUBLES))
        if op is Op.TO_INT:
            size = min(step.value.size, self.total)
            if step.value.size > size:
                self._failures.append(~(g.call(Op.FABS, args[0]) < float(size)))
            return g.to_int(args[0], step.value.meet(Domain(-size, size)))
        if op is Op.LOOKUP:
            return self.bounded(g.build(op, args, list(map(self._clamped, step.value))), self.total)
        if op is Op.SELECT and any(map(self._is_huge_constant, args)):
            arms = [g.node(self._clamped(x.value)) if x.is_constant else x for x in args[1:]]
            return self.bounded(g.select(args[0], *arms), self.total)
        if step.type == "int" and len(args) == 2:
            return g.build(op, self._operands(op, *args))
        return g.build(op, args, step.value)


def _pure_sums(program: Program) -> frozenset[str]:
    """Find the totals, such as the money wagered, that are only added to and never read.

    A program need only compute what these gain on a roll, so they can outgrow its integer width.
    """
    held: list[frozenset[str]] = []  # for each instruction, the variables that are terms of its sum
    read = set[str]()  # the variables that are used in any other way
    for step in program.instructions:
        args, own = [held[arg] for arg in step.args], frozenset[str]()
        if step.op is Op.VARIABLE:
            own = frozenset([step.value])
        elif step.op is Op.ADD:
            own = args[0] ^ args[1]
        elif step.op is Op.SUB:
            own = args[0] - args[1]
        elif step.op is Op.SELECT:
            own = args[1] & args[2]
        read |= frozenset().union(*args) - own
        held.append(own)
    for variable in program.variables:
        read |= held[variable.next] ^ {variable.name}
    changing = (v for v in program.variables if program.instructions[v.next].args)
    return frozenset(v.name for v in changing if v.is_total and v.type == "int") - read


def fit(program: Program, results: list[str], bits: int, most: int) -> Program:
    """Rebuild a program for integers of `bits` bits, with run-time checks for overflow.

    `results` names the variables to keep. A session is handed to a slower engine if a check fails
    or a variable passes `most`. Raise `DoesNotFit` if the width is too narrow altogether.
    """
    fitter, sums = _Fitter(bits, most), _pure_sums(program) if bits == 16 else frozenset[str]()
    graph, variables, sizes = fitter.graph, program.variables, {}
    # Give each variable its largest size.
    for variable in variables:
        roomy = variable.is_total or variable.domain.size <= fitter.total
        size = sizes[variable.name] = fitter.total if roomy else fitter.usual
        first = variable.domain.size if variable.name.startswith(INPUT) else abs(variable.initial)
        if variable.type == "int" and first > size:
            raise DoesNotFit
    # Rebuild the instructions from those sizes. A sum starts each step at zero.
    nodes, arms, products = list[Node](), _lone_arms(program), _lone_products(program)
    for step in program.instructions:
        fitter.arm = arms.get(len(nodes))
        if step.op is Op.VARIABLE and step.value in sums:
            nodes.append(graph.node(0))
        elif step.op is Op.VARIABLE:
            size = sizes.get(step.value, fitter.total)
            domain = step.domain.meet(Domain(-size, size))
            nodes.append(graph.variable(step.value, step.type, domain))
        elif len(nodes) in products:  # which is rebuilt together with its quotient
            nodes.append(graph.false)
        elif step.op is Op.QUOTIENT and step.args[0] in products:
            x, times = (nodes[arg] for arg in program.instructions[step.args[0]].args)
            nodes.append(fitter.scaled(x, times.value, nodes[step.args[1]].value))
        else:
            nodes.append(fitter.rebuilt(step, [nodes[arg] for arg in step.args]))
    fitter.arm = None
    # Check that the next values keep to the sizes too, and abandon the session if any check fails.
    after = {
        v.name: fitter.gain(x) if v.name in sums else fitter.stored(x, sizes[v.name])
        for v in variables
        for x in [nodes[v.next]]
    }
    after[STATUS] = fitter.failure(nodes).choose(ABANDONED, after[STATUS])
    updates = [Update(v.name, v.initial, v.domain, after[v.name], v.is_total) for v in variables]
    fitted = Program.of(updates, results)
    if any(step.type == "int" and step.domain.size > fitter.limit for step in fitted.instructions):
        raise DoesNotFit
    return replace(fitted, sums=sums & {variable.name for variable in fitted.variables})
