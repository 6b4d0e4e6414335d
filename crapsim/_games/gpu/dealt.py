"""Rounds and three-dice games. A thread plays the eight lanes that share a stream."""

from functools import reduce
from typing import Any

import numpy as np

from crapsim._compiler.codegen.values import Value
from crapsim._engine.gpu.builder import GpuKernel
from crapsim._engine.gpu.device import Device
from crapsim._engine.gpu.dice import KernelDice, dice_arguments
from crapsim._games.gpu import automaton as a
from crapsim._games.gpu.automaton import Event
from crapsim._games.jobs import Check, DealtJob, Kept, PlayBlocks, RoundsJob, round_tally
from crapsim._run.tally import Tally
from crapsim._table.dice.streams import BLOCK, LANES, LANES_PER_STREAM, Key
from crapsim._table.game_rules import LAST_ROLL_COUNTED

_STREAMS = LANES // LANES_PER_STREAM  # in a block
_ENDINGS = 2 * LAST_ROLL_COUNTED


class _Lane:
    def __init__(self, kernel: GpuKernel, games: Value, row: Value) -> None:
        self.left, self.row = kernel.variable(games, 32), kernel.variable(row)
        self.state, self.events, self.used, self.first = (kernel.variable(0, 32) for _ in range(4))


def dealt_kernel(kind: str, fair: bool, keep: bool, by_roll: bool) -> GpuKernel:
    k = GpuKernel()
    table = k.shared_copy(k.array("table", 32), a.automaton(kind).size)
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
        lane.used.add(a.count_in(entry, Event.USED))
        with k.when(a.count_in(entry, Event.ENDED).ne(0)):
            won = a.count_in(entry, Event.WON)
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
        quotas = (lane.left.eq(0).choose(a.MOST_STEPS, lane.left) for lane in lanes)
        steps = reduce(Value.least, quotas).least(a.MOST_STEPS)
        for lane in lanes:
            lane.state.set(lane.left.eq(0).choose(a.RESTING, lane.state))
            lane.events.set(0)
        with k.count(0, steps):
            words = LANES_PER_STREAM * dice.bits_per_roll // 64
            pieces = [piece for _ in range(words) for piece in dice.pieces()]
            for lane, piece in zip(lanes, pieces, strict=True):
                byte = dice.byte(piece, lane.state.ne(a.START))
                entry = a.entry_for(table, lane.state, byte)
                lane.state.set(a.state_after(entry))
                lane.events.add(entry)
                if keep or by_roll:
                    note(lane, byte, entry)
        for lane in lanes:
            lane.left.set(lane.left - a.count_in(lane.events, Event.ENDED))
        for event in Event:
            sums[event].add(sum(a.count_in(lane.events, event) for lane in lanes))
    for index, count in enumerate([*sums, *(endings[i] for i in range(_ENDINGS * by_roll))]):
        counts.atomic("add", index, count)
    return k


def block_player(device: Device, job: DealtJob[Any]) -> PlayBlocks:
    by_roll, sampler = job.by_roll, job.sampler

    def play(key: Key, block: int, games: int, keep: bool, check: Check) -> tuple[Tally, Kept]:
        launch = device.loaded(dealt_kernel, job.kind, not sampler.guide.size, keep, by_roll)
        counts = device.zeros(len(Event) + _ENDINGS * by_roll)
        rows, table = device.zeros(3 * games * keep, np.uint32), device.send(a.automaton(job.kind))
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
