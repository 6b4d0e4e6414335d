"""The path being followed through a function: its condition, its failures and its writes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from crapsim._frontend.merge import merge, merge_cases, plain
from crapsim._frontend.values import (
    Case,
    Choice,
    DeadPath,
    Mutable,
    NotCompilable,
    Value,
)
from crapsim._ir.domain import Domain
from crapsim._ir.graph import Graph
from crapsim._ir.node import Node
from crapsim._ir.ops import Op

MAX_STEPS = 600_000


class Context:
    """`guard` is the condition under which play reaches the code that is being compiled.

    `capacity` bounds what has no bound of its own: the turns of a `while` loop, the length of a
    history, a count that becomes a name. A session that passes it is abandoned.
    """

    def __init__(self, graph: Graph, capacity: int) -> None:
        self.graph, self.capacity = graph, capacity
        self.guard = graph.true
        self.abandoned = graph.false
        self.raised: list[Case] = []  # exceptions on their way to an `except`
        self.catching = False
        self.where = ""  # the user's line
        self.bounded: str | None = None  # the first thing that relies on the capacity
        self.writes: list[object] = []
        self.steps = self.depth = 0
        self.met_numpy = False  # some number may be NumPy's, though it is held as Python's

    def refuse_if_numpy(self, what: str, advice: str) -> None:
        """Refuse one of the few things that NumPy's int64, float64 and bool do differently."""
        if self.met_numpy:
            raise NotCompilable(f"it {what}, and uses NumPy's numbers", advice)

    def step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise NotCompilable(
                "it runs too long", "work out large tables outside the function, and index them"
            )

    def can_hold(self, condition: Node) -> bool:
        return (self.guard & condition) is not self.graph.false

    def abandon_if(self, condition: Node) -> None:
        self.abandoned |= self.guard & condition

    def abandon(self) -> NoReturn:
        """Leave the sessions that come this way to the reference, which raises the right error."""
        self.abandon_if(self.graph.true)
        raise DeadPath

    def abandon_past_capacity(self, condition: Node, what: str) -> None:
        if self.can_hold(condition):
            self.bounded = self.bounded or f"{self.where}{what}"
            self.abandon_if(condition)

    def raise_if(self, condition: Node, error: BaseException) -> None:
        if not self.can_hold(condition):
            return
        certain = not self.can_hold(~condition)
        if self.catching and isinstance(error, ArithmeticError | ValueError):
            self.refuse_if_numpy("catches an error of arithmetic", "test the number first")
        if self.catching:
            self.raised.append(Case(self.guard & condition, error))
            self.guard &= ~condition
        else:
            self.abandon_if(condition)
        if certain:
            raise DeadPath

    def fail(self, error: BaseException) -> NoReturn:
        self.raise_if(self.graph.true, error)
        raise DeadPath

    @contextmanager
    def assuming(self, condition: Node) -> Iterator[None]:
        """Follow a branch. Afterwards the guard is as before, less what has raised."""
        guard, before = self.guard, len(self.raised)
        self.guard &= condition
        try:
            yield
        finally:
            self.guard = guard & self.graph.every(~case.condition for case in self.raised[before:])

    def when(self, condition: Node, action: Callable[[], object]) -> None:
        self.attempts([Case(condition, None)], lambda _: action())

    def attempts(self, cases: Iterable[Case], action: Callable[[Value], Value]) -> list[Case]:
        """Act on each case that can hold, under its condition, and return those that go on."""
        results = []
        for condition, value in cases:
            self.step()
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
        if not values:
            return action()
        return splitter(
            values[0],
            lambda first: self.each_of(values[1:], lambda *rest: action(first, *rest), split),
        )

    def each_number(
        self, node: Node, action: Callable[[Value], Value], values: Iterable[int] | None = None
    ) -> Value:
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
            window = Domain.between(low, low + self.capacity)
            self.abandon_past_capacity(
                (node < low) | (node > int(window.high)),
                "a number that can grow large is a name, a key, a power or a library's argument",
            )
            values = window.values
        possible = sorted(
            filter(node.domain.allows, node.domain.values or () if values is None else values)
        )
        cases = [Case(node.eq(value), value) for value in possible]
        results = self.attempts(cases, lambda value: (value, action(value)))
        if not results:
            raise DeadPath
        table = dict(case.value for case in results)
        if all(type(result) is int for result in table.values()):
            return plain(graph.lookup(self.within_guard(node, possible[0]), table))
        return merge_cases([Case(condition, result) for condition, (_, result) in results])

    def _each_float(self, node: Node, action: Callable[[Value], Value]) -> Value:
        if node.op is not Op.SELECT:
            raise NotCompilable(
                "a calculated fraction is used where only a few values can be handled",
                "make it a small whole number first, with int() or round()",
            )
        test, if_true, if_false = node.args
        arms = [Case(test, if_true), Case(~test, if_false)]
        return self.over(arms, lambda arm: self.each_number(arm, action))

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
        return plain(self.graph.given(value, self.guard)) if isinstance(value, Node) else value

    def writing(self, target: Mutable) -> Node:
        """Note a write, and return the condition under which it happens."""
        self.writes.append(target)
        return self.graph.beyond(self.guard, target.born)

    def written(self, target: Mutable, new: Value, old: Value) -> Value:
        return merge(self.writing(target), new, old)
