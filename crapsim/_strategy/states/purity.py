"""Catching strategy functions that a table would play wrongly.

A table asks a function once about each situation and reuses the answer, so a
function with a counter of its own, or one that uses `random`, would give wrong
numbers and no sign of it.
"""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from crapsim._base.purity import ERRATIC, Watch
from crapsim._base.tracking import Untracked
from crapsim._strategy.function import Function

_FIRST_QUESTIONS = 1000
_ALWAYS_NOTED = 100
_THEN_ONE_IN = 50


class Audit:
    """Asks a function some of its past questions again, in another order."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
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
                raise self._watch.impure(ERRATIC)


class StateMonitor:
    """Watches each of a strategy's parts that is a user's function."""

    def __init__(self, parts: tuple[object, ...]) -> None:
        self.watches = {
            index: Watch(part.function, f"strategy {part.name}", "player.memory")
            for index, part in enumerate(parts)
            if isinstance(part, Function) and part.from_user
        }

    def check_all(self, thoroughly: bool = True) -> None:
        for watch in self.watches.values():
            watch.check(thoroughly)

    def erratic(self) -> ValueError:
        return next(iter(self.watches.values())).impure(ERRATIC)
