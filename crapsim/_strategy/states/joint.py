"""Parts taken together as one Markov chain, for the exact solvers.

How much money a catalogue strategy puts on the table.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from crapsim._base.errors import TooLarge
from crapsim._base.money import NEVER, is_overflow
from crapsim._strategy.session import Line, play_session
from crapsim._strategy.setup import Setup, make_setup
from crapsim._strategy.states.part import (
    Move,
    PartChain,
    PartState,
    RetraceNeeded,
    Roll,
    TrackedFields,
    tells_faces_apart,
)
from crapsim._strategy.states.purity import StateMonitor
from crapsim._table.dice.model import FOR_TOTAL, WAYS
from crapsim._table.dice.streams import Faces
from crapsim._table.limits import Limits, Stop, why_stop
from crapsim._table.rules import Rules

Answer = TypeVar("Answer")

# Rolls settled and moves made in Python: a few seconds' worth.
MAX_PART_STEPS = 300_000
MAX_JOINT_STATES = 120_000
_MAX_STATES_FOR_STAKES = 500  # about a tenth of a second's work, since it is only for a summary


class SolvedPart(PartChain):
    """A part that keeps its answers, since many joint states share each."""

    def __init__(
        self,
        setup: Setup,
        index: int,
        tracked_fields: list[TrackedFields],
        steps_left: list[int],
        monitor: StateMonitor,
    ) -> None:
        super().__init__(setup, index, tracked_fields[index], monitor)
        self.dice, self.any_by_faces = setup.dice, tells_faces_apart(tracked_fields)
        self._steps_left = steps_left  # one count for all the parts
        self._rows: dict[int, list[Roll]] = {}
        self._moves: defaultdict[int, list[Move]] = defaultdict(list)

    def _count(self, steps: int) -> None:
        self._steps_left[0] -= steps
        if self._steps_left[0] < 0:
            raise TooLarge(f"its states take more than {MAX_PART_STEPS:,} steps to list")

    def chances(self, ready: int) -> dict[Faces, int]:
        """Return the rolls that can come next, with their chances over `dice.denominator`."""
        return self.dice.ways(self.ready[ready].point > 0, self.any_by_faces)

    @property
    def has_rolled_a_bet(self) -> bool:
        return any(map(self.at_stake, self._rows))

    @property
    def largest_step(self) -> float:
        """The most cents that a roll wins or loses, or that a side bet's jackpot would pay."""
        steps = {float(abs(roll.effect.net)) for row in self._rows.values() for roll in row}
        for wager in {x for state in self.ready for x in state.layout if x.spot.is_side}:
            steps |= {float(wager.stake * x.pay) for x in self.house.side_table(wager.spot).endings}
        return max(steps, default=0)

    def at_stake(self, ready: int) -> int:
        return self.house.value(self.ready[ready].layout)

    def row(self, ready: int) -> list[Roll]:
        if ready not in self._rows:
            kinds = list(self.chances(ready))
            self._count(len(kinds) if self.by_faces else len(WAYS))
            self._rows[ready] = self.rolls(ready, kinds)
        return self._rows[ready]

    def known_move(self, settled: int, cash: int, net: int) -> Move:
        moves = self._moves[settled]
        for move in moves:
            if move.bounds.include(cash, net):
                return move
        self._count(2)
        move = self.move(settled, cash, net)
        bounds = move.bounds
        if bounds.low_cash < bounds.high_cash and bounds.low_net < bounds.high_net:
            moves.append(move)  # moves for single amounts would make the list long
        return move


def with_parts(
    setup: Setup,
    solve: Callable[[list[SolvedPart]], Answer],
    refusal: str = "{}",
    most_steps: int | None = None,
) -> Answer:
    """Call `solve`, again whenever a part turns out to read more of the last roll.

    `refusal` is the message for a problem that is too large, with `{}` for the reason.
    """
    monitor = StateMonitor(setup.strategy.parts)
    tracked_fields: list[TrackedFields] = [frozenset()] * len(setup.strategy.parts)
    while True:
        steps = [most_steps or MAX_PART_STEPS]
        parts = [
            SolvedPart(setup, index, tracked_fields, steps, monitor)
            for index in range(len(tracked_fields))
        ]
        try:
            answer = solve(parts)
        except RetraceNeeded as retrace:
            tracked_fields = retrace.applied(tracked_fields)
            continue
        except TooLarge as error:
            raise type(error)(refusal.format(error)) from None
        except ValueError as error:
            if not is_overflow(error):
                raise
            raise TooLarge(refusal.format("its stakes grow without bound")) from None
        for part in parts:
            part.check_purity()
        monitor.check_all()
        return answer


class Outcome(NamedTuple):
    settled: int
    net: int
    wagered: int
    seven_out: bool


class Stretch(NamedTuple):
    """What happens in a settled state, for nets from `low` to `high`."""

    low: int
    high: int
    ready: int
    stop: Stop | None


class _JointStates(list[tuple[int, ...]]):
    def __init__(self) -> None:
        self._numbers: dict[tuple[int, ...], int] = {}

    def number(self, state: tuple[int, ...]) -> int:
        found = self._numbers.setdefault(state, len(self))
        if found == len(self):
            if found == MAX_JOINT_STATES:
                raise TooLarge(f"it has more than {MAX_JOINT_STATES:,} states")
            self.append(state)
        return found


