"""The kernels' cache on disk. Damage costs a compilation, never a crash or a wrong result.

numba's own files are an index and numbered data, with no checksum. Two processes can then pair
an index with the wrong data. Here each entry is one file, named after all that it depends on.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from crapsim._base.files import replacing

_DIGEST_BYTES = 32


def _sources(module: ModuleType, found: dict[str, bytes]) -> dict[str, bytes]:
    """Collect a module's text and constants, and those of the modules whose code it compiles."""
    if module.__name__ in found:
        return found
    found[module.__name__] = Path(str(module.__file__)).read_bytes()
    for name, value in list(vars(module).items()):
        if isinstance(value, ModuleType):  # a kernel may read its constants
            ours = value.__name__.startswith("crapsim.")
            found[f"{module.__name__}:{name}"] = _constants(value) if ours else b""
        elif type(value).__module__.startswith("numba.") or isinstance(value, type):
            owner = getattr(value, "py_func", getattr(value, "_defn", value)).__module__
            if owner.startswith("crapsim."):
                _sources(sys.modules[owner], found)
    found[module.__name__] += _constants(module)
    return found


def _constants(module: ModuleType) -> bytes:
    values = (x for name, x in sorted(vars(module).items()) if name.isupper())
    listed = [x.tolist() if isinstance(x, np.ndarray) else x for x in values]
    texts = (repr(x) for x in listed if isinstance(x, int | float | tuple | list))
    return repr([text for text in texts if " at 0x" not in text]).encode()


@functools.cache
def stamp_of(module: str) -> str:
    """numba notices a change in a kernel's own file only, and none in the bounds checks."""
    settings = getattr(numba.config, "BOUNDSCHECK", None), numba.__version__, llvmlite.__version__
    sources = _sources(sys.modules[module], _sources(sys.modules["crapsim._base.jit"], {}))
    return hashlib.sha256(repr((settings, sys.version, sources)).encode()).hexdigest()[:12]


class _Files:
    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = Path(folder), name

    def _path(self, key: Any) -> Path:
        signature, processor, *_ = key
        digest = hashlib.sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}.{digest}.nbc"

    def load(self, key: Any) -> Any:
        path = self._path(key)
        stored = path.read_bytes()
        digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        intact = hashlib.sha256(path.name.encode() + payload).digest() == digest
        return pickle.loads(payload) if intact else None

    def save(self, key: Any, data: Any) -> None:
        path, payload = self._path(key), dumps(data)
        with replacing(path) as scratch:
            scratch.write_bytes(hashlib.sha256(path.name.encode() + payload).digest() + payload)

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._name}.*.nbc"):
            path.unlink(missing_ok=True)


class CheckedCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Files(self.cache_path, function.__qualname__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(Exception):
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)
