"""Progressions: how a bet's next stake follows from its last decision.

A progression is a function from a `Step` and its remembered state to the next stake and state. The
*base* is the stake that the list gives. Pickles name these functions, and the compiler follows
them.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from crapsim._table.endings import WON
from crapsim._table.house import House
from crapsim._table.settle import Decision

MAX_STEPS = 1000
# The progressions that need only the last win and no memory, so that `player.keep` can play them.
PRESSES = ("press", "power-press", "full-press", "half-press", "parlay")


class Step(NamedTuple):
    """A bet's win or loss, and the stakes in cents from which a progression works out the next."""

    house: House
    decision: Decision
    base: int
    staked: int  # the amount last actually staked
    clipped: bool  # whether the table maximum cut that stake

    @property
    def won(self) -> bool:
        return self.decision.result == WON

    def pressed(self, extra: int) -> int:
        """Return the last stake plus `extra`, rounded down to one that pays in full."""
        return self.house.pressed(self.decision.spot, self.staked, extra)


Next = tuple[int, Hashable]  # the next stake, and the state that the progression remembers
Advance = Callable[[Step, Any], Next]  # from a decision and the remembered state
Start = Callable[[House, int], Next]  # from the base stake, when a session begins
Multiples = tuple[Fraction | int, ...]  # of the base stake


def _at_base(house: House, base: int) -> Next:
    """Start a progression at its base stake, with a state of 0."""
    return base, 0


@dataclass(frozen=True)
class Progression:
    """A named betting system, with the functions that give its first stake and each next one."""

    name: str
    summary: str
    advance: Advance
    start: Start = _at_base

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle a named progression as it is now defined.

        A pickle names the functions of its own release, whose roles may have changed since.
        """
        today = PROGRESSIONS.get(state["name"])
        vars(self).update(vars(today) if today else state)

    def unnamed(self) -> "Progression":
        """Drop the name, so that "on-win 1-2" and "on-win 1-3" can share a compiled program.

        A press keeps its name, by which the rules know that it needs no memory.
        """
        return self if self.name in PRESSES else replace(self, name="", summary="")


PROGRESSIONS: dict[str, Progression] = {}  # `crapsim strategies` lists them in this order


def _offer(name: str, summary: str, advance: Advance, start: Start = _at_base) -> None:
    """Add a progression to `PROGRESSIONS`, which lets a list of bets use it by name."""
    PROGRESSIONS[name] = Progression(name, summary, advance, start)


def _martingale(step: Step, _: int) -> Next:
    return step.base if step.won else 2 * step.staked, 0


_offer("martingale", "double after a loss", _martingale)


def _grand_martingale(step: Step, _: int) -> Next:
    return step.base if step.won else 2 * step.staked + step.base, 0


_offer("grand-martingale", "double and add the base after a loss", _grand_martingale)


def _paroli(step: Step, wins: int) -> Next:
    return (2 * step.staked, wins + 1) if step.won and wins < 2 else (step.base, 0)


_offer("paroli", "double after a win, up to three wins in a row", _paroli)


def _first_step(multiples: Multiples, house: House, base: int) -> Next:
    """Return the opening stake, and index 0, of a progression through multiples of a base stake."""
    return house.round_down(base, multiples[0]), 0


def _next_step(multiples: Multiples, on_win: bool, step: Step, index: int) -> Next:
    """Move on through a list of multiples on a win (or on a loss), and otherwise start it again.

    After a loss, a stake that the table maximum cut does not move on.
    """
    if step.won != on_win:
        index = 0
    elif on_win or not step.clipped:
        index = (index + 1) % len(multiples)
    return step.house.round_down(step.base, multiples[index]), index


def steps(name: str, multiples: tuple[Fraction, ...], on_win: bool, about: str = "") -> Progression:
    """Make a progression that steps through multiples of the base, on each win or on each loss.

    The other result, or the end of the list, starts it again.
    """
    own = tuple(int(x) if x.denominator == 1 else x for x in multiples)  # only ints can be inputs
    return Progression(name, about, partial(_next_step, own, on_win), partial(_first_step, own))


PROGRESSIONS["1-3-2-6"] = steps(
    "1-3-2-6",
    tuple(map(Fraction, (1, 3, 2, 6))),
    on_win=True,
    about="those multiples of the base, moving on after each win",
)


def _dalembert(up_on_win: bool, step: Step, _: int) -> Next:
    if step.won == up_on_win:
        return step.staked + step.base, 0
    return max(step.base, step.staked - step.base), 0


_offer(
    "dalembert", "add the base after a loss, take it off after a win", partial(_dalembert, False)
)
_offer(
    "reverse-dalembert",
    "add the base after a win, take it off after a loss",
    partial(_dalembert, True),
)


def _fibonacci_start(house: House, base: int) -> Next:
    return base, (1, 1)


def _fibonacci(step: Step, terms: tuple[int, int]) -> Next:
    """Go one Fibonacci number on after a loss, and two back after a win.

    `terms` holds the present multiple of the base, and the next.
    """
    this, following = terms
    if step.won:
        this, following = (1, 1) if this == 1 else (2 * this - following, following - this)
    elif not step.clipped:
        this, following = following, this + following
    return this * step.base, (this, following)


_offer(
    "fibonacci",
    "one Fibonacci step on after a loss, two back after a win",
    _fibonacci,
    _fibonacci_start,
)


def _labouchere_start(house: House, base: int) -> Next:
    return 4 * base, (base, 2 * base, 3 * base)


def _labouchere(step: Step, line: tuple[int, ...]) -> Next:
    """Stake the sum of a list's two ends. A win strikes them out, and a loss adds the stake."""
    line = line[1:-1] if step.won else (*line, step.staked)
    if not line:
        return _labouchere_start(step.house, step.base)
    return line[0] + line[-1] if len(line) > 1 else line[0], line


