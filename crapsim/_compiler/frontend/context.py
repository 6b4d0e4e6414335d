"""The path being followed through a function: its condition, its failures and its writes."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from typing import Any, NoReturn, cast

from crapsim._compiler.frontend.merge import NUMPYS, boxed, merge, merge_cases, plain
from crapsim._compiler.frontend.values import (
    MISSING,
    Boxed,
    Case,
    Cell,
    Choice,
    DeadPath,
    Mutable,
    NotCompilable,
    Raised,
    Symbolic,
    Unmodelled,
    Value,
    cases_of,
    present,
)
from crapsim._compiler.ir.graph import Graph
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op

_ROOMY = 2**22  # a number below this trips no overflow check

# It is given an ordinary Python value, whose class only the caller knows.
Action = Callable[[Any], Value]


class Context(ABC):
    """`guard` is the condition under which play reaches the code that is being compiled.

    `capacity` bounds what has no bound of its own: the turns of a `while` loop, the length of a
    history, a count that becomes a name. A session that passes it is abandoned.

    Abandoning is always right, since the reference then plays the session. An exception that the
    user's code can catch is raised only where Python is known to raise that very class.
    """

    def __init__(self, graph: Graph, capacity: int) -> None:
        self.graph, self.capacity, self.spend = graph, capacity, graph.budget.spend
        self.node = cast("Callable[[Value], Node]", graph.node)  # of a value that is a number
        self.guard = graph.true
        self.abandoned = graph.false
        self.abandons: dict[Node, bool] = {}  # each condition of it, and whether it is `numeric`
        self.raised: list[Case] = []  # exceptions on their way to an `except`
        self.catching = False
        self.where = ""  # the user's line
        self.bounded: str | None = None  # the first thing that relies on the capacity
        self.costly: str | None = None  # the first thing that was too large to work out
        self.has_gaps = False  # whether code on some path was left out
        self.writes: list[Symbolic] = []
        self.reads: list[Value] = []  # what was read from a `Model`, and may change later
        self.uses = defaultdict[int, dict[object, object]](dict)  # of outside objects, by id
        self.cents_of: dict[Choice, Node] = {}  # dollars that are an int or a float, as it falls
        self.surveys: dict[int, object] = {}  # of large constants, by id

    @abstractmethod
    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        """Call anything. An operator is a call of its function in `operator`."""

    def truth(self, value: Value) -> Node:
        if type(value) is Node:
            return value if value.type == "bool" else value.ne(0)
        if value is None or type(value) in (bool, int, str, tuple):
            return self.graph.true if value else self.graph.false
        return self.node(self.call(bool, value))

    def can_hold(self, condition: Node) -> bool:
        return (self.guard & condition) is not self.graph.false

    def abandon_if(self, condition: Node, numeric: bool = False) -> None:
        """A `numeric` condition is an amount that is no whole chip, or a float that is huge."""
        self.abandoned |= (where := self.guard & condition)
        self.abandons[where] = numeric and self.abandons.get(where, True)

    def abandon(self) -> NoReturn:
        """Leave the sessions that come this way to the reference, which raises the right error."""
        self.abandon_if(self.graph.true)
        self.has_gaps = True
        raise DeadPath

    def abandon_past_capacity(self, condition: Node, what: str) -> None:
        if self.can_hold(condition):
            self.bounded = self.bounded or f"{self.where}{what}"
            self.abandon_if(condition)

    def too_costly(self) -> NoReturn:
        """Skip a huge piece of work, which may lie on a path that play never takes."""
        what, advice = "it works out something huge", "do that once, outside the function"
        if self.guard is self.graph.true:
            raise NotCompilable(what, advice)
        self.costly = self.costly or f"{self.where}{what}; {advice}"
        self.abandon()

    def raise_if(self, condition: Node, error: Value) -> None:
        """`error` is an exception, or its class if no more is known."""
        if not self.can_hold(condition):
            return
        certain = not self.can_hold(~condition)
        if self.catching:
            error = Raised(error) if isinstance(error, type) else error
            self.raised.append(Case(self.guard & condition, error))
            self.guard &= ~condition
        else:
            self.abandon_if(condition)
        if certain:
            raise DeadPath

    def fail(self, error: Value) -> NoReturn:
        self.raise_if(self.graph.true, error)
        raise DeadPath

    @contextmanager
    def uncaught(self) -> Iterator[None]:
        """Abandon the sessions that raise here, for want of knowing who would catch it."""
        catching, self.catching = self.catching, False
        try:
            yield
        finally:
            self.catching = catching

    @contextmanager
    def assuming(self, condition: Node) -> Iterator[None]:
        """Follow a branch. Afterwards the guard is as before, less what has raised."""
        guard, before = self.guard, len(self.raised)
        self.guard &= condition
        try:
            yield
        finally:
            for case in self.raised[before:]:
                guard &= ~case.condition
            self.guard = guard

    def missing(self, value: Value) -> Node:
        cases = cases_of(value, self.graph.true)
        return self.graph.some(case.condition for case in cases if case.value is MISSING)

    def required(self, value: Value, error: type) -> Value:
        """Raise where a value is missing."""
        if value is MISSING:
            self.fail(error)
        if isinstance(value, Choice):
            self.raise_if(self.missing(value), error)
        return present(value)

    def or_else(self, value: Value, default: Callable[[], Value]) -> Value:
        """Work out a default where a value is missing."""
        return self.each(value, lambda each: default() if each is MISSING else each)

    def when(self, condition: Node, action: Callable[[], object]) -> None:
        self.attempts([Case(condition, None)], lambda _: action())

    def attempts(self, cases: Iterable[Case], action: Callable[[Value], Value]) -> list[Case]:
        """Act on each case that can hold, under its condition, and return those that go on."""
        results = []
        for condition, value in cases:
            self.spend()
            if self.can_hold(condition):
                with self.assuming(condition):
                    try:
                        results.append(Case(condition, action(value)))
                    except DeadPath:
                        continue
        return results

    def over(self, cases: Iterable[Case], action: Callable[[Value], Value]) -> Value:
        if results := self.attempts(cases, action):
            return merge_cases(results)
        raise DeadPath

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Act on a value, or on each of a choice's."""
        return self.over(value.cases, action) if isinstance(value, Choice) else action(value)

    def each_of(
        self,
        values: Sequence[Value],
        action: Callable[..., Value],
        split: Callable[..., Value] | None = None,
    ) -> Value:
        """Act on every combination of several values' cases."""
        splitter = split or self.each
        if not values or not (split or Choice in map(type, values)):
            return action(*values)
        return splitter(
            values[0],
            lambda first: self.each_of(values[1:], lambda *rest: action(first, *rest), split),
        )

    def each_number(self, node: Node, action: Action, values: Iterable[int] | None = None) -> Value:
        """Act on each value that a number can take, lowest first."""
        graph = self.graph
        node = graph.given(node, self.guard)
        if node.is_constant:
            return action(node.value)
        if node.type == "bool":
            return self.over([Case(node, True), Case(~node, False)], action)
        if node.type == "float":
            return self._each_float(node, action)
        if values is None and node.domain.values is None:
            low = int(max(node.domain.low, min(0, node.domain.high - self.capacity)))
            high = low + self.capacity
            self.abandon_past_capacity(
                (node < low) | (node > high),
                "a number that can grow large is a name, a key, a power or a library's argument",
            )
            values = range(low, high + 1)
        if values is None:
            values = node.domain.values or ()
        keys = {node.eq(value): value for value in sorted(filter(node.domain.allows, values))}
        results = self.attempts(starmap(Case, keys.items()), lambda x: self._in_a_word(action(x)))
        if not results:
            raise DeadPath
        cls, *others = {type(case.value) for case in results}
        if not others and (cls is int or NUMPYS.get(cls) == "int"):
            wholes = {keys[condition]: int(cast(int, result)) for condition, result in results}
            harmless = min(wholes, key=lambda key: abs(wholes[key]))
            if max(map(abs, wholes.values())) > _ROOMY:
                node = self.guard.choose(node, harmless)
            return boxed(cls, graph.lookup(self.within_guard(node, harmless), wholes))
        return merge_cases(results)

    def _in_a_word(self, value: Value) -> Value:
        return self.abandon() if type(value) is int and abs(value) >= 2**63 else value

    def _each_float(self, node: Node, action: Action) -> Value:
        if node.op is not Op.SELECT:
            raise Unmodelled(
                "a calculated fraction is used where only a few values can be handled",
                "make it a small whole number first, with int() or round()",
            )
        test, if_true, if_false = node.args
        arms = [Case(test, if_true), Case(~test, if_false)]
        return self.over(arms, lambda arm: self.each_number(self.node(arm), action))

    def within_guard(self, node: Node, harmless: int) -> Node:
        """Keep a number that may be huge on other paths from tripping an overflow check."""
        return node if node.domain.values else self.guard.choose(node, harmless)

    def given(self, value: Value) -> Value:
        """Drop what the guard rules out."""
        if isinstance(value, Choice):
            cases = tuple(case for case in value.cases if self.can_hold(case.condition))
            if len(cases) > 1:
                return value if len(cases) == len(value.cases) else Choice(cases)
            value = cases[0].value if cases else value
        if isinstance(value, Boxed):
            return boxed(value.cls, self.graph.given(value.node, self.guard))
        return plain(self.graph.given(value, self.guard)) if isinstance(value, Node) else value

    def writing(self, target: Mutable) -> Node:
        """Note a write, and return the condition under which it happens."""
        self.writes.append(target)
        return self.graph.beyond(self.guard, target.born)

    def assign(self, cell: Cell, value: Value) -> None:
        cell.value = merge(self.writing(cell), value, cell.value)

    def watch(self, targets: set[Symbolic]) -> Callable[[], None]:
        """Return a check that refuses the function if any of these has been written to since."""
        seen = len(self.writes)

        def check() -> None:
            nonlocal seen
            if not targets.isdisjoint(self.writes[seen:]):
                raise changed_while_in_use()
            seen = len(self.writes)

        return check

    def require_one_use(self, owner: object, aspect: object, use: object, problem: str) -> None:
        """Refuse to use an object in two ways, where one would change what the other finds."""
        if self.uses[id(owner)].setdefault(aspect, use) != use:
            raise NotCompilable(problem)


def changed_while_in_use() -> NotCompilable:
    return NotCompilable(
        "bets, memory or a list change while a generator or an iterator over them is in use",
        "make that a list, with square brackets or list()",
    )
