"""A strategy's own machine code, which plays rolls for a vector of sessions, one in each lane.

`MachineStep` compiles the strategy's program. `Outputs` turns the program's variables into a
session's totals, both in Python and inside a kernel.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.aligned import aligned_zeros
from crapsim._compiler.codegen.cpu import CompiledKernel, CpuKernel, Target
from crapsim._compiler.codegen.emit import Emitter, stored_bits
from crapsim._compiler.codegen.kernel import Array, Kernel, Register, Value
from crapsim._compiler.expected import POINT, Term
from crapsim._compiler.ir.interpreter import advance
from crapsim._compiler.ir.program import (
    ABANDONED,
    FACE_SHIFT,
    FINISHED,
    INPUT,
    PLAYING,
    ROLL,
    STATUS,
    Program,
)
from crapsim._strategy import statistics as s
from crapsim._strategy.account import EXPECTED, Account, AccountCell

Numbers = NDArray[Any]
Inputs = Mapping[str, float] | None  # of a member of a family, by the names of their variables

_WORDS = 2  # of each sum in an account by bet, worth 2**32 and 1, so that neither can overflow
_FEWEST_LANES = 8
_WIDE_BITS = 32  # of the words into which a 16-bit program's sums are emptied
_FIRST = "first "  # starts the name of a row that holds a variable's value in a new session
_NO_ROLL = 1 << FACE_SHIFT  # has no total, as before the first roll, and yet is played


def _is_small(value: Value) -> Value:
    return (value + s.MAX_EXPECTED).unsigned_below(2 * s.MAX_EXPECTED + 1)


def _product(term: Term, state: Mapping[str, int]) -> int:
    return state[term.amount] * term.weights[state[term.picker] if term.picker else 0]


class Finished(NamedTuple):
    """A finished session's totals and per-bet results, as values in generated code."""

    totals: list[Value]
    fits: Value  # whether the expected nets, in all and by bet, are within `MAX_EXPECTED`
    account: list[Value]  # what to add to each word of the sums of an account by bet


class Outputs(NamedTuple):
    """Turns a compiled strategy's variables into a session's totals and its per-bet results.

    Variables count in chips of `chip` cents. The expected net and each per-bet figure are sums of
    `terms`, each a variable times a weight.
    """

    chip: int
    terms: tuple[Term, ...]

    @property
    def _cells(self) -> list[AccountCell]:
        return sorted({term.cell for term in self.terms if term.cell.row})

    @property
    def account_size(self) -> int:
        return _WORDS * len(self._cells)

    def _statistics(self, read: Callable[[str], Any]) -> list[Any]:
        return [read(each.name) * (self.chip if each.is_money else 1) for each in s.STATISTICS]

    def account_of(self, state: Mapping[str, Any]) -> Account:
        return Account((term.cell, _product(term, state)) for term in self.terms)

    def totals_of(self, state: Mapping[str, Any]) -> s.Totals:
        expected = sum(_product(term, state) for term in self.terms if term.cell.column == EXPECTED)
        return s.totals_of([*self._statistics(state.__getitem__), expected])

    def post(self, account: Account, sums: NDArray[np.int64]) -> None:
        """Add to `account` the per-bet sums that machine code has gathered over its sessions."""
        pairs = zip(self._cells, sums.reshape(-1, _WORDS).tolist(), strict=True)
        account.post((cell, (high << 32) + low) for cell, (high, low) in pairs)

    def in_kernel(self, k: Kernel, read: Callable[[str], Value]) -> Finished:
        """Write the code that works out a finished session's results. `read` gives a variable."""
        zero = k.cast(0, 128)  # an amount times a weight can pass 64 bits
        cells = defaultdict[AccountCell, Value](lambda: zero)
        for amount, weights, picker, cell in self.terms:
            weight = k.lookup(read(picker), weights) if picker else k.cast(weights[0], 64)
            cells[cell] += read(amount).to(128, signed=True) * weight.to(128, signed=True)
        expected = sum((x for cell, x in cells.items() if cell.column == EXPECTED), zero)
        fits, account = _is_small(expected), []
        for cell in self._cells:
            # Only an expected net can be too large. The other columns are plain amounts of money.
            fits &= _is_small(cells[cell]) if cell.column == EXPECTED else 1
            word = cells[cell].to(64)
            account += [word.signed_shift(32), word & 2**32 - 1]
        return Finished([*self._statistics(read), expected.to(64)], fits, account)


def _wide(name: str) -> str:
    return f"wide {name}"


