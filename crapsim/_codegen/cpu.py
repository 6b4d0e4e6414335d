"""Machine code that advances a vector of sessions, a session to a lane."""

from functools import lru_cache
from typing import Any, NamedTuple

from crapsim._codegen.emit import Emitter
from crapsim._compiler.table import ROLL
from crapsim._ir.program import STATUS, Program
from crapsim._kernels.layout import RING, SESSION_LANES


class Step(NamedTuple):
    """A compiled loop: ``step(state, ring, now, until)`` returns the step that it reached."""

    address: int
    rows: dict[str, int]  # where each variable lies in the state, in rows of one word a lane
    size: int
    engine: Any  # owns the code


def host() -> tuple[str, str]:
    """Name the processor and its features. numba's settings for them hold here too."""
    import llvmlite.binding as llvm
    from numba import config

    name, features = config.CPU_NAME, config.CPU_FEATURES
    if features is None:
        features = "" if name else llvm.get_host_cpu_features().flatten()
    return name or llvm.get_host_cpu_name(), features


def load(assembly: str, function: str) -> tuple[int, Any]:
    """Compile a module for this machine. Return a function's address, and its owner."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = host()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu=name, features=features, opt=2, jit=True)
    module = llvm.parse_assembly(assembly, llvm.create_context())
    module.verify()
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine.get_function_address(function), engine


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
    following = e.step(program, read)
    for name, value in following.items():
        write(name, value)
    ends = e.put(f"icmp ne {words} {following[STATUS]}, zeroinitializer")
    ends = e.put(f"bitcast {e.vector('i1')} {ends} to i{SESSION_LANES}")
    none = e.put(f"icmp eq i{SESSION_LANES} {ends}, 0")
    e.do("%next = add i64 %now, 1")
    again = e.put(f"and i1 {none}, {e.put('icmp slt i64 %next, %until')}")
    e.lines += [f"  br i1 {again}, label %loop, label %done", "done:", "  ret i64 %next", "}"]
    return e.module()


@lru_cache(maxsize=256)
def compile_step(program: Program, bits: int) -> Step:
    rows, size = {}, 0
    for variable in program.variables:
        rows[variable.name] = size
        size += 64 // bits if variable.type == "float" else 1
    address, engine = load(_assembly(program, bits, rows), "step")
    return Step(address, rows, size, engine)
