"""A session's variables, and the search for the values that each can take.

The step is compiled again and again. Each pass starts from what the earlier ones found, until
one finds nothing new. A variable that is always the same then costs nothing.
"""

import math
from collections import Counter

from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.ir.ops import Type
from crapsim._compiler.ir.program import Update

_GROWTHS_BEFORE_WIDENING = 2


def _domain(node: Node) -> Domain:
    if node.type == "bool":
        return Domain.of([int(node.value)] if node.is_constant else [0, 1])
    return node.domain


class Variables:
    """Variables that share a `group`, such as the items of a list, share one domain.

    With `clears_unused`, a variable that holds nothing is reset, so that equal states look equal.
    """

    def __init__(self, clears_unused: bool = False) -> None:
        self.clears_unused = clears_unused
        self.domains: dict[str, Domain] = {}
        self.widened: set[str] = set()
        self._growths: Counter[str] = Counter()
        self.begin(Graph())

    def begin(self, graph: Graph) -> None:
        self.graph = graph
        self.changed = False
        self.found: dict[str, Domain] = {}
        self._limits: dict[str, Domain] = {}
        self._groups: dict[str, str] = {}
        self._initial: dict[str, Node] = {}
        self._next: dict[str, Node] = {}
        self._fixed: dict[str, tuple[Domain, bool]] = {}

    def declare(self, name: str, domain: Domain, is_total: bool = False, first: int = 0) -> Node:
        """Read a whole number whose domain is known."""
        self._fixed[name] = domain, is_total
        self._initial[name] = self.graph.node(first)
        return self._keep(name, self.graph.variable(name, "int", domain))

    def read(self, name: str, kind: Type = "int", group: str | None = None) -> Node:
        self._groups[name] = group = group or name
        domain = self.domains.get(group) or self.found[group]
        if kind == "bool" and domain.low == domain.high:
            return self.graph.node(bool(domain.low))
        return self._keep(name, self.graph.variable(name, kind, domain))

    def first(self, name: str) -> Node:
        return self._initial[name]

    def _keep(self, name: str, node: Node) -> Node:
        self._next.setdefault(name, node)
        return node

    def write(
        self,
        name: str,
        value: Operand,
        *,
        group: str | None = None,
        initial: bool = False,
        widest: Domain | None = None,
    ) -> None:
        """Give a variable its next value, or its first. A growing domain jumps to `widest`."""
        node = (self._initial if initial else self._next)[name] = self.graph.node(value)
        if name not in self._fixed:
            self._groups[name] = group = group or name
            self.found[group] = _domain(node).join(self.found.get(group, _domain(node)))
            if widest:
                self._limits[group] = widest

    def learn(self) -> bool:
        """Take in what this pass found, and say whether any of it is new."""
        for group, found in self.found.items():
            old = self.domains.get(group)
            if old and old.covers(found):
                continue
            self.changed = True
            new = found.join(old or found)
            self._growths[group] += old is not None
            if old and self._growths[group] > _GROWTHS_BEFORE_WIDENING:
                self.widened.add(group)
                low = new.low if new.low == old.low else 0 if new.low >= 0 else -math.inf
                new = new.join(self._limits.get(group) or Domain(low, math.inf))
            self.domains[group] = new
        return self.changed

    def updates(self) -> list[Update]:
        updates = []
        for name, node in self._next.items():
            domain, is_total = self._fixed.get(name) or (self.domains[self._groups[name]], False)
            any_value = 0 if domain.allows(0) else int(min(domain.low, domain.high, key=abs))
            first = self._initial[name].value if name in self._initial else any_value
            updates.append(Update(name, first, domain, node, is_total))
        return updates
