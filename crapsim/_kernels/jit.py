"""How kernels are compiled and cached."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

from crapsim._dice import streams
from crapsim._kernels import layout

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts inside kernels, where they cost nothing.
i64: Any = np.int64
u64: Any = np.uint64


def _source_stamp() -> str:
    """Digest all that a kernel's machine code depends on.

    numba notices a change in the kernel's own file only, and none in the
    bounds-check setting.
    """
    digest = hashlib.sha256(str(getattr(numba.config, "BOUNDSCHECK", None)).encode())
    for path in [*sorted(Path(__file__).parent.glob("*.py")), Path(streams.__file__)]:
        digest.update(path.read_bytes())
    digest.update(repr([value for name, value in vars(layout).items() if name.isupper()]).encode())
    return digest.hexdigest()[:12]


_STAMP = _source_stamp()
# Callers allocate every array, so kernels need not pay for counting references.
# "reassoc" lets sums of probabilities use vector instructions.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc"},
}


class _OptionalCache(FunctionCache):
    """A full disk or a damaged cache file costs a compilation, never the run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(Exception):
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: cached on disk, and free of the GIL."""
    function.__qualname__ += f"_{_STAMP}"  # names the cache file
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable
        compiled._cache = _OptionalCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and inline it there."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)
