"""The decorators that compile numba's kernels.

numba's cache on disk notices a change only in a kernel's own file. So a kernel's helpers belong in
that file too. Its constants may be imported, if their names are in capitals.
"""

import contextlib
from collections.abc import Callable
from pathlib import Path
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

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Constants are compiled in, and numba would miss a change to one that is imported.
        constants = [x for name, x in self._py_func.__globals__.items() if name.isupper()]
        return *super()._index_key(sig, codegen), repr(constants)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(Exception):
            found = super().load_overload(sig, target_context)
            # Two processes that save at once can pair one's argument types with the other's code.
            if found is None or found.signature.args == sig:
                return found
        self._discard()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # the index is written first, and may now point to older code
            self._discard()

    def _discard(self) -> None:
        for file in Path(self.cache_path).glob(f"{self._impl.filename_base}.*"):
            with contextlib.suppress(OSError):
                file.unlink()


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
