"""The rules of three simple games: pass-line rounds, a three-dice game and gambler's ruin."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from crapsim._base.checks import shown, whole
from crapsim._table.dice.model import WAYS

NATURALS, CRAPS = (7, 11), (2, 3, 12)
DICE, SIDES, TRIES, MATCHES = 3, 6, 5, 2
MAX_DICE, MAX_SIDES, _MAX_TRIES, MAX_WALK = 100, 100, 1000, 10**12
LAST_ROLL_COUNTED = 21  # longer rounds are counted with those of this length


class RoundRules(NamedTuple):
    """The totals that win and lose on a round's first roll."""

    naturals: tuple[int, ...] = NATURALS
    craps: tuple[int, ...] = CRAPS

    @property
    def points(self) -> tuple[int, ...]:
        return tuple(total for total in sorted(WAYS) if total not in self.naturals + self.craps)


class ThreeDiceRules(NamedTuple):
    """The rules of the three-dice game.

    The player picks a number, and wins if `matches` dice show it in any one of `tries` rolls.
    """

    dice: int = DICE
    sides: int = SIDES
    tries: int = TRIES
    matches: int = MATCHES


USUAL_ROUND, USUAL_THREE_DICE = RoundRules(), ThreeDiceRules()
GameRules = TypeVar("GameRules", RoundRules, ThreeDiceRules)


def as_settings(rules: RoundRules | ThreeDiceRules) -> dict[str, Any]:
    """Return the rules that differ from the usual game, as plain data for a result's settings."""
    changed = {k: v for k, v in rules._asdict().items() if v != rules._field_defaults[k]}
    return {name: list(x) if isinstance(x, tuple) else x for name, x in changed.items()}


def rules_in(settings: Mapping[str, Any], kind: type[GameRules]) -> GameRules:
    """Rebuild a game's rules from a result's settings. What is not there has its usual value."""
    given = {name: settings[name] for name in kind._fields if name in settings}
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items()}
    return kind(**fields)


def _without_bias(rules: GameRules, bias: object) -> GameRules:
    """Return a game's rules, raising an error if non-standard rules come with unfair dice."""
    if bias is not None and (changed := as_settings(rules)):
        raise ValueError(
            f"a game with other {' and '.join(changed)} is played with fair dice only; "
            "leave out bias"
        )
    return rules


def _totals(name: str, totals: object) -> tuple[int, ...]:
    """Check a caller's list of dice totals, and return it sorted and without repeats."""
    if not isinstance(totals, Iterable) or isinstance(totals, str | bytes):
        raise TypeError(f"{name} must be a list of totals, such as [7, 11], not {shown(totals)}")
    return tuple(sorted({whole(f"a total in {name}", total, 2, 12) for total in totals}))


def check_round(naturals: object, craps: object, bias: object = None) -> RoundRules:
    """Check a caller's winning and losing come-out totals, and return them as rules."""
    rules = RoundRules(_totals("naturals", naturals), _totals("craps", craps))
    for total in sorted({*rules.naturals} & {*rules.craps}):
        raise ValueError(
            f"{total} is in both naturals {rules.naturals} and craps {rules.craps}; "
            "leave it out of one"
        )
    if 7 in rules.points:
        raise ValueError("7 cannot be a point, since a 7 ends a point; put it in naturals or craps")
    return _without_bias(rules, bias)


def check_three_dice(
    dice: object, sides: object, tries: object, matches: object, bias: object = None
) -> ThreeDiceRules:
    """Check a caller's arguments for the three-dice game, and return them as rules."""
    rules = ThreeDiceRules(
        whole("the count of dice", dice, 1, MAX_DICE),
        whole("sides", sides, 1, MAX_SIDES),
        whole("tries", tries, 1, _MAX_TRIES),
        whole("matches", matches, 1, MAX_DICE),
    )
    if rules.matches > rules.dice:
        raise ValueError(
            f"matches is {rules.matches}, so no roll of {rules.dice} "
            f"{'die' if rules.dice == 1 else 'dice'} could win; lower matches, or roll more dice"
        )
    return _without_bias(rules, bias)


def check_walk(
    start: object, goal: object, bet: object, may_be_over: bool = False
) -> tuple[int, int, int]:
    """Check and return the start, goal and bet of a gambler's-ruin walk.

    The goal is twice the start by default. With `may_be_over`, the start may be 0 or the goal.
    """
    stake = whole("bet", bet, 1, MAX_WALK)
    first = whole("start", start, 0 if may_be_over else 1, MAX_WALK)
    least_goal = 1 if may_be_over else first + 1
    last = 2 * first if goal is None else whole("goal", goal, least_goal, 2 * MAX_WALK)
    if first > last:
        raise ValueError(f"start must be from 0 to the goal ({last:,}), not {first:,}")
    for name, value in (("start", first), ("goal", last)):
        if value % stake:
            raise ValueError(f"{name} must be a multiple of the bet ({stake}), not {value}")
    return first, last, stake
