"""A quicker interpreter for crapsim's own rules, which need fewer checks than a user's code.

The rules change nothing outside their arguments, and catch no exception. So Python itself may make
any call whose arguments are known. A branch that can only raise is not compiled, and the sessions
that take it are *abandoned*, which leaves them to a slower engine.

For example, in a rule that reads

    if net < 0:
        raise ValueError("...")
    return net + 1

the result is ``net + 1`` with no select, and sessions are abandoned if ``net < 0``.
"""

import operator
from collections.abc import Callable, Hashable, Mapping
from enum import IntEnum
from functools import cache, partial
from types import FunctionType, MethodType
from typing import Any, TypeGuard, cast

from crapsim._base.money import NEVER
from crapsim._compiler.frontend.bytecode import Opcode
from crapsim._compiler.frontend.calls import Interpreter, Keywords, closure_of
from crapsim._compiler.frontend.dicts import put
from crapsim._compiler.frontend.frame import Frame, Path
from crapsim._compiler.frontend.instructions import NULL
from crapsim._compiler.frontend.kinds import CACHED, is_followed, is_record, member
from crapsim._compiler.frontend.merge import as_seq, plain
from crapsim._compiler.frontend.seq import make_tuple
from crapsim._compiler.frontend.values import (
    MISSING,
    NOT_CONSTANT,
    Boxed,
    Case,
    Cell,
    Choice,
    Closure,
    DeadPath,
    Dict,
    Model,
    Native,
    Partial,
    Seq,
    Value,
    expect,
    is_constant,
    one_of,
)
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op

_PER_CALL = 10  # what a call is charged, in units of the compiler's budget
_ERRORS = (ValueError, TypeError, LookupError, ArithmeticError)
_NARROWED = (Node, Choice, Boxed)  # values that the path's condition may simplify
_LAZY = (enumerate, zip, reversed, map, filter, iter)  # these would return a real iterator
_COMPARISONS: dict[object, Callable[[Node, Node], Node]] = {
    operator.eq: Node.eq,
    operator.ne: Node.ne,
    **{test: test for test in (operator.lt, operator.le, operator.gt, operator.ge)},
}
_ARITHMETIC: dict[object, Callable[[Node, Node], Node]] = {
    **dict.fromkeys((operator.add, operator.iadd), operator.add),
    **dict.fromkeys((operator.sub, operator.isub), operator.sub),
    min: lambda a, b: a.graph.apply(Op.MIN, a, b),
    max: lambda a, b: a.graph.apply(Op.MAX, a, b),
}
_BY_A_CONSTANT = (operator.mul, operator.floordiv, operator.mod)


class Object(Model):
    """An instance of one of crapsim's classes, such as a `Turn`, whose attributes depend on play.

    Each attribute has its own cell, so that a write to one does not count as a change to the
    others.
    """

    def __init__(self, cls: type, born: Node, **attributes: Value) -> None:
        self.cls, self.born = cls, born
        self.cells = {name: Cell(born, value) for name, value in attributes.items()}

    def __getitem__(self, name: str) -> Value:
        return self.cells[name].value


def _is_whole(value: Value) -> TypeGuard[Node | int]:
    return type(value) is int or (type(value) is Node and value.type == "int")


@cache
def _field_places(cls: type) -> dict[str, int]:
    """Map a named tuple's fields to their positions. Any other class gives an empty dict."""
    return {name: place for place, name in enumerate(getattr(cls, "_fields", ()))}


