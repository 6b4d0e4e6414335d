"""Writes a GPU kernel in LLVM assembly, from Python that reads like the kernel itself.

Arithmetic on a `Value` adds instructions. `with kernel.when(...)` and `with kernel.loop()` add
branches. Python's own loops and `if`s run while the kernel is written, and so are unrolled.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from crapsim._compiler.codegen.emit import Emitter

ENTRY = "kernel"


def _operator(instruction: str, swapped: bool = False) -> Callable[[Any, Any], "Value"]:
    def method(self: "Value", other: "Value | int") -> "Value":
        bits = max(self.bits, getattr(other, "bits", 0))
        a, b = (self.kernel.cast(x, bits).name for x in (self, other))
        text = f"{instruction} i{bits} {', '.join([b, a] if swapped else [a, b])}"
        return Value(self.kernel, self.kernel.put(text), 1 if "icmp" in instruction else bits)

    return method


class Value:
    """A whole number. One that is narrower than 64 bits is unsigned, and `>>` always is."""

    def __init__(self, kernel: "Kernel", name: str, bits: int) -> None:
        self.kernel, self._name, self.bits = kernel, name, bits

    @property
    def name(self) -> str:
        return self._name

    __add__, __radd__ = _operator("add"), _operator("add")
    __mul__, __rmul__ = _operator("mul"), _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swapped=True)
    __floordiv__ = _operator("sdiv")  # for numbers that are not negative, or that divide
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__, signed_shift = _operator("shl"), _operator("lshr"), _operator("ashr")
    __lt__, __le__ = _operator("icmp slt"), _operator("icmp sle")
    __gt__, __ge__ = _operator("icmp sgt"), _operator("icmp sge")
    eq, ne = _operator("icmp eq"), _operator("icmp ne")

    def __bool__(self) -> bool:
        raise TypeError("a value is not known while its kernel is written")

    def to(self, bits: int, signed: bool = False) -> "Value":
        if bits == self.bits:
            return Value(self.kernel, self.name, bits)
        cast = "trunc" if bits < self.bits else "sext" if signed else "zext"
        return Value(
            self.kernel, self.kernel.put(f"{cast} i{self.bits} {self.name} to i{bits}"), bits
        )

    def choose(self, if_true: "Value | int", if_false: "Value | int") -> "Value":
        bits = max(getattr(each, "bits", 0) for each in (if_true, if_false)) or 64
        a, b = (self.kernel.cast(each, bits).name for each in (if_true, if_false))
        return Value(
            self.kernel, self.kernel.put(f"select i1 {self.name}, i{bits} {a}, i{bits} {b}"), bits
        )

    def least(self, other: "Value | int") -> "Value":
        return (self < other).choose(self, other)

    def most(self, other: "Value | int") -> "Value":
        return (self > other).choose(self, other)


class Register(Value):
    @property
    def name(self) -> str:
        return self.kernel.put(f"load i{self.bits}, ptr {self._name}")

    def set(self, value: Value | int) -> None:
        self.kernel.do(
            f"store i{self.bits} {self.kernel.cast(value, self.bits).name}, ptr {self._name}"
        )

    def add(self, value: Value | int) -> None:
        self.set(self + value)


class Array:
    def __init__(self, kernel: "Kernel", pointer: str, bits: int) -> None:
        self._kernel, self._pointer, self._bits = kernel, pointer, bits

    def _address(self, index: Value | int) -> str:
        at = self._kernel.cast(index, 64).name
        return self._kernel.put(f"getelementptr i{self._bits}, ptr {self._pointer}, i64 {at}")

    def __getitem__(self, index: Value | int) -> Value:
        loaded = self._kernel.put(f"load i{self._bits}, ptr {self._address(index)}")
        return Value(self._kernel, loaded, self._bits).to(max(self._bits, 32))

    def __setitem__(self, index: Value | int, value: Value | int) -> None:
        stored = self._kernel.cast(value, self._bits).name
        self._kernel.do(f"store i{self._bits} {stored}, ptr {self._address(index)}")

    def atomic(self, how: str, index: Value | int, value: Value | int) -> Value:
        """Apply `add`, `min` or `max` while other threads do too. Return what was there."""
        operand = f"i{self._bits} {self._kernel.cast(value, self._bits).name}"
        text = f"atomicrmw {how} ptr {self._address(index)}, {operand} monotonic"
        return Value(self._kernel, self._kernel.put(text), self._bits)


class Kernel(Emitter):
    """`bits` is the width of a compiled strategy's whole numbers."""

    def __init__(self, bits: int = 32) -> None:
        super().__init__(1, bits)
        self.parameters: dict[str, str] = {}  # their types, by name
        self.saved_words = 0  # that each thread keeps between launches
        self._room: list[str] = []
        self._exits: list[str] = []
        self._place, self._block_size = self._register("tid"), self._register("ntid")
        self.thread = self._register("ctaid") * self._block_size + self._place
        self.threads = self._register("nctaid") * self._block_size

    def _register(self, name: str) -> Value:
        return Value(self, self.intrinsic(f"nvvm.read.ptx.sreg.{name}.x", "i32"), 32).to(64)

    def cast(self, value: Value | int, bits: int) -> Value:
        if isinstance(value, Value):
            return value.to(bits)
        return Value(self, str((value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)), bits)

    def number(self, name: str) -> Value:
        """Declare a parameter."""
        self.parameters[name] = "i64"
        return Value(self, f"%{name}", 64)

    def array(self, name: str, bits: int = 64) -> Array:
        """Declare a parameter."""
        self.parameters[name] = "ptr"
        return Array(self, f"%{name}", bits)

    def _allocate(self, kind: str) -> str:
        self._room.append(f"  {(name := self.fresh())} = alloca {kind}")
        return name

    def variable(self, first: Value | int = 0, bits: int = 64) -> Register:
        variable = Register(self, self._allocate(f"i{bits}"), bits)
        variable.set(first)
        return variable

    def zeros(self, size: int, bits: int) -> Array:
        """Make an array that is this thread's own."""
        array = Array(self, self._allocate(f"[{size} x i{bits}]"), bits)
        for index in range(size):
            array[index] = 0
        return array

    def constants(self, entries: Any, bits: int) -> Array:
        return Array(self, self.table(f"i{bits}", list(map(int, entries))), bits)

    def shared_copy(self, source: Array, size: int) -> Array:
        """Copy 32-bit words to a block's fast memory. Every thread must get here."""
        name = self.fresh("@shared")
        self.declarations[f"{name} = internal addrspace(3) global [{size} x i32] undef"] = None
        self.declarations["declare void @llvm.nvvm.barrier0()"] = None
        copy = Array(self, self.put(f"addrspacecast ptr addrspace(3) {name} to ptr"), 32)
        with self.count(self._place, size, self._block_size) as index:
            copy[index] = source[index]
        self.do("call void @llvm.nvvm.barrier0()")
        return copy

    def _branch(self, condition: Value, if_true: str, if_false: str) -> None:
        self.do(f"br i1 {condition.name}, label %{if_true}, label %{if_false}")

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        body, after = self.fresh("then"), self.fresh("after")
        self._branch(condition, body, after)
        self.lines.append(f"{body}:")
        yield
        self.lines += [f"  br label %{after}", f"{after}:"]

    @contextmanager
    def loop(self) -> Iterator[None]:
        top, after = self.fresh("loop"), self.fresh("after")
        self.lines += [f"  br label %{top}", f"{top}:"]
        self._exits.append(after)
        yield
        self.lines += [f"  br label %{top}", f"{self._exits.pop()}:"]

    def break_if(self, condition: Value) -> None:
        self._branch(condition, self._exits[-1], rest := self.fresh("rest"))
        self.lines.append(f"{rest}:")

    @contextmanager
    def count(
        self, start: Value | int, stop: Value | int, step: Value | int = 1
    ) -> Iterator[Value]:
        index = self.variable(start)
        with self.loop():
            self.break_if(index >= stop)
            yield index
            index.add(step)

    def assembly(self) -> str:
        parameters = ", ".join(f"{kind} %{name}" for name, kind in self.parameters.items())
        head = f"define ptx_kernel void @{ENTRY}({parameters}) nounwind {{"
        return "\n".join([*self.declarations, head, *self._room, *self.lines, "  ret void", "}"])
