"""Splits a compiled strategy bet by bet, and lists each piece's Markov states breadth first.

A *slice* is the code that the money of one bet, or of a few, depends on. Its *state* is a row of
floats: the variables of that code, and two flags. A *move* is a roll, which in a session may be
followed by a stop. States that agree in all that matters to the slice share a number, and the first
one found stands for them all.

For example, "place 6 12, place 8 12" is cut into two slices. The first has the point and the stake
on the 6. Its seven states are (0, 12), (4, 12), (5, 12) and so on, and each has 11 moves, one for
each total. A 6 takes (4, 12) back to itself, with a net of 14 and 12 wagered.
"""

import copy
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from crapsim._compiler.expected import POINT
from crapsim._compiler.ir import program as ir
from crapsim._compiler.ir.domain import ANY
from crapsim._compiler.ir.fit import fit
from crapsim._compiler.ir.interpreter import Array, advance
from crapsim._compiler.ir.needs import NOTHING, Needs, covers, needs_of
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.step import STOPS, BetMoney, BetStep
from crapsim._table.dice.model import Dice
from crapsim._table.dice.streams import Faces

# The names of a slice's results. The first two are the money of its bets on a roll. The other three
# are conditions: the player leaves, the compiled code gives the session up, or it does so for a
# numeric reason, such as an amount that is no whole chip.
NET, WAGERED = "result net", "result wagered"
LEAVES, ABANDONS, NUMERIC = "result leaves", "result abandons", "result numeric"
_RESULTS = (NET, WAGERED, LEAVES, ABANDONS, NUMERIC, ir.STATUS)

# The last two columns of a state: whether the player has stopped, and in the tail a bit for each
# variable that is only known to be at least its value.
STOPPED, AT_LEAST = -2, -1

_MOST_CHIPS = 2**52  # so that floats hold them exactly
_MOST_VALUES = 2**22  # that the interpreter holds at once
_LANES_PER_UNIT = 600  # an operation on so many states takes twice as long as on one


class Slice(NamedTuple):
    """The part of a compiled strategy that the money of some bets depends on."""

    program: ir.Program
    needs: Needs  # the variables that matter, and how much of each
    bets: list[BetMoney]

    @property
    def reads_faces(self) -> bool:
        """Whether this code reads each die, as a hardway bet does, and not just their total."""
        steps = self.program.instructions
        return any(x.op is Op.QUOTIENT and steps[x.args[0]].value == ir.ROLL for x in steps)


@dataclass
class _Group:
    """Bets and stop conditions that depend on the same variables, and so are solved together."""

    needs: Needs
    bets: list[BetMoney] = field(default_factory=list)
    conditions: list[tuple[str, Node]] = field(default_factory=list)


def split(step: BetStep) -> list[Slice]:
    """Split a compiled strategy into smaller programs, each with just the code that some bets need.

    Each bet is in exactly one, and bets share one where that adds no state. Each condition on which
    the player leaves, or the compiled code gives up, is put in one too, so that listing its states
    shows if the condition can hold.
    """
    updates = {update.name: update.next for update in step.updates}
    graph, groups = step.leaves.graph, list[_Group]()

    def needs_for(*results: Node) -> Needs:
        needs = needs_of([updates[POINT], *results], updates)
        return {name: need for name, need in needs.items() if name not in (ir.ROLL, STOPS)}

    def group_for(needs: Needs) -> _Group:
        if not (found := next((x for x in groups if covers(x.needs, needs)), None)):
            groups.append(found := _Group(needs))
        return found

    # Bets that need the most go first, so that others can join their groups.
    bets = [(needs_for(bet.net, bet.wagered), bet) for bet in step.bets]
    for needs, bet in sorted(bets, key=lambda pair: -len(pair[0])):
        group_for(needs).bets.append(bet)
    abandons = ((NUMERIC if numeric else ABANDONS, x) for x, numeric in step.abandons.items())
    for name, condition in (LEAVES, step.leaves), *abandons:
        if condition is not graph.false:
            group_for(needs_for(condition)).conditions.append((name, condition))

    def sliced(group: _Group) -> Slice:
        results = {
            NET: sum((bet.net for bet in group.bets), graph.node(0)),
            WAGERED: sum((bet.wagered for bet in group.bets), graph.node(0)),
            ir.STATUS: graph.node(ir.PLAYING),
        }
        for name in (LEAVES, ABANDONS, NUMERIC):
            conditions = (condition for kind, condition in group.conditions if kind == name)
            results[name] = reduce(graph.either, conditions, graph.false)
        outputs = [ir.Update(name, 0, ANY, node) for name, node in results.items()]
        program = ir.Program.of([*step.updates, *outputs], [POINT, *_RESULTS])
        return Slice(program, group.needs, group.bets)

    return list(map(sliced, groups))


