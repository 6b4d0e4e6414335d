"""The instructions that do not jump. Each method is named after its instruction."""

import builtins
import dataclasses
import sys
from collections.abc import Callable
from types import CellType
from typing import TYPE_CHECKING, Any

from crapsim._frontend import containers
from crapsim._frontend.bytecode import Op
from crapsim._frontend.containers import make_dict, make_list, make_tuple, required
from crapsim._frontend.merge import plain
from crapsim._frontend.operators import CHANGES_OUTSIDE, joined_text, type_of
from crapsim._frontend.paths import Path
from crapsim._frontend.values import MISSING, Cell, Closure, NotCompilable, Value

if TYPE_CHECKING:
    from crapsim._frontend.calls import Interpreter

_NULL = object()  # the empty slot beside a function that is about to be called
_CONVERSIONS: tuple[Callable[[Any], str] | None, ...] = (None, str, repr, ascii)
_FUNCTION_PARTS = {1: "defaults", 2: "keyword_defaults", 8: "cells"}  # the others are annotations
_STATEMENTS = {
    "BEFORE_WITH": "with",
    "LOAD_SPECIAL": "with",
    "SEND": "yield from",
    "GET_YIELD_FROM_ITER": "yield from",
    "LOAD_BUILD_CLASS": "class",
}


