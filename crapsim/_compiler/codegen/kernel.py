"""Writes a kernel (one function of machine code) in LLVM assembly, from Python that reads like it.

Arithmetic on a `Value` computes nothing: it adds instructions to the kernel. `with k.when(...)` and
`with k.loop()` add branches. Python's own loops and `if`s run while the kernel is written, and so
are unrolled. A vector holds several numbers of one width, each in a *lane*.

This writes a kernel that doubles the first `n` items of an array:

    items = k.array("items")
    with k.count(0, k.number("n")) as i:
        items[i] = 2 * items[i]
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

ENTRY = "kernel"  # the name of the function that is written


def type_of(scalar: str, lanes: int) -> str:
    """Return LLVM's name for a vector of a scalar type, or the scalar type itself for one lane."""
    return f"<{lanes} x {scalar}>" if lanes > 1 else scalar


def _signed(value: int, bits: int) -> int:
    """Wrap a number into the range of a signed word of so many bits."""
    half = 1 << bits - 1
    return (int(value) + half) % (2 * half) - half


def _alike(kernel: Kernel, *operands: Operand, lanes: int = 1) -> list[Value]:
    """Give operands one type: widen them to the widest, and repeat a scalar in every lane."""
    values = [each for each in operands if isinstance(each, Value)]
    bits = max((each.bits for each in values), default=64)
    return [kernel.cast(x, bits, max([lanes, *(each.lanes for each in values)])) for x in operands]


def _operator(instruction: str, swapped: bool = False) -> Callable[[Value, Operand], Value]:
    """Make the method of `Value` that writes an LLVM instruction with two operands."""

    def method(self: Value, other: Operand) -> Value:
        a, b = _alike(self.kernel, *((other, self) if swapped else (self, other)))
        name = self.kernel.put(f"{instruction} {a.typed}, {b.name}")
        return Value(self.kernel, name, 1 if "icmp" in instruction else a.bits, a.lanes)

    return method


class Value:
    """A whole number, or a vector of them, that a kernel will have when it runs.

    Python's operators on a value add instructions to the kernel. Comparisons are signed, and give a
    value of one bit. `>>` and widening fill with zeros.
    """

    def __init__(self, kernel: Kernel, name: str, bits: int, lanes: int = 1) -> None:
        self.kernel, self._name, self.bits, self.lanes = kernel, name, bits, lanes

    @property
    def name(self) -> str:
        return self._name

    @property
    def type(self) -> str:
        return type_of(f"i{self.bits}", self.lanes)

    @property
    def typed(self) -> str:
        """The value as LLVM writes an operand, with its type first: `i64 %t7`."""
        return f"{self.type} {self.name}"

    __add__, __radd__ = _operator("add"), _operator("add")
    __mul__, __rmul__ = _operator("mul"), _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swapped=True)
    # LLVM's division rounds towards zero, so it is Python's only if exact or not negative.
    __floordiv__, unsigned_divide = _operator("sdiv"), _operator("udiv")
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
        """Apply one of LLVM's built-in functions whose result has the type of its operands.

        Set `flag` for those that take a last boolean argument, as `abs` and `cttz` do.
        """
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
        """Return the value at this point of the generated code, unaffected by later writes."""
        return Value(self.kernel, self.name, self.bits, self.lanes)

    def to(self, bits: int, signed: bool = False) -> Value:
        """Convert each lane to another width, by cutting off its top bits or by extending it."""
        if bits == self.bits:
            return self.now()
        cast = "trunc" if bits < self.bits else "sext" if signed else "zext"
        text = f"{cast} {self.typed} to {type_of(f'i{bits}', self.lanes)}"
        return self._made(text, bits, self.lanes)

    def choose(self, if_true: Operand, if_false: Operand = 0) -> Value:
        """Return `if_true` in the lanes where this condition holds, and `if_false` in the rest."""
        a, b = _alike(self.kernel, if_true, if_false, lanes=self.lanes)
        return self._made(f"select {self.typed}, {a.typed}, {b.typed}", a.bits, a.lanes)

    def view(self, bits: int) -> Value:
        """Cut the same bits into lanes of another width, with the lowest bits in the first lane."""
        lanes = self.bits * self.lanes // bits
        return self._made(f"bitcast {self.typed} to {type_of(f'i{bits}', lanes)}", bits, lanes)

    def fenced(self) -> Value:
        """Return the same vector, but hide from LLVM how it was made, so that it is not rewritten.

        This adds no machine instruction.
        """
        k, count = self.kernel, self.bits * self.lanes // 32
        floats = k.put(f"bitcast {self.typed} to {(kind := type_of('float', count))}")
        floats = k.intrinsic(f"arithmetic.fence.v{count}f32", kind, (kind, floats))
        return self._made(f"bitcast {kind} {floats} to {self.type}", self.bits, self.lanes)

    def frozen(self) -> Value:
        """Apply LLVM's `freeze`, which turns an undefined result into some fixed number."""
        return self._made(f"freeze {self.typed}", self.bits, self.lanes)

    def as_bits(self) -> Value:
        """Turn a vector of conditions into one 64-bit number, with a bit for each lane."""
        return self.view(self.lanes).to(64)

    def reduced(self, how: str) -> Value:
        """Combine a vector's lanes into one number. `how` is `add`, `smin`, `smax` or `umax`."""
        if self.lanes == 1:
            return self.now()
        intrinsic = f"vector.reduce.{how}.v{self.lanes}i{self.bits}"
        name = self.kernel.intrinsic(intrinsic, f"i{self.bits}", (self.type, self.name))
        return Value(self.kernel, name, self.bits)

    def lane(self, index: int) -> Value:
        return self._made(f"extractelement {self.typed}, i32 {index}", self.bits, 1)

    def with_lane(self, index: int, item: Value) -> Value:
        """Return this vector with one lane replaced."""
        text = f"insertelement {self.typed}, {item.typed}, i32 {index}"
        return self._made(text, self.bits, self.lanes)

    def shuffle(self, lanes: Iterable[int], more: Value | None = None) -> Value:
        """Make a vector from the elements at these indexes, in this vector followed by `more`."""
        picks = [f"i32 {lane}" for lane in lanes]
        sources = f"{self.typed}, {self.type} {'poison' if more is None else more.name}"
        text = f"shufflevector {sources}, <{len(picks)} x i32> <{', '.join(picks)}>"
        return self._made(text, self.bits, len(picks))


