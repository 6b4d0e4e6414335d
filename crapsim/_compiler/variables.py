"""A session's variables, and the search for the values that each can take.

The step is compiled again and again. Each pass starts from what the earlier ones found, until
one finds nothing new. A variable that is always the same then costs nothing.

A part's layout in compiled code: a slot for each bet that it can ever make.

A slot's stake is zero while no bet is up. The rules allow for that, so few of them need ask.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, cast

from crapsim._compiler.frontend.merge import as_seq, plain
from crapsim._compiler.frontend.values import Seq, Value, expect
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.ir.ops import Type
from crapsim._compiler.ir.program import Update
from crapsim._table.bets import Mode, Spot, Wager
from crapsim._table.house import House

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


class Slot(NamedTuple):
    """The fields of a `Wager`."""

    spot: Spot
    stake: Node
    odds: Node
    mode: Node
    marks: Node

    @staticmethod
    def of(graph: Graph, wager: Value) -> "Slot":
        spot, *numbers = as_seq(graph, wager).items
        return Slot(expect(Spot, spot), *map(graph.node, cast("list[Operand]", numbers)))

    def as_wager(self, graph: Graph) -> Seq:
        spot, *numbers = self
        return as_seq(graph, (spot, *map(plain, numbers)), Wager)


def slots_of(graph: Graph, layout: Value) -> list[Slot]:
    return [Slot.of(graph, wager) for wager in expect(Seq, layout).items]


def as_layout(graph: Graph, wagers: Iterable[Value]) -> Seq:
    """It is never a constant, which Python would be given and would drop the empty slots of."""
    return as_seq(graph, tuple(wagers))


def stakes_of(part: str, spots: Iterable[Spot]) -> list[str]:
    """Name the variables that hold money."""
    return [f"{part} {spot}{suffix}" for spot in spots for suffix in ("", " odds")]


def begin_slot(variables: Variables, name: str, mode: int) -> None:
    for suffix, first in ("", 0), (" odds", 0), (" mode", mode):
        variables.write(name + suffix, first, initial=True)


def load_layout(variables: Variables, house: House, part: str, modes: dict[Spot, int]) -> Seq:
    graph, wagers = variables.graph, []
    for spot, mode in sorted(modes.items()):
        name, marks = f"{part} {spot}", graph.node(0)
        begin_slot(variables, name, mode)
        stake, odds, how = (variables.read(name + suffix) for suffix in ("", " odds", " mode"))
        if spot.is_side:
            marks = variables.declare(f"{name} marks", Domain(0, house.side_table(spot).size - 1))
        wagers.append(Slot(spot, stake, odds, how, marks).as_wager(graph))
    return as_layout(graph, wagers)


def save_layout(variables: Variables, part: str, layout: Value) -> None:
    graph = variables.graph
    for slot in slots_of(graph, layout):
        name = f"{part} {slot.spot}"
        variables.write(name, graph.not_negative(slot.stake))
        variables.write(f"{name} odds", graph.not_negative(slot.odds))
        mode = slot.mode
        if variables.clears_unused:
            mode = slot.stake.ne(0).choose(mode, variables.first(f"{name} mode"))
        variables.write(f"{name} mode", mode, widest=Domain.between(0, max(Mode)))
        if slot.marks is not graph.node(0):
            variables.write(f"{name} marks", slot.marks)