class Moves(NamedTuple):
    """The events that can come next: each roll and, in a session, each roll followed by stopping.

    Each property is an array with an entry for each event.
    """

    faces: list[Faces]
    ways: Array  # each roll's chance over `denominator`, with the point off and with it on
    denominator: int
    halves: int  # 2 if the player may stop

    @staticmethod
    def of(dice: Dice, by_faces: bool, may_stop: bool) -> "Moves":
        faces = list(dice.kinds(0, by_faces))
        ways = [[dice.ways(on, by_faces).get(x, 0) for x in faces] for on in (False, True)]
        return Moves(faces, np.array(ways, object), dice.denominator, 1 + may_stop)

    @property
    def totals(self) -> Array:
        return np.tile(np.sum(self.faces, axis=1), self.halves)

    @property
    def codes(self) -> Array:
        return np.tile(list(map(ir.roll_code, self.faces)), self.halves)

    @property
    def stops(self) -> Array:
        return np.repeat(range(self.halves), len(self.faces))

    @property
    def chances(self) -> Array:
        """The chance of each possible roll, in a row for the point off and a row for it on."""
        return np.tile((self.ways / self.denominator).astype(float), self.halves)

    def sevens_out(self, point_on: Array, move: Array) -> Array:
        return np.asarray((point_on > 0) & (self.totals[move] == 7))


class Numbering:
    """Numbers the states of one bet's Markov chain, in the order in which they are found."""

    def __init__(self, of: Slice, moves: Moves) -> None:
        variables = [x for x in of.program.variables if x.name not in _RESULTS]
        self.names = [x.name for x in variables]
        self.first = np.array([[*(x.initial for x in variables), 0, 0]], float)
        needs = [of.needs.get(name, NOTHING) for name in self.names]
        self.caps = np.array([max(need.cap, -_MOST_CHIPS) for need in needs], float)
        self._periods = np.array([need.period for need in needs], float)
        slots = {slot for bet in of.bets for slot in bet.slots}
        layout = {POINT} | {x + end for x in slots for end in ("", " odds", " mode", " marks")}
        self._stakes = np.flatnonzero([name in slots for name in self.names])
        self._forgotten = np.flatnonzero([name not in layout for name in self.names])
        self.point = self.names.index(POINT)
        self._possible, self._codes, self._stops = moves.chances > 0, moves.codes, moves.stops
        self._numbers: dict[bytes, int] = {}
        self._rows = np.empty((64, self.first.shape[1]))

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def rows(self) -> Array:
        return self._rows[: len(self)]

    def copy(self) -> "Numbering":
        twin = copy.copy(self)
        twin._numbers, twin._rows = self._numbers.copy(), self._rows.copy()
        return twin

    def lanes(self, rows: Array) -> tuple[Array, Array, Array, Array]:
        """Pair each state in `rows` with every roll that can come next, to run them all at once.

        It returns four arrays with an entry for each pair: the index into `rows`, the index into
        `Moves`, the roll's code, and whether the player has stopped. A stopped player with no bets
        rolls no more.
        """
        is_over = (rows[:, STOPPED] > 0) & ~rows[:, self._stakes].any(axis=1)
        is_over &= rows[:, AT_LEAST] == 0
        possible = self._possible[(rows[:, self.point] > 0).astype(int)] & ~is_over[:, None]
        state, move = np.nonzero(possible)
        return state, move, self._codes[move], np.maximum(self._stops[move], rows[state, STOPPED])

    def forgotten(self, stopped: Array) -> Array:
        """Mark the variables to reset once the player has stopped: all but the point and the bets.

        The dice then roll only to decide the bets that are still up, so states that differ in the
        other variables can merge.
        """
        mask = np.zeros((len(stopped), self.first.shape[1]), bool)
        mask[np.ix_(stopped > 0, self._forgotten)] = True
        return mask

    def what_matters(self, rows: Array) -> Array:
        """Return a key for each state, which is the same for states that will behave alike.

        A count that is only compared with 3, for instance, has one key for all values from 4 up.
        """
        values, keys = rows[:, :STOPPED], rows.copy()
        with np.errstate(invalid="ignore"):
            lumped = self.caps + (values - self.caps) % self._periods
        keys[:, :STOPPED] = np.where(values >= self.caps, lumped, values)
        return keys

    @staticmethod
    def _hashable(keys: Array) -> list[bytes]:
        return list(np.ascontiguousarray(keys).view(f"V{8 * keys.shape[1]}").ravel().tolist())

    def has(self, keys: Array) -> Array:
        return np.array([key in self._numbers for key in self._hashable(keys)], bool)

    def numbers(self, rows: Array, keys: Array) -> Array:
        """Return the number of each state, given its key. A new key gets the next number."""
        known, before = self._numbers, len(self)
        numbers = np.array([known.setdefault(x, len(known)) for x in self._hashable(keys)], int)
        if len(self) > len(self._rows):
            self._rows = np.resize(self._rows, (2 * len(self), rows.shape[1]))
        new = np.flatnonzero(numbers >= before)[::-1]  # so that the first is written last
        self._rows[numbers[new]] = rows[new]
        return numbers


