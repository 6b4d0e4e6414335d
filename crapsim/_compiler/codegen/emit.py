"""Writes a compiled strategy's program into a kernel, for one session or for a vector of them.

Every value is held as a whole number. A float is held as its 64 bits, and is converted only around
the operations on floats, which costs no machine instruction.
"""

import ctypes
import math
import operator
import struct
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations

from crapsim._compiler.codegen.kernel import Kernel, Register, Value, type_of
from crapsim._compiler.codegen.order import in_order
from crapsim._compiler.ir.ops import FUNCTIONS, LIBM, OPERATORS, Op
from crapsim._compiler.ir.program import INPUT, ROLL, STATUS, Instruction, Program, Variable

_ON_WORDS: dict[Op, Callable[..., Value]] = {
    **OPERATORS,
    Op.ASSUME: Value.now,
    Op.NOT: operator.invert,
    Op.AND: operator.and_,
    Op.MIN: Value.least,
    Op.MAX: Value.most,
}
_ON_FLOATS = {Op.ADD: "fadd", Op.SUB: "fsub", Op.MUL: "fmul", Op.DIV: "fdiv"}
_FLOAT_COMPARISONS = {Op.FLOAT_LESS: "olt", Op.FLOAT_AT_MOST: "ole", Op.FLOAT_EQUAL: "oeq"}


def stored_bits(variable: Variable, bits: int) -> int:
    """Return the width in which a variable is stored, where whole numbers have `bits` bits."""
    return 64 if variable.type == "float" else bits


def _address_of(function: Op) -> int | None:
    """Find a function's address in the C library that Python's `math` module is linked to."""
    library = "ucrtbase" if sys.platform == "win32" else getattr(math, "__file__", None)
    return ctypes.cast(ctypes.CDLL(library)[function.value], ctypes.c_void_p).value


