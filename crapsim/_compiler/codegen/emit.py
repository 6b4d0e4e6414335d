"""A program's step as LLVM assembly, for one session or for a vector of them."""

import ctypes
import math
import struct
import sys
from collections import defaultdict
from collections.abc import Mapping

from crapsim._compiler.codegen.kernel import Kernel
from crapsim._compiler.codegen.values import Register, Value, type_of
from crapsim._compiler.ir.ops import FUNCTIONS, LIBM, Op
from crapsim._compiler.ir.program import ROLL, STATUS, Instruction, Program, Variable

_COMPARISONS = {
    Op.LESS: "icmp slt",
    Op.EQUAL: "icmp eq",
    Op.FLOAT_LESS: "fcmp olt",
    Op.FLOAT_AT_MOST: "fcmp ole",
    Op.FLOAT_EQUAL: "fcmp oeq",
}
_ON_FLOATS = {Op.ADD: "fadd", Op.SUB: "fsub", Op.MUL: "fmul", Op.DIV: "fdiv"}
_ON_WORDS = {
    Op.ADD: "add",
    Op.SUB: "sub",
    Op.MUL: "mul",
    Op.BIT_AND: "and",
    Op.BIT_OR: "or",
    Op.BIT_XOR: "xor",
    Op.AND: "and",
}


def stored_bits(variable: Variable, bits: int) -> int:
    """A float is stored as its bits, and a boolean as a word of all ones."""
    return 64 if variable.type == "float" else bits


def _address_of(function: Op) -> int | None:
    """Find a function in the C library that Python's `math` is linked to."""
    library = "ucrtbase" if sys.platform == "win32" else getattr(math, "__file__", None)
    return ctypes.cast(ctypes.CDLL(library)[function.value], ctypes.c_void_p).value


