"""Compiles calls, by deciding how to treat each kind of callable.

A Python function of the user's is *followed*, which means that its bytecode is interpreted. A
built-in or library function must have a *row* in `modelled.py` that fits its arguments. Any other
call is refused.

For example, ``abs(net)`` finds the row for signs of numbers, and becomes ``max(net, -net)``.
``print(roll)`` has no row, and raises `NotCompilable` with the user's line and some advice.
"""

import inspect
import operator
import types
from collections.abc import Callable, Hashable
from functools import cache
from typing import cast

from crapsim._compiler.frontend import dicts, prelude
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import fold, is_known
from crapsim._compiler.frontend.frame import Frame
from crapsim._compiler.frontend.kinds import Kind, class_of, described, is_followed, kind_of, member
from crapsim._compiler.frontend.modelled import BY_FUNCTION, Row, key_of
from crapsim._compiler.frontend.seq import contents, make_tuple
from crapsim._compiler.frontend.values import (
    MISSING,
    Choice,
    Closure,
    Native,
    NotCompilable,
    Partial,
    Unmodelled,
    Value,
    expect,
)

_MAX_DEPTH = 40
_METHODS = (types.MethodDescriptorType, types.WrapperDescriptorType)
_STARS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_ITERABLE_COROUTINE

Keywords = dict[str, Value]

# The functions that give the same answer for dollars as for cents.
_TESTS = (bool, *(getattr(operator, x) for x in ("not_", "eq", "ne", "lt", "le", "gt", "ge")))

# By function, how many of its first arguments are split into their alternatives, so that each has
# one kind by which to pick a row.
_WIDTHS = {
    key: max(type(key) in _METHODS, *(len(row.takes) for row in rows))
    for key, rows in BY_FUNCTION.items()
}


def _fits(function: Callable[..., Value], count: int, names: tuple[str, ...]) -> bool:
    """Say whether a function accepts `count` positional arguments and keywords with these names."""
    try:
        inspect.signature(function).bind(*range(count), **dict.fromkeys(names))
    except TypeError:
        return False
    return True


def _is_in_prelude(row: Row) -> bool:
    """Say whether a built-in is compiled by interpreting its Python rewrite in `prelude.py`."""
    return getattr(row.model, "__globals__", None) is vars(prelude)


@cache
def _candidates(
    key: Hashable, kinds: tuple[Kind, ...], count: int, names: tuple[str, ...], known: bool
) -> tuple[Row, ...]:
    """List the ways to compile a call of a built-in that fit its arguments, in the order to try.

    Each is an entry in the table of supported calls in `modelled.py`. `kinds` gives the first
    arguments' types, `count` the number of positional arguments, and `names` the keywords. `known`
    says that no argument depends on the dice.
    """
    rows = []
    for row in BY_FUNCTION[key]:
        if row.model is None:
            covers = row.most is None or (count <= row.most and set(names) <= {"axis", "dtype"})
        else:
            # A model may first be given the context, and which function it stands for.
            before = (not _is_in_prelude(row)) + (len(row.functions) > 1)
            covers = _fits(row.model, before + count, names) and all(
                kind in wanted for kind, wanted in zip(kinds, row.takes, strict=False)
            )
        if covers:
            rows.append(row)
    if known:  # folded rows go first, unless they are marked `last`
        rows.sort(key=lambda row: row.model is not None or row.last)
    return tuple(rows)


def _name_of(function: Value) -> str:
    return str(getattr(function, "__qualname__", None) or described(function)).removeprefix("_")


