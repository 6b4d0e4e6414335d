"""Builds arithmetic, working out at once whatever can be known before play."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from crapsim._compiler.ir.domain import ANY, MAX_VALUES, NOT_NEGATIVE, Domain, product, quotient
from crapsim._compiler.ir.logic import Logic
from crapsim._compiler.ir.node import Node, Operand, Payload
from crapsim._compiler.ir.ops import FUNCTIONS, ROUNDINGS, Op, Type

_FOLD: dict[Op, Callable[..., int]] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.QUOTIENT: operator.floordiv,
    Op.MIN: min,
    Op.MAX: max,
    Op.BIT_AND: operator.and_,
    Op.BIT_OR: operator.or_,
    Op.BIT_XOR: operator.xor,
}
_COMMUTATIVE = (Op.ADD, Op.MUL, Op.MIN, Op.MAX, Op.BIT_AND, Op.BIT_OR, Op.BIT_XOR)
_IDENTITY = {Op.ADD: 0, Op.SUB: 0, Op.MUL: 1, Op.QUOTIENT: 1, Op.BIT_OR: 0, Op.BIT_XOR: 0}
_MAX_PAIRS = 400
_MAX_TABLE = 2**19


def _bounds(op: Op, a: Domain, b: Domain) -> Domain:
    if a.values and b.values and len(a.values) * len(b.values) <= _MAX_PAIRS:
        return Domain.of([_FOLD[op](x, y) for x in a.values for y in b.values])
    if op is Op.ADD:
        return Domain.between(a.low + b.low, a.high + b.high)
    if op is Op.SUB:
        return Domain.between(a.low - b.high, a.high - b.low)
    if op is Op.MUL:
        return product(a, b)
    if op is Op.QUOTIENT:
        return quotient(a, int(b.low))
    if op in (Op.MIN, Op.MAX):
        return Domain.between(_FOLD[op](a.low, b.low), _FOLD[op](a.high, b.high))
    if op is Op.BIT_AND and max(a.low, b.low) >= 0:
        return Domain.between(0, min(each.high for each in (a, b) if each.low >= 0))
    size = max(a.size, b.size)
    limit = size if size == math.inf else 2 ** int(size).bit_length() - 1
    return Domain.between(0 if min(a.low, b.low) >= 0 else -limit - 1, limit)


def _has_offset(x: Node) -> bool:
    return x.op is Op.ADD and x.args[1].is_constant


def _is_a_pay(x: Node) -> bool:
    """Say whether it is a stake times a fraction of at least one, and so zero only with that."""
    if x.op is not Op.QUOTIENT or (product := x.args[0]).op is not Op.MUL:
        return False
    return product.args[1].is_constant and product.args[1].value >= x.args[1].value


class Graph(Logic):
    def node(self, value: Operand) -> Node:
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

    def _whole(self, op: Op, args: tuple[Node, ...], domain: Domain, value: Payload = None) -> Node:
        if domain.low == domain.high:
            return self.node(int(domain.low))
        made = self._make(op, "int", args, value)
        made.domain = domain
        return made

    def variable(self, name: str, kind: Type, domain: Domain = ANY) -> Node:
        if kind == "int":
            return self._whole(Op.VARIABLE, (), domain, name)
        return self._make(Op.VARIABLE, kind, (), name)

    def assume(self, x: Node, domain: Domain) -> Node:
        """Narrow what is known of `x`. The result may be used only where that is true."""
        domain = x.domain.meet(domain)
        return x if domain == x.domain else self._whole(Op.ASSUME, (x.base,), domain, domain)

    def not_negative(self, x: Node) -> Node:
        return self.assume(x, NOT_NEGATIVE)

    def to_float(self, x: Operand) -> Node:
        x = self.node(x)
        if x.type == "float":
            return x
        return (
            self.node(float(x.value)) if x.is_constant else self._make(Op.TO_FLOAT, "float", (x,))
        )

    def to_int(self, x: Node, domain: Domain = ANY) -> Node:
        """Convert a float that is a whole number, or a boolean."""
        if x.type != "float":
            return x.choose(1) if x.type == "bool" else x
        return x.args[0] if x.op is Op.TO_FLOAT else self._whole(Op.TO_INT, (x,), domain, domain)

    def call(self, function: Op, *args: Operand) -> Node:
        """Apply one of the `FUNCTIONS` of floats."""
        nodes = tuple(map(self.to_float, args))
        if function in ROUNDINGS and nodes[0].op is Op.TO_FLOAT:
            return nodes[0]
        return self._make(function, "float", nodes)

    def apply(self, op: Op, left: Operand, right: Operand) -> Node:
        a, b = self.node(left), self.node(right)
        if op is Op.DIV or "float" in (a.type, b.type):
            return self._make(op, "float", (self.to_float(a), self.to_float(b)))
        if a.is_constant and b.is_constant:
            return self.node(_FOLD[op](a.value, b.value))
        if op in _COMMUTATIVE and (a.is_constant or (a.id > b.id and not b.is_constant)):
            a, b = b, a
        if op is Op.SUB and a.base is b.base:
            return self.node(0)
        if op is Op.SUB and a.op is Op.ADD and b in a.args:
            return a.args[a.args[0] is b]
        if op is Op.SUB and b.base.op is Op.SUB and b.base.args[0] is a:  # as in `x - x % 6`
            return self.assume(b.base.args[1], _bounds(op, a.domain, b.domain))
        for x, y in ((a, b), (b, a)) if op is Op.ADD else ():
            if (
                y.op is Op.SUB
                and y.args[0].is_constant
                and not y.args[0].value
                and not x.is_constant
            ):
                return x - y.args[1]
        if op in (Op.MIN, Op.MAX):
            for low, high in (a, b), (b, a):
                if low.domain.high <= high.domain.low:
                    return low if op is Op.MIN else high
        if b.is_constant and (simpler := self._with_constant(op, a, b.value)) is not None:
            return simpler
        known = self._nodes.get((op, "int", (a, b), None))
        return self._whole(op, (a, b), _bounds(op, a.domain, b.domain)) if known is None else known

    def _with_constant(self, op: Op, a: Node, c: int) -> Node | None:
        if c == _IDENTITY.get(op):
            return a
        if op is Op.SUB:
            return a + -c
        if (op, c, a.op) == (Op.MUL, -1, Op.SUB):
            return a.args[1] - a.args[0]
        inner = a.args[1].value if a.op in (Op.ADD, Op.MUL, Op.QUOTIENT) else None
        if type(inner) is int and a.args[1].is_constant:
            if a.op == op:
                return self.apply(op, a.args[0], inner + c if op is Op.ADD else inner * c)
            if (a.op, op) == (Op.MUL, Op.QUOTIENT) and (common := math.gcd(inner, c)) > 1:
                return a.args[0] * (inner // common) // (c // common)
        if op != Op.ADD and a.domain.values and len(a.domain.values) == 2:
            low, high = sorted(a.domain.values)
            return a.eq(low).choose(_FOLD[op](low, c), _FOLD[op](high, c))
        return None

    def floor_divide(self, a: Node, divisor: Operand) -> Node:
        """Divide whole numbers as Python does. Doubles are exact for any that `fit` lets by."""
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
        a, b = self.node(left), self.node(right)
        if a.is_constant and b.is_constant:
            return self.node(bool(a.value < b.value))
        if "float" in (a.type, b.type):
            return self._make(Op.FLOAT_LESS, "bool", (self.to_float(a), self.to_float(b)))
        if a.domain.high < b.domain.low:
            return self.true
        if a.domain.low >= b.domain.high or a.base is b.base:
            return self.false
        if shorter := self._without_common_term(a, b):
            return self.less(*shorter)
        if b.is_constant:  # constants go on the left, so that equal tests are one node
            return ~self.less(b.value - 1, a)
        if a.is_constant:
            low, _, values = b.domain
            if low == a.value or (values and sum(value <= a.value for value in values) == 1):
                return b.ne(int(low))
        return self._make(Op.LESS, "bool", (a.base, b.base))

    def _without_common_term(self, a: Node, b: Node) -> tuple[Node, Node] | None:
        """A bet that grows by a unit is tested as `stake + cash - outlay < stake + unit`."""
        if a.op is not Op.SUB or not all(map(_has_offset, (a.args[0], b))):
            return None
        (ours, more), (theirs, offset) = a.args[0].args, b.args
        return (more - offset, a.args[1]) if ours is theirs else None

    def at_most(self, left: Operand, right: Operand) -> Node:
        a, b = self.node(left), self.node(right)
        if "float" not in (a.type, b.type):
            return ~self.less(b, a)
        if a.is_constant and b.is_constant:
            return self.node(bool(a.value <= b.value))
        return self._make(Op.FLOAT_AT_MOST, "bool", (self.to_float(a), self.to_float(b)))

    def equal(self, left: Operand, right: Operand) -> Node:
        a, b = self.node(left), self.node(right)
        if a.is_constant and b.is_constant:
            return self.node(bool(a.value == b.value))
        if a.is_constant or (a.id > b.id and not b.is_constant):
            a, b = b, a
        if "float" in (a.type, b.type):
            return self._make(Op.FLOAT_EQUAL, "bool", (self.to_float(a), self.to_float(b)))
        if a.base is b.base:
            return self.true
        if a.domain.high < b.domain.low or b.domain.high < a.domain.low:
            return self.false
        if b.is_constant:
            if not a.domain.allows(b.value):
                return self.false
            a = a.base
            if a.domain.values and len(a.domain.values) == 2 and b.value == a.domain.high:
                return a.ne(int(a.domain.low))
            if a.op is Op.MUL and a.args[1].is_constant and not b.value:
                return a.args[0].eq(0)
            if not b.value and _is_a_pay(a):
                return a.args[0].eq(0)
            if a.op is Op.SELECT:
                condition, x, y = a.args
                if any(arm.is_constant or not arm.domain.allows(b.value) for arm in (x, y)) and (
                    b.value == 0 or Op.SELECT not in (x.op, y.op) or a.domain.size <= 1
                ):
                    return condition.choose(x.eq(b), y.eq(b))
        return self._make(Op.EQUAL, "bool", (a.base, b.base))

    def select(self, condition: Node, if_true: Operand, if_false: Operand) -> Node:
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
        """Skip the selects that a condition decides."""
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
        """Map a whole number. Where it is not a key of the table, the result does not matter."""
        table = {key: value for key, value in table.items() if index.domain.allows(key)} or table
        domain, (low, *_, high) = Domain.of(table.values()), (min(table), max(table))
        few = len(set(table.values())) <= (2 if len(table) <= MAX_VALUES else 1)
        if few or high - low >= min(_MAX_TABLE, 256 + 8 * len(table)):
            groups = [[k for k in table if table[k] == v] for v in dict.fromkeys(table.values())]
            *rarer, commonest = sorted(groups, key=len)
            result = self.node(table[commonest[0]])
            for keys in rarer:
                result = self.is_in(index, keys).choose(table[keys[0]], result)
            return result
        slope = (table[high] - table[low]) // (high - low)
        if all(value == table[low] + slope * (key - low) for key, value in table.items()):
            return self.assume(index * slope + (table[low] - slope * low), domain)
        low = 0 if low >= 0 and high < 16 else low  # sixteen entries fit in two registers
        entries = tuple(table.get(key, table[high]) for key in range(low, high + 1))
        return self._whole(Op.LOOKUP, (index - low,), domain, entries)

    def build(self, op: Op, args: Sequence[Node], value: Any = None) -> Node:
        """Make any node but a variable, from its fields."""
        if op is Op.CONST:
            return self.node(value)
        if op in (Op.ASSUME, Op.TO_INT):
            return (self.assume if op is Op.ASSUME else self.to_int)(args[0], value)
        if op is Op.LOOKUP:
            if set(value) <= {0, 1} and len(value) <= MAX_VALUES:
                return self.is_in(args[0], [key for key, one in enumerate(value) if one]).choose(1)
            return self.lookup(args[0], dict(enumerate(value)))
        if op in _BUILDERS:
            return _BUILDERS[op](self, *args)
        return self.call(op, *args) if op in FUNCTIONS else self.apply(op, *args)

    def is_in(self, x: Node, values: Iterable[int]) -> Node:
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
