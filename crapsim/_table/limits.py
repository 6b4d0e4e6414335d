"""The money that a session starts with, and the reasons for which it stops."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from crapsim._checks import flag, whole
from crapsim._money import MAX_CENTS, money, to_cents, to_dollars

MAX_ROLLS = 10**9
MAX_SHOOTERS = 10**8
# A session with neither a roll nor a shooter limit is stopped here, and reported.
OPEN_ENDED_ROLLS = 10**6
# Stands for an unlimited bankroll: more than a session may ever stake or lose.
ENDLESS_CASH = 4 * MAX_CENTS
NEVER = 2**62


class Stop(IntEnum):
    """Why a session stopped. When several reasons hold, the lowest counts."""

    GOAL = 1
    RUIN = 2
    STOP_LOSS = 3
    LEFT = 4
    SHOOTERS = 5
    ROLLS = 6
    TOO_LONG = 7

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Limits:
    """A session's limits, in cents."""

    bankroll: int | None = None
    rolls: int | None = None
    shooters: int | None = None
    goal: int | None = None
    stop_loss: int | None = None
    run_out: bool = True

    @property
    def cash(self) -> int:
        return ENDLESS_CASH if self.bankroll is None else self.bankroll

    @property
    def winning_net(self) -> int:
        return self.goal - self.cash if self.goal else NEVER

    @property
    def losing_net(self) -> int:
        return -(self.stop_loss or NEVER)

    @property
    def last_roll(self) -> tuple[int, Stop]:
        if self.rolls:
            return self.rolls, Stop.ROLLS
        return NEVER if self.shooters else OPEN_ENDED_ROLLS, Stop.TOO_LONG

    def money_stop(self, net: int, broke: bool, leaving: bool) -> Stop | None:
        """Apply the stop rules that do not count rolls or shooters."""
        if net >= self.winning_net:
            return Stop.GOAL
        if broke:
            return Stop.RUIN
        if net <= self.losing_net:
            return Stop.STOP_LOSS
        return Stop.LEFT if leaving else None

    def require_an_end(self) -> None:
        if not (self.rolls or self.shooters or self.stop_loss) and self.bankroll is None:
            raise ValueError(
                "this session could go on for ever; give it rolls, shooters, a bankroll or a "
                "stop_loss (--rolls, --shooters, --bankroll, --stop-loss)"
            )

    def settings(self) -> dict[str, Any]:
        in_cents = ("bankroll", "goal", "stop_loss")
        return {k: to_dollars(v) if v and k in in_cents else v for k, v in vars(self).items()}


def check_limits(
    bankroll: object = None,
    rolls: object = None,
    shooters: object = None,
    goal: object = None,
    stop_loss: object = None,
    run_out: object = True,
) -> Limits:
    start = None if bankroll is None else to_cents("bankroll", bankroll)
    target = None if goal is None else to_cents("goal", goal)
    if target and start is None:
        raise ValueError(
            f"goal is a level of wealth, so goal={goal} needs a bankroll to start from"
        )
    if target and start and target <= start:
        raise ValueError(
            f"goal is a level of wealth and must be above the bankroll of {money(start)}, "
            f"not {money(target)}"
        )
    return Limits(
        bankroll=start,
        rolls=None if rolls is None else whole("rolls", rolls, 1, MAX_ROLLS),
        shooters=None if shooters is None else whole("shooters", shooters, 1, MAX_SHOOTERS),
        goal=target,
        stop_loss=None if stop_loss is None else to_cents("stop_loss", stop_loss),
        run_out=flag("run_out", run_out),
    )
