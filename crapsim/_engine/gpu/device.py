"""The CUDA device, through CuPy."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.kernel import ENTRY
from crapsim._compiler.codegen.ptx import to_ptx
from crapsim._engine.gpu.builder import GpuKernel

_BLOCK = 128
_THREADS_PER_PROCESSOR = 2048
_INSTALL = (
    "run pip install cupy-cuda12x or cupy-cuda13x, for the CUDA version that nvidia-smi shows "
    "(in a clone of crapsim, these are the extras cuda12 and cuda13)"
)

# A CuPy array. It is only cut into contiguous pieces and copied: for anything else CuPy compiles a
# kernel, which needs the CUDA toolkit.
OnDevice = Any


class Launch:
    """A kernel that is ready to run."""

    def __init__(self, kernel: GpuKernel, function: Any) -> None:
        self._function, self._parameters = function, kernel.parameters
        self.saved_words = kernel.saved_words

    def __call__(self, threads: int, **given: Any) -> None:
        values = [given[k] if bits else np.int64(given[k]) for k, bits in self._parameters.items()]
        self._function((-(-threads // _BLOCK),), (_BLOCK,), tuple(values))


class Device:
    def __init__(self) -> None:
        try:
            import cupy
        except Exception as error:  # a broken installation can raise anything
            if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
                raise ValueError(
                    f'workers="gpu" needs CuPy and an NVIDIA GPU; {_INSTALL}'
                ) from None
            raise ValueError(f"CuPy is installed, but cannot be imported: {error}") from error
        try:
            self._device = cupy.cuda.Device(0)
            processors = self._device.attributes["MultiProcessorCount"]
            capability = int(self._device.compute_capability)
        except Exception as error:  # CuPy's errors share no base class
            raise ValueError(
                f'workers="gpu" found no usable CUDA device ({error}); '
                f"install NVIDIA's driver, and {_INSTALL}"
            ) from None
        if capability < 70:
            raise ValueError('workers="gpu" needs a GPU of compute capability 7.0 or later')
        self._cupy, self.threads = cupy, processors * _THREADS_PER_PROCESSOR
        self._loaded: dict[object, Launch] = {}

    def use(self) -> None:
        """Make this the thread's device. Only a run's own thread does, so the caller's is kept."""
        self._device.use()

    def zeros(self, size: int, kind: type = np.int64) -> OnDevice:
        return self._cupy.zeros(size, kind)

    def send(self, array: NDArray[Any]) -> OnDevice:
        return self._cupy.asarray(np.ascontiguousarray(array))

    def fetch(self, array: OnDevice) -> NDArray[Any]:
        """Copy an array to the host, once the kernels before it have finished."""
        fetched: NDArray[Any] = self._cupy.asnumpy(array)
        return fetched

    def load(self, kernel: GpuKernel) -> Launch:
        module = self._cupy.cuda.Module()
        module.load(to_ptx(kernel.assembly()).encode("ascii"))
        return Launch(kernel, module.get_function(ENTRY))

    def loaded(self, write: Callable[..., GpuKernel], *arguments: object) -> Launch:
        """Load one of the few kernels that every run shares."""
        if (write, arguments) not in self._loaded:
            self._loaded[write, arguments] = self.load(write(*arguments))
        return self._loaded[write, arguments]


@cache
def first_device() -> Device:
    return Device()