class Interpreter(Context):
    """Compiles Python functions by running them and recording what depends on the dice.

    The recorded operations form a program with no branches, which runs when sessions are played.
    """

    depth = 0

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        if type(function) is Closure:
            return self._run(function, args, keywords)
        if type(function) is Partial:
            keywords = function.keywords | keywords
            return self.call(function.function, *function.args, *args, **keywords)
        if type(function) is Choice:
            return self.each(function, lambda each: self.call(each, *args, **keywords))
        if type(function) is Native:
            return function.function(*args, **keywords)
        if type(function) is types.MethodType:
            return self.call(function.__func__, function.__self__, *args, **keywords)
        if self._tests_dollars(function, args) and not keywords:
            # One test of the cents is quicker than a test of each case, and the solver can read it.
            cents, *limits = self.cents_of[expect(Choice, args[0])], *args[1:]
            return self.call(function, cents, *(100 * expect(int, x) for x in limits))
        kind = kind_of(function)
        if kind in Kind.FUNCTION | Kind.CLASS and (key := key_of(function)) in BY_FUNCTION:
            head, rest = args[: _WIDTHS[key]], args[_WIDTHS[key] :]
            return self.each_of(head, lambda *x: self._call_listed(function, x, rest, keywords))
        if is_followed(function):
            return self._run(closure_of(function), args, keywords)
        return self._call_other(function, args, keywords)

    def _tests_dollars(self, function: Value, args: tuple[Value, ...]) -> bool:
        """Say whether a call only tests a dollar amount's truth or compares it with a small int.

        Such a call can be compiled on the amount in cents. That avoids separate cases for whole
        dollars, which are an int, and other amounts, which are a float.
        """
        if not (args and type(args[0]) is Choice and args[0] in self.cents_of):
            return False
        is_small = all(type(limit) is int and abs(limit) < 2**31 for limit in args[1:])
        return is_small and any(function is test for test in _TESTS)

    def _call_other(self, function: Value, args: tuple[Value, ...], keywords: Keywords) -> Value:
        """Compile a call of a bound built-in method, or of an object with `__call__`.

        For any other callable, raise `NotCompilable` with advice for the user.
        """
        if type(function) is types.BuiltinFunctionType or type(function) is types.MethodWrapperType:
            owner = function.__self__
            unbound = member(type(owner), function.__name__)
            if callable(unbound) and unbound.__get__(owner) == function:
                return self.call(unbound, owner, *args, **keywords)
        special = member(class_of(function), "__call__")
        if special is MISSING:
            self.fail(TypeError)
        if kind_of(function) is not Kind.UNKNOWN and (
            is_followed(special) or (callable(special) and key_of(special) in BY_FUNCTION)
        ):
            return self.call(special, function, *args, **keywords)
        advice = "write it with numbers, lists, dicts, built-ins and math"
        is_fixed = all(map(is_known, (*args, *keywords.values())))
        # Classes and methods make or change objects, so their results cannot be kept.
        if is_fixed and not isinstance(function, (type, *_METHODS)):
            advice = "call it once, outside the function, and use its result"
        if function is print:
            advice = "take it out, and use crapsim.replay to see a session"
        raise NotCompilable(f"it calls {_name_of(function)}", advice)

    def _call_listed(
        self, function: Value, first: tuple[Value, ...], rest: tuple[Value, ...], keywords: Keywords
    ) -> Value:
        """Compile a call of a built-in, using the first implementation that accepts its arguments.

        `modelled.py` lists the implementations. If none accepts, raise `NotCompilable`.
        """
        args, kinds = first + rest, tuple(map(kind_of, first))
        owner = getattr(function, "__objclass__", None) if type(function) in _METHODS else None
        if owner and not (args and issubclass(class_of(args[0]), owner)):
            self.abandon()  # a method of one class, applied to another
        known = all(map(is_known, args)) and all(map(is_known, keywords.values()))
        problem = Unmodelled()
        for row in _candidates(key_of(function), kinds, len(args), tuple(keywords), known):
            try:
                return self.apply(row, function, args, keywords)
            except Unmodelled as refusal:
                problem = refusal if refusal.what else problem
        if problem.what:
            what = f"in a call of {_name_of(function)}, {problem.what}"
            raise NotCompilable(what, problem.advice)
        given = ", ".join("a value" if type(x) is Choice else described(x) for x in args)
        raise NotCompilable(f"it calls {_name_of(function)}({given}{', ...' * bool(keywords)})")

    def apply(
        self, row: Row, function: Value, args: tuple[Value, ...], keywords: Keywords
    ) -> Value:
        """Compile a call of a built-in as `row`, an entry in the table of supported calls, directs.

        That is either by the compiler's own version of the function, or by calling the real one now
        with every value that the arguments can take.
        """
        if row.model is None:
            return fold(self, cast("Callable[..., Value]", function), args, keywords, row.cost)
        args = (function, *args) if len(row.functions) > 1 else args
        if _is_in_prelude(row):
            return self._run(closure_of(expect(types.FunctionType, row.model)), args, keywords)
        return row.model(self, *args, **keywords)

    def _run(self, function: Closure, args: tuple[Value, ...], keywords: Keywords) -> Value:
        """Compile a call of a Python function by interpreting its bytecode."""
        if function.code.co_flags & _ASYNC:
            raise NotCompilable("it uses `async`", "use plain functions")
        if self.depth == _MAX_DEPTH:
            raise NotCompilable(
                "it calls itself too deeply", "use a loop, or a tuple of the values"
            )
        variables = self.bind(function, args, dict(keywords))
        self.depth += 1
        try:
            return Frame(self, function, variables).run()
        finally:
            self.depth -= 1

    def bind(self, function: Closure, args: tuple[Value, ...], keywords: Keywords) -> Keywords:
        """Match a call's arguments to a function's parameters, and return its local variables."""
        code = function.code
        names, count = code.co_varnames, code.co_argcount
        variables = dict(zip(names[:count], args, strict=False))
        cells = dict(zip(code.co_freevars, function.cells, strict=True))
        is_positional = not (keywords or code.co_kwonlyargcount or code.co_flags & _STARS)
        if is_positional and len(args) == count:
            return variables | cells
        if not keywords.keys().isdisjoint(names[code.co_posonlyargcount : len(variables)]):
            self.fail(TypeError)
        # Fill the other parameters from the keywords, or else from their defaults.
        defaults = contents(self, function.defaults).items
        optional = dict(zip(names[:count][::-1], defaults[::-1], strict=False))
        named = count + code.co_kwonlyargcount
        for i, name in enumerate(names[len(variables) : named], len(variables)):
            if name in keywords and i >= code.co_posonlyargcount:
                variables[name] = keywords.pop(name)
            elif i < count:
                variables[name] = self.required(optional.get(name, MISSING), TypeError)
            else:
                default = dicts.look_up(self, function.keyword_defaults or {}, name)
                variables[name] = self.required(default, TypeError)
        # What is left over goes to `*args` and `**keywords`.
        rest = iter(names[named:])
        if code.co_flags & inspect.CO_VARARGS:
            variables[next(rest)] = make_tuple(self, args[count:])
        elif len(args) > count:
            self.fail(TypeError)
        if code.co_flags & inspect.CO_VARKEYWORDS:
            variables[next(rest)] = dicts.make_dict(self, dict, keywords.items())
        elif keywords:
            self.fail(TypeError)
        return variables | cells


def closure_of(function: types.FunctionType) -> Closure:
    """Copy a function's code, globals, closure and defaults into a `Closure`, for interpreting."""
    return Closure(
        function.__code__,
        function.__globals__,
        getattr(function, "__builtins__", {}),
        function.__closure__ or (),
        function.__defaults__ or (),
        function.__kwdefaults__,
    )
