"""Checks a strategy's machine code against the reference, before the code plays any of a run.

The *reference* is the casino's rules as plain Python plays them. It is thousands of times slower
than the code, so it can follow only about 700 rolls, and those are chosen with care. A *moment* is
a place in a session up to which the two are known to agree. There are three stages:

1. A few sessions are compared roll by roll: with long and short hands, and on losing and
   winning streaks.
2. The code alone plays thousands of short *branches* from the moments found so far. The reference
   follows only those that show a feature which has not been compared enough yet.
3. The net at some moments is moved to the edge of the code's words, and play goes on from there.

A *feature* is one way for an operation to be used in a roll where its result matters, and is not,
say, thrown away by a select. Only such a roll can show a fault in that operation. For example,
the test `cash < bet` has four: it holds, it fails, the two are equal, and the cash is one chip
short. If the compiler wrongly made it `cash <= bet`, only a roll with the third would show it, and
stage 2 seeks out such rolls.

Code that a family of strategies shares is compared on a sample of its members, in all three stages.

Every count is fixed, and so are the dice, so the check is the same each time.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import cycle, islice, starmap
from typing import Any, NamedTuple

import numpy as np

from crapsim._base.errors import Disagreement
from crapsim._compiler.expected import POINT
from crapsim._compiler.ir import program as ir
from crapsim._compiler.ir.interpreter import Array, evaluate
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.passes import ON_LAYOUT
from crapsim._engine.compiled.engine import CompiledEngine
from crapsim._engine.compiled.step_kernel import Inputs
from crapsim._strategy.account import EXPECTED
from crapsim._strategy.session import Session
from crapsim._strategy.setup import Setup
from crapsim._table.dice.model import next_point
from crapsim._table.dice.streams import Faces
from crapsim._table.endings import throw_of

_MOST_PARTS = 7  # of a strategy; with more, the reference is slower and follows fewer rolls

_SESSIONS, _SESSION_ROLLS = 48, 128  # that the code plays in stage 1; four of them are compared
_STREAK_ROLLS = 48  # that are compared of the session that loses most, and of that which wins most

_ROUNDS, _BRANCHES, _BRANCH_ROLLS = 5, 512, 7  # of stage 2
_ROLLS_PER_ROUND = 150  # that the reference follows, at most
_WITNESSES = 2  # how many rolls with each feature are compared
_AFTER = 3  # rolls that are compared after such a roll, for a wrong stake or memory to show
_MOST_ENTRIES = 24  # each of a lookup's first entries, up to this many, is a feature
_MOST_VALUES = 6 * 2**20  # that the interpreter holds at once

_EDGE_BRANCHES, _EDGES_FOLLOWED = 64, 6  # of stage 3


class _Style(NamedTuple):
    """A way to skew the run's dice, so that the check meets long hands, streaks and rare totals."""

    seven_outs: float  # how many times as likely a seven-out is
    spread: float  # each total gets a random weight, whose logarithm has this standard deviation


_FAIR, _LONG_HANDS, _SHORT_HANDS = _Style(1, 0), _Style(0.15, 0), _Style(6, 0)
_OF_SESSIONS = [_LONG_HANDS, _SHORT_HANDS, _FAIR, _Style(1, 1)]
_OF_BRANCHES = [_Style(sevens, spread) for sevens in (0.1, 1, 1, 4) for spread in (0, 0.7, 1.5)]


class _Feature(NamedTuple):
    """A case to test, such as a comparison that only just fails, and the rolls where it arose."""

    name: Hashable
    steps: int  # a bit for each roll of each branch


