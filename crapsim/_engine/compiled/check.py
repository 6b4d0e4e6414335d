"""Checks machine code against the reference, before it plays any session of a run.

The reference is thousands of times slower than the code, so it is spent with care. First a few
sessions are compared roll by roll: on fair dice, with long hands, and on losing and winning
streaks. Then the code alone plays thousands of short branches from the places that have been
compared, and the reference follows those that use some operation in a new way. Last, the money of
some places is moved to the edges of the code's words. Every count is fixed, and so are the dice.

Which of many steps put each operation of a program to the test.

A fault in an operation shows only in a step where its result matters: where it is not thrown
away by a select, say. A feature is one way for an operation to be used while it matters, such as
a comparison of two equal numbers. A set of steps is an int, with a bit for each step.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from crapsim._base.errors import Disagreement
from crapsim._compiler.expected import POINT
from crapsim._compiler.ir.interpreter import Array, evaluate
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.ir.program import (
    ABANDONED,
    FINISHED,
    PLAYING,
    ROLL,
    STATUS,
    Program,
    roll_code,
)
from crapsim._compiler.passes import ON_LAYOUT
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._strategy.account import EXPECTED
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._table.dice.model import next_point
from crapsim._table.dice.streams import Faces
from crapsim._table.endings import throw_of

_MOST_ENTRIES = 24  # a lookup's first entries, up to so many, are a feature each


class Feature(NamedTuple):
    name: Hashable
    steps: int  # the steps that have it, as bits


def as_steps(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").data, "little")


def features(program: Program, values: list[Array], steps: int) -> Iterator[Feature]:
    """Yield the features that some of `steps` have, given every instruction's values."""

    def where(flags: Array) -> int:
        return steps * bool(flags[0]) if len(flags) == 1 else as_steps(flags)

    @cache
    def is_set(i: int) -> int:
        step = program.instructions[i]
        if step.op is Op.NOT:
            return steps & ~is_set(step.args[0])
        if step.op is Op.AND:
            return is_set(step.args[0]) & is_set(step.args[1])
        return where(values[i] if step.type == "bool" else values[i] != 0)

    for i, step in enumerate(program.instructions):  # in order, so that `is_set` never goes deep
        if step.type == "bool":
            is_set(i)
    matters = [0] * len(values)
    for variable in program.variables:
        matters[variable.next] = steps
    for i, step in reversed(list(enumerate(program.instructions))):
        if not (live := matters[i]) or not step.args:
            continue
        op, args = step.op, [values[arg] for arg in step.args]
        passed, cases = [live] * len(args), []  # where each operand matters, and the features
        if op is Op.SELECT:
            holds, decides = is_set(step.args[0]), live & where(args[1] != args[2])
            passed = [decides, live & holds, live & ~holds]
            cases = [decides & holds, decides & ~holds]
        elif op in (Op.AND, Op.MUL):
            a, b = map(is_set, step.args)
            passed = [live & b, live & a]
            cases = [live & a & b, *((live & a & ~b, live & b & ~a) if op is Op.AND else ())]
        elif op in (Op.MIN, Op.MAX):
            first, second = (where(values[i] == arg) for arg in args)
            passed = [live & first, live & second]
            cases = [live & first & ~second, live & second & ~first]
        elif op is Op.LESS:
            gap = args[1] - args[0]
            cases = [live & where(gap == 0), live & where(gap == 1)]
        elif op is Op.LOOKUP:
            cases = [live & where(args[0] == k) for k in range(min(len(step.value), _MOST_ENTRIES))]
        elif step.type != "bool" and op is not Op.ASSUME:
            cases = [live & is_set(i) & is_set(step.args[0]) & is_set(step.args[-1])]
        if step.type == "bool" and op not in (Op.AND, Op.NOT):
            cases += [live & is_set(i), live & ~is_set(i)]
        for arg, mask in zip(step.args, passed, strict=True):
            matters[arg] |= mask
        yield from (Feature((i, case), mask) for case, mask in enumerate(cases) if mask)


