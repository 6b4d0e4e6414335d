"""Lets strategies that differ only in some numbers share one program, with those as its inputs.

Such strategies are a *family*, and each is a *member*. An *input* is a variable that has the
member's number for the whole session. Stakes, the counts of steps, a progression's whole multiples,
the numbers in a function's arguments and a session's limits can be inputs. Any other difference
starts another family.

>>> from crapsim._strategy.setup import make_setup
>>> lists = "pass 10, field 5", "pass 15, field 5", "pass 10, come 5"
>>> found = families_of(enumerate(make_setup(each, rolls=9) for each in lists))
>>> [(family.members.tolist(), family.inputs(0)) for family in found]
[([0, 1], {'input 0': 10.0}), ([2], {})]
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from enum import Enum
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import MAX_CENTS
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.kinds import Kind, kind_of
from crapsim._compiler.frontend.merge import as_seq
from crapsim._compiler.frontend.seq import make_tuple
from crapsim._compiler.frontend.trusted import Object
from crapsim._compiler.frontend.values import List, Partial, Value, is_constant
from crapsim._compiler.ir.domain import ANY, Domain
from crapsim._compiler.ir.program import INPUT
from crapsim._compiler.variables import Variables
from crapsim._strategy.compose import Part
from crapsim._strategy.function import Function
from crapsim._strategy.progressions import Progression
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._strategy.steps import NET, Stepped, Trigger
from crapsim._table.bets import Spot
from crapsim._table.limits import Ends, Limits
from crapsim._table.turn import Odds


class InChips(NamedTuple):
    """A strategy and its limits as compiled code reads them. Any of them may hold inputs."""

    parts: Any  # a function, or a listed entry in chips, for each part of the strategy
    limits: Any  # only what the rules and `Player` read, in cents
    ends: Any
    cash: Any
    odd_cents: int  # of the bankroll, beyond its last whole chip


# The fields in which a member may have numbers of its own.
_VARYING: dict[type, tuple[str, ...]] = {
    InChips: ("parts", "limits", "ends", "cash"),
    Limits: ("bankroll", "goal"),
    Ends: Ends._fields[:-1],
    Stepped: ("stages", "triggers"),
    Trigger: ("amount",),
    Standing: ("stake", "odds", "limit", "progression"),
    Progression: ("advance", "start"),
    Odds: ("cents",),
}


def _bet_in_chips(bet: Standing, chip: int) -> Standing:
    odds = bet.odds
    if odds and odds.cents is not None:
        odds = odds._replace(cents=odds.cents // chip)
    progression = bet.progression and bet.progression.unnamed()
    return replace(bet, stake=bet.stake // chip, odds=odds, progression=progression)


def _part_in_chips(part: Part, chip: int) -> object:
    if not isinstance(part, Stepped):
        return part.function if isinstance(part, Function) else _bet_in_chips(part, chip)
    stages = tuple(tuple(_bet_in_chips(bet, chip) for bet in bets) for bets in part.stages)
    triggers = (  # a net is whole chips, so a level between two is met at the further one
        x._replace(amount=-(-x.amount // chip) if x.amount > 0 else x.amount // chip)
        if x.measure == NET
        else x
        for x in part.triggers
    )
    return Stepped(stages, tuple(triggers), part.is_alone)


def in_chips(setup: Setup) -> InChips:
    """Convert a strategy's amounts and a session's limits to chips."""
    limits, chip = setup.limits, setup.house.chip
    return InChips(
        tuple(_part_in_chips(part, chip) for part in setup.strategy.parts),
        Limits(
            limits.bankroll,
            goal=limits.goal,
            run_out=limits.run_out,
            walk_away_goal=limits.walk_away_goal,
        ),
        limits.ends(chip, in_chips=True),
        *divmod(limits.cash, chip),
    )


def _fields(value: Any) -> dict[Any, Any] | None:
    """Take apart an object that may hold inputs, by name or position. Any other gives None."""
    if type(value) is tuple or (type(value) is list and all(map(_is_number, value))):
        return dict(enumerate(value))
    if type(value) is partial and Kind.UNKNOWN not in map(kind_of, value.args):  # no Placeholder
        return {
            "func": value.func,
            "args": value.args,
            **{(k,): x for k, x in value.keywords.items()},
        }
    if type(value) in _VARYING:
        return dict(value._asdict() if hasattr(value, "_asdict") else vars(value))
    return None


def _may_vary(owner: object, field: object) -> bool:
    return field in _VARYING.get(type(owner), (field,))


def _is_number(value: Any) -> bool:
    """Say whether a value can be an input. The huge ones that stand for "no limit" cannot."""
    return type(value) in (bool, int, float) and abs(value) < MAX_CENTS // 100


def _pattern(value: Any, numbers: list[float], may_vary: bool = True) -> object:
    """Return what all members of a family have alike in a value. The rest goes in `numbers`."""
    if may_vary and _is_number(value):
        numbers.append(value)
        return type(value)
    if may_vary and (fields := _fields(value)) is not None:
        own = ((k, _pattern(x, numbers, _may_vary(value, k))) for k, x in fields.items())
        return type(value), *own
    is_plain = value is None or type(value) in (bool, int, float, str, Fraction, Spot)
    return (type(value), value) if is_plain or isinstance(value, Enum) else id(value)


class Family(NamedTuple):
    """Strategies that differ only in some numbers."""

    members: NDArray[np.int64]  # their places in the caller's list, in rising order
    values: NDArray[np.float64]  # a row for each member, and a column for each input
    # For each number that a member has, in order: its input's column, or None if all agree on it.
    columns: tuple[int | None, ...]

    def inputs(self, row: int) -> dict[str, float]:
        """Return one member's inputs, by the names of their variables."""
        return {f"{INPUT}{column}": x for column, x in enumerate(self.values[row].tolist())}

    def only(self, rows: NDArray[Any]) -> "Family":
        return self._replace(members=self.members[rows], values=self.values[rows])

    def split(self, columns: list[int]) -> list["Family"]:
        """Divide the members into families that agree on some inputs."""
        _, groups = np.unique(self.values[:, columns].view(np.int64), axis=0, return_inverse=True)
        order = np.argsort(groups := groups.ravel(), kind="stable")
        return list(map(self.only, np.split(order, np.cumsum(np.bincount(groups))[:-1])))