def _as_bits(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").data, "little")


def _operation_features(program: ir.Program, values: list[Array], steps: int) -> Iterator[_Feature]:
    """Yield each operation's cases to test, with the rolls in which they affected the result.

    A case is, say, a comparison that only just fails. `values` has each instruction's value in each
    of many rolls. A set of rolls is an int with a bit for each, and `steps` is the set to consider.
    """

    def where(flags: Array) -> int:
        return steps * bool(flags[0]) if len(flags) == 1 else _as_bits(flags)

    @cache  # it does not call itself, so `values` is freed at once and its memory is used again
    def is_set(i: int) -> int:
        """Return the set of rolls in which instruction `i` is true, or is not zero."""
        return truths[i] if i in truths else where(values[i] != 0)

    truths: dict[int, int] = {}
    for i, (op, kind, operands, _, _) in enumerate(program.instructions):
        if op is Op.NOT:
            truths[i] = steps & ~truths[operands[0]]
        elif op is Op.AND:
            truths[i] = truths[operands[0]] & truths[operands[1]]
        elif kind == "bool":
            truths[i] = where(values[i])
    # A variable's next value always matters. Work back from there to where each operand does.
    matters = [0] * len(values)
    for variable in program.variables:
        matters[variable.next] = steps
    for i, step in reversed(list(enumerate(program.instructions))):
        if not (live := matters[i]) or not step.args:
            continue
        op, args = step.op, [values[arg] for arg in step.args]
        passed, cases = [live] * len(args), []  # where each operand matters, and the features
        if op is Op.SELECT:  # each arm is taken, where the arms differ
            holds, decides = is_set(step.args[0]), live & where(args[1] != args[2])
            passed = [decides, live & holds, live & ~holds]
            cases = [decides & holds, decides & ~holds]
        elif op in (Op.AND, Op.MUL):  # neither operand is zero, or just one condition fails
            a, b = map(is_set, step.args)
            passed = [live & b, live & a]
            cases = [live & a & b, *((live & a & ~b, live & b & ~a) if op is Op.AND else ())]
        elif op in (Op.MIN, Op.MAX):  # each operand alone is the result
            first, second = (where(values[i] == arg) for arg in args)
            passed = [live & first, live & second]
            cases = [live & first & ~second, live & second & ~first]
        elif op is Op.LESS:  # it only just fails, or only just holds
            gap = args[1] - args[0]
            cases = [live & where(gap == 0), live & where(gap == 1)]
        elif op is Op.LOOKUP:  # each entry is read
            cases = [live & where(args[0] == k) for k in range(min(len(step.value), _MOST_ENTRIES))]
        elif step.type != "bool" and op is not Op.ASSUME:  # no operand is zero, nor is the result
            cases = [live & is_set(i) & is_set(step.args[0]) & is_set(step.args[-1])]
        if step.type == "bool" and op not in (Op.AND, Op.NOT):  # a comparison holds, or fails
            cases += [live & is_set(i), live & ~is_set(i)]
        for arg, mask in zip(step.args, passed, strict=True):
            matters[arg] |= mask
        yield from (_Feature((i, case), mask) for case, mask in enumerate(cases) if mask)


class _Moment(NamedTuple):
    """A snapshot of a session between rolls, as both plain Python and the machine code have it."""

    session: Session  # the reference's
    state: dict[str, Any]  # the code's variables, in the program's order
    rolls: tuple[Faces, ...] = ()  # that led here
    change: str = ""  # words for the message, if the check changed the net on the way


class _Played:
    """Test sessions played by machine code, and how far each is checked against plain Python."""

    def __init__(self, starts: list[_Moment], drawn: Array, trace: dict[str, Array]) -> None:
        self.drawn, self.trace, status = drawn, trace, trace[ir.STATUS]
        # Whether each roll counts: its session had not ended before it, and was not abandoned.
        was_playing = np.logical_and.accumulate(status[:-1] == ir.PLAYING)
        self.is_live = was_playing & (status[1:] != ir.ABANDONED)
        self.compared = [0] * len(starts)
        self.reached: list[_Moment | None] = list(starts)  # None once a session has ended

    def state(self, rolls: int, column: int) -> dict[str, Any]:
        """Return the code's variables in one session, after so many rolls."""
        return {name: rows.item(rolls, column) for name, rows in self.trace.items()}


class _TestDice:
    """Rolls the dice for the check: only pairs that the run's dice can show, by a fixed seed."""

    def __init__(self, setup: Setup) -> None:
        self.random = np.random.default_rng(0)
        rows = [setup.dice.kinds(point, by_faces=True) for point in (0, 1)]
        self.pairs, self._chances = list(rows[0]), np.array([[*x.values()] for x in rows], float)
        self._totals = np.sum(self.pairs, axis=1)
        self.codes = np.array(list(map(ir.roll_code, self.pairs)))
        self._next_points = np.array(
            [[next_point(setup.house.points, p, x) for x in self._totals] for p in range(13)]
        )

    def draw(self, points: Array, rolls: int, styles: list[_Style]) -> Array:
        """Return a column of test rolls for each session, as indexes into the dice `pairs`.

        `points` has each session's point at the start. The sessions cycle through `styles`, which
        are ways to skew the dice.
        """
        sessions = np.arange(len(points))
        # Weigh each total for each session, with the point off and with it on.
        seven_outs, spread = np.resize(styles, (len(points), 2)).T
        weights = np.exp(spread[:, None, None] * self.random.normal(size=(len(points), 2, 13)))
        weights[:, 1, 7] *= seven_outs
        ends = np.cumsum(self._chances * weights[:, :, self._totals], axis=2)
        # Roll for all sessions at once, and follow their points.
        drawn = np.empty((rolls, len(points)), int)
        for row, draws in zip(drawn, self.random.random((*drawn.shape, 1)), strict=True):
            own = ends[sessions, np.sign(points)]
            row[:] = (own > draws * own[:, -1:]).argmax(axis=1)
            points = self._next_points[points, row]
        return drawn


class _Checker:
    """Tests one strategy's machine code against the plain-Python rules, roll by roll.

    It keeps snapshots of sessions where the two agree, as starting points for further tests.
    """

    def __init__(self, setup: Setup, code: CompiledEngine, cancel: Callable[[], None]) -> None:
        self._setup, self._code, self._cancel = setup, code, cancel
        self._program, self._dice = code.step.program, _TestDice(setup)
        self._record = np.dtype([(v.name, v.type) for v in self._program.variables])
        self._share = min(1, _MOST_PARTS / len(setup.strategy.parts))
        self._witnessed: Counter[Hashable] = Counter()  # the rolls compared with each feature
        self._moments: list[_Moment] = []

    def _difference(self, session: Session, state: dict[str, Any]) -> tuple[str, str] | None:
        """If machine code's variables differ from the plain-Python session, say what each has."""
        outputs = self._code.step.outputs
        if session.is_over != (state[ir.STATUS] == ir.FINISHED):
            return ("plays on", "stops") if session.is_over else ("stops", "plays on")
        found = outputs.totals_of(state)
        # Until the end, the code's expected net already leaves out the bets that are up.
        if is_early := not (self._setup.limits.run_out or session.is_over):
            found = found | {"expected": session.totals["expected"]}
        if found != session.totals:
            return f"has {found}", f"has {session.totals}"
        if session.books:
            own, right = (
                [(cell, x) for cell, x in each.postings if not is_early or cell.column != EXPECTED]
                for each in (outputs.account_of(state), session.books.account)
            )
            if own != right:
                return f"has {own}", f"has {right}"
        if state[POINT] != session.point:
            return f"has the point {state[POINT]}", f"has {session.point}"
        if (up := state[ON_LAYOUT] * self._setup.house.chip) != session.on_layout:
            return f"has {up} cents up", f"has {session.on_layout}"
        return None

    def _compare_roll(self, before: _Moment, roll: Faces, state: dict[str, Any]) -> _Moment | None:
        """Play one roll in plain Python, and raise unless the machine code's `state` agrees.

        Return a snapshot after the roll, or None if the session ended or the code gave it up.
        """
        self._cancel()
        if state[ir.STATUS] == ir.ABANDONED:
            return None
        session, rolls = before.session.copy(), (*before.rolls, roll) if roll else ()
        after = _Moment(session, state, rolls, before.change)
        try:
            session.step(throw_of(roll))
        except ValueError as error:
            raise self._disagreement(after, "plays on", f"raises {error!r}") from None
        if difference := self._difference(session, state):
            raise self._disagreement(after, *difference)
        if session.is_over:
            return None
        self._moments.append(after)
        return after

    def _disagreement(self, moment: _Moment, found: str, right: str) -> Disagreement:
        dice = " ".join(f"{low}-{high}" for low, high in moment.rolls)
        return Disagreement(
            f"{f'after the rolls {dice}' if dice else 'before the first roll'}{moment.change}, "
            f"the machine code of {self._setup.strategy.text} {found}, and the reference {right}"
        )

    def _play(self, starts: list[_Moment], rolls: int, styles: list[_Style]) -> _Played:
        """Let the machine code alone play on from each snapshot of a session, on new dice."""
        drawn = self._dice.draw(np.array([x.session.point for x in starts]), rolls, styles)
        records = np.array([tuple(x.state.values()) for x in starts], self._record)
        start = {v.name: records[v.name] for v in self._program.variables}
        return _Played(starts, drawn, self._code.step.trace(start, self._dice.codes[drawn]))

    def _follow(self, played: _Played, column: int, last: int) -> None:
        """Replay in plain Python a session that machine code played, checking up to roll `last`."""
        while played.compared[column] < last and (moment := played.reached[column]):
            roll = self._dice.pairs[played.drawn[played.compared[column], column]]
            played.compared[column] += 1
            state = played.state(played.compared[column], column)
            played.reached[column] = self._compare_roll(moment, roll, state)

    def _first_bets(self, setup: Setup, inputs: Inputs) -> _Moment | None:
        trace = self._code.step.trace({}, np.zeros((1, 1)), inputs)
        state = {name: rows.item(1, 0) for name, rows in trace.items()}
        return self._compare_roll(_Moment(Session(setup), {}), (), state)

    def sessions(self, members: Sequence[tuple[Setup, Inputs]]) -> None:
        """Compare machine code with plain Python on the first bets, and then on some sessions."""
        if not (firsts := list(filter(None, starmap(self._first_bets, members)))):
            return
        played = self._play(list(islice(cycle(firsts), _SESSIONS)), _SESSION_ROLLS, _OF_SESSIONS)
        is_playing = np.logical_and.accumulate(played.trace[ir.STATUS] == ir.PLAYING)
        nets = played.trace["net"] * is_playing
        streaks = nets.min(axis=0).argmin(), nets.max(axis=0).argmax()
        for column in range(max(2, len(firsts))):
            self._follow(played, column, int(_SESSION_ROLLS * self._share))
        for column in map(int, streaks):
            self._follow(played, column, int(_STREAK_ROLLS * self._share))

    def _features(self, played: _Played) -> Iterator[_Feature]:
        """Yield what the test rolls exercised: operations' edge cases and variables' extremes.

        Each has a bit mask of the rolls where it arose. All sessions' first rolls have the lowest
        bits, so a lower bit takes less replaying in plain Python to reach.
        """
        live = played.is_live.ravel()
        inputs = {name: rows[:-1].ravel() for name, rows in played.trace.items()}
        inputs[ir.ROLL] = self._dice.codes[played.drawn].ravel()
        values = evaluate(self._program, inputs, f"i{self._code.step.bits // 8}")
        yield from _operation_features(self._program, values, _as_bits(live))
        # A variable that reaches a new size leads the next round towards the extremes.
        for variable in (v for v in self._program.variables if v.type == "int" and live.any()):
            after = played.trace[variable.name][1:].ravel() * live
            for step in {int(after.argmin()), int(after.argmax())}:
                value = after.item(step)
                yield _Feature((variable.name, value < 0, (value * value).bit_length()), 1 << step)

    def branches(self) -> None:
        """Play a few rolls on from many checked snapshots, and check those that reach new cases.

        Machine code plays them all, and plain Python replays only the chosen ones.
        """
        if not self._moments:
            return
        count = min(_BRANCHES, _MOST_VALUES // (len(self._program.instructions) * _BRANCH_ROLLS))
        most = len(self._moments) + _ROLLS_PER_ROUND * self._share
        picks = self._dice.random.integers(len(self._moments), size=count)
        played = self._play([self._moments[i] for i in picks], _BRANCH_ROLLS, _OF_BRANCHES)
        wanted = [x for x in self._features(played) if self._witnessed[x.name] < _WITNESSES]
        wanted.sort(key=lambda each: each.steps.bit_count())  # the rarest first
        # For each feature, follow the earliest rolls that have it, until there are enough.
        done = 0  # the rolls that have been compared, with enough of those after them
        for feature, steps in wanted:
            while (
                len(self._moments) < most
                and (left := steps & ~done)
                and self._witnessed[feature] + (steps & done).bit_count() < _WITNESSES
            ):
                roll, column = divmod((left & -left).bit_length() - 1, count)
                last = min(roll + 1 + _AFTER, _BRANCH_ROLLS)
                self._follow(played, column, last)
                done |= sum(1 << k * count + column for k in range(max(roll + 1, last - 1)))
        for feature, steps in wanted:
            self._witnessed[feature] += (steps & done).bit_count()

    def _with_net(self, moment: _Moment, net: int) -> _Moment:
        """Copy a session's snapshot with another net, and at least `2**15 - 1` chips wagered.

        This sets up a test of the machine code's overflow checks.
        """
        state, session, chip = moment.state, moment.session.copy(), self._setup.house.chip
        if (net - state[ON_LAYOUT]) * chip < -session.limits.cash:
            net = -net  # the bankroll is too small to lose that much
        peak, wagered = max(state["peak"], net), max(state["wagered"], 2**15 - 1)
        state = state | {"net": net, "peak": peak, "wagered": wagered}
        session.totals |= {"net": net * chip, "wagered": wagered * chip}
        session.peak = peak * chip
        change = f" (with the net set to {net * chip} cents after {len(moment.rolls)} of them)"
        return _Moment(session, state, moment.rolls, change)

    def edges(self) -> None:
        """Test the overflow checks, by playing on from nets near the machine code's limit."""
        steps = self._program.instructions
        bounds = [x.domain.size for x in steps if x.op is Op.VARIABLE and x.value == "net"]
        if not (self._moments and bounds and self._code.compiled.most > 2**16):
            return
        # Move random moments to within 128 chips of the bound, either ahead or behind.
        random, most = self._dice.random, int(*bounds)
        nets = most - random.integers(2 ** np.resize(range(8), _EDGE_BRANCHES))
        moments = [self._moments[i] for i in random.integers(len(self._moments), size=len(nets))]
        nets *= random.choice([-1, 1], _EDGE_BRANCHES)
        starts = list(map(self._with_net, moments, nets.tolist()))
        played = self._play(starts, _BRANCH_ROLLS, _OF_BRANCHES)
        # No session may pass the bound. Those that come closest are compared.
        sizes = (abs(played.trace["net"][1:]) * played.is_live).max(axis=0)
        if sizes.max() > most:
            raise self._disagreement(starts[sizes.argmax()], "lets its net overflow", "does not")
        for column in np.argsort(-sizes, kind="stable")[:_EDGES_FOLLOWED].tolist():
            self._follow(played, column, _BRANCH_ROLLS)


def check_code(
    setup: Setup,
    code: CompiledEngine,
    cancel: Callable[[], None],
    members: Sequence[tuple[Setup, Inputs]] = (),
) -> None:
    """Raise `Disagreement` if a strategy's machine code and plain Python differ on a test roll.

    `cancel` is called before each roll that Python plays, and may raise to stop the check. For a
    family's code, `members` has some of its strategies, each with its inputs.
    """
    check = _Checker(setup, code, cancel)
    check.sessions(members or [(setup, None)])
    for _ in range(_ROUNDS):
        check.branches()
    check.edges()
