"""Makes a program safe in words of 16, 32 or 64 bits.

Interval arithmetic finds the few places where a number could overflow. A check there abandons
the session, so a wrapped number never reaches a result.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.ir.program import ABANDONED, STATUS, Instruction, Program, Update

# In 16 bits, the program's `sums` must be emptied into wider words after so many steps.
STEPS_PER_SUM = 8

_EXACT_IN_DOUBLES = 2**52


class DoesNotFit(Exception):
    """A constant of the program is too large for the word."""


class _Arm(NamedTuple):
    """An arm of a select, by its condition's place in the program."""

    condition: int
    holds: bool


def _lone_arms(program: Program) -> dict[int, _Arm]:
    """Find the instructions whose only use is as an arm of a select."""
    uses = Counter(arg for step in program.instructions for arg in step.args)
    uses.update(variable.next for variable in program.variables)
    selects = (step.args for step in program.instructions if step.op is Op.SELECT)
    return {
        arm: _Arm(condition, holds)
        for condition, *arms in selects
        for arm, holds in zip(arms, (True, False), strict=True)
        if uses[arm] == 1
    }


class _Fitter:
    def __init__(self, bits: int, most: int) -> None:
        self.graph = Graph()
        self.limit = 2 ** (bits - 1) - 1
        self.total = min(self.limit // 2, most)
        # These leave room to add up amounts, and to multiply a stake by a pay.
        self.usual = self.total >> (1 if bits == 16 else 7)
        self.stake = self.total >> (3 if bits == 16 else 7)
        self._checked: defaultdict[int, dict[Node, None]] = defaultdict(dict)
        self._unsigned: defaultdict[int, dict[Node, None]] = defaultdict(dict)
        self._failures: list[Node] = []
        self.arm: _Arm | None = None  # that the instruction in hand is, if it is nothing else
        self._failures_in_arms: list[tuple[_Arm, Node]] = []

    def bounded(self, x: Node, size: int) -> Node:
        if x.type != "int" or x.domain.size <= size:
            return x
        if x.is_constant:
            raise DoesNotFit
        if self.arm and x.domain.values:
            # Where it is not used, a choice among constants is its last, which may be the largest.
            self._failures_in_arms.append((self.arm, (x > size) | (x < -size)))
        else:
            self._checked[size][x] = None
        return self.graph.assume(x, Domain(-size, size))

    def stored(self, x: Node, size: int) -> Node:
        """Bound what a variable takes. Values that are not negative are tested by their bits."""
        if x.type != "int" or x.is_constant or x.domain.low < 0 or size & size + 1:
            return self.bounded(x, size)
        if x.domain.high > size:
            self._unsigned[size][x] = None
        return self.graph.assume(x, Domain(0, size))

    def failure(self, nodes: list[Node]) -> Node:
        """Return the condition that some check has failed."""
        g, failures = self.graph, list(self._failures)
        for (condition, holds), failed in self._failures_in_arms:
            failures.append(failed & (nodes[condition] if holds else ~nodes[condition]))
        for size, own in self._unsigned.items():  # a processor joins three words at once
            failures.append((reduce(partial(g.apply, Op.BIT_OR), own) & ~size).ne(0))
        for size, own in self._checked.items():
            if highs := [x for x in own if x.domain.high > size]:
                failures.append(reduce(lambda a, b: g.apply(Op.MAX, a, b), highs) > size)
            if lows := [x for x in own if x.domain.low < -size]:
                failures.append(reduce(lambda a, b: g.apply(Op.MIN, a, b), lows) < -size)
        return g.some(failures)

    def _operands(self, op: Op, a: Node, b: Node) -> tuple[Node, Node]:
        if op in (Op.ADD, Op.SUB) and a.domain.size + b.domain.size > self.limit:
            return self.bounded(a, self.limit // 2), self.bounded(b, self.limit // 2)
        if op is Op.MUL and a.domain.size * b.domain.size > self.limit:
            other, factor = sorted((a, b), key=lambda x: (x.is_constant, -x.domain.size))
            if not factor.is_constant:
                factor = self.bounded(factor, math.isqrt(self.limit))
            room = max(1, self.limit // int(factor.domain.size or 1))
            return self.bounded(other, min(room, 8 * self.stake)), factor
        if op is Op.QUOTIENT and a.domain.low < 0:  # it is moved up before it is divided
            return self.bounded(a, self.limit // 2), self.bounded(b, self.limit // 2)
        return a, b

    def _clamped(self, value: int) -> int:
        """A constant that is too large becomes one that fits, and fails its check."""
        return max(-self.total - 1, min(value, self.total + 1))

    def rebuilt(self, step: Instruction, args: list[Node]) -> Node:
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
        if op is Op.SELECT and any(
            x.is_constant and self.limit < x.domain.size < math.inf for x in args
        ):
            arms = [g.node(self._clamped(x.value)) if x.is_constant else x for x in args[1:]]
            return self.bounded(g.select(args[0], *arms), self.total)
        if step.type == "int" and len(args) == 2:
            return g.build(op, self._operands(op, *args))
        return g.build(op, args, step.value)


def _pure_sums(program: Program) -> frozenset[str]:
    """Find the totals that are only added to, and that nothing else depends on."""
    held: list[frozenset[str]] = []  # the totals that each value is the sum of, with other terms
    read = set[str]()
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


def fit(
    program: Program, results: list[str], bits: int, most: int, stakes: Collection[str] = ()
) -> Program:
    """Add the checks. No variable that passes them is larger than `most`."""
    fitter, sums = _Fitter(bits, most), _pure_sums(program) if bits == 16 else frozenset[str]()
    graph, sizes = fitter.graph, {}
    for variable in program.variables:
        roomy = variable.is_total or variable.domain.size <= fitter.total
        size = fitter.total if roomy else fitter.stake if variable.name in stakes else fitter.usual
        sizes[variable.name] = fitter.limit // STEPS_PER_SUM if variable.name in sums else size
        if variable.type == "int" and abs(variable.initial) > size:
            raise DoesNotFit
    nodes, arms = list[Node](), _lone_arms(program)
    for step in program.instructions:
        fitter.arm = arms.get(len(nodes))
        if step.op is Op.VARIABLE and step.value in sums:
            nodes.append(graph.node(0))
        elif step.op is Op.VARIABLE:
            size = sizes.get(step.value, fitter.total)
            nodes.append(
                graph.variable(step.value, step.type, step.domain.meet(Domain(-size, size)))
            )
        else:
            nodes.append(fitter.rebuilt(step, [nodes[arg] for arg in step.args]))
    fitter.arm = None
    updates = [
        Update(v.name, v.initial, v.domain, fitter.stored(nodes[v.next], sizes[v.name]), v.is_total)
        for v in program.variables
    ]
    failure = fitter.failure(nodes)
    fitted = Program.of(
        [
            u._replace(next=failure.choose(ABANDONED, u.next)) if u.name == STATUS else u
            for u in updates
        ],
        results,
    )
    if any(step.type == "int" and step.domain.size > fitter.limit for step in fitted.instructions):
        raise DoesNotFit
    return replace(fitted, sums=sums & {variable.name for variable in fitted.variables})
