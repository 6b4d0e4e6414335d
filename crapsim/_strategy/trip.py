"""A trip: several visits to the table, each with the same buy-in, out of one bankroll."""

from dataclasses import dataclass
from typing import Any

from crapsim._base.checks import whole
from crapsim._base.money import money, to_cents, to_dollars
from crapsim._base.usercode import reachable
from crapsim._strategy.function import Function
from crapsim._strategy.setup import Setup, lone_setup

MAX_VISITS = 10_000


@dataclass(frozen=True)
class Trip:
    """Amounts are cents. The bankroll of a visit is the buy-in."""

    visit: Setup
    bankroll: int
    visits: int

    @property
    def buy_in(self) -> int:
        return self.visit.limits.cash

    @property
    def spare(self) -> int:
        """How far behind the player may be, and still start a visit."""
        return self.bankroll - self.buy_in

    def settings(self) -> dict[str, Any]:
        money = {"bankroll": to_dollars(self.bankroll), "buy_in": to_dollars(self.buy_in)}
        return self.visit.settings() | money | {"visits": self.visits}


def _may_leave(setup: Setup) -> bool:
    functions = (part.function for part in setup.strategy.parts if isinstance(part, Function))
    return any("leave" in names for each in functions for _, names, _ in reachable(each))


def make_trip(
    strategy: object, *, bankroll: object, buy_in: object, visits: object, **settings: Any
) -> Trip:
    brought, each = to_cents("bankroll", bankroll), to_cents("buy_in", buy_in)
    count = whole("visits", visits, 1, MAX_VISITS)
    if each > brought:
        raise ValueError(
            f"the buy-in of {money(each)} is more than the bankroll of {money(brought)}, so no "
            "visit could start; bring more, or buy in for less"
        )
    if settings["goal"] is not None and (goal := to_cents("goal", settings["goal"])) <= each:
        raise ValueError(
            "goal is the money to leave each visit with, and must be above the buy-in of "
            f"{money(each)}, not {money(goal)}"
        )
    visit = lone_setup(strategy, bankroll=buy_in, **settings)
    limits = visit.limits
    if not (
        limits.rolls or limits.shooters or limits.goal or limits.stop_loss or _may_leave(visit)
    ):
        raise ValueError(
            "a visit would never end until its buy-in was gone; give it hours, rolls, shooters, "
            "a goal or a stop_loss (--hours, --rolls, --shooters, --goal, --stop-loss)"
        )
    return Trip(visit, brought, count)
