"""The numbers, vectors and arrays that a kernel is written with. See `kernel.py`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Protocol


class Module(Protocol):
    """What values need of their `Kernel`."""

    def put(self, text: str) -> str: ...
    def do(self, text: str) -> None: ...
    def intrinsic(self, name: str, result: str, *args: tuple[str, str]) -> str: ...
    def cast(self, value: Operand, bits: int, lanes: int = 1) -> Value: ...
    def check_bounds(self, array: Array, index: Value, lanes: int) -> None: ...


def type_of(scalar: str, lanes: int) -> str:
    return f"<{lanes} x {scalar}>" if lanes > 1 else scalar


def _alike(kernel: Module, *operands: Operand, lanes: int = 1) -> list[Value]:
    """Bring operands to the width of the widest, and repeat a scalar in every lane."""
    values = [each for each in operands if isinstance(each, Value)]
    bits = max((each.bits for each in values), default=64)
    return [kernel.cast(x, bits, max([lanes, *(each.lanes for each in values)])) for x in operands]


def _operator(instruction: str, swapped: bool = False) -> Callable[[Value, Operand], Value]:
    def method(self: Value, other: Operand) -> Value:
        a, b = _alike(self.kernel, *((other, self) if swapped else (self, other)))
        name = self.kernel.put(f"{instruction} {a.typed}, {b.name}")
        return Value(self.kernel, name, 1 if "icmp" in instruction else a.bits, a.lanes)

    return method


class Value:
    """A whole number, or a vector of them. A condition has one bit.

    Comparisons are signed. `>>` and widening are not.
    """

    def __init__(self, kernel: Module, name: str, bits: int, lanes: int = 1) -> None:
        self.kernel, self._name, self.bits, self.lanes = kernel, name, bits, lanes

    @property
    def name(self) -> str:
        return self._name

    @property
    def type(self) -> str:
        return type_of(f"i{self.bits}", self.lanes)

    @property
    def typed(self) -> str:
        return f"{self.type} {self.name}"

    __add__, __radd__ = _operator("add"), _operator("add")
    __mul__, __rmul__ = _operator("mul"), _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swapped=True)
    __floordiv__ = _operator("sdiv")  # for numbers that are not negative, or that divide
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rlshift__ = _operator("shl"), _operator("shl", swapped=True)
    __rshift__, signed_shift = _operator("lshr"), _operator("ashr")
    __lt__, __le__ = _operator("icmp slt"), _operator("icmp sle")
    __gt__, __ge__ = _operator("icmp sgt"), _operator("icmp sge")
    eq, ne, unsigned_below = _operator("icmp eq"), _operator("icmp ne"), _operator("icmp ult")

    def __bool__(self) -> bool:
        raise TypeError("a value is not known while its kernel is written")

    def __invert__(self) -> Value:
        return self ^ -1

    def __neg__(self) -> Value:
        return 0 - self

    def __abs__(self) -> Value:
        return self.call("abs", flag=True)

    def _made(self, text: str, bits: int, lanes: int) -> Value:
        return Value(self.kernel, self.kernel.put(text), bits, lanes)

    def call(self, intrinsic: str, *others: Operand, flag: bool = False) -> Value:
        """Apply one of LLVM's intrinsics whose result is like its operands."""
        first, *rest = _alike(self.kernel, self, *others)
        suffix = f"v{first.lanes}" * (first.lanes > 1) + f"i{first.bits}"
        args = [(x.type, x.name) for x in (first, *rest)] + [("i1", "false")] * flag
        name = self.kernel.intrinsic(f"{intrinsic}.{suffix}", first.type, *args)
        return Value(self.kernel, name, first.bits, first.lanes)

    def least(self, other: Operand) -> Value:
        return self.call("smin", other)

    def most(self, other: Operand) -> Value:
        return self.call("smax", other)

    def now(self) -> Value:
        """Return what it is at this point, whatever is set later."""
        return Value(self.kernel, self.name, self.bits, self.lanes)

    def to(self, bits: int, signed: bool = False) -> Value:
        if bits == self.bits:
            return self.now()
        cast = "trunc" if bits < self.bits else "sext" if signed else "zext"
        text = f"{cast} {self.typed} to {type_of(f'i{bits}', self.lanes)}"
        return self._made(text, bits, self.lanes)

    def choose(self, if_true: Operand, if_false: Operand = 0) -> Value:
        a, b = _alike(self.kernel, if_true, if_false, lanes=self.lanes)
        return self._made(f"select {self.typed}, {a.typed}, {b.typed}", a.bits, a.lanes)

    def view(self, bits: int) -> Value:
        """Cut the same bits into lanes of another width, the lowest first."""
        lanes = self.bits * self.lanes // bits
        return self._made(f"bitcast {self.typed} to {type_of(f'i{bits}', lanes)}", bits, lanes)

    def fenced(self) -> Value:
        """Hide from LLVM how a vector was made. This adds no machine instruction."""
        k, count = self.kernel, self.bits * self.lanes // 32
        floats = k.put(f"bitcast {self.typed} to {(kind := type_of('float', count))}")
        floats = k.intrinsic(f"arithmetic.fence.v{count}f32", kind, (kind, floats))
        return self._made(f"bitcast {kind} {floats} to {self.type}", self.bits, self.lanes)

    def as_bits(self) -> Value:
        """Turn a vector of conditions into a word, with a bit for each lane."""
        return self.view(self.lanes).to(64)

    def any(self) -> Value:
        return self.view(self.lanes).ne(0)

    def reduced(self, how: str) -> Value:
        """Combine the lanes with `add`, `smin` or `smax`."""
        if self.lanes == 1:
            return self.now()
        intrinsic = f"vector.reduce.{how}.v{self.lanes}i{self.bits}"
        name = self.kernel.intrinsic(intrinsic, f"i{self.bits}", (self.type, self.name))
        return Value(self.kernel, name, self.bits)

    def lane(self, index: int) -> Value:
        return self._made(f"extractelement {self.typed}, i32 {index}", self.bits, 1)

    def with_lane(self, index: int, value: Operand) -> Value:
        item = self.kernel.cast(value, self.bits).typed
        return self._made(f"insertelement {self.typed}, {item}, i32 {index}", self.bits, self.lanes)

    def shuffle(self, lanes: Iterable[int], more: Value | None = None) -> Value:
        """Pick lanes by number. Those of `more` are numbered after this vector's."""
        picks = [f"i32 {lane}" for lane in lanes]
        sources = f"{self.typed}, {self.type} {'poison' if more is None else more.name}"
        text = f"shufflevector {sources}, <{len(picks)} x i32> <{', '.join(picks)}>"
        return self._made(text, self.bits, len(picks))


