"""A game as a table, by state and byte, found by playing the reference's own rules.

Rounds and three-dice games. A thread plays the eight lanes that share a stream.

Bankroll walks, a walk to a thread.

Moves a job of the three games to the GPU, or says why it stays on the CPU.
"""

from collections.abc import Callable, Hashable, Iterator
from enum import IntEnum
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.values import Array, Value
from crapsim._engine.gpu.device import Device, GpuKernel, first_device
from crapsim._engine.gpu.job import GpuJob, back_on_the_cpu
from crapsim._engine.gpu.tally import add_atomically
from crapsim._engine.gpu.trials import KernelDice, TrialQueue, dice_arguments, play_trials
from crapsim._engine.sums import Layout, Sums
from crapsim._games.jobs import (
    Check,
    DealtJob,
    GameJob,
    Kept,
    PlayBlocks,
    RoundsJob,
    WalksJob,
    round_tally,
)
from crapsim._run.job import Columns, Job
from crapsim._run.tally import Tally
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import (
    BLOCK,
    FACES_OF_BYTE,
    LANES,
    LANES_PER_STREAM,
    Faces,
    Key,
    Purpose,
    stream_key,
)
from crapsim._table.game_rules import LAST_ROLL_COUNTED
from crapsim.reference import play_round, play_three_dice

# An entry has a count of each event in its low bits, and the next state above them. Adding
# entries adds their counts, which fit for this many steps.
COUNT_BITS = 5
MOST_STEPS = 2**COUNT_BITS - 1
START, RESTING = 0, 1


class Event(IntEnum):
    ENDED = 0
    USED = 1  # the byte was a roll
    WON = 2
    WON_AT_ONCE = 3
    LOST_AT_ONCE = 4


_STATE_SHIFT = COUNT_BITS * len(Event)
History = tuple[Faces, ...]


def _tabulate(
    play: Callable[[Iterator[Faces]], Any],
    dice: Callable[[History], int],
    state_of: Callable[[History], Hashable],
) -> NDArray[np.uint32]:
    histories: list[History | None] = [(), None]
    states: dict[Hashable, int] = {}

    def entry(state: int, history: History | None, byte: int) -> int:
        if history is None or not (roll := FACES_OF_BYTE[dice(history)][byte]):
            return state << _STATE_SHIFT
        events, longer = [Event.USED], (*history, roll)
        try:
            won, state = play(iter(longer)).won, START
            events += [Event.ENDED, *[Event.WON] * won]
            events += [] if history else [Event.WON_AT_ONCE if won else Event.LOST_AT_ONCE]
        except StopIteration:
            state = states.setdefault(state_of(longer), len(histories))
            histories.extend([longer] * (state == len(histories)))
        return state << _STATE_SHIFT | sum(1 << COUNT_BITS * event for event in events)

    rows = [[entry(*each, byte) for byte in range(256)] for each in enumerate(histories)]
    return np.array(rows, np.uint32)


@cache
def automaton(kind: str) -> NDArray[np.uint32]:
    if kind == "three-dice":
        return _tabulate(
            lambda rolls: play_three_dice(rolls, rolls),
            lambda history: 3 if history else 1,
            lambda history: (history[0], len(history)),
        )
    return _tabulate(play_round, lambda _: 2, lambda history: sum(history[0]))


def entry_for(table: Array, state: Value, byte: Value) -> Value:
    return table[state << 8 | byte]


def state_after(entry: Value) -> Value:
    return entry >> _STATE_SHIFT


def count_in(entries: Value, event: Event) -> Value:
    shift: int = COUNT_BITS * event
    count: Value = entries >> shift & MOST_STEPS
    return count


_STREAMS = LANES // LANES_PER_STREAM  # in a block
_ENDINGS = 2 * LAST_ROLL_COUNTED