_SESSIONS, _SESSION_ROLLS = 48, 128  # of which five are compared
_ROUNDS, _BRANCHES, _BRANCH_ROLLS = 5, 1024, 7
_ROLLS_PER_ROUND = 150  # that the reference follows, at most
_MOST_PARTS = 7  # of a strategy; with more, the reference is slower and follows fewer rolls
_WITNESSES = 2  # how many steps with each feature (see `coverage.py`) are compared
_AFTER = 3  # rolls that are compared after a witness, for a wrong stake or memory to show
_EDGE_BRANCHES, _EDGES_FOLLOWED = 64, 6
_MOST_VALUES = 6 * 2**20  # that the interpreter holds at once


class _Style(NamedTuple):
    """Dice, by how they differ from the run's own."""

    seven_outs: float  # times as likely
    spread: float  # of the logarithms of random weights on the totals


_FAIR, _LONG_HANDS, _SHORT_HANDS = _Style(1, 0), _Style(0.15, 0), _Style(6, 0)
_OF_SESSIONS = [_FAIR, _LONG_HANDS, _SHORT_HANDS, _Style(1, 1)]
_OF_BRANCHES = [_Style(sevens, spread) for sevens in (0.1, 1, 1, 4) for spread in (0, 0.7, 1.5)]


class _Moment(NamedTuple):
    """A moment in a session, up to which the code and the reference agree."""

    session: Session
    rolls: tuple[Faces, ...]
    variables: tuple[Any, ...]
    change: str = ""  # that was made to it on the way


@dataclass
class _Played:
    """Sessions that the code has played, a column each, and how far each has been compared."""

    trace: dict[str, Array]
    drawn: Array
    places: list[_Moment | None]
    compared: list[int]


class _TestDice:
    """Rolls that the run's dice can make, as places in `pairs`."""

    def __init__(self, setup: Setup) -> None:
        self.random = np.random.default_rng(0)
        rows = [setup.dice.kinds(point, by_faces=True) for point in (0, 1)]
        self.pairs, self._chances = list(rows[0]), np.array([[*x.values()] for x in rows], float)
        self._totals = np.sum(self.pairs, axis=1)
        self.codes = np.array(list(map(roll_code, self.pairs)))
        self._next_points = np.array(
            [[next_point(setup.house.points, p, x) for x in self._totals] for p in range(13)]
        )

    def draw(self, points: Array, rolls: int, styles: list[_Style]) -> Array:
        """Return a column of rolls for each session, in each style by turns."""
        sessions = np.arange(len(points))
        seven_outs, spread = np.resize(styles, (len(points), 2)).T
        weights = np.exp(spread[:, None, None] * self.random.normal(size=(len(points), 2, 13)))
        weights[:, 1, 7] *= seven_outs
        ends = np.cumsum(self._chances * weights[:, :, self._totals], axis=2)
        drawn = np.empty((rolls, len(points)), int)
        for row, draws in zip(drawn, self.random.random((*drawn.shape, 1)), strict=True):
            own = ends[sessions, np.sign(points)]
            row[:] = (own > draws * own[:, -1:]).argmax(axis=1)
            points = self._next_points[points, row]
        return drawn