def lanes_of(bits: int, target: Target) -> int:
    """Return how many sessions machine code plays at once on a processor, in words of `bits`."""
    return max(_FEWEST_LANES, target.vector_bits // bits)


class MachineStep:
    """A compiled strategy as two machine-code functions that play one session per vector lane.

    Their `state` has a row for each variable, with an item for each lane. A total that is only
    added to may have a second row of wider integers, to which the first is moved at every call. If
    the program has inputs, all the rows come again, with the values that a new session gets.

    `steps(state, rolls, count)` starts a new session in each lane whose own has ended, plays
    `count` rolls, and returns a bit for each lane that has ended. A roll of zero leaves its lane as
    it is. With two `rows` of dice to a roll, the second is for when the point is on.

    `finish(state, lane, totals, stride, account)` writes one session's totals, and returns 0 if a
    slower engine must replay it. Otherwise it adds the session to the per-bet sums in `account`.
    """

    def __init__(
        self, program: Program, outputs: Outputs, bits: int, most: int, rows: int, target: Target
    ) -> None:
        self.program, self.outputs, self.bits = program, outputs, bits
        self.lanes, self._roll_rows = lanes_of(bits, target), rows
        self._most = min(most, 2 ** (_WIDE_BITS - 2)) - 2**bits
        self._bits_of = {v.name: stored_bits(v, bits) for v in program.variables}
        self._bits_of |= {_wide(name): _WIDE_BITS for name in sorted(program.sums)}
        if any(name.startswith(INPUT) for name in self._bits_of):
            self._bits_of |= {_FIRST + name: own for name, own in self._bits_of.items()}
        self._record = np.dtype([(x, f"i{b // 8}", self.lanes) for x, b in self._bits_of.items()])
        self._floats = {v.name for v in program.variables if v.type == "float"}
        self._write_steps(steps := CpuKernel(target))
        self._write_finish(finish := CpuKernel(target))
        self.steps, self.finish = CompiledKernel(steps), CompiledKernel(finish)

    def new_state(self, inputs: Inputs, vectors: int = 1) -> Numbers:
        """Make the array of sessions' variables, all marked finished so that new sessions start."""
        state = aligned_zeros(vectors, self._record)
        if inputs and _FIRST + STATUS in self._bits_of:
            state.view(np.uint8).reshape(vectors, 2, -1)[:, 1] = self._with_first_bets(inputs)
        state[STATUS] = FINISHED
        return state

    @cached_property
    def _before_first_bets(self) -> Numbers:
        return self._state_of(
            {v.name: np.array([v.initial], v.type) for v in self.program.variables}, 1
        )

    def _with_first_bets(self, inputs: Mapping[str, float]) -> Numbers:
        """Have the code make a member's first bets, and return the bytes of its variables then."""
        state = self._before_first_bets.copy()
        for name in inputs.keys() & self._bits_of.keys():
            (state[name].view(float) if name in self._floats else state[name])[:] = inputs[name]
        raw, rolls = state.view(np.uint8), np.full(self._roll_rows * self.lanes, _NO_ROLL, np.uint8)
        self.steps(state=raw, rolls=rolls, count=1)
        return raw[: len(raw) // 2]

    def _rows(self, k: CpuKernel) -> dict[str, Array]:
        """Declare the kernel's array of sessions' variables, and return each variable's row."""
        state, rows, at = k.array("state", 8), {}, 0
        for name, bits in self._bits_of.items():
            rows[name] = state.after(at).view(bits)
            at += bits // 8 * self.lanes
        return rows

    def _after_first_bets(self) -> dict[str, Any]:
        """Return the variables once the first bets are made, which are alike in every session."""
        first = {variable.name: variable.initial for variable in self.program.variables}
        after = advance(self.program, first | {ROLL: 0}, f"i{self.bits // 8}")
        return {name: values.item() for name, values in after.items()}

    def _widened(self, name: str, gains: Value, bits: int) -> Value:
        """Widen what a running total has gained in 16 bits, which may be too much for a sign."""
        (variable,) = (each for each in self.program.variables if each.name == name)
        low, high, _ = self.program.instructions[variable.next].domain
        if low < 0 < high:
            return gains.to(bits, signed=True)
        return gains.to(bits) if low >= 0 else -(-gains).to(bits)

    def _empty_sums(self, stored: dict[str, Register], is_new: Value) -> None:
        """Write code that moves 16-bit running totals into 32-bit ones, before they overflow.

        A session whose total gets too large even so is handed to a slower engine.
        """
        sizes = []
        for name in sorted(self.program.sums):
            own, wide = stored[name], stored[_wide(name)]
            wide.set(total := is_new.choose(0, wide) + self._widened(name, own, _WIDE_BITS))
            own.set(0)
            sizes.append(abs(total))
        if sizes:
            too_large = reduce(Value.most, sizes) > self._most
            stored[STATUS].set(too_large.choose(ABANDONED, stored[STATUS]))

    def _write_steps(self, k: CpuKernel) -> None:
        def variables() -> tuple[dict[str, Register], Emitter]:
            stored = {name: row.register(0, self.lanes) for name, row in self._rows(k).items()}
            return stored, Emitter(k, self.program, stored, has_masks=k.target.has_avx512)

        # Only an aligned array makes LLVM align the stack, where it keeps what no register holds.
        k.scratch(1).register(0).set(0, volatile=True)
        stored, emitter = variables()
        rolls, count, status = k.array("rolls", 8), k.number("count"), stored[STATUS]
        first = {x.removeprefix(_FIRST): row for x, row in stored.items() if x.startswith(_FIRST)}
        emitter.begin(first or self._after_first_bets(), ended := status.ne(PLAYING))
        self._empty_sums(stored, ended)
        with k.count(0, count) as step:
            # Addresses that were worked out before the loop would each have to be kept in memory.
            stored, emitter = variables()
            at = step * (self._roll_rows * self.lanes)
            roll = rolls.vector(at, self.lanes).to(self.bits)
            if self._roll_rows > 1:
                later = rolls.vector(at + self.lanes, self.lanes).to(self.bits)
                roll = stored[POINT].eq(0).choose(roll, later)
            emitter.step(roll, roll.ne(0) & stored[STATUS].eq(PLAYING))
        k.leave(status.ne(PLAYING).as_bits())

    def _write_finish(self, k: CpuKernel) -> None:
        rows, lane = self._rows(k), k.number("lane")
        totals, stride, account = k.array("totals"), k.number("stride"), k.array("account")

        def read(name: str) -> Value:
            own = rows[name].vector(lane, 1)
            if name not in self.program.sums:
                return own.to(64, signed=True)
            gains = self._widened(name, own, 64)
            return gains + rows[_wide(name)].vector(lane, 1).to(64, signed=True)

        found = self.outputs.in_kernel(k, read)
        for field, total in enumerate(found.totals):
            totals[field * stride] = total
        k.leave_if(~(found.fits & read(STATUS).eq(FINISHED)), 0)
        for index, word in enumerate(found.account):
            account.add(index, word)
        k.leave(1)

    def _state_of(self, start: Mapping[str, Numbers], vectors: int) -> Numbers:
        """Pack sessions' variables into the array that machine code reads."""
        state = aligned_zeros(vectors, self._record)
        for name, kind, *_ in self.program.variables:
            values = np.resize(start[name], (vectors, self.lanes))
            words = values.view(np.int64) if kind == "float" else values.astype(np.int64)
            row = _wide(name) if name in self.program.sums else name
            state[row] = -words if kind == "bool" else words
        return state

    def trace(
        self, start: Mapping[str, Numbers], rolls: Numbers, inputs: Inputs = None
    ) -> dict[str, Numbers]:
        """Play given rolls, and return each variable's values at the start and after every roll.

        `rolls` and the results have a row for each roll and a column for each session. `start` has
        the variables' first values. If it is empty, the sessions are new ones, with `inputs`.
        """
        (steps, sessions), lanes = rolls.shape, self.lanes
        vectors = -(-sessions // lanes)
        state = self._state_of(start, vectors) if start else self.new_state(inputs, vectors)
        raw = state.view(np.uint8).reshape(vectors, -1)
        row = np.zeros((vectors, self._roll_rows, lanes), np.uint8)
        calls = [self.steps.bind(state=raw[i], rolls=row[i], count=1) for i in range(vectors)]
        # Play one roll at a time, and copy the state after each.
        history = np.tile(raw, (steps + 1, 1, 1))
        for codes, after in zip(rolls, history[1:], strict=True):
            row[:] = np.resize(codes, (vectors, 1, lanes))
            for call in calls:
                call()
            after[:] = raw
        # Read the variables out of those copies, each in its own type.
        states = history.view(self._record)
        names = (name for name in self._bits_of if not name.startswith(_FIRST))
        words = {x: states[x].reshape(steps + 1, -1)[:, :sessions] for x in names}
        words |= {name: words[name] + words[_wide(name)] for name in self.program.sums}
        return {
            name: words[name].view(float) if kind == "float" else words[name].astype(kind)
            for name, kind, *_ in self.program.variables
        }


compile_step = lru_cache(maxsize=256)(MachineStep)
