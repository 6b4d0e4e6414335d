"""One call of a Python function: its control flow. `instructions.py` has the rest."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from crapsim._base.usercode import is_installed
from crapsim._compiler.frontend import prelude
from crapsim._compiler.frontend.bytecode import Opcode, decode
from crapsim._compiler.frontend.constants import as_if_lazy
from crapsim._compiler.frontend.context import Context, changed_while_in_use
from crapsim._compiler.frontend.instructions import Instructions
from crapsim._compiler.frontend.iteration import opened
from crapsim._compiler.frontend.merge import merge
from crapsim._compiler.frontend.objects import identical_to
from crapsim._compiler.frontend.paths import Agenda, Cursor, Path, Snapshot
from crapsim._compiler.frontend.values import (
    AGES,
    Case,
    Closure,
    DeadPath,
    Mutable,
    NotCompilable,
    Value,
)
from crapsim._compiler.ir.node import Node, OverBudget

# Limits on the turns in a row of a `while` loop whose test does not depend on play. The first
# applies if an earlier turn's test did, and the second inside an `if`.
_IDLE_TURNS_PER_CAPACITY, _MOST_TURNS = 8, 5000


@dataclass
class _Loop:
    guard: Node
    tests: int = 0  # turns that depended on play
    idle: int = 0  # turns since the last of those


@lru_cache(maxsize=256)
def _users_file(path: str) -> str | None:
    return None if is_installed(path) else PurePath(path).name


class Frame:
    instructions = Instructions

    def __init__(self, context: Context, function: Closure, variables: dict[str, Value]) -> None:
        code = function.code
        self._context, self._code = context, code
        self._bytecode = decode(code, code.co_filename)
        self._file = _users_file(code.co_filename)
        if code.co_filename == "<string>" and context.where:  # as a dataclass's methods are
            self._file = None
        is_prelude = function.namespace is vars(prelude)
        self._reorders = is_prelude and code.co_name not in prelude.IN_ORDER
        self._instructions = self.instructions(context, function)
        self._agenda = Agenda(context, self._bytecode.loop_ends)
        self._first = Path(0, context.guard, [], variables)
        self._entry, self._arguments = context.guard, tuple(variables.values())
        self._returned: list[Case] = []
        self._yielded: list[Case] = []
        self._yield_checks: list[Callable[[], None]] = []
        self._loops: dict[object, _Loop] = {}

    def run(self) -> Value:
        context = self._context
        if context.guard is context.graph.false:
            raise DeadPath
        is_generator = bool(self._code.co_flags & inspect.CO_GENERATOR)
        catching, where = context.catching, context.where
        caught_outside = catching and not is_generator
        writes, reads, age = len(context.writes), len(context.reads), next(AGES)
        try:
            with context.assuming(context.graph.true):
                self._follow(self._first, caught_outside)
                while self._agenda:
                    self._follow(self._agenda.take(), caught_outside)
            if is_generator:
                return self._generator(writes, reads, age)
        except NotCompilable as problem:
            # Part of this call has had its effect, so `modelled.py` may not try another row.
            final = NotCompilable(problem.what, problem.advice)
            final.where = problem.where or context.where
            raise final from None
        except (OverBudget, RecursionError):
            where = context.where  # for the message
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
        """A generator is run at once. That is right only if it changes nothing that others see."""
        writes = self._context.writes[start:]
        if any(not isinstance(each, Mutable) or each.age < age for each in writes):
            raise changed_while_in_use()
        for check in self._yield_checks:
            check()
        yielded = (case.value for case in self._yielded)
        sources = (*self._arguments, *yielded, *self._context.reads[reads:])
        return as_if_lazy(self._context, self._yielded, sources)

    def _follow(self, path: Path, caught_outside: bool) -> None:
        """Run one path until it ends or has to wait."""
        context, ops, handlers = self._context, self._bytecode.ops, self._bytecode.handlers
        context.guard = path.guard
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
                going_on = CONTROL.get(op.method, Frame._run_instruction)(self, path, op)
            except DeadPath:
                going_on = False
            if handler:
                for condition, error in context.raised[raised:]:
                    stack = [*path.stack[: handler.depth], *[0] * handler.pushes_position, error]
                    self._agenda.add(Path(handler.target, condition, stack, dict(path.variables)))
                del context.raised[raised:]
            if going_on is False:
                return
            path.guard = context.guard
            if self._agenda.is_due(path.at):
                self._agenda.add(path)
                return

    def _run_instruction(self, path: Path, op: Opcode) -> None:
        self._instructions.run(path, op)

    def _go(self, path: Path, target: int, condition: Node) -> bool:
        """Jump where a condition holds, and say whether the path can also go straight on."""
        context, ops = self._context, self._bytecode.ops
        jumping, looping = context.guard & condition, target < path.at
        if looping and not any(op.name == "FOR_ITER" for op in ops[target : target + 2]):
            key = target, *(value for value in path.stack if isinstance(value, Cursor))
            loop = self._loops.setdefault(key, _Loop(jumping))
            tested, loop.guard = loop.guard is not jumping, jumping
            loop.tests, loop.idle = loop.tests + tested, 0 if tested else loop.idle + 1
            most = _IDLE_TURNS_PER_CAPACITY * context.capacity if loop.tests else _MOST_TURNS
            is_certain = jumping is context.graph.true
            if loop.tests > context.capacity or (loop.idle > most and not is_certain):
                context.abandon_past_capacity(condition, "a while loop can run long")
                jumping = context.graph.false
        if jumping is not context.graph.false:
            self._agenda.add(path.branch(target, jumping), looping)
        context.guard &= ~condition
        return context.guard is not context.graph.false

    def _jump(self, path: Path, op: Opcode) -> bool:
        return self._go(path, op.value, self._context.graph.true)

    def _pop_jump_if_true(self, path: Path, op: Opcode) -> bool:
        return self._go(path, op.value, self._context.truth(path.stack.pop()))

    def _pop_jump_if_false(self, path: Path, op: Opcode) -> bool:
        return self._go(path, op.value, ~self._context.truth(path.stack.pop()))

    def _pop_jump_if_none(self, path: Path, op: Opcode) -> bool:
        return self._go(path, op.value, identical_to(self._context, path.stack.pop(), None))

    def _pop_jump_if_not_none(self, path: Path, op: Opcode) -> bool:
        return self._go(path, op.value, ~identical_to(self._context, path.stack.pop(), None))

    def _jump_if_true_or_pop(self, path: Path, op: Opcode) -> bool:
        truth = self._context.truth(path.stack[-1])
        going_on = self._go(path, op.value, truth if "TRUE" in op.name else ~truth)
        path.stack.pop()
        return going_on

    _jump_if_false_or_pop = _jump_if_true_or_pop

    def _cursor(self, iterable: Value) -> Cursor:
        stream = opened(self._context, iterable)
        return Cursor(Snapshot(stream, len(self._context.writes)))

    def _get_iter(self, path: Path, op: Opcode) -> None:
        if not isinstance(path.stack[-1], Cursor):
            path.stack[-1] = self._cursor(path.stack[-1])
        path.stack += [None] * op.effect

    def _for_iter(self, path: Path, op: Opcode) -> bool:
        context = self._context
        slot = -2 if sys.version_info >= (3, 15) else -1  # an index then lies above the iterator
        if not isinstance(cursor := path.stack[slot], Cursor):  # 3.14's generators skip GET_ITER
            cursor = self._cursor(cursor)
        source, position = cursor.source, cursor.position
        if source.items is None or source.writes != len(context.writes):
            source.items = source.stream.items()
        while position < len(source.items) and not context.can_hold(
            source.items[position].condition
        ):
            position += 1
        if position >= len(source.items):
            # From 3.12, the instructions at the target pop the iterator and one value more.
            path.stack[slot:] = [None] * (1 - slot) if sys.version_info >= (3, 12) else []
            return self._go(path, op.value, context.graph.true)
        condition, item = source.items[position]
        path.stack[slot] = Cursor(source, position + 1)
        back = (
            self._bytecode.ops[path.at - 2].name == "NOP"
            and path.at - 2 in self._bytecode.loop_ends
        )
        start = path.at - 1 - back  # jumps go to an instruction's prefix, if it has one
        if condition is not context.graph.true:
            skipping = path.branch(start, context.guard & ~condition)
            self._agenda.add(skipping, looping=start in self._bytecode.loop_ends)
            context.guard &= condition
        path.stack.append(context.given(item))
        return True

    def _return_value(self, path: Path, op: Opcode) -> bool:
        value = op.value if op.name == "RETURN_CONST" else path.stack.pop()
        self._returned.append(Case(self._context.guard, self._context.given(value)))
        return False

    _return_const = _return_value

    def _yield_value(self, path: Path, op: Opcode) -> None:
        context = self._context
        condition = context.graph.beyond(context.guard, self._entry)
        self._yielded.append(Case(condition, context.given(path.stack[-1])))
        self._yield_checks.append(context.watch_all(path.stack[-1:]))
        path.stack[-1] = None


CONTROL = {name.removeprefix("_"): method for name, method in vars(Frame).items()}
