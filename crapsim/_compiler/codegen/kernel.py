"""Writes a kernel in LLVM assembly, from Python that reads like the kernel itself.

Arithmetic on a `Value` adds instructions. `with kernel.when(...)` and `with kernel.loop()` add
branches. Python's own loops and `if`s run while the kernel is written, and so are unrolled.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from crapsim._compiler.codegen.values import Array, Operand, Register, Value, type_of

ENTRY = "kernel"


class _Labels(NamedTuple):
    top: str
    after: str


def _signed(value: int, bits: int) -> int:
    half = 1 << bits - 1
    return (int(value) + half) % (2 * half) - half


class Kernel:
    def __init__(self) -> None:
        # By name, in order: the bits of an array's items, or 0 for a number.
        self.parameters: dict[str, int] = {}
        self._declarations: dict[str, None] = {}
        self._room: list[str] = []
        self._lines: list[str] = []
        self._loops: list[_Labels] = []
        self._count = 0

    def fresh(self, prefix: str = "%t") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def put(self, text: str) -> str:
        """Add an instruction, and return the name of its result."""
        self._lines.append(f"  {(name := self.fresh())} = {text}")
        return name

    def do(self, text: str) -> None:
        self._lines.append(f"  {text}")

    def intrinsic(self, name: str, result: str, *args: tuple[str, str]) -> str:
        kinds = ", ".join(kind for kind, _ in args)
        self._declarations[f"declare {result} @llvm.{name}({kinds})"] = None
        return self.put(f"call {result} @llvm.{name}({', '.join(map(' '.join, args))})")

    def cast(self, value: Operand, bits: int, lanes: int = 1) -> Value:
        if not isinstance(value, Value):
            text = str(_signed(value, bits))
            return Value(self, f"splat (i{bits} {text})" if lanes > 1 else text, bits, lanes)
        value = value.to(bits)
        if value.lanes == lanes:
            return value
        first = self.put(f"insertelement {type_of(value.type, lanes)} poison, {value.typed}, i32 0")
        return Value(self, first, bits, lanes).shuffle([0] * lanes)

    def vector(self, entries: Sequence[int], bits: int) -> Value:
        items = ", ".join(f"i{bits} {_signed(entry, bits)}" for entry in entries)
        return Value(self, f"<{items}>", bits, len(entries))

    def number(self, name: str) -> Value:
        """Declare a parameter."""
        self.parameters[name] = 0
        return Value(self, f"%{name}", 64)

    def array(self, name: str, bits: int = 64) -> Array:
        """Declare a parameter."""
        self.parameters[name] = bits
        return Array(self, f"%{name}", bits, 0)

    def check_bounds(self, array: Array, index: Value, lanes: int) -> None:
        """Only a kernel for the CPU can be asked to do that."""

    def _allocate(self, kind: str) -> str:
        self._room.append(f"  {(name := self.fresh())} = alloca {kind}")
        return name

    def variable(self, first: Operand = 0, bits: int = 64, lanes: int = 1) -> Register:
        variable = Register(self, self._allocate(type_of(f"i{bits}", lanes)), bits, lanes)
        variable.set(first)
        return variable

    def scratch(self, size: int, bits: int = 64) -> Array:
        """Make an array that lasts for one call, and starts with any values."""
        return Array(self, self._allocate(f"[{size} x i{bits}], align 64"), bits, size)

    def copy_of(self, first: Value) -> Register:
        return self.variable(first, first.bits, first.lanes)

    def constants(self, entries: Iterable[int], bits: int) -> Array:
        name, items = self.fresh("@table"), [f"i{bits} {_signed(x, bits)}" for x in entries]
        text = f"{name} = private constant [{len(items)} x i{bits}] [{', '.join(items)}]"
        self._declarations[text] = None
        return Array(self, name, bits, len(items))

    def lookup(self, index: Value, entries: Sequence[int]) -> Value:
        """An index that is out of range gives some entry, and never reads outside the table."""
        index = Value(self, self.put(f"freeze {index.typed}"), index.bits, index.lanes)
        if len(entries) < 2**index.bits:
            index = index.call("umin", len(entries) - 1)
        bits = max(index.bits, 32)  # processors gather nothing narrower
        return self.gather(self.constants(entries, bits), index.to(bits)).to(index.bits)

    def gather(self, array: Array, index: Value) -> Value:
        """Read a place for each lane."""
        if (lanes := index.lanes) == 1:
            return array[index]
        self.check_bounds(array, index.reduced("umax").to(64), 1)
        item, every = f"i{array.bits}", self.cast(1, 1, lanes)
        addresses = self.put(f"getelementptr {item}, ptr {array.pointer}, {index.typed}")
        name = self.intrinsic(
            f"masked.gather.v{lanes}{item}.v{lanes}p0",
            type_of(item, lanes),
            (type_of("ptr", lanes), addresses),
            ("i32", "1"),
            (every.type, every.name),
            (type_of(item, lanes), "poison"),
        )
        return Value(self, name, array.bits, lanes)

    def _branch(self, condition: Value, if_true: str, if_false: str, weights: str = "") -> None:
        self.do(f"br i1 {condition.name}, label %{if_true}, label %{if_false}{weights}")

    @contextmanager
    def when(self, condition: Value, rarely: bool = False) -> Iterator[None]:
        body, after = self.fresh("then"), self.fresh("after")
        self._branch(condition, body, after, ', !prof !{!"branch_weights", i32 1, i32 99}' * rarely)
        self._lines.append(f"{body}:")
        yield
        self._lines += [f"  br label %{after}", f"{after}:"]

    @contextmanager
    def loop(self) -> Iterator[None]:
        self._loops.append(loop := _Labels(self.fresh("loop"), self.fresh("after")))
        self._lines += [f"  br label %{loop.top}", f"{loop.top}:"]
        yield
        self._lines += [f"  br label %{loop.top}", f"{self._loops.pop().after}:"]

    def _jump_if(self, condition: Value, label: str) -> None:
        self._branch(condition, label, rest := self.fresh("rest"))
        self._lines.append(f"{rest}:")

    def break_if(self, condition: Value) -> None:
        self._jump_if(condition, self._loops[-1].after)

    @contextmanager
    def count(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Value]:
        index = self.variable(start)
        with self.loop():
            self.break_if(index >= stop)
            yield index
            index.add(step)

    @contextmanager
    def each_bit(self, word: Value) -> Iterator[Value]:
        """Loop over the places of the bits that are set."""
        left = self.variable(word)
        with self.loop():
            self.break_if(left.eq(0))
            yield left.call("cttz", flag=True)
            left.set(left & left - 1)

    def _module(self, head: str, last: str) -> str:
        parameters = (f"{'ptr' if bits else 'i64'} %{x}" for x, bits in self.parameters.items())
        define = f"define {head} @{ENTRY}({', '.join(parameters)}) nounwind {{"
        return "\n".join([*self._declarations, define, *self._room, *self._lines, last, "}"])