class _Lane:
    def __init__(self, kernel: GpuKernel, games: Value, row: Value) -> None:
        self.left, self.row = kernel.variable(games, 32), kernel.variable(row)
        self.state, self.events, self.used, self.first = (kernel.variable(0, 32) for _ in range(4))


def dealt_kernel(kind: str, fair: bool, keep: bool, by_roll: bool) -> GpuKernel:
    k = GpuKernel()
    table = k.shared_copy(k.array("table", 32), automaton(kind).size)
    dice, counts, kept = KernelDice(k, fair), k.array("counts"), k.array("kept", 32)
    before = k.thread // _STREAMS * BLOCK
    games = (k.number("games") - before).least(BLOCK).most(0)
    first_lane = (k.thread & _STREAMS - 1) * LANES_PER_STREAM
    lanes = [
        _Lane(k, (games - (first_lane + i) + LANES - 1) // LANES, before + first_lane + i)
        for i in range(LANES_PER_STREAM)
    ]
    sums, endings = [k.variable() for _ in Event], k.zeros(_ENDINGS * by_roll, 32)
    dice.open(k.number("block") * _STREAMS + k.thread)

    def note(lane: _Lane, byte: Value, entry: Value) -> None:
        lane.first.set(lane.used.eq(0).choose(byte, lane.first))
        lane.used.add(count_in(entry, Event.USED))
        with k.when(count_in(entry, Event.ENDED).ne(0)):
            won = count_in(entry, Event.WON)
            for field, value in enumerate((won, lane.used, lane.first) if keep else ()):
                kept[3 * lane.row + field] = value
            if by_roll:
                ending = 2 * lane.used.least(LAST_ROLL_COUNTED) - 2 + won
                endings[ending] = endings[ending] + 1
            lane.row.add(LANES)
            lane.used.set(0)

    with k.loop():
        k.break_if(reduce(Value.most, (lane.left.to(32) for lane in lanes)).eq(0))
        # A step ends one game at most, so in this many no lane passes its quota.
        quotas = (lane.left.eq(0).choose(MOST_STEPS, lane.left) for lane in lanes)
        steps = reduce(Value.least, quotas).least(MOST_STEPS)
        for lane in lanes:
            lane.state.set(lane.left.eq(0).choose(RESTING, lane.state))
            lane.events.set(0)
        with k.count(0, steps):
            words = LANES_PER_STREAM * dice.bits_per_roll // 64
            pieces = [piece for _ in range(words) for piece in dice.pieces()]
            for lane, piece in zip(lanes, pieces, strict=True):
                byte = dice.byte(piece, lane.state.ne(START))
                entry = entry_for(table, lane.state, byte)
                lane.state.set(state_after(entry))
                lane.events.add(entry)
                if keep or by_roll:
                    note(lane, byte, entry)
        for lane in lanes:
            lane.left.set(lane.left - count_in(lane.events, Event.ENDED))
        for event in Event:
            sums[event].add(sum(count_in(lane.events, event) for lane in lanes))
    for index, count in enumerate([*sums, *(endings[i] for i in range(_ENDINGS * by_roll))]):
        counts.atomic("add", index, count)
    return k


def block_player(device: Device, job: DealtJob[Any]) -> PlayBlocks:
    by_roll, sampler = job.by_roll, job.sampler

    def play(key: Key, block: int, games: int, keep: bool, check: Check) -> tuple[Tally, Kept]:
        launch = device.loaded(dealt_kernel, job.kind, not sampler.guide.size, keep, by_roll)
        counts = device.zeros(len(Event) + _ENDINGS * by_roll)
        rows, table = device.zeros(3 * games * keep, np.uint32), device.send(automaton(job.kind))
        arguments = dice_arguments(device, key, sampler) | {"block": block, "games": games}
        launch(-(-games // BLOCK) * _STREAMS, table=table, counts=counts, kept=rows, **arguments)
        ended, used, wins, naturals, craps, *endings = device.fetch(counts).tolist()
        kept: Kept = ()
        if keep:
            won, *others = device.fetch(rows).reshape(-1, 3).T
            kept = won > 0, *others
        if isinstance(job, RoundsJob):
            return round_tally(naturals, craps, wins - naturals, used, endings), kept
        return {"wins": wins, "rolls": used - ended}, kept  # a game's first byte draws its number

    return play


_SUMS = Layout(("games", "games_squared"), ("wins",))


def walks_kernel(fair: bool) -> GpuKernel:
    k = GpuKernel()
    table, dice = (
        k.shared_copy(k.array("table", 32), automaton("rounds").size),
        KernelDice(k, fair),
    )
    first, start, goal = k.number("first"), k.number("start"), k.number("goal")
    balance, games, state = k.variable(), k.variable(), k.variable(0, 32)
    walks, sums = TrialQueue(k, [balance, games, state, *dice.state]), Sums(k, _SUMS)

    def begin() -> None:
        dice.open(first + walks.index)
        balance.set(start)
        games.set(0)
        state.set(START)

    with walks.steps(begin):
        for piece in dice.pieces():
            entry = entry_for(table, state, dice.byte(piece, state.ne(START)))
            ended, won = (count_in(entry, event).to(64) for event in (Event.ENDED, Event.WON))
            balance.add(2 * won - ended)
            games.add(ended)
            state.set((balance.eq(0) | balance.eq(goal)).choose(RESTING, state_after(entry)))
        with k.when(state.eq(RESTING)):
            k.array("won", 8)[walks.index] = won = balance.eq(goal).to(64)
            k.array("lengths")[walks.index] = games
            sums.add("wins", won)
            sums.add("games", games)
            sums.add_product("games_squared", games, games)
            walks.end()
    add_atomically(k, sums, k.array("sums"))
    return k


def play_walks(
    device: Device,
    job: WalksJob,
    seed: int,
    start: int,
    stop: int,
    keep: bool,
    check: Callable[[], None],
) -> tuple[Tally, Columns]:
    count, sums = stop - start, device.zeros(_SUMS.size)
    won, lengths = device.zeros(count, np.uint8), device.zeros(count)
    play_trials(
        device,
        device.loaded(walks_kernel, job.dice.fair),
        count,
        check,
        table=device.send(automaton("rounds")),
        first=start,
        **job.in_bets,
        won=won,
        lengths=lengths,
        sums=sums,
        **dice_arguments(device, stream_key(seed, Purpose.WALKS), make_sampler(job.dice)),
    )
    kept = {"won": device.fetch(won) > 0, "games": device.fetch(lengths)} if keep else {}
    return _SUMS.read(device.fetch(sums).tolist()), kept


_MOST_KEPT = 2**22  # trials at once, with a row each
# A desktop's driver stops a launch that runs for seconds. A launch has this many of the CPU's
# pieces, which allow for slow dice. One thread's share is fixed, so rounds must not be too long.
_PIECES_PER_LAUNCH, _MOST_ROLLS_PER_ROUND = 2**10, 100


def game_on_gpu(job: GameJob[Any], keep: bool) -> tuple[Job, int]:
    """Return the job to run, and how many threads to run it on."""
    device = first_device()
    if isinstance(job, WalksJob):
        return GpuJob(device, job, partial(play_walks, device, job), _MOST_KEPT), 1
    assert isinstance(job, DealtJob)
    if job.is_variant:
        return back_on_the_cpu(job, ["the GPU plays only the usual rules of this game"])
    if job.mean_rolls > _MOST_ROLLS_PER_ROUND:
        slow = f"a round with these dice takes {job.mean_rolls:,.0f} rolls on average"
        return back_on_the_cpu(job, [slow])
    piece = _MOST_KEPT if keep else _PIECES_PER_LAUNCH * job.piece
    return GpuJob(device, job, partial(job.in_blocks, block_player(device, job)), piece), 1
