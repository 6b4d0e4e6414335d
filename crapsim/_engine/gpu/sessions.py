"""Sessions, a session to a thread. Each thread runs the step that the compiler made."""

from functools import cached_property

import numpy as np

from crapsim._compiler.expected import POINT
from crapsim._compiler.ir.ops import LIBM
from crapsim._compiler.ir.program import FINISHED, PLAYING, ROLL, STATUS, Program
from crapsim._compiler.step import Compiled
from crapsim._engine.choice import VARIABLE
from crapsim._engine.compiled.engine import CODE_OF_BYTE
from crapsim._engine.compiled.variants import VARIANTS, Check, Variant
from crapsim._engine.gpu.builder import Kernel, Register, Value
from crapsim._engine.gpu.device import Device, Launch, OnDevice
from crapsim._engine.gpu.dice import KernelDice, dice_arguments
from crapsim._engine.gpu.refill import TrialQueue, play_trials
from crapsim._engine.play import Batch, SessionEngine, Words
from crapsim._engine.simd.draws import make_sampler
from crapsim._strategy import statistics as s
from crapsim._strategy.setup import Setup
from crapsim._table.dice.streams import Key, Purpose, stream_key

FEW_ENOUGH_FOR_THE_CPU = 2000
HOST_COLUMNS = 2**18  # the host plays what was abandoned among this many sessions at a time


class _State:
    """A program's variables. A float is kept as its bits, so that it can be saved in a word."""

    def __init__(self, kernel: Kernel, program: Program) -> None:
        self._kernel, self._program = kernel, program
        widths = {"int": kernel.bits, "float": 64, "bool": 1}
        self._floats = {each.name for each in program.variables if each.type == "float"}
        self.variables = {v.name: kernel.variable(0, widths[v.type]) for v in program.variables}

    def _write(self, name: str, text: str) -> None:
        k, variable = self._kernel, self.variables[name]
        text = k.put(f"bitcast double {text} to i64") if name in self._floats else text
        variable.set(Value(k, text, variable.bits))

    def begin(self) -> None:
        for variable in self._program.variables:
            self._write(variable.name, self._kernel.constant(variable.type, variable.initial))

    def step(self, roll: Value) -> None:
        k = self._kernel

        def read(name: str) -> str:
            text = roll.to(k.bits).name if name == ROLL else self.variables[name].name
            return k.put(f"bitcast i64 {text} to double") if name in self._floats else text

        k.step(self._program, read, self._write)

    def __getitem__(self, name: str) -> Value:
        return self.variables[name].to(64, signed=True)