Operand = Value | int


def joined(vectors: list[Value]) -> Value:
    """Put vectors end to end. Their number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    low, high = joined(vectors[: len(vectors) // 2]), joined(vectors[len(vectors) // 2 :])
    return low.shuffle(range(2 * low.lanes), high)


class Register(Value):
    """A variable. It is read each time that it is used."""

    @property
    def name(self) -> str:
        return self.kernel.put(f"load {self.type}, ptr {self._name}, align 1")

    def set(self, value: Operand, volatile: bool = False) -> None:
        stored = self.kernel.cast(value, self.bits, self.lanes)
        self.kernel.do(f"store {'volatile ' * volatile}{stored.typed}, ptr {self._name}, align 1")

    def add(self, value: Operand) -> None:
        self.set(self + value)


class Array:
    def __init__(self, kernel: Module, pointer: str, bits: int, size: Operand) -> None:
        self._kernel, self.pointer, self.bits, self.size = kernel, pointer, bits, size

    def address(self, index: Operand, lanes: int = 1) -> str:
        at = self._kernel.cast(index, 64)
        self._kernel.check_bounds(self, at, lanes)
        return self._kernel.put(f"getelementptr i{self.bits}, ptr {self.pointer}, {at.typed}")

    def __getitem__(self, index: Operand) -> Value:
        return self.vector(index, 1).to(max(self.bits, 32))

    def vector(self, index: Operand, lanes: int) -> Value:
        kind, address = type_of(f"i{self.bits}", lanes), self.address(index, lanes)
        name = self._kernel.put(f"load {kind}, ptr {address}, align {self.bits // 8}")
        return Value(self._kernel, name, self.bits, lanes)

    def __setitem__(self, index: Operand, value: Operand) -> None:
        """A vector fills as many places as it has lanes."""
        stored = self._kernel.cast(value, self.bits, getattr(value, "lanes", 1))
        address = self.address(index, stored.lanes)
        self._kernel.do(f"store {stored.typed}, ptr {address}, align {self.bits // 8}")

    def add(self, index: Operand, value: Operand) -> None:
        self[index] = self.vector(index, getattr(value, "lanes", 1)) + value

    def register(self, index: Operand, lanes: int = 1) -> Register:
        return Register(self._kernel, self.address(index, lanes), self.bits, lanes)

    def after(self, index: Operand) -> Array:
        """Return the rest of the array, from a place on."""
        return Array(self._kernel, self.address(index, 0), self.bits, self.size - index)

    def view(self, bits: int) -> Array:
        return Array(self._kernel, self.pointer, bits, self.size * self.bits // bits)

    def atomic_load(self, index: Operand, ordering: str) -> Value:
        """Read, once, what another thread may be writing."""
        text = f"load atomic i{self.bits}, ptr {self.address(index)} {ordering}"
        return Value(self._kernel, self._kernel.put(f"{text}, align {self.bits // 8}"), self.bits)

    def atomic(self, how: str, index: Operand, value: Operand) -> Value:
        """Apply `add`, `min` or `max` while other threads do too. Return what was there."""
        operand = self._kernel.cast(value, self.bits).typed
        text = f"atomicrmw {how} ptr {self.address(index)}, {operand} monotonic"
        return Value(self._kernel, self._kernel.put(text), self.bits)