def _family(members: list[int], numbers: list[list[float]]) -> Family:
    """Make one input of each number that varies, or of several that are always equal."""
    table, kinds = np.array(numbers, float), list(map(type, numbers[0]))
    found: dict[tuple[type, bytes], tuple[int, int]] = {}
    columns = tuple(
        found.setdefault((kind, own.tobytes()), (len(found), at))[0] if np.ptp(own) else None
        for at, (kind, own) in enumerate(zip(kinds, table.view(np.uint64).T, strict=True))
    )
    return Family(np.array(members), table[:, [at for _, at in found.values()]], columns)


def families_of(setups: Iterable[tuple[int, Setup]]) -> list[Family]:
    """Sort numbered strategies into families. Their functions and arguments must be kept alive."""
    members, numbers = defaultdict[Hashable, list[int]](list), defaultdict(list)
    for index, setup in setups:
        own: list[float] = []
        pattern = _pattern(in_chips(setup), own), setup.house, setup.dice, setup.by_bet
        members[pattern].append(index)
        numbers[pattern].append(own)
    return list(map(_family, members.values(), numbers.values()))


def with_inputs(context: Context, variables: Variables, first: InChips, family: Family) -> InChips:
    """Replace the numbers that vary in a family by inputs. `first` is its first member."""

    def input_for(number: float, column: int | None) -> Value:
        if column is None or not np.ptp((values := family.values[:, column]).view(np.uint64)):
            return number
        if type(number) is float:
            return variables.input(f"{INPUT}{column}", "float", ANY, number)
        domain = Domain.of(map(int, np.unique(values)))
        node = variables.input(f"{INPUT}{column}", "int", domain, int(number))
        return node.ne(0) if type(number) is bool else node

    def replaced(value: Any, columns: Iterator[int | None]) -> Any:
        if _is_number(value):
            return input_for(value, next(columns))
        fields = _fields(value) or {}
        own = {k: replaced(x, columns) if _may_vary(value, k) else x for k, x in fields.items()}
        if all(map(is_constant, own.values())):
            return value
        if type(value) is partial:
            args = own.pop("args")
            args = args if is_constant(args) else args.items
            return Partial(own.pop("func"), args, {key: x for (key,), x in own.items()})
        if type(value) is list:
            items = as_seq(context.graph, tuple(own.values()))
            return List(context.graph.true, items, is_outside=True)
        if isinstance(value, tuple):
            return make_tuple(context, own.values(), type(value))
        plain = {k: int(x) if isinstance(x, Enum) else x for k, x in own.items()}  # type: ignore[call-overload]
        return Object(type(value), context.graph.true, **plain)

    columns = iter(family.columns)
    parts = tuple(replaced(part, columns) for part in first.parts)
    limits, ends, cash = (replaced(x, columns) for x in (first.limits, first.ends, first.cash))
    return InChips(parts, limits, ends, cash, first.odd_cents)