class _Checker:
    def __init__(self, setup: Setup, code: CompiledEngine, cancel: Callable[[], None]) -> None:
        self._setup, self._code, self._cancel = setup, code, cancel
        self._program, self._dice = code.step.program, _TestDice(setup)
        self._names = [variable.name for variable in self._program.variables]
        self._record = np.dtype([(v.name, v.type) for v in self._program.variables])
        self._share = min(1, _MOST_PARTS / len(setup.strategy.parts))
        self._witnessed: Counter[Hashable] = Counter()
        self._places: list[_Moment] = []

    def _compared(self, place: _Moment, roll: Faces, variables: tuple[Any, ...]) -> _Moment | None:
        """Play one more roll on the reference. Return the place after it, if play goes on."""
        self._cancel()
        state = dict(zip(self._names, variables, strict=True))
        if state[STATUS] == ABANDONED:
            return None
        session, rolls = place.session.copy(), (*place.rolls, roll) if roll else ()
        reached = _Moment(session, rolls, variables, place.change)
        found = self._code.step.outputs.totals_of(state)
        try:
            session.step(throw_of(roll))
        except ValueError as error:
            raise self._disagreement(reached, "plays on", f"raises {error!r}") from None
        if session.is_over != (state[STATUS] == FINISHED):
            raise self._disagreement(
                reached, *("plays on", "stops")[:: 1 if session.is_over else -1]
            )
        # Until the end, the code's expected net already leaves out the bets that are up.
        if is_early := not (self._setup.limits.run_out or session.is_over):
            found = found | {"expected": session.totals["expected"]}
        if found != session.totals:
            raise self._disagreement(reached, f"has {found}", f"has {session.totals}")
        if session.books:
            own, right = (
                [(cell, x) for cell, x in each.postings if not is_early or cell.column != EXPECTED]
                for each in (self._code.step.outputs.account_of(state), session.books.account)
            )
            if own != right:
                raise self._disagreement(reached, f"has {own}", f"has {right}")
        if state[POINT] != session.point:
            raise self._disagreement(
                reached, f"has the point {state[POINT]}", f"has {session.point}"
            )
        up = state[ON_LAYOUT] * self._setup.house.chip
        if up != session.on_layout:
            raise self._disagreement(reached, f"has {up} cents up", f"has {session.on_layout}")
        if not session.is_over:
            self._places.append(reached)
        return None if session.is_over else self._places[-1]

    def _disagreement(self, place: _Moment, found: str, right: str) -> Disagreement:
        dice = " ".join(f"{low}-{high}" for low, high in place.rolls)
        return Disagreement(
            f"{f'after the rolls {dice}' if dice else 'before the first roll'}{place.change}, "
            f"the machine code of {self._setup.strategy.text} {found}, and the reference {right}"
        )

    def _play(self, starts: list[_Moment], rolls: int, styles: list[_Style]) -> _Played:
        drawn = self._dice.draw(np.array([x.session.point for x in starts]), rolls, styles)
        start = np.array([place.variables for place in starts], self._record)
        trace = self._code.step.trace({x: start[x] for x in self._names}, self._dice.codes[drawn])
        return _Played(trace, drawn, list(starts), [0] * len(starts))

    def _follow(self, played: _Played, lane: int, last: int) -> None:
        """Compare a session up to its roll `last`."""
        first, place = played.compared[lane], played.places[lane]
        columns = (played.trace[name][first + 1 : last + 1, lane].tolist() for name in self._names)
        for roll, *variables in zip(played.drawn[first:last, lane], *columns, strict=True):
            place = place and self._compared(place, self._dice.pairs[roll], tuple(variables))
        played.compared[lane], played.places[lane] = last, place

    def sessions(self) -> None:
        trace = self._code.step.trace({}, np.zeros((1, 1)))
        seated = tuple(trace[name].item(1, 0) for name in self._names)
        if not self._compared(_Moment(Session(self._setup), (), ()), (), seated):
            return
        played = self._play(self._places * _SESSIONS, _SESSION_ROLLS, _OF_SESSIONS)
        nets = played.trace["net"] * np.logical_and.accumulate(played.trace[STATUS] == PLAYING)
        streaks = nets.min(axis=0).argmin(), nets.max(axis=0).argmax()
        for lane in (*map(_OF_SESSIONS.index, (_FAIR, _LONG_HANDS, _SHORT_HANDS)), *streaks):
            self._follow(played, int(lane), int(_SESSION_ROLLS * self._share))

    def _features(self, played: _Played) -> Iterator[Feature]:
        """Steps are numbered roll by roll, so that the lowest is the cheapest to get to."""
        trace, status = played.trace, played.trace[STATUS]
        live = (
            np.logical_and.accumulate(status[:-1] == PLAYING) & (status[1:] != ABANDONED)
        ).ravel()
        inputs = {name: rows[:-1].ravel() for name, rows in trace.items()}
        inputs[ROLL] = self._dice.codes[played.drawn].ravel()
        values = evaluate(self._program, inputs, f"i{self._code.step.bits // 8}")
        yield from features(self._program, values, as_steps(live))
        # A variable that reaches a new size leads the next round towards the extremes.
        for variable in (v for v in self._program.variables if v.type == "int" and live.any()):
            after = trace[variable.name][1:].ravel() * live
            for step in {int(after.argmin()), int(after.argmax())}:
                value = after.item(step)
                yield Feature((variable.name, value < 0, (value * value).bit_length()), 1 << step)

    def branches(self) -> None:
        count = min(_BRANCHES, _MOST_VALUES // (len(self._program.instructions) * _BRANCH_ROLLS))
        most = len(self._places) + _ROLLS_PER_ROUND * self._share
        if not self._places:
            return
        picks = self._dice.random.integers(len(self._places), size=count)
        played = self._play([self._places[i] for i in picks], _BRANCH_ROLLS, _OF_BRANCHES)
        wanted = [x for x in self._features(played) if self._witnessed[x.name] < _WITNESSES]
        wanted.sort(key=lambda each: each.steps.bit_count())  # the rarest first
        done = 0  # the steps that have been compared, with those after them
        for feature, steps in wanted:
            while (
                len(self._places) < most
                and (left := steps & ~done)
                and self._witnessed[feature] + (steps & done).bit_count() < _WITNESSES
            ):
                roll, lane = divmod((left & -left).bit_length() - 1, count)
                last = min(roll + 1 + _AFTER, _BRANCH_ROLLS)
                self._follow(played, lane, last)
                done |= sum(1 << k * count + lane for k in range(max(roll + 1, last - 1)))
        for feature, steps in wanted:
            self._witnessed[feature] += (steps & done).bit_count()

    def _moved(self, place: _Moment, net: int) -> _Moment:
        """Change the net, and bring what was wagered close to the end of 16 bits."""
        state, chip = dict(zip(self._names, place.variables, strict=True)), self._setup.house.chip
        if (net - state[ON_LAYOUT]) * chip < -self._setup.limits.cash:
            net = -net  # the bankroll is too small to lose that much
        session, wagered = place.session.copy(), max(state["wagered"], 2**15 - 1)
        state |= {"net": net, "peak": max(state["peak"], net), "wagered": wagered}
        session.totals |= {"net": net * chip, "wagered": wagered * chip}
        session.peak = state["peak"] * chip
        change = f" (with the net set to {net * chip} cents after {len(place.rolls)} of them)"
        return _Moment(session, place.rolls, tuple(state.values()), change)

    def edges(self) -> None:
        """Play on from the largest nets that the code takes. It must abandon larger ones."""
        steps = self._program.instructions
        bounds = [x.domain.size for x in steps if x.op is Op.VARIABLE and x.value == "net"]
        if not (self._places and bounds and self._code.compiled.most > 2**16):
            return
        random, most = self._dice.random, int(*bounds)
        nets = (most - random.integers(2 ** np.resize(range(8), _EDGE_BRANCHES))).tolist()
        places = (self._places[i] for i in random.integers(len(self._places), size=len(nets)))
        signs = random.choice([-1, 1], len(nets)).tolist()
        starts = [
            self._moved(x, sign * net) for x, sign, net in zip(places, signs, nets, strict=True)
        ]
        played = self._play(starts, _BRANCH_ROLLS, _OF_BRANCHES)
        status, reached = played.trace[STATUS], played.trace["net"]
        is_live = np.logical_and.accumulate(status[:-1] == PLAYING) & (status[1:] != ABANDONED)
        sizes = (abs(reached[1:]) * is_live).max(axis=0)
        if sizes.max() > most:
            raise self._disagreement(starts[sizes.argmax()], "lets its net overflow", "does not")
        for lane in np.argsort(-sizes, kind="stable")[:_EDGES_FOLLOWED].tolist():
            self._follow(played, lane, _BRANCH_ROLLS)


def check_code(setup: Setup, code: CompiledEngine, cancel: Callable[[], None]) -> None:
    """Raise `Disagreement` if the code is seen to differ from the reference."""
    check = _Checker(setup, code, cancel)
    check.sessions()
    for _ in range(_ROUNDS):
        check.branches()
    check.edges()
