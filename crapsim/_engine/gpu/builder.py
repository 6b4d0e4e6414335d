"""What a kernel has on a GPU alone: threads, and memory that they share."""

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Array, Value


class GpuKernel(Kernel):
    def __init__(self) -> None:
        super().__init__()
        self.saved_words = 0  # that each thread keeps between launches
        self._place, self._block_size = self._register("tid"), self._register("ntid")
        self.thread = self._register("ctaid") * self._block_size + self._place
        self.threads = self._register("nctaid") * self._block_size

    def _register(self, name: str) -> Value:
        return Value(self, self.intrinsic(f"nvvm.read.ptx.sreg.{name}.x", "i32"), 32).to(64)

    def zeros(self, size: int, bits: int) -> Array:
        """Make an array that is this thread's own."""
        array = self.scratch(size, bits)
        for index in range(size):
            array[index] = 0
        return array

    def shared_copy(self, source: Array, size: int) -> Array:
        """Copy 32-bit words to a block's fast memory. Every thread must get here."""
        name = self.fresh("@shared")
        self._declarations[f"{name} = internal addrspace(3) global [{size} x i32] undef"] = None
        self._declarations["declare void @llvm.nvvm.barrier0()"] = None
        copy = Array(self, self.put(f"addrspacecast ptr addrspace(3) {name} to ptr"), 32, size)
        with self.count(self._place, size, self._block_size) as index:
            copy[index] = source[index]
        self.do("call void @llvm.nvvm.barrier0()")
        return copy

    def assembly(self) -> str:
        return self._module("ptx_kernel void", "  ret void")
