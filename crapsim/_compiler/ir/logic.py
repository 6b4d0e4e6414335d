"""Combines conditions with `and`, `or` and `not`, and simplifies them as it goes.

A condition is kept as a set of *terms* that must all hold. A term is a comparison, a boolean
variable, or the negation of any condition. With sets, the conditions of an `if`'s two arms join up
again into the condition before it, and a path that contradicts itself is seen to be impossible:

>>> from crapsim._compiler.ir.graph import Graph
>>> graph = Graph()
>>> won, total = graph.variable("won", "bool"), graph.variable("total", "int")
>>> (won & total.eq(7) | won & total.ne(7)) is won
True
>>> (total.eq(7) & total.eq(11)) is graph.false
True
"""

from collections.abc import Hashable, Iterable
from functools import reduce
from operator import attrgetter
from typing import cast

from crapsim._compiler.ir.node import Budget, Node, NodeMaker
from crapsim._compiler.ir.ops import Op, Type

# A simplified condition is built anew from its terms, if that takes at most this many operations.
_REBUILT = 2
_ID = attrgetter("id")


def _is_known(term: Node, equal_to: dict[Node, int]) -> bool | None:
    """Decide a comparison with a constant, if `equal_to` has the value of the number compared.

    Return None for any other condition.
    """
    if term.op is Op.NOT:
        known = _is_known(term.args[0], equal_to)
        return None if known is None else not known
    if term.op is Op.EQUAL and term.args[0] in equal_to and term.args[1].is_constant:
        return bool(equal_to[term.args[0]] == term.args[1].value)
    if term.op is Op.LESS and term.args[1] in equal_to and term.args[0].is_constant:
        return bool(term.args[0].value < equal_to[term.args[1]])
    return None


class Logic:
    """The base class of `Graph`: it stores the expressions, and builds `and`, `or` and `not`."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self._nodes: dict[Hashable, Node] = {}
        # The result of each `and`, both by its pair of operands and by its set of terms.
        self._conjunctions: dict[Hashable, Node] = {}
        self.true, self.false = (self._make(Op.CONST, "bool", (), value) for value in (True, False))
        self.true.terms = frozenset()
        self.true.negation, self.false.negation = self.false, self.true

    def _make(self, op: Op, kind: Type, args: tuple[Node, ...], value: object = None) -> Node:
        """Return the node for exactly this operation, and make it if it does not exist yet."""
        key = op, kind, args, repr(value) if kind == "float" else value  # -0.0 == 0.0
        found = self._nodes.get(key)
        if found is None:
            self.budget.spend()
            found = self._nodes[key] = Node(
                cast(NodeMaker, self), op, kind, args, value, len(self._nodes)
            )
        return found

    def negate(self, a: Node) -> Node:
        if a.negation is None:
            a.negation = self._make(Op.NOT, "bool", (a,))
            a.negation.negation = a
        return a.negation

    def both(self, a: Node, b: Node) -> Node:
        """Return the simplified condition `a and b`."""
        if a is self.false or b is self.true or b.terms <= a.terms:
            return a
        if b is self.false or a.terms <= b.terms:
            return b
        pair = (a, b) if a.id < b.id else (b, a)
        if pair not in self._conjunctions:
            self._conjunctions[pair] = self._conjunction(pair)
        return self._conjunctions[pair]

    def _conjunction(self, pair: tuple[Node, Node]) -> Node:
        """Build the simplified `and` of two conditions, reusing an equivalent expression if any."""
        given = pair[0].terms | pair[1].terms
        terms = self._simplified(set(given))
        if terms is None:
            return self.false
        if len(terms) == 1:
            return next(iter(terms))
        if terms not in self._conjunctions:
            # If terms have dropped out, building on an operand that is left whole may spare them.
            kept = (each for each in pair if each.terms < terms)
            whole = max(kept, key=lambda each: len(each.terms), default=self.true)
            if terms != given and len(terms - whole.terms) <= _REBUILT:
                found = self.every([whole, *sorted(terms - whole.terms, key=_ID)])
            else:
                found = self._make(Op.AND, "bool", pair)
                found.terms = terms
            self._conjunctions[terms] = found
        return self._conjunctions[terms]

    def _simplified(self, terms: set[Node]) -> frozenset[Node] | None:
        """Simplify a set of conditions that must all hold, or return None if they contradict.

        Those that others imply are dropped. Beside `a`, `not (a and b)` becomes `not b`.
        """
        self.budget.spend(len(terms))
        equal_to = {
            t.args[0]: t.args[1].value for t in terms if t.op is Op.EQUAL and t.args[1].is_constant
        }
        denied = {term.args[0] for term in terms if term.op is Op.NOT}
        if not denied.isdisjoint(terms):
            return None
        for term in sorted(terms, key=_ID):
            known = _is_known(term, equal_to) if equal_to else None
            if known is False:
                return None
            if known and term.op != Op.EQUAL:
                terms.remove(term)
            elif term.op is Op.NOT and term.args[0].op is Op.AND:
                # One of the terms inside must fail, and only those in `rest` still can.
                rest = list(term.args[0].terms - terms)
                if equal_to:
                    rest = [t for t in rest if not _is_known(t, equal_to)]
                if not rest:
                    return None
                if any(
                    t in denied
                    or (t.op is Op.NOT and t.args[0].terms <= terms)
                    or (equal_to and _is_known(t, equal_to) is False)
                    for t in rest
                ):  # one is already known to fail, so this term adds nothing
                    return self._simplified(terms - {term})
                if len(rest) == 1:
                    return self._simplified(terms - {term} | self.negate(rest[0]).terms)
        return frozenset(terms)

    def every(self, conditions: Iterable[Node]) -> Node:
        """Return the condition that all of the conditions hold."""
        return reduce(self.both, conditions, self.true)

    def some(self, conditions: Iterable[Node]) -> Node:
        """Return the condition that at least one of the conditions holds."""
        return reduce(self.either, conditions, self.false)

    def _of_terms(self, terms: frozenset[Node]) -> Node:
        found = self._conjunctions.get(terms)
        return self.every(sorted(terms, key=_ID)) if found is None else found

    def beyond(self, condition: Node, given: Node) -> Node:
        """Return what is left to test of `condition`, where `given` is known to hold."""
        rest = condition.terms - given.terms
        return condition if rest == condition.terms else self._of_terms(rest)

    def either(self, a: Node, b: Node) -> Node:
        """Return the simplified condition `a or b`, with what both require factored out."""
        if a is self.false or b.terms <= a.terms:
            return b
        if b is self.false or a.terms <= b.terms:
            return a
        neither = self.both(~self.beyond(a, b), ~self.beyond(b, a))
        return self.both(self._of_terms(a.terms & b.terms), ~neither)

    def telling_apart(self, a: Node, b: Node) -> Node:
        """Return a short test for `a`, where exactly one of the conditions `a` and `b` holds."""
        own, other = self.beyond(a, b), self.beyond(b, a)
        return own if len(own.terms) <= len(other.terms) else ~other
