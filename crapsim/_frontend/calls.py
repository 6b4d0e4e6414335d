"""Calls and attributes: what is followed into, what Python works out, and what is refused."""

import builtins
import enum
import functools
import inspect
import math
import operator
import os
import string
from collections import Counter
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from crapsim._frontend import containers, library, prelude
from crapsim._frontend.containers import make_dict, make_tuple, required
from crapsim._frontend.frame import Frame
from crapsim._frontend.numbers import is_number
from crapsim._frontend.operators import CHANGES_OUTSIDE, Operators, joined_text, type_of
from crapsim._frontend.values import (
    MISSING,
    Choice,
    Closure,
    Dict,
    Instance,
    List,
    Method,
    Model,
    Native,
    NotCompilable,
    Seq,
    Stream,
    Value,
    is_constant,
)
from crapsim._ir.node import Node
from crapsim._usercode import is_installed

_MAX_DEPTH = 40
# Modules whose functions give the same answer each time, so that Python can call them now.
_PURE_MODULES = {
    *("math", "cmath", "fractions", "decimal", "statistics", "operator", "_operator", "itertools"),
    *(
        "bisect",
        "_bisect",
        "string",
        "re",
        "enum",
        "collections",
        "copy",
        "numpy",
        "pandas",
        "scipy",
    ),
}
_PURE_BUILTINS = {
    *(
        "abs",
        "all",
        "any",
        "bin",
        "bool",
        "callable",
        "chr",
        "complex",
        "divmod",
        "float",
        "format",
    ),
    *("frozenset", "hex", "int", "isinstance", "issubclass", "len", "oct", "ord", "pow", "range"),
    *("repr", "round", "slice", "str", "sum", "tuple", "type"),
}
_CHANGING_METHODS = {
    *(
        "append",
        "appendleft",
        "extend",
        "extendleft",
        "insert",
        "remove",
        "pop",
        "popleft",
        "popitem",
    ),
    *("clear", "sort", "reverse", "rotate", "update", "setdefault", "add", "discard", "subtract"),
    *("fill", "put", "resize", "move_to_end", "send", "__next__", "__setitem__", "__delitem__"),
    *("intersection_update", "difference_update", "symmetric_difference_update", "setitem"),
}
_PLAIN_TYPES = (str, bytes, int, float, tuple, list, dict, set, frozenset, range, type(os.environ))
# NumPy's functions that do to a lone number what these do.
_SAME_AS: dict[Any, Any] = {np.sqrt: math.sqrt, np.abs: abs, np.minimum: min, np.maximum: max}


def _is_pure(function: Any) -> bool:
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if owner is not None and not isinstance(owner, ModuleType):
        if name in _CHANGING_METHODS:
            raise NotCompilable(*CHANGES_OUTSIDE)
        kind = owner if isinstance(owner, type) else type(owner)
        if issubclass(kind, _PLAIN_TYPES):
            return True
        function = kind
    module = getattr(function, "__module__", None) or type(function).__module__
    if isinstance(function, enum.EnumType):
        return True
    if function is os.getenv or (module == "builtins" and name in _PURE_BUILTINS):
        return True
    return module.partition(".")[0] in _PURE_MODULES and "random" not in module and name != "rvs"


