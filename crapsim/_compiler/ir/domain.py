"""What is known about a whole number before play: its bounds, and its values if they are few."""

import math
from collections.abc import Iterable
from typing import NamedTuple

MAX_VALUES = 72


class Domain(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    values: frozenset[int] | None = None

    @staticmethod
    def of(values: Iterable[int]) -> "Domain":
        known = frozenset(values)
        return Domain(min(known), max(known), known if len(known) <= MAX_VALUES else None)

    @staticmethod
    def between(low: float, high: float) -> "Domain":
        few = 0 <= high - low < MAX_VALUES
        return Domain(low, high, frozenset(range(int(low), int(high) + 1)) if few else None)

    @property
    def size(self) -> float:
        """The largest magnitude."""
        return max(-self.low, self.high)

    def allows(self, value: int) -> bool:
        return self.low <= value <= self.high and (self.values is None or value in self.values)

    def join(self, other: "Domain") -> "Domain":
        if self.values and other.values:
            return Domain.of(self.values | other.values)
        return Domain.between(min(self.low, other.low), max(self.high, other.high))

    def meet(self, other: "Domain") -> "Domain":
        """Intersect. An empty result can only describe dead code, so any domain will do for it."""
        if known := self.values or other.values:
            both = [value for value in known if self.allows(value) and other.allows(value)]
            return Domain.of(both) if both else self
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Domain.between(low, high) if low <= high else self

    def without(self, value: int) -> "Domain":
        if self.values:
            return Domain.of(self.values - {value} or self.values)
        return Domain.between(self.low + (self.low == value), self.high - (self.high == value))

    def covers(self, other: "Domain") -> bool:
        return self.join(other) == self


ANY = Domain()
NOT_NEGATIVE = Domain(0)


def product(a: Domain, b: Domain) -> Domain:
    ends = [x * y if x and y else 0 for x in (a.low, a.high) for y in (b.low, b.high)]
    return Domain.between(min(ends), max(ends))


def quotient(a: Domain, divisor: int) -> Domain:
    return Domain.between(*(x if abs(x) == math.inf else x // divisor for x in (a.low, a.high)))
