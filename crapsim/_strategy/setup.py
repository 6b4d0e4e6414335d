"""A strategy at a table with its limits: all that a session needs but dice."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from crapsim._dice.model import FAIR, Dice
from crapsim._dice.streams import Faces, Stream
from crapsim._money import to_cents, to_dollars
from crapsim._strategy.catalogue import DEFAULT_UNIT
from crapsim._strategy.compose import Strategy, as_strategy
from crapsim._strategy.function import Function
from crapsim._strategy.standing import Standing
from crapsim._table.expected import Expectation, expectation
from crapsim._table.house import House
from crapsim._table.limits import Limits, check_limits
from crapsim._table.rules import RulesLike, as_rules, changed_rules

SETTINGS = ("bankroll", "rolls", "shooters", "goal", "stop_loss", "run_out", "unit", "rules")


@dataclass(frozen=True)
class Setup:
    strategy: Strategy
    unit: int | None
    house: House
    limits: Limits
    dice: Dice = FAIR

    @property
    def expectation(self) -> Expectation:
        return expectation(self.house, self.dice)

    def rolls(self, stream: Stream) -> Iterator[Faces]:
        """Return the rolls of the session that reads a stream."""
        return self.dice.from_stream(stream, self.house.points)

    def user_code(self) -> list[object]:
        parts = self.strategy.parts
        return [part.function for part in parts if isinstance(part, Function) and part.from_user]

    def settings(self) -> dict[str, Any]:
        """Describe the setup as plain data, which are the arguments that make it again."""
        unit = to_dollars(self.unit) if self.unit else DEFAULT_UNIT
        return {
            "strategy": self.strategy.text,
            "unit": unit if self.strategy.uses_unit else None,
            **self.limits.settings(),
            "rules": changed_rules(self.house.rules),
        }


def named(*values: object) -> dict[str, Any]:
    """Name a session's settings, given in the order of `SETTINGS`."""
    return dict(zip(SETTINGS, values, strict=True))


def make_setup(
    strategy: object, *, unit: object = None, rules: RulesLike = None, **limits: object
) -> Setup:
    cents = None if unit is None else to_cents("unit", unit)
    setup = Setup(
        as_strategy(strategy, cents), cents, House(as_rules(rules)), check_limits(**limits)
    )
    for part in setup.strategy.parts:
        if isinstance(part, Standing):
            setup.house.check(part.spot, part.stake)
    return setup


def check_unit_is_used(setups: list[Setup]) -> None:
    if any(setup.unit for setup in setups) and not any(
        setup.strategy.uses_unit for setup in setups
    ):
        raise ValueError(
            "unit scales catalogue names that have no unit of their own, "
            "and there is none here; leave it out"
        )


def lone_setup(strategy: object, **settings: Any) -> Setup:
    """Set up a strategy that plays alone, so that no other can be what a unit is for."""
    setup = make_setup(strategy, **settings)
    check_unit_is_used([setup])
    return setup
