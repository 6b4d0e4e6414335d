"""Runs the bytecode instructions that do not jump, on values that may depend on play.

Each public method is named after its instruction, and acts on the stack and the local variables as
CPython does. Operators and attributes become calls, which `calls.py` resolves.

For example, ``net + 5`` is LOAD_FAST, LOAD_CONST and BINARY_OP. The first two push the node for
`net` and the constant 5. The third calls `operator.add` on them, and pushes the node for the sum.
"""

import operator
import sys
from collections.abc import Callable
from dataclasses import replace
from types import CellType, CodeType
from typing import Any, cast

from crapsim._compiler.frontend import dicts, prelude, sets, text
from crapsim._compiler.frontend.bytecode import Opcode
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import each_length, in_python
from crapsim._compiler.frontend.iteration import collected, opened
from crapsim._compiler.frontend.kinds import Kind, class_of, kind_of
from crapsim._compiler.frontend.merge import plain
from crapsim._compiler.frontend.objects import get_attribute, identical_to
from crapsim._compiler.frontend.operators import BY_SYMBOL
from crapsim._compiler.frontend.seq import contents, make_list, make_tuple, settled
from crapsim._compiler.frontend.values import (
    MISSING,
    Cell,
    ChangesOutside,
    Closure,
    Dict,
    NotCompilable,
    Raised,
    Value,
    expect,
    is_constant,
    own,
)

NULL = object()  # the empty slot beside a function that is about to be called
_CONVERSIONS: tuple[Callable[[object], str] | None, ...] = (None, str, repr, ascii)
# The fields of a `Closure`, by the flag that sets each. The other flags are for annotations.
_FUNCTION_PARTS = {1: "defaults", 2: "keyword_defaults", 8: "cells"}
_UNARY = {
    "UNARY_NEGATIVE": operator.neg,
    "UNARY_POSITIVE": operator.pos,
    "UNARY_INVERT": operator.invert,
}
_ADDING = {
    "LIST_APPEND": list.append,
    "LIST_EXTEND": list.extend,
    "SET_ADD": set.add,
    "SET_UPDATE": set.update,
}
# Bits of a class's `__flags__`.
_PATTERN_FLAGS = {"MATCH_SEQUENCE": 1 << 5, "MATCH_MAPPING": 1 << 6}
# Unsupported instructions, with the statement to name in the message.
_STATEMENTS = {
    "BEFORE_WITH": "`with`",
    "LOAD_SPECIAL": "`with`",
    "SEND": "`yield from`",
    "GET_YIELD_FROM_ITER": "`yield from`",
    "LOAD_BUILD_CLASS": "`class`",
}


