"""Questions that are asked of a whole array at once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._results.estimate import StandsForItsValue

Shares = Sequence[float] | NDArray[Any]


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or np.ndim(np.array(value, object)) > 0


def for_each(function: Callable[[Any], object], values: object) -> NDArray[np.object_]:
    given = np.array(values, object)
    return np.fromiter(map(function, given.flat), object, given.size).reshape(given.shape)


class Estimates(StandsForItsValue):
    """An array of estimates. Indexing gives each `Estimate`, and NumPy takes their values.

    Attributes
    ----------
    value, stderr, low, high : ndarray
    shape : tuple of int
    """

    def __init__(self, each: NDArray[np.object_]) -> None:
        self._each, self.shape = each, each.shape
        self.value, self.stderr, self.low, self.high = (
            for_each(lambda x, name=name: getattr(x, name), each).astype(float)  # type: ignore[misc]
            for name in ("value", "stderr", "low", "high")
        )

    def __len__(self) -> int:
        return len(self._each)

    def __getitem__(self, index: Any) -> Any:
        return Estimates(found) if isinstance(found := self._each[index], np.ndarray) else found

    def __eq__(self, other: object) -> Any:
        return self.value == other

    def __ne__(self, other: object) -> Any:
        return self.value != other

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return np.array2string(self._each, separator=", ", formatter={"all": str})
