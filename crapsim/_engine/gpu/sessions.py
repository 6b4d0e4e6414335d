"""Sessions, a session to a thread. Each thread runs the step that the compiler made."""

from functools import cached_property

import numpy as np

from crapsim._compiler.codegen.emit import Emitter, stored_bits
from crapsim._compiler.codegen.values import Register, Value
from crapsim._compiler.expected import POINT
from crapsim._compiler.ir.ops import LIBM
from crapsim._compiler.ir.program import FINISHED, PLAYING, STATUS
from crapsim._compiler.step import Compiled
from crapsim._engine.choice import VARIABLE
from crapsim._engine.compiled.engine import CODE_OF_BYTE
from crapsim._engine.compiled.step_kernel import Outputs
from crapsim._engine.compiled.variants import VARIANTS, Check, Variant
from crapsim._engine.gpu.device import Device, GpuKernel, Launch, OnDevice
from crapsim._engine.gpu.trials import KernelDice, TrialQueue, dice_arguments, play_trials
from crapsim._engine.play import Batch, SessionEngine
from crapsim._engine.tallies import SessionTally
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._strategy.setup import Setup
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import Purpose, stream_key

BATCH = 2**22  # sessions whose totals the device holds at once, at 80 bytes each
FEW_ENOUGH_FOR_THE_CPU = 2000
_ACCOUNTS = 2**12  # copies of an account's sums, so that few threads contend for each
_VARIANTS = [each for each in VARIANTS if each.bits >= 32]  # a GPU gains nothing from 16 bits


def _next_roll(
    k: GpuKernel, dice: KernelDice, word: Register, left: Register, point: Value
) -> Value:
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


def session_kernel(compiled: Compiled, bits: int, fair: bool) -> GpuKernel:
    k, program = GpuKernel(), compiled.fitted(bits)
    state = {v.name: k.variable(0, stored_bits(v, bits)) for v in program.variables}
    emitter, dice = Emitter(k, program, state, has_masks=True), KernelDice(k, fair)
    column, word = k.variable(), k.variable()
    left, roll = k.variable(0, 32), k.variable(0, 32)
    sessions = TrialQueue(k, [column, word, left, roll, *dice.state, *state.values()])
    totals, n, abandoned = k.array("totals"), k.number("n"), k.array("abandoned")

    def begin() -> None:
        column.set(sessions.index)
        with k.when(k.number("only_some").ne(0)):
            column.set(k.array("columns")[sessions.index])
        dice.open(k.number("first") + column)
        emitter.begin({variable.name: variable.initial for variable in program.variables})
        left.set(0)
        roll.set(0)  # the first step has a turn and no roll

    with sessions.steps(begin):
        emitter.step(roll)
        roll.set(_next_roll(k, dice, word, left, state[POINT]))
        with k.when(state[STATUS].ne(PLAYING)):
            finished = k.variable(state[STATUS].eq(FINISHED), 1)
            with k.when(finished):
                outputs = Outputs(compiled.chip, compiled.terms)
                found = outputs.in_kernel(k, lambda name: state[name].to(64, signed=True))
                for field, total in enumerate(found.totals):
                    totals[field * n + column] = total
                finished.set(found.fits)
                with k.when(finished):
                    sums = k.array("account").after((k.thread & _ACCOUNTS - 1) * len(found.account))
                    for index, amount in enumerate(found.account):
                        sums.atomic("add", index, amount)
            with k.when(finished.eq(0)):  # the list starts with its length
                abandoned[abandoned.atomic("add", 0, 1) + 1] = column
            sessions.end()
    return k


def scatter_kernel() -> GpuKernel:
    """Put the totals of some sessions into their columns."""
    k = GpuKernel()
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
        has_code = any(self.code(variant, lambda: None) for variant in _VARIANTS)
        return None if has_code else self.variants.obstacle(lambda: None)

    def play(
        self,
        seed: int,
        first: int,
        totals: OnDevice,
        check: Check,
        sessions: int = 0,
        account: Account | None = None,
    ) -> dict[int, int]:
        device, key, n = self._device, stream_key(seed, Purpose.SESSIONS), totals.shape[1]
        sampler = make_sampler(self.setup.dice, self.setup.house.points)
        common = dice_arguments(device, key, sampler) | {"totals": totals, "n": n, "first": first}
        columns, left = device.zeros(0), n
        for variant in () if self.obstacle else _VARIANTS:
            if not (launch := self._launch(variant, check)) or not (
                code := self.code(variant, check)
            ):
                continue
            outputs, abandoned = code.step.outputs, device.zeros(left + 1)
            sums = device.zeros(_ACCOUNTS * outputs.account_size)
            own = {"columns": columns, "only_some": len(columns), "account": sums}
            play_trials(device, launch, left, check, abandoned=abandoned, **own, **common)
            if account and len(sums):
                outputs.post(account, device.fetch(sums).reshape(_ACCOUNTS, -1).sum(axis=0))
            left = int(device.fetch(abandoned[:1])[0])
            columns = abandoned[1 : left + 1]
            if left <= FEW_ENOUGH_FOR_THE_CPU:
                break
        self._played, self._left_to_cpu = self._played + n, self._left_to_cpu + left
        if not left:
            return {}
        rest = np.sort(device.fetch(columns)) if len(columns) else np.arange(n)
        played = np.empty((s.TOTALS, left), np.int64)
        large = self.play_some(
            Batch(key, first, rest, check), played, sessions * left // n, account
        )
        sent = {"played": device.send(played), "columns": device.send(rest)}
        launch = device.loaded(scatter_kernel)
        launch(min(left, device.threads), totals=totals, n=n, count=left, **sent)
        return {rest.item(column): expected for column, expected in large.items()}

    def add_to(
        self, tally: SessionTally, seed: int, start: int, stop: int, check: Check, sessions: int
    ) -> None:
        for first in range(start, stop, BATCH):
            totals = tally.room(min(BATCH, stop - first))
            tally.add(totals, self.play(seed, first, totals, check, sessions, tally.account))

    def notice(self) -> str | None:
        if self._played and self.obstacle:
            return on_the_cpu(self.obstacle)
        if self._left_to_cpu > FEW_ENOUGH_FOR_THE_CPU + self._played / 2:
            return on_the_cpu(self.variants.obstacle(lambda: None))
        return super().notice()


def on_the_cpu(reason: str) -> str:
    return f"{reason}. It runs on the CPU and not on the GPU. The results are the same"