class TrustingInterpreter(Interpreter):
    """Compiles crapsim's own rules of craps with few checks, and users' code with all of them.

    The methods `call_own` and `follow` are for crapsim's code, and `call` is for users'.
    `replacements` maps some of crapsim's functions to versions to compile in their place, each of
    which is given the original as its first argument.
    """

    replacements: Mapping[Hashable, Callable[..., Value]] = {}

    def in_python(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        """Run one of crapsim's functions now, in plain Python, instead of compiling it.

        If it raises, a slower engine replays the sessions that reach this call.
        """
        try:
            result = cast("Callable[..., Value]", function)(*args, **keywords)
        except _ERRORS:
            self.abandon()
        return int(result) if isinstance(result, IntEnum) else result

    def call_own(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        """Compile a call made in crapsim's own rules of craps.

        If `replacements` has a special version of the function for compiling, use that instead.
        """
        if type(function) is MethodType:
            args = function.__self__, *args
            function = function.__func__
        elif type(function) is Native:
            return function.function(*args, **keywords)
        elif type(function) is Partial:
            return self.call_own(function.function, *function.args, *args, **keywords)
        elif type(function) is partial:
            return self.call_own(function.func, *function.args, *args, **keywords)
        elif type(function) is Choice:
            return self.each(function, lambda each: self.call_own(each, *args, **keywords))
        return self.replacements.get(function, self.follow)(function, *args, **keywords)

    def follow(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        """Compile a call of a crapsim function from its own code, even if it has a stand-in.

        If no argument depends on the dice, Python simply makes the call now.
        """
        for value in (*args, function, *keywords.values()):
            if isinstance(value, NOT_CONSTANT):
                break
        else:  # all are constants
            if function not in _LAZY:
                return self.in_python(function, *args, **keywords)
        if isinstance(function, type) and function.__module__.startswith("crapsim."):
            return self._construct(function, args, keywords)
        if type(function) is CACHED:
            function = function.__wrapped__
        if type(function) is Closure:
            closure = function
        elif is_followed(function):
            closure = closure_of(function)
        else:
            return self._call_built_in(function, args, keywords)
        for at, arg in enumerate(args):
            # Make the call for each of several constants, so that what it reads of them is known.
            if type(arg) is Choice and all(map(is_constant, arg.parts())):
                with_first = partial(self.follow, function, *args[:at])
                return self.each(arg, lambda x: with_first(x, *args[at + 1 :], **keywords))  # noqa: B023
        self.spend(_PER_CALL)
        return _TrustedFrame(self, closure, self.bind(closure, args, keywords)).run()

    def _construct(self, cls: Any, args: tuple[Value, ...], keywords: Keywords) -> Value:
        if not is_record(cls):
            self.follow(cls.__init__, made := Object(cls, self.guard), *args, **keywords)
            return made
        named = cls._field_defaults | keywords
        return make_tuple(self, (*args, *(named[x] for x in cls._fields[len(args) :])), cls)

    def _call_built_in(self, function: Any, args: tuple[Value, ...], keywords: Keywords) -> Value:
        """Compile a built-in's call in crapsim's rules, with a shortcut for integer arithmetic."""
        if len(args) == 2 and _is_whole(args[0]) and _is_whole(args[1]):
            a, b = map(self.node, args)
            if function in _COMPARISONS:
                if b.is_constant and abs(b.value) == NEVER:  # a limit that does not apply
                    return function(0, b.value)
                return plain(_COMPARISONS[function](a, b))
            if function in _ARITHMETIC:
                return plain(_ARITHMETIC[function](a, b))
            if function in _BY_A_CONSTANT and b.is_constant:
                return plain(function(a, b))
        if function is getattr:
            owner, name = args
            return self.attribute(owner, expect(str, name))
        return self.call(function, *args, **keywords)

    def tabulated(self, function: Callable[..., Value], /, *args: Value) -> Value:
        """Compile a call by making it now for each value of its one dice-dependent argument.

        That argument may be the point, for example. Return the distinct results, each with the
        condition under which it applies during play.
        """
        at = next((i for i, arg in enumerate(args) if type(arg) is Node), None)
        if at is None:
            return self.in_python(function, *args)
        number, groups = self.node(args[at]), dict[object, list[int]]()
        for value in sorted(expect(frozenset, number.domain.values)):
            if self.can_hold(is_so := number.eq(value)):
                try:
                    result = function(*args[:at], value, *args[at + 1 :])
                    groups.setdefault(result, []).append(value)
                # The rules exclude this value here, though the compiler cannot tell.
                except _ERRORS:
                    self.abandon_if(is_so)
        if not groups:
            raise DeadPath
        return one_of([Case(self.graph.is_in(number, x), result) for result, x in groups.items()])

    def attribute(self, owner: Value, name: str) -> Value:
        """Compile an attribute read in crapsim's game rules, with fast paths for its classes."""
        if type(owner) is Object:
            if cell := owner.cells.get(name):
                self.reads.append(cell)
                return self.given(cell.value)
            return self._of_class(owner, name)
        if type(owner) is Seq and (places := _field_places(owner.cls)):
            if name in places:
                return self.given(owner.items[places[name]])
            if name == "_replace":
                return Native(partial(self._replaced, owner))
            return self._of_class(owner, name)
        if type(owner) is Choice:
            return self.each(owner, lambda each: self.attribute(each, name))
        if isinstance(owner, Model):
            return owner.attribute(name)
        if not is_constant(owner):
            return self.call(getattr, owner, name)
        if name == "_replace":
            return Native(partial(self._replaced, as_seq(self.graph, owner)))
        if owner is None:  # mypy ensures that the rules test for None, so this path cannot happen
            raise DeadPath
        return self.in_python(getattr, owner, name)

    def _of_class(self, owner: Object | Seq, name: str) -> Value:
        """Read a property, a method or a constant that an object gets from its class."""
        if type(found := member(owner.cls, name)) is property:
            return self.call_own(found.fget, owner)
        return Partial(found, (owner,)) if type(found) is FunctionType else found

    def _replaced(self, record: Seq, /, **changes: Value) -> Value:
        """Compile a named tuple's `_replace`."""
        pairs = zip(_field_places(record.cls), record.items, strict=True)
        return make_tuple(self, (changes.get(name, old) for name, old in pairs), record.cls)


class _TrustedFrame(Frame):
    """One call of a function of crapsim's rules, compiled with no handling of exceptions."""

    _context: TrustingInterpreter

    def call(self, op: Opcode) -> None:
        if self._keyword_names or op.name == "CALL_KW":
            super().call(op)
            return
        stack, split = self._stack, -op.arg - 2
        called = [value for value in stack[split:] if value is not NULL]
        stack[split:] = ()
        stack.append(self._context.call_own(*called))

    def _call(self, args: list[Value], keywords: dict[str, Value]) -> None:
        function, *first = self._pop_callable()
        self._stack.append(self._context.call_own(function, *first, *args, **keywords))

    def _operate(self, count: int, function: Value) -> None:
        context, args = self._context, self._pop(count)
        if function is operator.getitem and type(table := args[0]) is Dict and is_constant(args[1]):
            self._load(table.entries.get(args[1], MISSING), KeyError)
        else:
            self._stack.append(context.follow(function, *args))

    def load_attr(self, op: Opcode) -> None:
        self._stack[-1] = self._context.attribute(self._stack[-1], op.value)
        if op.effect:
            self._stack.append(NULL)

    def store_attr(self, op: Opcode) -> None:
        owner, value = expect(Object, self._stack.pop()), self._stack.pop()
        self._context.assign(owner.cells.setdefault(op.value, Cell(owner.born, value)), value)

    def store_subscr(self, op: Opcode) -> None:
        if type(table := self._stack[-2]) is Dict and is_constant(self._stack[-1]):
            value, _, key = self._pop(3)
            put(self._context, table, key, value)
        else:
            super().store_subscr(op)

    def contains_op(self, op: Opcode) -> None:
        context, (item, items) = self._context, self._pop(2)
        if is_constant(item) and is_constant(items):
            inside = context.node(context.in_python(operator.contains, items, item))
        elif is_constant(item) and type(items) is Dict:
            inside = ~context.missing(items.entries.get(item, MISSING))
        elif _is_whole(item) and type(items) is tuple and all(map(_is_whole, items)):
            inside = context.graph.is_in(context.node(item), items)
        else:
            inside = context.truth(context.call(operator.contains, items, item))
        self._stack.append(plain(~inside if op.arg else inside))

    def is_op(self, op: Opcode) -> None:
        """Compile `is` by plain identity, as the rules use it only on singletons such as None."""
        context, (value, single) = self._context, self._pop(2)
        self._stack.append(context.each(value, lambda each: (each is single) != bool(op.arg)))

    def unpack_sequence(self, op: Opcode) -> None:
        if isinstance(top := self._stack[-1], tuple):
            self._stack[-1:] = reversed(top)
        elif type(top) is Seq and top.length.is_constant:
            self._stack[-1:] = map(self._context.given, reversed(top.items[: op.arg]))
        else:
            super().unpack_sequence(op)

    def _follow(self, path: Path, caught_outside: bool) -> None:
        """Compile one branch's instructions until it ends, or gets ahead of another queued branch.

        It then waits, so that the two can be merged where they meet. Loads and stores are most of
        the instructions, so they are done inline for speed.
        """
        context, agenda = self._context, self._agenda
        ops, targets = self._bytecode.ops, self._bytecode.targets
        stack, variables = path.stack, path.variables
        self._resume(path)
        context.catching = False
        try:
            while True:
                op = ops[path.at]
                name, going_on = op.method, None
                path.at += 1
                if name == "load_fast":
                    value = variables[op.value]
                    stack.append(context.given(value) if type(value) in _NARROWED else value)
                elif name == "load_const":
                    stack.append(op.value)
                elif name == "store_fast":
                    variables[op.value] = stack.pop()
                elif name != "nop":
                    going_on = getattr(self, name)(op)
                if going_on is False:
                    return
                # Another path can be due only after a jump, or at the target of one.
                if (going_on or path.at in targets) and agenda.is_due(path.at):
                    path.guard = context.guard
                    agenda.add(path)
                    return
        except DeadPath:
            return

    def _go(self, target: int, condition: Node) -> bool:
        """Compile a conditional jump, and return whether execution can also fall through it.

        If one side can only raise, a slower engine replays the sessions that take it, and the other
        side is compiled with no condition.
        """
        context, path, doomed = self._context, self._path, self._bytecode.doomed
        if condition is context.graph.false and path.at not in doomed:
            return True
        if target in doomed or path.at in doomed:
            failing = condition if target in doomed else ~condition
            context.abandon_if(failing)
            if not context.can_hold(~failing):
                return False
            condition = context.graph.node(target not in doomed)
        if condition is context.graph.true and not self._agenda:
            # With no path waiting, jump at once. Other jumps than these have more to do afterwards.
            name = self._bytecode.ops[path.at - 1].name
            if name == "JUMP" or name.startswith("POP_JUMP"):
                path.at = target
                return True
        return super()._go(target, condition)