def _quotient(x: Value, lowest: float, divisor: int) -> Value:
    """Divide by a positive constant, rounding down, where `x` is at least `lowest`.

    Only unsigned division rounds down, so a multiple of the divisor is added first to lift `x` to
    zero or more, and is taken off afterwards.
    """
    if divisor.bit_count() == 1:
        return x.signed_shift(divisor.bit_length() - 1)
    lift = -int(min(lowest, 0) // divisor)
    return (x + lift * divisor).unsigned_divide(divisor) - lift


def _counted(steps: Sequence[Instruction], at: int) -> tuple[int, int] | None:
    """If an instruction is `x + (1 if condition else 0)`, return the places of those two."""
    for total, term in permutations(steps[at].args) if steps[at].op is Op.ADD else ():
        if steps[term].op is Op.SELECT and steps[term].type == "int":
            condition, *arms = steps[term].args
            if [(steps[x].op, steps[x].value) for x in arms] == [(Op.CONST, 1), (Op.CONST, 0)]:
                return total, condition
    return None


class Emitter:
    """Generates the LLVM code for a compiled strategy's instructions. `stored` has its variables.

    A true boolean is stored as an integer of all ones. While a roll is computed it is one bit if
    the processor `has_masks` (registers with a bit for each vector lane), and otherwise stays so
    wide.
    """

    def __init__(
        self, kernel: Kernel, program: Program, stored: Mapping[str, Register], has_masks: bool
    ) -> None:
        self._k, self._program, self._stored, self._has_masks = kernel, program, stored, has_masks
        self._lanes, self._bits = stored[STATUS].lanes, stored[STATUS].bits
        self._doubles = type_of("double", self._lanes)

    def _constant(self, kind: str, value: float) -> Value:
        if kind == "float":
            text = f"0x{struct.pack('>d', value).hex()}"
            return self._bits_of(f"splat (double {text})" if self._lanes > 1 else text)
        if kind == "bool":
            return self._k.cast(-int(value), 1 if self._has_masks else self._bits, self._lanes)
        return self._k.cast(int(value), self._bits, self._lanes)

    def _as_doubles(self, bits: Value) -> str:
        return self._k.put(f"bitcast {bits.typed} to {self._doubles}")

    def _bits_of(self, floats: str) -> Value:
        text = f"bitcast {self._doubles} {floats} to {type_of('i64', self._lanes)}"
        return Value(self._k, self._k.put(text), 64, self._lanes)

    def _boolean(self, condition: Value) -> Value:
        """Widen a comparison's one-bit result to a full integer, if the CPU has no bit masks."""
        if self._has_masks:
            return condition
        # Without the fence, LLVM narrows the words to bits, and then has to widen them again.
        return condition.to(self._bits, signed=True).fenced()

    def _read(self, variable: Variable) -> Value:
        word = self._stored[variable.name].now()
        return word < 0 if variable.type == "bool" and self._has_masks else word

    def _write(
        self, variable: Variable, value: Value, where: Value | None, adds: bool = False
    ) -> None:
        """Store a value in a variable, or add it, in the lanes where `where` holds or in all."""
        stored = self._stored[variable.name]
        value = value.to(stored.bits, signed=True)
        if where is not None:
            otherwise = self._constant("int", 0) if adds else stored.now()
            value = self._select(variable.type, where, value, otherwise)
        # Volatile, or LLVM makes masked stores, which are very slow on AMD processors.
        stored.set(stored + value if adds else value, volatile=where is not None)

    def _select(self, kind: str, condition: Value, if_true: Value, if_false: Value) -> Value:
        if kind == "float":
            mask = condition if self._has_masks else condition < 0
            arms = (f"{self._doubles} {self._as_doubles(x)}" for x in (if_true, if_false))
            return self._bits_of(self._k.put(f"select {mask.typed}, {', '.join(arms)}"))
        if self._has_masks:
            return condition.choose(if_true, if_false)
        zero = self._constant("int", 0).name
        if if_true.name == zero:
            return ~condition & if_false
        if if_false.name == zero:
            return condition & if_true
        # x86 blends by the sign of each byte, and not of each word.
        return (condition.view(8) < 0).choose(if_true.view(8), if_false.view(8)).view(self._bits)

    def _lookup(self, index: Value, entries: tuple[int, ...]) -> Value:
        """Return `entries[index]`. A short table of zeros and ones is packed into one word."""
        if self._bits > 16 and len(entries) < self._bits and set(entries) <= {0, 1}:
            packed = sum(entry << i for i, entry in enumerate(entries))
            return self._constant("int", packed) >> (index & self._bits - 1) & 1
        return self._k.lookup(index, entries)

    def _call_c_library(self, function: Op, args: list[str]) -> str:
        """Apply a function such as `exp` to each lane, by calling the same C code as Python does.

        The call is by address, since LLVM may replace or rewrite a function that it knows by name.
        Only vectors come here: a GPU is never given a program with such a function.
        """
        k, doubles, result = self._k, self._doubles, "poison"
        callee = k.put(f"inttoptr i64 {_address_of(function)} to ptr")
        for lane in range(self._lanes):
            each = ("double " + k.put(f"extractelement {doubles} {x}, i32 {lane}") for x in args)
            value = k.put(f"call double {callee}({', '.join(each)})")
            result = k.put(f"insertelement {doubles} {result}, double {value}, i32 {lane}")
        return result

    def _float_operation(self, op: Op, args: list[Value]) -> Value:
        """Write an operation that takes floats or makes one."""
        k, doubles, lanes = self._k, self._doubles, self._lanes
        wide = max(self._bits, 32)  # processors convert no narrower whole numbers
        if op is Op.TO_FLOAT:
            whole = args[0].to(wide, signed=True)
            return self._bits_of(k.put(f"sitofp {whole.typed} to {doubles}"))
        floats = list(map(self._as_doubles, args))
        operands = f"{doubles} {', '.join(floats)}"
        if op is Op.TO_INT:
            name = k.put(f"fptosi {operands} to {type_of(f'i{wide}', lanes)}")
            return Value(k, name, wide, lanes).frozen().to(self._bits)
        if op in _FLOAT_COMPARISONS:
            holds = k.put(f"fcmp {_FLOAT_COMPARISONS[op]} {operands}")
            return self._boolean(Value(k, holds, 1, lanes))
        if op in LIBM:
            return self._bits_of(self._call_c_library(op, floats))
        if op in FUNCTIONS:
            name = f"{op.value}.v{lanes}f64" if lanes > 1 else f"{op.value}.f64"
            return self._bits_of(k.intrinsic(name, doubles, *((doubles, x) for x in floats)))
        return self._bits_of(k.put(f"{_ON_FLOATS[op]} {operands}"))

    def _operation(self, instruction: Instruction, args: list[Value]) -> Value:
        op, sources = instruction.op, [self._program.instructions[i] for i in instruction.args]
        if op is Op.CONST:
            return self._constant(instruction.type, instruction.value)
        if op is Op.SELECT:
            return self._select(instruction.type, *args)
        if "float" in (instruction.type, sources[0].type):
            return self._float_operation(op, args)
        if op in (Op.LESS, Op.EQUAL):
            return self._boolean(args[0] < args[1] if op is Op.LESS else args[0].eq(args[1]))
        if op is Op.QUOTIENT:
            return _quotient(args[0], sources[0].domain.low, sources[1].value)
        if op is Op.LOOKUP:
            return self._lookup(args[0], instruction.value)
        return _ON_WORDS[op](*args)

    def begin(self, first: Mapping[str, float | Value], where: Value | None = None) -> None:
        """Write code that sets the variables to `first`, in the lanes where `where` holds."""
        mask = None if where is None else self._boolean(where)
        for variable in self._program.variables:
            if not isinstance(value := first[variable.name], Value):
                value = self._constant(variable.type, value)
            self._write(variable, value, mask)

    def step(self, roll: Value, where: Value | None = None) -> None:
        """Write code that plays one roll, and updates the variables in lanes where `where` holds.

        Variables are read as late and written as early as possible, which spares registers.
        """
        steps, variables = self._program.instructions, {v.name: v for v in self._program.variables}
        read_at = {step.value: i for i, step in enumerate(steps) if step.op is Op.VARIABLE}
        values = {i: roll.to(self._bits) for name, i in read_at.items() if name == ROLL}
        mask = None if where is None else self._boolean(where)
        written_at = defaultdict[int, list[Variable]](list)
        for variable in variables.values():
            if not variable.name.startswith(INPUT):
                written_at[variable.next].append(variable)

        def value(i: int) -> Value:
            if i not in values:
                is_read = steps[i].op is Op.VARIABLE
                values[i] = (
                    self._read(variables[steps[i].value])
                    if is_read
                    else self._operation(steps[i], [])
                )
            return values[i]

        free = [i for i in written_at if not steps[i].args]
        for i in [*in_order(self._program), *free]:
            if not self._has_masks and (counted := _counted(steps, i)):
                values[i] = value(counted[0]) - value(counted[1])  # true is a word of -1
            elif steps[i].args:
                values[i] = self._operation(steps[i], list(map(value, steps[i].args)))
            for variable in written_at[i]:
                if variable.name in read_at:
                    value(read_at[variable.name])  # read the old value before it is overwritten
                self._write(variable, value(i), mask, variable.name in self._program.sums)
