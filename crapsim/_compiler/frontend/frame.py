"""Follows the control flow of one function call, when branches and loops depend on play.

A *path* is one way through the function, with its own stack and variables. Its *guard* is the
condition under which play takes it. A jump on a condition that depends on play makes two paths. The
path that is furthest back always runs next, so paths that meet again wait for each other and are
merged. Loops are unrolled. `instructions.py` has the instructions that do not jump.

For example, this loop is run twice, and splits and merges each time:

    total = 0
    for number in (4, 10):
        if roll == number:
            total += 5

The result is ``select(roll == 4, 5, 0) + select(roll == 10, 5, 0)``.
"""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from crapsim._base.usercode import is_installed
from crapsim._compiler.frontend import prelude
from crapsim._compiler.frontend.bytecode import Opcode, decode
from crapsim._compiler.frontend.context import Context, changed_while_in_use
from crapsim._compiler.frontend.folding import as_if_lazy
from crapsim._compiler.frontend.instructions import Instructions
from crapsim._compiler.frontend.iteration import opened
from crapsim._compiler.frontend.merge import merge
from crapsim._compiler.frontend.objects import identical_to
from crapsim._compiler.frontend.values import (
    AGES,
    MISSING,
    Case,
    Closure,
    DeadPath,
    Items,
    Mutable,
    NotCompilable,
    Symbolic,
    Value,
    changeable,
)
from crapsim._compiler.ir.node import Node, OverBudget

# Limits on a `while` loop's turns in a row whose test does not depend on play. The first applies if
# an earlier turn's test did. The second applies to any other loop that is inside an `if`.
_IDLE_TURNS_PER_CAPACITY, _MOST_TURNS = 8, 5000


@dataclass(eq=False)
class _Snapshot:
    """A cache of the items that a `for` loop will visit, valid until any object is mutated.

    `writes` is the number of mutations that had been compiled when the loop began.
    """

    stream: Items
    writes: int
    items: list[Case] | None = None


@dataclass(frozen=True)
class _Cursor(Symbolic):
    """The position of a `for` loop among its items. It takes the iterator's place on the stack."""

    source: _Snapshot
    position: int = 0

    def parts(self) -> tuple[Items]:
        return (self.source.stream,)


@dataclass
class Path:
    """One way through a function: its next instruction, condition, stack and variables."""

    at: int
    guard: Node
    stack: list[Value]
    variables: dict[str, Value]

    def branch(self, at: int, guard: Node) -> "Path":
        return Path(at, guard, list(self.stack), dict(self.variables))

    def cursors(self) -> list[_Cursor]:
        """List how far each enclosing `for` loop has advanced through its items."""
        return [value for value in self.stack if isinstance(value, _Cursor)]


class _Agenda:
    """The queue of a function's branches that are still to be compiled, in bytecode order."""

    def __init__(self, context: Context, loop_ends: dict[int, int]) -> None:
        self._context, self._loop_ends = context, loop_ends
        self._waiting: dict[tuple[int, int], list[Path]] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def is_due(self, at: int) -> bool:
        """Say whether a queued branch of the function is waiting at or before instruction `at`.

        If so, it must be compiled first, or be merged with the branch that has reached `at`.
        """
        return bool(self._waiting) and min(self._waiting) <= (at, 0)

    def add(self, path: Path, looping: bool = False) -> None:
        """Queue a branch for compiling, or merge it with one at the same instruction and iteration.

        `looping` says that the branch has jumped back to the start of a loop.
        """
        if path.guard is path.guard.graph.false:
            return
        # A path that goes round a loop waits for the rest of the body, and inner loops go first.
        key = (self._loop_ends[path.at], 2**30 - path.at) if looping else (path.at, 0)
        others = self._waiting.setdefault(key, [])
        for i, other in enumerate(others):
            if other.cursors() == path.cursors():
                others[i] = self._merged(path, other)
                return
        others.append(path)

    def take(self) -> Path:
        """Remove and return the queued branch that is earliest in the function's bytecode."""
        key = min(self._waiting)
        path = self._waiting[key].pop()
        if not self._waiting[key]:
            del self._waiting[key]
        return path

    def _merged(self, a: Path, b: Path) -> Path:
        """Merge two branches that have reached the same instruction, as after an `if` and `else`.

        Each variable and stack entry of the result selects its value by which branch play took.
        """
        context = self._context
        test = context.graph.telling_apart(a.guard, b.guard)

        def one(x: Value, y: Value) -> Value:
            if x is y or isinstance(x, _Cursor):
                return x
            context.guard = a.guard
            x = context.given(x)
            context.guard = b.guard
            return merge(test, x, context.given(y))

        guard = context.guard
        stack = [one(x, y) for x, y in zip(a.stack, b.stack, strict=True)]
        variables = {
            name: one(a.variables.get(name, MISSING), b.variables.get(name, MISSING))
            for name in a.variables | b.variables
        }
        context.guard = guard
        return Path(a.at, a.guard | b.guard, stack, variables)


