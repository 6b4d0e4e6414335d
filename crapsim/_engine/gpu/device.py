"""The GPU itself: its memory, and how kernels are written for it, compiled and launched.

LLVM compiles a kernel to PTX, NVIDIA's assembly language, which CuPy hands to the driver. So no
CUDA toolkit is needed.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.kernel import ENTRY, Array, Kernel, Value

_TRIPLE = "nvptx64-nvidia-cuda"
_OLDEST_GPU = "sm_70"  # the driver translates PTX for this into code for any later one
_BLOCK = 128  # threads
_THREADS_PER_PROCESSOR = 2048
_INSTALL = (
    "run pip install cupy-cuda12x or cupy-cuda13x, for the CUDA version that nvidia-smi shows "
    "(in a clone of crapsim, these are the extras cuda12 and cuda13)"
)

# A CuPy array. It is only cut into contiguous pieces and copied: for anything else CuPy compiles a
# kernel, which needs the CUDA toolkit.
OnDevice = Any


class GpuKernel(Kernel):
    """A kernel that is being written for the GPU, where many threads run it at once.

    `thread` is the running thread's number, and `threads` is how many were launched.
    """

    def __init__(self) -> None:
        super().__init__()
        self.saved_words = 0  # that each thread keeps between launches
        self._place, self._block_size = self._register("tid"), self._register("ntid")
        self.thread = self._register("ctaid") * self._block_size + self._place
        self.threads = self._register("nctaid") * self._block_size

    def _register(self, name: str) -> Value:
        return Value(self, self.intrinsic(f"nvvm.read.ptx.sreg.{name}.x", "i32"), 32).to(64)

    def shared_copy(self, source: Array, size: int) -> Array:
        """Copy an array of 32-bit words to the fast memory that a block of threads shares.

        The threads wait for each other here, so this must not be inside a branch.
        """
        name = self._fresh("@shared")
        self._declarations[f"{name} = internal addrspace(3) global [{size} x i32] undef"] = None
        self._declarations["declare void @llvm.nvvm.barrier0()"] = None
        copy = Array(self, self.put(f"addrspacecast ptr addrspace(3) {name} to ptr"), 32, size)
        with self.count(self._place, size, self._block_size) as index:
            copy[index] = source[index]
        self.do("call void @llvm.nvvm.barrier0()")
        return copy

    def assembly(self) -> str:
        return self._module("ptx_kernel void", "  ret void")


def to_ptx(assembly: str) -> str:
    """Optimise LLVM assembly, and compile it to PTX, NVIDIA's assembly language."""
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(cpu=_OLDEST_GPU, opt=2)
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    with llvm.create_context() as context, llvm.parse_assembly(assembly, context) as module:
        module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
        module.verify()
        with llvm.create_pass_builder(machine, options) as builder:
            builder.getModulePassManager().run(module, builder)
        return str(machine.emit_assembly(module))


class Launch:
    """A kernel that is loaded on the GPU. Call it with a number of threads and its arguments."""

    def __init__(self, kernel: GpuKernel, function: Any) -> None:
        self._function, self._parameters = function, kernel.parameters
        self.saved_words = kernel.saved_words

    def __call__(self, threads: int, **given: Any) -> None:
        values = [given[k] if bits else np.int64(given[k]) for k, bits in self._parameters.items()]
        self._function((-(-threads // _BLOCK),), (_BLOCK,), tuple(values))


class Device:
    """The machine's first GPU, through CuPy. Making one raises `ValueError` if none is usable."""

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
        self.loaded = cache(self.load)  # for the few kernels that every run shares

    def use(self) -> None:
        """Make this GPU the calling thread's current one.

        Only a run's own thread calls this, so that the user's thread keeps the GPU that it chose.
        """
        self._device.use()

    def zeros(self, size: int, kind: type = np.int64) -> OnDevice:
        return self._cupy.zeros(size, kind)

    def send(self, array: NDArray[Any]) -> OnDevice:
        """Copy a NumPy array to the GPU."""
        return self._cupy.asarray(np.ascontiguousarray(array))

    def fetch(self, array: OnDevice) -> NDArray[Any]:
        """Copy an array from the GPU to NumPy, once the kernels launched so far have finished."""
        fetched: NDArray[Any] = self._cupy.asnumpy(array)
        return fetched

    def load(self, write: Callable[..., None], *options: object) -> Launch:
        """Compile the kernel that `write(kernel, *options)` writes, and load it on the GPU."""
        write(kernel := GpuKernel(), *options)
        module = self._cupy.cuda.Module()
        module.load(to_ptx(kernel.assembly()).encode("ascii"))
        return Launch(kernel, module.get_function(ENTRY))


first_device = cache(Device)
