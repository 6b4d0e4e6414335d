"""Bankroll walks, a walk to a thread."""

from collections.abc import Callable

import numpy as np

from crapsim._engine.gpu.builder import GpuKernel
from crapsim._engine.gpu.device import Device
from crapsim._engine.gpu.dice import KernelDice, dice_arguments
from crapsim._engine.gpu.refill import TrialQueue, play_trials
from crapsim._engine.gpu.tally import add_atomically
from crapsim._engine.sums import Layout, Sums
from crapsim._games.gpu import automaton as a
from crapsim._games.gpu.automaton import Event
from crapsim._games.jobs import WalksJob
from crapsim._run.job import Columns
from crapsim._run.tally import Tally
from crapsim._table.dice.sampler import make_sampler
from crapsim._table.dice.streams import Purpose, stream_key

_SUMS = Layout(("games", "games_squared"), ("wins",))


def walks_kernel(fair: bool) -> GpuKernel:
    k = GpuKernel()
    table, dice = (
        k.shared_copy(k.array("table", 32), a.automaton("rounds").size),
        KernelDice(k, fair),
    )
    first, start, goal = k.number("first"), k.number("start"), k.number("goal")
    balance, games, state = k.variable(), k.variable(), k.variable(0, 32)
    walks, sums = TrialQueue(k, [balance, games, state, *dice.state]), Sums(k, _SUMS)

    def begin() -> None:
        dice.open(first + walks.index)
        balance.set(start)
        games.set(0)
        state.set(a.START)

    with walks.steps(begin):
        for piece in dice.pieces():
            entry = a.entry_for(table, state, dice.byte(piece, state.ne(a.START)))
            ended, won = (a.count_in(entry, event).to(64) for event in (Event.ENDED, Event.WON))
            balance.add(2 * won - ended)
            games.add(ended)
            state.set((balance.eq(0) | balance.eq(goal)).choose(a.RESTING, a.state_after(entry)))
        with k.when(state.eq(a.RESTING)):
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
        table=device.send(a.automaton("rounds")),
        first=start,
        **job.in_bets,
        won=won,
        lengths=lengths,
        sums=sums,
        **dice_arguments(device, stream_key(seed, Purpose.WALKS), make_sampler(job.dice)),
    )
    kept = {"won": device.fetch(won) > 0, "games": device.fetch(lengths)} if keep else {}
    return _SUMS.read(device.fetch(sums).tolist()), kept
