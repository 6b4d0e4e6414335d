"""`Setup`: a strategy, a table and a session's limits, checked and ready to be played."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from crapsim._base.checks import flag
from crapsim._base.money import to_cents, to_dollars
from crapsim._strategy.catalogue import DEFAULT_UNIT
from crapsim._strategy.compose import Strategy, as_strategy
from crapsim._strategy.function import Function
from crapsim._strategy.steps import has_steps
from crapsim._table.bets import Spot
from crapsim._table.dice.bias import Bias, BiasLike, as_bias, bias_setting, two_dice
from crapsim._table.dice.model import Dice
from crapsim._table.dice.streams import Faces, Purpose, Stream, stream_key
from crapsim._table.expected import Expectation, expectation
from crapsim._table.house import House
from crapsim._table.limits import Limits, check_limits
from crapsim._table.rules import RulesLike, as_rules

# For guessing a session's length.
_ROLLS_PER_ROUND, _ROLLS_PER_SHOOTER, _OPEN_ENDED_GUESS = 4, 9, 1000

# The arguments that describe a session, which the public functions share.
SETTINGS = (
    *("bankroll", "rolls", "hours", "pace", "rounds", "shooters", "goal", "stop_loss"),
    *("run_out", "unit", "rules", "bias"),
)


@dataclass(frozen=True)
class Setup:
    """All that a session needs except its rolls: the strategy, house, limits and dice."""

    strategy: Strategy
    unit: int | None
    house: House
    limits: Limits
    bias: Bias | None = None
    by_bet: bool = False  # whether sessions keep an account by bet

    @property
    def dice(self) -> Dice:
        return two_dice(self.bias)

    @property
    def expectation(self) -> Expectation:
        return expectation(self.house, self.dice)

    def rolls(self, stream: Stream) -> Iterator[Faces]:
        """Return the endless rolls that these dice make of a stream of random bytes."""
        return self.dice.from_stream(stream, self.house.points)

    def session_rolls(self, seed: int, index: int) -> Iterator[Faces]:
        """Return the rolls of session number `index` in the run that has this seed."""
        return self.rolls(Stream(stream_key(seed, Purpose.SESSIONS), index))

    @property
    def likely_rolls(self) -> int:
        """A rough guess at a session's number of rolls, from its limits alone."""
        by_shooters = self.limits.shooters and _ROLLS_PER_SHOOTER * self.limits.shooters
        by_rounds = self.limits.rounds and _ROLLS_PER_ROUND * self.limits.rounds
        guesses = self.limits.rolls, by_rounds, by_shooters
        return min(filter(None, guesses), default=_OPEN_ENDED_GUESS)

    def user_code(self) -> list[object]:
        """List the user's functions: those of the strategy, and the rules of side bets."""
        own = [x.function for x in self.strategy.parts if isinstance(x, Function) and x.from_user]
        return [*own, *(bet.rule for bet in self.house.rules.side_bets if callable(bet.rule))]

    def settings(self) -> dict[str, Any]:
        """Describe the setup as plain data: the arguments that would make it again."""
        unit = to_dollars(self.unit) if self.unit else DEFAULT_UNIT
        functions = (part for part in self.strategy.parts if isinstance(part, Function))
        params = {name: as_data(x) for each in functions for name, x in (each.params or {}).items()}
        return {
            "strategy": self.strategy.text,
            "unit": unit if self.strategy.uses_unit and not has_steps(self.strategy.text) else None,
            **({"params": params} if params else {}),
            **self.limits.settings(),
            "rules": self.house.settings(),
            **bias_setting(self.bias),
            **({"by_bet": True} if self.by_bet else {}),
        }

    def require_an_end(self) -> None:
        """Raise `ValueError` if the limits could let a session go on for ever."""
        limits = self.limits
        if not (limits.has_a_length or limits.stop_loss or limits.bankroll):
            raise ValueError(
                "this session could go on for ever; give it rolls, hours, rounds, shooters, a "
                "bankroll or a stop_loss (--rolls, --hours, --rounds, --shooters, --bankroll, "
                "--stop-loss)"
            )
        if limits.shooters and not (limits.rolls or limits.rounds) and not self.house.can_seven_out:
            raise ValueError(
                "these dice never seven out, so a session that waits for its last shooter "
                "might never end; give it rolls or hours"
            )


def as_data(value: object) -> object:
    """Convert a parameter's value to what JSON can hold, which for an odd one is its `repr`."""
    if isinstance(value, list | tuple):
        return list(map(as_data, value))
    is_plain = type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))
    return value if value is None or is_plain else getattr(value, "__name__", None) or repr(value)


def named(arguments: dict[str, Any]) -> dict[str, Any]:
    """Pick the arguments that describe a session out of a public function's `locals()`."""
    return {name: arguments[name] for name in SETTINGS}


def house_for(rules: RulesLike, dice: Dice) -> House:
    """Make the `House` for some rules and dice, refusing dice on which a round might never end."""
    house = House(as_rules(rules))
    dice.require_rounds_to_end(house.points)
    return house if dice.can_seven_out(house.points) else House(house.rules, can_seven_out=False)


def make_setup(
    strategy: object,
    *,
    unit: object = None,
    rules: RulesLike = None,
    bias: BiasLike = None,
    by_bet: object = False,
    **limits: object,
) -> Setup:
    """Read and check a caller's strategy and settings. `limits` are those of `check_limits`."""
    cents, bias = None if unit is None else to_cents("unit", unit), as_bias(bias)
    house = house_for(rules, two_dice(bias))
    parts = as_strategy(strategy, cents, house.own_names, house.rules.crapless)
    setup = Setup(parts, cents, house, check_limits(**limits), bias, flag("by_bet", by_bet))
    for part in setup.strategy.parts:
        if not isinstance(part, Function):
            part.check(house)
    for name in house.own_names:
        setup.expectation.side_chances(Spot(name))  # which refuses a bet that is never decided
    return setup


def check_unit_is_used(setups: list[Setup]) -> None:
    """Refuse the base stake `unit` if there is no built-in strategy for it to scale."""
    is_used = any(setup.strategy.uses_unit for setup in setups)
    if not is_used and any(setup.unit for setup in setups):
        raise ValueError(
            "unit scales catalogue names that have no unit of their own, "
            "and there is none here; leave it out"
        )


def lone_setup(strategy: object, **settings: Any) -> Setup:
    """Check one strategy and its settings for a run, refusing an unused base stake, `unit`."""
    setup = make_setup(strategy, **settings)
    check_unit_is_used([setup])
    return setup