class Instructions:
    def __init__(self, context: "Interpreter", function: Closure) -> None:
        self._c, self._function = context, function
        self._keyword_names: tuple[str, ...] = ()
        self._stack: list[Value] = []
        self._variables: dict[str, Value] = {}

    def run(self, path: Path, op: Op) -> None:
        method = getattr(self, op.name.lower(), None)
        if method is None:
            if op.name in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                raise NotCompilable(*CHANGES_OUTSIDE)
            what = (
                f"`{_STATEMENTS[op.name]}`"
                if op.name in _STATEMENTS
                else f"the instruction {op.name}"
            )
            raise NotCompilable(
                f"it uses {what}", "write that line with plain ifs, loops and calls"
            )
        self._stack, self._variables = path.stack, path.variables
        method(op)

    def _pop(self, count: int) -> list[Value]:
        split = len(self._stack) - count
        popped, self._stack[split:] = self._stack[split:], []
        return popped

    def _apply(self, count: int, function: Callable[..., Value]) -> None:
        self._stack.append(function(*self._pop(count)))

    # The stack

    def nop(self, op: Op) -> None:
        pass

    def pop(self, op: Op) -> None:
        self._pop(-op.effect)

    def push_null(self, op: Op) -> None:
        self._stack.append(_NULL)

    return_generator = push_null

    def copy(self, op: Op) -> None:
        self._stack.append(self._stack[-op.arg])

    def swap(self, op: Op) -> None:
        self._stack[-1], self._stack[-op.arg] = self._stack[-op.arg], self._stack[-1]

    # Names

    def load_const(self, op: Op) -> None:
        self._stack.append(op.value)

    def load_assertion_error(self, op: Op) -> None:
        self._stack.append(AssertionError)

    def load_common_constant(self, op: Op) -> None:
        self._stack.append(sys.modules["dis"]._common_constants[op.arg])

    def _load(self, value: Value) -> None:
        self._stack.append(required(self._c, self._c.given(value), NameError()))

    def load_fast(self, op: Op) -> None:
        self._load(self._variables.get(op.value, MISSING))

    def load_fast_and_clear(self, op: Op) -> None:
        self._stack.append(self._variables.pop(op.value, MISSING))

    def store_fast(self, op: Op) -> None:
        self._variables[op.value] = self._stack.pop()

    def delete_fast(self, op: Op) -> None:
        self._variables[op.value] = MISSING

    def load_fast_load_fast(self, op: Op) -> None:
        words = op.name.split("_")
        for verb, name in zip(words[::2], op.value, strict=True):
            (self.load_fast if verb == "LOAD" else self.store_fast)(op._replace(value=name))

    store_fast_load_fast = store_fast_store_fast = load_fast_load_fast

    def load_global(self, op: Op) -> None:
        self._stack += [_NULL] * (op.effect - 1)
        self._load(self._function.namespace.get(op.value, getattr(builtins, op.value, MISSING)))

    def make_cell(self, op: Op) -> None:
        self._variables[op.value] = Cell(self._c.guard, self._variables.get(op.value, MISSING))

    def _in_cell(self, cell: Value) -> Value:
        if not isinstance(cell, CellType):
            return cell.value if isinstance(cell, Cell) else cell
        try:
            return cell.cell_contents
        except ValueError:
            return MISSING

    def load_deref(self, op: Op) -> None:
        self._load(self._c.each(self._variables[op.value], self._in_cell))

    def store_deref(self, op: Op) -> None:
        cell = self._variables[op.value]
        if not isinstance(cell, Cell):
            raise NotCompilable(*CHANGES_OUTSIDE)
        cell.value = self._c.written(cell, self._stack.pop(), cell.value)

    def import_name(self, op: Op) -> None:
        level, names = self._pop(2)
        namespace = self._function.namespace
        self._stack.append(
            self._c.evaluate(lambda: __import__(op.value, namespace, None, names, level))
        )

    def import_from(self, op: Op) -> None:
        self._stack.append(self._c.attribute(self._stack[-1], op.value))

    # Attributes and calls

    def load_attr(self, op: Op) -> None:
        self._apply(1, lambda owner: self._c.attribute(owner, op.value))
        self._stack += [_NULL] * op.effect

    def load_super_attr(self, op: Op) -> None:
        self._apply(3, self._c.call)
        self.load_attr(op._replace(effect=op.arg & 1))

    def store_attr(self, op: Op) -> None:
        value, owner = self._pop(2)
        self._c.set_attribute(owner, op.value, value)

    def kw_names(self, op: Op) -> None:
        self._keyword_names = op.value

    def _call(self, args: list[Value], keywords: dict[str, Value]) -> None:
        function, *first = (value for value in self._pop(2) if value is not _NULL)
        if function is super and not args:
            own = self._function.code.co_varnames[0]
            args = [self._in_cell(self._variables[name]) for name in ("__class__", own)]
        self._stack.append(self._c.call(function, *first, *args, **keywords))

    def call(self, op: Op) -> None:
        names = self._stack.pop() if op.name == "CALL_KW" else self._keyword_names
        self._keyword_names = ()
        keywords = dict(zip(names, self._pop(len(names)), strict=True))
        self._call(self._pop(op.arg - len(names)), keywords)

    call_kw = call

    def call_function_ex(self, op: Op) -> None:
        c = self._c
        named = self._stack.pop() if op.effect == -3 else _NULL
        args = containers.collected(c, self._stack.pop())
        keys = [] if named is _NULL else containers.opened(c, named).items()
        if any(case.condition is not c.graph.true for case in keys):
            raise NotCompilable("it passes keywords that depend on play", "name the arguments")
        keywords = {key: c.get_item(named, key) for _, key in keys}
        function, *first = (value for value in self._pop(2) if value is not _NULL)
        self._stack.append(
            containers.each_length(
                c, args, lambda items: c.call(function, *first, *items, **keywords)
            )
        )

    def make_function(self, op: Op) -> None:
        self._apply(1, lambda code: Closure(code, self._function.namespace))
        for flag in (8, 4, 2, 1):
            if op.arg & flag:
                self.set_function_attribute(op._replace(arg=flag))

    def set_function_attribute(self, op: Op) -> None:
        value, function = self._pop(2)
        if op.arg == 8:
            value = containers.contents(self._c, value).items
        change = {_FUNCTION_PARTS[op.arg]: value} if op.arg in _FUNCTION_PARTS else {}
        self._stack.append(dataclasses.replace(function, **change))

    # Operators

    def binary_op(self, op: Op) -> None:
        if op.text == "[]":
            return self.binary_subscr(op)
        return self._apply(2, lambda a, b: self._c.binary(op.text, a, b))

    def compare_op(self, op: Op) -> None:
        self._apply(2, lambda a, b: self._c.compare(op.value, a, b))

    def is_op(self, op: Op) -> None:
        same = self._c.identical(*self._pop(2))
        self._stack.append(plain(~same if op.arg else same))

    def contains_op(self, op: Op) -> None:
        inside = self._c.contains(*reversed(self._pop(2)))
        self._stack.append(plain(~inside if op.arg else inside))

    def to_bool(self, op: Op) -> None:
        self._apply(1, lambda x: plain(self._c.truth(x)))

    def unary_not(self, op: Op) -> None:
        self._apply(1, lambda x: plain(~self._c.truth(x)))

    def unary_negative(self, op: Op) -> None:
        symbol = "-" if "NEGATIVE" in op.name else "~" if "INVERT" in op.name else "+"
        self._apply(1, lambda x: self._c.unary(symbol, x))

    unary_positive = unary_invert = unary_negative

    def call_intrinsic_1(self, op: Op) -> None:
        path = Path(0, self._c.guard, self._stack, self._variables)
        self.run(path, op._replace(name=op.text.removeprefix("INTRINSIC_")))

    def stopiteration_error(self, op: Op) -> None:
        self._c.abandon()

    # Containers

    def binary_subscr(self, op: Op) -> None:
        self._apply(2, self._c.get_item)

    def store_subscr(self, op: Op) -> None:
        value, container, key = self._pop(3)
        self._c.set_item(container, key, value)

    def delete_subscr(self, op: Op) -> None:
        container, key = self._pop(2)
        self._c.set_item(container, key, MISSING)

    def build_slice(self, op: Op) -> None:
        self._apply(op.arg, self._c.sliced)

    def binary_slice(self, op: Op) -> None:
        self._apply(2, self._c.sliced)
        (self.binary_subscr if op.name == "BINARY_SLICE" else self.store_subscr)(op)

    store_slice = binary_slice

    def build_tuple(self, op: Op) -> None:
        self._stack.append(make_tuple(self._c, self._pop(op.arg)))

    def build_list(self, op: Op) -> None:
        self._stack.append(make_list(self._c, self._pop(op.arg)))

    def build_set(self, op: Op) -> None:
        self._stack.append(make_dict(self._c, set, [(item, True) for item in self._pop(op.arg)]))

    def build_map(self, op: Op) -> None:
        flat = self._pop(2 * op.arg)
        self._stack.append(make_dict(self._c, dict, zip(flat[::2], flat[1::2], strict=True)))

    def build_const_key_map(self, op: Op) -> None:
        *values, keys = self._pop(op.arg + 1)
        self._stack.append(make_dict(self._c, dict, zip(keys, values, strict=True)))

    def list_to_tuple(self, op: Op) -> None:
        self._apply(1, lambda items: containers.settled(items.contents))

    def list_append(self, op: Op) -> None:
        """Also the other instructions that add to a container that is being built."""
        value = self._stack.pop()
        method = op.name.split("_")[1].lower().replace("merge", "update")
        target, writes, before = self._stack[-op.arg], self._c.writes, len(self._c.writes)
        self._c.call(self._c.attribute(target, method), value)
        # Nothing can see the container yet, so to a generator that fills it this is no change.
        writes[before:] = [each for each in writes[before:] if each is not target]

    list_extend = set_add = set_update = dict_update = dict_merge = list_append

    def map_add(self, op: Op) -> None:
        key, value = self._pop(2)
        self._c.set_item(self._stack[-op.arg], key, value)

    def unpack_sequence(self, op: Op) -> None:
        c = self._c
        seq = containers.collected(c, self._stack.pop())
        c.raise_if(seq.length.ne(op.arg), ValueError())
        self._stack += [c.given(item) for item in reversed(seq.items[: op.arg])]

    def unpack_ex(self, op: Op) -> None:
        c, (after, before) = self._c, divmod(op.arg, 256)
        items = make_list(c, containers.collected(c, self._stack.pop()))
        c.raise_if(items.contents.length < before + after, ValueError())
        keys = [*range(before), slice(before, -after or None), *range(-after, 0)]
        self._stack += [c.get_item(items, key) for key in reversed(keys)]

    def get_len(self, op: Op) -> None:
        self._stack.append(self._c.call(len, self._stack[-1]))

    def match_sequence(self, op: Op) -> None:
        self._stack.append(
            self._c.each(self._stack[-1], lambda x: issubclass(type_of(x), tuple | list))
        )

    # Text

    def format_value(self, op: Op) -> None:
        spec = self._stack.pop() if op.effect else ""
        conversion = _CONVERSIONS[op.arg & 3]
        self._apply(1, lambda value: self._c.formatted(value, conversion, spec))

    convert_value = format_simple = format_with_spec = format_value

    def build_string(self, op: Op) -> None:
        self._stack.append(
            self._c.each_of(self._pop(op.arg), lambda *parts: joined_text(list(parts)))
        )

    # Exceptions

    def raise_varargs(self, op: Op) -> None:
        if op.arg != 1:
            self._c.abandon()

        def fail(error: Value) -> None:
            is_class = isinstance(error, type)
            self._c.fail(error.__new__(error) if is_class else error)

        self._c.each(self._stack.pop(), fail)

    def reraise(self, op: Op) -> None:
        self._c.each(self._stack.pop(), self._c.fail)

    def push_exc_info(self, op: Op) -> None:
        self._stack.insert(-1, None)

    def check_exc_match(self, op: Op) -> None:
        kinds = self._stack.pop()
        self._stack.append(self._c.each(self._stack[-1], lambda error: isinstance(error, kinds)))
