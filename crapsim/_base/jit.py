"""How kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from crapsim._base.jit_cache import CheckedCache, stamp_of

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:
    raise ValueError(
        "crapsim's kernels use vector instructions, so they cannot run with "
        "NUMBA_DISABLE_JIT=1; unset it, or use crapsim.replay to step through a session"
    )

# Casts inside kernels, where they cost nothing.
i64: Any = np.int64
u64: Any = np.uint64

# Callers allocate every array, so kernels need not pay for counting references.
# "reassoc" lets sums of probabilities use vector instructions.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc"},
}


def kernel(function: Function, releases_gil: bool = True) -> Function:
    """Compile a function that Python calls: cached on disk, and free of the GIL."""
    function.__qualname__ += f"_{stamp_of(function.__module__)}"  # names the cache file
    compiled: Any = numba.njit(nogil=releases_gil, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable
        compiled._cache = CheckedCache(function)
    return cast(Function, compiled)


def brief_kernel(function: Function) -> Function:
    """Compile a function that ends sooner than the GIL could be passed on."""
    return kernel(function, releases_gil=False)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and inline it there."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)
