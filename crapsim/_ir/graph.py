"""Builds arithmetic, working out at once whatever can be known before play.

Whole numbers here are mathematical ones. `fit` later adds the checks that make them safe in
a machine's words. Floats are IEEE doubles, and every operation on them rounds as Python's does.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from crapsim._ir.domain import ANY, MAX_VALUES, NOT_NEGATIVE, Domain, product, quotient
from crapsim._ir.logic import Logic
from crapsim._ir.node import Node, Operand, Type

_FOLD: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "quotient": operator.floordiv,
    "min": min,
    "max": max,
    "bitand": operator.and_,
    "bitor": operator.or_,
    "bitxor": operator.xor,
}
_COMMUTATIVE = ("add", "mul", "min", "max", "bitand", "bitor", "bitxor")
_IDENTITY = {"add": 0, "sub": 0, "mul": 1, "quotient": 1, "bitor": 0, "bitxor": 0}
_MAX_PAIRS = 400
_MAX_TABLE = 2**16


def _bounds(op: str, a: Domain, b: Domain) -> Domain:
    if a.values and b.values and len(a.values) * len(b.values) <= _MAX_PAIRS:
        return Domain.of([_FOLD[op](x, y) for x in a.values for y in b.values])
    if op == "add":
        return Domain.between(a.low + b.low, a.high + b.high)
    if op == "sub":
        return Domain.between(a.low - b.high, a.high - b.low)
    if op == "mul":
        return product(a, b)
    if op == "quotient":
        return quotient(a, int(b.low))
    if op in ("min", "max"):
        return Domain.between(_FOLD[op](a.low, b.low), _FOLD[op](a.high, b.high))
    if op == "bitand" and max(a.low, b.low) >= 0:
        return Domain.between(0, min(each.high for each in (a, b) if each.low >= 0))
    size = max(a.size, b.size)
    limit = size if size == math.inf else 2 ** int(size).bit_length() - 1
    return Domain.between(0 if min(a.low, b.low) >= 0 else -limit - 1, limit)


class Graph(Logic):
    def node(self, value: Operand) -> Node:
        if isinstance(value, Node):
            return value
        if isinstance(value, bool):
            return self.true if value else self.false
        if isinstance(value, float):
            return self._make("const", "float", (), float(value))
        made = self._make("const", "int", (), int(value))
        if made.domain is ANY:
            made.domain = Domain.of([made.value])
        return made

    def _whole(self, op: str, args: tuple[Node, ...], domain: Domain, value: Any = None) -> Node:
        if domain.low == domain.high:
            return self.node(int(domain.low))
        made = self._make(op, "int", args, value)
        made.domain = domain
        return made

    def variable(self, name: str, kind: Type, domain: Domain = ANY) -> Node:
        if kind == "int":
            return self._whole("variable", (), domain, name)
        return self._make("variable", kind, (), name)

    def assume(self, x: Node, domain: Domain) -> Node:
        """Narrow what is known of `x`. The result may be used only where that is true."""
        domain = x.domain.meet(domain)
        return x if domain == x.domain else self._whole("assume", (x.base,), domain, domain)

    def not_negative(self, x: Node) -> Node:
        return self.assume(x, NOT_NEGATIVE)

    def to_float(self, x: Operand) -> Node:
        x = self.node(x)
        if x.type == "float":
            return x
        return self.node(float(x.value)) if x.is_constant else self._make("float", "float", (x,))

    def to_int(self, x: Node, domain: Domain = ANY) -> Node:
        """Convert a float that is a whole number, or a boolean."""
        if x.type != "float":
            return x.choose(1) if x.type == "bool" else x
        return x.args[0] if x.op == "float" else self._whole("int", (x,), domain, domain)

    def call(self, name: str, *args: Operand) -> Node:
        """Apply `floor`, `ceil`, `trunc`, `rint`, `fabs`, `sqrt`, `fma` or a libm function."""
        nodes = tuple(map(self.to_float, args))
        if name in ("floor", "ceil", "trunc", "rint") and nodes[0].op == "float":
            return nodes[0]
        return self._make("call", "float", nodes, name)

    def apply(self, op: str, left: Operand, right: Operand) -> Node:
        a, b = self.node(left), self.node(right)
        if op == "div" or "float" in (a.type, b.type):
            return self._make(op, "float", (self.to_float(a), self.to_float(b)))
        if a.is_constant and b.is_constant:
            return self.node(_FOLD[op](a.value, b.value))
        if op in _COMMUTATIVE and (a.is_constant or (a.id > b.id and not b.is_constant)):
            a, b = b, a
        if op == "sub" and a.base is b.base:
            return self.node(0)
        if op == "sub" and a.op == "add" and b in a.args:
            return a.args[a.args[0] is b]
        if op in ("min", "max"):
            for low, high in (a, b), (b, a):
                if low.domain.high <= high.domain.low:
                    return low if op == "min" else high
        if b.is_constant and (simpler := self._with_constant(op, a, b.value)) is not None:
            return simpler
        known = self._nodes.get((op, "int", (a, b), None))
        return self._whole(op, (a, b), _bounds(op, a.domain, b.domain)) if known is None else known

    def _with_constant(self, op: str, a: Node, c: int) -> Node | None:
        if c == _IDENTITY.get(op):
            return a
        if op == "sub":
            return a + -c
        if (op, c, a.op) == ("mul", -1, "sub"):
            return a.args[1] - a.args[0]
        inner = a.args[1].value if a.op in ("add", "mul", "quotient") else None
        if type(inner) is int and a.args[1].is_constant:
            if a.op == op:
                return self.apply(op, a.args[0], inner + c if op == "add" else inner * c)
            if (a.op, op) == ("mul", "quotient") and (common := math.gcd(inner, c)) > 1:
                return a.args[0] * (inner // common) // (c // common)
        if op != "add" and a.domain.values and len(a.domain.values) == 2:
            low, high = sorted(a.domain.values)
            return a.eq(low).choose(_FOLD[op](low, c), _FOLD[op](high, c))
        return None

    def floor_divide(self, a: Node, divisor: Operand) -> Node:
        """Divide whole numbers as Python does. Doubles are exact for any that `fit` lets by."""
        b = self.node(divisor)
        if b.is_constant and b.value:
            return self.apply("quotient", a if b.value > 0 else -a, abs(b.value))
        size = a.domain.size
        domain = Domain.between(0 if min(a.domain.low, b.domain.low) >= 0 else -size, size)
        # On a path that is not taken the divisor may be zero, whatever its domain says.
        ratio = a / b
        finite = (self.call("fabs", ratio) < math.inf).choose(ratio, 0.0)
        return self.to_int(self.call("floor", finite), domain)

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
            return self._make("lt", "bool", (self.to_float(a), self.to_float(b)))
        if a.domain.high < b.domain.low:
            return self.true
        if a.domain.low >= b.domain.high or a.base is b.base:
            return self.false
        if b.is_constant:  # constants go on the left, so that equal tests are one node
            return ~self.less(b.value - 1, a)
        if a.is_constant:
            low, _, values = b.domain
            if low == a.value or (values and sum(value <= a.value for value in values) == 1):
                return b.ne(int(low))
        return self._make("lt", "bool", (a.base, b.base))

    def equal(self, left: Operand, right: Operand) -> Node:
        a, b = self.node(left), self.node(right)
        if a.is_constant and b.is_constant:
            return self.node(bool(a.value == b.value))
        if a.is_constant or (a.id > b.id and not b.is_constant):
            a, b = b, a
        if "float" in (a.type, b.type):
            return self._make("feq", "bool", (self.to_float(a), self.to_float(b)))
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
            if a.op == "mul" and a.args[1].is_constant and not b.value:
                return a.args[0].eq(0)
            if a.op == "select":
                condition, x, y = a.args
                if any(arm.is_constant or not arm.domain.allows(b.value) for arm in (x, y)) and (
                    b.value == 0 or "select" not in (x.op, y.op)
                ):
                    return condition.choose(x.eq(b), y.eq(b))
        return self._make("eq", "bool", (a.base, b.base))

    def select(self, condition: Node, if_true: Operand, if_false: Operand) -> Node:
        x, y = self.node(if_true), self.node(if_false)
        if condition.is_constant:
            return x if condition.value else y
        if x.type == "bool":
            return x if x is y else condition & x | ~condition & y
        if condition.op == "not":
            return self.select(condition.args[0], y, x)
        if x.type != y.type:
            x, y = self.to_float(x), self.to_float(y)
        x, y = self.given(x, condition), self.given(y, ~condition)
        if x.base is y.base:
            return self.assume(x.base, x.domain.join(y.domain))
        if x.type == "float":
            return self._make("select", "float", (condition, x, y))
        return self._whole("select", (condition, x, y), x.domain.join(y.domain))

    def given(self, x: Node, condition: Node) -> Node:
        """Skip the selects that a condition decides."""
        while x.op == "select":
            test, if_true, if_false = x.args
            if test.terms <= condition.terms:
                x = if_true
            elif any((~term).terms <= condition.terms for term in {test, *test.terms}):
                x = if_false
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
        return self._whole("lookup", (index - low,), domain, entries)

    def is_in(self, x: Node, values: Iterable[int]) -> Node:
        wanted = sorted({value for value in values if x.domain.allows(value)})
        known = x.domain.values
        if known and 2 * len(wanted) > len(known):
            return ~self.is_in(x, known.difference(wanted))
        if known and len(wanted) > 2 and x.domain.low >= 0 and x.domain.high < 16:
            entries = tuple(int(key in wanted) for key in range(int(x.domain.high) + 1))
            return self._whole("lookup", (x.base,), Domain.of(entries), entries).ne(0)
        return self.some(x.eq(value) for value in wanted)
