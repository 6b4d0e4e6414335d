"""Machine code that advances a vector of sessions, a session to a lane."""

import ctypes
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from crapsim._compiler.codegen.emit import Emitter
from crapsim._compiler.ir.interpreter import Array
from crapsim._compiler.ir.program import ROLL, STATUS, Program

# How many sessions advance together, and how many steps of rolls the ring holds.
SESSION_LANES, RING = 8, 64

# One step is too brief to be worth releasing the GIL for.
_STEP = ctypes.PYFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2)


@dataclass(frozen=True, eq=False)
class Loaded:
    """A function in machine code, which lives as long as this object."""

    address: int


@dataclass(frozen=True)
class MachineStep:
    """A compiled loop: ``step(state, ring, now, until)`` returns the step that it reached."""

    function: Loaded
    program: Program
    bits: int
    rows: dict[str, int]  # where each variable lies in the state, in rows of one word a lane
    size: int

    def _views(self, states: Array) -> dict[str, Array]:
        """Pick each variable's lanes out of states whose last axis holds all the rows."""
        views = {}
        for variable in self.program.variables:
            rest = states[..., self.rows[variable.name] * SESSION_LANES :]
            views[variable.name] = (
                rest[..., : SESSION_LANES * 64 // self.bits].view(float)
                if variable.type == "float"
                else rest[..., :SESSION_LANES]
            )
        return views

    def trace(self, start: Mapping[str, Array], rolls: Array) -> dict[str, Array]:
        """Play rows of rolls from given variables. Return those at the start and after each row.

        There is a column for each session, and a multiple of `SESSION_LANES` of them.
        """
        steps, sessions = rolls.shape
        ring = np.ascontiguousarray(rolls, f"i{self.bits // 8}").reshape(steps, -1, SESSION_LANES)
        states = np.empty((steps + 1, ring.shape[1], self.size * SESSION_LANES), ring.dtype)
        views, step = self._views(states), _STEP(self.function.address)
        booleans = {each.name for each in self.program.variables if each.type == "bool"}
        for name, view in views.items():
            values = start[name].reshape(-1, SESSION_LANES)
            view[0] = -values.astype(int) if name in booleans else values
        for before, after, row in zip(states, states[1:], ring, strict=False):
            after[:] = before
            state, roll = after.ctypes.data, row.ctypes.data
            for vector in range(len(row)):
                step(state + vector * after.strides[0], roll + vector * row.strides[0], 0, 1)
        return {
            name: (view != 0 if name in booleans else view).reshape(-1, sessions)
            for name, view in views.items()
        }


def host() -> tuple[str, str]:
    """Name the processor and its features. numba's settings for them hold here too."""
    import llvmlite.binding as llvm
    from numba import config

    name, features = config.CPU_NAME, config.CPU_FEATURES
    if features is None:
        features = "" if name else llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), features


def _free(engine: Any, context: Any) -> None:
    engine.close()
    context.close()


def load(assembly: str, function: str) -> Loaded:
    """Compile a module for this machine."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = host()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu=name, features=features, opt=2, jit=True)
    module = llvm.parse_assembly(assembly, context := llvm.create_context())
    module.verify()
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    loaded = Loaded(engine.get_function_address(function))
    # Left to the garbage collector, the context may go before its engine, which is a crash.
    weakref.finalize(loaded, _free, engine, context).atexit = False
    return loaded


def _assembly(program: Program, bits: int, rows: dict[str, int]) -> str:
    e = Emitter(SESSION_LANES, bits, has_avx2="+avx2" in host()[1].split(","))
    words, kinds = e.types["int"], {variable.name: variable.type for variable in program.variables}
    e.lines += [
        "define i64 @step(ptr noalias %state, ptr noalias %ring, i64 %first, i64 %until)",
        "nounwind {",
        "entry:",
    ]
    address = {
        name: e.put(f"getelementptr {words}, ptr %state, i64 {row}") for name, row in rows.items()
    }

    def read(name: str) -> str:
        if name != ROLL:
            return e.put(f"load {e.types[kinds[name]]}, ptr {address[name]}, align 4")
        at = e.put(f"getelementptr {words}, ptr %ring, i64 {e.put(f'and i64 %now, {RING - 1}')}")
        return e.put(f"load {words}, ptr {at}, align 4")

    def write(name: str, value: str) -> None:
        # Volatile, or LLVM makes masked stores, which are very slow on AMD processors.
        e.do(f"store volatile {e.types[kinds[name]]} {value}, ptr {address[name]}, align 4")

    # A lane whose session has ended starts the next.
    ended = e.compare("icmp ne", "int", read(STATUS), "zeroinitializer")
    for name, kind, initial, *_ in program.variables:
        write(name, e.select(ended, kind, e.constant(kind, initial), read(name)))
    e.lines += ["  br label %loop", "loop:", "  %now = phi i64 [%first, %entry], [%next, %loop]"]
    e.step(program, read, write)
    ends = e.put(f"icmp ne {words} {read(STATUS)}, zeroinitializer")
    ends = e.put(f"bitcast {e.vector('i1')} {ends} to i{SESSION_LANES}")
    none = e.put(f"icmp eq i{SESSION_LANES} {ends}, 0")
    e.do("%next = add i64 %now, 1")
    again = e.put(f"and i1 {none}, {e.put('icmp slt i64 %next, %until')}")
    e.lines += [f"  br i1 {again}, label %loop, label %done", "done:", "  ret i64 %next", "}"]
    return e.module()


@lru_cache(maxsize=256)
def compile_step(program: Program, bits: int) -> MachineStep:
    rows, size = {}, 0
    for variable in program.variables:
        rows[variable.name] = size
        size += 64 // bits if variable.type == "float" else 1
    return MachineStep(load(_assembly(program, bits, rows), "step"), program, bits, rows, size)