class Listed(NamedTuple):
    """The exactly known transitions of a bet's Markov chain, with the money of each in chips."""

    source: Array
    move: Array
    target: Array
    net: Array
    wagered: Array


class Listing:
    """A breadth-first search of the states of one bet's Markov chain, which can be resumed.

    `leaves` and `abandons` say whether it has met a transition on which the player leaves, or on
    which the compiled code cannot go on. `work` counts the interpreter's operations.
    """

    def __init__(self, of: Slice, moves: Moves) -> None:
        self.of, self.moves, self.states = of, moves, Numbering(of, moves)
        self._program = fit(of.program, [*self.states.names, *_RESULTS], 64, _MOST_CHIPS)
        self._batch = max(1, _MOST_VALUES // (len(self._program.instructions) * len(moves.codes)))
        self._pieces: list[Listed] = []
        self._too_large: list[int] = []  # states whose numbers would overflow
        self._next = self.work = 0
        self.leaves = self.abandons = False
        # The first state is the table after the opening bets, which a roll code of 0 asks for.
        after, rows = self._step(self.states.first, np.zeros(1), np.zeros(1))
        self._note_endings(after, np.ones(1, bool))
        self.abandons |= bool(after[ir.STATUS].item() == ir.ABANDONED)
        self.states.numbers(rows, self.states.what_matters(rows))

    @property
    def frontier(self) -> Array:
        """The numbers of the states that were found, but whose transitions are not worked out."""
        return np.array([*self._too_large, *range(self._next, len(self.states))], int)

    @property
    def is_done(self) -> bool:
        return self._next == len(self.states)

    @property
    def listed(self) -> Listed:
        return Listed._make(map(np.concatenate, zip(*self._pieces, strict=True)))

    def _step(self, rows: Array, codes: Array, stops: Array) -> tuple[dict[str, Array], Array]:
        """Run the bet's code on pairs of a state and a roll. Return its results and next states."""
        names = self.states.names
        inputs = dict(zip(names, rows.T, strict=False)) | {ir.ROLL: codes, STOPS: stops}
        after = advance(self._program, inputs)
        following = np.stack([*(after[name] for name in names), stops, 0 * stops], axis=1)
        self.work += len(self._program.instructions) * (1 + len(rows) // _LANES_PER_UNIT)
        return after, np.where(self.states.forgotten(stops), self.states.first, following)

    def _note_endings(self, after: dict[str, Array], counts: Array) -> Array:
        """Record if the player leaves, or the compiled code cannot go on, after any of some rolls.

        Only the rolls in the mask `counts` matter. It returns a mask of those where the code cannot
        go on.
        """
        abandons = counts & (after[ABANDONS] | after[NUMERIC])
        self.abandons |= bool(abandons.any())
        self.leaves |= bool((counts & ~abandons & after[LEAVES]).any())
        return np.asarray(abandons)

    def extend(self, most_states: int, most_work: int) -> None:
        """Search on, until every state is explored or the limit on states or on work is reached."""
        states = self.states
        while not self._pieces or (
            self._next < len(states) < most_states and self.work < most_work and not self.leaves
        ):
            # Play every move from the next batch of states.
            first, rows = self._next, states.rows[self._next : self._next + self._batch]
            self._next += len(rows)
            state, move, codes, stops = states.lanes(rows)
            after, following = self._step(rows[state], codes, stops)
            # A state with a move that overflows is left to the tail.
            overflows = np.zeros(len(rows), bool)
            overflows[state[after[ir.STATUS] == ir.ABANDONED]] = True
            self._too_large += (first + np.flatnonzero(overflows)).tolist()
            # Record the other moves, except those that the compiled code gives up on.
            kept = ~overflows[state]
            kept &= ~self._note_endings(after, kept & (rows[state, STOPPED] == 0))
            target = states.numbers(following[kept], states.what_matters(following[kept]))
            money = after[NET][kept], after[WAGERED][kept]
            self._pieces.append(Listed(first + state[kept], move[kept], target, *money))