@dataclass
class _Loop:
    """Counts of a `while` loop's iterations, which decide when to stop unrolling it."""

    guard: Node
    tests: int = 0  # turns that depended on play
    idle: int = 0  # turns since the last of those


@lru_cache(maxsize=256)
def _users_file(path: str) -> str | None:
    """Return a source file's name for messages, or None if it belongs to an installed package."""
    return None if is_installed(path) else PurePath(path).name


class Frame(Instructions):
    """One call of a Python function, compiled by following every path through its bytecode."""

    def __init__(self, context: Context, function: Closure, variables: dict[str, Value]) -> None:
        super().__init__(context, function)
        code = function.code
        self._bytecode = decode(code, code.co_filename)
        self._file = _users_file(code.co_filename)
        # For generated code, such as a dataclass's methods, messages name the caller's line.
        if code.co_filename == "<string>" and context.where:
            self._file = None
        is_prelude = function.namespace is vars(prelude)
        # Most of the prelude does its steps in another order than Python, so its errors are hidden
        # from the user's `except`, apart from those that it raises itself.
        self._reorders = is_prelude and code.co_name not in prelude.IN_ORDER
        self._agenda = _Agenda(context, self._bytecode.loop_ends)
        self._path = Path(0, context.guard, [], variables)
        self._entry, self._arguments = context.guard, tuple(variables.values())
        self._returned: list[Case] = []
        self._yielded: list[Case] = []
        self._yield_checks: list[Callable[[], None]] = []
        self._loops: dict[object, _Loop] = {}

    def run(self) -> Value:
        """Compile every branch of the function, and merge their return values into one."""
        context = self._context
        if context.guard is context.graph.false:
            raise DeadPath
        is_generator = bool(self._function.code.co_flags & inspect.CO_GENERATOR)
        catching, where = context.catching, context.where
        caught_outside = catching and not is_generator
        raised = len(context.raised)
        writes, reads, age = len(context.writes), len(context.reads), next(AGES)
        try:
            try:
                self._follow(self._path, caught_outside)
                while self._agenda:
                    self._follow(self._agenda.take(), caught_outside)
            finally:
                context.go_on(self._entry, raised)
            if is_generator:
                return self._generator(writes, reads, age)
        except NotCompilable as problem:
            # Part of this call has had its effect. So an `Unmodelled` becomes a final refusal, and
            # no other row of `modelled.py` is tried.
            line = problem.where or context.where
            raise NotCompilable(problem.what, problem.advice, line) from None
        except (OverBudget, RecursionError):
            where = context.where  # keep the user's line for the message
            raise
        finally:
            context.catching, context.where = catching, where
        if not self._returned:
            raise DeadPath
        # Merge the last return first, so that each early return needs only its own test.
        rest, result = self._returned.pop()
        for guard, value in reversed(self._returned):
            result = merge(context.graph.telling_apart(guard, rest), value, result)
            rest |= guard
        return result

    def _generator(self, start: int, reads: int, age: int) -> Value:
        """Return an iterator over what a generator yielded, once its whole body has been run.

        Python would run it lazily, so compiling is refused if it changed an object that others can
        see. The arguments are the counts of writes, reads and mutable objects from before the call.
        """
        writes = self._context.writes[start:]
        if any(not isinstance(each, Mutable) or each.age < age for each in writes):
            raise changed_while_in_use()
        for check in self._yield_checks:
            check()
        yielded = (case.value for case in self._yielded)
        sources = (*self._arguments, *yielded, *self._context.reads[reads:])
        return as_if_lazy(self._context, self._yielded, sources)

    def _resume(self, path: Path) -> None:
        self._path, self._stack, self._variables = path, path.stack, path.variables
        self._context.guard = path.guard

    def _follow(self, path: Path, caught_outside: bool) -> None:
        """Compile one branch's instructions until it ends, or gets ahead of another queued branch.

        It then waits, so that branches that reach the same instruction can be merged.
        """
        context, ops, handlers = self._context, self._bytecode.ops, self._bytecode.handlers
        self._resume(path)
        while True:
            context.spend()
            op, handler, raised = ops[path.at], handlers.get(path.at), len(context.raised)
            if self._file and op.line:
                context.where = f"{self._file}, line {op.line}: "
            context.catching = caught_outside or handler is not None
            if self._reorders and op.name != "RAISE_VARARGS":
                context.catching = False
            path.at += 1
            try:
                going_on = self.execute(op)
            except DeadPath:
                going_on = False
            # Each exception that this instruction raised starts a path at the handler.
            if handler:
                for condition, error in context.raised[raised:]:
                    stack = path.stack[: handler.depth]
                    stack += [0, error] if handler.pushes_position else [error]
                    self._agenda.add(Path(handler.target, condition, stack, dict(path.variables)))
                del context.raised[raised:]
            if going_on is False:
                return
            path.guard = context.guard
            if self._agenda.is_due(path.at):
                self._agenda.add(path)
                return

    def _go(self, target: int, condition: Node) -> bool:
        """Compile a conditional jump, by queueing the code at `target` to be compiled later.

        Return whether execution can also fall through to the next instruction.
        """
        context, path, ops = self._context, self._path, self._bytecode.ops
        jumping, looping = context.guard & condition, target < path.at
        # A `while` loop is unrolled up to a limit, and longer sessions are abandoned.
        if looping and not any(op.name == "FOR_ITER" for op in ops[target : target + 2]):
            key = target, *path.cursors()
            loop = self._loops.setdefault(key, _Loop(jumping))
            if loop.guard is jumping:
                loop.idle += 1
            else:  # this turn's test depended on play
                loop.guard, loop.idle = jumping, 0
                loop.tests += 1
            most = _IDLE_TURNS_PER_CAPACITY * context.capacity if loop.tests else _MOST_TURNS
            is_certain = jumping is context.graph.true
            if loop.tests > context.capacity or (loop.idle > most and not is_certain):
                context.abandon_past_capacity(condition, "a while loop can run long")
                jumping = context.graph.false
        if jumping is not context.graph.false:
            self._agenda.add(path.branch(target, jumping), looping)
        context.guard &= ~condition
        return context.guard is not context.graph.false

    def jump(self, op: Opcode) -> bool:
        return self._go(op.value, self._context.graph.true)

    def pop_jump_if_true(self, op: Opcode) -> bool:
        return self._go(op.value, self._context.truth(self._stack.pop()))

    def pop_jump_if_false(self, op: Opcode) -> bool:
        return self._go(op.value, ~self._context.truth(self._stack.pop()))

    def pop_jump_if_none(self, op: Opcode) -> bool:
        return self._go(op.value, identical_to(self._context, self._stack.pop(), None))

    def pop_jump_if_not_none(self, op: Opcode) -> bool:
        return self._go(op.value, ~identical_to(self._context, self._stack.pop(), None))

    def jump_if_true_or_pop(self, op: Opcode) -> bool:
        truth = self._context.truth(self._stack[-1])
        going_on = self._go(op.value, truth if "TRUE" in op.name else ~truth)
        self._stack.pop()
        return going_on

    jump_if_false_or_pop = jump_if_true_or_pop

    def _cursor(self, iterable: Value) -> _Cursor:
        stream = opened(self._context, iterable)
        return _Cursor(_Snapshot(stream, len(self._context.writes)))

    def get_iter(self, op: Opcode) -> None:
        if not isinstance(self._stack[-1], _Cursor):
            self._stack[-1] = self._cursor(self._stack[-1])
        self._stack += [None] * op.effect

    def for_iter(self, op: Opcode) -> bool:
        """Compile FOR_ITER: start a `for` loop's next iteration, or leave it if no item is left.

        If the dice decide whether an item exists, also compile a branch that skips it.
        """
        context, path = self._context, self._path
        slot = -2 if sys.version_info >= (3, 15) else -1  # an index then lies above the iterator
        if not isinstance(cursor := self._stack[slot], _Cursor):  # 3.14's generators skip GET_ITER
            cursor = self._cursor(cursor)
        source, position = cursor.source, cursor.position
        if source.items is None or source.writes != len(context.writes):
            source.items = source.stream.items()
        items = source.items
        while position < len(items) and not context.can_hold(items[position].condition):
            position += 1
        if position >= len(items):
            # From 3.12, the instructions at the target pop the iterator and one value more.
            self._stack[slot:] = [None] * (1 - slot) if sys.version_info >= (3, 12) else []
            return self._go(op.value, context.graph.true)
        condition, item = items[position]
        self._stack[slot] = _Cursor(source, position + 1)
        start, loop_ends = path.at - 1, self._bytecode.loop_ends
        if self._bytecode.ops[start - 1].name == "NOP" and start - 1 in loop_ends:
            start -= 1  # jumps go to an instruction's prefix, if it has one
        if condition is not context.graph.true:
            skipping = path.branch(start, context.guard & ~condition)
            self._agenda.add(skipping, looping=start in loop_ends)
            context.guard &= condition
        self._stack.append(context.given(item))
        return True

    def return_value(self, op: Opcode) -> bool:
        value = op.value if op.name == "RETURN_CONST" else self._stack.pop()
        self._returned.append(Case(self._context.guard, self._context.given(value)))
        return False

    return_const = return_value

    def yield_value(self, op: Opcode) -> None:
        context = self._context
        condition = context.graph.beyond(context.guard, self._entry)
        self._yielded.append(Case(condition, context.given(self._stack[-1])))
        self._yield_checks.append(context.watch(changeable(self._stack[-1:])))
        self._stack[-1] = None
