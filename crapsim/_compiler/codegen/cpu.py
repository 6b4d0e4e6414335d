"""Compiles kernels to machine code for this machine's processor, and calls them from Python.

It also finds out which vector instructions the processor has, and uses x86's permutes (instructions
that rearrange a vector's lanes) to look up small tables without reading memory.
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
from crapsim._compiler.codegen.kernel import ENTRY, Array, Kernel, Operand, Value

Argument = NDArray[Any] | int | None

# What a long-running kernel returns. It pauses so that Python sees Ctrl-C, and is called again.
DONE, PAUSED = 0, 1

_MOST_PERMUTES = 16  # a table that needs more is read from memory
# By the bits of a lane, the suffixes of AVX-512's permute of one register and of two.
_AVX512_NAMES = {8: ("qi", "qi"), 16: ("hi", "hi"), 32: ("si", "d"), 64: ("di", "q")}
_WORKSPACE = "workspace"
# The instructions that LLVM picks for this function show what a processor has, whatever its name.
_PROBE = f"""define <64 x i8> @probe(<64 x i8> %a, <64 x i8> %b) {{
  %sum = add <64 x i8> %a, %b
  %mixed = shufflevector <64 x i8> %sum, <64 x i8> poison,
    <64 x i32> <{", ".join(f"i32 {lane * 23 % 64}" for lane in range(64))}>
  ret <64 x i8> %mixed
}}"""


class Target(NamedTuple):
    """A processor to compile for: LLVM's name and features for it, and its vector instructions."""

    name: str
    features: str
    checks_bounds: bool  # whether kernels test each index into an array
    has_avx2: bool = False
    has_avx512: bool = False
    permutes_bytes: bool = False  # whether it can move bytes across a whole 512-bit vector

    @property
    def vector_bits(self) -> int:
        """The width of a kernel's vectors. With 128-bit registers, a vector takes two of them."""
        return 512 if self.has_avx512 else 256

    def machine(self) -> Any:
        """Make llvmlite's code generator for this processor."""
        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            cpu=self.name, features=self.features, opt=2, jit=True
        )


