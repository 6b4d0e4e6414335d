"""The decorators that compile numba's kernels.

numba's cache on disk notices a change only in a kernel's own file. So a kernel's helpers and
constants belong in that file too.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Callers allocate every array, so kernels need not pay for counting references.
# "reassoc" lets sums of probabilities use vector instructions.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc"},
}


class _Cache(FunctionCache):
    """numba's own cache, in which a full disk or an unreadable file costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Function, options: dict[str, Any] = _OPTIONS) -> Function:
    """Compile a function that Python calls: cached on disk, and free of the GIL."""
    compiled: Any = numba.njit(nogil=True, **options)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable
        compiled._cache = _Cache(function)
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
