"""A program's step as LLVM assembly, for one session or for a vector of them."""

import struct
from collections import defaultdict
from collections.abc import Callable, Collection

from crapsim._compiler.ir.ops import FUNCTIONS, Op
from crapsim._compiler.ir.program import Instruction, Program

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
_PERMUTED = 8  # AVX2 looks up this many ints with one instruction


class Emitter:
    """Collects a module's lines. With more than one lane, a boolean is a word of all ones."""

    def __init__(self, lanes: int, bits: int, has_avx2: bool = False) -> None:
        self.lanes, self.bits = lanes, bits
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self._permutes = has_avx2 and bits == 32 and lanes == _PERMUTED
        self._count = 0
        self.types = {
            "int": self.vector(f"i{bits}"),
            "float": self.vector("double"),
            "bool": self.vector(f"i{bits}") if lanes > 1 else "i1",
        }

    def vector(self, scalar: str) -> str:
        return f"<{self.lanes} x {scalar}>" if self.lanes > 1 else scalar

    def fresh(self, prefix: str = "%t") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def put(self, text: str) -> str:
        """Add an instruction, and return the name of its result."""
        self.lines.append(f"  {(name := self.fresh())} = {text}")
        return name

    def do(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def intrinsic(self, name: str, result: str, *args: tuple[str, str]) -> str:
        self.declarations[
            f"declare {result} @llvm.{name}({', '.join(kind for kind, _ in args)})"
        ] = None
        return self.put(f"call {result} @llvm.{name}({', '.join(map(' '.join, args))})")

    def constant(self, kind: str, value: float) -> str:
        if kind == "float":
            scalar, text = "double", f"0x{struct.pack('>d', value).hex()}"
        else:
            scalar, text = f"i{self.bits}", str(-int(value) if kind == "bool" else int(value))
        return f"splat ({scalar} {text})" if self.lanes > 1 else text

    def table(self, scalar: str, entries: Collection[object]) -> str:
        name, items = self.fresh("@table"), ", ".join(f"{scalar} {entry}" for entry in entries)
        self.declarations[f"{name} = private constant [{len(entries)} x {scalar}] [{items}]"] = None
        return name

    def select(self, condition: str, kind: str, if_true: str, if_false: str) -> str:
        words, zero, own = self.types["int"], self.constant("int", 0), self.types[kind]
        if self.lanes > 1 and kind != "float" and zero in (if_true, if_false):
            if if_true == zero:
                condition, if_true = self._negated(condition), if_false
            return self.put(f"and {words} {condition}, {if_true}")
        if self.lanes > 1:
            condition = self.put(f"icmp slt {words} {condition}, zeroinitializer")
        return self.put(
            f"select {self.vector('i1')} {condition}, {own} {if_true}, {own} {if_false}"
        )

    def _negated(self, condition: str) -> str:
        return self.put(f"xor {self.types['bool']} {condition}, {self.constant('bool', True)}")

    def compare(self, how: str, kind: str, a: str, b: str) -> str:
        bits = self.put(f"{how} {self.types[kind]} {a}, {b}")
        if self.lanes == 1:
            return bits
        # The fence emits nothing. Without it LLVM narrows masks to bits, and repacks them.
        words, scalar = self.types["int"], "float" if self.bits == 32 else "double"
        mask, floats = self.put(f"sext {self.vector('i1')} {bits} to {words}"), self.vector(scalar)
        mask = self.put(f"bitcast {words} {mask} to {floats}")
        mask = self.intrinsic(f"arithmetic.fence.v{self.lanes}f{self.bits}", floats, (floats, mask))
        return self.put(f"bitcast {floats} {mask} to {words}")

    def _overloaded(self, name: str, kind: str, *args: str) -> str:
        own, scalar = self.types[kind], "f64" if kind == "float" else f"i{self.bits}"
        suffix = f"v{self.lanes}{scalar}" if self.lanes > 1 else scalar
        return self.intrinsic(f"{name}.{suffix}", own, *((own, arg) for arg in args))

    def _quotient(self, x: str, low: float, divisor: int) -> str:
        """Divide, rounding down. A number that may be negative is moved up first."""
        words, lift = self.types["int"], -int(min(low, 0) // divisor)
        if divisor & divisor - 1 == 0:
            return self.put(f"ashr {words} {x}, {self.constant('int', divisor.bit_length() - 1)}")
        x = self.put(f"add {words} {x}, {self.constant('int', lift * divisor)}")
        x = self.put(f"udiv {words} {x}, {self.constant('int', divisor)}")
        return self.put(f"sub {words} {x}, {self.constant('int', lift)}")

    def _lookup(self, index: str, entries: tuple[int, ...]) -> str:
        """An index that is out of range gives some entry, and never reads outside the table."""
        words, scalar = self.types["int"], f"i{self.bits}"
        if len(entries) < self.bits and set(entries) <= {0, 1}:
            packed = self.constant("int", sum(entry << i for i, entry in enumerate(entries)))
            index = self.put(f"and {words} {index}, {self.constant('int', self.bits - 1)}")
            shifted = self.put(f"lshr {words} {packed}, {index}")
            return self.put(f"and {words} {shifted}, {self.constant('int', 1)}")
        if self._permutes and len(entries) <= 2 * _PERMUTED:
            rows = [
                (entries[i : i + _PERMUTED] + (0,) * _PERMUTED)[:_PERMUTED]
                for i in range(0, len(entries), _PERMUTED)
            ]
            texts = ("<" + ", ".join(f"i32 {entry}" for entry in row) + ">" for row in rows)
            low, *high = (
                self.intrinsic("x86.avx2.permd", words, (words, text), (words, index))
                for text in texts
            )
            beyond = self.compare("icmp sgt", "int", index, self.constant("int", _PERMUTED - 1))
            return self.select(beyond, "int", high[0], low) if high else low
        table, result = self.table(scalar, entries), "poison"
        index = self._overloaded(
            "umin",
            "int",
            self.put(f"freeze {words} {index}"),
            self.constant("int", len(entries) - 1),
        )
        for lane in range(self.lanes):
            at = (
                self.put(f"extractelement {words} {index}, i32 {lane}") if self.lanes > 1 else index
            )
            address = self.put(f"getelementptr {scalar}, ptr {table}, {scalar} {at}")
            entry = self.put(f"load {scalar}, ptr {address}")
            result = (
                self.put(f"insertelement {words} {result}, {scalar} {entry}, i32 {lane}")
                if self.lanes > 1
                else entry
            )
        return result

    def _instruction(self, step: Instruction, args: list[str], sources: list[Instruction]) -> str:
        op, kind, own = step.op, step.type, self.types[step.type]
        if op is Op.CONST:
            return self.constant(kind, step.value)
        if op is Op.ASSUME:
            return args[0]
        if op is Op.NOT:
            return self._negated(args[0])
        if op in _COMPARISONS:
            return self.compare(_COMPARISONS[op], sources[0].type, *args)
        if op is Op.SELECT:
            return self.select(args[0], kind, *args[1:])
        if op in (Op.MIN, Op.MAX):
            return self._overloaded(f"s{op.value}", kind, *args)
        if op in FUNCTIONS:
            return self._overloaded(op.value, kind, *args)
        if op is Op.QUOTIENT:
            return self._quotient(args[0], sources[0].domain.low, sources[1].value)
        if op is Op.LOOKUP:
            return self._lookup(args[0], step.value)
        if op in (Op.TO_FLOAT, Op.TO_INT):
            cast, source = "sitofp" if op is Op.TO_FLOAT else "fptosi", self.types[sources[0].type]
            return self.put(f"freeze {own} {self.put(f'{cast} {source} {args[0]} to {own}')}")
        return self.put(
            f"{(_ON_FLOATS if kind == 'float' else _ON_WORDS)[op]} {own} {', '.join(args)}"
        )

    def step(
        self, program: Program, read: Callable[[str], str], write: Callable[[str, str], None]
    ) -> None:
        """Emit the step. Variables are read late and written early, which spares registers."""
        steps, values = program.instructions, dict[int, str]()
        read_at = {step.value: i for i, step in enumerate(steps) if step.op is Op.VARIABLE}
        written_at = defaultdict[int, list[str]](list)
        for variable in program.variables:
            written_at[variable.next].append(variable.name)

        def value(i: int) -> str:
            if i not in values:
                values[i] = read(steps[i].value)
            return values[i]

        for i, step in enumerate(steps):
            if step.op is not Op.VARIABLE:
                sources = [steps[arg] for arg in step.args]
                values[i] = self._instruction(step, list(map(value, step.args)), sources)
            for name in written_at[i]:
                if name in read_at:
                    value(read_at[name])  # read the old value before it is overwritten
                write(name, value(i))

    def module(self) -> str:
        return "\n".join([*self.declarations, *self.lines])
