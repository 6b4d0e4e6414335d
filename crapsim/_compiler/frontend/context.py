"""The state that the compiler keeps as it follows a function's branches.

The *guard* is the condition under which play reaches the code being compiled. A write takes effect
only under the guard. An error becomes a condition too: either the user's `except` is compiled under
it, or the session is *abandoned* under it, which means that a slower engine plays it again.

For example, ``100 // net`` abandons the sessions in which ``net == 0``. Inside a ``try`` that
catches `ZeroDivisionError` it abandons none, and the handler runs under that condition.
"""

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
    ChangesOutside,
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

# A function of one ordinary Python value, whose class only the caller knows.
Action = Callable[[Any], Value]


class Context(ABC):
    """The state of one compilation: the current branch's condition, and the errors and writes.

    `guard` is the condition under which play reaches the code being compiled. `capacity` bounds
    what has no bound of its own, such as the turns of a `while` loop or the length of a history. A
    session that exceeds it is abandoned, which leaves it to a slower engine.

    Abandoning is always right. So an exception that the user's code can catch is raised only where
    Python is known to raise that very class.
    """

    def __init__(self, graph: Graph, capacity: int) -> None:
        self.graph, self.capacity, self.spend = graph, capacity, graph.budget.spend
        self.node = cast("Callable[[Value], Node]", graph.node)  # `graph.node`, for any `Value`
        self.guard = graph.true
        self.abandoned = graph.false  # the condition under which a session is abandoned
        self.abandons: dict[Node, bool] = {}  # its parts, and whether each is `numeric`
        self.raised: list[Case] = []  # exceptions on their way to an `except`
        self.catching = False  # whether the user's code could catch an exception here
        self.where = ""  # the user's file and line, as the start of a message
        self.bounded: str | None = None  # the first thing that relies on the capacity
        self.costly: str | None = None  # the first thing that was too large to work out
        self.has_gaps = False  # whether code on some path was left out
        self.writes: list[Symbolic] = []  # the target of every write so far
        self.reads: list[Value] = []  # attributes of crapsim's objects that have been read
        self.uses = defaultdict[int, dict[object, object]](dict)  # for `require_one_use`, by id
        # Dollars that are an int if whole and else a float, with the same amount in cents.
        self.cents_of: dict[Choice, Node] = {}
        self.surveys: dict[int, object] = {}  # the inventories of large constants, by id

    @abstractmethod
    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        """Compile a call of any callable. An operator is a call of its function in `operator`."""

    def truth(self, value: Value) -> Node:
        """Compile `bool(value)`, and return it as a condition that is evaluated during play."""
        if type(value) is Node:
            return value if value.type == "bool" else value.ne(0)
        if value is None or type(value) in (bool, int, str, tuple):
            return self.graph.true if value else self.graph.false
        return self.node(self.call(bool, value))

    def can_hold(self, condition: Node) -> bool:
        """Say whether a condition may be true on the current branch.

        Only a False answer is certain.
        """
        return (self.guard & condition) is not self.graph.false

    def abandon_if(self, condition: Node, numeric: bool = False) -> None:
        """Have a slower engine replay any session that reaches this code with the condition true.

        `numeric` marks a condition that only detects an amount that is not a whole number of chips,
        or a huge float. The solver for exact probabilities need not prove that those never occur.
        """
        self.abandoned |= (where := self.guard & condition)
        self.abandons[where] = numeric and self.abandons.get(where, True)

    def abandon(self) -> NoReturn:
        """Stop compiling this branch, and leave the sessions that reach it to a slower engine.

        If the branch is an error in the strategy, the plain-Python engine will report it.
        """
        self.abandon_if(self.graph.true)
        self.has_gaps = True
        raise DeadPath

    def abandon_past_capacity(self, condition: Node, what: str) -> None:
        """Have a slower engine replay sessions in which a list, loop or count exceeds its limit.

        The limit is `capacity`. `what` describes the cause, for the warning about a slow run.
        """
        if self.can_hold(condition):
            self.bounded = self.bounded or f"{self.where}{what}"
            self.abandon_if(condition)

    def too_costly(self) -> NoReturn:
        """Give up a calculation that is too large to do while compiling.

        If every session would reach it, raise `NotCompilable`. Otherwise a slower engine replays
        just the sessions that do, since play may never take this branch.
        """
        what, advice = "it works out something huge", "do that once, outside the function"
        if self.guard is self.graph.true:
            raise NotCompilable(what, advice)
        self.costly = self.costly or f"{self.where}{what}; {advice}"
        self.abandon()

    def raise_if(self, condition: Node, error: Value) -> None:
        """Compile the raising of an exception, or of an exception class, when a condition holds.

        Inside a `try` it is noted for the handler. Outside one, the session is left to a slower
        engine.
        """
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
        """Compile the raising of an exception on the current branch, which ends that branch."""
        self.raise_if(self.graph.true, error)
        raise DeadPath

    @contextmanager
    def uncaught(self) -> Iterator[None]:
        """Hide exceptions raised in this block from the user's `except` clauses.

        Sessions that raise one are left to a slower engine. This serves where the compiler cannot
        tell which handler Python would reach.
        """
        catching, self.catching = self.catching, False
        try:
            yield
        finally:
            self.catching = catching

    @contextmanager
    def assuming(self, condition: Node) -> Iterator[None]:
        """Compile a block as a branch that is taken only when the condition holds.

        Afterwards the earlier branch goes on, except where the block raised an exception.
        """
        guard, before = self.guard, len(self.raised)
        self.guard &= condition
        try:
            yield
        finally:
            self.go_on(guard, before)

    def go_on(self, guard: Node, raised: int) -> None:
        """Go back to an earlier branch, which had `raised` exceptions, except where more arose."""
        for case in self.raised[raised:]:
            guard &= ~case.condition
        self.guard = guard

    def missing(self, value: Value) -> Node:
        """Return the condition under which a looked-up value is absent (the marker `MISSING`)."""
        cases = cases_of(value, self.graph.true)
        return self.graph.some(case.condition for case in cases if case.value is MISSING)

    def required(self, value: Value, error: type) -> Value:
        """Return a lookup's result, and compile code that raises `error` if nothing was found."""
        if value is MISSING:
            self.fail(error)
        if isinstance(value, Choice):
            self.raise_if(self.missing(value), error)
        return present(value)

    def or_else(self, value: Value, default: Callable[[], Value]) -> Value:
        """Return a looked-up value, with the result of `default()` in its place if absent."""
        return self.each(value, lambda each: default() if each is MISSING else each)

    def when(self, condition: Node, action: Callable[[], object]) -> None:
        """Compile the equivalent of ``if condition: action()``."""
        self.attempts([Case(condition, None)], lambda _: action())

    def attempts(self, cases: Iterable[Case], action: Callable[[Value], Value]) -> list[Case]:
        """Compile `action(value)` for each (condition, value) pair, as one arm of an `if` each.

        Return (condition, result) pairs, leaving out arms that are impossible or always raise.
        """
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
        """Compile `action(value)` for each (condition, value) pair, as one arm of an `if` each.

        Return one value, which during play equals the result of the arm whose condition holds.
        """
        if results := self.attempts(cases, action):
            return merge_cases(results)
        raise DeadPath

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Compile `action(value)`, where the dice may decide which of several objects `value` is.

        The callback is then called once for each of them, and the results are merged into one value
        that selects the right result during play.
        """
        return self.over(value.cases, action) if isinstance(value, Choice) else action(value)

    def each_of(
        self,
        values: Sequence[Value],
        action: Callable[..., Value],
        split: Callable[..., Value] | None = None,
    ) -> Value:
        """Compile `action(*values)`, where the dice may decide which object each argument is.

        The callback is called once for each possible combination, and the results are merged into
        one. `split`, if given, replaces the method `each` for going through one argument's
        possibilities.
        """
        splitter = split or self.each
        if not values or not (split or Choice in map(type, values)):
            return action(*values)
        return splitter(
            values[0],
            lambda first: self.each_of(values[1:], lambda *rest: action(first, *rest), split),
        )

    def each_number(self, node: Node, action: Action, values: Iterable[int] | None = None) -> Value:
        """Compile `action(n)` for a number known only in play, by trying each value it can take.

        `values` limits the numbers to try. The results are merged into one value that selects the
        right result during play, by a table lookup if they are all whole numbers.
        """
        graph = self.graph
        node = graph.given(node, self.guard)
        if node.is_constant:
            return action(node.value)
        if node.type == "bool":
            return self.over([Case(node, True), Case(~node, False)], action)
        if node.type == "float":
            return self._each_float(node, action)
        # A number with many values is tried on a window of them, as near to zero as it can be.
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
        # Whole results make a table. Its key is harmless off this branch, if an entry is large.
        cls, *others = {type(case.value) for case in results}
        if not others and (cls is int or NUMPYS.get(cls) == "int"):
            wholes = {keys[condition]: int(cast(int, result)) for condition, result in results}
            harmless = min(wholes, key=lambda key: abs(wholes[key]))
            if max(map(abs, wholes.values())) > _ROOMY:
                node = self.guard.choose(node, harmless)
            return boxed(cls, graph.lookup(self.within_guard(node, harmless), wholes))
        return merge_cases(results)

    def _in_a_word(self, value: Value) -> Value:
        """Return a value, or leave the session to a slower engine if it is an int beyond int64."""
        return self.abandon() if type(value) is int and abs(value) >= 2**63 else value

    def _each_float(self, node: Node, action: Action) -> Value:
        """Compile `action(x)` for a float known only during play, by trying each value it can take.

        The float must be picked from constants, as ``0.5 if won else 1.5`` is, and not calculated.
        """
        if node.op is not Op.SELECT:
            raise Unmodelled(
                "a calculated fraction is used where only a few values can be handled",
                "make it a small whole number first, with int() or round()",
            )
        test, if_true, if_false = node.args
        arms = [Case(test, if_true), Case(~test, if_false)]
        return self.over(arms, lambda arm: self.each_number(self.node(arm), action))

    def within_guard(self, node: Node, harmless: int) -> Node:
        """Replace a number by `harmless` whenever play does not take the current branch.

        Compiled code works out every branch, so a huge value on one that is not taken could
        otherwise trip an overflow check.
        """
        return node if node.domain.values else self.guard.choose(node, harmless)

    def given(self, value: Value) -> Value:
        """Simplify a value using the conditions of the `if` branches that enclose the current code.

        For example, ``10 if won else None`` is just 10 inside ``if won:``.
        """
        if isinstance(value, Choice):
            cases = tuple(case for case in value.cases if self.can_hold(case.condition))
            if len(cases) > 1:
                return value if len(cases) == len(value.cases) else Choice(cases)
            value = cases[0].value if cases else value
        if isinstance(value, Boxed):
            return boxed(value.cls, self.graph.given(value.node, self.guard))
        return plain(self.graph.given(value, self.guard)) if isinstance(value, Node) else value

    def writing(self, target: Mutable) -> Node:
        """Log a write to a mutable object, and return the condition for play to make that write."""
        if target.is_outside:
            raise ChangesOutside
        self.writes.append(target)
        return self.graph.beyond(self.guard, target.born)

    def assign(self, cell: Cell, value: Value) -> None:
        """Compile an assignment to a variable or attribute, which holds only if play reaches it."""
        cell.value = merge(self.writing(cell), value, cell.value)

    def watch(self, targets: set[Symbolic]) -> Callable[[], None]:
        """Return a check that raises `NotCompilable` if any of `targets` is changed after now."""
        seen = len(self.writes)

        def check() -> None:
            nonlocal seen
            if not targets.isdisjoint(self.writes[seen:]):
                raise changed_while_in_use()
            seen = len(self.writes)

        return check

    def require_one_use(self, owner: object, aspect: object, use: object, problem: str) -> None:
        """Refuse to compile a function that uses an object, such as a global, in conflicting ways.

        The first `use` is recorded for each `owner` and `aspect`, and a different one is an error.
        For example, indexing a defaultdict adds a key, which would change the result of a later
        `len`.
        """
        if self.uses[id(owner)].setdefault(aspect, use) != use:
            raise NotCompilable(problem)


def changed_while_in_use() -> NotCompilable:
    return NotCompilable(
        "bets, memory or a list change while a generator or an iterator over them is in use",
        "make that a list, with square brackets or list()",
    )
