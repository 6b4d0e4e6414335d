"""Noticing a user's function that draws random numbers, or changes anything outside itself."""

import io
import math
import os
import random
from collections.abc import Callable, Iterator
from functools import partial
from types import BuiltinMethodType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from crapsim._base.usercode import fill_cached_properties, is_installed, operands, reachable

ERRATIC = "it acted differently in the same situation"

_WATCHED_EVERY_CALL, _MOST_WATCHED = 100, 10_000
_RANDOM_MODULES = ("random", "secrets", "uuid", "numpy.random")
_RANDOM_NAMES = {"numpy": "random", "os": "urandom", "scipy": "rvs"}


class Impure(ValueError):
    """A user's function is random, or stores values outside the `memory` dict that it is given."""


def _is_users_function(value: object) -> TypeGuard[FunctionType]:
    return isinstance(value, FunctionType) and not is_installed(value.__code__.co_filename)


def _is_random(value: object, names: frozenset[str]) -> bool:
    if _is_users_function(value):
        modules = operands(value.__code__, "IMPORT_NAME")
    elif isinstance(value, ModuleType):
        modules = {value.__name__}
    else:
        owner = value.__self__ if isinstance(value, BuiltinMethodType) else value
        generator = isinstance(owner, random.Random | np.random.Generator | np.random.RandomState)
        makes_one = callable(value) and getattr(value, "__module__", None) in _RANDOM_MODULES
        return generator or makes_one or value is os.urandom or value is np.random.default_rng
    by_name = any(_RANDOM_NAMES.get(module.partition(".")[0]) in names for module in modules)
    return by_name or not modules.isdisjoint(_RANDOM_MODULES)


def _same(before: list[object], now: list[object]) -> bool:
    return len(before) == len(now) and all(
        a is b or (type(a) is type(b) and type(a) in (int, float, str, bytes) and a == b)
        for a, b in zip(before, now, strict=True)
    )


def _in_array(array: NDArray[Any]) -> list[object]:
    """List an array's first items, to compare later. Numbers are bytes, since NaN is not NaN."""
    first = array.ravel()[:_MOST_WATCHED]
    return first.tolist() if array.dtype.hasobject else [first.tobytes()]


class _Watched(NamedTuple):
    contents: Callable[[], list[object]]
    before: list[object]


class Watch:
    """A snapshot of every value that a user's function can reach, to notice if it changes one.

    Messages call the function `name`, and tell the user to keep such values in `memory`.
    """

    def __init__(self, function: object, name: str, memory: str) -> None:
        self._name, self._memory = name, memory
        fill_cached_properties(function)
        self.reached = list(reachable(function))
        self._watched = sorted(self._watch(), key=lambda each: len(each.before))

    def _watch(self) -> Iterator[_Watched]:
        for value, names, contents in self.reached:
            if _is_random(value, names):
                raise self.impure("it refers to a random number generator")
            if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
                raise self.impure("it refers to an iterator, which changes as it is used")
            if isinstance(value, np.ndarray):
                contents = partial(_in_array, value)
            if not isinstance(value, tuple | frozenset):
                yield _Watched(contents, contents())

    @property
    def asks_for_types(self) -> bool:
        """Whether the user's function may call `type`, and so needs real ints, not proxies."""
        return any(
            value is type
            or (_is_users_function(value) and "type" in operands(value.__code__, "LOAD_GLOBAL"))
            for value, _, _ in self.reached
        )

    def impure(self, evidence: str) -> Impure:
        return Impure(
            f"{self._name} is not a pure function: {evidence}. Keep what it must remember in "
            f"{self._memory}, not in globals, closures or attributes, and use no random numbers"
        )

    def sees_a_change(self, most: float = math.inf) -> bool:
        """Say whether a watched value has changed. Those with over `most` items are skipped."""
        for contents, before in self._watched:
            if len(before) > most:
                break
            if not _same(before, contents()):
                return True
        return False

    def check(self, thoroughly: bool = False) -> None:
        """Raise `Impure` if the function has changed a value outside itself.

        Call this often, since a changed counter may be back at zero by the end of a run.
        """
        if self.sees_a_change(math.inf if thoroughly else _WATCHED_EVERY_CALL):
            raise self.impure("it changed a value outside itself")
