"""Domains: what is known about a whole number before play.

A domain is a pair of bounds, and also the set of possible values if those are few. Domains let the
compiler drop tests that cannot hold, and checks for overflows that cannot happen. A stake that is
0 or 5 on one path and 10 on another has this domain:

>>> stake = Domain.of([0, 5]).join(Domain.of([10]))
>>> stake.low, stake.high, stake.allows(5), stake.allows(7)
(0, 10, True, False)
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

MAX_VALUES = 72  # a domain with more values than this keeps only its bounds


class Domain(NamedTuple):
    """The values that a whole number can take: its bounds, and the set itself if it is small."""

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
        """The largest absolute value that the number can take."""
        return max(-self.low, self.high)

    def allows(self, value: int) -> bool:
        return self.low <= value <= self.high and (self.values is None or value in self.values)

    def join(self, other: "Domain") -> "Domain":
        """Return a domain that allows every value of either domain: their union."""
        if self.values and other.values:
            return Domain.of(self.values | other.values)
        return Domain.between(min(self.low, other.low), max(self.high, other.high))

    def meet(self, other: "Domain") -> "Domain":
        """Return a domain that allows the values that both domains do: their intersection.

        If they share none, the number is never used, and this domain is returned as it is.
        """
        if known := self.values or other.values:
            both = [value for value in known if self.allows(value) and other.allows(value)]
            return Domain.of(both) if both else self
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Domain.between(low, high) if low <= high else self

    def without(self, value: int) -> "Domain":
        """Return these possible values less `value`, or unchanged if that cannot be represented."""
        if self.values:
            return Domain.of(self.values - {value} or self.values)
        return Domain.between(self.low + (self.low == value), self.high - (self.high == value))

    def covers(self, other: "Domain") -> bool:
        """Say whether this domain allows every value that the other does."""
        return self.join(other) == self


ANY = Domain()
NOT_NEGATIVE = Domain(0)
