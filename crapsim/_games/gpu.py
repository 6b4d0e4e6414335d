"""Plays the three games (rounds, bankroll walks and three dice) on the GPU.

The kernels hold no rules. Each game is a table, made by playing the rules in `reference.py`, whose
entry for a state and a random byte gives the next state and what happened. Each thread plays one
walk at a time, or the eight lanes of rounds or three-dice games that share a stream of dice.
"""

from collections.abc import Hashable
from enum import IntEnum
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._compiler.codegen.kernel import Value
from crapsim._engine.gpu.device import Device, GpuKernel, first_device
from crapsim._engine.gpu.job import back_on_the_cpu, copy_for_gpu
from crapsim._engine.gpu.tally import add_atomically
from crapsim._engine.gpu.trials import KernelDice, TrialQueue, dice_arguments, play_trials
from crapsim._engine.sums import Layout, Sums
from crapsim._games.jobs import DealtJob, GameJob, Kept, RoundsJob, WalksJob, round_tally
from crapsim._run.job import Check, Job, Played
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

History = tuple[Faces, ...]  # the rolls of a game so far


class _Event(IntEnum):
    """What one random byte can do to a game, such as end it. The GPU counts each kind."""

    ENDED = 0
    USED = 1  # the byte was a roll
    WON = 2
    WON_AT_ONCE = 3
    LOST_AT_ONCE = 4


# An entry has a count of each event in its low bits, and the next state above them. Adding entries
# adds their counts, which fit for `_MOST_STEPS` steps.
_COUNT_BITS = 5
_MOST_STEPS = 2**_COUNT_BITS - 1
_STATE_SHIFT = _COUNT_BITS * len(_Event)
_START, _RESTING = 0, 1  # the states before a game's first roll, and when there is no more to play

_STREAMS = LANES // LANES_PER_STREAM  # in a block of games
_ENDINGS = 2 * LAST_ROLL_COUNTED  # a loss and a win on each roll
_WALK_SUMS = Layout(("games", "games_squared"), ("wins",))

_MOST_KEPT = 2**22  # trials at once, with a row each
# A desktop's driver stops a launch that runs for seconds. So a launch plays this many of the job's
# pieces, which are smaller for slow dice. A thread's share is fixed, so rounds must not be long.
_PIECES_PER_LAUNCH, _MOST_ROLLS_PER_ROUND = 2**10, 100


@cache
def automaton(kind: str) -> NDArray[np.uint32]:
    """Make the table by which the GPU plays three-dice games, or else rounds.

    It has a row for each state of the game, and a column for each random byte. A round's state is
    its point. A three-dice game's is its number and how many throws it has had.
    """
    is_round = kind != "three-dice"
    # For each state, some rolls that lead to it. The list grows as new states are found.
    histories: list[History | None] = [(), None]
    states: dict[Hashable, int] = {}

    def entry(state: int, history: History | None, byte: int) -> int:
        dice = 2 if is_round else 3 if history else 1  # one die draws a three-dice game's number
        if history is None or not (roll := FACES_OF_BYTE[dice][byte]):
            return state << _STATE_SHIFT
        events, longer = [_Event.USED], (*history, roll)
        rolls = iter(longer)
        try:
            won = play_round(rolls).won if is_round else play_three_dice(rolls, rolls).won
        except StopIteration:  # the game needs more rolls
            key = sum(longer[0]) if is_round else (longer[0], len(longer))
            if (state := states.setdefault(key, len(histories))) == len(histories):
                histories.append(longer)
        else:
            state = _START
            events += [_Event.ENDED, _Event.WON] if won else [_Event.ENDED]
            if not history:
                events.append(_Event.WON_AT_ONCE if won else _Event.LOST_AT_ONCE)
        return state << _STATE_SHIFT | sum(1 << _COUNT_BITS * event for event in events)

    rows = [[entry(*each, byte) for byte in range(256)] for each in enumerate(histories)]
    return np.array(rows, np.uint32)