class Instructions:
    """The stack and local variables of a function being compiled, and the instructions on them.

    The subclass `Frame` adds the instructions that jump, return or yield.
    """

    def __init__(self, context: Context, function: Closure) -> None:
        self._context, self._function = context, function
        self._keyword_names: tuple[str, ...] = ()
        self._stack: list[Value] = []
        self._variables: dict[str, Value] = {}

    def execute(self, op: Opcode) -> bool | None:
        """Run one instruction, or refuse to compile if it is not supported.

        Jumps and returns say whether the next instruction can be reached. The others return None.
        """
        if method := getattr(self, op.method, None):
            return cast("bool | None", method(op))
        if op.name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            raise ChangesOutside
        what = _STATEMENTS.get(op.name, f"the instruction {op.name}")
        raise NotCompilable(f"it uses {what}", "write that line with plain ifs, loops and calls")

    def _pop(self, count: int) -> list[Value]:
        split = len(self._stack) - count
        popped, self._stack[split:] = self._stack[split:], []
        return popped

    def _pop_callable(self) -> list[Value]:
        """Pop the function of a call, followed by its `self` if the stack holds one."""
        return [value for value in self._pop(2) if value is not NULL]

    # The stack

    def nop(self, op: Opcode) -> None:
        pass

    def pop(self, op: Opcode) -> None:
        self._pop(-op.effect)

    def push_null(self, op: Opcode) -> None:
        self._stack.append(NULL)

    return_generator = push_null

    def copy(self, op: Opcode) -> None:
        self._stack.append(self._stack[-op.arg])

    def swap(self, op: Opcode) -> None:
        self._stack[-1], self._stack[-op.arg] = self._stack[-op.arg], self._stack[-1]

    # Names

    def load_const(self, op: Opcode) -> None:
        self._stack.append(op.value)

    def load_assertion_error(self, op: Opcode) -> None:
        self._stack.append(AssertionError)

    def load_common_constant(self, op: Opcode) -> None:
        self._stack.append(sys.modules["dis"]._common_constants[op.arg])

    def _load(self, value: Value, error: type = UnboundLocalError) -> None:
        """Push a variable's value, and compile the raising of `error` for when it is unbound."""
        if value is MISSING or not is_constant(value):
            value = self._context.required(self._context.given(value), error)
        self._stack.append(value)

    def load_fast(self, op: Opcode) -> None:
        self._load(self._variables.get(op.value, MISSING))

    def load_fast_and_clear(self, op: Opcode) -> None:
        self._stack.append(self._variables.pop(op.value, MISSING))

    def store_fast(self, op: Opcode) -> None:
        self._variables[op.value] = self._stack.pop()

    def delete_fast(self, op: Opcode) -> None:
        self._context.required(self._variables.pop(op.value, MISSING), UnboundLocalError)

    def load_fast_load_fast(self, op: Opcode) -> None:
        """Run an instruction that fuses two loads or stores of local variables."""
        words = op.name.split("_")
        for verb, name in zip(words[::2], op.value, strict=True):
            (self.load_fast if verb == "LOAD" else self.store_fast)(op._replace(value=name))

    store_fast_load_fast = store_fast_store_fast = load_fast_load_fast

    def load_global(self, op: Opcode) -> None:
        otherwise = self._function.builtins.get(op.value, MISSING)
        self._load(self._function.namespace.get(op.value, otherwise), NameError)
        # A function is pushed with an empty slot, which lies above it from Python 3.13.
        if op.effect == 2:
            self._stack.insert(len(self._stack) - (sys.version_info < (3, 13)), NULL)

    def make_cell(self, op: Opcode) -> None:
        self._variables[op.value] = Cell(
            self._context.guard, self._variables.get(op.value, MISSING)
        )

    def _in_cell(self, cell: Value) -> Value:
        if not isinstance(cell, CellType):
            return cell.value if isinstance(cell, Cell) else cell
        try:
            return cell.cell_contents
        except ValueError:
            return MISSING

    def load_deref(self, op: Opcode) -> None:
        error = NameError if op.value in self._function.code.co_freevars else UnboundLocalError
        self._load(self._context.each(self._variables[op.value], self._in_cell), error)

    def store_deref(self, op: Opcode) -> None:
        self._context.assign(own(Cell, self._variables[op.value]), self._stack.pop())

    def import_name(self, op: Opcode) -> None:
        level, names = cast("tuple[int, tuple[str, ...] | None]", self._pop(2))
        namespace = self._function.namespace
        module = in_python(
            self._context, lambda: __import__(op.value, namespace, None, names, level)
        )
        self._stack.append(module)

    def import_from(self, op: Opcode) -> None:
        with self._context.uncaught():
            self._stack.append(get_attribute(self._context, self._stack[-1], op.value))

    # Attributes and calls

    def load_attr(self, op: Opcode) -> None:
        self._stack[-1] = self._context.call(getattr, self._stack[-1], op.value)
        self._stack += [NULL] * op.effect

    def load_super_attr(self, op: Opcode) -> None:
        self._stack.append(self._context.call(*self._pop(3)))
        self.load_attr(op._replace(effect=op.arg & 1))

    def store_attr(self, op: Opcode) -> None:
        value, owner = self._pop(2)
        self._context.call(setattr, owner, op.value, value)

    def kw_names(self, op: Opcode) -> None:
        self._keyword_names = op.value

    def _call(self, args: list[Value], keywords: dict[str, Value]) -> None:
        function, *first = self._pop_callable()
        # A bare `super()` takes the class and `self` from the calling method.
        if function is super and not args:
            if "__class__" not in self._variables or not self._function.code.co_argcount:
                self._context.abandon()
            names = "__class__", self._function.code.co_varnames[0]
            args = [self._in_cell(self._variables[name]) for name in names]
        self._stack.append(self._context.call(function, *first, *args, **keywords))

    def call(self, op: Opcode) -> None:
        names = expect(tuple, self._stack.pop()) if op.name == "CALL_KW" else self._keyword_names
        self._keyword_names = ()
        keywords = dict(zip(names, self._pop(len(names)), strict=True))
        self._call(self._pop(op.arg - len(names)), keywords)

    call_kw = call

    def call_function_ex(self, op: Opcode) -> None:
        context = self._context
        named = self._stack.pop() if op.effect == -3 else NULL
        args = collected(context, self._stack.pop())
        keys = [] if named is NULL else opened(context, named).items()
        if any(
            condition is not context.graph.true or type(key) is not str for condition, key in keys
        ):
            raise NotCompilable("it passes keywords that depend on play", "name the arguments")
        keywords = {str(key): dicts.get_item(context, named, key) for _, key in keys}
        function, *first = self._pop_callable()
        result = each_length(
            context, args, lambda items: context.call(function, *first, *items, **keywords)
        )
        self._stack.append(result)

    def make_function(self, op: Opcode) -> None:
        code = expect(CodeType, self._stack.pop())
        self._stack.append(Closure(code, self._function.namespace, self._function.builtins))
        for flag in (8, 4, 2, 1):
            if op.arg & flag:
                self.set_function_attribute(op._replace(arg=flag))

    def set_function_attribute(self, op: Opcode) -> None:
        value, function = self._pop(2)
        if op.arg in _FUNCTION_PARTS:
            part: Any = contents(self._context, value).items if op.arg == 8 else value
            function = replace(expect(Closure, function), **{_FUNCTION_PARTS[op.arg]: part})
        self._stack.append(function)

    # Operators

    def _operate(self, count: int, function: Value) -> None:
        """Replace the top `count` values on the stack by the result of a function of them."""
        self._stack.append(self._context.call(function, *self._pop(count)))

    def binary_op(self, op: Opcode) -> None:
        self._operate(2, BY_SYMBOL[op.text])

    def compare_op(self, op: Opcode) -> None:
        self._operate(2, BY_SYMBOL[op.value])
        if op.text.startswith("bool"):
            self.to_bool(op)

    def is_op(self, op: Opcode) -> None:
        same = identical_to(self._context, *self._pop(2))
        self._stack.append(plain(~same if op.arg else same))

    def contains_op(self, op: Opcode) -> None:
        inside = self._context.truth(self._context.call(operator.contains, *reversed(self._pop(2))))
        self._stack.append(plain(~inside if op.arg else inside))

    def to_bool(self, op: Opcode) -> None:
        self._stack[-1] = plain(self._context.truth(self._stack[-1]))

    def unary_not(self, op: Opcode) -> None:
        self._stack[-1] = plain(~self._context.truth(self._stack[-1]))

    def unary_negative(self, op: Opcode) -> None:
        self._operate(1, _UNARY[op.name])

    unary_positive = unary_invert = unary_negative

    def call_intrinsic_1(self, op: Opcode) -> None:
        """Run one of CPython's intrinsic functions, as if it were an instruction of that name."""
        name = op.text.removeprefix("INTRINSIC_")
        self.execute(op._replace(name=name, method=name.lower()))

    def stopiteration_error(self, op: Opcode) -> None:
        self._context.abandon()

    # Containers

    def binary_subscr(self, op: Opcode) -> None:
        self._operate(2, operator.getitem)

    def store_subscr(self, op: Opcode) -> None:
        value, container, key = self._pop(3)
        self._context.call(operator.setitem, container, key, value)

    def delete_subscr(self, op: Opcode) -> None:
        self._context.call(operator.delitem, *self._pop(2))

    def build_slice(self, op: Opcode) -> None:
        self._operate(op.arg, slice)

    def binary_slice(self, op: Opcode) -> None:
        self._operate(2, slice)
        (self.binary_subscr if op.name == "BINARY_SLICE" else self.store_subscr)(op)

    store_slice = binary_slice

    def build_tuple(self, op: Opcode) -> None:
        self._stack.append(make_tuple(self._context, self._pop(op.arg)))

    def build_list(self, op: Opcode) -> None:
        self._stack.append(make_list(self._context, self._pop(op.arg)))

    def build_set(self, op: Opcode) -> None:
        self._stack.append(
            sets.to_set(self._context, set, make_tuple(self._context, self._pop(op.arg)))
        )

    def build_map(self, op: Opcode) -> None:
        flat = self._pop(2 * op.arg)
        self._stack.append(
            dicts.make_dict(self._context, dict, zip(flat[::2], flat[1::2], strict=True))
        )

    def build_const_key_map(self, op: Opcode) -> None:
        *values, keys = self._pop(op.arg + 1)
        pairs = zip(expect(tuple, keys), values, strict=True)
        self._stack.append(dicts.make_dict(self._context, dict, pairs))

    def list_to_tuple(self, op: Opcode) -> None:
        self._stack[-1] = settled(contents(self._context, self._stack[-1]))

    def list_append(self, op: Opcode) -> None:
        """Add the top of the stack to a list or set that a literal or comprehension is building."""
        value = self._stack.pop()
        self._context.call(_ADDING[op.name], self._stack[-op.arg], value)

    list_extend = set_add = set_update = list_append

    def dict_update(self, op: Opcode) -> None:
        more = self._stack.pop()
        table = expect(Dict, self._stack[-op.arg])
        dicts.unpack_into(self._context, table, more, once=op.name == "DICT_MERGE")

    dict_merge = dict_update

    def map_add(self, op: Opcode) -> None:
        key, value = self._pop(2)
        dicts.store(self._context, self._stack[-op.arg], key, value)

    def unpack_sequence(self, op: Opcode) -> None:
        context = self._context
        seq = collected(context, self._stack.pop())
        context.raise_if(seq.length.ne(op.arg), ValueError)
        if len(seq.items) < op.arg:
            context.fail(ValueError)
        self._stack += [context.given(item) for item in reversed(seq.items[: op.arg])]

    def unpack_ex(self, op: Opcode) -> None:
        context, (after, before) = self._context, divmod(op.arg, 256)
        items = make_list(context, collected(context, self._stack.pop()))
        context.raise_if(items.contents.length < before + after, ValueError)
        keys = [*range(before), slice(before, -after or None), *range(-after, 0)]
        self._stack += [context.call(operator.getitem, items, key) for key in reversed(keys)]

    # Patterns

    def get_len(self, op: Opcode) -> None:
        self._stack.append(self._context.call(len, self._stack[-1]))

    def match_sequence(self, op: Opcode) -> None:
        flag = _PATTERN_FLAGS[op.name]
        matches = self._context.each(self._stack[-1], lambda x: class_of(x).__flags__ & flag > 0)
        self._stack.append(matches)

    match_mapping = match_sequence

    def match_keys(self, op: Opcode) -> None:
        self._stack.append(self._context.call(prelude.match_keys, *self._stack[-2:]))

    def match_class(self, op: Opcode) -> None:
        subject, cls, keywords = self._pop(3)
        if not is_constant(cls) or kind_of(cls) is not Kind.CLASS:
            raise NotCompilable("it matches an unusual class")
        self._stack.append(self._context.call(prelude.match_class, subject, cls, op.arg, keywords))

    # Text

    def format_value(self, op: Opcode) -> None:
        spec = self._stack.pop() if op.effect else ""
        if conversion := _CONVERSIONS[op.arg & 3]:
            self._operate(1, conversion)
        self._stack[-1] = self._context.call(format, self._stack[-1], spec)

    convert_value = format_simple = format_with_spec = format_value

    def build_string(self, op: Opcode) -> None:
        self._stack.append(text.joined_all(self._context, self._pop(op.arg)))

    # Exceptions

    def raise_varargs(self, op: Opcode) -> None:
        context = self._context
        if not op.arg:
            context.abandon()
        error, *causes = self._pop(op.arg)

        def made(value: Value) -> Value:
            if kind_of(value) is Kind.CLASS and issubclass(expect(type, value), BaseException):
                value = context.call(value)
            if not issubclass(class_of(value), BaseException):
                context.abandon()
            return Raised(type(value)) if is_constant(value) else value

        error = context.each(error, made)
        for cause in causes:
            context.each(cause, lambda each: None if each is None else made(each))
        context.each(error, context.fail)

    def reraise(self, op: Opcode) -> None:
        self._context.each(self._stack.pop(), self._context.fail)

    def push_exc_info(self, op: Opcode) -> None:
        self._stack.insert(-1, None)

    def check_exc_match(self, op: Opcode) -> None:
        def matches(error: Value, wanted: Value) -> Value:
            classes = wanted if type(wanted) is tuple else (wanted,)
            if not all(isinstance(x, type) and issubclass(x, BaseException) for x in classes):
                raise NotCompilable("it catches something other than classes of exception")
            return any(each in class_of(error).__mro__ for each in classes)

        wanted = self._stack.pop()
        self._stack.append(self._context.each_of((self._stack[-1], wanted), matches))
