"""Makes a program safe in 32-bit or 64-bit words.

Interval arithmetic finds the few places where a number could overflow. A check there abandons
the session, so a wrapped number never reaches a result.
"""

import math
from collections import defaultdict
from functools import reduce

from crapsim._ir.domain import MAX_VALUES, Domain
from crapsim._ir.graph import Graph
from crapsim._ir.node import Node
from crapsim._ir.program import ABANDONED, STATUS, Instruction, Program, Update

_EXACT_IN_DOUBLES = 2**52


class DoesNotFit(Exception):
    """A constant of the program is too large for the word."""


class _Fitter:
    def __init__(self, bits: int, most: int) -> None:
        self.graph = Graph()
        self.limit = 2 ** (bits - 1) - 1
        self.total = min(self.limit // 2, most)
        self.usual = self.total >> 7  # leaves room to add up amounts and multiply them by a pay
        self._checked: defaultdict[int, dict[Node, None]] = defaultdict(dict)
        self._failures: list[Node] = []

    def bounded(self, x: Node, size: int) -> Node:
        if x.type != "int" or x.domain.size <= size:
            return x
        if x.is_constant:
            raise DoesNotFit
        self._checked[size][x] = None
        return self.graph.assume(x, Domain(-size, size))

    def failure(self) -> Node:
        """Return the condition that some check has failed."""
        g, failures = self.graph, list(self._failures)
        for size, nodes in self._checked.items():
            if highs := [x for x in nodes if x.domain.high > size]:
                failures.append(reduce(lambda a, b: g.apply("max", a, b), highs) > size)
            if lows := [x for x in nodes if x.domain.low < -size]:
                failures.append(reduce(lambda a, b: g.apply("min", a, b), lows) < -size)
        return g.some(failures)

    def _operands(self, op: str, a: Node, b: Node) -> tuple[Node, Node]:
        if op in ("add", "sub") and a.domain.size + b.domain.size > self.limit:
            return self.bounded(a, self.limit // 2), self.bounded(b, self.limit // 2)
        if op == "mul" and a.domain.size * b.domain.size > self.limit:
            other, factor = sorted((a, b), key=lambda x: (x.is_constant, -x.domain.size))
            if not factor.is_constant:
                factor = self.bounded(factor, math.isqrt(self.limit))
            room = max(1, self.limit // int(factor.domain.size or 1))
            return self.bounded(other, min(room, 8 * self.usual)), factor
        if op == "quotient" and a.domain.low < 0:  # it is moved up before it is divided
            return self.bounded(a, self.limit // 2), self.bounded(b, self.limit // 2)
        return a, b

    def rebuilt(self, step: Instruction, args: list[Node]) -> Node:
        g, op = self.graph, step.op
        if op == "const":
            return g.node(step.value)
        if op == "assume":
            return g.assume(args[0], step.value)
        if op == "float":
            return g.to_float(self.bounded(args[0], _EXACT_IN_DOUBLES))
        if op == "int":
            size = min(step.value.size, self.total)
            if step.value.size > size:
                self._failures.append(~(g.call("fabs", args[0]) < float(size)))
            return g.to_int(args[0], step.value.meet(Domain(-size, size)))
        if op == "lookup":
            huge = self.total + 1
            table = {key: max(-huge, min(value, huge)) for key, value in enumerate(step.value)}
            found = (
                g.lookup(args[0], table)
                if set(step.value) - {0, 1} or len(table) > MAX_VALUES
                else g.is_in(args[0], [key for key in table if table[key]]).choose(1)
            )
            return self.bounded(found, self.total)
        if op == "call":
            return g.call(step.value, *args)
        builders = {
            "not": g.negate,
            "and": g.both,
            "lt": g.less,
            "eq": g.equal,
            "feq": g.equal,
            "select": g.select,
        }
        if op in builders:
            built: Node = builders[op](*args)  # type: ignore[operator]
            return built
        return g.apply(op, *(self._operands(op, *args) if step.type == "int" else args))


def fit(program: Program, results: list[str], bits: int, most: int) -> Program:
    """Add the checks. No variable that passes them is larger than `most`."""
    fitter = _Fitter(bits, most)
    graph, sizes = fitter.graph, {}
    for variable in program.variables:
        roomy = variable.is_total or variable.domain.size <= fitter.total
        sizes[variable.name] = size = fitter.total if roomy else fitter.usual
        if variable.type == "int" and abs(variable.initial) > size:
            raise DoesNotFit
    nodes: list[Node] = []
    for step in program.instructions:
        if step.op == "variable":
            size = sizes.get(step.value, fitter.total)
            nodes.append(
                graph.variable(step.value, step.type, step.domain.meet(Domain(-size, size)))
            )
        else:
            nodes.append(fitter.rebuilt(step, [nodes[arg] for arg in step.args]))
    updates = [
        Update(
            v.name, v.initial, v.domain, fitter.bounded(nodes[v.next], sizes[v.name]), v.is_total
        )
        for v in program.variables
    ]
    failure = fitter.failure()
    fitted = Program.of(
        [
            u._replace(next=failure.choose(ABANDONED, u.next)) if u.name == STATUS else u
            for u in updates
        ],
        results,
    )
    if any(step.type == "int" and step.domain.size > fitter.limit for step in fitted.instructions):
        raise DoesNotFit
    return fitted