class JointChain:
    def __init__(self, parts: list[SolvedPart], limits: Limits) -> None:
        self._parts, self._limits, self._ends = parts, limits, limits.ends(parts[0].house.chip)
        self.denominator = parts[0].dice.denominator
        self.ready, self.settled = _JointStates(), _JointStates()
        self._on_layout: dict[int, int] = {}
        self.start = self.settled.number(tuple(part.start for part in parts))

    def outcomes(self, ready: int) -> dict[Outcome, int]:
        """Return what the next roll can do, each with its chance over `denominator`."""
        rows = [part.row(state) for part, state in zip(self._parts, self.ready[ready], strict=True)]
        ways: defaultdict[Outcome, int] = defaultdict(int)
        counts = self._parts[0].chances(self.ready[ready][0]).values()
        for count, rolls in zip(counts, zip(*rows, strict=True), strict=True):
            states, effects = zip(*rolls, strict=True)
            nets, _, wagered, seven_outs, *_ = zip(*effects, strict=True)
            settled = self.settled.number(states)
            ways[Outcome(settled, sum(nets), sum(wagered), seven_outs[0])] += count
        return ways

    def _first_parts_state(self, settled: int) -> PartState:
        """Return the first part's state. All parts agree on the point, and on having stopped."""
        return self._parts[0].settled[self.settled[settled][0]]

    def point(self, settled: int) -> int:
        return self._first_parts_state(settled).point

    def is_closed(self, settled: int) -> bool:
        return self._first_parts_state(settled).closed

    def is_over(self, ready: int) -> bool:
        """Say whether the player has stopped and nothing is left to roll out."""
        numbers = zip(self._parts, self.ready[ready], strict=True)
        states = (part.ready[number] for part, number in numbers)
        return all(state.closed and not state.layout for state in states)

    def close(self, settled: int, at_goal: bool = False) -> int:
        states = zip(self._parts, self.settled[settled], strict=True)
        return self.ready.number(tuple(part.close(state, at_goal).ready for part, state in states))

    def stretch(self, settled: int, net: int, seven_outs: int = -1, rolls: int = -1) -> Stretch:
        """Make the moves at one net, and find all the nets at which they are the same.

        A solver that counts seven-outs and rolls for itself leaves them out.
        """
        limits, ends, states = self._limits, self._ends, self.settled[settled]
        if net <= ends.ruined_net:
            return Stretch(-NEVER, ends.ruined_net, self.close(settled), Stop.RUIN)
        if self.is_closed(settled):
            return Stretch(ends.ruined_net + 1, NEVER, self.close(settled), None)
        winning_net = ends.winning_net
        if limits.walk_away_goal:
            winning_net += sum(map(PartChain.in_contracts, self._parts, states))
        if net >= winning_net:
            return Stretch(winning_net, NEVER, self.close(settled, at_goal=True), Stop.GOAL)
        low, high = ends.ruined_net + 1, winning_net - 1
        if net <= ends.losing_net:
            high = ends.losing_net
        else:
            low = max(low, ends.losing_net + 1)
        if settled not in self._on_layout:
            self._on_layout[settled] = sum(map(PartChain.on_layout, self._parts, states))
        cash_at_zero = limits.cash - self._on_layout[settled]
        moves = []
        for part, state in zip(self._parts, states, strict=True):
            move = part.known_move(state, cash_at_zero + net, net)
            low_cash, high_cash, low_net, high_net = move.bounds
            low = max(low, low_net, low_cash - cash_at_zero)
            high = min(high, high_net, high_cash - cash_at_zero)
            cash_at_zero -= move.spent
            moves.append(move)
        nothing_up = not self._on_layout[settled] and cash_at_zero == limits.cash
        broke = nothing_up and any(move.events.skipped for move in moves)
        leaving = any(move.events.leaving for move in moves)
        if stop := why_stop(ends, net, broke, leaving, seven_outs, rolls):
            return Stretch(low, high, self.close(settled), Stop(stop))
        ready = self.ready.number(tuple(move.ready for move in moves))
        return Stretch(low, high, ready, None)


class Stakes(NamedTuple):
    """Cents that are up, with ample cash."""

    low: int  # once the first point is set
    high: int
    most: int | None  # ever; None if there are too many states to tell


def _most_at_stake(parts: list[SolvedPart]) -> int:
    chain, most = JointChain(parts, Limits()), 0
    chain.stretch(chain.start, 0)
    for ready, states in enumerate(chain.ready):  # the list grows as states are found
        if len(chain.ready) > _MAX_STATES_FOR_STAKES:
            raise TooLarge
        most = max(most, sum(map(SolvedPart.at_stake, parts, states)))
        for outcome in chain.outcomes(ready):
            chain.stretch(outcome.settled, 0)
    return most


@lru_cache(maxsize=1024)
def stakes_of(entry: str, unit: float | None, rules: Rules) -> Stakes | None:
    amounts = []
    try:
        setup = make_setup(entry, unit=unit, rules=rules, rolls=2, run_out=False)
        for point in setup.house.points:
            lines: list[Line] = []
            play_session(setup, iter([FOR_TOTAL[point]] * 2), lines.append)
            amounts += [setup.house.value(lines[-1].bets)] if lines else []
        return Stakes(min(amounts), max(amounts), with_parts(setup, _most_at_stake))
    except TooLarge:
        return Stakes(min(amounts), max(amounts), None)
    except ValueError:  # a user's function may have a catalogue's name, at a table that bars it
        return None
