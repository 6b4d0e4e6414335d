"""The numeric variables that hold a compiled session's state, and the values that each can take.

A variable's *domain* is its set of possible values. A strategy is compiled several times, each time
from the domains found before. A variable with only one value then costs nothing.

Each listed bet or function of a strategy has a *slot* for every bet that it can ever make:
variables for the stake, the odds, and whether it is called on or off. The stake is zero while the
bet is down.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple, cast

from crapsim._compiler.frontend.merge import as_seq, plain
from crapsim._compiler.frontend.values import Seq, Value, expect
from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node, Operand
from crapsim._compiler.ir.ops import Op, Type
from crapsim._compiler.ir.program import Update
from crapsim._table.bets import Mode, Spot, Wager
from crapsim._table.house import House

_GROWTHS_BEFORE_WIDENING = 2
_MOST_CHOICES = 6  # in a row, among which a variable's own value is looked for
_CHOICES = (Op.SELECT, Op.ASSUME, Op.MAX)


class WrongGuess(Exception):
    """A number that was taken for a count is not one, so compiling must start again."""


def _domain(node: Node) -> Domain:
    if node.type == "bool":
        return Domain.of([int(node.value)] if node.is_constant else [0, 1])
    return node.domain


def _new_values(node: Node, name: str, depth: int = _MOST_CHOICES) -> Domain | None:
    """Return the values that `node` can give a variable, apart from keeping the one that it has."""
    x = node.base
    if x.op is Op.VARIABLE and x.value == name:
        return None
    if x.op is not Op.SELECT or not depth:
        return _domain(node)
    arms = [own for arm in x.args[1:] if (own := _new_values(arm, name, depth - 1))]
    return node.domain.meet(reduce(Domain.join, arms)) if arms else None


class Variables:
    """The variables of a session's program, and the range of values found for each so far.

    Variables that share a `group`, such as the items of a list, share one range. With
    `clears_unused`, a variable that holds nothing is reset, so that the exact solver sees equal
    states as equal. With `guesses`, a range that looks as if it will keep growing is widened at
    once, which spares a pass or two. A range that is too wide costs only speed.
    """

    def __init__(self, clears_unused: bool = False, guesses: bool = False) -> None:
        self.clears_unused, self._guesses = clears_unused, guesses
        self.guessed: set[str] = set()  # the groups that were taken for counts
        self.may_count: set[str] = set()  # the groups of the whole numbers in `player.memory`
        self.domains: dict[str, Domain] = {}
        self.widened: set[str] = set()
        self._growths: Counter[str] = Counter()
        self.begin(Graph())

    def begin(self, graph: Graph) -> None:
        """Prepare to compile the strategy again, keeping only the variables' known ranges."""
        self.graph = graph
        self.changed = False  # whether this pass has found something new
        self.found: dict[str, Domain] = {}  # by group, the values written in this pass
        self._limits: dict[str, Domain] = {}
        self._groups: dict[str, str] = {}
        self._initial: dict[str, Node] = {}
        self._next: dict[str, Node] = {}
        self._fixed: dict[str, tuple[Domain, bool]] = {}

    def declare(self, name: str, domain: Domain, is_total: bool = False, first: int = 0) -> Node:
        """Add an integer variable whose range is known in advance, and return its symbolic value.

        `first` is its value at the start of a session. `is_total` marks a running total, which may
        grow large.
        """
        self._fixed[name] = domain, is_total
        self._initial[name] = self.graph.node(first)
        return self._variable(name, "int", domain)

    def input(self, name: str, kind: Type, domain: Domain, first: float) -> Node:
        """Add a variable that never changes, and return its symbolic value."""
        self._fixed[name], self._initial[name] = (domain, False), self.graph.node(first)
        return self._variable(name, kind, domain)

    def read(self, name: str, kind: Type = "int", group: str | None = None) -> Node:
        """Return a variable's symbolic value, with the range of values found for it so far."""
        self._groups[name] = group = group or name
        domain = self.domains.get(group) or self.found[group]
        if kind == "bool" and domain.low == domain.high:
            return self.graph.node(bool(domain.low))
        return self._variable(name, kind, domain)

    def _variable(self, name: str, kind: Type, domain: Domain) -> Node:
        """Make a variable's symbolic value, which it keeps after the roll unless it is written."""
        node = self.graph.variable(name, kind, domain)
        self._next.setdefault(name, node)
        return node

    def first(self, name: str) -> Node:
        """Return a variable's value at the start of a session."""
        return self._initial[name]

    def write(
        self,
        name: str,
        value: Operand,
        group: str | None = None,
        initial: bool = False,
        widest: Domain | None = None,
    ) -> None:
        """Set a variable's value for the next roll, or with `initial` for the start of a session.

        If its range grows each time that the strategy is compiled, it is widened to `widest`.
        """
        node = (self._initial if initial else self._next)[name] = self.graph.node(value)
        if name not in self._fixed:
            self._groups[name] = group = group or name
            # A list that is cut short on some rolls, and left alone on others, stays that short.
            own = (widest and _new_values(node, name)) or _domain(node)
            self.found[group] = own.join(self.found.get(group, own))
            if widest:
                self._limits[group] = widest

    def _adds_to_itself(self, group: str, even_if_capped: bool = False) -> bool:
        """Say whether a variable's next value may be a sum or a product with its own."""
        names = {name for name, own in self._groups.items() if own == group}
        waiting = [(self._next[name], False) for name in names & self._next.keys()]
        seen = set(waiting)
        while waiting:
            node, is_in_a_sum = waiting.pop()
            if node.op is Op.VARIABLE and is_in_a_sum and node.value in names:
                return True
            is_sum = node.op in (Op.ADD, Op.MUL, Op.QUOTIENT)
            for arg in node.args[node.op is Op.SELECT :]:
                is_uncapped = node.op in _CHOICES and arg.domain.high <= node.domain.high
                if is_sum or is_uncapped or even_if_capped:
                    waiting += {(arg, is_sum or is_in_a_sum)} - seen
                    seen.add((arg, is_sum or is_in_a_sum))
        return False

    def _will_keep_growing(self, group: str, old: Domain, new: Domain) -> bool:
        """Say whether a range that has just grown is not worth following any further.

        A remembered number that goes from one value to the next is guessed to be a count.
        """
        if self._growths[group] > _GROWTHS_BEFORE_WIDENING:
            return True
        if self._guesses and group in self.may_count and new.high == old.low + 1 == old.high + 1:
            self.guessed.add(group)
            return True
        return self._guesses and self._adds_to_itself(group)

    def learn(self) -> bool:
        """Add the values just written to the variables' known ranges, and say whether any were new.

        The strategy is compiled again until none are. So a range that keeps growing is widened at
        once, to its limit or to infinity.
        """
        if not all(self._adds_to_itself(group, True) for group in self.guessed):
            raise WrongGuess
        for group, found in self.found.items():
            old = self.domains.get(group)
            if old and old.covers(found):
                continue
            self.changed = True
            new = found.join(old or found)
            self._growths[group] += old is not None
            if old and self._will_keep_growing(group, old, new):
                self.widened.add(group)
                low = new.low if new.low == old.low else 0 if new.low >= 0 else -math.inf
                new = new.join(self._limits.get(group) or Domain(low, math.inf))
            self.domains[group] = new
        return self.changed

    def updates(self) -> list[Update]:
        """List each variable with its first value, its range, and its value after one more roll."""
        updates = []
        for name, node in self._next.items():
            domain, is_total = self._fixed.get(name) or (self.domains[self._groups[name]], False)
            any_value = 0 if domain.allows(0) else int(min(domain.low, domain.high, key=abs))
            first = self._initial[name].value if name in self._initial else any_value
            updates.append(Update(name, first, domain, node, is_total))
        return updates


class Slot(NamedTuple):
    """One bet during compiling: a `Wager` whose stake, odds and other numbers are symbolic."""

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
    """Wrap the player's bets in the compiler's own tuple type, even if they are all constants.

    A real tuple would be handed to the plain-Python rules, which drop bets that have no stake.
    """
    return as_seq(graph, tuple(wagers))


def stakes_of(part: str, spots: Iterable[Spot]) -> list[str]:
    """Name the variables that hold the stakes and odds of a strategy's listed bet or function."""
    return [f"{part} {spot}{suffix}" for spot in spots for suffix in ("", " odds")]


def begin_slot(variables: Variables, name: str, mode: int) -> None:
    """Set a bet's variables for a new session: no stake, no odds, and `mode` (on, off or usual)."""
    for suffix, first in ("", 0), (" odds", 0), (" mode", mode):
        variables.write(name + suffix, first, initial=True)


def load_layout(variables: Variables, house: House, part: str, modes: dict[Spot, int]) -> Seq:
    """Read from their variables the wagers that a strategy's listed bet or function has up.

    `modes` says for each wager whether it starts out called on, called off, or as usual.
    """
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
    """Store the wagers that a strategy's listed bet or function has up, for the next roll."""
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
