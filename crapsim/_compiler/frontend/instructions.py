"""The instructions that do not jump. Each method is named after its instruction."""

import dataclasses
import operator
import sys
from collections.abc import Callable
from types import CellType
from typing import Any, Self, cast

from crapsim._compiler.frontend import dicts, prelude, sets, text
from crapsim._compiler.frontend.bytecode import Opcode
from crapsim._compiler.frontend.constants import each_length, in_python
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.iteration import collected, opened
from crapsim._compiler.frontend.kinds import Kind, class_of, kind_of
from crapsim._compiler.frontend.merge import plain
from crapsim._compiler.frontend.objects import get_attribute, identical_to
from crapsim._compiler.frontend.operators import BY_SYMBOL
from crapsim._compiler.frontend.paths import Path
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
)

NULL = object()  # the empty slot beside a function that is about to be called
_CONVERSIONS: tuple[Callable[[object], str] | None, ...] = (None, str, repr, ascii)
_FUNCTION_PARTS = {1: "defaults", 2: "keyword_defaults", 8: "cells"}  # the others are annotations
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
_PATTERN_FLAGS = {"MATCH_SEQUENCE": 1 << 5, "MATCH_MAPPING": 1 << 6}  # of a class, in CPython
_STATEMENTS = {
    "BEFORE_WITH": "with",
    "LOAD_SPECIAL": "with",
    "SEND": "yield from",
    "GET_YIELD_FROM_ITER": "yield from",
    "LOAD_BUILD_CLASS": "class",
}