def _next_roll(k: Kernel, dice: KernelDice, word: Register, left: Register, point: Value) -> Value:
    code, codes = k.variable(0, 32), k.constants(CODE_OF_BYTE, 8)
    with k.loop():
        with k.when(left.eq(0)):
            word.set(dice.word())
            left.set(64 // dice.bits_per_roll)
        code.set(codes[dice.byte(word.to(32) & 2**dice.bits_per_roll - 1, point.ne(0))])
        word.set(word >> dice.bits_per_roll)
        left.add(-1)
        k.break_if(code.ne(0))
    return code


def _expected_net(k: Kernel, compiled: Compiled, state: _State) -> tuple[Value, Value]:
    """Return it, and whether it is small enough for a word."""
    total = k.cast(0, 128)
    for term in compiled.terms:
        weight = k.constants(term.weights, 64)[state[term.picker] if term.picker else 0]
        total += state[term.amount].to(128, signed=True) * weight.to(128, signed=True)
    return total.to(64), (total <= s.MAX_EXPECTED) & (total >= -s.MAX_EXPECTED)


def session_kernel(compiled: Compiled, bits: int, fair: bool) -> Kernel:
    k = Kernel(bits)
    state, dice = _State(k, compiled.fitted(bits)), KernelDice(k, fair)
    column, word = k.variable(), k.variable()
    left, roll = k.variable(0, 32), k.variable(0, 32)
    sessions = TrialQueue(k, [column, word, left, roll, *dice.state, *state.variables.values()])
    totals, n, abandoned = k.array("totals"), k.number("n"), k.array("abandoned")

    def begin() -> None:
        column.set(sessions.index)
        with k.when(k.number("only_some").ne(0)):
            column.set(k.array("columns")[sessions.index])
        dice.open(k.number("first") + column)
        state.begin()
        left.set(0)
        roll.set(0)  # the first step has a turn and no roll

    with sessions.steps(begin):
        state.step(roll)
        point = state[POINT]
        roll.set(_next_roll(k, dice, word, left, point))
        with k.when(state[STATUS].ne(PLAYING)):
            finished = k.variable(state[STATUS].eq(FINISHED), 1)
            with k.when(finished):
                for field, each in enumerate(s.STATISTICS):
                    scale = compiled.chip if each.is_money else 1
                    totals[field * n + column] = state[each.name] * scale
                totals[s.EXPECTED * n + column], fits = _expected_net(k, compiled, state)
                finished.set(fits)
            with k.when(finished.eq(0)):  # the list starts with its length
                abandoned[abandoned.atomic("add", 0, 1) + 1] = column
            sessions.end()
    return k


def scatter_kernel() -> Kernel:
    """Put the totals of some sessions into their columns."""
    k = Kernel()
    totals, played, columns = map(k.array, ("totals", "played", "columns"))
    n, count = k.number("n"), k.number("count")
    with k.count(k.thread, count, k.threads) as index:
        for field in range(s.TOTALS):
            totals[field * n + columns[index]] = played[field * count + index]
    return k


def _inexact_functions(compiled: Compiled) -> set[str]:
    return {step.op.value for step in compiled.program.instructions if step.op in LIBM}


class DeviceEngine(SessionEngine):
    """Plays on the device, and leaves to the CPU the sessions that the device abandons."""

    def __init__(self, device: Device, setup: Setup, forced: str) -> None:
        super().__init__(setup, forced)
        self._device = device
        self._launches: dict[Variant, Launch | None] = {}
        self._played = self._left_to_cpu = 0

    def _launch(self, variant: Variant, check: Check = lambda: None) -> Launch | None:
        """The device gets only programs that have passed their check on the CPU."""
        if variant not in self._launches:
            code, launch = self.code(variant, check), None
            if code and not _inexact_functions(code.compiled):
                kernel = session_kernel(code.compiled, variant.bits, self.setup.dice.fair)
                launch = self._device.load(kernel)
            self._launches[variant] = launch
        return self._launches[variant]

    @cached_property
    def obstacle(self) -> str | None:
        """Say why the device cannot play this strategy, if it cannot."""
        if self.forced in ("tables", "reference"):
            return f"{VARIABLE} is {self.forced}"
        compiled, name = self.variants.program(lambda: None), f"strategy {self.setup.strategy.text}"
        if isinstance(compiled, Compiled) and (functions := _inexact_functions(compiled)):
            return f"{name}: it uses {', '.join(sorted(functions))}, which a GPU rounds differently"
        return None if any(map(self._launch, VARIANTS)) else self.variants.obstacle(lambda: None)

    def play(
        self, seed: int, first: int, totals: OnDevice, check: Check, sessions: int = 0
    ) -> dict[int, int]:
        device, key, n = self._device, stream_key(seed, Purpose.SESSIONS), totals.shape[1]
        sampler = make_sampler(self.setup.dice, self.setup.house.points)
        common = dice_arguments(device, key, sampler) | {"totals": totals, "n": n, "first": first}
        columns, left = device.zeros(0), n
        launches = (self._launch(each, check) for each in (() if self.obstacle else VARIANTS))
        for launch in filter(None, launches):
            abandoned, some = (
                device.zeros(left + 1),
                {"columns": columns, "only_some": len(columns)},
            )
            play_trials(device, launch, left, check, abandoned=abandoned, **some, **common)
            left = int(device.fetch(abandoned[:1])[0])
            columns = abandoned[1 : left + 1]
            if left <= FEW_ENOUGH_FOR_THE_CPU:
                break
        self._played, self._left_to_cpu = self._played + n, self._left_to_cpu + left
        if not left:
            return {}
        rest = np.sort(device.fetch(columns)) if len(columns) else np.arange(n)
        played, large = self._on_host(key, first, rest, check, sessions * left // n)
        sent = {"played": device.send(played), "columns": device.send(rest)}
        launch = device.loaded(scatter_kernel)
        launch(min(left, device.threads), totals=totals, n=n, count=left, **sent)
        return large

    @cached_property
    def _room(self) -> Words:
        return np.empty((s.TOTALS, HOST_COLUMNS), np.int64)

    def _on_host(
        self, key: Key, first: int, columns: Words, check: Check, sessions: int
    ) -> tuple[Words, dict[int, int]]:
        """Return the totals of the sessions `first + columns`, side by side, as `play` would."""
        pieces, large = [], dict[int, int]()
        for own in np.split(columns, np.flatnonzero(np.diff(columns // HOST_COLUMNS)) + 1):
            start = own.item(0)
            batch = Batch(key, first + start, self._room, own - start, check)
            large |= {start + at: x for at, x in self.play_some(batch, sessions).items()}
            pieces.append(self._room[:, own - start])
        return np.hstack(pieces), large

    def notice(self) -> str | None:
        if self._played and self.obstacle:
            return on_the_cpu(self.obstacle)
        if self._left_to_cpu > FEW_ENOUGH_FOR_THE_CPU + self._played / 2:
            return on_the_cpu(self.variants.obstacle(lambda: None))
        return super().notice()


def on_the_cpu(reason: str) -> str:
    return f"{reason}. It runs on the CPU and not on the GPU. The results are the same"
