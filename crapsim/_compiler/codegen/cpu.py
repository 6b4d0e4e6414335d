"""Kernels for this machine's processor: what it can do, and how they are loaded and called.

Looks up small tables inside x86 vector registers, which is far quicker than a gather.
"""

import ctypes
import os
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial, wraps
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.aligned import CACHE_LINE, aligned_zeros
from crapsim._base.forks import compiling
from crapsim._compiler.codegen.kernel import ENTRY, Kernel
from crapsim._compiler.codegen.values import Array, Operand, Register, Value

_MOST_PERMUTES = 16
# AVX-512 has a permute of one register and a permute of two, for each width of lane.
_AVX512_NAMES = {8: ("qi", "qi"), 16: ("hi", "hi"), 32: ("si", "d"), 64: ("di", "q")}


def _x86(k: Kernel, name: str, *args: Value) -> Value:
    first = args[0]
    result = k.intrinsic(f"x86.{name}", first.type, *((x.type, x.name) for x in args))
    return Value(k, result, first.bits, first.lanes)


def _avx512(k: Kernel, index: Value, entries: Sequence[int]) -> Value:
    (one, two), lanes = _AVX512_NAMES[index.bits], index.lanes
    low = k.vector(entries[:lanes], index.bits)
    if len(entries) == lanes:
        return _x86(k, f"avx512.permvar.{one}.512", low, index)
    return _x86(k, f"avx512.vpermi2var.{two}.512", low, index, k.vector(entries[lanes:], low.bits))


def _avx2(k: Kernel, index: Value, entries: Sequence[int]) -> Value:
    if index.bits == 32:
        return _x86(k, "avx2.permd", k.vector(entries, 32), index)

    def byte_at(shift: int) -> Value:
        # An index with its top bit set gives zero, which clears the other byte of a word.
        picks = index & 15 if index.bits == 8 else index & 15 | 0x8000
        table = k.vector([entry >> shift for entry in entries] * 2, 8)
        return _x86(k, "avx2.pshuf.b", table, picks.view(8)).view(index.bits)

    if index.bits == 8 or all(0 <= entry < 256 for entry in entries):
        return byte_at(0)
    return byte_at(0) | byte_at(8) << 8


def permuted(
    k: Kernel, index: Value, entries: Sequence[int], avx2: bool, avx512: bool, of_bytes: bool
) -> Value | None:
    """Return None if the processor has no such instructions, or the table is too large."""
    width = index.bits * index.lanes
    if avx512 and width == 512 and (index.bits > 8 or of_bytes):
        permute, size = _avx512, index.lanes * (1 + (len(entries) > index.lanes))
    elif avx2 and width == 256 and index.bits <= 32:
        permute, size = _avx2, 8 if index.bits == 32 else 16
    else:
        return None
    if len(entries) > size * _MOST_PERMUTES:
        return None

    @cache
    def in_upper_half(half: int) -> Value:
        return (index & half).ne(0)

    @cache
    def among(own: tuple[int, ...]) -> Value:
        if len(own) <= size:
            padded = own + own[-1:] * (size - len(own))
            is_even = len(set(own)) == 1
            return k.cast(own[0], index.bits, index.lanes) if is_even else permute(k, index, padded)
        half = 1 << (len(own) - 1).bit_length() - 1
        return in_upper_half(half).choose(among(own[half:]), among(own[:half]))

    return among(tuple(entries))


Argument = NDArray[Any] | int | None

DONE, PAUSED = 0, 1  # what a kernel returns. It pauses so that Ctrl-C is seen, and is called again

_WORKSPACE = "workspace"
# LLVM's own choice of instructions for this shows what a processor has, however it is named.
_PROBE = f"""define <64 x i8> @probe(<64 x i8> %a, <64 x i8> %b) {{
  %sum = add <64 x i8> %a, %b
  %mixed = shufflevector <64 x i8> %sum, <64 x i8> poison,
    <64 x i32> <{", ".join(f"i32 {lane * 23 % 64}" for lane in range(64))}>
  ret <64 x i8> %mixed
}}"""


class Target(NamedTuple):
    """A processor. With 512-bit vectors, it also has mask registers."""

    name: str
    features: str
    checks_bounds: bool
    has_avx2: bool = False
    has_avx512: bool = False
    permutes_bytes: bool = False  # across a whole 512-bit vector

    @property
    def vector_bits(self) -> int:
        """Where registers have 128 bits, two of them make a vector."""
        return 512 if self.has_avx512 else 256

    def machine(self) -> Any:
        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            cpu=self.name, features=self.features, opt=2, jit=True
        )


@cache
def _target(name: str | None, features: str | None, checks_bounds: bool) -> Target:
    import llvmlite.binding as llvm

    if features is None:  # a name alone must not bring in what this machine lacks
        features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
    name = None if name == "native" else name
    target = Target(name or llvm.get_host_cpu_name(), features, checks_bounds)
    with llvm.create_context() as context, llvm.parse_assembly(_PROBE, context) as probe:
        text = target.machine().emit_assembly(probe)
    sums = [line for line in text.splitlines() if "vpaddb" in line]
    is_wide = any("zmm" in line for line in sums)
    return target._replace(
        has_avx2=is_wide or any("ymm" in line for line in sums),
        has_avx512=is_wide,
        permutes_bytes=is_wide and "vpermb" in text,
    )


