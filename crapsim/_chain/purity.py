"""Catching strategy functions that a table would play wrongly.

A table asks a function once about each situation and reuses the answer, so a
function with a counter of its own, or one that uses `random`, would give wrong
numbers and no sign of it.
"""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from crapsim._strategy.function import Function
from crapsim._table.view import Untracked
from crapsim._usercode import fingerprint, uses_random_numbers

_FIRST_QUESTIONS = 1000
_ALWAYS_NOTED = 100
_THEN_ONE_IN = 50


def impure(part: Function, evidence: str) -> ValueError:
    return ValueError(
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
                raise impure(self._part, "it acted differently in the same situation")


class StateMonitor:
    """Notices a function that draws random numbers, or changes its globals or closure."""

    def __init__(self, parts: tuple[object, ...]) -> None:
        functions = [part for part in parts if isinstance(part, Function) and part.from_user]
        for part in functions:
            if uses_random_numbers(part.function):
                raise impure(part, "it refers to a random number generator")
        self._before = [(part, fingerprint([part.function])) for part in functions]

    def check_once(self) -> None:
        for part, digest in self._before:
            if fingerprint([part.function]) != digest:
                raise impure(part, "it changed a value outside itself")
        self._before = []
