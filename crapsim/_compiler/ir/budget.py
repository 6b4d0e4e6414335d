"""A limit on the work of compiling, by counts, so that it is the same on every machine."""

from collections.abc import Callable

# A unit is a node, an instruction of bytecode or a term of a condition: a few microseconds.
MAX_PER_PASS, MAX_IN_ALL = 400_000, 2_000_000
_PER_CHECK = 2000


class OverBudget(Exception):
    pass


class Budget:
    """`check` is called often, and may raise to cancel the work."""

    def __init__(self, check: Callable[[], None] = lambda: None) -> None:
        self.spent = self._due = 0
        self._check, self._limit = check, MAX_PER_PASS

    def begin_pass(self) -> None:
        self._limit = min(self.spent + MAX_PER_PASS, MAX_IN_ALL)

    def spend(self, units: int = 1) -> None:
        self.spent += units
        if self.spent > self._due:
            if self.spent > self._limit:
                raise OverBudget
            self._due = self.spent + _PER_CHECK
            self._check()
