"""Arrays aligned to cache lines, since SIMD code is slow to load across two of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

CACHE_LINE = 64


def aligned_zeros(size: int, dtype: Any = np.uint8) -> NDArray[Any]:
    """Return zeros that start on a cache line."""
    raw = np.zeros(size * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return np.ndarray(size, dtype, raw.data, start)