class Interpreter(Operators):
    """Runs Python functions on symbolic values."""

    def is_users(self, function: Value) -> bool:
        """Say whether a function is followed into, as the user's and this package's own are."""
        if not isinstance(function, FunctionType):
            return False
        ours = str(function.__globals__.get("__name__")).startswith("crapsim.")
        return ours or not is_installed(function.__code__.co_filename)

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        if isinstance(function, Choice):
            return self.each(function, lambda each: self.call(each, *args, **keywords))
        if isinstance(function, Native):
            return self._handled(function.function, args, keywords)
        if isinstance(function, Closure):
            return self._run(function, args, keywords)
        if isinstance(function, Method):
            if isinstance(function.function, str):
                return self._method(function.owner, function.function, args, keywords)
            return self.call(function.function, function.owner, *args, **keywords)
        if isinstance(function, functools.partial):
            return self.call(function.func, *function.args, *args, **function.keywords | keywords)
        if isinstance(function, MethodType) and self.is_users(function.__func__):
            if function.__module__.startswith("crapsim.") and all(map(is_constant, args)):
                return self.evaluate(function, *args)  # the house keeps a cache of its own
            return self.call(function.__func__, function.__self__, *args, **keywords)
        if self.is_users(special := inspect.getattr_static(type_of(function), "__call__", None)):
            return self.call(special, function, *args, **keywords)
        if not is_constant(function) or not callable(function):
            self.fail(TypeError())
        return self._call_constant(function, args, keywords)

    def _handled(self, handler: Any, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        try:
            return handler(*args, **keywords)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
            raise NotCompilable(
                "a built-in or the player is called with unusual arguments"
            ) from None

    def _call_constant(
        self, function: Any, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        known = all(map(is_constant, (*args, *keywords.values())))
        if isinstance(function, FunctionType | BuiltinFunctionType | type | np.ufunc):
            self.met_numpy |= function in _SAME_AS
            function = function if known else _SAME_AS.get(function, function)
            if function in library.FUNCTIONS and (not known or function in library.ALWAYS_HANDLED):
                return self._handled(library.FUNCTIONS[function], (self, *args), keywords)
        if function is np.clip and not known and len(args) == 3 and all(map(is_number, args)):
            self.met_numpy = True
            return self.call(prelude.clip, *args)
        if self.is_users(function):
            cells = function.__closure__ or ()
            closure = Closure(
                function.__code__,
                function.__globals__,
                cells,
                function.__defaults__ or (),
                function.__kwdefaults__,
            )
            return self._run(closure, args, keywords)
        if hasattr(function, "cache_info") and hasattr(function, "__wrapped__"):
            return self.call(function.__wrapped__, *args, **keywords)
        if function is functools.partial:
            return Native(lambda *more, **named: self.call(*args, *more, **keywords | named))
        if function in (getattr, hasattr) and isinstance(args[1], str):
            found = self.attribute(
                args[0], args[1], required=len(args) == 2 and function is getattr
            )
            if function is hasattr:
                return ~self.identical(found, MISSING)
            return containers.or_else(self, found, args[-1])
        if function is object.__setattr__ and isinstance(args[0], Instance):
            return containers.store(self, args[0].attributes, *args[1:])
        if function is builtins.super and len(args) == 2:
            return _Super(self, *args)
        if isinstance(function, operator.itemgetter) and len(keys := function.__reduce__()[1]) == 1:
            return self.get_item(args[0], keys[0])
        if (
            isinstance(function, type)
            and (made := self._instance(function, args, keywords)) is not MISSING
        ):
            return made
        owner, name = (
            getattr(function, "__self__", None),
            getattr(function, "__name__", "an object"),
        )
        if not _is_pure(function):
            advice = (
                "take it out, and use crapsim.replay to see a session"
                if function is print
                else ("call it once, outside the function, and use its result")
            )
            raise NotCompilable(f"it calls {name}", advice)
        if not known and type(owner) in library.READS and name in library.READS[type(owner)]:
            return self._method(owner, name, args, keywords)
        if (
            not known
            and type(owner) is str
            and name == "format"
            and (text := self._format(owner, args, keywords))
        ):
            return text
        return self._left_to_python(function, args, keywords)

    def _left_to_python(
        self, function: Any, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        if any(
            hasattr(arg, "__next__") or self.is_users(arg) for arg in (*args, *keywords.values())
        ):
            raise NotCompilable(
                "it hands a function or an iterator to a library", "write the loop out"
            )
        owner = getattr(function, "__self__", None)
        fresh = isinstance(owner, str) or getattr(function, "__name__", "") in (
            "copy",
            "tolist",
            "deepcopy",
        )

        def run(*values: Any) -> Value:
            result = function(
                *values[: len(args)], **dict(zip(keywords, values[len(args) :], strict=True))
            )
            if hasattr(result, "__next__"):
                listed = tuple(islice(result, containers.MAX_ITEMS + 1))
                return Stream(containers.opened(self, listed).items)
            return self.adopted(result) if fresh else result

        try:
            return self.evaluate(run, *args, *keywords.values())
        except NotCompilable as problem:
            problem.what = (
                f"in a call of {getattr(function, '__name__', 'a function')}, {problem.what}"
            )
            raise

    def _format(self, template: str, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        """Fill in a template whose fields are plain, or return None."""
        pieces, unnamed = [], iter(args)
        for literal, field, spec, conversion in string.Formatter().parse(template):
            pieces.append(literal)
            if field is not None:
                value = keywords.get(field, MISSING) if field else next(unnamed, MISSING)
                if value is MISSING or conversion:
                    return None
                pieces.append(self.formatted(value, None, spec))
        return self.each_of(pieces, lambda *parts: joined_text(list(parts)))

    def _instance(self, kind: type, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        if issubclass(kind, BaseException):
            return kind.__new__(kind)
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            given = kind._field_defaults | dict(zip(kind._fields, args, strict=False)) | keywords  # type: ignore[attr-defined]
            if given.keys() != set(kind._fields) or len(args) > len(given):
                self.fail(TypeError())
            return make_tuple(self, [given[name] for name in kind._fields], kind)
        initialise = kind.__init__
        if kind.__new__ is object.__new__ and type(kind) is type and self.is_users(initialise):
            made = Instance(kind, Dict(self.guard, dict))
            self.call(initialise, made, *args, **keywords)
            return made
        return MISSING

    def _method(
        self, owner: Value, name: str, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        kind = tuple if isinstance(owner, Seq) else type_of(owner)
        if isinstance(owner, Seq) and name == "_replace":
            record: Any = owner.kind
            values = dict(zip(record._fields, owner.items, strict=True))
            return self.call(record, **values | keywords)
        if handler := library.READS.get(kind, {}).get(name) or library.WRITES.get(kind, {}).get(
            name
        ):
            return self._handled(handler, (self, owner, *args), keywords)
        if isinstance(owner, List | Dict):
            raise NotCompilable(f"it calls {kind.__name__}.{name}")
        return containers.each_constant(
            self, owner, lambda each: self.call(getattr(each, name), *args, **keywords)
        )

    def attribute(self, owner: Value, name: str, required: bool = True) -> Value:
        found = self.each(owner, lambda each: self._attribute(each, name))
        return containers.required(self, found, AttributeError()) if required else found

    def _attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Model):
            return owner.attribute(name)
        kind = type_of(owner)
        member = inspect.getattr_static(kind, name, MISSING)
        if isinstance(member, property) and self.is_users(member.fget):
            return self.call(member.fget, owner)
        if is_constant(owner):
            if self.is_users(getattr(kind, "__getattribute__", None)):
                raise NotCompilable(f"{kind.__name__} defines __getattribute__")
            if (
                self.is_users(getattr(kind, "__getattr__", None))
                and inspect.getattr_static(owner, name, MISSING) is MISSING
            ):
                return self.call(kind.__getattr__, owner, name)  # type: ignore[attr-defined]
            return self.evaluate(lambda: getattr(owner, name, MISSING))
        if isinstance(owner, Seq) and name in getattr(kind, "_fields", ()):
            return self.given(owner.items[kind._fields.index(name)])  # type: ignore[attr-defined]
        if kind is prelude.Counted and member is MISSING and hasattr(Counter, name):
            raise NotCompilable(f"it calls Counter.{name}", "use list.count, or a plain dict")
        if isinstance(owner, Instance):
            own = containers.look_up(self, owner.attributes, name)
            shared = (
                Method(owner, member)
                if isinstance(member, FunctionType)
                else getattr(kind, name, MISSING)
            )
            return containers.or_else(
                self, own, MISSING if inspect.isdatadescriptor(member) else shared
            )
        if self.is_users(member):
            return Method(owner, member)
        if member is not MISSING and not callable(member):
            return self.evaluate(lambda each: getattr(each, name), owner)
        if member is MISSING and not isinstance(owner, Node | Seq | List | Dict):
            raise NotCompilable(f"it reads the attribute {name}")
        return MISSING if member is MISSING else Method(owner, name)

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        def one(each: Value) -> None:
            if isinstance(each, Model):
                return each.set_attribute(name, value)
            simple = isinstance(each, Instance) and _sets_plainly(each.kind)
            if not simple or isinstance(inspect.getattr_static(each.kind, name, None), property):
                raise NotCompilable(*CHANGES_OUTSIDE)
            return containers.store(self, each.attributes, name, value)

        self.each(owner, one)

    def _run(self, function: Closure, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        if self.depth == _MAX_DEPTH:
            raise NotCompilable(
                "it calls itself too deeply", "use a loop, or a tuple of the values"
            )
        variables = self._bound(function, args, dict(keywords))
        self.depth += 1
        try:
            return Frame(self, function, variables).run()
        finally:
            self.depth -= 1

    def _bound(
        self, function: Closure, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> dict[str, Value]:
        """Match a call's arguments to the parameters."""
        code = function.code
        names, count = code.co_varnames, code.co_argcount
        variables = dict(zip(names[:count], args, strict=False))
        defaults = containers.contents(self, function.defaults).items
        optional = dict(zip(names[:count][::-1], defaults[::-1], strict=False))
        named = count + code.co_kwonlyargcount
        for i, name in enumerate(names[len(variables) : named], len(variables)):
            if name in keywords and i >= code.co_posonlyargcount:
                variables[name] = keywords.pop(name)
            elif i < count:
                variables[name] = required(self, optional.get(name, MISSING), TypeError())
            else:
                default = containers.look_up(self, function.keyword_defaults or {}, name)
                variables[name] = required(self, default, TypeError())
        rest = iter(names[named:])
        if code.co_flags & inspect.CO_VARARGS:
            variables[next(rest)] = make_tuple(self, args[count:])
        elif len(args) > count:
            self.fail(TypeError())
        if code.co_flags & inspect.CO_VARKEYWORDS:
            variables[next(rest)] = make_dict(self, dict, keywords.items())
        elif keywords:
            self.fail(TypeError())
        return variables | dict(zip(code.co_freevars, function.cells, strict=True))


class _Super(Model):
    def __init__(self, interpreter: Interpreter, kind: type, owner: Value) -> None:
        order = type_of(owner).__mro__
        self._bases, self._owner = order[order.index(kind) + 1 :], owner
        self._interpreter = interpreter

    def attribute(self, name: str) -> Value:
        member = next((vars(base)[name] for base in self._bases if name in vars(base)), None)
        if member is object.__init__:
            return Native(lambda: None)
        if not self._interpreter.is_users(member):
            raise NotCompilable(f"it uses super().{name}")
        return Method(self._owner, member)


def _sets_plainly(kind: Any) -> bool:
    return kind.__setattr__ is object.__setattr__
