"""Builds the expression graph of a compiled strategy, and simplifies each node as it is made.

Whatever can be known before play is worked out at once: arithmetic on constants, tests that the
ranges of values decide (`domain.py`), and some algebra. Equivalent operations are written one way,
so that they become one node. There is no later pass of optimisation.

>>> graph = Graph()
>>> stake = graph.variable("stake", "int", Domain.of([0, 6, 12]))
>>> pay = stake * 7 // 6
>>> sorted(pay.domain.values)
[0, 7, 14]
>>> (pay < 20) is graph.true, (stake + 5 - 5) is stake
(True, True)
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import floordiv
from typing import Any

from crapsim._compiler.ir.domain import ANY, MAX_VALUES, NOT_NEGATIVE, Domain
from crapsim._compiler.ir.interpreter import folded
from crapsim._compiler.ir.logic import Logic
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.ir.ops import FUNCTIONS, OPERATORS, ROUNDINGS, Op, Type

# Each operation on two whole numbers, as a function of Python's ints.
_FOLD: dict[Op, Callable[..., int]] = {Op.QUOTIENT: floordiv, Op.MIN: min, Op.MAX: max, **OPERATORS}
_COMMUTATIVE = (Op.ADD, Op.MUL, Op.MIN, Op.MAX, Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR)
_IDENTITY = {Op.ADD: 0, Op.SUB: 0, Op.MUL: 1, Op.QUOTIENT: 1, Op.BIT_OR: 0, Op.BIT_XOR: 0}
_MAX_PAIRS = 400  # of operands' values that are tried one by one, to find a result's domain
_MAX_TABLE = 2**19  # entries in a lookup
_SMALL = 2**12  # a constant up to this size trips no check for overflow, even where it is not used


def _domain_of(op: Op, a: Domain, b: Domain) -> Domain:
    """Return the possible values of `x op y`, given those of `x` (`a`) and of `y` (`b`)."""
    if a.values and b.values and len(a.values) * len(b.values) <= _MAX_PAIRS:
        return Domain.of([_FOLD[op](x, y) for x in a.values for y in b.values])
    if op is Op.ADD:
        return Domain.between(a.low + b.low, a.high + b.high)
    if op is Op.SUB:
        return Domain.between(a.low - b.high, a.high - b.low)
    if op is Op.MUL:
        ends = [x * y if x and y else 0 for x in (a.low, a.high) for y in (b.low, b.high)]
        return Domain.between(min(ends), max(ends))
    if op is Op.QUOTIENT:
        return Domain.between(*(x if abs(x) == math.inf else x // b.low for x in (a.low, a.high)))
    if op in (Op.MIN, Op.MAX):
        return Domain.between(_FOLD[op](a.low, b.low), _FOLD[op](a.high, b.high))
    if op is Op.BIT_AND and max(a.low, b.low) >= 0:
        return Domain.between(0, min(each.high for each in (a, b) if each.low >= 0))
    # An operation on bits needs no more bits than its larger operand has.
    size = max(a.size, b.size)
    limit = size if size == math.inf else 2 ** int(size).bit_length() - 1
    return Domain.between(0 if min(a.low, b.low) >= 0 else -limit - 1, limit)


def _has_offset(x: Node) -> bool:
    """Say whether a node is some value plus a constant."""
    return x.op is Op.ADD and x.args[1].is_constant


def _is_negation(x: Node) -> bool:
    """Say whether a node is `0 - y`, which is how `-y` is built."""
    return x.op is Op.SUB and x.args[0].is_constant and not x.args[0].value


def _is_a_pay(x: Node) -> bool:
    """Say whether a node is `stake * a // b` with `a >= b`, which is zero only if the stake is."""
    if x.op is not Op.QUOTIENT or (product := x.args[0]).op is not Op.MUL:
        return False
    return product.args[1].is_constant and product.args[1].value >= x.args[1].value


def _constants_of(x: Node) -> list[float]:
    """List the few constants from which a chain of selects picks `x`. Any other node has none."""
    found = list[float]()
    while x.op is Op.SELECT and len(found) < MAX_VALUES:
        x, other = sorted(x.args[1:], key=lambda arm: arm.is_constant)
        if not other.is_constant:
            return []
        found.append(other.value)
    return [*found, x.value] if x.is_constant else []


class Graph(Logic):
    """Builds a graph of simplified arithmetic, comparisons and `if`-expressions, each made once."""

    def node(self, value: Operand) -> Node:
        """Return the constant node for a Python number. A node is returned as it is."""
        if isinstance(value, Node):
            return value
        if (
            type(value) is int
            and (known := self._nodes.get((Op.CONST, "int", (), value))) is not None
        ):
            return known
        if isinstance(value, bool):
            return self.true if value else self.false
        if isinstance(value, float):
            return self._make(Op.CONST, "float", (), float(value))
        made = self._make(Op.CONST, "int", (), int(value))
        if made.domain is ANY:
            made.domain = Domain.of([made.value])
        return made

    def _whole(self, op: Op, args: tuple[Node, ...], domain: Domain, value: object = None) -> Node:
        """Make an integer expression with these possible values, or a constant if just one."""
        if domain.low == domain.high:
            return self.node(int(domain.low))
        made = self._make(op, "int", args, value)
        made.domain = domain
        return made

    def variable(self, name: str, kind: Type, domain: Domain = ANY) -> Node:
        """Return the expression for a session variable's value before the roll is played."""
        if kind == "int":
            return self._whole(Op.VARIABLE, (), domain, name)
        return self._make(Op.VARIABLE, kind, (), name)

    def assume(self, x: Node, domain: Domain) -> Node:
        """Return `x` marked as taking only the values in `domain`. Use it only where it does."""
        domain = x.domain.meet(domain)
        return x if domain == x.domain else self._whole(Op.ASSUME, (x.base,), domain, domain)

    def not_negative(self, x: Node) -> Node:
        return self.assume(x, NOT_NEGATIVE)

    def _of_floats(self, op: Op, kind: Type, *operands: Operand) -> Node:
        """Make an operation on floats, or do it now to each constant that its operand can be.

        Floats are slow in vectors, and so `int(10 * 1.5 ** wins)` needs none if `wins` is small.
        """
        args = tuple(map(self.to_float, operands))
        varying = {x for x in args if not x.is_constant}
        if not varying:
            return self.node(folded(op, [x.value for x in args]))
        if len(varying) > 1 or not _constants_of(picked := varying.pop()):
            return self._make(op, kind, args)
        test, *arms = picked.args
        each = ([arm if x is picked else x for x in args] for arm in arms)
        return test.choose(*(self._of_floats(op, kind, *own) for own in each))

    def to_float(self, x: Operand) -> Node:
        x = self.node(x)
        if x.type == "float":
            return x
        if x.is_constant:
            return self.node(float(x.value))
        return self._make(Op.TO_FLOAT, "float", (x,))

    def to_int(self, x: Node, domain: Domain = ANY) -> Node:
        """Convert a boolean, or a float known to be whole and in `domain`, to a whole number."""
        if x.type != "float":
            return x.choose(1) if x.type == "bool" else x
        if (known := _constants_of(x)) and all(abs(each) <= _SMALL for each in known):
            if x.is_constant:
                return self.node(int(x.value))
            return self.assume(x.args[0].choose(*map(self.to_int, x.args[1:])), domain)
        return x.args[0] if x.op is Op.TO_FLOAT else self._whole(Op.TO_INT, (x,), domain, domain)

    def call(self, function: Op, *args: Operand) -> Node:
        """Return the node for a function of floats, such as `Op.FLOOR` or `Op.EXP`."""
        nodes = tuple(map(self.to_float, args))
        if function in ROUNDINGS and nodes[0].op is Op.TO_FLOAT:
            return nodes[0]
        return self._of_floats(function, "float", *nodes)

    def apply(self, op: Op, left: Operand, right: Operand) -> Node:
        """Return the simplified node for `left op right`, where `op` is arithmetic."""
        a, b = self.node(left), self.node(right)
        if op is Op.DIV or "float" in (a.type, b.type):
            return self._of_floats(op, "float", a, b)
        if a.is_constant and b.is_constant:
            return self.node(_FOLD[op](a.value, b.value))
        # Put a constant last, and otherwise the older operand first, so that `a + b` is `b + a`.
        if op in _COMMUTATIVE and (a.is_constant or (a.id > b.id and not b.is_constant)):
            a, b = b, a
        if op is Op.SUB and a.base is b.base:
            return self.node(0)
        if op is Op.SUB and a.op is Op.ADD and b in a.args:  # (x + y) - y is x
            return a.args[a.args[0] is b]
        if op is Op.SUB and b.base.op is Op.SUB and b.base.args[0] is a:  # x - (x - y) is y
            return self.assume(b.base.args[1], _domain_of(op, a.domain, b.domain))
        for x, y in ((a, b), (b, a)) if op is Op.ADD else ():
            if _is_negation(y) and not x.is_constant:
                return x - y.args[1]
        if op in (Op.MIN, Op.MAX):
            for low, high in (a, b), (b, a):
                if low.domain.high <= high.domain.low:
                    return low if op is Op.MIN else high
        if b.is_constant and (simpler := self._with_constant(op, a, b.value)) is not None:
            return simpler
        # A node that exists is not made again, since its domain is slow to work out.
        if (known := self._nodes.get((op, "int", (a, b), None))) is not None:
            return known
        return self._whole(op, (a, b), _domain_of(op, a.domain, b.domain))

    def _with_constant(self, op: Op, a: Node, c: int) -> Node | None:
        """Return a simpler node for `a op c`, where `c` is a constant, or None if there is none."""
        if c == _IDENTITY.get(op):
            return a
        if op is Op.SUB:
            return a + -c
        if (op, c, a.op) == (Op.MUL, -1, Op.SUB):
            return a.args[1] - a.args[0]
        # Join two constants: `x + 2 + 3` is `x + 5`, and `x * 6 // 4` is `x * 3 // 2`.
        inner = a.args[1].value if a.op in (Op.ADD, Op.MUL, Op.QUOTIENT) else None
        if type(inner) is int and a.args[1].is_constant:
            if a.op == op:
                return self.apply(op, a.args[0], inner + c if op is Op.ADD else inner * c)
            if (a.op, op) == (Op.MUL, Op.QUOTIENT) and (common := math.gcd(inner, c)) > 1:
                return a.args[0] * (inner // common) // (c // common)
        # If `a` has only two values, choose between the two results.
        if op != Op.ADD and a.domain.values and len(a.domain.values) == 2:
            low, high = sorted(a.domain.values)
            return a.eq(low).choose(_FOLD[op](low, c), _FOLD[op](high, c))
        return None

    def floor_divide(self, a: Node, divisor: Operand) -> Node:
        """Return the node for `a // divisor` in whole numbers, which rounds down as Python does.

        A divisor that is not constant is applied in doubles. They are exact, since `fit.py` lets no
        larger number be converted.
        """
        b = self.node(divisor)
        if b.is_constant and b.value:
            return self.apply(Op.QUOTIENT, a if b.value > 0 else -a, abs(b.value))
        size = a.domain.size
        domain = Domain.between(0 if min(a.domain.low, b.domain.low) >= 0 else -size, size)
        # On a path that is not taken the divisor may be zero, whatever its domain says.
        ratio = a / b
        finite = (self.call(Op.FABS, ratio) < math.inf).choose(ratio, 0.0)
        return self.to_int(self.call(Op.FLOOR, finite), domain)

    def remainder(self, a: Node, divisor: Operand) -> Node:
        b = self.node(divisor)
        if a.domain.values and b.is_constant and b.value:
            domain = Domain.of(value % b.value for value in a.domain.values)
        else:
            domain = Domain.between(min(0, b.domain.low + 1), max(0, b.domain.high - 1))
        return self.assume(a - a // b * b, domain)

    def less(self, left: Operand, right: Operand) -> Node:
        """Return the simplified condition `left < right`."""
        a, b = self.node(left), self.node(right)
        if a.is_constant and b.is_constant:
            return self.node(bool(a.value < b.value))
        if "float" in (a.type, b.type):
            return self._of_floats(Op.FLOAT_LESS, "bool", a, b)
        if a.domain.high < b.domain.low:
            return self.true
        if a.domain.low >= b.domain.high or a.base is b.base:
            return self.false
        if a.op is Op.SUB and _has_offset(a.args[0]) and _has_offset(b):
            # A bet that grows by a unit is tested as `stake + cash - outlay < stake + unit`.
            (ours, more), (theirs, offset) = a.args[0].args, b.args
            if ours is theirs:
                return self.less(more - offset, a.args[1])
        if b.is_constant:  # constants go on the left, so that equal tests are one node
            return ~self.less(b.value - 1, a)
        if a.is_constant:  # if only the lowest value of `b` fails, test for that value
            low, _, values = b.domain
            if low == a.value or (values and sum(value <= a.value for value in values) == 1):
                return b.ne(int(low))
        return self._make(Op.LESS, "bool", (a.base, b.base))

    def at_most(self, left: Operand, right: Operand) -> Node:
        a, b = self.node(left), self.node(right)
        if "float" not in (a.type, b.type):
            return ~self.less(b, a)
        if a.is_constant and b.is_constant:
            return self.node(bool(a.value <= b.value))
        return self._of_floats(Op.FLOAT_AT_MOST, "bool", a, b)

    def equal(self, left: Operand, right: Operand) -> Node:
        """Return the simplified condition `left == right`."""
        a, b = self.node(left), self.node(right)
        if a.is_constant and b.is_constant:
            return self.node(bool(a.value == b.value))
        if a.is_constant or (a.id > b.id and not b.is_constant):
            a, b = b, a
        if "float" in (a.type, b.type):
            return self._of_floats(Op.FLOAT_EQUAL, "bool", a, b)
        if a.base is b.base:
            return self.true
        if a.domain.high < b.domain.low or b.domain.high < a.domain.low:
            return self.false
        if b.is_constant:
            if not a.domain.allows(b.value):
                return self.false
            a = a.base
            # A number with two values is always tested against the lower.
            if a.domain.values and len(a.domain.values) == 2 and b.value == a.domain.high:
                return a.ne(int(a.domain.low))
            is_multiple = a.op is Op.MUL and a.args[1].is_constant
            if b.value == 0 and (is_multiple or _is_a_pay(a)):
                return a.args[0].eq(0)
            # Move the test inside a select, if one arm then decides it.
            if a.op is Op.SELECT:
                condition, x, y = a.args
                if any(arm.is_constant or not arm.domain.allows(b.value) for arm in (x, y)) and (
                    b.value == 0 or Op.SELECT not in (x.op, y.op) or a.domain.size <= 1
                ):
                    return condition.choose(x.eq(b), y.eq(b))
        return self._make(Op.EQUAL, "bool", (a.base, b.base))

    def select(self, condition: Node, if_true: Operand, if_false: Operand) -> Node:
        """Return the simplified node for `if_true if condition else if_false`."""
        x, y = self.node(if_true), self.node(if_false)
        if condition.is_constant:
            return x if condition.value else y
        if x.type == "bool":
            return x if x is y else condition & x | ~condition & y
        if condition.op is Op.NOT:
            return self.select(condition.args[0], y, x)
        if x.type != y.type:
            x, y = self.to_float(x), self.to_float(y)
        x, y = self.given(x, condition), self.given(y, ~condition)
        if x.base is y.base:
            return self.assume(x.base, x.domain.join(y.domain))
        if x.type == "float":
            return self._make(Op.SELECT, "float", (condition, x, y))
        for test, changed, old in (condition, x, y), (~condition, y, x):
            # `old + (x if test else 0)` is quicker in vectors than choosing between two sums.
            if changed.op is Op.ADD and old in changed.args and not old.is_constant:
                return old + test.choose(changed.args[changed.args[0] is old])
            if changed.op is Op.SUB and changed.args[0] is old and not old.is_constant:
                return old - test.choose(changed.args[1])
        return self._whole(Op.SELECT, (condition, x, y), x.domain.join(y.domain))

    def given(self, x: Node, condition: Node) -> Node:
        """Simplify `x` where `condition` holds, by resolving any `a if test else b` it decides."""
        while x.op is Op.SELECT:
            test, if_true, if_false = x.args
            if test.terms <= condition.terms:
                x = if_true
                continue
            for term in (test, *test.terms):
                if term.negation is not None and term.negation.terms <= condition.terms:
                    x = if_false
                    break
            else:
                break
        return x

    def lookup(self, index: Node, table: Mapping[int, int]) -> Node:
        """Return the node for `table[index]`. If the index is no key, the result is arbitrary."""
        table = {key: value for key, value in table.items() if index.domain.allows(key)} or table
        domain, low, high = Domain.of(table.values()), min(table), max(table)
        # A table with few distinct values, or with keys far apart, becomes a chain of selects.
        few = len(set(table.values())) <= (2 if len(table) <= MAX_VALUES else 1)
        if few or high - low >= min(_MAX_TABLE, 256 + 8 * len(table)):
            groups = [[k for k in table if table[k] == v] for v in dict.fromkeys(table.values())]
            *rarer, commonest = sorted(groups, key=len)
            result = self.node(table[commonest[0]])
            for keys in rarer:
                result = self.is_in(index, keys).choose(table[keys[0]], result)
            return result
        # A table that is a straight line becomes arithmetic.
        slope = (table[high] - table[low]) // (high - low)
        if all(value == table[low] + slope * (key - low) for key, value in table.items()):
            return self.assume(index * slope + (table[low] - slope * low), domain)
        # Up to 16 entries cost the same, so a small table starts at 0 and spares a subtraction.
        low = 0 if low >= 0 and high < 16 else low
        entries = tuple(table.get(key, table[high]) for key in range(low, high + 1))
        return self._whole(Op.LOOKUP, (index - low,), domain, entries)

    def build(self, op: Op, args: Sequence[Node], value: Any = None) -> Node:
        """Make the simplified expression for one instruction, to copy a program into this graph.

        `value` is the instruction's fixed data, such as a table. Variables are made by `variable`.
        """
        if op is Op.CONST:
            return self.node(value)
        if op in (Op.ASSUME, Op.TO_INT):
            return (self.assume if op is Op.ASSUME else self.to_int)(args[0], value)
        if op is Op.LOOKUP:
            return self.lookup(args[0], dict(enumerate(value)))
        if op in _BUILDERS:
            return _BUILDERS[op](self, *args)
        return self.call(op, *args) if op in FUNCTIONS else self.apply(op, *args)

    def is_in(self, x: Node, values: Iterable[int]) -> Node:
        """Return the condition that `x` is one of the values, by a few tests or a small lookup."""
        wanted = sorted({value for value in values if x.domain.allows(value)})
        known = x.domain.values
        if known and 2 * len(wanted) > len(known):
            return ~self.is_in(x, known.difference(wanted))
        if known and len(wanted) > 2 and x.domain.low >= 0 and x.domain.high < 16:
            entries = tuple(int(key in wanted) for key in range(int(x.domain.high) + 1))
            return self._whole(Op.LOOKUP, (x.base,), Domain.of(entries), entries).ne(0)
        return self.some(x.eq(value) for value in wanted)


_BUILDERS: dict[Op, Callable[..., Node]] = {
    Op.NOT: Graph.negate,
    Op.AND: Graph.both,
    Op.SELECT: Graph.select,
    Op.LESS: Graph.less,
    Op.EQUAL: Graph.equal,
    Op.FLOAT_LESS: Graph.less,
    Op.FLOAT_AT_MOST: Graph.at_most,
    Op.FLOAT_EQUAL: Graph.equal,
    Op.TO_FLOAT: Graph.to_float,
}