_offer(
    "labouchere",
    "stake the ends of a list; a win strikes them, a loss adds to it",
    _labouchere,
    _labouchere_start,
)


def _oscars_grind(step: Step, profit: int) -> Next:
    """Add the base after each win, but stake no more than puts this series one base ahead."""
    profit += step.decision.flat_net
    if profit >= step.base:
        return step.base, 0
    return min(step.staked + step.base, step.base - profit) if step.won else step.staked, profit


_offer("oscars-grind", "add the base after a win until a series is one base ahead", _oscars_grind)


def _press(divisor: int, step: Step, _: int) -> Next:
    """Add the winnings, divided by `divisor`, to a bet that won. A loss goes back to the base."""
    return step.pressed(step.decision.winnings // divisor) if step.won else step.base, 0


_offer("full-press", "add all the winnings to the bet", partial(_press, 1))
_offer("half-press", "add half the winnings to the bet", partial(_press, 2))


def _press_and_pull(step: Step, pulls: int) -> Next:
    """Press one win in full, and collect the next. `pulls` is 1 when it is time to collect."""
    if not step.won:
        return step.base, 0
    return (step.staked, 0) if pulls else (step.pressed(step.decision.winnings), 1)


_offer("press-and-pull", "press one win in full and collect the next", _press_and_pull)


def _press_a_unit(step: Step, _: int) -> Next:
    return step.staked + step.house.unit(step.decision.spot) if step.won else step.base, 0


_offer("press", "add one unit after each win: $6 on the 6 and 8, else $5", _press_a_unit)


def _power_press(step: Step, _: int) -> Next:
    if not step.won:
        return step.base, 0
    return step.house.power_pressed(step.decision.spot, step.staked, step.decision.winnings), 0


_offer("power-press", "add the winnings, rounded up to pay in full", _power_press)
_offer("parlay", "the same as full-press", partial(_press, 1))