def host() -> Target:
    """Describe this machine's processor. numba's settings hold for our own kernels too."""
    name, features = map(os.environ.get, ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"))
    return _target(name, features, os.environ.get("NUMBA_BOUNDSCHECK") == "1")


@dataclass(frozen=True, eq=False)
class Loaded:
    """A function in machine code, which lives as long as this object."""

    address: int


def _free(engine: Any, context: Any) -> None:
    engine.close()
    context.close()


def load(assembly: str, function: str, target: Target) -> Loaded:
    """Compile a module. Kernels are written as they should run, so it is hardly optimized."""
    import llvmlite.binding as llvm

    machine = target.machine()
    module = llvm.parse_assembly(assembly, context := llvm.create_context())
    module.verify()
    with llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()) as builder:
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()  # variables go from memory to registers
        passes.add_aggressive_dce_pass()
        passes.add_loop_rotate_pass()
        passes.run(module, builder)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    loaded = Loaded(engine.get_function_address(function))
    # Left to the garbage collector, the context may go before its engine, which is a crash.
    weakref.finalize(loaded, _free, engine, context).atexit = False
    return loaded


class CpuKernel(Kernel):
    """It returns a number. Each array is passed with its size."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target, self.workspace_bytes = target, 0

    def array(self, name: str, bits: int = 64) -> Array:
        return Array(self, super().array(name, bits).pointer, bits, self.number(f"{name}.size"))

    def check_bounds(self, array: Array, index: Value, lanes: int) -> None:
        if self.target.checks_bounds:
            self._declarations["declare void @llvm.trap()"] = None
            with self.when((index < 0) | (index + lanes > array.size)):
                self.do("call void @llvm.trap()")

    def kept(self, size: int, bits: int = 64) -> Array:
        """Make an array that starts as zeros, and lasts from one call to the next."""
        array = self.array(_WORKSPACE, 8).after(self.workspace_bytes)
        self.workspace_bytes += -(-size * bits // 8 // CACHE_LINE) * CACHE_LINE
        return Array(self, array.pointer, bits, size)

    def kept_variable(self, bits: int = 64, lanes: int = 1) -> Register:
        return self.kept(lanes, bits).register(0, lanes)

    def lookup(self, index: Value, entries: Sequence[int]) -> Value:
        t = self.target
        found = permuted(self, index, entries, t.has_avx2, t.has_avx512, t.permutes_bytes)
        return super().lookup(index, entries) if found is None else found

    def call(self, function: Value, *arguments: Array | Operand) -> Value:
        """Call another kernel by its address, with its parameters in order."""
        texts = [
            f"ptr {x.pointer}, {self.cast(x.size, 64).typed}"
            if isinstance(x, Array)
            else self.cast(x, 64).typed
            for x in arguments
        ]
        address = self.put(f"inttoptr {function.typed} to ptr")
        return Value(self, self.put(f"call i64 {address}({', '.join(texts)})"), 64)

    def leave(self, result: Operand) -> None:
        self.do(f"ret {self.cast(result, 64).typed}")
        self._lines.append(f"{self.fresh('unreached')}:")

    def leave_if(self, condition: Value, result: Operand) -> None:
        with self.when(condition):
            self.leave(result)

    def assembly(self) -> str:
        return self._module("i64", "  ret i64 0")


class CompiledKernel:
    """A kernel in machine code. Calls do not hold the GIL."""

    def __init__(self, kernel: CpuKernel) -> None:
        self._loaded = load(kernel.assembly(), ENTRY, kernel.target)
        self._parameters, self._workspace_bytes = kernel.parameters, kernel.workspace_bytes
        self.address = self._loaded.address
        words = [ctypes.c_int64] * (1 + len(self._parameters))
        self._call = ctypes.CFUNCTYPE(*words)(self.address)
        # For a kernel of numbers alone, which ends sooner than the GIL could be passed on.
        self.holding_the_gil = ctypes.PYFUNCTYPE(*words)(self.address)

    def bind(self, **given: Argument) -> Callable[[], int]:
        """Fix the arguments, and give the kernel a new workspace. Extra arguments are ignored."""
        if self._workspace_bytes:
            given[_WORKSPACE] = aligned_zeros(self._workspace_bytes)
        words = []
        for name, bits in self._parameters.items():
            if isinstance(value := given[name], np.ndarray):
                if 8 * value.itemsize != bits or not value.flags.c_contiguous:
                    raise TypeError(f"{name} must be a contiguous array of {bits}-bit numbers")
                given[f"{name}.size"], value = value.size, value.ctypes.data
            elif bits:
                assert value is None, "an array is needed, or None if it will not be used"
                given[f"{name}.size"] = 0
            words.append(value or 0)
        bound = partial(self._call, *words)
        vars(bound).update(arrays=given, code=self)  # which must live as long as it does
        return bound

    def __call__(self, **given: Argument) -> int:
        return self.bind(**given)()


def cpu_kernel(write: Callable[..., None]) -> Callable[..., CompiledKernel]:
    """Make `write(kernel, *options)` a function of the options, which compiles it once."""

    @cache
    def compiled(target: Target, *options: object) -> CompiledKernel:
        write(kernel := CpuKernel(target), *options)
        return CompiledKernel(kernel)

    @wraps(write)
    def function(*options: object) -> CompiledKernel:
        with compiling:
            return compiled(host(), *options)

    return function