@cache
def _target(name: str | None, features: str | None, checks_bounds: bool) -> Target:
    """Describe a processor, by default this machine's, by compiling a small function for it."""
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
    """Describe this machine's processor, as numba's environment variables may restrict it."""
    name, features = map(os.environ.get, ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"))
    return _target(name, features, os.environ.get("NUMBA_BOUNDSCHECK") == "1")


@dataclass(frozen=True, eq=False)
class Loaded:
    """The address of a function in machine code. The code is freed along with this object."""

    address: int


def _free(engine: Any, context: Any) -> None:
    engine.close()
    context.close()


def load(assembly: str, function: str, target: Target) -> Loaded:
    """Compile LLVM assembly to machine code, and return one of its functions.

    Kernels are written just as they should run, so only three quick optimisations are applied.
    """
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


def _x86(name: str, first: Value, *others: Value) -> Value:
    """Write one x86 instruction whose result has the type of its first operand."""
    args = ((x.type, x.name) for x in (first, *others))
    result = first.kernel.intrinsic(f"x86.{name}", first.type, *args)
    return Value(first.kernel, result, first.bits, first.lanes)


def _permute_avx512(k: Kernel, index: Value, entries: Sequence[int]) -> Value:
    """Return `entries[index]`, for a table that fills one or two 512-bit registers."""
    (one, two), lanes = _AVX512_NAMES[index.bits], index.lanes
    low = k.vector(entries[:lanes], index.bits)
    if len(entries) == lanes:
        return _x86(f"avx512.permvar.{one}.512", low, index)
    return _x86(f"avx512.vpermi2var.{two}.512", low, index, k.vector(entries[lanes:], low.bits))


def _permute_avx2(k: Kernel, index: Value, entries: Sequence[int]) -> Value:
    """Return `entries[index]` by AVX2, for a table of 8 entries of 32 bits or 16 narrower."""
    if index.bits == 32:
        return _x86("avx2.permd", k.vector(entries, 32), index)

    def byte_at(shift: int) -> Value:
        # An index with its top bit set gives zero, which clears the other byte of a word.
        picks = index & 15 if index.bits == 8 else index & 15 | 0x8000
        table = k.vector([entry >> shift for entry in entries] * 2, 8)
        return _x86("avx2.pshuf.b", table, picks.view(8)).view(index.bits)

    if index.bits == 8 or all(0 <= entry < 256 for entry in entries):
        return byte_at(0)
    return byte_at(0) | byte_at(8) << 8


class CpuKernel(Kernel):
    """A kernel that is being written for the CPU.

    It returns a 64-bit number, and each of its array parameters is followed by that array's size.
    """

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target, self.workspace_bytes = target, 0
        self.gathered_bits = 32 if target.has_avx512 else 16

    def array(self, name: str, bits: int = 64) -> Array:
        return Array(self, super().array(name, bits).pointer, bits, self.number(f"{name}.size"))

    def check_bounds(self, array: Array, index: Value, lanes: int) -> None:
        """If the target checks bounds, stop the process when an index is out of range."""
        if self.target.checks_bounds:
            self._declarations["declare void @llvm.trap()"] = None
            with self.when((index < 0) | (index + lanes > array.size)):
                self.do("call void @llvm.trap()")

    def kept(self, size: int, bits: int = 64) -> Array:
        """Make an array that starts as zeros, and keeps its contents between calls of the kernel.

        It lies in a block of memory that `CompiledKernel.bind` allocates.
        """
        array = self.array(_WORKSPACE, 8).after(self.workspace_bytes)
        self.workspace_bytes += -(-size * bits // 8 // CACHE_LINE) * CACHE_LINE
        return Array(self, array.pointer, bits, size)

    def lookup(self, index: Value, entries: Sequence[int]) -> Value:
        """Return `entries[index]` for each lane. A small table is kept in vector registers.

        That is far quicker than reading memory. A table that is too large for one permute
        instruction is halved, and a bit of the index chooses between the halves.
        """
        t, width = self.target, index.bits * index.lanes
        if t.has_avx512 and width == 512 and (index.bits > 8 or t.permutes_bytes):
            permute, size = _permute_avx512, index.lanes * (2 if len(entries) > index.lanes else 1)
        elif t.has_avx2 and width == 256 and index.bits <= 32:
            permute, size = _permute_avx2, 8 if index.bits == 32 else 16
        else:
            return super().lookup(index, entries)
        if len(entries) > size * _MOST_PERMUTES:
            return super().lookup(index, entries)

        @cache
        def in_upper_half(half: int) -> Value:
            return (index & half).ne(0)

        @cache
        def among(part: tuple[int, ...]) -> Value:
            if len(part) > size:
                half = 1 << (len(part) - 1).bit_length() - 1
                return in_upper_half(half).choose(among(part[half:]), among(part[:half]))
            if len(set(part)) == 1:
                return self.cast(part[0], index.bits, index.lanes)
            return permute(self, index, part + part[-1:] * (size - len(part)))

        return among(tuple(entries))

    def _gather(self, array: Array, index: Value) -> Value:
        """Read `array[index]` one lane at a time, unless AVX-512 can read them all at once.

        LLVM's own way is three times as long, as it works out the addresses in vectors.
        """
        if index.lanes == 1 or self.target.has_avx512:
            return super()._gather(array, index)
        places, items = self.scratch(index.lanes, index.bits), self.cast(0, array.bits, index.lanes)
        places.register(0, index.lanes).set(index, volatile=True)
        for lane in range(index.lanes):
            items = items.with_lane(lane, array.register(places.register(lane).fetched()))
        return items

    def call(self, function: Value, *arguments: Array | Operand) -> Value:
        """Write a call to the kernel at the address `function`, and return its result.

        The arguments must be in the order in which that kernel declared its parameters.
        """
        texts = [
            f"ptr {x.pointer}, {self.cast(x.size, 64).typed}"
            if isinstance(x, Array)
            else self.cast(x, 64).typed
            for x in arguments
        ]
        address = self.put(f"inttoptr {function.typed} to ptr")
        return Value(self, self.put(f"call i64 {address}({', '.join(texts)})"), 64)

    def leave(self, result: Operand) -> None:
        """Write a `return` from the kernel."""
        self.do(f"ret {self.cast(result, 64).typed}")
        self._lines.append(f"{self._fresh('unreached')}:")

    def leave_if(self, condition: Value, result: Operand) -> None:
        with self.when(condition):
            self.leave(result)

    def assembly(self) -> str:
        return self._module("i64", "  ret i64 0")


class CompiledKernel:
    """A kernel in machine code, which Python calls with arguments by name and without the GIL."""

    def __init__(self, kernel: CpuKernel) -> None:
        self._loaded = load(kernel.assembly(), ENTRY, kernel.target)
        self._parameters, self._workspace_bytes = kernel.parameters, kernel.workspace_bytes
        self.address = self._loaded.address
        words = [ctypes.c_int64] * (1 + len(self._parameters))
        self._call = ctypes.CFUNCTYPE(*words)(self.address)
        # A bare call with numbers in order, for a kernel too short to be worth releasing the GIL.
        self.holding_the_gil = ctypes.PYFUNCTYPE(*words)(self.address)

    def bind(self, **given: Argument) -> Callable[[], int]:
        """Return a function that calls the kernel with these arguments. Extra ones are ignored.

        The function has its own workspace, so the kernel's `kept` arrays last from call to call.
        """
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
        vars(bound).update(arrays=given, code=self)  # so that neither is freed too early
        return bound

    def __call__(self, **given: Argument) -> int:
        return self.bind(**given)()


def cpu_kernel(write: Callable[..., None]) -> Callable[..., CompiledKernel]:
    """Decorate a function `write(k, *options)` that writes a kernel for the CPU.

    The decorated function takes only the options, and returns the kernel in machine code. It
    compiles once for each processor and set of options.
    """

    @cache
    def compiled(target: Target, *options: object) -> CompiledKernel:
        write(kernel := CpuKernel(target), *options)
        return CompiledKernel(kernel)

    @wraps(write)
    def function(*options: object) -> CompiledKernel:
        with compiling:
            return compiled(host(), *options)

    return function