class Emitter:
    """Without mask registers, a boolean is a word of all ones during the step too."""

    def __init__(
        self, kernel: Kernel, program: Program, stored: Mapping[str, Register], has_masks: bool
    ) -> None:
        self._k, self._program, self._stored, self._has_masks = kernel, program, stored, has_masks
        self.lanes, self.bits = lanes, bits = stored[STATUS].lanes, stored[STATUS].bits
        self.types = {
            "int": type_of(f"i{bits}", lanes),
            "float": type_of("double", lanes),
            "bool": type_of("i1" if has_masks else f"i{bits}", lanes),
        }

    def _constant(self, kind: str, value: float) -> str:
        if kind == "float":
            text = f"0x{struct.pack('>d', value).hex()}"
            return f"splat (double {text})" if self.lanes > 1 else text
        bits = 1 if kind == "bool" and self._has_masks else self.bits
        return self._k.cast(-int(value) if kind == "bool" else int(value), bits, self.lanes).name

    def _words(self, name: str) -> Value:
        return Value(self._k, name, self.bits, self.lanes)

    def _read(self, variable: Variable) -> str:
        word = self._stored[variable.name]
        if variable.type == "float":
            return self._k.put(f"bitcast {word.typed} to {self.types['float']}")
        return (word < 0 if variable.type == "bool" and self._has_masks else word).name

    def _write(self, variable: Variable, value: str, where: str | None, adds: bool = False) -> None:
        k, stored, kind = self._k, self._stored[variable.name], variable.type
        if kind == "bool" and self._has_masks:
            value = Value(k, value, 1, self.lanes).to(self.bits, signed=True).name
        if kind == "float":
            value = self._select(where, kind, value, self._read(variable)) if where else value
            value = k.put(f"bitcast {self.types[kind]} {value} to {stored.type}")
        elif where:
            otherwise = self._constant("int", 0) if adds else stored.name
            value = self._select(where, "int", value, otherwise)
        words = Value(k, value, stored.bits, self.lanes)
        # Volatile, or LLVM makes masked stores, which are very slow on AMD processors.
        stored.set(stored + words if adds else words, volatile=where is not None)

    def _select(self, condition: str, kind: str, if_true: str, if_false: str) -> str:
        zero, own = self._constant("int", 0), self.types[kind]
        if not self._has_masks:
            if kind != "float" and zero in (if_true, if_false):
                if if_true == zero:
                    condition, if_true = self._negated(condition), if_false
                return self._k.put(f"and {own} {condition}, {if_true}")
            if kind != "float":  # x86 blends by the sign of each byte, and not of each word
                holds, a, b = (self._words(x).view(8) for x in (condition, if_true, if_false))
                return (holds < 0).choose(a, b).view(self.bits).name
            condition = (self._words(condition) < 0).name
        mask = type_of("i1", self.lanes)
        return self._k.put(f"select {mask} {condition}, {own} {if_true}, {own} {if_false}")

    def _negated(self, condition: str) -> str:
        return self._k.put(f"xor {self.types['bool']} {condition}, {self._constant('bool', True)}")

    def _boolean(self, condition: Value) -> str:
        if self._has_masks:
            return condition.name
        # Without the fence, LLVM narrows masks to bits, and repacks them.
        return condition.to(self.bits, signed=True).fenced().name

    def _of_floats(self, function: Op, args: list[str]) -> str:
        own, suffix = self.types["float"], f"v{self.lanes}" * (self.lanes > 1) + "f64"
        return self._k.intrinsic(f"{function.value}.{suffix}", own, *((own, x) for x in args))

    def _as_python_does(self, function: Op, args: list[str]) -> str:
        """Call by address, lane by lane. Given a name, LLVM may pick or rewrite the function."""
        k, own, result = self._k, self.types["float"], "poison"
        callee = k.put(f"inttoptr i64 {_address_of(function)} to ptr")
        if self.lanes == 1:
            return k.put(f"call double {callee}({', '.join(f'double {x}' for x in args)})")
        for lane in range(self.lanes):
            each = ("double " + k.put(f"extractelement {own} {x}, i32 {lane}") for x in args)
            value = k.put(f"call double {callee}({', '.join(each)})")
            result = k.put(f"insertelement {own} {result}, double {value}, i32 {lane}")
        return result

    def _quotient(self, x: Value, low: float, divisor: int) -> Value:
        """Divide, rounding down. A number that may be negative is moved up first."""
        if divisor & divisor - 1 == 0:
            return x.signed_shift(divisor.bit_length() - 1)
        lift = -int(min(low, 0) // divisor)
        text = f"udiv {(x + lift * divisor).typed}, {self._constant('int', divisor)}"
        return self._words(self._k.put(text)) - lift

    def _lookup(self, index: Value, entries: tuple[int, ...]) -> Value:
        if self.bits > 16 and len(entries) < self.bits and set(entries) <= {0, 1}:
            packed = sum(entry << i for i, entry in enumerate(entries))
            return self._k.cast(packed, self.bits, self.lanes) >> (index & self.bits - 1) & 1
        return self._k.lookup(index, entries)

    def _converted(self, step: Instruction, x: str) -> str:
        """Processors convert no whole numbers narrower than 32 bits."""
        k, floats, bits = self._k, self.types["float"], max(self.bits, 32)
        if step.op is Op.TO_FLOAT:
            return k.put(f"sitofp {self._words(x).to(bits, signed=True).typed} to {floats}")
        words = type_of(f"i{bits}", self.lanes)
        name = k.put(f"freeze {words} {k.put(f'fptosi {floats} {x} to {words}')}")
        return Value(k, name, bits, self.lanes).to(self.bits).name

    def _instruction(self, step: Instruction, args: list[str], sources: list[Instruction]) -> str:
        k, op, kind = self._k, step.op, step.type
        if op is Op.CONST:
            return self._constant(kind, step.value)
        if op is Op.ASSUME:
            return args[0]
        if op is Op.NOT:
            return self._negated(args[0])
        if op in _COMPARISONS:
            text = f"{_COMPARISONS[op]} {self.types[sources[0].type]} {', '.join(args)}"
            return self._boolean(Value(k, k.put(text), 1, self.lanes))
        if op is Op.SELECT:
            return self._select(args[0], kind, *args[1:])
        if op in (Op.MIN, Op.MAX):
            return self._words(args[0]).call(f"s{op.value}", self._words(args[1])).name
        if op in LIBM:
            return self._as_python_does(op, args)
        if op in FUNCTIONS:
            return self._of_floats(op, args)
        if op is Op.QUOTIENT:
            dividend, divisor = sources
            return self._quotient(self._words(args[0]), dividend.domain.low, divisor.value).name
        if op is Op.LOOKUP:
            return self._lookup(self._words(args[0]), step.value).name
        if op in (Op.TO_FLOAT, Op.TO_INT):
            return self._converted(step, args[0])
        instruction = (_ON_FLOATS if kind == "float" else _ON_WORDS)[op]
        return k.put(f"{instruction} {self.types[kind]} {', '.join(args)}")

    def begin(self, first: Mapping[str, float], where: Value | None = None) -> None:
        """Give the variables their first values."""
        mask = None if where is None else self._boolean(where)
        for variable in self._program.variables:
            self._write(variable, self._constant(variable.type, first[variable.name]), mask)

    def step(self, roll: Value, where: Value | None = None) -> None:
        """Emit the step. Variables are read late and written early, which spares registers."""
        steps, variables = self._program.instructions, {v.name: v for v in self._program.variables}
        read_at = {step.value: i for i, step in enumerate(steps) if step.op is Op.VARIABLE}
        values = {i: roll.to(self.bits).name for name, i in read_at.items() if name == ROLL}
        mask = None if where is None else self._boolean(where)
        written_at = defaultdict[int, list[Variable]](list)
        for variable in variables.values():
            written_at[variable.next].append(variable)

        def value(i: int) -> str:
            if i not in values:
                values[i] = self._read(variables[steps[i].value])
            return values[i]

        for i, step in enumerate(steps):
            if step.op is not Op.VARIABLE:
                sources = [steps[arg] for arg in step.args]
                values[i] = self._instruction(step, list(map(value, step.args)), sources)
            for variable in written_at[i]:
                if variable.name in read_at:
                    value(read_at[variable.name])  # read the old value before it is overwritten
                self._write(variable, value(i), mask, variable.name in self._program.sums)
