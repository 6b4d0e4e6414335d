"""Catching strategy functions that a table would play wrongly.

A table asks a function once about each situation and reuses the answer, so a
function with a counter of its own, or one that uses `random`, would give wrong
numbers and no sign of it.
"""

import io
import math
import os
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from types import BuiltinMethodType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.usercode import (
    Reached,
    fill_cached_properties,
    is_installed,
    operands,
    reachable,
)
from crapsim._strategy.function import Function
from crapsim._table.view import Untracked

_FIRST_QUESTIONS = 1000
_ALWAYS_NOTED = 100
_THEN_ONE_IN = 50
_WATCHED_EVERY_CALL, _MOST_WATCHED = 100, 10_000
_ERRATIC = "it acted differently in the same situation"
_RANDOM_MODULES = ("random", "secrets", "uuid", "numpy.random")
_RANDOM_NAMES = {"numpy": "random", "os": "urandom", "scipy": "rvs"}


class Impure(ValueError):
    pass


def impure(part: Function, evidence: str) -> ValueError:
    return Impure(
        f"strategy {part.name} is not a pure function: {evidence}. Keep what it must remember "
        "in player.memory, not in globals, closures or attributes, and use no random numbers"
    )


class Audit:
    """Asks a function some of its past questions again, in another order."""

    def __init__(self, part: Function) -> None:
        self._part = part
        self._asked = 0
        self._sample: list[tuple[tuple[Any, ...], object]] = []
        self._first = True

    def note(self, question: tuple[Any, ...], answer: object) -> None:
        self._asked += 1
        if self._asked <= _ALWAYS_NOTED or self._asked % _THEN_ONE_IN == 0:
            self._sample.append((question, answer))

    def run(self, ask: Callable[..., object]) -> None:
        sample, self._sample = self._sample, []
        # Many calls at first give a hidden counter the time to show itself.
        questions = max(len(sample), _FIRST_QUESTIONS if self._first else 0)
        self._first = self._first and not sample
        for question, answer in islice(cycle(reversed(sample)), questions):
            try:
                same = ask(*question) == answer
            except Untracked:
                same = False
            if not same:
                raise impure(self._part, _ERRATIC)


def _is_random(value: object, names: frozenset[str]) -> bool:
    if isinstance(value, FunctionType) and not is_installed(value.__code__.co_filename):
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
    """Numbers are read as bytes, since a NaN does not equal itself."""
    first = array.ravel()[:_MOST_WATCHED]
    return first.tolist() if array.dtype.hasobject else [first.tobytes()]


class _Watched(NamedTuple):
    contents: Callable[[], list[object]]
    before: list[object]


def _asks_for_types(found: list[Reached]) -> bool:
    """Say whether a function may call `type`, which no stand-in for a number can answer."""
    return any(
        value is type
        or (
            isinstance(value, FunctionType)
            and "type" in operands(value.__code__, "LOAD_GLOBAL")
            and not is_installed(value.__code__.co_filename)
        )
        for value, _, _ in found
    )


class StateMonitor:
    """Notices a function that draws random numbers, or changes anything outside itself.

    It looks after every call, since a counter may well be back at zero by the end of a run.
    """

    def __init__(self, parts: tuple[object, ...]) -> None:
        self._watched: dict[Function, list[_Watched]] = {}
        self.ask_for_types = [False] * len(parts)
        for index, part in enumerate(parts):
            if isinstance(part, Function) and part.from_user:
                fill_cached_properties(part.function)
                found = list(reachable(part.function))
                self.ask_for_types[index] = _asks_for_types(found)
                self._watched[part] = sorted(self._watch(part, found), key=lambda x: len(x.before))

    @staticmethod
    def _watch(part: Function, found: list[Reached]) -> Iterator[_Watched]:
        for value, names, contents in found:
            if _is_random(value, names):
                raise impure(part, "it refers to a random number generator")
            if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
                raise impure(part, "it refers to an iterator, which changes as it is used")
            if isinstance(value, np.ndarray):
                contents = partial(_in_array, value)
            if not isinstance(value, tuple | frozenset):
                yield _Watched(contents, contents())

    def check(self, part: object, most: float = _WATCHED_EVERY_CALL) -> None:
        """Look at the values that hold up to `most` items."""
        for contents, before in self._watched.get(part, ()):  # type: ignore[call-overload]
            if len(before) > most:
                break
            if not _same(before, contents()):
                raise impure(part, "it changed a value outside itself")  # type: ignore[arg-type]

    def check_all(self) -> None:
        for part in self._watched:
            self.check(part, math.inf)

    def erratic(self) -> ValueError:
        return impure(next(iter(self._watched)), _ERRATIC)
