"""The exact distribution of a session."""

import math

import numpy as np

from crapsim._base.errors import TooLarge
from crapsim._exact import gridded as k
from crapsim._exact.gridded import GriddedChain, Refine
from crapsim._exact.lengths import hand_length
from crapsim._exact.sparse import Solved, solve_sparsely
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._strategy.states.joint import JointChain, SolvedPart, with_parts
from crapsim._table.limits import Stop

MAX_CELLS = 30_000_000
MAX_ROWS = 1_000_000
MAX_KEYS = 20_000_000
MAX_WORK = 10**11  # multiplications: about a minute

_WORK_PER_CALL = 10**8
_WORK_BEFORE_FORECASTS = 2 * 10**9
_RUN_OUT_ROLLS = 150


class _GridIsFull(TooLarge):
    pass


def _may_rise(setup: Setup) -> bool:
    return any(not isinstance(x, Standing) or x.progression for x in setup.strategy.parts)


def _refusal(setup: Setup) -> str:
    limits, parts, may_rise = setup.limits, setup.strategy.parts, _may_rise(setup)
    cures = [
        *["a table_max rule"] * (may_rise and not setup.house.maximum),
        *["a goal"] * bool(limits.bankroll and not limits.goal),
        *["fewer bets"] * (len(parts) > 1),
        "fewer shooters" if limits.shooters else "fewer rolls" if limits.rolls else "a roll limit",
    ]
    no_cure = "Its stakes are flat, so a table_max rule would not help. " * (not may_rise)
    return (
        f"this session is too large to solve exactly: {{}}. {no_cure}Make it smaller with "
        f"{' or '.join(cures)}, or simulate it instead"
    )


def solve(setup: Setup, tolerance: float) -> Solved:
    def on_coarsest_grid(parts: list[SolvedPart]) -> Solved:
        joint, step = JointChain(parts, setup.limits), 0
        while True:
            try:
                return _solve(joint, setup, step, tolerance)
            except Refine as finer:
                step = finer.step
            except _GridIsFull:
                if solved := solve_sparsely(joint, setup.limits, tolerance):
                    return solved
                raise

    def noting_bets(parts: list[SolvedPart]) -> Solved:
        solved = on_coarsest_grid(parts)
        return solved._replace(
            bets=any(part.has_rolled_a_bet for part in parts),
            largest_step=sum(part.largest_step for part in parts),
            has_no_top=_may_rise(setup) and not (setup.house.maximum or setup.limits.goal),
        )

    return with_parts(setup, noting_bets, _refusal(setup))


def _horizon(setup: Setup) -> int:
    """Guess the number of rolls after which next to nothing is in play."""
    limits = setup.limits
    rolls = limits.last_roll[0]
    if limits.shooters and setup.house.can_seven_out:
        hand = hand_length(bias=setup.bias if setup.dice.can_seven_out() else None)
        rolls = min(
            rolls,
            int(limits.shooters * hand.mean + 7 * math.sqrt(limits.shooters * hand.variance)) + 100,
        )
    return rolls + _RUN_OUT_ROLLS


def _new_workspace(setup: Setup, layers: int, first_state: int, tolerance: float) -> k.Workspace:
    limits, counted = setup.limits, setup.limits.counted_shooters
    # Memory that is never touched costs nothing, so these can be as large as is allowed.
    settled, ready = (
        k.Side(np.empty((MAX_ROWS, 4), np.int64), np.empty(MAX_CELLS)) for _ in range(2)
    )
    settled.rows[0], settled.cells[0] = (first_state * layers, 0, 1, 0), 1.0
    counters, sums = np.zeros(k.COUNTERS, np.int64), np.zeros(k.SUMS)
    counters[[k.LAYERS, k.SHOOTERS, k.SHOOTERS_STOP]] = layers, counted or -1, Stop.SHOOTERS
    counters[[k.LAST_ROLL, k.LAST_STOP, k.ROWS]] = *limits.last_roll, 1
    sums[[k.CUT_LEFT, k.LIVE_ENOUGH, k.CUT_PER_ROLL]] = (
        tolerance / 10,
        tolerance / 10,
        1 / _horizon(setup),
    )
    return k.Workspace(
        settled, ready, np.empty(0, np.int32), np.empty((2**16, 3), np.int64), counters, sums
    )


class _Forecast:
    """Refuses early a problem that is on course to pass `MAX_WORK`."""

    def __init__(self, setup: Setup) -> None:
        self._horizon = _horizon(setup)
        self._widens = not setup.limits.goal and not setup.limits.shooters
        self._marks: list[tuple[int, int, float]] = []

    def check(self, workspace: k.Workspace) -> None:
        rolls, work, live = (
            int(workspace.counters[k.ROLLS]),
            int(workspace.counters[k.WORK]),
            workspace.sums[k.LIVE],
        )
        self._marks.append((rolls, work, live))
        then_rolls, then_work, then_live = self._marks[len(self._marks) * 3 // 4]
        is_done = live <= workspace.sums[k.LIVE_ENOUGH]
        if is_done or work < _WORK_BEFORE_FORECASTS or rolls == then_rolls:
            return
        left = max(self._horizon - rolls, 0.0)
        if live < then_live:
            decay = math.log(then_live / live) / (rolls - then_rolls)
            left = min(left, math.log(live / workspace.sums[k.LIVE_ENOUGH]) / decay)
        growth = math.sqrt(1 + left / rolls / 2) if self._widens else 1
        if work + left * growth * (work - then_work) / (rolls - then_rolls) > MAX_WORK:
            raise TooLarge(f"it would take more than {MAX_WORK:.0e} multiplications")


def _solve(joint: JointChain, setup: Setup, step: int, tolerance: float) -> Solved:
    counted = setup.limits.counted_shooters
    layers = max(counted, *Stop) + 1
    chain = GriddedChain(joint, step, counts_shooters=counted > 0)
    workspace, forecast = (
        _new_workspace(setup, layers, joint.start + 1, tolerance),
        _Forecast(setup),
    )
    status = k.PAUSED
    while status != k.DONE:
        keys = chain.states * layers
        if status == k.FULL or keys > MAX_KEYS:
            raise _GridIsFull(
                f"it has more than {MAX_CELLS:,} combinations of state, shooter and net"
            )
        if keys > len(workspace.row_of):
            workspace = workspace._replace(row_of=np.full(min(2 * keys, MAX_KEYS), -1, np.int32))
        status = k.propagate(
            chain.arrays(), workspace, int(workspace.counters[k.WORK]) + _WORK_PER_CALL
        )
        if status == k.MISSING:
            chain.fill(workspace.misses[: workspace.counters[k.MISSES]].tolist())
        forecast.check(workspace)

    rows = workspace.ready.rows[: workspace.counters[k.ROWS]]
    _, start, end, offset = rows[rows[:, k.KEY] == k.OVER][0]
    chances = workspace.ready.cells[offset + start : offset + end]
    reached = np.flatnonzero(chances)
    stops = {stop: float(workspace.sums[stop]) for stop in Stop}
    cut = float(workspace.sums[k.CUT] + workspace.sums[k.LIVE])
    mean_rolls, ruined_net = workspace.sums.item(k.MEAN_ROLLS), workspace.sums.item(k.RUINED_NET)
    nets = (reached + start) * step
    return Solved(nets, chances[reached], stops, mean_rolls, cut, ruined_net * step)