Operand = Value | int


def joined(vectors: list[Value]) -> Value:
    """Put vectors end to end, as one long vector. There must be a power of two of them."""
    if len(vectors) == 1:
        return vectors[0]
    low, high = joined(vectors[: len(vectors) // 2]), joined(vectors[len(vectors) // 2 :])
    return low.shuffle(range(2 * low.lanes), high)


class Register(Value):
    """A variable of a kernel, or a place in an array. It is read afresh wherever it is used."""

    @property
    def _place(self) -> str:
        return f"ptr {self._name}, align {max(1, self.bits // 8)}"

    @property
    def name(self) -> str:
        return self.kernel.put(f"load {self.type}, {self._place}")

    def fetched(self) -> Value:
        """Read the value from memory, even where LLVM knows what was stored there."""
        return self._made(f"load volatile {self.type}, {self._place}", self.bits, self.lanes)

    def set(self, value: Operand, volatile: bool = False) -> None:
        stored = self.kernel.cast(value, self.bits, self.lanes)
        self.kernel.do(f"store {'volatile ' * volatile}{stored.typed}, {self._place}")

    def add(self, value: Operand) -> None:
        self.set(self + value)


class Array:
    """An array of whole numbers that a kernel reads and writes by index.

    Indexing reads one item, and widens it to 32 bits if it is narrower. Assigning a vector fills as
    many places as the vector has lanes.
    """

    def __init__(self, kernel: Kernel, pointer: str, bits: int, size: Operand) -> None:
        self._kernel, self.pointer, self.bits, self.size = kernel, pointer, bits, size

    def _address(self, index: Operand, lanes: int = 1) -> str:
        at = self._kernel.cast(index, 64)
        self._kernel.check_bounds(self, at, lanes)
        return self._kernel.put(f"getelementptr i{self.bits}, ptr {self.pointer}, {at.typed}")

    def register(self, index: Operand, lanes: int = 1) -> Register:
        """Return `lanes` items from `index` on as one variable, which can be read and set."""
        return Register(self._kernel, self._address(index, lanes), self.bits, lanes)

    def vector(self, index: Operand, lanes: int) -> Value:
        """Read `lanes` items from `index` on, as one vector."""
        return self.register(index, lanes).now()

    def __getitem__(self, index: Operand) -> Value:
        return self.register(index).to(max(self.bits, 32))

    def __setitem__(self, index: Operand, value: Operand) -> None:
        self.register(index, getattr(value, "lanes", 1)).set(value)

    def add(self, index: Operand, value: Operand) -> None:
        self.register(index, getattr(value, "lanes", 1)).add(value)

    def after(self, index: Operand) -> Array:
        """Return the part of the array that starts at `index`, as `array[index:]` would."""
        return Array(self._kernel, self._address(index, 0), self.bits, self.size - index)

    def view(self, bits: int) -> Array:
        """Return the same memory as an array whose items have another width."""
        return Array(self._kernel, self.pointer, bits, self.size * self.bits // bits)

    def atomic_load(self, index: Operand) -> Value:
        """Read an item that another thread may be writing, and see all that it wrote earlier."""
        text = f"load atomic i{self.bits}, ptr {self._address(index)} acquire"
        return Value(self._kernel, self._kernel.put(f"{text}, align {self.bits // 8}"), self.bits)

    def atomic(self, how: str, index: Operand, value: Operand) -> Value:
        """Update an item that other threads update too, and return its old value.

        `how` is `add`, `min` or `max`.
        """
        operand = self._kernel.cast(value, self.bits).typed
        text = f"atomicrmw {how} ptr {self._address(index)}, {operand} monotonic"
        return Value(self._kernel, self._kernel.put(text), self.bits)


class Kernel:
    """A function in LLVM assembly while it is being written. The CPU and the GPU each extend it."""

    gathered_bits = 32  # the narrowest items that a lookup reads

    def __init__(self) -> None:
        # Each parameter in order, with the bits of its items if it is an array, and else 0.
        self.parameters: dict[str, int] = {}
        self._declarations: dict[str, None] = {}  # an ordered set of lines before the function
        self._allocations: list[str] = []
        self._lines: list[str] = []
        self._loop_exits: list[str] = []  # the label after each open loop, the innermost last
        self._count = 0

    def _fresh(self, prefix: str = "%t") -> str:
        """Return a name that the kernel has not used yet."""
        self._count += 1
        return f"{prefix}{self._count}"

    def put(self, text: str) -> str:
        """Add an LLVM instruction to the kernel, and return the name of its result."""
        self._lines.append(f"  {(name := self._fresh())} = {text}")
        return name

    def do(self, text: str) -> None:
        """Add an LLVM instruction that has no result, such as a store, to the kernel."""
        self._lines.append(f"  {text}")

    def intrinsic(self, name: str, result: str, *args: tuple[str, str]) -> str:
        """Call the built-in function `llvm.<name>`, and return the name of its result.

        `result` is the result's type, and each argument is a type and a name.
        """
        kinds = ", ".join(kind for kind, _ in args)
        self._declarations[f"declare {result} @llvm.{name}({kinds})"] = None
        return self.put(f"call {result} @llvm.{name}({', '.join(map(' '.join, args))})")

    def cast(self, value: Operand, bits: int, lanes: int = 1) -> Value:
        """Convert a value or a Python int to a width. A scalar is repeated in each of `lanes`."""
        if not isinstance(value, Value):
            text = str(_signed(value, bits))
            return Value(self, f"splat (i{bits} {text})" if lanes > 1 else text, bits, lanes)
        value = value.to(bits)
        if value.lanes == lanes:
            return value
        first = self.put(f"insertelement {type_of(value.type, lanes)} poison, {value.typed}, i32 0")
        return Value(self, first, bits, lanes).shuffle([0] * lanes)

    def vector(self, entries: Sequence[int], bits: int) -> Value:
        """Make a constant vector, with one of the entries in each lane."""
        items = ", ".join(f"i{bits} {_signed(entry, bits)}" for entry in entries)
        return Value(self, f"<{items}>", bits, len(entries))

    def packed(self, items: Sequence[Operand]) -> Value:
        """Make a vector of 64-bit numbers, with one of the items in each lane."""
        vector = self.cast(0, 64, len(items))
        for lane, item in enumerate(items):
            vector = vector.with_lane(lane, self.cast(item, 64))
        return vector

    def number(self, name: str) -> Value:
        """Return the kernel's 64-bit parameter of this name. The first call declares it."""
        self.parameters[name] = 0
        return Value(self, f"%{name}", 64)

    def array(self, name: str, bits: int = 64) -> Array:
        """Return the kernel's array parameter of this name. The first call declares it."""
        self.parameters[name] = bits
        return Array(self, f"%{name}", bits, 0)

    def check_bounds(self, array: Array, index: Value, lanes: int) -> None:
        """Do nothing. `CpuKernel` overrides this to test, on request, that an index is in range."""

    def _allocate(self, kind: str) -> str:
        self._allocations.append(f"  {(name := self._fresh())} = alloca {kind}")
        return name

    def variable(self, first: Operand = 0, bits: int = 64, lanes: int = 1) -> Register:
        """Make a local variable of the kernel, and set it to `first` at this point."""
        variable = Register(self, self._allocate(type_of(f"i{bits}", lanes)), bits, lanes)
        variable.set(first)
        return variable

    def copy_of(self, first: Value) -> Register:
        """Make a local variable that has the type of `first`, and starts with its value."""
        return self.variable(first, first.bits, first.lanes)

    def scratch(self, size: int, bits: int = 64) -> Array:
        """Make an uninitialised array that lasts for one call of the kernel."""
        return Array(self, self._allocate(f"[{size} x i{bits}], align 64"), bits, size)

    def constants(self, entries: Iterable[int], bits: int) -> Array:
        """Make a read-only array that is stored with the kernel's code."""
        name, items = self._fresh("@table"), [f"i{bits} {_signed(x, bits)}" for x in entries]
        text = f"{name} = private constant [{len(items)} x i{bits}] [{', '.join(items)}]"
        self._declarations[text] = None
        return Array(self, name, bits, len(items))

    def lookup(self, index: Value, entries: Sequence[int]) -> Value:
        """Return `entries[index]` for each lane, from a constant table in memory.

        An index that is out of range gives one of the entries, and never reads outside the table.
        """
        index = index.frozen()
        if len(entries) < 2**index.bits:
            index = index.call("umin", len(entries) - 1)
        bits = max(index.bits, self.gathered_bits)
        return self._gather(self.constants(entries, bits), index.to(bits)).to(index.bits)

    def _gather(self, array: Array, index: Value) -> Value:
        """Read `array[index]`, where each lane has an index of its own."""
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

    @contextmanager
    def when(self, condition: Value, rarely: bool = False) -> Iterator[None]:
        """Write an `if`: the body of the `with` runs only if the condition holds.

        `rarely` tells LLVM to keep the body out of the usual path.
        """
        body, after = self._fresh("then"), self._fresh("after")
        hint = ', !prof !{!"branch_weights", i32 1, i32 99}' if rarely else ""
        self._lines += [f"  br {condition.typed}, label %{body}, label %{after}{hint}", f"{body}:"]
        yield
        self._lines += [f"  br label %{after}", f"{after}:"]

    @contextmanager
    def loop(self) -> Iterator[None]:
        """Write a `while True`: the body of the `with` repeats until `break_if` leaves it."""
        top = self._fresh("loop")
        self._loop_exits.append(self._fresh("after"))
        self._lines += [f"  br label %{top}", f"{top}:"]
        yield
        self._lines += [f"  br label %{top}", f"{self._loop_exits.pop()}:"]

    def break_if(self, condition: Value) -> None:
        """Leave the innermost loop of the kernel if the condition holds."""
        after, rest = self._loop_exits[-1], self._fresh("rest")
        self._lines += [f"  br {condition.typed}, label %{after}, label %{rest}", f"{rest}:"]

    @contextmanager
    def count(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Value]:
        """Write a loop over `range(start, stop, step)`, and give its index to the `with`."""
        index = self.variable(start)
        with self.loop():
            self.break_if(index >= stop)
            yield index
            index.add(step)

    @contextmanager
    def each_bit(self, word: Value) -> Iterator[Value]:
        """Write a loop over the positions of the bits that are set in a word, from the lowest."""
        left = self.variable(word)
        with self.loop():
            self.break_if(left.eq(0))
            yield left.call("cttz", flag=True)
            left.set(left & left - 1)

    def _module(self, head: str, last: str) -> str:
        """Return the whole assembly. `head` is the return type, and `last` the final `ret`."""
        parameters = (f"{'ptr' if bits else 'i64'} %{x}" for x, bits in self.parameters.items())
        define = f"define {head} @{ENTRY}({', '.join(parameters)}) nounwind {{"
        return "\n".join([*self._declarations, define, *self._allocations, *self._lines, last, "}"])
