"""Makes a fork wait until no other thread is compiling.

A child process has only the thread that forked. A lock that another thread held would stay locked
there for ever, and the child would hang at its first compilation.
"""

import os
import sys
from contextlib import ExitStack
from threading import RLock

compiling = RLock()  # held while one of our own shared kernels is made

_held: list[ExitStack] = []


def _wait_for_compilers() -> None:
    locks, modules = ExitStack(), sys.modules
    locks.enter_context(compiling)
    if numba := getattr(modules.get("numba.core.compiler_lock"), "global_compiler_lock", None):
        locks.enter_context(numba)
    if llvm := getattr(modules.get("llvmlite.binding.ffi"), "lib", None):
        locks.enter_context(llvm._lock)
    _held.append(locks)


def _release() -> None:
    _held.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_for_compilers, after_in_parent=_release, after_in_child=_release
    )
