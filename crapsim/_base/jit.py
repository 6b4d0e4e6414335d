"""How numba's kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from crapsim._base.jit_cache import CheckedCache, stamp_of

Function = TypeVar("Function", bound=Callable[..., Any])

# Callers allocate every array, so kernels need not pay for counting references.
# "reassoc" lets sums of probabilities use vector instructions.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc"},
}


def kernel(function: Function, options: dict[str, Any] = _OPTIONS) -> Function:
    """Compile a function that Python calls: cached on disk, and free of the GIL."""
    function.__qualname__ += f"_{stamp_of(function.__module__)}"  # names the cache file
    compiled: Any = numba.njit(nogil=True, **options)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable
        compiled._cache = CheckedCache(function)
    return cast(Function, compiled)


def public_kernel(function: Function) -> Function:
    """Compile a kernel with numba's usual options, so that it can make arrays and return them."""
    return kernel(function, {})


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and inline it there."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def loop(function: Function) -> Function:
    """Compile a long function that only kernels call. Inlining it would only slow the compiler."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
