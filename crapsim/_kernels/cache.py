"""The kernels' cache on disk. Damage costs a compilation, never a crash or a wrong result.

numba's own files are an index and numbered data, with no checksum. Two processes can then pair
an index with the wrong data. Here each entry is one file, named after all that it depends on.
"""

import contextlib
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from crapsim._dice import model, streams
from crapsim._files import replacing
from crapsim._kernels import layout

_DIGEST_BYTES = 32


def _source_stamp() -> str:
    """numba notices a change in a kernel's own file only, and none in the bounds checks."""
    settings = getattr(numba.config, "BOUNDSCHECK", None), numba.__version__, llvmlite.__version__
    digest = hashlib.sha256(repr((settings, sys.version)).encode())
    for path in [*sorted(Path(__file__).parent.glob("*.py")), streams.__file__, model.__file__]:
        digest.update(Path(str(path)).read_bytes())
    digest.update(repr([value for name, value in vars(layout).items() if name.isupper()]).encode())
    return digest.hexdigest()[:12]


STAMP = _source_stamp()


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