class Instructions:
    def __init__(self, context: Context, function: Closure) -> None:
        self._c, self._function = context, function
        self._keyword_names: tuple[str, ...] = ()
        self._stack: list[Value] = []
        self._variables: dict[str, Value] = {}

    def run(self, path: Path, op: Opcode) -> None:
        method = getattr(self, op.method, None)
        if method is None:
            if op.name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                raise ChangesOutside
            what = (
                f"`{_STATEMENTS[op.name]}`"
                if op.name in _STATEMENTS
                else f"the instruction {op.name}"
            )
            raise NotCompilable(
                f"it uses {what}", "write that line with plain ifs, loops and calls"
            )
        self.on(path)
        method(op)

    def on(self, path: Path) -> Self:
        self._stack, self._variables = path.stack, path.variables
        return self

    def _pop(self, count: int) -> list[Value]:
        split = len(self._stack) - count
        popped, self._stack[split:] = self._stack[split:], []
        return popped

    def _apply(self, count: int, function: Callable[..., Value]) -> None:
        self._stack.append(function(*self._pop(count)))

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
        if value is MISSING or not is_constant(value):
            value = self._c.required(self._c.given(value), error)
        self._stack.append(value)

    def load_fast(self, op: Opcode) -> None:
        self._load(self._variables.get(op.value, MISSING))

    def load_fast_and_clear(self, op: Opcode) -> None:
        self._stack.append(self._variables.pop(op.value, MISSING))

    def store_fast(self, op: Opcode) -> None:
        self._variables[op.value] = self._stack.pop()

    def delete_fast(self, op: Opcode) -> None:
        self._c.required(self._variables.pop(op.value, MISSING), UnboundLocalError)

    def load_fast_load_fast(self, op: Opcode) -> None:
        words = op.name.split("_")
        for verb, name in zip(words[::2], op.value, strict=True):
            (self.load_fast if verb == "LOAD" else self.store_fast)(op._replace(value=name))

    store_fast_load_fast = store_fast_store_fast = load_fast_load_fast

    def load_global(self, op: Opcode) -> None:
        otherwise = self._function.builtins.get(op.value, MISSING)
        self._load(self._function.namespace.get(op.value, otherwise), NameError)
        if op.effect == 2:  # from 3.13 the empty slot lies above, and may stand for keywords
            self._stack.insert(len(self._stack) - (sys.version_info < (3, 13)), NULL)

    def make_cell(self, op: Opcode) -> None:
        self._variables[op.value] = Cell(self._c.guard, self._variables.get(op.value, MISSING))

    def _in_cell(self, cell: Value) -> Value:
        if not isinstance(cell, CellType):
            return cell.value if isinstance(cell, Cell) else cell
        try:
            return cell.cell_contents
        except ValueError:
            return MISSING

    def load_deref(self, op: Opcode) -> None:
        error = NameError if op.value in self._function.code.co_freevars else UnboundLocalError
        self._load(self._c.each(self._variables[op.value], self._in_cell), error)

    def store_deref(self, op: Opcode) -> None:
        cell = self._variables[op.value]
        if not isinstance(cell, Cell):
            raise ChangesOutside
        cell.value = self._c.written(cell, self._stack.pop(), cell.value)

    def import_name(self, op: Opcode) -> None:
        level, names = cast("tuple[int, tuple[str, ...] | None]", self._pop(2))
        namespace = self._function.namespace
        self._stack.append(
            in_python(self._c, lambda: __import__(op.value, namespace, None, names, level))
        )

    def import_from(self, op: Opcode) -> None:
        with self._c.uncaught():
            self._stack.append(get_attribute(self._c, self._stack[-1], op.value))

    # Attributes and calls

    def load_attr(self, op: Opcode) -> None:
        self._apply(1, lambda owner: self._c.call(getattr, owner, op.value))
        self._stack += [NULL] * op.effect

    def load_super_attr(self, op: Opcode) -> None:
        self._apply(3, self._c.call)
        self.load_attr(op._replace(effect=op.arg & 1))

    def store_attr(self, op: Opcode) -> None:
        value, owner = self._pop(2)
        self._c.call(setattr, owner, op.value, value)

    def kw_names(self, op: Opcode) -> None:
        self._keyword_names = op.value

    def _call(self, args: list[Value], keywords: dict[str, Value]) -> None:
        function, *first = (value for value in self._pop(2) if value is not NULL)
        if function is super and not args:
            if "__class__" not in self._variables or not self._function.code.co_argcount:
                self._c.abandon()
            own = self._function.code.co_varnames[0]
            args = [self._in_cell(self._variables[name]) for name in ("__class__", own)]
        self._stack.append(self._c.call(function, *first, *args, **keywords))

    def call(self, op: Opcode) -> None:
        names = expect(tuple, self._stack.pop()) if op.name == "CALL_KW" else self._keyword_names
        self._keyword_names = ()
        keywords = dict(zip(names, self._pop(len(names)), strict=True))
        self._call(self._pop(op.arg - len(names)), keywords)

    call_kw = call

    def call_function_ex(self, op: Opcode) -> None:
        c = self._c
        named = self._stack.pop() if op.effect == -3 else NULL
        args = collected(c, self._stack.pop())
        keys = [] if named is NULL else opened(c, named).items()
        if any(condition is not c.graph.true or type(key) is not str for condition, key in keys):
            raise NotCompilable("it passes keywords that depend on play", "name the arguments")
        keywords = {str(key): dicts.get_item(c, named, key) for _, key in keys}
        function, *first = (value for value in self._pop(2) if value is not NULL)
        self._stack.append(
            each_length(c, args, lambda items: c.call(function, *first, *items, **keywords))
        )

    def make_function(self, op: Opcode) -> None:
        self._apply(
            1, lambda code: Closure(code, self._function.namespace, self._function.builtins)
        )
        for flag in (8, 4, 2, 1):
            if op.arg & flag:
                self.set_function_attribute(op._replace(arg=flag))

    def set_function_attribute(self, op: Opcode) -> None:
        value, function = self._pop(2)
        if op.arg == 8:
            value = contents(self._c, value).items
        change: dict[str, Any] = (
            {_FUNCTION_PARTS[op.arg]: value} if op.arg in _FUNCTION_PARTS else {}
        )
        self._stack.append(dataclasses.replace(expect(Closure, function), **change))

    # Operators

    def _operate(self, count: int, function: Value) -> None:
        self._stack.append(self._c.call(function, *self._pop(count)))

    def binary_op(self, op: Opcode) -> None:
        self._operate(2, BY_SYMBOL[op.text])

    def compare_op(self, op: Opcode) -> None:
        self._operate(2, BY_SYMBOL[op.value])
        if op.text.startswith("bool"):
            self.to_bool(op)

    def is_op(self, op: Opcode) -> None:
        same = identical_to(self._c, *self._pop(2))
        self._stack.append(plain(~same if op.arg else same))

    def contains_op(self, op: Opcode) -> None:
        inside = self._c.truth(self._c.call(operator.contains, *reversed(self._pop(2))))
        self._stack.append(plain(~inside if op.arg else inside))

    def to_bool(self, op: Opcode) -> None:
        self._apply(1, lambda x: plain(self._c.truth(x)))

    def unary_not(self, op: Opcode) -> None:
        self._apply(1, lambda x: plain(~self._c.truth(x)))

    def unary_negative(self, op: Opcode) -> None:
        self._operate(1, _UNARY[op.name])

    unary_positive = unary_invert = unary_negative

    def call_intrinsic_1(self, op: Opcode) -> None:
        name = op.text.removeprefix("INTRINSIC_")
        path = Path(0, self._c.guard, self._stack, self._variables)
        self.run(path, op._replace(name=name, method=name.lower()))

    def stopiteration_error(self, op: Opcode) -> None:
        self._c.abandon()

    # Containers

    def binary_subscr(self, op: Opcode) -> None:
        self._operate(2, operator.getitem)

    def store_subscr(self, op: Opcode) -> None:
        value, container, key = self._pop(3)
        self._c.call(operator.setitem, container, key, value)

    def delete_subscr(self, op: Opcode) -> None:
        self._c.call(operator.delitem, *self._pop(2))

    def build_slice(self, op: Opcode) -> None:
        self._operate(op.arg, slice)

    def binary_slice(self, op: Opcode) -> None:
        self._operate(2, slice)
        (self.binary_subscr if op.name == "BINARY_SLICE" else self.store_subscr)(op)

    store_slice = binary_slice

    def build_tuple(self, op: Opcode) -> None:
        self._stack.append(make_tuple(self._c, self._pop(op.arg)))

    def build_list(self, op: Opcode) -> None:
        self._stack.append(make_list(self._c, self._pop(op.arg)))

    def build_set(self, op: Opcode) -> None:
        self._stack.append(sets.to_set(self._c, set, make_tuple(self._c, self._pop(op.arg))))

    def build_map(self, op: Opcode) -> None:
        flat = self._pop(2 * op.arg)
        self._stack.append(dicts.make_dict(self._c, dict, zip(flat[::2], flat[1::2], strict=True)))

    def build_const_key_map(self, op: Opcode) -> None:
        *values, keys = self._pop(op.arg + 1)
        self._stack.append(
            dicts.make_dict(self._c, dict, zip(expect(tuple, keys), values, strict=True))
        )

    def list_to_tuple(self, op: Opcode) -> None:
        self._apply(1, lambda items: settled(items.contents))

    def list_append(self, op: Opcode) -> None:
        """Also the other instructions that add to a container that is being built."""
        value = self._stack.pop()
        self._c.call(_ADDING[op.name], self._stack[-op.arg], value)

    list_extend = set_add = set_update = list_append

    def dict_update(self, op: Opcode) -> None:
        more = self._stack.pop()
        dicts.unpack_into(
            self._c, expect(Dict, self._stack[-op.arg]), more, once=op.name == "DICT_MERGE"
        )

    dict_merge = dict_update

    def map_add(self, op: Opcode) -> None:
        key, value = self._pop(2)
        dicts.store(self._c, self._stack[-op.arg], key, value)

    def unpack_sequence(self, op: Opcode) -> None:
        c = self._c
        seq = collected(c, self._stack.pop())
        c.raise_if(seq.length.ne(op.arg), ValueError)
        if len(seq.items) < op.arg:
            c.fail(ValueError)
        self._stack += [c.given(item) for item in reversed(seq.items[: op.arg])]

    def unpack_ex(self, op: Opcode) -> None:
        c, (after, before) = self._c, divmod(op.arg, 256)
        items = make_list(c, collected(c, self._stack.pop()))
        c.raise_if(items.contents.length < before + after, ValueError)
        keys = [*range(before), slice(before, -after or None), *range(-after, 0)]
        self._stack += [c.call(operator.getitem, items, key) for key in reversed(keys)]

    # Patterns

    def get_len(self, op: Opcode) -> None:
        self._stack.append(self._c.call(len, self._stack[-1]))

    def match_sequence(self, op: Opcode) -> None:
        flag = _PATTERN_FLAGS[op.name]
        self._stack.append(
            self._c.each(self._stack[-1], lambda x: class_of(x).__flags__ & flag > 0)
        )

    match_mapping = match_sequence

    def match_keys(self, op: Opcode) -> None:
        self._stack.append(self._c.call(prelude.match_keys, *self._stack[-2:]))

    def match_class(self, op: Opcode) -> None:
        subject, cls, keywords = self._pop(3)
        if not is_constant(cls) or kind_of(cls) is not Kind.CLASS:
            raise NotCompilable("it matches an unusual class")
        self._stack.append(self._c.call(prelude.match_class, subject, cls, op.arg, keywords))

    # Text

    def format_value(self, op: Opcode) -> None:
        spec = self._stack.pop() if op.effect else ""
        if conversion := _CONVERSIONS[op.arg & 3]:
            self._operate(1, conversion)
        self._apply(1, lambda value: self._c.call(format, value, spec))

    convert_value = format_simple = format_with_spec = format_value

    def build_string(self, op: Opcode) -> None:
        self._stack.append(text.joined_all(self._c, self._pop(op.arg)))

    # Exceptions

    def raise_varargs(self, op: Opcode) -> None:
        c = self._c
        if not op.arg:
            c.abandon()
        error, *causes = self._pop(op.arg)

        def made(value: Value) -> Value:
            is_class = kind_of(value) is Kind.CLASS and issubclass(
                expect(type, value), BaseException
            )
            value = c.call(value) if is_class else value
            if not issubclass(class_of(value), BaseException):
                c.abandon()
            return Raised(type(value)) if is_constant(value) else value

        error = c.each(error, made)
        for cause in causes:
            c.each(cause, lambda each: None if each is None else made(each))
        c.each(error, c.fail)

    def reraise(self, op: Opcode) -> None:
        self._c.each(self._stack.pop(), self._c.fail)

    def push_exc_info(self, op: Opcode) -> None:
        self._stack.insert(-1, None)

    def check_exc_match(self, op: Opcode) -> None:
        def matches(error: Value, wanted: Value) -> Value:
            classes = wanted if type(wanted) is tuple else (wanted,)
            if not all(isinstance(x, type) and issubclass(x, BaseException) for x in classes):
                raise NotCompilable("it catches something other than classes of exception")
            return any(each in class_of(error).__mro__ for each in classes)

        wanted = self._stack.pop()
        self._stack.append(self._c.each_of((self._stack[-1], wanted), matches))