def _count_in(entries: Value, event: int) -> Value:
    """Extract one event's count, such as wins, from an integer that packs several counts."""
    count: Value = entries >> _COUNT_BITS * event & _MOST_STEPS
    return count


class _Lane:
    """The variables with which a GPU thread plays one of its eight series of games.

    `left` counts the games still to play, and `events` sums the table's entries. `row` is the
    current game's number, `used` counts its rolls, and `first` is its first byte.
    """

    def __init__(self, kernel: GpuKernel, games: Value, row: Value) -> None:
        self.left, self.row = kernel.variable(games, 32), kernel.variable(row)
        self.state, self.events, self.used, self.first = (kernel.variable(0, 32) for _ in range(4))


def dealt_kernel(k: GpuKernel, kind: str, fair: bool, keep: bool, by_roll: bool) -> None:
    """Write the kernel that plays rounds or three-dice games, and adds their events to `counts`.

    With `keep`, it also writes each game's outcome, length and first byte. With `by_roll`, it also
    counts the losses and wins on each roll.
    """
    table = k.shared_copy(k.array("table", 32), automaton(kind).size)
    dice, counts, kept = KernelDice(k, fair), k.array("counts"), k.array("kept", 32)
    # A block's games are dealt to its lanes in turn. Find the share of each of this thread's lanes.
    before = k.thread // _STREAMS * BLOCK
    games = (k.number("games") - before).least(BLOCK).most(0)
    first_lane = (k.thread & _STREAMS - 1) * LANES_PER_STREAM
    lanes = [
        _Lane(k, (games - (first_lane + i) + LANES - 1) // LANES, before + first_lane + i)
        for i in range(LANES_PER_STREAM)
    ]
    sums, endings = [k.variable() for _ in _Event], k.scratch(_ENDINGS * by_roll, 32)
    for i in range(_ENDINGS * by_roll):
        endings[i] = 0
    dice.open(k.number("block") * _STREAMS + k.thread)

    def note(lane: _Lane, byte: Value, entry: Value) -> None:
        """Write GPU code that counts a game's rolls and, when it ends, records how it went."""
        lane.first.set(lane.used.eq(0).choose(byte, lane.first))
        lane.used.add(_count_in(entry, _Event.USED))
        with k.when(_count_in(entry, _Event.ENDED).ne(0)):
            won = _count_in(entry, _Event.WON)
            for field, value in enumerate((won, lane.used, lane.first) if keep else ()):
                kept[3 * lane.row + field] = value
            if by_roll:
                endings.add(2 * lane.used.least(LAST_ROLL_COUNTED) - 2 + won, 1)
            lane.row.add(LANES)
            lane.used.set(0)

    with k.loop():
        k.break_if(reduce(Value.most, (lane.left.to(32) for lane in lanes)).eq(0))
        # A step ends one game at most, so in this many no lane passes its quota.
        quotas = (lane.left.eq(0).choose(_MOST_STEPS, lane.left) for lane in lanes)
        steps = reduce(Value.least, quotas).least(_MOST_STEPS)
        for lane in lanes:
            lane.state.set(lane.left.eq(0).choose(_RESTING, lane.state))
            lane.events.set(0)
        with k.count(0, steps):
            words = LANES_PER_STREAM * dice.bits_per_roll // 64
            pieces = [piece for _ in range(words) for piece in dice.pieces()]
            for lane, piece in zip(lanes, pieces, strict=True):
                byte = dice.byte(piece, lane.state.ne(_START))
                entry = table[lane.state << 8 | byte]
                lane.state.set(entry >> _STATE_SHIFT)
                lane.events.add(entry)
                if keep or by_roll:
                    note(lane, byte, entry)
        # Empty each lane's counts before they can overflow.
        for lane in lanes:
            lane.left.set(lane.left - _count_in(lane.events, _Event.ENDED))
        for event in _Event:
            sums[event].add(sum(_count_in(lane.events, event) for lane in lanes))
    for index, count in enumerate([*sums, *(endings[i] for i in range(_ENDINGS * by_roll))]):
        counts.atomic("add", index, count)


def _play_dealt(device: Device, job: DealtJob[Any], *trials: Any) -> Played:
    """Play rounds or three-dice games on the GPU. `trials` are the arguments of `Job.play`."""
    by_roll, sampler = job.by_roll, job.sampler

    def play(key: Key, block: int, games: int, keep: bool, check: Check) -> tuple[Tally, Kept]:
        launch = device.loaded(dealt_kernel, job.kind, not sampler.guide.size, keep, by_roll)
        counts = device.zeros(len(_Event) + _ENDINGS * by_roll)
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

    return job.in_blocks(play, *trials)


def walks_kernel(k: GpuKernel, fair: bool) -> None:
    """Write the kernel that plays bankroll walks, each a bet a round until ruin or the goal."""
    table = k.shared_copy(k.array("table", 32), automaton("rounds").size)
    dice = KernelDice(k, fair)
    first, start, goal = k.number("first"), k.number("start"), k.number("goal")
    balance, games, state = k.variable(), k.variable(), k.variable(0, 32)
    walks, sums = TrialQueue(k, [balance, games, state, *dice.state]), Sums(k, _WALK_SUMS)

    def begin() -> None:
        dice.open(first + walks.index)
        balance.set(start)
        games.set(0)
        state.set(_START)

    with walks.steps(begin):
        for piece in dice.pieces():
            byte = dice.byte(piece, state.ne(_START))
            entry = table[state << 8 | byte]
            ended, won = (_count_in(entry, event).to(64) for event in (_Event.ENDED, _Event.WON))
            balance.add(2 * won - ended)
            games.add(ended)
            state.set((balance.eq(0) | balance.eq(goal)).choose(_RESTING, entry >> _STATE_SHIFT))
        with k.when(state.eq(_RESTING)):
            k.array("won", 8)[walks.index] = won = balance.eq(goal).to(64)
            k.array("lengths")[walks.index] = games
            sums.add("wins", won)
            sums.add("games", games)
            sums.add_product("games_squared", games, games)
            walks.end()
    add_atomically(k, sums, k.array("sums"))


def _play_walks(
    device: Device, job: WalksJob, seed: int, start: int, stop: int, keep: bool, check: Check
) -> Played:
    """Play the walks from `start` to `stop` on the GPU, and return their tally and kept columns."""
    count, sums = stop - start, device.zeros(_WALK_SUMS.size)
    won, lengths = device.zeros(count, np.uint8), device.zeros(count)
    launch, table = device.loaded(walks_kernel, job.dice.fair), device.send(automaton("rounds"))
    dice = dice_arguments(device, stream_key(seed, Purpose.WALKS), make_sampler(job.dice))
    arrays = {"table": table, "won": won, "lengths": lengths, "sums": sums}
    play_trials(device, launch, count, check, first=start, **job.in_bets, **dice, **arrays)
    kept = {"won": device.fetch(won) > 0, "games": device.fetch(lengths)} if keep else {}
    return _WALK_SUMS.read(device.fetch(sums).tolist()), kept


def game_on_gpu(job: GameJob[Any], keep: bool) -> tuple[Job, int]:
    """Move one of the three games to the GPU, or warn why it stays on the CPU.

    Return the job to run, and how many threads to run it on.
    """
    device = first_device()
    if isinstance(job, WalksJob):
        walks = copy_for_gpu(device, job, partial(_play_walks, device))
        walks.piece = _MOST_KEPT
        return walks, 1
    assert isinstance(job, DealtJob)
    if job.is_variant:
        return back_on_the_cpu(job, ["the GPU plays only the usual rules of this game"])
    if job.mean_rolls > _MOST_ROLLS_PER_ROUND:
        slow = f"a round with these dice takes {job.mean_rolls:,.0f} rolls on average"
        return back_on_the_cpu(job, [slow])
    moved = copy_for_gpu(device, job, partial(_play_dealt, device))
    moved.piece = _MOST_KEPT if keep else _PIECES_PER_LAUNCH * job.piece
    return moved, 1
