"""Catches strategy functions whose answers cannot safely be cached in a table of states.

A table calls a function once in each situation, and reuses the answer. That is right only for a
*pure* function, whose bets depend on nothing but the player that it is given. One that keeps a
count of its own, or uses `random`, would give wrong numbers with no sign of it.

There are two checks. `StateMonitor` notices a change in any value that the function can reach, and
`Audit` repeats past calls to see whether the answers are the same.

>>> calls = []
>>> def counting(player):
...     calls.append(1)
>>> monitor = StateMonitor((Function(counting, "counting"),))
>>> counting(None)
>>> monitor.check_all()  # doctest: +ELLIPSIS
Traceback (most recent call last):
crapsim._base.purity.Impure: strategy counting is not a pure function: it changed a value ...
"""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from crapsim._base.purity import ERRATIC, Watch
from crapsim._base.tracking import Untracked
from crapsim._strategy.function import Function

_FIRST_QUESTIONS = 1000  # the fewest calls that the first audit repeats
_ALWAYS_NOTED = 100  # the first so many calls are kept for an audit, and after that a sample
_THEN_ONE_IN = 50


class Audit:
    """Keeps a sample of a strategy function's calls, and repeats them to check its answers."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._asked = 0
        self._sample: list[tuple[tuple[Any, ...], object]] = []
        self._first = True

    def note(self, question: tuple[Any, ...], answer: object) -> None:
        """Count one call, and keep its arguments and answer if it falls in the sample."""
        self._asked += 1
        if self._asked <= _ALWAYS_NOTED or self._asked % _THEN_ONE_IN == 0:
            self._sample.append((question, answer))

    def run(self, ask: Callable[..., object]) -> None:
        """Repeat the kept calls through `ask`, and raise `Impure` if an answer differs."""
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
    """Watches a user's strategy functions for side effects: changes outside `player.memory`."""

    def __init__(self, parts: tuple[object, ...]) -> None:
        self.watches = {
            index: Watch(part.function, f"strategy {part.name}", "player.memory")
            for index, part in enumerate(parts)
            if isinstance(part, Function) and part.from_user
        }

    def check_all(self, thoroughly: bool = True) -> None:
        """Raise `Impure` if a function has changed a value outside itself.

        Unless `thoroughly` is set, large collections are skipped, so that the check can be
        frequent.
        """
        for watch in self.watches.values():
            watch.check(thoroughly)

    def erratic(self) -> ValueError:
        """Make the error for a strategy that played the same situation in two ways."""
        return next(iter(self.watches.values())).impure(ERRATIC)
