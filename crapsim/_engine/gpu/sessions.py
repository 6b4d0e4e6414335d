"""Plays casino sessions on the GPU, one in each thread, with the same program as on the CPU."""

from functools import cache, cached_property

import numpy as np

from crapsim._compiler.codegen.emit import Emitter, stored_bits
from crapsim._compiler.codegen.kernel import Register, Value
from crapsim._compiler.expected import POINT
from crapsim._compiler.ir.ops import LIBM
from crapsim._compiler.ir.program import FINISHED, PLAYING, STATUS
from crapsim._compiler.step import Compiled
from crapsim._engine.compiled.engine import CODE_OF_BYTE
from crapsim._engine.compiled.step_kernel import MachineStep
from crapsim._engine.compiled.variants import VARIANTS
from crapsim._engine.gpu.device import Device, GpuKernel, OnDevice
from crapsim._engine.gpu.trials import KernelDice, TrialQueue, dice_arguments, play_trials
from crapsim._engine.play import Batch, SessionEngine
from crapsim._engine.tallies import SessionTally
from crapsim._run.job import Check
from crapsim._strategy import statistics as s
from crapsim._strategy.account import Account
from crapsim._strategy.setup import Setup
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import Purpose, stream_key

BATCH = 2**22  # sessions whose totals the device holds at once, at 80 bytes each
FEW_ENOUGH_FOR_THE_CPU = 2000  # abandoned sessions that are not worth a wider kernel
_ACCOUNTS = 2**12  # copies of an account's sums, so that few threads contend for each
_VARIANTS = [each for each in VARIANTS if each.bits >= 32]  # a GPU gains nothing from 16 bits


def _next_roll(
    k: GpuKernel, dice: KernelDice, word: Register, left: Register, point: Value
) -> Value:
    """Write code that returns a thread's next roll, skipping random bytes that are no roll.

    `word` holds the random bits not yet used, and `left` is how many rolls' worth they are.
    """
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


def session_kernel(k: GpuKernel, step: MachineStep, fair: bool) -> None:
    """Write the GPU kernel that plays sessions with the compiled strategy in `step`.

    It writes each session's results to a column of `totals`, or lists the column in `abandoned` if
    it cannot finish it. With `only_some`, it plays just the sessions in `columns`.
    """
    program = step.program
    state = {v.name: k.variable(0, stored_bits(v, step.bits)) for v in program.variables}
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
                found = step.outputs.in_kernel(k, lambda name: state[name].to(64, signed=True))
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


def scatter_kernel(k: GpuKernel) -> None:
    """Write the kernel that copies the totals of sessions played on the CPU to their columns."""
    totals, played, columns = map(k.array, ("totals", "played", "columns"))
    n, count = k.number("n"), k.number("count")
    with k.count(k.thread, count, k.threads) as index:
        for field in range(s.TOTALS):
            totals[field * n + columns[index]] = played[field * count + index]


def _inexact_functions(compiled: Compiled) -> set[str]:
    """Name the functions in a program, such as `exp`, that a GPU rounds unlike Python."""
    return {step.op.value for step in compiled.program.instructions if step.op in LIBM}


class DeviceEngine(SessionEngine):
    """Plays one strategy's sessions on the GPU, and on the CPU those that the GPU cannot finish."""

    def __init__(self, device: Device, setup: Setup, forced: str) -> None:
        super().__init__(setup, forced)
        self._device = device
        self._load = cache(device.load)  # this strategy's kernels, which are freed along with it
        self._played = self._left_to_cpu = 0

    @cached_property
    def obstacle(self) -> str | None:
        """The reason why the GPU cannot play this strategy, for the user, or None if it can."""
        if self.forced in ("tables", "reference"):
            return f"CRAPSIM_ENGINE is {self.forced}"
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
        # Each variant plays the sessions that the one before abandoned. No `columns` means all.
        columns, left = device.zeros(0), n
        for variant in () if self.obstacle else _VARIANTS:
            code = self.code(variant, check)  # which has passed its check on the CPU
            if not code or _inexact_functions(code.compiled):
                continue
            launch = self._load(session_kernel, code.step, self.setup.dice.fair)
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
        # The CPU plays the rest, and their totals are copied into place on the GPU.
        rest = np.sort(device.fetch(columns)) if len(columns) else np.arange(n)
        played = np.empty((s.TOTALS, left), np.int64)
        batch = Batch(key, first, rest, check)
        large = self.play_some(batch, played, sessions * left // n, account)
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
    """Word the warning that a run plays on the CPU although the GPU was asked for."""
    return f"{reason}. It runs on the CPU and not on the GPU. The results are the same"
